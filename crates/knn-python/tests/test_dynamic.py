"""The index that takes inserts and removals."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from knn_rs import DynamicIndex, NearestNeighbors


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("metric", "width"), [("euclidean", 3), ("cosine", 48)])
def test_it_answers_as_a_scan_of_the_live_rows(metric, width, dtype, tmp_path):
    rng = np.random.default_rng(0)
    X, ids = rng.integers(1, 5, (3000, width)).astype(dtype), rng.permutation(3000) * 3
    index = DynamicIndex(width, metric, dtype)
    for part in np.split(np.arange(3000), [2000, 2500, 2990]):
        index.add(X[part], ids[part])
    index.remove(ids[::10])
    X[1::10] = X[::10]
    index.replace(X[1::10], ids[1::10])
    live = np.setdiff1d(np.arange(3000), np.arange(0, 3000, 10))
    live = live[ids[live].argsort()]
    scan = NearestNeighbors(algorithm="linear", metric=metric).fit(X[live])
    distances, rows = scan.kneighbors(X[:50], 7)
    index.save(tmp_path / "index.knn")
    for copy in (
        index,
        DynamicIndex.load(tmp_path / "index.knn"),
        pickle.loads(pickle.dumps(index)),
    ):
        assert (len(copy), copy.dimension, copy.dtype) == (2700, width, dtype)
        assert_array_equal(copy.search(X[:50], 7), (distances, ids[live][rows]))


def test_ids_use_all_64_bits():
    index = DynamicIndex(1)
    index.add([[0], [0], [0]], [2**64 - 1, 5, 2**63 + 1])
    assert index.search([0], 9)[1].tolist() == [[5, 2**63 + 1, 2**64 - 1]]
    index.remove({5, 2**64 - 1})
    assert [id in index for id in (5, -1, 2**63 + 1)] == [False, False, True]


def test_an_empty_index_finds_nothing():
    index = DynamicIndex(2)
    index.add([], [])
    assert index.search([[1, 2]], 3)[1].shape == (1, 0)


@pytest.mark.parametrize(
    ("rows", "ids", "error", "message"),
    [
        ([[1], [np.nan]], [8, 9], ValueError, "row 1, column 0"),
        ([[1], [2]], [8, 7], ValueError, "the id 7 already"),
        ([[1], [2]], [8, 8], ValueError, "id 8 comes twice"),
        ([[1], [2]], [8], ValueError, "2 rows need as many ids"),
        ([[1], [2]], [8, -1], ValueError, "from 0 to"),
        ([[1], [2]], [8, 9.5], TypeError, "must be an integer"),
        ([[1], [2]], np.array([True, False]), TypeError, "must be an integer"),
        ([[1, 2]], [8], ValueError, "expected 1 columns"),
    ],
)
def test_an_edit_that_fails_changes_nothing(rows, ids, error, message):
    index = DynamicIndex(1)
    index.add([5], 7)
    with pytest.raises(error, match=message):
        index.add(rows, ids)
    assert index.search([[0]], 5)[1].tolist() == [[7]]


def test_a_search_sees_all_of_an_edit_or_none():
    index, rows = DynamicIndex(3), np.random.default_rng(0).random((200, 3))

    def work(thread):
        for step in range(30):
            ids = np.arange(200) + 200 * (30 * thread + step)
            index.add(rows, ids)
            found = index.search(rows[:20], 10_000)[1]
            assert found.shape[1] % 200 == 0 and np.isin(ids, found[0]).all()
            index.remove(ids)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert len(index) == 0


@pytest.mark.parametrize(
    ("asked", "given", "expected"),
    [
        (None, "float64", "float64"),
        (None, "int64", "float64"),
        (None, "float32", "float32"),
        ("float32", "float64", "float32"),
        ("float64", "float32", "float64"),
    ],
)
def test_the_first_rows_decide_the_precision_unless_it_is_given(asked, given, expected):
    index = DynamicIndex(1, "manhattan", asked)
    # Neither an empty batch, a refused one nor a pickle decides it.
    index.add(np.empty((0, 1), "float32"), [])
    with pytest.raises(ValueError, match="row 0"):
        index.add(np.float32([[np.nan]]), [1])
    index = pickle.loads(pickle.dumps(index))
    index.add(np.array([[0]], given), [1])
    index.remove(1)
    index.add(np.float32([[2]]), [2])
    assert index.dtype == expected


def test_float64_rows_are_not_rounded():
    index = DynamicIndex(1)
    index.add([[1.7e9], [1.7e9 + 1]], [1, 2])
    assert_array_equal(index.search([1.7e9 + 1], 2), ([[0, 1]], [[2, 1]]))
