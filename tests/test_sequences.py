"""Similarities of strings, series and fingerprints, against plain arithmetic and a peer."""

import pickle
from collections import Counter

import mercer
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import outputs
from rapidfuzz.distance import Levenshtein
from scipy.sparse import csr_matrix
from sklearn.svm import SVC as LibsvmSVC

pytestmark = pytest.mark.filterwarnings("ignore::mercer.IndefiniteKernelWarning")


def strings(count, letters="ACGT", longest=40, seed=0):
    random = np.random.default_rng(seed)
    return ["".join(random.choice(list(letters), random.integers(longest))) for _ in range(count)]


def series(count, seed=0):
    random = np.random.default_rng(seed)
    return [random.normal(size=random.integers(1, 14)) for _ in range(count)]


def table(compare, A, B):
    return np.array([[compare(a, b) for b in B] for a in A], float)


def warping(a, b, window=1.0):
    radius, cells = int(window * max(len(a), len(b))), {(-1, -1): 0.0}
    for i, x in enumerate(a):
        for j, y in enumerate(b):
            if -radius - max(len(a) - len(b), 0) <= j - i <= radius + max(len(b) - len(a), 0):
                before = [(i - 1, j), (i, j - 1), (i - 1, j - 1)]
                cells[i, j] = (x - y) ** 2 + min(cells.get(cell, np.inf) for cell in before)
    return cells[len(a) - 1, len(b) - 1] ** 0.5


def test_edit_counts_unicode_characters():
    A, B = strings(70, "aé漢😀", 150), strings(300, "aé😀zß", 200, seed=1)
    for other in (B, None):
        distances = table(Levenshtein.normalized_distance, A, other or A)
        assert_allclose(mercer.gram("edit(gamma=2)", A, other), np.exp(-2 * distances), 1e-13)


@pytest.mark.parametrize("lengths", [(0, 40), (64, 65), (150, 160), (0, 700)])
def test_edit_follows_paths_far_from_the_diagonal(lengths):
    # Windows of one text match only after long runs of insertions and deletions.
    random = np.random.default_rng(0)
    text = "".join(chr(0x4E00 + letter) for letter in random.integers(900, size=1400))
    starts = random.integers(lengths[1], size=300)
    A = [text[start : start + random.integers(*lengths)] for start in starts]
    for rows, columns in [(A, None), (A[:70], A), (A[:1], A), (A, A[:1])]:
        distances = table(Levenshtein.normalized_distance, rows, columns or rows)
        assert_allclose(mercer.gram("edit(gamma=1)", rows, columns), np.exp(-distances), 1e-13)


@pytest.mark.parametrize("k", [1, 3, 9, 50])
def test_spectrum_multiplies_counts_and_normalises_by_unseen_runs_too(k):
    def product(a, b):
        runs = [Counter(text[at : at + k] for at in range(len(text) - k + 1)) for text in (a, b)]
        return sum(count * runs[1][run] for run, count in runs[0].items())

    def cosine(a, b):
        return product(a, b) / max(product(a, a) * product(b, b), 1) ** 0.5

    A, B = strings(30, "ab漢"), strings(20, "abc", seed=1)
    A += [A[0] + "ab" * 40, "漢" * 70]
    B += [text[1:] + "c" for text in A[-8:]]
    assert_array_equal(mercer.gram(f"spectrum(k={k})", A, B), table(product, A, B))
    assert_allclose(mercer.gram(f"normalize(spectrum(k={k}))", A, B), table(cosine, A, B), 1e-13)


@pytest.mark.parametrize(
    ("kernel", "a", "b", "score"),
    [
        ("smith_waterman", "HEAGAWGHEE", "PAWHEAE", 8 + 5 + 4),
        ("smith_waterman", "wwwacwww", "WWWWWW", 6 * 11 - 12),
        ("smith_waterman(open=4, extend=3)", "WWWACWWW", "WWWWWW", 6 * 11 - 7),
        ("smith_waterman(match=3, mismatch=-3, open=2, extend=2)", "TGTTACGG", "GGTTGACTA", 13),
        ("smith_waterman(match=0.1, mismatch=0)", "é漢a", "é字a", 0.2),
        ("normalize(smith_waterman)", "XWX", "W", 1),
        ("smith_waterman", "", "W", 0),
        # A gap of two is one gap, even where two gaps of one would cost less.
        ("smith_waterman(match=5, mismatch=-40, open=1, extend=4)", "aacc", "aaxxcc", 20 - 5),
        # BLAST's 11/1 charges 11 + 2 for this gap.
        ("smith_waterman(open=12, extend=1)", "WWWACWWW", "WWWWWW", 6 * 11 - 13),
        ("smith_waterman", "JUO", "LCK", 3 + 9 + 5),
    ],
)
def test_alignment_scores(kernel, a, b, score):
    assert_allclose([mercer.gram(kernel, [a], [b]), mercer.gram(kernel, [b], [a])], score, 1e-14)


@pytest.mark.parametrize("window", [None, 0, 0.25])
def test_dtw_on_series_of_unequal_length(window):
    A, B = series(21), series(19, seed=1)
    kernel = "dtw(gamma=0.5)" if window is None else f"dtw(gamma=0.5, window={window})"
    distances = table(lambda a, b: warping(a, b, 1 if window is None else window), A, B)
    assert_allclose(mercer.gram(kernel, A, B), np.exp(-0.5 * distances), 1e-13)


def test_long_series_of_unequal_length_keep_their_places():
    random = np.random.default_rng(0)
    A = [random.normal(size=length) for length in random.integers(10, 30, 35)]
    square = mercer.gram("dtw(gamma=0.5)", A)
    assert_allclose(square, np.exp(-0.5 * table(warping, A, A)), 1e-13)
    assert_array_equal(mercer.gram("dtw(gamma=0.5)", A[:20], A), square[:20])


def test_a_matrix_is_one_series_a_row_whatever_its_width():
    X, Y = np.random.default_rng(0).normal(size=(30, 9)), np.ones((2, 5))
    assert_array_equal(mercer.gram("dtw", X, Y), mercer.gram("dtw", list(X), Y.tolist()))
    model = mercer.SVC(kernel="dtw").fit(X, X[:, 0] > 0)
    assert_array_equal(model.decision_function(Y), model.decision_function(list(Y)))


def test_empty_strings_and_series_have_values():
    assert_allclose(mercer.gram("edit(gamma=1)", ["", "ab"]), np.exp([[0, -1], [-1, 0]]))
    assert_allclose(mercer.gram("dtw(gamma=1)", [[], [3, 4]]), np.exp([[0, -5], [-5, 0]]))
    assert_array_equal(mercer.gram("normalize(spectrum)", ["", "ab"]), 0)
    assert_array_equal(mercer.gram("edit", ["", ""]), 1)


def test_an_omitted_gamma_is_the_inverse_of_the_median_distance():
    X, y = series(40), np.arange(40) % 2
    distances = table(warping, X, X)
    gamma = 1 / np.median(distances[np.triu_indices(40, 1)])
    for estimator in (mercer.SVC, mercer.LandmarkClassifier, mercer.AveragingClassifier):
        for kernel, rows in (("dtw", X), ("precomputed_distance", distances)):
            settled = estimator(kernel=kernel).fit(rows, y).kernel_
            assert float(settled.split("=")[1][:-1]) == pytest.approx(gamma, rel=1e-12)


@pytest.mark.parametrize("form", [np.asarray, csr_matrix])
def test_tanimoto_on_fingerprints_and_on_rows_that_are_not(form):
    bits = np.random.default_rng(0).random((70, 200)) < 0.3
    bits[3] = False
    A, B = bits.astype(float), bits[:40] * np.where(np.arange(40) % 3, 1, 2.5)[:, None]
    shared = A @ B.T
    union = (A**2).sum(axis=1)[:, None] + (B**2).sum(axis=1) - shared
    found = mercer.gram("tanimoto", form(bits), form(B))
    assert_allclose(found, shared / np.maximum(union, 1), 1e-14)


def min_max(a, b):
    return np.minimum(a, b).sum() / (np.maximum(a, b).sum() or 1)


@pytest.mark.parametrize("form", [np.asarray, csr_matrix])
@pytest.mark.parametrize(("width", "density"), [(9, 0.9), (200, 0.1), (1500, 0.02)])
@pytest.mark.parametrize("most", [1, 6])
def test_minmax_on_counts(form, width, density, most):
    random = np.random.default_rng(0)
    A = random.integers(1, most + 1, (70, width)) * (random.random((70, width)) < density) * 1.0
    A[3], A[4:, 0] = 0, 1
    B = A[:40] * np.where(np.arange(40) % 3, 1, 0.3)[:, None]
    assert_allclose(mercer.gram("minmax", form(A), form(B)), table(min_max, A, B), 1e-14)
    y, K = A[:, : width // 2].sum(axis=1) > A[:, width // 2 :].sum(axis=1), table(min_max, A, A)
    theirs = LibsvmSVC(kernel="precomputed", tol=1e-7).fit(K, y).decision_function(K)
    ours = mercer.SVC(kernel="minmax", tol=1e-7, prepare=True).fit(form(A), y)
    assert_allclose(ours.decision_function(form(A)), theirs, atol=1e-5)


def test_an_svm_on_strings_is_libsvms_on_their_matrix():
    X, kernel = strings(400), "normalize(spectrum(k=2)) + 0.01 * edit(gamma=9)"
    y = [text.count("AC") % 3 for text in X]
    K = mercer.gram(kernel, X)
    theirs = LibsvmSVC(kernel="precomputed", tol=1e-7).fit(K, y).decision_function(K)
    ours = mercer.SVC(kernel=kernel, tol=1e-7).fit(X, y).decision_function(X)
    assert_allclose(ours, theirs, atol=1e-4)


def test_neither_threads_nor_memory_change_a_model_of_strings():
    X = strings(700)
    y = [text.count("A") > text.count("C") for text in X]
    settings = [{"n_jobs": 1}, {"n_jobs": 3}, {"cache_size": 0.5}]
    first, *others = (mercer.SVC(kernel="edit", **each).fit(X, y) for each in settings)
    for other in others:
        assert_array_equal(other.dual_coef_, first.dual_coef_)


LEARNERS = ["SVC", "NuSVR", "OneClassSVM", "LandmarkClassifier", "LandmarkRegressor"]
LEARNERS += ["AveragingClassifier", "KernelPerceptron", "LandmarkFeatures", "Nystroem"]
LEARNERS += ["KernelRidge", "GaussianProcessRegressor"]


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize(
    ("kernel", "X"),
    [("edit^2 + 1", strings(120)), ("dtw", series(120)), ("words", strings(120, "abc "))],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_every_learner_and_map_keeps_the_examples_it_needs(name, kernel, X, tmp_path):
    model = getattr(mercer, name)(kernel=kernel).fit(X, [len(row) % 2 for row in X])
    model.save(tmp_path / "model")
    expected = outputs(model, X[:9])
    assert np.ptp(expected) > 0
    for copy in (mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(outputs(copy, X[:9]), expected)


def test_an_indefinite_svm_points_to_landmarks():
    with pytest.warns(mercer.IndefiniteKernelWarning, match="stationary point.*LandmarkClassifier"):
        model = mercer.SVC(kernel="edit").fit(["ab", "abb", "xy", "xyy"], [0, 0, 1, 1])
    assert model.support_vectors_ == ["ab", "abb", "xy", "xyy"]


def test_the_landmarks_that_carry_the_weight_are_shown():
    X = ["aaaa", "aaab", "bbbb", "bbba"] * 20 + strings(40, "xy")
    y = [0, 0, 1, 1] * 20 + [0, 1] * 20
    model = mercer.LandmarkClassifier("edit", 30, C=0.05, sampling="per_class", penalty="l1")
    weights = model.fit(X, y).landmark_weights_
    assert_allclose(weights, np.abs(model.dual_coef_[0]) / np.abs(model.dual_coef_).sum())
    assert model.landmarks_[weights.argmax()] in X[:4]


@pytest.mark.parametrize(
    ("kernel", "X", "message"),
    [
        ("smith_waterman", ["ACD", "AC-D"], "row 1: its letter '-' at position 3"),
        ("dtw", [[1, 2], [3, np.nan, 1]], "row 1: its series holds NaN at step 1"),
        ("dtw", np.array([[1, 2], [np.nan, 3]]), "row 1: column 0 is NaN"),
        ("dtw", [[1, 2], [[[3]]]], "row 1: expected a string, or a series of numbers"),
        ("dtw", ["ab", "cd"], "compares series, but the input holds strings"),
        ("edit", ["ab", None], "row 1: expected a str"),
        ("edit", ["ab", "\ud800"], "row 1: .*surrogates"),
        ("edit", np.eye(2), "compares strings, but the rows hold numbers"),
        ("edit", ["a", "a" * 100_001], "row 1: its length is 100001, and the limit"),
        ("edit", "ab", "a collection of examples"),
        ("minmax", [[1, 2], [3, -1]], "row 1: it holds -1 in column 1, but the minmax kernel"),
        ("rbf", ["ab", "cd"], "for strings, use words, edit"),
        ("precomputed_distance", [[0, 1], [-1, 0]], "row 1: it holds -1 in column 0"),
        ("precomputed_distance", np.ones((2, 3)), "square"),
    ],
)
@pytest.mark.parametrize("name", ["SVC", "LandmarkClassifier", "AveragingClassifier"])
def test_bad_input_is_named(name, kernel, X, message):
    with pytest.raises(ValueError, match=message):
        getattr(mercer, name)(kernel=kernel).fit(X, [0, 1])
