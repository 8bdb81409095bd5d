"""`join` gives each left row its nearest right rows, in a frame of the left one's kind."""

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

from knn_rs import join

HOMES = pd.DataFrame({"name": ["Ada", "Ben", "Cy"], "x": [1, None, 50]}, index=[7, 7, 2])
SHOPS = pd.DataFrame({"name": ["East", "West"], "id": [2**60 + 1, 3], "x": [10.0, 0]})


def columns(frame):
    """Each column as a list, with None for a null."""
    lists = nw.from_native(frame).to_dict(as_series=False)
    return {name: [None if pd.isna(it) else it for it in cells] for name, cells in lists.items()}


def places(rng, rows):
    lat, lon = rng.uniform(-80, 80, rows), rng.uniform(-180, 180, rows)
    return pd.DataFrame({"lon": lon, "lat": lat, "country": rng.choice(["NA", "FR", "JP"], rows)})


def test_it_finds_the_nearest_places_of_the_same_country(rng, library):
    left, right = places(rng, 50), places(rng, 200).assign(store=np.arange(200))
    found = join(library(left), library(right), ["lon", "lat"], 2, "haversine", "country")
    assert type(found) is type(library(left))
    angles = haversine_distances(*(np.radians(it[["lat", "lon"]]) for it in (left, right)))
    angles[left.country.to_numpy()[:, None] != right.country.to_numpy()] = np.inf
    found = columns(found)
    assert found["store"] == angles.argsort()[:, :2].ravel().tolist()
    assert found["rank"] == [1, 2] * 50 and found["country"] == found["country_right"]
    assert_allclose(found["distance"], 6371.0088 * np.sort(angles)[:, :2].ravel(), rtol=1e-5)


def test_a_row_with_no_match_or_no_coordinates_stays_with_nulls(library):
    with pytest.warns(UserWarning, match="1 query row.s. have no coordinates"):
        found = join(library(HOMES), library(SHOPS), on="x", k=None, radius=9)
    assert columns(found) == {
        "name": ["Ada", "Ada", "Ben", "Cy"],
        "x": [1, 1, None, 50],
        "name_right": ["West", "East", None, None],
        "id": [3, 2**60 + 1, None, None],
        "x_right": [0, 10, None, None],
        "rank": [1, 2, None, None],
        "distance": [1, 9, None, None],
    }


def test_pandas_keeps_its_index_and_the_frames_may_differ_in_kind():
    found = join(HOMES.fillna(9), pl.from_pandas(SHOPS), on="x")
    assert found.index.tolist() == [7, 7, 2]
    assert found.name_right.tolist() == ["West", "East", "East"]
    found = join(pl.from_pandas(HOMES.dropna()), SHOPS.set_axis([5, 4]), on="x")
    assert found.columns == ["name", "x", "name_right", "id", "x_right", "rank", "distance"]


def test_arrow_tables_may_hold_views_of_text():
    homes = pa.table({"name": pa.array(["Ada", "Ben"], pa.string_view()), "x": [1, 8]})
    shops = pa.table({"name": pa.array(["East", "West"], pa.string_view()), "x": [10, 0]})
    found = columns(join(homes, shops, on="x"))
    assert found["name"] == ["Ada", "Ben"] and found["name_right"] == ["West", "East"]


def test_names_that_are_taken_twice_stay_apart(library):
    right = SHOPS.assign(x_right=0, distance=5)
    found = columns(join(library(HOMES[:1]), library(right), on="x"))
    assert list(found)[4:] == ["x_right_right", "x_right", "distance_right", "rank", "distance"]


def test_an_empty_left_frame_gives_an_empty_result(library):
    found = columns(join(library(HOMES[:0]), library(SHOPS), on="x"))
    assert len(found) == 7 and not any(found.values())


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_it_compares_a_column_of_embeddings(rng, library, dtype):
    queries, rows = rng.random((9, 16)).astype(dtype), rng.random((40, 16)).astype(dtype)
    left = library(pd.DataFrame({"v": [*queries, None]}))
    right = library(pd.DataFrame({"v": list(rows), "n": np.arange(40)}))
    with pytest.warns(UserWarning, match="no coordinates"):
        found = nw.from_native(join(left, right, on="v", metric="cosine"))
    nearest = cdist(queries, rows, "cosine").argmin(axis=1).tolist()
    assert columns(found.select("n"))["n"] == [*nearest, None]


def test_a_column_without_any_list_has_no_coordinates(library):
    right = library(pd.DataFrame({"v": [[1.0, 2.0]]}))
    left = library(pd.DataFrame({"v": [None, [1.0, 2.0]]}))[:1]
    with pytest.warns(UserWarning, match="no coordinates"):
        assert columns(join(left, right, on="v"))["distance"] == [None]
    assert columns(join(left[:0], right, on="v"))["distance"] == []


def test_equal_moments_match_however_they_are_stored(library):
    days = pd.to_datetime(["2020-01-02 00:00", "2020-01-02 09:30"])
    left = library(pd.DataFrame({"x": [1], "day": days[:1]}))
    found = join(left, pd.DataFrame({"x": [5, 1], "day": days}), on="x", by="day")
    assert columns(found)["distance"] == [4]


def test_it_matches_by_text(library):
    left = library(pd.DataFrame({"firm": ["Acme Ltd", "Globx"]}))
    right = library(pd.DataFrame({"firm": ["Globex Inc", "ACME"]}))
    with pytest.warns(UserWarning, match="no known token"):
        assert columns(join(left, right, text="firm"))["firm_right"] == ["ACME", None]
    found = join(left, right, text="firm", trigrams=True)
    assert columns(found)["firm_right"] == ["ACME", "Globex Inc"]


def test_a_scale_keeps_large_numbers_from_deciding():
    left = pd.DataFrame({"pay": [1400], "age": [60]})
    right = pd.DataFrame({"pay": [1000, 2000], "age": [20, 60]})
    assert join(left, right, ["pay", "age"]).age_right.tolist() == [20]
    assert join(left, right, ["pay", "age"], scale="minmax").age_right.tolist() == [60]


@pytest.mark.parametrize(
    ("left", "right", "options", "error", "message"),
    [
        (HOMES, SHOPS, {}, TypeError, "either on or text"),
        (HOMES, SHOPS, {"on": "x", "k": 0}, ValueError, "k must be at least 1"),
        (HOMES, SHOPS, {"on": "x", "radius": -1}, ValueError, "radius"),
        (HOMES, SHOPS, {"on": "id"}, ValueError, "left has no column 'id'"),
        (HOMES, SHOPS, {"on": "name"}, ValueError, 'right, row 0.*"East" is not a number'),
        (SHOPS, HOMES, {"on": "x"}, ValueError, 'right, row 1.*"x".*missing'),
        (
            pd.DataFrame({"v": [[1, 2, 3]]}),
            pd.DataFrame({"v": [[1, 2]]}),
            {"on": "v"},
            ValueError,
            'left: the lists in "v" have 3 number.*2 were expected',
        ),
        (HOMES, SHOPS[:0], {"on": "x"}, ValueError, "right: there are no rows"),
        (HOMES.assign(rank=1), SHOPS, {"on": "x"}, ValueError, "left has a column 'rank'"),
        ([[1]], SHOPS, {"on": "x"}, TypeError, "left must be a data frame"),
    ],
)
def test_bad_input_is_refused_with_its_place(left, right, options, error, message):
    with pytest.raises(error, match=message):
        join(left, right, **options)
