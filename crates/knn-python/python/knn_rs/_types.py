"""The names of the types that the package's signatures share. Importing it needs only NumPy."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import (
    Any,
    Literal,
    NamedTuple,
    NotRequired,
    Protocol,
    SupportsFloat,
    TypeAlias,
    TypedDict,
)

import numpy as np
from numpy.typing import ArrayLike, NDArray

# What users pass.


class HasArray(Protocol):
    """An array, a data frame, or anything else that NumPy can turn into an array."""

    def __array__(self) -> NDArray[Any]: ...


class ArrowTable(Protocol):
    """A table of Arrow, or any other that can give its columns in Arrow's form."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class SparseLike(Protocol):
    """Any of SciPy's sparse matrices and arrays."""

    def tocsr(self) -> object: ...


class Splitter(Protocol):
    """A cross-validator such as `KFold`."""

    def split(self, X: Any, y: Any, groups: Any) -> Iterable[tuple[ArrayLike, ArrayLike]]: ...


class Pairwise(Protocol):
    """scikit-learn's `DistanceMetric`."""

    def pairwise(self, X: Any, Y: Any, /) -> ArrayLike: ...


#: Rows of numbers, in which `None` is a gap.
Dense: TypeAlias = HasArray | Sequence[Sequence[SupportsFloat | None] | HasArray]
Data: TypeAlias = Dense | SparseLike
#: Rows that may also hold text and other categories.
TableData: TypeAlias = HasArray | ArrowTable | SparseLike | Sequence[Sequence[object] | HasArray]
#: A label or a number for each row, or several.
Targets: TypeAlias = HasArray | Sequence[object]
Folds: TypeAlias = int | Splitter | Iterable[tuple[ArrayLike, ArrayLike]]

Algorithm: TypeAlias = Literal[
    "auto", "brute", "kd_tree", "ball_tree", "kd-tree", "quantized", "linear", "ball-tree",
    "vp-tree", "cover-tree", "classic-kd-tree", "bucket-kd-tree",
]  # fmt: skip
MinkowskiName: TypeAlias = Literal[
    "minkowski", "p", "euclidean", "l2", "manhattan", "cityblock", "l1", "chebyshev", "infinity"
]
_IndexedInTrees: TypeAlias = Literal[
    "haversine", "seuclidean", "mahalanobis", "hamming", "jaccard", "canberra", "braycurtis"
]
_MeasuredInTrees: TypeAlias = Literal[
    "dice", "rogerstanimoto", "russellrao", "sokalmichener", "sokalsneath", "pyfunc"
]
BallTreeName: TypeAlias = Literal[MinkowskiName, _IndexedInTrees, _MeasuredInTrees]
IndexedName: TypeAlias = Literal[
    MinkowskiName, _IndexedInTrees, "sqeuclidean", "cosine", "correlation"
]
MetricName: TypeAlias = Literal[IndexedName, BallTreeName, "nan_euclidean", "precomputed", "yule"]
Metric: TypeAlias = MetricName | Callable[..., SupportsFloat] | Pairwise
MetricParams: TypeAlias = dict[str, Any] | None
WeightsName: TypeAlias = Literal[
    "uniform", "distance", "distance-squared", "triangular", "epanechnikov", "gaussian"
]
WeightsFunction: TypeAlias = Callable[[NDArray[Any]], ArrayLike]
Weights: TypeAlias = WeightsName | WeightsFunction | None
ClassWeights: TypeAlias = Literal["balanced"] | Mapping[Any, float] | None
Ties: TypeAlias = Literal["lowest", "nearest"]
TiedRows: TypeAlias = Literal["share", "first"]
Mode: TypeAlias = Literal["connectivity", "distance"]
ScoreOfClasses: TypeAlias = Literal[
    "accuracy", "balanced_accuracy", "roc_auc", "roc_auc_ovr", "average_precision", "neg_log_loss",
    "precision", "precision_macro", "precision_weighted", "recall", "recall_macro",
    "recall_weighted", "f1", "f1_macro", "f1_weighted",
]  # fmt: skip
ScoreOfNumbers: TypeAlias = Literal[
    "r2", "neg_mean_squared_error", "neg_root_mean_squared_error", "neg_mean_absolute_error"
]

# What users get. Where the data and not the call decide the form of a result, its type is the usual
# form `| Any`. A checker then holds callers to the usual form, and lets them narrow to the other.

Floats: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.intp]
Matrix: TypeAlias = NDArray[np.floating[Any]]
#: An array with an array or a list for each query.
Ragged: TypeAlias = NDArray[np.object_]
#: Labels, which have the type that they had in `y`.
Labels: TypeAlias = NDArray[Any]


class Settings(TypedDict):
    """What an `Auto` estimator chose."""

    n_neighbors: int
    metric: str
    weights: WeightsName
    scale: str
    average: NotRequired[str]
    threshold: NotRequired[float]
    threshold_class: NotRequired[Any]


# What the modules pass to each other.

#: What scikit-learn's checks make of `Data`: an array or a CSR matrix. Queries may also be `None`.
Checked: TypeAlias = Any
#: Classes as their places in `classes_`.
Codes: TypeAlias = NDArray[np.uint32]
#: Distances, rows, and where each query's start, as in a compressed sparse matrix.
Lists: TypeAlias = tuple[Floats, Rows, Rows]
#: What a weights function gave all queries, and where each query's weights start.
UserWeights: TypeAlias = tuple[Floats, Rows]
#: Each query's codes or numbers, and then any class probabilities of each column.
Answers: TypeAlias = list[NDArray[Any]]


class Csr(NamedTuple):
    """A sparse matrix as the compiled half takes it. Making one of SciPy's takes far longer."""

    data: Matrix
    indices: NDArray[np.int32 | np.int64]
    indptr: NDArray[np.int64]
    shape: tuple[int, int]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.data.dtype


#: A column's name, what its type says of it, and its cells. Those are a row of numbers for each row
#: of the table, or else any objects with a mask of the missing ones.
Column: TypeAlias = tuple[
    str,
    Literal["plain", "lists", "categories", "dates", "unread"],
    Matrix | tuple[list[Any], NDArray[np.bool_]],
]
#: What messages call a table, its number of rows, whether its columns have names, and the columns.
Columns: TypeAlias = tuple[str, int, bool, list[Column]]
#: Cells, where NaN is a gap, and for each column the categories that its cells stand for.
Coded: TypeAlias = tuple[Floats, list[list[str] | None]]
#: The rows of a table, as a model takes them.
Given: TypeAlias = Columns | Coded | Csr
