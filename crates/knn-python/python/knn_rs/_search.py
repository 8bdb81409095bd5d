"""The two ways to find neighbours. Queries of `None` are the training rows, each without itself.

A reach is a k if it is an `int`, and a radius if it is a `float`.
"""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import gen_batches

from . import _input, _native
from ._metrics import Effective
from ._types import Data, Floats, Lists, Matrix, Rows

#: For each `algorithm`, the indexes to try until one serves the metric.
ALGORITHMS = {
    "brute": ["quantized"],
    "kd_tree": ["kd-tree", "auto"],
    "ball_tree": ["ball-tree", "auto"],
} | {name: [name] for name in _native.index_names()}

#: Distances that are not ours are taken this many at a time.
_BLOCK = 1 << 21


class Indexed:
    """Searches one of our indexes."""

    def __init__(
        self, rows: Matrix, metric: str | list[float], algorithm: str, jobs: int | None
    ) -> None:
        self.index = _native.Index(rows, metric, ALGORITHMS[algorithm], jobs)
        self.name = self.index.name
        self._dtype, self._metric, self._algorithm = rows.dtype, metric, algorithm
        self._wide: _native.Index | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_wide": None}

    def nearest(
        self, queries: Any, k: int, distances: bool, jobs: int | None
    ) -> tuple[Floats, Rows]:
        index, queries = self._match(queries, jobs)
        return index.nearest(queries, k, distances, jobs)

    def lists(self, queries: Any, reach: float, jobs: int | None) -> Lists:
        index, queries = self._match(queries, jobs)
        return index.lists(queries, reach, jobs)

    def predict(
        self, queries: Any, voter: _native.Voter, shares: bool, jobs: int | None
    ) -> list[Floats]:
        index, queries = self._match(queries, jobs)
        return index.predict(queries, voter, shares, jobs)

    def _match(self, queries: Any, jobs: int | None) -> tuple[_native.Index, Matrix | None]:
        """An index and the queries in one precision, which holds both without rounding."""
        if queries is None:
            return self.index, None
        fits = self._dtype == queries.dtype or self._dtype == np.float64
        if fits or np.can_cast(queries.dtype, self._dtype):
            return self.index, _input.matrix(queries, self._dtype)
        if self._metric == "cosine":
            # It rounds each direction to the index's precision in any case. Scaling by a power of
            # two keeps the direction, and brings the row within that precision's range.
            queries = np.asarray(queries, float)
            exponents = np.frexp(np.abs(queries).max(axis=1, keepdims=True))[1]
            return self.index, _input.matrix(np.ldexp(queries, -exponents), self._dtype)
        if self._wide is None:
            rows = self.index.values().reshape(-1, queries.shape[1])
            self._wide = _native.Index(rows, self._metric, ALGORITHMS[self._algorithm], jobs)
        return self._wide, _input.matrix(queries, float)


class Measured:
    """Picks neighbours from distances that were precomputed, or that scikit-learn computes."""

    name = "brute"

    def __init__(self, rows: Data, metric: Effective) -> None:
        self._rows, self._metric = rows.copy(), metric

    def nearest(
        self, queries: Data, k: int, distances: bool, jobs: int | None
    ) -> tuple[Floats, Rows]:
        return self.lists(queries, k, jobs)[:2]

    def lists(self, queries: Data, reach: float, jobs: int | None) -> Lists:
        own, given = queries is None, self._metric.metric == "precomputed"
        queries = self._rows if own else queries
        if given and issparse(queries):
            return _from_graph(queries, reach, own)
        parts = []
        for block in gen_batches(queries.shape[0], max(1, _BLOCK // self._rows.shape[0])):
            part = queries[block]
            part = part if given else self._metric.pairwise(part, self._rows, jobs)
            parts.append(_native.pick_dense(_input.matrix(part, float), reach, block.start, own))
        return join(parts)

    def predict(
        self, queries: Data, voter: _native.Voter, shares: bool, jobs: int | None
    ) -> list[Floats]:
        lists = self.lists(queries, voter.needs(queries is None), jobs)
        return voter.predict(lists, False, shares, jobs)


def join(parts: list[Lists]) -> Lists:
    distances, rows, starts = zip(*parts, strict=True)
    counts = np.concatenate([[0], *map(np.diff, starts)])
    return np.concatenate(distances), np.concatenate(rows), counts.cumsum(dtype=np.intp)


def split(values: Any, starts: Rows) -> Any:
    """Each query's values, as an array of arrays."""
    bounds = starts.tolist()
    parts = map(values.__getitem__, map(slice, bounds, bounds[1:]))
    return np.fromiter(parts, object, len(bounds) - 1)


def _from_graph(graph: Data, reach: float, own: bool) -> Lists:
    found = _native.pick_sparse(_input.lists(graph), reach, own)
    if isinstance(reach, int) and (fewest := np.diff(found[2]).min()) < reach:
        raise ValueError(
            f"{reach} neighbors per samples are required, but some samples have only {fewest} "
            "neighbors in precomputed graph matrix. Decrease number of neighbors used or "
            "recompute the graph with more neighbors."
        )
    return found
