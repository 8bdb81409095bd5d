"""Replacements for scikit-learn's `KDTree` and `BallTree`."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn import neighbors
from sklearn.utils import check_array

from . import _input, _native
from ._metrics import Effective
from ._search import Indexed, Measured, split
from ._types import Data, Floats, Metric, Rows


class _Tree:
    valid_metrics: ClassVar[list[str]]

    def __init__(
        self,
        X: Data,
        leaf_size: int = 40,
        metric: Metric = "minkowski",
        sample_weight: ArrayLike | None = None,
        **kwargs: Any,
    ) -> None:
        if leaf_size < 1:
            raise ValueError("leaf_size must be greater than or equal to 1")
        self._check_metric(metric)
        self.data: Floats = _input.matrix(check_array(X, ensure_all_finite=False), float)
        if metric in ("minkowski", "p"):
            effective = Effective.of(metric, kwargs.pop("p", 2), kwargs)
        else:
            effective = Effective(metric, kwargs)
        self._search: Indexed | Measured
        if (native := effective.native()) is not None:
            self._search = Indexed(self.data, native, "auto", None)
        else:
            self._search = Measured(check_array(self.data), effective)

    def query(
        self,
        X: ArrayLike,
        k: int = 1,
        return_distance: bool = True,
        dualtree: bool = False,
        breadth_first: bool = False,
        sort_results: bool = True,
    ) -> Any:
        """The distances and rows of each query's `k` nearest points, always nearest first.

        With `return_distance=False`, only the rows are returned. The other options are ignored.
        """
        queries, shape = self._queries(X)
        if not 1 <= k <= len(self.data):
            raise ValueError(
                "k must be less than or equal to the number of training points, and at least 1"
            )
        distances, rows = self._search.nearest(queries, int(k), bool(return_distance), None)
        if return_distance:
            return distances.reshape(*shape, k), rows.reshape(*shape, k)
        return rows.reshape(*shape, k)

    def query_radius(
        self,
        X: ArrayLike,
        r: ArrayLike,
        return_distance: bool = False,
        count_only: bool = False,
        sort_results: bool = False,
    ) -> Any:
        """The rows at most `r` from each query, as an array of arrays, always nearest first.

        `r` is one radius, or one for each query. With `return_distance=True`, the distances come
        second. With `count_only=True`, only the number of each query's rows is returned.
        """
        if count_only and return_distance:
            raise ValueError("count_only and return_distance cannot both be true")
        if sort_results and not return_distance:
            raise ValueError("return_distance must be True if sort_results is True")
        queries, shape = self._queries(X)
        radii = _input.matrix(r, float)
        if radii.size != 1 and radii.shape != shape:
            raise ValueError("r must be broadcastable to X.shape")
        if count_only and isinstance(self._search, Indexed):
            each = radii.item() if radii.size == 1 else radii.ravel()
            return _native.counts(self._search.index, queries, each, None).reshape(shape)
        reach = radii.item() if radii.size == 1 else radii.ravel().tolist()
        distances, rows, starts = self._search.lists(queries, reach, None)
        if count_only:
            return np.diff(starts).reshape(shape)
        if return_distance:
            return split(rows, starts).reshape(shape), split(distances, starts).reshape(shape)
        return split(rows, starts).reshape(shape)

    def two_point_correlation(self, X: ArrayLike, r: ArrayLike, dualtree: bool = False) -> Rows:
        """For each radius in `r`, the number of pairs of a query and a point that are within it."""
        queries, radii = self._queries(X)[0], _input.matrix(r, float)
        if radii.ndim != 1:
            raise ValueError("r must be a 1-dimensional array")
        reached = np.maximum(radii, 0)
        if isinstance(self._search, Indexed):
            counts = _native.count_pairs(self._search.index, queries, reached)
        else:
            distances = self._search.lists(queries, float(reached.max(initial=0)), None)[0]
            counts = np.searchsorted(np.sort(distances), reached, "right").tolist()
        return np.where(radii < 0, 0, counts).astype(np.intp)

    def _check_metric(self, metric: Metric) -> None:
        takes_functions = "pyfunc" in self.valid_metrics
        if metric not in self.valid_metrics and (isinstance(metric, str) or not takes_functions):
            raise ValueError(f"metric {metric!r} is not valid for {type(self).__name__}")

    def _queries(self, X: ArrayLike) -> tuple[Floats, tuple[int, ...]]:
        """The queries as rows, and the shape in which they came."""
        width = self.data.shape[1]
        queries = _input.plain(X, width, None) if isinstance(self._search, Indexed) else None
        if queries is None:
            queries = check_array(X, allow_nd=True)
        if queries.shape[-1] != width:
            raise ValueError("query data dimension must match training data dimension")
        return _input.matrix(queries, float).reshape(-1, width), queries.shape[:-1]


class KDTree(_Tree):
    """Answers the queries of `sklearn.neighbors.KDTree`, from the index that suits the data.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The points.
    leaf_size, sample_weight
        Accepted and ignored.
    metric : str
        One of `valid_metrics`.
    **kwargs
        The metric's parameters, such as `p`.

    >>> KDTree([[0, 0], [3, 4]]).query([[3, 3]])
    (array([[1.]]), array([[1]]))
    """

    valid_metrics: ClassVar[list[str]] = neighbors.KDTree.valid_metrics


class BallTree(_Tree):
    """As `KDTree`, with the further metrics of `sklearn.neighbors.BallTree`, or a function."""

    valid_metrics: ClassVar[list[str]] = neighbors.BallTree.valid_metrics
