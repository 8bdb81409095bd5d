//! A model's sections in the indexes' container. `docs/format.md` describes them.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::file::{self, Content, Reader, Writer};
use crate::params::Rule;
use crate::preparation::Preparation;
use crate::targets::Target;
use crate::{
    BuiltinMetric, Class, FileError, Finder, Float, Model, Params, Scale, Targets, Voter, Weights,
};

/// All but the index and the arrays. The order of fields and variants, at any depth, is the format.
#[derive(Serialize, Deserialize)]
struct Stored {
    /// As it was asked for, without what the index has learned.
    metric: BuiltinMetric,
    scale: Scale,
    rule: Rule,
    preparation: Preparation,
    targets: Vec<StoredTarget>,
    weighted: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredTarget {
    name: Option<Arc<str>>,
    labels: Option<Arc<[Class]>>,
}

impl<T: Float> Model<T> {
    /// Saves the whole model. A file that is already at `path` stays whole until the new one is.
    /// A metric or a weight function of your own cannot be saved.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        file::replace(path.as_ref(), |out| self.write(out))
    }

    /// Loads a model that was saved with this float type.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Self::read(Reader::open(path)?)
    }

    /// The bytes that [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        let mut bytes = Vec::new();
        self.write(&mut bytes).map(|()| bytes)
    }

    /// Loads a model from those bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        Self::read(Reader::from_bytes(bytes)?)
    }

    /// Writes the model to any stream.
    pub fn write(&self, out: &mut dyn Write) -> Result<(), FileError> {
        let (params, targets) = (&self.params, self.targets());
        let unsaveable = |what| Err(FileError::Unsaveable { what });
        let Some(metric) = params.metric.as_builtin().cloned() else {
            return unsaveable(format!("the metric {}", params.metric_name()));
        };
        if let Weights::Custom(_) = params.rule.weights {
            return unsaveable("a weight function".into());
        }
        let target = |Target { name, labels, .. }| StoredTarget { name, labels };
        let mut writer = Writer::new(out, Content::Model, self.index(), &[])?;
        writer.value(&Stored {
            metric,
            scale: params.get_scale(),
            rule: params.rule.clone(),
            preparation: self.finder.preparation.clone(),
            targets: targets.columns.iter().cloned().map(target).collect(),
            weighted: targets.weights.is_some(),
        })?;
        let columns = (0..targets.width()).map(|column| targets.values(column));
        columns.chain(targets.weights()).try_for_each(|values| writer.array(values))?;
        writer.finish()
    }

    /// Loads a model from a reader, whose header tells the float type beforehand.
    pub fn read(mut reader: Reader<'_>) -> Result<Self, FileError> {
        let index = reader.index::<T>(Content::Model)?;
        let stored: Stored = reader.value()?;
        let (rows, mut columns) = (index.len(), Vec::new());
        for target in stored.targets {
            columns.push(target.restore(reader.array(rows)?)?);
        }
        let mut targets = Targets::stack(&columns).map_err(FileError::invalid)?;
        if stored.weighted {
            targets = targets.weighted(reader.array(rows)?).map_err(FileError::invalid)?;
        }
        reader.finish()?;

        if !stored.preparation.is_sound(index.space().dimension()) {
            return Err(FileError::invalid("the model's columns do not fit its index"));
        }
        let mut params = Params::new().metric(stored.metric).scale(stored.scale);
        params.rule = stored.rule;
        let reach = params.reach(rows).map_err(FileError::invalid)?;
        let voter = Voter::new(&params, &targets).map_err(FileError::invalid)?;
        Ok(Self { params, finder: Finder { preparation: stored.preparation, index }, voter, reach })
    }
}

impl StoredTarget {
    fn restore(self, values: Vec<f64>) -> Result<Targets, FileError> {
        let Self { name, labels } = self;
        Targets::check_numbers(&values).map_err(FileError::invalid)?;
        if let Some(labels) = &labels {
            let is_code = |&x: &f64| x as usize as f64 == x && (x as usize) < labels.len();
            if !(labels.is_sorted_by(|a, b| a < b) && values.iter().all(is_code)) {
                return Err(FileError::invalid("the model's labels do not fit its classes"));
            }
        }
        Ok(Targets { columns: vec![Target { name, labels, values: values.into() }], weights: None })
    }
}
