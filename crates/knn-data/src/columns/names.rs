//! Finding columns by what users call them.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use super::spelling::{folded, is_same_angle};
use crate::error::{Error, Problem};
use crate::table::declared::element_name;
use crate::table::formula::without_apostrophe;
use crate::table::origin::Origin;
use crate::table::words::composed;

/// Only this many characters of two names are compared, since the cost grows with their square.
const COMPARED: usize = 64;

/// The one of `names` that `mistyped` is most like, if any is close.
///
/// ```
/// # use knn_data::columns::nearest_name;
/// assert_eq!(nearest_name("manhatan", ["euclidean", "manhattan"]), Some("manhattan"));
/// ```
pub fn nearest_name<'a>(
    mistyped: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let start = |name: &str| name.chars().take(COMPARED).collect::<String>().to_lowercase();
    let mistyped = start(mistyped);
    let scored = names.into_iter().map(|name| (strsim::jaro(&mistyped, &start(name)), name));
    let best = scored.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    (best.0 > 0.75).then_some(best.1)
}

/// A name without its letter case and width, the spaces or underscores between its words, and any
/// mark that a writer may have put before it.
pub(super) fn loosely(name: &str) -> String {
    folded(without_apostrophe(name.strip_prefix("# ").unwrap_or(name))).replace([' ', '_'], "")
}

/// A table's columns by name. A name that several share leads to `None`.
pub(crate) struct Names<'a> {
    origin: &'a Origin,
    /// Each is made when it is first needed, since a table may be very wide.
    exact: OnceCell<ByName>,
    loose: OnceCell<ByName>,
}

type ByName = HashMap<String, Option<usize>>;

impl<'a> Names<'a> {
    pub fn new(origin: &'a Origin) -> Self {
        Self { origin, exact: OnceCell::new(), loose: OnceCell::new() }
    }

    /// The columns in these lists. A list is a name, or else names and numbers between commas. The
    /// name of a column of lists stands for all of their elements.
    pub fn lists(&self, lists: &[String]) -> Result<Vec<usize>, Error> {
        let mut columns = Vec::new();
        for list in lists {
            match self.look_up(list) {
                Some(Some(column)) => columns.push(column),
                _ => {
                    for name in list.split(',') {
                        match self.elements(name) {
                            elements if elements.is_empty() => columns.push(self.find(name)?),
                            elements => columns.extend(elements),
                        }
                    }
                }
            }
        }
        Ok(columns)
    }

    /// Those of the columns in these lists that the table has, without repeats, and the names of
    /// the others.
    pub fn some(&self, lists: &[String]) -> Result<(Vec<usize>, Vec<String>), Error> {
        let (mut columns, mut lacking) = (Vec::new(), Vec::new());
        for list in lists {
            let is_whole = self.look_up(list).is_some();
            for name in list.split(|letter| letter == ',' && !is_whole) {
                match self.lists(&[name.to_owned()]) {
                    Ok(found) => columns.extend(found),
                    Err(Error { problem: Problem::NoSuchColumn { name, .. }, .. }) => {
                        lacking.push(name);
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        let mut seen = HashSet::new();
        columns.retain(|&column| seen.insert(column));
        Ok((columns, lacking))
    }

    /// The column that has a first file's column's name. Failing that, it is the only one whose name
    /// differs in no more than how it abbreviates latitude or longitude.
    pub fn counterpart(&self, name: &str) -> Result<usize, Error> {
        self.named(name).or_else(|error| {
            let is_same =
                |&at: &usize| self.origin.name(at).is_some_and(|it| is_same_angle(name, it));
            match Vec::from_iter((0..self.origin.width).filter(is_same))[..] {
                [column] => Ok(column),
                _ => Err(error),
            }
        })
    }

    /// The columns `name[0]`, `name[1]` and so on, unless a column has the name itself.
    fn elements(&self, name: &str) -> Vec<usize> {
        if self.look_up(name).is_some() {
            return Vec::new();
        }
        (0..).map_while(|at| self.look_up(&element_name(name.trim(), at)).flatten()).collect()
    }

    /// The column with this name or, failing that, this number from 1.
    pub fn find(&self, name: &str) -> Result<usize, Error> {
        match name.trim().parse::<usize>() {
            Ok(number @ 1..) if number <= self.origin.width && self.look_up(name).is_none() => {
                Ok(number - 1)
            }
            _ => self.named(name),
        }
    }

    /// The one column with this name, as it is spelt or else loosely.
    pub fn named(&self, name: &str) -> Result<usize, Error> {
        let (origin, found) = (self.origin, self.look_up(name));
        found.flatten().ok_or_else(|| {
            let name = name.trim().to_owned();
            if found.is_some() {
                return origin.error(Problem::AmbiguousColumn { name });
            }
            let names = (0..origin.width).filter_map(|column| origin.name(column));
            let nearest = nearest_name(&name, names).map(str::to_owned);
            let mut columns = origin.list(&Vec::from_iter(0..origin.width));
            if origin.header.is_none() {
                columns += ", and no header";
            }
            origin.error(Problem::NoSuchColumn { name, nearest, columns })
        })
    }

    fn look_up(&self, name: &str) -> Option<Option<usize>> {
        let name = composed(name.trim());
        let find = |known: &OnceCell<ByName>, spell: fn(&str) -> String| {
            known.get_or_init(|| self.index(spell)).get(&spell(&name)).copied()
        };
        find(&self.exact, str::to_owned).or_else(|| find(&self.loose, loosely))
    }

    fn index(&self, spell: fn(&str) -> String) -> ByName {
        let mut columns = ByName::new();
        for (at, name) in self.origin.header.iter().flat_map(|names| names.iter()).enumerate() {
            columns.entry(spell(name)).and_modify(|at| *at = None).or_insert(Some(at));
        }
        columns
    }
}
