"""The estimator that finds outliers."""

import warnings
from collections.abc import Callable
from numbers import Real
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OutlierMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.metaestimators import available_if

from . import _native
from ._base import KNeighborsBase
from ._types import Data, Floats, Metric

Method = TypeVar("Method")


def _needs_novelty(method: str, novelty: bool = True) -> Callable[[Method], Method]:
    """Hides a method from the estimators that do not have this value of `novelty`."""
    subject = "new rows" if novelty else "the training rows"

    def check(estimator: Any) -> bool:
        if bool(estimator.novelty) != novelty:
            raise AttributeError(
                f"{method} is not available when novelty={not novelty}. Use novelty={novelty} to "
                f"judge {subject}."
            )
        return True

    decorator: Callable[[Method], Method] = available_if(check)
    return decorator


class LocalOutlierFactor(OutlierMixin, KNeighborsBase):
    """Finds rows that lie in emptier places than their neighbours do.

    The parameters and the values are those of `sklearn.neighbors.LocalOutlierFactor`. With
    `novelty=True` it judges new rows, and otherwise the training rows.

    >>> LocalOutlierFactor(2).fit_predict([[-1.1], [0.2], [101.1], [0.3]])
    array([ 1,  1, -1,  1])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **KNeighborsBase._parameter_constraints,
        "contamination": [StrOptions({"auto"}), Interval(Real, 0, 0.5, closed="right")],
        "novelty": ["boolean"],
    }

    def __init__(
        self,
        n_neighbors: int = 20,
        *,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Metric = "minkowski",
        p: float | None = 2,
        metric_params: dict[str, Any] | None = None,
        contamination: str | float = "auto",
        novelty: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors, self.contamination, self.novelty = n_neighbors, contamination, novelty
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params

    def fit(self, X: Data, y: Any = None) -> Self:
        """Indexes a copy of the rows, and scores each by its nearest others. `y` is ignored."""
        X = self._check_training(X)
        self._fit_search(X)
        try:
            self._fit_factors(X.dtype)
        except BaseException:
            del self._search
            raise
        return self

    @_needs_novelty("fit_predict", False)
    def fit_predict(self, X: Data, y: Any = None) -> NDArray[Any]:
        """Fits the rows, and gives -1 for each outlier among them and 1 for each other row."""
        return self.fit(X)._labels(None)

    @_needs_novelty("predict")
    def predict(self, X: Data = None) -> NDArray[Any]:
        """-1 for each new row that is an outlier, and 1 for each other."""
        return self._labels(X)

    @_needs_novelty("decision_function")
    def decision_function(self, X: Data) -> Floats:
        """`score_samples` less `offset_`, which is negative for an outlier."""
        scores: Floats = self._scores(X) - self.offset_
        return scores

    @_needs_novelty("score_samples")
    def score_samples(self, X: Data) -> Floats:
        """The negative of each new row's factor: about -1 for a usual row, and lower for others."""
        scores: Floats = self._scores(X)
        return scores

    def _fit_factors(self, dtype: Any) -> None:
        rows = self.n_samples_fit_
        if self.n_neighbors > rows:
            message = (
                f"n_neighbors ({self.n_neighbors}) is greater than the total number of samples "
                f"({rows}). n_neighbors will be set to (n_samples - 1) for estimation."
            )
            warnings.warn(message, stacklevel=3)
        self.n_neighbors_: int = max(1, min(self.n_neighbors, rows - 1))
        nearest = self._nearest(None)
        self._densities = _native.Densities.fit(nearest, self.n_neighbors_, self.n_jobs)
        scores = -self._densities.factors(nearest, self.n_jobs)
        self._is_single = bool(dtype == np.float32)
        self.negative_outlier_factor_ = scores.astype(dtype) if self._is_single else scores

        self.offset_: Any = -1.5
        if not isinstance(self.contamination, str):
            self.offset_ = np.percentile(self.negative_outlier_factor_, 100.0 * self.contamination)
        if scores.min() < -1e7 and not self.novelty:
            message = (
                "Duplicate values are leading to incorrect results. Increase the number of "
                "neighbors for more accurate results. Fitting on rows without duplicates also helps."
            )
            warnings.warn(message, stacklevel=3)

    def _nearest(self, queries: Data) -> tuple[Floats, NDArray[np.uintp]]:
        k = self._k(queries, self.n_neighbors_)
        distances, rows = self._search.nearest(queries, k, True, self.n_jobs)
        return distances, rows.view(np.uintp)

    def _scores(self, X: Data) -> Any:
        """The scores of new rows, or for `None` those of the training rows."""
        queries = self._check_queries(X)
        if queries is None:
            return self.negative_outlier_factor_.copy()
        scores = -self._densities.factors(self._nearest(queries), self.n_jobs)
        is_single = self._is_single and queries.dtype == np.float32
        return scores.astype(np.float32) if is_single else scores

    def _labels(self, X: Data) -> NDArray[Any]:
        return np.where(self._scores(X) < self.offset_, -1, 1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags
