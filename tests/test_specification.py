"""A learner's parameters, from the shell through the model file to Python and back."""

import pickle
from pathlib import Path

import mercer
import numpy as np
import pytest
import sklearn.kernel_approximation
import sklearn.model_selection
import sklearn.svm
from numpy.testing import assert_array_equal
from problems import blobs, problem, scores
from shell import succeeds, write_libsvm
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.datasets import load_svmlight_file

FIXTURES = Path(__file__).parents[1] / "crates/mercer/tests/fixtures/version-1"

CASES = {
    "svc -c 3 --tol 0.01 --one-against-rest --probability --seed 7 --class-weight balanced": {
        "multi_class": "ovr",
        "random_state": 7,
        "class_weight": "balanced",
    },
    "svc -c inf --kernel rbf(gamma=3)": {"C": np.inf, "kernel": "rbf(gamma=3)"},
    "nu-svc --nu 0.3 --class-weight 1=2 --kernel poly": {"class_weight": {0: 1, 1: 2, 2: 1}},
    "svr --epsilon 0.3 --tol 0.1": {"epsilon": 0.3, "tol": 0.1, "kernel": "rbf"},
    "svr --intervals": {"intervals": True},
    "ridge --alpha auto --intercept --kernel poly": {"alpha": "auto", "fit_intercept": True},
    "ridge --alpha 0.2": {"alpha": 0.2, "gamma": "scale"},
    "gp --kernel matern --alpha 0.01 --restarts 1": {"alpha": 0.01, "n_restarts_optimizer": 1},
    "nu-svr --nu 0.2 -c 4": {"nu": 0.2, "C": 4},
    "one-class --nu 0.2": {"nu": 0.2},
    "linear --penalty l1 --class-weight balanced": {"penalty": "l1"},
    f"linear --loss hinge --seed {2**64 - 1}": {"loss": "hinge", "random_state": 2**64 - 1},
    "linear-svr --penalty l1 --loss squared-hinge": {"loss": "squared_epsilon_insensitive"},
    "landmark": {"n_landmarks": None},
    "landmark --landmarks 20 --sampling per-class --mapping raw --penalty l1 --seed 3": {
        "sampling": "per_class",
        "mapping": "raw",
    },
    "landmark --landmarks 20 --loss logistic --class-weight balanced": {
        "class_weight": "balanced",
        "probability": False,
    },
    "landmark-svr --landmarks 20 --sampling pivoted --mapping projected": {"loss": "squared"},
    "svr --landmarks 20": {"loss": "epsilon_insensitive", "epsilon": 0.1},
    "perceptron --variant voted --epochs 3 --shuffle --seed 5 --bias --budget 30": {
        "max_iter": 3,
        "shuffle": True,
    },
    "perceptron --variant averaged --normalize --class-weight 0=2": {"normalize": True},
    "averaging --per-class 5 --seed 2": {"n_per_class": 5},
    "averaging --margin 0.9 --delta 0.3 --epsilon 0.2": {"margin": 0.9, "n_per_class": None},
}


def rows_for(options):
    X, y = blobs(classes=3)
    return X, 40 * X[:, 0] + 9 * y if options.startswith(("gp", "ridge")) or "svr" in options else y


def train(data, options):
    succeeds("train", data, "-o", data.with_suffix(".mercer"), "--learner", *options.split())
    return mercer.load(data.with_suffix(".mercer"))


def assert_refits_alike(loaded, X, y):
    again = clone(loaded).fit(X, y if is_classifier(loaded) or is_regressor(loaded) else None)
    assert_array_equal(scores(again, X), scores(loaded, X))
    assert_array_equal(again.predict(X), loaded.predict(X))
    if hasattr(loaded, "predict_proba"):
        assert_array_equal(again.predict_proba(X), loaded.predict_proba(X))


@pytest.mark.parametrize("options", CASES)
def test_a_clone_makes_the_shells_model_again(options, tmp_path):
    data = write_libsvm(tmp_path / "data.svm", *rows_for(options))
    loaded = train(data, options)
    assert {name: loaded.get_params()[name] for name in CASES[options]} == CASES[options]
    assert_refits_alike(loaded, *load_svmlight_file(str(data)))


def test_a_seed_that_was_drawn_is_kept(tmp_path):
    generator = np.random.RandomState(0)
    model, X, y = problem("LandmarkClassifier", n_landmarks=10, random_state=generator)
    model.fit(X, y).save(tmp_path / "model")
    assert_refits_alike(mercer.load(tmp_path / "model"), X, y)


def test_a_version_1_file_gives_the_parameters_that_it_has():
    perceptron = mercer.load(FIXTURES / "perceptron-voted.mercer")
    assert (perceptron.variant, perceptron.fit_intercept) == ("voted", True)
    assert mercer.load(FIXTURES / "svc-strings.mercer").C == 2


def test_a_pickle_from_before_a_parameter_has_its_default():
    model, X, y = problem("LinearSVR")
    del vars(model)["penalty"]
    assert clone(pickle.loads(pickle.dumps(model))).fit(X, y).penalty == "l2"


PEERS = [
    getattr(module, name)
    for module in (sklearn.svm, sklearn.kernel_approximation)
    for name in mercer.__all__
    if name[0].isupper() and hasattr(module, name)
]


@pytest.mark.parametrize("peer", PEERS, ids=lambda peer: peer.__name__)
def test_scikit_learns_own_parameters_are_taken(peer):
    ours = getattr(mercer, peer.__name__)(**peer().get_params())
    ours.fit(*blobs(rows=120))
    assert not hasattr(ours, "predict_proba")


def test_a_search_takes_scikit_learns_own_parameters():
    peer = sklearn.model_selection.GridSearchCV(mercer.SVC(), {"C": [1, 2]})
    mercer.GridSearchCV(**peer.get_params(deep=False)).fit(*blobs())


def test_the_module_svm_has_scikit_learns_names():
    from mercer import svm

    assert set(sklearn.svm.__all__) & set(mercer.__all__) == set(svm.__all__)
    assert svm.LinearSVC is mercer.LinearSVC
