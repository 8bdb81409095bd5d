"""The estimators that average."""

import warnings
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import RegressorMixin
from sklearn.utils._param_validation import Interval

from ._base import KNeighborsBase, RadiusBase
from ._supervised import Supervised, Votes
from ._types import Data, Floats, Metric, Weights


class Regressor(RegressorMixin, Supervised):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Supervised._parameter_constraints,
        "quantile": [Interval(Real, 0, 1, closed="both"), None],
    }

    quantile: float | None

    def fit(self, X: Data, y: ArrayLike) -> Self:
        """Indexes a copy of the rows, with a number for each, or several."""
        X, y = self._check_training(X, y)
        self._fit_targets(y)
        self._fit_search(X)
        return self

    def predict(self, X: Data) -> Floats:
        """Each query's number. `X=None` gives each training row's, without itself."""
        return self._answers(X)[0].reshape(self._shape)

    def _fit_targets(self, y: Any) -> None:
        if issparse(y):
            raise TypeError("Sparse targets are not supported. Pass y.toarray().")
        self._shape: tuple[int, ...] = (-1, *y.shape[1:])
        columns = [np.array(column, float) for column in y.reshape(len(y), -1).T]
        self._votes = Votes(columns, "lowest", "equal", self.quantile, self.tied_rows)


class KNeighborsRegressor(Regressor, KNeighborsBase):
    """Predicts the average of the k nearest training rows.

    The parameters are those of `sklearn.neighbors.KNeighborsRegressor`, and these:

    weights
        Also "distance-squared", "triangular", "epanechnikov" or "gaussian".
    quantile
        From 0 to 1, to predict that quantile in place of the mean. 0.5 is the median.
    tied_rows
        Rows that are exactly as far as the k-th "share" the places left, or the "first" take them.

    >>> KNeighborsRegressor(3, quantile=0.5).fit([[0], [1], [2]], [10, 20, 900]).predict([[1]])
    array([20.])
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: Weights = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = 2,
        metric: Metric = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        quantile: float | None = None,
        tied_rows: str = "share",
    ) -> None:
        self.n_neighbors, self.weights = n_neighbors, weights
        self.quantile, self.tied_rows = quantile, tied_rows
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params

    def _reach(self, queries: Data) -> int:
        return self._k(queries)


class RadiusNeighborsRegressor(Regressor, RadiusBase):
    """Predicts the average of the training rows within a radius.

    The parameters are those of `sklearn.neighbors.RadiusNeighborsRegressor`, and `weights` and
    `quantile` as in `KNeighborsRegressor`.
    """

    def __init__(
        self,
        radius: float = 1.0,
        *,
        weights: Weights = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = 2,
        metric: Metric = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        quantile: float | None = None,
    ) -> None:
        self.radius, self.weights, self.quantile = radius, weights, quantile
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params

    def predict(self, X: Data) -> Floats:
        """Each query's number, or NaN with a warning if it has no neighbour."""
        numbers = super().predict(X)
        if np.isnan(numbers).any():
            message = (
                "One or more samples have no neighbors within specified radius; predicting NaN."
            )
            warnings.warn(message, stacklevel=2)
        return numbers

    def _reach(self, queries: Data) -> float:
        return float(self.radius)
