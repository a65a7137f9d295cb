"""The perceptron and the averaging classifier, against their definitions and exact examples."""

import pickle

import mercer
import numpy as np
import pytest
from mercer import AveragingClassifier, KernelPerceptron
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs, rbf
from scipy.sparse import csr_matrix
from sklearn.exceptions import ConvergenceWarning

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def by_definition(K, y, passes, normalize):
    """The coefficients, classes by rows, after each example in turn; and the mistakes."""
    classes = y.max() + 1
    coefficients, past, mistakes = np.zeros((classes, len(y))), [], 0
    for row in list(range(len(y))) * passes:
        scores = coefficients @ K[row]
        guess = int(scores[1] >= scores[0]) if classes == 2 else scores.argmax()
        if guess != y[row]:
            size = (K[row, row] * min(classes - 1, 2)) ** -0.5 if normalize else 1
            coefficients[[y[row], guess], row] += [size, -size]
            mistakes += 1
        past.append(coefficients.copy())
    return np.array(past), mistakes


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("variant", ["plain", "averaged", "voted"])
@pytest.mark.parametrize("kernel", ["linear", "poly(degree=2, gamma=1)"])
@pytest.mark.parametrize("extras", [False, True])
def test_every_variant_follows_its_definition(classes, variant, kernel, extras):
    X, y = blobs(300, classes, spread=0.6)
    K = mercer.gram(kernel, X) + extras
    past, mistakes = by_definition(K, y, 2, extras)
    model = KernelPerceptron(kernel, variant, fit_intercept=extras, normalize=extras, max_iter=2)
    scores = past @ K[:, :20]
    if variant == "voted" and classes == 2:
        expected = np.where(scores[:, 1] >= 0, 1, -1).mean(axis=0)
    elif variant == "voted":
        expected = np.eye(classes)[scores.argmax(axis=1)].mean(axis=0)
    else:
        expected = scores[-1] if variant == "plain" else scores.mean(axis=0)
        expected = expected[1] if classes == 2 else expected.T
    assert_allclose(model.fit(X, y).decision_function(X[:20]), expected, atol=1e-8)
    assert model.mistakes_ == mistakes <= model.mistake_bound_


def test_sixteen_orthonormal_negative_examples_meet_the_bound():
    for kernel in ("linear", "poly(degree=1, gamma=1)"):
        model = KernelPerceptron(kernel).partial_fit(np.eye(16), [-1] * 16, classes=[-1, 1])
        assert (model.mistakes_, model.mistake_bound_) == (16, pytest.approx(16))


def test_the_bound_in_the_margin_needs_normalised_examples():
    X, y = [[-72, -54], [-0.8, 0.6]], [-1, 1]
    assert KernelPerceptron("linear").fit(X, y).mistakes_ == 27
    model = KernelPerceptron("linear", normalize=True).fit(X, y)
    assert (model.mistakes_, model.mistake_bound_) == (2, pytest.approx(1 / 0.6**2))


@pytest.mark.parametrize("kernel", ["linear", "cosine"])
def test_the_margin_perceptron_reaches_half_the_margin(kernel):
    X = np.random.default_rng(0).normal(size=(900, 5))
    X = X[np.abs(X[:, 0]) > 0.2 * np.linalg.norm(X, axis=1)]
    y, unit = np.sign(X[:, 0]), X / np.linalg.norm(X, axis=1, keepdims=True)
    model = KernelPerceptron(kernel, "margin", margin=0.2).fit(X, y)
    w = model.coef_[0] if kernel == "linear" else model.dual_coef_[0] @ unit[model.support_]
    assert (y * (unit @ w)).min() >= 0.1 * np.linalg.norm(w)
    assert model.converged_ and model.mistakes_ <= model.mistake_bound_ == pytest.approx(220)


@pytest.mark.parametrize("variant", ["plain", "averaged", "voted", "margin"])
@pytest.mark.parametrize("kernel", ["linear", "rbf(gamma=0.3)", rbf, "precomputed"])
def test_batches_are_one_pass_even_through_a_file(variant, kernel, tmp_path):
    X, y = blobs(400, 3, spread=0.6)
    rows = rbf(X, X) if kernel == "precomputed" else X
    whole = KernelPerceptron(kernel, variant, fit_intercept=True, max_iter=1).fit(rows, y)
    model = KernelPerceptron(kernel, variant, fit_intercept=True)
    for start, end in [(0, 1), (1, 290), (290, 400)]:
        batch = rows[start:end, :end] if kernel == "precomputed" else rows[start:end]
        model.partial_fit(batch, y[start:end], classes=[0, 1, 2])
        if callable(kernel):
            model = pickle.loads(pickle.dumps(model))
        else:
            model.save(tmp_path / "model")
            model = mercer.load(tmp_path / "model")
    assert model.mistakes_ == whole.mistakes_
    assert_allclose(model.decision_function(rows), whole.decision_function(rows), atol=1e-9)


@pytest.mark.parametrize("variant", ["plain", "averaged", "voted"])
def test_a_weight_is_a_row_presented_again(variant):
    X, y = blobs(80, spread=0.5)
    weights, model = np.arange(80) % 4, KernelPerceptron("linear", variant, max_iter=3)
    repeated = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).decision_function(X)
    assert_allclose(model.fit(csr_matrix(X), y, weights).decision_function(X), repeated, atol=1e-9)


def test_a_budget_keeps_the_latest_examples():
    X, y = blobs(600, spread=0.5)
    K, kept = rbf(X, X), []
    for row in range(600):
        if (sum((2 * y[at] - 1) * K[at, row] for at in kept) >= 0) != y[row]:
            kept = [*kept, row][-10:]
    model = KernelPerceptron("rbf(gamma=0.3)", budget=10, max_iter=1).fit(X, y)
    assert model.support_.tolist() == kept and model.mistake_bound_ is None


def test_rows_that_never_come_right_end_with_a_warning():
    with pytest.warns(ConvergenceWarning, match="pass 100 still made"):
        model = KernelPerceptron("linear").fit([[0.0], [1.0]], [0, 1], sample_weight=[1e15, 1])
    assert not model.converged_


def test_a_row_of_no_length_is_one_mistake_whatever_its_weight():
    X, model = [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]], KernelPerceptron("linear", max_iter=1)
    assert model.fit(X, [0, 1, 2], sample_weight=[1, 1, 1e18]).mistakes_ == 2


def test_later_batches_are_checked_against_the_first_kernel():
    model = KernelPerceptron("precomputed").partial_fit(np.eye(2), [0, 1])
    with pytest.raises(ValueError, match="each of the 4 rows so far"):
        model.set_params(kernel="rbf").partial_fit(np.eye(2), [0, 1])


def test_later_batches_keep_the_classes():
    model = KernelPerceptron().partial_fit([[0.0], [1.0]], ["a", "b"])
    with pytest.raises(ValueError, match="class 'c'"):
        model.partial_fit([[2.0]], ["c"])
    assert model.predict([[0.0]]) == ["a"]


def test_averaging_takes_each_class_by_its_weights():
    X, y = blobs(90, 3)
    weights = np.arange(90) % 4
    means = [np.average(rbf(X, X[y == c]), axis=1, weights=weights[y == c]) for c in range(3)]
    model = AveragingClassifier("rbf(gamma=0.3)").fit(X, y, weights)
    assert_allclose(model.decision_function(X), np.transpose(means), atol=1e-12)


def test_averaging_draws_the_rows_that_the_theory_asks_for():
    X, y = blobs(400)
    model = AveragingClassifier("cosine", margin=0.5, delta=0.1).fit(X, y)
    assert model.n_support_.tolist() == [np.ceil(16 * np.log(100))] * 2
    assert_array_equal(y[model.support_], np.repeat([0, 1], 74))
    assert_allclose(np.abs(model.dual_coef_), 1 / 74)
    with pytest.warns(UserWarning, match="one has only 200"):
        AveragingClassifier(margin=0.1).fit(X, y)


def test_a_similarity_that_is_not_broad_enough_fails_on_a_quarter_of_the_mass():
    X, y = np.array([[3**0.5, 1], [-(3**0.5), 1], [3**0.5, -1]]) / 2, np.array([1, 1, -1])
    model = AveragingClassifier("linear").fit(X, y, sample_weight=[0.25, 0.25, 0.5])
    assert_allclose(y * model.decision_function(X), [-0.25, 1.25, 1.25])
    weighted = mercer.LandmarkClassifier("linear", mapping="raw", sampling="per_class")
    assert weighted.fit(X, y).score(X, y) == 1
