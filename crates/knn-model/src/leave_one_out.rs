use std::ops::Range;

use crate::blocks::search_of_block;
use crate::neighborhoods::Lists;
use crate::{
    Blocks, BuiltinMetric, Error, Finder, Float, Neighborhood, Neighborhoods, Neighbors, Params,
    Table, try_map,
};

/// Refitting for the first block's rows would read this many values.
const FIRST_WORK: usize = 1 << 25;

/// For each row of `table`, the neighbours that a [`Finder`] fitted on the other rows would give it,
/// numbered as in the whole. A [`Voter`](crate::Voter) of all rows then leaves it out too.
///
/// Without a row that changes nothing learned, the others keep their distances and their order, so
/// one search of all rows serves those. The rest are refitted.
pub fn leave_one_out<'a, T: Float>(
    params: &'a Params<T>,
    table: &'a Table<T>,
    neighborhood: Neighborhood,
) -> Result<Blocks<'a, T>, Error> {
    let whole = Finder::fit_for(params, table, table)?;
    let mut influential = whole.preparation.influence(table)?;
    if params.metric.as_builtin().is_some_and(BuiltinMetric::learns) {
        influential.fill(true);
    }
    let (rows, width) = (table.len(), whole.index.space().width());
    let search = move |block: Range<usize>| {
        let (first, marks) = (block.start, &influential[block.clone()]);
        let refitted: Vec<_> = block.clone().filter(|&row| influential[row]).collect();
        let work = |i: usize| refit(params, table, refitted[i], neighborhood);
        let refits = try_map(refitted.len(), rows * width, &work)?;
        let searched = if refits.len() == block.len() { first..first } else { block };
        let found = whole.index.search_rows(searched, search_of_block(neighborhood))?;
        let lists = if refits.is_empty() {
            Lists::Found(found)
        } else {
            merge(first, marks, &found, &refits)
        };
        Ok(Neighborhoods { lists, own: Some(first) })
    };
    let blocks = Blocks::new(rows, (rows, width), neighborhood, Box::new(search));
    Ok(blocks.paced((FIRST_WORK / (rows * width)).max(8)).wary())
}

/// The neighbours of `row` among the others, which are numbered without it.
fn refit<T: Float>(
    params: &Params<T>,
    table: &Table<T>,
    row: usize,
    neighborhood: Neighborhood,
) -> Result<Neighbors<T>, Error> {
    let others: Vec<_> = (0..row).chain(row + 1..table.len()).collect();
    let query = table.select(&[row])?;
    let finder = Finder::fit_for(params, &table.select(&others)?, &query);
    let finder = finder.map_err(|error| error.renumber(|at| others[at]))?;
    finder.search(query, neighborhood).map_err(|error| error.renumber(|_| row))
}

/// The lists of a block that starts at row `first`: the next of `refits` where `influential`, and
/// otherwise what was `found`.
fn merge<T: Float>(
    first: usize,
    influential: &[bool],
    found: &Neighbors<T>,
    refits: &[Neighbors<T>],
) -> Lists<T> {
    let (mut rows, mut values, mut starts) = (Vec::new(), Vec::new(), vec![0]);
    let mut refits = refits.iter();
    for (query, &influential) in influential.iter().enumerate() {
        let (list, skipped) = match influential.then(|| refits.next()).flatten() {
            Some(refit) => (refit.of(0), first + query),
            None => (found.of(query), usize::MAX),
        };
        rows.extend(list.rows.iter().map(|&row| row + u32::from(row as usize >= skipped)));
        values.extend_from_slice(list.distances);
        starts.push(rows.len());
    }
    Lists::Given { rows, values, starts }
}
