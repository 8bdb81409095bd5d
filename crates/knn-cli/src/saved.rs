//! Saved indexes and models, as the commands see them.

use std::path::Path;

use anyhow::Context;
use knn_data::Schema;
use knn_eval::model::table::Source;
use knn_eval::{Column, Model};
use knn_index::file::{self, Content, Header, Origin, Reader, Writer};
use knn_index::{Float, Index};

use crate::options::{Distance, Reading};
use crate::report::label;
use crate::terminal::table_with;
use crate::{files, usage};

/// Saves an index with its columns, by which queries are matched later.
pub fn save<T: Float>(index: &dyn Index<T>, schema: &Schema, path: &Path) -> anyhow::Result<()> {
    let names = schema.columns.iter().map(|column| column.name.clone().unwrap_or_default());
    let origin = |source: &Source| Origin { width: source.width, places: source.features.clone() };
    let (names, origin) = (Vec::from_iter(names), schema.source.as_ref().map(origin));
    file::replace(path, |out| {
        Writer::with_origin(out, Content::Index, index, &names, origin)?.finish()
    })
    .with_context(|| files::cannot(path))
}

/// Opens an index that the options do not contradict, and gives the columns that it was saved with.
pub fn open(
    path: &Path,
    distance: &Distance,
    reading: &Reading,
) -> anyhow::Result<(Reader<'static>, Schema)> {
    if !(reading.features.is_empty() && reading.ignore.is_empty()) {
        return Err(usage("a saved index knows its columns; leave out --features and --ignore"));
    }
    let agreed = Reader::open(path).and_then(|reader| {
        distance.metric.iter().try_for_each(|metric| reader.header().require_metric(metric))?;
        reader.header().require_kind(distance.index()).map(|()| reader)
    });
    let reader = agreed.with_context(|| path.display().to_string())?;
    let Header { columns, origin, .. } = reader.header().clone();
    let column =
        |name: String| Column { name: (!name.is_empty()).then_some(name), categories: None };
    let source = |Origin { width, places }| Source {
        width,
        features: places,
        label: None,
        skipped: Vec::new(),
        notations: Vec::new(),
    };
    let columns = columns.into_iter().map(column).collect();
    Ok((reader, Schema { columns, source: origin.map(source) }))
}

/// What a file holds. It is loaded whole, so that a damaged one is reported.
pub fn describe(path: &Path) -> anyhow::Result<String> {
    let facts = Reader::open(path).and_then(|reader| {
        if reader.header().is_f32() { facts::<f32>(reader) } else { facts::<f64>(reader) }
    });
    let facts = facts.with_context(|| path.display().to_string())?;
    let rows: Vec<_> = facts.into_iter().map(|(name, fact)| [name.into(), fact]).collect();
    Ok(table_with(&rows, |_| true))
}

fn facts<T: Float>(reader: Reader) -> Result<Vec<(&'static str, String)>, file::FileError> {
    let header = reader.header().clone();
    let mut facts = vec![("Holds", format!("{}, in format {}", header.content, header.version))];
    let (names, memory) = if header.content == Content::Model {
        let model = Model::<T>::read(reader)?;
        facts.push(("Predicts", label(model.targets()).to_string()));
        facts.push(("Settings", model.params().to_string()));
        let names = model.schema().columns.iter().map(|column| column.name.clone());
        (names.map(Option::unwrap_or_default).collect(), model.index().memory())
    } else {
        facts.push(("Metric", header.metric.to_string()));
        (header.columns, reader.into_index::<T>()?.memory())
    };
    let mut columns = names.len().to_string();
    if names.iter().any(|name| !name.is_empty()) {
        columns = format!("{columns}: {}", names.join(", "));
    }
    facts.extend([
        ("Index", header.kind.to_string()),
        ("Rows", header.rows.to_string()),
        ("Columns", columns),
        ("Float", header.float.into()),
        ("Memory", format!("{memory} bytes")),
    ]);
    Ok(facts)
}
