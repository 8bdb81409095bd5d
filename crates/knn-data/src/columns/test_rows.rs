//! Reads a file of test rows with the columns of the training file.

use std::path::Path;

use super::dataset::Dataset;
use super::features::Features;
use super::labels;
use super::names::Names;
use super::selection::LabelSource;
use crate::error::{Error, Problem};
use crate::read::options::{Expect, ReadOptions};
use crate::read::reader::Reader;

impl Dataset {
    /// Reads a file of test rows with this one's column types. Its labels are in `label_file`, or
    /// else in its own columns, and one of its classes at least must occur here.
    ///
    /// Columns are matched by name if both files have a header, and otherwise by position.
    pub fn read_test(
        &self,
        path: &Path,
        label_file: Option<&Path>,
        options: ReadOptions,
    ) -> Result<Self, Error> {
        let (train, ours) = (self.targets()?, &self.table.origin);
        let reader = Reader::open_as(path, options, Expect::Like(self.schema()))?;
        let mut table = reader.read_all(&|_| {})?;
        let theirs = &table.origin;
        let mut features = Features::find(self.schema(), theirs, &[])?;
        let labels = match (&ours.header, &theirs.header) {
            _ if table.rows() == 0 => return Err(theirs.error(Problem::NoRows)),
            _ if label_file.is_some() => Vec::new(),
            _ if self.labels.is_empty() => return Err(theirs.error(Problem::NoLabels)),
            (Some(names), Some(their_names)) if names != their_names => {
                let index = Names::new(theirs);
                self.labels.iter().map(|&at| index.named(&names[at])).collect::<Result<_, _>>()?
            }
            _ if theirs.width == ours.width => self.labels.clone(),
            _ => {
                let expected = format!("{}, with the label, as in {}", ours.width, ours.file);
                return Err(theirs.error(Problem::Width { found: theirs.width, expected }));
            }
        };
        let source =
            label_file.map_or(LabelSource::Last, |at| LabelSource::File(at.into(), options));
        let (targets, skipped) =
            table.take_labels(&labels, &source, Some(train.task()), &mut Vec::new())?;
        table.totals(&self.schema().columns).map_or(Ok(()), Err)?;
        let warnings = targets.as_ref().map(|test| labels::compare(test, train, &ours.file));
        let warnings = warnings.transpose().map_err(|problem| table.origin.error(problem))?;
        let (mut warnings, unlabelled) = (warnings.unwrap_or_default(), skipped.len());
        warnings.extend(features.new_category(&table));
        features.schema.source.iter_mut().for_each(|source| source.skipped.clone_from(&skipped));
        Ok(Self {
            table,
            roles: Vec::new(),
            features,
            labels,
            time: None,
            targets,
            unlabelled,
            warnings,
        })
    }
}
