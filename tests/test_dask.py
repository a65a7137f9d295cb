"""Fits, predictions and searches on worker processes, against the same on one machine."""

import os
import pickle
import subprocess
import sys

import dask
import dask.array as da
import dask.dataframe as dd
import distributed
import mercer
import mercer.dask
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from test_docs import ROOT, examples

# Uneven, with empty ones at the start and within, and enough for two levels of merging.
CUTS = (0, 1, 1300, 0, 37, 500, 200, 162, 300, 100, 250, 150)
ROWS = sum(CUTS)
RANDOM = np.random.default_rng(0)
# Sorted by class, so that most partitions lack some.
Y = np.repeat(["c", "a", "b"], [1500, 1000, 500])
X = RANDOM.normal(size=(ROWS, 4)) + 1.5 * (Y[:, None] == ["a", "b", "c", "d"])
X[RANDOM.random(X.shape) < 0.1] = 0
VALUES = np.sin(X[:, 0]) + X[:, 1] + 0.1 * RANDOM.normal(size=ROWS)
WEIGHTS = RANDOM.integers(0, 4, ROWS) * (np.arange(ROWS) > 0) / 3
WORDS = ["".join(RANDOM.choice([*"xyz", label], RANDOM.integers(4, 12))) for label in Y]


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def spread(values, cuts=CUTS):
    return da.from_array(values, chunks=(cuts, *np.shape(values)[1:]))


def both(name, *arguments, **parameters):
    return [getattr(home, name)(*arguments, **parameters) for home in (mercer, mercer.dask)]


def assert_alike(local, remote, rows, method):
    assert remote.kernel_ == local.kernel_
    assert_array_equal(remote.landmark_indices_, local.landmark_indices_)
    assert_allclose(getattr(remote, method)(rows), getattr(local, method)(rows), atol=1e-6)


@pytest.mark.parametrize(
    "parameters",
    [
        {"class_weight": "balanced", "probability": True},
        {"class_weight": {"a": 3}, "loss": "logistic", "sampling": "per_class", "mapping": "raw"},
        {"mapping": "projected", "sampling": "pivoted", "random_state": 7, "gamma": "auto"},
        {"penalty": "l1", "C": 0.01, "kernel": "laplacian + linear"},
    ],
    ids=str,
)
def test_a_classifier_is_the_local_one(parameters):
    local, remote = both("LandmarkClassifier", n_landmarks=12, **parameters)
    local.fit(X, Y, WEIGHTS)
    remote.fit(spread(X), spread(Y), spread(WEIGHTS))
    assert_array_equal(remote.classes_, local.classes_)
    assert_allclose(remote.class_weight_, local.class_weight_)
    method = "predict_proba" if hasattr(local, "predict_proba") else "decision_function"
    assert_alike(local, remote, X, method)
    assert_array_equal(getattr(remote, method)(spread(X)).compute(), getattr(remote, method)(X))


def of_unknown_lengths(values, cuts=CUTS):
    return spread(values, cuts)[spread(np.ones(ROWS, bool), cuts)]


@pytest.mark.parametrize(
    "layout",
    [
        lambda: (spread(X, (ROWS,)), VALUES),
        lambda: (da.from_array(X, chunks=(700, 3)), spread(VALUES)),
        lambda: (of_unknown_lengths(X), of_unknown_lengths(VALUES)),
        lambda: (of_unknown_lengths(X), of_unknown_lengths(VALUES, (1000, 2000))),
        lambda: (spread(X, (999, 2001)).map_blocks(scipy.sparse.csr_matrix), list(VALUES)),
    ],
    ids=["whole", "columns", "unknown", "unlike", "sparse"],
)
def test_partitioning_changes_no_landmark(layout):
    local, remote = both("LandmarkRegressor", n_landmarks=15, random_state=3)
    assert_alike(local.fit(X, VALUES), remote.fit(*layout()), X, "predict")


def test_strings_in_a_series():
    words = dd.from_pandas(pd.Series(WORDS), npartitions=3)
    local, remote = both("LandmarkClassifier", "edit", 20)
    assert_alike(local.fit(WORDS, Y), remote.fit(words, Y), WORDS, "decision_function")
    assert_array_equal(remote.predict(words).compute(), local.predict(WORDS))


def test_words_are_counted_over_every_partition():
    texts = [f"{word[:2]} {word[2:4]} {word[4:]}" for word in WORDS]
    local, remote = both("LandmarkClassifier", "words", 20)
    remote.fit(dd.from_pandas(pd.Series(texts), npartitions=3), Y)
    assert_alike(local.fit(texts, Y), remote, texts, "decision_function")


def test_a_kernel_on_the_columns_of_parquet_files(tmp_path):
    frame = pd.DataFrame({"p": X[:, 0], "q": X[:, 1], "word": WORDS, "label": Y})
    frame.loc[2000:, "word"] = None
    dd.from_pandas(frame, npartitions=3).to_parquet(tmp_path)
    stored, columns = dd.read_parquet(tmp_path), ["p", "q", "word"]
    local, remote = both("LandmarkClassifier", "rbf[p, q] + edit[word]", 20)
    local.fit(frame[columns], Y)
    remote.fit(stored[columns], stored["label"])
    assert list(remote.feature_names_in_) == columns
    assert_alike(local, remote, frame, "decision_function")
    assert_array_equal(remote.predict(stored).compute(), local.predict(frame))


def test_a_table_can_leave_its_worker():
    rows = {"p": X[:9, 0], "word": WORDS[:9], "curve": [X[at:9, 1] for at in range(9)]}
    table = mercer._tables.from_frame(rows)[0]
    kernel = mercer._native.Kernel("rbf[p] + edit[word] + dtw[curve]", 0.5)
    copies = (table, pickle.loads(pickle.dumps(table)))
    runtime = mercer._native.Runtime(1)
    assert_array_equal(*(mercer._native.gram(kernel, each, table, runtime) for each in copies))


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"sampling": "with_replacement", "mapping": "raw"},
        {"sampling": "per_class", "mapping": "projected"},
        {"landmarks": X[:5] + 1},
    ],
)
def test_features_are_the_local_ones_to_the_bit(parameters):
    local, remote = both("LandmarkFeatures", n_landmarks=400, random_state=5, **parameters)
    features = remote.fit_transform(spread(X), spread(Y))
    assert features.shape == (ROWS, remote.n_components_)
    assert_array_equal(features.compute(), local.fit_transform(X, Y))


def test_the_model_needs_no_dask(tmp_path):
    model = mercer.dask.LandmarkClassifier(n_landmarks=10).fit(spread(X), spread(Y == "a"))
    model.save(tmp_path / "model")
    (tmp_path / "pickled").write_bytes(pickle.dumps((model, X, model.decision_function(X))))
    code = """
import pickle, sys
sys.modules["dask"] = sys.modules["distributed"] = None
import mercer
model, X, scores = pickle.load(open(sys.argv[1] + "/pickled", "rb"))
for each in (model, mercer.load(sys.argv[1] + "/model")):
    assert (each.decision_function(X) == scores).all()
import mercer.dask
"""
    result = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True)
    assert result.stderr.strip().endswith("pip install mercer[dask]")


def test_answers_do_not_grow_with_the_rows(client):
    def sizes(copies):
        cuts = (copies * ROWS // 2,) * 2
        rows, values = spread(np.tile(X, (copies, 1)), cuts), spread(np.tile(VALUES, copies), cuts)
        with distributed.get_task_stream(client) as stream:
            mercer.dask.LandmarkRegressor(n_landmarks=40).fit(rows, values)
        return [task["nbytes"] for task in stream.data if str(task["key"]).startswith("answer")]

    few, many = sizes(1), sizes(30)
    # After a census and a sample from each partition come gradients and Hessians' triangles.
    assert max(many[:4]) < 2 * max(few[:4])
    assert 8 * 41 * 42 / 2 < max(few[4:]) == max(many[4:]) < 8 * 41 * 41
    assert min(many[4:]) == min(few[4:])


@pytest.mark.parametrize(
    ("spoilt", "kernel", "message"),
    [
        ((0, np.nan), "rbf", "partition 4: row 2: column 0 is NaN"),
        ((0, -1), "chi2", "partition 4: row 2: it holds -1 in column 0"),
        ((1, np.inf), "rbf", "partition 4: row 2: its label is inf"),
        ((2, -1), "rbf", "partition 4: row 2: its weight is -1"),
    ],
)
def test_a_bad_value_names_its_partition_and_row(spoilt, kernel, message):
    data = [np.abs(X), VALUES.copy(), WEIGHTS.copy()]
    data[spoilt[0]][1303] = spoilt[1]
    with pytest.raises(ValueError, match=message):
        mercer.dask.LandmarkRegressor(kernel, 5).fit(*map(spread, data))


def test_what_cannot_be_fitted_is_refused():
    fit = mercer.dask.LandmarkRegressor().fit
    for kernel in ("precomputed", np.inner):
        with pytest.raises(ValueError, match="needs a kernel expression"):
            mercer.dask.LandmarkFeatures(kernel).fit(spread(X))
    with pytest.raises(ValueError, match="y has 2999 rows, but X has 3000"):
        fit(spread(X), VALUES[1:])
    with pytest.raises(ValueError, match="partition .: y has .* partition them alike"):
        fit(of_unknown_lengths(X, (1000, 2000)), spread(VALUES, (2000, 1000)))
    with pytest.raises(ValueError, match="X has no rows"):
        fit(spread(X)[:0], spread(VALUES)[:0])
    with pytest.raises(ValueError, match="only one class"):
        mercer.dask.LandmarkClassifier().fit(spread(X), np.zeros(ROWS))


@pytest.mark.parametrize(
    ("model", "method"),
    [
        (mercer.SVC(decision_function_shape="ovo"), "decision_function"),
        (mercer.OneClassSVM(), "predict"),
        (make_pipeline(StandardScaler(), mercer.SVC(probability=True)), "predict_proba"),
        (mercer.GridSearchCV(mercer.LinearSVC(), {"C": [1]}), "predict"),
        (mercer.RandomFeatures(), "transform"),
    ],
)
def test_any_model_is_applied_lazily(model, method):
    expected = getattr(model.fit(X[::10], Y[::10]), method)(X)
    lazy = mercer.dask.predict(model, spread(X), method)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_array_equal(lazy.compute(), expected)
    lazy = mercer.dask.predict(
        model, spread(np.where(np.arange(ROWS)[:, None] == 3, np.inf, X)), method
    )
    with pytest.raises(ValueError, match="partition 2: "):
        lazy.compute()


@pytest.mark.parametrize("held", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("method", ["predict", "decision_function"])
def test_several_labels_have_a_column_each(held, method):
    labels = X[::10, :2] > 1
    expected = getattr(mercer.SVC().fit(X[::10], labels), method)(X)
    lazy = mercer.dask.predict(mercer.SVC().fit(X[::10], held(labels)), spread(X), method)
    assert_array_equal(lazy.compute(), expected, strict=True)


def test_a_saved_model_knows_its_columns_of_lists(tmp_path):
    frame = pd.DataFrame({"e": list(X[:, :3]), "age": X[:, 3]})
    local, remote = both("LandmarkRegressor", n_landmarks=10)
    with dask.config.set({"dataframe.convert-string": False}):
        remote.fit(dd.from_pandas(frame, npartitions=3), VALUES).save(tmp_path / "model")
    assert_alike(local.fit(frame, VALUES), mercer.load(tmp_path / "model"), frame, "predict")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.FitFailedWarning")
@pytest.mark.parametrize(
    ("estimator", "grid", "options"),
    [
        (mercer.SVC(), {"C": [-1, 0.1, 1, 10], "gamma": [0.1, 1, 3]}, {}),
        (
            make_pipeline(StandardScaler(), mercer.SVC()),
            {"svc__C": [1, 10], "svc__kernel": ["rbf", "linear"]},
            {"scoring": "f1_macro", "return_train_score": True},
        ),
        (make_pipeline(StandardScaler(), mercer.SVC()), {"standardscaler__with_std": [False]}, {}),
    ],
    ids=["shared", "pipeline", "unshared"],
)
def test_a_search_is_the_local_one(client, estimator, grid, options):
    local, remote = both("GridSearchCV", estimator, grid, cv=3, **options)
    with distributed.get_task_stream(client) as stream:
        remote.fit(X[::10], Y[::10])
    assert stream.data
    for name, column in local.fit(X[::10], Y[::10]).cv_results_.items():
        if not name.endswith("_time"):
            assert_array_equal(remote.cv_results_[name], column, name)
    assert_array_equal(remote.predict(X), local.predict(X))


def test_a_killed_worker_changes_nothing(client):
    def doom():
        from mercer.dask._partition import Partition

        answer, calls = Partition.answer, iter(range(12))

        def answer_for_a_while(self, *arguments, **options):
            if self.landmarks and next(calls, None) is None:
                os._exit(1)
            return answer(self, *arguments, **options)

        Partition.answer = answer_for_a_while

    def fit():
        model = mercer.dask.LandmarkClassifier(n_landmarks=20).fit(spread(X), spread(Y))
        return model.dual_coef_, model.intercept_

    undisturbed, victim = fit(), next(iter(client.nthreads()))
    client.run(doom, workers=[victim])
    for after, before in zip(fit(), undisturbed, strict=True):
        assert_array_equal(after, before)
    assert victim not in client.nthreads()


@pytest.mark.parametrize(("name", "y"), [("LandmarkClassifier", Y), ("LandmarkRegressor", VALUES)])
def test_a_score_is_the_local_one(name, y):
    model = getattr(mercer.dask, name)(n_landmarks=10).fit(X, y)
    frame = dd.from_pandas(pd.DataFrame(X).assign(y=y), npartitions=3)
    assert model.score(frame[[0, 1, 2, 3]], frame["y"]) == pytest.approx(model.score(X, y))
    assert model.score(spread(X), y, WEIGHTS) == pytest.approx(model.score(X, y, WEIGHTS))


def merged(frame):
    keys = pd.DataFrame({"key": range(7), "other": range(7)})
    return frame.merge(dd.from_pandas(keys, npartitions=2), on="key", broadcast=False)


OPERATIONS = {
    "merge": merged,
    "shuffle": lambda frame: frame.shuffle("key"),
    "set_index": lambda frame: frame.set_index("order"),
    "sort_values": lambda frame: frame.sort_values("order"),
    "drop_duplicates": lambda frame: frame.drop_duplicates(split_out=2),
    "groupby": lambda frame: frame.groupby("order").first(split_out=2),
    "repartition": lambda frame: frame.shuffle("key").repartition(npartitions=2),
    "filter": lambda frame: frame[frame["key"] > 2].dropna().reset_index(drop=True),
    "sample": lambda frame: frame.sample(frac=0.5, random_state=0),
    "concat": lambda frame: dd.concat([frame, frame.assign(a=frame["b"])]),
    "persist": lambda frame: frame.shuffle("key").persist(),
}


@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_frame_may_come_from_any_operation(operation):
    columns, rows = list("abcd"), slice(None, None, 10)
    table = pd.DataFrame(X[rows], columns=columns).assign(y=VALUES[rows])
    table = table.assign(key=table.index % 7, order=table.index * 7 % len(table))
    frame = OPERATIONS[operation](dd.from_pandas(table, npartitions=3))
    # Any few landmarks span the same linear functions.
    model = mercer.dask.LandmarkRegressor(kernel="linear", n_landmarks=8, mapping="span")
    whole = frame.compute()
    # A fit on the cluster takes many times longer than the rest, and reads every frame alike.
    trained_on = frame if operation == "merge" else whole
    model.fit(trained_on[columns], trained_on["y"])
    local = mercer.LandmarkRegressor(**model.get_params()).fit(whole[columns], whole["y"])
    expected = local.score(whole[columns], whole["y"])
    assert model.score(frame[columns], frame["y"]) == pytest.approx(expected)
    # A shuffle leaves the order within a partition open.
    predicted = np.sort(model.predict(frame[columns]).compute())
    assert_allclose(predicted, np.sort(local.predict(whole[columns])), atol=1e-6)


def test_a_search_passes_on_its_fits_doubts():
    grid = {"max_iter": [1], "gamma": [0.1, 1]}
    for search in both("GridSearchCV", mercer.SVC(), grid, cv=2, refit=False):
        with pytest.warns(ConvergenceWarning, match="scores of 4 fits are in doubt"):
            search.fit(X[::5], Y[::5])


def test_a_late_fit_sends_fewer_landmarks():
    model = mercer.dask.LandmarkClassifier(n_landmarks=1000, time_limit=0)
    with pytest.warns(ConvergenceWarning, match="time limit"):
        assert len(model.fit(spread(X), spread(Y)).landmark_indices_) == 128


@pytest.mark.filterwarnings("ignore:.*(landmarks were asked|Insufficient elements)")
def test_the_manuals_examples_run(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = pd.DataFrame(X[::10], columns=list("abcd")).assign(late=VALUES[::10] > 0)
    dd.from_pandas(rows, npartitions=2).to_parquet(tmp_path / "flights")
    names = {}
    # The page's `Client()` then joins this cluster, and starts none of its own.
    with dask.config.set(scheduler_address=client.scheduler.address):
        try:
            for _, code in examples(ROOT / "docs" / "dask.md"):
                exec(code, names)
            assert names["chances"].compute().shape == (len(rows), 2)
            assert np.mean(names["labels"].compute() == rows["late"]) > 0.9
        finally:
            if "client" in names:
                names["client"].close()
