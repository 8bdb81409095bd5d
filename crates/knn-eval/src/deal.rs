use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::Error;

/// How rows are dealt to folds. A deal gives each row's fold, and the number of folds to test.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Deal {
    Folds(usize),
    /// This many rows to fold 0, and the others to fold 1, which is never tested.
    Holdout(usize),
    Each,
}

impl Deal {
    /// The strata stand in a line, along which each fold is spread evenly, and each stratum takes
    /// the folds that fall to its stretch.
    pub fn strata(self, strata: Vec<Vec<usize>>, rows: usize) -> (Vec<usize>, usize) {
        let fold_at = |place: usize| match self {
            Self::Folds(folds) => place % folds,
            Self::Each => place,
            Self::Holdout(held) => {
                let before = |place: usize| place as u128 * held as u128 / rows as u128;
                usize::from(before(place + 1) == before(place))
            }
        };
        let (mut fold_of, mut start) = (vec![0; rows], 0);
        for stratum in strata {
            let mut dealt: Vec<_> = (start..start + stratum.len()).map(fold_at).collect();
            start += stratum.len();
            dealt.sort_unstable();
            if let Self::Holdout(_) = self {
                dealt.reverse();
            }
            stratum.into_iter().zip(dealt).for_each(|(row, fold)| fold_of[row] = fold);
        }
        (fold_of, self.folds(rows))
    }

    /// Deals whole groups. Only the `first` of several repeats goes by their sizes.
    pub fn groups(
        self,
        mut groups: Vec<Vec<usize>>,
        rows: usize,
        random: Option<&mut ChaCha8Rng>,
        first: bool,
    ) -> Result<(Vec<usize>, usize), Error> {
        let folds = self.folds(groups.len());
        if groups.len() < folds.max(2) {
            return Err(Error::TooFewGroups { needed: folds.max(2), groups: groups.len() });
        }
        // Among shuffled rows a large group tends to appear early, so groups get their own shuffle.
        if let Some(random) = random {
            groups.shuffle(random);
        }
        let mut fold_of = vec![folds; rows];
        let mut put = |group: &[usize], fold| group.iter().for_each(|&row| fold_of[row] = fold);
        match self {
            Self::Each => groups.iter().zip(0..).for_each(|(group, fold)| put(group, fold)),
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

    fn folds(self, units: usize) -> usize {
        match self {
            Self::Folds(folds) => folds,
            Self::Holdout(_) => 1,
            Self::Each => units,
        }
    }
}

/// The rows of each code, with both rows and codes in the `order` in which they appear.
pub(crate) fn gather(order: Vec<usize>, codes: &[u32]) -> Vec<Vec<usize>> {
    let mut places = vec![None; codes.iter().max().map_or(0, |&code| code as usize + 1)];
    let mut all = Vec::new();
    for row in order {
        let place = *places[codes[row] as usize].get_or_insert_with(|| {
            all.push(Vec::new());
            all.len() - 1
        });
        all[place].push(row);
    }
    all
}
