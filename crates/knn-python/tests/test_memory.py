"""A call that runs out of memory raises `MemoryError`, and never ends the process."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

# The cap on the address space rises from what is in use until the call succeeds, so that each of
# the call's large allocations is the one to fail in turn.
UNDER_A_RISING_CAP = """
import pickle, resource
import numpy as np
from knn_rs import *

rng = np.random.default_rng(0)
{setup}
with open("/proc/self/statm") as status:
    used = int(status.read().split()[0]) * resource.getpagesize()
hard = resource.getrlimit(resource.RLIMIT_AS)[1]
for megabytes in range(2, 400, 2):
    resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20), hard))
    try:
        {call}
    except MemoryError:
        print("refused")
    else:
        print("done")
        break
"""
# Otherwise glibc serves allocations from space that it has set aside or kept, unseen by the cap.
EXACT_MALLOC = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "1048576"}


def assert_refused_until_it_fits(setup: str, call: str) -> None:
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_RISING_CAP.format(setup=setup, call=call)],
        env={**os.environ, **EXACT_MALLOC},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    outcomes = done.stdout.split()
    assert (outcomes[:1], outcomes[-1:], done.stderr) == (["refused"], ["done"], "")


def fitted(algorithm: str) -> str:
    rows = "rng.random((100_000, 24), np.float32)"
    return f"model = NearestNeighbors(algorithm={algorithm!r}).fit({rows})"


@pytest.mark.parametrize("algorithm", ["kd-tree", "quantized"])
def test_pickling(algorithm: str) -> None:
    assert_refused_until_it_fits(fitted(algorithm), "pickle.dumps(model)")


@pytest.mark.parametrize("algorithm", ["kd-tree", "quantized"])
def test_unpickling(algorithm: str) -> None:
    setup = f"{fitted(algorithm)}; saved = pickle.dumps(model)"
    assert_refused_until_it_fits(setup, "pickle.loads(saved)")


@pytest.mark.parametrize("algorithm", ["kd-tree", "quantized", "linear"])
def test_a_query_of_a_wider_type(algorithm: str) -> None:
    assert_refused_until_it_fits(fitted(algorithm), "model.kneighbors(rng.random((1, 24)))")


@pytest.mark.parametrize("kind", ["Regressor", "Classifier"])
def test_fitting_many_outputs(kind: str) -> None:
    setup = f"""
X, y = rng.random((20_000, 2)), rng.integers(0, 3, (20_000, 100))
model = KNeighbors{kind}().fit(X, y[:, 0])"""
    assert_refused_until_it_fits(setup, "model.fit(X, y)")


@pytest.mark.parametrize(
    ("kind", "method"), [("Regressor", "predict"), ("Classifier", "predict_proba")]
)
def test_predicting_many_outputs(kind: str, method: str) -> None:
    setup = f"""
model = KNeighbors{kind}(1).fit(rng.random((50, 2)), rng.integers(0, 2, (50, 500)))
queries = rng.random((2000, 2))"""
    assert_refused_until_it_fits(setup, f"model.{method}(queries)")


def test_listing_pairs() -> None:
    setup = "from knn_rs import spatial; tree = spatial.KDTree(rng.random((100_000, 3)))"
    assert_refused_until_it_fits(setup, "tree.query_pairs(0.04, output_type='ndarray')")
