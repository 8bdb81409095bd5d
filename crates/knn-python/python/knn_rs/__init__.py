"""Exact nearest neighbours, with a plain interface and with scikit-learn's.

- To search embeddings or other vectors, use `Index`, or `search` for a single batch of queries.
- To predict from a table with text and gaps, use `AutoKNNClassifier` or `AutoKNNRegressor`.
- To predict from prepared numbers, use `KNeighborsClassifier` or `KNeighborsRegressor`.
  `KNeighborsClassifierCV` and `KNeighborsRegressorCV` also choose k.
- To find neighbours, use `NearestNeighbors`, or `DynamicIndex` if rows come and go.
- To join each row of a data frame to its nearest rows in another, use `join`.
- To open a file that the `knn` command saved, use `load`.
- To find outliers, use `LocalOutlierFactor`. To fill gaps, use `KNNImputer`.

`knn_rs.spatial` replaces SciPy's kd-tree, and `knn_rs.spark` joins two Spark DataFrames.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION

__version__ = VERSION
__all__ = [
    "AutoKNNClassifier",
    "AutoKNNRegressor",
    "BallTree",
    "DynamicIndex",
    "Index",
    "KDTree",
    "KNNImputer",
    "KNeighborsClassifier",
    "KNeighborsClassifierCV",
    "KNeighborsRegressor",
    "KNeighborsRegressorCV",
    "KNeighborsTransformer",
    "LocalOutlierFactor",
    "Lookup",
    "Model",
    "NearestNeighbors",
    "RadiusNeighborsClassifier",
    "RadiusNeighborsRegressor",
    "RadiusNeighborsTransformer",
    "join",
    "kneighbors_graph",
    "load",
    "radius_neighbors_graph",
    "search",
]

if TYPE_CHECKING:
    from ._auto import AutoKNNClassifier, AutoKNNRegressor
    from ._classifiers import KNeighborsClassifier, RadiusNeighborsClassifier
    from ._dynamic import DynamicIndex
    from ._graphs import RadiusNeighborsTransformer, kneighbors_graph, radius_neighbors_graph
    from ._impute import KNNImputer
    from ._index import Index, search
    from ._join import Lookup, join
    from ._load import load
    from ._model import Model
    from ._outliers import LocalOutlierFactor
    from ._regressors import KNeighborsRegressor, RadiusNeighborsRegressor
    from ._trees import BallTree, KDTree
    from ._tuning import KNeighborsClassifierCV, KNeighborsRegressorCV
    from ._unsupervised import KNeighborsTransformer, NearestNeighbors
else:
    _MODULES = [
        "index",
        "dynamic",
        "load",
        "join",
        "model",
        "classifiers",
        "regressors",
        "tuning",
        "unsupervised",
        "graphs",
        "trees",
        "auto",
        "outliers",
        "impute",
    ]

    # The estimators load on first use, which spares each of Spark's workers loading scikit-learn.
    def __getattr__(name):
        if name in __all__:
            for module in _MODULES:
                if found := getattr(import_module(f"._{module}", __name__), name, None):
                    globals()[name] = found
                    return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
