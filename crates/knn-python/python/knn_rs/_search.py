"""The two ways to find neighbours. Queries of `None` are the training rows, each without itself.

A reach is a k if it is an `int`, a radius if it is a `float`, and a radius for each query if it is
a list.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import gen_batches

from . import _input, _native
from ._checksum import Checksummed
from ._metrics import Effective
from ._types import Answers, Checked, Csr, Floats, Lists, Matrix, Ragged, Rows, UserWeights

#: For each `algorithm`, the indexes to try until one serves the metric.
ALGORITHMS = {
    "brute": ["quantized"],
    "kd_tree": ["kd-tree", "auto"],
    "ball_tree": ["ball-tree", "auto"],
} | {name: [name] for name in _native.index_names()}

#: Distances that come from outside an index are taken this many at a time.
_BLOCK = 1 << 21


class Indexed:
    """Searches one of our indexes."""

    _is_grouped = False

    def __init__(
        self, rows: Matrix | Csr, metric: str | list[float], algorithm: str, jobs: int | None
    ) -> None:
        self.index = _native.Index(rows, metric, ALGORITHMS[algorithm], jobs)
        self.name = self.index.name
        self._dtype, self._metric, self._algorithm = rows.dtype, metric, algorithm
        self._wide: _native.Index | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_wide": None}

    def group_duplicates(self, jobs: int | None) -> None:
        """Finds the rows that have many copies, so that no prediction has to look for them."""
        self.index, self._is_grouped = self.index.grouped(jobs), True

    def nearest(
        self, queries: Any, k: int, distances: bool, jobs: int | None
    ) -> tuple[Floats, Rows]:
        index, queries = self._match(queries, jobs)
        return index.nearest(queries, k, distances, jobs)

    def lists(
        self, queries: Any, reach: float | list[float], jobs: int | None, **needs: bool
    ) -> Lists:
        """It is quicker if `needs` has `ordered=False` or `distances=False`."""
        index, queries = self._match(queries, jobs)
        return index.lists(queries, reach, jobs, **needs)

    def predict(
        self,
        queries: Checked,
        predictor: _native.Predictor,
        weights: UserWeights | None,
        shares: bool,
        jobs: int | None,
    ) -> Answers:
        index, queries = self._match(queries, jobs)
        return index.predict(queries, predictor, weights, shares, jobs)

    def _match(self, queries: Any, jobs: int | None) -> tuple[_native.Index, Matrix | Csr | None]:
        """An index and the queries in one precision, which holds both without rounding."""
        if queries is None:
            return self.index, None
        fits = self._dtype == queries.dtype or self._dtype == np.float64
        if fits or np.can_cast(queries.dtype, self._dtype):
            return self.index, _input.rows(queries, self._dtype)
        if self._metric == "cosine":
            # Cosine rounds each direction to the index's precision in any case.
            return self.index, _input.rows(_near_one(queries), self._dtype)
        if self._wide is None:
            wide = self.index.widened_sparse()
            if wide is None:
                rows = self.index.values().reshape(-1, queries.shape[1])
                wide = _native.Index(rows, self._metric, ALGORITHMS[self._algorithm], jobs)
            self._wide = wide.grouped(jobs) if self._is_grouped else wide
        return self._wide, _input.rows(queries, float)


def _near_one(rows: Any) -> Any:
    """Each row times the power of two that brings its largest value near 1. Its direction stays."""
    rows = rows.astype(float)
    largest = abs(rows).max(axis=1)
    if not issparse(rows):
        return np.ldexp(rows, -np.frexp(largest)[1][:, None])
    exponents = np.frexp(largest.toarray().ravel())[1]
    rows.data = np.ldexp(rows.data, -exponents.repeat(np.diff(rows.indptr)))
    return rows


class Measured(Checksummed):
    """Picks neighbours from distances that were precomputed, or that scikit-learn computes."""

    name = "brute"

    def __init__(self, rows: Checked, metric: Effective) -> None:
        self._rows, self._metric = rows.copy(), metric

    def nearest(
        self, queries: Checked, k: int, distances: bool, jobs: int | None
    ) -> tuple[Floats, Rows]:
        found = self.lists(queries, k, jobs)
        check_counts(found[2], k)
        return found[:2]

    def lists(
        self, queries: Checked, reach: float | list[float], jobs: int | None, **needs: bool
    ) -> Lists:
        return _join([lists for _, lists in self._blocks(queries, reach, "first", jobs)])

    def predict(
        self,
        queries: Checked,
        predictor: _native.Predictor,
        weights: UserWeights | None,
        shares: bool,
        jobs: int | None,
    ) -> Answers:
        # Tied rows can make the lists long, so only one block's are held at a time.
        parts = []
        for first, lists in self._blocks(queries, predictor.reach, predictor.tied_rows, jobs):
            if self._is_graph(queries):
                check_counts(lists[2], predictor.fewest)
            parts.append(predictor.predict(lists, first, weights, shares, jobs))
        return [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]

    def _is_graph(self, queries: Checked) -> bool:
        given = self._rows if queries is None else queries
        return bool(self._metric.metric == "precomputed" and issparse(given))

    def _blocks(
        self, queries: Checked, reach: float | list[float], tied_rows: str, jobs: int | None
    ) -> Iterator[tuple[int, Lists]]:
        """For each block of queries, the number of its first query and its neighbours."""
        own = queries is None
        queries = self._rows if own else queries
        if self._is_graph(queries):
            yield 0, _native.pick_sparse(_input.lists(queries), reach, tied_rows, own)
            return
        for block in gen_batches(queries.shape[0], max(1, _BLOCK // self._rows.shape[0])):
            part = queries[block]
            if self._metric.metric != "precomputed":
                part = self._metric.pairwise(part, self._rows, jobs)
            part = _input.matrix(part, float)
            yield block.start, _native.pick_dense(part, reach, tied_rows, block.start, own)


def _join(parts: list[Lists]) -> Lists:
    distances, rows, starts = zip(*parts, strict=True)
    counts = np.concatenate([[0], *map(np.diff, starts)])
    return np.concatenate(distances), np.concatenate(rows), counts.cumsum(dtype=np.intp)


def split(values: Any, starts: Rows) -> Ragged:
    """Each query's values, as an array of arrays."""
    bounds = starts.tolist()
    parts = map(values.__getitem__, map(slice, bounds, bounds[1:]))
    return np.fromiter(parts, object, len(bounds) - 1)


def check_counts(starts: Rows, k: int) -> None:
    """Refuses the lists of a precomputed graph if one has fewer than k neighbours."""
    if (fewest := np.diff(starts).min()) < k:
        raise ValueError(
            f"{k} neighbors per samples are required, but some samples have only {fewest} "
            "neighbors in precomputed graph matrix. Decrease number of neighbors used or "
            "recompute the graph with more neighbors."
        )
