"""A plain index of vectors, and a search that needs no index. Importing it needs only NumPy."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native, _plain
from ._docs import documented
from ._types import Floats, Lists

#: The types that are stored as they come.
_NARROW = (np.float16, np.int8, np.uint8)
#: This many values are read at a time, in case slicing the rows copies them.
_BLOCK_VALUES = 1 << 25
#: Underflow in single precision can only have changed an answer that has a distance below this.
_TINY = 2.0**-39


@documented
class Index:
    """Finds the exact nearest neighbours among fixed rows, such as embeddings.

    `len(index)` is the number of rows. Any number of threads may search it at once.

    Parameters
    ----------
    rows : array-like of shape (n_rows, dimension)
        The rows, which are copied. `float16`, `int8` and `uint8` are kept in that type. `float16`
        and `float32` are measured in single precision, and anything else in double.
    $command_metric
    $n_jobs

    Attributes
    ----------
    dimension : int
        The number of columns.
    dtype : numpy.dtype
        The precision of the distances, to which queries are rounded.
    metric : str
        The metric's name.
    nbytes : int
        The bytes that the index keeps, its rows included.
    n_jobs : int or None
        The number of threads for one call, which may be changed.

    Examples
    --------
    >>> index = Index([[1, 0], [0, 1], [3, 1]], metric="inner-product")
    >>> index.search([[2, 0]], k=2)
    (array([[-6., -2.]]), array([[2, 0]]))
    """

    def __init__(
        self, rows: ArrayLike, metric: str = "euclidean", n_jobs: int | None = None
    ) -> None:
        rows = _table(np.asarray(rows))
        dtype = _precision(rows.dtype)
        stored = _stored(rows, dtype)
        if (
            isinstance(stored, np.ndarray)
            and dtype == np.float32
            and _native.needs_f64(stored, metric)
        ):
            stored, dtype = _stored(rows, np.float64), np.float64
        self._start(_native.Plain(stored, metric, dtype == np.float32, n_jobs), n_jobs)

    @overload
    def search(
        self, queries: ArrayLike, k: int, radius: None = None, among: ArrayLike | None = None
    ) -> tuple[Floats, NDArray[np.intp]]: ...
    @overload
    def search(
        self,
        queries: ArrayLike,
        k: int | None = None,
        *,
        radius: float,
        among: ArrayLike | None = None,
    ) -> tuple[list[Floats], list[NDArray[np.intp]]]: ...
    @documented
    def search(
        self,
        queries: ArrayLike,
        k: int | None = None,
        radius: float | None = None,
        among: ArrayLike | None = None,
    ) -> _plain.Found:
        """Finds each query's nearest rows.

        Parameters
        ----------
        queries : array-like of shape (n_queries, dimension) or (dimension,)
            The queries.
        $k_or_radius
        among : array-like, optional
            The rows to choose from, as a boolean mask of all rows or as a list of their numbers.

        Returns
        -------
        $found
        """
        wanted = _plain.wanted(k, radius)
        queries = _plain.matrix(queries, self.dimension, self.dtype)
        rows = None if among is None else self._row_numbers(among)
        return _plain.shaped(
            self._index.search(queries, wanted, rows, self.n_jobs), wanted, len(self)
        )

    def groups(self, radius: float) -> NDArray[np.intp]:
        """Finds the groups of near duplicates, in memory that does not grow with their pairs.

        Parameters
        ----------
        radius : float
            Two rows at most this far apart are in the same group.

        Returns
        -------
        groups : ndarray of shape (n_rows,)
            For each row, the lowest row that a chain of such pairs connects it to.

        Examples
        --------
        >>> Index([[0], [9], [2], [1]]).groups(radius=1)
        array([0, 1, 0, 0])
        """
        return self._index.groups(radius, self.n_jobs).view(np.intp)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Saves the index in the file format of the `knn` command.

        Parameters
        ----------
        path : str or path-like
            The file to write. One that is already there stays whole until the new one is complete.
        """
        self._index.save(os.fspath(path))

    @classmethod
    @documented
    def open(cls, path: str | os.PathLike[str], n_jobs: int | None = None) -> Self:
        """Opens an index that `save`, `knn index` or the Rust crate wrote, by mapping its file.

        All processes that open the same file share one copy of it. The checksums are verified, and
        the content is then trusted. Nothing may write into the file while it is open, but `save`
        may replace it.

        Parameters
        ----------
        path : str or path-like
            The file to open.
        $n_jobs

        Returns
        -------
        index : Index
            The index, with the metric and the precision that it was saved with.
        """
        index = cls.__new__(cls)
        index._start(_native.Plain.open(os.fspath(path), n_jobs), n_jobs)
        return index

    def __len__(self) -> int:
        return self._len

    def __repr__(self) -> str:
        return f"<Index of {len(self)} x {self.dimension}, {self.metric}>"

    def __getstate__(self) -> dict[str, Any]:
        return {"saved": self._index.to_bytes(), "n_jobs": self.n_jobs}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._start(_native.Plain.from_bytes(state["saved"]), state["n_jobs"])

    def _start(self, index: _native.Plain, n_jobs: int | None) -> None:
        self._index = index
        self._len, dimension, is_single, metric, nbytes = index.describe()
        self.dimension: int = dimension
        self.dtype: np.dtype[Any] = np.dtype(np.float32 if is_single else np.float64)
        self.metric: str = metric
        self.nbytes: int = nbytes
        self.n_jobs: int | None = n_jobs

    def _row_numbers(self, among: ArrayLike) -> NDArray[np.intp]:
        among = np.asarray(among)
        if among.dtype == bool:
            if among.shape != (len(self),):
                raise ValueError(f"a mask needs the shape ({len(self)},), not {among.shape}")
            return np.flatnonzero(among)
        if among.ndim != 1 or (among.size and among.dtype.kind not in "iu"):
            raise TypeError("among must be a boolean mask or a flat list of row numbers")
        return among.astype(np.intp)


@overload
def search(
    rows: Any,
    queries: ArrayLike,
    k: int,
    radius: None = None,
    metric: str = "euclidean",
    n_jobs: int | None = None,
) -> tuple[Floats, NDArray[np.intp]]: ...
@overload
def search(
    rows: Any,
    queries: ArrayLike,
    k: int | None = None,
    *,
    radius: float,
    metric: str = "euclidean",
    n_jobs: int | None = None,
) -> tuple[list[Floats], list[NDArray[np.intp]]]: ...
@documented
def search(
    rows: Any,
    queries: ArrayLike,
    k: int | None = None,
    radius: float | None = None,
    metric: str = "euclidean",
    n_jobs: int | None = None,
) -> _plain.Found:
    """Finds each query's exact nearest rows, and keeps no index.

    It reads a block of rows at a time, so they need not fit in memory.

    Parameters
    ----------
    rows : array-like of shape (n_rows, dimension)
        The rows, in any type that `Index` takes. They may be a `numpy.memmap`, an HDF5 data set,
        or anything else that has a `shape` and a `dtype` and can be sliced.
    queries : array-like of shape (n_queries, dimension) or (dimension,)
        The queries.
    $k_or_radius
    $command_metric
    $n_jobs

    Returns
    -------
    $found

    Examples
    --------
    >>> search([[0, 0], [3, 4], [9, 9]], [[3, 0]], k=2)
    (array([[3., 4.]]), array([[0, 1]]))
    """
    wanted = _plain.wanted(k, radius)
    is_sliced = isinstance(getattr(rows, "dtype", None), np.dtype) and hasattr(rows, "shape")
    rows = _table(rows if is_sliced else np.asarray(rows))
    count, dimension = rows.shape
    step = -(-_BLOCK_VALUES // dimension)

    def blocks(dtype: DTypeLike) -> Iterator[Any]:
        return (_stored(rows[at : at + step], dtype) for at in range(0, count, step))

    def attempt(dtype: DTypeLike) -> Lists:
        asked = _plain.matrix(queries, dimension, dtype)
        if asked.shape[1] != dimension:
            raise ValueError(f"the rows have {dimension} columns, and the queries {asked.shape[1]}")
        return _native.search_blocks(blocks(dtype), asked, wanted, metric, n_jobs)

    def needs_doubles() -> bool:
        """Whether some rows are too close to each other or to a query for single precision."""
        if rows.dtype.type != np.float32:
            return False
        asked = _plain.matrix(queries, dimension, np.float32)
        return any(_native.needs_f64(block, metric, asked) for block in blocks(np.float32))

    # That takes another pass over the rows, so it is only asked where there is cause.
    try:
        lists = attempt(_precision(rows.dtype))
    except ValueError:
        if not needs_doubles():
            raise
        lists = attempt(np.float64)
    else:
        if (np.abs(lists[0]) < _TINY).any() and needs_doubles():
            lists = attempt(np.float64)
    return _plain.shaped(lists, wanted, count)


def _table(rows: Any) -> Any:
    if hasattr(rows, "tocsr") or (rows.dtype == object and rows.shape == ()):
        raise TypeError("the rows must be a dense array; for sparse ones, use NearestNeighbors")
    if len(rows.shape) != 2 or rows.shape[1] == 0:
        raise ValueError(f"the rows must be a matrix with columns, not of the shape {rows.shape}")
    return rows


def _precision(dtype: np.dtype[Any]) -> type[np.floating[Any]]:
    """The float type in which rows of this type are measured."""
    return np.float32 if dtype.type in (np.float16, np.float32) else np.float64


def _stored(rows: Any, dtype: DTypeLike) -> NDArray[Any] | tuple[str, NDArray[np.uint8]]:
    """The rows as floats of this type, or else the name of their narrow type and their bytes."""
    rows = np.asarray(rows)
    if rows.dtype.type not in _NARROW:
        return _plain.matrix(rows, rows.shape[1], dtype)
    return rows.dtype.name, _plain.matrix(rows, rows.shape[1], rows.dtype.type).view(np.uint8)
