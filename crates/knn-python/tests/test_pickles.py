"""Pickles that a release wrote still load, and answer as that release did.

`pickles/VERSION` holds fitted estimators, and in `answers.json` what `answers` gave for each under
that release. They are never written again. The rows lie on a small grid, so most queries have rows
that tie at the k-th distance, and the answers depend on the rule for such ties.
"""

import copy
import json
import pickle
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone

import knn_rs
from knn_rs import spatial

PICKLES = sorted(Path(__file__).parent.glob("pickles/*/*.pickle"))
QUERIES = [[0, 0], [1, 1], [2, 1], [3, 0], [1.5, 1.5], [0.5, 2], [2.5, 3]]
#: Queries for the estimators that were fitted on a frame. 0.2.0 took `id` for a feature, kept the
#: space before a word, and called the booleans 0 and 1.
FRAME = pd.DataFrame(
    {
        "id": [0, 39, 20, 7, None],
        "town": [" Ayr", "Ayr", "NA", "bath", None],
        "member": [True, False, True, False, None],
        "wait": pd.to_timedelta([0, 3, None, 1, None], unit="h"),
        "day": pd.date_range("2021-01-01", periods=5),
    }
)
#: No release has written a pickle of these yet.
UNRELEASED = {"Index", "Lookup", "Model"}
FUNCTIONS = {"join", "kneighbors_graph", "load", "radius_neighbors_graph", "search"}

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def plain(value: Any) -> Any:
    """The same numbers and text in nested lists, as JSON holds them."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return [plain(part) for part in value] if isinstance(value, list | tuple) else value


def answers(model: Any) -> dict[str, Any]:
    if isinstance(model, knn_rs.DynamicIndex):
        return {"search": plain(model.search(QUERIES, 3)), "dtype": model.dtype.name}
    if hasattr(model, "query"):
        return {"query": plain(model.query(QUERIES, 3))}
    if isinstance(model, knn_rs.KNNImputer):
        return {"transform": plain(model.transform([[np.nan, 1], [2.5, np.nan]]))}
    if isinstance(model, knn_rs.LocalOutlierFactor):
        return {"score_samples": plain(model.score_samples(QUERIES))}
    if isinstance(model, knn_rs.AutoKNNClassifier | knn_rs.AutoKNNRegressor):
        queries = FRAME if hasattr(model, "feature_names_in_") else QUERIES
        methods = [name for name in ("predict", "predict_proba") if hasattr(model, name)]
        return {name: plain(getattr(model, name)(queries)) for name in methods}
    found = {}
    for method in ("kneighbors", "radius_neighbors", "predict", "predict_proba", "transform"):
        for precision in ("float32", "float64") if hasattr(model, method) else ():
            answer = getattr(model, method)(np.array(QUERIES, precision))
            found[f"{method} of {precision}"] = plain(
                (answer.data, answer.indices) if method == "transform" else answer
            )
    if hasattr(model, "predict"):
        found["predict of its own rows"] = plain(model.predict(None))
    if hasattr(model, "cv_results_"):
        found["best_params_"] = model.best_params_
        found["mean_test_score"] = plain(model.cv_results_["mean_test_score"])
    return found


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_an_old_pickle_answers_as_its_release_did(path: Path) -> None:
    expected = json.loads(path.with_name("answers.json").read_text())[path.stem]
    model = pickle.loads(path.read_bytes())
    assert answers(model) == expected
    assert answers(pickle.loads(pickle.dumps(model))) == expected
    # Cloning reads every parameter, those that were added after the release included.
    if hasattr(model, "get_params"):
        assert repr(clone(model)) == repr(model)


def test_every_released_estimator_has_a_pickle() -> None:
    latest = [path for path in PICKLES if path.parent.name == "0.2.0"]
    kinds = {type(pickle.loads(path.read_bytes())).__name__ for path in latest}
    assert kinds == set(knn_rs.__all__) - UNRELEASED - FUNCTIONS


ROWS = np.random.default_rng(0).random((20, 2))


def outlier_factor(rows: Any = ROWS, **settings: Any) -> Any:
    return knn_rs.LocalOutlierFactor(3, novelty=True, **settings).fit(rows)


@pytest.mark.parametrize(
    ("model", "held"),
    [
        (knn_rs.KNNImputer().fit(ROWS), lambda _: ROWS),
        (spatial.KDTree(ROWS), lambda _: ROWS),
        (spatial.KDTree(np.asfortranarray(ROWS), boxsize=1.7), lambda model: model.boxsize),
        (knn_rs.KDTree(ROWS), lambda _: ROWS),
        (outlier_factor(), lambda model: model.negative_outlier_factor_),
        (outlier_factor(), lambda model: model._densities.__getnewargs__()[1]),
        (outlier_factor(contamination=0.2), lambda model: model.offset_),
        (outlier_factor(metric="nan_euclidean"), lambda _: ROWS),
        (outlier_factor(p=0.5), lambda _: ROWS),
    ],
)
def test_a_flipped_bit_is_noticed(model: Any, held: Any, tmp_path: Path) -> None:
    joblib.dump(model, tmp_path / "model")
    saved = bytearray(pickle.dumps(model))
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    for whole in (pickle.loads(saved), copy.deepcopy(model), mapped):
        assert answers(whole) == answers(model)
        assert answers(pickle.loads(pickle.dumps(whole))) == answers(model)
    saved[saved.index(held(model).tobytes())] ^= 1
    with pytest.raises(ValueError, match="checksum"):
        pickle.loads(saved)


def test_a_flipped_bit_in_a_sparse_graph_is_noticed() -> None:
    graph = csr_array(np.random.default_rng(0).random((6, 6)))
    saved = bytearray(pickle.dumps(outlier_factor(graph, metric="precomputed")))
    pickle.loads(saved)
    saved[saved.index(graph.data[1].tobytes())] ^= 1
    with pytest.raises(ValueError, match="checksum"):
        pickle.loads(saved)
