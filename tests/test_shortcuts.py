"""The engine's shortcuts leave the answers alone: whole numbers, rounding, and merged copies."""

import mercer
import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from problems import rbf, svc_gap


def labelled(X, random):
    along = (X - X.mean(axis=0)) @ random.normal(size=X.shape[1])
    return (along / along.std() + random.normal(0, 0.5, len(X)) > 0).astype(int)


ROWS = {
    "pixels": lambda random: random.integers(0, 256, (900, 67)) / 255,
    "float32 pixels": lambda random: (random.integers(0, 256, (900, 64)) / 255).astype("f4"),
    "thousandths": lambda random: random.integers(-1000, 1001, (900, 45)) / 1000,
    "counts far from 0": lambda random: 1e6 + random.poisson(3, (900, 40)),
    "pixels but one": lambda random: (
        random.integers(0, 256, (900, 50)) + 0.3 * np.eye(900, 50, -333)
    ),
    "embeddings": lambda random: random.normal(size=(900, 129)),
    "repeated columns": lambda random: np.repeat(random.normal(size=(900, 2)), 100, axis=1),
}


@pytest.mark.parametrize("name", ROWS)
def test_wide_rows_have_a_true_gap_and_the_classes_of_their_scores(name):
    random = np.random.default_rng(0)
    given = ROWS[name](random)
    X, y = given.astype(float), labelled(given, random)
    gamma = 1 / X.var(axis=0).sum()
    model = mercer.SVC(C=10, gamma=gamma).fit(given, y)
    assert model.kkt_gap_ <= 1e-3
    assert svc_gap(model, rbf(X, X, gamma), y) == pytest.approx(model.kkt_gap_, abs=1e-7)

    # Bisection finds rows within 10⁻⁶ of the boundary, on either side of it.
    below, above = (X[model.predict(X) == side][:200] for side in (0, 1))
    for _ in range(20):
        middle = (below + above) / 2
        is_above = (model.decision_function(middle) > 0)[:, None]
        below, above = np.where(is_above, below, middle), np.where(is_above, middle, above)
    new = np.vstack([X, below, above, X[:50] * 3, X[:50] + 1e9])
    values = rbf(new, X[model.support_], gamma)
    scores = values @ model.dual_coef_[0] + model.intercept_[0]
    assert_allclose(model.decision_function(new), scores, atol=1e-9)
    assert_array_equal(model.predict(new), model.decision_function(new) >= 0)


@pytest.mark.parametrize("jitter", [0, 1e-7])
def test_the_roundings_of_many_like_support_vectors_change_no_class(jitter):
    random = np.random.default_rng(0)
    points = random.normal(size=(2, 40))
    copies = np.repeat(np.vstack([points, points + random.normal(0, 0.01, (2, 40))]), 1000, axis=0)
    X = np.vstack([copies + random.normal(0, jitter, copies.shape), random.normal(size=(200, 40))])
    model = mercer.SVC().fit(X, np.r_[np.repeat([0, 1], 2000), X[4000:, 0] > 0])
    new = random.normal(size=(20_000, 40))
    assert_array_equal(model.predict(new), model.decision_function(new) >= 0)


def with_copies(random):
    X = random.integers(0, 4, (1500, 4)).astype(float)
    return X, labelled(X, random)


@pytest.mark.parametrize("C", [0.1, 10, 1e5])
def test_copies_and_twins_meet_the_optimality_conditions_row_by_row(C):
    random = np.random.default_rng(1)
    X, y = with_copies(random)
    weights = random.choice([0.1, 1, 3], len(y))
    model = mercer.SVC(C=C, gamma=0.3).fit(X, y, sample_weight=weights)
    assert svc_gap(model, rbf(X, X), y, weights) <= 1.01e-3


@pytest.mark.parametrize("name", ["NuSVC", "SVR", "NuSVR", "OneClassSVM"])
def test_every_svm_scores_copies_as_libsvm_does(name):
    X, y = with_copies(np.random.default_rng(2))
    settings = {"gamma": 0.3, "tol": 1e-7}
    models = [getattr(module, name)(**settings).fit(X, y) for module in (mercer, sklearn.svm)]
    ours, theirs = (getattr(model, "decision_function", model.predict)(X) for model in models)
    assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max())


def test_rows_that_all_have_twins_need_no_iterations():
    X = np.random.default_rng(3).normal(size=(400, 5))
    model = mercer.SVC(C=1e6).fit(np.vstack([X, X]), np.repeat([0, 1], 400))
    assert model.n_iter_.sum() == 0
    assert_array_equal(np.abs(model.dual_coef_), np.full((1, 800), 1e6))


@pytest.mark.parametrize("classes", [2, 9])
def test_storing_the_whole_matrix_changes_no_bit(classes):
    random = np.random.default_rng(4)
    X, y = random.normal(size=(1111, 210)), random.integers(0, classes, 1111)
    roomy, partial, tight = (mercer.SVC(cache_size=size).fit(X, y) for size in (200, 4, 0.01))
    assert_array_equal(roomy.dual_coef_, tight.dual_coef_)
    assert_array_equal(roomy.dual_coef_, partial.dual_coef_)
