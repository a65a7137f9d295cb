"""Classes, weights and probabilities."""

import numpy as np
import pytest
from mercer import SVC, NuSVC
from numpy.testing import assert_allclose, assert_array_equal
from problems import assert_same_scores, blobs, each_svm, problem
from scipy.special import expit
from sklearn.exceptions import NotFittedError


@each_svm
@pytest.mark.parametrize("weight", [-1, np.nan, np.inf])
def test_bad_weight(name, weight):
    model, X, y = problem(name)
    with pytest.raises(ValueError, match="row 3: its weight"):
        model.fit(X, y, sample_weight=np.where(np.arange(len(X)) == 3, weight, 1))


@pytest.mark.parametrize("multi_class", ["ovo", "ovr"])
@pytest.mark.parametrize("absent", range(3))
def test_class_without_weight_keeps_its_column(absent, multi_class):
    X, y = blobs(classes=3)
    present = y != absent
    model = SVC(multi_class=multi_class).fit(X, y, sample_weight=present)
    assert_array_equal(model.predict(X), SVC().fit(X[present], y[present]).predict(X))
    assert model.n_support_[absent] == 0
    assert model.decision_function(X).shape == (len(X), 3)
    probabilities = model.set_params(probability=True).fit(X, y, present).predict_proba(X)
    assert_array_equal(probabilities[:, absent], 0)
    assert_allclose(probabilities.sum(axis=1), 1)


def test_class_weights_in_nu_svc_are_repeated_rows():
    X, y = blobs()
    repeats = np.repeat(np.arange(len(y)), 1 + y)
    weighted = NuSVC(gamma=0.3, class_weight={1: 2}).fit(X, y)
    assert_same_scores(weighted, NuSVC(gamma=0.3).fit(X[repeats], y[repeats]), X)


def test_the_nu_that_the_error_suggests_is_feasible():
    model = NuSVC(class_weight={0: 1e3, 1: 1e-4})
    with pytest.raises(ValueError, match=r"at most 0\.000000199999,"):
        model.fit([[0], [1]], [0, 1])
    assert list(model.set_params(nu=0.000000199999).fit([[0], [1]], [0, 1]).support_) == [0, 1]


def test_class_weight_for_an_absent_class():
    X, y = blobs()
    assert_array_equal(SVC(class_weight={0: 2, 1: 3, 2: 4}).fit(X, y).class_weight_, [2, 3])
    with pytest.raises(ValueError, match=r"class_weight has \['1'\]"):
        SVC(class_weight={"1": 3}).fit(X, y)


def test_balanced_weights_count_sample_weights():
    model = SVC(class_weight="balanced").fit([[0], [1], [2]], [0, 0, 1], [1, 2, 9])
    assert_allclose(model.class_weight_, [2, 2 / 3])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, 1, 1], "only one class"),
        ([0, 1], "2 labels for 3 rows"),
        ([0, 1, np.nan], "row 2"),
        (np.array(["a", "b", None]), "missing labels"),
        (["a", "b", np.nan], "missing labels"),
        ([0.5, 1.5, 2.25], "continuous"),
    ],
)
def test_bad_labels_leave_no_stale_model(y, message):
    X = [[0], [1], [2]]
    model = SVC().fit(X, [0, 1, 2])
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_a_quantity_as_the_class_suggests_regression():
    with pytest.raises(ValueError, match="30000 classes.*regression"):
        SVC().fit(np.zeros((30000, 1)), np.arange(30000))


@pytest.mark.parametrize("multi_class", ["ovo", "ovr"])
@pytest.mark.parametrize("sizes", [(40, 1), (2, 2), (60, 3, 1, 10)])
def test_probabilities_with_small_classes(sizes, multi_class):
    y = np.repeat(["z", "b", "m", "a"][: len(sizes)], sizes)
    X = np.random.default_rng(0).normal(size=(len(y), 2)) + 2 * (y == "b")[:, None]
    model = SVC(probability=True, multi_class=multi_class).fit(X, y)
    probabilities = model.predict_proba(X)
    assert probabilities.shape == (len(y), len(sizes)) and (probabilities >= 0).all()
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.predict(X), model.classes_[probabilities.argmax(axis=1)])
    assert_allclose(np.exp(model.predict_log_proba(X)), probabilities)


def test_probabilities_approach_the_true_posterior():
    # Unit normals at 0, 2 and 4, whose names are not in that order.
    random = np.random.default_rng(0)
    centre_of = {"c": 0.0, "a": 2.0, "b": 4.0}
    y = random.choice(list(centre_of), 3000)
    X = np.array([[centre_of[name] + random.normal()] for name in y])
    model = SVC(kernel="linear", probability=True).fit(X, y)
    grid = np.linspace(-1, 5, 13)[:, None]
    densities = np.exp(-0.5 * (grid - [centre_of[name] for name in model.classes_]) ** 2)
    assert_allclose(model.predict_proba(grid), densities / densities.sum(1)[:, None], atol=0.05)


def test_sigmoid_parameters_have_libsvms_signs():
    X, y = blobs()
    model = SVC(probability=True).fit(X[20:], y[20:], sample_weight=1 + 2 * y[20:])
    for_first_class = -model.decision_function(X)
    expected = expit(-(model.probA_ * for_first_class + model.probB_))
    assert_allclose(model.predict_proba(X)[:, 0], expected, atol=1e-6)
    assert model.probA_[0] < 0


def test_random_state_seeds_the_folds():
    X, y = blobs()
    first, again, other = (SVC(probability=True, random_state=s).fit(X, y) for s in (1, 1, 2))
    assert first.probA_ == again.probA_ != other.probA_


def test_no_probabilities_unless_asked():
    model = SVC().fit(*blobs())
    assert not hasattr(model, "predict_proba") and model.probA_.shape == (0,)
    with pytest.raises(NotFittedError, match="probability=True"):
        model.set_params(probability=True).predict_proba(blobs()[0])
