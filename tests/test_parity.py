"""The same parameters, attributes, shapes, signs and values as scikit-learn."""

import mercer
import numpy as np
import pandas as pd
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from problems import assert_same_scores, blobs, dense, each_kernel_svm, each_svm, problem, rbf
from scipy.sparse import csr_matrix, issparse
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

# LIBSVM keeps kernel values in single precision.
CLOSE = 2e-4


def peer_of(estimator):
    peer = getattr(sklearn.svm, type(estimator).__name__)()
    shared = peer.get_params().keys() - {"probability"}
    return peer.set_params(**{name: getattr(estimator, name) for name in shared})


@each_svm
def test_defaults(name):
    ours, theirs = getattr(mercer, name)().get_params(), getattr(sklearn.svm, name)().get_params()
    theirs.pop("probability", None)
    assert {key: ours[key] for key in theirs} == theirs


@each_kernel_svm
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("form", [np.asarray, csr_matrix])
@pytest.mark.parametrize("kernel", [{}, {"kernel": "poly", "coef0": 1.0, "gamma": "auto"}])
def test_attributes(name, classes, form, kernel):
    ours, X, y = problem(name, classes=classes, tol=1e-8, **kernel)
    X = form(X)
    theirs = peer_of(ours).fit(X, y)
    ours.fit(X, y)
    for attribute in ["support_", "n_support_", "shape_fit_", "fit_status_", "n_features_in_"]:
        assert_array_equal(getattr(ours, attribute), getattr(theirs, attribute), strict=True)
    names = ["support_vectors_", "dual_coef_", "intercept_", "offset_", "class_weight_", "classes_"]
    for attribute in filter(lambda attribute: hasattr(theirs, attribute), names):
        mine, other = getattr(ours, attribute), getattr(theirs, attribute)
        assert issparse(mine) == issparse(other)
        assert_allclose(dense(mine), dense(other), rtol=1e-3, atol=1e-3, strict=True)
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)
    assert not hasattr(ours, "coef_")
    new = form(blobs(50, seed=1)[0])
    assert_same_scores(ours, theirs, new, CLOSE * 5)
    assert_allclose(ours.predict(new), theirs.predict(new), atol=CLOSE * 5, strict=True)


@pytest.mark.parametrize(("name", "classes"), [("SVC", 2), ("SVC", 4), ("NuSVC", 3), ("SVR", 2)])
def test_linear_weights(name, classes):
    ours, X, y = problem(name, classes=classes, kernel="linear", tol=1e-8)
    assert_allclose(ours.fit(X, y).coef_, peer_of(ours).fit(X, y).coef_, atol=CLOSE, strict=True)


def test_pairwise_values_and_broken_ties():
    X, y = blobs(120, classes=5, spread=0.3)
    new = blobs(2000, seed=1)[0]
    pairwise = mercer.SVC(decision_function_shape="ovo", tol=1e-8).fit(X, y)
    assert_same_scores(pairwise, peer_of(pairwise).fit(X, y), new, CLOSE)
    breaking = mercer.SVC(break_ties=True, tol=1e-8).fit(X, y)
    assert_array_equal(breaking.predict(new), peer_of(breaking).fit(X, y).predict(new))
    assert (breaking.predict(new) != pairwise.predict(new)).any()
    with pytest.raises(ValueError, match="break_ties"):
        pairwise.set_params(break_ties=True).predict(new)


def test_score_samples():
    ours, X, _ = problem("OneClassSVM", nu=0.2, tol=1e-8)
    assert_allclose(ours.fit(X).score_samples(X), peer_of(ours).fit(X).score_samples(X), atol=CLOSE)


@pytest.mark.parametrize("class_weight", ["balanced", {"b": 3.0}])
def test_class_weights(class_weight):
    X, y = blobs(classes=4)
    y = np.array(["a", "b", "c", "a"])[y]
    ours = mercer.SVC(class_weight=class_weight, tol=1e-8).fit(X, y)
    theirs = peer_of(ours).fit(X, y)
    assert_allclose(ours.class_weight_, theirs.class_weight_)
    assert_same_scores(ours, theirs, X, CLOSE)


def test_one_against_rest_is_one_fit_for_each_class():
    X, y = blobs(classes=4)
    model = mercer.SVC(multi_class="ovr", gamma=0.3).fit(X, y)
    each = [sklearn.svm.SVC(gamma=0.3, tol=1e-8).fit(X, y == k) for k in range(4)]
    expected = np.transpose([peer.decision_function(X) for peer in each])
    assert_allclose(model.decision_function(X), expected, atol=CLOSE)
    by_hand = rbf(X, model.support_vectors_) @ model.dual_coef_.T + model.intercept_
    assert_allclose(by_hand, expected, atol=CLOSE)
    assert_array_equal(model.predict(X), expected.argmax(axis=1))


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        pd.DataFrame,
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.float16),
        lambda X: X.astype(np.int8),
        lambda X: X.astype(">f8"),
        lambda X: X.astype(object),
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: np.frombuffer(b"." + X.tobytes(), offset=1).reshape(X.shape),
    ],
)
def test_any_form_of_the_same_numbers(convert):
    X, y = blobs(classes=3)
    X = np.round(4 * X)
    expected = mercer.SVC().fit(X, y).decision_function(X)
    assert_allclose(
        mercer.SVC().fit(convert(X), y).decision_function(convert(X)), expected, 0, 1e-9
    )


@pytest.mark.parametrize("dtype", [object, "category", "string"])
def test_text_labels_in_a_series(dtype):
    X, y = blobs(classes=3)
    names = np.array(["ant", "bee", "çat"])
    model = mercer.SVC().fit(X, pd.Series(names[y], dtype=dtype))
    assert list(model.predict(X)) == list(names[mercer.SVC().fit(X, y).predict(X)])


def test_search_over_a_pipeline():
    X, y = blobs(classes=3)
    grid = {"svc__C": [0.1, 10], "svc__gamma": [0.1, 2]}
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), module.SVC(tol=1e-8)), grid, cv=3).fit(X, y)
        for module in (mercer, sklearn.svm)
    )
    assert_array_equal(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    assert not hasattr(clone(ours.best_estimator_[-1]), "support_")


def test_calibration_wrapper():
    X, y = blobs(classes=3)
    ours, theirs = (
        CalibratedClassifierCV(module.SVC(tol=1e-8), cv=3).fit(X, y).predict_proba(X)
        for module in (mercer, sklearn.svm)
    )
    assert_allclose(ours, theirs, atol=CLOSE)


def test_cross_validation_slices_a_precomputed_matrix():
    X, y = blobs(classes=3)
    assert_array_equal(
        cross_val_score(mercer.SVC(kernel="precomputed"), rbf(X, X), y),
        cross_val_score(mercer.SVC(gamma=0.3), X, y),
    )


def test_verbose(capsys):
    mercer.SVC().fit(*blobs())
    assert capsys.readouterr().err == ""
    mercer.SVC(verbose=True).fit(*blobs())
    assert "optimality gap" in capsys.readouterr().err
