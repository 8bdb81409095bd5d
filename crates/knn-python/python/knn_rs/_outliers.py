"""The estimator that finds outliers."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from numbers import Real
from typing import Any, ClassVar, Literal, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OutlierMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.metaestimators import available_if

from . import _native
from ._base import KNeighborsBase
from ._checksum import Checksummed
from ._docs import documented
from ._types import Algorithm, Checked, Data, Floats, Matrix, Metric, MetricParams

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


@documented
class LocalOutlierFactor(Checksummed, OutlierMixin, KNeighborsBase):
    """Finds rows that lie in emptier places than their neighbours do.

    A row's factor is its neighbours' mean density over its own: about 1 for a usual row, and more
    for an outlier. A row with more than `n_neighbors` copies gives the rows near it huge factors,
    so drop duplicates first.

    Parameters
    ----------
    n_neighbors : int, default=20
        The number of neighbours that a density is judged by. At most all other rows are used. Of
        rows that are equally far, the first are taken.
    $algorithm
    $leaf_size
    $metric
    $p
    $metric_params
    contamination : "auto" or float, default="auto"
        The share of the training rows to call outliers, above 0 and at most 0.5. "auto" takes
        those whose factor is over 1.5.
    novelty : bool, default=False
        If false, `fit_predict` judges the training rows. If true, `predict`, `decision_function`
        and `score_samples` judge new rows.
    $n_jobs

    Attributes
    ----------
    negative_outlier_factor_ : ndarray of shape (n_samples,)
        The negative of each training row's factor, so that lower is more unusual.
    offset_ : float
        A row whose score is below this is an outlier.
    n_neighbors_ : int
        The number of neighbours that was used.
    $fitted_search

    Examples
    --------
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
        algorithm: Algorithm = "auto",
        leaf_size: int = 30,
        metric: Metric = "minkowski",
        p: float | None = 2,
        metric_params: MetricParams = None,
        contamination: Literal["auto"] | float = "auto",
        novelty: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors, self.contamination, self.novelty = n_neighbors, contamination, novelty
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params

    @documented
    def fit(self, X: Data, y: object = None) -> Self:
        """Indexes the training rows, and scores each by its nearest others.

        Parameters
        ----------
        $training_rows
        $ignored_y

        Returns
        -------
        $self
        """
        rows = self._check_training(X)
        self._fit_search(rows)
        try:
            self._fit_factors(rows.dtype)
        except BaseException:
            del self._search
            raise
        return self

    @_needs_novelty("fit_predict", False)
    @documented
    def fit_predict(self, X: Data, y: object = None) -> NDArray[np.int_]:
        """Fits the training rows, and finds the outliers among them. It needs `novelty=False`.

        Parameters
        ----------
        $training_rows
        $ignored_y

        Returns
        -------
        labels : ndarray of int, of shape (n_samples,)
            -1 for an outlier, and 1 for any other row.
        """
        return self.fit(X)._labels(None)

    @_needs_novelty("predict")
    @documented
    def predict(self, X: Data | None = None) -> NDArray[np.int_]:
        """Finds the outliers among new rows. It needs `novelty=True`.

        Parameters
        ----------
        $queries

        Returns
        -------
        labels : ndarray of int, of shape (n_queries,)
            -1 for an outlier, and 1 for any other row.
        """
        return self._labels(X)

    @_needs_novelty("decision_function")
    @documented
    def decision_function(self, X: Data | None) -> Matrix:
        """Scores new rows so that outliers are negative. It needs `novelty=True`.

        Parameters
        ----------
        $queries

        Returns
        -------
        scores : ndarray of shape (n_queries,)
            The result of `score_samples`, less `offset_`.
        """
        scores: Matrix = self._scores(X) - self.offset_
        return scores

    @_needs_novelty("score_samples")
    @documented
    def score_samples(self, X: Data | None) -> Matrix:
        """Scores how usual new rows are. It needs `novelty=True`.

        Parameters
        ----------
        $queries

        Returns
        -------
        scores : ndarray of shape (n_queries,)
            The negative of each row's factor: about -1 for a usual row, and lower for an outlier.
            They are float32 if the training rows and the queries are, and otherwise float64.
        """
        scores: Matrix = self._scores(X)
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
        self.negative_outlier_factor_: Matrix = scores.astype(dtype) if self._is_single else scores

        self.offset_: float | np.floating[Any] = -1.5
        if not isinstance(self.contamination, str):
            self.offset_ = np.percentile(self.negative_outlier_factor_, 100.0 * self.contamination)
        if scores.min() < -1e7 and not self.novelty:
            message = (
                "Duplicate values are leading to incorrect results. Increase the number of "
                "neighbors for more accurate results. Fitting on rows without duplicates also helps."
            )
            warnings.warn(message, stacklevel=3)

    def _nearest(self, queries: Checked) -> tuple[Floats, NDArray[np.uintp]]:
        k = self._k(queries, self.n_neighbors_)
        distances, rows = self._search.nearest(queries, k, True, self.n_jobs)
        return distances, rows.view(np.uintp)

    def _scores(self, X: Any) -> Any:
        """The scores of new rows, or for `None` those of the training rows."""
        queries = self._check_queries(X)
        if queries is None:
            return self.negative_outlier_factor_.copy()
        scores = -self._densities.factors(self._nearest(queries), self.n_jobs)
        is_single = self._is_single and queries.dtype == np.float32
        return scores.astype(np.float32) if is_single else scores

    def _labels(self, X: Any) -> NDArray[np.int_]:
        return np.where(self._scores(X) < self.offset_, -1, 1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags
