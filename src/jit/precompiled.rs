//! The file that `ferry compile` writes: the kernels' signatures, and their code for some targets.
//!
//! It is [`MAGIC`], the version as 4 little-endian bytes, the SHA-256 of the rest, and then in Borsh:
//!
//! - in version 2, the source's name, a list of (target, code), the [`Signature`]s, and for each target a list of
//!   [`KernelFacts`];
//! - in version 1, the source's name, its text with the macros expanded, and a list of (target, code).
//!
//! The version also covers the entry points that `language/generate` writes. Every later release must open both.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::{cc, gpu};
use crate::backend::gpu::compiler_for_target;
use crate::base::error::{Result, error, fail, print_line};
use crate::base::types::FERRY_MAX_ARGS;
use crate::language::check::Dialect;
use crate::language::check::facts::KernelFacts;
use crate::language::check::signatures::{MAX_REDUCED_LEN, MAX_STRUCTURE_BYTES};
use crate::language::generate::{self, UserCode};
use crate::language::parse::headers::{Headers, Options};
use crate::language::parse::{MAX_EXPANDED_BYTES, Parameter, Role, Signature};
use crate::language::source::Source;
use crate::language::translate::{Analysis, Translation};

const MAGIC: &[u8; 8] = b"\x89ferryk\n";
const VERSION: u32 = 2;
/// Far above a source of the greatest size, compiled for every target that there is.
pub(super) const MAX_BYTES: usize = 1 << 30;
/// Far more than there are.
const MAX_TARGETS: usize = 1024;

type Images = Vec<(String, Vec<u8>)>;
type Version1 = (String, String, Images);
type Version2 = (String, Images, Vec<Signature>, Vec<Vec<KernelFacts>>);

pub(super) struct File {
    /// The source's name.
    pub(super) origin: String,
    pub(super) kernels: Vec<Signature>,
    pub(super) images: Vec<Image>,
    pub(super) is_version_1: bool,
}

pub(super) struct Image {
    pub(super) target: String,
    pub(super) code: Vec<u8>,
    /// One for each kernel.
    pub(super) facts: Vec<KernelFacts>,
}

/// What [`compile`] gives.
pub struct Compiled {
    pub file: Vec<u8>,
    /// The user's headers that the source includes.
    pub headers: Vec<PathBuf>,
}

pub(super) fn is_precompiled(bytes: &[u8]) -> bool {
    bytes.first() == Some(&MAGIC[0])
}

/// Compiles `source`, which was read from `path`, for targets such as `cpu`, `sm_80` and `gfx1030`.
pub fn compile(source: &[u8], path: &Path, options: &Options, targets: &[String]) -> Result<Compiled> {
    let headers = Headers::new(path.parent().unwrap_or(path), options);
    let source = Source::parse(source, &path.display().to_string(), headers)?;
    let (mut images, mut facts, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    let mut add = |target: String, dialect, compile: &dyn Fn(&UserCode) -> Result<Vec<u8>>| {
        let compiled = Translation::new(&source, dialect)?.compile(compile)?;
        warnings.extend(compiled.warning);
        images.push((target, compiled.code));
        facts.push(compiled.analysis.facts);
        Ok(())
    };
    for name in targets {
        let about = |error: crate::Error| error.about(format_args!("for {name}"));
        if name == "cpu" {
            for (variant, flags) in cc::variants() {
                let compiler = cc::Compiler::find(flags, false)?;
                add(variant, Dialect::Cpu, &|user| compiler.compile(&generate::for_cpu(user, 0..user.kernels.len())))
                    .map_err(about)?;
            }
            continue;
        }
        let Some(compiler) = compiler_for_target(name).transpose()? else {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "\"{name}\" is not a target; use cpu, sm_80 and the like, compute_80 and the like for PTX, or gfx1030 and the like"
            );
        };
        let compile = |user: &UserCode| gpu::compile(user, |generated| compiler.compile(generated));
        add(compiler.target().into(), Dialect::Gpu, &compile).map_err(about)?;
    }
    warnings.dedup();
    warnings.iter().for_each(print_line);
    let headers = source.headers.all().iter().map(|header| header.path.clone()).collect();
    let body = borsh::to_vec::<Version2>(&(source.origin, images, source.kernels, facts))
        .map_err(|why| error!(FERRY_ERROR_LIMIT, "the code is too large: {why}"))?;
    Ok(Compiled { file: [MAGIC, &VERSION.to_le_bytes()[..], &Sha256::digest(&body), &body].concat(), headers })
}

pub(super) fn open(bytes: &[u8], origin: &str) -> Result<File> {
    let damaged =
        || error!(FERRY_ERROR_FILE, "{origin} is cut short, damaged, or not from `ferry compile`; compile it again");
    let (version, rest) = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk).ok_or_else(damaged)?;
    let version = u32::from_le_bytes(*version);
    if !(1..=VERSION).contains(&version) {
        fail!(
            FERRY_ERROR_VERSION,
            "{origin} has format version {version}, and this ferry reads versions 1 and {VERSION}; update ferry, or compile it again with this one"
        );
    }
    let (_, body) = rest
        .split_first_chunk::<32>()
        .filter(|(digest, body)| digest[..] == Sha256::digest(body)[..])
        .ok_or_else(damaged)?;
    // An empty image takes 8 bytes in the file, and 72 in memory.
    crate::base::headroom::check(9 * body.len(), "a precompiled file")?;
    let (name, images, kernels, facts): Version2 = if version == VERSION {
        borsh::from_slice(body).map_err(|_| damaged())?
    } else {
        let (name, text, images): Version1 = borsh::from_slice(body).map_err(|_| damaged())?;
        if text.len() > MAX_EXPANDED_BYTES || images.len() > MAX_TARGETS {
            return Err(damaged());
        }
        let source = Source::stored(text, &name)?;
        let facts = vec![Analysis::of_stored(&source)?.facts; images.len()];
        (name, images, source.kernels, facts)
    };
    let images = images.into_iter().zip(facts).map(|((target, code), facts)| Image { target, code, facts }).collect();
    let file = File { origin: name, kernels, images, is_version_1: version == 1 };
    Some(file).filter(File::is_sound).ok_or_else(damaged)
}

impl File {
    /// Whether it keeps the limits that launches rely on.
    fn is_sound(&self) -> bool {
        let is_sound = |parameter: &Parameter| match parameter.role {
            Role::Structure => parameter.element_bytes.is_some_and(|bytes| (1..=MAX_STRUCTURE_BYTES).contains(&bytes)),
            Role::Reduction { scalar, len, .. } => scalar.bytes >= 4 && len > 0,
            _ => true,
        };
        let suits = |(kernel, facts): (&Signature, &KernelFacts)| {
            facts
                .inner_pointers
                .iter()
                .all(|pointers| pointers.parameter < kernel.parameters.len() && pointers.element_bytes > 0)
        };
        !self.kernels.is_empty()
            && self.kernels.iter().all(|kernel| {
                (1..=3).contains(&kernel.rank)
                    && kernel.parameters.len() <= FERRY_MAX_ARGS as usize
                    && kernel.parameters.iter().all(is_sound)
                    && kernel.reduced_len() <= MAX_REDUCED_LEN
            })
            && self.images.iter().all(|image| {
                image.facts.len() == self.kernels.len() && self.kernels.iter().zip(&image.facts).all(suits)
            })
    }
}

impl Image {
    pub(super) fn analysis(&self) -> std::sync::Arc<Analysis> {
        Analysis { facts: self.facts.clone(), sites: None, line_map: Default::default() }.into()
    }
}
