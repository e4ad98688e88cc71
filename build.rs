//! Gives the shared library its soname. The number changes only if the ABI ever breaks.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Cargo hands `rustc-cdylib-link-arg` on to dependents, whose own libraries would then pose as ferry.
    println!("cargo::rustc-link-arg=-Wl,-soname,libferry.so.0");
    println!("cargo::rustc-link-arg-bins=-Wl,-soname,ferry");

    // A program linked against `target/release/libferry.so` asks the loader for the soname.
    let out_dir = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    if let Some(profile_dir) = out_dir.ancestors().nth(3) {
        // The link is a convenience, and it exists already after the first build.
        let _ = std::os::unix::fs::symlink("libferry.so", profile_dir.join("libferry.so.0"));
    }
}
