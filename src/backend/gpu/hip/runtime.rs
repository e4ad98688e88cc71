//! Finds ROCm's libraries.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use once_cell::race::OnceBox;

use crate::base::library::Library;

pub(super) const MAJOR_VERSIONS: [u32; 3] = [7, 6, 5];

/// HIP frees its devices in a static destructor, and a call after that crashes. CUDA returns an error instead.
pub(super) static TORN_DOWN: AtomicBool = AtomicBool::new(false);

/// Opens one of ROCm's libraries, from the loader's path or else from ROCm's folder.
pub(super) fn open_rocm(sonames: &[String]) -> Result<Library, Option<String>> {
    let root = std::env::var_os("ROCM_PATH").map_or_else(|| "/opt/rocm".into(), PathBuf::from);
    let installed = sonames.iter().map(|soname| root.join("lib").join(soname));
    Library::open_first(sonames.iter().map(PathBuf::from).chain(installed))
}

/// Returns the HIP runtime and its major version. One that the program has already loaded is preferred, since two
/// cannot share a process.
pub(super) fn runtime() -> Result<(Library, u32), Option<String>> {
    static RUNTIME: OnceBox<Result<(Library, u32), Option<String>>> = OnceBox::new();
    let find = || {
        let sonames = MAJOR_VERSIONS.map(|major| format!("libamdhip64.so.{major}"));
        let loaded =
            || sonames.iter().zip(MAJOR_VERSIONS).find_map(|(soname, major)| Some((Library::loaded(soname)?, major)));
        let open = || open_rocm(&sonames).inspect(|_| watch_for_tear_down()).and_then(|_| loaded().ok_or(None));
        Box::new(loaded().map_or_else(open, Ok))
    };
    RUNTIME.get_or_init(find).clone()
}

/// Exit handlers run last to first, so one that is registered just after the runtime is opened runs just before its
/// destructors. A runtime that the program is linked to needs none, since it outlives the program's handlers.
fn watch_for_tear_down() {
    extern "C" fn mark() {
        TORN_DOWN.store(true, Ordering::Relaxed);
    }
    // SAFETY: the handler only touches an atomic, and this copy of ferry is never unloaded.
    unsafe { libc::atexit(mark) };
}
