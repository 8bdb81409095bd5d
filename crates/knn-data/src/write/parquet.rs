//! Search results as Parquet, with the columns that they have in CSV.

use std::io::{self, Write};
use std::sync::Arc;

use knn_model::{Float, Neighbors};
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use super::neighbors::{Endings, Naming};
use super::sink::{Sink, int64};

/// The rows in a group, which is held in memory until it is full.
const GROUP: usize = 1 << 18;

pub(super) struct ParquetSink<'a> {
    file: SerializedFileWriter<&'a mut (dyn Write + Send)>,
    /// The present group's cells, column by column. The integers come first in the file, then any
    /// distances, and then the texts.
    integers: Vec<Vec<i64>>,
    distances: Vec<f64>,
    texts: Vec<Vec<ByteArray>>,
}

impl<'a> ParquetSink<'a> {
    /// Starts a file with these `titles`, which are those of counts or else of neighbours.
    pub fn new<T: Float>(
        out: &'a mut (dyn Write + Send),
        titles: &[String],
        only_counts: bool,
    ) -> io::Result<Self> {
        let float = if size_of::<T>() == 4 { Physical::FLOAT } else { Physical::DOUBLE };
        let integers = if only_counts { 2 } else { 3 };
        let mut types = vec![Physical::INT64; integers];
        types.extend((!only_counts).then_some(float));
        let texts = vec![Vec::new(); titles.len() - types.len()];
        types.resize(titles.len(), Physical::BYTE_ARRAY);

        let field = |(title, physical): (&String, Physical)| {
            Type::primitive_type_builder(title, physical)
                .with_repetition(Repetition::REQUIRED)
                .with_logical_type(
                    (physical == Physical::BYTE_ARRAY).then_some(LogicalType::String),
                )
                .build()
                .map(Arc::new)
        };
        let fields = titles.iter().zip(types).map(field).collect::<Result<_, _>>()?;
        let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = SerializedFileWriter::new(out, schema.into(), properties.into())?;
        Ok(Self { file, integers: vec![Vec::new(); integers], distances: Vec::new(), texts })
    }

    /// Adds a row, whose distance is already there if it has one.
    fn push<'t>(
        &mut self,
        integers: &[u64],
        texts: impl Iterator<Item = &'t [u8]>,
    ) -> io::Result<()> {
        for (column, &cell) in self.integers.iter_mut().zip(integers) {
            column.push(int64(cell)?);
        }
        self.texts.iter_mut().zip(texts).for_each(|(column, cell)| column.push(cell.into()));
        if self.integers[0].len() == GROUP {
            self.write_group()?;
        }
        Ok(())
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.file.next_row_group()?;
        let (mut integers, mut texts) = (self.integers.iter_mut(), self.texts.iter_mut());
        while let Some(mut column) = group.next_column()? {
            match column.untyped() {
                ColumnWriter::Int64ColumnWriter(writer) => {
                    writer.write_batch(&take_next(&mut integers), None, None)
                }
                ColumnWriter::ByteArrayColumnWriter(writer) => {
                    writer.write_batch(&take_next(&mut texts), None, None)
                }
                ColumnWriter::FloatColumnWriter(writer) => {
                    let singles = self.distances.iter().map(|&distance| distance as f32);
                    writer.write_batch(&Vec::from_iter(singles), None, None)
                }
                ColumnWriter::DoubleColumnWriter(writer) => {
                    writer.write_batch(&self.distances, None, None)
                }
                _ => unreachable!("the schema has no other type"),
            }?;
            column.close()?;
        }
        self.distances.clear();
        group.close().map(drop)
    }
}

/// The cells of the next column, which is left empty.
fn take_next<C>(columns: &mut std::slice::IterMut<'_, Vec<C>>) -> Vec<C> {
    columns.next().map(std::mem::take).unwrap_or_default()
}

impl<T: Float> Sink<T> for ParquetSink<'_> {
    fn neighbors(&mut self, found: &Neighbors<T>, naming: Naming<'_>) -> io::Result<()> {
        for (query, list) in (naming.first_query..).zip(found) {
            for (rank, neighbor) in (1..).zip(list) {
                let texts = naming.queries.fields(query - naming.batch_start);
                self.distances.push(neighbor.distance.to_f64());
                self.push(
                    &[naming.queries.id(query), rank, naming.rows.id(neighbor.row)],
                    texts.chain(naming.rows.fields(neighbor.row)),
                )?;
            }
        }
        Ok(())
    }

    fn counts(&mut self, first: usize, counts: &[usize], queries: &Endings) -> io::Result<()> {
        let mut counts = counts.iter().enumerate();
        counts.try_for_each(|(query, &count)| {
            self.push(&[queries.id(first + query), count as u64], queries.fields(query))
        })
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        if !self.integers[0].is_empty() {
            self.write_group()?;
        }
        self.file.into_inner()?.flush()
    }
}
