"""Class weights leave probabilities true to the rows as they come, and act on the decision."""

import mercer
import numpy as np
import onnxruntime
import pytest
from mercer.onnx import to_onnx
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.model_selection import StratifiedKFold

LEARNERS = [
    mercer.SVC(probability=True),
    mercer.SVC(probability=True, multi_class="ovr"),
    mercer.NuSVC(nu=0.6, probability=True),
    mercer.LandmarkClassifier(n_landmarks=20, probability=True),
    mercer.LandmarkClassifier(n_landmarks=20, loss="logistic"),
]
each_learner = pytest.mark.parametrize("learner", LEARNERS, ids=str)


def overlapping(shares, rows=1500):
    """Gaussian classes, and the true probabilities by Bayes' rule."""
    random = np.random.default_rng(0)
    y = np.repeat(range(len(shares)), (rows * np.array(shares)).round().astype(int))
    centres = np.array([[0, 0], [1.5, 0], [0, 1.5]])[: len(shares)]
    X = centres[y] + random.normal(size=(len(y), 2))
    squares = ((X[:, None] - centres) ** 2).sum(axis=2)
    return X, y, softmax(np.log(shares) - squares / 2, axis=1)


def balanced(learner):
    return clone(learner).set_params(class_weight="balanced")


@each_learner
@pytest.mark.parametrize("shares", [(0.92, 0.08), (0.8, 0.14, 0.06)])
def test_probabilities_are_those_of_the_rows(learner, shares):
    X, y, truth = overlapping(shares)
    model = balanced(learner).fit(X, y)
    probabilities = model.predict_proba(X)
    assert_allclose(probabilities.mean(axis=0), shares, atol=0.015)
    assert np.abs(probabilities - truth).mean() < 0.05

    predicted = model.predict(X)
    assert_array_equal(predicted, (probabilities / np.bincount(y)).argmax(axis=1))
    assert (predicted != probabilities.argmax(axis=1)).any()
    session = onnxruntime.InferenceSession(to_onnx(model, dtype=np.float64).SerializeToString())
    assert_array_equal(session.run(None, {"X": X})[0], predicted)


@each_learner
def test_the_rows_own_weights_count(learner):
    X, y, _ = overlapping((0.9, 0.1))
    weights = np.where(y == 1, 3.0, 1.0)
    model = balanced(learner).fit(X, y, weights)
    mean = np.average(model.predict_proba(X)[:, 1], weights=weights)
    assert mean == pytest.approx(0.25, abs=0.015)


@pytest.mark.parametrize("learner", [LEARNERS[0], LEARNERS[-1]], ids=str)
def test_a_search_scores_the_same_models(learner):
    X, y, _ = overlapping((0.9, 0.1), rows=300)
    model, folds = balanced(learner), StratifiedKFold(3)
    expected = []
    for train, test in folds.split(X, y):
        fitted = clone(model).fit(X[train], y[train])
        accuracy = balanced_accuracy_score(y[test], fitted.predict(X[test]))
        expected.append((accuracy, -log_loss(y[test], fitted.predict_proba(X[test]))))
    found = [
        mercer.GridSearchCV(model, {"C": [1.0]}, scoring=scoring, cv=folds).fit(X, y).best_score_
        for scoring in ("balanced_accuracy", "neg_log_loss")
    ]
    assert_allclose(found, np.mean(expected, axis=0), rtol=1e-6)
