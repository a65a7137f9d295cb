"""One awkward table through the command, Python and ONNX, against a reading by hand.

`command_line/awkward.rs` holds Rust to the command's result on the same file.
"""

import json
from pathlib import Path

import mercer
import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mercer.onnx import to_onnx
from numpy.testing import assert_allclose, assert_array_equal
from shell import command, succeeds
from sklearn.base import clone
from sklearn.svm import SVC

TABLE = Path(__file__).parents[1] / "crates/mercer-cli/tests/fixtures/awkward.csv"
MISSING = ["-999", "unknown", "1900-01-01"]
FLAGS = [*(f"--missing={word}" for word in MISSING), "--not-missing=NA", "--categorical=zip"]
DAYS = ["2024-01-31", "2024-02-01 10:00", None, None, "2024-03-31", "2024-04-05"]
NUMBERS = {
    "Income (€)": [148140, np.nan, 52000.5, 1200.25, np.nan, 98000],
    "age": [31, np.nan, 47, np.nan, 62, 25],
    "joined": [pd.Timestamp(day, tz="UTC").timestamp() if day else np.nan for day in DAYS],
    "member": [1, 0, 1, np.nan, 0, 1],
}
CATEGORIES = {"town": "OOCC--", "region": "NE-NE-", "zip": "010212"}


def text():
    return pd.read_csv(TABLE, dtype=str, keep_default_na=False)


def scores_of_command(model, path):
    return np.array(command("predict", model, path, "--scores").stdout.split()[1::2], float)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("awkward") / "model"
    succeeds("train", TABLE, *FLAGS, "-o", path)
    return mercer.load(path), scores_of_command(path, TABLE)


def test_the_command_reads_it_as_a_person_would(trained):
    numbers = pd.DataFrame(NUMBERS)
    numbers = ((numbers - numbers.mean()) / numbers.std(ddof=0)).fillna(0)
    flags = pd.get_dummies(pd.DataFrame({name: list(all) for name, all in CATEGORIES.items()}))
    X = np.hstack([numbers, flags]).astype(float)
    assert_allclose(trained[1], SVC(tol=1e-9).fit(X, text()["label"]).decision_function(X), 1e-5)


@pytest.mark.parametrize(
    "form",
    [
        text,
        lambda: pd.read_csv(TABLE, keep_default_na=False, na_values=["", "NaN"]),
        lambda: text().astype("category"),
        lambda: text().assign(age=np.array([31, -999, 47, None, 62.0, "25"], object)),
        lambda: text().to_numpy(object),
        lambda: text().drop(columns="label").to_numpy().tolist(),
        lambda: text().rename(columns=str.upper).to_dict("list"),
        lambda: pl.read_csv(TABLE),
        lambda: pa.Table.from_pandas(text()),
    ],
)
@pytest.mark.filterwarnings("error")
def test_python_predicts_the_same(form, trained):
    assert_array_equal(trained[0].decision_function(form()), trained[1])


def test_python_fits_the_same_for_the_command_to_use(trained, tmp_path):
    options = mercer.Preparation(categorical="zip", missing=MISSING, not_missing="NA")
    X, y = text().drop(columns="label"), text()["label"]
    for model in (mercer.SVC(prepare=options), clone(trained[0])):
        model.fit(X, y).save(tmp_path / "model")
        assert_array_equal(scores_of_command(tmp_path / "model", TABLE), trained[1])


def test_onnx_predicts_the_same(trained):
    session = onnxruntime.InferenceSession(to_onnx(trained[0], dtype=float).SerializeToString())
    names = {
        key: json.loads(all) for key, all in session.get_modelmeta().custom_metadata_map.items()
    }
    # A graph takes numbers as numbers, with their missing codes, and categories as written.
    numbers = pd.DataFrame(NUMBERS)
    numbers.loc[4, "Income (€)"] = numbers.loc[1, "age"] = -999
    numbers.loc[3, "joined"] = pd.Timestamp("1900-01-01", tz="UTC").timestamp()
    inputs = {
        "X": numbers[names["X"]].to_numpy(),
        "categories": text()[names["categories"]].to_numpy(object),
    }
    assert_allclose(session.run(["scores"], inputs)[0], trained[1], rtol=1e-10)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_duration_is_the_same_in_any_unit_and_an_index_is_no_label(unit, tmp_path):
    took = pd.to_timedelta([10, 12, 14, 16], "s").as_unit("ns")
    frame = pd.DataFrame({"took": took, "kind": list("aabb")}, index=[7, 3, 9, 1])
    frame.to_parquet(tmp_path / "t.parquet")
    model, new = tmp_path / "model", frame.assign(took=took.as_unit(unit))
    succeeds("train", tmp_path / "t.parquet", "--kernel", "linear", "-c", "inf", "-o", model)
    new.to_parquet(tmp_path / "new.parquet")
    assert_allclose(scores_of_command(model, tmp_path / "new.parquet"), [-3, -1, 1, 3], 1e-6)
    for X in (new, new.astype(object), pl.from_pandas(new), pa.Table.from_pandas(new)):
        assert_allclose(mercer.load(model).decision_function(X), [-3, -1, 1, 3], 1e-6)


@pytest.mark.parametrize(
    ("cells", "suffix"),
    [
        (pd.period_range("2020-01", periods=6, freq="M"), "parquet"),
        (pd.to_timedelta([1, 2, 30, 1, 2, 30], unit="h"), "csv"),
        (pd.to_datetime([1, 2, 9, 1, 2, 9], unit="h").time, "csv"),
    ],
)
def test_a_frame_predicts_as_the_file_that_lost_its_type(cells, suffix, tmp_path):
    frame = pd.DataFrame({"when": cells, "label": list("aabaab")})
    path, model = tmp_path / f"t.{suffix}", tmp_path / "model"
    getattr(frame, f"to_{suffix}")(path, index=False)
    succeeds("train", path, "-o", model)
    found = mercer.load(model).decision_function(frame)
    assert_allclose(found, scores_of_command(model, path))


def test_periods_are_dates_in_arrow_too():
    frame = pd.DataFrame({"month": pd.period_range("1970-01", periods=2, freq="M")})
    features = mercer.ExplicitFeatures("linear", prepare=mercer.Preparation(scale="none"))
    for table in (frame, pa.Table.from_pandas(frame), pl.from_pandas(frame)):
        assert_array_equal(features.fit_transform(table), [[0], [31 * 86400]])


def test_a_clone_knows_the_numerals_that_parquet_calls_text(tmp_path):
    frame = pd.DataFrame({"size": ["1,500.5", "n.a.", "20"] * 2, "label": list("abbabb")})
    frame.to_parquet(tmp_path / "t.parquet")
    succeeds("train", tmp_path / "t.parquet", "-o", tmp_path / "model")
    loaded = mercer.load(tmp_path / "model")
    again = clone(loaded).fit(frame, frame["label"])
    assert_array_equal(again.decision_function(frame), loaded.decision_function(frame))
