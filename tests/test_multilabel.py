"""Several labels for a row, beside scikit-learn's one against the rest."""

import pickle

import mercer
import numpy as np
import onnxruntime
import pandas as pd
import pyarrow as pa
import pytest
import sklearn.model_selection
import sklearn.svm
from mercer.onnx import to_onnx
from scipy.sparse import csc_array, csr_matrix
from sklearn.base import clone
from sklearn.metrics import accuracy_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def problem(rows=150, features=6, labels=4, seed=0):
    """Each label is rarer than the last, and some rows have none."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features))
    scores = X[:, :6] @ random.normal(size=(6, labels)) + random.normal(size=(rows, labels))
    return X, (scores > np.quantile(scores, np.linspace(0.55, 0.85, labels), 0).diagonal()) * 1


X, Y = problem()
NEW = problem(60, seed=1)[0]


def peer(name="SVC", **parameters):
    return OneVsRestClassifier(getattr(sklearn.svm, name)(tol=1e-9, **parameters))


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("SVC", {}),
        ("SVC", {"kernel": "linear", "C": 0.3}),
        ("SVC", {"kernel": "poly", "class_weight": "balanced"}),
        ("SVC", {"class_weight": {1: 4.0}}),
        ("NuSVC", {"nu": 0.25}),
    ],
)
@pytest.mark.parametrize("labels", [2, 4])
def test_answers_are_those_of_one_against_the_rest(name, parameters, labels):
    ours = getattr(mercer, name)(**parameters).fit(X, Y[:, :labels])
    theirs = peer(name, **parameters).fit(X, Y[:, :labels])
    assert ours.decision_function(NEW) == pytest.approx(theirs.decision_function(NEW), abs=1e-4)
    assert np.array_equal(ours.predict(NEW), theirs.predict(NEW))
    assert np.array_equal(ours.classes_, theirs.classes_)
    assert ours.score(X, Y[:, :labels]) == theirs.score(X, Y[:, :labels])
    supports = [set(one.support_) for one in theirs.estimators_]
    assert list(ours.support_) == sorted(set.union(*supports))
    assert list(ours.n_support_) == [len(support) for support in supports]
    values = ours.dual_coef_.shape, ours.intercept_.shape
    assert values == ((labels, len(ours.support_)), (labels,))


def test_many_rows_are_predicted_by_the_signs_of_their_values():
    X, Y = problem(1500, labels=6)
    model = mercer.SVC().fit(X[:700], Y[:700])
    values = model.decision_function(X)
    assert values == pytest.approx(peer().fit(X[:700], Y[:700]).decision_function(X), abs=5e-3)
    assert np.array_equal(model.predict(X), values > 0)


def test_each_label_is_a_fit_of_its_own_with_weights_and_probabilities():
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    each = [{0: 1, 1: 3}, {0: 2}, {}, {1: 9}]
    for class_weight in (each, "balanced"):
        model = mercer.SVC(probability=True, random_state=0, class_weight=class_weight)
        model.fit(X, Y, sample_weight=weights)
        for label in range(4):
            own = class_weight if class_weight == "balanced" else each[label]
            alone = clone(model).set_params(class_weight=own).fit(X, Y[:, label], weights)
            assert model.class_weight_[label] == pytest.approx(alone.class_weight_)
            assert model.decision_function(NEW)[:, label] == pytest.approx(
                alone.decision_function(NEW), abs=1e-7
            )
            assert np.array_equal(model.predict(NEW)[:, label], alone.predict(NEW))


def test_probabilities_are_those_of_each_label_alone():
    model = mercer.SVC(probability=True, random_state=0)
    apart = OneVsRestClassifier(model).fit(X, Y)
    assert model.fit(X, Y).predict_proba(NEW) == pytest.approx(apart.predict_proba(NEW), abs=1e-6)


@pytest.mark.parametrize(
    "held",
    [
        csr_matrix,
        csc_array,
        np.ndarray.tolist,
        lambda Y: Y.astype(bool),
        lambda Y: Y.astype(np.float16),
        lambda Y: pd.DataFrame(Y, columns=list("dcba")),
        lambda Y: pd.DataFrame(Y).astype("boolean"),
    ],
)
def test_predictions_are_held_as_the_labels_were_even_after_saving(held, tmp_path):
    expected, given = mercer.SVC().fit(X, Y).predict(NEW), held(Y)
    model = mercer.SVC().fit(X, given)
    model.save(tmp_path / "model")
    for copy in (model, mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        predicted = copy.predict(NEW)
        assert list(copy.classes_) == [0, 1, 2, 3]
        assert predicted.dtype == getattr(given, "dtype", np.int64)
        if hasattr(given, "toarray"):
            assert isinstance(predicted, csr_matrix) == isinstance(given, csr_matrix)
            predicted = predicted.toarray()
        assert np.array_equal(predicted, expected)


@pytest.mark.parametrize("class_weight", ["balanced", {1: 3.0}, [{0: 1.0, 1: 2.0}] * 4])
def test_a_saved_model_can_be_fitted_again(class_weight, tmp_path):
    model = mercer.SVC(class_weight=class_weight).fit(X, Y)
    model.save(tmp_path / "model")
    loaded = mercer.load(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    assert np.array_equal(loaded.class_weight_, model.class_weight_)
    assert np.array_equal(clone(loaded).fit(X, Y).dual_coef_, model.dual_coef_)


def test_every_kind_of_row():
    expected = peer(gamma=0.2).fit(X, Y).decision_function(NEW)
    for kernel, rows, new in [
        ("rbf(gamma=0.2)", csr_matrix(X), csr_matrix(NEW)),
        ("precomputed", rbf_kernel(X, gamma=0.2), rbf_kernel(NEW, X, gamma=0.2)),
        (lambda A, B: rbf_kernel(A, B, gamma=0.2), X, NEW),
    ]:
        values = mercer.SVC(kernel=kernel).fit(rows, Y).decision_function(new)
        assert values == pytest.approx(expected, abs=1e-4)
    prepared = mercer.SVC(prepare=True).fit(pd.DataFrame(9 * X + 5), Y)
    scaled = make_pipeline(StandardScaler(), peer()).fit(X, Y)
    assert np.array_equal(prepared.predict(pd.DataFrame(9 * NEW + 5)), scaled.predict(NEW))
    words = ["xx" + "".join("abcd"[at] * 3 for at in np.flatnonzero(row)) for row in Y]
    assert mercer.SVC(kernel="spectrum(k=2)").fit(words, Y).score(words, Y) == 1


@pytest.mark.parametrize("model", [mercer.SVC(probability=True), mercer.NuSVC(nu=0.2)], ids=repr)
def test_a_label_on_every_row_or_on_none_is_constant(model):
    with pytest.warns(UserWarning, match="has the label 1, so it is never predicted; 1 more"):
        model.fit(X, np.c_[Y[:, 0], np.zeros(len(X), int), np.ones(len(X), int)])
    assert (model.predict(NEW)[:, 1:] == [0, 1]).all()
    assert 0 < model.predict(NEW)[:, 0].mean() < 1
    if model.probability:
        assert (model.predict_proba(NEW)[:, 1:] == [0, 1]).all()
    with pytest.warns(UserWarning, match="never predicted"):
        assert not model.fit(X, np.zeros((len(X), 2))).predict(NEW).any()


def test_one_column_is_still_classes():
    model = mercer.SVC().fit(X, csr_matrix(Y))
    with pytest.warns(UserWarning, match="column-vector"):
        model.fit(X, Y[:, :1] + 5)
    assert list(model.classes_) == [5, 6]
    assert model.predict(NEW).shape == (len(NEW),)


def test_no_pair_is_compared_twice_however_many_labels_there_are():
    X, Y = problem(400, labels=12)
    values = []

    def kernel(A, B):
        values.append(len(A) * len(B))
        return rbf_kernel(A, B)

    model = mercer.SVC(kernel=kernel, n_jobs=1).fit(X, Y)
    together = sum(values)
    values.clear()
    model.predict(NEW)
    assert sum(values) == len(NEW) * len(model.support_)
    values.clear()
    OneVsRestClassifier(model).fit(X, Y)
    assert together <= len(X) ** 2
    assert 8 * together < sum(values)


def test_neither_threads_nor_memory_change_a_bit():
    X, Y = problem(500, features=300, labels=8)
    first, *others = (
        mercer.SVC(n_jobs=threads, cache_size=megabytes).fit(X, Y)
        for threads, megabytes in [(1, 200), (3, 200), (2, 1.5), (2, 0.01)]
    )
    for other in others:
        assert np.array_equal(other.dual_coef_, first.dual_coef_)
        assert np.array_equal(other.intercept_, first.intercept_)


@pytest.mark.parametrize("held", [np.asarray, csr_matrix])
@pytest.mark.parametrize("scoring", [None, "f1_micro", "f1_macro"])
def test_searches_score_as_scikit_learn_does(held, scoring):
    costs, folds = [0.3, 3, 30], {"scoring": scoring, "cv": 3}
    expected = [cross_val_score(peer(C=C), X, Y, **folds).mean() for C in costs]
    for search in (mercer.GridSearchCV, sklearn.model_selection.GridSearchCV):
        found = search(mercer.SVC(), {"C": costs}, **folds).fit(X, held(Y))
        assert found.cv_results_["mean_test_score"] == pytest.approx(expected)
    assert found.predict(NEW).shape == (len(NEW), 4)


def test_pipelines_and_held_out_values():
    pipeline = make_pipeline(StandardScaler(), mercer.SVC())
    ours = mercer.GridSearchCV(pipeline, {"svc__C": [1]}, scoring="roc_auc", cv=3).fit(X, Y)
    theirs = make_pipeline(StandardScaler(), peer())
    expected = cross_val_score(theirs, X, Y, scoring="roc_auc", cv=3).mean()
    assert ours.best_score_ == pytest.approx(expected)
    values = [
        cross_val_predict(own, X, Y, method="decision_function") for own in (pipeline, theirs)
    ]
    assert values[0] == pytest.approx(values[1], abs=1e-4)
    assert accuracy_score(Y, cross_val_predict(pipeline, X, Y)) > 0.2


def test_an_arrow_tables_columns_name_the_labels():
    model = mercer.SVC().fit(X, pa.table({"red": Y[:, 0], "round": Y[:, 1]}))
    assert mercer.explain(model, NEW[:1], X[:5]).output_names == ["red", "round"]


def test_explanations_add_up_to_each_labels_value():
    model = mercer.SVC().fit(X, pd.DataFrame(Y[:, :2], columns=["red", "round"]))
    explanation = mercer.explain(model, NEW[:5], X[:20])
    assert explanation.output_names == ["red", "round"]
    totals = explanation.values.sum(axis=1) + explanation.base_values
    assert totals == pytest.approx(model.decision_function(NEW[:5]))
    assert explanation._repr_html_() is None
    with pytest.raises(ValueError, match="multi-label model has no page"):
        explanation.to_html()


@pytest.mark.parametrize("probability", [False, True])
def test_onnx_gives_the_same_labels(probability):
    model = mercer.SVC(probability=probability, class_weight="balanced").fit(X, Y)
    session = onnxruntime.InferenceSession(to_onnx(model, dtype=float).SerializeToString())
    labels, numbers = session.run(None, {"X": NEW})
    assert np.array_equal(labels, model.predict(NEW))
    method = model.predict_proba if probability else model.decision_function
    assert numbers == pytest.approx(method(NEW))


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (mercer.SVC(), 2 * Y, "matrix of 0 and 1"),
        (mercer.SVC(), np.where(Y, np.nan, 0), "y has nan in column"),
        (mercer.SVC(), [list(np.flatnonzero(row)) for row in Y], "MultiLabelBinarizer"),
        (mercer.SVC(), np.where(Y, "yes", "no"), "matrix of 0 and 1"),
        (mercer.SVC(), Y[1:], "149 labels for 150 rows"),
        (mercer.SVC(), np.zeros((150, 2001)), "the limit is 2000"),
        (mercer.SVC(class_weight={3: 2}), Y, "keys 0 .* and 1"),
        (mercer.SVC(class_weight=[{1: 2}]), Y, "each of the 4 labels"),
        (mercer.NuSVC(nu=0.4), Y, "infeasible: the rows with and without the label 3"),
        (mercer.SVC(prepare=mercer.Preparation(scale="learned")), Y, "learned scaling takes one"),
        (mercer.LinearSVC(), Y, "only SVC and NuSVC"),
        (mercer.LandmarkClassifier(), csr_matrix(Y), "only SVC and NuSVC"),
        (mercer.KernelPerceptron(), Y, "only SVC and NuSVC"),
        (mercer.AveragingClassifier(), Y, "only SVC and NuSVC"),
        (mercer.AutoClassifier(), Y, "only SVC and NuSVC"),
    ],
)
def test_refusals(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)


def test_a_diagnosis_is_refused():
    with pytest.raises(ValueError, match="one label at a time"):
        mercer.diagnose("rbf", X, Y)
