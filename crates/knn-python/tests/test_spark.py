"""The join, on one cluster of two executor processes that listens on loopback."""

import os
import sys
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pytest
from pyspark.errors import PythonException
from pyspark.ml.linalg import Vectors
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from examples import check_examples
from knn_rs import NearestNeighbors
from knn_rs.spark import _Job, _survey, _vectors, knn_join


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable
    )
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.task.maxFailures": "2",
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    }
    builder = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings)
    with builder.getOrCreate() as session:
        session.sparkContext.setLogLevel("OFF")
        yield session


def frame(spark, ids, vectors, schema="id long, features array<double>"):
    vectors = vectors.tolist() if isinstance(vectors, np.ndarray) else vectors
    return spark.createDataFrame(pa.table({"id": list(ids), "features": vectors}), schema)


@contextmanager
def setting(spark, name, value):
    before = spark.conf.get(name)
    spark.conf.set(name, value)
    try:
        yield
    finally:
        spark.conf.set(name, before)


def rows(joined):
    return sorted(map(tuple, joined.collect()))


def on_one_machine(query_ids, queries, ids, points, k, metric="euclidean"):
    order = sorted(range(len(ids)), key=ids.__getitem__)
    found = NearestNeighbors(metric=metric).fit(points[order]).kneighbors(queries, k)
    return sorted(
        (query, ids[order[row]], rank, distance)
        for query, *lists in zip(query_ids, *found, strict=True)
        for rank, (distance, row) in enumerate(zip(*lists, strict=True), 1)
    )


@pytest.mark.parametrize(
    ("metric", "dtype", "blocks"),
    [
        ("euclidean", "float", {}),
        ("euclidean", "double", {"points_per_block": 5, "queries_per_block": 15}),
        ("cosine", "float", {"points_per_block": 70}),
    ],
)
def test_the_answer_is_one_machines_with_the_points_in_id_order(spark, rng, metric, dtype, blocks):
    values = (rng.integers(0, 4, (230, 3)) / 7).astype({"float": "f4", "double": "f8"}[dtype])
    points, queries, ids = values[:200], values[200:], (rng.permutation(200) - 50).tolist()
    schema = f"id long, features array<{dtype}>"
    sides = frame(spark, range(30), queries, schema), frame(spark, ids, points, schema)
    joined = knn_join(*sides, 7, metric=metric, **blocks)
    assert joined.columns == ["query_id", "neighbor_id", "rank", "distance"]
    assert rows(joined) == on_one_machine(range(30), queries, ids, points, 7, metric)


def test_the_largest_inner_products_come_first(spark):
    points = frame(spark, range(5), [[1.0], [-3.0], [4.0], [0.0], [4.0]])
    queries = frame(spark, [0], [[2.0]])
    joined = knn_join(queries, points, 4, metric="inner-product", points_per_block=2)
    assert rows(joined) == [(0, 0, 3, -2.0), (0, 2, 1, -8.0), (0, 3, 4, 0.0), (0, 4, 2, -8.0)]


def test_each_softmax_row_is_its_own_nearest(spark, softmax):
    side = frame(spark, range(5000), softmax, "id long, features array<float>")
    joined = knn_join(side, side, 1, points_per_block=2000)
    assert rows(joined) == [(row, row, 1, 0) for row in range(5000)]


def test_the_merge_orders_by_reduced_distance_where_distances_are_equal(spark):
    # The squares are 1 + 2^-52 and 1, and both roots are 1.
    points = frame(spark, range(12), [[1.0, 2.0**-26]] * 11 + [[1.0, 0.0]])
    joined = knn_join(frame(spark, [0], [[0.0, 0.0]]), points, 2, points_per_block=1)
    assert rows(joined) == [(0, 0, 2, 1.0), (0, 11, 1, 1.0)]


def test_ml_vectors_text_ids_and_a_self_join_with_too_few_points(spark):
    ids, points = ["b", "B", "é", "a"], np.array([[0.0, 1], [0, 1], [0, 1], [3, 5]])
    vectors = [Vectors.sparse(2, {1: 1}), *map(Vectors.dense, points[1:])]
    both = spark.createDataFrame(zip(ids, vectors, strict=True), ["name", "place"])
    both = both.withColumn("name", F.collate("name", "UTF8_LCASE"))
    joined = knn_join(both, both, 10**12, features="place", id="name", points_per_block=2)
    assert rows(joined) == on_one_machine(ids, points, ids, points, 4)


def test_queries_that_share_an_id_each_get_their_neighbours(spark):
    points, queries = np.arange(20.0)[:, None], np.array([[17], [2], [9], [2]])
    asked = frame(spark, [5, 5, 1, 5], queries, "id int, features array<int>")
    joined = knn_join(asked, frame(spark, range(20), points), 2, points_per_block=6)
    assert rows(joined) == on_one_machine([5, 5, 1, 5], queries, range(20), points, 2)


def test_queries_that_share_an_id_are_spread_over_the_blocks(spark, monkeypatch):
    class SmallBlocks(_Job):
        def search(self, points, queries):
            assert len(queries) <= 40
            return super().search(points, queries)

    monkeypatch.setattr("knn_rs.spark._Job", SmallBlocks)
    points, queries = np.arange(20.0)[:, None], np.arange(80)[:, None] // 2 / 2
    sides = frame(spark, [5] * 80, queries), frame(spark, range(20), points)
    joined = knn_join(*sides, 2, points_per_block=10, queries_per_block=20)
    assert rows(joined) == on_one_machine([5] * 80, queries, range(20), points, 2)


@pytest.mark.parametrize(
    ("name", "value", "kinds"),
    [
        ("spark.sql.session.timeZone", "Asia/Kolkata", ("timestamp", "timestamp")),
        ("spark.sql.execution.arrow.useLargeVarTypes", "true", ("string", "binary")),
    ],
)
def test_ids_come_back_unchanged_under_any_setting(spark, name, value, kinds):
    points = np.array([[0.0], [1], [1], [3]])
    both = frame(spark, [f"2024-01-0{day} 12:00:00" for day in "3214"], points, None)
    with setting(spark, name, value):
        sides = [both.withColumn("id", F.col("id").cast(kind)) for kind in kinds]
        query_ids, ids = ([row.id for row in side.collect()] for side in sides)
        joined = knn_join(*sides, 2, points_per_block=1, queries_per_block=2)
        assert rows(joined) == on_one_machine(query_ids, points, ids, points, 2)


def test_the_number_of_shuffle_partitions_may_be_auto(spark, monkeypatch):
    # Only Databricks lets it be set so.
    def get(_, name, *default, get=spark.conf.get):
        return "auto" if name == "spark.sql.shuffle.partitions" else get(name, *default)

    monkeypatch.setattr(type(spark.conf), "get", get)
    one = frame(spark, [1], [[0.0]])
    assert rows(knn_join(one, one, 1)) == [(1, 1, 1, 0.0)]


def test_long_ids_make_the_default_blocks_smaller(spark):
    both = _vectors(frame(spark, ["a" * 600, "é" * 500], [[0.0], [1.0]], None), "features", "id")
    survey = _survey(both, both)
    assert 1 << 23 < survey.points_per_block() * 800 <= 1 << 25
    assert 1 << 26 < survey.queries_per_block(10) * 10 * 2 * 800 <= 1 << 28


def test_an_answer_with_many_bytes_of_ids_comes_in_batches(monkeypatch):
    monkeypatch.setattr("knn_rs.spark._BATCH_BYTES", 2000)
    ids = [letter * 600 for letter in "abcd"]
    block = pa.table({"id": ids, "vector": [[0.0], [1.0], [3.0], [7.0]], "pair": [0] * 4})
    answer = _Job(2, "euclidean", 1, 1).search(block, block)
    assert [len(batch) for batch in answer.to_batches()] == [3, 3, 2]
    assert answer["neighbor_id"].to_pylist() == [letter * 600 for letter in "abbacbdc"]


def test_an_empty_side_gives_an_empty_result(spark):
    some, none = frame(spark, [1], [[0.0]]), frame(spark, [1], [[0.0]]).where("id < 0")
    for joined in (knn_join(some, none, 3), knn_join(none, some, 3)):
        assert (joined.collect(), joined.dtypes) == ([], knn_join(some, some, 1).dtypes)


@pytest.mark.parametrize(
    ("side", "id", "vector", "message"),
    [
        ("point", 77, None, "point id 77: the vector is null"),
        ("query", 77, [1.0], "query id 77: the vector has 1 values, where the points have 2"),
        ("point", None, [1.0, 1.0], "a point has a null id"),
        ("point", 77, [1.0, None], "point id 77, column 1: NaN is not a finite number"),
        ("query", 77, [np.inf, 1.0], "query id 77, column 0: inf is not a finite number"),
        ("point", 2, [1.0, 1.0], "point id 2 is repeated"),
    ],
)
def test_a_bad_row_is_named_by_its_id(spark, side, id, vector, message):
    good = frame(spark, range(4), np.eye(4, 2))
    bad = frame(spark, [0, 1, 2, 3, id], [*np.eye(4, 2).tolist(), vector])
    sides = (good, bad) if side == "point" else (bad, good)
    with pytest.raises((ValueError, PythonException), match=message):
        knn_join(*sides, 1, points_per_block=3).collect()


def test_bad_arguments_are_refused_on_the_driver(spark):
    some = frame(spark, [1], [[0.0]])
    with pytest.raises(ValueError, match="k must be"):
        knn_join(some, some, 0)
    with pytest.raises(TypeError, match="must hold arrays of numbers or ML vectors, not bigint"):
        knn_join(some, some, 1, features="id")
    with pytest.raises(ValueError, match="learns from the points"):
        knn_join(some, some, 1, metric="mahalanobis")


def test_a_task_that_fails_once_changes_nothing(spark, rng, tmp_path, monkeypatch):
    class FailsOnce(_Job):
        """Fails in the second pair of each task's first attempt, when the first is answered."""

        def search(self, points, queries):
            from pyspark import TaskContext

            task, pair = TaskContext.get(), max(points["pair"].to_pylist(), default=0)
            if task.attemptNumber() == 0 and pair >= 3:
                (tmp_path / str(task.partitionId())).touch()
                raise OSError("the task was lost")
            return super().search(points, queries)

    monkeypatch.setattr("knn_rs.spark._Job", FailsOnce)
    points = rng.integers(0, 3, (60, 2)).astype(float)
    both = frame(spark, range(60), points)
    joined = knn_join(both, both, 4, points_per_block=20, queries_per_block=30)
    assert rows(joined) == on_one_machine(range(60), points, range(60), points, 4)
    assert len(list(tmp_path.iterdir())) == 3


def test_the_manuals_example(spark):
    check_examples("docs/spark.md")
