//! Keeps outputs off inputs and off each other, and whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf, is_separator};

use anyhow::{Context, bail, ensure};
use knn_data::WriteError;
use knn_index::file::{self, FileError};
use same_file::Handle;

use crate::progress::BelowProgress;
use crate::terminal::{unwritten, usage};

/// Refuses, before any work, outputs that are inputs or each other, or that cannot be written.
/// Standard output is an output too.
pub fn check<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> anyhow::Result<()> {
    let inputs = Vec::from_iter(inputs);
    if inputs.iter().filter(|path| is_stream(path)).count() > 1 {
        return Err(usage("only one file can be standard input"));
    }
    let outputs = Vec::from_iter(outputs);
    if outputs.iter().any(|path| is_stream(path)) {
        return Err(usage("an output file needs a name, and - is none"));
    }
    // This comes before any file is held open, since that file would take a descriptor's number.
    let locate = |path: &&PathBuf| Destination::of(path).with_context(|| cannot(path));
    let destinations = outputs.iter().map(locate).collect::<anyhow::Result<Vec<_>>>()?;

    let read: Vec<_> = inputs.iter().filter_map(|path| regular(path)).collect();
    if Handle::stdout().is_ok_and(|out| read.contains(&out)) {
        return Err(usage("standard output goes to a file that is also an input"));
    }
    for (at, (path, destination)) in outputs.iter().zip(&destinations).enumerate() {
        let refuse = |reason: &str| Err(usage(format_args!("{} {reason}", path.display())));
        if regular(path).is_some_and(|out| read.contains(&out)) {
            return refuse("is an input, so it cannot be an output");
        }
        if destinations[..at].iter().any(|earlier| earlier.is_same_file(destination)) {
            return refuse("is named for two outputs");
        }
        if let Some(stream) = destination.replaced_stream() {
            return refuse(&format!("is named for an output, and {stream} goes there too"));
        }
        destination.check_writable().with_context(|| cannot(path))?;
    }
    Ok(())
}

/// Refuses a name for a picture that promises another format than SVG.
pub fn check_picture(path: &Path) -> anyhow::Result<()> {
    if path.extension().is_some_and(|kind| !kind.eq_ignore_ascii_case("svg")) {
        return Err(usage("a plot is SVG, so its name must end in .svg"));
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

/// Has `fill` write results to a file as [`write()`] does, or without a `path` to standard output.
pub fn write_results<R: Default>(
    path: Option<&Path>,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<R, WriteError>,
) -> anyhow::Result<R> {
    let Some(path) = path else { return fill(&mut BelowProgress).map_err(unwritten) };
    let mut result = R::default();
    let written = file::replace(path, |out| {
        result = fill(out).map_err(|error| match error {
            WriteError::Io(error) => FileError::from(error).into(),
            error => unwritten(error),
        })?;
        anyhow::Ok(())
    });
    match written {
        Err(error) if error.is::<FileError>() => Err(error.context(cannot(path))),
        written => written.map(|()| result),
    }
}

/// What a failure to write a file is reported under.
pub fn cannot(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Where an output's name leads once its symbolic links are followed. The file may not exist yet.
struct Destination {
    folder: PathBuf,
    path: PathBuf,
    /// Whether it names an open descriptor, as `/dev/stdout` does. Such an output is written through
    /// the descriptor, so it replaces nothing.
    is_descriptor: bool,
}

impl Destination {
    fn of(name: &Path) -> anyhow::Result<Self> {
        // The system reports a loop of links here, so the recursion below always ends.
        let exists = match fs::metadata(name) {
            Ok(found) if found.is_dir() => bail!("it is a folder"),
            Ok(_) => true,
            Err(error) if error.kind() == ErrorKind::NotFound => false,
            Err(error) => return Err(error.into()),
        };
        // `Path` overlooks a final `/` or `/.`, so they are looked for in the text.
        let text = name.to_string_lossy();
        let last = text.rsplit(is_separator).next();
        ensure!(!matches!(last, Some("" | "." | "..")), "that is the name of a folder");

        let folder = name.parent().filter(|folder| !folder.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new(".")).canonicalize()?;
        let path = folder.join(name.file_name().unwrap_or_default());
        let is_descriptor =
            folder == Path::new("/dev/fd") || folder.starts_with("/proc") && folder.ends_with("fd");
        ensure!(exists || !is_descriptor, "that descriptor is not open");
        match fs::read_link(&path) {
            Ok(target) if !is_descriptor => Self::of(&folder.join(target)),
            _ => Ok(Self { folder, path, is_descriptor }),
        }
    }

    fn is_same_file(&self, other: &Self) -> bool {
        // Windows and macOS usually take no notice of a name's case.
        let ignores_case = cfg!(any(windows, target_os = "macos"));
        self.path == other.path
            || ignores_case && self.path.as_os_str().eq_ignore_ascii_case(&other.path)
            || regular(&self.path).is_some_and(|file| Some(file) == regular(&other.path))
    }

    /// The standard stream, if any, whose file this output would replace.
    fn replaced_stream(&self) -> Option<&'static str> {
        let file = regular(&self.path).filter(|_| !self.is_descriptor)?;
        [("standard output", Handle::stdout()), ("standard error", Handle::stderr())]
            .into_iter()
            .find_map(|(name, stream)| stream.is_ok_and(|stream| stream == file).then_some(name))
    }

    fn check_writable(&self) -> anyhow::Result<()> {
        if let Ok(found) = fs::symlink_metadata(&self.path) {
            // A descriptor's permissions tell whether it was opened for writing.
            ensure!(!found.permissions().readonly(), "it is write-protected");
            if self.is_descriptor || !found.is_file() {
                return Ok(());
            }
            // Renaming a new file over this one would not ask for leave to write to it.
            File::options().write(true).open(&self.path)?;
        }
        tempfile::tempfile_in(&self.folder)
            .map_err(|error| io::Error::from(error.kind()))
            .with_context(|| format!("no file can be made in {}", self.folder.display()))?;
        Ok(())
    }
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
