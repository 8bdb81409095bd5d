use std::path::Path;

use clap::Args;
use knn_data::lookup::{Lookup, Rows};
use knn_data::{Error, Float, Selection};
use knn_eval::{Params, Scale};

use super::values::{Named, named};
use super::{Distance, Reading};

/// The scales that need no label.
pub fn unlearned_scales() -> Named<Scale> {
    named(&Vec::from_iter(Scale::NAMES.iter().copied().filter(|&name| name != "learned")))
}

/// What `search` and `index` can do with a table, besides measuring its numbers.
#[derive(Args)]
#[command(next_help_heading = "Look-ups")]
pub struct Looking {
    /// Columns to print beside each neighbour, such as names, from whichever file has them
    #[arg(long, value_name = "COLUMNS")]
    pub keep: Vec<String>,

    /// Search only among the rows that have the query's value in this column
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,

    /// Scale the numbers, use the categories and fill the gaps, as a model does [default: minmax]
    #[arg(long, value_parser = unlearned_scales())]
    scale: Option<Option<Scale>>,

    /// With --scale, features that are categories, such as numeric codes
    #[arg(long, value_name = "COLUMNS", requires = "scale")]
    categories: Vec<String>,
}

impl Looking {
    /// Whether an option is given that decides how DATA is indexed.
    pub fn shapes_the_index(&self) -> bool {
        self.by.is_some() || self.scale.is_some()
    }

    /// The first of these options that is given, if any is.
    pub fn given(&self) -> Option<&'static str> {
        let options = [
            (!self.keep.is_empty(), "--keep"),
            (self.by.is_some(), "--by"),
            (self.scale.is_some(), "--scale"),
        ];
        options.into_iter().find_map(|(is_given, name)| is_given.then_some(name))
    }

    /// Reads DATA, and says how. A column of `radii` is no feature, if DATA has it.
    pub fn rows(
        &self,
        path: &Path,
        reading: &Reading,
        distance: &Distance,
        radii: Option<String>,
    ) -> Result<Rows, Error> {
        let selection = Selection {
            mixed: self.scale.is_some(),
            radii,
            group: self.by.clone(),
            categories: self.categories.clone(),
            ..reading.selection()
        };
        reading.rows(path, &selection, &self.keep, &distance.metric())
    }

    /// Indexes the rows for about this many queries.
    pub fn build<T: Float>(
        &self,
        rows: Rows,
        distance: &Distance,
        queries: usize,
    ) -> Result<Lookup<T>, Error> {
        // Sparse rows have no default scale, so a bare `--scale` would be ignored where it should be refused.
        let bare = rows.data().is_sparse().then_some(Scale::MinMax);
        let scale = self.scale.and_then(|named| named.or(bare));
        let params = Params::new().metric(distance.metric()).index(distance.index());
        Lookup::build(rows, &scale.into_iter().fold(params, Params::scale), queries)
    }
}
