//! Indexes and models as fields of a user's struct. To serde, each is the bytes of its file, so it
//! is checked on the way in as any file is.

use std::any::Any;
use std::fmt;

use knn_metric::Float;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::{FileError, Reader};
use crate::kind::IndexKind;
use crate::search::Index;

/// Gives the `serializer` the file that `write` makes.
#[doc(hidden)]
pub fn serialize<S: Serializer>(
    serializer: S,
    write: impl FnOnce(&mut Vec<u8>) -> Result<(), FileError>,
) -> Result<S::Ok, S::Error> {
    let mut bytes = Vec::new();
    write(&mut bytes).map_err(ser::Error::custom)?;
    serializer.serialize_bytes(&bytes)
}

/// Has `read` load the file that the `deserializer` holds.
#[doc(hidden)]
pub fn deserialize<'de, D: Deserializer<'de>, V>(
    deserializer: D,
    read: fn(Reader<'_>) -> Result<V, FileError>,
) -> Result<V, D::Error> {
    deserializer.deserialize_byte_buf(FileVisitor(read))
}

struct FileVisitor<V>(fn(Reader<'_>) -> Result<V, FileError>);

impl<'de, V> Visitor<'de> for FileVisitor<V> {
    type Value = V;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("the bytes of a saved index or model")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<V, E> {
        Reader::from_bytes(bytes).and_then(self.0).map_err(E::custom)
    }

    /// A format such as JSON writes bytes as a list of numbers.
    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<V, A::Error> {
        let mut bytes = Vec::new();
        while let Some(byte) = list.next_element()? {
            bytes.push(byte);
        }
        self.visit_bytes(&bytes)
    }
}

impl<T: Float> Serialize for dyn Index<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize(serializer, |out| super::write(self, out))
    }
}

impl<'de, T: Float> Deserialize<'de> for Box<dyn Index<T>> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize(deserializer, |reader| reader.into_index())
    }
}

/// Loads an index of the type `I`. An error calls that type by the kind that is `wanted`.
fn read_as<T: Float, I: Index<T>>(reader: Reader<'_>, wanted: IndexKind) -> Result<I, FileError> {
    let saved = reader.header().kind;
    let index: Box<dyn Any> = reader.into_index::<T>()?;
    index.downcast().map(|index| *index).map_err(|_| FileError::Kind { saved, wanted })
}

macro_rules! concrete_indexes {
    ($($index:ty: $kind:ident),+) => {$(
        impl<T: Float> Serialize for $index {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                <dyn Index<T>>::serialize(self, serializer)
            }
        }

        impl<'de, T: Float> Deserialize<'de> for $index {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserialize(deserializer, |reader| read_as(reader, IndexKind::$kind))
            }
        }
    )+};
}

concrete_indexes!(
    crate::LinearScan<T>: Linear,
    crate::ClassicKdTree<T>: ClassicKdTree,
    crate::KdTree<T>: KdTree
);
#[cfg(feature = "all-indexes")]
concrete_indexes!(
    crate::QuantizedScan<T>: Quantized,
    crate::BucketKdTree<T>: BucketKdTree,
    crate::BallTree<T>: BallTree,
    crate::VpTree<T>: VpTree,
    crate::CoverTree<T>: CoverTree,
    crate::sparse::SparseIndex<T>: Inverted
);

/// A kind is written as its name.
impl Serialize for IndexKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for IndexKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
