"""The estimators that vote."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn import neighbors
from sklearn.base import ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils._param_validation import StrOptions

from . import _labels, _native
from ._base import KNeighborsBase, RadiusBase
from ._docs import documented
from ._supervised import Supervised, Votes
from ._types import (
    Algorithm,
    Checked,
    ClassWeights,
    Codes,
    Data,
    Floats,
    Labels,
    Metric,
    MetricParams,
    Targets,
    TiedRows,
    Ties,
    Weights,
)


class Classifier(ClassifierMixin, Supervised):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Supervised._parameter_constraints,
        "ties": [StrOptions({"lowest", "nearest"})],
        "class_weights": [StrOptions({"balanced"}), Mapping, None],
    }

    ties: Ties
    class_weights: ClassWeights

    @documented
    def fit(self, X: Data, y: Targets) -> Self:
        """Indexes the training rows and keeps their labels.

        Parameters
        ----------
        $training_rows
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            A label for each row, or several. Labels may be whole numbers, text or booleans.

        Returns
        -------
        $self
        """
        X, y = self._check_training(X, y)
        self._fit_targets(y)
        self._fit_search(X)
        return self

    @documented
    def predict(self, X: Data | None) -> Labels:
        """Predicts each query's class.

        Parameters
        ----------
        $queries

        Returns
        -------
        labels : ndarray of shape (n_queries,) or (n_queries, n_outputs)
            The class with the most votes, for each column of labels.
        """
        codes = self._answers(X)[0].reshape(-1, len(self._classes))
        if self.outputs_2d_:
            return np.stack([self._labels(codes[:, j], j) for j in range(codes.shape[1])], axis=1)
        return self._labels(codes[:, 0], 0)

    @documented
    def predict_proba(self, X: Data | None) -> Floats | Any:
        """Gives each class's share of each query's vote.

        Parameters
        ----------
        $queries

        Returns
        -------
        shares : ndarray of float64, of shape (n_queries, n_classes), or list of such arrays
            The columns are in the order of `classes_`. With several columns of labels, each has an
            array.
        """
        codes, *columns = self._answers(X, shares=True)
        columns = [
            self._shares(shares.reshape(-1, len(self._classes[j])), codes[j :: len(columns)], j)
            for j, shares in enumerate(columns)
        ]
        return columns if self.outputs_2d_ else columns[0]

    def _labels(self, codes: Codes, column: int) -> NDArray[Any]:
        labels: NDArray[Any] = self._classes[column][codes]
        return labels

    def _shares(self, shares: Floats, codes: Codes, column: int) -> Floats:
        return shares

    def _fit_targets(self, y: Any) -> None:
        if issparse(y):
            raise TypeError("Sparse labels are not supported. Pass y.toarray().")
        if y.ndim == 2 and y.shape[1] == 1:
            message = (
                "A column-vector y was passed when a 1d array was expected. Please change the "
                "shape of y to (n_samples,), for example using ravel()."
            )
            warnings.warn(message, DataConversionWarning, stacklevel=3)
            y = y.ravel()
        found = _labels.encode(y)
        self.outputs_2d_: bool = y.ndim == 2
        self._classes: list[NDArray[Any]] = [classes for classes, _ in found]
        self.classes_: Labels | Any = self._classes if self.outputs_2d_ else self._classes[0]

        # Class weights apply to every column, so a label is numbered among those of all columns.
        labels = np.unique(np.concatenate(self._classes))
        columns = [(codes, labels.searchsorted(classes).tolist()) for classes, codes in found]
        by_class: Any = self.class_weights or "equal"
        if isinstance(by_class, Mapping):
            places = {label: place for place, label in enumerate(labels.tolist())}
            if unknown := [label for label in by_class if label not in places]:
                raise ValueError(f"class_weights names {unknown}, which are not classes in y.")
            by_class = [(places[label], weight) for label, weight in by_class.items()]
        self._votes = Votes(columns, self.ties, by_class, None, self.tied_rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


@documented
class KNeighborsClassifier(Classifier, KNeighborsBase):
    """Classifies by a vote of the k nearest training rows.

    It does not scale the columns. `AutoKNNClassifier` does, and takes text and missing values.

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
    $ties
    $class_weights
    $tied_rows

    Attributes
    ----------
    $fitted_classes
    $fitted_search

    Examples
    --------
    >>> KNeighborsClassifier(3).fit([[0], [1], [2], [9]], list("aabb")).predict([[1.2]])
    array(['a'], dtype='<U1')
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
        ties: Ties = "lowest",
        class_weights: ClassWeights = None,
        tied_rows: TiedRows = "share",
    ) -> None:
        self.n_neighbors, self.weights, self.tied_rows = n_neighbors, weights, tied_rows
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params
        self.ties, self.class_weights = ties, class_weights

    def _reach(self, queries: Checked) -> int:
        return self._k(queries)

    def _check_weights(self, weights: Floats) -> None:
        if not weights.any(axis=1).all():
            raise ValueError(
                "All neighbors of some sample is getting zero weights. Please modify 'weights' to "
                "avoid this case if you are using a user-defined function."
            )


# Some of imbalanced-learn's samplers take a classifier only if `isinstance` says that it is
# scikit-learn's. This makes it say so, and inherits nothing.
neighbors.KNeighborsClassifier.register(KNeighborsClassifier)


@documented
class RadiusNeighborsClassifier(Classifier, RadiusBase):
    """Classifies by a vote of the training rows within a radius.

    Parameters
    ----------
    $radius
    $weights
    $algorithm
    $leaf_size
    $p
    $metric
    outlier_label : label, list of labels or "most_frequent", optional
        The answer for a query that has no neighbour, which is an error without one. It is a label
        of the same type as the classes, one for each column of labels, or "most_frequent" for the
        commonest class. If it is not a class, such a query's shares are all 0, with a warning.
    $metric_params
    $n_jobs
    $ties
    $class_weights

    Attributes
    ----------
    $fitted_classes
    outlier_label_ : list or None
        The answer for a query that has no neighbour, for each column of labels.
    $fitted_search
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Classifier._parameter_constraints,
        "outlier_label": [Integral, str, "array-like", None],
    }

    def __init__(
        self,
        radius: float = 1.0,
        *,
        weights: Weights = "uniform",
        algorithm: Algorithm = "auto",
        leaf_size: int = 30,
        p: float | None = 2,
        metric: Metric = "minkowski",
        outlier_label: ArrayLike | None = None,
        metric_params: MetricParams = None,
        n_jobs: int | None = None,
        ties: Ties = "lowest",
        class_weights: ClassWeights = None,
    ) -> None:
        self.radius, self.weights, self.outlier_label = radius, weights, outlier_label
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params
        self.ties, self.class_weights = ties, class_weights

    def _reach(self, queries: Checked) -> float:
        return float(self.radius)

    def _fit_targets(self, y: Any) -> None:
        super()._fit_targets(y)
        labels: Any = self.outlier_label
        columns = len(self._classes)
        if isinstance(labels, str) and labels == "most_frequent":
            counted = [np.unique(column, return_counts=True) for column in y.reshape(len(y), -1).T]
            labels = [classes[counts.argmax()] for classes, counts in counted]
        elif labels is not None:
            labels = [labels] * columns if np.isscalar(labels) else labels
            if len(labels) != columns:
                raise ValueError(
                    f"The length of outlier_label: {labels} is inconsistent with the output "
                    f"length: {columns}"
                )
            for classes, label in zip(self._classes, labels, strict=True):
                if np.ndim(label) or np.append(classes, label).dtype != classes.dtype:
                    raise TypeError(
                        f"The outlier_label {label} must be a scalar with the dtype of the "
                        f"classes {classes} in y."
                    )
        self.outlier_label_: list[Any] | Any = labels

    def _outliers(self, codes: Codes) -> NDArray[np.bool_]:
        outliers: NDArray[np.bool_] = codes == _native.NO_CLASS
        if self.outlier_label_ is None and outliers.any():
            raise ValueError(
                f"No neighbors found for test samples {np.flatnonzero(outliers)!r}, you can try "
                "using larger radius, giving a label for outliers, or considering removing them "
                "from your dataset."
            )
        return outliers

    def _outlier_class(self, column: int) -> NDArray[np.bool_]:
        label = self.outlier_label_[column]
        is_it: NDArray[np.bool_] = self._classes[column] == label
        if not is_it.any():
            message = (
                f"Outlier label {label} is not in training classes. All class probabilities of "
                "outliers will be assigned with 0."
            )
            warnings.warn(message, stacklevel=2)
        return is_it

    def _labels(self, codes: Codes, column: int) -> NDArray[Any]:
        outliers = self._outliers(codes)
        if not outliers.any():
            return super()._labels(codes, column)
        self._outlier_class(column)
        labels = super()._labels(np.where(outliers, 0, codes), column)
        labels[outliers] = self.outlier_label_[column]
        return labels

    def _shares(self, shares: Floats, codes: Codes, column: int) -> Floats:
        if (outliers := self._outliers(codes)).any():
            shares[outliers] = self._outlier_class(column)
        return shares
