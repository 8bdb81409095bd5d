//! Which columns matter, by the distance that is learned from all the rows.

use knn_eval::model::estimator::importances;
use knn_eval::{Float, Model};
use serde_json::{Value, json};

use crate::study::Rows;
use crate::terminal::printable;

/// The text names at most this many columns, and none with less than this fraction.
const NAMED: (usize, f64) = (8, 0.02);

/// Each column's name and its fraction of the distance, from the greatest.
pub struct Importances(Vec<(String, f64)>);

impl Importances {
    /// Takes them from a `model` of these `rows` that has learned its scale, or else learns them.
    pub fn of<T: Float>(rows: &Rows<T>, model: Option<&Model<T>>) -> Option<Self> {
        let fractions = importances(&rows.table, &rows.targets, model).ok()?;
        let mut all = Vec::from_iter(rows.titles.iter().cloned().zip(fractions));
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        Some(Self(all))
    }

    pub fn text(&self) -> Option<String> {
        let named = self.0.iter().take(NAMED.0).filter(|column| column.1 >= NAMED.1);
        let mut parts =
            Vec::from_iter(named.map(|(name, part)| format!("{name} {:.0}%", 100.0 * part)));
        match self.0.len() - parts.len() {
            _ if parts.is_empty() || self.0.len() == 1 => return None,
            0 => {}
            others => parts.push(format!("and {others} more")),
        }
        Some(format!(
            "The columns that matter, by their share of the learned distance:\n{}",
            printable(parts.join(", "))
        ))
    }

    pub fn json(&self) -> Value {
        self.0.iter().map(|(name, part)| json!({ "column": name, "importance": part })).collect()
    }
}
