//! An evaluation's scores, as text and as JSON.
//!
//! This file holds the text. `confusion.rs` lays out its matrix, and `numbers.rs` writes its values.
//! `columns.rs` says which columns matter.

mod columns;
mod confusion;
mod json;
mod numbers;

use knn_eval::{Average, Class, Evaluation, Float, Over, Score, Targets, Task, Trial};
use serde_json::Value;

pub use self::columns::Importances;
pub use self::numbers::{is_fraction, percent, shown, significant};
use crate::terminal::{printable, table};

const LISTED_CLASSES: usize = 5;

pub struct Report<'a> {
    pub evaluation: &'a Evaluation,
    /// The score to judge by.
    pub score: &'a Score,
    /// Whether the text points out tested rows that are copies of training rows.
    pub shows_copies: bool,
}

impl Report<'_> {
    pub fn text(&self) -> String {
        let evaluation = self.evaluation;
        let mut counts = vec![["Rows tested".into(), evaluation.rows().len().to_string()]];
        if let unanswered @ 1.. = evaluation.unanswered() {
            counts.push(["With no answer".into(), unanswered.to_string()]);
        }
        if let Some(errors) = evaluation.errors() {
            let rate = evaluation.score(&Score::Accuracy).map(|accuracy| 1.0 - accuracy);
            counts.push(["Errors".into(), errors.to_string()]);
            counts.push(["Error rate".into(), rate.map_or("-".into(), percent)]);
        }
        let confusion = evaluation.confusion().as_ref().and_then(confusion::text);
        let values = [evaluation.score(self.score), evaluation.baseline(self.score)];
        let remarks = [
            confusion,
            evaluation.coverage().map(|found| {
                let level = 100.0 * Evaluation::LEVEL;
                format!("The {level}% intervals hold {} of the true values.", percent(found))
            }),
            self.copies(),
            weaknesses(self.score, values, &evaluation.never_predicted()),
        ];
        let parts =
            [table(&counts), self.scores()].into_iter().chain(remarks.into_iter().flatten());
        parts.collect::<Vec<_>>().join("\n\n")
    }

    fn scores(&self) -> String {
        let evaluation = self.evaluation;
        let mut usual = match evaluation.task() {
            Task::Classify => {
                vec![
                    Score::Accuracy,
                    Score::BalancedAccuracy,
                    Score::F1(Over::Macro),
                    Score::RocAuc,
                ]
            }
            Task::Regress => Score::all_for(Task::Regress),
        };
        let positive = evaluation.positive_class(self.score);
        if positive.is_some() && !matches!(self.score, Score::AveragePrecision(_)) {
            usual.push(Score::AveragePrecision(None));
        }
        let others = usual.iter().filter(|&score| score != self.score);
        let mut rows = vec![["Score", "Model", "Baseline"].map(String::from)];
        for score in [self.score].into_iter().chain(others) {
            let settled = self.settled(score);
            let values = [evaluation.score(&settled), evaluation.baseline(&settled)];
            let [model, baseline] = values.map(|value| shown(score, value));
            rows.push([score.to_string(), model, baseline]);
        }
        let mut text = table(&rows);
        text += &match evaluation.baseline_answer() {
            Some(knn_eval::Value::Class(class)) => {
                format!("\nThe baseline always answers \"{}\".", printable(class))
            }
            _ => "\nThe baseline always answers the mean.".into(),
        };
        let folds = evaluation.fold_scores(self.score);
        if folds.spread.is_some() {
            let [mean, spread] = [folds.mean, folds.spread].map(|value| shown(self.score, value));
            let (score, scored) = (printable(self.score), folds.folds.iter().flatten().count());
            text += &format!(" Over {scored} folds, {score} is {mean} ± {spread}.");
        }
        if evaluation.task() == Task::Classify {
            text += "\nf1 is the macro average, in which every class counts the same.";
        }
        if let Some(class) = positive {
            text += &format!(
                "\nFor average-precision, the positive class is \"{}\".",
                printable(class)
            );
        }
        text
    }

    /// Points out the tested rows that are copies of training rows.
    pub fn copies(&self) -> Option<String> {
        let copies =
            Some(self.evaluation.copies()).filter(|&copies| self.shows_copies && copies > 0)?;
        let others = self.evaluation.without_copies().ok()?.score(self.score);
        let mut text = format!(
            "{copies} of the tested rows are copies, with the same features as a training row."
        );
        if others.is_some() {
            text += &format!(
                " Without them, {} is {}.",
                printable(self.score),
                shown(self.score, others)
            );
        }
        Some(text)
    }

    /// `score` with the report's positive class, if it is an average precision that names none.
    fn settled(&self, score: &Score) -> Score {
        match score {
            Score::AveragePrecision(None) => {
                Score::AveragePrecision(self.evaluation.positive_class(self.score).cloned())
            }
            _ => score.clone(),
        }
    }
}

/// A stricter test that is shown beside the main one, with the name of the column that it goes by.
pub struct Stricter<'a> {
    pub test: (&'a str, Evaluation),
    pub score: &'a Score,
}

impl Stricter<'_> {
    /// The text for a test in order of time.
    pub fn in_time(&self) -> String {
        format!(
            "Most rows' nearest neighbours are their neighbours in \"{}\", which a forecast would not have.\n\
             With --time-ordered, {}",
            printable(self.test.0),
            self.outcome(),
        )
    }

    /// The text for a test that keeps groups together.
    pub fn in_groups(&self) -> String {
        format!(
            "That score is for new rows whose \"{}\" occurs in training.\n\
             Grouped by it, as for new ones, {}",
            printable(self.test.0),
            self.outcome(),
        )
    }

    fn outcome(&self) -> String {
        let values = [self.test.1.score(self.score), self.test.1.baseline(self.score)];
        let [ours, baseline] = values.map(|value| shown(self.score, value));
        format!("{} is {ours}, against a baseline of {baseline}.", printable(self.score))
    }

    pub fn json(&self) -> Value {
        let mut object =
            Report { evaluation: &self.test.1, score: self.score, shows_copies: false }.json();
        object["column"] = self.test.0.into();
        object
    }
}

/// Says so if a model's score is no better than the baseline's, or if it `never` predicts some classes.
pub fn weaknesses(
    score: &Score,
    [ours, baseline]: [Option<f64>; 2],
    never: &[&Class],
) -> Option<String> {
    let mut lines = Vec::new();
    if ours.zip(baseline).is_some_and(|(ours, baseline)| !score.is_better(ours, baseline)) {
        lines.push(format!("The model's {score} is no better than the baseline's."));
    }
    if !never.is_empty() {
        let mut names =
            Vec::from_iter(never.iter().take(LISTED_CLASSES).map(|class| format!("\"{class}\"")));
        names.extend(
            (never.len() > LISTED_CLASSES)
                .then(|| format!("or {} more", never.len() - LISTED_CLASSES)),
        );
        lines.push(format!("The model never predicts {}.", names.join(", ")));
    }
    lines.push(match (lines.is_empty(), score.task()) {
        (true, _) => return None,
        (_, Task::Classify) => {
            "If the rarer classes matter, try tune --score balanced-accuracy, or --class-weights balanced."
        }
        (_, Task::Regress) => "If a few extreme values decide the score, try --score mae with --average median.",
    }.into());
    Some(Vec::from_iter(lines.iter().map(printable)).join("\n"))
}

/// The names of what is predicted.
pub fn label(targets: &Targets) -> String {
    let names = (0..targets.width()).map(|column| targets.name(column).unwrap_or("the label"));
    names.collect::<Vec<_>>().join(", ")
}

/// A trial's scale, and its average if that is the linear one.
pub fn scaling<T: Float>(trial: &Trial<T>) -> String {
    let average = if trial.params.get_average() == Average::Linear { ", linear" } else { "" };
    format!("{}{average}", trial.scale)
}
