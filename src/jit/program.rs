//! A source and its code on each device. Kernels from one source share it.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use once_cell::race::OnceBox;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::precompiled::{self, File};
use super::{cc, cpu, gpu};
use crate::backend::gpu::{Gpu, Module};
use crate::base::error::{Error, Result, error, fail, print_line};
use crate::base::status::FERRY_ERROR_VERSION;
use crate::language::check::Dialect;
use crate::language::generate::{self, UserCode};
use crate::language::parse::Signature;
use crate::language::parse::headers::{Headers, Options};
use crate::language::source::Source;
use crate::language::translate::{Analysis, Translation};
use crate::launch::{Code, cache, gpu_code};
use crate::runtime::{Device, runtime};

/// A vector loop takes the C compiler several times as long as its kernel alone. So a source of many kernels is
/// compiled in groups, each when it is first wanted. Every group reads the whole source, so they are few.
const MIN_GROUP_LEN: usize = 4;
const MAX_GROUPS: usize = 8;

enum Form {
    Source(Source),
    Precompiled(File),
}

/// Where a source comes from, and how it is to be compiled.
#[derive(Hash)]
pub(crate) struct Input<'a> {
    /// C source or a precompiled file.
    pub(crate) bytes: &'a [u8],
    /// What messages call it.
    pub(crate) origin: &'a str,
    /// Where its `#include`s look first. Empty means the working folder.
    pub(crate) folder: &'a Path,
    pub(crate) options: &'a Options,
}

#[derive(Default)]
struct Group {
    /// The C compiler runs once, since it needs no loader.
    object: OnceCell<(Vec<u8>, Arc<Analysis>)>,
    code: OnceBox<Arc<cpu::Code>>,
}

/// Threads may each load the code, and the first to finish is kept. None waits for another that needs the loader,
/// since it may itself be inside a library's constructor.
pub(super) struct Program {
    form: Form,
    /// For the host and the `cpu` device alike.
    cpu: Vec<Group>,
    group_len: usize,
    /// By device number.
    gpus: Vec<OnceBox<gpu::Code>>,
    has_warned: AtomicBool,
}

impl Form {
    fn read(&Input { bytes, origin, folder, options }: &Input) -> Result<Self> {
        if !precompiled::is_precompiled(bytes) {
            return Source::parse(bytes, origin, Headers::new(folder, options)).map(Self::Source);
        }
        if *options != Options::default() {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "{origin} is already compiled, so options can change nothing; give them to `ferry compile`, and none here"
            );
        }
        precompiled::open(bytes, origin).map(Self::Precompiled)
    }

    #[inline]
    fn kernels(&self) -> &[Signature] {
        match self {
            Self::Source(source) => &source.kernels,
            Self::Precompiled(file) => &file.kernels,
        }
    }
}

impl Program {
    pub(super) fn open(input: &Input) -> Result<Arc<Self>> {
        static OPEN: Mutex<BTreeMap<u128, Weak<Program>>> = Mutex::new(BTreeMap::new());
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        input.hash(&mut hasher);
        if let Some(program) = OPEN.lock().get(&hasher.digest128()).and_then(Weak::upgrade) {
            return Ok(program);
        }
        // A source with headers has a key that covers them too. So it is not found above, and they are read each time.
        let form = Form::read(input)?;
        if let Form::Source(source) = &form {
            source.headers.all().iter().for_each(|header| header.hash(&mut hasher));
        }
        let key = hasher.digest128();
        let gpus = runtime()?.all().iter().map(|_| OnceBox::new()).collect();
        let mut open = OPEN.lock();
        if let Some(program) = open.get(&key).and_then(Weak::upgrade) {
            return Ok(program);
        }
        if open.len().is_power_of_two() {
            open.retain(|_, program| program.strong_count() > 0);
        }
        let count = form.kernels().len();
        let group_len =
            if matches!(form, Form::Precompiled(_)) { count } else { count.div_ceil(MAX_GROUPS).max(MIN_GROUP_LEN) };
        let (cpu, has_warned) = ((0..count.div_ceil(group_len)).map(|_| Group::default()).collect(), false.into());
        let program = Arc::new(Self { form, cpu, group_len, gpus, has_warned });
        open.insert(key, Arc::downgrade(&program));
        Ok(program)
    }

    #[inline]
    pub(super) fn kernels(&self) -> &[Signature] {
        self.form.kernels()
    }

    fn compile(
        &self,
        source: &Source,
        dialect: Dialect,
        compile: impl Fn(&UserCode) -> Result<Vec<u8>>,
    ) -> Result<(Vec<u8>, Arc<Analysis>)> {
        let compiled = Translation::new(source, dialect)?.compile(compile)?;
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
        let wanted = group * self.group_len..self.kernels().len().min((group + 1) * self.group_len);
        let (variant, flags) = cc::own_variant()?;
        let source = match &self.form {
            Form::Source(source) => source,
            Form::Precompiled(file) => {
                let image = file.images.iter().find(|image| image.target == variant);
                let image = image.ok_or_else(|| wrong_target(file, &variant, "cpu"))?;
                return cpu::Code::load(&image.code, &file.kernels, wanted, image.analysis());
            }
        };
        let dialect = if runtime()?.settings.check { Dialect::CheckedCpu } else { Dialect::Cpu };
        let (object, analysis) = self.cpu[group].object.get_or_try_init(|| {
            self.compile(source, dialect, |user| {
                let (compiler, generated) = (cc::Compiler::find(flags, true)?, generate::for_cpu(user, wanted.clone()));
                cache::get_or_make(&compiler.identity(), &generated, || compiler.compile(&generated))
            })
        })?;
        cpu::Code::load(object, &source.kernels, wanted, analysis.clone())
    }

    #[cold]
    fn load_on_gpu(&self, gpu: &'static Gpu) -> Result<gpu::Code> {
        let file = match &self.form {
            Form::Precompiled(file) => file,
            Form::Source(source) => {
                let compiler = gpu.compiler()?;
                let compile = |user: &UserCode| gpu::compile(user, |generated| gpu_code::compile(&compiler, generated));
                let (image, analysis) = self.compile(source, Dialect::Gpu, compile)?;
                return gpu::Code::new(
                    &Module::load(gpu, &image, compiler.target())?,
                    &source.kernels,
                    analysis,
                    false,
                );
            }
        };
        let own = &gpu.properties().architecture;
        let advise = |refused: Error| match refused.status() {
            FERRY_ERROR_VERSION => error!(
                FERRY_ERROR_VERSION,
                "{}: {refused}. Machine code, from `ferry compile --target {own}`, needs no compiler in the driver",
                file.origin
            ),
            _ => refused,
        };
        let fitting = file.images.iter().filter_map(|image| Some((gpu.rank(&image.target)?, image)));
        let (_, image) = fitting.max_by_key(|&(fit, _)| fit).ok_or_else(|| wrong_target(file, own, own))?;
        let module = Module::load(gpu, &image.code, &image.target).map_err(advise)?;
        gpu::Code::new(&module, &file.kernels, image.analysis(), file.is_version_1)
    }
}

fn wrong_target(file: &File, device: &str, option: &str) -> Error {
    let names: Vec<_> = file.images.iter().map(|image| image.target.as_str()).collect();
    error!(
        FERRY_ERROR_WRONG_TARGET,
        "{} was compiled for {}, but the device is {device}; add {option} to the --target list of `ferry compile`",
        file.origin,
        names.join(", ")
    )
}
