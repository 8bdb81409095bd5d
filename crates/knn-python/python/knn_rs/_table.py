"""Data frames and arrays as the tables of numbers and categories that the compiled half takes."""

import sys
import warnings
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import validate_data

from . import _input
from ._types import Csr, Floats

Kind: TypeAlias = Literal["number", "duration", "category", "unused"]
#: The cells, where NaN is a gap, and for each column the categories that its cells stand for.
#: Sparse rows have no gaps, and list no columns.
Table: TypeAlias = tuple[Floats | Csr, list[list[str] | None]]

#: The kind of a column, by what pandas infers that it holds.
_KINDS: dict[str, Kind] = {
    "string": "category",
    "categorical": "category",
    "boolean": "category",
    "integer": "number",
    "floating": "number",
    "mixed-integer-float": "number",
    "decimal": "number",
    "timedelta": "duration",
    "timedelta64": "duration",
}
_TIMES = {"date", "datetime", "datetime64", "period", "time"}


def for_training(estimator: Any, X: Any) -> tuple[Table, list[Kind]]:
    """The training rows and the kind of each column. The estimator learns the columns' names."""
    if not is_frame(X):
        table = _of_array(estimator, X, reset=True, ensure_min_samples=2)
        return table, ["number"] * len(table[1])
    validate_data(estimator, X, skip_check_array=True)
    # A comprehension would add a frame before Python 3.12, and shift the warnings' `stacklevel`.
    kinds = list(map(_kind, (column for _, column in X.items())))
    if all(kind == "unused" for kind in kinds):
        raise ValueError("X has no column of numbers or categories to learn from.")
    return _of_frame(X, kinds), kinds


def for_queries(estimator: Any, X: Any, kinds: list[Kind]) -> Table:
    """The queries, with each column read as the kind that it was in training."""
    if not is_frame(X) and all(kind == "number" for kind in kinds):
        return _of_array(estimator, X, reset=False)
    import pandas as pd

    if is_frame(X):
        validate_data(estimator, X, reset=False, skip_check_array=True)
        return _of_frame(X, kinds)
    cells = validate_data(estimator, X, reset=False, dtype=object, ensure_all_finite=False)
    return _of_frame(pd.DataFrame(cells), kinds)


def is_frame(X: Any) -> bool:
    """Whether it is a pandas data frame."""
    # Whoever has a data frame has imported pandas, and nobody else needs to have it installed.
    return "pandas" in sys.modules and isinstance(X, sys.modules["pandas"].DataFrame)


def _of_array(estimator: Any, X: Any, **checks: Any) -> Table:
    # The table finds infinity itself, and says where.
    X = validate_data(estimator, X, accept_sparse="csr", ensure_all_finite=False, **checks)
    if issparse(X) and not np.isnan(X.data).any():
        return _input.rows(X, float), []
    return _input.matrix(_input.dense(X), float), [None] * X.shape[1]


def _kind(column: Any) -> Kind:
    from pandas.api.types import infer_dtype

    present = column.dropna()
    if present.empty:
        return "unused"
    holds = infer_dtype(present)
    if holds in _TIMES:
        warnings.warn(
            f"Column {column.name!r} is left out, since it holds dates or times. To use it, turn "
            "it into numbers, such as the month or an age in days.",
            stacklevel=4,
        )
        return "unused"
    if holds not in _KINDS:
        types = " and ".join(sorted({type(value).__name__ for value in present}))
        raise TypeError(
            f"Column {column.name!r} holds values of type {types}. Make it numbers with "
            "pandas.to_numeric, or categories with astype('category'), or drop it."
        )
    if holds == "string" and _looks_like_numbers(present):
        warnings.warn(
            f"Column {column.name!r} holds numbers as text, so each value is a category of its "
            "own. Convert it with pandas.to_numeric(..., errors='coerce'), or, if the values are "
            "codes, with astype('category').",
            stacklevel=4,
        )
    return _KINDS[holds]


def _looks_like_numbers(texts: Any) -> bool:
    """Whether the first rows hold many different texts, nearly all of which spell a number."""
    import pandas as pd

    distinct = texts.iloc[:1000].drop_duplicates().astype(object)
    return len(distinct) > 20 and pd.to_numeric(distinct, errors="coerce").notna().mean() > 0.9


def _of_frame(frame: Any, kinds: list[Kind]) -> Table:
    import pandas as pd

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
