"""Graphs of neighbours as sparse matrices."""

from typing import Any

from ._base import KNeighborsBase, NeighborsBase, RadiusBase
from ._types import Data, Metric, Sparse
from ._unsupervised import GraphTransformer, NearestNeighbors


def kneighbors_graph(
    X: Data,
    n_neighbors: int,
    *,
    mode: str = "connectivity",
    metric: Metric = "minkowski",
    p: float = 2,
    metric_params: dict[str, Any] | None = None,
    include_self: bool | str = False,
    n_jobs: int | None = None,
) -> Sparse:
    """The graph of each row's nearest rows, as `sklearn.neighbors.kneighbors_graph` makes it.

    `X` is the rows, or an estimator that was fitted on them. `mode` is `"connectivity"` for ones or
    `"distance"`. `include_self` makes each row its own neighbour, and `"auto"` does so for ones.
    """
    model, queries = _prepare(X, mode, include_self, n_jobs, metric, p, metric_params)
    return KNeighborsBase.kneighbors_graph(model, queries, n_neighbors, mode)


def radius_neighbors_graph(
    X: Data,
    radius: float,
    *,
    mode: str = "connectivity",
    metric: Metric = "minkowski",
    p: float = 2,
    metric_params: dict[str, Any] | None = None,
    include_self: bool | str = False,
    n_jobs: int | None = None,
) -> Sparse:
    """As `kneighbors_graph`, for the rows at most `radius` from each row."""
    model, queries = _prepare(X, mode, include_self, n_jobs, metric, p, metric_params)
    return RadiusBase.radius_neighbors_graph(model, queries, radius, mode)


def _prepare(
    X: Data,
    mode: str,
    include_self: bool | str,
    n_jobs: int | None,
    metric: Metric,
    p: float,
    metric_params: dict[str, Any] | None,
) -> tuple[Any, Data]:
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


class RadiusNeighborsTransformer(GraphTransformer, RadiusBase):
    """Turns rows into a sparse graph of the training rows within a radius of them.

    The parameters are those of `sklearn.neighbors.RadiusNeighborsTransformer`.
    """

    def __init__(
        self,
        *,
        mode: str = "distance",
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Metric = "minkowski",
        p: float | None = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.mode, self.radius = mode, radius
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params

    def transform(self, X: Data) -> Sparse:
        """The graph, with a row for each query and a column for each training row."""
        return self.radius_neighbors_graph(X, mode=self.mode)
