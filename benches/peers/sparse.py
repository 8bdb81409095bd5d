"""Times the Python package on sparse rows, beside sp-matmul-rs, sparse_dot_topn and scikit-learn.

The texts in COLUMN of TABLE become TF-IDF rows, of which the first 4,000 are the queries.
"""

import os
import pickle
from collections.abc import Iterator
from functools import partial
from types import ModuleType

import knn_rs
import numpy as np
import pandas as pd
import sp_matmul_rs
import sparse_dot_topn
from scipy import sparse
from sklearn import neighbors
from sklearn.feature_extraction.text import TfidfVectorizer

from harness.report import size
from harness.script import Row, Script, race

QUERIES, K = 4000, 10
THREADS = len(os.sched_getaffinity(0))
#: Beside scikit-learn, which is slow, both sides get only this many of the queries.
FEW = 200


def ratings() -> sparse.csr_array:
    """24,000 people have each given 1 to 5 stars to a random 5% of 4,000 things."""
    rng = np.random.default_rng(0)

    def stars(size: int) -> np.ndarray:
        return rng.integers(1, 6, size).astype(float)

    return sparse.random_array((24_000, 4000), density=0.05, rng=rng, data_sampler=stars).tocsr()


def fitted(package: ModuleType, rows: sparse.csr_array, metric: str) -> neighbors.NearestNeighbors:
    return package.NearestNeighbors(n_neighbors=K, metric=metric, n_jobs=THREADS).fit(rows)


def products(data: dict[str, sparse.csr_array]) -> Iterator[Row]:
    """The 10 nearest rows to 4,000 queries under cosine distance, beside two libraries for top-n
    products. They are given the transposed rows, and we are given a fitted index."""
    for name in ("Words", "Trigrams"):
        for dtype in (np.float64, np.float32):
            queries, rows = data[name][:QUERIES].astype(dtype), data[name][QUERIES:].astype(dtype)
            fit = partial(fitted, knn_rs, rows, "cosine")
            options = {"top_n": K, "sort": True, "n_threads": THREADS}
            peers = [
                partial(package.sp_matmul_topn, queries, rows.T.tocsr(), **options)
                for package in (sp_matmul_rs, sparse_dot_topn)
            ]
            ours = partial(fit().kneighbors, queries)
            # They list no row that has nothing in common with the query, so sums are compared.
            similarity = np.where(np.diff(queries.indptr), (1 - ours()[0]).sum(axis=1), 0)
            assert np.allclose(similarity, np.ravel(peers[0]().sum(axis=1)), atol=1e-4)
            fitting, mine, *others = race(fit, ours, *peers)
            theirs, peer = min(zip(others, ("sp-matmul-rs", "sparse_dot_topn"), strict=True))
            yield Row(f"{name}, `{dtype.__name__}`", mine, peer, theirs)
            yield Row("Our fit on those rows", fitting)


def metrics(data: dict[str, sparse.csr_array]) -> Iterator[Row]:
    """200 queries in `float64`. The ratings are 20,000 x 4,000, of which a random 5% have 1 to 5
    stars. scikit-learn refuses sparse rows under Jaccard distance."""
    for name, both in data.items():
        for metric in ("cosine", "euclidean", "manhattan", "jaccard"):
            # With unsorted columns, scikit-learn's Manhattan distances are wrong.
            queries, rows = both[:FEW].sorted_indices(), both[QUERIES:].sorted_indices()
            ours = partial(fitted(knn_rs, rows, metric).kneighbors, queries)
            if metric == "jaccard":
                yield Row(f"{name}, {metric}", race(ours)[0])
                continue
            theirs = partial(fitted(neighbors, rows, metric).kneighbors, queries)
            known = np.diff(queries.indptr) > 0
            assert np.allclose(ours()[0][known], theirs()[0][known], atol=1e-6)
            mine, peer = race(ours, theirs)
            yield Row(f"{name}, {metric}", mine, "scikit-learn", peer)


def each(model: neighbors.NearestNeighbors, queries: list[sparse.csr_array]) -> None:
    for query in queries:
        model.kneighbors(query)


def one_query(data: dict[str, sparse.csr_array]) -> Iterator[Row]:
    """One query at a time, under cosine distance."""
    for name, both in data.items():
        queries = [both[row : row + 1] for row in range(20)]
        ours, theirs = (fitted(side, both[QUERIES:], "cosine") for side in (knn_rs, neighbors))
        # One query is quicker for scikit-learn without its pool.
        calls = [partial(each, model, queries) for model in (ours, theirs.set_params(n_jobs=1))]
        mine, peer = (time / len(queries) for time in race(*calls))
        yield Row(name, mine, "scikit-learn", peer)


def memory(data: dict[str, sparse.csr_array]) -> Iterator[Row]:
    """The bytes of the index, rows included, and of a pickle."""
    for name, both in data.items():
        for dtype in (np.float64, np.float32):
            rows = both[QUERIES:].astype(dtype)
            arrays = rows.data.nbytes + 4 * (len(rows.indices) + len(rows.indptr))
            model = fitted(knn_rs, rows, "cosine")
            used = {"the index": model._search.index.memory, "a pickle": len(pickle.dumps(model))}
            for what, count in used.items():
                work = f"{name}, `{dtype.__name__}`, {what}"
                yield Row(work, count, "the CSR arrays", arrays, size)


if __name__ == "__main__":
    script = Script(__doc__, products, metrics, one_query, memory)
    script.add_argument("table")
    script.add_argument("column")
    options = script.options()
    texts = pd.read_csv(options.table)[options.column].fillna("")
    data = {
        "Words": TfidfVectorizer().fit_transform(texts),
        "Trigrams": TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(texts),
        "Ratings": ratings(),
    }
    script.run(data)
