//! Reads a file of test rows with the columns of the training file.

use std::path::Path;

use knn_model::Task;

use super::cleaning::{self, Known, MissingValues};
use super::dataset::Dataset;
use super::features::Features;
use super::labels::{self, Labels};
use super::names::Names;
use super::{label_file, totals};
use crate::error::{Error, Problem};
use crate::read::options::{Expect, ReadOptions};
use crate::read::reader::Reader;
use crate::table::Table;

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
        let (train, missing) = (self.targets()?, MissingValues::new(&[]));
        let reader = Reader::open_as(path, options.clone(), Expect::Like(self.schema()))?;
        let mut table = reader.read_all(&|_| {})?;
        let mut features = Features::find(self.schema(), &table.origin, &[])?;
        let coordinates = self.coordinates.and_then(|_| features.latitude_first(&table.origin));
        if table.rows() == 0 {
            return Err(table.origin.error(Problem::NoRows));
        }
        let mut apart =
            label_file.map(|path| label_file::read(path, options, &table)).transpose()?;
        let columns = match &apart {
            Some(apart) => vec![apart.width() - 1],
            None => self.find_labels(&table)?,
        };

        let known_labels = columns.iter().enumerate().map(|(at, &column)| Known {
            column,
            notation: self.label_notations.get(at),
            codes: (train.task() == Task::Classify).then(|| train.labels(at).to_vec()),
        });
        let (mut known, mut notes) = (features.known(), Vec::new());
        match &mut apart {
            Some(apart) => {
                notes.extend(
                    cleaning::conform(apart, &Vec::from_iter(known_labels), &missing)?.note,
                );
                notes.extend(apart.skipped());
            }
            None => known.extend(known_labels),
        }
        notes.extend(cleaning::conform(&mut table, &known, &missing)?.note);
        let summary = totals::remove(&mut table);
        apart.iter_mut().for_each(|apart| apart.remove(&table.removed));
        let unlabelled = labels::remove_unlabelled(&mut table, apart.as_mut(), &columns)?;
        table.totals(&self.schema().columns).map_or(Ok(()), Err)?;

        let labels = Labels { table: apart.as_ref().unwrap_or(&table), columns: &columns };
        let targets = labels.targets(train.task(), &mut Vec::new())?;
        let warnings = labels::compare(&targets, train, &self.table.origin.file);
        let mut warnings = warnings.map_err(|problem| table.origin.error(problem))?;
        warnings.extend(summary);
        if !self.is_sparse() {
            warnings.extend(features.new_category(&table));
        }
        features
            .schema
            .source
            .iter_mut()
            .for_each(|source| source.skipped.clone_from(&table.removed));
        Ok(Self {
            table,
            narrow: None,
            roles: Vec::new(),
            features,
            labels: if apart.is_some() { Vec::new() } else { columns },
            label_notations: self.label_notations.clone(),
            time: None,
            targets: Some(targets),
            unlabelled,
            needs_f64: false,
            coordinates,
            notes,
            warnings,
        })
    }

    /// The columns of a test file that hold this file's labels.
    fn find_labels(&self, test: &Table) -> Result<Vec<usize>, Error> {
        let (ours, theirs) = (&self.table.origin, &test.origin);
        match (&ours.header, &theirs.header) {
            _ if self.labels.is_empty() => Err(theirs.error(Problem::NoLabels)),
            (Some(names), Some(their_names)) if names != their_names => {
                let index = Names::new(theirs);
                self.labels.iter().map(|&at| index.named(&names[at])).collect()
            }
            _ if theirs.width == ours.width => Ok(self.labels.clone()),
            _ => {
                let expected = format!("{}, with the label, as in {}", ours.width, ours.file);
                Err(theirs.error(Problem::Width { found: theirs.width, expected }))
            }
        }
    }
}
