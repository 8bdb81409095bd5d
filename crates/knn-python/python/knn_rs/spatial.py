"""A replacement for SciPy's kd-tree: `from knn_rs.spatial import KDTree`.

Importing it needs only NumPy.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._checksum import Checksummed
from ._docs import documented
from ._types import Floats, Ragged, Rows

if TYPE_CHECKING:
    from scipy import sparse

__all__ = ["KDTree", "cKDTree"]

_MatrixType: TypeAlias = Literal[
    "dok_matrix", "coo_matrix", "dok_array", "coo_array", "dict", "ndarray"
]
_PairWeights: TypeAlias = ArrayLike | tuple[ArrayLike | None, ArrayLike | None] | None


class KDTree(Checksummed):
    """Finds the nearest points, in place of `scipy.spatial.KDTree`. Every answer is exact.

    Parameters
    ----------
    data : array-like of shape (n, m)
        The points, which are searched in float64. The tree keeps a copy of its own.
    leafsize : int, default=10
        Must be at least 1, and has no effect, since the tree sizes its own leaves.
    compact_nodes : bool, default=True
        Ignored, since the tree chooses its own layout.
    copy_data : bool, default=False
        Whether the attribute `data` is a copy. If it is not, the array must not be changed.
    balanced_tree : bool, default=True
        Ignored, since the tree chooses its own splits.
    boxsize : float or array-like of shape (m,), optional
        The sides of a periodic box, in which every point must lie. A side of 0 does not wrap.

    Attributes
    ----------
    data : ndarray of shape (n, m)
        The points.
    n : int
        The number of points.
    m : int
        The number of coordinates of each.
    leafsize : int
        The value that was given.
    boxsize : ndarray of shape (m,) or None
        The sides of the periodic box.
    mins, maxes : ndarray of shape (m,)
        The lowest and the highest coordinate on each axis.

    Examples
    --------
    >>> KDTree([[0, 0], [3, 4]]).query([[3, 3]])
    (array([1.]), array([1]))
    """

    def __init__(
        self,
        data: ArrayLike,
        leafsize: int = 10,
        compact_nodes: bool = True,
        copy_data: bool = False,
        balanced_tree: bool = True,
        boxsize: ArrayLike | None = None,
    ) -> None:
        points = _floats(data)
        if points.ndim != 2:
            raise ValueError(
                "data must be of shape (n, m), where there are n points of dimension m"
            )
        if leafsize < 1:
            raise ValueError("leafsize must be at least 1")
        self.data: Floats = points.copy() if copy_data else points
        self.n: int = points.shape[0]
        self.m: int = points.shape[1]
        self.leafsize = leafsize
        self.boxsize: Floats | None = None
        if boxsize is not None:
            self.boxsize = np.array(np.broadcast_to(_floats(boxsize), self.m))
            _check_box(points, self.boxsize)
        self._indexes: dict[float, _native.Index] = {}
        self._index(2.0)

    @property
    def mins(self) -> Floats:
        """The lowest coordinate on each axis."""
        return self.data.min(axis=0) if self.n else np.zeros(self.m)

    @property
    def maxes(self) -> Floats:
        """The highest coordinate on each axis."""
        return self.data.max(axis=0) if self.n else np.zeros(self.m)

    @overload
    def query(
        self,
        x: Sequence[float],
        k: Literal[1] = ...,
        eps: float = ...,
        p: float = ...,
        distance_upper_bound: float = ...,
        workers: int | None = ...,
    ) -> tuple[float, np.intp]: ...
    @overload
    def query(
        self,
        x: ArrayLike,
        k: int | ArrayLike = ...,
        eps: float = ...,
        p: float = ...,
        distance_upper_bound: float = ...,
        workers: int | None = ...,
    ) -> tuple[Floats | Any, Rows | Any]: ...
    @documented
    def query(
        self,
        x: ArrayLike,
        k: int | ArrayLike = 1,
        eps: float = 0.0,
        p: float = 2.0,
        distance_upper_bound: float = math.inf,
        workers: int | None = 1,
    ) -> tuple[Any, Any]:
        """Finds each query's nearest points.

        Parameters
        ----------
        $spatial_queries
        k : int or list of int, default=1
            How many neighbours to return, or which ones, counting from 1.
        $eps
        $spatial_p
        distance_upper_bound : float, default=inf
            Only points nearer than this are returned. Under `p=2` the squares are compared, as in
            SciPy, so a bound of `sqrt(2)` keeps the diagonal of a unit grid.
        $workers

        Returns
        -------
        distances : float or ndarray of float64, of shape (..., k)
            The distances, nearest first, and infinity for a missing neighbour. With `k=1` there is
            no last axis, so one query gets one number.
        rows : integer or ndarray of intp, of the same shape
            The neighbours' positions in `data`, and `n` for a missing neighbour. The lower comes
            first at equal distances.
        """
        most, ranks = (k, None) if type(k) is int else _ranks(k)
        queries, shape = self._queries(x)
        if most < 1:
            raise ValueError(f"k must be at least 1, not {most}")
        bound = float(distance_upper_bound)
        radius = bound if bound > 0 else 0.0
        distances, rows = _native.padded_nearest(
            self._index(p), queries, most, radius, _jobs(workers)
        )
        # A radius takes in the points at exactly its distance. SciPy leaves them out, unless their
        # squared distance is below the square of the bound.
        if radius < math.inf and len(edge := (distances == radius).nonzero()[0]):
            if p == 2:
                squares = self._squared_distances(queries[edge // most], rows[edge])
                edge = edge[squares >= radius * radius]
            distances[edge], rows[edge] = math.inf, self.n
        if ranks is not None:
            return distances.reshape(*shape, most)[..., ranks], rows.reshape(*shape, most)[
                ..., ranks
            ]
        if most > 1:
            shape += (most,)
        if not shape:
            return distances.item(), rows[0]
        if len(shape) == 1:
            return distances, rows
        return distances.reshape(shape), rows.reshape(shape)

    @overload
    def query_ball_point(
        self,
        x: Sequence[float],
        r: ArrayLike,
        p: float = ...,
        eps: float = ...,
        workers: int | None = ...,
        return_sorted: bool | None = ...,
        return_length: Literal[False] = ...,
    ) -> list[int]: ...
    @overload
    def query_ball_point(
        self,
        x: Sequence[float],
        r: ArrayLike,
        p: float = ...,
        eps: float = ...,
        workers: int | None = ...,
        return_sorted: bool | None = ...,
        *,
        return_length: Literal[True],
    ) -> np.intp: ...
    @overload
    def query_ball_point(
        self,
        x: ArrayLike,
        r: ArrayLike,
        p: float = ...,
        eps: float = ...,
        workers: int | None = ...,
        return_sorted: bool | None = ...,
        return_length: Literal[False] = ...,
    ) -> Ragged | Any: ...
    @overload
    def query_ball_point(
        self,
        x: ArrayLike,
        r: ArrayLike,
        p: float = ...,
        eps: float = ...,
        workers: int | None = ...,
        return_sorted: bool | None = ...,
        *,
        return_length: Literal[True],
    ) -> Rows | Any: ...
    @overload
    def query_ball_point(
        self,
        x: ArrayLike,
        r: ArrayLike,
        p: float = ...,
        eps: float = ...,
        workers: int | None = ...,
        return_sorted: bool | None = ...,
        return_length: bool = ...,
    ) -> list[int] | np.intp | Ragged | Rows: ...
    @documented
    def query_ball_point(
        self,
        x: ArrayLike,
        r: ArrayLike,
        p: float = 2.0,
        eps: float = 0.0,
        workers: int | None = 1,
        return_sorted: bool | None = None,
        return_length: bool = False,
    ) -> Any:
        """Finds the points that are at most `r` from each query.

        Parameters
        ----------
        $spatial_queries
        r : float or array-like
            One radius, or one for each query. No point is within a radius of NaN.
        $spatial_p
        $eps
        $workers
        return_sorted : bool, optional
            Ignored, since the rows are always in rising order.
        return_length : bool, default=False
            Whether to return only the number of rows, which is far quicker.

        Returns
        -------
        rows : list of int, or ndarray of such lists
            The neighbours' positions in `data`: a list for one query, and an array of lists for
            many. Under `return_length`, each list's length stands in its place.
        """
        queries, shape = self._queries(x)
        radii, unanswered = _radii(r, shape)
        if return_length:
            counts = _native.counts(self._index(p), queries, radii, _jobs(workers))
            if unanswered:
                counts[unanswered] = 0
            return counts.reshape(shape) if shape else counts[0]
        lists = _native.row_lists(self._index(p), queries, radii, _jobs(workers))
        for query in unanswered:
            lists[query].clear()
        return np.fromiter(lists, object, len(lists)).reshape(shape) if shape else lists[0]

    @documented
    def query_ball_tree(
        self, other: KDTree, r: float, p: float = 2.0, eps: float = 0.0
    ) -> list[list[int]]:
        """Finds the points of another tree that are at most `r` from each point of this one.

        Parameters
        ----------
        $spatial_other
        r : float
            The radius.
        $spatial_p
        $eps

        Returns
        -------
        rows : list of lists of int
            For each of this tree's points, its neighbours' positions in `other.data`, rising.
        """
        index = self._partner(other, p)
        if math.isnan(r):
            return [[] for _ in range(self.n)]
        return _native.row_lists(index, self.data, float(r), None)

    @overload
    def query_pairs(
        self, r: float, p: float = ..., eps: float = ..., output_type: Literal["set"] = ...
    ) -> set[tuple[int, int]]: ...
    @overload
    def query_pairs(
        self, r: float, p: float = ..., eps: float = ..., *, output_type: Literal["ndarray"]
    ) -> Rows: ...
    @overload
    def query_pairs(
        self, r: float, p: float, eps: float, output_type: Literal["ndarray"]
    ) -> Rows: ...
    @documented
    def query_pairs(
        self,
        r: float,
        p: float = 2.0,
        eps: float = 0.0,
        output_type: Literal["set", "ndarray"] = "set",
    ) -> set[tuple[int, int]] | Rows:
        """Finds the pairs of this tree's points that are at most `r` apart.

        Parameters
        ----------
        r : float
            The radius.
        $spatial_p
        $eps
        output_type : {"set", "ndarray"}, default="set"
            The form of the result. An array is far quicker to make.

        Returns
        -------
        pairs : set of tuples, or ndarray of intp, of shape (n_pairs, 2)
            Each pair of rows `(i, j)` with `i < j`. As in SciPy, their order follows the tree.
        """
        if output_type == "set":
            return set() if math.isnan(r) else _native.pair_set(self._index(p), float(r))
        if output_type == "ndarray":
            if math.isnan(r):
                return np.empty((0, 2), np.intp)
            return _native.pair_array(self._index(p), float(r)).reshape(-1, 2)
        raise ValueError(f"Invalid output type {output_type!r}: use 'set' or 'ndarray'")

    @overload
    def count_neighbors(
        self, other: KDTree, r: float, p: float = ..., weights: None = ..., cumulative: bool = ...
    ) -> int: ...
    @overload
    def count_neighbors(
        self,
        other: KDTree,
        r: float,
        p: float = ...,
        weights: _PairWeights = ...,
        cumulative: bool = ...,
    ) -> float: ...
    @overload
    def count_neighbors(
        self,
        other: KDTree,
        r: Sequence[float] | NDArray[Any],
        p: float = ...,
        weights: None = ...,
        cumulative: bool = ...,
    ) -> Rows: ...
    @overload
    def count_neighbors(
        self,
        other: KDTree,
        r: Sequence[float] | NDArray[Any],
        p: float = ...,
        weights: _PairWeights = ...,
        cumulative: bool = ...,
    ) -> Floats | Rows: ...
    @documented
    def count_neighbors(
        self,
        other: KDTree,
        r: ArrayLike,
        p: float = 2.0,
        weights: _PairWeights = None,
        cumulative: bool = True,
    ) -> Any:
        """Counts the pairs of a point of this tree and one of `other` that are at most `r` apart.

        Parameters
        ----------
        $spatial_other
        r : float or array-like of shape (n_radii,)
            The radius, or many radii, which are counted in one pass.
        $spatial_p
        weights : array-like or tuple of two, optional
            A weight for each point of this tree and of `other`, either of which may be None. A pair
            then counts as the product of its weights. One array serves a tree paired with itself.
        cumulative : bool, default=True
            If false, each count leaves out the pairs within the radius before it, and the radii
            must not fall.

        Returns
        -------
        counts : number or ndarray of shape (n_radii,)
            The count for each radius. It is an integer, or a float if there are weights.
        """
        index, radii = self._partner(other, p), np.atleast_1d(_floats(r))
        if radii.ndim > 1:
            raise ValueError("r must be either a single value or a one-dimensional array of values")
        if not cumulative and (np.diff(radii) < 0).any():
            raise ValueError("r must be non-decreasing for non-cumulative counting.")
        if not isinstance(weights, tuple):
            if weights is not None and other is not self:
                raise ValueError(
                    "Two different trees are used. Specify weights for both in a tuple."
                )
            weights = (weights, weights)
        counts: NDArray[Any]
        if weights[0] is None and weights[1] is None:
            counts = np.array(_native.count_pairs(index, self.data, np.fmax(radii, 0)), np.intp)
        else:
            both = self._weights(weights[0]), other._weights(weights[1])
            counts = np.array(_native.weigh_pairs(index, self.data, np.fmax(radii, 0), both))
        counts[(radii < 0) | np.isnan(radii)] = 0
        if not cumulative:
            counts = np.diff(counts, prepend=0)
        return counts if np.ndim(r) else counts.item()

    @overload
    def sparse_distance_matrix(
        self,
        other: KDTree,
        max_distance: float,
        p: float = ...,
        output_type: Literal["dok_matrix"] = ...,
    ) -> sparse.dok_matrix: ...
    @overload
    def sparse_distance_matrix(
        self,
        other: KDTree,
        max_distance: float,
        p: float = ...,
        *,
        output_type: Literal["coo_matrix"],
    ) -> sparse.coo_matrix: ...
    @overload
    def sparse_distance_matrix(
        self,
        other: KDTree,
        max_distance: float,
        p: float = ...,
        *,
        output_type: Literal["dok_array"],
    ) -> sparse.dok_array: ...
    @overload
    def sparse_distance_matrix(
        self,
        other: KDTree,
        max_distance: float,
        p: float = ...,
        *,
        output_type: Literal["coo_array"],
    ) -> sparse.coo_array: ...
    @overload
    def sparse_distance_matrix(
        self, other: KDTree, max_distance: float, p: float = ..., *, output_type: Literal["dict"]
    ) -> dict[tuple[int, int], float]: ...
    @overload
    def sparse_distance_matrix(
        self, other: KDTree, max_distance: float, p: float = ..., *, output_type: Literal["ndarray"]
    ) -> NDArray[np.void]: ...
    @overload
    def sparse_distance_matrix(
        self, other: KDTree, max_distance: float, p: float, output_type: _MatrixType
    ) -> Any: ...
    @documented
    def sparse_distance_matrix(
        self,
        other: KDTree,
        max_distance: float,
        p: float = 2.0,
        output_type: _MatrixType = "dok_matrix",
    ) -> Any:
        """Gives the distances up to `max_distance` from this tree's points to those of `other`.

        Parameters
        ----------
        $spatial_other
        max_distance : float
            Pairs that are farther apart are left out.
        $spatial_p
        output_type : str, default="dok_matrix"
            The form of the result: SciPy's "dok_matrix", "coo_matrix", "dok_array" or "coo_array";
            "dict"; or "ndarray". A DOK matrix and a dictionary are far slower to make.

        Returns
        -------
        distances : sparse matrix of shape (n, other.n), dict or ndarray
            The dictionary maps `(i, j)` to a distance. The array has records with the fields `i`,
            `j` and `v`, for the row here, the row in `other` and their distance.
        """
        sparse_types = ("dok_matrix", "coo_matrix", "dok_array", "coo_array")
        if output_type not in (*sparse_types, "dict", "ndarray"):
            raise ValueError(f"Invalid output type {output_type!r}")
        # No point is within a radius of NaN, so then there is nothing to search for.
        queries, radius = (
            (self.data[:0], 0) if math.isnan(max_distance) else (self.data, max_distance)
        )
        distances, columns, starts = self._partner(other, p).lists(queries, float(radius), None)
        rows = np.repeat(np.arange(len(queries)), np.diff(starts))
        if output_type == "dict":
            pairs = zip(rows.tolist(), columns.tolist(), strict=True)
            return dict(zip(pairs, distances.tolist(), strict=True))
        if output_type == "ndarray":
            records = np.empty(len(rows), [("i", np.intp), ("j", np.intp), ("v", np.float64)])
            records["i"], records["j"], records["v"] = rows, columns, distances
            return records
        from scipy import sparse

        container = sparse.coo_array if output_type.endswith("array") else sparse.coo_matrix
        matrix = container((distances, (rows, columns)), shape=(self.n, other.n))
        return matrix.todok() if output_type.startswith("dok") else matrix

    def __getstate__(self) -> dict[str, Any]:
        # Building takes about as long as loading would, so only the points are stored.
        return {**super().__getstate__(), "_indexes": {}}

    def _index(self, p: float) -> _native.Index:
        """The index for this exponent, which is built on first use."""
        try:
            return self._indexes[p]
        except KeyError:
            if not p >= 1:
                raise ValueError("Only p-norms with 1<=p<=infinity permitted") from None
        metric = f"minkowski:{float(p)!r}"
        if self.boxsize is not None and self.boxsize.any():
            sides = ":".join(repr(side or math.inf) for side in self.boxsize.tolist())
            metric = f"periodic-minkowski:{float(p)!r}:{sides}"
        return self._indexes.setdefault(p, _native.Index(self.data, metric, ["auto"], None))

    def _partner(self, other: KDTree, p: float) -> _native.Index:
        """The index of `other`, for this tree's points as queries."""
        if not isinstance(other, KDTree):
            raise TypeError(f"other must be a knn_rs.spatial.KDTree, not {type(other).__name__}")
        if other.m != self.m:
            raise ValueError(f"The trees have different dimensions: {self.m} and {other.m}")
        mine, theirs = (np.zeros(self.m) if t.boxsize is None else t.boxsize for t in (self, other))
        if not np.array_equal(mine, theirs):
            # As in SciPy, the box that counts is this tree's.
            other = KDTree(
                np.mod(other.data, mine, other.data.copy(), where=mine > 0), boxsize=mine
            )
        return other._index(p)

    def _queries(self, x: ArrayLike) -> tuple[Floats, tuple[int, ...]]:
        """The queries as rows, and the shape in which they came."""
        queries = _floats(x)
        if queries.shape[-1] != self.m:
            raise ValueError(
                f"x must consist of vectors of length {self.m} but has shape {queries.shape}"
            )
        return queries.reshape(-1, self.m), queries.shape[:-1]

    def _squared_distances(self, queries: Floats, rows: Rows) -> Floats:
        """The square of the Euclidean distance from each query to the row that goes with it."""
        sides = np.zeros(self.m) if self.boxsize is None else self.boxsize
        gaps = np.abs(np.mod(queries, sides, queries.copy(), where=sides > 0) - self.data[rows])
        # Where a side is 0, the other way round is as long as the direct one.
        squares: Floats = np.square(np.minimum(gaps, sides - gaps)).sum(axis=1)
        return squares

    def _weights(self, weights: ArrayLike | None) -> Floats:
        values = np.ones(self.n) if weights is None else _floats(weights)
        if values.shape != (self.n,):
            raise ValueError("Number of weights differ from the number of data points")
        return values


cKDTree = KDTree


def _floats(values: ArrayLike) -> Floats:
    """The values in double precision and C order, with at least one axis."""
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise TypeError("KDTree does not work with complex data")
    array = np.ascontiguousarray(array, np.float64)
    return array if array.flags.aligned else array.copy()


def _check_box(points: Floats, sides: Floats) -> None:
    if not (sides >= 0).all():
        raise ValueError(f"boxsize must not be negative, but is {sides}")
    if len(points) and (points.min() < 0 or points.max() >= sides.min()):
        outside = np.argwhere(((points < 0) | (points >= sides)) & (sides > 0))
        for row, axis in outside[:1]:
            raise ValueError(
                f"data[{row}, {axis}] is {points[row, axis]}, which is outside the periodic box "
                f"from 0 up to {sides[axis]}"
            )


def _ranks(k: Any) -> tuple[int, NDArray[np.intp] | None]:
    """How many neighbours to find, and the places of those to return unless all are wanted."""
    if k is None:
        raise ValueError("k must be an integer or a sequence of integers")
    if np.ndim(k) == 0:
        return int(k) if k % 1 == 0 else operator.index(k), None
    ranks = np.asarray(k, np.intp)
    if ranks.ndim != 1 or not len(ranks) or ranks.min() < 1:
        raise ValueError("k must be an integer or a sequence of integers, counting from 1")
    return int(ranks.max()), ranks - 1


def _radii(r: Any, shape: tuple[int, ...]) -> tuple[float | Floats, list[int]]:
    """One radius or one for each query, with 0 in place of NaN, and the queries that had NaN."""
    if type(r) is not float:
        r = _floats(r)
        r = r.item() if r.size == 1 else r
    if type(r) is float and not math.isnan(r):
        return r, []
    radii = np.broadcast_to(r, shape).ravel()
    is_nan = np.isnan(radii)
    return np.where(is_nan, 0.0, radii), np.flatnonzero(is_nan).tolist()


def _jobs(workers: int | None) -> int:
    if workers is None:
        return 1
    if workers < 1 and workers != -1:
        raise ValueError(f"Invalid number of workers {workers}, must be -1 or > 0")
    return workers
