"""What classifiers and regressors share: the way from neighbours to answers."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import StrOptions

from . import _native
from ._base import NeighborsBase
from ._metrics import Effective
from ._search import Indexed, check_counts, split
from ._types import Answers, Checked, Floats, TiedRows, Weights


class Votes:
    """The targets with the rules of their vote. It pickles as the arguments of its predictor.

    Pickles name this class, and those of version 0.1.0 pass it no `tied_rows`.
    """

    def __init__(
        self,
        columns: list[Any],
        ties: str,
        class_weights: Any,
        quantile: float | None,
        tied_rows: str = "first",
    ) -> None:
        self._arguments = columns, ties, class_weights, quantile, tied_rows
        self.predictor = _native.Predictor(*self._arguments)
        # Calls of one query each are spared setting up the same search again. The cache is typed
        # because a k of 1 is not a radius of 1.0.
        self.with_search = lru_cache(maxsize=1, typed=True)(self.predictor.with_search)

    def __reduce__(self) -> tuple[Any, ...]:
        return Votes, self._arguments


class Supervised(NeighborsBase):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **NeighborsBase._parameter_constraints,
        "weights": [StrOptions(set(_native.weight_names())), callable, None],
        "tied_rows": [StrOptions({"share", "first"})],
    }

    # This value serves the estimators that have none of their own: those that version 0.1.0
    # pickled, and those that search by radius and so have no k-th neighbour.
    tied_rows: TiedRows = "first"
    _votes: Votes

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._group_duplicates()

    def _fit_search(self, X: Checked, metric: Effective | None = None) -> None:
        super()._fit_search(X, metric)
        self._group_duplicates()

    def _group_duplicates(self) -> None:
        search = vars(self).get("_search")
        if isinstance(search, Indexed) and self.tied_rows == "share":
            search.group_duplicates(self.n_jobs)

    def _reach(self, queries: Checked) -> float:
        """The k as an `int`, or the radius as a `float`."""
        raise NotImplementedError

    def _weights(self) -> Weights:
        weights: Weights = self.weights
        return weights

    def _check_weights(self, weights: Floats) -> None:
        """Lets a subclass refuse the weights that a user's function gave the k nearest."""

    def _answers(self, X: Any, shares: bool = False) -> Answers:
        """A query with no answer has the number NaN, or the code `NO_CLASS`."""
        queries = self._check_queries(X)
        reach, weights = self._reach(queries), self._weights()
        if callable(weights):
            return self._weighted_answers(queries, reach, weights, shares)
        predictor = self._votes.with_search(reach, weights or "uniform")
        return self._search.predict(queries, predictor, None, shares, self.n_jobs)

    def _weighted_answers(
        self, queries: Checked, reach: float, function: Callable[[Any], Any], shares: bool
    ) -> Answers:
        predictor = self._votes.with_search(reach, "uniform")
        lists = self._search.lists(queries, predictor.reach, self.n_jobs)
        distances, _, starts = lists
        if not isinstance(reach, int):
            each = [np.ravel(part) for part in function(split(distances, starts))]
            _check_shape([len(part) for part in each], np.diff(starts))
            weights = np.concatenate(each, dtype=float), starts
            return predictor.predict(lists, 0, weights, shares, self.n_jobs)

        check_counts(starts, reach)
        nearest = distances[starts[:-1, None] + np.arange(reach)]
        given = np.asarray(function(nearest), float)
        _check_shape(given.shape, nearest.shape)
        self._check_weights(given)
        weights = given.ravel(), np.arange(0, given.size + 1, reach, dtype=np.intp)
        # If neighbour k + 1 is tied with the k-th, it takes another search to find all tied rows.
        following = starts[:-1][np.diff(starts) > reach] + reach
        if (distances[following] == distances[following - 1]).any():
            return self._search.predict(queries, predictor, weights, shares, self.n_jobs)
        return predictor.predict(lists, 0, weights, shares, self.n_jobs)


def _check_shape(of_weights: Any, of_distances: Any) -> None:
    if not np.array_equal(of_weights, of_distances):
        raise ValueError("The weights function must return a weight for each distance.")
