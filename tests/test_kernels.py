"""Expressions, precomputed matrices and the caller's own functions."""

import pickle
import threading

import numpy as np
import pandas as pd
import pytest
from mercer import SVC, SVR, NuSVC, gram
from numpy.testing import assert_allclose, assert_array_equal
from problems import assert_same_scores, blobs, dense, each_kernel_svm, problem, rbf, scores
from scipy.sparse import coo_matrix, csr_array
from sklearn.base import clone
from sklearn.metrics.pairwise import pairwise_kernels


def shared_letters(A, B):
    return [[len(set(a) & set(b)) for b in B] for a in A]


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize(
    "name", ["linear", "poly", "polynomial", "rbf", "sigmoid", "laplacian", "chi2", "cosine"]
)
def test_gram_by_name(name, form):
    X, Y = np.abs(blobs(23)[0]), np.abs(blobs(9, seed=1)[0])
    defaults = {"gamma": 1 / (4 * X.var()), "coef0": 0, "degree": 3}
    expected = pairwise_kernels(X, Y, name, filter_params=True, **defaults)
    assert_allclose(gram(name, form(X), form(Y)), expected, rtol=1e-12, strict=True)


def test_gram_of_an_expression_and_of_a_callable():
    X = blobs(20)[0]
    assert_allclose(
        gram("2 * rbf(gamma=0.3) + (linear + 1)^2", X), 2 * rbf(X, X) + (X @ X.T + 1) ** 2
    )
    assert_array_equal(gram(shared_letters, ["ab", "bc"], ["abd"]), [[2.0], [1.0]], strict=True)


def test_gram_refuses_bad_input():
    with pytest.raises(ValueError, match="rbg"):
        gram("linear + rbg", [[1]])
    with pytest.raises(ValueError, match="features"):
        gram("linear", csr_array([[1]]), csr_array([[1, 2]]))
    with pytest.raises(ValueError, match="NaN"):
        gram(lambda A, B: [[np.nan]], ["a"])


@pytest.mark.parametrize(("name", "size"), [("minmax", 1e308), ("tanimoto", 1e154)])
def test_a_denominator_that_overflows_is_refused(name, size):
    with pytest.raises(ValueError, match="overflow"):
        gram(name, [[size, 0], [1.2 * size, 0]])


def test_a_row_of_no_weight_plays_no_part_in_gamma():
    X, y = blobs()
    X[0] = 1e18
    model = SVC().fit(X, y, sample_weight=np.arange(len(y)) > 0)
    gamma = float(model.kernel_.removeprefix("rbf(gamma=").removesuffix(")"))
    assert gamma == pytest.approx(1 / (X.shape[1] * X[1:].var()), rel=1e-12)


def test_parameters_fill_only_what_an_expression_omits():
    model = SVC(kernel="rbf(gamma=2) + poly(coef0=1)", gamma=0.5, degree=2, coef0=7).fit(*blobs())
    assert model.kernel_ == "rbf(gamma=2) + poly(degree=2, gamma=0.5, coef0=1)"


@each_kernel_svm
@pytest.mark.parametrize("rows", [90, 700])
def test_built_in_precomputed_and_callable_agree(name, rows):
    model, X, y = problem(name, rows, gamma=0.3, tol=1e-9)
    new = blobs(30, seed=1)[0]
    expected = scores(model.fit(X, y), new)
    precomputed = clone(model).set_params(kernel="precomputed").fit(rbf(X, X), y)
    assert_allclose(scores(precomputed, rbf(new, X)), expected, rtol=0, atol=1e-6)
    assert not hasattr(precomputed, "margin_")
    by_callable = clone(model).set_params(kernel=rbf).fit(X, y)
    assert_same_scores(by_callable, model, new, 1e-6)
    assert_allclose(by_callable.margin_, model.margin_, rtol=1e-5)


@pytest.mark.parametrize("form", [coo_matrix, pd.DataFrame, np.ndarray.tolist])
def test_callable_takes_any_form(form):
    X, y = blobs(classes=3)
    model = SVC(kernel=rbf).fit(form(X), y)
    assert_allclose(scores(model, form(X)), scores(SVC(gamma=0.3).fit(X, y), X), atol=1e-7)
    assert_array_equal(dense(model.support_vectors_), X[model.support_])


def test_callable_over_objects_keeps_only_its_support_vectors(tmp_path):
    words = ["ab", "cd", "abx" * 50, "cdy"]
    model = SVC(kernel=shared_letters, C=np.inf).fit(words, [0, 1, 0, 1], [1, 1, 0, 1])
    assert model.support_vectors_[:2] == ["ab", "cd"]
    pickled = pickle.dumps(model)
    assert b"abxabx" not in pickled
    # w is (c + d - a - b) / 2.
    assert_allclose(
        pickle.loads(pickled).decision_function(["a", "cd", "q"]), [-0.5, 1, 0], 0, 1e-9
    )
    with pytest.raises(ValueError, match="pickle"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_callable_without_support_vectors():
    model = SVR(kernel=shared_letters, epsilon=9).fit(["a", "b"], [1, 2])
    assert_allclose(model.predict(["c"]), [1.5])


def test_callable_is_asked_for_blocks_on_the_calling_thread():
    X, y = blobs(4000, spread=3)
    sizes, threads = [], set()

    def kernel(A, B):
        sizes.append(len(A) * len(B))
        threads.add(threading.get_ident())
        return rbf(A, B, 0.05)

    SVC(kernel=kernel, n_jobs=4).fit(X, y).predict(X)
    assert threads == {threading.get_ident()}
    assert sum(sizes) < len(X) ** 2 / 2
    assert len(sizes) < len(X) / 10


def test_displaying_a_model_computes_no_kernel_values():
    calls = []
    model = SVC(kernel=lambda A, B: calls.append(1) or rbf(A, B)).fit(*blobs())
    calls.clear()
    assert "dual_coef_" in dir(model) and "SVC" in model._repr_html_()
    assert not calls


def test_exception_from_a_callable_arrives_unchanged():
    failure = LookupError("mine")

    def kernel(A, B):
        if "boom" in A:
            raise failure
        return shared_letters(A, B)

    model = SVC(kernel=kernel).fit(["a", "b"], [0, 1])
    for call in [model.predict, lambda X: model.fit(X, [0, 1])]:
        with pytest.raises(LookupError) as caught:
            call(["a", "boom"])
        assert caught.value is failure


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda A, B: np.full((len(A), len(B)), np.nan), "NaN"),
        (lambda A, B: np.full((len(A), len(B)), np.inf), "infinity"),
        (lambda A, B: 1.0, "shape"),
    ],
)
def test_bad_block(kernel, message):
    with pytest.raises(ValueError, match=message):
        SVC(kernel=kernel).fit(*blobs())


def test_precomputed_matrix_must_be_square():
    with pytest.raises(ValueError, match="square"):
        SVC(kernel="precomputed").fit(*blobs())


def test_infeasible_nu_is_reported_before_any_kernel_value():
    def kernel(A, B):
        pytest.fail("training began")

    with pytest.raises(ValueError, match=r"infeasible.*at most 0\.2\b"):
        NuSVC(kernel=kernel).fit(list(range(10)), [1] + 9 * [0])
