"""Times the jobs of embeddings through `knn_rs.Index` and `knn_rs.search`, beside FAISS."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import faiss
import knn_rs
import numpy as np
from faiss.contrib.exhaustive_search import knn_ground_truth

from harness.script import Row, Script, Work, alternate, seconds

K, QUERIES = 10, 2000
rng = np.random.default_rng(0)
faiss.cvar.distance_compute_blas_threshold = 1

#: Opens an index in a new process, and prints the seconds to its first answer and its private bytes.
OPENING = r"""
import re, sys, time, numpy as np, knn_rs
private = lambda: 1024 * int(re.search(r"RssAnon:\s*(\d+)", open("/proc/self/status").read())[1])
start = time.perf_counter()
index = knn_rs.Index.open(sys.argv[1])
index.search(np.ones(index.dimension) / index.dimension**0.5, k=10)
print(time.perf_counter() - start, private())
"""


def race(*calls: Work, runs: int = 3) -> list[float]:
    """The median seconds of each call. FAISS's threads spin for a while after a call, so each call
    waits for the one before to settle."""

    def settled(call: Work) -> float:
        time.sleep(0.2)
        return seconds(call)

    return alternate([partial(settled, call) for call in calls], runs)


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB"


def split(rows: np.ndarray, count: int = QUERIES) -> tuple[np.ndarray, np.ndarray]:
    """Rows and queries, in random order."""
    rows = rng.permutation(rows)
    return rows[count:], rows[:count]


def sums(vectors: np.ndarray, count: int) -> np.ndarray:
    """Many rows that are shaped like the vectors: each is the sum of three of them."""
    rows = vectors[rng.integers(0, len(vectors), count)]
    for _ in range(2):
        rows += vectors[rng.integers(0, len(vectors), count)]
    return rows


def search_each(index: Any, batches: Iterable[np.ndarray]) -> object:
    return [index.search(batch, K) for batch in batches]


def to_answer(minilm: np.ndarray, glove: np.ndarray) -> Iterator[Row]:
    """From rows in memory to the answer, under Euclidean distance: `knn_rs.search` beside the faster
    of `faiss.knn`'s two ways, with and without a matrix product."""

    def by_faiss(least_for_product: int, *arguments: object) -> object:
        faiss.cvar.distance_compute_blas_threshold = least_for_product
        try:
            return faiss.knn(*arguments)
        finally:
            faiss.cvar.distance_compute_blas_threshold = 1

    for name, vectors in [("MiniLM", minilm), ("GloVe", glove)]:
        rows, queries = split(vectors)
        for count, k in [(2000, 10), (100, 10), (30, 10), (10, 10), (1, 10)]:
            ways = [1] if count > 10 else [1, 1 << 30]
            ours, *theirs = race(
                partial(knn_rs.search, rows, queries[:count], k),
                *(partial(by_faiss, least, queries[:count], rows, k) for least in ways),
            )
            yield Row(f"{name}, a batch of {count:,}, k = {k}", ours, "faiss.knn", min(theirs))


def inner_product(minilm: np.ndarray, glove: np.ndarray) -> Iterator[Row]:
    """2,000 queries of a built index, with k = 10. GloVe's norms differ as they are. MiniLM's rows
    are also multiplied by log-normal factors with a sigma of 0.3."""
    factors = rng.lognormal(0, 0.3, (len(minilm), 1)).astype(np.float32)
    for name, vectors in [
        ("GloVe", glove),
        ("MiniLM", minilm),
        ("MiniLM, scaled", minilm * factors),
    ]:
        rows, queries = split(vectors)
        ours, theirs = knn_rs.Index(rows, "inner-product"), faiss.IndexFlatIP(rows.shape[1])
        theirs.add(rows)
        times = race(partial(ours.search, queries, K), partial(theirs.search, queries, K))
        yield Row(name, times[0], "IndexFlatIP", times[1])


def bits(minilm: np.ndarray, _: np.ndarray) -> Iterator[Row]:
    """The signs of random projections of 200,000 sums of MiniLM's rows, with k = 10."""
    vectors = sums(minilm, 200_000 + QUERIES)
    for width in (256, 512, 1024):
        planes = rng.standard_normal((vectors.shape[1], width), np.float32)
        rows, queries = split(np.packbits(vectors @ planes > 0, axis=1))
        ours, theirs = knn_rs.Index(rows, "hamming-bits"), faiss.IndexBinaryFlat(width)
        theirs.add(rows)
        assert np.array_equal(ours.search(queries[:50], K)[0], theirs.search(queries[:50], K)[0])
        for work, batches in [
            ("2,000 at once", [queries]),
            ("100 one at a time", [*queries[:100, None]]),
        ]:
            times = race(partial(search_each, ours, batches), partial(search_each, theirs, batches))
            yield Row(f"{width} bits, {work}", times[0], "IndexBinaryFlat", times[1])
    yield Row("Memory at 1024 bits", ours.nbytes, "The input", rows.nbytes, megabytes)


def narrow(minilm: np.ndarray, _: np.ndarray) -> Iterator[Row]:
    """2,000 queries of MiniLM with k = 10, beside our own Euclidean index of the same rows in `float32`."""
    whole = np.round(minilm * 127 / np.abs(minilm).max()).astype(np.int8)
    for vectors, metric in [
        (minilm.astype(np.float16), "euclidean"),
        (whole, "euclidean"),
        (minilm, "cosine"),
    ]:
        rows, queries = split(vectors)
        indexes = knn_rs.Index(rows, metric), knn_rs.Index(rows.astype(np.float32))
        times = race(*(partial(index.search, queries, K) for index in indexes), runs=7)
        yield Row(f"`{rows.dtype}`, {metric}", times[0], "`float32`", times[1])
        yield Row("Its memory", indexes[0].nbytes, "The input", rows.nbytes, megabytes)


def masks(minilm: np.ndarray, _: np.ndarray) -> Iterator[Row]:
    """200 queries of MiniLM with k = 10. Reading the mask is timed too."""
    rows, queries = split(minilm, 200)
    ours, theirs = knn_rs.Index(rows), faiss.IndexFlatL2(rows.shape[1])
    theirs.add(rows)

    def by_bitmap(mask: np.ndarray) -> object:
        bitmap = np.packbits(mask, bitorder="little")
        options = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bitmap))
        return theirs.search(queries, K, params=options)

    for kept in (0.01, 0.5):
        mask = rng.random(len(rows)) < kept
        times = race(partial(ours.search, queries, K, among=mask), partial(by_bitmap, mask), runs=5)
        yield Row(f"A mask that keeps {kept:.0%}", times[0], "IDSelectorBitmap", times[1])


def opening(minilm: np.ndarray, _: np.ndarray) -> Iterator[Row]:
    """A million sums of MiniLM's rows, from a file that is in the page cache."""
    with tempfile.TemporaryDirectory() as folder:
        knn_rs.Index(sums(minilm, 10**6)).save(f"{folder}/index.knn")
        command = [sys.executable, "-c", OPENING, f"{folder}/index.knn"]
        runs = [subprocess.check_output(command).split() for _ in range(3)]
    elapsed, private = np.median(np.array(runs, float), axis=0)
    yield Row("Opening, and the first answer", elapsed)
    yield Row("The private memory of that process", private, show=megabytes)


def ground_truth(minilm: np.ndarray, _: np.ndarray) -> Iterator[Row]:
    """1,000 queries with k = 100, in one run through a mapped file of 6 GB of sums of MiniLM's rows."""
    block, blocks, queries = 100_000, 39, sums(minilm, 1000)
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/rows", "wb") as file:
            for _block in range(blocks):
                sums(minilm, block).tofile(file)
        rows = np.memmap(f"{folder}/rows", np.float32, "r").reshape(-1, minilm.shape[1])
        ours, theirs = race(
            partial(knn_rs.search, rows, queries, 100),
            partial(knn_ground_truth, queries, iter(np.split(rows, blocks)), 100),
            runs=1,
        )
    yield Row("3,900,000 x 384", ours, "knn_ground_truth", theirs)


if __name__ == "__main__":
    script = Script(__doc__, to_answer, inner_product, bits, narrow, masks, opening, ground_truth)
    script.add_argument("minilm", type=Path, help="minilm.npy")
    script.add_argument("glove", type=Path, help="glove.npy")
    options = script.options()
    script.run(*(np.load(path).astype(np.float32) for path in (options.minilm, options.glove)))
