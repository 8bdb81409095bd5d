//! Saved indexes and models, as the commands see them.

use std::path::Path;

use anyhow::Context;
use knn_data::Schema;
use knn_data::columns::titles;
use knn_data::lookup::Lookup;
use knn_eval::model::prepare::Vocabulary;
use knn_eval::{Model, Scale};
use knn_index::file::{self, Content, Reader};
use knn_index::structure::narrow_type;
use knn_index::{Float, IndexKind};

use crate::options::{Distance, Looking, Reading};
use crate::report::label;
use crate::terminal::{table_with, usage};

/// Maps an index that the options do not contradict.
pub fn open(
    path: &Path,
    distance: &Distance,
    reading: &Reading,
    looking: &Looking,
) -> anyhow::Result<Reader<'static>> {
    if !(reading.features.is_empty() && reading.ignore.is_empty() && reading.text.is_none()) {
        return Err(usage(
            "a saved index knows its columns; leave out --features, --text and --ignore",
        ));
    }
    if looking.shapes_the_index() {
        return Err(usage(
            "a saved index knows its scale and its groups; give --scale and --by to knn index",
        ));
    }
    let agreed = Reader::map(path).and_then(|reader| {
        distance.metric.iter().try_for_each(|metric| reader.header().require_metric(metric))?;
        reader.header().require_kind(distance.index()).map(|()| reader)
    });
    agreed.with_context(|| path.display().to_string())
}

/// Tells the reader about how many rows the file of `queries` has, so that loading makes no codes
/// that so few would not amortize. Without that file, the queries are the saved rows themselves.
pub fn planned<'a>(reader: Reader<'a>, queries: Option<&Path>) -> Reader<'a> {
    /// A number takes this many bytes in an array of `f32`, and seldom far fewer in text.
    const BYTES_PER_NUMBER: usize = 4;
    let row_bytes = BYTES_PER_NUMBER * reader.header().columns.len().max(1);
    let rows = match queries.map(Path::metadata) {
        None => reader.header().rows,
        Some(Ok(file)) if file.is_file() => file.len() as usize / row_bytes,
        Some(_) => usize::MAX,
    };
    reader.for_queries(rows)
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
    let is_sparse = IndexKind::SPARSE.contains(&header.kind);
    let text = |known: &Vocabulary| {
        ("Text", format!("{} different {}", known.dimension(), known.tokens()))
    };
    let (names, memory) = if header.content == Content::Model {
        let model = Model::<T>::read(reader)?;
        facts.push(("Predicts", label(model.targets()).to_string()));
        facts.push(("Settings", model.params().to_string()));
        facts.extend(model.calibration().map(|_| ("Calibrated", "on out-of-fold rows".into())));
        facts.extend(model.finder().vocabulary().map(text));
        (names(model.schema()), model.index().memory())
    } else {
        facts.push(("Metric", header.metric.to_string()));
        let lookup = Lookup::<T>::load(reader, "")?;
        if lookup.is_scaled() && !is_sparse {
            let scale = lookup.finder().scaler().map_or(Scale::None, |scaler| scaler.scale());
            facts.push(("Scale", scale.to_string()));
        }
        facts.extend(lookup.finder().vocabulary().map(text));
        facts.extend(narrow_type(lookup.index()).map(|narrow| ("Stored as", narrow.name().into())));
        facts.extend(lookup.by().map(|column| ("By", column)));
        facts.extend(Some(("Keeps", lookup.kept().join(", "))).filter(|fact| !fact.1.is_empty()));
        (names(lookup.schema()), lookup.index().memory())
    };
    let mut columns = names.len().to_string();
    if names.iter().any(|name| !name.is_empty()) {
        columns = format!(
            "{columns}: {}",
            Vec::from_iter(titles(&names).map(|title| title.0)).join(", ")
        );
    }
    // A dynamic index is saved without its structures.
    facts.extend((header.content != Content::Dynamic).then(|| ("Index", header.kind.to_string())));
    facts.extend([
        ("Rows", header.rows.to_string()),
        ("Columns", columns),
        ("Float", header.float.into()),
        ("Memory", format!("{memory} bytes")),
    ]);
    Ok(facts)
}

fn names(schema: &Schema) -> Vec<String> {
    schema.columns.iter().map(|column| column.name.clone().unwrap_or_default()).collect()
}
