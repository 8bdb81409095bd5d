"""The estimators that average."""

from __future__ import annotations

import warnings
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import RegressorMixin
from sklearn.utils._param_validation import Interval

from . import _mistakes
from ._base import KNeighborsBase, RadiusBase
from ._docs import documented
from ._supervised import Supervised, Votes
from ._types import (
    Algorithm,
    Checked,
    Data,
    Floats,
    Metric,
    MetricParams,
    Targets,
    TiedRows,
    Weights,
)


class Regressor(RegressorMixin, Supervised):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Supervised._parameter_constraints,
        "quantile": [Interval(Real, 0, 1, closed="both"), None],
    }

    quantile: float | None

    @documented
    def fit(self, X: Data, y: Targets) -> Self:
        """Indexes the training rows and keeps their targets.

        Parameters
        ----------
        $training_rows
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            A number for each row, or several.

        Returns
        -------
        $self
        """
        X, y = self._check_training(X, y)
        self._fit_targets(y)
        self._fit_search(X)
        return self

    @documented
    def predict(self, X: Data | None) -> Floats:
        """Predicts each query's number.

        Parameters
        ----------
        $queries

        Returns
        -------
        numbers : ndarray of float64, of shape (n_queries,) or (n_queries, n_outputs)
            The weighted mean of the neighbours' targets, or their `quantile`.
        """
        return self._answers(X)[0].reshape(self._shape)

    def _fit_targets(self, y: Any) -> None:
        if issparse(y):
            raise TypeError("Sparse targets are not supported. Pass y.toarray().")
        self._shape: tuple[int, ...] = (-1, *y.shape[1:])
        columns = [_mistakes.as_numbers(column) for column in y.reshape(len(y), -1).T]
        self._votes = Votes(columns, "lowest", "equal", self.quantile, self.tied_rows)


@documented
class KNeighborsRegressor(Regressor, KNeighborsBase):
    """Predicts the average of the k nearest training rows.

    It does not scale the columns. `AutoKNNRegressor` does, and takes text and missing values.

    Parameters
    ----------
    $n_neighbors
    $weights
    $algorithm
    $leaf_size
    $p
    $metric
    $metric_params
    $n_jobs
    $quantile
    $tied_rows

    Attributes
    ----------
    $fitted_search

    Examples
    --------
    >>> KNeighborsRegressor(3, quantile=0.5).fit([[0], [1], [2]], [10, 20, 900]).predict([[1]])
    array([20.])
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: Weights = "uniform",
        algorithm: Algorithm = "auto",
        leaf_size: int = 30,
        p: float | None = 2,
        metric: Metric = "minkowski",
        metric_params: MetricParams = None,
        n_jobs: int | None = None,
        quantile: float | None = None,
        tied_rows: TiedRows = "share",
    ) -> None:
        self.n_neighbors, self.weights = n_neighbors, weights
        self.quantile, self.tied_rows = quantile, tied_rows
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params

    def _reach(self, queries: Checked) -> int:
        return self._k(queries)


@documented
class RadiusNeighborsRegressor(Regressor, RadiusBase):
    """Predicts the average of the training rows within a radius.

    Parameters
    ----------
    $radius
    $weights
    $algorithm
    $leaf_size
    $p
    $metric
    $metric_params
    $n_jobs
    $quantile

    Attributes
    ----------
    $fitted_search
    """

    def __init__(
        self,
        radius: float = 1.0,
        *,
        weights: Weights = "uniform",
        algorithm: Algorithm = "auto",
        leaf_size: int = 30,
        p: float | None = 2,
        metric: Metric = "minkowski",
        metric_params: MetricParams = None,
        n_jobs: int | None = None,
        quantile: float | None = None,
    ) -> None:
        self.radius, self.weights, self.quantile = radius, weights, quantile
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params

    @documented
    def predict(self, X: Data | None) -> Floats:
        """Predicts each query's number.

        Parameters
        ----------
        $queries

        Returns
        -------
        numbers : ndarray of float64, of shape (n_queries,) or (n_queries, n_outputs)
            The weighted mean of the neighbours' targets, or their `quantile`. A query that has no
            neighbour gets NaN, with a warning.
        """
        numbers = super().predict(X)
        if np.isnan(numbers).any():
            message = (
                "One or more samples have no neighbors within specified radius; predicting NaN."
            )
            warnings.warn(message, stacklevel=2)
        return numbers

    def _reach(self, queries: Checked) -> float:
        return float(self.radius)
