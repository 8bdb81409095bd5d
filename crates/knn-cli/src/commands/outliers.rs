use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use knn_data::lookup::{Ranking, Rows};
use knn_data::{Float, Selection};
use knn_eval::model::outliers::Method;
use knn_eval::{Params, Scale};

use crate::files;
use crate::options::values::{k_or, named};
use crate::options::{Distance, Reading, Writing, unlearned_scales};
use crate::progress::Progress;
use crate::report::significant;
use crate::terminal::{CANNOT_WRITE, is_watched, note, print, table_with};

/// The usual k for the local outlier factor, which is scikit-learn's too.
const USUAL_K: usize = 20;

#[derive(Args)]
#[command(after_help = "Examples:
  knn outliers payments.csv
  knn outliers payments.csv --keep invoice,date --top all > scores.csv")]
#[command(mut_args(Reading::hide_text))]
pub struct Outliers {
    /// The rows to rank: a table or an array, or - for standard input
    data: PathBuf,

    /// Rank by the local outlier factor, or by the distance to the k-th neighbour
    #[arg(long, default_value_t, value_parser = named::<Method>(Method::NAMES))]
    method: Method,

    /// The number of neighbours [default: 20, or a quarter of the rows if that is fewer]
    #[arg(long, short, value_name = "N")]
    k: Option<NonZeroUsize>,

    /// How many rows to list
    #[arg(long, value_name = "N|all", default_value = "10", value_parser = top)]
    top: usize,

    /// Columns to print beside each row [default: an identifier, if there is one]
    #[arg(long, value_name = "COLUMNS")]
    keep: Vec<String>,

    /// How columns are brought to one size [default: standard under the Minkowski metrics, else none]
    #[arg(long, value_parser = unlearned_scales())]
    scale: Option<Scale>,

    /// Features that are categories, such as numeric codes
    #[arg(long, value_name = "COLUMNS")]
    categories: Vec<String>,

    #[command(flatten)]
    distance: Distance,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    writing: Writing,
}

fn top(text: &str) -> Result<usize, &'static str> {
    let count = if text == "all" { Ok(NonZeroUsize::MAX) } else { text.parse() };
    count.map(usize::from).map_err(|_| "expected a whole number from 1, or all")
}

impl Outliers {
    pub fn run(&self) -> anyhow::Result<()> {
        files::check([&self.data], [])?;
        let categories = self.categories.clone();
        let selection = Selection { mixed: true, categories, ..self.reading.selection() };
        let rows =
            self.reading.rows(&self.data, &selection, &self.keep, &self.distance.metric())?;
        let count = rows.plan(None, &self.keep)?;
        let k = k_or(self.k, USUAL_K, count);
        if rows.data().is_f32() { self.rank::<f32>(rows, k) } else { self.rank::<f64>(rows, k) }
    }

    fn rank<T: Float>(&self, rows: Rows, k: usize) -> anyhow::Result<()> {
        let params = Params::<T>::new().metric(self.distance.metric()).index(self.distance.index());
        // Under min-max scaling, one far value would squeeze the rest of its column together.
        let usual = (params.get_scale() == Scale::MinMax).then_some(Scale::Standard);
        let params = self.scale.or(usual).into_iter().fold(params, Params::scale);
        let progress = Progress::new("Searching");
        let ranking = rows.rank(&params, self.method, k, move |done| progress.set(done))?;

        let by = match self.method {
            Method::Factor => "the local outlier factor, which is about 1 for a usual row",
            Method::Distance => "the distance to the k-th neighbour",
        };
        let (metric, scale) = (params.metric_name(), params.get_scale());
        note(format_args!("ranked by {by}; k = {k}, metric {metric}, scale {scale}"));
        if is_watched() {
            return print(self.table(&ranking));
        }
        self.writing.escaped(|escaping| {
            ranking.escaping(escaping).write(self.top, &mut io::stdout()).context(CANNOT_WRITE)
        })
    }

    fn table<T: Float>(&self, ranking: &Ranking<T>) -> String {
        let mut lines = vec![Vec::from(["rank", "row", "score"].map(String::from))];
        lines[0].extend(ranking.titles().iter().cloned());
        lines[0].push("unusual (and the neighbours' value)".into());
        for (ranked, rank) in (0..self.top).map_while(|place| ranking.get(place)).zip(1_usize..) {
            let mut line =
                vec![rank.to_string(), ranked.row.to_string(), significant(ranked.score)];
            line.extend(ranked.names.into_iter().map(String::from).chain([ranked.causes]));
            lines.push(line);
        }
        table_with(&lines, |column| column > 2)
    }
}
