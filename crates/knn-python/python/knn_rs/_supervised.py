"""What classifiers and regressors share: the way from neighbours to answers."""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import StrOptions

from . import _native
from ._base import NeighborsBase
from ._search import split
from ._types import Data, Floats, Weights


class Votes:
    """The targets with the rules of their vote. It pickles as the arguments of its voter."""

    def __init__(self, *arguments: Any) -> None:
        self._arguments = arguments
        self.voter = _native.Voter(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return Votes, self._arguments


class Supervised(NeighborsBase):
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **NeighborsBase._parameter_constraints,
        "weights": [StrOptions(set(_native.weight_names())), callable, None],
    }

    weights: Any
    _votes: Votes

    def _reach(self, queries: Data) -> float:
        """The k as an `int`, or the radius as a `float`."""
        raise NotImplementedError

    def _weights(self) -> Weights:
        weights: Weights = self.weights
        return weights

    def _check_weights(self, weights: Floats) -> None:
        """Sees what a user's function gave each query's k nearest."""

    def _answers(self, X: Data, shares: bool = False) -> list[Floats]:
        """Each query's numbers or codes, NaN for none; then with `shares`, each column's."""
        queries = self._check_queries(X)
        reach, weights = self._reach(queries), self._weights()
        if not callable(weights):
            voter = self._votes.voter.reaching(reach, weights or "uniform")
            return self._search.predict(queries, voter, shares, self.n_jobs)

        distances, rows, starts = self._search.lists(queries, reach, self.n_jobs)
        if isinstance(reach, int):
            given = np.asarray(weights(distances.reshape(-1, reach)), float)
            fits = given.shape == (len(starts) - 1, reach)
            if fits:
                self._check_weights(given)
        else:
            each = [np.ravel(part) for part in weights(split(distances, starts))]
            fits = np.array_equal([len(part) for part in each], np.diff(starts))
            given = np.concatenate(each, dtype=float)
        if not fits:
            raise ValueError("The weights function must return a weight for each distance.")
        return self._votes.voter.predict((given.ravel(), rows, starts), True, shares, self.n_jobs)
