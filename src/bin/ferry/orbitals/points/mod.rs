//! Reads points from a `.npy`, an XYZ file or a table of text.

mod header;
mod line;
mod npy;
mod table;
mod xyz;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use self::header::{ANGSTROM, BOHR};

const MOST_BYTES: u64 = 4 << 30;

/// In bohr.
pub fn read(path: &Path, in_angstrom: bool) -> Result<Vec<[f64; 3]>> {
    let flag = in_angstrom.then_some(ANGSTROM);
    let read = || {
        let bytes = load(path)?;
        let points = if bytes.starts_with(b"\x93NUMPY") {
            npy::read(&bytes, flag.unwrap_or(BOHR))?
        } else {
            let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
            ensure!(!text.contains('\0'), "it is neither text nor .npy; save it as text in UTF-8, or with numpy.save");
            let is_named_xyz = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xyz"));
            if xyz::recognises(&text, is_named_xyz, flag)? { xyz::read(&text)? } else { table::read(&text, flag)? }
        };
        ensure!(!points.is_empty(), "it holds no points; give x y z on each line");
        Ok(points)
    };
    read().with_context(|| path.display().to_string())
}

fn load(path: &Path) -> Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path).context("it cannot be read")?, Vec::new());
    // A pipe has no length until it ends.
    let fits = file.metadata()?.len() <= MOST_BYTES
        && file.take(MOST_BYTES + 1).read_to_end(&mut bytes).context("it cannot be read")? as u64 <= MOST_BYTES;
    ensure!(fits, "it is larger than {} GiB; split it", MOST_BYTES >> 30);
    Ok(bytes)
}
