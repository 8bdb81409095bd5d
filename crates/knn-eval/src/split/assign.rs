use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::error::Error;

/// How rows are assigned to folds. Its methods give each row's fold, and the number of folds to test.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Assignment {
    Folds(usize),
    /// This many rows to fold 0, and the others to fold 1, which is never tested.
    Holdout(usize),
    LeaveOneOut,
}

impl Assignment {
    /// Gives each fold its share of each of the `strata`, which are lists of rows. The strata are
    /// laid end to end, the folds take turns along that line, and each stratum gets the turns that
    /// fall within it.
    pub fn strata(self, strata: Vec<Vec<usize>>, rows: usize) -> (Vec<usize>, usize) {
        let fold_at = |position: usize| match self {
            Self::Folds(folds) => position % folds,
            Self::LeaveOneOut => position,
            Self::Holdout(held) => {
                let before = |position: usize| position as u128 * held as u128 / rows as u128;
                usize::from(before(position + 1) == before(position))
            }
        };
        let (mut fold_of, mut start) = (vec![0; rows], 0);
        for stratum in strata {
            let mut turns: Vec<_> = (start..start + stratum.len()).map(fold_at).collect();
            start += stratum.len();
            turns.sort_unstable();
            if let Self::Holdout(_) = self {
                turns.reverse();
            }
            stratum.into_iter().zip(turns).for_each(|(row, fold)| fold_of[row] = fold);
        }
        (fold_of, self.folds(rows))
    }

    /// Assigns whole groups. Only the `first` of several repeats goes by their sizes.
    pub fn groups(
        self,
        mut groups: Vec<Vec<usize>>,
        rows: usize,
        random: Option<&mut ChaCha8Rng>,
        first: bool,
    ) -> Result<(Vec<usize>, usize), Error> {
        let folds = self.shuffle(&mut groups, random)?;
        let mut fold_of = vec![folds; rows];
        let mut put = |group: &[usize], fold| group.iter().for_each(|&row| fold_of[row] = fold);
        match self {
            Self::LeaveOneOut => groups.iter().zip(0..).for_each(|(group, fold)| put(group, fold)),
            Self::Holdout(goal) => {
                let mut held = 0;
                for group in groups[1..].iter().rev() {
                    if held > 0 && held + group.len() / 2 >= goal {
                        break;
                    }
                    put(group, 0);
                    held += group.len();
                }
            }
            Self::Folds(_) => {
                // Largest first evens the folds out best, but would make every repeat much the same.
                if first {
                    groups.sort_by_key(|group| Reverse(group.len()));
                }
                let mut sizes: BinaryHeap<_> = (0..folds).map(|fold| Reverse((0, fold))).collect();
                for group in &groups {
                    if let Some(mut smallest) = sizes.peek_mut() {
                        put(group, smallest.0.1);
                        smallest.0.0 += group.len();
                    }
                }
            }
        }
        Ok((fold_of, folds))
    }

    /// Assigns whole groups as [`strata`](Self::strata) does rows, by the class of each one's first
    /// row. A holdout then counts groups.
    pub fn stratified_groups(
        self,
        mut groups: Vec<Vec<usize>>,
        codes: &[u32],
        random: Option<&mut ChaCha8Rng>,
    ) -> Result<(Vec<usize>, usize), Error> {
        self.shuffle(&mut groups, random)?;
        let this = match self {
            Self::Holdout(held) => Self::Holdout(held.min(groups.len() - 1)),
            other => other,
        };
        let classes = Vec::from_iter(groups.iter().map(|group| codes[group[0]]));
        let strata = rows_by_code((0..groups.len()).collect(), &classes);
        let (group_folds, folds) = this.strata(strata, groups.len());
        let mut fold_of = vec![0; codes.len()];
        for (group, fold) in groups.iter().zip(group_folds) {
            group.iter().for_each(|&row| fold_of[row] = fold);
        }
        Ok((fold_of, folds))
    }

    /// Checks that there are enough groups, shuffles them, and gives the number of folds. Among
    /// shuffled rows a large group tends to appear early, so the groups need a shuffle of their own.
    fn shuffle(
        self,
        groups: &mut [Vec<usize>],
        random: Option<&mut ChaCha8Rng>,
    ) -> Result<usize, Error> {
        let folds = self.folds(groups.len());
        if groups.len() < folds.max(2) {
            return Err(Error::TooFewGroups { needed: folds.max(2), groups: groups.len() });
        }
        if let Some(random) = random {
            groups.shuffle(random);
        }
        Ok(folds)
    }

    fn folds(self, units: usize) -> usize {
        match self {
            Self::Folds(folds) => folds,
            Self::Holdout(_) => 1,
            Self::LeaveOneOut => units,
        }
    }
}

/// The rows of each code, with both rows and codes in the `order` in which they appear.
pub(super) fn rows_by_code(order: Vec<usize>, codes: &[u32]) -> Vec<Vec<usize>> {
    let mut positions = vec![None; codes.iter().max().map_or(0, |&code| code as usize + 1)];
    let mut all = Vec::new();
    for row in order {
        let position = *positions[codes[row] as usize].get_or_insert_with(|| {
            all.push(Vec::new());
            all.len() - 1
        });
        all[position].push(row);
    }
    all
}
