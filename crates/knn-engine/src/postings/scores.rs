//! The inner loops of an inverted index: adding lists to the rows' scores, and finding the rows
//! whose scores are high enough. All of it is in `f32`, whatever the points' float.

use fearless_simd::Simd;

use super::LEAST_WEIGHT;
use crate::simd::{
    InstructionSet, LANES, Lanes, Real, baseline, bits, dispatch, kernel, prefetch, set_bits,
};

/// Rows are scored in *segments* of this many, whose scores stay in the second-level cache.
pub(super) const SEGMENT: usize = 1 << 16;
/// A segment is made of *groups* of this many rows, each of which fits one mask.
pub(super) const GROUP: usize = 64;

/// A row, and the bits of its weight in one column.
pub(super) type Posting = [u32; 2];

/// The score of a row that no list has had. No sum of terms that are not zero gives a negative zero.
const UNTOUCHED: f32 = -0.0;
/// The score of a row that needs no further look. Adding to it changes nothing.
const DONE: f32 = f32::NEG_INFINITY;

/// Turns a row's score so far into its *key*: `score + min(cap, root x tail) - slope x mass`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Keys<'a> {
    pub cap: f32,
    pub root: f32,
    pub slope: f32,
    /// Those of the segment's rows.
    pub tails: &'a [f32],
    pub masses: &'a [f32],
}

type Vector<S> = <f32 as Real>::Lanes<S>;

#[inline(always)]
fn load_group<S: Simd>(simd: S, values: &[f32], group: usize) -> [Vector<S>; GROUP / LANES] {
    let parts = values.as_chunks::<GROUP>().0[group].as_chunks::<LANES>().0;
    let mut vectors = [Vector::splat(simd, 0.0); GROUP / LANES];
    for i in 0..GROUP / LANES {
        vectors[i] = Vector::load(simd, &parts[i]);
    }
    vectors
}

impl Keys<'_> {
    /// The keys of one group. It does not read what would count for nothing.
    #[inline(always)]
    fn of_group<S: Simd>(
        &self,
        simd: S,
        scores: &Scores,
        group: usize,
    ) -> [Vector<S>; GROUP / LANES] {
        let mut keys = load_group(simd, &scores.0, group);
        if self.cap > 0.0 {
            let (cap, root) = (Vector::splat(simd, self.cap), Vector::splat(simd, self.root));
            let tails = load_group(simd, self.tails, group);
            for i in 0..GROUP / LANES {
                keys[i] = keys[i].add(tails[i].mul(root).min(cap));
            }
        }
        // Under the inner product the slope is negative, and carries the margin for rounding.
        if self.slope != 0.0 {
            let (slope, masses) =
                (Vector::splat(simd, self.slope), load_group(simd, self.masses, group));
            for i in 0..GROUP / LANES {
                keys[i] = keys[i].sub(masses[i].mul(slope));
            }
        }
        keys
    }
}

/// The score of each row of one segment. A row's position is the low 16 bits of its number.
#[repr(align(64))]
pub(super) struct Scores([f32; SEGMENT]);

impl Scores {
    pub fn new() -> Box<Self> {
        Box::new(Self([UNTOUCHED; SEGMENT]))
    }

    /// Starts a segment of this many rows.
    pub fn reset(&mut self, set: InstructionSet, rows: usize) {
        dispatch!(set, simd => kernel!(simd, self.0[..rows].fill(UNTOUCHED)));
        self.0[rows..rows.next_multiple_of(GROUP)].fill(DONE);
    }

    /// Adds to each row of a list the product of its weight and the query's.
    #[inline(never)]
    pub fn add_products(&mut self, list: &[Posting], next: &[Posting], query: f32) {
        self.add(list, next, |weight| weight * query);
    }

    /// Adds the lesser magnitude of the two weights, or next to nothing if their signs differ.
    #[inline(never)]
    pub fn add_minima(&mut self, list: &[Posting], next: &[Posting], query: f32) {
        use knn_metric::Float;
        let (sign, magnitude) = (query.signum(), query.abs());
        self.add(list, next, |weight| (weight * sign).lesser(magnitude).greater(LEAST_WEIGHT));
    }

    /// Meanwhile the `next` list is fetched. Lists are too short for the processor to get ahead by itself.
    #[inline(always)]
    fn add(&mut self, list: &[Posting], next: &[Posting], overlap: impl Fn(f32) -> f32) {
        // Taking several at a time lets their terms be worked out with vector instructions.
        let (chunks, rest) = list.as_chunks::<8>();
        for (at, chunk) in chunks.iter().enumerate() {
            next.get(at * chunk.len()).into_iter().for_each(|ahead| prefetch(baseline(), ahead));
            let terms = chunk.map(|[_, weight]| overlap(f32::from_bits(weight)));
            for i in 0..chunk.len() {
                self.0[usize::from(chunk[i][0] as u16)] += terms[i];
            }
        }
        for &[row, weight] in rest {
            self.0[usize::from(row as u16)] += overlap(f32::from_bits(weight));
        }
    }

    /// Adds dense lists, each with the query's weight, by their products or else `by_minima`.
    pub fn add_dense(&mut self, set: InstructionSet, lists: &[(&[f32], f32)], by_minima: bool) {
        /// More lists in a pass spare reading the scores again. The processor can follow this many.
        const TOGETHER: usize = 8;
        for lists in lists.chunks(TOGETHER) {
            let rows = lists[0].0.len().min(SEGMENT);
            dispatch!(set, simd => kernel!(simd, {
                for (number, scores) in self.0[..rows].as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
                    let mut sums = load_group(simd, scores, 0);
                    for &(list, query) in lists {
                        let weights = load_group(simd, list, number);
                        for i in 0..GROUP / LANES {
                            let term = if by_minima {
                                let signed = weights[i].mul(Vector::splat(simd, query.signum()));
                                signed.min(Vector::splat(simd, query.abs())).max(Vector::splat(simd, LEAST_WEIGHT))
                            } else {
                                weights[i].mul(Vector::splat(simd, query))
                            };
                            // Adding a negative zero leaves any score as it is, even an untouched one.
                            sums[i] = sums[i].add(Vector::splat(simd, UNTOUCHED).or(weights[i].eq(Vector::splat(simd, 0.0)), term));
                        }
                    }
                    for (scores, sums) in scores.as_chunks_mut().0.iter_mut().zip(sums) {
                        *scores = sums.array();
                    }
                }
            }));
        }
    }

    /// Whether some list has had this row.
    #[inline]
    pub fn is_touched(&self, row: usize) -> bool {
        self.0[row % SEGMENT].to_bits() != UNTOUCHED.to_bits()
    }

    /// Keeps a row from being found again.
    #[inline]
    pub fn retire(&mut self, row: usize) {
        self.0[row % SEGMENT] = DONE;
    }

    /// Writes each group's highest key.
    pub fn ceilings(&self, set: InstructionSet, keys: &Keys, ceilings: &mut [f32]) {
        dispatch!(set, simd => kernel!(simd, {
            let keys = *keys;
            for (group, ceiling) in ceilings.iter_mut().enumerate() {
                let [a, b, c, d] = keys.of_group(simd, self, group);
                *ceiling = a.max(b).max(c.max(d)).greatest();
            }
        }))
    }

    /// A bit for each row of a group whose key is at least `least`.
    pub fn reaching(&self, set: InstructionSet, keys: &Keys, group: usize, least: f32) -> u64 {
        dispatch!(set, simd => kernel!(simd, {
            let (keys, least) = (keys.of_group(simd, self, group), Vector::splat(simd, least));
            let mut mask = 0;
            for i in 0..GROUP / LANES {
                mask |= u64::from(bits(least.le(keys[i]))) << (i * LANES);
            }
            mask
        }))
    }
}

/// Appends to `groups` each of the `ceilings` that is at least `least`, with its position.
pub(super) fn list_reaching(
    set: InstructionSet,
    ceilings: &[f32],
    least: f32,
    groups: &mut Vec<(f32, u32)>,
) {
    dispatch!(set, simd => kernel!(simd, {
        let (chunks, rest) = ceilings.as_chunks::<LANES>();
        for (at, chunk) in chunks.iter().enumerate() {
            for lane in set_bits(bits(Vector::splat(simd, least).le(Vector::load(simd, chunk)))) {
                groups.push((chunk[lane], (at * LANES + lane) as u32));
            }
        }
        let rest = rest.iter().copied().zip((chunks.len() * LANES) as u32..);
        groups.extend(rest.filter(|&(ceiling, _)| ceiling >= least));
    }))
}
