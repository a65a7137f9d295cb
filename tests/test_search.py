"""`GridSearchCV`, against scikit-learn's own search over the same estimators."""

import pickle
import signal
import time

import mercer
import numpy as np
import pytest
import sklearn.model_selection
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs, problem, rbf
from scipy.sparse import csr_matrix
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GroupKFold, PredefinedSplit, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KernelCenterer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

GRID = {"C": [10, 0.1, 1], "gamma": [0.05, 0.5]}


def assert_same_search(estimator, grid, X, y, atol=1e-4, groups=None, peer=None, **options):
    extra = {} if groups is None else {"groups": groups}
    ours = mercer.GridSearchCV(estimator, grid, **options).fit(X, y, **extra)
    peer = estimator if peer is None else peer
    theirs = sklearn.model_selection.GridSearchCV(peer, grid, **options).fit(X, y, **extra)
    assert set(ours.cv_results_) == set(theirs.cv_results_)
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    for name, values in theirs.cv_results_.items():
        if name.startswith(("split", "mean_test", "mean_train")):
            assert_allclose(ours.cv_results_[name], values, rtol=0, atol=atol, err_msg=name)
    assert ours.best_score_ == pytest.approx(theirs.best_score_, abs=atol)
    return ours


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("container", [np.asarray, csr_matrix])
def test_cells_are_scikit_learns(classes, container):
    X, y = blobs(150, classes)
    peer = sklearn.svm.SVC(tol=1e-7)
    search = assert_same_search(mercer.SVC(tol=1e-7), GRID, container(X), y, peer=peer)
    best = mercer.SVC(tol=1e-7, **search.best_params_).fit(X, y)
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), best.predict(X))


@pytest.mark.parametrize(
    ("name", "grid"),
    [
        ("SVC", [{"kernel": ["linear"], "C": [0.1, 1]}, {"kernel": ["poly"], "degree": [2, 3]}]),
        ("SVC", {"class_weight": [None, "balanced", {0: 3}], "gamma": ["scale", "auto"]}),
        ("NuSVC", {"nu": [0.7, 0.4], "gamma": [0.1, 1]}),
        ("SVR", {"C": [0.1, 10], "epsilon": [0.01, 0.3]}),
        ("NuSVR", {"C": [0.1, 10], "nu": [0.2, 0.6]}),
        ("LinearSVC", {"C": [0.01, 1]}),
        ("LandmarkClassifier", {"C": [0.1, 10], "n_landmarks": [10, 30], "random_state": [0]}),
        ("LandmarkRegressor", {"C": [0.1, 10], "n_landmarks": [20], "random_state": [0, 1]}),
    ],
)
def test_each_learner_scores_as_it_does_alone(name, grid):
    estimator, X, y = problem(name, rows=121, tol=1e-7)
    assert_same_search(estimator, grid, X, y)


@pytest.mark.parametrize(
    "options",
    [
        {"scoring": "balanced_accuracy"},
        {"scoring": "roc_auc"},
        {"scoring": "f1"},
        {"scoring": make_scorer(f1_score, average="macro")},
        {"scoring": lambda model, X, y: model.decision_function(X).mean()},
        {"scoring": lambda model, X, y: {"a": model.score(X, y), "b": 1}, "refit": "a"},
        {"scoring": ["accuracy", "roc_auc"], "refit": "roc_auc"},
        {"scoring": {"a": "precision", "b": "recall"}, "refit": "b", "return_train_score": True},
        {"cv": ShuffleSplit(3, train_size=0.4, test_size=0.3, random_state=0)},
        {"cv": PredefinedSplit(np.arange(120) % 4 - 1)},
        {"cv": GroupKFold(3), "groups": np.arange(120) // 7},
    ],
)
def test_scorers_and_splitters(options):
    X, y = blobs(120, spread=0.6)
    assert_same_search(mercer.SVC(tol=1e-7), GRID, X, y, **options)


def test_rmse_is_negated():
    estimator, X, y = problem("SVR", tol=1e-7)
    assert_same_search(estimator, GRID, X, y, scoring="neg_root_mean_squared_error")


@pytest.mark.parametrize("extra", [{}, {"standardscaler__with_std": [True, False]}])
def test_a_pipeline_is_scaled_inside_each_fold(extra):
    X, y = blobs(100)
    X[:20, 0] *= 50
    pipeline = make_pipeline(StandardScaler(), mercer.SVC(tol=1e-7))
    assert_same_search(pipeline, {"svc__C": [0.1, 10], **extra}, X, y, scoring="roc_auc")


def test_a_pipeline_may_end_in_another_or_in_a_precomputed_kernel():
    X, y = blobs(80)
    nested = make_pipeline(StandardScaler(), make_pipeline(StandardScaler(), mercer.SVC()))
    assert_same_search(nested, {"pipeline__svc__C": [0.1, 10]}, X, y)
    centred = make_pipeline(KernelCenterer(), mercer.SVC(kernel="precomputed"))
    assert_same_search(centred, {"svc__C": [0.1, 10]}, rbf(X, X), y)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_pipelines_last_step_gets_the_frames_names(library):
    scaler = StandardScaler().set_output(transform=library)
    pipeline = make_pipeline(scaler, mercer.SVC(kernel="rbf[x0, x2]", tol=1e-7))
    assert_same_search(pipeline, {"svc__C": [0.1, 10]}, *blobs(80))


@pytest.mark.filterwarnings("ignore::mercer.exceptions.IndefiniteKernelWarning")
def test_matrices_callables_and_strings():
    X, y = blobs(80)
    assert_same_search(mercer.SVC(kernel="precomputed", tol=1e-7), {"C": [0.1, 10]}, rbf(X, X), y)
    assert_same_search(mercer.SVC(kernel=rbf, tol=1e-7), {"C": [0.1, 10]}, X, y)
    random = np.random.default_rng(0)
    # Long enough that no two scores tie, which rounding would put in either order.
    words = ["".join(random.choice([*"abcdefg", "ab"[label]], 30)) for label in y]
    grid = {"C": [0.1, 1], "kernel": ["spectrum(k=2)", "edit(gamma=1)", "edit(gamma=2)"]}
    assert_same_search(mercer.SVC(tol=1e-7), grid, words, y, scoring="roc_auc")


def test_another_estimator_goes_to_scikit_learn():
    X, y = blobs()
    assert_same_search(DecisionTreeClassifier(random_state=0), {"max_depth": [1, 3]}, X, y)
    with pytest.warns(UserWarning, match="ignores time_limit"):
        mercer.GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1]}, time_limit=9).fit(X, y)


def test_one_failing_setting_is_recorded():
    X, y = blobs()
    with pytest.warns(FitFailedWarning, match="5 fits failed"):
        search = mercer.GridSearchCV(mercer.SVC(), {"C": [-1, 1]}).fit(X, y)
    assert np.isnan(search.cv_results_["mean_test_score"][0])
    assert search.best_params_ == {"C": 1}
    with pytest.raises(ValueError, match="C"):
        mercer.GridSearchCV(mercer.SVC(), {"C": [-1, 1]}, error_score="raise").fit(X, y)


@pytest.mark.parametrize("grid", [[], {"C": []}])
def test_an_empty_grid_is_refused(grid):
    with pytest.raises(ValueError, match="empty"):
        mercer.GridSearchCV(mercer.SVC(), grid).fit(*blobs())


@pytest.mark.parametrize("ending", ["time limit", "interrupt"])
def test_a_search_cut_short_keeps_the_best_so_far(ending, request):
    # A process in the background starts with the signal ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    calls = []

    def scorer(model, X, y):
        calls.append(None)
        if len(calls) == 12 and ending == "interrupt":
            signal.raise_signal(signal.SIGINT)
        time.sleep(0.1 if len(calls) >= 12 else 0)
        return model.score(X, y)

    limit = 2 if ending == "time limit" else None
    grid = {"gamma": np.geomspace(0.01, 1, 100)}
    search = mercer.GridSearchCV(mercer.SVC(), grid, cv=2, scoring=scorer, time_limit=limit)
    with pytest.warns(UserWarning, match="cut short"):
        search.fit(*blobs())
    means = search.cv_results_["mean_test_score"]
    assert np.isnan(means).any() and search.best_score_ == np.nanmax(means)


def test_a_setting_that_cannot_read_the_labels_fails_alone(capsys):
    search = mercer.GridSearchCV(mercer.SVC(), {"class_weight": [{5: 2}, None]}, verbose=1)
    with pytest.warns(FitFailedWarning):
        assert search.fit(*blobs()).best_params_ == {"class_weight": None}
    assert "10 of 10 fits" in capsys.readouterr().err


def test_r2_of_one_row_is_no_score():
    estimator, X, y = problem("SVR", rows=10)
    with pytest.raises(ValueError, match="one row"):
        mercer.GridSearchCV(estimator, {"C": [1, 2]}, cv=10).fit(X, y)


def test_a_fit_that_does_not_converge_is_reported():
    search = mercer.GridSearchCV(mercer.SVC(max_iter=2), {"C": [1, 10]}, refit=False)
    with pytest.warns(ConvergenceWarning, match="10 fits are in doubt.*2 iterations"):
        search.fit(*blobs(150))


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_settings_share_the_values_of_a_callable_object(in_pipeline):
    calls = []

    def similarity(a, b):
        calls.append(None)
        return np.exp(-((a - b) ** 2).sum())

    def count(costs):
        calls.clear()
        svm = mercer.SVC(kernel=mercer.Pairwise(similarity))
        estimator, name = (make_pipeline(svm), "svc__C") if in_pipeline else (svm, "C")
        mercer.GridSearchCV(estimator, {name: costs}, refit=False).fit(*blobs(40))
        return len(calls)

    assert count([1, 10, 100]) == count([1]) == 40 * 40


def mean_margin(model, X, y):
    return np.mean(y * model.decision_function(X))


def test_a_path_to_a_large_c_on_a_flat_kernel_scores_as_single_fits_do():
    """Warm starts must not carry rounding from one setting into the next."""
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (900, 12))
    y = np.where(X[:, :3].sum(axis=1) + random.normal(0, 0.5, len(X)) > 0, 1, -1)
    grid = {"C": 4.0 ** np.arange(2, 9), "gamma": [2.0**-15, 2.0**-11]}
    ours = mercer.GridSearchCV(mercer.SVC(), grid, scoring=mean_margin, cv=3).fit(X, y)
    alone = sklearn.model_selection.GridSearchCV(
        mercer.SVC(tol=1e-7), grid, scoring=mean_margin, cv=3
    ).fit(X, y)
    for fold in range(3):
        scores = [search.cv_results_[f"split{fold}_test_score"] for search in (ours, alone)]
        assert_allclose(*scores, rtol=0, atol=3e-3)
