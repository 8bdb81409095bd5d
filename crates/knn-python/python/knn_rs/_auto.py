"""The estimators that take a table as it is, and choose all their settings."""

from __future__ import annotations

import inspect
import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from . import _frames, _input, _labels, _mistakes, _model, _native, _released, _validation
from ._docs import documented
from ._types import (
    Answers,
    ClassWeights,
    Columns,
    Csr,
    Floats,
    Folds,
    Given,
    Labels,
    Rows,
    ScoreOfClasses,
    ScoreOfNumbers,
    Settings,
    TableData,
    Targets,
    TiedRows,
    Ties,
)

#: One choice, or several to choose from. `None` leaves the choice to the grid.
Names = str | Sequence[str] | None
_NAMES = [str, "array-like", None]


class Auto(BaseEstimator):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "cv": [Interval(Integral, 2, None, closed="left"), HasMethods("split"), Iterable],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
        "features": ["array-like", None],
        "n_neighbors": [Interval(Integral, 1, None, closed="left"), "array-like", None],
        "metric": _NAMES,
        "weights": _NAMES,
        "scale": _NAMES,
        "tied_rows": [StrOptions({"share", "first"})],
    }

    scoring: ScoreOfClasses | ScoreOfNumbers
    cv: Folds
    random_state: int | np.random.RandomState | None
    n_jobs: int | None
    tied_rows: TiedRows

    best_params_: Settings
    best_score_: float
    feature_importances_: Floats
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    _model: _native.TableModel
    #: The form of the training rows, which is "frame", "array" or "sparse".
    _form: str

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
            The training rows. An array must hold numbers, with NaN for gaps. A frame of pandas,
            Polars or Arrow gets the column rules and the warnings of the `knn` command:

            - Numbers, durations and lists of numbers are numbers. A gap takes the column's median,
              and infinity is an error.
            - Text, booleans and `category` columns are categories, of which a gap is one more.
            - Identifiers, dates, free text, copies of the label and columns of only gaps are left
              out, with a warning.
            - A word among a column's numbers is an error.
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
        y = _labels.without_nulls(y)
        _mistakes.refuse_gaps(groups, "groups")
        labels = validate_data(self, y=y)
        self.__dict__.pop("_kinds", None)
        table = self._training_rows(X)
        rows = np.empty((table.shape[0] if isinstance(table, Csr) else table[1], 0))
        check_consistent_length(rows, labels, groups)
        weights = None
        if sample_weight is not None:
            weights = _input.matrix(_check_sample_weight(sample_weight, rows), float)
            if not weights.any():
                raise ValueError("sample_weight must have at least one weight that is not zero.")

        targets, settings = self._fit_targets(labels)
        settings["label"] = self._label_name(y)
        settings["tied_rows"] = self.tied_rows
        for setting in ("features", "n_neighbors", "metric", "weights", "scale"):
            settings[setting] = self._listed(setting)
        splitting = self._splitting(X, labels, groups)
        tuned = _native.tune_table(table, targets, weights, splitting, settings, self.n_jobs)
        model, mean, importances = _frames.warned(tuned)
        self.best_params_ = _model.settings(model, self._match_classes(model, targets))
        self.best_score_ = _validation.sign(self.scoring) * mean
        self.__dict__.pop("feature_importances_", None)
        if importances:
            columns, shares = zip(*importances, strict=True)
            self.feature_importances_ = np.bincount(columns, shares, self.n_features_in_).astype(
                float
            )
        self._model = model
        return self

    @documented
    def explain(self, X: TableData) -> Any:
        """Lists the neighbours behind each prediction, as `knn predict --explain` does.

        Parameters
        ----------
        $table_queries

        Returns
        -------
        $explanation
        """
        queries = self._queries(X)
        return _model.explanation(self._model, X, queries, self._coded_classes(), self.n_jobs)

    @documented
    def kneighbors(
        self, X: TableData, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Rows] | Any:
        """Finds each query's nearest training rows, by the distance that the model uses.

        Parameters
        ----------
        $table_queries
        n_neighbors : int, optional
            The number of neighbours. The default is the chosen one.
        $return_distance

        Returns
        -------
        distances : ndarray of float64, of shape (n_queries, n_neighbors)
            The distances after scaling, nearest first. It is left out unless `return_distance`.
        rows : ndarray of integers, of shape (n_queries, n_neighbors)
            The neighbours' positions among the training rows. The lower one comes first at equal
            distances.
        """
        queries = self._queries(X)
        k = self.best_params_["n_neighbors"] if n_neighbors is None else n_neighbors
        if k < 1:
            raise ValueError(f"n_neighbors must be at least 1, not {k}")
        distances, rows = _frames.warned(self._model.nearest(queries, k, self.n_jobs))
        rows = rows.reshape(-1, k)
        return (distances.reshape(-1, k), rows) if return_distance else rows

    def save(self, path: str | os.PathLike[str]) -> None:
        """Saves the fitted model in the file that `knn predict` and `knn_rs.load` read.

        Parameters
        ----------
        path : str or path-like
            The file to write. One that is already there stays whole until the new one is complete.
        """
        check_is_fitted(self)
        if "_kinds" in vars(self):
            raise ValueError(
                "This model comes from a pickle of 0.2.0, which kept the names of its columns and "
                "classes outside the file. Fit it again to save it."
            )
        self._model.save(os.fspath(path))

    def _fit_targets(self, y: Any) -> tuple[Any, dict[str, Any]]:
        """The targets as the compiled half takes them, and the task's own settings."""
        raise NotImplementedError

    def _match_classes(self, model: _native.TableModel, targets: Any) -> list[Labels]:
        """Learns what `_coded_classes` gives for a new model of these targets, and returns that."""
        return []

    def _coded_classes(self) -> list[Labels]:
        """The classes in the order of the model's codes, as a list of one array or of none."""
        return []

    def _label_name(self, y: Any) -> str:
        """What messages and a saved model call `y`. No feature has the same name."""
        given = getattr(y, "name", None)
        name = given if isinstance(given, str) and given else "y"
        while name in list(getattr(self, "feature_names_in_", [])):
            name += "_label"
        return name

    def _listed(self, setting: str) -> list[Any]:
        given = getattr(self, setting)
        choices: list[Any] = [] if given is None else np.ravel(given).tolist()
        if given is not None and not choices:
            raise ValueError(f"{setting} is empty. Give at least one value, or None.")
        return choices

    def _training_rows(self, X: Any) -> Columns | Csr:
        """The rows as the compiled half takes them. The estimator learns the columns' names."""
        if (frame := _frames.frame_of(X)) is not None:
            validate_data(self, X, skip_check_array=True)
            self._form = "frame"
            return _frames.of_frame("X", frame)
        table = self._of_array(X, ensure_min_samples=2)
        self._form = "sparse" if isinstance(table, Csr) else "array"
        return table

    def _queries(self, X: Any) -> Given:
        check_is_fitted(self)
        if set(kinds := vars(self).get("_kinds", [])) - {"number"}:
            return _released.queries(self, X, kinds)
        if self._form == "sparse":
            X = validate_data(self, X, reset=False, accept_sparse="csr", ensure_all_finite=False)
            return _input.compressed(csr_array(X), float)
        if (frame := _frames.frame_of(X)) is not None:
            validate_data(self, X, reset=False, skip_check_array=True)
            return _frames.of_frame("X", frame)
        if self._form == "frame" and not (issparse(X) or isinstance(X, np.ndarray)):
            X = np.array(X, object)
        return self._of_array(X, reset=False, dtype=None if self._form == "frame" else "numeric")

    def _of_array(self, X: Any, **checks: Any) -> Columns | Csr:
        # The table finds infinity itself, and says where.
        X = validate_data(self, X, accept_sparse="csr", ensure_all_finite=False, **checks)
        if issparse(X) and not np.isnan(X.data).any():
            return _input.compressed(X, float)
        return _frames.of_array("X", _input.dense(X))

    def _splitting(self, X: Any, y: Any, groups: Targets | None) -> Any:
        if not isinstance(self.cv, int | np.integer):
            return _validation.folds(self, X, y, {"groups": groups})
        seed: Any = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(np.iinfo(np.int32).max)
        codes = None if groups is None else np.unique(column_or_1d(groups), return_inverse=True)[1]
        return self.cv, seed, codes

    def _answers(self, X: Any, shares: bool = False) -> Answers:
        """A query with no features gets the prior, since scikit-learn's scorers need an answer."""
        queries = self._queries(X)
        return _frames.warned(self._model.predict(queries, shares, True, self.n_jobs))

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of 0.2.0 lacks the later parameters. It lists no kinds for sparse rows.
        parameters = inspect.signature(type(self)).parameters.values()
        earlier = {it.name: it.default for it in parameters if it.default is not it.empty}
        if "_kinds" in state:
            earlier["_form"] = "array" if state["_kinds"] else "sparse"
        super().__setstate__(earlier | state)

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
    Give any of those to fix it.

    Parameters
    ----------
    scoring : str, default="accuracy"
    $scores_of_classes
    $auto_folds
    $n_jobs
    $auto_settings
    ties : {"lowest", "nearest"}, default="nearest"
        Which class wins a tied vote: the first of them, or the one with the nearest member.
    $class_weights
    threshold : float from 0 to 1, optional
        With two classes, the share of the vote from which `threshold_class` wins.
    threshold_class : label, optional
        The class that a given `threshold` is for. The default is the rarer one.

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
        "ties": [StrOptions({"lowest", "nearest"})],
        "class_weights": [StrOptions({"balanced"}), Mapping, None],
        "threshold": [Interval(Real, 0, 1, closed="both"), None],
        "threshold_class": "no_validation",
    }

    classes_: Labels
    #: The position in `classes_` of each of the model's codes. In 0.2.0 the two were the same.
    _positions: Rows | slice = slice(None)

    def __init__(
        self,
        *,
        scoring: ScoreOfClasses = "accuracy",
        cv: Folds = 10,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        features: Sequence[str] | None = None,
        n_neighbors: int | Sequence[int] | None = None,
        metric: Names = None,
        weights: Names = None,
        scale: Names = None,
        tied_rows: TiedRows = "share",
        ties: Ties = "nearest",
        class_weights: ClassWeights = None,
        threshold: float | None = None,
        threshold_class: object = None,
    ) -> None:
        self.scoring = scoring
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.features = features
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.weights = weights
        self.scale = scale
        self.tied_rows = tied_rows
        self.ties = ties
        self.class_weights = class_weights
        self.threshold = threshold
        self.threshold_class = threshold_class

    @documented
    def predict(self, X: TableData) -> Labels:
        """Predicts each query's class.

        The neighbours' vote decides. Its winner is also the likeliest class in `predict_proba`,
        unless there are `class_weights` or `best_params_` has a "threshold".

        Parameters
        ----------
        $table_queries

        Returns
        -------
        labels : ndarray of shape (n_queries,)
            The classes. A query whose features are all missing gets the commonest one, counted
            by any `sample_weight`.
        """
        [codes] = self._answers(X)
        labels: NDArray[Any] = self._coded_classes()[0][codes]
        return labels

    @documented
    def predict_proba(self, X: TableData) -> Floats:
        """Gives each class's probability for each query.

        The neighbours' votes are calibrated on the folds' predictions, so no class gets exactly 0.

        Parameters
        ----------
        $table_queries

        Returns
        -------
        probabilities : ndarray of float64, of shape (n_queries, n_classes)
            The columns are in the order of `classes_`. A query whose features are all missing gets
            the classes' shares of the training rows, counted by any `sample_weight`.
        """
        codes, coded = self._answers(X, shares=True)
        shares = np.zeros((len(codes), len(self.classes_)))
        shares[:, self._positions] = coded.reshape(-1, len(self._coded_classes()[0]))
        return shares

    def _fit_targets(self, y: Any) -> tuple[Any, dict[str, Any]]:
        [(self.classes_, codes)] = _labels.encode(y)
        score = _validation.score_of_classes(self.scoring, [self.classes_])
        settings: dict[str, Any] = {"score": score, "ties": self.ties}
        settings["class_weights"] = self.class_weights
        if isinstance(self.class_weights, Mapping):
            pairs = self.class_weights.items()
            settings["class_weights"] = [(self._position(it), weight) for it, weight in pairs]
        if self.threshold is not None:
            label = self.threshold_class
            settings["threshold"] = self.threshold, None if label is None else self._position(label)
        return (codes, self.classes_.tolist()), settings

    def _position(self, label: object) -> int:
        classes: list[object] = self.classes_.tolist()
        if label not in classes:
            raise ValueError(f"{label!r} is not among the classes in y, which are {classes}.")
        return classes.index(label)

    def _match_classes(self, model: _native.TableModel, targets: Any) -> list[Labels]:
        positions = np.zeros(len(model.labels()[0][1]), np.intp)
        positions[model.truths(0)] = targets[0]
        self._positions = positions
        return self._coded_classes()

    def _coded_classes(self) -> list[Labels]:
        return [self.classes_[self._positions]]


@documented
class AutoKNNRegressor(RegressorMixin, Auto):
    """Predicts a number for the rows of a table from their nearest neighbours, as `knn tune` does.

    It takes data frames with text, categories and gaps, and arrays with NaN. It chooses k, the
    weights, the metric and the scaling, which may be a distance that it learns from the targets.
    Give any of those to fix it.

    Parameters
    ----------
    scoring : str, default="neg_root_mean_squared_error"
    $scores_of_numbers
    $auto_folds
    $n_jobs
    $auto_settings
    average : str or list of str, optional
        The averages to choose from, such as "mean", "median", "quantile:0.9" or "linear". The
        default is "mean", and under the learned scale also "linear".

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
        "average": _NAMES,
    }

    def __init__(
        self,
        *,
        scoring: ScoreOfNumbers = "neg_root_mean_squared_error",
        cv: Folds = 10,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
        features: Sequence[str] | None = None,
        n_neighbors: int | Sequence[int] | None = None,
        metric: Names = None,
        weights: Names = None,
        scale: Names = None,
        tied_rows: TiedRows = "share",
        average: Names = None,
    ) -> None:
        self.scoring = scoring
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.features = features
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.weights = weights
        self.scale = scale
        self.tied_rows = tied_rows
        self.average = average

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
        return self._answers(X)[0]

    @documented
    def predict_interval(self, X: TableData, level: float = 0.9) -> Floats:
        """Gives an interval around each query's number, by conformal prediction.

        Its width comes from the errors in the folds. It is wider where the neighbours disagree or
        are far away.

        Parameters
        ----------
        $table_queries
        level : float between 0 and 1, default=0.9
            How often the intervals should hold the truth, for rows like those of training. A level
            that the training rows are too few to vouch for gives infinite intervals.

        Returns
        -------
        intervals : ndarray of float64, of shape (n_queries, 2)
            The lower and the upper ends. A query whose features are all missing gets the range of
            the middle `level` of the training targets.
        """
        queries = self._queries(X)
        ends = _frames.warned(self._model.intervals(queries, level, self.n_jobs)).reshape(-1, 2)
        if (is_blank := np.isnan(ends[:, 0])).any():
            ends[is_blank] = np.quantile(self._model.truths(0), [(1 - level) / 2, (1 + level) / 2])
        return ends

    def _fit_targets(self, y: Any) -> tuple[Any, dict[str, Any]]:
        numbers = _mistakes.as_numbers(y)
        score = _validation.OF_NUMBERS[self.scoring]
        return numbers, {"score": score, "average": self._listed("average")}
