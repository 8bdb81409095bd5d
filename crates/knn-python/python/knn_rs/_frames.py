"""Data frames and arrays as the columns that the compiled half takes.

This only says how each column is stored. The rules that decide what it is for are in Rust.
"""

import inspect
import warnings
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias, TypeVar

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from ._types import Column, Columns, Matrix

Frame: TypeAlias = nw.DataFrame[Any]
Result = TypeVar("Result")

#: From this size on, different whole numbers may be rounded to the same float.
_INEXACT = 2**53


def frame_of(X: Any) -> Frame | None:
    """The same table behind narwhals' interface, if it is a data frame of any library."""
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    return frame if isinstance(frame, nw.DataFrame) else None


def of_frame(title: str, frame: Frame, names: Iterable[Any] | None = None) -> Columns:
    """The columns with these names, or else all. Messages call the frame `title`."""
    is_named = names is not None or all(isinstance(name, str) for name in frame.columns)
    chosen = frame.columns if names is None else names
    columns = [_of_series(str(name), frame.get_column(name)) for name in chosen]
    return title, len(frame), is_named, columns


def of_array(title: str, rows: NDArray[Any]) -> Columns:
    """The columns of a matrix of numbers or of any objects."""
    if rows.ndim != 2:
        raise ValueError(f"{title} must be a data frame or a matrix, not of the shape {rows.shape}")
    if rows.dtype.kind in "fiub":
        return title, len(rows), False, [("", "plain", _floats(rows))]
    gaps = np.zeros(len(rows), bool)
    return title, len(rows), False, [_of_objects("", cells.tolist(), gaps) for cells in rows.T]


def warned(outcome: tuple[Result, list[str]]) -> Result:
    """Issues the warnings that come with a result, at the line of the user's call."""
    result, messages = outcome
    level, caller = 1, inspect.currentframe()
    while caller and caller.f_globals.get("__package__") == __package__:
        level, caller = level + 1, caller.f_back
    for message in messages:
        warnings.warn(message, stacklevel=level)
    return result


def _of_series(name: str, series: nw.Series[Any]) -> Column:
    dtype = series.dtype
    if dtype.is_float() or dtype.is_integer():
        numbers = _floats(series.to_numpy())
        if dtype.is_float() or not (np.abs(numbers) >= _INEXACT).any():
            return name, "plain", numbers[:, None]
    gaps = np.ascontiguousarray(series.is_null().to_numpy(), bool)
    if dtype in (nw.List, nw.Array) and not gaps.all():
        return _of_lists(name, series.drop_nulls().to_numpy(), gaps)
    if dtype in (nw.Date, nw.Datetime, nw.Time):
        # Each library spells a moment in its own way, so NumPy spells them for all.
        times = series.to_numpy()
        times = np.datetime_as_string(times, "auto") if times.dtype.kind == "M" else times
        return name, "dates", (times.tolist(), gaps)
    is_declared = dtype in (nw.Categorical, nw.Enum)
    return _of_objects(name, series.to_list(), gaps, "categories" if is_declared else "plain")


def _of_objects(
    name: str, cells: list[Any], gaps: NDArray[Any], kind: Literal["plain", "categories"] = "plain"
) -> Column:
    """A column of Python's objects. The first that is present tells whether they are nested."""
    first = None if gaps.all() else cells[gaps.argmin()]
    if kind == "plain" and isinstance(first, list | tuple | np.ndarray):
        return _of_lists(name, np.fromiter(cells, object, len(cells))[~gaps], gaps)
    if isinstance(first, bytes | dict | set):
        return _unread(name, len(cells))
    return name, kind, (cells, gaps)


def _of_lists(name: str, present: NDArray[Any], gaps: NDArray[Any]) -> Column:
    """A column of lists, which is not read unless they are equally long and hold numbers."""
    try:
        lists = present if present.ndim == 2 else np.array(present.tolist())
        if lists.ndim != 2 or lists.dtype.kind not in "fiuO" or not lists.size:
            return _unread(name, len(gaps))
        lists = _floats(lists)
    except (TypeError, ValueError):
        return _unread(name, len(gaps))
    if not gaps.any():
        return name, "lists", lists
    padded = np.full((len(gaps), lists.shape[1]), np.nan, lists.dtype)
    padded[~gaps] = lists
    return name, "lists", padded


def _unread(name: str, rows: int) -> Column:
    return name, "unread", ([None] * rows, np.ones(rows, bool))


def _floats(numbers: NDArray[Any]) -> Matrix:
    """The numbers in C order, aligned, and in the narrowest of our two types that holds them."""
    dtype = np.float32 if numbers.dtype.type in (np.float16, np.float32) else np.float64
    return np.require(numbers, dtype, ["C", "A", "E"])
