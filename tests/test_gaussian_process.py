"""Gaussian processes with scikit-learn's kernel objects, against scikit-learn."""

import pickle
import warnings

import mercer
import numpy as np
import pytest
import scipy.optimize
from mercer import GaussianProcessRegressor
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn import gaussian_process
from sklearn.base import clone
from sklearn.gaussian_process.kernels import (
    RBF,
    ConstantKernel,
    DotProduct,
    Matern,
    RationalQuadratic,
    WhiteKernel,
)

RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.uniform(-2, 2, (60, 3)), RANDOM.uniform(-3, 3, (9, 3))
Y = np.c_[np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] / 3, 50 + 9 * X[:, 1] ** 2]
Y += RANDOM.normal(size=Y.shape) * [0.1, 1]
y = Y[:, 0]

USUAL = 2.0 * Matern([1, 2, 3], nu=1.5) + WhiteKernel(0.1)
KERNELS = [
    USUAL,
    RBF(0.7),
    Matern(1.3, nu=0.5) * ConstantKernel(3, "fixed") + 0.5,
    Matern([1, 2, 3], "fixed", nu=2.5) * DotProduct(0.5) + Matern([3, 1, 2], nu=np.inf),
    0.1 * DotProduct(2) ** 2 + RBF([1, 1, 2], [(0.5, 2), (0.1, 9), (1, 3)]),
    (RBF(2) + WhiteKernel(0.2)) ** 2 + WhiteKernel(0.1) * DotProduct(),
    ConstantKernel(2) + WhiteKernel(),
]


def both(kernel, labels=y, **parameters):
    peer = gaussian_process.GaussianProcessRegressor(kernel, **parameters)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        peer.fit(X, labels)
    return GaussianProcessRegressor(kernel, **parameters).fit(X, labels), peer


def assert_predict_alike(ours, peer, atol=1e-8):
    for request in ("return_std", "return_cov"):
        found, expected = (model.predict(NEW, **{request: True}) for model in (ours, peer))
        for own, theirs in zip(found, expected, strict=True):
            assert_allclose(own, theirs, atol=atol, strict=True)


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize("labels", [y, Y], ids=["one", "several"])
def test_fixed_parameters_give_scikit_learns_numbers(kernel, labels):
    alpha = np.linspace(0.01, 0.1, len(X))
    ours, peer = both(kernel, labels, optimizer=None, alpha=alpha, normalize_y=labels is Y)
    assert_predict_alike(ours, peer)
    assert_allclose(ours.kernel_.theta, kernel.theta)
    assert_allclose(ours.kernel_.bounds, kernel.bounds)
    assert_allclose(ours.kernel_(X), kernel(X))
    for name in ("X_train_", "y_train_", "alpha_", "L_", "log_marginal_likelihood_value_"):
        assert_allclose(getattr(ours, name), getattr(peer, name), atol=1e-8, strict=True)
    theta = kernel.theta + 0.3
    found, expected = (model.log_marginal_likelihood(theta, True) for model in (ours, peer))
    assert_allclose(np.hstack(found), np.hstack(expected), atol=1e-7)
    assert ours.log_marginal_likelihood(theta) == found[0]


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_learning_reaches_scikit_learns_likelihood_within_the_bounds(kernel):
    ours, peer = both(kernel, alpha=0.01)
    theta, (lower, upper) = ours.kernel_.theta, kernel.bounds.T
    assert np.all((lower - 1e-12 <= theta) & (theta <= upper + 1e-12))
    assert_allclose(peer.log_marginal_likelihood(theta), ours.log_marginal_likelihood_value_)
    assert ours.log_marginal_likelihood_value_ > peer.log_marginal_likelihood_value_ - 1e-3
    if kernel is USUAL:
        assert_predict_alike(ours, peer, atol=1e-3)


def test_a_column_of_labels_has_scikit_learns_shapes():
    ours, peer = both(USUAL, Y[:, :1], optimizer=None)
    assert_predict_alike(ours, peer)
    assert ours.alpha_.shape == peer.alpha_.shape
    assert ours.sample_y(NEW, 4).shape == peer.sample_y(NEW, 4).shape


def test_many_columns_with_one_length():
    wide, kernel = RANDOM.normal(size=(40, 150)), 2.0 * Matern(12.0) + WhiteKernel(0.1)
    found, expected = (
        module.GaussianProcessRegressor(kernel, optimizer=None)
        .fit(wide, y[:40])
        .log_marginal_likelihood(kernel.theta, True)
        for module in (mercer, gaussian_process)
    )
    assert_allclose(np.hstack(found), np.hstack(expected))


@pytest.mark.parametrize("n_targets", [None, 2])
def test_before_a_fit_it_predicts_the_prior(n_targets):
    ours = GaussianProcessRegressor(KERNELS[3], n_targets=n_targets)
    peer = gaussian_process.GaussianProcessRegressor(KERNELS[3], n_targets=n_targets)
    assert_predict_alike(ours, peer)
    assert ours.sample_y(NEW, 3).shape == peer.sample_y(NEW, 3).shape
    assert not hasattr(ours, "n_features_in_")
    assert_array_equal(GaussianProcessRegressor().predict(NEW, return_std=True)[1], 1)


def test_samples_have_the_mean_and_covariance():
    ours, peer = both(2.0 * RBF(1.5), Y, optimizer=None, normalize_y=True, alpha=0.1)
    # A repeated row makes the covariance singular.
    rows, count = NEW[[0, 1, 2, 2]], 20_000
    draws = ours.sample_y(rows, count)
    assert_array_equal(draws, ours.sample_y(rows, count))
    assert not np.allclose(draws, ours.sample_y(rows, count, random_state=1))
    means, covariances = peer.predict(rows, return_cov=True)
    for target in (0, 1):
        own, covariance = draws[:, target], covariances[..., target]
        variances = np.diag(covariance)
        assert np.all(abs(own.mean(axis=1) - means[:, target]) < 4.5 * np.sqrt(variances / count))
        errors = np.sqrt((np.outer(variances, variances) + covariance**2) / count)
        assert np.all(abs(np.cov(own) - covariance) < 4.5 * errors)


def test_an_interval_has_all_the_noise():
    ours, peer = both(USUAL, optimizer=None, alpha=0.3)
    mean, deviation = peer.predict(NEW, return_std=True)
    expected = np.transpose(norm.interval(0.8, mean, np.sqrt(deviation**2 + 0.3)))
    assert_allclose(ours.predict_interval(NEW, 0.8), expected, strict=True)
    assert_allclose(ours.noise_std_, np.sqrt(0.4))


def test_restarts_leave_a_poor_start():
    kernel = RBF(1e-3, (1e-3, 1e2)) + WhiteKernel(0.1, (1e-2, 1))
    stuck, restarted, good = (
        GaussianProcessRegressor(start, n_restarts_optimizer=count).fit(X, y)
        for start, count in (
            (kernel, 0),
            (kernel, 8),
            (clone(kernel).set_params(k1__length_scale=1), 0),
        )
    )
    assert stuck.log_marginal_likelihood() < good.log_marginal_likelihood() - 5
    assert_allclose(restarted.kernel_.theta, good.kernel_.theta, atol=1e-3)


def test_the_callers_own_optimizer():
    def optimizer(objective, theta, bounds):
        result = scipy.optimize.minimize(objective, theta, jac=True, bounds=bounds, method="TNC")
        return result.x, result.fun

    assert_predict_alike(*both(USUAL, optimizer=optimizer), atol=1e-3)


@pytest.mark.parametrize("kernel", KERNELS[:6], ids=str)
def test_saved_and_pickled(kernel, tmp_path):
    model = GaussianProcessRegressor(kernel, alpha=np.full(len(X), 0.01), normalize_y=True).fit(
        X, Y
    )
    model.save(tmp_path / "model")
    loaded = mercer.load(tmp_path / "model")
    for copy in (loaded, clone(loaded).fit(X, Y), pickle.loads(pickle.dumps(model))):
        assert copy.kernel_ == model.kernel_
        for request in ("return_std", "return_cov"):
            found, expected = (each.predict(NEW, **{request: True})[1] for each in (copy, model))
            assert_array_equal(found, expected)


def test_a_search_reaches_into_the_kernel():
    grid = {"kernel__length_scale": [0.01, 1.5, 100]}
    process = GaussianProcessRegressor(RBF(), optimizer=None, alpha=0.01)
    assert mercer.GridSearchCV(process, grid).fit(X, y).best_params_ == {
        "kernel__length_scale": 1.5
    }


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"kernel": RBF() + RationalQuadratic()}, "RationalQuadratic is not supported"),
        ({"kernel": Matern(nu=2)}, "nu must be 0.5, 1.5, 2.5 or inf"),
        ({"kernel": RBF() ** 0.5}, "whole number"),
        ({"kernel": RBF([1, 2])}, "2 lengths for 3 columns"),
        ({"kernel": RBF(-1)}, "a length must be"),
        ({"kernel": RBF(1, (3, 2))}, "the lower first"),
        ({"kernel": "rbf(lengths=[1, 2])"}, "2 lengths for 3 columns"),
        ({"kernel": 3}, "kernel must be"),
        ({"alpha": -1}, "alpha must be"),
        ({"alpha": [1, 2]}, "2 for 60 rows"),
        ({"n_targets": 2}, "number of targets is 1"),
        ({"optimizer": "adam"}, "optimizer must be"),
        ({"optimizer": print}, "kernel objects"),
        ({"normalize_y": "yes"}, "normalize_y must be"),
        ({"n_restarts_optimizer": -1}, "n_restarts_optimizer must be"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(ValueError, match=message):
        GaussianProcessRegressor(**parameters).fit(X, y)
