"""skl2onnx on Mercer's classes: against their own results, and its graphs of scikit-learn's."""

import subprocess
import sys

import mercer
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skl2onnx import convert_sklearn, to_onnx
from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType, Int64TensorType
from sklearn import gaussian_process, model_selection, svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")

RNG = np.random.default_rng(0)
X, NEW = RNG.random((90, 3)), RNG.random((50, 3))
SINGLE = NEW.astype(np.float32)
VALUES = X[:, 0] * X[:, 1] + X[:, 2]
TWO, FOUR = (X[:, 0] > X[:, 1]) * 5 + 2, np.array(["é", "b", "007", "d"])[(X[:, 0] * 4).astype(int)]
MATRICES = {"zipmap": False}


def session(exported):
    onnx.checker.check_model(exported, full_check=True)
    return onnxruntime.InferenceSession(exported.SerializeToString())


def run(model, rows, **settings):
    """A frame has an input for each column."""
    inputs = {"X": rows}
    if isinstance(rows, pd.DataFrame):
        inputs = {name: np.array(rows[name])[:, None] for name in rows}
    return session(to_onnx(model, rows[:1], **settings)).run(None, inputs)


def as_matrix(result):
    return np.array([list(row.values()) for row in result]) if isinstance(result, list) else result


def assert_same_graph(ours, theirs, options=None, has_same_numbers=True):
    graphs = [session(to_onnx(model, SINGLE[:1], options=options)) for model in (ours, theirs)]
    found, expected = ([(o.name, o.type) for o in graph.get_outputs()] for graph in graphs)
    assert found == expected
    for found, expected in zip(*(graph.run(None, {"X": SINGLE}) for graph in graphs), strict=True):
        if isinstance(expected, list):
            assert list(found[0]) == list(expected[0])
        found, expected = as_matrix(found), as_matrix(expected)
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        if has_same_numbers and found.dtype.kind == "f":
            assert_allclose(found, expected, atol=1e-3)
        elif has_same_numbers:
            assert_array_equal(found, expected)


@pytest.mark.parametrize("y", [TWO, FOUR, TWO == 2, TWO * 1.0], ids=lambda y: y.dtype.kind)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SVC", None),
        ("SVC", {"zipmap": False, "raw_scores": True}),
        ("NuSVC", {"zipmap": False}),
        ("LinearSVC", None),
    ],
    ids=str,
)
def test_classifiers_match_scikit_learns(name, options, y):
    ours, theirs = (getattr(package, name)(tol=1e-7).fit(X, y) for package in (mercer, svm))
    assert_same_graph(ours, theirs, options)


@pytest.mark.parametrize(
    "options",
    [None, {"zipmap": "columns"}, {"zipmap": False, "output_class_labels": True}],
    ids=str,
)
@pytest.mark.parametrize("y", [TWO, FOUR], ids=["integers", "text"])
def test_probabilities_are_laid_out_as_scikit_learns(options, y):
    # Each calibrates on folds of its own.
    ours, theirs = (package.SVC(probability=True).fit(X, y) for package in (mercer, svm))
    assert_same_graph(ours, theirs, options, has_same_numbers=False)


@pytest.mark.parametrize("name", ["SVR", "NuSVR", "OneClassSVM"])
def test_other_svms_match_scikit_learns(name):
    assert_same_graph(*(getattr(each, name)(tol=1e-7).fit(X, VALUES) for each in (mercer, svm)))


def test_a_gaussian_process_gives_its_mean():
    kernel = gaussian_process.kernels.RBF(0.5, "fixed")
    ours, theirs = (
        package.GaussianProcessRegressor(kernel, alpha=0.1).fit(X, VALUES)
        for package in (mercer, gaussian_process)
    )
    assert_same_graph(ours, theirs)
    with pytest.raises(ValueError, match="only the mean"):
        to_onnx(ours, SINGLE, options={"return_std": True})


@pytest.mark.parametrize("opset", [11, 12, 13, 15, 18, {"": 17, "ai.onnx.ml": 2}, None], ids=str)
def test_opsets(opset):
    model = mercer.SVC(kernel="chi2 + normalize(poly)", probability=True).fit(X, FOUR)
    exported = to_onnx(model, NEW, options=MATRICES, target_opset=opset)
    if isinstance(opset, int):
        assert [entry.version for entry in exported.opset_import] == [opset]
    labels, probabilities = session(exported).run(None, {"X": NEW})
    assert_array_equal(labels, model.predict(NEW))
    assert_allclose(probabilities, model.predict_proba(NEW), atol=1e-10, strict=True)


def test_options():
    model = make_pipeline(StandardScaler(), mercer.SVC(probability=True)).fit(X, FOUR)
    labels, maps = run(model, NEW)
    assert_array_equal(labels, model.predict(NEW))
    by_class = [[row[name] for name in model.classes_] for row in maps]
    assert_allclose(by_class, model.predict_proba(NEW), atol=1e-6)
    options = {"zipmap": False, "raw_scores": True, "nocl": True}
    for key in (id(model[-1]), mercer.SVC):
        places, scores = run(model, NEW, options={key: dict(options)})
        assert_array_equal(model.classes_[places], labels)
        assert_allclose(scores, model.decision_function(NEW), atol=1e-10)
    with pytest.raises(NameError, match="zipmop"):
        to_onnx(model, NEW, options={mercer.SVC: {"zipmop": False}})


@pytest.mark.parametrize(
    "model",
    [
        mercer.SVC(decision_function_shape="ovo"),
        mercer.LandmarkClassifier(n_landmarks=20),
        mercer.KernelPerceptron("rbf", variant="averaged"),
        mercer.AveragingClassifier("rbf"),
        mercer.GridSearchCV(mercer.SVC(), {"C": [1, 10]}, cv=2),
        mercer.GridSearchCV(make_pipeline(StandardScaler(), mercer.SVC()), {"svc__C": [9]}, cv=2),
        make_pipeline(StandardScaler(), mercer.GridSearchCV(mercer.SVC(), {"C": [1, 9]}, cv=2)),
        model_selection.GridSearchCV(mercer.SVC(), {"C": [1, 10]}, cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_other_classifiers_and_searches(model):
    model = clone(model).fit(X, FOUR)
    assert_array_equal(run(model, SINGLE)[0], model.predict(SINGLE))
    labels, scores = run(model, NEW, options=MATRICES)
    assert_array_equal(labels, model.predict(NEW))
    assert_allclose(scores, model.decision_function(NEW), atol=1e-10, strict=True)


@pytest.mark.parametrize("y", [TWO, FOUR], ids=["two", "four"])
@pytest.mark.parametrize("inner", [mercer.SVC(), mercer.LinearSVC()], ids=repr)
def test_inside_scikit_learns_classifiers(inner, y):
    model = OneVsRestClassifier(inner).fit(X, y)
    assert_array_equal(run(model, SINGLE)[0], model.predict(SINGLE))
    model = CalibratedClassifierCV(inner, cv=2).fit(X, y)
    assert_allclose(run(model, SINGLE, options=MATRICES)[1], model.predict_proba(SINGLE), atol=1e-5)


def test_regressors():
    both = np.c_[VALUES, X[:, 0]]
    voters = [(name, getattr(mercer, name)()) for name in ("SVR", "LinearSVR", "KernelRidge")]
    model = VotingRegressor(voters).fit(X, VALUES)
    assert_allclose(run(model, SINGLE)[0].ravel(), model.predict(SINGLE), atol=1e-6)
    model = mercer.KernelRidge(kernel="laplacian").fit(X, both)
    assert_allclose(run(model, NEW)[0], model.predict(NEW), atol=1e-10, strict=True)
    whole = (9 * NEW).astype(np.int64)
    graph = session(convert_sklearn(model, initial_types=[("n", Int64TensorType([None, None]))]))
    assert_allclose(graph.run(None, {"n": whole})[0], model.predict(whole), atol=1e-6)


@pytest.mark.parametrize(
    "transformer",
    [
        mercer.Nystroem(n_components=9),
        mercer.RBFSampler(n_components=9),
        mercer.RBFSampler(n_components=9, prepare=True),
        mercer.KernelPCA(3, kernel="rbf"),
        mercer.KernelPCA(2),
        mercer.LandmarkFeatures("laplacian[2, 0] + linear", 9, "raw"),
        mercer.LandmarkFeatures("rbf", 9, "projected", prepare=True),
        mercer.RandomFeatures("laplacian", 9),
        mercer.RandomFeatures("poly(degree=3, coef0=1)", 9),
        mercer.RandomProjection(2),
        mercer.ExplicitFeatures("(0.5 * linear + 2)^4"),
        mercer.ExplicitFeatures("poly(degree=3)"),
        mercer.ExplicitFeatures("rbf", order=3),
        mercer.ExplicitFeatures("rbf", order=0),
    ],
    ids=repr,
)
def test_transformers(transformer):
    model = make_pipeline(clone(transformer), Ridge()).fit(X, VALUES)
    assert_allclose(run(model[0], NEW)[0], model[0].transform(NEW), atol=1e-10, strict=True)
    assert_allclose(run(model, SINGLE)[0].ravel(), model.predict(SINGLE), atol=1e-5)


def table(rows):
    return pd.DataFrame(
        {
            "colour": np.array(["red", "grün", "blue"], object)[(rows[:, 0] * 3).astype(int)],
            "size": np.where(rows[:, 2] > 0.9, np.nan, 100 * rows[:, 1]).astype(np.float32),
            "code": (rows[:, 1] * 3).astype(np.int64) + 1_234_567_890,
            "mass": rows[:, 2].astype(np.float32),
        }
    )


@pytest.mark.parametrize("last", [mercer.SVC(probability=True), mercer.LinearSVC()], ids=repr)
def test_a_column_transformer(last):
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["size", "mass"]),
        (OneHotEncoder(handle_unknown="ignore"), ["colour", "code"]),
        (mercer.Nystroem(n_components=4), ["mass"]),
    )
    model, new = make_pipeline(columns, clone(last)).fit(table(X), FOUR), table(NEW)
    labels, second = run(model, new, options=MATRICES)
    assert_array_equal(labels, model.predict(new))
    assert_allclose(
        second, getattr(model, "predict_proba", model.decision_function)(new), atol=1e-4
    )


@pytest.mark.parametrize("scale", ["standard", "learned"])
def test_a_prepared_table_takes_an_input_for_each_column(scale):
    options = mercer.Preparation(scale=scale, categorical=["code"])
    new = table(NEW).assign(code=lambda frame: frame["code"] * 1.0)
    model = mercer.SVR(kernel="laplacian", prepare=options).fit(table(X), VALUES)
    assert_allclose(run(model, new.iloc[:, ::-1])[0].ravel(), model.predict(new), atol=1e-6)
    model = mercer.KernelPCA(2, kernel="rbf", prepare=options).fit(table(X), VALUES)
    assert_allclose(run(model, table(NEW))[0], model.transform(new), atol=1e-6)


@pytest.mark.parametrize("kernel", ["rbf", "rbf[c, a]"])
def test_named_columns_may_come_as_one_matrix(kernel):
    frame, new = (pd.DataFrame(rows, columns=list("abc")) for rows in (X, NEW))
    model = mercer.SVR(kernel=kernel).fit(frame, VALUES)
    for rows in (NEW, new[list("cab")]):
        assert_allclose(run(model, rows)[0].ravel(), model.predict(new), atol=1e-10)


def test_a_prepared_matrix_may_hold_categories(tmp_path):
    rows, new = (np.c_[each[:, :2], (each[:, 2] * 3).round() / 2] for each in (X, NEW))
    model = mercer.SVR(prepare=mercer.Preparation(categorical=[2], ignore=[0])).fit(rows, VALUES)
    model.save(tmp_path / "model")
    for each in (model, mercer.load(tmp_path / "model")):
        assert_allclose(run(each, new)[0].ravel(), model.predict(new), atol=1e-10)


def test_sparse_rows_from_a_vectoriser():
    texts = np.array(["fine film", "warm and fine", "dull film", "slow and dull"], object)
    model = make_pipeline(TfidfVectorizer(), mercer.SVC(kernel="cosine")).fit(texts, [1, 1, 0, 0])
    # The default locale is not on every machine.
    options = {"svc__zipmap": False, "svc__raw_scores": True, "tfidfvectorizer__locale": "C"}
    scores = run(model, texts[:, None], options=options)[1]
    assert_allclose(scores[:, 1], model.decision_function(texts), atol=1e-6)


@pytest.mark.parametrize("probability", [False, True])
def test_several_labels(probability):
    model = mercer.SVC(probability=probability, class_weight="balanced").fit(X, X > 0.7)
    labels, second = run(model, NEW)
    assert_array_equal(labels, model.predict(NEW))
    expected = (model.predict_proba if probability else model.decision_function)(NEW)
    assert_allclose(second, expected, atol=1e-10, strict=True)


@pytest.mark.parametrize("prepare", [False, True])
def test_a_column_of_lists_is_an_input_as_wide(prepare):
    frame, new = (pd.DataFrame({"pair": list(a[:, :2]), "size": a[:, 2]}) for a in (X, NEW))
    inputs = {"size": NEW[:, 2:], "pair": NEW[:, :2]}
    types = [(name, DoubleTensorType([None, rows.shape[1]])) for name, rows in inputs.items()]
    kernel = "minmax[pair] + rbf[size]"
    model = mercer.SVR(kernel=kernel, prepare=prepare).fit(frame, VALUES)
    features = mercer.LandmarkFeatures(kernel, 9, prepare=prepare).fit(frame)
    for each, expected in [
        (model, model.predict(new)[:, None]),
        (features, features.transform(new)),
    ]:
        graph = session(convert_sklearn(each, initial_types=types))
        assert_allclose(graph.run(None, inputs)[0], expected, atol=1e-10)
    with pytest.raises(ValueError, match="column of lists 'pair'"):
        convert_sklearn(model, initial_types=[types[0], ("pair", DoubleTensorType([None, 1]))])


def test_refusals():
    def convert(model, kind=FloatTensorType, width=3, **settings):
        return convert_sklearn(model, initial_types=[("X", kind([None, width]))], **settings)

    model = mercer.SVC().fit(X, TWO)
    with pytest.raises(ValueError, match="fitted to 3 columns, but its inputs have 4"):
        convert(model, DoubleTensorType, 4)
    with pytest.raises(ValueError, match="target_opset=11 or later"):
        convert(model, target_opset=10)
    with pytest.raises(NotFittedError):
        convert(mercer.SVC())
    with pytest.raises(ValueError, match="compares series"):
        convert(mercer.LandmarkFeatures("dtw", 3).fit(X))
    with pytest.raises(ValueError, match="callable"):
        convert(mercer.Nystroem(np.dot, n_components=3).fit(X))
    with pytest.raises(ValueError, match="reads numbers from the input 'mass'"):
        to_onnx(mercer.SVR(prepare=True).fit(table(X), VALUES), table(X).assign(mass="1"))


def test_a_subclass_is_known_too():
    class Mine(mercer.SVR):
        pass

    model = Mine().fit(X, VALUES)
    assert_allclose(run(model, NEW)[0].ravel(), model.predict(NEW), atol=1e-10)


ORDERS = {
    "mercer first": """
from mercer import SVC
assert not {"skl2onnx", "onnx"} & set(sys.modules)
assert importlib.util.find_spec("skl2onnx").origin
import skl2onnx
assert type(skl2onnx.__loader__).__name__ == "SourceFileLoader"
""",
    "skl2onnx first": "import skl2onnx\nfrom mercer import SVC",
}


@pytest.mark.parametrize("order", ORDERS)
def test_either_may_be_imported_first(order):
    code = f"""import importlib.util, sys, numpy
{ORDERS[order]}
X = numpy.eye(2)
assert skl2onnx.to_onnx(SVC().fit(X, [0, 1]), X).graph.node
"""
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", code], check=True)


def test_a_wide_one_class_kernel_keeps_its_outliers_in_float32():
    rows = (np.random.default_rng(0).normal(size=(700, 4)) * 50 + 300).astype(np.float32)
    model = make_pipeline(StandardScaler(), mercer.OneClassSVM(nu=0.1, gamma=1e-5, tol=1e-7))
    expected = model.fit(rows[:200]).predict(rows[200:])
    assert (expected == -1).sum() > 20
    assert_array_equal(run(model, rows[200:])[0].ravel(), expected)


def test_lists_that_the_kernel_does_not_name():
    frame = pd.DataFrame({"e": list(X[:, :2]), "price": X[:, 2]})
    model = mercer.SVR().fit(frame, VALUES)
    types = [("e", DoubleTensorType([None, 2])), ("price", DoubleTensorType([None, 1]))]
    graph = session(convert_sklearn(model, initial_types=types))
    (found,) = graph.run(None, {"e": X[:, :2].copy(), "price": X[:, 2:].copy()})
    assert_allclose(found.ravel(), model.predict(frame), atol=1e-10)
    with pytest.raises(ValueError, match="reads the column of lists 'e'"):
        to_onnx(model, frame[:1].assign(e=0.0))
