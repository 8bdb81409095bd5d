//! An evaluation's scores, as text and as JSON.

use std::cmp::Reverse;

use knn_eval::{Class, Confusion, Evaluation, Over, Score, Targets, Task};
use serde_json::{Map, Value, json};

use crate::terminal::{printable, table};

/// With more classes than this, a matrix is too wide to read and the commonest mistakes stand in.
const WIDEST_MATRIX: usize = 30;
const LISTED_MISTAKES: usize = 10;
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
        let confusion = evaluation.confusion().and_then(|all| match all.classes().len() {
            ..=WIDEST_MATRIX => Some(matrix(&all)),
            _ if all.errors() == 0 => None,
            _ => Some(format!("The commonest mistakes:\n{}", mistakes(&all))),
        });
        let values = [evaluation.score(self.score), evaluation.baseline(self.score)];
        let remarks = [
            confusion,
            self.copies(),
            weaknesses(self.score, values, &evaluation.never_predicted()),
        ];
        let parts =
            [table(&counts), self.scores()].into_iter().chain(remarks.into_iter().flatten());
        parts.collect::<Vec<_>>().join("\n\n")
    }

    fn scores(&self) -> String {
        let evaluation = self.evaluation;
        let usual = match evaluation.task() {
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
        let others = usual.iter().filter(|&score| score != self.score);
        let mut rows = vec![["Score", "Model", "Baseline"].map(String::from)];
        for score in [self.score].into_iter().chain(others) {
            let values = [evaluation.score(score), evaluation.baseline(score)];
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
        text
    }

    fn copies(&self) -> Option<String> {
        let copies =
            Some(self.evaluation.copies()).filter(|&copies| self.shows_copies && copies > 0)?;
        let others = self.evaluation.without_copies().ok()?.score(self.score);
        let mut text =
            format!("{copies} of the tested rows have the same features as a training row.");
        if others.is_some() {
            text += &format!(
                " Without them, {} is {}.",
                printable(self.score),
                shown(self.score, others)
            );
        }
        Some(text)
    }

    pub fn json(&self) -> Value {
        let evaluation = self.evaluation;
        let each = |evaluation: &Evaluation, value: fn(&Evaluation, &Score) -> Option<f64>| {
            let scores = Score::all_for(evaluation.task()).into_iter().chain([self.score.clone()]);
            let entry = |score: Score| (score.to_string(), json!(value(evaluation, &score)));
            Value::Object(scores.map(entry).collect::<Map<_, _>>())
        };
        let (mut object, folds) =
            (each(evaluation, Evaluation::score), evaluation.fold_scores(self.score));
        object["label"] = label(evaluation.truths()).into();
        object["task"] = evaluation.task().to_string().into();
        object["rows"] = evaluation.rows().len().into();
        object["unanswered"] = evaluation.unanswered().into();
        object["copies"] = evaluation.copies().into();
        let others = (evaluation.copies() > 0).then(|| evaluation.without_copies().ok()).flatten();
        object["without_copies"] = others.map(|others| each(&others, Evaluation::score)).into();
        object["baseline"] = each(evaluation, Evaluation::baseline);
        object["folds"] = json!({
            "score": self.score.to_string(),
            "each": folds.folds,
            "mean": folds.mean,
            "spread": folds.spread,
        });
        if let Some(errors) = evaluation.errors() {
            object["errors"] = errors.into();
        }
        if let Some(confusion) = evaluation.confusion() {
            let cells = confusion.cells().map(|(truth, predicted, rows)| {
                json!({ "true": truth.to_string(), "predicted": predicted.to_string(), "rows": rows })
            });
            let classes =
                confusion.classes().iter().zip(confusion.per_class()).map(|(class, its)| {
                    json!({
                        "class": class.to_string(),
                        "rows": its.rows,
                        "precision": its.precision(),
                        "recall": its.recall(),
                        "f1": its.f1(),
                    })
                });
            (object["confusion"], object["classes"]) = (cells.collect(), classes.collect());
        }
        object
    }
}

/// The test in order of time that is shown beside a shuffled one, with the name of the dates' column.
pub struct InTime<'a> {
    pub test: (&'a str, Evaluation),
    pub score: &'a Score,
}

impl InTime<'_> {
    pub fn text(&self) -> String {
        let (column, evaluation) = &self.test;
        let values = [evaluation.score(self.score), evaluation.baseline(self.score)];
        let [ours, baseline] = values.map(|value| shown(self.score, value));
        format!(
            "Most rows' nearest neighbours are their neighbours in \"{}\", which a forecast would not have.\n\
             With --time-ordered, {} is {ours}, against a baseline of {baseline}.",
            printable(column),
            printable(self.score),
        )
    }

    pub fn json(&self) -> Value {
        Report { evaluation: &self.test.1, score: self.score, shows_copies: false }.json()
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
            "If the rarer classes matter, try --class-weights balanced with --score balanced-accuracy."
        }
        (_, Task::Regress) => "If a few extreme values decide the score, try --score mae with --average median.",
    }.into());
    Some(Vec::from_iter(lines.iter().map(printable)).join("\n"))
}

fn matrix(confusion: &Confusion<Class>) -> String {
    let classes = || confusion.classes().iter().map(Class::to_string);
    let scores = ["recall", "precision", "f1"].map(String::from);
    let heading = ["true / predicted".into()].into_iter().chain(classes()).chain(scores);
    let mut rows = vec![Vec::from_iter(heading)];
    for ((class, counts), its) in classes().zip(confusion.matrix()).zip(confusion.per_class()) {
        let scores = [its.recall(), its.precision(), its.f1()];
        let scores = scores.map(|score| score.map_or("-".into(), percent));
        rows.push(
            [class].into_iter().chain(counts.iter().map(usize::to_string)).chain(scores).collect(),
        );
    }
    table(&rows)
}

fn mistakes(confusion: &Confusion<Class>) -> String {
    let mut cells: Vec<_> = confusion.cells().filter(|cell| cell.0 != cell.1).collect();
    cells.sort_by_key(|&(_, _, rows)| Reverse(rows));
    let mut rows = vec![["true", "predicted", "rows"].map(String::from)];
    for (truth, predicted, count) in cells.into_iter().take(LISTED_MISTAKES) {
        rows.push([truth.to_string(), predicted.to_string(), count.to_string()]);
    }
    table(&rows)
}

/// The names of what is predicted.
pub fn label(targets: &Targets) -> String {
    let names = (0..targets.width()).map(|column| targets.name(column).unwrap_or("the label"));
    names.collect::<Vec<_>>().join(", ")
}

/// Whether a score is a share of rows, and so reads best as a percentage.
pub fn is_share(score: &Score) -> bool {
    score.task() == Task::Classify && !matches!(score, Score::RocAuc | Score::LogLoss)
}

/// A score's value, or a dash where it is undefined.
pub fn shown(score: &Score, value: Option<f64>) -> String {
    match (value, score) {
        (None, _) => "-".into(),
        (Some(value), _) if is_share(score) => percent(value),
        (Some(value), Score::RocAuc | Score::LogLoss | Score::R2) if value.abs() < 1e5 => {
            // Adding zero turns -0 into 0.
            format!("{:.4}", (value * 1e4).round() / 1e4 + 0.0)
        }
        (Some(value), _) => significant(value),
    }
}

pub fn percent(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}

/// At least five significant digits, whatever the label's unit.
pub fn significant(value: f64) -> String {
    match value.abs().log10().floor() {
        _ if value == 0.0 => "0".into(),
        digits @ -4.0..=9.0 => format!("{value:.*}", (4.0 - digits).max(0.0) as usize),
        _ => format!("{value:.4e}"),
    }
}
