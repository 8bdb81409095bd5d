"""Errors for the usual mistakes with a data frame, which say where they are and what to do."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


def is_pandas(X: Any) -> bool:
    """Whether it is a pandas data frame."""
    # Whoever has a data frame has imported pandas, and nobody else needs to have it installed.
    return "pandas" in sys.modules and isinstance(X, sys.modules["pandas"].DataFrame)


@contextmanager
def naming_text_columns(X: Any) -> Iterator[None]:
    """If the block fails on text in the data frame `X`, the error names the column."""
    try:
        yield
    except ValueError as error:
        for name, column in X.select_dtypes(exclude="number").items() if is_pandas(X) else ():
            try:
                np.array([cell for cell in column if isinstance(cell, str)], float)
            except ValueError:
                raise ValueError(
                    f"Column {name!r} holds text ({error}). Encode it as numbers, or drop it. "
                    "AutoKNNClassifier and AutoKNNRegressor take text as it is."
                ) from error
        raise


def refuse_gaps(values: Any, name: str) -> None:
    """Refuses a pandas column of targets or groups in which a value is missing."""
    if hasattr(values, "isna") and (gaps := np.asarray(values.isna())).any():
        raise ValueError(
            f"Input {name} contains NaN or another missing value, first in row "
            f"{np.argwhere(gaps)[0, 0]}. Drop such rows, or fill them in."
        )


def as_numbers(y: Any) -> Any:
    """A regressor's targets as a new array of floats."""
    try:
        return np.array(y, float)
    except ValueError as error:
        message = f"A regressor's y must be numbers ({error}). To predict labels, use a classifier."
        raise ValueError(message) from error
