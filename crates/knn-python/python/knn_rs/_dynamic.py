"""An index that takes inserts and removals."""

from __future__ import annotations

import operator
import os
import threading
from pathlib import Path
from typing import Any, Self, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native, _plain
from ._docs import documented
from ._types import Floats, Matrix

_Ids: TypeAlias = ArrayLike | set[int] | frozenset[int]


@documented
class DynamicIndex:
    """Finds the exact nearest neighbours among rows that come and go, each under an id of yours.

    `len(index)` is the number of rows, and `id in index` tells whether an id is in use. Threads may
    edit and search one index at once: each call sees all of an edit or none of it. An edit that
    raises changes nothing. Ctrl-C stops a search, but not an edit.

    Parameters
    ----------
    dimension : int
        The number of columns.
    $command_metric
    dtype : "float32" or "float64", optional
        The precision to which rows and queries are rounded. Without it, the first rows that are
        added decide: it is float32 if they are float32 or float16, and otherwise float64.
    $n_jobs

    Attributes
    ----------
    dimension : int
        The number of columns.
    dtype : numpy.dtype
        The precision of the rows. It is float64 while it waits for the first rows to decide.
    n_jobs : int or None
        The number of threads for one call, which may be changed.

    Examples
    --------
    >>> index = DynamicIndex(2)
    >>> index.add([[0, 0], [3, 4]], ids=[700, 12])
    >>> index.remove([700])
    >>> index.search([[0, 0]], k=1)
    (array([[5.]]), array([[12]], dtype=uint64))
    """

    # While the precision is undecided, `_index` is an empty stand-in, and `_pending_metric` is the
    # metric for the index that the first rows will make. Another thread may replace the stand-in at
    # any time, so each method reads `_index` once.
    _index: _native.Dynamic
    _pending_metric: str | None

    def __init__(
        self,
        dimension: int,
        metric: str = "euclidean",
        dtype: DTypeLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        if np.dtype(dtype) not in (np.float32, np.float64):
            raise ValueError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
        if dimension < 1:
            raise ValueError(f"dimension must be at least 1, not {dimension}")
        index = _native.Dynamic(dimension, metric, np.dtype(dtype) == np.float32)
        self._start(index, n_jobs, metric if dtype is None else None)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision of the rows."""
        return _dtype(self._index)

    def add(self, X: ArrayLike, ids: ArrayLike) -> None:
        """Adds rows.

        Parameters
        ----------
        X : array-like of shape (n_rows, dimension) or (dimension,)
            The rows, which are copied.
        ids : int or array-like of shape (n_rows,)
            An id for each row: an integer from 0 to 2**64 - 1 that is not in use.
        """
        ids = _ids(ids)
        rows = np.asarray(X)
        with self._deciding:
            if self._pending_metric is not None and rows.size:
                is_single = rows.dtype.type in (np.float16, np.float32)
                index = _native.Dynamic(self.dimension, self._pending_metric, is_single)
                index.edit(ids, self._rows(rows, index), False, self.n_jobs)
                self._index, self._pending_metric = index, None
                return
        index = self._index
        index.edit(ids, self._rows(rows, index), False, self.n_jobs)

    def replace(self, X: ArrayLike, ids: ArrayLike) -> None:
        """Gives new coordinates to rows that are in the index.

        Parameters
        ----------
        X : array-like of shape (n_rows, dimension) or (dimension,)
            The new coordinates.
        ids : int or array-like of shape (n_rows,)
            The id of each row, which must be in use.
        """
        index = self._index
        index.edit(_ids(ids), self._rows(X, index), True, self.n_jobs)

    def remove(self, ids: _Ids) -> None:
        """Removes rows. Their ids may then be used again.

        Parameters
        ----------
        ids : int, set or array-like of shape (n_rows,)
            The ids of the rows, which must be in use.
        """
        self._index.edit(_ids(ids), None, False, self.n_jobs)

    @overload
    def search(
        self, queries: ArrayLike, k: int, radius: None = None, among: _Ids | None = None
    ) -> tuple[Floats, NDArray[np.uint64]]: ...
    @overload
    def search(
        self, queries: ArrayLike, k: int | None = None, *, radius: float, among: _Ids | None = None
    ) -> tuple[list[Floats], list[NDArray[np.uint64]]]: ...
    @documented
    def search(
        self,
        queries: ArrayLike,
        k: int | None = None,
        radius: float | None = None,
        among: _Ids | None = None,
    ) -> _plain.Found:
        """Finds each query's nearest rows, and gives their ids as `uint64`.

        Parameters
        ----------
        queries : array-like of shape (n_queries, dimension) or (dimension,)
            The queries.
        $k_or_radius
        among : set or array-like, optional
            The ids to choose from, as a list of them or as a boolean mask that is indexed by id.

        Returns
        -------
        $found
        """
        index, wanted, ids = self._index, _plain.wanted(k, radius), None
        if among is not None:
            mask = np.asarray(among)
            ids = np.sort(_ids(np.flatnonzero(mask) if mask.dtype == bool else among))
        lists = index.search(self._rows(queries, index), wanted, ids, self.n_jobs)
        return _plain.shaped(lists, wanted, len(index), np.uint64)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Saves the rows and their ids.

        Parameters
        ----------
        path : str or path-like
            The file to write. One that is already there stays whole until the new one is complete.
        """
        self._index.save(os.fspath(path))

    @classmethod
    @documented
    def load(cls, path: str | os.PathLike[str], n_jobs: int | None = None) -> Self:
        """Loads an index that `save` wrote, here or in Rust.

        Parameters
        ----------
        path : str or path-like
            The file to read.
        $n_jobs

        Returns
        -------
        index : DynamicIndex
            The index, with the metric and the precision that it was saved with.
        """
        index = cls.__new__(cls)
        index.__setstate__({"saved": Path(path).read_bytes(), "n_jobs": n_jobs})
        return index

    def __len__(self) -> int:
        return len(self._index)

    def __contains__(self, id: int) -> bool:
        return 0 <= id < 1 << 64 and id in self._index

    def __getstate__(self) -> dict[str, Any]:
        with self._deciding:
            index, metric = self._index, self._pending_metric
        return {"saved": index.to_bytes(), "n_jobs": self.n_jobs, "pending_metric": metric}

    def __setstate__(self, state: dict[str, Any]) -> None:
        index = _native.Dynamic.from_bytes(state["saved"])
        self._start(index, state["n_jobs"], state.get("pending_metric"))

    def _start(
        self, index: _native.Dynamic, n_jobs: int | None, pending_metric: str | None
    ) -> None:
        self._index = index
        self.n_jobs: int | None = n_jobs
        self.dimension: int = index.shape()[0]
        self._pending_metric = pending_metric
        self._deciding: threading.Lock = threading.Lock()

    def _rows(self, X: ArrayLike, index: _native.Dynamic) -> Matrix:
        """The rows as a matrix of the index's type."""
        return _plain.matrix(X, self.dimension, _dtype(index))


def _dtype(index: _native.Dynamic) -> np.dtype[Any]:
    return np.dtype(np.float32 if index.shape()[1] else np.float64)


def _ids(ids: Any) -> NDArray[np.uint64]:
    """The ids as a flat array of its own, which no other thread can change during the edit."""
    values = np.asarray(ids)
    if values.dtype.kind not in "iu":
        # NumPy makes floats of a list that has both small ids and ones from 2**63 on.
        is_collection = isinstance(ids, set | frozenset) or values.ndim > 0
        values = np.array([_integer(id) for id in (ids if is_collection else [ids])], object)
    if values.ndim > 1:
        raise ValueError(f"ids must be a flat list, not of the shape {values.shape}")
    if values.size and not 0 <= int(values.min()) <= int(values.max()) < 1 << 64:
        raise ValueError(
            f"ids must be from 0 to 2**64 - 1, but run from {values.min()} to {values.max()}"
        )
    return values.astype(np.uint64).reshape(-1)


def _integer(id: Any) -> int:
    if isinstance(id, bool | np.bool_) or not hasattr(id, "__index__"):
        raise TypeError(f"an id must be an integer, not {id!r}")
    return operator.index(id)
