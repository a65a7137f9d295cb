"""Seeded problems, and independent arithmetic to judge their solutions."""

import mercer
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import issparse
from scipy.spatial.distance import cdist
from sklearn.base import is_classifier, is_regressor

KERNEL_SVMS = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]
each_kernel_svm = pytest.mark.parametrize("name", KERNEL_SVMS)
each_svm = pytest.mark.parametrize("name", [*KERNEL_SVMS, "LinearSVC", "LinearSVR"])


def blobs(rows=90, classes=2, features=4, seed=0, spread=1.0):
    """Overlapping classes of equal size, in a shuffled order."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(rows) % classes)
    centres = spread * random.normal(size=(classes, features))
    return centres[y] + random.normal(size=(rows, features)), y


def problem(name, rows=90, classes=3, seed=0, **parameters):
    """An unfitted estimator, with rows and labels that suit it."""
    estimator = getattr(mercer, name)(**parameters)
    X, y = blobs(rows, classes, seed=seed)
    if is_regressor(estimator):
        y = np.sin(X[:, 0]) + 0.5 * X[:, 1] + 0.2 * np.random.default_rng(seed).normal(size=rows)
    return estimator, X, y if is_classifier(estimator) or is_regressor(estimator) else None


def scores(model, X):
    return model.predict(X) if is_regressor(model) else model.decision_function(X)


def outputs(model, X):
    """The features of a map, or else the scores."""
    return model.transform(X) if hasattr(model, "transform") else scores(model, X)


def assert_same_scores(first, second, X, atol=1e-7):
    assert_allclose(scores(first, X), scores(second, X), rtol=0, atol=atol)


def dense(matrix):
    return matrix.toarray() if issparse(matrix) else np.asarray(matrix)


def rbf(A, B, gamma=0.3):
    return np.exp(-gamma * cdist(dense(A), dense(B), "sqeuclidean"))


def all_coefficients(model, rows):
    """The coefficient of every training row, for a model with one decision function."""
    coefficients = np.zeros(rows)
    coefficients[model.support_] = dense(model.dual_coef_)[0]
    return coefficients


def violation(gradient, values, lower, upper):
    """The best rate of gain from raising one variable and lowering another as much."""
    slack = 1e-12 * np.abs(values)
    assert np.all((values >= lower - slack) & (values <= upper + slack))
    rising = gradient[values < upper - slack].max(initial=-np.inf)
    return max(rising - gradient[values > lower + slack].min(initial=np.inf), 0.0)


def svc_gap(model, K, y, weights=1):
    """The optimality gap of a two-class `SVC`, from the kernel matrix."""
    signs = np.where(y == model.classes_[1], 1.0, -1.0)
    c = all_coefficients(model, len(y))
    assert abs(c.sum()) <= 1e-9 * np.abs(c).sum()
    limits = model.C * weights * signs
    return violation(signs - K @ c, c, np.minimum(limits, 0), np.maximum(limits, 0))
