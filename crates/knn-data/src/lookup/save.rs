//! A look-up's sections in the indexes' container. `FORMAT.md` in `knn-index` describes them.

use std::io::Write;

use knn_index::DynamicIndex;
use knn_index::file::{self, Content, FileError, Header, Reader, Writer};
use knn_model::search::Finder;
use knn_model::table::{Schema, Source};
use knn_model::{Column, Float, IndexKind};

use super::Lookup;
use super::kept::Kept;
use crate::limits::MAX_COLUMNS;
use crate::table::origin::Origin;
use crate::table::texts::Texts;
use crate::write::{Escaping, ResultFormat};

/// The value after the index. It has each kept column's position in the table and its name; how many of
/// those can be shown; which divides the rows into groups; the bytes in all their cells; and whether
/// the rows are scaled.
type Stored = (Vec<(usize, String)>, usize, Option<usize>, usize, bool);

impl<T: Float> Lookup<T> {
    /// Writes it to any stream. If it has no kept columns, groups or scaling, that makes the file of
    /// a plain index.
    pub fn save(&self, out: &mut dyn Write) -> Result<(), FileError> {
        if !self.ids.is_empty() {
            return Err(FileError::Unsaveable { what: "a look-up of a dynamic index".into() });
        }
        let Kept { origin, shown, by, texts } = &self.kept;
        let spelt = self.kept.spelt_columns();
        let content =
            if spelt.is_empty() && !self.is_scaled { Content::Index } else { Content::Lookup };
        let mut writer = if self.is_scaled {
            Writer::for_mapping(out, content, self.index(), &[], None)?
        } else {
            let columns = self.schema.columns.iter();
            let names = Vec::from_iter(columns.map(|it| it.name.clone().unwrap_or_default()));
            let positions =
                |it: &Source| file::Origin { width: it.width, places: it.features.clone() };
            let positions = self.schema.source.as_ref().map(positions);
            Writer::for_mapping(out, content, self.index(), &names, positions)?
        };
        if content == Content::Lookup {
            let named = |&at: &usize| (at, origin.name(at).unwrap_or_default().to_owned());
            let by = spelt.iter().position(|&column| Some(column) == *by);
            let (bytes, ends) = texts.parts();
            let columns = spelt.iter().map(named).collect();
            let stored: Stored = (columns, shown.len(), by, bytes.len(), self.is_scaled);
            writer.value(&stored)?;
            writer.array(&ends)?;
            writer.array(bytes)?;
        }
        if self.is_scaled {
            self.finder.write_preparation(&mut writer)?;
        }
        writer.finish()
    }

    /// Loads a look-up or an index from a file that messages call `name`. The rows of a dynamic index are
    /// numbered in the order of their ids, and [`write`](Self::write) gives those ids.
    pub fn load(mut reader: Reader<'_>, name: &str) -> Result<Self, FileError> {
        let no_columns = Kept::new(&Origin::new(name), Vec::new(), None);
        if reader.header().content == Content::Dynamic {
            let schema = schema(reader.header());
            let (index, ids) = DynamicIndex::read(reader)?.to_static()?;
            let finder = Finder::of_index(index.into());
            return Ok(Self { ids, ..Self::loaded(finder, false, schema, no_columns) });
        }
        let is_plain = reader.header().content != Content::Lookup;
        let index = reader.index(if is_plain { Content::Index } else { Content::Lookup })?;
        let (kept, is_scaled) = match is_plain {
            true => (no_columns, false),
            false => read_kept(&mut reader, name, index.len())?,
        };
        let (finder, schema) = if is_scaled {
            let finder = Finder::read_preparation(index.into(), &mut reader)?;
            let schema = finder.schema().clone();
            (finder, schema)
        } else {
            (Finder::of_index(index.into()), schema(reader.header()))
        };
        reader.finish()?;
        Ok(Self::loaded(finder, is_scaled, schema, kept))
    }

    fn loaded(finder: Finder<T>, is_scaled: bool, schema: Schema, kept: Kept) -> Self {
        Self {
            finder,
            is_scaled,
            schema,
            kept,
            words: Vec::new(),
            ids: Vec::new(),
            group_index: IndexKind::Auto,
            escaping: Escaping::default(),
            format: ResultFormat::default(),
        }
    }
}

/// The kept columns of this many rows, and whether those are scaled.
fn read_kept(reader: &mut Reader<'_>, name: &str, rows: usize) -> Result<(Kept, bool), FileError> {
    let (columns, shown, by, bytes, is_scaled): Stored = reader.value()?;
    let ends = reader.array::<u64>(rows.saturating_mul(columns.len()))?;
    let texts = Texts::from_parts(columns.len(), reader.array(bytes)?, &ends);

    let unsound = || FileError::invalid("its kept columns make no sense");
    let positions = Vec::from_iter(columns.iter().map(|column| column.0));
    let last = positions.iter().copied().max().unwrap_or(0);
    if last >= MAX_COLUMNS {
        return Err(unsound());
    }
    let mut header = vec![String::new(); last + 1];
    columns.into_iter().for_each(|(position, name)| header[position] = name);
    let origin = Origin { width: last + 1, header: Some(header.into()), ..Origin::new(name) };
    let shown = positions.get(..shown).ok_or_else(unsound)?.to_vec();
    let by = by.map(|slot| positions.get(slot).copied().ok_or_else(unsound)).transpose()?;
    let kept = Kept { origin, shown, by, texts: texts.ok_or_else(unsound)? };
    if kept.spelt_columns() == positions { Ok((kept, is_scaled)) } else { Err(unsound()) }
}

/// The columns of numbers that a header names.
fn schema(header: &Header) -> Schema {
    let column =
        |name: &String| Column { name: (!name.is_empty()).then(|| name.clone()), categories: None };
    let source = |origin: &file::Origin| Source {
        width: origin.width,
        features: origin.places.clone(),
        label: None,
        skipped: Vec::new(),
        notations: Vec::new(),
    };
    let columns = header.columns.iter().map(column).collect();
    Schema { columns, source: header.origin.as_ref().map(source) }
}
