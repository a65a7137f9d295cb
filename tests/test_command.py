"""The command that the package installs, and models that pass between it and Python."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import mercer
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import assert_same_scores, blobs, problem
from shell import command, succeeds, write_libsvm


def test_it_loads_no_numerical_package():
    line = [sys.executable, "-X", "importtime", "-m", "mercer", "--version"]
    result = subprocess.run(line, capture_output=True, text=True)
    assert result.stdout.startswith(f"mercer {mercer.__version__}")
    assert "mercer._native" in result.stderr
    assert "numpy" not in result.stderr and "sklearn" not in result.stderr


def test_installed_script_reports_bad_input(tmp_path):
    script = Path(sysconfig.get_path("scripts"), "mercer.exe" if os.name == "nt" else "mercer")
    if not script.exists():
        pytest.skip("the package is not installed")
    result = subprocess.run([script, "train", tmp_path / "absent"], capture_output=True, text=True)
    assert result.returncode == 2
    assert "absent" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("name", "options", "parameters"),
    [
        ("SVC", "--learner svc -c 3", {"C": 3}),
        ("SVC", "--one-against-rest --probability", {"multi_class": "ovr", "probability": True}),
        ("NuSVC", "--learner nu-svc --nu 0.6", {"nu": 0.6}),
        ("SVR", "--learner svr --epsilon 0.3", {"epsilon": 0.3}),
        ("NuSVR", "--learner nu-svr", {}),
        ("OneClassSVM", "--learner one-class", {}),
    ],
)
def test_models_pass_both_ways(name, options, parameters, tmp_path):
    model, X, y = problem(name, **parameters)
    data = write_libsvm(tmp_path / "data", X, y)
    succeeds("train", data, "-o", tmp_path / "theirs", *options.split())
    loaded = mercer.load(tmp_path / "theirs")
    assert type(loaded) is type(model) and parameters.items() <= loaded.get_params().items()
    assert_same_scores(loaded, model.fit(X, y), X)

    model.save(tmp_path / "ours")
    lines = command("predict", tmp_path / "ours", data).stdout.split()
    assert_allclose(np.array(lines, float), model.predict(X), rtol=1e-9)


def test_it_prints_our_text_labels(tmp_path):
    X, y = blobs()
    model = mercer.SVC().fit(X, np.array(["no", "sí"])[y])
    model.save(tmp_path / "model")
    result = command("predict", tmp_path / "model", write_libsvm(tmp_path / "data", X, y))
    assert_array_equal(result.stdout.split(), model.predict(X))


def test_a_frame_as_pandas_reads_it_predicts_as_its_file_does(tmp_path):
    data, model = tmp_path / "codes.csv", tmp_path / "model"
    data.write_text("code,label\n" + "01,a\n02,b\n03,a\n" * 9)
    succeeds("train", data, "--categorical", "code", "-o", model)
    frame, loaded = pd.read_csv(data), mercer.load(model)
    assert loaded.score(frame, frame["label"]) == 1
    with pytest.warns(UserWarning, match="in 27 rows, the column 'code'"):
        loaded.predict(frame.assign(code=7))


@pytest.mark.parametrize("parsed", [[], ["day"]])
def test_dates_in_a_frame_are_those_of_csv(parsed, tmp_path):
    days = pd.date_range("2020-01-01", periods=40, freq="7h")
    data, model = tmp_path / "days.csv", tmp_path / "model"
    pd.DataFrame({"day": days, "label": np.repeat(["early", "late"], 20)}).to_csv(data)
    succeeds("train", data, "-o", model)
    scores = command("predict", model, data, "--scores").stdout.split()[1::2]
    found = mercer.load(model).decision_function(pd.read_csv(data, parse_dates=parsed))
    assert_array_equal(found, np.array(scores, float))


@pytest.mark.parametrize("part", ["date", "array"])
def test_dates_in_a_frame_are_those_of_parquet(part, tmp_path):
    days = getattr(pd.date_range("2020-01-01", periods=40), part)
    frame = pd.DataFrame({"day": days, "label": np.repeat(["early", "late"], 20)})
    data, model = tmp_path / "days.parquet", tmp_path / "model"
    frame.to_parquet(data)
    succeeds("train", data, "-o", model)
    assert mercer.load(model).score(frame, frame["label"]) == 1


def test_a_frames_names_may_differ_as_a_files_do(tmp_path):
    data, model = tmp_path / "t.csv", tmp_path / "model"
    data.write_text("body_mass,label\n1,a\n2,a\n8,b\n9,b\n")
    succeeds("train", data, "-o", model)
    loaded = mercer.load(model)
    assert_array_equal(loaded.predict({"other": [9, 1], "Body Mass": [1, 9]}), ["a", "b"])
    with pytest.raises(ValueError, match="no column"):
        loaded.predict({"BodyMass": [9, 1], "Body Mass": [1, 9]})


def test_numbers_in_parquet_are_not_dates(tmp_path):
    data, new, model = tmp_path / "t.csv", tmp_path / "new.parquet", tmp_path / "model"
    data.write_text("day,label\n2024-01-10,a\n2024-01-12,a\n2024-01-14,b\n")
    succeeds("train", data, "-o", model)
    pd.DataFrame({"day": [45323]}).to_parquet(new)
    assert "where a date such as" in command("predict", model, new).stderr


def test_the_commands_words_for_a_missing_value_hold_in_python(tmp_path):
    data, model = tmp_path / "t.csv", tmp_path / "model"
    rows = "1.5,3,C,2020-01-01,a\n-999,4,S,2020-01-05,b\n2.5,-999,Q,1900-01-01,b\n"
    data.write_text("size,age,port,day,label\n" + rows * 3)
    words = ["--missing=-999", "--missing=S", "--missing=1900-01-01"]
    for ignored in ("", "port,day"):
        flags = ["--ignore", ignored] if ignored else []
        succeeds("train", data, *words, *flags, "-o", model)
        scores = np.array(command("predict", model, data, "--scores").stdout.split()[1::2], float)
        frame = pd.read_csv(data, parse_dates=["day"])
        forms = [frame, frame.convert_dtypes(), pd.read_csv(data, dtype=str)]
        for X in [*forms, frame[["size", "age"]].to_numpy()] if ignored else forms:
            assert_allclose(mercer.load(model).decision_function(X), scores, rtol=1e-12)


@pytest.mark.parametrize("day", [45323, 202401.0, "45323"])
def test_numbers_in_a_frame_are_not_dates(day, tmp_path):
    data, model = tmp_path / "t.csv", tmp_path / "model"
    data.write_text("day,label\n2024-01-10,a\n2024-01-12,a\n2024-01-14,b\n")
    succeeds("train", data, "-o", model)
    with pytest.raises(ValueError, match=r'row 1: column "day" has "\d+", where a date such as'):
        mercer.load(model).predict({"day": [None, day]})
