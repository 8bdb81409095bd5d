//! Predictions as CSV.

use std::io::{self, Write};

use knn_model::{Detail, Predictions, Reason};

use super::{WriteError, push_float, push_text};
use crate::{Float, Model, Queries, Schema, Targets, Task};

/// Text is written once there is this much.
const BUFFER: usize = 1 << 16;
/// The queries that are explained at a time. Each may have every training row as a neighbour.
const EXPLAINED: usize = 256;

/// What to write beside each prediction.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// Columns of the queries to put first, as they are spelt there.
    pub keep: Vec<String>,
    /// Each class's share of the vote, under `probability_CLASS`.
    pub probabilities: bool,
    /// A line for each neighbour, under `query,rank,row,distance,label,share`.
    pub explain: bool,
}

/// Writes a `prediction` for each of `queries`, in order, and returns warnings about them. A row with
/// no answer has empty cells. `progress` hears what share of the queries is done.
pub fn write_predictions<T: Float>(
    model: &Model<T>,
    mut queries: Queries,
    extras: &Extras,
    out: &mut dyn Write,
    progress: &dyn Fn(f64),
) -> Result<Vec<String>, WriteError> {
    queries.mirror(&extras.keep)?;
    let lines = Lines::new(model.targets(), extras, model.schema());
    let detail = if extras.probabilities { Detail::Shares } else { Detail::Answers };
    let (mut text, mut line) = (lines.header(&queries.kept), Vec::new());
    let (mut query, mut unanswered, kept) = (0, 0, queries.kept.len());
    let (mut new_category, mut totals) = (None, None);

    while let Some(mut batch) = queries.batch()? {
        new_category = new_category.or_else(|| queries.features.new_category(&batch));
        totals = batch.totals(&model.schema().columns).map(|totals| totals.to_string());
        let spellings = std::mem::take(&mut batch.spellings);
        let (rows, places) = queries.features.table::<T>(batch)?;
        let refused = |error| places.locate(error);
        let (mut row, mut reasons) = (0, Vec::new().into_iter());
        for block in model.predict_blocks(&rows, detail).map_err(refused)? {
            let block = block.map_err(refused)?;
            for at in 0..block.len() {
                line.clear();
                lines.prediction(&mut line, &spellings[row * kept..][..kept], &block, at);
                if extras.explain {
                    if reasons.len() == 0 {
                        let next = Vec::from_iter(row..rows.len().min(row + EXPLAINED));
                        let explained = rows.select(&next).and_then(|next| model.explain(&next));
                        reasons = explained.map_err(refused)?.into_iter();
                    }
                    lines.reasons::<T>(
                        &mut text,
                        &line,
                        query,
                        &reasons.next().unwrap_or_default(),
                    );
                } else {
                    // A line with nothing on it would be skipped as blank.
                    text.extend(if line.len() > 1 { &line[..line.len() - 1] } else { b"\"\"" });
                    text.push(b'\n');
                }
                (row, query) = (row + 1, query + 1);
                if text.len() >= BUFFER {
                    out.write_all(text.drain(..).as_slice())?;
                }
            }
            unanswered += block.unanswered();
            progress(queries.done(row as f64 / rows.len() as f64));
        }
    }
    out.write_all(&text)?;
    out.flush()?;
    let lonely = format!("{unanswered} row(s) have no neighbours, and so no answer");
    Ok(new_category.into_iter().chain(totals).chain((unanswered > 0).then_some(lonely)).collect())
}

/// Writes the `row`, true `label` and `prediction` of each row that was tested. `schema` is that of
/// the file that they came from.
pub fn write_tested(
    rows: &[usize],
    (truths, predictions): (&Targets, &Predictions),
    schema: &Schema,
    out: &mut dyn Write,
) -> io::Result<()> {
    let extras = Extras::default();
    let (lines, columns) = (Lines::new(truths, &extras, schema), 0..truths.width());
    let labels = columns.clone().map(|column| lines.name("label", column));
    let mut text = lines.header(&Vec::from_iter(["row".into()].into_iter().chain(labels)));
    for (at, &row) in rows.iter().enumerate() {
        write!(text, "{},", lines.file_row(row))?;
        for column in columns.clone() {
            lines.value(&mut text, truths.values(column).get(at).copied(), column);
        }
        lines.prediction(&mut text, &[], predictions, at);
        text.pop();
        text.push(b'\n');
    }
    out.write_all(&text)
}

/// Formats fields, each with a comma after it.
struct Lines<'a> {
    targets: &'a Targets,
    extras: &'a Extras,
    /// Each label column's classes as fields.
    classes: Vec<Vec<Vec<u8>>>,
    /// For each row of the training file that had no label, the rows with one above it.
    gaps: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn new(targets: &'a Targets, extras: &'a Extras, schema: &Schema) -> Self {
        let skipped = schema.source.as_ref().map_or(&[][..], |source| &source.skipped);
        let field = |class: &crate::Class| {
            let mut field = Vec::new();
            push_text(&mut field, &class.to_string());
            field
        };
        let classes = (0..targets.width()).map(|at| targets.labels(at).iter().map(field).collect());
        let gaps = skipped.iter().enumerate().map(|(at, row)| row.saturating_sub(at)).collect();
        Self { targets, extras, classes: classes.collect(), gaps }
    }

    /// Among several labels, a heading says which it is about.
    fn name(&self, stem: &str, column: usize) -> String {
        match (self.targets.width(), self.targets.name(column)) {
            (1, _) => stem.to_owned(),
            (_, Some(name)) => format!("{stem}_{name}"),
            (_, None) => format!("{stem}_{}", column + 1),
        }
    }

    fn header(&self, kept: &[String]) -> Vec<u8> {
        let (targets, columns) = (self.targets, 0..self.targets.width());
        let of = |stem, column| self.name(stem, column);
        let mut names = kept.to_vec();
        names.extend(columns.clone().map(|column| of("prediction", column)));
        for column in columns.clone().filter(|_| self.extras.probabilities) {
            let stem = of("probability", column);
            names.extend(targets.labels(column).iter().map(|class| format!("{stem}_{class}")));
        }
        if self.extras.explain {
            names.extend(["query", "rank", "row", "distance"].map(String::from));
            names.extend(columns.map(|column| of("label", column)).chain(["share".into()]));
        }
        let mut text = Vec::new();
        for (at, name) in names.iter().enumerate() {
            push_text(&mut text, name);
            text.push(if at + 1 < names.len() { b',' } else { b'\n' });
        }
        text
    }

    fn prediction(&self, line: &mut Vec<u8>, kept: &[String], block: &Predictions, at: usize) {
        for field in kept {
            push_text(line, field);
            line.push(b',');
        }
        (0..block.width()).for_each(|column| self.value(line, block.number(at, column), column));
        for (column, classes) in self.classes.iter().enumerate() {
            let mut shares = block.shares(at, column).iter().peekable();
            let answered = shares.len() > 0;
            for code in (0..classes.len() as u32).take_while(|_| self.extras.probabilities) {
                match shares.next_if(|share| share.0 == code) {
                    Some(&(_, share)) => push_float::<f64>(line, share),
                    None if answered => line.extend(b"0.0"),
                    None => {}
                }
                line.push(b',');
            }
        }
    }

    fn reasons<T: Float>(&self, text: &mut Vec<u8>, start: &[u8], query: usize, all: &[Reason]) {
        if all.is_empty() {
            text.extend(start);
            text.extend(format!("{query},,,,{}\n", ",".repeat(self.targets.width())).bytes());
        }
        for (reason, rank) in all.iter().zip(1..) {
            text.extend(start);
            for number in [query, rank, self.file_row(reason.row)] {
                text.extend(itoa::Buffer::new().format(number).bytes().chain([b',']));
            }
            push_float::<T>(text, reason.distance);
            text.push(b',');
            for column in 0..self.targets.width() {
                self.value(text, self.targets.values(column).get(reason.row).copied(), column);
            }
            push_float::<f64>(text, reason.share);
            text.push(b'\n');
        }
    }

    fn file_row(&self, row: usize) -> usize {
        row + self.gaps.partition_point(|&above| above <= row)
    }

    fn value(&self, line: &mut Vec<u8>, value: Option<f64>, column: usize) {
        match (value, self.targets.task()) {
            (Some(code), Task::Classify) => {
                line.extend(
                    self.classes
                        .get(column)
                        .and_then(|all| all.get(code as usize))
                        .into_iter()
                        .flatten(),
                );
            }
            (Some(number), Task::Regress) => push_float::<f64>(line, number),
            (None, _) => {}
        }
        line.push(b',');
    }
}
