"""The one-search grid scores as fitting each setting apart does."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context, neighbors
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_validate,
)
from sklearn.pipeline import make_pipeline

import knn_rs
from knn_rs import KNeighborsClassifierCV, KNeighborsRegressorCV

GRID = {"n_neighbors": [1, 4], "weights": ["uniform", "distance"], "metric": ["l1", "euclidean"]}


def assert_same_scores(task, X, y, grid=GRID, groups=None, **options):
    ours = getattr(knn_rs, f"KNeighbors{task}CV")(**grid, **options).fit(X, y, groups=groups)
    theirs = GridSearchCV(getattr(neighbors, f"KNeighbors{task}")(), grid, **options)
    expected = theirs.fit(X, y, groups=groups).cv_results_
    params = [{name: each[name] for name in grid} for each in ours.cv_results_["params"]]
    order = [params.index(each) for each in expected["params"]]
    assert_allclose(ours.cv_results_["mean_test_score"][order], expected["mean_test_score"])
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    if ours.n_splits_ > 1:
        for name in ("split1_test_score", "std_test_score"):
            assert_allclose(ours.cv_results_[name][order], expected[name], atol=1e-12)
    return ours


def test_the_best_setting_is_fitted_on_all_rows(data):
    X, y, queries = data
    ours = assert_same_scores("Classifier", X, y)
    best = neighbors.KNeighborsClassifier(**ours.best_params_).fit(X, y)
    assert ours.cv_results_["rank_test_score"][ours.best_index_] == 1
    assert_allclose(ours.predict_proba(queries), best.predict_proba(queries))
    assert_array_equal(ours.kneighbors(queries)[1], best.kneighbors(queries)[1])


@pytest.mark.parametrize(
    "cv",
    [
        ShuffleSplit(2, random_state=0),
        RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0),
        TimeSeriesSplit(3, gap=2),
        GroupKFold(3),
        LeaveOneOut(),
        [(np.arange(40) < 30, [35, 31, 39])],
    ],
    ids=lambda cv: type(cv).__name__,
)
def test_it_takes_scikit_learns_splitters(data, cv):
    groups = np.arange(40) % 7 if isinstance(cv, GroupKFold) else None
    grid = {"n_neighbors": [1, 3]}
    assert_same_scores("Classifier", data[0][:40], data[1][:40], grid, groups, cv=cv)


@pytest.mark.parametrize("kind", [KNeighborsClassifierCV, KNeighborsRegressorCV])
@pytest.mark.parametrize("name", ["groups", "sites"])
def test_metadata_routing_brings_the_groups_that_the_splitter_asks_for(data, kind, name):
    X, y, groups = *data[:2], np.arange(150) % 7
    expected = kind([1, 3], cv=GroupKFold(3)).fit(X, y, groups).cv_results_["mean_test_score"]
    with config_context(enable_metadata_routing=True):
        splitter = GroupKFold(3)
        if name != "groups":
            splitter.set_split_request(groups=name)
        model = kind([1, 3], cv=splitter)
        make_pipeline(model).fit(X, y, **{name: groups})
    assert_array_equal(model.cv_results_["mean_test_score"], expected)


def test_metadata_that_nothing_asks_for_is_refused(data):
    X, y, groups = *data[:2], np.arange(150) % 7
    model = KNeighborsClassifierCV([1, 3])
    with pytest.raises(TypeError, match="takes only groups"):
        model.fit(X, y, sites=groups)
    with config_context(enable_metadata_routing=True):
        with pytest.raises(TypeError, match="groups"):
            model.fit(X, y, groups)
        # Groups that only an outer splitter asks for stay outside.
        outer = cross_validate(model, X, y, cv=GroupKFold(2), params={"groups": groups})
    assert np.isfinite(outer["test_score"]).all()


def test_folds_do_not_depend_on_numpys_default_integer(data, monkeypatch):
    expected = KNeighborsClassifierCV().fit(*data[:2]).best_score_
    arange = np.arange
    monkeypatch.setattr(np, "arange", lambda *ends, dtype=np.int32: arange(*ends, dtype=dtype))
    assert KNeighborsClassifierCV().fit(*data[:2]).best_score_ == expected


@pytest.mark.parametrize(
    "scoring",
    [
        "average_precision",
        "balanced_accuracy",
        "f1",
        "precision_macro",
        "recall_weighted",
        "roc_auc",
    ],
)
def test_scores_of_classes_agree(data, scoring):
    y = np.where(data[1] > 0, 1, -1)
    assert_same_scores("Classifier", data[0], y, {"n_neighbors": [2, 7]}, cv=2, scoring=scoring)


@pytest.mark.parametrize("labels", [[0, 1, 2], [1, 2, 2]], ids=["three classes", "1 is first"])
def test_average_precision_takes_the_classes_that_scikit_learn_does(data, labels):
    X, y, grid = data[0], np.array(labels)[data[1]], {"n_neighbors": [2, 7]}
    assert_same_scores("Classifier", X, y, grid, cv=2, scoring="average_precision")


def test_a_score_of_the_positive_class_needs_the_class_1(data):
    with pytest.raises(ValueError, match="1 is the positive one"):
        KNeighborsClassifierCV(scoring="average_precision").fit(data[0], ["no", "yes"] * 75)


@pytest.mark.parametrize("error", ["mean_squared", "root_mean_squared", "mean_absolute", None])
def test_scores_of_numbers_agree(data, error):
    X, scoring = data[0], error and f"neg_{error}_error"
    assert_same_scores("Regressor", X, X[:, :2] ** 2, {"n_neighbors": [2, 7]}, scoring=scoring)


def test_the_default_grid_stops_at_the_smallest_fold_and_ties_go_to_the_largest_k():
    model = KNeighborsClassifierCV(cv=2).fit(np.arange(10)[:, None], np.zeros(10))
    assert (model.cv_results_["param_n_neighbors"].tolist(), model.n_neighbors_) == (
        [1, 2, 3, 4, 5],
        5,
    )


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_neighbors": [200]}, "smallest training fold has 120"),
        ({"n_neighbors": [-1]}, "whole numbers"),
        ({"n_neighbors": range(1, 10**15)}, "a grid needs"),
        ({"weights": []}, "a grid needs"),
        ({"weights": ["heavy"]}, "unknown weights"),
        ({"metric": "nan_euclidean"}, "GridSearchCV takes any"),
        ({"scoring": "accuracy"}, "'scoring' parameter"),
        ({"cv": [([0, 1], [1])], "n_neighbors": 1}, "both trains on and tests row 1"),
    ],
)
def test_a_bad_grid_is_refused(data, params, message):
    with pytest.raises(ValueError, match=message):
        KNeighborsRegressorCV(**params).fit(*data[:2])
