//! `knn compare` runs a `Sweep`. `report` prints the results, and `plot::sweep` draws them.

mod report;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use knn_data::Dataset;
use knn_index::compare::{Record, Refused, Shape, Source, Sweep};
use knn_index::{BuiltinMetric, Float, IndexKind};

use self::report::Format;
use crate::files;
use crate::options::values::{Ks, ks, named, radius};
use crate::options::{Reading, indexes};
use crate::plot::sweep;
use crate::progress::Progress;
use crate::terminal::{note, usage};

/// The most settings in a sweep.
const MOST_SETTINGS: usize = 10_000;

#[derive(Args)]
#[command(after_help = "Examples:
  knn compare points.npy
  knn compare words.npy queries.npy --metric cosine --k 100 --csv
  knn compare points.npy --rows 1000,10000,100000 --plot growth.svg
  knn compare --synthetic uniform,surface --dimensions 2,4,8,16,32 --csv > sweep.csv
  knn compare --from sweep.csv --plot sweep.svg")]
#[command(mut_args(Reading::hide_text))]
pub struct Compare {
    /// The rows to index: a table or an array, or - for standard input
    #[arg(required_unless_present_any = ["synthetic", "from"])]
    data: Option<PathBuf>,

    /// The rows to find neighbours for [default: a tenth of DATA, up to 1,000 rows, set aside]
    queries: Option<PathBuf>,

    /// In place of DATA, make up rows of each of these shapes
    #[arg(long, value_name = "SHAPES", value_delimiter = ',')]
    #[arg(conflicts_with_all = ["data", "features", "ignore", "text"])]
    #[arg(value_parser = named::<Shape>(Shape::NAMES))]
    synthetic: Vec<Shape>,

    /// Index a random sample of each of these sizes [default: all of DATA, or 10000]
    #[arg(long, value_name = "LIST", value_parser = ks)]
    rows: Option<Ks>,

    /// Take each of these numbers of columns, from the first [default: all of DATA, or 8]
    #[arg(long, value_name = "LIST", value_parser = ks)]
    dimensions: Option<Ks>,

    /// Find each of these numbers of nearest rows
    #[arg(long, short, value_name = "LIST", default_value = "5", value_parser = ks)]
    k: Ks,

    /// In place of k, find the rows at most R away
    #[arg(long, value_name = "R", conflicts_with = "k", value_parser = radius)]
    #[arg(allow_negative_numbers = true)]
    radius: Option<f64>,

    /// Give the reference trees each of these leaf sizes [default: each tree's own]
    #[arg(long, value_name = "LIST", value_parser = ks)]
    leaf_size: Option<Ks>,

    /// The seed of the synthetic rows, or of the sample
    #[arg(long, default_value_t = 0)]
    seed: u64,

    /// Take each time N times [default: 5, or as many as start within a second]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroUsize>,

    /// Draw the times and the calls against the one option that has a list, as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    /// Measure nothing, and plot the CSV of an earlier sweep
    #[arg(long, value_name = "FILE", requires = "plot")]
    #[arg(conflicts_with_all = ["data", "synthetic", "rows", "dimensions", "k", "radius", "leaf_size"])]
    #[arg(conflicts_with_all = ["seed", "runs", "csv", "json", "metric", "index"])]
    #[arg(conflicts_with_all = ["features", "ignore", "text", "missing"])]
    from: Option<PathBuf>,

    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// How far apart two rows are
    #[arg(long, default_value = "euclidean", help_heading = "Distance")]
    #[arg(value_parser = named::<BuiltinMetric>(BuiltinMetric::NAMES))]
    metric: BuiltinMetric,

    /// Measure only these structures [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "Distance")]
    #[arg(value_parser = indexes())]
    index: Vec<IndexKind>,

    #[command(flatten)]
    reading: Reading,
}

/// An option's values, or none if it was not given.
fn values(list: &Option<Ks>) -> impl Iterator<Item = usize> {
    list.iter().flat_map(|list| list.0.iter().copied())
}

impl Compare {
    pub fn run(&self) -> anyhow::Result<()> {
        self.plot.as_deref().map(files::check_picture).transpose()?;
        if self.from.is_none() {
            self.check_lists()?;
        }
        files::check(self.queries.iter().chain(&self.data).chain(&self.from), &self.plot)?;
        if let (Some(from), Some(plot)) = (&self.from, &self.plot) {
            let table = self.reading.dialect.table(from)?;
            table.skipped().into_iter().for_each(note);
            let records = table.sweep()?;
            let variable = sweep::varied(&records).with_context(|| from.display().to_string())?;
            return draw(&records, variable, plot);
        }
        let Some(path) = &self.data else {
            let sources = self.synthetic.iter().map(|&shape| Source::<f32>::synthetic(shape));
            return self.sweep(&Vec::from_iter(sources));
        };
        let data = self.reading.data(path, &self.reading.selection(), [&self.metric])?;
        if data.is_f32() {
            self.sweep(&[self.source::<f32>(data)?])
        } else {
            self.sweep(&[self.source::<f64>(data)?])
        }
    }

    /// The number of values in each option of `sweep::VARIABLES`.
    fn lengths(&self) -> [usize; 4] {
        let length = |list| values(list).count().max(1);
        [length(&self.rows), length(&self.dimensions), self.k.0.len(), length(&self.leaf_size)]
    }

    fn check_lists(&self) -> anyhow::Result<()> {
        let shapes = self.synthetic.len().max(1);
        if self.lengths().into_iter().fold(shapes, usize::saturating_mul) > MOST_SETTINGS {
            return Err(usage(format_args!("a sweep has at most {MOST_SETTINGS} settings")));
        }
        if let (Some(kind), Some(_)) = (self.index.first(), &self.leaf_size)
            && !self.index.iter().any(|kind| kind.takes_leaf_size())
        {
            return Err(usage(format_args!("the {kind} index takes no --leaf-size")));
        }
        if self.plot.is_some() {
            self.varied()?;
        }
        Ok(())
    }

    /// The variable along a plot's horizontal axis.
    fn varied(&self) -> anyhow::Result<&'static str> {
        let lists = sweep::VARIABLES.into_iter().zip(self.lengths());
        match Vec::from_iter(lists.filter(|list| list.1 > 1))[..] {
            [(variable, _)] => Ok(variable),
            _ => Err(usage(
                "a plot needs a list in exactly one of --rows, --dimensions, --k and --leaf-size",
            )),
        }
    }

    fn source<T: Float>(&self, data: Dataset) -> anyhow::Result<Source<T>> {
        let dialect = &self.reading.dialect;
        let read = |path: &PathBuf| {
            let queries = dialect.queries(path, data.schema(), &[], Some(&self.metric))?;
            queries
                .into_points::<T>()
                .inspect(|(_, places)| places.skipped().into_iter().for_each(note))
        };
        let (queries, query_places) = self.queries.as_ref().map(read).transpose()?.unzip();
        let (points, places) = data.into_points::<T>()?;
        let source = Source::new(&points, queries.as_ref(), self.metric.clone());
        Ok(source.map_err(|refused| match refused {
            Refused::Points(error) => places.locate(error),
            Refused::Queries(error) => query_places.as_ref().unwrap_or(&places).locate(error),
        })?)
    }

    fn sweep<T: Float>(&self, sources: &[Source<T>]) -> anyhow::Result<()> {
        let progress = Progress::new("Comparing");
        let show_progress = |done| progress.set(done);
        let kinds = if self.index.is_empty() { IndexKind::ALL } else { &self.index };
        let mut sweep = Sweep::new(sources, self.metric.clone())
            .kinds(kinds.iter().copied())
            .rows(values(&self.rows))
            .dimensions(values(&self.dimensions))
            .k(self.k.0.iter().copied())
            .leaf_sizes(values(&self.leaf_size))
            .seed(self.seed)
            .progress(&show_progress);
        if let Some(radius) = self.radius {
            sweep = sweep.radius(radius);
        }
        if let Some(runs) = self.runs {
            sweep = sweep.runs(runs.get());
        }
        let mut results = sweep.run()?;
        drop(sweep);
        drop(progress);

        results.processor = report::processor();
        let records = results.records();
        note(sweep::conditions(&records));
        results.refusals.iter().for_each(note);
        if let Some(path) = &self.plot {
            draw(&records, self.varied()?, path)?;
        }
        let format = match (self.json, self.csv) {
            (true, _) => Format::Json,
            (_, true) => Format::Csv,
            _ => Format::Table,
        };
        report::show(&results, format)?;
        let all_match = results.outcomes.iter().all(|outcome| outcome.measured.matches_scan);
        ensure!(all_match, "an index differs from the linear scan, which is a bug");
        Ok(())
    }
}

fn draw(records: &[Record], variable: &str, path: &Path) -> anyhow::Result<()> {
    let svg = sweep::svg(records, variable)?;
    files::write(path, |out| out.write_all(svg.as_bytes()))
}
