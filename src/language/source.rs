//! A source and the signatures of its kernels.

use super::check;
use super::parse::headers::Headers;
use super::parse::preprocess::{self, Consumer, Preprocessed};
use super::parse::{Signature, find_kernels, lexer};
use crate::base::error::{Result, fail};

/// A source whose kernels are known.
pub(crate) struct Source {
    /// The source's name in messages.
    pub(crate) origin: String,
    /// The text, with `\n` line ends.
    pub(crate) text: String,
    pub(crate) headers: Headers,
    pub(crate) kernels: Vec<Signature>,
    /// Whether it uses `FERRY_ON_GPU`, and so may differ between the CPU and a GPU.
    pub(crate) depends_on_device: bool,
}

impl Source {
    pub(crate) fn parse(bytes: &[u8], origin: &str, headers: Headers) -> Result<Self> {
        let source = Self::new(lexer::decode(bytes, origin)?, origin, headers, Consumer::Cpu)?;
        if source.depends_on_device && source.signatures(Consumer::Gpu)?.0 != source.kernels {
            fail!(
                FERRY_ERROR_COMPILE,
                "{origin}: the kernels' signatures depend on FERRY_ON_GPU, but a launch must suit every device; vary only their bodies"
            );
        }
        Ok(source)
    }

    /// Parses the text of a precompiled file of version 1. Its launches get the checks that they had when it was made.
    pub(crate) fn stored(text: String, origin: &str) -> Result<Self> {
        Self::new(text, origin, Headers::default(), Consumer::Stored)
    }

    fn new(text: String, origin: &str, headers: Headers, consumer: Consumer) -> Result<Self> {
        let source = Self { origin: origin.into(), text, headers, kernels: Vec::new(), depends_on_device: false };
        let (kernels, depends_on_device) = source.signatures(consumer)?;
        if kernels.is_empty() {
            fail!(
                FERRY_ERROR_COMPILE,
                "{origin} has no kernel; write one as `FERRY_KERNEL void name(ferry_index i, ...) {{ ... }}`. In a source with \
                 no line ends, a // comment hides all that follows it"
            );
        }
        Ok(Self { kernels, depends_on_device, ..source })
    }

    /// The kernels, and whether the source depends on the device. Only the checker knows sizes and shapes, so it runs
    /// if a signature has any.
    fn signatures(&self, consumer: Consumer) -> Result<(Vec<Signature>, bool)> {
        let preprocessed = self.preprocess(consumer)?;
        let found = find_kernels(&preprocessed.tokens).and_then(|(mut kernels, has_layouts)| {
            if has_layouts && consumer != Consumer::Stored {
                check::complete_signatures(&preprocessed, &mut kernels)?;
            }
            Ok(kernels)
        });
        Ok((found.map_err(|problem| preprocessed.line_map.error(problem))?, preprocessed.depends_on_device))
    }

    pub(crate) fn preprocess(&self, consumer: Consumer) -> Result<Preprocessed> {
        preprocess::preprocess(&self.text, &self.origin, &self.headers, consumer)
    }
}
