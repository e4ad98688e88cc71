//! Finds hipRTC.

use std::ffi::{CString, c_char, c_int};

use super::runtime::{MAJOR_VERSIONS, open_rocm, runtime};
use crate::backend::gpu::compiler::{Calls, Compiler, Toolchain};
use crate::backend::gpu::table::load_table;
use crate::base::error::{Result, error};
use crate::base::library::Library;

pub(super) fn open(target: &str) -> Result<Compiler> {
    let bind = |library| {
        let calls = load_table!(
            library,
            Calls {
                version: hiprtcVersion,
                error_text: hiprtcGetErrorString,
                create: hiprtcCreateProgram,
                compile: hiprtcCompileProgram,
                log_size: hiprtcGetProgramLogSize,
                log: hiprtcGetProgramLog,
                code_size: hiprtcGetCodeSize,
                code: hiprtcGetCode,
                destroy: hiprtcDestroyProgram,
            }
        );
        Ok::<_, &str>(Compiler { toolchain: &HiprtcToolchain, calls, library, target: target.into() })
    };
    // ROCm 5 has hipRTC in the runtime, 7 in a library of its own, and 6 in both.
    let (runtime, major) = runtime().ok().unzip();
    let majors = major.map_or(MAJOR_VERSIONS.to_vec(), |major| vec![major]);
    let sonames: Vec<_> = majors.iter().map(|major| format!("libhiprtc.so.{major}")).collect();
    open_rocm(&sonames).into_iter().chain(runtime).find_map(|library| bind(library).ok()).ok_or_else(|| {
        error!(
            FERRY_ERROR_NOT_INSTALLED,
            "compiling for {target} needs hipRTC (libhiprtc); install ROCm's HIP runtime, or set ROCM_PATH"
        )
    })
}

struct HiprtcToolchain;

impl Toolchain for HiprtcToolchain {
    fn name(&self) -> &'static str {
        "hipRTC"
    }

    fn options(&self, target: &str) -> Vec<String> {
        vec![format!("--offload-arch={target}"), "-std=c++17".into(), "-O3".into()]
    }

    /// hipRTC 5 and 6 crash on a target that they do not know. So this asks comgr, which they load with their first
    /// program.
    fn check_target(&self, target: &str) -> Result<()> {
        const INVALID_ARGUMENT: c_int = 2;
        let status = || {
            let comgr = ["libamd_comgr.so.3", "libamd_comgr.so.2"].into_iter().find_map(Library::loaded)?;
            let (isa, mut node) = (CString::new(format!("amdgcn-amd-amdhsa--{target}")).ok()?, 0);
            // SAFETY: the signatures are those of amd_comgr.h, where a node is one 64-bit handle.
            unsafe {
                let get: unsafe extern "C" fn(*const c_char, *mut u64) -> c_int =
                    comgr.function("amd_comgr_get_isa_metadata")?;
                let destroy: unsafe extern "C" fn(u64) -> c_int = comgr.function("amd_comgr_destroy_metadata")?;
                let status = get(isa.as_ptr(), &mut node);
                Some(if status == 0 { destroy(node) } else { status })
            }
        };
        if status() == Some(INVALID_ARGUMENT) {
            return Err(error!(
                FERRY_ERROR_WRONG_TARGET,
                "this hipRTC does not know the target {target}; spell it as `rocminfo` does, or install a newer ROCm"
            ));
        }
        Ok(())
    }
}
