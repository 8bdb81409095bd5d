use std::collections::BTreeMap;

use super::Class;
use crate::error::Error;

/// One label of your own type for each row. The different labels are the *classes*, in ascending
/// order, and a class's position among them is its *code*.
///
/// A slice of labels converts to this, so you need it only to give weights.
///
/// ```
/// let labels = knn_model::Labels::new(&["yak", "ant", "yak"]);
/// assert_eq!((labels.classes(), labels.codes()), (&["ant", "yak"][..], &[1, 0, 1][..]));
/// assert_eq!(labels.class(&"yak"), Some(1_usize.into()));
/// let labels = labels.class_weights([("ant", 3.0)])?;
/// assert_eq!(labels.targets()?.weights(), Some(&[1.0, 3.0, 1.0][..]));
/// # Ok::<(), knn_model::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Labels<L> {
    classes: Vec<L>,
    codes: Vec<u32>,
    /// The weight of each class, by code, if any was given.
    pub(super) class_weights: Option<Vec<f64>>,
}

impl<L: Ord + Clone> Labels<L> {
    /// Finds the classes of `labels`, in O(rows x log classes).
    pub fn new<'a>(labels: impl IntoIterator<Item = &'a L>) -> Self
    where
        L: 'a,
    {
        // The classes are first numbered as they appear, and then renumbered in ascending order.
        let mut appearances = BTreeMap::new();
        let appearance = |label| {
            let next = appearances.len() as u32;
            *appearances.entry(label).or_insert(next)
        };
        let mut codes: Vec<u32> = labels.into_iter().map(appearance).collect();
        let mut positions = vec![0; appearances.len()];
        for (&appearance, position) in appearances.values().zip(0..) {
            positions[appearance as usize] = position;
        }
        codes.iter_mut().for_each(|code| *code = positions[*code as usize]);
        Self { classes: appearances.into_keys().cloned().collect(), codes, class_weights: None }
    }

    /// The class by which a score or a threshold names this label, if a row has it.
    pub fn class(&self, label: &L) -> Option<Class> {
        self.classes.binary_search(label).ok().map(Class::from)
    }

    /// Makes each row of these classes count this many times in a vote. Other classes count once.
    pub fn class_weights(
        mut self,
        weights: impl IntoIterator<Item = (L, f64)>,
    ) -> Result<Self, Error>
    where
        L: std::fmt::Debug,
    {
        let all = self.class_weights.get_or_insert_with(|| vec![1.0; self.classes.len()]);
        for (label, weight) in weights {
            let class = Class::from(format!("{label:?}").trim_matches('"'));
            let Ok(code) = self.classes.binary_search(&label) else {
                return Err(Error::NoSuchClass { class });
            };
            if !(0.0..=f64::MAX).contains(&weight) {
                return Err(Error::ClassWeight { class, weight });
            }
            all[code] = weight;
        }
        Ok(self)
    }
}

impl<L> Labels<L> {
    /// The label of each class, by code.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The code of each row.
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The classes and the codes.
    pub fn into_parts(self) -> (Vec<L>, Vec<u32>) {
        (self.classes, self.codes)
    }
}

impl<L: Ord + Clone> From<&[L]> for Labels<L> {
    fn from(labels: &[L]) -> Self {
        Self::new(labels)
    }
}

impl<L: Ord + Clone, const N: usize> From<&[L; N]> for Labels<L> {
    fn from(labels: &[L; N]) -> Self {
        Self::new(labels)
    }
}

impl<L: Ord + Clone> From<&Vec<L>> for Labels<L> {
    fn from(labels: &Vec<L>) -> Self {
        Self::new(labels)
    }
}
