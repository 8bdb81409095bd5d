"""The names of the types that the package's signatures share."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.intp]
#: Classes as their places in `classes_`.
Codes: TypeAlias = NDArray[np.uint32]
Matrix: TypeAlias = NDArray[np.floating[Any]]
#: Distances, rows, and where each query's start, as in a compressed sparse matrix.
Lists: TypeAlias = tuple[Floats, Rows, Rows]
#: What a weights function gave all queries, and where each query's weights start.
UserWeights: TypeAlias = tuple[Floats, Rows]
#: Each query's codes or numbers, and then any class probabilities of each column.
Answers: TypeAlias = list[NDArray[Any]]
#: An array, nested lists, a data frame or a sparse matrix.
Data: TypeAlias = Any
#: A sparse matrix or array of SciPy's, which has no type annotations.
Sparse: TypeAlias = Any
Metric: TypeAlias = str | Callable[..., float]
Weights: TypeAlias = str | Callable[[NDArray[Any]], Any] | None


class Csr(NamedTuple):
    """A sparse matrix as the compiled half takes it. Making one of SciPy's takes far longer."""

    data: Matrix
    indices: NDArray[np.int32 | np.int64]
    indptr: NDArray[np.int64]
    shape: tuple[int, int]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.data.dtype
