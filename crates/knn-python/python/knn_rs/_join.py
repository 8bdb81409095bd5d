"""Joins each row of a frame to its nearest rows in another frame, or in a saved look-up."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, Literal, TypeVar

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from . import _frames, _native, _plain
from ._docs import documented
from ._frames import Frame
from ._types import Rows

Left = TypeVar("Left")


@documented
def join(
    left: Left,
    right: Any,
    on: str | Sequence[str] | None = None,
    k: int | None = 1,
    metric: str | None = None,
    by: str | None = None,
    radius: float | None = None,
    *,
    text: str | None = None,
    trigrams: bool = False,
    scale: Literal["minmax", "standard", "robust", "none"] | None = None,
    n_jobs: int | None = None,
) -> Left:
    """Joins each row of one frame to its nearest rows in another, as `knn search` finds them.

    Parameters
    ----------
    left : data frame of pandas, Polars or Arrow
        The rows to find matches for.
    right : data frame of pandas, Polars or Arrow
        The rows to choose from. Unless there is a `scale`, none may lack a coordinate.
    on : str or list of str, optional
        The columns to compare, which both frames must have. A column of lists, such as an
        embedding, stands for all of its numbers. Give this or `text`.
    k : int or None, default=1
        The number of matches for each row. None takes all within the `radius`.
    metric : str, optional
        A metric by the name that the `knn` command gives it. The default is "euclidean", or
        "cosine" for `text`. "haversine" takes degrees, tells the latitude from the longitude by
        their names or else takes it first, and gives kilometres.
    by : str, optional
        A column in which a match must have the same value. Nulls match each other.
    radius : float, optional
        Only rows at most this far away match.
    text : str, optional
        A column of text to compare by the TF-IDF of its words.
    trigrams : bool, default=False
        Whether to compare the `text` by runs of three characters, which forgives misspellings.
    scale : {"minmax", "standard", "robust", "none"}, optional
        Scales the numbers in this way, uses the categories and fills the gaps, as a model does.
    $n_jobs

    Returns
    -------
    matches : data frame of the kind of `left`
        A row for each match, in the order of `left` and then from the nearest. It has the left
        row's columns, the right row's with "_right" after a name that is taken, the "rank" from 1,
        and the "distance". A left row with no match or no coordinates stays, with nulls. In pandas,
        each row has its left row's index.

    Examples
    --------
    >>> import pandas as pd
    >>> homes = pd.DataFrame({"name": ["Ada", "Ben"], "x": [1, 8]})
    >>> shops = pd.DataFrame({"name": ["East", "West"], "x": [10, 0]})
    >>> join(homes, shops, on="x")
      name  x name_right  x_right  rank  distance
    0  Ada  1       West        0     1       1.0
    1  Ben  8       East       10     1       2.0
    """
    wanted = _plain.wanted(k, radius)
    features = [] if on is None else [on] if isinstance(on, str) else list(on)
    if bool(features) == (text is not None):
        raise TypeError("give either on or text, to say which columns are compared")
    if trigrams and text is None:
        raise TypeError("trigrams needs a column of text")
    ours, theirs = _left_frame(left), _frame("right", right)
    used = list(dict.fromkeys(features + [name for name in (text, by) if name is not None]))
    for side, frame in (("left", ours), ("right", theirs)):
        if lacking := [name for name in used if name not in frame.columns]:
            raise ValueError(f"{side} has no column {lacking[0]!r}; it has {frame.columns}")

    comparison: _native._Comparison = {
        "on": [str(name) for name in features],
        "text": text,
        "trigrams": trigrams,
        "by": by,
        "metric": metric or ("euclidean" if text is None else "cosine"),
        "scale": scale,
    }
    rows = _frames.of_frame("right", theirs, used)
    lookup = _frames.warned(_native.TableLookup.build(rows, comparison, len(ours), n_jobs))
    found = _frames.warned(lookup.search(_frames.of_frame("left", ours, used), wanted, n_jobs))
    if theirs.implementation != ours.implementation:
        theirs = nw.from_arrow(nw.maybe_reset_index(theirs).to_arrow(), backend=ours.implementation)
    joined: Left = _joined(ours, theirs, *found)
    return joined


@documented
class Lookup:
    """An index of a table that `knn index` saved with some of its columns, or with its scale.

    `len(lookup)` is the number of rows.

    Parameters
    ----------
    path : str or path-like
        The file to read. It may also hold a plain index.
    $n_jobs

    Attributes
    ----------
    n_jobs : int or None
        The number of threads for one call, which may be changed.
    """

    def __init__(self, path: str | os.PathLike[str], n_jobs: int | None = None) -> None:
        self._lookup = _native.TableLookup.open(os.fspath(path), n_jobs)
        self.n_jobs: int | None = n_jobs

    @documented
    def search(self, left: Left, k: int | None = 1, radius: float | None = None) -> Left:
        """Joins each row of a frame to its nearest saved rows, as `knn search` finds them.

        Parameters
        ----------
        left : data frame of pandas, Polars or Arrow
            The rows to find matches for. Their columns are matched by name.
        k : int or None, default=1
            The number of matches for each row. None takes all within the `radius`.
        radius : float, optional
            Only rows at most this far away match.

        Returns
        -------
        matches : data frame of the kind of `left`
            What `join` gives. The right row's columns are its number from 0 as "row", and then the
            kept columns as text.
        """
        wanted, ours = _plain.wanted(k, radius), _left_frame(left)
        found = self._lookup.search(_frames.of_frame("left", ours), wanted, self.n_jobs)
        (queries, rows, ranks), distances = _frames.warned(found)
        # Only the rows that matched are fetched. Row 0 gives the columns a type even if none did.
        needed, positions = np.unique(np.append(rows.clip(0), 0), return_inverse=True)
        columns: dict[str, Any] = {"row": needed}
        for name, cells in self._lookup.kept(needed):
            columns[_unused(name, columns)] = cells
        theirs = nw.from_dict(columns, backend=ours.implementation)
        rows = np.where(rows < 0, -1, positions[:-1])
        joined: Left = _joined(ours, theirs, [queries, rows, ranks], distances)
        return joined

    def __len__(self) -> int:
        return len(self._lookup)


def _frame(side: str, table: Any) -> Frame:
    frame = _frames.frame_of(table)
    if frame is None:
        kind = type(table).__name__
        raise TypeError(f"{side} must be a data frame of pandas, Polars or Arrow, not {kind}")
    return frame


def _left_frame(table: Any) -> Frame:
    frame = _frame("left", table)
    if taken := [name for name in ("rank", "distance") if name in frame.columns]:
        raise ValueError(f"left has a column {taken[0]!r}, which the join would add; rename it")
    return frame


def _unused(name: Any, taken: Any) -> Any:
    while name in taken:
        name = f"{name}_right"
    return name


def _joined(left: Frame, right: Frame, lines: list[Rows], distances: NDArray[Any]) -> Any:
    """The native frame with a row for each of the `lines`, in which the row -1 is no match."""
    queries, rows, ranks = lines
    taken = {*left.columns, "rank", "distance"}
    renamed: dict[str, str] = {}
    for name in [name for name in right.columns if name in taken]:
        renamed[name] = _unused(name, {*taken, *right.columns, *renamed.values()})
    right = right.rename(renamed)
    measures = nw.from_dict({"rank": ranks, "distance": distances}, backend=left.implementation)
    own = np.where(rows < 0, -1, np.arange(len(rows)))
    added = nw.concat([_take(right, rows), _take(measures, own)], how="horizontal")
    kept = _take(left, queries) if left.implementation.is_pyarrow() else left[queries]
    if not left.implementation.is_pandas_like():
        return nw.concat([kept, added], how="horizontal").to_native()
    # pandas pairs rows by their index, in which labels may repeat.
    ours = kept.to_native()
    parts = [ours, added.to_native().set_axis(ours.index)]
    return nw.get_native_namespace(left).concat(parts, axis=1)


def _take(frame: Frame, rows: Rows) -> Frame:
    """These rows of a frame, where -1 gives a row of nulls. narwhals has no word for that."""
    native, library, is_null = frame.to_native(), nw.get_native_namespace(frame), rows < 0
    if frame.implementation.is_polars():
        positions = library.Series(rows).set(library.Series(is_null), None)
        taken = native.select(library.all().gather(positions))
    elif frame.implementation.is_pyarrow():
        # Arrow cannot take rows from views of text, which is how Polars hands its text over.
        whole = {"string_view": "large_string", "binary_view": "large_binary"}
        fields = [(it.name, whole.get(str(it.type), it.type)) for it in native.schema]
        taken = native.cast(library.schema(fields)).take(library.array(rows, mask=is_null))
    else:
        if is_null.any():
            # NumPy's integers have no null, and as floats the long ones would be rounded.
            native = native.astype(
                {
                    name: library.array(np.empty(0, dtype)).dtype
                    for name, dtype in native.dtypes.items()
                    if isinstance(dtype, np.dtype) and dtype.kind in "iub"
                }
            )
        taken = native.reset_index(drop=True).reindex(rows).reset_index(drop=True)
    result: Frame = nw.from_native(taken, eager_only=True)
    return result
