"""The two-sample test in Python: its statistic, its level, its power, and what it says differs."""

import pickle
import re
import warnings
from itertools import combinations

import mercer
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mercer import two_sample_test
from numpy.testing import assert_allclose, assert_array_equal
from problems import rbf
from rapidfuzz.distance import Levenshtein
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist, pdist

pytestmark = pytest.mark.filterwarnings("error")


def mmd(K, m):
    n, K = len(K) - m, K - np.diag(np.diag(K))
    within = K[:m, :m].sum() / (m * (m - 1)) + K[m:, m:].sum() / (n * (n - 1))
    return within - (K[:m, m:].sum() + K[m:, :m].sum()) / (m * n)


def normal(m, n, width=3, shift=0.0, seed=0):
    rng = np.random.default_rng(seed)
    A, B = rng.normal(size=(m, width)), rng.normal(size=(n, width))
    B[:, 0] += shift
    return A, B


def people(rng, rows):
    notes = [" ".join(rng.choice(list("abcdefghijkl"), 6) + "x") for _ in range(rows)]
    return pd.DataFrame(
        {
            "income": rng.lognormal(10, 1, rows),
            "age": np.where(rng.random(rows) < 0.1, np.nan, rng.integers(18, 80, rows)),
            "town": rng.choice(["Ayr", "Bath", "Cork"], rows, p=[0.6, 0.3, 0.1]),
            "born": np.datetime64("1980-01-01") + rng.integers(0, 9000, rows).astype("m8[D]"),
            "note": notes,
        }
    )


def two_tables(m=300, n=200):
    rng = np.random.default_rng(1)
    return people(rng, m), people(rng, n)


def sequences(rng, rows, p=None):
    return ["".join(rng.choice(list("ACGT"), rng.integers(8, 20), p=p)) for _ in range(rows)]


@pytest.mark.parametrize("sizes", [(2, 2), (7, 30), (400, 3), (193, 250)])
def test_the_statistic_and_the_witness_are_numpys(sizes):
    (m, n), (A, B) = sizes, normal(*sizes, shift=0.5)
    K = rbf(*[np.vstack([A, B])] * 2)
    result = two_sample_test(A, B, "rbf(gamma=0.3)")
    assert result.statistic == pytest.approx(mmd(K, m), abs=1e-12)
    np.fill_diagonal(K, np.nan)
    witness = np.nanmean(K[:, :m], axis=1) - np.nanmean(K[:, m:], axis=1)
    assert_allclose(np.concatenate([result.witness_a, result.witness_b]), witness, atol=1e-12)
    assert_array_equal(result.rows_b, np.arange(n))


def test_every_form_of_rows_gives_one_result():
    A, B = (np.where(X > 0.5, X, 0).astype(np.float32) for X in normal(150, 90, 5, shift=0.2))
    expected = two_sample_test(A, B, "rbf(gamma=0.3)")
    for form in (np.float64, np.ndarray.tolist, np.asfortranarray, csr_matrix, pd.DataFrame):
        for first in (form(A), A):
            result = two_sample_test(first, form(B), "rbf(gamma=0.3)")
            assert result.statistic == pytest.approx(expected.statistic, abs=1e-12)
            assert result.p_value == expected.p_value
            assert [one[1:] for one in result.columns] == [one[1:] for one in expected.columns]


@pytest.mark.parametrize(
    ("kernel", "metric"),
    [
        ("rbf", "sqeuclidean"),
        ("laplacian", "cityblock"),
        ("2 * matern + linear", "euclidean"),
        ("chi2", lambda x, y: ((x - y) ** 2 / (x + y)).sum()),
    ],
)
def test_an_omitted_gamma_is_one_over_the_median_distance(kernel, metric):
    A, B = (X + [10, 1000, 50] for X in normal(40, 25))
    result, pool = two_sample_test(A, B, kernel), np.vstack([A, B])
    gamma = float(re.search(r"gamma=([^,)]+)", result.kernel)[1])
    assert gamma == pytest.approx(1 / np.median(pdist(pool, metric)))
    assert result.statistic == pytest.approx(mmd(mercer.gram(result.kernel, pool), 40), abs=1e-8)


def test_what_is_learned_does_not_depend_on_the_split():
    pool = people(np.random.default_rng(0), 400)
    other = pool.sample(frac=1, random_state=0)
    kernels = {two_sample_test(X[:m], X[m:]).kernel for X, m in [(pool, 100), (other, 310)]}
    assert len(kernels) == 1


@pytest.mark.parametrize("values", [[0.1, 0.9, 0.3, 2.2, 1.4, 0.7, 3.1], [0, 0, 1, 0, 1, 1, 1]])
def test_the_p_value_is_that_of_all_the_splits(values):
    X = np.reshape(values, (-1, 1))
    K, statistics = rbf(X, X), []
    for first in combinations(range(7), 3):
        order = [*first, *sorted(set(range(7)) - set(first))]
        statistics.append(mmd(K[np.ix_(order, order)], 3))
    exact = np.mean(np.array(statistics) >= statistics[0] - 1e-9)
    result = two_sample_test(values[:3], values[3:], "rbf(gamma=0.3)", n_permutations=99_999)
    assert result.p_value == pytest.approx(exact, abs=4.5 * np.sqrt(exact * (1 - exact) / 1e5))


NULLS = {
    "vectors": lambda rng, rows: rng.normal(size=(rows, 4)),
    "ties": lambda rng, rows: rng.integers(0, 2, (rows, 3)),
    "strings": sequences,
    "table": lambda rng, rows: {
        "x": np.where(rng.random(rows) < 0.2, np.nan, rng.lognormal(size=rows)),
        "kind": rng.choice(["a", "b", "c"], rows, p=[0.7, 0.28, 0.02]).tolist(),
    },
}


@pytest.mark.parametrize("name", NULLS)
def test_true_nulls_are_rejected_at_the_level(name):
    rng, draw = np.random.default_rng(0), NULLS[name]
    results = [
        two_sample_test(draw(rng, 45), draw(rng, 15), n_permutations=99, random_state=seed)
        for seed in range(1200)
    ]
    assert 0.03 <= np.mean([result.p_value <= 0.05 for result in results]) <= 0.07
    assert np.mean([result.columns[0].p_value <= 0.05 for result in results]) <= 0.07
    assert np.mean([str(result).startswith("The samples differ") for result in results]) <= 0.07


def test_a_shifted_column_is_found_in_raw_data():
    offsets = [0, 1e9, -300, 5e4, 7]
    for seed in range(10):
        A, B = (X + offsets for X in normal(200, 200, 5, shift=0.7, seed=seed))
        result = two_sample_test(A, B)
        assert result.p_value <= 0.01
        assert result.columns[0].name == "column0" and result.columns[0].p_value <= 0.01
        assert B[result.witness_b.argmin(), 0] > 0.7 > 0 > A[result.witness_a.argmax(), 0]


def test_a_column_stands_out_among_more_than_there_are_permutations():
    columns = two_sample_test(*normal(100, 100, 400, shift=1.2), n_permutations=199).columns
    assert columns[0][::5] == ("column0", 1 / 200) and columns[1].p_value > 0.05


def test_a_change_in_how_columns_go_together_blames_no_column():
    A, noise = normal(300, 300, 2)
    A[:, 1] = A[:, 0] + 0.2 * A[:, 1]
    result = two_sample_test(
        A, np.column_stack([noise[:, 0], np.random.default_rng(0).permutation(A[:, 1])])
    )
    assert result.p_value == 0.001 and "No single column" in str(result)


CHANGES = {
    "income": (lambda B: B.income * 2.5, r"(above|below) \d+"),
    "age": (lambda B: B.age.mask(B.index % 2 == 0), "missing"),
    "town": (lambda B: B.town.mask(B.index % 3 == 0, "Derry"), 'is "Derry"'),
    "born": (lambda B: B.born + pd.Timedelta(days=3000), r"(before|after) \d{4}-\d\d-\d\d"),
    "note": (lambda B: B.note + np.where(B.index % 3, " Urgent refund", ""), 'has "refund"'),
}


@pytest.mark.parametrize("name", CHANGES)
def test_each_kind_of_column_is_named_with_its_change(name):
    (A, B), (change, condition) = two_tables(), CHANGES[name]
    B[name] = change(B)
    result = two_sample_test(A, B)
    first = result.columns[0]
    assert result.p_value <= 0.01 and str(result).startswith("The samples differ")
    assert first.name == name and re.fullmatch(condition, first.condition)
    assert first.p_value == 0.001 and result.columns[1].p_value > 0.05

    word, _, bound = first.condition.partition(" ")
    meets = {
        "missing": lambda cells: cells.isna(),
        "is": lambda cells: cells == bound.strip('"'),
        "has": lambda cells: cells.str.contains(bound.strip('"')),
        "above": lambda cells: cells > float(bound),
        "below": lambda cells: cells < float(bound),
        "after": lambda cells: cells > bound,
        "before": lambda cells: cells < bound,
    }[word]
    shares = meets(A[name]).mean(), meets(B[name]).mean()
    assert first[2:5] == pytest.approx((*shares, abs(shares[0] - shares[1])))


def test_frames_of_any_library_and_order_agree():
    A, B = two_tables(80, 60)
    expected = two_sample_test(A, B)
    shuffled = B[B.columns[::-1]].rename(columns=str.upper).astype({"TOWN": "category"})
    for other in (shuffled, pl.from_pandas(B), pa.Table.from_pandas(B), B.astype({"born": str})):
        result = two_sample_test(A, other)
        assert (result.statistic, result.columns) == (expected.statistic, expected.columns)


def test_columns_that_differ_trivially_are_left_out():
    A, B = two_tables(80, 30)
    expected, start = two_sample_test(A, B), np.datetime64("2024-01-01T00:00")
    for X, first in ((A, 0), (B, 80)):
        rows = first + np.arange(len(X))
        X["n"], X["user_id"] = np.arange(len(X)), 7 * rows[::-1]
        X["ticket"], X["seen"] = [f"T{row}" for row in rows], start + rows.astype("m8[h]")
        X["created_at"] = 1_700_000_000 + 61 * rows
    A["label"] = 1
    with pytest.warns(UserWarning, match="not compared.*'label' .only A has it"):
        result = two_sample_test(A, B)
    assert set(result.left_out) == {"n", "user_id", "ticket", "seen", "created_at", "label"}
    assert (result.statistic, result.p_value) == (expected.statistic, expected.p_value)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert two_sample_test(A, B, "rbf[income, seen]").columns[0].name == "seen"
    assert two_sample_test(A[["seen"]], B[["seen"]]).p_value == 0.001


def test_numbers_in_one_sample_and_words_in_the_other():
    A, B = {"rooms": [1, 2, 3, 2] * 20}, {"rooms": ["1", "2.0", "many", "several", "lots"] * 20}
    with pytest.warns(UserWarning, match="numbers in A and strings in B.*categories"):
        assert two_sample_test(A, B).columns[0][1:4] == ('is "3"', 0.25, 0)
    with pytest.warns(UserWarning, match="read as numbers"):
        assert two_sample_test(A, pd.DataFrame(A).astype("category")).p_value == 1
    blank = two_sample_test({"town": [None] * 30}, {"town": ["Ayr", "Bath"] * 9})
    assert blank.columns[0][1:4] == ("missing", 1, 0)


def test_prepare_scales_a_matrix_and_fills_its_gaps():
    A, B = (X * [1, 1000, 1000] for X in normal(100, 100, shift=1.5))
    raw = two_sample_test(A, B)
    assert raw.p_value > 0.05 and 'differ in "column0"' in str(raw)
    pool = np.vstack([A, B])
    pool = (pool - pool.mean(axis=0)) / pool.std(axis=0)
    result = two_sample_test(A, B, "rbf(gamma=0.3)", prepare=True)
    assert result.statistic == pytest.approx(mmd(rbf(pool, pool), 100), abs=1e-12)
    B[::2, 1] = -999
    result = two_sample_test(A, B, prepare=mercer.Preparation(missing=-999, ignore=0))
    assert [one.name for one in result.columns] == ["column1", "column2"]
    assert result.columns[0].condition == "missing"


def test_strings_and_series():
    rng = np.random.default_rng(0)
    A, B = sequences(rng, 60), sequences(rng, 50, p=[0.1, 0.4, 0.4, 0.1])
    assert two_sample_test(A, pd.Series(B)).p_value == 0.001
    distances = np.array([[Levenshtein.normalized_distance(a, b) for b in A + B] for a in A + B])
    by_edits = two_sample_test(np.array(A), B, "edit(gamma=2)")
    assert by_edits.statistic == pytest.approx(mmd(np.exp(-2 * distances), 60), abs=1e-12)
    assert two_sample_test([f"ab{at}" for at in range(8)], ["xy1", "xy2", "xy3"]).p_value < 0.05
    assert two_sample_test(["yes", "no"] * 20, ["no"] * 30 + [None]).p_value == 0.001

    calm, wild = ([rng.normal(0, s, rng.integers(10, 20)) for _ in range(25)] for s in (1, 3))
    result = two_sample_test(calm, wild)
    assert result.p_value == 0.001 and result.columns[0].condition.startswith("spread")
    A, B = rng.normal(size=(9, 12)), rng.normal(size=(8, 15))
    expected = mmd(mercer.gram("dtw(gamma=0.1)", [*A, *B]), 9)
    assert two_sample_test(A, B, "dtw(gamma=0.1)").statistic == pytest.approx(expected)


def test_callables_and_matrices_need_not_be_kernels():
    A, B = normal(210, 40, shift=1)
    pool = np.vstack([A, B])

    def lopsided(X, Y):
        return np.tanh(X @ Y.T - 1) + 0.1 * X[:, :1] * Y[:, 1]

    K = lopsided(pool, pool)
    called, given = (
        two_sample_test(A, B, lopsided),
        two_sample_test(K[:210], K[210:], "precomputed"),
    )
    for result in (called, given):
        assert result.statistic == pytest.approx(mmd(K, 210), abs=1e-12)
        assert (result.p_value, result.columns) == (0.001, [])
    distances = cdist(pool, pool)
    assert (
        two_sample_test(distances[:210], distances[210:], "precomputed_distance").p_value == 0.001
    )
    with pytest.warns(UserWarning, match="a distance given in its place"):
        two_sample_test(A, B, cdist)
    overlap = mercer.Pairwise(lambda a, b: len(a & b))
    assert two_sample_test([{1, 2}] * 9, [{2, 3}] * 8, overlap).statistic == pytest.approx(2)


def test_large_samples_are_drawn_from():
    A, B = normal(5200, 30, 2, shift=1)
    with pytest.warns(UserWarning, match="5000 of the 5200 rows of A"):
        assert len(two_sample_test(A, B, n_permutations=19).rows_a) == 5000
    result = two_sample_test(A, B, "rbf(gamma=0.3)", max_rows=100)
    pool = np.vstack([A[result.rows_a], B])
    assert result.statistic == pytest.approx(mmd(rbf(pool, pool), 100), abs=1e-12)
    assert result.rows_a.max() > 4000 and "a random 100 of the 5200" in str(result)


def test_results_repeat_on_any_threads():
    A, B = normal(500, 300)
    one, two, other = (
        two_sample_test(A, B, n_jobs=jobs, random_state=seed)
        for jobs, seed in [(1, 3), (3, 3), (1, 4)]
    )
    two = pickle.loads(pickle.dumps(two))
    assert (one.statistic, one.p_value, one.columns) == (two.statistic, two.p_value, two.columns)
    assert_array_equal(one.witness_a, two.witness_a)
    assert other.statistic == one.statistic and other.p_value != one.p_value


@pytest.mark.parametrize(
    "rows", [np.ones((9, 2)), csr_matrix((9, 2)), ["same"] * 9, {"x": [1] * 9, "y": [""] * 9}]
)
def test_constant_rows_do_not_differ(rows):
    with pytest.warns(UserWarning, match="same statistic"):
        result = two_sample_test(rows, rows)
    assert (result.p_value, result.columns) == (1, []) and abs(result.statistic) < 1e-12


def test_a_few_rows_cannot_tell():
    assert "too few rows" in str(two_sample_test([0.0, 0.1], [5.0, 5.2, 5.3]))


ONES = np.ones((4, 2))


@pytest.mark.parametrize(
    ("A", "B", "options", "message"),
    [
        (ONES, ONES[:1], {}, "B has one row"),
        ([], ONES, {}, "A has no rows"),
        (ONES, np.ones((4, 3)), {}, "A has 2 columns and B has 3"),
        (csr_matrix(ONES), csr_matrix((4, 3)), {}, "A has 2 columns and B has 3"),
        (ONES, [[1, 2], [np.nan, 1]], {}, "B, row 1: column 0 is NaN"),
        (ONES, [[1, 2], [1, -1]], {"kernel": "chi2"}, "B, row 1: it holds -1"),
        ({"x": [1, 2]}, {"y": [1, 2]}, {}, "no column is in both"),
        ({"x": [1, 2], "y": [1, 3]}, {"y": [1, 2]}, {"kernel": "rbf[x]"}, "B: the kernel reads"),
        (ONES, ONES, {"kernel": "precomputed"}, "each of the 8 rows"),
        (ONES, ONES, {"kernel": "edit"}, "strings"),
        (ONES * 1e200, ONES, {"kernel": "linear"}, "overflow"),
        (ONES, ONES, {"n_permutations": 0}, "n_permutations"),
        (ONES, ONES, {"max_rows": 1}, "max_rows"),
        (ONES, ONES, {"prepare": mercer.Preparation(scale="learned")}, "needs labels"),
        ("a.csv", "b.csv", {}, "A must be a collection"),
    ],
)
def test_bad_input_is_named(A, B, options, message):
    with pytest.raises(ValueError, match=message):
        two_sample_test(A, B, **options)


def visits(random, shops, rows=400):
    return pd.DataFrame({"spent": random.normal(size=rows), "shop": random.choice(shops, rows)})


def test_many_small_categories_count_together():
    random, shops = np.random.default_rng(0), [f"s{number}" for number in range(160)]
    found = two_sample_test(visits(random, shops[:80]), visits(random, shops[80:])).columns[0]
    assert (found.name, found.p_value, found.effect) == ("shop", 0.001, 1)
    draws = (
        two_sample_test(
            *(visits(random, shops[:30], rows) for rows in (100, 60)), n_permutations=99
        )
        for _ in range(200)
    )
    assert 3 <= sum(draw.columns[0].p_value <= 0.05 for draw in draws) <= 19


def test_rare_categories_that_were_all_replaced_are_named():
    random, shops = np.random.default_rng(3), [f"s{number}" for number in range(1000)]
    A, B = visits(random, shops[:500]), visits(random, shops[500:])
    found = two_sample_test(A, B).columns[0]
    assert (found.name, found.p_value, found.effect) == ("shop", 0.001, 1)

    as_identifier = [sample.rename(columns={"shop": "order_id"}) for sample in (A, B)]
    unique = [A.assign(shop=shops[:400]), B.assign(shop=shops[400:800])]
    for samples in (as_identifier, unique, [A, visits(random, shops[:500], 100)]):
        with pytest.warns(UserWarning, match="identifier"):
            assert len(two_sample_test(*samples).left_out) == 1


@pytest.mark.parametrize("filler", [None, "UNKNOWN"])
def test_a_column_of_codes_that_one_sample_has_lost_is_named(filler):
    random, codes = np.random.default_rng(1), [f"T{number}" for number in range(9000)]
    A, B = visits(random, codes), visits(random, codes, 100).assign(shop=filler)
    found = two_sample_test(A, B).columns[0]
    assert (found.name, found.p_value) == ("shop", 0.001)


def test_dates_that_were_saved_as_numbers():
    random = np.random.default_rng(2)
    days = pd.Timestamp("1950-01-01") + pd.to_timedelta(random.integers(0, 25_000, 200), "D")
    A = pd.DataFrame({"x": random.normal(size=200), "day": days})

    def beside(numbers):
        with pytest.warns(UserWarning, match="holds dates in A and numbers in B"):
            return two_sample_test(A[::2], A.assign(day=numbers)[1::2])

    serials = (days - pd.Timestamp("1899-12-30")).days
    for numbers in (days.strftime("%Y%m%d").astype(int), serials):
        found = beside(numbers)
        assert "day" in dict(found.left_out) and found.p_value > 0.05
    in_seconds = beside((days - pd.Timestamp("1970-01-01")).total_seconds())
    assert not in_seconds.left_out
    assert in_seconds.statistic == two_sample_test(A[::2], A[1::2]).statistic


def test_dates_that_were_saved_in_another_form_are_no_drift():
    random = np.random.default_rng(2)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, 200), "D")
    A = pd.DataFrame({"x": random.normal(size=200), "day": days})
    with pytest.warns(UserWarning, match="day"):
        found = two_sample_test(A[::2], A[1::2].assign(day=days[1::2].strftime("%m/%d/%y")))
    assert "day" in dict(found.left_out) and found.p_value > 0.05
    with pytest.warns(UserWarning, match="day"):
        assert two_sample_test(A[::2], A[1::2].assign(day="UNKNOWN")).p_value == 0.001
