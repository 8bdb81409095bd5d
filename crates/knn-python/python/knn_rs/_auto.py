"""The estimators that take a table as it is, and choose all their settings."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from . import _input, _labels, _mistakes, _native, _table, _validation
from ._docs import documented
from ._types import (
    Answers,
    Floats,
    Folds,
    Labels,
    ScoreOfClasses,
    ScoreOfNumbers,
    Settings,
    TableData,
    Targets,
)


class Auto(BaseEstimator):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "cv": [Interval(Integral, 2, None, closed="left"), HasMethods("split"), Iterable],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
    }

    scoring: ScoreOfClasses | ScoreOfNumbers
    cv: Folds
    random_state: int | np.random.RandomState | None
    n_jobs: int | None

    best_params_: Settings
    best_score_: float
    feature_importances_: Floats
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    _model: _native.TableModel

    @documented
    def fit(
        self,
        X: TableData,
        y: Targets,
        sample_weight: ArrayLike | None = None,
        groups: Targets | None = None,
    ) -> Self:
        """Chooses the settings by cross-validation, and fits them on all rows.

        Scales, and the values that fill gaps, are learned inside each fold.

        Parameters
        ----------
        X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
            The training rows. An array must hold numbers, with NaN for gaps. In a pandas data
            frame, a column's type decides how it is read:

            - Numbers and durations are numbers. A gap takes the column's median, and infinity is
              an error.
            - Text, booleans and `category` columns are categories, of which a gap is one more.
              Text that looks like measurements gets a warning.
            - Dates and times are left out with a warning, and a column of only gaps is left out.
            - A column that mixes text with numbers, or holds other objects, is an error.

            Every other column is a feature, so drop identifiers or pass them as `groups`.
        y : array-like of shape (n_samples,)
            Each row's label or number.
        sample_weight : array-like of shape (n_samples,), optional
            How much each row counts as a neighbour, and in learning the distance. It is not a
            number of copies: a row takes one of the k places even at weight 0, and the scores
            count all rows equally.
        groups : array-like of shape (n_samples,), optional
            Each row's group, such as the patient of a visit. A group stays on one side of every
            split. If `cv` is a splitter, it is given the groups.

        Returns
        -------
        $self
        """
        if self.__sklearn_is_fitted__():
            del self._model
        self._validate_params()
        _mistakes.refuse_gaps(y, "y")
        _mistakes.refuse_gaps(groups, "groups")
        labels = validate_data(self, y=y)
        table, self._kinds = _table.for_training(self, X)
        rows = np.empty((table[0].shape[0], 0))
        check_consistent_length(rows, labels, groups)
        weights = None
        if sample_weight is not None:
            weights = _input.matrix(_check_sample_weight(sample_weight, rows), float)
            if not weights.any():
                raise ValueError("sample_weight must have at least one weight that is not zero.")

        targets, score = self._fit_targets(labels, weights)
        splitting = self._splitting(X, labels, groups)
        model, mean, importances = _native.tune_table(
            table, targets, weights, splitting, score, self.n_jobs
        )
        self.best_params_ = self._settings(model)
        self.best_score_ = _validation.sign(self.scoring) * mean
        self.__dict__.pop("feature_importances_", None)
        if importances is not None:
            self.feature_importances_ = np.array(importances)
        self._model = model
        return self

    def _fit_targets(self, y: Any, weights: Floats | None) -> tuple[Any, str]:
        """Learns the answer for a row of gaps. Returns the targets and our name for `scoring`."""
        raise NotImplementedError

    def _settings(self, model: _native.TableModel) -> Settings:
        return model.settings()

    def _splitting(self, X: Any, y: Any, groups: Targets | None) -> Any:
        if not isinstance(self.cv, int | np.integer):
            return _validation.folds(self, X, y, {"groups": groups})
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(np.iinfo(np.int32).max)
        codes = None if groups is None else np.unique(column_or_1d(groups), return_inverse=True)[1]
        return self.cv, seed, codes

    def _answers(self, X: Any, shares: bool = False) -> Answers:
        """A query with no features has the number NaN, or the code `NO_CLASS`."""
        check_is_fitted(self)
        return self._model.predict(_table.for_queries(self, X, self._kinds), shares, self.n_jobs)

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


@documented
class AutoKNNClassifier(ClassifierMixin, Auto):
    """Classifies the rows of a table by their nearest neighbours, as `knn tune` does.

    It takes data frames with text, categories and gaps, and arrays with NaN. It chooses k, the
    weights, the metric and the scaling, which may be a distance that it learns from the labels.

    Parameters
    ----------
    scoring : str, default="accuracy"
    $scores_of_classes
    $auto_folds
    $n_jobs

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels in sorted order.
    best_params_ : dict
        The chosen "n_neighbors", "metric", "weights" and "scale". With two classes, F1 and balanced
        accuracy may add "threshold": the share of the vote from which "threshold_class" wins.
    $fitted_table

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"coat": ["fur", "scales"] * 4, "kg": [4, 5, None, 2, 3, 4, 6, 3]})
    >>> model = AutoKNNClassifier().fit(X, ["cat", "fish"] * 4)
    >>> model.predict(pd.DataFrame({"coat": ["scales"], "kg": [None]})).tolist()
    ['fish']
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Auto._parameter_constraints,
        "scoring": [StrOptions(set(_validation.OF_CLASSES))],
    }

    classes_: Labels

    def __init__(
        self,
        *,
        scoring: ScoreOfClasses = "accuracy",
        cv: Folds = 10,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.scoring, self.cv, self.random_state, self.n_jobs = scoring, cv, random_state, n_jobs

    @documented
    def predict(self, X: TableData) -> Labels:
        """Predicts each query's class.

        A tied vote goes to the class with the nearest member. For that reason, and under a
        "threshold" in `best_params_`, it may not be the first largest of `predict_proba`.

        Parameters
        ----------
        $table_queries

        Returns
        -------
        labels : ndarray of shape (n_queries,)
            The classes. A query whose features are all missing gets the commonest one, counted
            by any `sample_weight`.
        """
        codes = self._answers(X)[0]
        codes[codes == _native.NO_CLASS] = self._priors.argmax()
        labels: NDArray[Any] = self.classes_[codes]
        return labels

    @documented
    def predict_proba(self, X: TableData) -> Floats:
        """Gives each class's share of each query's vote.

        Parameters
        ----------
        $table_queries

        Returns
        -------
        shares : ndarray of float64, of shape (n_queries, n_classes)
            The columns are in the order of `classes_`. A query whose features are all missing gets
            the classes' shares of the training rows, counted by any `sample_weight`.
        """
        codes, shares = self._answers(X, shares=True)
        shares = shares.reshape(-1, len(self.classes_))
        shares[codes == _native.NO_CLASS] = self._priors
        return shares

    def _fit_targets(self, y: Any, weights: Floats | None) -> tuple[Any, str]:
        [(self.classes_, codes)] = _labels.encode(y)
        sizes = np.bincount(codes, weights)
        self._priors = sizes / sizes.sum()
        score = _validation.score_of_classes(self.scoring, [self.classes_])
        return (codes, list(range(len(self.classes_)))), score

    def _settings(self, model: _native.TableModel) -> Settings:
        settings = model.settings()
        if "threshold_class" in settings:
            settings["threshold_class"] = self.classes_.tolist()[settings["threshold_class"]]
        return settings


@documented
class AutoKNNRegressor(RegressorMixin, Auto):
    """Predicts a number for the rows of a table from their nearest neighbours, as `knn tune` does.

    It takes data frames with text, categories and gaps, and arrays with NaN. It chooses k, the
    weights, the metric and the scaling, which may be a distance that it learns from the targets.

    Parameters
    ----------
    scoring : str, default="neg_root_mean_squared_error"
    $scores_of_numbers
    $auto_folds
    $n_jobs

    Attributes
    ----------
    best_params_ : dict
        The chosen "n_neighbors", "metric", "weights", "scale" and "average". The average is the
        neighbours' "mean", or "linear", which corrects that mean for the overall trend.
    $fitted_table
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Auto._parameter_constraints,
        "scoring": [StrOptions(set(_validation.OF_NUMBERS))],
    }

    def __init__(
        self,
        *,
        scoring: ScoreOfNumbers = "neg_root_mean_squared_error",
        cv: Folds = 10,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.scoring, self.cv, self.random_state, self.n_jobs = scoring, cv, random_state, n_jobs

    @documented
    def predict(self, X: TableData) -> Floats:
        """Predicts each query's number.

        Parameters
        ----------
        $table_queries

        Returns
        -------
        numbers : ndarray of float64, of shape (n_queries,)
            The predictions. A query whose features are all missing gets the training rows' mean,
            weighted by any `sample_weight`.
        """
        numbers = self._answers(X)[0]
        numbers[np.isnan(numbers)] = self._mean
        return numbers

    def _fit_targets(self, y: Any, weights: Floats | None) -> tuple[Any, str]:
        numbers = _mistakes.as_numbers(y)
        self._mean = float(np.average(numbers, weights=weights))
        return numbers, _validation.OF_NUMBERS[self.scoring]
