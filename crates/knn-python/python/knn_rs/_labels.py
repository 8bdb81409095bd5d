"""Class labels as sorted classes, and the place of each row's label among them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets

from ._types import Rows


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
