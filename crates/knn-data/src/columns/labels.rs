//! Reads columns as classes or as numbers to predict.

use knn_model::{Class, Targets, Task};
use rustc_hash::FxHashSet;

use super::cleaning::Usage;
use super::role::Role;
use super::spelling::{folded, names_classes, names_scale};
use crate::error::{Error, Problem, quoted};
use crate::table::amount::Amount;
use crate::table::cell::{Cell, key};
use crate::table::statistics::{FEW, Levels};
use crate::table::{Table, pairs};

/// Messages list this many classes at most.
const LISTED: usize = 3;
/// Fewer classes than this are as well predicted by a vote, even if they have an order.
const FEWEST_STEPS: usize = 5;
/// A first impression of a column is formed from at most this many rows.
const SAMPLE: usize = 500;

/// How to clean a label's column. Classes such as `10%` or `1,000` keep their spelling, so this
/// foresees what [`Labels::task`] will say.
pub(super) fn usage(table: &Table, column: usize, task: Option<Task>) -> Usage {
    let is_whole = |(word, _)| Amount::parse_either(word).is_none_or(|a| a.value.fract() == 0.0);
    let values = || table.levels(column).list.iter().map(|level| level.packed);
    let keeps_words = || match task {
        Some(task) => task == Task::Classify,
        None => {
            (is_named(table, column) || table.levels(column).list.len() <= FEW)
                && table.word_levels(column).all(is_whole)
                && values().all(|cell| cell.is_nan() || cell.fract() == 0.0)
        }
    };
    let has_words = table.tallies()[column].words > 0;
    if has_words && keeps_words() { Usage::Codes } else { Usage::Values }
}

/// Whether a label is known for classes, however many values it has. Usually its name tells. LIBSVM
/// has no names, but numbers its classes from 0 or 1, in an order that no feature follows.
fn is_named(table: &Table, column: usize) -> bool {
    /// Only so many of a LIBSVM file's first features are compared with its label.
    const COMPARED: u32 = 32;
    let Some(features) = (0..table.width()).find(|&at| table.origin.has_pairs(at)) else {
        return table.origin.name(column).is_some_and(names_classes);
    };
    let (tally, rows) = (table.tallies()[column], table.rows());
    let mut sample = vec![Vec::new(); COMPARED as usize];
    for row in (0..rows).step_by(rows.div_ceil(SAMPLE).max(1)) {
        let cell = table.words.word(table.packed(row, features)).unwrap_or_default();
        for (index, value) in pairs::parse(cell).flatten().filter(|pair| pair.0 < COMPARED) {
            sample[index as usize].push([value, table.packed(row, column)]);
        }
    }
    let follows =
        |pairs: Vec<[f64; 2]>| pairs.len() > FEW && correlation(pairs.into_iter()).abs() > 0.5;
    (tally.low == 0.0 || tally.low == 1.0)
        && table.levels(column).list.len() as f64 > tally.high - tally.low
        && !sample.into_iter().any(follows)
}

/// Removes the rows that have no label from `data`, and returns how many there were. The labels are
/// in these columns of the table `apart` if there is one, and otherwise of `data`.
pub(super) fn remove_unlabelled(
    data: &mut Table,
    apart: Option<&mut Table>,
    columns: &[usize],
) -> Result<usize, Error> {
    let table = apart.as_deref().unwrap_or(data);
    let lacks = |row| columns.iter().any(|&column| table.cell(row, column) == Cell::Missing);
    let has_missing = columns.iter().any(|&column| table.tallies()[column].missing > 0);
    let unlabelled: Vec<_> = (0..table.rows()).filter(|&row| has_missing && lacks(row)).collect();
    if unlabelled.len() == table.rows() {
        return Err(table.origin.column_error(columns[0], Problem::Unlabelled));
    }
    apart.into_iter().chain([data]).for_each(|table| table.remove(&unlabelled));
    Ok(unlabelled.len())
}

/// Columns of a table that are labels.
pub(crate) struct Labels<'a> {
    pub table: &'a Table,
    pub columns: &'a [usize],
}

impl Labels<'_> {
    /// Text is classes, and so are whole numbers that have at most 20 values or a name such as
    /// `class`. A few words among other numbers are taken for mistakes, which
    /// [`targets`](Self::targets) points out.
    pub fn task(&self) -> Task {
        let has_classes = |&column: &usize| {
            let table = self.table;
            let is_named = is_named(table, column);
            let are_codes = |numbers: &mut dyn Iterator<Item = f64>| {
                let mut seen = FxHashSet::default();
                numbers.filter(|packed| !packed.is_nan()).all(|number| {
                    seen.insert(key(number));
                    number.fract() == 0.0 && (is_named || seen.len() <= FEW)
                })
            };
            // The first rows spare most regressions the work of listing all their values.
            2 * table.number_count(column) < table.rows()
                || are_codes(&mut table.column(column).take(SAMPLE))
                    && are_codes(&mut table.levels(column).list.iter().map(|level| level.packed))
        };
        if self.columns.iter().all(has_classes) { Task::Classify } else { Task::Regress }
    }

    /// The labels, none of which is missing.
    pub fn targets(&self, task: Task, warnings: &mut Vec<String>) -> Result<Targets, Error> {
        let origin = &self.table.origin;
        let refused = |error| origin.error(Problem::Refused(error));
        let mut parts = Vec::new();
        for &column in self.columns {
            let part = match task {
                Task::Regress => Targets::numbers(self.numbers(column)?),
                Task::Classify => {
                    let levels = self.table.exact_levels(column)?;
                    warnings.extend(self.table.misspelling(column));
                    warnings.extend(self.lone_classes(levels));
                    warnings.extend(self.only_class(levels, column));
                    let codes = self.table.column(column).filter_map(|cell| levels.position(cell));
                    let classes = levels.list.iter().map(|level| self.table.class(level));
                    Targets::codes(&Vec::from_iter(codes), classes.collect())
                }
            };
            parts.push(part.map_err(refused)?.named(&origin.title(column)));
        }
        Targets::stack(&parts).map_err(refused)
    }

    fn numbers(&self, column: usize) -> Result<Vec<f64>, Error> {
        let limit = Targets::LIMIT;
        let number = |row| {
            let problem = match self.table.cell(row, column) {
                Cell::Number(value) if value.abs() <= limit => return Ok(value),
                Cell::Number(value) if value.is_finite() => Problem::TooLarge { value, limit },
                Cell::Number(value) => Problem::NotFinite { value },
                Cell::Word(word) => Problem::NotATarget { word: word.to_owned() },
                Cell::Missing => Problem::Missing,
            };
            Err(self.table.origin.cell_error(row, column, problem))
        };
        (0..self.table.rows()).map(number).collect()
    }

    /// A column of remarks, taken for the label, would be predicted perfectly.
    fn only_class(&self, levels: &Levels, column: usize) -> Option<String> {
        let [only] = &levels.list[..] else { return None };
        let place = self.table.origin.place(None, Some(column));
        let class = quoted(&self.table.class(only).to_string());
        Some(format!("{place}: every label is {class}, so there is nothing to predict"))
    }

    /// A misspelt class is often one with a single row.
    fn lone_classes(&self, levels: &Levels) -> Option<String> {
        let origin = &self.table.origin;
        let mut lone = levels.list.iter().filter(|level| level.rows == 1);
        let first = lone.next()?;
        let place = origin.row_place(first.first_row, None);
        let more = match lone.count() {
            0 => String::new(),
            1 => ", and one more class has only one row".into(),
            count => format!(", and {count} more classes have only one row"),
        };
        let class = quoted(&self.table.class(first).to_string());
        Some(format!("{place}: no other row has the class {class}{more}"))
    }
}

/// Suggests regression where the classes are whole numbers that behave like a scale. They do if
/// they have a name such as `grade`, if most rows have one near the middle, or if they rise or fall
/// with a feature.
pub(super) fn scale(table: &Table, targets: &Targets, roles: &[Role]) -> Option<String> {
    let number = |class: &Class| match *class {
        Class::Number(number) => Some(number),
        Class::Word(_) => None,
    };
    let steps: Vec<f64> = targets.labels(0).iter().map(number).collect::<Option<_>>()?;
    let name = targets.name(0)?;
    if targets.width() > 1 || steps.len() < FEWEST_STEPS || names_classes(name) {
        return None;
    }
    let (low, high, rows) = (steps[0], steps[steps.len() - 1], table.rows());
    let label = |row: usize| steps[targets.codes_in(0)[row] as usize];
    let third = (high - low) / 3.0;
    let middling = (0..rows).filter(|&row| (low + third..=high - third).contains(&label(row)));
    let follows = |column: usize| {
        let sample = (0..rows).step_by(rows.div_ceil(SAMPLE));
        let pairs = sample.map(|row| [label(row), table.packed(row, column)]);
        roles[column] == Role::Number && correlation(pairs).abs() > 0.8
    };
    let is_scale =
        names_scale(name) || 2 * middling.count() > rows || (0..table.width()).any(follows);
    is_scale.then(|| {
        let (file, name) = (&table.origin.file, quoted(name));
        format!(
            "{file}: {name} is taken for classes, but looks like a scale from {low} to {high}; \
             if a near miss is better than a far one, give --task regress"
        )
    })
}

/// Pearson's correlation of the pairs in which nothing is missing.
fn correlation(pairs: impl Iterator<Item = [f64; 2]>) -> f64 {
    let pairs: Vec<_> = pairs.filter(|pair| !pair[1].is_nan()).collect();
    let means = [0, 1].map(|i| pairs.iter().map(|pair| pair[i]).sum::<f64>() / pairs.len() as f64);
    let covariance = |i: usize, j: usize| -> f64 {
        pairs.iter().map(|pair| (pair[i] - means[i]) * (pair[j] - means[j])).sum()
    };
    covariance(0, 1) / (covariance(0, 0) * covariance(1, 1)).sqrt()
}

/// Compares a test file's classes with those of training, which was on the file `other`.
pub(crate) fn compare(
    test: &Targets,
    train: &Targets,
    other: &str,
) -> Result<Vec<String>, Problem> {
    let list = |classes: &[&Class]| {
        let shown = classes.iter().take(LISTED).map(|class| quoted(&class.to_string()));
        shown.collect::<Vec<_>>().join(", ") + if classes.len() > LISTED { " and more" } else { "" }
    };
    let mut warnings = Vec::new();
    for column in 0..test.width() {
        let (ours, theirs) = (test.labels(column), train.labels(column));
        let new: Vec<_> = ours.iter().filter(|&ours| theirs.binary_search(ours).is_err()).collect();
        let Some(first) = new.first() else { continue };
        if new.len() == ours.len() {
            // The class that it was meant to be comes first, if there is one.
            let (meant, mut theirs) = (folded(&first.to_string()), Vec::from_iter(theirs));
            theirs.sort_by_cached_key(|class| folded(&class.to_string()) != meant);
            let (ours, theirs, other) = (list(&new), list(&theirs), other.to_owned());
            return Err(Problem::ForeignLabels { ours, theirs, other });
        }
        warnings.push(format!("no row of {other} has the test class {}", list(&new)));
    }
    Ok(warnings)
}
