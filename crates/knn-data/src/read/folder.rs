//! The shards in a folder.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::error::{Error, Problem};
use crate::table::origin::Origin;

/// The files in a folder in the order of their names, or else the one file that `path` names.
///
/// Names that start with `.` or `_` are passed over, since Spark and file managers keep their own
/// records under those. Passing over anything else could lose a shard, and renumber the later rows.
pub fn shards(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let origin = Origin::new(&path.to_string_lossy());
    let entries = fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|error| origin.error(error))?;
    entries.retain(|entry| !entry.file_name().to_string_lossy().starts_with(['.', '_']));
    let mut paths = Vec::from_iter(entries.iter().map(fs::DirEntry::path));
    paths.sort();
    if paths.is_empty() { Err(origin.error(Problem::NoShards)) } else { Ok(paths) }
}

/// Points out two shards whose names sort otherwise than the numbers in them, as 10 and 2 do.
pub(crate) fn misnumbered(paths: &[PathBuf]) -> Option<String> {
    let letters = |name: &str| name.replace(|letter: char| letter.is_ascii_digit(), "");
    paths.windows(2).find_map(|pair| {
        let [first, next] = [&pair[0], &pair[1]].map(|path| path.to_string_lossy());
        (first.len() > next.len() && letters(&first) == letters(&next)).then(|| {
            format!("{first} comes before {next}; for numeric order, pad the numbers with zeros")
        })
    })
}
