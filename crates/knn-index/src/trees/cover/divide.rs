//! One step in building a cover tree: choosing a node's centres, and sharing its rows among them.

use knn_metric::Float;

use crate::trees::rows::Rows;

/// The most centres that a node adds to its own.
const MOST_CENTRES: usize = 32;

/// A row on its way down the tree.
#[derive(Clone, Copy)]
pub(super) struct Member {
    row: u32,
    /// The number of its nearest centre so far, as in [`Division::groups`], and its distance from that.
    centre: usize,
    distance: f64,
}

impl Member {
    /// A row under a node whose own centre is the row `centre`.
    pub fn new<T: Float>(all: &Rows<T>, centre: u32, row: u32) -> Self {
        Self { row, centre: 0, distance: distance(all, centre, row) }
    }
}

/// The rows under one centre.
pub(super) type Group = Vec<Member>;

/// What becomes of a node's rows.
#[derive(Default)]
pub(super) struct Division {
    /// The rows that stay in the node: its new centres, or all rows of a leaf.
    pub rows: Vec<u32>,
    /// The other rows, by their centre. Centre 0 is the node's own, and centre i + 1 is `rows[i]`.
    pub groups: Vec<(usize, Group)>,
    pub calls: usize,
}

/// The distance between two rows, in the form that obeys the triangle inequality.
fn distance<T: Float>(all: &Rows<T>, from: u32, to: u32) -> f64 {
    all.space.entered_distance(all.distance(all.point(from), to)).to_f64()
}

pub(super) fn radius_of(group: &Group) -> f64 {
    group.iter().map(|member| member.distance).fold(0.0, f64::max)
}

/// Adds centres until each row is within half the group's radius of one.
pub(super) fn divide<T: Float>(all: &Rows<T>, mut group: Group) -> Division {
    let (radius, len) = (radius_of(&group), group.len());
    let mut division = Division::default();
    // No centre can part rows that are all at the node's own.
    if len <= all.leaf_size || radius == 0.0 {
        division.rows = group.iter().map(|member| member.row).collect();
        return division;
    }
    let cover = radius / 2.0;
    while division.rows.len() < MOST_CENTRES
        && let Some(next) = next_centre(&group, cover)
    {
        let centre = group.swap_remove(next);
        add_centre(all, centre, &mut group, &mut division);
    }

    let mut groups = vec![Group::new(); division.rows.len() + 1];
    group.into_iter().for_each(|member| groups[member.centre].push(Member { centre: 0, ..member }));
    for (centre, mut group) in groups.into_iter().enumerate() {
        // If the centres ran out, a group may be nearly as wide and as large as before. Halving it
        // keeps the tree shallow.
        if group.len() > all.leaf_size.max(len / 2) && radius_of(&group) > cover {
            let middle = group.len() / 2;
            group.select_nth_unstable_by(middle, |a, b| a.distance.total_cmp(&b.distance));
            division.groups.push((centre, group.split_off(middle)));
        }
        division.groups.extend((!group.is_empty()).then_some((centre, group)));
    }
    division
}

/// One of the rows that no centre covers yet. It goes by a hash of the row's number, since the first
/// would crowd the centres at one end of sorted rows, and the farthest would favour outliers.
fn next_centre(group: &Group, cover: f64) -> Option<usize> {
    let uncovered = (0..group.len()).filter(|&at| group[at].distance > cover);
    uncovered.min_by_key(|&at| group[at].row.wrapping_mul(0x9e37_79b9))
}

/// Makes a row a centre, and gives it the rows that are nearer to it than to their centre so far.
fn add_centre<T: Float>(all: &Rows<T>, new: Member, group: &mut Group, division: &mut Division) {
    // A row stays with its centre if it is within half the way from there to the new one. That saves
    // calls where rows are many. Rounding may make it wrong, which changes only the tree's shape.
    let mut halfway = vec![0.0; division.rows.len() + 1];
    halfway[new.centre] = new.distance / 2.0;
    if group.len() > 4 * division.rows.len() {
        for (halfway, &other) in halfway[1..].iter_mut().zip(&division.rows) {
            *halfway = distance(all, new.row, other) / 2.0;
        }
        division.calls += division.rows.len();
    }
    division.rows.push(new.row);
    for member in group.iter_mut().filter(|member| member.distance > halfway[member.centre]) {
        let distance = distance(all, new.row, member.row);
        division.calls += 1;
        if distance < member.distance {
            *member = Member { row: member.row, centre: division.rows.len(), distance };
        }
    }
}
