//! Rows that stay in their files, because they may not fit in memory.
//!
//! This file checks that the shards go together. `blocks` reads them, and `search` searches them.

mod blocks;
mod search;

use std::fmt;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use knn_model::BuiltinMetric;
use knn_model::table::Schema;

use super::Rows;
use crate::columns::account::count;
use crate::columns::dataset::Dataset;
use crate::columns::selection::Selection;
use crate::error::{Error, Problem, quoted};
use crate::read::folder;
use crate::read::options::ReadOptions;
use crate::read::reader::Reader;
use crate::table::declared::Storage;
use crate::table::origin::Origin;

/// About how many bytes of rows make a block. Two blocks are in memory at a time, with the codes of
/// one. Each query meets each block's index, so smaller blocks take less memory and more searches. For
/// 1,000 queries in 6 GB of 384 columns, this size took 323 MiB, and half of it was no faster.
const BLOCK: usize = 128 << 20;

/// A file is searched in blocks only if it is this many times as large as its queries. Each block
/// meets every query, so many queries are better served by one index.
const DATA_PER_QUERIES: u64 = 16;

/// An array or a Parquet file, or a folder of them, which is read a block at a time. It prints as a
/// few lines that say how.
///
/// A folder's rows are numbered in the order of its [files' names](crate::read::shards). The first
/// few megabytes decide which columns are features, and whether they are measured in `f32`.
#[derive(Debug)]
pub struct Shards {
    name: String,
    /// The files that have rows, in order.
    files: Vec<Shard>,
    /// The first batch of rows, whose columns have their roles.
    head: Dataset,
    metric: BuiltinMetric,
    options: ReadOptions,
    /// The values that stand for a missing cell.
    missing: Vec<String>,
    block_rows: Option<NonZeroUsize>,
}

#[derive(Debug)]
struct Shard {
    path: PathBuf,
    /// Its length in bytes, by which progress is measured.
    size: u64,
    rows: Option<usize>,
}

impl Shards {
    /// Whether a file is better searched in blocks than whole, for this file of `queries`.
    pub fn suit(path: &Path, queries: &Path, options: ReadOptions) -> bool {
        let is_large = size(path) > BLOCK as u64 && size(path) / DATA_PER_QUERIES > size(queries);
        // A file that is refused here is refused in the same words when it is read whole.
        is_large && Reader::open(path, options).and_then(|mut file| file.count_rows()).is_ok()
    }

    /// Opens a file or a folder for searches under `metric`, and checks all that the headers tell.
    /// Of the `selection`, only the features, the ignored columns and the missing values count.
    pub fn open(
        path: impl AsRef<Path>,
        options: ReadOptions,
        selection: &Selection,
        metric: &BuiltinMetric,
    ) -> Result<Self, Error> {
        let name = path.as_ref().to_string_lossy().into_owned();
        let Selection { features, ignore, missing, .. } = selection.clone();
        let selection = Selection { features, ignore, missing, ..Selection::default() };
        let paths = folder::shards(path.as_ref())?;
        let warning = folder::misnumbered(&paths);
        let (mut files, mut head) = (Vec::new(), None);
        for path in paths {
            // Each shard is opened again for its rows, which a pipe does not allow.
            if path == Path::new("-") || path.exists() && !path.is_file() {
                return Err(Origin::new(&path.to_string_lossy()).error(Problem::NotAShard));
            }
            let mut reader = Reader::open(&path, options.clone())?;
            let rows = reader.count_rows()?;
            if rows == Some(0) {
                continue;
            } else if let Some(head) = &head {
                check_like(&reader.origin, head)?;
            } else if let Some(batch) = reader.batch()? {
                head = Some(Rows::features_for(batch.select(&selection)?, metric));
            }
            files.push(Shard { size: size(&path), path, rows });
        }
        let mut head = head.ok_or_else(|| Origin::new(&name).error(Problem::NoRows))?;
        head.warnings.extend(warning);
        let (metric, missing) = (metric.clone(), selection.missing);
        Ok(Self { name, files, head, metric, options, missing, block_rows: None })
    }

    /// Sets the most rows in a block, which changes no answer. By default a block has about 128 MiB.
    #[must_use]
    pub fn block_rows(self, rows: NonZeroUsize) -> Self {
        Self { block_rows: Some(rows), ..self }
    }

    /// The features, by which queries are read.
    pub fn schema(&self) -> &Schema {
        self.head.schema()
    }

    /// Whether the rows are to be [measured in `f32`](Dataset::is_f32).
    pub fn is_f32(&self) -> bool {
        self.head.is_f32()
    }

    /// What may be amiss in the files, one line each.
    pub fn warnings(&self) -> &[String] {
        self.head.warnings()
    }

    /// The number of rows, unless only reading them can tell, as in a compressed `.fvecs` file.
    pub fn rows(&self) -> Option<usize> {
        self.files.iter().try_fold(0_usize, |sum, file| sum.checked_add(file.rows?))
    }

    pub(super) fn metric(&self) -> &BuiltinMetric {
        &self.metric
    }
}

/// The length of a regular file, and 0 for anything else.
fn size(path: &Path) -> u64 {
    path.metadata().ok().filter(|about| about.is_file()).map_or(0, |about| about.len())
}

/// Checks that a shard has the format and the width of the first, and the same features.
fn check_like(shard: &Origin, head: &Dataset) -> Result<(), Error> {
    let first = &head.table.origin;
    let compare = |describe: &dyn Fn(&Origin) -> String| {
        let (found, expected) = (describe(shard), describe(first));
        if found == expected {
            return Ok(());
        }
        Err(shard.error(Problem::UnlikeShard { found, expected, first: first.file.clone() }))
    };
    compare(&|file| file.form.trim_end_matches(", gzip").to_owned())?;
    compare(&|file| count(file.width, "column"))?;
    head.features.positions.iter().try_for_each(|&column| {
        compare(&|file| {
            let kind = match file.declared(column).storage {
                Some(Storage::Single) => "floats of up to 32 bits",
                Some(Storage::Integer) => "integers",
                None => "doubles or other values",
            };
            format!("{kind} in {}", quoted(&file.title(column)))
        })
    })
}

impl fmt::Display for Shards {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.rows().map_or("rows".into(), |rows| count(rows, "row"));
        write!(out, "{} ({}): {rows}", self.name, self.head.table.origin.form)?;
        if self.files.len() > 1 {
            write!(out, " in {} shards", self.files.len())?;
        }
        out.write_str(", read in blocks")?;
        self.head.write_below_headline(out)
    }
}
