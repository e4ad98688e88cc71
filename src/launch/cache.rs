//! The disk cache of compiled code. An entry's key covers everything that affects the code.
//!
//! There are no locks. An entry is put in place by an atomic rename, and has a checksum, so any number of
//! processes may race or be killed: at worst one compiles again what another has compiled.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;
use std::sync::Once;
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use crate::base::error::{Result, print_line};
use crate::base::settings;

const ENTRY_SUFFIX: &str = ".ferry-code";
const UNFINISHED_PREFIX: &str = ".ferry-unfinished-";
/// How old a file must be to count as abandoned, or to be worth marking as used.
const AN_HOUR: Duration = Duration::from_secs(3600);

/// `compiler` names the compiler, its version, its options and its target.
pub(crate) fn get_or_make(compiler: &str, source: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let settings = settings::get()?;
    let Some(folder) = settings.cache_dir.as_deref().filter(|_| settings.cache_limit > 0) else { return make() };
    let key = Sha256::new().chain_update(compiler).chain_update([0]).chain_update(source).finalize();
    let entry = folder.join(format!("{key:x}{ENTRY_SUFFIX}"));
    if let Some(code) = read(&entry, &key) {
        return Ok(code);
    }
    let code = make()?;
    if let Err(why) = write(folder, &entry, &key, &code).and_then(|()| prune(folder, settings.cache_limit)) {
        static WARNED: Once = Once::new();
        WARNED.call_once(|| {
            let folder = folder.display();
            print_line(format_args!("warning: the kernel cache in {folder} cannot be written ({why}), so each run compiles anew; set FERRY_CACHE_DIR"));
        });
    }
    Ok(code)
}

/// The checksum covers the key too, so that an entry that was renamed is not used.
fn checksum(key: &[u8], code: &[u8]) -> [u8; 16] {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    hasher.update(key);
    hasher.update(code);
    hasher.digest128().to_le_bytes()
}

fn read(entry: &Path, key: &[u8]) -> Option<Vec<u8>> {
    let file = File::open(entry).ok()?;
    let metadata = file.metadata().ok()?;
    // The entry is code that will run: it must be one that only this user could have written.
    // SAFETY: `geteuid` has no preconditions.
    if metadata.uid() != unsafe { libc::geteuid() } || metadata.mode() & 0o022 != 0 {
        return None;
    }
    let mut code = Vec::new();
    io::Read::read_to_end(&mut &file, &mut code).ok()?;
    let stored = code.split_off(code.len().checked_sub(16)?);
    if age(&metadata) > AN_HOUR {
        // If this fails, the entry is only pruned sooner.
        let _ = file.set_modified(SystemTime::now());
    }
    (stored == checksum(key, &code)).then_some(code)
}

fn write(folder: &Path, entry: &Path, key: &[u8], code: &[u8]) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut file = tempfile::Builder::new().prefix(UNFINISHED_PREFIX).tempfile_in(folder)?;
    file.write_all(code)?;
    file.write_all(&checksum(key, code))?;
    file.persist(entry)?;
    Ok(())
}

/// Removes the least recently used entries, down to the limit. It touches only ferry's own files.
fn prune(folder: &Path, limit: usize) -> io::Result<()> {
    let mut entries = Vec::new();
    // Other processes prune too, so a file that has gone is no failure.
    for (file, metadata) in fs::read_dir(folder)?.flatten().filter_map(|file| file.metadata().ok().map(|it| (file, it)))
    {
        let name = file.file_name().to_string_lossy().into_owned();
        if name.ends_with(ENTRY_SUFFIX) {
            entries.push((metadata.modified()?, metadata.len(), file.path()));
        } else if name.starts_with(UNFINISHED_PREFIX) && age(&metadata) > AN_HOUR {
            let _ = fs::remove_file(file.path());
        }
    }
    entries.sort_unstable();
    let mut total = 0;
    for (_, bytes, path) in entries.into_iter().rev() {
        total += bytes;
        if total > limit as u64 {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

fn age(metadata: &fs::Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}
