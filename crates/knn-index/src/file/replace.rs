use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, io};

use atomic_write_file::AtomicWriteFile;

use super::FileError;

/// As many symbolic links as Linux follows.
const MOST_LINKS: usize = 40;
/// A temporary file's name is 8 bytes longer than its target's, and file systems allow 255.
const LONGEST_NAME: usize = 247;

/// Has `write` fill a new file, which takes the place of `path` only once it is whole and on disk.
///
/// A symbolic link is followed. A device, a pipe or an open descriptor such as `/dev/stdout` is
/// written through, after whatever it already holds.
pub fn replace<E: From<FileError>>(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<(), E>,
) -> Result<(), E> {
    let failed = |error: io::Error| E::from(error.into());
    // A link may lead to a file that is yet to be made.
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let links = std::iter::successors(Some(path.as_ref().to_owned()), follow);
    let mut chain: Vec<_> = links.take(MOST_LINKS).collect();
    if let Some(mut out) = open_in_place(&chain).map_err(failed)? {
        write(&mut out)?;
        return out.flush().map_err(failed);
    }
    let target = chain.pop().unwrap_or_default();
    let short = short_sibling(&target);
    let mut file = AtomicWriteFile::open(short.as_ref().unwrap_or(&target)).map_err(failed)?;
    if let (Some(_), Ok(old)) = (&short, fs::metadata(&target)) {
        file.set_permissions(old.permissions()).map_err(failed)?;
    }
    write(&mut file)?;
    file.commit().map_err(failed)?;
    let Some(short) = short else { return Ok(()) };
    fs::rename(&short, target).inspect_err(|_| drop(fs::remove_file(&short))).map_err(failed)
}

/// Opens what cannot be replaced. `chain` is a path, and then each path that its links lead to.
fn open_in_place(chain: &[PathBuf]) -> io::Result<Option<Box<dyn Write + Send>>> {
    // Opening a descriptor's name again would give it a second offset, so that what the process
    // prints afterwards would overwrite this.
    for (descriptor, is_ours) in chain.iter().filter_map(|path| descriptor(path)) {
        match descriptor {
            1 if is_ours => return Ok(Some(Box::new(io::stdout()))),
            2 if is_ours => return Ok(Some(Box::new(io::stderr()))),
            _ => {}
        }
    }
    let is_descriptor = chain.iter().any(|path| descriptor(path).is_some());
    if is_descriptor || fs::metadata(&chain[0]).is_ok_and(|target| !target.is_file()) {
        return Ok(Some(Box::new(File::options().append(true).open(&chain[0])?)));
    }
    Ok(None)
}

/// The number of the open descriptor that `path` names, and whether it is this process's.
fn descriptor(path: &Path) -> Option<(u32, bool)> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let folder = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
    let own = |root| Path::new(root).canonicalize().is_ok_and(|root| folder.starts_with(root));
    let is_listing = folder.ends_with("fd") && (folder.starts_with("/proc") || own("/dev/fd"));
    is_listing.then(|| (number, own("/proc/self") || own("/dev/fd")))
}

/// A name beside `target` to save under first, if its own leaves no room for a temporary one.
fn short_sibling(target: &Path) -> Option<PathBuf> {
    static SAVES: AtomicU64 = AtomicU64::new(0);
    let name = || format!(".knn-{}-{}", std::process::id(), SAVES.fetch_add(1, Relaxed));
    (target.file_name()?.len() > LONGEST_NAME).then(|| target.with_file_name(name()))
}
