"""Matrices and callables: their values, and how many of them a fit asks for."""

import warnings
from collections import Counter

import mercer
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs, rbf
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist

pytestmark = pytest.mark.filterwarnings("ignore::mercer.IndefiniteKernelWarning")


class Counted:
    """A similarity of row numbers."""

    def __init__(self, matrix):
        self.matrix, self.pairs = matrix, Counter()

    def __call__(self, A, B):
        self.pairs.update((a, b) for a in A for b in B)
        return self.matrix[np.ix_(A, B)]


def similarities(rows, classes, skew=0.0):
    X, y = blobs(rows, classes, spread=2)
    return rbf(X, X, 0.1) + skew * np.random.default_rng(1).random((rows, rows)), y


@pytest.mark.parametrize("skew", [0, 0.01])
@pytest.mark.parametrize(
    ("name", "options"), [("SVC", {}), ("SVC", {"probability": True}), ("NuSVR", {})]
)
def test_an_exact_fit_evaluates_no_pair_twice(name, options, skew):
    K, y = similarities(600, 3, skew)
    # Positive definite, so that the optimum is unique.
    K += 0.2 * np.eye(600)
    counted, rows = Counted(K), list(range(600))
    model = getattr(mercer, name)(kernel=counted, tol=1e-6, **options).fit(rows, y)
    assert max(counted.pairs.values()) == 1
    assert skew or len(counted.pairs) < 0.6 * K.size
    whole = getattr(mercer, name)(kernel="precomputed", tol=1e-6, **options).fit((K + K.T) / 2, y)
    assert_allclose(model.intercept_, whole.intercept_, atol=1e-4)


@pytest.mark.parametrize("options", [{}, {"mapping": "span"}, {"probability": True}])
def test_a_landmark_fit_evaluates_each_row_with_each_landmark_once(options):
    K, y = similarities(1500, 3, 0.01)
    counted = Counted(K)
    model = mercer.LandmarkClassifier(counted, 40, **options).fit(list(range(1500)), y)
    assert counted.pairs.total() == len(counted.pairs) == 1500 * 40
    whole = mercer.LandmarkClassifier("precomputed", 40, **options).fit(K, y)
    assert_allclose(model.dual_coef_, whole.dual_coef_, atol=1e-5)


def test_a_budget_too_small_for_the_rows_changes_no_value():
    K, y = similarities(300, 2, 0.01)
    fits = [mercer.SVC(kernel=Counted(K), cache_size=size) for size in (200, 0.2, 0.01)]
    first, *others = (model.fit(list(range(300)), y).dual_coef_ for model in fits)
    for other in others:
        assert_array_equal(other, first)


@pytest.mark.parametrize("form", [np.float64, np.float32, np.asfortranarray, csr_matrix])
@pytest.mark.parametrize("place", [(1, 2), (255, 256), (7, 298), (299, 130), (298, 299)])
def test_one_asymmetric_entry_is_noticed(form, place):
    K, y = similarities(300, 2)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        mercer.SVC(kernel="precomputed").fit(form(K), y)
    K[place] += 0.01
    with pytest.warns(mercer.IndefiniteKernelWarning, match="not symmetric"):
        mercer.SVC(kernel="precomputed").fit(form(K), y)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_bad_value_is_found_wherever_it_lies(dtype):
    for row, column in np.ndindex(13, 13):
        K = np.eye(13, dtype=dtype)
        K[row, column] = [np.nan, np.inf, -np.inf][column % 3]
        with pytest.raises(ValueError, match=f"row {row}: column {column} is"):
            mercer.SVC(kernel="precomputed").fit(K, np.arange(13) % 2)


@pytest.mark.parametrize("name", ["SVC", "LandmarkClassifier", "AveragingClassifier"])
def test_distances_in_a_mapped_file_and_in_the_algebra(name, tmp_path):
    X, y = blobs()
    np.save(tmp_path / "distances.npy", cdist(X, X, "sqeuclidean"))
    D = np.load(tmp_path / "distances.npy", mmap_mode="r")
    K = 2 * rbf(X, X) ** 2 + 1
    ours = getattr(mercer, name)(kernel="2 * precomputed_distance(gamma=0.3)^2 + 1").fit(D, y)
    plain = getattr(mercer, name)(kernel="precomputed").fit(K, y)
    assert_allclose(ours.decision_function(D[:9]), plain.decision_function(K[:9]), atol=1e-6)
    assert ours.__sklearn_tags__().input_tags.pairwise


def jaccard(a, b):
    return len(a & b) / len(a | b)


def test_a_function_of_one_pair_of_objects():
    sets = [{1, 2}, {1, 3}, {7, 8}, {7, 9}]
    assert_array_equal(mercer.gram(mercer.Pairwise(jaccard), sets)[0], [1, 1 / 3, 0, 0])
    model = mercer.SVC(kernel=mercer.Pairwise(jaccard)).fit(sets, ["low", "low", "high", "high"])
    assert model.predict([{2, 3}, {8}]).tolist() == ["low", "high"]
    with pytest.raises(ValueError, match="mercer.Pairwise"):
        mercer.SVC(kernel=lambda a, b: 1.0).fit(sets, [0, 0, 1, 1])
    with pytest.raises(ValueError, match="must return one number"):
        mercer.gram(mercer.Pairwise(lambda a, b: [1, 2]), sets)


@pytest.mark.parametrize("name", ["SVC", "LandmarkClassifier", "KernelPerceptron"])
def test_a_functions_exception_arrives_unchanged_and_its_nan_is_placed(name):
    raised = KeyError("mine")

    def failing(a, b):
        raise raised

    with pytest.raises(KeyError) as caught:
        getattr(mercer, name)(kernel=mercer.Pairwise(failing)).fit(list("abcd"), [0, 1, 0, 1])
    assert caught.value is raised
    undefined = mercer.Pairwise(lambda a, b: np.nan if a == "c" else 1.0)
    with pytest.raises(ValueError, match="row 2: its similarity to training row . is NaN"):
        getattr(mercer, name)(kernel=undefined).fit(list("abcd"), [0, 1, 0, 1])


@pytest.mark.parametrize("wrap", [lambda function: function, mercer.Pairwise])
@pytest.mark.parametrize("kind", [set, list, lambda items: "".join(map(str, items))])
def test_nystroem_compares_any_objects(kind, wrap):
    def shared(a, b, power):
        return jaccard(set(a), set(b)) ** power

    rows = [kind(items) for items in ([1, 2], [1, 3, 4], [7], [7, 9, 1])]
    options = {"kernel_params": {"power": 2}, "n_components": 4}
    features = mercer.Nystroem(wrap(shared), **options).fit(rows).transform(rows)
    exact = [[shared(a, b, 2) for b in rows] for a in rows]
    assert_allclose(features @ features.T, exact, atol=1e-12)


def test_nystroem_gives_a_function_lists_of_numbers_as_arrays():
    rows = [[1, 0], [1, 2]]
    features = mercer.Nystroem(lambda a, b: a @ b, n_components=2).fit_transform(rows)
    assert_allclose(features @ features.T, [[1, 1], [1, 5]])
