//! Predictions as CSV.

use std::io::{self, Write};

use knn_model::predict::Reason;
use knn_model::table::Schema;
use knn_model::{Average, Float, Model, Predictions, Targets};

use super::answers::{Extras, each_answer};
use super::{Escaping, WriteError, push_float, write_if_full};
use crate::columns::queries::Queries;

/// Writes a `prediction` for each of `queries`, in order, and returns warnings about them. A row with
/// no answer has empty cells. `progress` is told what fraction of the queries is done.
pub fn write_predictions<T: Float>(
    model: &Model<T>,
    mut queries: Queries,
    extras: &Extras,
    out: &mut dyn Write,
    progress: impl Fn(f64) + Send + Sync + 'static,
) -> Result<Vec<String>, WriteError> {
    queries.mirror(&extras.keep)?;
    let is_adjusted = model.params().get_average() == Average::Linear;
    let lines = Lines { is_adjusted, ..Lines::new(model.targets(), extras, model.schema()) };
    let mut text = extras.escaping.header(&lines.titles(&queries.kept));
    let mut line = Vec::new();
    let warnings = each_answer(model, &mut queries, extras, progress, |answer| {
        line.clear();
        lines.prediction(&mut line, answer.kept, answer.prediction.0, answer.prediction.1);
        if extras.explain {
            lines.reasons::<T>(&mut text, &line, answer.number, answer.reasons);
        } else {
            // A line with nothing on it would be skipped as blank.
            text.extend(if line.len() > 1 { &line[..line.len() - 1] } else { b"\"\"" });
            text.push(b'\n');
        }
        Ok(write_if_full(&mut text, out)?)
    })?;
    out.write_all(&text)?;
    out.flush()?;
    Ok(warnings)
}

/// Writes the `row`, true `label` and `prediction` of each row that was tested, and then each class's
/// share of the vote under `probability_CLASS`. `schema` is that of the file that they came from.
///
/// With more than 100 classes nearly all of those shares would be zeros, so there are only two:
/// `label_probability` for the true class, and `prediction_probability` for the predicted one.
pub fn write_tested(
    rows: &[usize],
    tested: (&Targets, &Predictions),
    schema: &Schema,
    out: &mut dyn Write,
) -> io::Result<()> {
    write_tested_with(rows, tested, schema, Escaping::default(), out)
}

/// Does what [`write_tested`] does, with a choice of how the classes are written.
pub fn write_tested_with(
    rows: &[usize],
    (truths, predictions): (&Targets, &Predictions),
    schema: &Schema,
    escaping: Escaping,
    out: &mut dyn Write,
) -> io::Result<()> {
    const MOST_CLASSES: usize = 100;
    let columns = 0..truths.width();
    let has_few_classes = columns.clone().all(|column| truths.labels(column).len() <= MOST_CLASSES);
    let extras = Extras { probabilities: has_few_classes, escaping, ..Extras::default() };
    let lines = Lines::new(truths, &extras, schema);
    let abridged = if has_few_classes { 0..0 } else { columns.clone() };

    let labels = columns.clone().map(|column| lines.name("label", column));
    let mut titles = lines.titles(&Vec::from_iter(["row".into()].into_iter().chain(labels)));
    for column in abridged.clone() {
        titles.extend(
            ["label_probability", "prediction_probability"].map(|stem| lines.name(stem, column)),
        );
    }
    let mut text = extras.escaping.header(&titles);
    for (at, &row) in rows.iter().enumerate() {
        write!(text, "{},", schema.file_row(row))?;
        for column in columns.clone() {
            lines.target(&mut text, at, column);
        }
        lines.prediction(&mut text, &[], predictions, at);
        for column in abridged.clone() {
            let shares = predictions.shares(at, column);
            for code in [Some(truths.codes_in(column)[at]), predictions.code(at, column)] {
                let share = shares.iter().find(|share| Some(share.0) == code);
                let share = (!shares.is_empty()).then(|| share.map_or(0.0, |share| share.1));
                lines.value(&mut text, None, share, column);
            }
        }
        text.pop();
        text.push(b'\n');
        write_if_full(&mut text, out)?;
    }
    out.write_all(&text)
}

/// Formats fields, each with a comma after it.
struct Lines<'a> {
    targets: &'a Targets,
    extras: &'a Extras,
    /// Each label column's classes as fields, and whether escaping has changed each.
    classes: Vec<Vec<(Vec<u8>, bool)>>,
    schema: &'a Schema,
    /// Whether each neighbour has an adjusted target.
    is_adjusted: bool,
}

impl<'a> Lines<'a> {
    fn new(targets: &'a Targets, extras: &'a Extras, schema: &'a Schema) -> Self {
        let field = |class| extras.escaping.class(class);
        let classes = (0..targets.width()).map(|at| targets.labels(at).iter().map(field).collect());
        Self { targets, extras, classes: classes.collect(), schema, is_adjusted: false }
    }

    /// Among several labels, a heading says which it is about.
    fn name(&self, stem: &str, column: usize) -> String {
        match (self.targets.width(), self.targets.name(column)) {
            (1, _) => stem.to_owned(),
            (_, Some(name)) => format!("{stem}_{name}"),
            (_, None) => format!("{stem}_{}", column + 1),
        }
    }

    fn titles(&self, kept: &[String]) -> Vec<String> {
        let (targets, columns) = (self.targets, 0..self.targets.width());
        let of = |stem, column| self.name(stem, column);
        let mut names = kept.to_vec();
        names.extend(columns.clone().map(|column| of("prediction", column)));
        for column in columns.clone().filter(|_| self.extras.probabilities) {
            let stem = of("probability", column);
            names.extend(targets.labels(column).iter().map(|class| format!("{stem}_{class}")));
        }
        for column in columns.clone().filter(|_| self.extras.interval.is_some()) {
            names.extend([of("lower", column), of("upper", column)]);
        }
        if self.extras.explain {
            names.extend(["query", "rank", "row", "distance"].map(String::from));
            names.extend(columns.map(|column| of("label", column)).chain(["share".into()]));
            names.extend(self.is_adjusted.then(|| "adjusted".into()));
        }
        names
    }

    fn prediction(&self, line: &mut Vec<u8>, kept: &[String], block: &Predictions, at: usize) {
        for field in kept {
            self.extras.escaping.push(line, field);
            line.push(b',');
        }
        for column in 0..block.width() {
            self.value(line, block.code(at, column), block.number(at, column), column);
        }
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
        for column in (0..block.width()).filter(|_| self.extras.interval.is_some()) {
            for end in 0..2 {
                self.value(line, None, block.interval(at, column).map(|ends| ends[end]), column);
            }
        }
    }

    fn reasons<T: Float>(&self, text: &mut Vec<u8>, start: &[u8], query: usize, all: &[Reason]) {
        if all.is_empty() {
            text.extend(start);
            let targets = self.targets.width() + usize::from(self.is_adjusted);
            text.extend(format!("{query},,,,{}\n", ",".repeat(targets)).bytes());
        }
        for (reason, rank) in all.iter().zip(1..) {
            text.extend(start);
            for number in [query, rank, self.schema.file_row(reason.row)] {
                text.extend(itoa::Buffer::new().format(number).bytes().chain([b',']));
            }
            push_float::<T>(text, reason.distance);
            text.push(b',');
            for column in 0..self.targets.width() {
                self.target(text, reason.row, column);
            }
            push_float::<f64>(text, reason.share);
            if let Some(adjusted) = reason.adjusted {
                text.push(b',');
                push_float::<f64>(text, adjusted);
            }
            text.push(b'\n');
        }
    }

    fn target(&self, line: &mut Vec<u8>, row: usize, column: usize) {
        let (codes, numbers) = (self.targets.codes_in(column), self.targets.values(column));
        self.value(line, codes.get(row).copied(), numbers.get(row).copied(), column);
    }

    /// A class, a number or an empty field.
    fn value(&self, line: &mut Vec<u8>, code: Option<u32>, number: Option<f64>, column: usize) {
        if let Some(code) = code {
            let (field, is_changed) = &self.classes[column][code as usize];
            line.extend(field);
            self.extras.escaping.count(*is_changed);
        } else if let Some(number) = number {
            push_float::<f64>(line, number);
        }
        line.push(b',');
    }
}
