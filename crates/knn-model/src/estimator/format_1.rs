//! A model's value as format 1 stored it. Loading converts it, so nothing else knows of that format.

use std::sync::Arc;

use knn_index::BuiltinMetric;
use serde::Deserialize;

use super::save::Stored;
use crate::predict::{Average, ClassWeights, Rule, TiedRows, Ties, Weights};
use crate::prepare::{CategoryEncoding, Fill, Preparation, Scale, Scaler, Slots, Step};
use crate::search::Extent;
use crate::table::{Column, Heading, Schema, Source};

/// The order of fields and variants, at any depth, is the format.
#[derive(Deserialize)]
pub(super) struct Format1 {
    metric: BuiltinMetric,
    scale: Scale,
    extent: Extent,
    weights: Weights,
    ties: Ties,
    class_weights: ClassWeights,
    average: Average,
    /// With only the categories that training had, in the order of their slots.
    columns: Vec<Column>,
    source: Option<OldSource>,
    missing: Vec<Missing>,
    scaler: Option<Scaler>,
    marks: CategoryEncoding,
    headings: Vec<Heading>,
    weighted: bool,
}

#[derive(Deserialize)]
struct OldSource {
    width: usize,
    features: Vec<usize>,
    label: Option<usize>,
    skipped: Vec<usize>,
}

#[derive(Deserialize, PartialEq)]
enum Missing {
    Unknown,
    Median(f64),
    Everywhere,
    Category,
}

impl Format1 {
    /// Format 1 stored the codes of classes as floats. One that is no code becomes too large to be one.
    pub fn codes(floats: &[f64]) -> Vec<u32> {
        let code =
            |&float: &f64| if f64::from(float as u32) == float { float as u32 } else { u32::MAX };
        floats.iter().map(code).collect()
    }
}

impl From<Format1> for Stored {
    fn from(old: Format1) -> Self {
        let mut numbers = 0..;
        let steps = old.columns.iter().zip(&old.missing).map(|(column, missing)| {
            if let Some(seen) = column.categories.clone() {
                return Step::Category(Slots { seen, missing: *missing == Missing::Category });
            }
            let fill = match *missing {
                Missing::Median(median) => Fill::Median(median),
                Missing::Everywhere => Fill::Blank,
                Missing::Unknown | Missing::Category => Fill::Refuse,
            };
            let range = old.scaler.as_ref().zip(numbers.next()).and_then(|(all, at)| all.range(at));
            Step::Number { fill, range }
        });
        let steps = steps.collect();
        let source = old.source.map(|OldSource { width, features, label, skipped }| Source {
            width,
            features,
            label,
            skipped,
            notations: Vec::new(),
        });
        let schema = Arc::new(Schema { columns: old.columns, source });
        Self {
            metric: old.metric,
            scale: old.scale,
            rule: Rule {
                extent: old.extent,
                weights: old.weights,
                ties: old.ties,
                class_weights: old.class_weights,
                average: old.average,
                tied_rows: TiedRows::First,
                threshold: None,
            },
            preparation: Preparation {
                schema,
                steps,
                scaler: old.scaler,
                marks: old.marks,
                learned: None,
                sparse: None,
            },
            headings: old.headings,
            weighted: old.weighted,
            records: None,
        }
    }
}
