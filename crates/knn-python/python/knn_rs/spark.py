"""An exact k-nearest-neighbour join of two Spark DataFrames.

Spark brings each block of points together with each block of queries, our index searches the pair,
and Spark merges the answers.
"""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

try:
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyspark import TaskContext
    from pyspark.sql import Column, DataFrame, Window, types
    from pyspark.sql import functions as F
except ImportError as error:
    raise ImportError("knn_rs.spark needs the extra: pip install 'knn-rs[spark]'") from error

from . import _native
from ._types import Matrix

__all__ = ["knn_join"]

#: By default a block holds about this many coordinates, and a pair's answer as many neighbours.
#: More shuffles less, and takes more of an executor's memory.
_BLOCK = 1 << 22
_MOST_PAIRS = 1 << 24
_SIDES = ("point", "query")


def knn_join(
    queries: DataFrame,
    points: DataFrame,
    k: int,
    features: str = "features",
    id: str = "id",
    metric: str = "euclidean",
    *,
    points_per_block: int | None = None,
    queries_per_block: int | None = None,
) -> DataFrame:
    """Each query's `k` nearest points, as `query_id, neighbor_id, rank, distance`.

    Both DataFrames have the columns `id` and `features`, an array of numbers or an ML vector. Rank
    counts from 1, and the lower id comes first at equal distances. The sizes of the blocks change
    the memory and the shuffle, and never the answer.

    The call counts both sides, and raises `ValueError` for a null or ragged vector. A value that is
    not finite or a repeated point id fails the action that computes the result.
    """
    sizes = {"k": k, "points_per_block": points_per_block, "queries_per_block": queries_per_block}
    for name, size in sizes.items():
        if (size is not None or name == "k") and not (isinstance(size, Integral) and int(size) > 0):
            raise ValueError(f"{name} must be a whole number from 1, not {size!r}")
    points, queries = _vectors(points, features, id), _vectors(queries, features, id)
    floats = types.ArrayType(types.FloatType()).simpleString()
    if any(side.schema["vector"].dataType.simpleString() != floats for side in (points, queries)):
        doubles = F.col("vector").cast("array<double>")
        points, queries = (side.withColumn("vector", doubles) for side in (points, queries))
    found = (
        types.StructType()
        .add("query_id", queries.schema["id"].dataType)
        .add("place", "integer")
        .add("neighbor_id", points.schema["id"].dataType)
        .add("ranking", "double")
        .add("distance", "double")
    )

    point_count, query_count, width = _survey(points, queries)
    if not (point_count and query_count):
        return _merge(points.sparkSession.createDataFrame([], found), 1)
    job = _Job(min(int(k), point_count), metric, width)
    job.check()
    across = math.ceil(point_count / (points_per_block or max(1, _BLOCK // width)))
    down = math.ceil(query_count / (queries_per_block or max(1, _BLOCK // max(width, job.k))))
    if across * down > _MOST_PAIRS:
        raise ValueError(
            f"{across} x {down} blocks are over {_MOST_PAIRS} pairs; use larger blocks"
        )

    tasks = min(
        across * down, int(points.sparkSession.conf.get("spark.sql.shuffle.partitions") or 1)
    )
    left = _deal(points, _block(across) * down, range(down), tasks).groupBy("pair")
    right = _deal(queries, _block(down), range(0, across * down, down), tasks).groupBy("pair")
    return _merge(left.cogroup(right).applyInArrow(lambda a, b: job.search(a, b), found), job.k)


def _vectors(frame: DataFrame, features: str, id: str) -> DataFrame:
    """The columns `id` and `vector`, an array."""
    frame = frame.select(F.col(id).alias("id"), F.col(features).alias("vector"))
    id_type, kind = (field.dataType for field in frame.schema)
    if isinstance(id_type, types.StringType):
        # A block and the merge must order ids alike, so a collation is set aside.
        frame = frame.withColumn("id", F.collate("id", "UTF8_BINARY"))
    elif not isinstance(id_type, types.AtomicType):
        raise TypeError(
            f"the column {id!r} must hold numbers or text, not {id_type.simpleString()}"
        )
    if kind.simpleString() == "vector":
        from pyspark.ml.functions import vector_to_array

        vector = F.col("vector")
        return frame.withColumn("vector", F.when(vector.isNotNull(), vector_to_array(vector)))
    if isinstance(kind, types.ArrayType) and isinstance(kind.elementType, types.NumericType):
        return frame
    raise TypeError(
        f"the column {features!r} must hold arrays of numbers or ML vectors, "
        f"not {kind.simpleString()}"
    )


def _survey(points: DataFrame, queries: DataFrame) -> tuple[int, int, int]:
    """The number of points, of queries, and of values that all their vectors have."""
    shapes = [
        frame.groupBy(F.lit(side).alias("side"), F.array_size("vector").alias("width")).agg(
            F.count("*").alias("rows"),
            F.count("id").alias("ids"),
            F.min("id").cast("string").alias("id"),
        )
        for side, frame in zip(_SIDES, (points, queries), strict=True)
    ]
    groups = shapes[0].union(shapes[1]).collect()
    point_count, query_count = (sum(g.rows for g in groups if g.side == side) for side in _SIDES)
    if not (point_count and query_count):
        return point_count, query_count, 0
    groups.sort(key=lambda group: (group.side, -group.rows, group.width or 0))
    width = next((group.width for group in groups if group.width), 0)
    for group in groups:
        if group.ids < group.rows:
            raise ValueError(f"a {group.side} has a null id")
        if group.width != width or not width:
            raise ValueError(_misfit(f"{group.side} id {group.id}", group.width, width))
    return point_count, query_count, width


def _misfit(name: str, found: int | None, width: int) -> str:
    if not found:
        return f"{name}: the vector is {'null' if found is None else 'empty'}"
    return f"{name}: the vector has {found} values, where the points have {width}"


def _block(blocks: int) -> Column:
    """A row's block follows from its id alone, so a retried task deals as the first did, and
    repeated ids meet."""
    return F.pmod(F.xxhash64("id"), F.lit(blocks)).cast("int")


def _deal(frame: DataFrame, first: Column, steps: range, tasks: int) -> DataFrame:
    """A copy of each row for each of its pairs, which go to the tasks in turn."""
    pairs = F.sequence(first, first + steps[-1], F.lit(steps.step))
    return frame.withColumn("pair", F.explode(pairs)).repartitionById(tasks, "pair")


def _merge(found: DataFrame, k: int) -> DataFrame:
    order = Window.partitionBy("query_id", "place").orderBy("ranking", "neighbor_id")
    ranked = found.withColumn("rank", F.row_number().over(order)).where(F.col("rank") <= k)
    return ranked.select("query_id", "neighbor_id", "rank", "distance")


@dataclass(frozen=True)
class _Job:
    """What an executor does with a pair of blocks."""

    k: int
    metric: str
    width: int

    def check(self) -> None:
        """Raises on the driver what every task would raise about the metric."""
        row = np.zeros((1, self.width))
        _native.search_part((row, row), lambda side, _: _SIDES[side], 1, self.metric, 1)

    def search(self, points: Any, queries: Any) -> Any:
        point_ids, rows = self._in_id_order(points, "point")
        if len(repeated := _repeated(point_ids)):
            raise ValueError(f"point id {repeated[0]} is repeated")
        query_ids, vectors = self._in_id_order(queries, "query")
        if len(_repeated(query_ids)):
            # Queries that share an id are told apart by their place, the same in every pair.
            order = np.lexsort(vectors.T)
            order = order[pc.sort_indices(query_ids.take(order))]
            vectors = vectors[order]

        ids, task = (point_ids, query_ids), TaskContext.get()
        found, rankings, distances = _native.search_part(
            (rows, vectors),
            lambda side, row: f"{_SIDES[side]} id {ids[side][row]}",
            self.k,
            self.metric,
            max(1, int(task.cpus())) if task else 1,
        )
        places = np.arange(len(vectors), dtype=np.int32).repeat(min(self.k, len(rows)))
        columns = [query_ids.take(places), places, point_ids.take(found), rankings, distances]
        return pa.table(columns, ["query_id", "place", "neighbor_id", "ranking", "distance"])

    def _in_id_order(self, block: Any, side: str) -> tuple[Any, Matrix]:
        block = block.sort_by("id")
        ids, vectors = block["id"].combine_chunks(), block["vector"].combine_chunks()
        widths = pc.list_value_length(vectors)
        # The rows are not those that were counted if the DataFrame is random, or its files changed.
        if (row := pc.index(pc.equal(widths, self.width).fill_null(False), False).as_py()) >= 0:
            raise ValueError(_misfit(f"{side} id {ids[row]}", widths[row].as_py(), self.width))
        return ids, vectors.flatten().to_numpy(zero_copy_only=False).reshape(-1, self.width)


def _repeated(ids: Any) -> Any:
    """Those of the sorted ids that equal the one before."""
    return ids[1:].filter(pc.equal(ids[1:], ids[:-1]))
