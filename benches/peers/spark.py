"""Times the join for Spark beside Spark's own exact joins, on all local cores.

    python benches/peers/spark.py SCRATCH [ours] [nearest-by] [window] [--points N] [--queries N]
    python benches/peers/spark.py SCRATCH --sift FOLDER

Both sides are Gaussian `float32` vectors of 64 values, read from Parquet files that it makes in the
folder SCRATCH. A join is timed from the call until its rows are on the driver, after one warm-up with
four queries, and its answer is compared with that of one index. It needs Linux, to read
the executors' peak memory. With --sift, it checks a join in many blocks against the published
neighbours in sift-base.fvecs, sift-query.fvecs and sift-truth.ivecs.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from knn_rs import NearestNeighbors
from knn_rs.spark import knn_join
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from harness.report import size
from harness.script import HEADER, Row, alternate, seconds

K, WIDTH, ROWS_PER_FILE, WARM_UP = 10, 64, 50_000, 4


def ours(queries: DataFrame, points: DataFrame) -> DataFrame:
    return knn_join(queries, points, K)


def renamed(queries: DataFrame, points: DataFrame) -> tuple[DataFrame, DataFrame]:
    return queries.toDF("query_id", "query"), points.toDF("neighbor_id", "point")


def nearest_by(queries: DataFrame, points: DataFrame) -> DataFrame:
    queries, points = renamed(queries, points)
    distance = F.vector_l2_distance("query", "point")
    joined = queries.nearestByJoin(points, distance, K, "exact", "distance")
    return joined.select("query_id", "neighbor_id", distance.alias("distance"))


def window(queries: DataFrame, points: DataFrame) -> DataFrame:
    queries, points = renamed(queries, points)
    distance = F.vector_l2_distance("query", "point").alias("distance")
    pairs = points.crossJoin(F.broadcast(queries)).select("query_id", "neighbor_id", distance)
    rank = F.row_number().over(Window.partitionBy("query_id").orderBy("distance", "neighbor_id"))
    return pairs.withColumn("rank", rank).where(F.col("rank") <= K)


JOINS = {"ours": ours, "nearest-by": nearest_by, "window": window}


def start(folder: Path, cluster: bool) -> SparkSession:
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable
    )
    cores = len(os.sched_getaffinity(0))
    settings: dict[str, bool | float | int | str | None] = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.sql.shuffle.partitions": str(2 * cores),
    }
    master = f"local-cluster[{cores},1,1024]" if cluster else f"local[{cores}]"
    return SparkSession.builder.master(master).config(map=settings).getOrCreate()


def stored(spark: SparkSession, path: Path, values: np.ndarray, files: int) -> DataFrame:
    path.mkdir(parents=True, exist_ok=True)
    for number, ids in enumerate(np.array_split(np.arange(len(values)), files)):
        ends = np.arange(len(ids) + 1, dtype=np.int32) * values.shape[1]
        vectors = pa.ListArray.from_arrays(ends, values[ids].ravel())
        table = pa.table({"id": ids, "features": vectors})
        pq.write_table(table, path / f"{number}.parquet", use_dictionary=False)
    return spark.read.parquet(str(path))


def gaussian(
    spark: SparkSession, folder: Path, rows: int, seed: int
) -> tuple[np.ndarray, DataFrame]:
    values = np.random.default_rng(seed).standard_normal((rows, WIDTH), np.float32)
    files = max(spark.sparkContext.defaultParallelism, rows // ROWS_PER_FILE)
    return values, stored(spark, folder / f"{seed}-{rows}", values, files)


def neighbors(found: pa.Table) -> np.ndarray:
    keys = [name for name in ("query_id", "rank", "distance") if name in found.column_names]
    return (
        found.sort_by([(key, "ascending") for key in keys])["neighbor_id"].to_numpy().reshape(-1, K)
    )


def peaks() -> dict[str, int]:
    """The peak resident memory of the largest executor and Python worker that this run started."""

    def family(pid: str) -> list[Path]:
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [child for each in lists for child in each.read_text().split()]
        return [Path(f"/proc/{pid}"), *(member for child in children for member in family(child))]

    def largest(mark: str) -> int:
        members = [p for p in family(str(os.getpid())) if mark in (p / "cmdline").read_text()]
        sizes = [(p / "status").read_text().split("VmHWM:")[1].split()[0] for p in members]
        return max(map(int, sizes), default=0) * 1024

    return {"JVM": largest("ExecutorBackend"), "Python worker": largest("pyspark.daemon")}


def race(spark: SparkSession, options: argparse.Namespace) -> Iterator[Row]:
    sizes = options.queries, options.points
    (asked, queries), (known, points) = (
        gaussian(spark, options.folder, rows, seed) for seed, rows in enumerate(sizes)
    )
    few = gaussian(spark, options.folder, WARM_UP, 0)[1]
    expected = NearestNeighbors().fit(known).kneighbors(asked, K, return_distance=False)

    def join(name: str, side: DataFrame) -> pa.Table:
        return JOINS[name](side, points).toArrow()

    times = {}
    # Ours comes first, since every other join is compared with it.
    for name in dict.fromkeys(["ours", *options.joins]):
        join(name, few)
        found: list[pa.Table] = []
        timer = partial(seconds, partial(join, name, queries), keep=found.append)
        [times[name]] = alternate([timer], options.runs)
        same = (neighbors(found[-1]) == expected).all(axis=1).sum()
        work = f"{options.queries:,} queries of {options.points:,}; {same:,} lists agree"
        yield Row(work, times["ours"], "" if name == "ours" else name, times[name])
    if options.cluster:
        for process, peak in peaks().items():
            yield Row(f"The peak memory of a {process}", peak, show=size)


def sift(spark: SparkSession, folder: Path, source: Path) -> None:
    def read(name: str) -> np.ndarray:
        values = np.fromfile(source / f"sift-{name}", np.int32)
        return values.reshape(-1, values[0] + 1)[:, 1:]

    base, asked = read("base.fvecs").view(np.float32), read("query.fvecs").view(np.float32)
    sides = stored(spark, folder / "query", asked, 3), stored(spark, folder / "base", base, 7)
    joined = knn_join(
        *sides, K, points_per_block=len(base) // 25, queries_per_block=len(asked) // 4
    )
    found = neighbors(joined.toArrow())
    same = (found == read("truth.ivecs")[:, :K]).all(axis=1).sum()
    print(f"{same} of {len(asked)} queries get their published neighbours among {len(base)} points")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("joins", nargs="*", default=list(JOINS))
    parser.add_argument("--points", type=int, default=200_000)
    parser.add_argument("--queries", type=int, default=2_000)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--cluster", action="store_true", help="use executor processes of 1 GB")
    parser.add_argument("--sift", type=Path)
    arguments = parser.parse_args()
    with start(arguments.folder, arguments.cluster) as session:
        session.sparkContext.setLogLevel("ERROR")
        if arguments.sift:
            sift(session, arguments.folder, arguments.sift)
        else:
            print(HEADER, *race(session, arguments), sep="\n")
