"""The search under `nan_euclidean`."""

from collections.abc import Iterator
from typing import Any

from sklearn.utils import gen_batches

from . import _input, _native
from ._metrics import Effective
from ._search import Measured
from ._types import Checked, Lists

#: A block of queries has at most this many neighbours, even if all rows are tied.
_MOST_TIED = 1 << 25


class Incomplete(Measured):
    """Searches rows that may hold NaN with our tree, which is built again after unpickling."""

    name = "incomplete-tree"

    def __init__(self, rows: Checked, metric: Effective, jobs: int | None) -> None:
        super().__init__(_input.matrix(rows, float), metric)
        self._tree: _native.IncompleteIndex | None = _native.IncompleteIndex(self._rows, jobs)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_tree": None}

    def _blocks(
        self, queries: Checked, reach: float | list[float], tied_rows: str, jobs: int | None
    ) -> Iterator[tuple[int, Lists]]:
        tree = self._tree = self._tree or _native.IncompleteIndex(self._rows, jobs)
        count = len(self._rows if queries is None else queries)
        takes_ties = tied_rows == "share" and isinstance(reach, int)
        for block in gen_batches(
            count, max(1, _MOST_TIED // len(self._rows)) if takes_ties else count
        ):
            own = block.start, block.stop
            part = own if queries is None else _input.matrix(queries[block], float)
            yield block.start, tree.lists(part, reach, tied_rows, jobs)
