"""Pickles that a release wrote still load, and answer as that release did.

`pickles/VERSION` holds fitted estimators, and in `answers.json` what `answers` gave for each under
that release. They are never written again. The rows lie on a small grid, so most queries have rows
that tie at the k-th distance, and the answers depend on the rule for such ties.
"""

import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from sklearn.base import clone

import knn_rs

PICKLES = sorted(Path(__file__).parent.glob("pickles/*/*.pickle"))
QUERIES = [[0, 0], [1, 1], [2, 1], [3, 0], [1.5, 1.5], [0.5, 2], [2.5, 3]]
#: No release has written a pickle of these yet.
UNRELEASED = {"AutoKNNClassifier", "AutoKNNRegressor", "KNNImputer", "LocalOutlierFactor"}
UNRELEASED |= {"BallTree", "DynamicIndex", "KDTree", "RadiusNeighborsTransformer"}
UNRELEASED |= {"kneighbors_graph", "radius_neighbors_graph"}

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def plain(value: Any) -> Any:
    """The same numbers and text in nested lists, as JSON holds them."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return [plain(part) for part in value] if isinstance(value, list | tuple) else value


def answers(model: Any) -> dict[str, Any]:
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
    assert repr(clone(model)) == repr(model)


def test_every_released_estimator_has_a_pickle() -> None:
    kinds = {type(pickle.loads(path.read_bytes())).__name__ for path in PICKLES}
    assert kinds == set(knn_rs.__all__) - UNRELEASED
