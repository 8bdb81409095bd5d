"""Graphs of neighbours as sparse matrices."""

from __future__ import annotations

from typing import Any, Literal

from ._base import Graph, KNeighborsBase, NeighborsBase, RadiusBase
from ._docs import documented
from ._types import Algorithm, Checked, Data, Metric, MetricParams, Mode
from ._unsupervised import GraphTransformer, NearestNeighbors


@documented
def kneighbors_graph(
    X: Data | NeighborsBase,
    n_neighbors: int,
    *,
    mode: Mode = "connectivity",
    metric: Metric = "minkowski",
    p: float | None = 2,
    metric_params: MetricParams = None,
    include_self: bool | Literal["auto"] = False,
    n_jobs: int | None = None,
) -> Graph:
    """Makes the sparse graph of each row's nearest rows.

    Parameters
    ----------
    $graph_rows
    n_neighbors : int
        The number of neighbours of each row.
    $mode
    $metric
    $p
    $metric_params
    $include_self
    $n_jobs

    Returns
    -------
    $square_graph
    """
    model, queries = _prepare(X, mode, include_self, n_jobs, metric, p, metric_params)
    return KNeighborsBase.kneighbors_graph(model, queries, n_neighbors, mode)


@documented
def radius_neighbors_graph(
    X: Data | NeighborsBase,
    radius: float,
    *,
    mode: Mode = "connectivity",
    metric: Metric = "minkowski",
    p: float | None = 2,
    metric_params: MetricParams = None,
    include_self: bool | Literal["auto"] = False,
    n_jobs: int | None = None,
) -> Graph:
    """Makes the sparse graph of the rows that are within a radius of each row.

    Parameters
    ----------
    $graph_rows
    radius : float
        Rows at most this far apart are neighbours.
    $mode
    $metric
    $p
    $metric_params
    $include_self
    $n_jobs

    Returns
    -------
    $square_graph
    """
    model, queries = _prepare(X, mode, include_self, n_jobs, metric, p, metric_params)
    return RadiusBase.radius_neighbors_graph(model, queries, radius, mode)


def _prepare(
    X: Any,
    mode: str,
    include_self: bool | str,
    n_jobs: int | None,
    metric: Metric,
    p: float | None,
    metric_params: MetricParams,
) -> tuple[Any, Checked]:
    """A fitted estimator, and its queries. `None` stands for its rows, each without itself."""
    if include_self not in (True, False, "auto"):
        raise ValueError(f"include_self must be True, False or 'auto', not {include_self!r}")
    with_self = mode == "connectivity" if include_self == "auto" else include_self
    settings: dict[str, Any] = {"metric": metric, "p": p, "metric_params": metric_params}
    if not isinstance(X, NeighborsBase):
        return NearestNeighbors(n_jobs=n_jobs, **settings).fit(X), X if with_self else None
    for name, value in settings.items():
        if value != getattr(X, name):
            raise ValueError(
                f"Got {value} for {name}, while the estimator has {getattr(X, name)} for the same "
                "parameter."
            )
    if with_self:
        raise ValueError("include_self needs the rows as X, since an estimator does not keep them")
    return X, None


@documented
class RadiusNeighborsTransformer(GraphTransformer, RadiusBase):
    """Turns rows into a sparse graph of the training rows within a radius of them.

    The graph suits an estimator that takes `metric="precomputed"`, as the next step of a pipeline.

    Parameters
    ----------
    $transformer_mode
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
    """

    def __init__(
        self,
        *,
        mode: Mode = "distance",
        radius: float = 1.0,
        algorithm: Algorithm = "auto",
        leaf_size: int = 30,
        metric: Metric = "minkowski",
        p: float | None = 2,
        metric_params: MetricParams = None,
        n_jobs: int | None = None,
    ) -> None:
        self.mode, self.radius = mode, radius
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
        return self.radius_neighbors_graph(X, mode=self.mode)
