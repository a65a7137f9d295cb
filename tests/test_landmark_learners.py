"""The learners on landmarks, against the same objectives solved on explicit features."""

import pickle
import warnings

import mercer
import numpy as np
import pytest
from mercer import LandmarkClassifier, LandmarkRegressor
from numpy.testing import assert_allclose, assert_array_equal
from problems import assert_same_scores, blobs, rbf, scores
from scipy.optimize import linprog, minimize
from scipy.sparse import csr_matrix
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.svm import SVC, SVR

KERNEL = "rbf(gamma=0.3)"
# Each loss and its slope, by the margin.
SMOOTH = {
    "squared_hinge": lambda m: (np.maximum(1 - m, 0) ** 2, -2 * np.maximum(1 - m, 0)),
    "logistic": lambda m: (np.logaddexp(0, -m), -expit(-m)),
}


def wave(rows):
    X = blobs(rows)[0]
    return X, 100 + np.sin(X[:, 0]) + 0.2 * np.random.default_rng(1).normal(size=rows)


def span(model, X):
    values, vectors = np.linalg.eigh(rbf(model.landmarks_, model.landmarks_))
    return rbf(X, model.landmarks_) @ vectors / np.sqrt(values)


def standardised(X, landmarks, weights=None):
    """The raw features, and the spread that each similarity had."""
    raw = rbf(X, landmarks)
    raw -= np.average(raw, 0, weights)
    spread = np.sqrt(np.average(raw**2, 0, weights))
    return raw / spread, spread


def half_norm(model, function=0):
    coefficients = model.dual_coef_[function]
    return coefficients @ rbf(model.landmarks_, model.landmarks_) @ coefficients / 2


def least(features, signs, costs, loss):
    def objective(point):
        values, slopes = SMOOTH[loss](signs * (features @ point[:-1] + point[-1]))
        pull = costs * slopes * signs
        gradient = np.append(point[:-1] + pull @ features, pull.sum())
        return point[:-1] @ point[:-1] / 2 + costs @ values, gradient

    start = np.zeros(features.shape[1] + 1)
    options = {"ftol": 1e-15, "gtol": 1e-9, "maxcor": 60}
    return minimize(objective, start, jac=True, method="L-BFGS-B", options=options).fun


@pytest.mark.parametrize("mapping", ["span", "raw"])
@pytest.mark.parametrize("loss", SMOOTH)
@pytest.mark.parametrize("rows", [200, 6000])
def test_smooth_losses_reach_the_optimum(rows, loss, mapping):
    X, y = blobs(rows, classes=3)
    weights = np.random.default_rng(2).integers(0, 4, rows).astype(float)
    model = LandmarkClassifier(KERNEL, 40, 3.0, mapping, loss=loss, class_weight={1: 2.0})
    model.fit(X, y, weights)
    assert weights[model.landmark_indices_].all()
    assert_array_equal(model.landmarks_, X[model.landmark_indices_])
    costs = 3.0 * weights * np.where(y == 1, 2, 1)
    raw, spread = standardised(X, model.landmarks_, costs)
    for function, values in enumerate(model.decision_function(X).T):
        signs = np.where(y == function, 1, -1)
        if mapping == "span":
            features, penalty = span(model, X), half_norm(model, function)
        else:
            features, penalty = raw, np.sum((model.dual_coef_[function] * spread) ** 2) / 2
        found = penalty + costs @ SMOOTH[loss](signs * values)[0]
        best = least(features, signs, costs, loss)
        assert found == pytest.approx(best, rel=1e-9 if rows == 200 else 1e-4)


def test_with_every_row_the_hinge_is_the_exact_svm():
    X, y = blobs(120)
    model = LandmarkClassifier(KERNEL, C=5, loss="hinge").fit(X, y)
    assert_same_scores(model, SVC(C=5, gamma=0.3, tol=1e-9).fit(X, y), X, atol=1e-4)
    X, y = wave(120)
    model = LandmarkRegressor(KERNEL, C=5, loss="epsilon_insensitive").fit(X, y)
    assert_same_scores(model, SVR(C=5, gamma=0.3, tol=1e-9).fit(X, y), X, atol=1e-4)


def test_losses_with_corners_reach_the_optimum_from_samples():
    X, y = blobs(3000)
    model = LandmarkClassifier(KERNEL, 30, loss="hinge").fit(X, y)
    features = span(model, X)
    peer = SVC(kernel="linear", tol=1e-6).fit(features, y)

    def loss(values):
        return np.maximum(1 - (2 * y - 1) * values, 0).sum()

    best = np.sum(peer.coef_**2) / 2 + loss(peer.decision_function(features))
    assert half_norm(model) + loss(model.decision_function(X)) == pytest.approx(best, rel=1e-4)


@pytest.mark.parametrize("rows", [100, 5000])
def test_the_squared_loss_is_ridge_regression(rows):
    X, y = wave(rows)
    model = LandmarkRegressor(KERNEL, 30, C=4, tol=1e-12).fit(X, y)
    features = span(model, X)
    expected = Ridge(alpha=1 / 8).fit(features, y).predict(features)
    assert_allclose(model.predict(X), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("loss", SMOOTH)
def test_l1_drops_landmarks_and_is_optimal(loss):
    X, y = blobs(4000)
    model = LandmarkClassifier(KERNEL, 60, 0.02, loss=loss, penalty="l1", tol=1e-12).fit(X, y)
    drawn = LandmarkClassifier(KERNEL, 60).fit(X, y).landmark_indices_
    kept = np.isin(drawn, model.landmark_indices_)
    assert 0 < kept.sum() == len(model.landmarks_) < 40
    signs = 2 * y - 1
    pull = -0.02 * signs * SMOOTH[loss](signs * model.decision_function(X))[1]
    pulls = pull @ standardised(X, X[drawn])[0]
    assert_allclose(pulls[kept], np.sign(model.dual_coef_[0]), atol=1e-3)
    assert np.abs(pulls[~kept]).max() <= 1 + 1e-3
    assert abs(pull.sum()) < 1e-3


def test_l1_with_the_hinge_solves_its_linear_programme():
    X, y = blobs(400)
    model = LandmarkClassifier(KERNEL, 25, 0.3, loss="hinge", penalty="l1").fit(X, y)
    signs = 2.0 * y[:, None] - 1
    drawn = LandmarkClassifier(KERNEL, 25).fit(X, y).landmarks_
    signed = signs * standardised(X, drawn)[0]
    constraints = -np.hstack([signed, -signed, signs, -signs, np.eye(400)])
    best = linprog([1] * 50 + [0, 0] + [0.3] * 400, constraints, -np.ones(400)).fun
    penalty = np.abs(model.dual_coef_[0]) @ standardised(X, model.landmarks_)[1]
    found = penalty + 0.3 * np.maximum(1 - signs[:, 0] * model.decision_function(X), 0).sum()
    assert found == pytest.approx(best, rel=1e-4)


def test_l1_may_drop_every_landmark(tmp_path):
    X, y = wave(300)
    model = LandmarkRegressor(KERNEL, 20, 1e-6, penalty="l1").fit(X, y)
    model.save(tmp_path / "model")
    assert len(model.landmarks_) == 0
    assert_allclose(mercer.load(tmp_path / "model").predict(X), y.mean())


def test_auto_follows_the_kernel():
    X, y = blobs(300)
    for kernel, mapping in [(KERNEL, "span"), ("sigmoid(gamma=0.1)", "raw")]:
        chosen = LandmarkClassifier(kernel, 30, mapping=mapping).fit(X, y)
        assert_same_scores(LandmarkClassifier(kernel, 30).fit(X, y), chosen, X, atol=0)


def test_raw_similarities_need_no_scaling():
    X, y = blobs(200)
    plain = LandmarkClassifier(rbf, 30).fit(X, y)
    shifted = LandmarkClassifier(lambda A, B: 50 + 1e-3 * rbf(A, B), 30).fit(X, y)
    assert_same_scores(plain, shifted, X, atol=1e-6)


@pytest.mark.parametrize("mapping", ["raw", "span", "projected"])
def test_every_form_of_a_kernel_gives_one_model(mapping):
    X, y = blobs(1500, classes=3)

    def fitted(kernel, rows):
        model = LandmarkClassifier(kernel, 30, mapping=mapping, tol=1e-14).fit(rows, y)
        return model.decision_function(rows)

    expected = fitted(KERNEL, X)
    for kernel, rows in [(KERNEL, csr_matrix(X)), (rbf, X), ("precomputed", rbf(X, X))]:
        assert_allclose(fitted(kernel, rows), expected, atol=1e-5)


def test_the_linear_kernel_has_weights():
    X, y = wave(200)
    model = LandmarkRegressor("linear", 10, C=0.5).fit(X, y)
    assert_allclose(model.coef_[0], Ridge(alpha=1).fit(X, y).coef_, atol=1e-8)


@pytest.mark.parametrize(
    "parameters", [{"loss": "logistic"}, {"probability": True}, {"probability": True, "C": 1e3}]
)
@pytest.mark.parametrize("rows, landmarks", [(300, 300), (8000, 30)])
def test_probabilities_are_near_the_true_ones(parameters, rows, landmarks):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows + 5000, 3))
    truth = expit(2 * X[:, 0])
    y = random.random(len(X)) < truth
    model = LandmarkClassifier(KERNEL, landmarks, **parameters).fit(X[:rows], y[:rows])
    found = model.predict_proba(X[rows:])
    assert_array_equal(model.predict(X[rows:]), found.argmax(axis=1))
    # Even a model that has learnt its rows by heart must beat a coin, and know how well it does.
    surprise = log_loss(y[rows:], found)
    assert surprise < (np.log(2) if rows == 300 else log_loss(y[rows:], truth[rows:]) + 0.03)
    assert found.max(axis=1).mean() == pytest.approx(model.score(X[rows:], y[rows:]), abs=0.06)


def test_a_class_without_weight_is_never_predicted():
    X, y = blobs(300, classes=4)
    model = LandmarkClassifier(KERNEL, 30, probability=True).fit(X, y, y != 2)
    assert set(model.predict(X)) == {0, 1, 3}
    assert not model.predict_proba(X)[:, 2].any()


def test_constant_data_gives_a_constant():
    assert_allclose(LandmarkRegressor().fit(blobs()[0], np.full(90, 7.0)).predict(np.eye(4)), 7)
    for kernel in ["rbf", "linear", "sigmoid"]:
        model = LandmarkRegressor(kernel).fit(np.zeros((4, 2)), [1, 2, 3, 6])
        assert_allclose(model.predict(np.ones((1, 2))), 3)


@pytest.mark.parametrize("kind", [LandmarkClassifier, LandmarkRegressor])
def test_saving_keeps_every_bit(kind, tmp_path):
    X, y = blobs(300, classes=3)
    model = kind(n_landmarks=20, mapping="raw", random_state=4).fit(X, y)
    model.save(tmp_path / "model")
    for copy in [mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]:
        assert copy.get_params() == model.get_params()
        assert_array_equal(scores(copy, X), scores(model, X))


def test_warnings_and_refusals():
    X, y = blobs(400)
    with pytest.warns(UserWarning, match="only 400 rows"):
        assert len(LandmarkClassifier(n_landmarks=10**9).fit(X, y).landmarks_) == 400
    for limit, cause in [({"max_iter": 2}, "2 passes"), ({"time_limit": 0}, "time limit")]:
        with pytest.warns(ConvergenceWarning, match=cause):
            assert not LandmarkClassifier(n_landmarks=30, **limit).fit(X, y).converged_
    for parameters, message in [
        ({"cache_size": 1}, "400 landmarks would take"),
        ({"penalty": "l1", "mapping": "span"}, "mapping is raw"),
        ({"n_landmarks": 0}, "n_landmarks"),
        ({"C": 0}, "C must be"),
        ({"C": 1e308}, "overflow"),
        ({"kernel": "poly(degree=900, gamma=50)"}, "overflow"),
    ]:
        with pytest.raises((ValueError, MemoryError, RuntimeError), match=message):
            LandmarkClassifier(**parameters).fit(X, y)
    with pytest.raises(ValueError, match="only one class"):
        LandmarkClassifier().fit(X, y, y)


def test_projected_is_the_map_of_that_name():
    X, y = wave(500)
    model = LandmarkRegressor(KERNEL, 40, 4, "projected", random_state=3, tol=1e-12).fit(X, y)
    features = mercer.LandmarkFeatures(KERNEL, 40, "projected", random_state=3).fit_transform(X)
    assert features.shape == (500, 20)
    expected = Ridge(alpha=1 / 8).fit(features, y).predict(features)
    assert_allclose(model.predict(X), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("scale", [1e3, 3e4, 1e5, 1e6, 1e7, 1e9])
def test_a_huge_column_is_solved_or_warned_of(scale):
    random = np.random.RandomState(0)
    X = np.c_[random.randn(400, 4), scale * (1 + random.rand(400))]
    y = X[:, 0] > 0
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = mercer.LandmarkClassifier("linear", 50).fit(X, y)
    if model.converged_:
        assert model.score(X, y) > 0.98
    else:
        assert scale > 1e3
        assert "did not converge" in str(caught[0].message) or "scale" in str(caught[0].message)


def test_the_span_of_an_indefinite_similarity_warns():
    X = np.random.RandomState(0).randn(200, 3)
    with pytest.warns(mercer.IndefiniteKernelWarning):
        mercer.LandmarkClassifier("sigmoid(gamma=1)", 40, mapping="span").fit(X, X[:, 0] > 0)
