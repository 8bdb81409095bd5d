"""The estimators that choose k by cross-validation, searching each fold once."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from numbers import Integral
from typing import Any, ClassVar, Self, TypedDict

import numpy as np
from sklearn import get_config
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from . import _input, _native, _validation
from ._base import KNeighborsBase
from ._classifiers import Classifier
from ._docs import documented
from ._metrics import Effective
from ._regressors import Regressor
from ._supervised import Supervised
from ._types import (
    Algorithm,
    Checked,
    ClassWeights,
    Data,
    Folds,
    IndexedName,
    MetricParams,
    ScoreOfClasses,
    ScoreOfNumbers,
    Targets,
    TiedRows,
    Ties,
    WeightsName,
)

#: More values than any grid accepts. Reading no further lets a huge range be refused quickly.
_ENOUGH = 1 << 17

_LISTS = {
    "n_neighbors": [Interval(Integral, 1, None, closed="left"), Collection, None],
    "weights": [str, list, tuple],
    "metric": [str, list, tuple],
    "cv": ["cv_object"],
}


class Setting(TypedDict):
    """One point of the grid."""

    metric: IndexedName
    n_neighbors: int
    weights: WeightsName


class Tuned(Supervised, KNeighborsBase):
    metric: Any
    cv: Folds | None
    scoring: ScoreOfClasses | ScoreOfNumbers | None

    n_neighbors_: int
    best_params_: Setting
    best_score_: float
    best_index_: int
    cv_results_: dict[str, Any]
    n_splits_: int

    # Under metadata routing it is the splitter that asks for the groups, if it needs them.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}

    @documented
    def fit(self, X: Data, y: Targets, groups: Targets | None = None, **metadata: object) -> Self:
        """Scores each setting on each fold, and fits the best on all rows.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training rows, which are copied and not scaled.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            A label or a number for each row, or several.
        groups : array-like of shape (n_samples,), optional
            Each row's group, for a splitter that uses groups, such as `GroupKFold`.
        **metadata : dict
            Whatever else the splitter asks for. It needs metadata routing to be enabled.

        Returns
        -------
        $self
        """
        for_splitter = self._route(groups, metadata)
        X, y = self._check_training(X, y)
        self._fit_targets(y)
        names, weights = _listed(self.metric), _listed(self.weights)
        metrics = [Effective.of(name, self.p, self.metric_params) for name in names]
        natives = [native for metric in metrics if (native := metric.native()) is not None]
        if len(natives) < len(metrics) or not all(isinstance(name, str) for name in weights):
            raise ValueError(
                f"{type(self).__name__} takes only named weights and the metrics that knn_rs "
                f"indexes, not weights={self.weights!r} with metric={self.metric!r}. "
                "GridSearchCV takes any."
            )
        ks = None if self.n_neighbors is None else _listed(self.n_neighbors)
        if ks is not None and not all(isinstance(k, Integral) and 0 < int(k) < 1 << 32 for k in ks):
            raise ValueError(f"n_neighbors must be whole numbers from 1, not {self.n_neighbors!r}")
        rows = X if all(metric.takes_sparse() for metric in metrics) else _input.dense(X)
        for metric in metrics:
            rows = metric.rows(rows)
        score, folds = self._score(), _validation.folds(self, X, y, for_splitter)
        trials, best = _native.tune(
            rows,
            self._votes.predictor,
            {"ks": ks, "metrics": natives, "weights": weights, "score": score, "folds": folds},
            self.n_jobs,
        )

        sign = _validation.sign(self.scoring)
        scores = sign * np.array([trial[3] for trial in trials], float)
        params: list[Setting] = [
            {"metric": names[metric], "n_neighbors": k, "weights": weights[weight]}
            for k, metric, weight, _, _ in trials
        ]
        self.cv_results_ = _results(params, scores, sign * np.array([t[4] for t in trials], float))
        self.best_index_, self.best_params_ = best, params[best]
        self.best_score_ = float(self.cv_results_["mean_test_score"][best])
        self.n_neighbors_, self.n_splits_ = trials[best][0], scores.shape[1]
        self._fit_search(rows, metrics[trials[best][1]])
        return self

    def get_metadata_routing(self) -> MetadataRouter:
        """Tells scikit-learn that `fit` asks for whatever the splitter asks for.

        Returns
        -------
        routing : MetadataRouter
            The route from `fit` to the splitter's `split`.
        """
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        mapping = MethodMapping().add(caller="fit", callee="split")
        return router.add(splitter=self.cv, method_mapping=mapping)

    def _route(self, groups: Targets | None, metadata: dict[str, Any]) -> dict[str, Any]:
        """The keyword arguments of the splitter's `split`."""
        if get_config()["enable_metadata_routing"]:
            given = metadata if groups is None else {"groups": groups, **metadata}
            return dict(process_routing(self, "fit", **given).splitter.split)
        if metadata:
            raise TypeError(
                f"{type(self).__name__}.fit got {sorted(metadata)}, but takes only groups unless "
                "metadata routing is enabled."
            )
        return {"groups": groups}

    def _score(self) -> str:
        """Our name for `scoring`."""
        raise NotImplementedError

    def _default_k(self) -> int:
        return self.n_neighbors_

    def _reach(self, queries: Checked) -> int:
        return self._k(queries)

    def _weights(self) -> WeightsName:
        return self.best_params_["weights"]


@documented
class KNeighborsClassifierCV(Tuned, Classifier):
    """A `KNeighborsClassifier` that chooses k, the weights and the metric by cross-validation.

    It searches each fold once for each metric, so further values of k and further weights cost
    little. It then fits the best setting on all rows.

    Parameters
    ----------
    $grid
    scoring : str, optional
    $scores_of_classes
        The default is "accuracy".
    $algorithm
    $grid_p
    $metric_params
    $n_jobs
    $ties
    $class_weights
    $tied_rows

    Attributes
    ----------
    $fitted_grid
    $fitted_classes
    $fitted_search
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Classifier._parameter_constraints,
        **_LISTS,
        "scoring": [StrOptions(set(_validation.OF_CLASSES)), None],
    }

    def __init__(
        self,
        n_neighbors: int | Collection[int] | None = None,
        *,
        weights: WeightsName | Sequence[WeightsName] = "uniform",
        metric: IndexedName | Sequence[IndexedName] = "minkowski",
        cv: Folds | None = None,
        scoring: ScoreOfClasses | None = None,
        algorithm: Algorithm = "auto",
        p: float | None = 2,
        metric_params: MetricParams = None,
        n_jobs: int | None = None,
        ties: Ties = "lowest",
        class_weights: ClassWeights = None,
        tied_rows: TiedRows = "share",
    ) -> None:
        self.n_neighbors, self.weights, self.cv, self.scoring = n_neighbors, weights, cv, scoring
        self.metric, self.p, self.metric_params = metric, p, metric_params
        self.algorithm, self.n_jobs, self.tied_rows = algorithm, n_jobs, tied_rows
        self.ties, self.class_weights = ties, class_weights

    def _score(self) -> str:
        return _validation.score_of_classes(self.scoring or "accuracy", self._classes)


@documented
class KNeighborsRegressorCV(Tuned, Regressor):
    """A `KNeighborsRegressor` that chooses k, the weights and the metric by cross-validation.

    It searches each fold once for each metric, so further values of k and further weights cost
    little. It then fits the best setting on all rows.

    Parameters
    ----------
    $grid
    scoring : str, optional
    $scores_of_numbers
        The default is "r2".
    $algorithm
    $grid_p
    $metric_params
    $n_jobs
    $quantile
    $tied_rows

    Attributes
    ----------
    $fitted_grid
    $fitted_search
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **Regressor._parameter_constraints,
        **_LISTS,
        "scoring": [StrOptions(set(_validation.OF_NUMBERS)), None],
    }

    def __init__(
        self,
        n_neighbors: int | Collection[int] | None = None,
        *,
        weights: WeightsName | Sequence[WeightsName] = "uniform",
        metric: IndexedName | Sequence[IndexedName] = "minkowski",
        cv: Folds | None = None,
        scoring: ScoreOfNumbers | None = None,
        algorithm: Algorithm = "auto",
        p: float | None = 2,
        metric_params: MetricParams = None,
        n_jobs: int | None = None,
        quantile: float | None = None,
        tied_rows: TiedRows = "share",
    ) -> None:
        self.n_neighbors, self.weights, self.cv, self.scoring = n_neighbors, weights, cv, scoring
        self.metric, self.p, self.metric_params = metric, p, metric_params
        self.algorithm, self.n_jobs, self.tied_rows = algorithm, n_jobs, tied_rows
        self.quantile = quantile

    def _score(self) -> str:
        return _validation.OF_NUMBERS[self.scoring or "r2"]


def _listed(values: Any) -> list[Any]:
    return [values] if isinstance(values, str | Integral) else list(islice(values, _ENOUGH))


def _results(params: Sequence[Mapping[str, object]], scores: Any, means: Any) -> dict[str, Any]:
    """`cv_results_`, from a row of scores for each setting. NaN is an undefined score."""
    falling = np.sort(-means)
    return {
        "params": params,
        **{f"param_{name}": np.array([each[name] for each in params]) for name in params[0]},
        **{f"split{fold}_test_score": column for fold, column in enumerate(scores.T)},
        "mean_test_score": means,
        "std_test_score": np.ma.masked_invalid(scores).std(axis=1).filled(np.nan),
        "rank_test_score": falling.searchsorted(-means) + 1,
    }
