//! Values and numbers as bytes. No other module knows of bincode.

use std::borrow::Cow;

use bincode::Options;
use bytemuck::Pod;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::FileError;

fn options() -> impl Options {
    bincode::options().with_little_endian().with_fixint_encoding().reject_trailing_bytes()
}

pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>, FileError> {
    options().serialize(value).map_err(|error| FileError::Unsaveable { what: error.to_string() })
}

/// From a slice, bincode checks each length before it allocates.
pub(super) fn decode<V: DeserializeOwned>(bytes: &[u8]) -> Result<V, FileError> {
    options().deserialize(bytes).map_err(|error| match *error {
        bincode::ErrorKind::Io(_) => FileError::invalid("a section ends within a value"),
        error => FileError::invalid(error),
    })
}

pub(super) fn little_endian<E: Pod>(numbers: &[E]) -> Cow<'_, [u8]> {
    let mut bytes = Cow::Borrowed(bytemuck::cast_slice(numbers));
    if cfg!(target_endian = "big") {
        swap_if_big_endian::<E>(bytes.to_mut());
    }
    bytes
}

pub(super) fn swap_if_big_endian<E>(bytes: &mut [u8]) {
    if cfg!(target_endian = "big") {
        bytes.chunks_exact_mut(size_of::<E>()).for_each(<[u8]>::reverse);
    }
}
