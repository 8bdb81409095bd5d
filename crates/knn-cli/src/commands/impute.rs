use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use knn_data::impute::{Filled, FilledColumn, Sheet};
use knn_data::{LabelSource, Reader, Selection};
use knn_eval::model::impute::Imputation;
use knn_eval::{Average, Scale, Weights};

use crate::files;
use crate::options::values::{k_or, named};
use crate::options::{Reading, Writing, announce, unlearned_scales};
use crate::progress::Progress;
use crate::report::{percent, significant};
use crate::terminal::{CANNOT_WRITE, aligned, note, warn};

#[derive(Args)]
#[command(after_help = "Examples:
  knn impute survey.csv --out whole.csv
  knn impute survey.csv --k 5 --average mean --label outcome > whole.csv")]
#[command(mut_args(Reading::hide_text))]
pub struct Impute {
    /// The rows to fill: a table or an array, or - for standard input
    data: PathBuf,

    /// Where to write the filled table, as delimited text [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,

    /// The number of rows that each gap is filled from [default: 10, or a quarter of the rows if that is fewer]
    #[arg(long, short, value_name = "N")]
    k: Option<NonZeroUsize>,

    /// How much each of those rows counts by its distance
    #[arg(long, default_value_t, value_parser = named::<Weights>(Imputation::WEIGHTS))]
    weights: Weights,

    /// How their numbers are combined: mean, median or quantile:Q
    #[arg(long, default_value = "median")]
    average: Average,

    /// How columns are brought to one size
    #[arg(long, default_value = "standard", value_parser = unlearned_scales())]
    scale: Scale,

    /// The column that a model will predict, or several. It fills no other column [default: the last, or as declared]
    #[arg(long, value_name = "COLUMNS")]
    label: Vec<String>,

    /// There is no label, so every column helps to fill the others
    #[arg(long, conflicts_with = "label")]
    no_label: bool,

    /// Features that are categories, such as numeric codes
    #[arg(long, value_name = "COLUMNS")]
    categories: Vec<String>,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    writing: Writing,
}

impl Impute {
    pub fn run(&self) -> anyhow::Result<()> {
        files::check([&self.data], &self.out)?;
        let label = match self.label.is_empty() && !self.no_label {
            true => LabelSource::Last,
            false => LabelSource::Columns(self.label.clone()),
        };
        let selection =
            Selection { label, categories: self.categories.clone(), ..self.reading.selection() };
        let reader = Reader::open(&self.data, self.reading.dialect.options())?;
        let progress = Progress::new("Reading");
        let sheet = Sheet::read(reader, &selection, &|done| progress.set(done))?;
        drop(progress);
        announce(sheet.data());
        if let Some(label) = sheet.label() {
            note(format_args!("  label: {label}, which fills no other column"));
        }

        let k = k_or(self.k, Imputation::default().k, sheet.rows());
        let settings = Imputation {
            k,
            scale: self.scale,
            weights: self.weights.clone(),
            average: self.average,
            ..Imputation::default()
        };
        let progress = Progress::new("Filling");
        let filled = sheet.fill(settings, move |done| progress.set(done))?;
        let filled = self.writing.escaped(|escaping| {
            let filled = filled.escaping(escaping);
            match &self.out {
                Some(path) => files::write(path, |out| filled.write(out))?,
                None => filled.write(&mut io::stdout()).context(CANNOT_WRITE)?,
            }
            Ok(filled)
        })?;
        self.report(&filled, k);
        self.out.iter().for_each(|path| note(format_args!("saved {}", path.display())));
        Ok(())
    }

    fn report(&self, filled: &Filled, k: usize) {
        if filled.columns.is_empty() {
            return note("no feature has a gap that can be filled");
        }
        let cells: usize = filled.columns.iter().map(|column| column.filled).sum();
        let Self { weights, average, scale, .. } = self;
        note(format_args!(
            "filled {cells} cell(s); k = {k}, weights {weights}, average {average}, scale {scale}"
        ));
        let heading = ["column", "filled", "hidden", "error", "baseline"].map(String::from);
        let lines = [heading].into_iter().chain(filled.columns.iter().map(line));
        aligned(&Vec::from_iter(lines)).lines().for_each(note);
        note(
            "The error is on known cells that were hidden: the mean difference, or the share of wrong",
        );
        note("categories. The baseline fills in the median, or the commonest category.");

        let warn_of = |what: &str, applies: fn(&&FilledColumn) -> bool| {
            let titles = Vec::from_iter(filled.columns.iter().filter(applies).map(|it| &*it.title));
            if !titles.is_empty() {
                warn(format_args!("{what}: {}", titles.join(", ")));
            }
        };
        warn_of("no better than the baseline", |column| {
            column.trial.is_some_and(|trial| trial.error >= trial.baseline && trial.error > 0.0)
        });
        warn_of("mostly gaps, which --ignore would leave empty", |column| {
            column.filled > column.present
        });
        if filled.blank_rows > 0 {
            warn(format_args!(
                "{} row(s) have no features, and took the means and commonest categories",
                filled.blank_rows
            ));
        }
    }
}

fn line(column: &FilledColumn) -> [String; 5] {
    let shown = if column.is_category { percent } else { significant };
    let [hidden, error, baseline] = match column.trial {
        Some(trial) => [trial.hidden.to_string(), shown(trial.error), shown(trial.baseline)],
        None => ["0", "-", "-"].map(String::from),
    };
    [column.title.clone(), column.filled.to_string(), hidden, error, baseline]
}
