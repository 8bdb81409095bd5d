"""Class labels as sorted classes, and the place of each row's label among them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets

from . import _mistakes
from ._types import Rows


def without_nulls(y: Any) -> Any:
    """Refuses targets with gaps, and gives those of pandas' nullable types the types of NumPy.

    scikit-learn's checks would make them floats, which merges long whole numbers.
    """
    _mistakes.refuse_gaps(y, "y")
    return y.apply(_as_numpy_type) if _mistakes.is_pandas(y) else _as_numpy_type(y)


def _as_numpy_type(column: Any) -> Any:
    if not (hasattr(column, "isna") and hasattr(column, "dtype")):
        return column
    # A `category` column has the type of its categories, and a nullable type wraps one of NumPy.
    stored = getattr(column.dtype, "categories", column).dtype
    plain = getattr(stored, "numpy_dtype", stored)
    return column.astype(stored).astype(plain) if plain.kind in "biu" else column


def encode(y: NDArray[Any]) -> list[tuple[NDArray[Any], Rows]]:
    """The classes and the codes of each column of labels. It refuses what scikit-learn does."""
    is_text = y.dtype == object and set(map(type, y.flat)) == {str}
    # scikit-learn's check sorts all labels, which can take longer than the rest of the fit. Text
    # and whole numbers always pass it, though it warns if most labels differ.
    is_plain = is_text or y.dtype.kind in "biuU"
    if not is_plain:
        check_classification_targets(y)
    columns = y.reshape(len(y), -1).T
    found = [_by_hashing(it) if is_text else np.unique(it, return_inverse=True) for it in columns]
    if is_plain and 2 * sum(len(classes) for classes, _ in found) > len(y):
        check_classification_targets(y)
    return found


def _by_hashing(labels: NDArray[Any]) -> tuple[NDArray[Any], Rows]:
    """As `np.unique`, which is slow on Python's strings. This sorts only the different ones."""
    texts = labels.tolist()
    classes = sorted(set(texts))
    codes = {text: code for code, text in enumerate(classes)}
    return np.array(classes, object), np.fromiter(
        map(codes.__getitem__, texts), np.intp, len(texts)
    )
