"""Prediction intervals: their exact widths, and their coverage over many draws."""

import mercer
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import rbf
from sklearn.base import clone

SVMS = [
    mercer.SVR(intervals=True),
    mercer.NuSVR(intervals=True),
    mercer.LinearSVR(intervals=True),
    mercer.LandmarkRegressor(n_landmarks=15, intervals=True),
]


def skewed(rows, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 2))
    return X, np.sin(X[:, 0]) + X[:, 1] + 0.5 * random.exponential(size=rows)


def left_out_sizes(X, y, weights):
    sizes = []
    for row in range(len(y)):
        rest = np.arange(len(y)) != row
        fit = np.linalg.solve(rbf(X[rest], X[rest]) + np.diag(0.1 / weights[rest]), y[rest])
        sizes.append(abs(y[row] - (rbf(X[[row]], X[rest]) @ fit)[0]))
    return np.array(sizes)


@pytest.mark.parametrize(("level", "rank"), [(0.5, 15), (0.7, 21), (0.9, 27), (0.95, 29)])
def test_ridge_takes_a_rank_among_the_residuals_of_real_refits(level, rank):
    X, y = skewed(29, 0)
    model = mercer.KernelRidge(0.1, kernel="rbf", gamma=0.3).fit(X, y)
    half = np.sort(left_out_sizes(X, y, np.ones(29)))[rank - 1]
    expected = model.predict(X)[:, None] + [-half, half]
    assert_allclose(model.predict_interval(X, level), expected, strict=True)


def test_rows_count_by_their_weights():
    (X, y), weights = skewed(30, 1), np.tile([1.0, 1.0, 4.0], 10)
    model = mercer.KernelRidge(0.1, kernel="rbf", gamma=0.3).fit(X, y, weights)
    # The weights' mean is 2, so the rank 31 × 0.8 is 49.6 among the repeated sizes.
    half = np.sort(np.repeat(left_out_sizes(X, y, weights), weights.astype(int)))[49]
    assert_allclose(np.diff(model.predict_interval(X, 0.8)), 2 * half)


@pytest.mark.parametrize("estimator", [mercer.KernelRidge(0.3, kernel="rbf"), *SVMS], ids=repr)
def test_coverage(estimator):
    shares = []
    for seed in range(30):
        X, y = skewed(400, seed)
        lower, upper = clone(estimator).fit(X[:99], y[:99]).predict_interval(X[99:], 0.8).T
        shares.append(np.mean((lower <= y[99:]) & (y[99:] <= upper)))
    assert abs(np.mean(shares) - 0.8) < 4.5 * np.std(shares) / np.sqrt(len(shares))


@pytest.mark.parametrize("estimator", SVMS, ids=repr)
def test_asking_changes_no_estimate_and_is_saved(estimator, tmp_path):
    X, y = skewed(60, 0)
    model, plain = clone(estimator).fit(X, y), clone(estimator).set_params(intervals=False)
    assert_array_equal(plain.fit(X, y).predict(X), model.predict(X))
    with pytest.raises(ValueError, match="intervals=True"):
        plain.predict_interval(X)
    model.save(tmp_path / "model")
    loaded = mercer.load(tmp_path / "model")
    assert loaded.intervals
    assert_array_equal(loaded.predict_interval(X), model.predict_interval(X))


def test_a_precomputed_matrix_gives_the_intervals_of_its_kernel():
    X, y = skewed(60, 0)
    given = mercer.SVR(kernel="precomputed", intervals=True).fit(rbf(X, X), y)
    own = mercer.SVR(gamma=0.3, intervals=True).fit(X, y)
    assert_allclose(given.predict_interval(rbf(X, X)), own.predict_interval(X), atol=1e-7)


def test_a_level_that_cannot_be_had_is_an_error():
    X, y = skewed(50, 0)
    model = mercer.KernelRidge().fit(X, y)
    for level in (0, 1, 90, np.nan, "high"):
        with pytest.raises(ValueError, match="level must be"):
            model.predict_interval(X, level)
    with pytest.raises(ValueError, match="needs 99 held-out rows, but the model has 50"):
        model.predict_interval(X, 0.99)
