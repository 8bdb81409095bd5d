"""What all estimators share: fitting the search, and the two kinds of query."""

from __future__ import annotations

from numbers import Integral, Real
from typing import Any, ClassVar, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, csr_matrix
from sklearn import get_config
from sklearn.base import BaseEstimator, MultiOutputMixin
from sklearn.metrics import DistanceMetric
from sklearn.utils import assert_all_finite
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from . import _input, _labels, _metrics, _mistakes
from ._docs import documented
from ._incomplete import Incomplete
from ._metrics import Effective
from ._search import ALGORITHMS, Indexed, Measured, split
from ._types import (
    Algorithm,
    Checked,
    Data,
    Floats,
    Lists,
    Metric,
    MetricParams,
    Mode,
    Ragged,
    Rows,
)

#: scikit-learn's setting `sparse_interface` decides which of the two it is.
Graph: TypeAlias = csr_matrix | csr_array


class NeighborsBase(MultiOutputMixin, BaseEstimator):
    # scikit-learn ignores the entries for parameters that a class does not have.
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_neighbors": [Interval(Integral, 1, None, closed="left"), None],
        "radius": [Interval(Real, 0, None, closed="both"), None],
        "algorithm": [StrOptions(set(ALGORITHMS))],
        "leaf_size": [Interval(Integral, 1, None, closed="left")],
        "p": [Interval(Real, 0, None, closed="right"), None],
        "metric": [StrOptions(_metrics.NAMES), callable, DistanceMetric],
        "metric_params": [dict, None],
        "n_jobs": [Integral, None],
    }

    algorithm: Algorithm
    leaf_size: int
    metric: Metric
    p: float | None
    metric_params: MetricParams
    n_jobs: int | None

    algorithm_: str
    effective_metric_: Metric
    effective_metric_params_: dict[str, Any]
    n_samples_fit_: int
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    _search: Indexed | Measured

    def _check_training(self, X: Any, y: Any = "no_validation") -> Any:
        """Starts a fit. Returns X, or X and y if there is a y."""
        if self.__sklearn_is_fitted__():
            del self._search
        self._validate_params()
        if self.metric == "precomputed":
            _input.check_graph_format(X)
        targets = {} if isinstance(y, str) else {"multi_output": True}
        y = _labels.without_nulls(y)
        with _mistakes.naming_text_columns(X):
            # The index finds NaN and infinity itself, and says where.
            checked = validate_data(
                self, X, y, accept_sparse="csr", ensure_all_finite=False, **targets
            )
            rows = checked[0] if targets else checked
            if rows.dtype == object and not callable(self.metric):
                # scikit-learn's check lets the text of a `category` column through.
                rows.astype(float)
        return checked

    def _fit_search(self, X: Checked, metric: Effective | None = None) -> None:
        """Ends a fit, by indexing the rows or keeping them to be measured."""
        metric = metric or Effective.of(self.metric, self.p, self.metric_params)
        search: Indexed | Measured
        if (native := metric.native()) is not None:
            search = Indexed(metric.rows(X), native, self.algorithm, self.n_jobs)
        elif metric.metric == "nan_euclidean" and not metric.params:
            search = Incomplete(self._check_measured(X, metric.metric), metric, self.n_jobs)
        else:
            if metric.metric == "precomputed" and X.shape[0] != X.shape[1]:
                shape = "x".join(map(str, X.shape))
                raise ValueError(f"Precomputed matrix must be square. Input is a {shape} matrix.")
            search = Measured(self._check_measured(X, metric.metric), metric)
        self.effective_metric_, self.effective_metric_params_ = metric.metric, metric.params
        self.n_samples_fit_ = X.shape[0]
        self.algorithm_ = search.name
        self._search = search

    def _check_measured(self, X: Checked, metric: Any) -> Checked:
        assert_all_finite(X, allow_nan=metric == "nan_euclidean", input_name="X")
        if metric == "precomputed":
            check_non_negative(X, "precomputed distance matrix.")
        return X if metric == "precomputed" or callable(metric) else _input.dense(X)

    def _check_queries(self, X: Any) -> Checked:
        if "_search" not in vars(self):
            check_is_fitted(self)
        if X is None:
            return None
        if isinstance(self._search, Indexed):
            rows = _input.plain(X, self.n_features_in_, vars(self).get("feature_names_in_"))
            if rows is not None:
                return rows
        elif self.effective_metric_ == "precomputed":
            _input.check_graph_format(X)
        X = validate_data(self, X, reset=False, accept_sparse="csr", ensure_all_finite=False)
        if isinstance(self._search, Indexed):
            return X
        return self._check_measured(X, self.effective_metric_)

    def _graph(self, lists: Lists, mode: str) -> Graph:
        distances, rows, starts = lists
        values = distances if mode == "distance" else np.ones(len(rows))
        kind = csr_array if get_config().get("sparse_interface") == "sparray" else csr_matrix
        return kind((values, rows, starts), shape=(len(starts) - 1, self.n_samples_fit_))

    def __sklearn_is_fitted__(self) -> bool:
        return "_search" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.allow_nan = self.metric == "nan_euclidean"
        return tags


class KNeighborsBase(NeighborsBase):
    @overload
    def kneighbors(
        self, X: Data | None, n_neighbors: int | None, return_distance: Literal[False]
    ) -> Rows: ...
    @overload
    def kneighbors(
        self,
        X: Data | None = ...,
        n_neighbors: int | None = ...,
        *,
        return_distance: Literal[False],
    ) -> Rows: ...
    @overload
    def kneighbors(
        self,
        X: Data | None = ...,
        n_neighbors: int | None = ...,
        return_distance: Literal[True] = ...,
    ) -> tuple[Floats, Rows]: ...
    @overload
    def kneighbors(
        self, X: Data | None = ..., n_neighbors: int | None = ..., return_distance: bool = ...
    ) -> tuple[Floats, Rows] | Rows: ...
    @documented
    def kneighbors(
        self, X: Data | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Rows] | Rows:
        """Finds each query's nearest training rows.

        Parameters
        ----------
        $queries
        $query_k
        $return_distance

        Returns
        -------
        distances : ndarray of float64, of shape (n_queries, n_neighbors)
            The distances, nearest first. They are left out if `return_distance` is false.
        rows : ndarray of intp, of shape (n_queries, n_neighbors)
            The neighbours' positions among the training rows. The lower comes first at equal
            distances.
        """
        queries = self._check_queries(X)
        k = self._k(queries, n_neighbors)
        distances, rows = self._search.nearest(queries, k, bool(return_distance), self.n_jobs)
        if return_distance:
            return distances.reshape(-1, k), rows.reshape(-1, k)
        return rows.reshape(-1, k)

    @documented
    def kneighbors_graph(
        self, X: Data | None = None, n_neighbors: int | None = None, mode: Mode = "connectivity"
    ) -> Graph:
        """Finds each query's nearest training rows, as a sparse graph.

        Parameters
        ----------
        $queries
        $query_k
        $mode

        Returns
        -------
        $graph
        """
        queries = self._check_queries(X)
        k, wanted = self._k(queries, n_neighbors), _wants_distances(mode)
        distances, rows = self._search.nearest(queries, k, wanted, self.n_jobs)
        starts = np.arange(0, len(rows) + 1, k, dtype=np.intp)
        return self._graph((distances, rows, starts), mode)

    def _default_k(self) -> Any:
        return self.n_neighbors

    def _k(self, queries: Checked, k: Any = None) -> int:
        k = self._default_k() if k is None else k
        if type(k) is not int and not isinstance(k, Integral):
            raise TypeError(f"n_neighbors does not take {type(k)} value, enter integer value")
        k, rows, own = int(k), self.n_samples_fit_, queries is None
        if k <= 0:
            raise ValueError(f"Expected n_neighbors > 0. Got {k}")
        if k + own > rows:
            raise ValueError(
                f"Expected n_neighbors {'<' if own else '<='} n_samples_fit, but n_neighbors = "
                f"{k}, n_samples_fit = {rows}, n_samples = {rows if own else queries.shape[0]}"
            )
        return int(k)


class RadiusBase(NeighborsBase):
    radius: float

    @overload
    def radius_neighbors(
        self,
        X: Data | None = ...,
        radius: ArrayLike | None = ...,
        return_distance: Literal[True] = ...,
        sort_results: bool | None = ...,
    ) -> tuple[Ragged, Ragged]: ...
    @overload
    def radius_neighbors(
        self,
        X: Data | None = ...,
        radius: ArrayLike | None = ...,
        *,
        return_distance: Literal[False],
        sort_results: bool | None = ...,
    ) -> Ragged: ...
    @overload
    def radius_neighbors(
        self,
        X: Data | None,
        radius: ArrayLike | None,
        return_distance: Literal[False],
        sort_results: bool | None = ...,
    ) -> Ragged: ...
    @overload
    def radius_neighbors(
        self,
        X: Data | None = ...,
        radius: ArrayLike | None = ...,
        return_distance: bool = ...,
        sort_results: bool | None = ...,
    ) -> tuple[Ragged, Ragged] | Ragged: ...
    @documented
    def radius_neighbors(
        self,
        X: Data | None = None,
        radius: ArrayLike | None = None,
        return_distance: bool = True,
        sort_results: bool | None = None,
    ) -> tuple[Ragged, Ragged] | Ragged:
        """Finds the training rows that are at most `radius` from each query.

        Parameters
        ----------
        $queries
        $query_radius
        $return_distance
        $sort_results

        Returns
        -------
        distances : ndarray of shape (n_queries,)
            A float64 array of distances for each query, nearest first. They are left out if
            `return_distance` is false.
        rows : ndarray of shape (n_queries,)
            An intp array for each query, of the neighbours' positions among the training rows. The
            lower comes first at equal distances.
        """
        queries = self._check_queries(X)
        if sort_results and not return_distance:
            raise ValueError("return_distance must be True if sort_results is True.")
        distances, rows, starts = self._within(queries, radius, sort_results, return_distance)
        if return_distance:
            return split(distances, starts), split(rows, starts)
        return split(rows, starts)

    @documented
    def radius_neighbors_graph(
        self,
        X: Data | None = None,
        radius: ArrayLike | None = None,
        mode: Mode = "connectivity",
        sort_results: bool | None = None,
    ) -> Graph:
        """Finds the training rows that are at most `radius` from each query, as a sparse graph.

        Parameters
        ----------
        $queries
        $query_radius
        $mode
        $sort_results

        Returns
        -------
        $graph
        """
        queries = self._check_queries(X)
        return self._graph(
            self._within(queries, radius, sort_results, _wants_distances(mode)), mode
        )

    def _within(self, queries: Checked, radius: Any, sort: bool | None, distances: bool) -> Lists:
        radius = self.radius if radius is None else radius
        if np.ndim(radius) != 0 and (queries is None or np.shape(radius) != queries.shape[:1]):
            raise ValueError("radius must be a number, or have one for each row of X")
        reach = np.asarray(radius, float).tolist()
        needs = {"ordered": sort is not False, "distances": bool(distances)}
        return self._search.lists(queries, reach, self.n_jobs, **needs)


def _wants_distances(mode: str) -> bool:
    if mode not in ("connectivity", "distance"):
        raise ValueError(
            f'Unsupported mode, must be one of "connectivity", or "distance" but got "{mode}" '
            "instead"
        )
    return mode == "distance"
