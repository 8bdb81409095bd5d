//! Predictions with their neighbours, laid out for a person to read.

use knn_data::write::Answer;
use knn_eval::{Average, Float, Model, ModelError, Table, Value};

use crate::report::{label, percent, significant};
use crate::terminal::{printable, table_with};

/// The columns whose values are shown: those that do most to make the neighbours near.
const SHOWN: usize = 4;
/// The columns that are named for each neighbour.
const NAMED: usize = 2;
/// The neighbours that are listed. Many more can be tied.
const LISTED: usize = 20;

/// One query's prediction, and a table of its values above those of its neighbours.
pub fn describe<T: Float>(model: &Model<T>, query: &Answer<'_, T>) -> Result<String, ModelError> {
    let kept =
        query.kept_names.iter().zip(query.kept).map(|(name, text)| format!(", {name} {text}"));
    let heading = format!("Query {}{}", query.number, String::from_iter(kept));
    if query.reasons.is_empty() {
        return Ok(printable(format!("{heading}: no answer")));
    }
    let listed = &query.reasons[..query.reasons.len().min(LISTED)];
    let rows = Vec::from_iter(listed.iter().map(|reason| reason.row));
    let features = query.features.0.select(&[query.features.1])?;
    let closeness = model.closeness(&features, &rows)?.unwrap_or_default();
    let names = Vec::from_iter(model.schema().columns.iter().zip(1..).map(|(column, number)| {
        column.name.clone().unwrap_or_else(|| format!("feature {number}"))
    }));
    let overall =
        |column: usize| closeness.iter().zip(listed).map(|(all, at)| all[column] * at.share).sum();
    let records = model.records();
    let mut shown = most(&Vec::from_iter((0..names.len()).map(overall)));
    shown.truncate(if records.is_some() { SHOWN } else { 0 });
    let identifiers = records.and_then(|records| records.identifiers.as_ref());

    let first = identifiers.map_or("row", |(name, _)| name).to_owned();
    let is_adjusted = model.params().get_average() == Average::Linear;
    let mut lines = vec![vec![first, label(model.targets()), "share".into(), "distance".into()]];
    lines[0].extend(is_adjusted.then(|| "adjusted".into()));
    lines[0].extend(shown.iter().map(|&column| names[column].clone()));
    lines[0].extend((!closeness.is_empty()).then(|| "near in".into()));
    if !shown.is_empty() {
        let row = features.aligned_to(model.schema())?;
        lines.push(["the query", "", "", ""].map(String::from).into());
        lines[1].extend(is_adjusted.then(String::new));
        lines[1].extend(shown.iter().map(|&column| cell(&row, 0, column)));
    }
    for (at, reason) in listed.iter().enumerate() {
        let number = || model.schema().file_row(reason.row).to_string();
        let name = identifiers.map_or_else(number, |(_, all)| all[reason.row].clone());
        let target =
            values(model.targets().width(), |column| model.targets().get(reason.row, column));
        let mut line = vec![name, target, percent(reason.share), significant(reason.distance)];
        line.extend(reason.adjusted.map(significant));
        line.extend(
            records.iter().flat_map(|all| shown.iter().map(|&at| cell(&all.table, reason.row, at))),
        );
        line.extend(closeness.get(at).map(|closeness| {
            let near = most(closeness).into_iter().filter(|&column| closeness[column] > 0.0);
            Vec::from_iter(near.take(NAMED).map(|column| &*names[column])).join(", ")
        }));
        lines.push(line);
    }
    let (predictions, position) = query.prediction;
    let answer = values(predictions.width(), |column| predictions.get(position, column));
    let mut text = printable(format!("{heading}: {answer}"));
    for ends in (0..predictions.width()).filter_map(|at| predictions.interval(position, at)) {
        text += &format!(" (from {} to {})", significant(ends[0]), significant(ends[1]));
    }
    if let Some(&(code, given)) = predictions
        .shares(position, 0)
        .iter()
        .find(|pair| Some(pair.0) == predictions.code(position, 0))
    {
        if model.calibration().is_some() {
            let voters =
                query.reasons.iter().filter(|it| model.targets().codes_in(0)[it.row] == code);
            let share =
                percent(voters.map(|reason| reason.share).fold(0.0, |sum, share| sum + share));
            text += &format!(", with {share} of the vote and a probability of {}", percent(given));
        } else {
            text += &format!(", with {} of the vote", percent(given));
        }
    } else if is_adjusted {
        text += ", after adjusting each neighbour for its differences from the query";
        let mean: f64 = query.reasons.iter().filter_map(|it| Some(it.share * it.adjusted?)).sum();
        if predictions.number(position, 0).map(significant) != Some(significant(mean)) {
            text += &format!("; their mean, {}, is beyond the training range", significant(mean));
        }
    }
    text += &format!("\n{}", table_with(&lines, |column| !matches!(column, 2 | 3)));
    if query.reasons.len() > LISTED {
        text += &format!("\nand {} more neighbours", query.reasons.len() - LISTED);
    }
    Ok(text)
}

/// The positions of `values`, from that of the greatest.
fn most(values: &[f64]) -> Vec<usize> {
    let mut positions = Vec::from_iter(0..values.len());
    positions.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    positions
}

fn values<'a>(columns: usize, value: impl Fn(usize) -> Option<Value<'a>>) -> String {
    let shown = |value| match value {
        Value::Number(number) if number.to_string().len() > 8 => significant(number),
        value => value.to_string(),
    };
    Vec::from_iter((0..columns).filter_map(value).map(shown)).join(", ")
}

fn cell<T: Float>(table: &Table<T>, row: usize, column: usize) -> String {
    match (table.row(row)[column], &table.schema().columns[column].categories) {
        (value, _) if value.to_f64().is_nan() => "missing".into(),
        (code, Some(categories)) => categories[code.to_f64() as usize].to_string(),
        (number, None) => values(1, |_| Some(Value::Number(number.to_f64()))),
    }
}
