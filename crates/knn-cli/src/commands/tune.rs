use std::path::PathBuf;

use clap::Args;
use knn_data::Dataset;
use knn_eval::{BuiltinMetric, Float, Grid, Scale, Score, Trial, Tuning, Weights};
use serde_json::{Value, json};

use super::fit::{self, Kept};
use crate::files;
use crate::options::values::{Ks, ks, named};
use crate::options::{Labelling, Reading, Splitting, Voting};
use crate::plot::{Curves, Reliability};
use crate::progress::Progress;
use crate::report::{Importances, Report, Stricter, label, scaling, shown, weaknesses};
use crate::terminal::{is_watched, print, print_json, printable, table_with};

#[derive(Args)]
#[command(after_help = "Examples:
  knn tune flowers.csv --label species --plot error.svg --out flowers.knn
  knn tune customers.csv --label churn --score f1 --out churn.knn
  knn tune houses.csv --label price --k 1..50 --weights uniform,distance --holdout 0.2
  knn tune loans.csv --metric euclidean,manhattan --scale minmax,robust --score roc-auc")]
pub struct Tune {
    /// The rows to learn from: a table or an array, or - for standard input
    data: PathBuf,

    /// Print the scores as a JSON object
    #[arg(long)]
    json: bool,

    /// Draw the error against k and, for two classes, how reliable the probabilities are
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,

    /// Fit the best setting on all of DATA, and save it
    #[arg(long, short, value_name = "MODEL")]
    out: Option<PathBuf>,

    #[command(flatten)]
    labelling: Labelling,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    lists: Lists,

    #[command(flatten)]
    voting: Voting,

    #[command(flatten)]
    splitting: Splitting,
}

#[derive(Args)]
#[command(next_help_heading = "Settings to try, between commas")]
struct Lists {
    /// Numbers and inclusive ranges [default: 1 to 150 in widening steps]
    #[arg(long, short, value_name = "LIST", value_parser = ks)]
    k: Option<Ks>,

    /// How far apart two rows are [default: euclidean,manhattan]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    #[arg(value_parser = named::<BuiltinMetric>(BuiltinMetric::NAMES))]
    metric: Vec<BuiltinMetric>,

    /// How much each neighbour counts by its distance [default: uniform,distance,triangular]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    #[arg(value_parser = named::<Weights>(Weights::NAMES))]
    weights: Vec<Weights>,

    /// How columns are brought to one size [default: minmax,standard,learned; none unless Minkowski]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    #[arg(value_parser = named::<Scale>(Scale::NAMES))]
    scale: Vec<Scale>,
}

impl Lists {
    fn apply<T: Float>(&self, grid: Grid<T>) -> Grid<T> {
        let grid = if self.metric.is_empty() { grid } else { grid.metrics(self.metric.clone()) };
        let grid = if self.weights.is_empty() { grid } else { grid.weights(self.weights.clone()) };
        let grid = if self.scale.is_empty() { grid } else { grid.scales(self.scale.clone()) };
        self.k.iter().fold(grid, |grid, ks| grid.k(ks.0.clone()))
    }
}

impl Tune {
    pub fn run(&self) -> anyhow::Result<()> {
        self.plot.as_deref().map_or(Ok(()), files::check_picture)?;
        let outputs = self.plot.iter().chain(&self.out);
        let columns = (&self.labelling, &self.reading);
        let data = self.splitting.data(&self.data, columns, &self.lists.metric, outputs)?;
        if data.is_f32() { self.tune::<f32>(data) } else { self.tune::<f64>(data) }
    }

    fn tune<T: Float>(&self, data: Dataset) -> anyhow::Result<()> {
        let kept = if self.out.is_some() { Kept::of(&data) } else { Kept::Nothing };
        let study = self.splitting.study::<T>(data, &self.reading)?;
        let (table, targets) = (&study.train.table, &study.train.targets);
        let (folds, method) = self.splitting.folds(&study);

        let grid = self.lists.apply(Grid::auto(self.voting.params())).score(study.score.clone());
        let grid = self.voting.average.into_iter().fold(grid, |grid, given| grid.averages([given]));
        let grid = grid.progress(Progress::new("Tuning").counter());
        let result = if let Some(test) = &study.test {
            let result =
                grid.search_and_test((table, targets), (&test.table, &test.targets), &folds);
            result.map(|(tuning, test)| (tuning, Some((test, "the test file".to_owned()))))
        } else if let Some(fraction) = self.splitting.holdout {
            let (holdout, name) = self.splitting.holdout(fraction, &study);
            let result = grid.search_and_hold_out(table, targets, &folds, &holdout);
            result.map(|(tuning, test)| (tuning, Some((test, name))))
        } else {
            grid.search(table, targets, &folds).map(|tuning| (tuning, None))
        };
        drop(grid);
        let (tuning, test) = result.map_err(|error| study.locate(error))?;

        let (heading, curves) =
            (format!("{}, tuned by {method}", label(targets)), Curves::new(&tuning));
        if let Some(path) = &self.plot {
            let svg = curves.svg(&heading, Reliability::of_winner(&tuning, targets));
            files::write(path, |out| out.write_all(svg.as_bytes()))?;
        }
        let save = |path: &PathBuf| {
            fit::save(&tuning.best().params, tuning.calibration(), &study.train, kept, path)
        };
        let model = self.out.as_ref().map(save).transpose()?;
        let has_learned = tuning.trials().iter().any(|trial| trial.scale == Scale::Learned);
        let importances =
            has_learned.then(|| Importances::of(&study.train, model.as_ref())).flatten();

        let score = tuning.score();
        let shows_copies = study.test.is_some() || study.is_unguarded();
        let test = test
            .as_ref()
            .map(|(evaluation, name)| (Report { evaluation, score, shows_copies }, name));
        let stricter = self.splitting.stricter_tests(&study, &tuning.best().params, None);
        let [in_time, grouped] = stricter.map(|test| Some(Stricter { test: test?, score }));
        // The grid keeps no predictions, so the winner is tested again if it may have met copies.
        let has_copies = table.copies().repeats() > 0 && (study.is_unguarded() || self.json);
        let again = has_copies.then(|| study.test_by(&tuning.best().params, &folds)).flatten();
        let again =
            again.as_ref().map(|evaluation| Report { evaluation, score, shows_copies: true });
        if self.json {
            let again = again.map_or(json!({ "copies": 0 }), |report| report.json());
            return print_json(&json!({
                "label": label(targets),
                "task": targets.task().to_string(),
                "score": score.to_string(),
                "split": study.split_rule(),
                "time_ordered": in_time.map(|test| test.json()),
                "grouped": grouped.map(|test| test.json()),
                "copies": again["copies"],
                "without_copies": again["without_copies"],
                "baseline": tuning.baseline(),
                "columns": importances.map(|all| all.json()),
                "sample": tuning.sample(),
                "best": entry(tuning.best()),
                "results": tuning.trials().iter().map(entry).collect::<Value>(),
                "test": test.map(|(report, _)| report.json()),
            }));
        }
        let sample = tuning.sample().map(|rows| format!("A sample of {rows} rows was tested."));
        let heading = [heading, study.split_rule()].into_iter().chain(sample).map(printable);
        let mut parts = vec![Vec::from_iter(heading).join("\n"), results(&tuning)];
        parts.extend(is_watched().then(|| curves.chart()).flatten());
        parts.push(verdict(&tuning));
        parts.extend(again.and_then(|report| report.copies()));
        parts.extend(grouped.map(|test| test.in_groups()));
        if test.is_none() {
            let best = tuning.best();
            let never = Vec::from_iter(&best.never_predicted);
            parts.extend(weaknesses(score, [best.scores.mean, tuning.baseline()], &never));
        }
        parts.extend(importances.and_then(|all| all.text()));
        parts.extend(in_time.map(|test| test.in_time()));
        parts.push(match test {
            Some((report, name)) => {
                format!("On {name}, which had no part in the choice:\n\n{}", report.text())
            }
            None => "For an honest score, give --holdout or --test.".into(),
        });
        print(parts.join("\n\n"))
    }
}

fn entry<T: Float>(trial: &Trial<T>) -> Value {
    json!({
        "k": trial.k,
        "metric": trial.metric,
        "weights": trial.weights.to_string(),
        "scale": trial.scale.to_string(),
        "average": trial.params.get_average().to_string(),
        "threshold": trial.params.get_threshold().map(ToString::to_string),
        "score": trial.scores.mean,
        "spread": trial.scores.spread,
        "folds": trial.scores.folds,
    })
}

/// Whether both trials have a mean score, and the first one's is better.
fn beats<T: Float>(score: &Score, first: &Trial<T>, second: &Trial<T>) -> bool {
    first.scores.mean.zip(second.scores.mean).is_some_and(|(a, b)| score.is_better(a, b))
}

/// Every k or, where other settings vary too, the best k under each. Of many settings, only the
/// first and the best of each scaling are listed, with the one that was chosen.
fn results<T: Float>(tuning: &Tuning<T>) -> String {
    const LISTED: usize = 6;
    let (score, several) = (tuning.score(), tuning.curves().count() > 1);
    let mut trials = Vec::from_iter(tuning.trials());
    if several {
        trials = tuning.best_of_each_curve().collect();
    }
    let all = trials.clone();
    if several && all.len() > LISTED {
        // Of equally good trials, the first stands for its scaling.
        let leads_its_scaling = |at: usize| {
            let (trial, earlier, later) = (all[at], &all[..at], &all[at + 1..]);
            let is_rival = |other: &&&Trial<T>| other.scale == trial.scale;
            earlier.iter().filter(is_rival).all(|other| beats(score, trial, other))
                && !later.iter().filter(is_rival).any(|other| beats(score, other, trial))
        };
        let is_listed =
            |&at: &usize| at == 0 || std::ptr::eq(all[at], tuning.best()) || leads_its_scaling(at);
        trials = (0..all.len()).filter(is_listed).map(|at| all[at]).collect();
    }
    let heading = ["metric", "weights", "scale", "k", &score.to_string(), "spread"];
    let mut rows = vec![heading.map(String::from)];
    for trial @ Trial { k, metric, weights, scores, .. } in &trials {
        let [mean, spread] = [scores.mean, scores.spread].map(|value| shown(score, value));
        rows.push([
            metric.clone(),
            weights.to_string(),
            scaling(trial),
            k.to_string(),
            mean,
            spread,
        ]);
    }
    if !several {
        return table_with(&Vec::from_iter(rows.iter().map(|row| &row[3..])), |_| false);
    }
    let mut text = table_with(&rows, |column| column < 3);
    if trials.len() < all.len() {
        text += &format!(
            "\nThese are the plainest and the best of {} settings, which --json lists.",
            tuning.trials().len()
        );
    }
    text
}

fn verdict<T: Float>(tuning: &Tuning<T>) -> String {
    let (score, best) = (tuning.score(), tuning.best());
    let [ours, baseline] = [best.scores.mean, tuning.baseline()].map(|value| shown(score, value));
    let is_beaten = tuning.trials().iter().any(|trial| beats(score, trial, best));
    let (heading, simpler, reason) = match is_beaten {
        true => (
            "Chosen",
            "\nSome settings score a little better, but this one is simpler, or steadier as k changes.",
            "these same scores chose it",
        ),
        false => ("Best", "", "it was chosen for being the best"),
    };
    format!(
        "{heading}: {}{simpler}\nIts {} is {ours}, against a baseline of {baseline}. That is optimistic: {reason}.",
        printable(&best.params),
        printable(score),
    )
}
