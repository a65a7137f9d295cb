"""Learned warps before any learner, search, diagnosis or map."""

import mercer
import numpy as np
import pandas as pd
import pytest
from mercer import Preparation
from numpy.testing import assert_allclose, assert_array_equal
from problems import outputs
from shell import command, reported
from sklearn.base import clone, is_regressor
from sklearn.model_selection import KFold, cross_val_score
from test_prepare import ESTIMATORS

LEARNED = Preparation(scale="learned")


def table(rows=70, seed=0):
    """One column matters among many."""
    X = np.random.default_rng(seed).normal(size=(rows, 10)).round(3)
    return pd.DataFrame(X).add_prefix("x"), (X[:, 3] > 0).astype(int)


def written(path, X, y):
    X.assign(label=y).to_csv(path, index=False)
    return path


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name in ESTIMATORS if name != "OneClassSVM"])
def test_every_estimator_learns_which_column_matters(name, tmp_path):
    (X, y), model = table(), getattr(mercer, name)(prepare=LEARNED)
    if name == "RandomProjection":
        model.set_params(n_components=20)
    elif name == "KernelPCA":
        model.set_params(n_components=3)
    model.fit(X, y + 0.5 if is_regressor(model) else y).save(tmp_path / "model")
    answers = outputs(model, X)
    moves = [abs(outputs(model, X.assign(**{c: -X[c]})) - answers).mean() for c in X]
    # A map that was only standardised would move as far for any column.
    assert moves[3] > 1.5 * max(np.delete(moves, 3))
    if not hasattr(model, "transform"):
        assert reported("inspect", tmp_path / "model")["column_weights"][0]["name"] == "x3"
    assert_array_equal(outputs(mercer.load(tmp_path / "model"), X), answers)


def test_the_shell_defaults_to_laplacian_and_agrees_with_python(tmp_path):
    X, y = table()
    data, path = written(tmp_path / "t.csv", X, y), tmp_path / "model"
    report = reported("train", data, "--scale=learned", "-o", path)
    assert report["kernel"] == "laplacian(gamma=1)" and report["column_weights"][0]["name"] == "x3"
    own, loaded = mercer.SVC(kernel="laplacian", prepare=LEARNED).fit(X, y), mercer.load(path)
    for model in (loaded, clone(loaded).fit(X, y)):
        assert_array_equal(model.decision_function(X), own.decision_function(X))

    matrix = np.array(reported("gram", data, "--scale=learned")["matrix"])
    scores = matrix[:, own.support_] @ own.dual_coef_[0] + own.intercept_
    assert_allclose(scores, own.decision_function(X), atol=1e-9)
    reported("embed", data, "--scale=learned", "--landmarks=70", "-o", tmp_path / "features.npy")
    features = np.load(tmp_path / "features.npy")
    assert_allclose(features @ features.T, matrix, atol=1e-4)


def test_a_search_learns_each_folds_warps_from_that_fold():
    (X, y), folds = table(), KFold(2)
    model = mercer.SVR(kernel="laplacian", prepare=LEARNED)
    search = mercer.GridSearchCV(model, {"C": [1.0]}, cv=folds, refit=False).fit(X, y)
    found = [search.cv_results_[f"split{at}_test_score"][0] for at in (0, 1)]
    assert_allclose(found, cross_val_score(model, X, y, cv=folds), atol=0.01)


def test_no_score_is_flattered_by_warps_that_saw_its_labels(tmp_path):
    X = pd.concat([table(90, seed)[0].add_prefix(f"s{seed}") for seed in range(3)], axis=1)
    y = np.random.default_rng(9).permutation(90) % 2
    data = written(tmp_path / "t.csv", X, y)
    assert reported("train", data, "--scale=learned", "--cv=2")["cv"]["accuracy"] < 0.66
    assert mercer.diagnose("laplacian", X, y, scale="learned")[0].estimated_error > 0.34


def test_a_diagnosis_gains_from_it():
    X, y = table(300)
    learned, plain = (mercer.diagnose("rbf", X, y, scale=way)[0] for way in ("learned", "standard"))
    assert learned.estimated_error < plain.estimated_error


def test_tune_and_diagnose_take_it(tmp_path):
    data = written(tmp_path / "t.csv", *table())
    tuned = reported("tune", data, "--scale=learned", "--cv=2", "-c", "1,4", "--gamma=1,2")
    assert tuned["kernel"].startswith("laplacian") and tuned["column_weights"][0]["name"] == "x3"
    assert "--scale=learned" in command("diagnose", data, "--scale=learned").stdout


def test_it_needs_labels_and_numbers():
    X, y = table()
    with pytest.raises(ValueError, match="needs labels"):
        mercer.OneClassSVM(prepare=LEARNED).fit(X)
    with pytest.raises(ValueError, match="y is None"):
        mercer.Nystroem(n_components=9, prepare=LEARNED).fit(X)
    with pytest.raises(ValueError, match="not a callable"):
        mercer.SVC(kernel=np.inner, prepare=LEARNED).fit(X, y)
