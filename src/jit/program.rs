//! A source and its code on each device. Kernels from one source share it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use once_cell::race::OnceBox;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::precompiled::{self, Images};
use super::{cc, cpu, gpu};
use crate::backend::gpu::{Gpu, Module};
use crate::base::error::{Error, Result, error, print_line};
use crate::base::status::FERRY_ERROR_VERSION;
use crate::language::check::Dialect;
use crate::language::generate::{self, UserCode};
use crate::language::parse::Source;
use crate::language::translate::{Analysis, Translation};
use crate::launch::{Code, cache, gpu_code};
use crate::runtime::{Device, runtime};

/// A vector loop takes the C compiler several times as long as its kernel alone. So a source of many kernels is
/// compiled in groups, each when it is first wanted. Every group reads the whole source, so they are few.
const MIN_GROUP_LEN: usize = 4;
const MAX_GROUPS: usize = 8;

#[derive(Default)]
struct Group {
    /// The C compiler runs once, since it needs no loader.
    object: OnceCell<(Vec<u8>, Arc<Analysis>)>,
    code: OnceBox<Arc<cpu::Code>>,
}

/// Threads may each load the code, and the first to finish is kept. None waits for another that needs the loader,
/// since it may itself be inside a library's constructor.
pub(super) struct Program {
    pub(super) source: Source,
    /// With these, nothing is compiled.
    precompiled: Option<Images>,
    /// For the host and the `cpu` device alike.
    cpu: Vec<Group>,
    group_len: usize,
    /// By device number.
    gpus: Vec<OnceBox<gpu::Code>>,
    has_warned: AtomicBool,
}

impl Program {
    /// `bytes` is C source or a precompiled file.
    pub(super) fn open(bytes: &[u8], origin: &str) -> Result<Arc<Self>> {
        static OPEN: Mutex<BTreeMap<(String, u128), Weak<Program>>> = Mutex::new(BTreeMap::new());
        let key = (origin.to_owned(), xxhash_rust::xxh3::xxh3_128(bytes));
        if let Some(program) = OPEN.lock().get(&key).and_then(Weak::upgrade) {
            return Ok(program);
        }
        let (source, precompiled) = match precompiled::is_precompiled(bytes) {
            true => precompiled::open(bytes, origin).map(|(source, images)| (source, Some(images)))?,
            false => (Source::parse(bytes, origin)?, None),
        };
        let gpus = runtime()?.all().iter().map(|_| OnceBox::new()).collect();
        let mut open = OPEN.lock();
        if let Some(program) = open.get(&key).and_then(Weak::upgrade) {
            return Ok(program);
        }
        if open.len().is_power_of_two() {
            open.retain(|_, program| program.strong_count() > 0);
        }
        let count = source.kernels.len();
        let group_len = if precompiled.is_some() { count } else { count.div_ceil(MAX_GROUPS).max(MIN_GROUP_LEN) };
        let (cpu, has_warned) = ((0..count.div_ceil(group_len)).map(|_| Group::default()).collect(), false.into());
        let program = Arc::new(Self { source, precompiled, cpu, group_len, gpus, has_warned });
        open.insert(key, Arc::downgrade(&program));
        Ok(program)
    }

    fn compile(
        &self,
        dialect: Dialect,
        compile: impl Fn(&UserCode) -> Result<Vec<u8>>,
    ) -> Result<(Vec<u8>, Arc<Analysis>)> {
        let compiled = Translation::new(&self.source, dialect)?.compile(compile)?;
        compiled.warning.filter(|_| !self.has_warned.swap(true, Ordering::Relaxed)).into_iter().for_each(print_line);
        Ok((compiled.code, Arc::new(compiled.analysis)))
    }

    /// The code that has the kernel with this index. It is compiled and loaded at first use.
    #[inline]
    pub(super) fn code(&self, device: &Device, kernel: usize) -> Result<Code<&Arc<cpu::Code>, &gpu::Code>> {
        if let Some(gpu) = device.gpu {
            return self.gpus[device.number as usize]
                .get_or_try_init(|| self.load_on_gpu(gpu).map(Box::new))
                .map(Code::Gpu);
        }
        let group = if self.cpu.len() == 1 { 0 } else { kernel / self.group_len };
        self.cpu[group].code.get_or_try_init(|| self.load_on_cpu(group).map(Box::new)).map(Code::Cpu)
    }

    #[cold]
    fn load_on_cpu(&self, group: usize) -> Result<Arc<cpu::Code>> {
        let wanted = group * self.group_len..self.source.kernels.len().min((group + 1) * self.group_len);
        let (variant, flags) = cc::own_variant()?;
        let Some(images) = &self.precompiled else {
            let dialect = if runtime()?.settings.check { Dialect::CheckedCpu } else { Dialect::Cpu };
            let (object, analysis) = self.cpu[group].object.get_or_try_init(|| {
                self.compile(dialect, |user| {
                    let (compiler, generated) =
                        (cc::Compiler::find(flags, true)?, generate::for_cpu(user, wanted.clone()));
                    cache::get_or_make(&compiler.identity(), &generated, || compiler.compile(&generated))
                })
            })?;
            return cpu::Code::load(object, &self.source.kernels, wanted, analysis.clone());
        };
        let (_, object) =
            images.iter().find(|(name, _)| *name == variant).ok_or_else(|| self.wrong_target(&variant, "cpu"))?;
        cpu::Code::load(object, &self.source.kernels, wanted, Arc::new(Analysis::of_stored(&self.source)?))
    }

    #[cold]
    fn load_on_gpu(&self, gpu: &'static Gpu) -> Result<gpu::Code> {
        let Some(images) = &self.precompiled else {
            let compiler = gpu.compiler()?;
            let compile = |user: &UserCode| gpu::compile(user, |generated| gpu_code::compile(&compiler, generated));
            let (image, analysis) = self.compile(Dialect::Gpu, compile)?;
            return gpu::Code::new(&Module::load(gpu, &image, compiler.target())?, &self.source.kernels, analysis);
        };
        let (own, images) =
            (&gpu.properties().architecture, images.iter().map(|(target, image)| (&target[..], &image[..])));
        let advise = |refused: Error| match refused.status() {
            FERRY_ERROR_VERSION => error!(
                FERRY_ERROR_VERSION,
                "{}: {refused}. Machine code, from `ferry compile --target {own}`, needs no compiler in the driver",
                self.source.origin
            ),
            _ => refused,
        };
        let module = gpu_code::load_best(gpu, images).ok_or_else(|| self.wrong_target(own, own))?.map_err(advise)?;
        gpu::Code::new(&module, &self.source.kernels, Arc::new(Analysis::of_stored(&self.source)?))
    }

    fn wrong_target(&self, device: &str, option: &str) -> Error {
        let names: Vec<_> = self.precompiled.iter().flatten().map(|(name, _)| name.as_str()).collect();
        error!(
            FERRY_ERROR_WRONG_TARGET,
            "{} was compiled for {}, but the device is {device}; add {option} to the --target list of `ferry compile`",
            self.source.origin,
            names.join(", ")
        )
    }
}
