"""Gaussian processes that learn an expression, on every kind of row and at awkward sizes."""

import pickle

import mercer
import numpy as np
import pandas as pd
import pytest
from mercer import GaussianProcessRegressor
from numpy.testing import assert_allclose, assert_array_equal
from problems import rbf
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.datasets import make_friedman1
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import Matern


def wavy(rows, seed=0):
    """The last column is irrelevant."""
    random = np.random.default_rng(seed)
    X = random.random((rows, 3))
    return X, 7 + np.sin(6 * X[:, 0]) + X[:, 1] ** 2 + 0.1 * random.normal(size=rows)


X, y = wavy(80)
NEW = wavy(20, 1)[0]
WORDS = ["".join("abcd"[int(4 * v)] * (1 + at) for at, v in enumerate(row)) for row in X]


def assert_is_the_process_of_its_kernel(model, rows, labels):
    """By the textbook's formulas, from `kernel_` and `noise_std_` alone."""
    K = labels.var() * mercer.gram(model.kernel_, rows)
    C = K + model.noise_std_**2 * np.eye(len(K))
    mean, deviation = model.predict(rows, return_std=True)
    assert_allclose(mean, labels.mean() + K @ np.linalg.solve(C, labels - labels.mean()), atol=1e-6)
    covariance = K - K @ np.linalg.solve(C, K)
    assert_allclose(deviation**2, np.diag(covariance), atol=1e-6)
    assert_allclose(model.predict(rows, return_cov=True)[1], covariance, atol=1e-6)
    normalised = (labels - labels.mean()) / labels.std()
    likelihood = multivariate_normal.logpdf(normalised, cov=C / labels.var(), allow_singular=True)
    assert_allclose(model.log_marginal_likelihood_value_, likelihood, atol=1e-4)


def assert_is_a_maximum(model):
    value = model.log_marginal_likelihood(model.theta_)
    assert_allclose(value, model.log_marginal_likelihood_value_, atol=1e-4)
    for step in 0.05 * np.r_[np.eye(len(model.theta_)), -np.eye(len(model.theta_))]:
        # An irrelevant column's length may rest on its upper bound.
        if np.all(model.theta_[step > 0] < 7):
            assert model.log_marginal_likelihood(model.theta_ + step) < value + 1e-3


@pytest.mark.parametrize("nu", [0.5, 1.5, 2.5])
@pytest.mark.parametrize("form", [np.asarray, csr_matrix])
def test_matern_and_its_lengths_are_scikit_learns(nu, form):
    A, B, lengths = form(X * (X > 0.8)), form(NEW * (NEW > 0.5)), [0.2, 1.0, 3.0]
    dense = X * (X > 0.8), NEW * (NEW > 0.5)
    assert_allclose(mercer.gram(f"matern(nu={nu}, gamma=4)", A, B), Matern(0.25, nu=nu)(*dense))
    found = mercer.gram(f"matern(nu={nu}, lengths={lengths})", A, B)
    assert_allclose(found, Matern(lengths, nu=nu)(*dense))


@pytest.mark.parametrize(
    "kernel",
    [
        *["rbf", "matern(nu=0.5)", "matern", "laplacian", "chi2", "tanimoto", "linear + 1"],
        "rbf[0] + 2 * matern(nu=1.5, gamma=3)[1, 2]",
        "(rbf[0] + linear[1]) * (linear[2] + 1)^2",
        "normalize(poly(coef0=1)) + exp(cosine)",
    ],
)
def test_a_kernel_on_numbers(kernel):
    model = GaussianProcessRegressor(kernel).fit(X, y)
    assert_is_the_process_of_its_kernel(model, X, y)
    assert_is_a_maximum(model)


@pytest.mark.parametrize(
    ("kernel", "rows"),
    [
        ("normalize(spectrum(k=2))", WORDS),
        ("dtw", X),
        ("rbf[size] + spectrum[name]", pd.DataFrame({"size": X[:, 0], "name": WORDS, "unread": y})),
        ("matern", csr_matrix(X * (X > 0.3))),
        ("matern", csr_matrix(np.c_[X, np.zeros((80, 500))])),
        ("rbf", X.astype(np.float32)),
    ],
    ids=["strings", "series", "table", "sparse", "wide", "single"],
)
def test_other_kinds_of_row(kernel, rows, tmp_path):
    model = GaussianProcessRegressor(kernel).fit(rows, y)
    assert_is_the_process_of_its_kernel(model, rows, y)
    assert_is_a_maximum(model)
    model.save(tmp_path / "model")
    loaded = mercer.load(tmp_path / "model")
    assert_array_equal(loaded.predict_interval(rows), model.predict_interval(rows))


def test_words_keep_their_frequencies(tmp_path):
    texts = pd.DataFrame({"size": X[:, 1], "text": [" ".join(word) for word in WORDS]})
    model = GaussianProcessRegressor("rbf[size] + words[text]").fit(texts, y)
    assert_is_a_maximum(model)
    model.save(tmp_path / "model")
    found = mercer.load(tmp_path / "model").predict_interval(texts[:5])
    assert_array_equal(found, model.predict_interval(texts)[:5])


@pytest.mark.parametrize("kernel", ["edit[name]", "rbf[size] + edit[name]", "sigmoid[size]"])
def test_the_noise_stays_clear_of_a_negative_eigenvalue(kernel):
    rows = pd.DataFrame({"size": X[:, 0], "name": WORDS})
    with pytest.warns(mercer.IndefiniteKernelWarning, match="no true covariance"):
        model = GaussianProcessRegressor(kernel).fit(rows, y)
    least = np.linalg.eigvalsh(y.var() * mercer.gram(model.kernel_, rows))[0]
    assert model.noise_std_**2 > -3.99 * least > 0
    # It does no worse than the mean, where a cancelled eigenvalue gives values in the thousands.
    assert model.score(rows, y) > -1e-3
    with pytest.raises(ValueError, match="not positive semi-definite"):
        GaussianProcessRegressor(model.kernel_, optimizer=None).fit(rows, y)


@pytest.mark.filterwarnings("ignore::mercer.IndefiniteKernelWarning")
@pytest.mark.parametrize("kernel", ["edit", "dtw", "precomputed_distance"])
def test_lengths_do_not_end_where_new_rows_have_no_variance(kernel):
    random = np.random.default_rng(0)
    rows = ["".join(random.choice(list("ACGT"), 12)) for _ in range(300)]
    labels = np.array([row.count("A") for row in rows], float)
    if kernel == "dtw":
        rows = random.normal(size=(300, 8)).cumsum(axis=1)
        labels = rows.mean(axis=1)
    elif kernel == "precomputed_distance":
        rows = -np.log(mercer.gram("edit(gamma=1)", rows, rows[:100]))
    model = GaussianProcessRegressor(kernel).fit(rows[:100], labels[:100])
    lower, upper = model.predict_interval(rows[100:], 0.9).T
    assert np.mean((lower <= labels[100:]) & (labels[100:] <= upper)) > 0.8
    assert model.score(rows[100:], labels[100:]) > 0.7


def test_a_matrix_and_a_function_give_the_process_of_their_kernel(tmp_path):
    own = GaussianProcessRegressor("normalize(rbf(gamma=0.3))").fit(X, y)
    function = pickle.loads(pickle.dumps(GaussianProcessRegressor(rbf).fit(X, y)))
    matrix = GaussianProcessRegressor("precomputed").fit(rbf(X, X), y)
    assert_is_a_maximum(function)
    assert_is_a_maximum(matrix)
    expected = own.predict(NEW, return_cov=True)[1]
    assert_allclose(function.predict(NEW, return_cov=True)[1], expected, atol=1e-5)
    matrix.save(tmp_path / "model")
    found = mercer.load(tmp_path / "model").predict_interval(rbf(NEW, X))
    for intervals in (found, function.predict_interval(NEW)):
        assert_allclose(intervals, own.predict_interval(NEW), atol=1e-4)
    with pytest.raises(ValueError, match="similarities to themselves"):
        matrix.sample_y(rbf(NEW, X))
    uneven = GaussianProcessRegressor("precomputed").fit(X @ X.T, y)
    with pytest.raises(ValueError, match="constant diagonal"):
        uneven.predict(NEW @ X.T, return_std=True)


def test_distances_learn_their_gamma():
    given = GaussianProcessRegressor("precomputed_distance").fit(cdist(X, X), y)
    own = GaussianProcessRegressor(1.0 * Matern(nu=0.5), alpha=given.noise_std_**2 / y.var())
    own.set_params(normalize_y=True).fit(X, y)
    assert_allclose(given.predict(cdist(NEW, X)), own.predict(NEW), atol=1e-3)


def test_a_raw_table():
    frame = pd.DataFrame(
        {"a": 1e6 * X[:, 0], "b": X[:, 1], "kind": np.where(X[:, 2] > 0.5, "u", "v")}
    )
    labels = y + (X[:, 2] > 0.5)
    model = GaussianProcessRegressor(prepare=True).fit(frame, labels)
    assert 0.07 < model.noise_std_ < 0.13
    mean, deviation = model.predict(frame[["kind", "b", "a"]], return_std=True)
    half = 1.6448536269514722 * np.hypot(deviation, model.noise_std_)
    assert_allclose(model.predict_interval(frame), np.c_[mean - half, mean + half])


def test_the_default_finds_the_columns_that_matter():
    rows, labels = make_friedman1(1200, random_state=0)
    model = GaussianProcessRegressor().fit(rows[:200], labels[:200])
    assert model.score(rows[200:], labels[200:]) > 0.999
    lengths = model.theta_[1:-1]
    assert lengths[:3].max() + 2 < lengths[5:].min()


def test_a_quick_wave_is_not_taken_for_noise():
    rows = np.linspace(0, 1, 150)[:, None]
    labels = np.sin(60 * rows[:, 0]) + 0.1 * np.random.default_rng(0).normal(size=150)
    assert 0.07 < GaussianProcessRegressor().fit(rows, labels).noise_std_ < 0.13


def test_without_an_optimizer_the_expression_is_the_covariance():
    model = GaussianProcessRegressor("2 * rbf(gamma=0.3)", optimizer=None, alpha=0.1).fit(X, y)
    expected = 2 * rbf(NEW, X) @ np.linalg.solve(2 * rbf(X, X) + 0.1 * np.eye(80), y)
    assert_allclose(model.predict(NEW), expected)


def test_intervals_cover_at_their_level():
    shares = []
    for seed in range(20):
        rows, labels = wavy(500, seed)
        model = GaussianProcessRegressor("matern").fit(rows[:120], labels[:120])
        lower, upper = model.predict_interval(rows[120:], 0.8).T
        shares.append(np.mean((lower <= labels[120:]) & (labels[120:] <= upper)))
    assert abs(np.mean(shares) - 0.8) < 4.5 * np.std(shares) / np.sqrt(len(shares))


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_change_nothing(scale):
    expected = GaussianProcessRegressor().fit(X, y).predict_interval(NEW)
    units, offsets = [scale, 1 / scale, 1], [0, 0, 1e9]
    model = GaussianProcessRegressor().fit(X * units + offsets, y * scale)
    assert_allclose(model.predict_interval(NEW * units + offsets) / scale, expected, atol=1e-3)
    with pytest.raises(ValueError, match="normalise the labels"):
        GaussianProcessRegressor(normalize_y=False).fit(X, y * scale)


@pytest.mark.parametrize("rows", [1, 80])
def test_a_constant_target_is_predicted_exactly(rows):
    model = GaussianProcessRegressor().fit(X[:rows], np.full(rows, 0.1))
    mean, deviation = model.predict(NEW, return_std=True)
    assert_array_equal(mean, 0.1)
    assert deviation.max() < 1e-3


@pytest.mark.parametrize("constant", [0, 1e-30, 2])
def test_a_constant_target_leaves_the_others_as_they_were(constant):
    both = GaussianProcessRegressor().fit(X, np.c_[np.full(80, constant), y]).predict_interval(NEW)
    assert_allclose(both[:, 0], constant, rtol=1e-14, atol=1e-300)
    assert_allclose(both[:, 1], GaussianProcessRegressor().fit(X, y).predict_interval(NEW))


def test_repeated_rows():
    twice, once = np.r_[X, X], GaussianProcessRegressor().fit(X, y)
    # Copies do not show that there is no noise, but fresh measurements show how much there is.
    assert_allclose(
        GaussianProcessRegressor().fit(twice, np.r_[y, y]).noise_std_, once.noise_std_, 1e-2
    )
    assert GaussianProcessRegressor().fit(twice, np.r_[y - 1, y + 1]).noise_std_ > 0.9
    exact = GaussianProcessRegressor("matern(nu=0.5)", optimizer=None)
    assert_allclose(exact.fit(twice, np.r_[y - 1, y + 1]).predict(X), y, atol=1e-3)
    with pytest.raises(ValueError, match="cannot tell row 80 from row 0"):
        exact.set_params(alpha=0).fit(twice, np.r_[y, y])


def test_threads_change_no_bit_and_a_rough_search_leaves_few_steps():
    rows, labels = wavy(700)
    one, three = (GaussianProcessRegressor("matern", n_jobs=n).fit(rows, labels) for n in (1, 3))
    assert_array_equal(one.predict_interval(NEW), three.predict_interval(NEW))
    assert one.n_iter_ < 25
    assert_is_a_maximum(one)


def test_past_the_budget_the_mean_is_exact_and_the_spread_a_bound(tmp_path):
    rows, labels = wavy(1000)
    with pytest.warns(UserWarning, match="subsets of up to 250 rows.*250 groups"):
        model = GaussianProcessRegressor("matern", cache_size=1).fit(rows, labels)
    assert 0.09 < model.noise_std_ < 0.11
    alpha = model.noise_std_**2 / labels.var()
    exact = GaussianProcessRegressor(model.kernel_, alpha=alpha, optimizer=None, normalize_y=True)
    (mean, bound), (true_mean, true) = (
        each.predict(NEW, return_std=True) for each in (model, exact.fit(rows, labels))
    )
    assert_allclose(mean, true_mean, atol=1e-5)
    assert np.all(bound >= true - 1e-9) and np.median(bound / true) < 1.1
    assert_allclose(np.diag(model.predict(NEW, return_cov=True)[1]), bound**2)
    assert_allclose(model.log_marginal_likelihood(), exact.log_marginal_likelihood(), rtol=0.5)
    model.save(tmp_path / "model")
    assert_array_equal(mercer.load(tmp_path / "model").predict(NEW, return_std=True)[1], bound)


def test_with_no_time_it_keeps_the_start():
    with pytest.warns(ConvergenceWarning, match="time limit"):
        model = GaussianProcessRegressor(time_limit=0).fit(X, y)
    assert not model.converged_
    assert_is_the_process_of_its_kernel(model, X, y)
