"""Users' rows as the arrays that the compiled half takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix, issparse

from ._types import Checked, Csr, Lists

#: Under a metric that has no sparse form, sparse rows are made dense up to this many values.
MOST_DENSE = 1 << 27


def dense(X: Checked) -> Any:
    if not issparse(X):
        return X
    if X.shape[0] * X.shape[1] > MOST_DENSE:
        raise ValueError(
            "Rows stay sparse under the metrics cosine, euclidean, manhattan and jaccard, if no "
            f"value is missing. These would be made dense, as {X.shape[0]} x {X.shape[1]} values. "
            "Choose one of those metrics, or pass X.toarray() if that fits in memory."
        )
    return X.toarray()


def rows(X: Any, dtype: Any) -> NDArray[Any] | Csr:
    """An array or compressed sparse rows, with values of this type."""
    return matrix(X, dtype) if isinstance(X, np.ndarray) else compressed(X, dtype)


def compressed(X: Any, dtype: Any) -> Csr:
    """The parts of a CSR matrix, with values of this type."""
    columns = matrix(X.indices, np.int32 if X.indices.dtype == np.int32 else np.int64)
    return Csr(matrix(X.data, dtype), columns, matrix(X.indptr, np.int64), X.shape)


def matrix(X: Any, dtype: Any) -> NDArray[Any]:
    """The rows in C order, aligned, and of this type."""
    array = np.ascontiguousarray(X, dtype)
    return array if array.flags.aligned else array.copy()


def plain(X: Any, width: int, names: Any) -> Any:
    """The queries, if they are numbers in the training columns. They then need no other check.

    scikit-learn's own checks take many times as long as the search for one row.
    """
    if names is not None:
        is_frame = type(X).__module__.startswith("pandas") and X.ndim == 2
        if not (is_frame and X.columns.tolist() == names.tolist()):
            return None
        X = X.to_numpy()
    elif type(X) is list:
        X = np.asarray(X)
    is_plain = type(X) in (np.ndarray, csr_array, csr_matrix) and X.ndim == 2
    return X if is_plain and X.dtype.kind in "fiub" and X.shape[1] == width and X.shape[0] else None


def check_graph_format(X: Any) -> None:
    if issparse(X) and X.format not in ("csr", "csc", "coo", "lil"):
        raise TypeError(
            f"Sparse matrix in {X.format!r} format is not supported due to its handling of "
            "explicit zeros"
        )


def lists(graph: Checked) -> Lists:
    return matrix(graph.data, float), graph.indices.astype(np.intp), graph.indptr.astype(np.intp)
