//! Counts the parts of a file that are not taken for rows, so that the user can be told.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Omitted {
    Comment,
    Header,
    Empty,
    Totals,
    Footer,
    /// Cells to the right of the last named column.
    Margin,
}

/// For each kind, how many lines it has and the first of them.
#[derive(Debug, Default)]
pub(crate) struct Omissions(BTreeMap<Omitted, (usize, u64)>);

impl Omissions {
    pub fn add(&mut self, kind: Omitted, line: u64) {
        self.add_many(kind, 1, line);
    }

    /// Adds those of `more`, whose lines are counted from `offset`.
    pub fn extend(&mut self, more: &Self, offset: u64) {
        more.0.iter().for_each(|(&kind, &(count, line))| self.add_many(kind, count, offset + line));
    }

    pub fn add_many(&mut self, kind: Omitted, more: usize, line: u64) {
        let (count, first) = self.0.entry(kind).or_insert((0, line));
        *count += more;
        *first = line.min(*first);
    }

    /// The line of a report that tells of them, if there are any.
    pub fn note(&self) -> Option<String> {
        let describe = |(kind, &(count, line)): (&Omitted, &(usize, u64))| {
            let what = match kind {
                Omitted::Comment => "a comment",
                Omitted::Header => "the header again",
                Omitted::Empty => "an empty row",
                Omitted::Totals => "totals or averages",
                Omitted::Footer => "a footer",
                Omitted::Margin => "a note in an unnamed column",
            };
            let more = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
            format!("{what} (line {line}{more})")
        };
        let parts = Vec::from_iter(self.0.iter().map(describe));
        (!parts.is_empty()).then(|| format!("skipped: {}", parts.join("; ")))
    }
}
