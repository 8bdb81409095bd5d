use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use knn_index::MAX_ROWS;

use crate::array::Array;
use crate::input::{Format, Input};
use crate::origin::Origin;
use crate::text::Text;
use crate::{Delimiter, Encoding, Error, Header, Problem, Schema, Table};

/// The most columns in a table or an array.
pub const MAX_COLUMNS: usize = 1_000_000;
/// The most bytes in a line of text, with any line breaks inside its quotes.
pub const MAX_LINE: usize = 32 << 20;
/// About the bytes in a batch. More let an index order its queries better, and use memory.
pub(crate) const BATCH: usize = 2 << 20;

/// What a text file's own content may leave unclear. By default all is detected.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// What separates the fields.
    pub delimiter: Option<Delimiter>,
    /// Whether a line names the columns.
    pub header: Header,
    /// Needed for anything but UTF-8, and UTF-16 with a byte-order mark.
    pub encoding: Option<&'static Encoding>,
}

/// What is known of a file beforehand.
#[derive(Clone, Copy)]
pub(crate) enum Expect<'a> {
    Anything,
    /// One column, whose words may have spaces.
    Labels,
    /// It has these columns.
    Like(&'a Schema),
}

/// An open file, whose rows come [all at once](Self::read_all) or [in batches](Self::batch).
pub struct Reader {
    /// The columns, without any rows.
    pub(crate) origin: Origin,
    source: Source,
    taken: Arc<AtomicU64>,
    /// Those of the bytes taken that have become rows, roughly.
    used: u64,
    size: Option<u64>,
    gzip: bool,
}

impl fmt::Debug for Reader {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Reader").field("file", &self.origin.file).finish_non_exhaustive()
    }
}

enum Source {
    Text(Box<Text>),
    Array(Array),
}

impl Reader {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: impl AsRef<Path>, options: ReadOptions) -> Result<Self, Error> {
        Self::open_as(path.as_ref(), options, Expect::Anything)
    }

    pub(crate) fn open_as(
        path: &Path,
        options: ReadOptions,
        expect: Expect<'_>,
    ) -> Result<Self, Error> {
        if path == Path::new("-") {
            return Self::start("standard input", Box::new(io::stdin()), options, expect);
        }
        let name = &path.to_string_lossy();
        let file = File::open(path).map_err(|error| Origin::new(name).error(error))?;
        let size = file.metadata().ok().map(|about| about.len()).filter(|&size| size > 0);
        Ok(Self { size, ..Self::start(name, Box::new(file), options, expect)? })
    }

    /// Starts on the bytes of a file called `name`. `.fvecs`, `.ivecs` and `.bvecs` are known by
    /// that name; gzip, `.npy` and delimited text by their content.
    pub fn new(
        name: &str,
        bytes: impl Read + Send + 'static,
        options: ReadOptions,
    ) -> Result<Self, Error> {
        Self::start(name, Box::new(bytes), options, Expect::Anything)
    }

    fn start(
        name: &str,
        bytes: Box<dyn Read + Send>,
        options: ReadOptions,
        expect: Expect<'_>,
    ) -> Result<Self, Error> {
        let mut origin = Origin::new(name);
        let Input { bytes, format, gzip, taken } =
            Input::new(name, bytes).map_err(|problem| origin.error(problem))?;
        let source = match format {
            Format::Text => {
                Source::Text(Box::new(Text::open(bytes, options, expect, &mut origin)?))
            }
            Format::Npy => Source::Array(Array::npy(bytes, &mut origin)?),
            Format::Vecs(code) => Source::Array(Array::vecs(bytes, code, &mut origin)?),
        };
        if gzip {
            origin.form += ", gzip";
        }
        Ok(Self { origin, source, taken, used: 0, size: None, gzip })
    }

    /// The next few megabytes of rows, or `None` at the end. An array in Fortran order is one batch.
    pub fn batch(&mut self) -> Result<Option<Table>, Error> {
        let mut table = Table::new(self.origin.clone());
        while table.rows() == 0 && self.append(&mut table)? {}
        Ok((table.rows() > 0).then_some(table))
    }

    /// All the remaining rows. `progress` hears what share of the file is done, if that is known.
    pub fn read_all(self, progress: &dyn Fn(f64)) -> Result<Table, Error> {
        let table = Table::new(self.origin.clone());
        self.read_after(table, progress)
    }

    /// Adds all the remaining rows to the batch before them.
    pub(crate) fn read_after(
        mut self,
        mut table: Table,
        progress: &dyn Fn(f64),
    ) -> Result<Table, Error> {
        if let Source::Array(array) = &self.source {
            // Room for as much as a compressed size bears out would be outgrown, and then copied.
            let room = array.make_room(self.size.filter(|_| !self.gzip).unwrap_or(0), &mut table);
            room.map_err(|problem| self.origin.error(problem))?;
        }
        while table.rows() <= MAX_ROWS && self.append(&mut table)? {
            self.done().into_iter().for_each(progress);
        }
        if table.rows() > MAX_ROWS {
            return Err(self.origin.error(Problem::TooManyRows));
        }
        Ok(table)
    }

    /// The share of the file that has been read, if its size is known.
    pub(crate) fn done(&self) -> Option<f64> {
        Some((self.used as f64 / self.size? as f64).min(1.0))
    }

    /// Makes each batch mirror the file: these columns keep their spelling, and a line of bare
    /// delimiters above a row is a row of missing cells.
    pub(crate) fn mirror(&mut self, columns: Vec<usize>) {
        match &mut self.source {
            Source::Text(text) => text.shape.mirrored = Some(columns),
            Source::Array(array) => array.mirrored = columns,
        }
    }

    /// Adds a batch to the table. Returns whether there may be more.
    fn append(&mut self, table: &mut Table) -> Result<bool, Error> {
        let taken = || self.taken.load(Ordering::Relaxed);
        let more;
        match &mut self.source {
            // Text is read a block ahead of its rows.
            Source::Text(text) => (self.used, more) = (taken(), text.append(table)),
            Source::Array(array) => (more, self.used) = (array.append(table), taken()),
        }
        more
    }
}
