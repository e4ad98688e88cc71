//! Gives the shared library its soname. The number changes only if the ABI ever breaks.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libferry.so.0");

    // A program linked against `target/release/libferry.so` asks the loader for the soname.
    let out_dir = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    if let Some(profile_dir) = out_dir.ancestors().nth(3) {
        // The link is a convenience, and it exists already after the first build.
        let _ = std::os::unix::fs::symlink("libferry.so", profile_dir.join("libferry.so.0"));
    }
}
