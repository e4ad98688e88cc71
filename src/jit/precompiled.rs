//! The file that `ferry compile` writes: a source, and its code for some targets.
//!
//! Version 1 is [`MAGIC`], the version as 4 little-endian bytes, the SHA-256 of the rest, and then in
//! Borsh: the source's name, its text with the macros expanded, and a list of (target, code). The version also covers
//! the entry points in `generate.rs`. Every later release must open it.

use sha2::{Digest, Sha256};

use super::{cc, gpu};
use crate::backend::gpu::compiler_for_target;
use crate::base::error::{Result, error, fail, print_line};
use crate::language::check::Dialect;
use crate::language::generate;
use crate::language::generate::UserCode;
use crate::language::parse::{MAX_EXPANDED_BYTES, Source};
use crate::language::translate::{self, Translation};

const MAGIC: &[u8; 8] = b"\x89ferryk\n";
const VERSION: u32 = 1;
/// Far above a source of the greatest size, compiled for every target that there is.
pub(super) const MAX_BYTES: usize = 1 << 30;

/// Each target's name and code.
pub(super) type Images = Vec<(String, Vec<u8>)>;

pub(super) fn is_precompiled(bytes: &[u8]) -> bool {
    bytes.first() == Some(&MAGIC[0])
}

/// Compiles `source`, which messages call `origin`, for targets such as `cpu`, `sm_80` and `gfx1030`.
pub fn compile(source: &[u8], origin: &str, targets: &[String]) -> Result<Vec<u8>> {
    let source = Source::parse(source, origin)?;
    let (mut images, mut warnings) = (Images::new(), Vec::new());
    let mut make = |dialect, compile: &dyn Fn(&UserCode) -> Result<Vec<u8>>| {
        let compiled = Translation::new(&source, dialect)?.compile(compile)?;
        warnings.extend(compiled.warning);
        Ok(compiled.code)
    };
    for name in targets {
        let about = |error: crate::Error| error.about(format_args!("for {name}"));
        if name == "cpu" {
            for (variant, flags) in cc::variants() {
                let compiler = cc::Compiler::find(flags, false)?;
                images.push((
                    variant,
                    make(Dialect::Cpu, &|user| compiler.compile(&generate::for_cpu(user, 0..user.kernels.len())))
                        .map_err(about)?,
                ));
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
        images.push((compiler.target().into(), make(Dialect::Gpu, &compile).map_err(about)?));
    }
    warnings.dedup();
    warnings.iter().for_each(print_line);
    let body = borsh::to_vec(&(&source.origin, translate::stored_text(&source)?, images))
        .map_err(|why| error!(FERRY_ERROR_LIMIT, "the code is too large: {why}"))?;
    Ok([MAGIC, &VERSION.to_le_bytes()[..], &Sha256::digest(&body), &body].concat())
}

pub(super) fn open(bytes: &[u8], origin: &str) -> Result<(Source, Images)> {
    let damaged =
        || error!(FERRY_ERROR_FILE, "{origin} is cut short, damaged, or not from `ferry compile`; compile it again");
    let (version, rest) = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk).ok_or_else(damaged)?;
    let version = u32::from_le_bytes(*version);
    if version != VERSION {
        fail!(
            FERRY_ERROR_VERSION,
            "{origin} has format version {version}, and this ferry reads version {VERSION}; update ferry, or compile it again with this one"
        );
    }
    let (_, body) = rest
        .split_first_chunk::<32>()
        .filter(|(digest, body)| digest[..] == Sha256::digest(body)[..])
        .ok_or_else(damaged)?;
    // An empty image takes 8 bytes in the file, and 48 in memory.
    crate::base::headroom::check(6 * body.len(), "a precompiled file")?;
    let (name, text, images): (String, String, Images) = borsh::from_slice(body).map_err(|_| damaged())?;
    if text.len() > MAX_EXPANDED_BYTES {
        return Err(damaged());
    }
    Ok((Source::stored(text, &name)?, images))
}
