//! Finds NVRTC, and chooses among its installed versions.

use std::ffi::c_int;
use std::path::Path;

use once_cell::race::OnceBox;

use super::target::Target;
use crate::backend::gpu::compiler::{Calls, Compiler, Toolchain};
use crate::backend::gpu::table::{DriverError, call, load_table, table};
use crate::base::error::{Error, Result, error};
use crate::base::library::Library;

const BUILTINS_FAILED: c_int = 7;
/// NVRTC's libraries, newest first, each with its CUDA major version.
const SONAMES: [(u32, &str); 3] = [(13, "libnvrtc.so.13"), (12, "libnvrtc.so.12"), (11, "libnvrtc.so.11.2")];

pub(super) fn for_device(capability: u32, driver_major: u32) -> Result<Compiler> {
    // A driver loads cubins of its own major version and earlier ones, so those come first.
    let mut preferred: Vec<_> = (0..SONAMES.len()).collect();
    preferred.sort_by_key(|&at| (SONAMES[at].0 > driver_major, SONAMES[at].0.abs_diff(driver_major)));
    let mut older = None;
    for nvrtc in preferred.into_iter().filter_map(|at| Nvrtc::open(at).transpose()) {
        let nvrtc = nvrtc?;
        if nvrtc.capabilities.contains(&capability) {
            return nvrtc.compiler(Target::Cubin(capability));
        }
        let newest_below = nvrtc.capabilities.iter().filter(|&&known| known < capability).max();
        older = older.or(newest_below.map(|&known| (nvrtc, known)));
    }
    // A card that is newer than the compiler gets PTX, which its driver compiles.
    let missing = || no_nvrtc(Target::Cubin(capability), ", or compile ahead of time with `ferry compile`");
    older.map_or_else(|| Err(missing()), |(nvrtc, known)| nvrtc.compiler(Target::Ptx(known)))
}

/// The oldest compiler that knows the target makes the code that most drivers accept.
pub(super) fn for_target(target: Target) -> Result<Compiler> {
    let mut installed = (0..SONAMES.len()).rev().filter_map(|at| Nvrtc::open(at).transpose());
    let knows_target = |nvrtc: &&Nvrtc| nvrtc.capabilities.contains(&target.capability());
    let nvrtc = installed.find(|nvrtc| nvrtc.as_ref().map_or(true, knows_target));
    nvrtc.ok_or_else(|| no_nvrtc(target, ""))??.compiler(target)
}

struct NvrtcToolchain;

impl Toolchain for NvrtcToolchain {
    fn name(&self) -> &'static str {
        "NVRTC"
    }

    fn options(&self, target: &str) -> Vec<String> {
        vec![format!("--gpu-architecture={target}"), "--std=c++17".into(), "--device-as-default-execution-space".into()]
    }

    /// From 12.8 on, NVRTC starts every log for an old card with this, ahead of the user's mistake.
    fn is_notice(&self, line: &str) -> bool {
        line.starts_with("nvrtc: warning: Architectures prior to")
    }

    fn explain(&self, code: c_int, library: Library) -> Option<Error> {
        (code == BUILTINS_FAILED).then(|| {
            error!(
                FERRY_ERROR_NOT_INSTALLED,
                "NVRTC cannot open its libnvrtc-builtins; put the one of the same version beside {}, or on LD_LIBRARY_PATH",
                library.path().unwrap_or_default().display()
            )
        })
    }
}

table! {
    struct Queries {
        version(*mut c_int, *mut c_int);
        count(*mut c_int);
        list(*mut u32);
    }
}

/// One installed version.
struct Nvrtc {
    library: Library,
    capabilities: Vec<u32>,
}

impl Nvrtc {
    /// Opens entry `at` of [`SONAMES`], from the loader's path or else from the toolkit's folders.
    fn open(at: usize) -> Result<Option<&'static Self>> {
        static OPENED: [OnceBox<Option<Nvrtc>>; SONAMES.len()] = [const { OnceBox::new() }; _];
        let open = || {
            let soname = SONAMES[at].1;
            let roots =
                ["CUDA_HOME", "CUDA_PATH"].iter().filter_map(std::env::var_os).chain(["/usr/local/cuda".into()]);
            let installed =
                roots.flat_map(|root| ["lib64", "lib"].map(|folder| Path::new(&root).join(folder).join(soname)));
            Library::open_first([soname.into()].into_iter().chain(installed)).ok().map(Self::inspect).transpose()
        };
        OPENED[at].get_or_try_init(|| open().map(Box::new)).map(Option::as_ref)
    }

    fn inspect(library: Library) -> Result<Self> {
        let bind = || {
            Ok(load_table!(
                library,
                Queries { version: nvrtcVersion, count: nvrtcGetNumSupportedArchs, list: nvrtcGetSupportedArchs }
            ))
        };
        let (calls, mut major, mut minor, mut count) = (bind().map_err(missing_symbol)?, 0, 0, 0);
        let broken = |DriverError { call, code }| {
            error!(FERRY_ERROR_DRIVER, "{call} returned error {code}; check that NVRTC is intact")
        };
        // SAFETY: the first two calls store `int`s, and the list has the length that the second gives.
        unsafe {
            call!(calls.version, &mut major, &mut minor).map_err(broken)?;
            Self::open_builtins(library, major, minor);
            call!(calls.count, &mut count).map_err(broken)?;
            let mut capabilities = vec![0; count.max(0) as usize];
            call!(calls.list, capabilities.as_mut_ptr()).map_err(broken)?;
            Ok(Self { library, capabilities })
        }
    }

    /// NVRTC opens libnvrtc-builtins by name alone, so it finds the copy in its own folder only if that is already
    /// loaded.
    fn open_builtins(nvrtc: Library, major: c_int, minor: c_int) {
        let Some(path) = nvrtc.path() else { return };
        let soname = format!("libnvrtc-builtins.so.{major}.{minor}");
        let places = [path.canonicalize().ok(), Some(path)].into_iter().flatten();
        // It may be on the loader's path instead. If it is nowhere, the first compilation says so.
        let _ = Library::open_first(places.map(|path| path.with_file_name(&soname)));
    }

    fn compiler(&self, target: Target) -> Result<Compiler> {
        let bind = || {
            let mut calls = load_table!(
                self.library,
                Calls {
                    version: nvrtcVersion,
                    error_text: nvrtcGetErrorString,
                    create: nvrtcCreateProgram,
                    compile: nvrtcCompileProgram,
                    log_size: nvrtcGetProgramLogSize,
                    log: nvrtcGetProgramLog,
                    code_size: nvrtcGetCUBINSize,
                    code: nvrtcGetCUBIN,
                    destroy: nvrtcDestroyProgram,
                }
            );
            if let Target::Ptx(_) = target {
                calls = load_table!(self.library, Calls { code_size: nvrtcGetPTXSize, code: nvrtcGetPTX; ..calls });
            }
            Ok::<_, &str>(calls)
        };
        Ok(Compiler {
            toolchain: &NvrtcToolchain,
            calls: bind().map_err(missing_symbol)?,
            library: self.library,
            target: target.to_string(),
        })
    }
}

fn missing_symbol(symbol: &str) -> Error {
    error!(FERRY_ERROR_NOT_INSTALLED, "this NVRTC lacks {symbol}; install that of CUDA 11.2 or later")
}

fn no_nvrtc(target: Target, other_remedy: &str) -> Error {
    error!(
        FERRY_ERROR_NOT_INSTALLED,
        "compiling for {target} needs an NVRTC (libnvrtc) that knows it, and none was found. Install the CUDA toolkit \
         (version 12 or older for cards before sm_75) and put its lib64 on LD_LIBRARY_PATH or set CUDA_HOME{other_remedy}"
    )
}
