"""The estimators that take a table as it is, and choose all their settings."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from . import _input, _native, _table, _validation
from ._types import Answers, Data, Floats


class Auto(BaseEstimator):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "cv": [Interval(Integral, 2, None, closed="left"), HasMethods("split"), Iterable],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
    }

    scoring: str
    cv: Any
    random_state: Any
    n_jobs: int | None

    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    _model: _native.TableModel

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Chooses the settings by cross-validation, and fits them on all rows.

        sample_weight
            How much each row counts as a neighbour, and in learning the distance. A row takes one
            of the k places whatever its weight, and the scores count all rows equally.
        groups
            Rows of one group, such as one patient's visits, stay on one side of every split.
        """
        if self.__sklearn_is_fitted__():
            del self._model
        self._validate_params()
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
            self.feature_importances_: Floats = np.array(importances)
        self._model = model
        return self

    def _fit_targets(self, y: Any, weights: Floats | None) -> tuple[Any, str]:
        """Learns the answer for a row of gaps. Returns the targets and our name for `scoring`."""
        raise NotImplementedError

    def _settings(self, model: _native.TableModel) -> dict[str, Any]:
        return model.settings()

    def _splitting(self, X: Data, y: Any, groups: ArrayLike | None) -> Any:
        if not isinstance(self.cv, Integral):
            return _validation.folds(self, X, y, {"groups": groups})
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(np.iinfo(np.int32).max)
        codes = None if groups is None else np.unique(column_or_1d(groups), return_inverse=True)[1]
        return self.cv, seed, codes

    def _answers(self, X: Data, shares: bool = False) -> Answers:
        """A query with no features has the number NaN, or the code `NO_CLASS`."""
        check_is_fitted(self)
        return self._model.predict(_table.for_queries(self, X, self._kinds), shares, self.n_jobs)

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


class AutoKNNClassifier(ClassifierMixin, Auto):
    """Classifies the rows of a table by their nearest neighbours, as `knn tune` does.

    It takes data frames with text, categories and gaps, and arrays with NaN. It chooses k, the
    weights, the metric and the scaling, which may be a distance that it learns from the labels.

    scoring
        The name of the scikit-learn scorer to choose by. With two classes, F1 and balanced accuracy
        also choose the share of the vote from which one of them is predicted.
    cv
        The number of stratified folds, in which copies of a row stay together. A table with fewer
        rows has a fold for each. It may also be a splitter, or pairs of training and test rows.
    random_state
        The seed that shuffles the rows into a number of folds.
    n_jobs
        The number of threads. `None` is all cores. It changes no result.

    Fitting sets `classes_`, `best_params_`, `best_score_` and `feature_importances_`, which is each
    column's share of the learned distance. Sparse rows are not scaled, and have no importances.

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

    def __init__(
        self,
        *,
        scoring: str = "accuracy",
        cv: Any = 10,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.scoring, self.cv, self.random_state, self.n_jobs = scoring, cv, random_state, n_jobs

    def predict(self, X: Data) -> NDArray[Any]:
        """Each row's class. A row whose features are all missing gets the commonest one."""
        codes = self._answers(X)[0]
        codes[codes == _native.NO_CLASS] = self._priors.argmax()
        labels: NDArray[Any] = self.classes_[codes]
        return labels

    def predict_proba(self, X: Data) -> Floats:
        """Each class's share of each row's vote, in the order of `classes_`.

        A row whose features are all missing gets the classes' shares of the training rows.
        """
        codes, shares = self._answers(X, shares=True)
        shares = shares.reshape(-1, len(self.classes_))
        shares[codes == _native.NO_CLASS] = self._priors
        return shares

    def _fit_targets(self, y: Any, weights: Floats | None) -> tuple[Any, str]:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        sizes = np.bincount(codes, weights)
        self._priors = sizes / sizes.sum()
        score = _validation.score_of_classes(self.scoring, [self.classes_])
        return (codes, list(range(len(self.classes_)))), score

    def _settings(self, model: _native.TableModel) -> dict[str, Any]:
        settings = model.settings()
        if "threshold_class" in settings:
            settings["threshold_class"] = self.classes_.tolist()[settings["threshold_class"]]
        return settings


class AutoKNNRegressor(RegressorMixin, Auto):
    """Predicts a number for the rows of a table from their nearest neighbours, as `knn tune` does.

    It takes the same tables as `AutoKNNClassifier`, and chooses the same settings. It also chooses
    between the neighbours' mean and the linear average, which corrects it for the overall trend.

    scoring
        The name of the scikit-learn scorer to choose by.
    cv
        The number of folds, in which copies of a row stay together. A table with fewer rows has a
        fold for each. It may also be a splitter, or pairs of training and test rows.
    random_state
        The seed that shuffles the rows into a number of folds.
    n_jobs
        The number of threads. `None` is all cores. It changes no result.

    Fitting sets `best_params_`, `best_score_` and `feature_importances_`, which is each column's
    share of the learned distance.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Auto._parameter_constraints,
        "scoring": [StrOptions(set(_validation.OF_NUMBERS))],
    }

    def __init__(
        self,
        *,
        scoring: str = "neg_root_mean_squared_error",
        cv: Any = 10,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.scoring, self.cv, self.random_state, self.n_jobs = scoring, cv, random_state, n_jobs

    def predict(self, X: Data) -> Floats:
        """Each row's number. A row whose features are all missing gets the training rows' mean."""
        numbers = self._answers(X)[0]
        numbers[np.isnan(numbers)] = self._mean
        return numbers

    def _fit_targets(self, y: Any, weights: Floats | None) -> tuple[Any, str]:
        numbers = _input.matrix(y, float)
        self._mean = float(np.average(numbers, weights=weights))
        return numbers, _validation.OF_NUMBERS[self.scoring]
