"""The estimators that vote."""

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
from sklearn.utils.multiclass import check_classification_targets

from . import _native
from ._base import KNeighborsBase, RadiusBase
from ._supervised import Supervised, Votes
from ._types import Codes, Data, Floats, Metric, Weights


class Classifier(ClassifierMixin, Supervised):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Supervised._parameter_constraints,
        "ties": [StrOptions({"lowest", "nearest"})],
        "class_weights": [StrOptions({"balanced"}), Mapping, None],
    }

    ties: str
    class_weights: str | Mapping[Any, float] | None

    def fit(self, X: Data, y: ArrayLike) -> Self:
        """Indexes a copy of the rows, with a label for each, or several."""
        X, y = self._check_training(X, y)
        self._fit_targets(y)
        self._fit_search(X)
        return self

    def predict(self, X: Data) -> NDArray[Any]:
        """Each query's class. `X=None` gives each training row's, without itself."""
        codes = self._answers(X)[0].reshape(-1, len(self._classes))
        if self.outputs_2d_:
            return np.stack([self._labels(codes[:, j], j) for j in range(codes.shape[1])], axis=1)
        return self._labels(codes[:, 0], 0)

    def predict_proba(self, X: Data) -> Any:
        """Each class's share of each query's vote, in the order of `classes_`.

        With several columns of labels, it is a list with an array for each.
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
        check_classification_targets(y)
        self.outputs_2d_: bool = y.ndim == 2
        found = [np.unique(column, return_inverse=True) for column in y.reshape(len(y), -1).T]
        self._classes: list[NDArray[Any]] = [classes for classes, _ in found]
        self.classes_: Any = self._classes if self.outputs_2d_ else self._classes[0]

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


class KNeighborsClassifier(Classifier, KNeighborsBase):
    """Classifies by a vote of the k nearest training rows.

    The parameters are those of `sklearn.neighbors.KNeighborsClassifier`, and these:

    weights
        Also "distance-squared", "triangular", "epanechnikov" or "gaussian".
    ties
        A tied vote goes to the "lowest" label, or to the class with the "nearest" member.
    class_weights
        "balanced", or a weight for some labels. The others have 1.
    tied_rows
        Rows that are exactly as far as the k-th "share" the places left, or the "first" take them.

    >>> KNeighborsClassifier(3).fit([[0], [1], [2], [9]], list("aabb")).predict([[1.2]])
    array(['a'], dtype='<U1')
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
        ties: str = "lowest",
        class_weights: str | Mapping[Any, float] | None = None,
        tied_rows: str = "share",
    ) -> None:
        self.n_neighbors, self.weights, self.tied_rows = n_neighbors, weights, tied_rows
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params
        self.ties, self.class_weights = ties, class_weights

    def _reach(self, queries: Data) -> int:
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


class RadiusNeighborsClassifier(Classifier, RadiusBase):
    """Classifies by a vote of the training rows within a radius.

    The parameters are those of `sklearn.neighbors.RadiusNeighborsClassifier`, and `weights`,
    `ties` and `class_weights` as in `KNeighborsClassifier`. A query with no neighbour gets
    `outlier_label`, and is an error without one.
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
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = 2,
        metric: Metric = "minkowski",
        outlier_label: Any = None,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        ties: str = "lowest",
        class_weights: str | Mapping[Any, float] | None = None,
    ) -> None:
        self.radius, self.weights, self.outlier_label = radius, weights, outlier_label
        self.algorithm, self.leaf_size, self.n_jobs = algorithm, leaf_size, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params
        self.ties, self.class_weights = ties, class_weights

    def _reach(self, queries: Data) -> float:
        return float(self.radius)

    def _fit_targets(self, y: Any) -> None:
        super()._fit_targets(y)
        labels, columns = self.outlier_label, len(self._classes)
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
        self.outlier_label_ = labels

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
