"""Kernel ridge, against scikit-learn's and against NumPy's solve of the same system."""

import pickle

import mercer
import numpy as np
import onnxruntime
import pytest
from mercer.onnx import to_onnx
from numpy.testing import assert_allclose, assert_array_equal
from problems import rbf
from scipy.sparse import csr_matrix
from sklearn import kernel_ridge, model_selection
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import RationalQuadratic

# More than are solved directly.
MANY = 3600


def waves(rows=80, targets=None, seed=0, noise=0.2):
    random = np.random.default_rng(seed)
    X = random.uniform(0, 2, (rows, 3))
    y = np.sin(2 * X[:, :1] + np.arange(targets or 1)) + X[:, 1:2]
    y += noise * random.normal(size=y.shape)
    return X, y if targets else y[:, 0]


def bump(a, b, width=1.0):
    return np.exp(-np.sum((a - b) ** 2) / width)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"kernel": "rbf", "alpha": 0.01},
        {"kernel": "laplacian", "gamma": 0.7},
        {"kernel": "poly", "degree": 2.0, "coef0": 0.5},
        {"kernel": "polynomial"},
        {"kernel": "sigmoid", "gamma": 0.05},
        {"kernel": "cosine"},
        {"kernel": "chi2", "gamma": 0.5},
        {"kernel": "rbf", "kernel_params": {"gamma": 9}},
        {"kernel": bump, "kernel_params": {"width": 3.0}},
        {"kernel": RationalQuadratic()},
    ],
)
@pytest.mark.parametrize("targets", [None, 1, 3])
def test_it_is_scikit_learns(parameters, targets):
    (X, y), (new, _) = waves(40, targets), waves(7, seed=1)
    weights = np.arange(len(X)) % 4
    ours = mercer.KernelRidge(**parameters).fit(X, y, weights)
    theirs = kernel_ridge.KernelRidge(**parameters).fit(X, y, weights)
    assert_allclose(ours.predict(new), theirs.predict(new), atol=1e-9, strict=True)
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-8, strict=True)
    assert_array_equal(ours.X_fit_, theirs.X_fit_)
    assert ours.residual_ < 1e-10


def test_a_dict_of_columns_has_a_coefficient_for_each_row():
    (X, y), weights = waves(40), np.arange(40) % 4
    ours = mercer.KernelRidge(kernel="rbf[a]", gamma=1).fit({"a": X[:, 0]}, y, weights)
    theirs = kernel_ridge.KernelRidge(kernel="rbf", gamma=1).fit(X[:, :1], y, weights)
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-8)


def test_a_warning_is_at_the_callers_line():
    with pytest.warns(ConvergenceWarning) as caught:
        mercer.KernelRidge(1e-6, kernel="laplacian", tol=1e-12, max_iter=1).fit(*waves(MANY))
    assert caught[0].filename == __file__


def test_its_defaults_are_scikit_learns():
    assert kernel_ridge.KernelRidge().get_params().items() <= (
        mercer.KernelRidge().get_params().items()
    )


def test_each_target_has_its_own_alpha():
    (X, y), alpha = waves(targets=3), np.array([2.0, 0.01, 2.0])
    ours = mercer.KernelRidge(alpha, kernel="rbf").fit(X, y)
    theirs = kernel_ridge.KernelRidge(alpha, kernel="rbf").fit(X, y)
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-9)
    assert_array_equal(ours.alpha_, alpha)
    with pytest.raises(ValueError, match="alpha has 3 values, but the number of targets is 2"):
        ours.fit(X, y[:, :2])


def test_every_form_of_rows_gives_the_same_fit():
    (X, y), (new, _) = waves(), waves(9, seed=1)
    expected = rbf(new, X) @ np.linalg.solve(rbf(X, X) + np.eye(len(X)), y)
    forms = [
        ("rbf", csr_matrix(X), csr_matrix(new)),
        ("precomputed", rbf(X, X), rbf(new, X)),
        (rbf, X, new),
        (mercer.Pairwise(lambda a, b: bump(a, b, 1 / 0.3)), X, new),
    ]
    for kernel, train, test in forms:
        model = mercer.KernelRidge(kernel=kernel, gamma=0.3).fit(train, y)
        assert_allclose(model.predict(test), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("kernel", "rows"),
    [
        ("spectrum(k=2)", ["abba", "abab", "bbbb", "baab", "aaab"]),
        ("dtw(gamma=0.5)", [[0.0, 1.0], [1.0, 2.0, 3.0], [3.0], [0.5, 0.0, 2.0], [2.0, 2.0]]),
    ],
)
def test_strings_and_series(kernel, rows):
    y, K = np.arange(5.0), mercer.gram(kernel, rows)
    model = mercer.KernelRidge(kernel=kernel).fit(rows, y)
    assert_allclose(model.predict(rows), K @ np.linalg.solve(K + np.eye(5), y), atol=1e-10)


def test_a_function_of_two_strings():
    rows, y = ["abba", "abc", "cd", "d"], np.arange(4.0)

    def shared(a, b):
        return len(set(a) & set(b))

    K = np.array([[shared(a, b) for b in rows] for a in rows])
    model = mercer.KernelRidge(kernel=shared).fit(rows, y)
    assert_allclose(model.dual_coef_, np.linalg.solve(K + np.eye(4), y))


def test_the_intercept_is_the_weighted_mean():
    (X, y), weights = waves(), np.arange(80.0)
    model = mercer.KernelRidge(kernel="rbf", fit_intercept=True).fit(X, y + 300, weights)
    mean = np.average(y, weights=weights)
    centred = kernel_ridge.KernelRidge(kernel="rbf").fit(X, y - mean, weights)
    assert_allclose(model.predict(X), centred.predict(X) + mean + 300)


def left_out_error(K, y, weights, alpha):
    """By really leaving each row out."""
    error = 0.0
    for row in range(len(y)):
        rest = np.arange(len(y)) != row
        fit = np.linalg.solve(K[rest][:, rest] + np.diag(alpha / weights[rest]), y[rest])
        error += weights[row] * (y[row] - K[row, rest] @ fit) ** 2
    return error


def test_auto_finds_each_targets_least_left_out_error():
    X, y = waves(40, targets=2)
    y[:, 1] += np.random.default_rng(3).normal(size=40)
    weights = 1.0 + np.arange(40) % 3
    model = mercer.KernelRidge("auto", kernel="rbf", gamma=0.3).fit(X, y, weights)
    for target, alpha in zip(y.T, model.alpha_, strict=True):
        errors = [left_out_error(rbf(X, X), target, weights, a) for a in np.logspace(-6, 2, 41)]
        assert left_out_error(rbf(X, X), target, weights, alpha) <= 1.001 * min(errors)
    fixed = mercer.KernelRidge(model.alpha_, kernel="rbf", gamma=0.3).fit(X, y, weights)
    assert_array_equal(fixed.dual_coef_, model.dual_coef_)


@pytest.fixture(scope="module")
def large():
    X, y = waves(MANY, targets=2)
    return X, y, rbf(X, X, 2.0)


def test_many_rows_are_solved_to_the_residual_that_is_reported(large):
    X, y, K = large
    weights = 0.5 + np.arange(MANY) % 3
    fits = [
        mercer.KernelRidge(0.05, kernel="rbf", gamma=2.0, n_jobs=n_jobs).fit(X, y, weights)
        for n_jobs in (1, 3)
    ]
    assert_array_equal(fits[0].dual_coef_, fits[1].dual_coef_)
    model = fits[0]
    misses = y - K @ model.dual_coef_ - (0.05 / weights)[:, None] * model.dual_coef_
    residual = (np.sqrt(np.mean(misses**2, axis=0)) / y.std(axis=0)).max()
    assert model.residual_ == pytest.approx(residual, rel=1e-3)
    assert residual <= model.tol
    assert 1 < model.n_iter_ < 30

    # The noise is normal, with a deviation of 0.2.
    lower, upper = model.predict_interval(X[:1], 0.9)[0].T
    assert_allclose(upper - lower, 2 * 1.645 * 0.2, rtol=0.12)


def test_a_direct_solve_takes_over_from_slow_iterations(large):
    X, y, K = large
    model = mercer.KernelRidge(1e-8, kernel="rbf", gamma=2.0).fit(X, y)
    assert model.n_iter_ == 1
    misses = y - K @ model.dual_coef_ - 1e-8 * model.dual_coef_
    assert np.all(np.sqrt(np.mean(misses**2, axis=0)) <= model.tol * y.std(axis=0))
    # Only a direct solve holds out every row, and this level needs nearly all of them.
    assert np.isfinite(model.predict_interval(X[:1], 1 - 1.1 / MANY)).all()


@pytest.mark.parametrize("unit", [1e-300, 1e300])
@pytest.mark.parametrize("alpha", [0, 0.1])
def test_only_the_ratio_of_alpha_to_the_weights_counts(alpha, unit):
    (X, y), weights = waves(20), 1.0 + np.arange(20)
    model = mercer.KernelRidge(alpha * unit, kernel="rbf", gamma=2.0).fit(X, y, weights * unit)
    assert_allclose(model.dual_coef_, np.linalg.solve(rbf(X, X, 2.0) + np.diag(alpha / weights), y))


def test_a_fit_that_is_cut_short_says_so(large):
    X, y, _ = large
    for limit, cause in [({"max_iter": 1}, "1 iterations"), ({"time_limit": 0}, "time limit")]:
        with pytest.warns(ConvergenceWarning, match=cause):
            model = mercer.KernelRidge(0.05, kernel="rbf", gamma=2.0, **limit).fit(X, y)
        assert not model.converged_
        assert model.residual_ > model.tol
        assert np.isfinite(model.predict(X[:5])).all()


def test_rounding_is_not_taken_for_an_indefinite_kernel():
    X, y = waves(MANY)
    X = 1000 + X * [1, 100, 1000]
    model = mercer.KernelRidge(cache_size=20, tol=1e-3).fit(X, y)
    weights = np.linalg.solve(X.T @ X + np.eye(3), X.T @ y)
    assert_allclose(model.predict(X), X @ weights, atol=1e-2)


def test_repeated_rows_with_no_ridge():
    X, y = waves(12)
    twice, model = np.vstack([X, X]), mercer.KernelRidge(0, kernel="rbf", gamma=2)
    assert_allclose(model.fit(twice, np.tile(y, 2)).predict(X), y, atol=1e-9)
    with pytest.warns(UserWarning, match="singular.*repeated"):
        model.fit(twice, np.concatenate([y, y + 4]), np.repeat([3, 1], 12))
    assert_allclose(model.predict(X), y + 1, atol=1e-9)


def test_a_linear_kernel_with_no_ridge_is_least_squares():
    X, y = waves()
    with pytest.warns(UserWarning, match="least squares"):
        model = mercer.KernelRidge(0).fit(X, y)
    assert_allclose(model.coef_[0], np.linalg.lstsq(X, y)[0])


@pytest.mark.parametrize("alpha", [1, "auto"])
def test_constant_targets(alpha):
    X, _ = waves()
    model = mercer.KernelRidge(alpha, kernel="rbf")
    assert not model.fit(X, np.zeros(len(X))).predict_interval(X).any()
    model.set_params(fit_intercept=True).fit(X, np.full(len(X), 0.1))
    assert (model.predict_interval(X) == 0.1).all()


@pytest.mark.parametrize("scale", [1e-250, 1e250])
@pytest.mark.parametrize("alpha", [0.1, "auto"])
def test_the_scale_of_the_labels_does_not_matter(scale, alpha):
    (X, y), model = waves(), mercer.KernelRidge(alpha, kernel="rbf")
    expected = model.fit(X, y).predict_interval(X)
    assert_allclose(model.fit(X, scale * y).predict_interval(X) / scale, expected, atol=1e-9)


def test_features_far_from_the_origin():
    (X, y), model = waves(), mercer.KernelRidge(0.1, kernel="rbf")
    X = np.round(X * 64) / 64
    assert_allclose(model.fit(X + 1e9, y).dual_coef_, model.fit(X, y).dual_coef_, atol=1e-8)
    with pytest.warns(UserWarning, match="scale the features"):
        mercer.KernelRidge().fit(1e9 * X, y)
    with pytest.raises(ValueError, match="overflow"):
        mercer.KernelRidge().fit(1e200 * X, y)


def test_an_indefinite_similarity_is_solved_and_flagged():
    X, y = waves()
    for kernel in ("sigmoid", "additive_chi2"):
        parameters = {"kernel": kernel, "gamma": 2, "coef0": -3, "alpha": 0.1}
        with pytest.warns(mercer.IndefiniteKernelWarning):
            ours = mercer.KernelRidge(**parameters).fit(X, y)
        with pytest.warns(Warning, match="Singular"):
            theirs = kernel_ridge.KernelRidge(**parameters).fit(X, y)
        assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-7)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"alpha": -1}, "alpha must be"),
        ({"alpha": np.nan}, "alpha must be"),
        ({"alpha": "best"}, "alpha must be"),
        ({"alpha": None}, "alpha must be"),
        ({"alpha": []}, "alpha has 0 values"),
        ({"tol": 0}, "tol"),
        ({"gamma": "wide"}, "gamma must be"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        mercer.KernelRidge(**parameters).fit(*waves())


@pytest.mark.parametrize("targets", [None, 1, 2])
def test_saving_and_pickling(tmp_path, targets):
    X, y = waves(targets=targets)
    model = mercer.KernelRidge("auto", kernel="poly").fit(X, y, 1 + np.arange(len(X)) % 2)
    model.save(tmp_path / "model")
    for copy in (mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.get_params() == model.get_params()
        assert_array_equal(copy.alpha_, model.alpha_)
        assert_array_equal(copy.predict_interval(X), model.predict_interval(X), strict=True)


def test_onnx_gives_every_target():
    X, y = waves(targets=3)
    model = mercer.KernelRidge(kernel="rbf", fit_intercept=True).fit(X, y)
    session = onnxruntime.InferenceSession(to_onnx(model, dtype=np.float64).SerializeToString())
    assert_allclose(session.run(None, {"X": X})[0], model.predict(X), strict=True)


@pytest.mark.parametrize("targets", [None, 2])
@pytest.mark.parametrize(
    "grid",
    [
        {"kernel": ["rbf"], "alpha": [0.01, 1], "gamma": [None, 2]},
        {"kernel": [bump], "kernel_params": [{"width": 0.5}, {"width": 4}]},
    ],
)
def test_a_search_scores_as_scikit_learns(grid, targets):
    X, y = waves(30, targets)
    ours = mercer.GridSearchCV(mercer.KernelRidge(), grid, cv=3).fit(X, y)
    theirs = model_selection.GridSearchCV(kernel_ridge.KernelRidge(), grid, cv=3).fit(X, y)
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
