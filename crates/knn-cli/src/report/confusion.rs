//! A confusion matrix as text, which in a terminal fits 80 columns and leaves out no count.

use std::cmp::Reverse;

use knn_eval::score::ClassScores;
use knn_eval::{Class, Confusion};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::percent;
use crate::terminal::{is_watched, printable, table, table_with};

/// The width of a terminal.
const COLUMNS: usize = 80;
/// A name is broken into lines of this width, so that two names and a count fit side by side.
const WIDEST_NAME: usize = 34;
/// A name up to this width is short enough to head a column of counts.
const WIDEST_KEY: usize = 3;
/// With more classes than this, a matrix is too large to read and the commonest mistakes stand in.
const MOST_CLASSES: usize = 30;
const LISTED_MISTAKES: usize = 10;
const SCORES: [&str; 3] = ["recall", "precision", "f1"];

/// The matrix, or else the commonest mistakes if there are any.
pub fn text(confusion: &Confusion<Class>) -> Option<String> {
    match confusion.classes().len() {
        ..=MOST_CLASSES => Some(matrix(confusion)),
        _ if confusion.errors() == 0 => None,
        _ => Some(format!("The commonest mistakes:\n{}", mistakes(confusion))),
    }
}

/// The plainest layout that fits: with names over the columns, with numbers in their place, or
/// with the counts and the scores apart.
fn matrix(confusion: &Confusion<Class>) -> String {
    let names = Vec::from_iter(confusion.classes().iter().map(printable));
    let plain = with_scores(confusion, &names, &names);
    if !is_watched() || fits(&plain) {
        return plain;
    }
    if names.iter().all(|name| name.width() <= WIDEST_KEY) {
        return counts(confusion, &names) + "\n\n" + &scores(confusion, None);
    }
    let numbers = Vec::from_iter((1..=names.len()).map(|number| number.to_string()));
    let labels = numbers.iter().zip(&names).map(|(number, name)| format!("{number}: {name}"));
    let numbered = with_scores(confusion, &Vec::from_iter(labels), &numbers);
    if fits(&numbered) {
        return numbered;
    }
    counts(confusion, &numbers) + "\n\n" + &scores(confusion, Some(&numbers))
}

fn fits(text: &str) -> bool {
    text.lines().all(|line| line.width() <= COLUMNS)
}

/// One table of the counts and the scores, with `labels` beside it and `headings` over it.
fn with_scores(confusion: &Confusion<Class>, labels: &[String], headings: &[String]) -> String {
    let mut rows =
        vec![[&["true / predicted".into()], headings, &SCORES.map(String::from)].concat()];
    for ((label, counts), class) in labels.iter().zip(confusion.matrix()).zip(confusion.per_class())
    {
        let counts = counts.iter().map(usize::to_string);
        rows.push([label.clone()].into_iter().chain(counts).chain(percentages(class)).collect());
    }
    table(&rows)
}

/// The counts alone, packed closely under short `keys`. The right answers are the widest counts,
/// and the table of scores has them too, so they are the first to give way.
fn counts(confusion: &Confusion<Class>, keys: &[String]) -> String {
    let cell = |&count: &usize| if count == 0 { "·".into() } else { count.to_string() };
    let mut cells: Vec<Vec<String>> =
        confusion.matrix().map(|counts| counts.iter().map(cell).collect()).collect();
    let caption = "Each line is a true class, and each column a predicted one.";
    if let [whole] = &blocks(keys, &cells)[..] {
        return format!("{caption}\n{whole}");
    }
    for (class, line) in cells.iter_mut().enumerate() {
        line[class] = "=".into();
    }
    let blocks = blocks(keys, &cells).join("\n\n");
    format!("{caption}\nThe right answers, marked =, are counted in the table below.\n{blocks}")
}

/// A square of `cells`, cut into as few blocks of whole columns as fit.
fn blocks(keys: &[String], cells: &[Vec<String>]) -> Vec<String> {
    let sides = align([""].into_iter().chain(keys.iter().map(String::as_str)));
    let mut blocks = Vec::new();
    let mut lines = sides.clone();
    for (at, key) in keys.iter().enumerate() {
        let column = align([key.as_str()].into_iter().chain(cells.iter().map(|line| &*line[at])));
        if lines[0].width() + 1 + column[0].width() > COLUMNS {
            blocks.push(lines.join("\n"));
            lines.clone_from(&sides);
        }
        for (line, cell) in lines.iter_mut().zip(column) {
            *line += &format!(" {cell}");
        }
    }
    blocks.push(lines.join("\n"));
    blocks
}

/// Pads a column's cells on the left, to one width.
fn align<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
    let width = cells.clone().map(UnicodeWidthStr::width).max().unwrap_or(0);
    cells.map(|cell| " ".repeat(width - cell.width()) + cell).collect()
}

/// Each class's right answers and scores, after any of the `numbers` that stand for the names.
fn scores(confusion: &Confusion<Class>, numbers: Option<&[String]>) -> String {
    let heading = numbers.map(|_| "#").into_iter().chain(["class", "right"]).chain(SCORES);
    let mut rows = vec![Vec::from_iter(heading.map(String::from))];
    for (at, (name, class)) in confusion.classes().iter().zip(confusion.per_class()).enumerate() {
        let mut row = Vec::from_iter(numbers.map(|numbers| numbers[at].clone()));
        row.extend([name.to_string(), class.right.to_string()]);
        row.extend(percentages(class));
        rows.extend(wrap(&row));
    }
    if numbers.is_some() { table_with(&rows, |column| column == 1) } else { table(&rows) }
}

fn percentages(class: ClassScores) -> [String; 3] {
    [class.recall(), class.precision(), class.f1()].map(|score| score.map_or("-".into(), percent))
}

fn mistakes(confusion: &Confusion<Class>) -> String {
    let mut cells: Vec<_> = confusion.cells().filter(|cell| cell.0 != cell.1).collect();
    cells.sort_by_key(|&(_, _, rows)| Reverse(rows));
    let mut rows = vec![Vec::from(["true", "predicted", "rows"].map(String::from))];
    for (truth, predicted, count) in cells.into_iter().take(LISTED_MISTAKES) {
        rows.extend(wrap(&[truth.to_string(), predicted.to_string(), count.to_string()]));
    }
    table_with(&rows, |column| column < 2)
}

/// In a terminal, carries the rest of any long cell of a table's row over to further rows.
fn wrap(row: &[String]) -> Vec<Vec<String>> {
    if !is_watched() {
        return vec![row.to_vec()];
    }
    let mut rows = vec![vec![String::new(); row.len()]];
    for (column, cell) in row.iter().enumerate() {
        let mut line = 0;
        for character in printable(cell).chars() {
            if rows[line][column].width() + character.width().unwrap_or(0) > WIDEST_NAME {
                line += 1;
                rows.resize(rows.len().max(line + 1), vec![String::new(); row.len()]);
            }
            rows[line][column].push(character);
        }
    }
    rows
}
