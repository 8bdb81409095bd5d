//! A model's sections in the indexes' container. `FORMAT.md` in `knn-index` describes them.

use std::io::Write;
use std::sync::Arc;

use knn_index::file::{Content, FileError, Reader, Writer};
use knn_index::{BuiltinMetric, Float};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::format_1::Format1;
use super::{Classifier, Model, Params, Records, Regressor};
use crate::calibrate::Calibration;
use crate::predict::{ClassWeights, Rule, Weights};
use crate::prepare::{Preparation, Scale};
use crate::search::Finder;
use crate::table::{Class, Heading, Labels, Table, Target, Targets, Task, Values};

/// All but the index and the arrays. The order of fields and variants, at any depth, is the format.
#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    /// As it was asked for, without what the index has learned.
    pub metric: BuiltinMetric,
    pub scale: Scale,
    pub rule: Rule,
    pub preparation: Preparation,
    pub headings: Vec<Heading>,
    pub weighted: bool,
    pub records: Option<StoredRecords>,
}

/// The cells of the records follow as an array.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredRecords {
    identifiers: Option<(String, Arc<[String]>)>,
}

/// Gives a model that can `write` and `read` itself the methods for paths and for bytes.
macro_rules! paths_and_bytes {
    () => {
        /// Saves the whole model. A file that is already at `path` stays whole until the new one is.
        /// An index, a metric or a weight function of your own cannot be saved. The error is a
        /// [`FileError`], so a function that both fits and saves returns `Box<dyn std::error::Error>`
        /// or its like.
        #[cfg(not(target_os = "unknown"))]
        pub fn save(&self, path: impl AsRef<std::path::Path>) -> Result<(), FileError> {
            let saved = knn_index::file::replace(path.as_ref(), |out| self.write(out));
            saved.map_err(|error| error.at(path))
        }

        /// Loads a model that was saved with this float type.
        pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self, FileError> {
            Reader::open(&path).and_then(Self::read).map_err(|error| error.at(path))
        }

        /// The bytes of the saved model.
        pub fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
            let mut bytes = Vec::new();
            self.write(&mut bytes).map(|()| bytes)
        }

        /// Loads a model from those bytes.
        pub fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
            Self::read(Reader::from_bytes(bytes)?)
        }
    };
}

impl<T: Float, For> Params<T, For> {
    /// The metric as it is saved, unless it or the weights are a function of the user's own.
    pub(super) fn saveable_metric(&self) -> Result<BuiltinMetric, FileError> {
        let what = match (self.metric.as_builtin(), &self.rule.weights) {
            (None, _) => format!("the metric {}", self.metric_name()),
            (_, Weights::Custom(_)) => "a weight function".into(),
            (Some(metric), _) => return Ok(metric.clone()),
        };
        Err(FileError::Unsaveable { what })
    }
}

impl<T: Float> Model<T> {
    paths_and_bytes!();

    /// Writes the model to any stream.
    pub fn write(&self, out: &mut dyn Write) -> Result<(), FileError> {
        let (params, targets) = (&self.params, self.targets());
        let metric = params.saveable_metric()?;
        let mut writer = Writer::new(out, Content::Model, self.index(), &[])?;
        writer.value(&Stored {
            metric,
            scale: params.get_scale(),
            rule: params.rule.clone(),
            preparation: Preparation::clone(&self.finder.preparation),
            headings: targets.columns.iter().map(|column| column.heading.clone()).collect(),
            weighted: targets.weights.is_some(),
            records: self
                .records()
                .map(|all| StoredRecords { identifiers: all.identifiers.clone() }),
        })?;
        self.finder.write_sparse(&mut writer)?;
        for column in &targets.columns {
            match &column.values {
                Values::Codes(codes) => writer.array(codes)?,
                Values::Numbers(numbers) => writer.array(numbers)?,
            }
        }
        targets.weights().map_or(Ok(()), |weights| writer.array(weights))?;
        self.records().map_or(Ok(()), |records| writer.array(records.table.cells()))?;
        writer.value(&self.calibration())?;
        writer.finish()
    }

    /// Loads a model from a reader, whose header tells the float type beforehand.
    pub fn read(mut reader: Reader<'_>) -> Result<Self, FileError> {
        let index = reader.index::<T>(Content::Model)?;
        let is_format_1 = reader.header().version == 1;
        let stored =
            if is_format_1 { reader.value::<Format1>()?.into() } else { reader.value()? };
        let Stored { metric, scale, rule, preparation, headings, weighted, records } = stored;
        let finder = Finder::restore(preparation, index.into(), &mut reader)?;
        let (rows, mut columns) = (finder.index().len(), Vec::new());
        for heading in headings {
            let values = match heading.labels {
                None => Values::Numbers(reader.array(rows)?.into()),
                Some(_) if is_format_1 => {
                    Values::Codes(Format1::codes(&reader.array(rows)?).into())
                }
                Some(_) => Values::Codes(reader.array(rows)?.into()),
            };
            columns.push(checked(Target { heading, values })?);
        }
        let mut targets = Targets::stack(&columns).map_err(FileError::invalid)?;
        if weighted {
            targets = targets.weighted(reader.array(rows)?).map_err(FileError::invalid)?;
        }
        let mut read_records = |StoredRecords { identifiers }| {
            let cells = reader.array(rows.saturating_mul(finder.schema().columns.len()))?;
            let table = Table::new(cells, finder.schema().clone()).map_err(FileError::invalid)?;
            Ok::<_, FileError>(Records { table, identifiers })
        };
        let records = records.map(&mut read_records).transpose()?;
        let calibration: Option<Calibration> =
            if reader.header().version >= 3 { reader.value()? } else { None };
        reader.finish()?;

        let mut params = Params::new().metric(metric).scale(scale);
        params.rule = rule;
        let model = params.assemble(rows, &targets, || Ok(finder));
        let model = model.and_then(|model| records.into_iter().try_fold(model, Self::with_records));
        model.and_then(|model| model.with_any(calibration)).map_err(FileError::invalid)
    }

    /// This model of one column of classes, with each class replaced by its entry of `classes`.
    fn relabelled(&self, classes: Vec<Class>) -> Result<Self, FileError> {
        let (old, mut params) = (self.targets(), self.params.clone());
        let threshold = params.rule.threshold.map(|threshold| threshold.named(old));
        params.rule.threshold = threshold.transpose().map_err(FileError::invalid)?;
        let weighted = match &mut params.rule.class_weights {
            ClassWeights::Given(given) => &mut given[..],
            _ => &mut [],
        };
        let positive =
            params.rule.threshold.as_mut().and_then(|threshold| threshold.class.as_mut());
        for class in weighted.iter_mut().map(|pair| &mut pair.0).chain(positive) {
            *class = class.find_in(old.labels(0)).map_or(class.clone(), |at| classes[at].clone());
        }
        let mut targets = Targets::codes(old.codes_in(0), classes).map_err(FileError::invalid)?;
        targets.weights = old.weights.clone();
        let model = params.assemble(old.len(), &targets, || Ok(self.finder.clone()));
        let model = model.and_then(|model| model.with_any(self.calibration().cloned()));
        model.map_err(FileError::invalid)
    }
}

fn checked(column: Target) -> Result<Targets, FileError> {
    let labels = column.heading.labels();
    match &column.values {
        Values::Numbers(numbers) => Targets::check_numbers(numbers).map_err(FileError::invalid)?,
        Values::Codes(codes) => {
            let are_codes = codes.iter().all(|&code| (code as usize) < labels.len());
            if !(are_codes && labels.is_sorted_by(|a, b| a < b)) {
                return Err(FileError::invalid("the model's labels do not fit its classes"));
            }
        }
    }
    Ok(Targets { columns: vec![column], weights: None })
}

impl<T: Float> Regressor<T> {
    paths_and_bytes!();

    /// Writes the model to any stream.
    pub fn write(&self, out: &mut dyn Write) -> Result<(), FileError> {
        self.model().write(out)
    }

    /// Loads any saved model of one column of numbers.
    pub fn read(reader: Reader<'_>) -> Result<Self, FileError> {
        Model::read(reader)?.try_into().map_err(FileError::invalid)
    }
}

/// The file holds an ordinary [`Model`], whose classes are the labels as serde spells them. So
/// variants of an enum are saved by their names, and may be reordered later.
impl<T: Float, L: Ord + Clone + Serialize + DeserializeOwned> Classifier<T, L> {
    paths_and_bytes!();

    /// Writes the model, with its labels, to any stream.
    pub fn write(&self, out: &mut dyn Write) -> Result<(), FileError> {
        let spell = |label: &L| {
            let class = class_of(label).filter(|class| label_of(class).as_ref() == Some(label));
            let what = "a label that serde does not read back as itself".into();
            class.ok_or(FileError::Unsaveable { what })
        };
        self.model.relabelled(self.classes.iter().map(spell).collect::<Result<_, _>>()?)?.write(out)
    }

    /// Loads any saved model of one column of classes, each of which must spell a label.
    pub fn read(reader: Reader<'_>) -> Result<Self, FileError> {
        let model = Model::read(reader)?;
        model.targets().require_single(Task::Classify).map_err(FileError::invalid)?;
        let read = |class| {
            let label = std::any::type_name::<L>();
            label_of(class).ok_or_else(|| FileError::invalid(format!("\"{class}\" is no {label}")))
        };
        let labels = model.targets().labels(0).iter().map(read).collect::<Result<Vec<L>, _>>()?;
        let (classes, positions) = Labels::new(&labels).into_parts();
        Ok(Self {
            model: model.relabelled(positions.into_iter().map(Class::from).collect())?,
            classes,
        })
    }
}

fn class_of(label: &impl Serialize) -> Option<Class> {
    Some(match serde_json::to_value(label).ok()? {
        Json::String(word) => word.into(),
        other => other.as_i64().map_or_else(|| other.to_string().into(), Class::from),
    })
}

fn label_of<L: DeserializeOwned>(class: &Class) -> Option<L> {
    let text = class.to_string();
    L::deserialize(Json::from(&*text)).or_else(|_| serde_json::from_str(&text)).ok()
}
