"""Problems on which solvers are known to hang, lose precision, overflow or degenerate."""

import warnings

import mercer
import numpy as np
import pytest
from mercer import SVC, SVR, IndefiniteKernelWarning, NuSVC, OneClassSVM
from numpy.testing import assert_allclose, assert_array_equal
from problems import (
    assert_same_scores,
    blobs,
    each_kernel_svm,
    each_svm,
    problem,
    rbf,
    scores,
    svc_gap,
)
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

NOISY, NOISY_LABELS = blobs(200, spread=0.3)
RANDOM = np.random.default_rng(0)
ILL_CONDITIONED = {
    "constant column": (SVC(kernel="poly", gamma=1), np.c_[NOISY, np.full(200, 1e6)]),
    "high degree": (SVC(kernel="poly", degree=12, gamma=1, coef0=1), NOISY),
    "huge gamma": (SVC(kernel="poly", gamma=4000, degree=4), NOISY[:, :2]),
    "near duplicates": (SVC(C=1e9), NOISY[np.arange(200) % 20] + 1e-7 * NOISY),
    "heavy tails": (SVC(kernel="linear", C=100), RANDOM.standard_cauchy((200, 4)) ** 3),
    "tiny nu": (NuSVC(nu=0.01, kernel="linear"), NOISY),
}


@pytest.mark.parametrize("case", ILL_CONDITIONED)
def test_ends_optimal_or_says_why(case):
    model, X = ILL_CONDITIONED[case]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        # The limit only turns a hang into a failure.
        model = clone(model).set_params(time_limit=60).fit(X, NOISY_LABELS)
    assert np.isfinite(model.decision_function(X)).all()
    if model.converged_:
        assert model.kkt_gap_ <= model.tol and not caught
    else:
        assert caught[0].category is ConvergenceWarning
        assert "gap" in str(caught[0].message) and "time limit" not in str(caught[0].message)


@pytest.mark.parametrize(
    ("limit", "cause"), [({"max_iter": 5}, "5 iterations"), ({"time_limit": 0}, "time limit")]
)
def test_limits_leave_a_model_with_its_true_gap(limit, cause):
    X, y = blobs(1500, spread=0.3)
    with pytest.warns(ConvergenceWarning, match=cause):
        model = SVC(gamma=0.3, **limit).fit(X, y)
    assert not model.converged_ and model.fit_status_ == 1
    assert model.kkt_gap_ == pytest.approx(svc_gap(model, rbf(X, X), y))


def test_hard_margin():
    model = SVC(kernel="linear", C=np.inf).fit([[0, 0], [3, 4], [9, 9], [-1, -5]], [0, 1, 1, 0])
    assert_array_equal(model.support_, [0, 1])
    assert_allclose(model.coef_, [[6 / 25, 8 / 25]])
    assert_allclose(model.dual_coef_, [[-2 / 25, 2 / 25]])
    assert_allclose(model.intercept_, [-1])
    assert isinstance(model.margin_, float) and model.margin_ == pytest.approx(2.5)


def test_each_pair_has_a_margin():
    model = SVC(kernel="linear", C=np.inf).fit([[0], [2], [8]], ["a", "b", "c"])
    assert_allclose(model.margin_, [1, 4, 3])


@pytest.mark.parametrize("rows", [200, 600])
def test_hard_margin_on_inseparable_classes(rows):
    with pytest.raises(ValueError, match="not separable"):
        SVC(kernel="linear", C=np.inf).fit(*blobs(rows, spread=0.3))


def test_timestamps():
    times = 1.7e9 + np.array([[0.0], [1], [3], [4]])
    model = SVC(kernel="linear", C=100).fit(times, [0, 0, 1, 1])
    assert_allclose(model.decision_function(times), [-2, -1, 1, 2], atol=1e-6)


def test_unscaled_single_precision_gets_the_double_answer():
    X, y = blobs(600)
    X = (X * [1, 30, 1000, 1] + [0, 0, 5e4, 1e6]).astype(np.float32)
    model = SVC(gamma=1e-4, C=100).fit(X, y)
    assert svc_gap(model, rbf(X, X, 1e-4), y) <= model.tol


def test_large_c_trains_and_predicts_in_double_precision():
    X, y = blobs(600, spread=0.5)
    model = SVC(C=1e5, gamma=0.3).fit(X, y)
    assert svc_gap(model, rbf(X, X), y) <= model.tol
    expected = rbf(X, model.support_vectors_) @ model.dual_coef_[0] + model.intercept_
    assert_allclose(model.decision_function(X), expected, rtol=0, atol=1e-7)
    assert_array_equal(model.predict(X), expected > 0)


def test_kernel_values_beyond_single_precision():
    # K is ±1e60, so the multipliers are 1 / 2e60 and the function is (x / 1e10)³.
    model = SVC(kernel="poly", gamma=1).fit([[-1e10], [1e10]], [0, 1])
    assert_allclose(model.decision_function([[2e10], [-1e10]]), [8, -1])


def test_kernel_values_beyond_double_precision():
    with pytest.raises(ValueError, match="overflow"):
        SVC(kernel="poly", gamma=1).fit([[-1e60], [1e60]], [0, 1])
    with pytest.raises(ValueError, match="overflow"):
        SVC(kernel="poly", gamma=1).fit([[-1], [1]], [0, 1]).decision_function([[1e200]])


@each_svm
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_values_that_are_not_finite_are_located(name, value, word):
    model, X, y = problem(name)
    model.fit(X, y)
    X[7, 2] = value
    for call in [model.predict, lambda X: model.fit(X, y)]:
        with pytest.raises(ValueError, match=f"row 7: column 2 is {word}"):
            call(X)


def test_regression_without_support_vectors_is_constant():
    model = SVR(epsilon=5).fit([[0], [1], [2]], [1, 2, 4])
    assert model.support_vectors_.shape == (0, 1) and model.dual_coef_.shape == (1, 0)
    assert_allclose(model.predict([[0], [100]]), 2.5)


def test_nu_below_one_row():
    X, _ = blobs(50)
    assert_same_scores(OneClassSVM(nu=1e-9).fit(X), OneClassSVM(nu=1 / 50).fit(X), X)
    X, y = blobs(50, spread=5)
    assert_same_scores(NuSVC(nu=1e-9).fit(X, y), NuSVC(nu=1 / 50).fit(X, y), X)


def test_without_a_free_support_vector_the_intercept_is_in_the_middle():
    # w = 0.02, and any intercept from -1.02 to 0.94 is optimal.
    model = SVC(kernel="linear", C=0.01).fit([[1], [3]], [0, 1])
    assert_allclose(model.intercept_, [-0.04])


def test_identical_rows_are_inliers():
    model = OneClassSVM().fit(np.ones((10, 3)))
    assert_array_equal(model.decision_function(np.ones((1, 3))), [0])
    assert_array_equal(model.predict([[1, 1, 1], [1, 1, 2]]), [1, -1])


@each_kernel_svm
def test_sigmoid_is_called_indefinite(name):
    model, X, y = problem(name, kernel="sigmoid", gamma=0.05)
    with pytest.warns(IndefiniteKernelWarning, match="stationary point"):
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(X, y)
    assert np.isfinite(scores(model, X)).all()


@pytest.mark.parametrize("rows", [100, 500])
@pytest.mark.parametrize("asymmetry", [0, 0.1])
def test_indefinite_matrix_reaches_a_stationary_point(rows, asymmetry):
    X, y = blobs(rows)
    K = np.exp(-((cdist(X, X, "chebyshev") / 2) ** 4))
    K += asymmetry * np.random.default_rng(0).random(K.shape)
    with pytest.warns(mercer.IndefiniteKernelWarning, match="stationary point"):
        model = SVC(kernel="precomputed").fit(K, y)
    assert svc_gap(model, (K + K.T) / 2, y) <= model.tol
