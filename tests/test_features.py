"""Feature maps, against exact values, NumPy and scikit-learn."""

import math
import pickle

import mercer
import numpy as np
import pandas as pd
import pytest
from mercer import ExplicitFeatures, LandmarkFeatures, RandomFeatures, RandomProjection
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_matrix
from sklearn import kernel_approximation
from sklearn.base import clone
from sklearn.metrics.pairwise import laplacian_kernel, polynomial_kernel, rbf_kernel
from sklearn.utils import estimator_checks

X = np.random.default_rng(0).uniform(size=(260, 5))
RBF = "rbf(gamma=2)"
TRANSFORMERS = [
    LandmarkFeatures(),
    LandmarkFeatures("laplacian", 7, "raw", sampling="per_class"),
    LandmarkFeatures("rbf", 9, "projected", sampling="pivoted"),
    RandomFeatures(),
    RandomFeatures(n_components=33, orthogonal=True),
    RandomFeatures("poly(coef0=1)"),
    ExplicitFeatures(),
    ExplicitFeatures("rbf", order=3),
    RandomProjection(3, signs=True),
    mercer.Nystroem(),
    mercer.RBFSampler(gamma="scale"),
]


def products(features):
    return features @ features.T


def rbf(A, B):
    return rbf_kernel(A, B, gamma=2)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("transformer", [*TRANSFORMERS, LandmarkFeatures("precomputed")], ids=repr)
def test_common_checks(transformer):
    results = estimator_checks.check_estimator(transformer, on_fail=None)
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert sum(result["status"] == "passed" for result in results) > 35
    if transformer.get_params().get("kernel") != "precomputed":
        for check in (
            estimator_checks.check_dataframe_column_names_consistency,
            estimator_checks.check_transformer_get_feature_names_out_pandas,
            estimator_checks.check_set_output_transform_pandas,
        ):
            check(type(transformer).__name__, transformer)


@pytest.mark.parametrize("transformer", [*TRANSFORMERS, LandmarkFeatures(landmarks=X[:4])], ids=str)
def test_storage_batches_and_saving_change_nothing(transformer, tmp_path):
    y, rows = np.arange(len(X)) % 3, np.where(X > 0.3, X, 0)
    fitted = clone(transformer).fit(rows, y)
    features = fitted.transform(rows)
    assert_array_equal(fitted.transform(rows[131:132]), features[131:132])
    sparse = clone(transformer).fit_transform(csr_matrix(rows), y)
    assert_allclose(products(sparse), products(features), atol=1e-9)

    fitted.save(tmp_path / "map")
    for copy in (mercer.load(tmp_path / "map"), pickle.loads(pickle.dumps(fitted))):
        assert type(copy) is type(fitted)
        assert_array_equal(copy.transform(rows), features)
        assert_array_equal(clone(copy).fit_transform(rows, y), features)


def test_raw_and_span_follow_their_definitions():
    raw = LandmarkFeatures(RBF, 70, "raw").fit(X)
    landmarks = X[raw.landmark_indices_]
    assert_array_equal(raw.landmarks_, landmarks)
    F0 = rbf(X, landmarks)
    assert_allclose(raw.transform(X), F0, atol=1e-14)
    expected = F0 @ np.linalg.solve(rbf(landmarks, landmarks), F0.T)
    for transformer, rows in [
        (LandmarkFeatures(RBF, 70), X),
        (LandmarkFeatures(RBF, landmarks=np.repeat(landmarks, 3, axis=0)), X),
        (LandmarkFeatures(RBF, 70, "projected", n_components=70), X),
        (LandmarkFeatures("precomputed", 70), rbf(X, X)),
        (LandmarkFeatures("precomputed", landmarks=raw.landmark_indices_), rbf(X, X)),
        (LandmarkFeatures(rbf, 70), X),
        (LandmarkFeatures(rbf, landmarks=landmarks), X),
    ]:
        assert_allclose(products(transformer.fit_transform(rows)), expected, atol=1e-9)


def test_a_singular_span_has_zero_columns_and_an_indefinite_one_uses_sizes():
    features = LandmarkFeatures("linear", 40).fit_transform(X)
    assert_allclose(products(features), products(X), atol=1e-10)
    assert not features[:, 5:].any()
    assert not LandmarkFeatures("linear", 3).fit_transform(np.zeros((4, 2))).any()
    with pytest.warns(mercer.IndefiniteKernelWarning):
        features = LandmarkFeatures("precomputed", 2).fit_transform([[1, 2], [2, 1]])
    # The eigenvalues are 3 and −1.
    assert_allclose(products(features), [[2, 1], [1, 2]])


def test_a_callable_compares_any_objects(tmp_path):
    def shared(A, B):
        return [[len(set(a) & set(b)) for b in B] for a in A]

    fitted = LandmarkFeatures(shared, 5, "raw", sampling="with_replacement").fit(["ab", "bc", "cd"])
    assert_array_equal(fitted.transform(["abc"]), shared(["abc"], fitted.landmarks_))
    with pytest.raises(ValueError, match="pickle"):
        fitted.save(tmp_path / "map")


def test_explicit_maps_of_the_lectures():
    root = math.sqrt(2)
    frame = pd.DataFrame({"a": [2.0], "b": [3.0]})
    fitted = ExplicitFeatures("(linear + 1)^2").fit(frame)
    assert list(fitted.get_feature_names_out()) == ["1", "a", "b", "a^2", "a b", "b^2"]
    assert_allclose(fitted.transform(frame), [[1, 2 * root, 3 * root, 4, 6 * root, 9]])
    for kernel, width, columns, expected in [
        ("linear^2", 2, 3, lambda dot: dot**2),
        ("(linear + 1)^2", 3, 10, lambda dot: (dot + 1) ** 2),
        ("3 * poly(degree=4, gamma=0.5, coef0=2)", 5, 126, lambda dot: 3 * (dot / 2 + 2) ** 4),
    ]:
        features = ExplicitFeatures(kernel).fit_transform(X[:, :width])
        assert features.shape[1] == columns
        assert_allclose(products(features), expected(products(X[:, :width])), rtol=1e-13)


def test_the_rbf_series():
    x, k = X[:, :1], np.arange(6)
    expected = np.exp(-2 * x**2) * np.sqrt(4.0**k / [math.factorial(i) for i in k]) * x**k
    assert_allclose(ExplicitFeatures(RBF, order=5).fit_transform(x), expected)
    features = ExplicitFeatures(RBF, order=45).fit_transform(X[:, :2])
    assert_allclose(products(features), rbf(X[:, :2], X[:, :2]), atol=1e-13)


@pytest.mark.parametrize(
    ("transformer", "exact"),
    [
        (RandomFeatures(RBF, 7), rbf),
        (RandomFeatures(RBF, 13, orthogonal=True), rbf),
        (RandomFeatures("laplacian(gamma=0.2)", 8), laplacian_kernel),
        (RandomFeatures("poly(gamma=0.2, coef0=1)", 30), polynomial_kernel),
        (LandmarkFeatures(RBF, 2, "projected", landmarks=X[:2], n_components=1), rbf),
        (RandomProjection(4, signs=True), lambda A, B: A @ B.T),
    ],
)
def test_random_maps_are_unbiased(transformer, exact):
    seeded = (transformer.set_params(random_state=seed) for seed in range(1500))
    draws = np.array([products(each.fit_transform(X[:2]))[0, 1] for each in seeded])
    assert abs(draws.mean() - exact(X[:1], X[1:2])[0, 0]) < 4.5 * draws.std() / len(draws) ** 0.5


def test_orthogonal_frequencies_lower_the_variance():
    def error(orthogonal):
        maps = (
            RandomFeatures("rbf(gamma=0.3)", 10, orthogonal=orthogonal, random_state=seed)
            for seed in range(100)
        )
        exact = rbf_kernel(X[:30], gamma=0.3)
        return np.mean([(products(each.fit_transform(X[:30])) - exact) ** 2 for each in maps])

    assert error(True) < 0.6 * error(False)


@pytest.mark.parametrize("mapping", ["raw", "span"])
@pytest.mark.filterwarnings("error")
def test_sizes_from_a_margin_warn_of_a_kernel_that_is_not_normalised(mapping):
    rows = np.random.default_rng(0).normal(size=(60, 3))
    sizes = {"mapping": mapping, "margin": 1, "epsilon": 0.5, "delta": 0.5}
    cases = [("linear", rows), (lambda A, B: A @ B.T, rows), ("precomputed", rows @ rows.T)]
    for kernel, given in cases:
        with pytest.warns(UserWarning, match=r"K\(x, x\) = 1"):
            LandmarkFeatures(kernel, **sizes).fit(given)
        LandmarkFeatures(kernel, 20, mapping).fit(given)
    LandmarkFeatures("normalize(linear)", **sizes).fit(rows)


def test_sizes_from_a_margin():
    sizes = {"margin": 0.5, "epsilon": 0.1, "delta": 0.05}
    # 80 (4 + ln 20) = 559.7
    with pytest.warns(UserWarning, match="560 landmarks .* only 260 rows"):
        assert LandmarkFeatures(**sizes).fit(X).n_components_ == 260
    # ln 800 / (0.2² / 4 − 0.2³ / 6) = 771.3, and 8 ln 200 = 42.4
    assert RandomProjection(**sizes).fit(X).n_components_ == 772
    assert RandomProjection(**sizes, separable=True).fit(X).n_components_ == 43


@pytest.mark.filterwarnings("ignore::mercer.IndefiniteKernelWarning")
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"kernel": "chi2"},
        {"kernel": "polynomial", "degree": 4.0},
        {"kernel": "laplacian", "kernel_params": {"gamma": 3}},
        {
            "kernel": lambda a, b, power: np.minimum(a, b).sum() ** power,
            "kernel_params": {"power": 2},
        },
    ],
)
def test_nystroem_is_scikit_learns(parameters):
    ours, theirs = (
        module.Nystroem(n_components=20, random_state=3, **parameters).fit(X)
        for module in (mercer, kernel_approximation)
    )
    for name in ("component_indices_", "components_", "normalization_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-7)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-9)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


@pytest.mark.parametrize("gamma", [0.3, "scale"])
def test_rbf_sampler_is_scikit_learns(gamma):
    ours, theirs = (
        module.RBFSampler(gamma=gamma, random_state=3).fit(X)
        for module in (mercer, kernel_approximation)
    )
    assert_allclose(ours.random_weights_, theirs.random_weights_)
    assert_allclose(ours.random_offset_, theirs.random_offset_)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-13)


@pytest.mark.parametrize(
    ("transformer", "error", "message"),
    [
        (RandomFeatures("sigmoid"), ValueError, "no random features"),
        (RandomFeatures("poly(coef0=-1)"), ValueError, "coef0 of 0 or more"),
        (RandomFeatures("laplacian", orthogonal=True), ValueError, "must be rbf"),
        (RandomFeatures(rbf), ValueError, "use LandmarkFeatures"),
        (RandomFeatures(n_components=10**12), MemoryError, "budget"),
        (mercer.RBFSampler(n_components=10**12), MemoryError, "budget"),
        (ExplicitFeatures("laplacian"), ValueError, "no explicit features"),
        (ExplicitFeatures("poly(degree=1000)"), ValueError, "limit"),
        (LandmarkFeatures(n_landmarks=200, cache_size=1), MemoryError, "span of 200 landmarks"),
        (LandmarkFeatures("sigmoid", sampling="pivoted"), ValueError, "semi-definite"),
        (LandmarkFeatures(margin=0.5, sampling="pivoted"), ValueError, "uniformly"),
        (LandmarkFeatures(landmarks=X[:3, :2]), ValueError, "landmarks are unusable"),
        (LandmarkFeatures("poly(degree=999, gamma=99)"), ValueError, "overflow"),
    ],
)
def test_refusals(transformer, error, message):
    with pytest.raises(error, match=message):
        transformer.fit(X)


def test_fit_transform_reads_an_iterator_once():
    sets = [{1, 2}, {2, 3}, {3, 4, 5}]
    features = mercer.Nystroem(lambda a, b: len(a & b), n_components=3).fit_transform(iter(sets))
    assert_allclose(features @ features.T, [[2, 1, 0], [1, 2, 1], [0, 1, 3]], atol=1e-12)
