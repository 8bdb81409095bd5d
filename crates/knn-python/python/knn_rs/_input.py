"""Users' rows as the arrays that the compiled half takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ._types import Data, Lists, Sparse

#: Sparse rows are made dense up to this many values.
MOST_DENSE = 1 << 27


def dense(X: Data) -> Any:
    if not issparse(X):
        return X
    if X.shape[0] * X.shape[1] > MOST_DENSE:
        raise ValueError(
            f"Sparse input is searched as dense rows, and {X.shape[0]} x {X.shape[1]} values are "
            f"more than the {MOST_DENSE} that are converted unasked. Pass X.toarray() if that fits "
            "in memory, reduce the columns with TruncatedSVD, or use sklearn.neighbors."
        )
    return X.toarray()


def matrix(X: Any, dtype: Any) -> NDArray[Any]:
    """The rows in C order, aligned, and of this type."""
    rows = np.ascontiguousarray(X, dtype)
    return rows if rows.flags.aligned else rows.copy()


def plain(X: Data, width: int, names: Any) -> Any:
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
    is_plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "fiub"
    return X if is_plain and X.shape[1] == width and len(X) else None


def check_graph_format(X: Data) -> None:
    if issparse(X) and X.format not in ("csr", "csc", "coo", "lil"):
        raise TypeError(
            f"Sparse matrix in {X.format!r} format is not supported due to its handling of "
            "explicit zeros"
        )


def lists(graph: Sparse) -> Lists:
    values, rows, starts = graph.data, graph.indices, graph.indptr
    return matrix(values, float), rows.astype(np.intp), starts.astype(np.intp)
