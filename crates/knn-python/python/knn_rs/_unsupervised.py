"""The estimators that only search."""

from __future__ import annotations

from typing import Any, ClassVar, Self

from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils._param_validation import StrOptions

from ._base import Graph, KNeighborsBase, NeighborsBase, RadiusBase
from ._docs import documented
from ._types import Algorithm, Data, Metric, MetricParams, Mode


@documented
class NearestNeighbors(KNeighborsBase, RadiusBase):
    """Finds the k nearest training rows, or those within a radius.

    Parameters
    ----------
    $n_neighbors
    $radius
    $algorithm
    $leaf_size
    $metric
    $p
    $metric_params
    $n_jobs

    Attributes
    ----------
    $fitted_search

    Examples
    --------
    >>> NearestNeighbors(n_neighbors=1).fit([[0, 0], [3, 4]]).kneighbors([[3, 3]])
    (array([[1.]]), array([[1]]))
    """

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        radius: float = 1.0,
        algorithm: Algorithm = "auto",
        leaf_size: int = 30,
        metric: Metric = "minkowski",
        p: float | None = 2,
        metric_params: MetricParams = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors, self.radius = n_neighbors, radius
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params

    @documented
    def fit(self, X: Data, y: object = None) -> Self:
        """Indexes the training rows.

        Parameters
        ----------
        $training_rows
        $ignored_y

        Returns
        -------
        $self
        """
        self._fit_search(self._check_training(X))
        return self


class GraphTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, NeighborsBase):
    """What the two transformers share. Their output has a column for each training row."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **NeighborsBase._parameter_constraints,
        "mode": [StrOptions({"distance", "connectivity"})],
    }

    @documented
    def fit(self, X: Data, y: object = None) -> Self:
        """Indexes the training rows.

        Parameters
        ----------
        $training_rows
        $ignored_y

        Returns
        -------
        $self
        """
        self._fit_search(self._check_training(X))
        self._n_features_out = self.n_samples_fit_
        return self


@documented
class KNeighborsTransformer(GraphTransformer, KNeighborsBase):
    """Turns rows into a sparse graph of their nearest training rows.

    The graph suits an estimator that takes `metric="precomputed"`, as the next step of a pipeline.

    Parameters
    ----------
    $transformer_mode
    n_neighbors : int, default=5
        The number of neighbours. `mode="distance"` keeps one more, since a training row is its own
        nearest.
    $algorithm
    $leaf_size
    $metric
    $p
    $metric_params
    $n_jobs

    Attributes
    ----------
    $fitted_search
    """

    def __init__(
        self,
        *,
        mode: Mode = "distance",
        n_neighbors: int = 5,
        algorithm: Algorithm = "auto",
        leaf_size: int = 30,
        metric: Metric = "minkowski",
        p: float | None = 2,
        metric_params: MetricParams = None,
        n_jobs: int | None = None,
    ) -> None:
        self.mode, self.n_neighbors = mode, n_neighbors
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params

    @documented
    def transform(self, X: Data | None) -> Graph:
        """Makes the graph of the queries' neighbours.

        Parameters
        ----------
        $queries

        Returns
        -------
        $graph
        """
        return self.kneighbors_graph(X, self.n_neighbors + (self.mode == "distance"), self.mode)
