"""The transformer that fills gaps."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self, SupportsFloat

import numpy as np
from numpy.typing import NDArray
from sklearn import impute
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils._param_validation import Interval, MissingValues, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _input, _mistakes, _native
from ._checksum import Checksummed, State, verified, with_checksum
from ._docs import documented
from ._types import Dense, Floats, HasArray, Matrix, WeightsFunction


class Donors:
    """The fitted rows with their tree. It pickles as the rows, and builds the tree again."""

    # The pickles of earlier releases call this, so its parameters must stay.
    def __init__(self, rows: Floats, k: int, weights: str, jobs: int | None) -> None:
        self.width, self.settings = rows.shape[1], (k, weights)
        self.native = _native.Imputer(rows, k, weights, jobs)

    def rows(self) -> Floats:
        return self.native.rows().reshape(-1, self.width)

    def __getstate__(self) -> State:
        return with_checksum({"rows": self.rows(), "settings": self.settings})

    def __setstate__(self, state: State) -> None:
        state = verified(state)
        k, weights = state["settings"]
        Donors.__init__(self, state["rows"], k, weights, 1)


@documented
class KNNImputer(Checksummed, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fills each gap with the mean of the nearest rows that have a value there.

    It does not scale the columns. Of rows that are equally far, it takes the first. If no row with
    a value has a column in common with the query, the gap gets the column's mean.

    Parameters
    ----------
    missing_values : number, str, None or pandas.NA, default=np.nan
        The value that marks a gap.
    n_neighbors : int, default=5
        The number of rows whose values are averaged.
    weights : {"uniform", "distance", "distance-squared"}, callable or None, default="uniform"
        How much a row at distance d counts: equally, 1 / d or 1 / d**2. A function takes an array
        of distances, and returns a weight for each.
    metric : "nan_euclidean" or callable, default="nan_euclidean"
        The default is Euclidean distance over the columns that both rows have, scaled up to all
        columns. A function takes two rows and the keyword `missing_values`, and returns their
        distance. With a function here or as `weights`, every pair is measured, which is slow.
    copy : bool, default=True
        If false, `transform` fills an array of floats in place where it can.
    add_indicator : bool, default=False
        Whether to append a column of 0 and 1 for each column that had gaps in training.
    keep_empty_features : bool, default=False
        Whether a column that was all gaps in training becomes 0. Otherwise it is left out.
    $n_jobs

    Attributes
    ----------
    indicator_ : MissingIndicator or None
        What makes the appended columns, under `add_indicator`.
    $fitted_columns

    Examples
    --------
    >>> KNNImputer(n_neighbors=2).fit_transform([[1, 10], [2, np.nan], [3, 20], [9, 90]])[1]
    array([ 2., 15.])
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "missing_values": [MissingValues()],
        "n_neighbors": [Interval(Integral, 1, None, closed="left")],
        "weights": [StrOptions({"uniform", "distance", "distance-squared"}), callable, None],
        "metric": [StrOptions({"nan_euclidean"}), callable],
        "copy": ["boolean"],
        "add_indicator": ["boolean"],
        "keep_empty_features": ["boolean"],
        "n_jobs": [Integral, None],
    }

    missing_values: Any
    indicator_: impute.MissingIndicator | None
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    def __init__(
        self,
        *,
        missing_values: object = np.nan,
        n_neighbors: int = 5,
        weights: Literal["uniform", "distance", "distance-squared"]
        | WeightsFunction
        | None = "uniform",
        metric: Literal["nan_euclidean"] | Callable[..., SupportsFloat] = "nan_euclidean",
        copy: bool = True,
        add_indicator: bool = False,
        keep_empty_features: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.missing_values, self.copy, self.n_jobs = missing_values, copy, n_jobs
        self.n_neighbors, self.weights, self.metric = n_neighbors, weights, metric
        self.add_indicator, self.keep_empty_features = add_indicator, keep_empty_features

    @documented
    def fit(self, X: Dense, y: object = None) -> Self:
        """Indexes the rows from which gaps are filled.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training rows, which are copied. They may have gaps themselves.
        $ignored_y

        Returns
        -------
        $self
        """
        if self.__sklearn_is_fitted__():
            del self._donors
        self._validate_params()
        rows = self._with_nan(self._check(X, reset=True))
        self._is_filled = ~np.isnan(rows).all(axis=0)
        self.indicator_ = None
        if self.add_indicator:
            indicator = impute.MissingIndicator(error_on_new=False)
            self.indicator_ = indicator.set_output(transform="default").fit(rows)
        self._donors: Donors = Donors(rows, *self._settings(), self.n_jobs)
        return self

    def transform(self, X: Dense) -> Matrix:
        """Fills the gaps in these rows.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
            The rows, with the columns of the training rows.

        Returns
        -------
        filled : ndarray of shape (n_queries, n_features_out)
            The filled rows, and then any indicators. They are computed in float64, and returned
            in the float type of `X`.
        """
        check_is_fitted(self)
        filled = self._check(X, reset=False)
        rows = self._with_nan(filled)
        indicators = self.indicator_.transform(rows) if self.indicator_ is not None else None
        filled[:] = self._fill(rows)
        if self.keep_empty_features:
            filled[:, ~self._is_filled] = 0
        elif not self._is_filled.all():
            filled = filled[:, self._is_filled]
        result: Matrix = filled if indicators is None else np.hstack([filled, indicators])
        return result

    def get_feature_names_out(
        self, input_features: Sequence[str] | HasArray | None = None
    ) -> NDArray[np.object_]:
        """Names the columns that `transform` gives.

        Parameters
        ----------
        input_features : array-like of str, optional
            The names of the columns of `X`. The default is `feature_names_in_`, or else "x0", "x1"
            and so on.

        Returns
        -------
        names : ndarray of str objects
            The names of the columns that are kept, and then those of any indicators.
        """
        given = super().get_feature_names_out(input_features)
        names: NDArray[np.object_] = given[self._is_filled | self.keep_empty_features]
        if self.indicator_ is None:
            return names
        return np.concatenate([names, self.indicator_.get_feature_names_out(given)])

    def _fill(self, rows: Floats) -> Any:
        if callable(self.weights) or callable(self.metric):
            # A user's function runs in Python for every row or pair, so no tree could help.
            def marked(rows: Floats) -> Any:
                return rows if self._is_nan() else np.nan_to_num(rows, nan=self.missing_values)

            names = "missing_values", "n_neighbors", "weights", "metric"
            options = {name: getattr(self, name) for name in names}
            theirs = impute.KNNImputer(**options, keep_empty_features=True)
            theirs.set_output(transform="default").fit(marked(self._donors.rows()))
            return theirs.transform(marked(rows))
        # As in scikit-learn, the parameters may have been set since the fit.
        if self._donors.settings != self._settings():
            donors = Donors(self._donors.rows(), *self._settings(), self.n_jobs)
        else:
            donors = self._donors
        return donors.native.fill(rows, self.n_jobs).reshape(rows.shape)

    def _settings(self) -> tuple[int, str]:
        return int(self.n_neighbors), self.weights if isinstance(self.weights, str) else "uniform"

    def _check(self, X: Any, reset: bool) -> Any:
        finite = "allow-nan" if self._is_nan() else True
        options = {"dtype": [np.float64, np.float32, np.float16], "ensure_all_finite": finite}
        if reset:
            with _mistakes.naming_text_columns(X):
                return validate_data(self, X, **options)
        return validate_data(self, X, reset=False, copy=self.copy, force_writeable=True, **options)

    def _is_nan(self) -> bool:
        """Whether NaN marks the gaps. `None` and pandas' `NA` become NaN in an array of floats."""
        mark = self.missing_values
        return math.isnan(mark) if isinstance(mark, Real) else not isinstance(mark, str)

    def _with_nan(self, X: Matrix) -> Floats:
        marked = X if self._is_nan() else np.where(X == self.missing_values, np.nan, X)
        return _input.matrix(marked, float)

    def __sklearn_is_fitted__(self) -> bool:
        return "_donors" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._is_nan()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
