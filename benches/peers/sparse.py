"""Times the Python package on sparse rows, beside sp-matmul-rs, sparse_dot_topn and scikit-learn.

    benches/peers/build
    benches/peers/.peers/venv/bin/pip install ./crates/knn-python pandas
    benches/peers/.peers/venv/bin/pip install sp-matmul-rs==0.2.1 sparse-dot-topn==1.2.1
    benches/peers/.peers/venv/bin/python benches/peers/sparse.py TABLE.csv COLUMN [PART...]

The texts in COLUMN become TF-IDF rows, of which the first 4,000 are the queries. The parts are
products, metrics, one and memory. It prints Markdown tables. Runs alternate, each figure is their
median, and the distances are compared.
"""

import argparse
import os
import pickle
import statistics
import time
from collections.abc import Callable, Sequence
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

QUERIES, K = 4000, 10
THREADS = len(os.sched_getaffinity(0))
#: Beside scikit-learn, which is slow, both sides get only this many of the queries.
FEW = 200


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(calls: Sequence[Callable[[], object]], runs: int) -> list[float]:
    rounds = [[seconds(call) for call in calls] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def ratings() -> sparse.csr_array:
    """24,000 people have each given 1 to 5 stars to a random 5% of 4,000 things."""
    rng = np.random.default_rng(0)

    def stars(size: int) -> np.ndarray:
        return rng.integers(1, 6, size).astype(float)

    return sparse.random_array((24_000, 4000), density=0.05, rng=rng, data_sampler=stars).tocsr()


def fitted(package: ModuleType, rows: sparse.csr_array, metric: str) -> neighbors.NearestNeighbors:
    return package.NearestNeighbors(n_neighbors=K, metric=metric, n_jobs=THREADS).fit(rows)


def products(data: dict[str, sparse.csr_array]) -> None:
    print("| Rows | Our fit | Ours | sp-matmul-rs | sparse_dot_topn | Ratio |")
    print("|---|---|---|---|---|---|")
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
            times = race([fit, ours, *peers], 5)
            cells = " | ".join(f"{1e3 * time:,.0f} ms" for time in times)
            ratio = min(times[2:]) / times[1]
            print(f"| {name}, `{dtype.__name__}` | {cells} | {ratio:.1f} |", flush=True)


def metrics(data: dict[str, sparse.csr_array]) -> None:
    print("| Rows | Metric | Ours | scikit-learn | Ratio |\n|---|---|---|---|---|")
    for name, both in data.items():
        for metric in ("cosine", "euclidean", "manhattan", "jaccard"):
            # With unsorted columns, scikit-learn's Manhattan distances are wrong.
            queries, rows = both[:FEW].sorted_indices(), both[QUERIES:].sorted_indices()
            ours = partial(fitted(knn_rs, rows, metric).kneighbors, queries)
            if metric == "jaccard":
                # scikit-learn refuses sparse rows under this metric.
                print(f"| {name} | {metric} | {1e3 * race([ours], 3)[0]:,.1f} ms | | |")
                continue
            theirs = partial(fitted(neighbors, rows, metric).kneighbors, queries)
            known = np.diff(queries.indptr) > 0
            assert np.allclose(ours()[0][known], theirs()[0][known], atol=1e-6)
            mine, peer = race([ours, theirs], 3)
            cells = f"{1e3 * mine:,.1f} ms | {1e3 * peer:,.0f} ms | {peer / mine:.0f}"
            print(f"| {name} | {metric} | {cells} |", flush=True)


def each(model: neighbors.NearestNeighbors, queries: list[sparse.csr_array]) -> None:
    for query in queries:
        model.kneighbors(query)


def one_query(data: dict[str, sparse.csr_array]) -> None:
    print("| Rows | Ours | scikit-learn | Ratio |\n|---|---|---|---|")
    for name, both in data.items():
        queries = [both[row : row + 1] for row in range(20)]
        ours, theirs = (fitted(side, both[QUERIES:], "cosine") for side in (knn_rs, neighbors))
        # One query is quicker for scikit-learn without its pool.
        calls = [partial(each, model, queries) for model in (ours, theirs.set_params(n_jobs=1))]
        mine, peer = (1e6 * time / len(queries) for time in race(calls, 3))
        print(f"| {name} | {mine:,.0f} µs | {peer:,.0f} µs | {peer / mine:.0f} |", flush=True)


def memory(data: dict[str, sparse.csr_array]) -> None:
    print("| Rows | The CSR arrays | The index | A pickle |\n|---|---|---|---|")
    for name, both in data.items():
        for dtype in (np.float64, np.float32):
            rows = both[QUERIES:].astype(dtype)
            size = rows.data.nbytes + 4 * (len(rows.indices) + len(rows.indptr))
            model = fitted(knn_rs, rows, "cosine")
            shares = model._search.index.memory / size, len(pickle.dumps(model)) / size
            cells = " | ".join(f"{share:.2f} times" for share in shares)
            print(f"| {name}, `{dtype.__name__}` | {size / 1e6:.1f} MB | {cells} |")


if __name__ == "__main__":
    parts = {"products": products, "metrics": metrics, "one": one_query, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("column")
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    texts = pd.read_csv(arguments.table)[arguments.column].fillna("")
    data = {
        "Words": TfidfVectorizer().fit_transform(texts),
        "Trigrams": TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(texts),
        "Ratings": ratings(),
    }
    for part in arguments.parts:
        parts[part](data)
        print()
