use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use clap::{ArgGroup, Args};
use knn_data::lookup::{Lookup, Report, Rows, Shards};
use knn_data::read::shards;
use knn_data::write::ResultFormat;
use knn_data::{Float, Problem, Queries, Schema};
use knn_index::file::{Content, Reader, is_saved};
use knn_index::{BuiltinMetric, IndexKind, RowSet};

use crate::options::values::{Pairs, pairs, signed_radius};
use crate::options::{Blocks, Distance, Looking, Reading, Writing};
use crate::progress::Progress;
use crate::terminal::{note, usage, warn};
use crate::{files, saved};

#[derive(Args)]
#[command(group = ArgGroup::new("wanted").required(true).multiple(true))]
#[command(after_help = "Examples:
  knn search points.npy --k 10
  knn search shops.csv homes.csv --features x,y --radius 500
  knn search atoms.npy --radius 2.5 --pairs --metric periodic:40:40:40
  knn search cities.csv shops.csv --k 3 --metric haversine --keep name
  knn search customers.csv --scale --k 1 --keep id
  knn search customers.csv --text name,address --trigrams --radius 0.4 --groups
  knn search shards/ queries.npy --k 100 --metric inner-product --out truth.ibin")]
pub struct Search {
    /// The rows to search: a table, an array, a folder of shards or a saved index, or - for standard input
    data: PathBuf,

    /// The rows to find neighbours for [default: every row of DATA, without itself]
    queries: Option<PathBuf>,

    /// Find the N nearest rows
    #[arg(long, short, value_name = "N", group = "wanted")]
    k: Option<NonZeroUsize>,

    /// Find the rows at most R away, or with --k the nearest of them; under inner-product R may be negative
    #[arg(long, value_name = "R", group = "wanted", value_parser = signed_radius)]
    #[arg(allow_negative_numbers = true)]
    radius: Option<f64>,

    /// As --radius, with each query's own radius from this column
    #[arg(long, value_name = "COLUMN", group = "wanted", conflicts_with_all = ["radius", "by"])]
    radius_column: Option<String>,

    /// Print only the number of each query's neighbours
    #[arg(long, conflicts_with = "k")]
    count: bool,

    /// Print each pair of rows of DATA once, with the lower row as the query
    #[arg(long, requires = "radius", conflicts_with_all = ["k", "count", "queries"])]
    pairs: bool,

    /// Print each row's group: the lowest row that a chain of pairs within the radius connects it to
    #[arg(long, requires = "radius")]
    #[arg(conflicts_with_all = ["k", "count", "pairs", "among", "radius_column", "queries"])]
    groups: bool,

    /// Search only among the rows that this file lists by number, or marks with 1 or True in a mask
    #[arg(long, value_name = "FILE", conflicts_with = "by")]
    among: Option<PathBuf>,

    /// Columns that DATA and QUERIES name differently, as in east=x,north=y
    #[arg(long = "match", value_name = "NAME=NAME", requires = "queries", value_parser = pairs)]
    matches: Vec<Pairs>,

    /// Write to a file: .csv, .parquet, or the neighbours' rows as .npy, .ivecs or .ibin
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    looking: Looking,

    #[command(flatten)]
    distance: Distance,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    blocks: Blocks,

    #[command(flatten)]
    writing: Writing,
}

impl Search {
    pub fn run(&self) -> anyhow::Result<()> {
        files::check(
            shards(&self.data)?.iter().chain(&self.queries).chain(&self.among),
            &self.out,
        )?;
        self.format()?;
        let asker = self.queries.as_ref().unwrap_or(&self.data);
        if self.radius_column.is_some() && (!asker.is_file() || is_saved(asker)) {
            return Err(usage("--radius-column needs the queries as a table in a regular file"));
        }
        if is_saved(&self.data) {
            let file = saved::open(&self.data, &self.distance, &self.reading, &self.looking)?;
            self.check_radius(&file.header().metric)?;
            if self.among.is_some() && file.header().content == Content::Dynamic {
                return Err(usage(
                    "--among takes the numbers of rows, but a dynamic index has ids",
                ));
            }
            let file = saved::planned(file, self.queries.as_deref());
            let load = if file.header().is_f32() { Self::load::<f32> } else { Self::load::<f64> };
            return load(self, file);
        }
        let (metric, queries) = (self.distance.metric(), self.queries.as_deref());
        self.check_radius(&metric)?;
        let obstacle = self.needs_all_rows();
        if let Some(shards) =
            self.blocks.open(&self.data, queries, obstacle, &self.reading, &metric)?
        {
            let search =
                if shards.is_f32() { Self::in_blocks::<f32> } else { Self::in_blocks::<f64> };
            return search(self, &shards);
        }
        let radii = self.radius_column.clone();
        let rows = self.looking.rows(&self.data, &self.reading, &self.distance, radii)?;
        if rows.data().is_f32() { self.build::<f32>(rows) } else { self.build::<f64>(rows) }
    }

    /// The format of the results, which must be able to hold what is asked for.
    fn format(&self) -> anyhow::Result<ResultFormat> {
        let format = self.out.as_deref().map_or(Some(ResultFormat::Csv), ResultFormat::of);
        let format = format
            .ok_or_else(|| usage("--out must end in .csv, .parquet, .npy, .ivecs or .ibin"))?;
        if format.is_array() && (self.k.is_none() || !self.looking.keep.is_empty()) {
            return Err(usage(
                "an array holds only the k nearest rows of each query, so it needs --k and takes no \
                 --keep; write .csv or .parquet instead",
            ));
        }
        Ok(format)
    }

    fn check_radius(&self, metric: &BuiltinMetric) -> anyhow::Result<()> {
        if self.radius.is_some_and(|radius| radius < 0.0) && *metric != BuiltinMetric::InnerProduct
        {
            return Err(usage(
                "--radius must be zero or more, except under --metric inner-product",
            ));
        }
        Ok(())
    }

    /// An option that a search in blocks does not have, if one is given.
    fn needs_all_rows(&self) -> Option<&'static str> {
        let options = [
            (self.count, "--count"),
            (self.among.is_some(), "--among"),
            (self.radius_column.is_some(), "--radius-column"),
            (self.distance.index() != IndexKind::Auto, "--index"),
        ];
        let own = options.into_iter().find_map(|(is_given, name)| is_given.then_some(name));
        own.or(self.looking.given())
    }

    /// The search for `--k` and `--radius`, or with these `radii` in place of that.
    fn wanted<'a, T: Float>(&self, radii: Option<&'a [T]>) -> knn_index::Search<'a, T> {
        let wanted = match radii {
            Some(radii) => knn_index::Search::within_each(radii),
            None => knn_index::Search::within(self.radius.map_or(T::INFINITY, T::from_f64)),
        };
        self.k.map_or(wanted, |k| wanted.at_most(k.get()))
    }

    fn in_blocks<T: Float>(&self, shards: &Shards) -> anyhow::Result<()> {
        let queries = self.open_queries(shards.schema(), None, &self.distance.metric())?;
        let queries = queries.context("a search in blocks needs QUERIES")?;
        let (wanted, format) = (self.wanted::<T>(None), self.format()?);
        self.writing.escaped(|escaping| {
            let progress = Progress::new("Searching");
            let report = move |done| progress.set(done);
            let warnings = files::write_results(self.out.as_deref(), |out| {
                shards.write(queries, wanted, format, escaping, out, report)
            })?;
            warnings.iter().for_each(warn);
            Ok(())
        })
    }

    fn build<T: Float>(&self, rows: Rows) -> anyhow::Result<()> {
        let mut queries =
            self.open_queries(rows.data().schema(), rows.by(), &self.distance.metric())?;
        let expected = rows.plan(queries.as_mut(), &self.looking.keep)?;
        self.search(self.looking.build::<T>(rows, &self.distance, expected)?, queries)
    }

    fn load<T: Float>(&self, file: Reader) -> anyhow::Result<()> {
        let name = self.data.display().to_string();
        let metric = file.header().metric.clone();
        let lookup = Lookup::<T>::load(file, &name).context(name)?;
        let queries = self.open_queries(lookup.schema(), lookup.by(), &metric)?;
        self.search(lookup, queries)
    }

    fn open_queries(
        &self,
        schema: &Schema,
        by: Option<String>,
        metric: &BuiltinMetric,
    ) -> anyhow::Result<Option<Queries>> {
        let Some(path) = &self.queries else { return Ok(None) };
        let pairs = Vec::from_iter(self.matches.iter().flat_map(|pairs| pairs.0.clone()));
        let dialect = &self.reading.dialect;
        let queries =
            Queries::open_matching(path, dialect.options(), schema, by.as_slice(), &pairs);
        Ok(Some(dialect.prepared(queries.map_err(with_hint)?, Some(metric))))
    }

    fn search<T: Float>(&self, lookup: Lookup<T>, queries: Option<Queries>) -> anyhow::Result<()> {
        let lookup = lookup.format(self.format()?);
        self.writing.escaped(|escaping| self.write(&lookup.escaping(escaping), queries))
    }

    fn write<T: Float>(&self, lookup: &Lookup<T>, queries: Option<Queries>) -> anyhow::Result<()> {
        let (dialect, index) = (&self.reading.dialect, lookup.index());
        let asker = self.queries.as_ref().unwrap_or(&self.data);
        let metric = index.space().metric().as_builtin().cloned().unwrap_or_default();
        let read_radii = |column: &String| dialect.table(asker)?.into_radii_for(column, &metric);
        let radii = self.radius_column.as_ref().map(read_radii);
        let radii = radii.transpose()?;
        let chosen = self.among.as_ref().map(|path| {
            let table = dialect.table(path)?;
            table.skipped().into_iter().for_each(note);
            table.into_chosen_rows(index.len())
        });
        let chosen = chosen.transpose()?.map(|rows| RowSet::from_list(index, rows)).transpose()?;

        let wanted = self.wanted(radii.as_deref());
        let wanted = chosen.as_ref().map_or(wanted, |rows| wanted.among_rows(rows));
        let kind = match (self.count, self.pairs, self.groups) {
            (true, ..) => Report::Counts,
            (_, true, _) => Report::Pairs,
            (.., true) => Report::Groups,
            _ => Report::Neighbors,
        };
        let progress = match self.out {
            Some(_) => Progress::new("Searching"),
            None => Progress::beside_output("Searching"),
        };
        let report = move |done| progress.set(done);
        let warnings = files::write_results(self.out.as_deref(), |out| {
            lookup.write(queries, &self.looking.keep, wanted, kind, out, report)
        })?;
        warnings.iter().for_each(warn);
        Ok(())
    }
}

/// Says what to do about a feature that the queries lack.
fn with_hint(error: knn_data::Error) -> anyhow::Error {
    match &error.problem {
        Problem::NoSuchColumn { name, .. } => {
            anyhow!("{error} (--match {name}=NAME pairs two columns, and --ignore leaves one out)")
        }
        _ => error.into(),
    }
}
