//! Files that appear whole or not at all.

use std::fs::{File, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Replaces `path` with what `write` writes, once that has succeeded. It must not be one of `inputs`.
pub fn write_file(path: &Path, inputs: &[&Path], write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let identity = |path: &Path| path.metadata().ok().map(|it| (it.dev(), it.ino()));
    let is_input = identity(path).is_some() && inputs.iter().any(|input| identity(input) == identity(path));
    ensure!(!is_input, "{} is an input too; name another file for the output", path.display());
    let cannot = || format!("{} cannot be written", path.display());
    let fill = |file: &File| {
        let mut writer = BufWriter::new(file);
        write(&mut writer)?;
        writer.flush().with_context(cannot)
    };
    // A pipe or a device cannot be replaced, and a link is followed.
    if path.metadata().is_ok_and(|it| !it.is_file()) {
        return fill(&File::create(path).with_context(cannot)?);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path)).with_context(cannot)?;
    let folder = target.parent().with_context(cannot)?;
    let mut builder = tempfile::Builder::new();
    let unfinished = builder
        .prefix(".ferry-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)
        .with_context(cannot)?;
    fill(unfinished.as_file())?;
    unfinished.persist(&target).map(drop).with_context(cannot)
}
