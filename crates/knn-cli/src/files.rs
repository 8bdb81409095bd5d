//! Keeps outputs off inputs, and whole.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use knn_eval::{FileError, file};
use same_file::Handle;

use crate::usage;

/// Refuses, before any work, outputs that are inputs or each other, or that have no folder. Standard
/// output is an output too.
pub fn check<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> anyhow::Result<()> {
    let inputs = Vec::from_iter(inputs);
    if inputs.iter().filter(|path| is_stream(path)).count() > 1 {
        return Err(usage("only one file can be standard input"));
    }
    let read: Vec<_> = inputs.iter().filter_map(|path| regular(path)).collect();
    if Handle::stdout().is_ok_and(|out| read.contains(&out)) {
        return Err(usage("standard output goes to a file that is also an input"));
    }
    let mut written = Vec::new();
    for path in outputs {
        if is_stream(path) {
            return Err(usage("an output file needs a name, and - is none"));
        }
        if regular(path).is_some_and(|out| read.contains(&out)) {
            return Err(usage(format_args!(
                "{} is an input, so it cannot be an output",
                path.display()
            )));
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let folder =
            folder.unwrap_or(Path::new(".")).canonicalize().with_context(|| cannot(path))?;
        if path.is_dir() {
            bail!("{}: it is a folder", cannot(path));
        }
        let whole = folder.join(path.file_name().unwrap_or_default());
        let whole = whole.canonicalize().unwrap_or(whole);
        if written.contains(&whole) {
            return Err(usage(format_args!("{} is named for two outputs", path.display())));
        }
        written.push(whole);
    }
    Ok(())
}

/// Has `fill` write a file, which appears at `path` only once it is whole.
pub fn write(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    file::replace(path, |out| fill(out).map_err(FileError::from)).with_context(|| cannot(path))
}

/// What a failure to write a file is reported under.
pub fn cannot(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Opening a pipe would wait for its other end, so only regular files are compared.
fn regular(path: &Path) -> Option<Handle> {
    if is_stream(path) {
        let is_file = |input: &Handle| input.as_file().metadata().is_ok_and(|data| data.is_file());
        return Handle::stdin().ok().filter(is_file);
    }
    path.is_file().then(|| Handle::from_path(path).ok())?
}
