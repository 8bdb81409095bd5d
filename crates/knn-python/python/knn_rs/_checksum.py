"""A checksum for what a pickle holds outside the binary format, which has checksums of its own."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _native

State = dict[str, Any]


class Checksummed:
    """Pickles its attributes with a checksum. It must come before the other base classes."""

    def __getstate__(self) -> State:
        return with_checksum(vars(self))

    def __setstate__(self, state: State) -> None:
        vars(self).update(verified(state))


def with_checksum(state: State) -> State:
    return {**state, "_checksum": _checksum(state)}


def verified(state: State) -> State:
    """The state without its checksum. The pickles of earlier releases have none to verify."""
    state = dict(state)
    if "_checksum" in state and state.pop("_checksum") != _checksum(state):
        raise ValueError("the pickle is damaged: it fails its checksum")
    return state


def _checksum(state: State) -> int:
    checksum = 0
    for name, value in state.items():
        for part in _parts(value):
            checksum = zlib.crc32(part, zlib.crc32(name.encode(), checksum))
    return checksum


def _parts(value: Any) -> Iterator[Any]:
    """The bytes of the numbers and text in a value, which are the same on every platform.

    Other objects, such as a user's function, have none. Pickles that are already written depend on
    these bytes, so they must never change.
    """
    if isinstance(value, np.ndarray | np.number) and value.dtype.kind in "biuf":
        little_endian = value.dtype.newbyteorder("<")
        yield f"{little_endian.str}{value.shape}".encode()
        yield np.ascontiguousarray(value, little_endian)
    elif type(value) in (bool, int, float, str):
        yield ascii(value).encode()
    elif type(value) is tuple:
        for item in value:
            yield from _parts(item)
    elif isinstance(value, _native.Densities):
        yield from _parts(value.__getnewargs__())
    elif hasattr(value, "indptr"):
        yield from _parts((value.data, value.indices, value.indptr))
