"""The names of the types that the package's signatures share."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.intp]
Matrix: TypeAlias = NDArray[np.floating[Any]]
#: Distances, rows, and where each query's start, as in a compressed sparse matrix.
Lists: TypeAlias = tuple[Floats, Rows, Rows]
#: An array, nested lists, a data frame or a sparse matrix.
Data: TypeAlias = Any
#: One of SciPy's, which have no types.
Sparse: TypeAlias = Any
Metric: TypeAlias = str | Callable[..., float]
Weights: TypeAlias = str | Callable[[NDArray[Any]], Any] | None
