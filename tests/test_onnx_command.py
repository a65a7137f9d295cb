"""`mercer export --format onnx`."""

import json
import os
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose


def mercer(line, status=0, before="", **streams):
    code = f"import sys\n{before}\nfrom mercer.__main__ import main\nsys.exit(main())"
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    result = subprocess.run([sys.executable, "-c", code, *line.split()], **streams)
    assert result.returncode == status, result.stderr
    return result


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X = np.random.default_rng(0).random((40, 2)).astype(np.float32)
    lines = (f"{int(a > b)} 1:{a!r} 2:{b!r}\n" for a, b in X.tolist())
    (tmp_path / "rows").write_text("".join(lines))
    mercer("train rows --scale none -o model")
    return X


def test_the_graph_predicts_as_the_command_does(rows):
    report = json.loads(mercer("export model --format onnx -o model.onnx --json").stdout)
    assert report["model"] == "model.onnx"
    labels, _ = onnxruntime.InferenceSession("model.onnx").run(None, {"X": rows})
    assert labels.tolist() == [int(word) for word in mercer("predict model rows").stdout.split()]


def test_a_libsvm_model_goes_from_pipe_to_pipe(rows):
    text = mercer("export model --format libsvm").stdout
    graph = mercer("export - --format onnx --dtype float64", input=text).stdout
    labels, scores = onnxruntime.InferenceSession(graph).run(None, {"X": rows.astype(float)})
    expected = np.array(mercer("predict model rows --scores").stdout.split(), float)
    assert_allclose(np.c_[labels, scores].ravel(), expected, atol=1e-9)


def test_dates_are_given_float64(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    days = np.arange(1, 29)
    lines = (f"2020-02-{day:02},{np.sin(day / 5)}\n" for day in days)
    (tmp_path / "days.csv").write_text("day,label\n" + "".join(lines))
    mercer("train days.csv -o model")
    result = mercer("export model --format onnx")
    assert b"float64" in result.stderr
    seconds = (np.datetime64("2020-01-31") + days).astype("datetime64[s]").astype(float)
    (values,) = onnxruntime.InferenceSession(result.stdout).run(None, {"X": seconds[:, None]})
    expected = np.array(mercer("predict model days.csv").stdout.split(), float)
    assert_allclose(values, expected, atol=1e-9)


def test_a_failure_leaves_the_file_as_it_was(rows, tmp_path):
    (tmp_path / "old").write_text("old")
    mercer("train rows --kernel dtw -o warping")
    mercer("embed rows --landmarks 3 --save-map map -o features.svm")
    files = set(os.listdir())
    for line, before, message in [
        ("model -o old", "sys.modules['onnx'] = None", 'pip install "mercer[onnx]"'),
        ("warping -o old", "", "error: warping: cannot export the kernel dtw"),
        ("map -o old", "", "a feature map"),
        ("absent -o old", "", "absent: cannot read it"),
        ("model -o model", "", "also an input"),
        ("model -o nowhere/graph", "", "does not exist"),
        ("model --json", "", "cannot both go"),
    ]:
        errors = mercer(f"export {line} --format onnx", 2, before).stderr.decode()
        assert message in errors and errors.count("\n") == 1
    assert set(os.listdir()) == files and (tmp_path / "old").read_text() == "old"


@pytest.mark.skipif(os.name == "nt", reason="it needs a pseudo-terminal")
def test_a_terminal_gets_no_graph(rows):
    ends = os.openpty()
    assert b"with -o" in mercer("export model --format onnx", 2, stdout=ends[1]).stderr
    for end in ends:
        os.close(end)
