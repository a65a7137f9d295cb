"""Sparse matrices, borrowed arrays, batches and bad parameters."""

import tracemalloc

import mercer
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from mercer import SVC
from numpy.testing import assert_allclose, assert_array_equal
from problems import assert_same_scores, blobs, each_kernel_svm, each_svm, problem, scores
from sklearn.base import clone


@pytest.mark.parametrize("form", ["bsr", "coo", "csc", "csr", "dia", "dok", "lil"])
@pytest.mark.parametrize("kind", ["array", "matrix"])
def test_every_sparse_format(form, kind):
    X, y = blobs(40)
    X[np.abs(X) < 1] = 0
    X[::5] = 0
    sparse = getattr(scipy.sparse, f"{form}_{kind}")(X)
    expected = SVC().fit(X, y).decision_function(X)
    assert_allclose(SVC().fit(sparse, y).decision_function(sparse), expected, rtol=0, atol=1e-8)


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16])
@pytest.mark.parametrize("writeable", [True, False])
def test_untidy_sparse_rows_are_read_and_left_alone(index_type, dtype, writeable):
    X = [[2, 0, 4], [0, 0, 0], [0, 7, 0], [1, 0, 0]]
    y = [0, 1, 1, 0]
    values, columns, starts = [1, 2, 3, 7, 0, 1], [2, 0, 2, 1, 2, 0], [0, 3, 3, 4, 6]
    sparse = scipy.sparse.csr_array((np.array(values, dtype), columns, starts))
    sparse.indices, sparse.indptr = np.array(columns, index_type), np.array(starts, index_type)
    for array in (sparse.data, sparse.indices, sparse.indptr):
        array.flags.writeable = writeable
    model = SVC().fit(sparse, y)
    assert_allclose(model.decision_function(sparse), SVC().fit(X, y).decision_function(X))
    after = [array.tolist() for array in (sparse.data, sparse.indices, sparse.indptr)]
    assert after == [values, columns, starts]


def test_a_feature_unseen_in_training_counts_in_the_distance():
    width = 3_000_000
    train = scipy.sparse.csr_array(([1.0, -1.0], [0, 0], [0, 1, 2]), shape=(2, width))
    new = scipy.sparse.csr_array(([1.0, 2.0], [0, width - 1], [0, 2]), shape=(1, width))
    # The training row scores 1, and the new one is 2 further from everything.
    model = SVC(gamma=0.5, C=100).fit(train, [1, 0])
    assert_allclose(model.decision_function(new), [np.exp(-0.5 * 2**2)])


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_wrong_width(form):
    X, y = blobs()
    with pytest.raises(ValueError, match="3 features.*4 features"):
        SVC().fit(form(X), y).predict(form(X[:, :3]))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_dates_do_not_silently_pass_for_numbers(frame):
    X, y = blobs()
    days = np.arange(len(y)).astype("datetime64[D]").astype("datetime64[ms]")
    with pytest.warns(UserWarning, match="'day' are counted in the unit of its type"):
        SVC().fit(frame({"day": days}), y)
    refusal = pytest.raises(ValueError, match="'day' is not numbers.*prepare=True")
    with refusal if frame is pd.DataFrame else pytest.warns(UserWarning, match="'day'"):
        SVC().fit(frame({"a": X[:, 0], "day": days}), y)


def test_what_lies_under_a_mask_is_not_read():
    X, y = blobs()
    masked = np.ma.masked_equal(X, X[7, 2])
    for name, estimator, arguments in [
        ("X", SVC(), (masked, y)),
        ("X", SVC(), (list(masked), y)),
        ("y", mercer.SVR(), (X, masked[:, 2])),
        ("y", mercer.KernelRidge(), (X, masked)),
        ("y", SVC(), (X, masked > 0)),
        ("sample_weight", SVC(), (X, y, abs(masked[:, 2]))),
    ]:
        with pytest.raises(ValueError, match=f"row 7: {name} has a masked value"):
            estimator.fit(*arguments)


def test_two_frames_columns_are_not_paired_in_another_order():
    frame = pd.DataFrame(blobs(features=2)[0], columns=["a", "b"])
    with pytest.raises(ValueError, match="in Y their order is"):
        mercer.gram("rbf", frame, frame[["b", "a"]])
    with pytest.raises(ValueError, match="in the landmarks their order is"):
        mercer.LandmarkFeatures(landmarks=frame[["b", "a"]][:5]).fit(frame)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_callable_gets_later_batches_as_frames_too(frame):
    X, y = blobs()
    by_name = mercer.KernelPerceptron(lambda A, B: np.outer(A["a"], B["a"]))
    by_place = mercer.KernelPerceptron("linear")
    for batch in (slice(40), slice(40, None)):
        by_name.partial_fit(frame({"a": X[batch, 0]}), y[batch])
        by_place.partial_fit(X[batch, :1], y[batch])
    assert_allclose(scores(by_name, frame({"a": X[:, 0]})), scores(by_place, X[:, :1]))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_python_makes_no_copy_of_the_rows(dtype):
    X, y = blobs(500, features=400)
    X = X.astype(dtype)
    X.flags.writeable = False
    SVC().fit(X, y)
    tracemalloc.start()
    SVC().fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 10


def test_the_model_does_not_share_the_callers_rows():
    X, y = blobs()
    original = X.copy()
    model = SVC().fit(X, y)
    X[:] = 0
    assert_same_scores(model, SVC().fit(original, y), original, atol=0)


@each_svm
def test_a_row_does_not_depend_on_its_batch(name):
    model, X, y = problem(name, 400)
    model.fit(X, y)
    for method in (model.predict, lambda X: scores(model, X)):
        assert_array_equal(np.concatenate([method(row[None]) for row in X]), method(X))


def test_a_tied_vote_goes_to_the_first_class():
    X, y = blobs(120, classes=3, spread=0.2)
    new = blobs(5000, seed=1)[0]
    model = SVC(decision_function_shape="ovo").fit(X, y)
    first_wins = model.decision_function(new) > 0
    cycles = new[(first_wins[:, 0] == first_wins[:, 2]) & (first_wins[:, 0] != first_wins[:, 1])]
    assert len(cycles) > 10
    assert_array_equal(model.predict(cycles), 0)
    assert model.predict(cycles[-1:]) == 0


@each_kernel_svm
@pytest.mark.parametrize("resources", [{"n_jobs": 3}, {"cache_size": 0.5}, {"cache_size": 1e5}])
def test_resources_do_not_change_a_bit(name, resources):
    model, X, y = problem(name, 2000, n_jobs=1)
    other = clone(model).set_params(**resources).fit(X, y)
    assert_array_equal(model.fit(X, y).dual_coef_, other.dual_coef_)
    assert_same_scores(model, other, X, atol=0)


def test_shrinking_does_not_change_the_optimum():
    X, y = blobs(2000)
    on, off = (SVC(shrinking=shrinking, tol=1e-7).fit(X, y) for shrinking in (True, False))
    assert_same_scores(on, off, X, 1e-5)


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("SVC", "C", 0),
        ("SVC", "C", np.nan),
        ("SVC", "C", "1"),
        ("SVC", "gamma", -1),
        ("SVC", "gamma", "big"),
        ("SVC", "degree", 2.5),
        ("SVC", "coef0", np.inf),
        ("SVC", "kernel", None),
        ("SVC", "tol", 0),
        ("SVC", "cache_size", -1),
        ("SVC", "max_iter", -2),
        ("SVC", "n_jobs", 0),
        ("SVC", "time_limit", -1),
        ("SVC", "probability", "no"),
        ("SVC", "class_weight", "even"),
        ("SVC", "multi_class", "all"),
        ("SVC", "random_state", -1),
        ("NuSVC", "nu", 1.5),
        ("SVR", "epsilon", -1),
        ("SVR", "C", np.inf),
    ],
)
def test_bad_parameter_is_named(name, parameter, value):
    with pytest.raises(ValueError, match=f"^{parameter} must be"):
        getattr(mercer, name)(**{parameter: value}).fit(*blobs())
