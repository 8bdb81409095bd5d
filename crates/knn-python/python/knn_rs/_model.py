"""A model from a saved file, and the answers that it shares with the `Auto` estimators."""

from __future__ import annotations

import os
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from . import _frames, _input, _native
from ._docs import documented
from ._types import Floats, Given, Labels, Settings, TableData

_NONE = np.array(None)


@documented
class Model:
    """A model that `knn fit`, `knn tune`, an `Auto` estimator or the Rust crates saved.

    It answers as `knn predict` does. A frame's columns are matched by name, in any order and with
    any others among them.

    Parameters
    ----------
    path : str or path-like
        The file to read.
    $n_jobs

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,), list of such arrays, or None
        The labels in sorted order, as numbers or as text. It is a list if the model predicts
        several columns, and None if it predicts numbers.
    settings : dict
        The settings, under the names that an `Auto` estimator's `best_params_` has. A model with a
        radius has "radius" in place of "n_neighbors".
    n_jobs : int or None
        The number of threads for one call, which may be changed.
    """

    def __init__(self, path: str | os.PathLike[str], n_jobs: int | None = None) -> None:
        self._model = _native.TableModel.open(os.fspath(path), n_jobs)
        self._classes = [_as_labels(classes) for _, classes in self._model.labels() if classes]
        self.classes_: Labels | Any = _one_or_all(self._classes) if self._classes else None
        self.settings: Settings = settings(self._model, self._classes)
        self.n_jobs: int | None = n_jobs

    @documented
    def predict(self, X: TableData) -> NDArray[Any]:
        """Predicts each query's class or number.

        Parameters
        ----------
        $saved_queries

        Returns
        -------
        predictions : ndarray of shape (n_queries,) or (n_queries, n_outputs)
            A query with no features or no neighbours has the number NaN, or the class None.
        """
        [answers] = _frames.warned(self._model.predict(_given(X), False, False, self.n_jobs))
        columns = list(answers.reshape(-1, len(self._model.labels())).T)
        for at, classes in enumerate(self._classes):
            is_answered = columns[at] != _native.NO_CLASS
            labels = classes[np.where(is_answered, columns[at], 0)]
            columns[at] = labels if is_answered.all() else np.where(is_answered, labels, _NONE)
        return columns[0] if len(columns) == 1 else np.column_stack(columns)

    @documented
    def predict_proba(self, X: TableData) -> Floats | Any:
        """Gives each class's probability, or if the model was not tuned, its share of the vote.

        Parameters
        ----------
        $saved_queries

        Returns
        -------
        shares : ndarray of float64, of shape (n_queries, n_classes), or list of such arrays
            The columns are in the order of `classes_`. A query with no answer has NaN.
        """
        if not self._classes:
            raise ValueError("This model predicts numbers, so it has no probabilities.")
        codes, *columns = _frames.warned(self._model.predict(_given(X), True, False, self.n_jobs))
        for at, classes in enumerate(self._classes):
            columns[at] = columns[at].reshape(-1, len(classes))
            columns[at][codes[at :: len(columns)] == _native.NO_CLASS] = np.nan
        return _one_or_all(columns)

    @documented
    def predict_interval(self, X: TableData, level: float = 0.9) -> Floats:
        """Gives an interval around each query's number. The model must have been tuned.

        Parameters
        ----------
        $saved_queries
        level : float between 0 and 1, default=0.9
            How often the intervals should hold the truth, for rows like those of training. A level
            that the training rows are too few to vouch for gives infinite intervals.

        Returns
        -------
        intervals : ndarray of float64, of shape (n_queries, 2) or (n_queries, n_outputs, 2)
            The lower and the upper ends. A query with no answer has NaN.
        """
        ends = _frames.warned(self._model.intervals(_given(X), level, self.n_jobs))
        outputs = len(self._model.labels())
        return ends.reshape(-1, 2) if outputs == 1 else ends.reshape(-1, outputs, 2)

    @documented
    def explain(self, X: TableData) -> Any:
        """Lists the neighbours behind each prediction, as `knn predict --explain` does.

        Parameters
        ----------
        $saved_queries

        Returns
        -------
        $explanation
        """
        return explanation(self._model, X, _given(X), self._classes, self.n_jobs)

    def __repr__(self) -> str:
        return f"<Model of {self.settings}>"


def settings(model: _native.TableModel, classes: list[Labels]) -> Settings:
    """A model's settings, given the `classes` that the codes of each of its columns stand for."""
    chosen = model.settings()
    if "threshold_class" in chosen:
        chosen["threshold_class"] = classes[0].tolist()[chosen["threshold_class"]]
    return chosen


def explanation(
    model: _native.TableModel, X: Any, queries: Given, classes: list[Labels], jobs: int | None
) -> Any:
    """The neighbours of the `queries` that were read from `X`, in a table of the kind of `X`."""
    columns, neighbors = _frames.warned(model.explain(queries, jobs))
    [answers], _ = model.predict(queries, False, False, jobs)
    names = [name or at for at, (name, _) in enumerate(model.labels(), 1)]
    for at, name in enumerate(names):
        ending = f"_{name}" if len(names) > 1 else ""
        labels = model.truths(at)[neighbors]
        predictions = answers[at :: len(names)][columns["query"]]
        columns[f"label{ending}"] = classes[at][labels] if classes else labels
        columns[f"prediction{ending}"] = classes[at][predictions] if classes else predictions
    frame = _frames.frame_of(X)
    if frame is None:
        return columns
    # Polars and Arrow find the type of a list's items, but not of an array's objects.
    plain = {name: it.tolist() if it.dtype == object else it for name, it in columns.items()}
    return nw.from_dict(plain, backend=frame.implementation).to_native()


def _given(X: Any) -> Given:
    if (frame := _frames.frame_of(X)) is not None:
        return _frames.of_frame("X", frame)
    if issparse(X):
        return _input.compressed(X.tocsr(), float)
    return _frames.of_array("X", X if isinstance(X, np.ndarray) else np.array(X, object))


def _as_labels(classes: list[int | float | str]) -> Labels:
    return np.array(classes, object if any(isinstance(it, str) for it in classes) else None)


def _one_or_all(columns: list[NDArray[Any]]) -> Any:
    return columns[0] if len(columns) == 1 else columns
