"""The command and the package choose the same settings, give the same answers, and share files."""

import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

import knn_rs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def printed(run):
    return pd.read_csv(io.StringIO(run.stdout), float_precision="round_trip")


def as_pandas(frame):
    return nw.from_native(frame).to_pandas()


def visits(rng, rows):
    """Columns of every kind, with an identifier whose rows must stay together in a split."""
    patient = rng.integers(0, rows // 3, rows)
    table = pd.DataFrame(
        {
            "patient_id": 2**60 + patient,
            "age": np.where(rng.random(rows) < 0.1, np.nan, 20.0 + patient % 50),
            "region": pd.Series(rng.choice(["NA", "EU", "APAC"], rows)).mask(patient % 9 == 0),
            "plan": pd.Categorical(rng.choice(["basic", "full"], rows)),
            "smokes": rng.random(rows) < 0.4,
            "day": pd.date_range("2020-01-01", periods=rows),
            "note": [f"visit number {row}" for row in range(rows)],
            "scan": list(rng.random((rows, 3))),
        }
    )
    scan = np.stack(table.scan)[:, 0]
    cost = 4 * scan + 2 * table.smokes + (table.region == "NA") + rng.normal(0, 0.3, rows)
    return table, cost


@pytest.mark.parametrize("storage", ["parquet", "csv"])
@pytest.mark.parametrize("task", ["classify", "regress"])
def test_a_frame_is_fitted_as_its_file_is_and_the_models_cross(rng, knn, library, task, storage):
    (X, y), (queries, _) = visits(rng, 150), visits(rng, 30)
    y = np.where(y > 3, "dear", "cheap") if task == "classify" else y.to_numpy()
    for name, table in (("train", X.assign(y=y)), ("new", queries)):
        if storage == "csv":
            table = table.assign(scan=table.scan.map(np.ndarray.tolist))
        getattr(table, f"to_{storage}")(f"{name}.{storage}", index=False)
    X, queries = library(X), library(queries)
    tuned = json.loads(knn(f"tune train.{storage} --folds 3 --json --out command.knn").stdout)
    assert "patient_id" in tuned["split"]
    estimator = knn_rs.AutoKNNClassifier if task == "classify" else knn_rs.AutoKNNRegressor
    model = estimator(cv=3).fit(X, y)
    best = tuned["best"] | {"n_neighbors": tuned["best"]["k"]}
    assert model.best_params_ == {name: best[name] for name in model.best_params_}
    assert abs(model.best_score_) == pytest.approx(best["score"], rel=1e-12)

    model.save("python.knn")
    loaded = knn_rs.load("command.knn")
    assert loaded.settings == model.best_params_
    flags = "--proba" if task == "classify" else "--interval 0.8"
    expected = printed(knn(f"predict command.knn new.{storage} {flags}"))
    crossed = printed(knn(f"predict python.knn new.{storage} {flags}"))
    pd.testing.assert_frame_equal(crossed, expected)
    reasons = printed(knn(f"predict command.knn new.{storage} --explain"))
    for ours in (model, loaded, pickle.loads(pickle.dumps(loaded))):
        assert ours.predict(queries).tolist() == pytest.approx(expected.prediction.tolist())
        if task == "classify":
            assert_allclose(ours.predict_proba(queries), expected.iloc[:, 1:])
        else:
            assert_allclose(ours.predict_interval(queries, 0.8), expected[["lower", "upper"]])
        explained = ours.explain(queries)
        assert type(explained) is type(queries)
        pd.testing.assert_frame_equal(as_pandas(explained), reasons, check_like=True)


def test_the_warnings_about_queries_are_the_commands(rng, knn, library):
    X = pd.DataFrame({"size": rng.random(40), "town": ["Ayr", "Bath"] * 20})
    queries = pd.DataFrame({"size": [0.5, 900, None], "town": ["Deal", "Ayr", "Ayr"]})
    model = knn_rs.AutoKNNRegressor(cv=2).fit(library(X), rng.random(40))
    model.save("model.knn")
    queries.to_parquet("X")
    lines = knn("predict model.knn X").stderr.splitlines()
    expected = [line.removeprefix("warning: ") for line in lines if line.startswith("warning")]
    with pytest.warns(UserWarning) as caught:
        model.predict(library(queries))
    assert [str(warning.message) for warning in caught] == expected
    assert len(expected) == 4 and {warning.filename for warning in caught} == {__file__}


@pytest.mark.parametrize(("scale", "precision"), [(1, "f32"), (1e-25, "f64")])
def test_single_precision_is_kept_unless_the_rows_are_too_close(rng, knn, scale, precision):
    X, y = (rng.random((40, 2)) * scale).astype(np.float32), rng.random(40)
    np.save("X.npy", X)
    model = knn_rs.AutoKNNRegressor(cv=2, metric="euclidean").fit(X, y)
    model.save("model.knn")
    assert precision in knn("info model.knn").stdout
    assert_allclose(printed(knn("predict model.knn X.npy")).prediction, model.predict(X))


def test_a_saved_model_matches_columns_by_name_and_may_have_no_answer(knn, library):
    Path("train.csv").write_text("x,z,kind,size\n0,0,,1\n1,0,a,1\n2,1,a,1\n8,1,b,2\n")
    knn("fit train.csv --label kind,size --radius 1.5 --scale none --out model.knn")
    model = knn_rs.load("model.knn")
    queries = library(pd.DataFrame({"other": ["p", "q"], "z": [1, 1], "x": [8.5, 5]}))
    assert model.predict(queries).tolist() == [["b", 2], [None, None]]
    assert_array_equal(model.predict_proba(queries)[1], [[0, 1], [np.nan, np.nan]])
    explained = as_pandas(model.explain(queries))
    assert explained[["query", "row", "label_kind"]].to_numpy().tolist() == [[0, 3, "b"]]
    assert model.predict([[8.5, 1]]).tolist() == [["b", 2]]
    with pytest.raises(ValueError, match='no column "z"'):
        model.predict(pd.DataFrame({"x": [1]}))


def test_a_saved_model_of_text_or_of_sparse_rows_answers(knn, library):
    Path("mail.csv").write_text("body,kind\nwin cash now,spam\nlunch at noon,ham\n")
    knn("fit mail.csv --header --text body --k 1 --out text.knn")
    queries = library(pd.DataFrame({"body": ["cash prize", "noon", "zzz"]}))
    assert knn_rs.load("text.knn").predict(queries).tolist() == ["spam", "ham", None]
    Path("rows.svm").write_text("1 1:1 2:1\n0 3:1\n")
    knn("fit rows.svm --k 1 --out sparse.knn")
    rows = csr_array([[0, 1.0, 1, 0], [0, 0, 0, 1]])
    assert knn_rs.load("sparse.knn").predict(rows).tolist() == [1, 0]
    knn_rs.AutoKNNClassifier(cv=2).fit(rows[[0, 1] * 3], ["a", "b"] * 3).save("python.knn")
    assert printed(knn("predict python.knn rows.svm")).prediction.tolist() == ["a", "b"]


def test_a_saved_lookup_joins_as_the_command_searches(knn, library):
    Path("shops.csv").write_text("name,land,x\nEast,NA,10\nWest,NA,0\nNord,FR,2\n")
    homes = pd.DataFrame({"name": ["Ada", "Ben", "Cy"], "land": ["NA", "DE", "FR"], "x": [1, 8, 9]})
    knn("index shops.csv --keep name --by land --out shops.knn")
    lookup = knn_rs.load("shops.knn")
    found = as_pandas(lookup.search(library(homes), k=2))
    assert len(lookup) == 3 and found.name.tolist() == ["Ada", "Ada", "Ben", "Cy"]
    homes.to_csv("homes.csv", index=False)
    expected = printed(knn("search shops.knn homes.csv --k 2"))
    ours = found.dropna()[["name", "name_right", "row", "rank", "distance"]]
    theirs = expected[["query_name", "name", "row", "rank", "distance"]]
    assert ours.to_numpy().tolist() == theirs.to_numpy().tolist()


def test_indexes_are_loaded_with_numpy_alone(rng, knn):
    np.save("rows.npy", rng.random((9, 2)))
    knn("index rows.npy --out index.knn")
    knn_rs.DynamicIndex(2).save("dynamic.knn")
    code = """if True:
        import sys, knn_rs
        assert type(knn_rs.load("index.knn")) is knn_rs.Index
        assert type(knn_rs.load("dynamic.knn")) is knn_rs.DynamicIndex
        assert not {"narwhals", "scipy", "sklearn"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", code], check=True)


def test_what_cannot_be_loaded_or_saved_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        knn_rs.load(tmp_path / "absent")
    with pytest.raises(ValueError, match=Path(__file__).name):
        knn_rs.load(__file__)
    released = Path(__file__).parent / "pickles/0.2.0/auto-classifier-array.pickle"
    with pytest.raises(ValueError, match="Fit it again"):
        pickle.loads(released.read_bytes()).save(tmp_path / "model.knn")
