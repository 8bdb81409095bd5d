"""Calls work from threads and after a fork, and stop on Ctrl-C."""

import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from knn_rs import AutoKNNClassifier, KNeighborsClassifier, KNeighborsClassifierCV

# Each of these calls would take hours. The timer can only fire if they release the interpreter lock.
INTERRUPTED = """
import signal, threading
import numpy as np
from knn_rs import *

signal.signal(signal.SIGINT, signal.default_int_handler)
X, y = np.random.default_rng(0).random((1_000_000, 2)), np.arange(1_000_000) % 2
model = KNeighborsClassifier(metric="braycurtis").fit(X, y)
grid = KNeighborsClassifierCV(metric="braycurtis", cv=[np.arange(1_000_000).reshape(2, -1)])
auto = AutoKNNClassifier(cv=1000, n_jobs=1)
for call in (
    model.kneighbors, lambda: model.predict(X), lambda: grid.fit(X, y), lambda: auto.fit(X, y)
):
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    try:
        call()
    except KeyboardInterrupt:
        print("stopped")
print(model.kneighbors(X[:8], 1)[1][7])
"""


def printed_by(script):
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120, check=False
    )
    assert done.stderr == ""
    return done.stdout.split()


def test_ctrl_c_stops_long_calls_and_leaves_the_model_usable():
    assert printed_by(INTERRUPTED) == ["stopped"] * 4 + ["[7]"]


# The rows lie on a sphere. So do the first queries, which a kd-tree settles at once. The others lie
# at its centre, where every row must be read, so a block of them would outlast the timeout.
CHEAP_THEN_COSTLY = """
import signal, threading
import numpy as np
from knn_rs import *

signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).normal(size=(1_000_000, 4))
X /= np.linalg.norm(X, axis=1, keepdims=True)
model = KNeighborsRegressor(1, algorithm="kd-tree").fit(X, X[:, 0])
queries = np.r_[X[:200_000], np.zeros((3_000_000, 4))]
for call in (model.kneighbors, model.predict):
    threading.Timer(2, signal.raise_signal, [signal.SIGINT]).start()
    try:
        call(queries)
    except KeyboardInterrupt:
        print("stopped")
"""


def test_ctrl_c_stops_costly_queries_that_follow_cheap_ones():
    assert printed_by(CHEAP_THEN_COSTLY) == ["stopped"] * 2


def test_threads_share_a_model_and_its_queries(rng):
    X = rng.random((3000, 20))
    model = KNeighborsClassifier().fit(X, X[:, 0] > 0.5)
    expected, sizes = model.predict_proba(X), [1, 3000, 20, 700] * 4
    with ThreadPoolExecutor(4) as threads:
        for size, found in zip(
            sizes, threads.map(lambda n: model.predict_proba(X[:n]), sizes), strict=True
        ):
            assert_array_equal(found, expected[:size])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_process_forked_after_a_search_can_do_everything(rng):
    X = rng.random((70_000, 40), np.float32)
    y = X[:, 0] > 0.5
    scan = KNeighborsClassifier(algorithm="quantized").fit(X, y)
    tree = KNeighborsClassifier(40_000, algorithm="kd-tree").fit(X[:, :2], y)
    repeated = np.r_[X[:, :2], np.zeros((100, 2))], np.r_[y, y[:100]]

    def work():
        return [
            # This one query is the first to meet identical rows, and so builds a second index.
            KNeighborsClassifier().fit(*repeated).predict_proba([[0, 0]]),
            *(scan.predict_proba(X[:size]) for size in (1, 300)),
            *(tree.predict_proba(X[:size, :2]) for size in (1, 3)),
            tree.kneighbors(X[:200, :2], 3)[1],
            KNeighborsClassifierCV().fit(X[:20_000, :2], y[:20_000]).cv_results_["mean_test_score"],
            AutoKNNClassifier().fit(X[:100, :3], y[:100]).predict_proba(X[:5, :3]),
        ]

    expected = work()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_equal(work(), expected), daemon=True
    )
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0
