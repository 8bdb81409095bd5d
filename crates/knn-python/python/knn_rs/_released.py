"""Reads queries as 0.2.0 did, for an `Auto` estimator from one of its pickles.

Such a model has every column as a feature, and its categories are spelt as that release spelt them.
"""

from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
from sklearn.utils.validation import validate_data

from ._mistakes import is_pandas
from ._types import Coded

Kind: TypeAlias = Literal["number", "duration", "category", "unused"]


def queries(estimator: Any, X: Any, kinds: list[Kind]) -> Coded:
    """The queries, with each column read as the kind that it was in training."""
    import pandas as pd

    if is_pandas(X):
        validate_data(estimator, X, reset=False, skip_check_array=True)
    else:
        X = validate_data(estimator, X, reset=False, dtype=object, ensure_all_finite=False)
    frame = pd.DataFrame(X)

    # An unused column stays all gaps, which a model ignores.
    cells = np.full(frame.shape, np.nan)
    categories: list[list[str] | None] = [None] * len(kinds)
    for place, (name, column) in enumerate(frame.items()):
        present = column.notna().to_numpy()
        values = column[present]
        try:
            if kinds[place] == "category":
                cells[present, place], distinct = pd.factorize(values)
                categories[place] = [_spelling(value) for value in distinct]
            elif kinds[place] == "duration" and present.any():
                cells[present, place] = values / pd.Timedelta(seconds=1)
            elif kinds[place] == "number":
                cells[present, place] = values.to_numpy(float)
        except (TypeError, ValueError) as error:
            message = f"Each value of column {name!r} must be a {kinds[place]}: {error}"
            raise ValueError(message) from error
    return cells, categories


def _spelling(category: Any) -> str:
    """A category as text. 1 and 1.0 are the same, since a gap turns whole numbers into floats."""
    is_whole = isinstance(category, Real | np.bool_) and float(category).is_integer()
    return str(int(category) if is_whole else category)
