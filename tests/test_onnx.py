"""Exported graphs, run by ONNX Runtime, against Mercer's own results."""

import json
import os
from pathlib import Path

import mercer
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from mercer.onnx import to_onnx
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_matrix
from shell import succeeds
from sklearn import preprocessing
from sklearn.base import clone, is_regressor
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process.kernels import DotProduct, Matern, WhiteKernel
from sklearn.pipeline import make_pipeline

pytestmark = pytest.mark.filterwarnings("ignore::mercer.IndefiniteKernelWarning")

RNG = np.random.default_rng(0)
X, NEW = RNG.random((120, 4)), RNG.random((300, 4))
X[0] = NEW[0] = X[1, :2] = NEW[1, :2] = 0
VALUES = X[:, 0] * X[:, 1] + X[:, 2]
# With this much noise, votes often tie.
CLASSES = np.array(["é", "b", "007", "d"])[(X[:, 0] * 2.9 + RNG.random(120) * 3).astype(int) % 4]


def run(exported, **inputs):
    onnx.checker.check_model(exported, full_check=True)
    return onnxruntime.InferenceSession(exported.SerializeToString()).run(None, inputs)


def assert_same(model, new=NEW, **inputs):
    results = run(to_onnx(model, dtype=np.float64), **(inputs or {"X": np.asarray(new)}))
    if is_regressor(model):
        assert len(results) == 1
        expected = model.predict(new)
    else:
        assert results[0].tolist() == model.predict(new).tolist()
        has_probabilities = hasattr(model, "predict_proba")
        expected = (model.predict_proba if has_probabilities else model.decision_function)(new)
    assert_allclose(results[-1], expected, rtol=1e-10, atol=1e-10, strict=True)


def train(tmp_path, data, *options):
    succeeds("train", data, "-o", tmp_path / "model", *options)
    return mercer.load(tmp_path / "model")


@pytest.mark.parametrize(
    "kernel",
    [
        *["linear", "poly", "rbf", "sigmoid", "laplacian", "chi2", "cosine", "tanimoto"],
        *["minmax", "normalize(minmax + linear)"],
        *["matern(nu=0.5)", "matern(nu=1.5, gamma=900)", "normalize(matern + linear)"],
        "rbf(lengths=[1, 2, 3, 0.5]) + normalize(laplacian(lengths=[2, 0.3]))[3, 1]",
        "0.1 * linear",
        "poly(degree=5, coef0=-1) / 7 + poly(degree=0)",
        "(linear + 1)^3 * rbf - exp(cosine) / 3",
        "normalize(exp(0.3 * tanimoto) * (poly + chi2)^2 + normalize(linear[1, 0]) + sigmoid)",
        "normalize(cosine[0, 1])",
        "rbf[3, 0] + (laplacian[1] * linear)[2, 1]",
    ],
)
def test_kernels(kernel):
    assert_same(mercer.SVR(kernel=kernel, C=0.3).fit(X, VALUES))


@pytest.mark.parametrize(
    "kernel",
    [None, "matern(nu=1.5) + linear[2]", Matern([1, 2, 3, 4]) * DotProduct() + WhiteKernel()],
)
def test_a_gaussian_process_exports_its_mean(kernel):
    noisy = np.c_[VALUES, X[:, 3]] + 0.1 * np.random.default_rng(1).normal(size=(len(X), 2))
    for labels in (noisy, noisy[:, 0], noisy[:, :1]):
        assert_same(mercer.GaussianProcessRegressor(kernel).fit(X, labels))


@pytest.mark.parametrize("y", [CLASSES, CLASSES == "b"], ids=["four", "two"])
@pytest.mark.parametrize(
    "model",
    [
        mercer.SVC(C=30),
        mercer.SVC(C=30, break_ties=True),
        mercer.SVC(decision_function_shape="ovo", kernel="linear"),
        mercer.SVC(multi_class="ovr"),
        mercer.SVC(probability=True, random_state=0),
        mercer.SVC(probability=True, random_state=0, multi_class="ovr"),
        mercer.NuSVC(nu=0.2),
        mercer.LinearSVC(),
        mercer.LandmarkClassifier(n_landmarks=20, random_state=0),
        mercer.LandmarkClassifier("laplacian", n_landmarks=20, loss="logistic", random_state=0),
        mercer.KernelPerceptron("rbf", variant="averaged", random_state=0),
        mercer.KernelPerceptron("poly", variant="margin", random_state=0),
        mercer.KernelPerceptron("linear", variant="plain", random_state=0),
        mercer.AveragingClassifier("rbf"),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_classifiers(model, y):
    assert_same(clone(model).fit(X, y))


@pytest.mark.parametrize(
    "model",
    [
        mercer.NuSVR(),
        mercer.SVR(epsilon=100),
        mercer.LinearSVR(),
        mercer.LandmarkRegressor(n_landmarks=20, random_state=0),
        mercer.OneClassSVM(nu=0.2),
    ],
    ids=repr,
)
def test_other_learners(model):
    assert_same(clone(model).fit(csr_matrix(X), VALUES), np.vstack([NEW, X]))


def test_a_tie_goes_to_the_earlier_class_and_zero_to_the_later():
    model = mercer.SVC(C=30).fit(X, CLASSES)
    votes = np.sort(model.decision_function(NEW).round(), axis=1)
    assert (votes[:, -1] == votes[:, -2]).sum() > 5
    assert_same(model)
    model = mercer.SVC(kernel="linear").fit([[-1.0], [1.0]], [3, 7])
    label, score = run(to_onnx(model), X=np.zeros((1, 1), np.float32))
    assert (label.tolist(), score.tolist()) == ([7], [0.0])


def test_a_class_without_weight_has_no_probability():
    model = mercer.SVC(probability=True, random_state=0)
    assert_same(model.fit(X, CLASSES, sample_weight=CLASSES != "b"))


@pytest.mark.parametrize("apart", [0, 1e7])
def test_distances_do_not_cancel(apart):
    def moved(rows):
        return rows + 1e8 + apart * (np.arange(len(rows)) % 2)[:, None]

    model = mercer.SVR(gamma=2).fit(moved(X), VALUES)
    differences = moved(NEW)[:, None] - model.support_vectors_
    expected = np.exp(-2 * (differences**2).sum(axis=2)) @ model.dual_coef_[0] + model.intercept_
    assert_allclose(run(to_onnx(model, dtype=float), X=moved(NEW))[0], expected, atol=1e-10)


@pytest.mark.parametrize("rows", [0, 1, 300])
def test_float32_is_the_default(rows):
    model = mercer.SVC(kernel="rbf + laplacian", probability=True).fit(X, CLASSES)
    new = NEW.astype(np.float32)
    labels, probabilities = run(to_onnx(model), X=new[:rows])
    assert_array_equal(labels, model.predict(new)[:rows])
    expected = model.predict_proba(new)[:rows].astype(np.float32)
    assert_allclose(probabilities, expected, rtol=2e-7, strict=True)


@pytest.mark.parametrize(
    "scaler",
    [
        preprocessing.StandardScaler(),
        preprocessing.StandardScaler(with_mean=False),
        preprocessing.StandardScaler(with_std=False),
        preprocessing.MinMaxScaler((-1, 2), clip=True),
        preprocessing.MaxAbsScaler(),
        preprocessing.RobustScaler(),
        preprocessing.RobustScaler(with_centering=False),
        *map(preprocessing.Normalizer, ["l1", "l2", "max"]),
        make_pipeline(preprocessing.Normalizer(), "passthrough", preprocessing.MinMaxScaler()),
    ],
    ids=repr,
)
def test_pipelines(scaler):
    model = make_pipeline(clone(scaler), mercer.SVC(kernel="rbf + linear")).fit(X, CLASSES)
    assert_same(model, NEW * [3, -3, 1, 1])


@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize("names", [None, list("kabcd")])
def test_a_scaler_passes_on_columns_that_the_preparation_leaves_out(names, output):
    rows, new = (np.c_[np.ones(len(each)), each] for each in (X, NEW))
    if names:
        rows, new = (pd.DataFrame(each, columns=names) for each in (rows, new))
    scaler = preprocessing.MinMaxScaler().set_output(transform=output)
    assert_same(make_pipeline(scaler, mercer.SVC(prepare=True)).fit(rows, CLASSES), new)


def test_a_search_exports_its_best_model():
    assert_same(mercer.GridSearchCV(mercer.SVC(), {"C": [1, 10]}, cv=3).fit(X, CLASSES))


@pytest.mark.parametrize("kernel", ["rbf", "rbf[d, a] + linear[2]"])
def test_named_columns(kernel):
    frame, new = (pd.DataFrame(rows, columns=list("abcd")) for rows in (X, NEW))
    model = mercer.SVC(kernel=kernel).fit(frame, CLASSES)
    names = json.loads(to_onnx(model).metadata_props[0].value)
    assert names == list("abcd" if kernel == "rbf" else "acd")
    assert_same(model, new, X=new[names].to_numpy())
    scaler = preprocessing.StandardScaler().set_output(transform="pandas")
    assert_same(make_pipeline(scaler, mercer.SVC(kernel=kernel)).fit(frame, CLASSES), new)


@pytest.mark.parametrize("scaling", ["standard", "range"])
@pytest.mark.parametrize("learner", ["svc", "linear", "landmark"])
def test_the_commands_scaling(tmp_path, scaling, learner):
    lines = (f"{int(x[0] > x[1])} 1:{9 * x[0]} 2:{x[1]} 4:{x[2] + 5}\n" for x in X)
    (tmp_path / "rows").write_text("".join(lines))
    assert_same(train(tmp_path, tmp_path / "rows", "--scale", scaling, "--learner", learner))


def assert_same_on_table(model, frame):
    inputs = {entry.key: frame[json.loads(entry.value)] for entry in to_onnx(model).metadata_props}
    for name, cells in inputs.items():
        inputs[name] = cells.to_numpy(float) if name == "X" else cells.fillna("").to_numpy(object)
    assert_same(model, frame, **inputs)


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--probability"],
        ["--learner", "linear"],
        ["--ignore", "size,mass"],
        ["--kernel", "rbf[mass, colour] * laplacian[shape] + linear[size]"],
    ],
    ids=str,
)
def test_the_commands_tables(tmp_path, options):
    def table(rows, colours):
        return pd.DataFrame(
            {
                "colour": np.array(colours)[(rows[:, 0] * len(colours)).astype(int)],
                "size": np.where(rows[:, 3] > 0.9, np.nan, 100 * rows[:, 1]),
                "constant": 1,
                "shape": np.where(rows[:, 2] > 0.5, "round", "flat"),
                "mass": rows[:, 3],
            }
        )

    table(X, ["red", "", "grün"]).assign(label=CLASSES).to_csv(tmp_path / "t.csv", index=False)
    model = train(tmp_path, tmp_path / "t.csv", *options)
    missing = ["", "?", "NA", "n/a", "#N/A", "NaN", "null", "<NA>"]
    assert_same_on_table(model, table(NEW, ["red", "grün", "unseen", *missing]))


@pytest.mark.skipif("MERCER_DATA" not in os.environ, reason="MERCER_DATA is not set")
def test_penguins(tmp_path):
    path = Path(os.environ["MERCER_DATA"], "penguins", "penguins.csv.xz")
    assert_same_on_table(train(tmp_path, path, "--label", "species"), pd.read_csv(path))


@pytest.mark.parametrize(
    ("model", "rows", "message"),
    [
        (mercer.SVC(kernel="edit"), list(CLASSES), "compares strings"),
        (mercer.SVC(kernel="rbf + dtw"), X, "compares series"),
        (mercer.SVC(kernel="precomputed"), X @ X.T, "a matrix that you supply"),
        (mercer.SVC(kernel=lambda a, b: a @ b.T), X, "callable"),
        (mercer.KernelPerceptron("rbf", variant="voted"), X, "voted"),
        (make_pipeline(PCA(2), mercer.SVC()), X, "the step PCA"),
        (mercer.Nystroem(n_components=5), X, "cannot export a Nystroem"),
        (mercer.SVC(), csr_matrix((VALUES, np.arange(120) << 24, range(121))), "under 2 GiB"),
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_refusals(model, rows, message):
    model.fit(rows, CLASSES)
    with pytest.raises(ValueError, match=message):
        to_onnx(model)


def test_misuse():
    with pytest.raises(NotFittedError):
        to_onnx(mercer.SVC())
    with pytest.raises(ValueError, match="float32 or float64"):
        to_onnx(mercer.SVC().fit(X, CLASSES), dtype=int)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_commands_words_for_a_missing_value(tmp_path, dtype):
    sizes, ports = X[:, 0].copy(), np.where(X[:, 1] > 0.5, "C", "Q")
    sizes[::5], ports[::7] = -99.9, "S"
    data, model = tmp_path / "t.csv", tmp_path / "model"
    pd.DataFrame({"size": sizes, "port": ports, "label": VALUES}).to_csv(data, index=False)
    succeeds("train", data, "--missing=-99.9", "--missing=S", "-o", model)
    expected = succeeds("predict", model, data).stdout.split()
    inputs = {"X": sizes.astype(dtype)[:, None], "categories": ports.astype(object)[:, None]}
    found = run(to_onnx(mercer.load(model), dtype=dtype), **inputs)[0]
    assert_allclose(found, np.array(expected, float), atol=1e-5)
