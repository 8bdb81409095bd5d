//! The roles that a user gives to columns.

use std::path::PathBuf;

use knn_model::Task;
use knn_model::table::Tokens;

use super::names::Names;
use super::role::Role;
use crate::error::{Error, Problem};
use crate::read::options::ReadOptions;
use crate::table::Table;
use crate::table::declared::{Kind, Part, is_index_name};
use crate::table::origin::Origin;

/// The roles that a user gives a table's columns. The others get theirs by their cells.
///
/// A column is given by its name or, failing that, its number from 1. An entry of a list may hold
/// several, between commas.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Where the labels are.
    pub label: LabelSource,
    /// What they are. By default text is classes, and so are whole numbers that have at most 20
    /// values or a name such as `class`.
    pub task: Option<Task>,
    /// The features, in this order. If there are none, any column without a role may be one.
    pub features: Vec<String>,
    /// Columns of text that are the only features, between commas, and the tokens by which they are
    /// compared. The cells of a row count as one text.
    pub text: Option<(String, Tokens)>,
    /// Columns that are not features.
    pub ignore: Vec<String>,
    /// Features that are categories, whatever they hold.
    pub categories: Vec<String>,
    /// Whether a table without labels has categories among its features, as one with labels does.
    pub mixed: bool,
    /// The column whose values keep rows together in a split, or in a look-up.
    pub group: Option<String>,
    /// The column of row weights.
    pub weight: Option<String>,
    /// The column of dates or numbers that puts the rows in order of time. It is no feature, unless
    /// `features` names it.
    pub time: Option<String>,
    /// The column of each query's radius in a look-up. It is no feature, and need not be there.
    pub radii: Option<String>,
    /// Values that stand for a missing cell, besides the usual ones such as `NA`. An entry may hold
    /// several, between commas. -999 and -9999 count too in a column that is nowhere near them,
    /// unless an entry is empty.
    pub missing: Vec<String>,
}

impl Selection {
    /// Whether it takes each column of an array for a feature, with its numbers as they are.
    pub(crate) fn is_plain(&self) -> bool {
        let lists = [&self.features, &self.ignore, &self.categories, &self.missing];
        let columns = [&self.group, &self.weight, &self.time, &self.radii];
        lists.iter().all(|list| list.is_empty())
            && columns.iter().all(|column| column.is_none())
            && matches!(self.label, LabelSource::None)
            && self.text.is_none()
            && !self.mixed
    }
}

/// Where a table's labels are.
#[derive(Clone, Debug, Default)]
pub enum LabelSource {
    /// It has none: it is to be searched, so its features are numbers alone unless the selection is
    /// [`mixed`](Selection::mixed).
    #[default]
    None,
    /// In the columns that the file declares as its class, or else in the last one that is no list.
    Last,
    /// In these columns.
    Columns(Vec<String>),
    /// In a file of one column, which is read with these options' encoding.
    File(PathBuf, ReadOptions),
}

/// A selection whose names have been looked up in a table's header.
pub(crate) struct Given {
    /// A feature that was named is a `Number` here, until its cells are looked at.
    pub roles: Vec<Option<Role>>,
    pub labels: Vec<usize>,
    pub chosen: Vec<usize>,
    pub time: Option<usize>,
    /// The task, if the user or the labels' declared types settle it.
    pub task: Option<Task>,
}

impl Given {
    pub fn new(table: &Table, selection: &Selection) -> Result<Self, Error> {
        let (names, width) = (Names::new(&table.origin), table.width());
        let one = |name: &Option<String>| name.as_ref().map(|name| names.find(name)).transpose();
        let mut labels = match &selection.label {
            LabelSource::Last => default_labels(&table.origin),
            LabelSource::Columns(lists) => names.lists(lists)?,
            LabelSource::None | LabelSource::File(..) => Vec::new(),
        };
        if labels.is_empty() && matches!(selection.label, LabelSource::Columns(_)) {
            return Err(table.origin.error(Problem::NoLabels));
        }
        let mut roles = vec![None; width];
        // Gives these columns a role, and returns them without repeats.
        let mut give = |columns: Vec<usize>, second: Role| {
            let mut fresh = Vec::new();
            for column in columns {
                match roles[column].replace(second) {
                    None => fresh.push(column),
                    Some(first) if first == second => {}
                    Some(first) => {
                        let problem =
                            Problem::TwoRoles { first: first.noun(), second: second.noun() };
                        return Err(table.origin.column_error(column, problem));
                    }
                }
            }
            Ok(fresh)
        };
        labels = give(labels, Role::Label)?;
        give(Vec::from_iter(one(&selection.group)?), Role::Group)?;
        give(Vec::from_iter(one(&selection.weight)?), Role::Weight)?;
        let text = selection
            .text
            .as_ref()
            .map(|(list, _)| names.lists(std::slice::from_ref(list)))
            .transpose()?;
        let pairs = (0..width).find(|&column| table.origin.has_pairs(column));
        give(Vec::from_iter(pairs), Role::Sparse)?;
        let chosen = match text {
            Some(_) if !selection.features.is_empty() => {
                return Err(table.origin.error(Problem::BesideText));
            }
            // Each different text is kept once, as a category is.
            Some(columns) => give(columns, Role::Category)?,
            None => give(names.lists(&selection.features)?, Role::Number)?,
        };

        let time = one(&selection.time)?;
        if let Some(column) = time {
            roles[column].get_or_insert(Role::Time);
        }
        let unchosen = if chosen.is_empty() { Vec::new() } else { (0..width).collect() };
        for column in names.lists(&selection.ignore)?.into_iter().chain(unchosen) {
            roles[column].get_or_insert(Role::Ignored);
        }
        for column in names.lists(&selection.categories)? {
            if matches!(roles[column], None | Some(Role::Number)) {
                roles[column] = Some(Role::Category);
            }
        }
        // Of the file's own wishes, those count that the user's have left room for.
        let has_labels = !matches!(selection.label, LabelSource::None);
        let weight = table.origin.playing(Part::Weight).next();
        let weight = weight.filter(|_| has_labels && selection.weight.is_none());
        for (column, role) in roles.iter_mut().enumerate().filter(|(_, role)| role.is_none()) {
            *role = match table.origin.declared(column).part {
                Some(Part::Name) => Some(Role::Identifier),
                Some(Part::Weight) if weight == Some(column) => Some(Role::Weight),
                Some(Part::Label) if has_labels => None,
                Some(_) => Some(Role::Ignored),
                None => None,
            };
        }
        let task = selection.task.or_else(|| declared_task(&table.origin, &labels));
        Ok(Self { roles, labels, chosen, time, task })
    }
}

fn default_labels(origin: &Origin) -> Vec<usize> {
    let declared = Vec::from_iter(origin.playing(Part::Label));
    if !declared.is_empty() {
        return declared;
    }
    let may_be_label = |&column: &usize| {
        let declared = origin.declared(column);
        declared.kind != Some(Kind::Element)
            && !declared.is_unread()
            && !origin.name(column).is_some_and(is_index_name)
            && (declared.part.is_none() || declared.part == Some(Part::Aside) && !origin.is_table)
    };
    vec![(0..origin.width).rfind(may_be_label).unwrap_or(origin.width - 1)]
}

fn declared_task(origin: &Origin, labels: &[usize]) -> Option<Task> {
    let task = |&column: &usize| match origin.declared(column).kind? {
        Kind::Number => Some(Task::Regress),
        Kind::Category => Some(Task::Classify),
        _ => None,
    };
    let first = task(labels.first()?)?;
    labels.iter().all(|column| task(column) == Some(first)).then_some(first)
}
