"""What `Index`, `search` and `DynamicIndex` share: their arguments and their results.

Importing it needs only NumPy.
"""

import operator
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._types import Lists

#: Distances and neighbours. Each is a matrix, or under a radius a list with an array for each query.
Found: TypeAlias = tuple[Any, Any]
Wanted: TypeAlias = tuple[int | None, float | None]


def matrix(X: ArrayLike, dimension: int, dtype: DTypeLike) -> NDArray[Any]:
    """The rows in C order, aligned, and of this type. One row may come without its outer list."""
    rows = np.asarray(X)
    if rows.dtype.kind == "c":
        raise TypeError("the rows must be real numbers")
    if rows.ndim == 1:
        rows = rows.reshape((1, -1) if len(rows) else (0, dimension))
    if rows.ndim != 2:
        raise ValueError(f"expected rows of {dimension} columns, not the shape {rows.shape}")
    rows = np.ascontiguousarray(rows, dtype)
    return rows if rows.flags.aligned else rows.copy()


def wanted(k: int | None, radius: float | None) -> Wanted:
    """The checked k and radius."""
    if k is None and radius is None:
        raise TypeError("give k, a radius, or both")
    if k is not None and operator.index(k) < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    return k, radius


def shaped(lists: Lists, wanted: Wanted, rows: int, dtype: DTypeLike = np.intp) -> Found:
    """The answer to a search among this many rows, with neighbours of this type."""
    distances, found, starts = lists[0], lists[1].view(dtype), lists[2]
    k, radius = wanted
    if k is None or radius is not None:
        spans = [slice(*ends) for ends in pairwise(starts.tolist())]
        return [distances[span] for span in spans], [found[span] for span in spans]
    queries = len(starts) - 1
    shape = queries, starts[1] if queries else min(k, rows)
    return distances.reshape(shape), found.reshape(shape)
