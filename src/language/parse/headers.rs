//! What a source takes from outside its own text: the user's headers, and macros that are defined for it.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::MAX_SOURCE_BYTES;
use super::lexer::decode;
use crate::base::error::{Result, error, fail};

/// The options of a C compiler that a kernel's source can have.
#[derive(Clone, Default, Hash, PartialEq, Debug)]
pub struct Options {
    pub include_dirs: Vec<PathBuf>,
    /// Each is `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
}

#[derive(Hash)]
pub(crate) struct Header {
    /// The path at which it was found, which messages show.
    pub(crate) path: PathBuf,
    /// The same for every path to this file.
    pub(super) identity: PathBuf,
    pub(super) text: String,
}

/// A source's options and headers. Each header is read once, so a device that compiles later sees the same text.
#[derive(Default)]
pub(crate) struct Headers {
    /// The folder of the source itself. Empty means the working folder.
    pub(super) folder: PathBuf,
    pub(super) options: Options,
    found: Mutex<BTreeMap<Request, Arc<Header>>>,
}

/// A header's name, and for a name in quotes the folder of the file that includes it.
type Request = (String, Option<PathBuf>);

impl Options {
    /// Reads `-I` and `-D` options, which are split and quoted as in a shell. Nothing is expanded.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let unclosed = || error!(FERRY_ERROR_INVALID_ARGUMENT, "options has a quote with no end: {text}");
        let (mut words, mut options) = (shlex::split(text).ok_or_else(unclosed)?.into_iter(), Self::default());
        while let Some(word) = words.next() {
            let Some((flag @ ("-I" | "-D"), attached)) = word.split_at_checked(2) else {
                fail!(
                    FERRY_ERROR_INVALID_ARGUMENT,
                    "options has {word:?}, but only -I FOLDER and -D NAME=VALUE are known; put quotes around a value that has spaces"
                );
            };
            let value = if attached.is_empty() { words.next() } else { Some(attached.into()) };
            let value =
                value.ok_or_else(|| error!(FERRY_ERROR_INVALID_ARGUMENT, "options ends in {flag}; give it a value"))?;
            if flag == "-I" { options.include_dirs.push(value.into()) } else { options.defines.push(value) }
        }
        Ok(options)
    }
}

impl Headers {
    pub(crate) fn new(folder: &Path, options: &Options) -> Self {
        Self { folder: folder.into(), options: options.clone(), found: Mutex::default() }
    }

    /// The headers that have been included so far.
    pub(crate) fn all(&self) -> Vec<Arc<Header>> {
        self.found.lock().values().cloned().collect()
    }

    /// Looks in `beside`, if there is one, and then in the include folders.
    pub(super) fn find(&self, name: &str, beside: Option<&Path>) -> Result<Arc<Header>> {
        let request = (name.to_owned(), beside.map(Path::to_owned));
        if let Some(header) = self.found.lock().get(&request) {
            return Ok(header.clone());
        }
        let folders = || beside.into_iter().chain(self.options.include_dirs.iter().map(PathBuf::as_path));
        let Some(path) = folders().map(|folder| folder.join(name)).find(|path| path.is_file()) else {
            let shown = |folder: &Path| {
                if folder == Path::new("") { "the working folder".into() } else { folder.display().to_string() }
            };
            let places: Vec<String> = folders().map(shown).collect();
            let places = if places.is_empty() { "no folder".into() } else { places.join(", ") };
            fail!(
                FERRY_ERROR_COMPILE,
                "cannot include {name}, which is not found (ferry looked in {places}); give its folder with -I"
            );
        };
        let read = || {
            let mut bytes = Vec::new();
            std::fs::File::open(&path)?.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
            path.canonicalize().map(|identity| (identity, bytes))
        };
        let unreadable =
            |why| error!(FERRY_ERROR_FILE, "{} cannot be read ({why}); check its permissions", path.display());
        let (identity, bytes) = read().map_err(unreadable)?;
        let header = Arc::new(Header { text: decode(&bytes, &path.display().to_string())?, identity, path });
        Ok(self.found.lock().entry(request).or_insert(header).clone())
    }
}
