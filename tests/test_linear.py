"""The linear SVMs against scikit-learn's, by the objective that both minimise."""

import mercer
import numpy as np
import pytest
import sklearn.svm
from mercer import LinearSVC, LinearSVR
from numpy.testing import assert_allclose, assert_array_equal
from problems import assert_same_scores, blobs, problem
from scipy.sparse import csr_array, issparse
from sklearn.exceptions import ConvergenceWarning

VARIANTS = [
    ("LinearSVC", {}),
    ("LinearSVC", {"loss": "hinge"}),
    ("LinearSVC", {"penalty": "l1", "C": 0.1}),
    ("LinearSVC", {"multi_class": "crammer_singer", "C": 0.1}),
    ("LinearSVC", {"fit_intercept": False}),
    ("LinearSVC", {"intercept_scaling": 5}),
    ("LinearSVR", {"epsilon": 0.1}),
    ("LinearSVR", {"loss": "squared_epsilon_insensitive", "fit_intercept": False}),
]


@pytest.mark.parametrize(("name", "parameters"), VARIANTS, ids=str)
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_same_solution(name, parameters, classes, form):
    ours, X, y = problem(name, classes=classes, **parameters)
    peer = getattr(sklearn.svm, name)(tol=1e-8, max_iter=10**6, random_state=0, **parameters)
    ours.fit(form(X), y)
    peer.fit(X, y)
    assert_allclose(ours.coef_, peer.coef_, rtol=0, atol=1e-4, strict=True)
    assert_allclose(ours.intercept_, peer.intercept_, rtol=0, atol=1e-4, strict=True)
    assert_allclose(ours.predict(form(X)), peer.predict(X), rtol=0, atol=1e-3, strict=True)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_objective_is_within_the_tolerance(loss):
    X, y = blobs(3000, features=20, spread=0.3)

    def objective(model):
        shortfalls = (1 - (2 * y - 1) * model.decision_function(X)).clip(min=0)
        size = np.sum(model.coef_**2) + model.intercept_[0] ** 2
        return size / 2 + np.sum(shortfalls ** (1 if loss == "hinge" else 2))

    peer = sklearn.svm.LinearSVC(loss=loss, max_iter=10**6, random_state=0).fit(X, y)
    assert objective(LinearSVC(loss=loss).fit(X, y)) <= objective(peer) * (1 + 1e-4)


@pytest.mark.parametrize(("name", "parameters"), VARIANTS, ids=str)
def test_saving(name, parameters, tmp_path):
    model, X, y = problem(name, **parameters)
    model.fit(X, y).save(tmp_path / "model")
    copy = mercer.load(tmp_path / "model")
    assert type(copy) is type(model) and copy.get_params() == model.get_params()
    assert_same_scores(copy, model, X, atol=0)


def test_l1_zeroes_the_noise_and_can_be_sparse():
    X, y = blobs(200, features=10, spread=0)
    X[:, 3] += 4 * y - 2
    model = LinearSVC(penalty="l1", C=0.01).fit(X, y).sparsify()
    assert_array_equal(model.coef_.indices, [3])
    assert not issparse(model.densify().coef_)


def test_iteration_limit_warns():
    _, X, y = problem("LinearSVR", 1000)
    with pytest.warns(ConvergenceWarning, match="gap"):
        assert not LinearSVR(max_iter=1).fit(X, y).converged_


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"penalty": "l1", "loss": "hinge"}, "penalty"),
        ({"loss": "log"}, "loss"),
        ({"intercept_scaling": 0}, "intercept_scaling"),
        ({"dual": "yes"}, "dual"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        LinearSVC(**parameters).fit(*blobs())
