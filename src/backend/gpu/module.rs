//! Compiled code, loaded on a device.

use std::ffi::CString;
use std::sync::Arc;

use super::table::call;
use super::{Gpu, Resource, driver};
use crate::backend::Properties;
use crate::base::error::{Result, fail};

pub(crate) struct Module {
    gpu: &'static Gpu,
    raw: usize,
    /// The code stays here, since a driver may keep a pointer to it for its loader, profilers and debuggers.
    image: Vec<u64>,
}

/// A kernel. It keeps its module loaded.
pub(crate) struct Function {
    _module: Arc<Module>,
    pub(super) raw: usize,
    /// The kernel's name in messages.
    pub(super) name: Arc<str>,
}

impl Module {
    /// Loads code that was compiled for `target`. The status is `FERRY_ERROR_VERSION` if the driver cannot compile
    /// intermediate code such as PTX. Machine code may then still load.
    pub(crate) fn load(gpu: &'static Gpu, image: &[u8], target: &str) -> Result<Arc<Self>> {
        // A text image must end in a NUL, and ELF readers expect alignment.
        let mut aligned = vec![0u64; image.len() / 8 + 1];
        // SAFETY: `aligned` is at least one byte longer than the image.
        unsafe { std::ptr::copy_nonoverlapping(image.as_ptr(), aligned.as_mut_ptr().cast(), image.len()) };

        gpu.check_health()?;
        let mut raw = 0;
        // SAFETY: the image is a compiler's complete output, and stays in place until the module is unloaded.
        let result = gpu.try_in_context(|calls| unsafe { call!(calls.module_load, &mut raw, aligned.as_ptr().cast()) });
        let Err(failure) = result else { return Ok(Arc::new(Self { gpu, raw, image: aligned })) };
        let (general, Properties { name, architecture, .. }) = (gpu.explain(failure), &gpu.properties);
        if failure.code == driver::NO_BINARY_FOR_GPU {
            fail!(
                FERRY_ERROR_WRONG_TARGET,
                "{name} is {architecture} and refuses code for {target}; compile for {architecture}"
            );
        }
        Err(gpu.driver.explain_load(failure.code, image, &gpu.properties).unwrap_or(general))
    }

    /// Returns `None` if the module has no such entry.
    pub(crate) fn function(self: &Arc<Self>, entry: &str, name: &str) -> Result<Option<Function>> {
        let Ok(entry) = CString::new(entry) else { return Ok(None) };
        let mut raw = 0;
        let found = self.gpu.in_context(|calls| {
            // SAFETY: the module is loaded, and the call stores one handle.
            self.gpu
                .none_if(driver::NOT_FOUND, unsafe { call!(calls.module_function, &mut raw, self.raw, entry.as_ptr()) })
        })?;
        Ok(found.map(|()| Function { _module: self.clone(), raw, name: name.into() }))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: every function holds its module, and every launch its function.
        if !unsafe { self.gpu.release_resource(Resource::Module(self.raw)) } {
            // The driver still has the module.
            std::mem::take(&mut self.image).leak();
        }
    }
}
