//! A dynamic index is saved as a linear scan of its live rows, and then their ids.

use std::io::Write;
use std::path::Path;

use knn_metric::Float;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::DynamicIndex;
use super::rows::merge;
use crate::file::{self, Content, FileError, Reader, Writer};
use crate::linear::LinearScan;

impl<T: Float> DynamicIndex<T> {
    /// Saves the live rows with their ids. A file that is already at `path` stays whole until the new
    /// one is.
    #[cfg(not(target_os = "unknown"))]
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        file::replace(&path, |out| self.write(out)).map_err(|error| error.at(path))
    }

    /// Writes the same to any stream. Equal rows and ids give equal bytes, whatever edits led to them.
    pub fn write(&self, mut out: impl Write) -> Result<(), FileError> {
        let (ids, points) = merge(self.space.width(), &self.sources(0)?)?;
        let rows = LinearScan { space: self.space.clone(), points: points.into() };
        let mut writer = Writer::new(&mut out, Content::Dynamic, &rows, &[])?;
        writer.array(&ids)?;
        writer.finish()
    }

    /// Loads a saved index, which takes as long as building it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Reader::open(&path).and_then(Self::read).map_err(|error| error.at(path))
    }

    /// Reads one from a file or a stream that has been opened.
    pub fn read(mut reader: Reader) -> Result<Self, FileError> {
        let rows = reader.index::<T>(Content::Dynamic)?;
        let ids = reader.array::<u64>(rows.len())?;
        reader.finish()?;
        if rows.sparse_rows().is_some() {
            return Err(FileError::invalid("a dynamic index has no sparse rows"));
        }
        let mut index = Self::in_space(rows.space().clone());
        index.edit(&[], &ids, &rows.rows_in_space(0..rows.len()))?;
        Ok(index)
    }
}

impl<T: Float> Serialize for DynamicIndex<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        file::serialize(serializer, |out| self.write(out))
    }
}

impl<'de, T: Float> Deserialize<'de> for DynamicIndex<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        file::deserialize(deserializer, Self::read)
    }
}
