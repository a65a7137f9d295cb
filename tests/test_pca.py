"""`KernelPCA`, against scikit-learn's and against NumPy's decomposition of the whole matrix."""

import pickle
import warnings

import mercer
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import rbf
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_circles
from sklearn.decomposition import PCA, KernelPCA
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline


def normal(rows, features=4, seed=0):
    spreads = np.linspace(1.5, 0.5, features)
    return np.random.default_rng(seed).normal(size=(rows, features)) * spreads


def centred(K):
    return K - K.mean(0) - K.mean(1)[:, None] + K.mean()


def spectrum(K):
    return np.linalg.eigvalsh(centred(K))[::-1]


def residual(pca, K):
    values, vectors = pca.eigenvalues_, pca.eigenvectors_
    return max(np.linalg.norm(centred(K) @ vectors - vectors * values, axis=0) / values)


def strings(rows):
    random = np.random.default_rng(0)
    return ["".join(random.choice(list("acgt"), random.integers(4, 12))) for _ in range(rows)]


def test_it_has_the_parameters_and_defaults_of_scikit_learn():
    assert KernelPCA().get_params().items() <= mercer.KernelPCA().get_params().items()


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly", "cosine", "sigmoid"])
@pytest.mark.parametrize(("rows", "components"), [(60, 3), (601, 3), (500, 35)])
@pytest.mark.filterwarnings("ignore::mercer.IndefiniteKernelWarning")
def test_components_are_those_of_scikit_learn(kernel, rows, components):
    features = 2 * components
    X, new = normal(rows, features), normal(7, features, seed=1)
    ours, peer = (kind(components, kernel=kernel) for kind in (mercer.KernelPCA, KernelPCA))
    assert_allclose(ours.fit_transform(X), peer.fit_transform(X), atol=1e-6)
    assert_allclose(ours.transform(new), peer.transform(new), atol=1e-6)
    assert_allclose(ours.eigenvalues_, peer.eigenvalues_, rtol=1e-10)
    assert_allclose(ours.eigenvectors_, peer.eigenvectors_, atol=1e-6)
    assert_array_equal(ours.get_feature_names_out(), peer.get_feature_names_out())
    assert_array_equal(ours.X_fit_, X)
    assert ours.gamma_ == peer.gamma_ and ours.residual_ <= 1e-8


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"kernel": "poly", "degree": 2},
        {"n_components": 6},
        {"n_components": 6, "remove_zero_eig": True},
        {"n_components": 400},
        {"n_components": 12, "kernel": "poly", "degree": 1},
    ],
    ids=str,
)
@pytest.mark.parametrize("rows", [20, 300])
def test_zero_eigenvalues_are_kept_or_dropped_as_in_scikit_learn(parameters, rows):
    X = normal(rows, 3)
    ours, peer = mercer.KernelPCA(**parameters).fit(X), KernelPCA(**parameters).fit(X)
    assert_allclose(ours.eigenvalues_, peer.eigenvalues_, rtol=1e-9)
    assert_allclose(ours.transform(X), peer.transform(X), atol=1e-7)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("rows", [1, 5, 400])
def test_equal_rows_have_no_components(kernel, rows):
    X = np.full((rows, 2), 0.3)
    with pytest.warns(UserWarning, match="no difference"):
        none = mercer.KernelPCA(kernel=kernel).fit(X)
        zeros = mercer.KernelPCA(1, kernel=kernel).fit(X)
    assert pickle.loads(pickle.dumps(none)).transform(X).shape == (rows, 0)
    assert_array_equal(zeros.transform(X + 1), np.zeros((rows, 1)))


def test_the_linear_kernel_is_pca_even_far_from_zero():
    X, new = normal(3000) + 1e9, normal(5, seed=1) + 1e9
    ours, peer = mercer.KernelPCA().fit(X), PCA(svd_solver="full").fit(X - 1e9)
    assert_allclose(abs(ours.transform(new)), abs(peer.transform(new - 1e9)), atol=1e-6)
    assert_allclose(ours.explained_variance_ratio_, peer.explained_variance_ratio_)


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_the_size_of_the_values_does_not_matter(factor):
    K = rbf(*[normal(400)] * 2)
    pca = mercer.KernelPCA(2, kernel="precomputed").fit(K * factor)
    assert_allclose(pca.eigenvalues_ / factor, spectrum(K)[:2])


def test_the_residual_is_the_true_one_and_a_fit_that_falls_short_warns():
    X = normal(800)
    pca, K = mercer.KernelPCA(3, kernel="rbf", gamma=2, max_iter=2), rbf(X, X, 2)
    with pytest.warns(ConvergenceWarning, match="limit of 2 iterations"):
        pca.fit(X)
    assert pca.n_iter_ == 2 and pca.residual_ == pytest.approx(residual(pca, K), rel=1e-6)
    for tol in (1e-3, 1e-12):
        pca.set_params(max_iter=None, tol=tol).fit(X)
        assert residual(pca, K) <= tol and pca.n_iter_ > 2
        assert pca.residual_ == pytest.approx(residual(pca, K), rel=1e-3, abs=1e-14)
    assert pca.set_params(eigen_solver="dense").fit(X).n_iter_ == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_small_cluster_that_the_start_misses_is_found(seed):
    """Every row is like no other, but for one triple and a few pairs."""
    X = 100.0 * np.arange(3000)[:, None]
    X[1:3], X[100:400:2] = X[0], X[101:401:2]
    pca = mercer.KernelPCA(3, kernel="rbf", gamma=1, random_state=seed, cache_size=16).fit(X)
    assert_allclose(pca.eigenvalues_, [3, 2, 2], atol=0.01)


def test_equal_eigenvalues_are_all_found():
    angles = np.arange(720) * np.pi / 360
    X = np.column_stack([np.cos(angles), np.sin(angles)])
    pca = mercer.KernelPCA(5, kernel="laplacian", gamma=3).fit(X)
    assert_allclose(pca.eigenvalues_, spectrum(np.exp(-3 * cdist(X, X, "cityblock")))[:5])
    assert_allclose(pca.eigenvectors_.T @ pca.eigenvectors_, np.eye(5), atol=1e-12)


@pytest.mark.parametrize("features", [4, 100])
def test_threads_change_no_bit_and_the_budget_no_more_than_the_tolerance(features):
    X = normal(1300, features)
    one, three, small = (
        mercer.KernelPCA(4, kernel="rbf", **options).fit(X)
        for options in ({"n_jobs": 1}, {"n_jobs": 3}, {"cache_size": 4})
    )
    assert_array_equal(one.transform(X), three.transform(X))
    assert_array_equal(one.transform(X[5:6]), one.transform(X)[5:6])
    assert_allclose(one.eigenvectors_, small.eigenvectors_, atol=1e-7)
    assert residual(small, rbf(X, X, 1 / features)) <= 1e-8


def test_what_the_budget_cannot_hold_is_refused_at_once():
    with pytest.raises(MemoryError, match="fewer components, or raise the budget"):
        mercer.KernelPCA(kernel="rbf").fit(normal(50_000))


@pytest.mark.parametrize("rows", [80, 500])
def test_negative_eigenvalues_are_left_out_with_a_warning(rows):
    axes = np.linalg.qr(centred(normal(rows, rows))[:, :4])[0]
    K = axes * [5, 2, -1, -7] @ axes.T
    extent = "2 of its eigenvalues are negative, and hold 53.3%.* -7," if rows < 256 else "of -7 or"
    with pytest.warns(mercer.IndefiniteKernelWarning, match=f"{extent}.* is 5.*were left out"):
        pca = mercer.KernelPCA(3, kernel="precomputed").fit(K)
    assert_allclose(pca.eigenvalues_, [5, 2, 0])
    Z = pca.transform(K)
    assert_allclose(Z @ Z.T, axes[:, :2] * [5, 2] @ axes[:, :2].T, atol=1e-9)
    assert not hasattr(pca, "explained_variance_ratio_")


def test_an_asymmetric_matrix_counts_by_its_symmetric_part():
    K, twist = rbf(*[normal(300)] * 2), np.triu(np.full((300, 300), 0.01), 1)
    with pytest.warns(mercer.IndefiniteKernelWarning, match="not symmetric"):
        pca = mercer.KernelPCA(2, kernel="precomputed").fit(K + twist - twist.T)
    assert_allclose(pca.eigenvalues_, spectrum(K)[:2])


@pytest.mark.parametrize("rows", [50, 330])
@pytest.mark.parametrize("kernel", ["edit", "spectrum(k=2)", "dtw", "laplacian[0, 1] + linear[2]"])
def test_any_similarity_gives_the_components_of_its_matrix(kernel, rows):
    X = normal(rows, 6) if kernel[0] in "dl" else strings(rows)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        pca = mercer.KernelPCA(3, kernel=kernel).fit(X)
    K = mercer.gram(pca.kernel_, X)
    values = spectrum(K)
    assert_allclose(pca.eigenvalues_, values[:3])
    assert_allclose(pca.transform(X), pca.eigenvectors_ * values[:3] ** 0.5, atol=1e-6)
    assert residual(pca, K) <= 1e-8
    assert values[-1] < 0 if caught else values[-1] > -0.01 * values[0]


@pytest.mark.parametrize("rows", [40, 300])
def test_every_form_of_the_rows_gives_the_same_components(rows):
    X = np.maximum(normal(rows, 8), 0).astype(np.float32).astype(float)
    expected = KernelPCA(3, kernel="rbf", gamma=0.3).fit_transform(X)
    forms = [(csr_matrix(X), "rbf"), (X.astype(np.float32), "rbf"), (pd.DataFrame(X), "rbf")]
    for given, kernel in [*forms, (rbf(X, X), "precomputed"), (X, rbf)]:
        pca = mercer.KernelPCA(3, kernel=kernel, gamma=0.3)
        assert_allclose(pca.fit_transform(given), expected, atol=1e-6)
        assert_allclose(pickle.loads(pickle.dumps(pca)).transform(given), expected, atol=1e-6)
    sparse = mercer.KernelPCA(3).fit(csr_matrix(X))
    assert_allclose(
        sparse.transform(X), mercer.KernelPCA(3).fit(X).transform(csr_matrix(X)), atol=1e-9
    )


def test_a_callable_may_compare_single_examples_with_parameters():
    def kernel(a, b, width):
        return np.exp(-abs(a - b).sum() / width)

    X, options = normal(30), {"kernel": kernel, "kernel_params": {"width": 4}}
    ours = mercer.KernelPCA(2, **options).fit(X)
    assert_allclose(ours.transform(X), KernelPCA(2, **options).fit_transform(X), atol=1e-9)
    sets = [{1, 2}, {1, 2}, {3}, {3}]
    Z = mercer.KernelPCA(kernel=lambda a, b: len(a & b)).fit_transform(iter(sets))
    assert_allclose(abs(Z), np.full((4, 1), 3**0.5 / 2))


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_the_inverse_is_that_of_scikit_learn_and_survives_saving(kernel, tmp_path):
    X, options = normal(80), {"kernel": kernel, "fit_inverse_transform": True, "alpha": 0.1}
    ours, peer = mercer.KernelPCA(3, **options).fit(X), KernelPCA(3, **options).fit(X)
    Z = peer.transform(normal(5, seed=1))
    assert_allclose(ours.inverse_transform(Z), peer.inverse_transform(Z), atol=1e-7)
    assert_allclose(ours.dual_coef_, peer.dual_coef_, atol=1e-6)
    assert_allclose(ours.X_transformed_fit_, peer.X_transformed_fit_, atol=1e-9)
    ours.save(tmp_path / "map")
    loaded = mercer.load(tmp_path / "map")
    assert loaded.get_params() == ours.get_params()
    assert_array_equal(loaded.transform(X), ours.transform(X))
    assert_array_equal(loaded.eigenvectors_, ours.eigenvectors_)
    assert_array_equal(loaded.inverse_transform(Z), ours.inverse_transform(Z))
    with pytest.raises(NotFittedError, match="fit_inverse_transform"):
        mercer.KernelPCA(3).fit(X).inverse_transform(Z)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_raw_table_is_prepared(kernel, tmp_path):
    X = normal(60, 2)
    frame = pd.DataFrame({"a": 100 * X[:, 0], "kind": np.where(X[:, 1] > 0, "up", "down")})
    pca = mercer.KernelPCA(2, kernel=kernel, prepare=True).set_output(transform="pandas")
    Z = pca.fit_transform(frame)
    assert list(Z.columns) == ["kernelpca0", "kernelpca1"]
    flags = [frame.kind == name[5:] for name in pca.prepared_features_[1:]]
    by_hand = np.column_stack([X[:, 0] / X[:, 0].std(), *flags])
    assert_allclose(Z, KernelPCA(2, kernel=kernel).fit_transform(by_hand), atol=1e-9)
    pca.save(tmp_path / "map")
    assert_allclose(mercer.load(tmp_path / "map").transform(frame[["kind", "a"]]), Z, atol=1e-9)


def test_gamma_counts_the_prepared_features_even_after_saving(tmp_path):
    frame = pd.DataFrame({"a": normal(60, 1)[:, 0], "kind": ["up", "down", "flat"] * 20})
    pca = mercer.KernelPCA(2, kernel="rbf", prepare=True).fit(frame)
    pca.save(tmp_path / "map")
    assert pca.gamma_ == mercer.load(tmp_path / "map").gamma_ == 1 / 4


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_components": 0}, "n_components"),
        ({"n_components": 0.9}, "n_components"),
        ({"eigen_solver": "lobpcg"}, "eigen_solver"),
        ({"tol": -1}, "tol"),
        ({"max_iter": 0}, "max_iter"),
        ({"iterated_power": "many"}, "iterated_power"),
        ({"alpha": -1}, "alpha"),
        ({"kernel": "precomputed"}, "square"),
        ({"kernel": "precomputed", "fit_inverse_transform": True}, "fit_inverse_transform"),
        ({"kernel": "poly", "degree": 900, "gamma": 9}, "overflow"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises((ValueError, OverflowError), match=message):
        mercer.KernelPCA(**{"n_components": 2} | parameters).fit(normal(300))


def test_the_recipe_for_clusters_parts_rings_that_k_means_cannot():
    X, ring = make_circles(600, factor=0.3, noise=0.05, random_state=1)
    k_means = KMeans(2, n_init=10, random_state=0)
    recipe = make_pipeline(mercer.KernelPCA(10, kernel="rbf", gamma=3), k_means)
    assert adjusted_rand_score(ring, recipe.fit_predict(X)) == 1
    assert adjusted_rand_score(ring, k_means.fit_predict(X)) < 0.01
