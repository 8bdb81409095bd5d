"""The plain index and the search in blocks, against NumPy."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

import knn_rs
from knn_rs import DynamicIndex, Index, _index

rng = np.random.default_rng(0)
# Small whole numbers are exact in every type, and so are their sums. They also tie often.
ROWS, QUERIES = rng.integers(0, 8, (700, 24)), rng.integers(0, 8, (50, 24))
DISTANCES = {
    "inner-product": -QUERIES @ ROWS.T,
    "squared-euclidean": ((QUERIES[:, None] - ROWS) ** 2).sum(axis=2),
    "hamming-bits": np.bitwise_count(QUERIES[:, None] ^ ROWS).sum(axis=2, dtype=int),
}


def nearest(distances, k):
    rows = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, rows, axis=1), rows


@pytest.fixture
def short_blocks(monkeypatch):
    monkeypatch.setattr(_index, "_BLOCK_VALUES", 24 * 90)


@pytest.mark.parametrize("metric", DISTANCES)
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u1", "i8", ">f2", ">f4"])
def test_every_type_gives_numpys_answer(metric, dtype, tmp_path, short_blocks):
    rows, expected = np.asfortranarray(ROWS.astype(dtype)), nearest(DISTANCES[metric], 7)
    index = Index(rows, metric=metric)
    index.save(tmp_path / "index.knn")
    for same in [index, Index.open(tmp_path / "index.knn"), pickle.loads(pickle.dumps(index))]:
        assert_array_equal(same.search(QUERIES, k=7), expected)
        assert (len(same), same.dimension, same.metric) == (700, 24, metric)
    assert_array_equal(knn_rs.search(rows, QUERIES, k=7, metric=metric), expected)


def test_narrow_rows_stay_narrow():
    rows = rng.integers(-99, 99, (3000, 256))
    for dtype, most in [("f2", 1.6), ("i1", 2.2)]:
        assert Index(rows.astype(dtype), "cosine").nbytes <= most * rows.astype(dtype).nbytes
    bits = rows.astype("u1")
    assert Index(bits, "hamming-bits").nbytes == bits.nbytes


def test_both_indexes_take_a_radius_and_a_mask(short_blocks):
    distances, mask = DISTANCES["inner-product"], np.arange(700) % 3 == 1
    dynamic = DynamicIndex(24, "inner-product")
    dynamic.add(ROWS, np.arange(700))
    in_order, rows = nearest(distances, 700)
    for index in [Index(ROWS, "inner-product"), dynamic]:
        for among in [mask, np.flatnonzero(mask)[::-1].tolist()]:
            expected = nearest(np.where(mask, distances, 1), 5)
            assert_array_equal(index.search(queries=QUERIES, k=5, among=among), expected)
        assert index.search(QUERIES, k=5, among=[9, 4])[1].shape == (50, 2)
        assert index.search(QUERIES, k=5, among=[])[1].shape == (50, 0)

        in_blocks = knn_rs.search(ROWS, QUERIES, radius=-380, metric="inner-product")
        for found in [index.search(QUERIES, radius=-380), in_blocks]:
            assert [*map(list, found[1])] == [
                [*r[d <= -380]] for d, r in zip(in_order, rows, strict=True)
            ]
        lengths = [len(found) for found in index.search(QUERIES, k=2, radius=-380)[1]]
        assert_array_equal(lengths, np.minimum((distances <= -380).sum(axis=1), 2))


def test_rows_are_read_a_block_at_a_time(short_blocks):
    class OnDisk:
        shape, dtype, longest = ROWS.shape, ROWS.dtype, 0

        def __getitem__(self, rows):
            self.longest = max(self.longest, len(ROWS[rows]))
            return ROWS[rows]

    rows = OnDisk()
    found = knn_rs.search(rows, QUERIES, k=100, metric="squared-euclidean")
    assert_array_equal(found, nearest(DISTANCES["squared-euclidean"], 100))
    assert rows.longest == 90


def test_rows_too_close_for_single_precision_are_measured_in_double():
    close = np.array([[1, 3e-25], [1, 1e-25], [5, 5]], np.float32)
    for rows in [close, close[:2]]:
        for found in [Index(rows).search([1, 0], k=2), knn_rs.search(rows, [1, 0], k=2)]:
            assert found[1].tolist() == [[1, 0]]


def test_bad_input_is_named(tmp_path, short_blocks):
    index, broken = Index(ROWS), ROWS.astype("f2")
    broken[600, 3] = np.nan
    index.save(tmp_path / "cut.knn")
    (tmp_path / "cut.knn").write_bytes((tmp_path / "cut.knn").read_bytes()[:-9])
    for call, error, message in [
        (lambda: knn_rs.search(broken, QUERIES, k=1), ValueError, "row 600, column 3: NaN"),
        (lambda: knn_rs.search(ROWS, [[1, 2]], k=1), ValueError, "24 columns, and the queries 2"),
        (lambda: Index.open(tmp_path / "cut.knn"), ValueError, "cut.knn: the file is cut short"),
        (lambda: Index.open(tmp_path / "none.knn"), FileNotFoundError, "none.knn"),
        (lambda: Index(ROWS / 2, "hamming-bits"), ValueError, "takes packed bytes"),
        (lambda: Index(csr_array(ROWS)), TypeError, "dense"),
        (lambda: Index([1, 2, 3]), ValueError, "must be a matrix"),
        (lambda: index.search(QUERIES), TypeError, "give k, a radius, or both"),
        (lambda: index.search(QUERIES, radius=-1), ValueError, "zero or more"),
        (lambda: index.search(QUERIES, k=1, among=[True]), ValueError, "mask needs the shape"),
        (lambda: index.search(QUERIES, k=1, among=[700]), ValueError, "no row 700"),
        (lambda: index.search(QUERIES, k=1, among=[-1]), ValueError, "no row -1"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_it_imports_only_numpy():
    code = """
import sys, knn_rs
knn_rs.Index([[1]]).search([1], k=1), knn_rs.search([[1]], [1], k=1), knn_rs.DynamicIndex(1)
assert not {"scipy", "sklearn", "pandas"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_groups_are_the_connected_components(dtype):
    rows = ROWS[:, :4]
    is_near = np.abs(rows[:, None] - rows).sum(axis=2) <= 1
    _, labels = connected_components(csr_array(is_near))
    _, lowest = np.unique(labels, return_index=True)
    index = Index(rows.astype(dtype), "manhattan")
    assert_array_equal(index.groups(1), lowest[labels], strict=True)
    with pytest.raises(ValueError, match="radius"):
        index.groups(-1)
