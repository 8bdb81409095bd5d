//! Scores, as text and as JSON.

use std::cmp::Reverse;

use knn_data::Class;
use knn_eval::{Confusion, Evaluation, Score};
use serde_json::{Value, json};

use crate::terminal::table;

/// With more classes than this, a matrix is too wide to read and the commonest mistakes stand in.
const WIDEST_MATRIX: usize = 30;
const LISTED_MISTAKES: usize = 10;

/// The result of an evaluation.
pub trait Report {
    fn text(&self) -> String;
    fn json(&self) -> Value;
}

impl Report for Confusion<Class> {
    fn text(&self) -> String {
        let confusion = self;
        let scores = table(&[
            ["Rows tested".into(), confusion.rows().to_string()],
            ["Errors".into(), confusion.errors().to_string()],
            ["Error rate".into(), percent(confusion.error_rate())],
            ["Accuracy".into(), percent(confusion.accuracy())],
        ]);
        match confusion.classes().len() {
            ..=WIDEST_MATRIX => format!("{scores}\n\n{}", matrix(confusion)),
            _ if confusion.errors() == 0 => scores,
            _ => format!("{scores}\n\nThe commonest mistakes:\n{}", mistakes(confusion)),
        }
    }

    fn json(&self) -> Value {
        let confusion = self;
        let cells = confusion.cells().map(|(truth, predicted, rows)| {
            json!({ "true": truth.to_string(), "predicted": predicted.to_string(), "rows": rows })
        });
        json!({
            "task": "classify",
            "rows": confusion.rows(),
            "errors": confusion.errors(),
            "accuracy": confusion.accuracy(),
            "confusion": cells.collect::<Value>(),
        })
    }
}

impl Report for Evaluation {
    fn text(&self) -> String {
        let score = |score| self.score(&score).map_or("undefined".into(), significant);
        let regression = || {
            table(&[
                ["Rows tested".into(), self.rows().len().to_string()],
                ["RMSE".into(), score(Score::Rmse)],
                ["MAE".into(), score(Score::Mae)],
                ["R²".into(), score(Score::R2)],
            ])
        };
        self.confusion().as_ref().map_or_else(regression, Report::text)
    }

    fn json(&self) -> Value {
        let regression = || {
            json!({
                "task": "regress",
                "rows": self.rows().len(),
                "rmse": self.score(&Score::Rmse),
                "mae": self.score(&Score::Mae),
                "r2": self.score(&Score::R2),
            })
        };
        self.confusion().as_ref().map_or_else(regression, Report::json)
    }
}

fn matrix(confusion: &Confusion<Class>) -> String {
    let classes = || confusion.classes().iter().map(Class::to_string);
    let mut rows = vec![Vec::from_iter(["true \\ predicted".into()].into_iter().chain(classes()))];
    for (class, counts) in classes().zip(confusion.matrix()) {
        rows.push([class].into_iter().chain(counts.iter().map(usize::to_string)).collect());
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

pub fn percent(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}

/// At least five significant digits, whatever the label's unit.
fn significant(value: f64) -> String {
    match value.abs().log10().floor() {
        _ if value == 0.0 => "0".into(),
        digits @ -4.0..=9.0 => format!("{value:.*}", (4.0 - digits).max(0.0) as usize),
        _ => format!("{value:.4e}"),
    }
}
