"""Exact nearest neighbours with scikit-learn's interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION

__version__ = VERSION
__all__ = [
    "AutoKNNClassifier",
    "AutoKNNRegressor",
    "KNeighborsClassifier",
    "KNeighborsClassifierCV",
    "KNeighborsRegressor",
    "KNeighborsRegressorCV",
    "KNeighborsTransformer",
    "NearestNeighbors",
    "RadiusNeighborsClassifier",
    "RadiusNeighborsRegressor",
]

if TYPE_CHECKING:
    from ._auto import AutoKNNClassifier, AutoKNNRegressor
    from ._classifiers import KNeighborsClassifier, RadiusNeighborsClassifier
    from ._regressors import KNeighborsRegressor, RadiusNeighborsRegressor
    from ._tuning import KNeighborsClassifierCV, KNeighborsRegressorCV
    from ._unsupervised import KNeighborsTransformer, NearestNeighbors
else:
    # The estimators load on first use, which spares each of Spark's workers loading scikit-learn.
    def __getattr__(name):
        if name in __all__:
            for module in ("._classifiers", "._regressors", "._tuning", "._unsupervised", "._auto"):
                if found := getattr(import_module(module, __name__), name, None):
                    globals()[name] = found
                    return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
