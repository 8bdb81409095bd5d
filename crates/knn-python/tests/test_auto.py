"""The automatic estimators choose as the command does, and read tables as people have them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GroupKFold

from examples import ROOT
from knn_rs import AutoKNNClassifier, AutoKNNRegressor, KNeighborsClassifier

pytestmark = pytest.mark.filterwarnings("ignore:missing (numbers|categories)")


@pytest.fixture
def table(rng):
    """A frame with gaps, and numbers that depend on each of its columns."""
    X = pd.DataFrame(
        {
            "size": rng.integers(0, 50, 80).astype(float),
            "town": rng.choice(["Ayr", "Bath", "Cork"], 80),
            "member": rng.random(80) < 0.5,
        }
    )
    y = X["size"] / 10 + 3 * (X["town"] == "Bath") + 2 * X["member"]
    return X.astype({"member": object}).mask(np.arange(240).reshape(80, 3) % 17 == 0), y


# The expected values are from `knn tune penguins.csv --label LABEL --json`.
@pytest.mark.parametrize(
    ("model", "label", "settings", "score", "importances"),
    [
        (
            AutoKNNClassifier(),
            "species",
            [3, "euclidean", "uniform", "standard"],
            0.9912605,
            [0.4276, 0.2609, 0.1200, 0.1916],
        ),
        (
            AutoKNNRegressor(),
            "body_mass_g",
            [30, "manhattan", "uniform", "learned", "linear"],
            -311.8788,
            [0.2177, 0.2730, 0.3308, 0.1785],
        ),
    ],
)
def test_they_choose_as_the_command_does(model, label, settings, score, importances):
    X = pd.read_csv(ROOT / "crates/knn-data/data/penguins.csv")
    y = X.pop(label)
    model.fit(X, y)
    assert list(model.best_params_.values()) == settings
    assert model.best_score_ == pytest.approx(score)
    assert_allclose(model.feature_importances_, importances, atol=1e-4)
    assert model.feature_names_in_.tolist() == X.columns.tolist()


def test_it_beats_the_plain_classifier_where_most_columns_are_noise(rng):
    X = rng.normal(size=(700, 16))
    y = X[:, 3] * X[:, 7] > 0
    auto = AutoKNNClassifier(cv=3).fit(X[:300], y[:300])
    plain = KNeighborsClassifier().fit(X[:300], y[:300])
    assert auto.score(X[300:], y[300:]) > 0.9
    assert plain.score(X[300:], y[300:]) < 0.75
    assert set(auto.feature_importances_.argsort()[-2:]) == {3, 7}


@pytest.mark.parametrize(
    "types",
    [
        {"size": "Int64", "town": "string", "member": "boolean"},
        {"size": object, "town": pd.CategoricalDtype(["Cork", "Deal", "Bath", "Ayr"])},
        {"size": "Float64", "member": "category"},
        {"size": "timedelta64[s]"},
    ],
    ids=str,
)
def test_the_way_that_a_column_is_stored_changes_nothing(table, types):
    X, y = table
    expected = AutoKNNRegressor(cv=3).fit(X, y)
    stored = X.astype(types)
    assert expected.score(X, y) > 0.8
    assert_array_equal(AutoKNNRegressor(cv=3).fit(stored, y).predict(stored), expected.predict(X))


def test_single_precision_changes_only_the_last_digits(table):
    X, y = table
    expected = AutoKNNRegressor(cv=3).fit(X, y).predict(X)
    stored = X.astype({"size": "Float32"})
    assert_allclose(AutoKNNRegressor(cv=3).fit(stored, y).predict(stored), expected, rtol=1e-6)


def test_a_query_is_read_alike_alone_in_a_batch_and_in_a_pickle(table):
    X, y = table
    model = AutoKNNRegressor(cv=3).fit(X, y)
    expected = model.predict(X)
    alone = [model.predict(pd.DataFrame([row]))[0] for row in X.to_dict("records")]
    assert_array_equal(alone, expected)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), expected)
    with pytest.warns(UserWarning, match="feature names"):
        assert_array_equal(model.predict(X.to_numpy()), expected)


def test_an_array_with_nan_is_a_frame_with_gaps(data):
    X, y, _ = data
    X[::7, 1] = np.nan
    frame = pd.DataFrame(X).astype("Float64")
    expected = AutoKNNClassifier(cv=3).fit(frame, y).predict_proba(frame)
    assert_array_equal(AutoKNNClassifier(cv=3).fit(X, y).predict_proba(X), expected)


def test_whole_numbers_name_the_same_categories_as_floats():
    X = pd.DataFrame({"code": pd.Categorical([7, 8, 9] * 10)})
    model = AutoKNNClassifier().fit(X, list("abc") * 10)
    assert model.predict(pd.DataFrame({"code": [9.0, 8.0]})).tolist() == ["c", "b"]


def test_the_other_columns_decide_for_an_unseen_category():
    X = pd.DataFrame({"size": np.r_[0:20, 100:120], "town": ["Ayr", "Bath"] * 20})
    model = AutoKNNClassifier().fit(X, X["size"] > 50)
    assert model.predict(pd.DataFrame({"size": [5, 110], "town": "Deal"})).tolist() == [False, True]


def test_a_row_of_gaps_gets_the_weighted_prior():
    X, y, weights = [[0], [1], [2], [3]], [0, 0, 0, 1], [1, 1, 1, 9]
    classifier = AutoKNNClassifier().fit(X, y, weights)
    assert classifier.predict([[np.nan]]).tolist() == [1]
    assert classifier.predict_proba([[np.nan]]).tolist() == [[0.25, 0.75]]
    assert AutoKNNRegressor().fit(X, y, weights).predict([[np.nan]]).tolist() == [0.75]


def test_dates_and_empty_columns_are_left_out(table):
    X, y = table
    wider = X.assign(day=pd.date_range("2020-01-01", periods=80, tz="UTC"), note=None)
    with pytest.warns(UserWarning, match=r'left out: "day" \(a date\); "note" \(empty\)'):
        model = AutoKNNRegressor(cv=3).fit(wider, y)
    assert model.feature_importances_[3:].tolist() == [0, 0]
    assert_array_equal(model.predict(wider.assign(day=0, note="late")), model.predict(wider))


def test_free_text_does_no_harm(table):
    X, y = table
    X["remark"] = [f"remark {row}" for row in range(80)]
    model = AutoKNNRegressor(cv=3).fit(X[:60], y[:60])
    assert model.score(X[60:], y[60:]) > 0.7


def test_sample_weights_scale_the_votes():
    X, y = np.zeros((100, 1)), [0, 1] * 50
    model = AutoKNNClassifier().fit(X, y, sample_weight=[1, 3] * 50)
    votes = model.explain([[0]])
    assert_allclose(np.bincount(votes["label"], votes["share"]), [0.25, 0.75])
    assert_allclose(model.predict_proba([[0]]), [[0.25, 0.75]], atol=0.02)


def test_probabilities_are_near_the_true_ones_and_agree_with_the_class(rng):
    X, queries = rng.random((1500, 1)), rng.random((300, 1))
    y = rng.random(1500) < X[:, 0]
    model = AutoKNNClassifier(cv=3, n_neighbors=3, scale="none").fit(X, y)
    probabilities = model.predict_proba(queries)
    assert probabilities.min() > 0
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(queries))
    # The shares of three votes are off by about 0.2.
    assert np.abs(probabilities[:, 1] - queries[:, 0]).mean() < 0.1


def test_intervals_hold_new_rows(rng):
    X = rng.random((3000, 1))
    y = X[:, 0] * (3 + rng.normal(size=3000))
    model = AutoKNNRegressor(cv=3, n_neighbors=20, scale="none").fit(X[:1500], y[:1500])
    for level in (0.5, 0.9):
        lower, upper = model.predict_interval(X[1500:], level).T
        assert np.mean((lower <= y[1500:]) & (y[1500:] <= upper)) == pytest.approx(level, abs=0.05)
    assert_allclose(model.predict_interval([[np.nan]], 0.5), [np.percentile(y[:1500], [25, 75])])
    with pytest.raises(ValueError, match=r"between 0 and 1, such as 0\.9, not 90"):
        model.predict_interval(X, 90)


def test_f1_chooses_a_threshold_for_a_rare_class(rng):
    X = rng.random((400, 1))
    y = np.where(rng.random(400) < 0.35 * X[:, 0] ** 2, 1, 5)
    model = AutoKNNClassifier(scoring="f1", cv=3).fit(X, y)
    threshold = model.best_params_["threshold"]
    assert model.best_params_["threshold_class"] == 1 and threshold < 0.5
    votes = model.explain(X)
    shares = np.bincount(votes["query"], votes["share"] * (votes["label"] == 1))
    assert_array_equal(model.predict(X) == 1, shares >= threshold - 1e-9)


def test_copies_and_groups_stay_on_one_side_of_each_split(rng):
    X, y = rng.random((60, 3)).repeat(3, axis=0), rng.integers(0, 2, 60).repeat(3)
    near, groups = X + rng.normal(0, 1e-6, X.shape), np.arange(60).repeat(3).astype(str)
    assert AutoKNNClassifier().fit(near, y).best_score_ > 0.95
    assert AutoKNNClassifier().fit(X, y).best_score_ < 0.75
    for cv in (3, GroupKFold(3)):
        assert AutoKNNClassifier(cv=cv).fit(near, y, groups=groups).best_score_ < 0.75


def test_the_seed_changes_the_folds_and_the_threads_change_nothing(table):
    def score(**options):
        return AutoKNNRegressor(cv=3, **options).fit(*table).best_score_

    assert score(n_jobs=1) == score(n_jobs=2) != score(random_state=1)


@pytest.mark.parametrize(
    ("size", "error", "message"),
    [
        ([1.5] * 79 + ["tall"], ValueError, 'row 79.*"size".*holds numbers, but "tall"'),
        ([1, np.inf] * 40, ValueError, 'row 1.*"size".*inf is not a finite number'),
    ],
)
def test_a_bad_column_is_refused_and_leaves_no_old_model(table, size, error, message):
    X, y = table
    model = AutoKNNRegressor(cv=2).fit(X, y)
    with pytest.raises(ValueError, match='row 0.*"size".*"large" is not a number'):
        model.predict(X.assign(size="large"))
    with pytest.raises(error, match=message):
        model.fit(X.assign(size=size), y)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_an_identifier_is_left_out_unless_it_is_named_as_a_feature(rng, library):
    X = library(pd.DataFrame({"id": np.arange(200), "noise": rng.random(200)}))
    y = np.arange(200) >= 100
    with pytest.warns(UserWarning, match=r'left out: "id" \(an identifier\)'):
        model = AutoKNNClassifier(cv=3).fit(X, y)
    assert model.best_score_ < 0.65 and model.feature_importances_.tolist() == [0, 1]
    assert AutoKNNClassifier(cv=3, features=["id"]).fit(X, y).best_score_ > 0.95


def test_a_list_has_one_importance_and_ragged_lists_are_left_out(rng, library):
    vectors = rng.random((60, 3))
    X = pd.DataFrame({"tags": [[1.0], [1.0, 2.0]] * 30, "v": list(vectors), "z": rng.random(60)})
    with pytest.warns(UserWarning, match='"tags" .nested'):
        model = AutoKNNRegressor(cv=3).fit(library(X), vectors[:, 2])
    assert model.feature_importances_.shape == (3,) and model.feature_importances_[1] > 0.8


@pytest.mark.parametrize("labels", [["NA", "", " a", "a"], [2**60, 2**60 + 1, 3, -1]])
def test_labels_come_back_exactly(labels):
    X, y = np.arange(4.0).repeat(5)[:, None] / 3, np.repeat(labels, 5)
    model = AutoKNNClassifier(cv=2, n_neighbors=1).fit(X, y)
    assert_array_equal(model.predict(X), y)
    assert_array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], y)


def test_a_feature_may_be_called_y(data):
    X = pd.DataFrame(data[0][:, :2], columns=["x", "y"])
    model = AutoKNNClassifier(cv=2, features=["y"]).fit(X, data[1])
    assert model.feature_importances_.tolist() == [0, 1]


def test_any_setting_can_be_fixed(data):
    X, y, queries = data
    fixed = {"n_neighbors": 7, "metric": "chebyshev", "weights": "distance"}
    voting = {"class_weights": {2: 3.0}, "ties": "lowest", "tied_rows": "first"}
    model = AutoKNNClassifier(cv=2, scale="none", **fixed, **voting).fit(X, y)
    plain = KNeighborsClassifier(**fixed, **voting).fit(X, y)
    assert model.best_params_ == fixed | {"scale": "none"}
    votes, shares = model.explain(queries), np.zeros((len(queries), len(model.classes_)))
    np.add.at(shares, (votes["query"], model.classes_.searchsorted(votes["label"])), votes["share"])
    assert_allclose(shares, plain.predict_proba(queries))
    assert_allclose(model.kneighbors(queries), plain.kneighbors(queries))
    assert_array_equal(model.kneighbors(queries, 2, False), plain.kneighbors(queries, 2, False))

    model = AutoKNNClassifier(cv=2, n_neighbors=[4, 9], threshold=0.2, threshold_class=False)
    chosen = model.fit(X, y == 1).best_params_
    assert chosen["n_neighbors"] in (4, 9) and chosen["threshold_class"] is False
    assert AutoKNNClassifier(cv=2, **chosen).fit(X, y == 1).best_params_ == chosen
    assert AutoKNNRegressor(cv=2, average="median").fit(X, y).best_params_["average"] == "median"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"metric": "manhatan"}, "manhatan"),
        ({"n_neighbors": []}, "n_neighbors is empty"),
        ({"features": ["sise"]}, 'no column "sise"; did you mean "size"'),
        ({"class_weights": {"x": 2}}, "'x' is not among the classes"),
    ],
)
def test_a_bad_setting_is_named(table, settings, message):
    with pytest.raises(ValueError, match=message):
        AutoKNNClassifier(cv=2, **settings).fit(table[0], table[1] > 4)
