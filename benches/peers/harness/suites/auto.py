"""Auto against the best of our indexes, which every suite of indexes times."""

from collections.abc import Iterator

from ..contenders import ours
from ..plan import Row, Work

INDEXES = ("kd-tree", "quantized", "linear")


def rows(many: int) -> Iterator[Row]:
    rivals = [ours(index) for index in INDEXES]
    for name, queries in (("few", 10), ("many", many)):
        work = Work("batch", 10, with_build=True, least=queries, most=queries)
        yield Row(f"auto, {name} queries", work, ours("auto"), rivals)
