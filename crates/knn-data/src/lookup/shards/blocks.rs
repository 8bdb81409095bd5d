//! Reads the shards a block at a time, on a thread that stays one block ahead of the search.

use std::sync::mpsc;
use std::{mem, thread};

use knn_index::NarrowPoints;
use knn_index::space::RowValues;
use knn_model::{Buffer, Error as ModelError, Float, IndexError, Points};

use super::{BLOCK, Shard, Shards};
use crate::columns::locator::Locator;
use crate::columns::queries::Queries;
use crate::error::{Error, Problem};
use crate::read::array::Element;
use crate::table::store::grow;

/// Consecutive rows of one shard.
struct Block<T: Float> {
    values: RowValues<T>,
    locator: Locator,
    /// The fraction of all the shards that ends with it.
    done: f64,
}

impl Shards {
    /// Gives `take` each block in turn. It names a row in an error by its number among all the
    /// shards. `progress` is told what fraction of them is done.
    pub(in crate::lookup) fn each_block<T: Float>(
        &self,
        progress: &dyn Fn(f64),
        mut take: impl FnMut(RowValues<T>) -> Result<(), IndexError>,
    ) -> Result<(), Error> {
        thread::scope(|scope| {
            // The channel holds nothing, so the reader waits with the one block that it has.
            let (sender, blocks) = mpsc::sync_channel(0);
            let read = move || {
                if let Err(error) = self.read(&|block| sender.send(Ok(block)).is_ok()) {
                    _ = sender.send(Err(error));
                }
            };
            let reader = thread::Builder::new().spawn_scoped(scope, read);
            reader.map_err(|error| self.head.table.origin.error(error))?;
            let mut first = 0;
            for block in blocks {
                let Block { values, locator, done } = block?;
                let rows = values.len();
                let in_block = |error| ModelError::from(error).renumber(|row| row - first);
                take(values).map_err(|error| locator.locate(in_block(error)))?;
                first += rows;
                progress(done);
            }
            Ok(())
        })
    }

    /// Reads blocks for as long as `send` takes them.
    fn read<T: Float>(&self, send: &dyn Fn(Block<T>) -> bool) -> Result<(), Error> {
        let all = self.files.iter().map(|shard| shard.size).sum::<u64>() as f64;
        let mut before = 0.0;
        for shard in &self.files {
            let mut file = OpenShard::new(self, shard)?;
            while let Some((values, locator)) = file.block()? {
                let done = before + file.rows.reader.done().unwrap_or(0.0) * shard.size as f64;
                if !send(Block { values, locator, done: done / all }) {
                    return Ok(());
                }
            }
            before += shard.size as f64;
        }
        Ok(())
    }
}

struct OpenShard<T> {
    /// A shard is read as queries are, with the columns of the first rows.
    rows: Queries,
    /// The type of its numbers, if they go straight into the blocks.
    element: Option<Element>,
    block_rows: usize,
    /// The number of rows that have been handed out.
    done: usize,
    /// The values that have been converted, and belong to the next block.
    held: Vec<T>,
}

impl<T: Float> OpenShard<T> {
    fn new(shards: &Shards, shard: &Shard) -> Result<Self, Error> {
        let rows = Queries::open(&shard.path, shards.options.clone(), shards.schema(), &[])?;
        let mut rows = rows.missing(&shards.missing);
        let columns = &rows.features.positions;
        let is_plain =
            columns.iter().copied().eq(0..rows.origin().width) && shards.missing.is_empty();
        let width = columns.len();
        let fits = |&element: &Element| match element {
            Element::Float(size) => size == size_of::<T>(),
            Element::Narrow(_) => true,
        };
        let element = rows.reader.element().filter(|element| is_plain && fits(element));
        let size = match element {
            Some(Element::Narrow(narrow_type)) => narrow_type.size(),
            _ => size_of::<T>(),
        };
        let usual = BLOCK.div_ceil(width * size);
        let block_rows = shards.block_rows.map_or(usual, usize::from);
        let block_rows = block_rows.min(shard.rows.unwrap_or(usual));
        Ok(Self { rows, element, block_rows, done: 0, held: Vec::new() })
    }

    /// The next block, or `None` at the end.
    fn block(&mut self) -> Result<Option<(RowValues<T>, Locator)>, Error> {
        let columns = self.rows.features.positions.clone();
        let width = columns.len();
        let locator = Locator { columns, ..Locator::of_array(self.rows.origin(), self.done) };
        let values = match self.element {
            Some(Element::Narrow(narrow_type)) => {
                let bytes = self.raw(width * narrow_type.size())?;
                NarrowPoints::new(narrow_type, bytes, width).map(RowValues::Narrow)
            }
            Some(Element::Float(_)) => {
                Points::from_buffer(self.raw(width)?, width).map(RowValues::Floats)
            }
            None => Points::new(self.converted(width)?, width).map(RowValues::Floats),
        };
        let values = values.map_err(|error| locator.locate(error))?;
        self.done += values.len();
        Ok((values.len() > 0).then_some((values, locator)))
    }

    /// A block as the file stores it, in which a row is `length` values of `E`.
    fn raw<E: bytemuck::Pod>(&mut self, length: usize) -> Result<Buffer<E>, Error> {
        let buffer = Buffer::zeroed(self.block_rows.saturating_mul(length));
        let mut buffer = buffer.map_err(|_| self.rows.origin().error(Problem::OutOfMemory))?;
        let rows = self.rows.reader.read_raw(bytemuck::cast_slice_mut(&mut buffer))?;
        buffer.truncate(rows * length);
        Ok(buffer)
    }

    /// A block that is put together from batches of cells.
    fn converted(&mut self, width: usize) -> Result<Vec<T>, Error> {
        let wanted = self.block_rows.saturating_mul(width);
        while self.held.len() < wanted
            && let Some(batch) = self.rows.batch()?
        {
            let (points, _) = self.rows.features.points::<T>(batch)?;
            let room = grow(&mut self.held, points.as_slice().len());
            room.map_err(|problem| self.rows.origin().error(problem))?;
            self.held.extend_from_slice(points.as_slice());
        }
        let rest = self.held.split_off(wanted.min(self.held.len()));
        Ok(mem::replace(&mut self.held, rest))
    }
}
