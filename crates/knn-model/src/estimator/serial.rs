//! Parameters and models as fields of a user's struct. To serde, parameters are plain values, and a
//! model is the bytes of its file.

use knn_index::file::{self, FileError};
use knn_index::{BuiltinMetric, Float, IndexKind};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::{Classifier, Model, Params, Regressor};
use crate::predict::Rule;
use crate::prepare::Scale;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Params")]
struct Fields {
    metric: BuiltinMetric,
    scale: Option<Scale>,
    index: IndexKind,
    rule: Rule,
}

impl<T: Float, For> Serialize for Params<T, For> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.has_index_builder() {
            let what = "a function that builds an index".into();
            return Err(ser::Error::custom(FileError::Unsaveable { what }));
        }
        let metric = self.saveable_metric().map_err(ser::Error::custom)?;
        Fields { metric, scale: self.scale, index: self.index, rule: self.rule.clone() }
            .serialize(serializer)
    }
}

/// As with any parameters, the values are checked by `fit`.
impl<'de, T: Float, For> Deserialize<'de> for Params<T, For> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Fields { metric, scale, index, rule } = Fields::deserialize(deserializer)?;
        let mut params = Params::new().metric(metric).index(index);
        params.scale = scale;
        params.rule = rule;
        Ok(params.cast())
    }
}

macro_rules! models {
    ($($model:ident<T $(, $label:ident)?>),+) => {$(
        impl<T: Float $(, $label: Ord + Clone + Serialize + DeserializeOwned)?> Serialize
            for $model<T $(, $label)?>
        {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                file::serialize(serializer, |out| self.write(out))
            }
        }

        impl<'de, T: Float $(, $label: Ord + Clone + Serialize + DeserializeOwned)?> Deserialize<'de>
            for $model<T $(, $label)?>
        {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                file::deserialize(deserializer, Self::read)
            }
        }
    )+};
}

models!(Model<T>, Regressor<T>, Classifier<T, L>);
