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
    import pyspark
    from pyspark import TaskContext
    from pyspark.sql import Column, DataFrame, Window, types
    from pyspark.sql import functions as F
except ImportError as error:
    raise ImportError("knn_rs.spark needs the extra: pip install 'knn-rs[spark]'") from error

from . import _native
from ._types import Matrix

__all__ = ["knn_join"]

#: By default a block holds about this many coordinates, and a pair's answer as many neighbours.
#: Larger blocks shuffle less, and take more of an executor's memory.
_BLOCK = 1 << 22
_MOST_PAIRS = 1 << 24
#: Where a block is sized, this many bytes of ids weigh as much as a coordinate or as a neighbour.
_ID_BYTES_PER_VALUE = 8
_ID_BYTES_PER_NEIGHBOR = 64
#: A batch of the answer has at most this many bytes of ids in a column. Arrow's limit is 2^31.
_BATCH_BYTES = 1 << 26
#: The most tasks where `spark.sql.shuffle.partitions` is not a number.
_AUTO_TASKS = 2000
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
    """Finds each query's `k` nearest points, exactly.

    The call reads both sides once to count them, and the action that computes the result reads
    them again. A value that is not finite, or a repeated point id, fails that action.

    Parameters
    ----------
    queries : DataFrame
        The rows whose neighbours are wanted. Queries may share an id.
    points : DataFrame
        The rows to search, each with an id of its own. If it is `queries` itself, each row is among
        its own neighbours.
    k : int
        The number of neighbours. With fewer points than that, each query gets them all.
    features : str, default="features"
        The column of both sides that holds an array of numbers or an ML vector. The search is in
        float32 if both are `array<float>` and no distance could underflow, and otherwise float64.
    id : str, default="id"
        The column of both sides that names a row: numbers, text, bytes, dates or timestamps.
    metric : str, default="euclidean"
        A metric by the name that the `knn` command gives it, such as "cosine", "inner-product",
        "minkowski:3" or "haversine", which takes degrees and gives kilometres. "mahalanobis" is
        refused, since each block would learn its own covariance.
    points_per_block : int, optional
        How many points one task indexes. By default they hold about four million values. Larger
        blocks shuffle less and take more of an executor's memory, and never change the answer.
    queries_per_block : int, optional
        How many queries one task answers. By default they, or their neighbours, come to about four
        million values.

    Returns
    -------
    neighbors : DataFrame
        A row for each query and neighbour, with the columns `query_id`, `neighbor_id`, `rank` and
        `distance`. Rank counts from 1, and the lower id comes first at equal distances.

    Raises
    ------
    ValueError
        If an id is null, or a vector is null, empty or of another length than the rest.
    """
    sizes = {"k": k, "points_per_block": points_per_block, "queries_per_block": queries_per_block}
    for name, size in sizes.items():
        if (size is not None or name == "k") and not (isinstance(size, Integral) and int(size) > 0):
            raise ValueError(f"{name} must be a whole number from 1, not {size!r}")
    points, queries = _vectors(points, features, id), _vectors(queries, features, id)
    found = (
        types.StructType()
        .add("query_id", queries.schema["id"].dataType)
        .add("place", "long")
        .add("neighbor_id", points.schema["id"].dataType)
        .add("reduced_distance", "double")
        .add("distance", "double")
    )

    survey = _survey(points, queries)
    if survey is None:
        return _merge(points.sparkSession.createDataFrame([], found), 1)
    k = min(int(k), survey.points)
    across = math.ceil(survey.points / (points_per_block or survey.points_per_block()))
    down = math.ceil(survey.queries / (queries_per_block or survey.queries_per_block(k)))
    job = _Job(k, metric, survey.width, down)
    job.check()
    if survey.needs_doubles(metric):
        doubles = F.col("vector").cast("array<double>")
        points, queries = (side.withColumn("vector", doubles) for side in (points, queries))
    if across * down > _MOST_PAIRS:
        raise ValueError(
            f"{across} x {down} blocks are over {_MOST_PAIRS} pairs; use larger blocks"
        )

    # Databricks also takes "auto" for this setting.
    partitions = points.sparkSession.conf.get("spark.sql.shuffle.partitions") or ""
    tasks = min(across * down, int(partitions) if partitions.isdecimal() else _AUTO_TASKS)
    # Points that repeat an id must meet to be found out. Queries may share one, and should spread.
    point_block, query_block = _block(across, "id"), _block(down, "id", "vector")
    left = _replicate(points, point_block * down, range(down), tasks).groupBy("pair")
    right = _replicate(queries, query_block, range(0, across * down, down), tasks).groupBy("pair")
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


@dataclass(frozen=True)
class _Survey:
    """How many rows each side has, how many values a vector has, and the mean bytes of an id."""

    points: int
    queries: int
    width: int
    point_id_bytes: int
    query_id_bytes: int
    #: The smallest magnitude other than zero, capped at 1. `None` unless both sides are `float32`.
    smallest: float | None

    def needs_doubles(self, metric: str) -> bool:
        """All blocks must agree on a precision, so the closest rows that could occur decide it."""
        if self.smallest is None:
            return True
        return _native.needs_f64(np.array([[0], [self.smallest]], np.float32), metric)

    def points_per_block(self) -> int:
        return max(1, _BLOCK // (self.width + self.point_id_bytes // _ID_BYTES_PER_VALUE))

    def queries_per_block(self, k: int) -> int:
        values = self.width + self.query_id_bytes // _ID_BYTES_PER_VALUE
        # Each neighbour in the answer comes with both ids.
        neighbor = 1 + (self.point_id_bytes + self.query_id_bytes) // _ID_BYTES_PER_NEIGHBOR
        return max(1, _BLOCK // max(values, k * neighbor))


def _survey(points: DataFrame, queries: DataFrame) -> _Survey | None:
    """Reads both sides once, and refuses rows that do not fit. `None` if a side is empty."""
    kinds = {side.schema["vector"].dataType.simpleString() for side in (points, queries)}
    are_floats = kinds == {"array<float>"}
    sizes = F.transform("vector", lambda value: F.when(value != 0, F.abs(value)))
    smallest = F.least(F.array_min(sizes), F.lit(1.0)) if are_floats else F.lit(1.0)
    shapes = [
        frame.groupBy(F.lit(side).alias("side"), F.array_size("vector").alias("width")).agg(
            F.count("*").alias("rows"),
            F.count("id").alias("ids"),
            F.min("id").cast("string").alias("id"),
            F.sum(_id_bytes(frame)).alias("id_bytes"),
            F.min(smallest).alias("smallest"),
        )
        for side, frame in zip(_SIDES, (points, queries), strict=True)
    ]
    groups = shapes[0].union(shapes[1]).collect()
    point_count, query_count = (sum(g.rows for g in groups if g.side == side) for side in _SIDES)
    if not (point_count and query_count):
        return None
    groups.sort(key=lambda group: (group.side, -group.rows, group.width or 0))
    width = next((group.width for group in groups if group.width), 0)
    for group in groups:
        if group.ids < group.rows:
            raise ValueError(f"a {group.side} has a null id")
        if group.width != width or not width:
            raise ValueError(_misfit(f"{group.side} id {group.id}", group.width, width))
    point_bytes, query_bytes = (sum(g.id_bytes for g in groups if g.side == s) for s in _SIDES)
    return _Survey(
        point_count,
        query_count,
        width,
        point_bytes // point_count,
        query_bytes // query_count,
        min(group.smallest for group in groups) if are_floats else None,
    )


def _id_bytes(frame: DataFrame) -> Column:
    """The length of an id of text or bytes. Other ids are too short to matter."""
    varies = isinstance(frame.schema["id"].dataType, types.StringType | types.BinaryType)
    return F.octet_length("id") if varies else F.lit(0)


def _misfit(name: str, found: int | None, width: int) -> str:
    if not found:
        return f"{name}: the vector is {'null' if found is None else 'empty'}"
    return f"{name}: the vector has {found} values, where the points have {width}"


def _block(blocks: int, *columns: str) -> Column:
    """A row's block follows from these columns alone, so a retried task assigns it the same."""
    return F.pmod(F.xxhash64(*columns), F.lit(blocks)).cast("int")


def _replicate(frame: DataFrame, first: Column, steps: range, tasks: int) -> DataFrame:
    """A copy of each row for each of its pairs, which go to the tasks in turn."""
    pairs = F.sequence(first, first + steps[-1], F.lit(steps.step))
    return frame.withColumn("pair", F.explode(pairs)).repartitionById(tasks, "pair")


def _merge(found: DataFrame, k: int) -> DataFrame:
    order = Window.partitionBy("query_id", "place").orderBy("reduced_distance", "neighbor_id")
    ranked = found.withColumn("rank", F.row_number().over(order)).where(F.col("rank") <= k)
    return ranked.select("query_id", "neighbor_id", "rank", "distance")


@dataclass(frozen=True)
class _Job:
    """What an executor does with a pair of blocks."""

    k: int
    metric: str
    width: int
    query_blocks: int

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
        found, reduced_distances, distances = _native.search_part(
            (rows, vectors),
            lambda side, row: f"{_SIDES[side]} id {ids[side][row]}",
            self.k,
            self.metric,
            max(1, int(task.cpus())) if task else 1,
        )
        asking = np.arange(len(vectors), dtype=np.int64).repeat(min(self.k, len(rows)))
        # An id may be shared across blocks too, so a query's place also tells its block.
        block = queries["pair"][0].as_py() % self.query_blocks if len(queries) else 0
        return pa.table(
            {
                "query_id": _take_ids(query_ids, asking, queries["id"].type),
                "place": asking * self.query_blocks + block,
                "neighbor_id": _take_ids(point_ids, found, points["id"].type),
                "reduced_distance": reduced_distances,
                "distance": distances,
            }
        )

    def _in_id_order(self, block: Any, side: str) -> tuple[Any, Matrix]:
        ids = block["id"].cast(_working_type(block["id"].type))
        block = pa.table({"id": ids, "vector": block["vector"]}).sort_by("id")
        ids, vectors = block["id"].combine_chunks(), block["vector"].combine_chunks()
        widths = pc.list_value_length(vectors)
        # The rows are not those that were counted if the DataFrame is random, or its files changed.
        if (row := pc.index(pc.equal(widths, self.width).fill_null(False), False).as_py()) >= 0:
            raise ValueError(_misfit(f"{side} id {ids[row]}", widths[row].as_py(), self.width))
        return ids, vectors.flatten().to_numpy(zero_copy_only=False).reshape(-1, self.width)


def _working_type(given: Any) -> Any:
    """The Arrow type that ids are sorted and picked in."""
    if pa.types.is_timestamp(given) and given.tz:
        # Spark sends the session's time zone, but takes the same instants back only as UTC.
        return pa.timestamp(given.unit, "UTC")
    # A block's ids may come to more than the 2 GB that the ordinary types hold.
    return {pa.string(): pa.large_string(), pa.binary(): pa.large_binary()}.get(given, given)


def _take_ids(ids: Any, rows: Any, given: Any) -> Any:
    """These rows' ids, in the type that Spark takes back for the type that it has `given`."""
    ordinary = {pa.large_string(): pa.string(), pa.large_binary(): pa.binary()}.get(ids.type)
    if ordinary is None:
        return ids.take(rows)
    # Before 4.3, Spark refuses the large types even when it is set to send them.
    takes_large = tuple(map(int, pyspark.__version__.split(".")[:2])) >= (4, 3)
    wanted = given if takes_large else ordinary
    longest = pc.max(pc.binary_length(ids)).as_py() or 1
    step = max(1, _BATCH_BYTES // longest)
    batches = [ids.take(rows[at : at + step]).cast(wanted) for at in range(0, len(rows), step)]
    return pa.chunked_array(batches, wanted)


def _repeated(ids: Any) -> Any:
    """Those of the sorted ids that equal the one before."""
    return ids[1:].filter(pc.equal(ids[1:], ids[:-1]))
