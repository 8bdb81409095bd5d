"""scikit-learn's metrics in terms of ours."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.metrics import DistanceMetric, pairwise_distances
from sklearn.neighbors import VALID_METRICS

from . import _input, _native
from ._types import Checked, Csr, Floats, Matrix

NAMES = {name for names in VALID_METRICS.values() for name in names}

#: The metrics that take no parameter, under our names.
_PLAIN = {
    "euclidean": "euclidean",
    "l2": "euclidean",
    "sqeuclidean": "squared-euclidean",
    "manhattan": "manhattan",
    "cityblock": "manhattan",
    "l1": "manhattan",
    "chebyshev": "chebyshev",
    "infinity": "chebyshev",
    "cosine": "cosine",
    "correlation": "correlation",
    "haversine": "haversine:1:radians",
    "mahalanobis": "mahalanobis",
    "hamming": "hamming",
    "jaccard": "jaccard",
    "canberra": "canberra",
    "braycurtis": "bray-curtis",
}
_NORMS = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}


@dataclass(frozen=True)
class Effective:
    """What scikit-learn reports as `effective_metric_` and `effective_metric_params_`."""

    metric: Any
    params: dict[str, Any]

    @classmethod
    def of(cls, metric: Any, p: float | None, params: dict[str, Any] | None) -> Self:
        params = dict(params or {})
        if "p" in params and p is not None:
            message = (
                "Parameter p is found in metric_params. "
                "The corresponding parameter from __init__ is ignored."
            )
            warnings.warn(message, SyntaxWarning, stacklevel=4)
        if metric not in ("minkowski", "p"):
            return cls(metric, params)
        p, w = params.pop("p", p), params.pop("w", None)
        if p is None:
            raise ValueError("metric='minkowski' needs a value for p")
        if w is None and p in _NORMS:
            return cls(_NORMS[p], params)
        return cls("minkowski", {**params, "p": p, "w": w})

    def native(self) -> str | list[float] | None:
        """Our name for it, or its covariance. `None` if no index of ours measures it."""
        if not isinstance(self.metric, str):
            return None
        params = {name: value for name, value in self.params.items() if value is not None}
        match self.metric, sorted(params):
            case "minkowski", ["p"] | ["p", "w"] if params["p"] >= 1:
                return _minkowski(params["p"], params.get("w", []))
            case "seuclidean", ["V"]:
                return _minkowski(2, 1 / np.asarray(params["V"], float))
            case "mahalanobis", ["V"]:
                return [*np.asarray(params["V"], float).flat]
            case "mahalanobis", ["VI"] if _is_well_conditioned(params["VI"]):
                return [*np.linalg.inv(np.asarray(params["VI"], float)).flat]
            case _, []:
                return _PLAIN.get(self.metric)
        return None

    def takes_sparse(self) -> bool:
        native = self.native()
        return native is not None and _native.takes_sparse(native)

    def rows(self, X: Any) -> Matrix | Csr:
        """The rows in the form and the precision that they are indexed in.

        `float32` rows stay so, unless the metric would lose digits in mapping them, or some are so
        close together that their distance would underflow.
        """
        if not isinstance(X, np.ndarray) and self.takes_sparse():
            # Any stored value may meet any other, or the zero of a row that lacks its column.
            stays = X.dtype == np.float32 and not _native.needs_f64(
                np.pad(X.data, (0, 1))[:, None], "euclidean"
            )
            return _input.rows(X, np.float32 if stays else float)
        X = _input.dense(X)
        mapped = self.metric in ("correlation", "haversine", "mahalanobis", "seuclidean")
        weighted = self.params.get("w") is not None
        if X.dtype == np.float32 and not (mapped or weighted) and (native := self.native()):
            rows = _input.matrix(X, np.float32)
            if not _native.needs_f64(rows, native):
                return rows
        return _input.matrix(X, float)

    def pairwise(self, queries: Checked, rows: Checked, jobs: int | None) -> Floats:
        """Every distance, by scikit-learn, for a metric that is not native."""
        metric, params = self.metric, self.params
        if metric == "pyfunc" or metric == "sokalmichener":
            metric = DistanceMetric.get_metric(metric, **params)
        if isinstance(metric, DistanceMetric):
            return np.ascontiguousarray(metric.pairwise(queries, rows), float)
        found = pairwise_distances(queries, rows, metric=metric, n_jobs=jobs, **params)
        found = np.ascontiguousarray(found, float)
        if isinstance(metric, str):
            # Rounding can go below zero, and a pair that has no distance comes last.
            found = np.where(np.isnan(found), np.inf, np.maximum(found, 0))
        return found


def _minkowski(p: float, weights: Any) -> str:
    return ":".join(["minkowski", *(repr(float(x)) for x in (p, *np.ravel(weights)))])


def _is_well_conditioned(matrix: Any) -> bool:
    """Whether it is a covariance's inverse that can be inverted again without losing much."""
    matrix = np.asarray(matrix, float)
    if matrix.ndim != 2 or matrix.shape != matrix.T.shape or not (matrix.diagonal() > 0).all():
        return False
    unit = matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
    return bool(np.allclose(unit, unit.T, rtol=0, atol=1e-9) and np.linalg.eigvalsh(unit)[0] > 1e-6)
