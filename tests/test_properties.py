"""What must hold for any data, tried on seeded random problems."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from problems import (
    all_coefficients,
    assert_same_scores,
    each_kernel_svm,
    each_svm,
    problem,
    rbf,
    scores,
    svc_gap,
    violation,
)
from scipy.sparse import csr_array
from sklearn.base import clone

pytestmark = [pytest.mark.parametrize("seed", range(3)), pytest.mark.parametrize("rows", [60, 600])]
TIGHT = {"tol": 1e-9}


def test_classifier_is_optimal(rows, seed):
    model, X, y = problem("SVC", rows, 2, seed, C=10.0**seed, gamma=0.3)
    gap = svc_gap(model.fit(X, y), rbf(X, X), y)
    assert model.converged_ and gap <= model.tol
    assert model.kkt_gap_ == pytest.approx(gap, abs=1e-7)


def test_regressor_is_optimal(rows, seed):
    model, X, y = problem("SVR", rows, 2, seed, C=3.0, gamma=0.3)
    c = all_coefficients(model.fit(X, y), rows)
    residuals = y - rbf(X, X) @ c
    gradient = np.concatenate([residuals - model.epsilon, residuals + model.epsilon])
    values = np.concatenate([c.clip(min=0), c.clip(max=0)])
    lower, upper = np.repeat([0.0, -3.0], rows), np.repeat([3.0, 0.0], rows)
    assert violation(gradient, values, lower, upper) <= model.tol
    assert c.sum() == pytest.approx(0, abs=1e-9)


def test_nu_regressor_is_optimal(rows, seed):
    model, X, y = problem("NuSVR", rows, 2, seed, C=3.0, nu=0.4, gamma=0.3)
    c = all_coefficients(model.fit(X, y), rows)
    residuals = y - rbf(X, X) @ c
    assert violation(residuals, c.clip(min=0), 0, 3) <= model.tol
    assert violation(residuals, c.clip(max=0), -3, 0) <= model.tol
    assert c.sum() == pytest.approx(0, abs=1e-9)
    spent = np.abs(c).sum() / (3 * 0.4 * rows)
    # The whole budget is spent, unless the tube has no width.
    assert spent == pytest.approx(1) or (spent < 1 and violation(residuals, c, -3, 3) <= model.tol)


def test_nu_classifier_is_optimal(rows, seed):
    model, X, y = problem("NuSVC", rows, 2, seed, nu=0.7, gamma=0.3)
    c = all_coefficients(model.fit(X, y), rows)
    # Undo the scaling that puts the margin at 1.
    c *= 0.7 * rows / np.abs(c).sum()
    gradient = -rbf(X, X) @ c
    assert violation(gradient[y == 1], c[y == 1], 0, 1) <= model.tol
    assert violation(gradient[y == 0], c[y == 0], -1, 0) <= model.tol
    assert c.sum() == pytest.approx(0, abs=1e-9)


def test_one_class_is_optimal(rows, seed):
    model, X, _ = problem("OneClassSVM", rows, 2, seed, nu=0.2, gamma=0.3)
    c = all_coefficients(model.fit(X), rows)
    assert violation(-rbf(X, X) @ c, c, 0, 1) <= model.tol
    assert c.sum() == pytest.approx(0.2 * rows)
    assert np.mean(model.predict(X) == -1) <= 0.2


@each_svm
def test_dense_equals_sparse(name, rows, seed):
    model, X, y = problem(name, rows, seed=seed, **TIGHT)
    X[np.abs(X) < 0.7] = 0
    sparse = clone(model).fit(csr_array(X), y)
    assert_same_scores(model.fit(X, y), sparse, X, 1e-6)
    assert_allclose(scores(model, csr_array(X)), scores(sparse, X), rtol=0, atol=1e-6)


@each_svm
def test_weight_equals_repetition(name, rows, seed):
    model, X, y = problem(name, rows, seed=seed, **TIGHT)
    weights = np.random.default_rng(seed).integers(0, 4, rows)
    repeats = np.repeat(np.arange(rows), weights)
    repeated = clone(model).fit(X[repeats], None if y is None else y[repeats])
    assert_same_scores(model.fit(X, y, sample_weight=weights), repeated, X, 1e-6)


@each_kernel_svm
def test_support_numbers_the_callers_rows(name, rows, seed):
    model, X, y = problem(name, rows, seed=seed)
    weights = np.arange(rows) % 5
    model.fit(X, y, sample_weight=weights)
    assert weights[model.support_].all()
    assert (model.support_vectors_ == X[model.support_]).all()


@each_svm
def test_row_order_does_not_matter(name, rows, seed):
    model, X, y = problem(name, rows, seed=seed, **TIGHT)
    order = np.random.default_rng(seed).permutation(rows)
    shuffled = clone(model).fit(X[order], None if y is None else y[order])
    assert_same_scores(model.fit(X, y), shuffled, X, 1e-6)


@each_kernel_svm
def test_rbf_ignores_a_shift(name, rows, seed):
    model, X, y = problem(name, rows, seed=seed, gamma=0.3, **TIGHT)
    # On this grid, the shift is exact.
    X = np.round(X * 1024) / 1024
    shift = np.array([1.7e9, -1e6, 0, 1e3])
    shifted = scores(clone(model).fit(X + shift, y), X + shift)
    assert_allclose(shifted, scores(model.fit(X, y), X), rtol=0, atol=1e-6)
