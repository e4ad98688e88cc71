//! Loads code onto a GPU, from images that were compiled ahead of time, or from source through the cache.

use std::sync::Arc;

use super::cache;
use crate::backend::gpu::{Compiler, Function, Gpu, Module};
use crate::base::error::{Result, error, fail};
use crate::base::status::FERRY_ERROR_VERSION;
use crate::runtime::Device;

/// Compiles `source`, unless the cache has its code.
pub(crate) fn compile(compiler: &Compiler, source: &str) -> Result<Vec<u8>> {
    cache::get_or_make(&compiler.identity(), source, || compiler.compile(source))
}

/// Loads the best of `images` for `gpu`, or returns `None` if none can run there. Each image is a target and its code.
pub(crate) fn load_best<'a>(
    gpu: &'static Gpu,
    images: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Option<Result<Arc<Module>>> {
    let ranked = images.into_iter().filter_map(|(target, image)| Some((gpu.rank(target)?, target, image)));
    ranked.max_by_key(|&(rank, ..)| rank).map(|(_, target, image)| Module::load(gpu, image, target))
}

/// The one GPU source of a built-in kernel.
pub(crate) struct Builtin {
    pub(crate) source: &'static str,
    /// The name and the text of each header that the source includes. Headers include nothing themselves.
    pub(crate) headers: &'static [(&'static str, &'static str)],
    /// Targets, each with its code from `scripts/generate-ptx`. A device that can run one needs no compiler.
    pub(crate) images: &'static [(&'static str, &'static [u8])],
}

impl Builtin {
    /// This may wait for the dynamic loader, so the caller must hold no lock.
    pub(crate) fn load(&self, device: &Device, gpu: &'static Gpu) -> Result<Arc<Module>> {
        if let Some(oldest) = gpu.min_builtin_architecture() {
            fail!(
                FERRY_ERROR_UNSUPPORTED,
                "{device} is {}, and the built-in kernels need {oldest} or later; use FERRY_BACKEND=cpu",
                device.properties().architecture
            );
        }
        let compiler = match load_best(gpu, self.images.iter().copied()) {
            None => gpu.compiler()?,
            // A driver that cannot compile the image's intermediate code still loads machine code from a compiler.
            Some(Err(refused)) if refused.status() == FERRY_ERROR_VERSION => gpu.compiler().map_err(|_| refused)?,
            Some(loaded) => return loaded,
        };
        let include =
            |source: String, (name, text): &(&str, &str)| source.replace(&format!("#include \"{name}\""), text);
        let source = self.headers.iter().fold(self.source.to_owned(), include);
        Module::load(gpu, &compile(&compiler, &source)?, compiler.target())
    }
}

/// Returns the function `entry`, which ferry wrote and which therefore must exist. `name` is its name in messages.
pub(crate) fn function(module: &Arc<Module>, entry: &str, name: &str) -> Result<Function> {
    module.function(entry, name)?.ok_or_else(|| error!(FERRY_ERROR_INTERNAL, "the compiled code lacks kernel {entry}"))
}
