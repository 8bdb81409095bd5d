//! Tells which rows and queries share a value. Values are told apart as categories are.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::columns::codes::Meaning;
use crate::table::cell::{Cell, INEXACT, read_field};
use crate::table::words::composed;

/// The different values of a column, each with the number of its group.
pub(super) struct Keys {
    by_spelling: FxHashMap<String, u32>,
    /// A meaning that several values share leads to none of them. It is made when it is needed.
    by_meaning: Option<FxHashMap<Meaning, Option<u32>>>,
}

impl Keys {
    /// The values among `cells`, and each cell's group.
    pub fn new<'a>(cells: impl Iterator<Item = &'a str>) -> (Self, Vec<u32>) {
        let mut by_spelling = FxHashMap::<String, u32>::default();
        let group_of = |cell| {
            let (key, new) = (key(cell), by_spelling.len() as u32);
            let known = by_spelling.get(&*key).copied();
            known.unwrap_or_else(|| *by_spelling.entry(key.into()).or_insert(new))
        };
        let groups = cells.map(group_of).collect();
        (Self { by_spelling, by_meaning: None }, groups)
    }

    /// The group of a cell in a second file: that of the value that is spelt the same, or else of
    /// the only one that a spreadsheet could have saved so.
    pub fn find(&mut self, cell: &str) -> Option<u32> {
        let key = key(cell);
        self.by_spelling.get(&*key).copied().or_else(|| {
            let groups = self.by_spelling.iter().map(|(spelling, &group)| (spelling, group));
            let by_meaning = self.by_meaning.get_or_insert_with(|| Meaning::index(groups));
            // Large numbers that differ can have one value as floats.
            let is_inexact = matches!(read_field(&key).0, Cell::Number(n) if n.abs() >= INEXACT);
            *by_meaning.get(&Meaning::of(&key)).filter(|_| !is_inexact)?
        })
    }
}

/// One spelling for equal values. All missing cells are equal, except `NA`, which may be Namibia.
fn key(cell: &str) -> Cow<'_, str> {
    let cell = cell.trim();
    match read_field(cell) {
        (Cell::Missing, _) if cell != "NA" => "".into(),
        (Cell::Number(number), digits)
            if digits.places() > 0
                && number.abs() < INEXACT
                && !digits.has_telling_zeros(number) =>
        {
            number.to_string().into()
        }
        _ => composed(cell),
    }
}
