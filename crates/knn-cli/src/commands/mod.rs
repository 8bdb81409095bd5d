//! One module for each subcommand, with its arguments and a `run`.

mod compare;
mod demo;
mod eval;
mod fit;
mod impute;
mod index;
mod info;
mod outliers;
mod plot;
mod predict;
mod recall;
mod search;
mod tune;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use crate::terminal::print;

/// Exact k-nearest-neighbour search, classification and regression.
#[derive(Parser)]
#[command(name = "knn", version)]
#[command(after_help = "Examples:
  knn demo
  knn eval flowers.csv --label species
  knn tune flowers.csv --label species --out flowers.knn
  knn predict flowers.knn new.csv
  knn search points.npy --k 10")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,

    /// The number of threads [default: all cores]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the whole method on built-in data
    Demo,
    /// Measure how well a table's label can be predicted
    Eval(Box<eval::Eval>),
    /// Choose k, and other settings, by cross-validation
    Tune(Box<tune::Tune>),
    /// Fit a model and save it
    Fit(Box<fit::Fit>),
    /// Predict with a saved model, and print CSV
    Predict(Box<predict::Predict>),
    /// Find nearest neighbours, and print them as CSV or save them
    Search(Box<search::Search>),
    /// Build an index and save it, for search to use
    Index(Box<index::Index>),
    /// Measure the recall of another index's answers
    Recall(Box<recall::Recall>),
    /// Rank the rows from the most unusual, and say what sets each apart
    Outliers(Box<outliers::Outliers>),
    /// Fill a table's gaps from the nearest rows
    Impute(Box<impute::Impute>),
    /// Measure every index on some data, side by side
    Compare(Box<compare::Compare>),
    /// Draw a model's answers, or a kd-tree's cells, over two columns
    Plot(Box<plot::Plot>),
    /// Show how a table is read, or what a saved file holds
    Info(Box<info::Info>),
    /// Print a script that makes a shell complete knn's arguments
    #[command(after_help = "Example:\n  source <(knn completions bash)")]
    Completions {
        /// The shell that will run it
        shell: Shell,
    },
}

impl Command {
    pub fn run(&self) -> anyhow::Result<()> {
        match self {
            Self::Demo => demo::run(),
            Self::Eval(eval) => eval.run(),
            Self::Tune(tune) => tune.run(),
            Self::Fit(fit) => fit.run(),
            Self::Predict(predict) => predict.run(),
            Self::Search(search) => search.run(),
            Self::Index(index) => index.run(),
            Self::Recall(recall) => recall.run(),
            Self::Outliers(outliers) => outliers.run(),
            Self::Impute(impute) => impute.run(),
            Self::Compare(compare) => compare.run(),
            Self::Plot(plot) => plot.run(),
            Self::Info(info) => info.run(),
            Self::Completions { shell } => {
                // The generator panics if it cannot write, which memory always can.
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Cli::command(), "knn", &mut script);
                print(String::from_utf8_lossy(&script).trim_end())
            }
        }
    }
}
