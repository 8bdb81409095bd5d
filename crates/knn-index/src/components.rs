//! Groups of near duplicates: the connected components of the [pairs] within a radius.
//!
//! ```text
//! copies:  join each row to the first one that is identical, and set it aside
//! pairs:   stream the pairs of the remaining rows, and join the two rows of each
//! crowds:  when pairs abound and some groups have grown large, index each such group alone,
//!          ask every other row whether it has any neighbour there, set the group aside,
//!          and stream the pairs of the rest
//! ```
//!
//! The groups are a union-find structure, so memory does not grow with the number of pairs. A *crowd*
//! is a group so large that its own pairs, which can join nothing new, would take most of the time.

use knn_metric::Float;

use crate::copies::Copies;
use crate::error::Error;
use crate::kind::IndexKind;
use crate::search::batch::{Transformed, with_own_rows};
use crate::search::{Index, Search, count, pairs};

/// Crowds are looked for only while a row has this many pairs on average. Fewer are listed in about the
/// time that indexing the row again would take.
const PAIRS_PER_QUERY: u64 = 32;
/// They also wait until there have been this many pairs for each row of the index, which amortizes the next index.
const PAIRS_PER_BUILD: u64 = 4;
/// A crowd costs one query for each remaining row, so the square of its size must be this many times
/// their number.
const PAIRS_PER_CROWD: u64 = 8;

/// Each row's group, which is the lowest row that a chain of pairs within the radius connects it to.
///
/// The search must have one radius and no k. A row that its filter refuses is a group of its own.
///
/// ```
/// # use knn_index::{Euclidean, KdTree, Points, Search, components};
/// let tree = KdTree::build(&Points::new(vec![0.0, 9.0, 2.0, 1.0], 1)?, Euclidean)?;
/// assert_eq!(components::find(&tree, Search::within(1.0))?, [0, 1, 0, 0]);
/// # Ok::<(), knn_index::Error>(())
/// ```
pub fn find<T: Float>(index: &dyn Index<T>, search: Search<T>) -> Result<Vec<usize>, Error> {
    pairs::once_each(search)?.check(index.len(), index.space())?;
    search.row_set.map(|set| set.index_in_place_of(index.engine())).transpose()?;
    let mut groups = UnionFind { parents: (0..index.len()).collect() };
    let mut rows = join_copies(index, search, &mut groups)?;
    let search = search.without_filter();
    while rows.len() > 1 {
        let is_whole = rows.len() == index.len();
        let part = (!is_whole).then(|| IndexKind::Auto.build_from(index, &rows, rows.len()));
        let part = part.transpose()?;
        let rest = join_pairs(part.as_deref().unwrap_or(index), &rows, search, &mut groups)?;
        drop(part);
        rows = join_crowds(index, rest, search, &mut groups)?;
    }
    Ok((0..index.len()).map(|row| groups.root(row)).collect())
}

/// Joins identical rows, and returns those that the search allows, without the copies.
fn join_copies<T: Float>(
    index: &dyn Index<T>,
    search: Search<T>,
    groups: &mut UnionFind,
) -> Result<Vec<usize>, Error> {
    let (space, width) = (index.space(), index.space().width());
    let goal = search.goal(0, space, index.len());
    let allowed = Vec::from_iter((0..index.len()).filter(|&row| goal.allows(row as u32)));
    with_own_rows(index, 0..index.len(), |own| {
        let copies = match own {
            Transformed::Dense(values) => {
                Copies::find(allowed.len(), |at| &values[allowed[at] * width..][..width])
            }
            Transformed::Sparse { points, .. } => {
                Copies::of_sparse(allowed.len(), |at| points.row(allowed[at]))
            }
        };
        let mut rows = Vec::new();
        for (&row, &copy) in allowed.iter().zip(copies.groups()) {
            let first = allowed[copies.first_rows()[copy as usize]];
            if first != row && own.reduced_from_itself(row, space) <= goal.limit {
                groups.join(first, row);
            } else {
                rows.push(row);
            }
        }
        Ok(rows)
    })
}

/// The rows whose pairs among each other have not been looked at.
#[derive(Default)]
struct Rest {
    crowds: Vec<Vec<usize>>,
    others: Vec<usize>,
}

/// Joins the pairs of `part`, which is an index of these `rows`, until crowds appear.
fn join_pairs<T: Float>(
    part: &dyn Index<T>,
    rows: &[usize],
    search: Search<T>,
    groups: &mut UnionFind,
) -> Result<Rest, Error> {
    let (mut done, mut found) = (0, 0);
    for block in pairs::stream(part, None, search)? {
        for list in &block? {
            list.rows.iter().for_each(|&second| groups.join(rows[done], rows[second]));
            found += list.len() as u64;
            done += 1;
        }
        if found >= (PAIRS_PER_QUERY * done as u64).max(PAIRS_PER_BUILD * rows.len() as u64) {
            let rest = Rest::of(&rows[done..], groups);
            if !rest.crowds.is_empty() {
                return Ok(rest);
            }
        }
    }
    Ok(Rest::default())
}

impl Rest {
    fn of(rows: &[usize], groups: &mut UnionFind) -> Self {
        let mut by_group = Vec::from_iter(rows.iter().map(|&row| (groups.root(row), row)));
        by_group.sort_unstable();
        let mut rest = Self::default();
        for group in by_group.chunk_by(|a, b| a.0 == b.0) {
            let members = group.iter().map(|&(_, row)| row);
            if (group.len() as u64).pow(2) >= PAIRS_PER_CROWD * rows.len() as u64 {
                rest.crowds.push(members.collect());
            } else {
                rest.others.extend(members);
            }
        }
        rest
    }
}

/// Joins each crowd to all rows that are near it, and returns the rows that are in no crowd.
fn join_crowds<T: Float>(
    index: &dyn Index<T>,
    Rest { crowds, mut others }: Rest,
    search: Search<T>,
    groups: &mut UnionFind,
) -> Result<Vec<usize>, Error> {
    if crowds.is_empty() {
        return Ok(others);
    }
    // Each crowd is searched for the rows that come before it here.
    let rows = [&others[..], &crowds.concat()].concat();
    let all = IndexKind::Linear.build_from(index, &rows, 0)?;
    let mut start = others.len();
    for crowd in &crowds {
        let positions = Vec::from_iter(start..start + crowd.len());
        let part = IndexKind::Auto.build_from(&*all, &positions, start)?;
        let counts = with_own_rows(&*all, 0..start, |queries| {
            count::each(part.engine(), queries, None, search.at_most(1))
        })?;
        for (&row, _) in rows.iter().zip(counts).filter(|&(_, count)| count > 0) {
            groups.join(row, crowd[0]);
        }
        start += crowd.len();
    }
    // Sorted data would show one crowd at a time. In a scattered order, the first queries meet them all.
    others.sort_unstable_by_key(|&row| (row as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    Ok(others)
}

/// A forest with a tree for each group, whose root is the group's lowest row.
struct UnionFind {
    parents: Vec<usize>,
}

impl UnionFind {
    /// It halves the path on its way, which keeps the trees shallow.
    #[inline]
    fn root(&mut self, mut row: usize) -> usize {
        while self.parents[row] != row {
            self.parents[row] = self.parents[self.parents[row]];
            row = self.parents[row];
        }
        row
    }

    #[inline]
    fn join(&mut self, first: usize, second: usize) {
        let (first, second) = (self.root(first), self.root(second));
        self.parents[first.max(second)] = first.min(second);
    }
}
