"""The estimators that only search."""

from typing import Any, ClassVar, Self

from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils._param_validation import StrOptions

from ._base import KNeighborsBase, NeighborsBase, RadiusBase
from ._types import Data, Metric, Sparse


class NearestNeighbors(KNeighborsBase, RadiusBase):
    """Finds the k nearest training rows, or those within a radius.

    The parameters are those of `sklearn.neighbors.NearestNeighbors`. `algorithm` also takes the
    names of our indexes, and never changes an answer. `n_jobs=None` uses all cores.

    >>> NearestNeighbors(n_neighbors=1).fit([[0, 0], [3, 4]]).kneighbors([[3, 3]])
    (array([[1.]]), array([[1]]))
    """

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Metric = "minkowski",
        p: float | None = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors, self.radius = n_neighbors, radius
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params

    def fit(self, X: Data, y: Any = None) -> Self:
        """Indexes a copy of the rows. `y` is ignored."""
        self._fit_search(self._check_training(X))
        return self


class GraphTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, NeighborsBase):
    """What the two transformers share. Their output has a column for each training row."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **NeighborsBase._parameter_constraints,
        "mode": [StrOptions({"distance", "connectivity"})],
    }

    def fit(self, X: Data, y: Any = None) -> Self:
        """Indexes a copy of the rows. `y` is ignored."""
        self._fit_search(self._check_training(X))
        self._n_features_out = self.n_samples_fit_
        return self


class KNeighborsTransformer(GraphTransformer, KNeighborsBase):
    """Turns rows into a sparse graph of their nearest training rows.

    The parameters are those of `sklearn.neighbors.KNeighborsTransformer`. As there,
    `mode="distance"` keeps one more neighbour, since a training row is its own nearest.
    """

    def __init__(
        self,
        *,
        mode: str = "distance",
        n_neighbors: int = 5,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Metric = "minkowski",
        p: float | None = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.mode, self.n_neighbors = mode, n_neighbors
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params

    def transform(self, X: Data) -> Sparse:
        """The graph, with a row for each query and a column for each training row."""
        return self.kneighbors_graph(X, self.n_neighbors + (self.mode == "distance"), self.mode)
