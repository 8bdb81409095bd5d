//! To serde, points are their dimension and their values, which are checked on the way in.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Points;
use super::float::Float;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Points")]
struct Fields<V> {
    dimension: usize,
    values: V,
}

impl<T: Float + Serialize> Serialize for Points<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Fields { dimension: self.dimension, values: self.as_slice() }.serialize(serializer)
    }
}

impl<'de, T: Float + Deserialize<'de>> Deserialize<'de> for Points<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Fields { dimension, values } = Fields::deserialize(deserializer)?;
        Self::new(values, dimension).map_err(de::Error::custom)
    }
}
