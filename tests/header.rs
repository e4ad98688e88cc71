//! The committed header must be what cbindgen writes. `FERRY_BLESS=1` renews it.

use std::path::Path;

#[test]
fn header_is_fresh() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let mut expected = Vec::new();
    builder.generate().unwrap().write(&mut expected);

    let header = root.join("include/ferry.h");
    if std::env::var_os("FERRY_BLESS").is_some() {
        std::fs::write(&header, &expected).unwrap();
    }
    assert!(std::fs::read(header).unwrap() == expected, "stale header: run FERRY_BLESS=1 cargo test --test header");
}
