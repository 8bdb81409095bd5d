//! Turns a Parquet file's tree of fields into the table's columns.

use parquet::basic::{Compression, Type};
use parquet::file::metadata::ParquetMetaData;
use parquet::file::reader::FileReader;
use parquet::file::statistics::Statistics;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::leaf::Leaf;
use super::meaning::Meaning;
use crate::error::Problem;
use crate::table::declared::{Declared, Headings, Kind, Storage, is_index_name};
use crate::table::origin::Origin;

/// What writers call the inner levels of a list.
const LIST_LEVELS: [&str; 6] = ["list", "element", "item", "array", "bag", "array_element"];

/// The file's rows. Each column must have a value or a null for each, so a false count is noticed.
pub(super) fn count_rows(file: &ParquetMetaData) -> Result<usize, Problem> {
    let total = file.row_groups().iter().try_fold(0_usize, |total, group| {
        let is_sound = group.columns().iter().all(|column| column.num_values() >= group.num_rows());
        total.checked_add(group.num_rows().try_into().ok().filter(|_| is_sound)?)
    });
    total.ok_or_else(|| Problem::damaged("its counts of rows disagree"))
}

/// The file's columns in the table's order. Their names and kinds go into `origin`.
pub(super) fn leaves(file: &dyn FileReader, origin: &mut Origin) -> Result<Vec<Leaf>, Problem> {
    let metadata = file.metadata();
    for chunk in metadata.row_groups().iter().flat_map(|group| group.columns()) {
        if matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO) {
            return Err(Problem::Unsupported {
                what: "it is compressed with Brotli or LZO".into(),
            });
        }
    }
    // pandas stores its index last, where it would be taken for the label. In CSV it comes first.
    let index = pandas_index(metadata).unwrap_or_default();
    let columns = metadata.file_metadata().schema_descr().columns();
    let vectors = Vec::from_iter(columns.iter().filter_map(|column| vector(column, columns)));
    let mut columns = Vec::from_iter(columns.iter().enumerate());
    let is_index = |name: String| is_index_name(&name) || index.contains(&name);
    columns.sort_by_key(|(_, column)| !is_index(column.path().string()));

    let (mut headings, mut leaves) = (Headings::default(), Vec::new());
    for (at, column) in columns {
        let path = column.path().parts();
        let vector = vectors.iter().copied().find(|vector| path.starts_with(vector));
        if vector.is_some_and(|vector| !is_within(column, vector, "values")) {
            continue;
        }
        let name = vector.map_or_else(|| name(column), |vector| vector.join("."));
        let is_sparse = vector.is_some_and(|vector| !is_dense(vector, metadata));
        let mut leaf = Leaf::new(at, headings.width(), Meaning::of(column).filter(|_| !is_sparse));
        if column.max_rep_level() > 0 {
            leaf.measure_lists(file, column)?;
        }
        let kind = match leaf.meaning {
            None if is_sparse => Some(Kind::SparseVectors),
            None => Some(Kind::Unread),
            Some(meaning) => meaning.is_time().then_some(Kind::Date),
        };
        let storage = match (leaf.meaning, column.physical_type()) {
            (Some(Meaning::Float16), _) | (_, Type::FLOAT) => Some(Storage::Single),
            (Some(Meaning::Number { places: 0, .. }), stored) if stored != Type::DOUBLE => {
                Some(Storage::Integer)
            }
            _ => None,
        };
        let declared = Declared { storage, ..Declared::new(kind, None) };
        match leaf.length {
            Some(length) => headings.push_list(&name, length, declared)?,
            None => headings.push(&name, declared)?,
        }
        leaves.push(leaf);
    }
    origin.set_columns(headings).map(|()| leaves)
}

/// If `column` is the list of `indices` in a field that also has a list of `values`, the path of that
/// field. Spark ML stores its vectors so, whether they are sparse or dense.
fn vector<'a>(column: &'a ColumnDescriptor, all: &[ColumnDescPtr]) -> Option<&'a [String]> {
    let path = column.path().parts();
    let field = &path[..path.iter().rposition(|part| part == "indices")?];
    let has_values = all.iter().any(|other| is_within(other, field, "values"));
    (!field.is_empty() && column.max_rep_level() > 0 && has_values).then_some(field)
}

/// Whether `column` is, or lies within, this `member` of a `field`.
fn is_within(column: &ColumnDescriptor, field: &[String], member: &str) -> bool {
    column.path().parts().strip_prefix(field).and_then(<[_]>::first).is_some_and(|it| it == member)
}

/// Whether the file's statistics show that all of a field's vectors have Spark's dense `type`, 1.
fn is_dense(vector: &[String], file: &ParquetMetaData) -> bool {
    file.row_groups().iter().filter(|group| group.num_rows() > 0).all(|group| {
        let mut chunks = group.columns().iter();
        let types = chunks.find(|chunk| is_within(chunk.column_descr(), vector, "type"));
        let statistics = types.and_then(|chunk| chunk.statistics());
        matches!(statistics, Some(Statistics::Int32(types)) if types.min_opt() == Some(&1))
    })
}

/// The names of the columns that pandas wrote for its index.
fn pandas_index(file: &ParquetMetaData) -> Option<Vec<String>> {
    let entries = file.file_metadata().key_value_metadata()?;
    let json = entries.iter().find(|entry| entry.key == "pandas")?.value.as_ref()?;
    let json: serde_json::Value = serde_json::from_str(json).ok()?;
    let names = json["index_columns"].as_array()?.iter().filter_map(|name| name.as_str());
    Some(names.map(str::to_owned).collect())
}

/// A field within another has both names, as in `place.height`.
fn name(column: &ColumnDescriptor) -> String {
    let is_shown = |&(depth, part): &(usize, &String)| {
        depth == 0 || column.max_rep_level() == 0 || !LIST_LEVELS.contains(&part.as_str())
    };
    let parts = column.path().parts().iter().enumerate().filter(is_shown);
    match Vec::from_iter(parts.map(|(_, part)| part.as_str())).join(".") {
        name if name == "__index_level_0__" || name == "__null_dask_index__" => String::new(),
        name => name,
    }
}
