"""The estimators are scikit-learn's kind of estimator."""

import copy
import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import neighbors
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
)

import knn_rs

ESTIMATORS = [name for name in knn_rs.__all__ if hasattr(getattr(knn_rs, name), "fit")]
SHARED = [name for name in ESTIMATORS if hasattr(neighbors, name)]


def shape(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_estimator_check_passes(name):
    # The checks fit hundreds of times, which two folds keep quick.
    estimator = getattr(knn_rs, name)(**({"cv": 2} if name.startswith("Auto") else {}))
    check_estimator(estimator)
    check_dataframe_column_names_consistency(name, estimator)


@pytest.mark.parametrize("name", SHARED)
def test_parameters_methods_and_attributes_include_scikit_learns(name, data):
    ours, theirs = getattr(knn_rs, name), getattr(neighbors, name)
    assert shape(ours)[: len(shape(theirs))] == shape(theirs)
    ours, theirs = ours().fit(*data[:2]), theirs().fit(*data[:2])
    members = {n for n in dir(theirs) if n[0] != "_" and hasattr(theirs, n)}
    # scikit-learn's base class leaves each estimator the parameter that it does not take.
    for member in members - {"radius", "n_neighbors"}:
        if callable(getattr(theirs, member)):
            expected = shape(getattr(theirs, member))
            # Our neighbours are sorted unless the caller says otherwise, as the manual has it.
            expected = [(*it[:2], None) if it[0] == "sort_results" else it for it in expected]
            assert shape(getattr(ours, member))[: len(expected)] == expected, member
        elif member == "negative_outlier_factor_":
            # It is computed, and its sums round in another order.
            np.testing.assert_allclose(getattr(ours, member), getattr(theirs, member), rtol=1e-12)
        else:
            assert_array_equal(getattr(ours, member), getattr(theirs, member), member)


def test_a_grid_search_over_a_pipeline_scores_as_with_scikit_learn(data):
    def scores(module, **options):
        pipeline = make_pipeline(StandardScaler(), module.KNeighborsClassifier())
        grid = {"kneighborsclassifier__n_neighbors": [1, 4, 9], "kneighborsclassifier__p": [1, 2]}
        return GridSearchCV(pipeline, grid, **options).fit(*data[:2]).cv_results_["mean_test_score"]

    assert_array_equal(scores(knn_rs, n_jobs=2), scores(neighbors))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("algorithm", ["kd_tree", "ball_tree", "brute", "vp-tree"])
def test_a_pickle_keeps_the_index_and_its_answers(data, algorithm, dtype):
    X, y, queries = data
    model = knn_rs.KNeighborsClassifier(algorithm=algorithm, class_weights="balanced")
    model.fit(X.astype(dtype), y)
    for clone in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert clone._search.index.name == model.algorithm_
        assert_array_equal(clone.kneighbors(queries), model.kneighbors(queries))
        assert_array_equal(clone.predict_proba(queries), model.predict_proba(queries))


def test_a_damaged_index_in_a_pickle_is_an_error(data):
    saved = bytearray(pickle.dumps(knn_rs.NearestNeighbors().fit(data[0])))
    saved[len(saved) // 2] ^= 1
    with pytest.raises(ValueError, match="damaged|checksum"):
        pickle.loads(saved)


def test_parameters_of_the_query_are_read_when_it_is_made(data):
    X, y, queries = data
    changed = knn_rs.KNeighborsRegressor(1).fit(X, y).set_params(n_neighbors=7, weights="distance")
    fresh = knn_rs.KNeighborsRegressor(7, weights="distance").fit(X, y)
    assert_array_equal(changed.predict(queries), fresh.predict(queries))


def test_a_failed_fit_leaves_no_old_index_with_new_labels(data):
    X, y, queries = data
    model = knn_rs.KNeighborsClassifier().fit(X, y)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(X * np.nan, y + 1)
    with pytest.raises(NotFittedError):
        model.predict(queries)
