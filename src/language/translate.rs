//! Translates a source for one kind of compiler, and runs that compiler through a callback.

use std::collections::BTreeSet;

use super::check::edits::{RENAMED, unreserved};
use super::check::facts::{Footprint, KernelFacts, Site};
use super::check::{self, Checked, Dialect, Features};
use super::generate::{UserCode, UserKernel};
use super::parse::lexer::{self, TOKEN_BYTES, Token};
use super::parse::preprocess::{self, Consumer, LineMap, Preprocessed};
use super::parse::{ParseResult, Problem, include};
use super::source::Source;
use crate::base::error::{Bytes, Error, Result};
use crate::base::status::{FERRY_ERROR_COMPILE, FERRY_ERROR_LIMIT};

/// The most memory that a thread's locals may take: on NVIDIA's GPUs, and on a stack that ferry allocates.
const MAX_GPU_LOCAL_BYTES: u64 = 512 << 10;
const MAX_CPU_LOCAL_BYTES: u64 = 1 << 30;
/// The most shared memory of a team, on every device. With ferry's own, it fits the 48 KiB that every GPU gives a block.
pub(crate) const MAX_SHARED_BYTES: u64 = 47 << 10;

pub(crate) struct Translation<'a> {
    source: &'a Source,
    dialect: Dialect,
    preprocessed: Preprocessed,
    checked: Checked,
}

/// What launches need to know about a source's code.
pub(crate) struct Analysis {
    /// The facts about each kernel, in the order of [`Source::kernels`].
    pub(crate) facts: Vec<KernelFacts>,
    /// The accesses that the code checks at run time, if it checks any.
    pub(crate) sites: Option<Vec<Site>>,
    pub(crate) line_map: LineMap,
}

pub(crate) struct Compiled {
    pub(crate) code: Vec<u8>,
    pub(crate) analysis: Analysis,
    /// Why the source may not work on every device.
    pub(crate) warning: Option<String>,
}

impl Analysis {
    /// Analyses the source of a precompiled file of version 1. Its code is already compiled, so the checker never refuses it.
    pub(crate) fn of_stored(source: &Source) -> Result<Self> {
        let preprocessed = source.preprocess(Consumer::Stored)?;
        let facts = match check::check(&preprocessed, &source.kernels, Dialect::Cpu) {
            Ok(checked) => checked.facts,
            Err(_) => source.kernels.iter().map(|_| KernelFacts::default()).collect(),
        };
        Ok(Self { facts, sites: None, line_map: preprocessed.line_map })
    }
}

pub(crate) fn too_much_shared(kernel: &str, bytes: u64) -> String {
    format!(
        "kernel {kernel} needs {bytes} bytes of FERRY_SHARED memory, and the limit on every device is {MAX_SHARED_BYTES} (47 KiB); \
         work in tiles, or pass a work array with a part for each team"
    )
}

impl<'a> Translation<'a> {
    /// Refuses a source that is wrong on some kind of device in a way that a compiler might not report.
    pub(crate) fn new(source: &'a Source, dialect: Dialect) -> Result<Self> {
        if source.depends_on_device {
            Self::checked(source, if dialect == Dialect::Gpu { Dialect::Cpu } else { Dialect::Gpu })?;
        }
        let translation = Self::checked(source, dialect)?;
        let (limit, device) =
            if dialect == Dialect::Gpu { (MAX_GPU_LOCAL_BYTES, "a GPU") } else { (MAX_CPU_LOCAL_BYTES, "the CPU") };
        for (kernel, facts) in source.kernels.iter().zip(&translation.checked.facts) {
            let (name, bytes) = (&kernel.name, Bytes(facts.footprint.local_bytes as usize));
            let text = match () {
                () if facts.shared_bytes > MAX_SHARED_BYTES => too_much_shared(name, facts.shared_bytes),
                () if facts.footprint.local_bytes > limit => format!(
                    "the local variables of kernel {name} take {bytes}, and the limit on {device} is {} KiB; pass it a work \
                     array with a part for each iteration",
                    limit >> 10
                ),
                () => continue,
            };
            return Err(translation.preprocessed.line_map.error(Problem {
                status: FERRY_ERROR_LIMIT,
                line: facts.line,
                text,
            }));
        }
        Ok(translation)
    }

    fn checked(source: &'a Source, dialect: Dialect) -> Result<Self> {
        let preprocessed = source.preprocess(if dialect == Dialect::Gpu { Consumer::Gpu } else { Consumer::Cpu })?;
        crate::base::headroom::check(preprocessed.tokens.len() * TOKEN_BYTES, "a kernel's source")?;
        let checked = check::check(&preprocessed, &source.kernels, dialect);
        let checked = checked.and_then(|mut checked| checked.refusal.take().map_or(Ok(checked), Err));
        Ok(Self {
            source,
            dialect,
            checked: checked.map_err(|problem| preprocessed.line_map.error(problem))?,
            preprocessed,
        })
    }

    /// Compiles the translated source. If that fails, it tries the source as written, which this compiler may still
    /// accept. That result comes with a warning.
    pub(crate) fn compile(self, compile: impl Fn(&UserCode) -> Result<Vec<u8>>) -> Result<Compiled> {
        let is_only_form = self.checked.needs_translation;
        let translated = (is_only_form || self.preprocessed.undecided.is_none()).then(|| compile(&self.translated()));
        let (code, is_translated) = match translated {
            Some(Ok(code)) => (code, true),
            Some(Err(error)) if error.status() != FERRY_ERROR_COMPILE => return Err(error),
            Some(Err(error)) if is_only_form => return Err(self.explain(error)),
            refused => {
                let text = self.verbatim_text().map_err(|problem| self.preprocessed.line_map.error(problem))?;
                let code = compile(&self.verbatim(&text));
                (code.map_err(|error| self.explain(refused.and_then(Result::err).unwrap_or(error)))?, false)
            }
        };
        let Self { preprocessed: Preprocessed { line_map, undecided, .. }, checked, .. } = self;
        let untranslated =
            || Problem { status: FERRY_ERROR_COMPILE, line: 1, text: "it is not C that ferry can translate".into() };
        let problem = undecided.or(checked.warning).or_else(|| (!is_translated).then(untranslated));
        let warning = problem
            .map(|problem| format!("warning: {}. This source may not work on every device", line_map.error(problem)));
        let sites = (is_translated && self.dialect == Dialect::CheckedCpu).then_some(checked.sites);
        Ok(Compiled { code, analysis: Analysis { facts: checked.facts, sites, line_map }, warning })
    }

    /// Restores the user's names in a compiler's log. A linker's log names no line, so it gets the checker's warning
    /// too.
    fn explain(&self, error: Error) -> Error {
        let (log, line_map) = (error.message().replace(RENAMED, ""), &self.preprocessed.line_map);
        let names_line =
            |line| [':', '('].iter().any(|after| log.contains(&format!("{}{after}", line_map.locate(line).0)));
        match &self.checked.warning {
            Some(Problem { line, text, .. }) if error.status() == FERRY_ERROR_COMPILE && !names_line(*line) => {
                line_map.error(Problem { status: error.status(), line: *line, text: format!("{text}\n{log}") })
            }
            _ => Error::new(error.status(), log),
        }
    }

    fn kernels(&self, is_renamed: bool, change: impl Fn(Footprint) -> Footprint) -> Vec<UserKernel<'a>> {
        let kernels = self.source.kernels.iter().zip(&self.checked.facts).map(|(signature, facts)| {
            let name = signature.name.as_str();
            let is_renamed = is_renamed && self.checked.functions.contains(name);
            let function = if is_renamed { format!("{name}{RENAMED}") } else { unreserved(name).into() };
            let is_only_added_to = facts.is_only_added_to.clone();
            UserKernel { signature, function, footprint: change(facts.footprint), is_only_added_to }
        });
        kernels.collect()
    }

    fn translated(&self) -> UserCode<'_> {
        let sites = (self.dialect == Dialect::CheckedCpu).then_some(&self.checked.sites[..]);
        UserCode {
            text: &self.checked.code,
            features: self.checked.features,
            kernels: self.kernels(true, |footprint| footprint),
            sites,
        }
    }

    /// The compiler may see other tokens than the checker did, so these loops rely on none of the checker's facts.
    fn verbatim<'b>(&'b self, text: &'b str) -> UserCode<'b> {
        let mut kernels = self
            .kernels(self.dialect != Dialect::Gpu, |footprint| Footprint { has_locals_in_memory: true, ..footprint });
        kernels.iter_mut().for_each(|kernel| kernel.is_only_added_to.clear());
        UserCode { text, features: Features::default(), kernels, sites: None }
    }

    /// The source as written, for the compiler's own preprocessor. The standard macros are defined before it, and its
    /// own macros are undefined after it.
    fn verbatim_text(&self) -> ParseResult<String> {
        let lines = lexer::lines(&self.source.text)?;
        let mut text = String::new();
        for (name, definition) in preprocess::standard_macros(&lines) {
            text += &format!("#undef {name}\n#define {definition}\n");
        }
        // On a GPU, a namespace keeps the source's functions apart from the compiler's.
        let functions =
            self.checked.functions.iter().filter(|name| self.dialect != Dialect::Gpu && unreserved(name) == ***name);
        text.extend(functions.map(|name| format!("#undef {name}\n#define {name} {name}{RENAMED}\n")));
        text += &format!("#line 1 {}\n", preprocess::file_literal(&self.source.origin));

        let (mut line_number, mut macros) = (1, BTreeSet::new());
        for line in lines.iter().filter(|line| !include::includes_provided(line)) {
            let is = |at: usize, text| line[0].is("#") && line.get(at).is_some_and(|word| word.is(text));
            let renamed = |token: &Token| token.with_text(&unreserved(&token.text));
            let words: Vec<_> = if is(1, "pragma") { line.clone() } else { line.iter().map(renamed).collect() };
            macros.extend(words.get(2).filter(|name| is(1, "define") && name.is_word()).map(|name| name.text.clone()));
            text += &"\n".repeat(line[0].line - line_number);
            text += &lexer::join(&words);
            line_number = line[0].line;
        }
        let own = macros.iter().filter(|name| !name.starts_with("FERRY_") && !name.starts_with("__"));
        Ok(text + "\n" + &own.map(|name| format!("#undef {name}\n")).collect::<String>())
    }
}
