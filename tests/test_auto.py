"""`AutoClassifier`, `AutoRegressor` and `train --auto`, on every form of rows."""

import json
import os
import pickle
import signal
import subprocess
import threading
from pathlib import Path

import mercer
import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mercer import AutoClassifier, AutoRegressor, Preparation
from mercer.onnx import to_onnx
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_matrix
from shell import MERCER, command, reported
from sklearn.base import clone
from sklearn.datasets import dump_svmlight_file, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score

# Its outcome is high at weekends and at high prices, and three rows are of a third class.
SALES = Path(__file__).parents[1] / "crates/mercer-cli/tests/fixtures/sales.csv"


def probabilities(model, path, *flags):
    return reported("predict", model, path, "--probabilities", *flags)["probabilities"]


def sales():
    frame = pd.read_csv(SALES, parse_dates=["day"])
    return frame.drop(columns=["weight", "outcome"]), frame["outcome"], frame["weight"]


def served(model, frame):
    """The outputs of the model's ONNX graph."""
    session = onnxruntime.InferenceSession(to_onnx(model, dtype=float).SerializeToString())
    if isinstance(frame, np.ndarray):
        return session.run(None, {"X": frame})
    if "day" in frame:
        frame = frame.assign(day=(frame["day"] - pd.Timestamp(0)).dt.total_seconds())
    names = session.get_modelmeta().custom_metadata_map
    inputs = {"X": frame[json.loads(names["X"])].to_numpy(float)}
    if "categories" in names:
        inputs["categories"] = frame[json.loads(names["categories"])].fillna("").to_numpy(object)
    return session.run(None, inputs)


def texts(y, seed):
    """Each has one word that gives its label away."""
    random = np.random.default_rng(seed)
    filler = ["the", "a", "film", "plot", "was", "very", "and", "actor", "scene", "NA", "end"]
    return [" ".join([*random.choice(filler, 5), ["dull", "superb"][label]]) for label in y]


def bump(rows=80):
    """Only the second column matters."""
    X = np.random.default_rng(0).normal(size=(rows, 3))
    return X, (abs(X[:, 1]) < 0.7).astype(int)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("auto") / "model"
    flags = ["--weight-column=weight", "--missing=-999", "--seed=3", "--metric=log-loss"]
    report = reported("train", SALES, "--auto", *flags, "-o", path)
    return mercer.load(path), report, probabilities(path, SALES)


def test_it_finds_the_weekday_and_the_price(trained):
    model, report, _ = trained
    assert set(list(model.column_weights_)[:2]) == {"day", "price"}
    assert model.estimate_ == report["held_out"]["score"] < 0.7 * model.constant_guess_
    assert report["warnings"] == [] and model.metric_ == "log-loss"
    week = sales()[0].iloc[[1] * 7].assign(day=pd.date_range("2024-03-04", periods=7), price=10)
    assert list(model.predict(week)) == ["low"] * 5 + ["high"] * 2


@pytest.mark.parametrize("form", [lambda X: X, pl.from_pandas, pa.Table.from_pandas])
def test_python_predicts_as_the_command_does(form, trained):
    assert_array_equal(trained[0].predict_proba(form(sales()[0])), trained[2])


def test_python_fits_as_the_command_does(trained, tmp_path):
    X, y, weights = sales()
    own = AutoClassifier(metric="neg_log_loss", random_state=3, prepare=Preparation(missing="-999"))
    for model in (own, clone(trained[0])):
        assert_array_equal(model.fit(X, y, weights).predict_proba(X), trained[2])
    assert_array_equal(own.feature_importances_, [own.column_weights_[name] for name in X])
    own.save(tmp_path / "model")
    assert_array_equal(probabilities(tmp_path / "model", SALES), trained[2])
    for again in (mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(own))):
        assert again.get_params() == own.get_params() and again.candidates_ == own.candidates_
        assert_array_equal(again.predict_proba(X), trained[2])


def test_onnx_predicts_as_the_command_does(trained):
    X = sales()[0]
    labels, shares = served(trained[0], X)
    assert_allclose(shares, trained[2], atol=1e-9)
    assert_array_equal(labels, trained[0].predict(X))
    with pytest.raises(ValueError, match="float64"):
        to_onnx(trained[0])


def test_onnx_knows_the_calendar():
    random = np.random.default_rng(0)
    days = pd.DataFrame({"day": pd.to_datetime(random.integers(0, 10**9, 90), unit="s")})
    y = days["day"].dt.month + days["day"].dt.hour / 2 + days["day"].dt.day_of_week
    model = mercer.SVR(kernel="linear", prepare=Preparation(scale="learned")).fit(days, y)
    assert list(model.prepared_features_) == ["day", "day (weekday)", "day (month)", "day (hour)"]
    firsts = pd.date_range("1896-01-01", "2104-12-01", freq="MS")
    new = pd.DataFrame({"day": [*firsts, *(firsts - pd.Timedelta("500ms")), pd.NaT]})
    assert_allclose(served(model, new)[0], model.predict(new), rtol=1e-10)


@pytest.mark.parametrize(("link", "undo"), [("logarithm", np.exp), ("root", np.square)])
def test_a_skewed_target_has_intervals_and_exports(link, undo, tmp_path):
    X, random = bump(120)[0], np.random.default_rng(1)
    y = undo(2.5 + X[:, 0] + 0.5 * np.tanh(X[:, 1]) + 0.03 * random.normal(size=120))
    model = AutoRegressor(metric="mae").fit(X, y)
    assert link in model.candidates_[0][0]
    X[::7, 1] = np.nan
    bounds, estimates = model.predict_interval(X, 0.8), model.predict(X)
    assert (bounds[:, 0] <= estimates).all() and (estimates < bounds[:, 1]).all()
    assert_allclose(served(model, X)[0], estimates, rtol=1e-8)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("columns", [["review", "size"], ["review", "title"], ["review"]])
def test_free_text_is_read_alike_everywhere(columns, tmp_path):
    def table(seed):
        y = np.arange(60) % 2
        every = {"review": texts(y, seed), "title": texts(0 * y, seed + 9), "size": y * 0 + seed}
        frame = pd.DataFrame(every | {"size": np.random.default_rng(seed).normal(size=60).round(3)})
        frame.loc[:2, "review"] = ["NA", "superb, cafe\u0301", "dull café"]
        frame[columns].assign(label=y).to_csv(tmp_path / f"{seed}.csv", index=False)
        return frame[columns], y

    (X, y), (new, truth), path = table(0), table(1), tmp_path / "model"
    report = reported(
        "train", tmp_path / "0.csv", "--auto", "--test", tmp_path / "1.csv", "-o", path
    )
    assert report["warnings"] == [] and report["columns"][0]["role"] == "kept"
    model = AutoClassifier().fit(X, y)
    assert (
        report["accuracy"] == pytest.approx(model.score(new, truth)) and report["accuracy"] > 0.95
    )
    assert_array_equal(model.predict_proba(new), probabilities(path, tmp_path / "1.csv"))
    assert type(mercer.load(path)) is AutoClassifier
    scores = [score for _, score in model.candidates_]
    assert scores in (sorted(scores), sorted(scores, reverse=True))
    with pytest.raises(ValueError, match="compares strings"):
        to_onnx(model)


def test_sequences_from_a_list_or_fasta(tmp_path):
    random, y = np.random.default_rng(0), np.arange(40) % 2
    X = ["".join(random.choice(list("ACGT"), 14)) + ["AAAAAA", "CGCGCG"][label] for label in y]
    path = tmp_path / "t.fasta"
    path.write_text("".join(f">s{at} {'ab'[y[at]]}\n{one}\n" for at, one in enumerate(X)))
    assert reported("train", path, "--auto", "--test", path, "-o", tmp_path / "m")["accuracy"] == 1
    for form in (list, pd.Series):
        model = AutoClassifier().fit(form(X), y)
        assert_array_equal(model.predict_proba(form(X)), probabilities(tmp_path / "m", path))
    assert not hasattr(model, "feature_importances_")
    assert model.candidates_[0][0] == model.kernel_


def test_series_of_many_lengths_from_a_list_or_a_file(tmp_path):
    y, path = np.arange(40) % 2, tmp_path / "t.csv"
    X = [np.sin(np.linspace(0, 3 + 6 * y[at], 12 + at // 3)).round(3) for at in range(40)]
    path.write_text("".join(",".join(map(str, [y[at], *X[at]])) + "\n" for at in range(40)))
    assert reported("train", path, "--auto", "--test", path, "-o", tmp_path / "m")["accuracy"] == 1
    model = AutoClassifier().fit(X, y)
    assert_array_equal(model.predict_proba(X), probabilities(tmp_path / "m", path))
    # One broken line does not turn a table into series.
    path.write_text("".join(",".join(["1"] * (12 - (at == 5))) + "\n" for at in range(40)))
    assert "line 6" in command("train", path, "--auto").stderr


@pytest.mark.parametrize("form", ["npy", "svm", "parquet"])
def test_rows_of_numbers_from_any_file(form, tmp_path):
    (X, y), path, flags = bump(), tmp_path / f"t.{form}", []
    X = np.column_stack([np.ones(len(X)), X.round(3)])
    if form == "npy":
        np.save(path, X)
        np.savetxt(tmp_path / "labels", y, "%d")
        flags = ["--labels", tmp_path / "labels"]
    elif form == "svm":
        dump_svmlight_file(X, y, str(path), zero_based=False)
    else:
        pd.DataFrame(X, columns=list("abcd")).assign(label=y).to_parquet(path)
    reported("train", path, "--auto", *flags, "-o", tmp_path / "m")
    expected, loaded = probabilities(tmp_path / "m", path), mercer.load(tmp_path / "m")
    rows = csr_matrix(X) if form == "svm" else X
    for model in (loaded, AutoClassifier().fit(rows, y)):
        assert_array_equal(model.predict_proba(rows), expected)
    assert list(model.feature_importances_ > 0.5) == [False, False, True, False]
    assert_allclose(served(loaded, X[:, 1:] if form == "parquet" else X)[1], expected, atol=1e-9)


def test_wide_bits_get_a_kernel_that_exports(tmp_path):
    random, y = np.random.default_rng(0), np.arange(60) % 2
    X = (random.random((60, 300)) < 0.05).astype(float)
    X[:, :12] = y[:, None]
    model = AutoClassifier().fit(X, y)
    assert model.estimate_ > 0.9 and not X.any(axis=0).all()
    model.save(tmp_path / "model")
    for each in (model, mercer.load(tmp_path / "model")):
        assert each.n_features_in_ == 300
        assert_allclose(served(each, X)[1], model.predict_proba(X), atol=1e-9)


def test_an_outer_cross_validation_is_that_of_scikit_learn(tmp_path):
    (X, y), folds = bump(), np.arange(80) % 2
    frame = pd.DataFrame(X.round(3), columns=list("abc"))
    frame.assign(fold=folds, label=y).to_csv(tmp_path / "t.csv", index=False)
    report = reported(
        "train", tmp_path / "t.csv", "--auto", "--fold-column=fold", "--metric=accuracy"
    )
    splits = [(np.flatnonzero(folds != at), np.flatnonzero(folds == at)) for at in (0, 1)]
    scores = cross_val_score(AutoClassifier(metric="accuracy"), frame, y, cv=splits)
    # The rows' numbers, and so the inner folds, differ.
    assert_allclose(report["cv"]["scores"], scores, atol=0.11)
    assert min(scores) > 0.8


def test_an_identifier_is_left_out_with_a_warning():
    X, y = bump()
    frame = pd.DataFrame({"code": [f"c{at}" for at in range(80)], "x": X[:, 1]})
    with pytest.warns(UserWarning, match="'code' is left out"):
        assert list(AutoClassifier().fit(frame, y).feature_importances_) == [0, 1]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"metric": "r2"}, "for regression"),
        ({"metric": "best"}, "metric must be"),
        ({"prepare": False}, "prepare must be"),
        ({"prepare": Preparation(scale="range")}, "prepare must be"),
    ],
)
def test_a_parameter_that_cannot_be_obeyed_is_an_error(parameters, message):
    with pytest.raises(ValueError, match=message):
        AutoClassifier(**parameters).fit(*bump())


def endless():
    X = np.random.default_rng(0).normal(size=(40_000, 8))
    return X, (X[:, 0] > 0).astype(int)


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_ctrl_c_in_python_keeps_the_best_model_so_far(request):
    # A shell's background job starts with the signal ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    (X, y), model = endless(), AutoClassifier(n_jobs=1)
    # The labels are made just before the search starts.
    labels_of = model._training_labels
    timer = threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT])
    model._training_labels = lambda *given: timer.start() or labels_of(*given)
    with pytest.warns(ConvergenceWarning, match="interruption"):
        model.fit(X, y)
    assert model.score(X[:500], y[:500]) > 0.8


@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_ctrl_c_in_the_shell_saves_the_best_model_so_far(tmp_path):
    X, y = endless()
    np.save(tmp_path / "t.npy", np.column_stack([X, y]))
    line = [*MERCER, "train", "t.npy", "--auto", "--cv=2", "--threads=1", "-o", "model"]
    with subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.PIPE) as child:
        # The task is announced just before the search starts.
        next(note for note in child.stderr if b"classification" in note)
        threading.Timer(0.5, child.send_signal, [signal.SIGINT]).start()
        assert b"interruption" in child.stderr.read()
    assert child.returncode == 0
    assert mercer.load(tmp_path / "model").score(X[:500], y[:500]) > 0.8


def test_a_fine_pattern_in_many_rows_is_fitted_alike_on_any_number_of_threads():
    random = np.random.default_rng(0)
    X = random.random((24_000, 2))
    clean = np.sin(10 * np.pi * X).prod(axis=1) > 0
    y = clean ^ (random.random(len(X)) < 0.05)
    one, three = (
        AutoClassifier(random_state=0, n_jobs=jobs).fit(X[:20_000], y[:20_000]) for jobs in (1, 3)
    )
    assert np.all(one.converged_) and one.score(X[20_000:], clean[20_000:]) > 0.96
    assert_array_equal(one.predict_proba(X[20_000:]), three.predict_proba(X[20_000:]))


def test_a_class_with_no_held_out_row_is_still_predicted():
    X, y = make_blobs(200, 8, centers=100, cluster_std=0.1, random_state=0)
    with pytest.warns(ConvergenceWarning, match="time limit"):
        model = AutoClassifier(time_limit=1e-6).fit(X, y)
    assert model.score(X, y) > 0.95


@pytest.mark.parametrize("rare", [0, 1])
def test_a_class_of_one_row_claims_no_others(rare):
    X = np.random.default_rng(0).normal(size=(5200, 3))
    X[0] += 10
    y = np.where(np.arange(len(X)) == 0, rare, 1 - rare)
    assert AutoClassifier(random_state=0).fit(X, y).score(X, y) > 0.999
