//! `knn compare` measures each index in each `Setting` of a sweep. `report` prints the results, and
//! `plot::sweep` draws them.

mod report;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use knn_data::Dataset;
use knn_index::compare::{Comparison, Measured, Refused, Shape, Source, intrinsic_dimension};
use knn_index::{Error, Float, IndexKind, Search};

use self::report::{Format, Machine, Report};
use crate::options::values::{Ks, ks, named, radius};
use crate::options::{Distance, Reading};
use crate::plot::sweep;
use crate::progress::Progress;
use crate::terminal::note;
use crate::{files, usage};

/// The most settings in a sweep.
const MOST_SETTINGS: usize = 10_000;

#[derive(Args)]
#[command(after_help = "Examples:
  knn compare points.npy
  knn compare words.npy queries.npy --metric cosine --k 100 --csv
  knn compare points.npy --rows 1000,10000,100000 --plot growth.svg
  knn compare --synthetic uniform,surface --dimensions 2,4,8,16,32 --csv")]
#[command(mut_arg("index", |index| index.help("Measure only this structure [default: all]")))]
#[command(mut_args(Reading::hide_text))]
pub struct Compare {
    /// The rows to index: a table or an array, or - for standard input
    #[arg(required_unless_present = "synthetic")]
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

    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    distance: Distance,

    #[command(flatten)]
    reading: Reading,
}

/// The data and the search that all indexes get in one step of a sweep.
#[derive(PartialEq)]
struct Setting {
    shape: Option<Shape>,
    rows: usize,
    dimension: usize,
    intrinsic_dimension: Option<f64>,
    queries: usize,
    k: Option<usize>,
    radius: Option<f64>,
    leaf_size: Option<usize>,
}

/// How one index did in one setting.
struct Outcome {
    setting: Setting,
    kind: IndexKind,
    measured: Measured,
}

/// An option that takes a list: its title in a plot, its values, and where a setting has it.
type Variable = (&'static str, Vec<Option<usize>>, fn(&Setting) -> Option<usize>);

/// An option's values, or `None` alone if it was not given.
fn values(list: Option<&Ks>) -> Vec<Option<usize>> {
    list.map_or(vec![None], |list| list.0.iter().copied().map(Some).collect())
}

impl Compare {
    pub fn run(&self) -> anyhow::Result<()> {
        if self.settings() > MOST_SETTINGS {
            return Err(usage(format_args!("a sweep has at most {MOST_SETTINGS} settings")));
        }
        let ignores_leaf_size = |kind: &IndexKind| !kind.takes_leaf_size();
        if let (Some(kind), Some(_)) =
            (self.distance.index.filter(ignores_leaf_size), &self.leaf_size)
        {
            return Err(usage(format_args!("the {kind} index takes no --leaf-size")));
        }
        if let Some(path) = &self.plot {
            files::check_picture(path)?;
            self.varied()?;
        }
        files::check(self.queries.iter().chain(&self.data), &self.plot)?;
        let Some(path) = &self.data else {
            let sources = self.synthetic.iter().map(|&shape| Source::<f32>::synthetic(shape));
            return self.sweep(&Vec::from_iter(sources));
        };
        let data = self.reading.data(path, &self.reading.selection(), [&self.distance.metric()])?;
        if data.is_f32() {
            self.sweep(&[self.source::<f32>(data)?])
        } else {
            self.sweep(&[self.source::<f64>(data)?])
        }
    }

    fn variables(&self) -> [Variable; 4] {
        [
            ("rows", values(self.rows.as_ref()), |setting| Some(setting.rows)),
            ("dimension", values(self.dimensions.as_ref()), |setting| Some(setting.dimension)),
            ("k", values(self.radius.is_none().then_some(&self.k)), |setting| setting.k),
            ("leaf size", values(self.leaf_size.as_ref()), |setting| setting.leaf_size),
        ]
    }

    fn settings(&self) -> usize {
        self.variables()
            .iter()
            .map(|variable| variable.1.len())
            .fold(self.synthetic.len().max(1), usize::saturating_mul)
    }

    /// The variable along a plot's horizontal axis.
    fn varied(&self) -> anyhow::Result<Variable> {
        let mut varied = self.variables().into_iter().filter(|variable| variable.1.len() > 1);
        match (varied.next(), varied.next()) {
            (Some(variable), None) => Ok(variable),
            _ => Err(usage(
                "a plot needs a list in exactly one of --rows, --dimensions, --k and --leaf-size",
            )),
        }
    }

    fn source<T: Float>(&self, data: Dataset) -> anyhow::Result<Source<T>> {
        let dialect = &self.reading.dialect;
        let read = |path: &PathBuf| {
            let queries =
                dialect.queries(path, data.schema(), &[], Some(&self.distance.metric()))?;
            queries
                .into_points::<T>()
                .inspect(|(_, places)| places.skipped().into_iter().for_each(note))
        };
        let (queries, query_places) = self.queries.as_ref().map(read).transpose()?.unzip();
        let (points, places) = data.into_points::<T>()?;
        let source = Source::new(&points, queries.as_ref(), self.distance.metric());
        Ok(source.map_err(|refused| match refused {
            Refused::Points(error) => places.locate(error),
            Refused::Queries(error) => query_places.as_ref().unwrap_or(&places).locate(error),
        })?)
    }

    fn sweep<T: Float>(&self, sources: &[Source<T>]) -> anyhow::Result<()> {
        let [rows, dimensions, ks, leaf_sizes] = self.variables().map(|variable| variable.1);
        let mut sizes = Vec::new();
        for source in sources {
            for (&rows, &dimension) in
                rows.iter().flat_map(|rows| dimensions.iter().map(move |it| (rows, it)))
            {
                sizes.push((source, source.size(rows, dimension)?));
            }
        }
        let kinds = self.distance.index.as_ref().map_or(IndexKind::ALL, std::slice::from_ref);
        // An index that takes no leaf size is measured once, in a setting that names none.
        let (sized, plain): (Vec<_>, Vec<_>) =
            kinds.iter().partition(|kind| kind.takes_leaf_size() && self.leaf_size.is_some());
        let mut indexes = Vec::from_iter(plain.into_iter().map(|kind| (kind, None)));
        for leaf_size in leaf_sizes {
            indexes.extend(sized.iter().map(|&kind| (kind, leaf_size)));
        }
        let (metric, machine) = (self.distance.metric(), Machine::this());
        note(format_args!("{machine}, seed {}", self.seed));

        let progress = Progress::new("Comparing");
        let steps = sizes.len() * ks.len() * indexes.len();
        let (mut outcomes, mut refused) = (Vec::new(), Vec::new());
        for (source, (rows, dimension)) in sizes {
            let (points, queries) = source.draw(Some(rows), Some(dimension), self.seed)?;
            ensure!(!queries.is_empty(), "there are no queries to time");
            let intrinsic_dimension = intrinsic_dimension(&points, metric.clone())?;
            for &k in &ks {
                let within = || Search::within(T::from_f64(self.radius.unwrap_or_default()));
                let search = k.map_or_else(within, Search::nearest);
                let comparison = Comparison::new(&points, Some(&queries), metric.clone(), search)?;
                let comparison =
                    self.runs.map(usize::from).into_iter().fold(comparison, Comparison::runs);
                for &(kind, leaf_size) in &indexes {
                    let (shape, queries, radius) = (source.shape(), queries.len(), self.radius);
                    let setting = Setting {
                        shape,
                        rows,
                        dimension,
                        intrinsic_dimension,
                        queries,
                        k,
                        radius,
                        leaf_size,
                    };
                    progress.set((outcomes.len() + refused.len()) as f64 / steps as f64);
                    match comparison.measure_kind(kind, leaf_size) {
                        Ok(measured) => outcomes.push(Outcome { setting, kind, measured }),
                        Err(error @ Error::Unsupported { .. }) if kinds.len() > 1 => {
                            if !refused.contains(&kind) {
                                note(error);
                            }
                            refused.push(kind);
                        }
                        Err(error) => Err(error)?,
                    }
                }
            }
        }
        drop(progress);
        self.finish(&Report {
            outcomes,
            machine,
            metric: metric.to_string(),
            float: T::NAME,
            seed: self.seed,
        })
    }

    fn finish(&self, report: &Report) -> anyhow::Result<()> {
        if let Some(path) = &self.plot {
            let (title, _, value) = self.varied()?;
            // An index that takes no leaf size has no position on an axis of leaf sizes.
            let points =
                report.outcomes.iter().filter_map(|Outcome { setting, kind, measured }| {
                    Some(sweep::Point {
                        shape: setting.shape,
                        x: value(setting)? as f64,
                        queries: setting.queries,
                        kind: *kind,
                        measured,
                    })
                });
            let points = Vec::from_iter(points);
            ensure!(!points.is_empty(), "no index that takes a leaf size serves this metric");
            let svg = sweep::svg(&report.heading(), title, &points, &report.conditions());
            files::write(path, |out| out.write_all(svg.as_bytes()))?;
        }
        report.print(if self.json {
            Format::Json
        } else if self.csv {
            Format::Csv
        } else {
            Format::Table
        })?;
        let all_match = report.outcomes.iter().all(|outcome| outcome.measured.matches_scan);
        ensure!(all_match, "an index differs from the linear scan, which is a bug");
        Ok(())
    }
}
