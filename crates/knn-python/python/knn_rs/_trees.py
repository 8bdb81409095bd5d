"""Replacements for scikit-learn's `KDTree` and `BallTree`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, Generic, Literal, SupportsFloat, TypeVar, cast, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn import neighbors
from sklearn.utils import check_array

from . import _input, _native
from ._checksum import Checksummed
from ._docs import documented
from ._metrics import Effective
from ._search import Indexed, Measured, split
from ._types import BallTreeName, Dense, Floats, MinkowskiName, Pairwise, Ragged, Rows

#: The metrics that one kind of tree takes.
_Metric = TypeVar("_Metric")

#: The names of the `DistanceMetric` classes that a kd-tree takes. Each is a Minkowski distance.
_MINKOWSKI_CLASSES = {
    f"{name}Distance64" for name in ("Euclidean", "Manhattan", "Chebyshev", "Minkowski")
}


class _Tree(Checksummed, Generic[_Metric]):
    valid_metrics: ClassVar[list[str]]

    def __init__(
        self,
        X: Dense,
        leaf_size: int = 40,
        metric: _Metric | MinkowskiName | Pairwise = "minkowski",
        sample_weight: ArrayLike | None = None,
        **kwargs: Any,
    ) -> None:
        if leaf_size < 1:
            raise ValueError("leaf_size must be greater than or equal to 1")
        if (kind := type(metric).__name__) in _MINKOWSKI_CLASSES:
            # Such an object shows its exponent and its weights only in the state that it pickles.
            p, weights, _ = cast(tuple[float, Floats, Floats], metric.__getstate__())
            metric = "minkowski"
            kwargs = {"p": p, "w": weights if "Minkowski" in kind and len(weights) else None}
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

    @overload
    def query(
        self,
        X: Dense,
        k: int = ...,
        return_distance: Literal[True] = ...,
        dualtree: bool = ...,
        breadth_first: bool = ...,
        sort_results: bool = ...,
    ) -> tuple[Floats, Rows]: ...
    @overload
    def query(
        self,
        X: Dense,
        k: int = ...,
        *,
        return_distance: Literal[False],
        dualtree: bool = ...,
        breadth_first: bool = ...,
        sort_results: bool = ...,
    ) -> Rows: ...
    @overload
    def query(
        self,
        X: Dense,
        k: int,
        return_distance: Literal[False],
        dualtree: bool = ...,
        breadth_first: bool = ...,
        sort_results: bool = ...,
    ) -> Rows: ...
    @overload
    def query(
        self,
        X: Dense,
        k: int = ...,
        return_distance: bool = ...,
        dualtree: bool = ...,
        breadth_first: bool = ...,
        sort_results: bool = ...,
    ) -> tuple[Floats, Rows] | Rows: ...
    @documented
    def query(
        self,
        X: Dense,
        k: int = 1,
        return_distance: bool = True,
        dualtree: bool = False,
        breadth_first: bool = False,
        sort_results: bool = True,
    ) -> tuple[Floats, Rows] | Rows:
        """Finds each query's nearest points.

        Parameters
        ----------
        $tree_queries
        k : int, default=1
            The number of neighbours, which is at most the number of points.
        $return_distance
        $dualtree
        breadth_first : bool, default=False
            Ignored, for the same reason.
        sort_results : bool, default=True
            Ignored, since neighbours always come nearest first.

        Returns
        -------
        distances : ndarray of float64, of shape (..., k)
            The distances, nearest first. They are left out if `return_distance` is false.
        rows : ndarray of intp, of shape (..., k)
            The neighbours' positions in `data`. The lower comes first at equal distances.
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

    @overload
    def query_radius(
        self,
        X: Dense,
        r: ArrayLike,
        return_distance: Literal[False] = ...,
        count_only: Literal[False] = ...,
        sort_results: bool | None = ...,
    ) -> Ragged: ...
    @overload
    def query_radius(
        self,
        X: Dense,
        r: ArrayLike,
        return_distance: Literal[True],
        count_only: Literal[False] = ...,
        sort_results: bool | None = ...,
    ) -> tuple[Ragged, Ragged]: ...
    @overload
    def query_radius(
        self,
        X: Dense,
        r: ArrayLike,
        return_distance: Literal[False] = ...,
        *,
        count_only: Literal[True],
        sort_results: bool | None = ...,
    ) -> Rows: ...
    @overload
    def query_radius(
        self,
        X: Dense,
        r: ArrayLike,
        return_distance: bool = ...,
        count_only: bool = ...,
        sort_results: bool | None = ...,
    ) -> Ragged | Rows | tuple[Ragged, Ragged]: ...
    @documented
    def query_radius(
        self,
        X: Dense,
        r: ArrayLike,
        return_distance: bool = False,
        count_only: bool = False,
        sort_results: bool | None = None,
    ) -> Ragged | Rows | tuple[Ragged, Ragged]:
        """Finds the points that are at most `r` from each query.

        Parameters
        ----------
        $tree_queries
        r : float or array-like
            One radius, or one for each query.
        return_distance : bool, default=False
            Whether to return the distances as well as the rows.
        count_only : bool, default=False
            Whether to return only the number of each query's neighbours, which is far quicker.
        $sort_results

        Returns
        -------
        rows : ndarray with an entry for each query
            An intp array of the neighbours' positions in `data`, nearest first. Under
            `count_only`, the entry is their number.
        distances : ndarray with an entry for each query
            A float64 array of their distances. It is only returned under `return_distance`.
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
        needs = {"ordered": sort_results is not False, "distances": bool(return_distance)}
        distances, rows, starts = self._search.lists(queries, reach, None, **needs)
        if count_only:
            return np.diff(starts).reshape(shape)
        if return_distance:
            return split(rows, starts).reshape(shape), split(distances, starts).reshape(shape)
        return split(rows, starts).reshape(shape)

    @documented
    def two_point_correlation(self, X: Dense, r: ArrayLike, dualtree: bool = False) -> Rows:
        """Counts the pairs of a query and a point that are within each radius.

        Parameters
        ----------
        $tree_queries
        r : float or array-like of shape (n_radii,)
            The radii, in any order.
        $dualtree

        Returns
        -------
        counts : ndarray of intp, of shape (n_radii,)
            The number of pairs that are at most each radius apart, in the order of `r`.
        """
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

    def _check_metric(self, metric: object) -> None:
        takes_functions = "pyfunc" in self.valid_metrics
        if metric not in self.valid_metrics and (isinstance(metric, str) or not takes_functions):
            raise ValueError(f"metric {metric!r} is not valid for {type(self).__name__}")

    def _queries(self, X: Dense) -> tuple[Floats, tuple[int, ...]]:
        """The queries as rows, and the shape in which they came."""
        width = self.data.shape[1]
        queries = _input.plain(X, width, None) if isinstance(self._search, Indexed) else None
        if queries is None:
            queries = check_array(X, allow_nd=True)
        if queries.shape[-1] != width:
            raise ValueError("query data dimension must match training data dimension")
        return _input.matrix(queries, float).reshape(-1, width), queries.shape[:-1]


@documented
class KDTree(_Tree[MinkowskiName]):
    """Finds the nearest points under a Minkowski distance, in place of scikit-learn's `KDTree`.

    It builds whichever index suits the data, and searches on all cores.

    Parameters
    ----------
    $tree
    metric : str or DistanceMetric, default="minkowski"
        "minkowski" ("p"), "euclidean" ("l2"), "manhattan" ("cityblock", "l1") or "chebyshev"
        ("infinity"), or the `DistanceMetric` of one of them.
    $tree_weights
    **kwargs : dict
        The arguments of "minkowski": the exponent `p`, which is 2 by default, and `w`, a weight
        for each column.

    Attributes
    ----------
    $tree_attributes

    Examples
    --------
    >>> KDTree([[0, 0], [3, 4]]).query([[3, 3]])
    (array([[1.]]), array([[1]]))
    """

    valid_metrics: ClassVar[list[str]] = neighbors.KDTree.valid_metrics


@documented
class BallTree(_Tree[BallTreeName | Callable[..., SupportsFloat]]):
    """Finds the nearest points under any of many metrics, in place of scikit-learn's `BallTree`.

    It builds whichever index suits the data, and searches on all cores.

    Parameters
    ----------
    $tree
    metric : str, callable or DistanceMetric, default="minkowski"
        "minkowski", "euclidean", "manhattan", "chebyshev", "seuclidean", "mahalanobis", "hamming",
        "jaccard", "canberra", "braycurtis" and "haversine", which works in radians, are indexed.
        So is a `DistanceMetric` of the first four. Under any other, the rest of `valid_metrics` or
        a function of two rows, every pair is measured, which is slow.
    $tree_weights
    **kwargs : dict
        The metric's arguments: the exponent `p` and the columns' weights `w` for "minkowski", the
        variances `V` for "seuclidean", the covariance `V` or its inverse `VI` for "mahalanobis",
        and the function `func` for "pyfunc".

    Attributes
    ----------
    $tree_attributes
    """

    valid_metrics: ClassVar[list[str]] = neighbors.BallTree.valid_metrics
