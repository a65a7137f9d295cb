"""`mercer explain`, beside the same model in Python."""

import io

import mercer
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from problems import blobs
from shell import command, reported, succeeds, write_libsvm


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    directory, (X, y) = tmp_path_factory.mktemp("explain"), blobs(60, classes=3)
    frame = pd.DataFrame(
        {"name": [f"n{row}" for row in range(60)], "score": X[:, 0], "=b": X[:, 1]}
    )
    frame["kind"] = np.where(X[:, 2] > 0, "up\x1b[0m", "down")
    frame["day"] = [f"2024-03-{1 + row % 28:02}" for row in range(60)]
    frame["label"] = np.array(["ant", "bee", "cat"])[y]
    model, data, background = (directory / name for name in ("model", "data.csv", "some.csv"))
    frame.to_csv(data, index=False)
    frame[10:20].drop(columns=["name", "label"]).to_csv(background, index=False)
    succeeds("train", data, "--id", "name", "-o", model)
    return model, data, background, frame


def test_the_table_holds_pythons_values(files):
    model, data, background, frame = files
    flags = ["--background", background, "--rows", "7,2-3,2", "--id", "name", "-o", "-"]
    result = command("explain", model, data, *flags)
    table = pd.read_csv(io.StringIO(result.stdout))
    assert list(table) == ["name", "output", "score", "'=b", "kind", "day", "base_value", "score_"]
    assert list(table["name"][::3]) == ["n6", "n1", "n2"]
    assert list(table["output"][:3]) == ["ant", "bee", "cat"]
    found = mercer.explain(mercer.load(model), frame.iloc[[6, 1, 2]], frame[10:20])
    assert_allclose(table.iloc[:, 2:6], found.values[:, 1:5].transpose(0, 2, 1).reshape(9, 4))
    assert_allclose(table.iloc[:, 2:7].sum(axis=1), table["score_"])
    assert "the 10 given rows" in result.stderr


def test_the_text_shows_the_predicted_class(files):
    model, data, _, frame = files
    row = frame["kind"].str.startswith("up").idxmax()
    text = command("explain", model, data, "--rows", row + 1).stdout
    loaded = mercer.load(model)
    predicted, found = loaded.predict(frame)[row], mercer.explain(loaded, frame[row : row + 1])
    assert f"row {row + 1}: predicted {predicted}" in text and f"score for {predicted}" in text
    assert f"day = {frame['day'][row]}" in text and "kind = up\\u{1b}[0m" in text
    assert f"training rows for: {found.rows_for(0)[0][0] + 1} (+" in text
    assert found.background in text and "exact" in text
    pairs = command("explain", model, data, "--raw").stdout
    assert pairs.count("predicted") == 3 and pairs.count(" vs ") == 6


def test_a_libsvm_model_that_is_sampled(tmp_path):
    X, y = blobs(50, features=18)
    data, model, table = (
        write_libsvm(tmp_path / "data", X, y),
        tmp_path / "model",
        tmp_path / "out.tsv",
    )
    succeeds("svm-train", "-t", "1", data, model)
    report = reported("explain", model, data, "--rows", "1-2")
    assert report["feature_names"][0] == "feature1" and not report["exact"]
    total = np.sum(report["values"], axis=1) + report["base_values"]
    predicted = reported("predict", model, data, "--scores")
    assert_allclose(total, np.ravel(predicted["scores"])[:2])
    assert "standard errors of up to" in command("explain", model, data, "-o", table).stdout
    errors = pd.read_csv(table, sep="\t")["standard_error"]
    assert_allclose(errors[:2], np.max(report["standard_errors"], axis=1))


def test_strings_show_their_heaviest_training_rows(tmp_path):
    data, model = tmp_path / "data.tsv", tmp_path / "model"
    data.write_text("1\tAAAAC\n1\tAAACA\n0\tGGGTG\n0\tGTGGG\n")
    succeeds("train", data, "--kernel", "edit", "-o", model)
    supporting, against = command("explain", model, data, "--rows", "1").stdout.split("against")
    assert "AAACA" in supporting and "GGGTG" in against


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        (["--rows", "61"], "asks for row 61, but the last is 60"),
        (["--rows", "0"], "a row's number from 1"),
        (["--permutations", "0"], "permutations must be"),
        (["--background", __file__], "test_explain_command.py"),
        (["--json", "-o", "-"], "cannot both"),
    ],
)
def test_bad_flags_are_refused(files, flags, problem):
    result = command("explain", *files[:2], *flags)
    assert result.returncode == 2 and problem in result.stderr and not result.stdout


def test_rows_for_the_first_class_lower_the_score(tmp_path):
    data, model = tmp_path / "data.csv", tmp_path / "model"
    data.write_text("x,kind\n0,a\n1,a\n5,b\n6,b\n")
    succeeds("train", data, "--label", "kind", "-o", model)
    text = command("explain", model, data, "--rows", 1).stdout
    assert "predicted a" in text and "training rows for: 2 (-" in text
    refused = command("explain", model, data, "-o", tmp_path / "values.npy")
    assert ".csv or .tsv" in refused.stderr and not (tmp_path / "values.npy").exists()


def test_targets_in_different_units_count_alike(tmp_path):
    data, model = tmp_path / "data.csv", tmp_path / "model"
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["u", "v"])
    rows.assign(rate=0.01 * rows.u, price=1e4 * rows.v).to_csv(data, index=False)
    options = "--learner", "ridge", "--kernel", "linear", "--label", "rate,price"
    succeeds("train", data, *options, "-o", model)
    report = reported("explain", model, data)
    assert_allclose(report["importances"], [0.5, 0.5], atol=0.02)
