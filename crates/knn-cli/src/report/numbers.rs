//! How the value of a score is written.

use knn_eval::{Score, Task};

/// Whether a score is a fraction of the rows, and so reads best as a percentage.
pub fn is_fraction(score: &Score) -> bool {
    score.task() == Task::Classify
        && !matches!(score, Score::RocAuc | Score::AveragePrecision(_) | Score::LogLoss)
}

/// A score's value, or a dash where it is undefined.
pub fn shown(score: &Score, value: Option<f64>) -> String {
    let has_no_unit = score.task() == Task::Classify || *score == Score::R2;
    match value {
        None => "-".into(),
        Some(value) if is_fraction(score) => percent(value),
        Some(value) if has_no_unit && value.abs() < 1e5 => {
            // Adding zero turns -0 into 0.
            format!("{:.4}", (value * 1e4).round() / 1e4 + 0.0)
        }
        Some(value) => significant(value),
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
