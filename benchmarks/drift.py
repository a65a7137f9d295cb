"""The two-sample test: how often it rejects true nulls and finds real changes, and its time."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import data
import mercer
import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import ks_2samp
from sklearn.metrics.pairwise import rbf_kernel
from table import Ratio, Row
from timing import timed

LEVEL = 0.05
DIFFERENT = "The samples differ"
NULL_DRAWS = 2000
POWER_DRAWS = 200


@dataclass(frozen=True)
class Null:
    name: str
    # From a generator and a number of rows.
    draw: Callable[[np.random.Generator, int], Any]
    sizes: tuple[int, int]
    kernel: str = "rbf"


@dataclass(frozen=True)
class Shift:
    """Normal rows, 200 in each sample, whose first column changes."""

    name: str
    columns: int
    shift: float = 0
    stretch: float = 1


@dataclass(frozen=True)
class Timed:
    name: str
    # Of each sample.
    rows: int


@cache
def _real(name: str) -> Any:
    if name == "reviews":
        return data.load_table(name).train
    return np.array(data.load_sequences(name).train)


def _rows_of(name: str, rng: np.random.Generator, rows: int) -> Any:
    whole = _real(name)
    return getattr(whole, "iloc", whole)[rng.integers(len(whole), size=rows)]


NULLS = [
    Null("normal", lambda rng, rows: rng.normal(size=(rows, 10)), (100, 100)),
    Null("heavy-tails", lambda rng, rows: rng.standard_cauchy((rows, 3)), (5, 200)),
    Null("three-bits", lambda rng, rows: rng.integers(0, 2, (rows, 3)), (100, 30)),
    Null("one-die", lambda rng, rows: rng.integers(1, 7, rows), (100, 30)),
    Null("one-bit", lambda rng, rows: rng.integers(0, 2, rows), (100, 30)),
    Null("reviews", partial(_rows_of, "reviews"), (100, 30)),
    Null("splice", partial(_rows_of, "splice"), (100, 30)),
    Null("peptides-edit", partial(_rows_of, "amp-peptides"), (100, 30), "edit"),
]
SHIFTS = [
    Shift("shift-0.3-of-1", 1, shift=0.3),
    Shift("shift-0.3-of-10", 10, shift=0.3),
    Shift("shift-0.5-of-10", 10, shift=0.5),
    Shift("shift-0.5-of-100", 100, shift=0.5),
    Shift("stretch-1.5-of-10", 10, stretch=1.5),
]
TIMED = [Timed("cod-rna", 1000), Timed("a9a", 5000), Timed("usps", 2000), Timed("reuters-r8", 2000)]


def _share(p_values: Any) -> str:
    return f"{np.mean(np.array(p_values) <= LEVEL):.1%}"


def measure_level(case: Null, repeats: int, with_peers: bool) -> Row:
    warnings.simplefilter("ignore")
    rng, results = np.random.default_rng(0), []
    for seed in range(NULL_DRAWS):
        A, B = (case.draw(rng, rows) for rows in case.sizes)
        results.append(
            mercer.two_sample_test(A, B, case.kernel, n_permutations=199, random_state=seed)
        )
    return {
        "Rows": case.name,
        "Sizes": "{} and {}".format(*case.sizes),
        "Rejected": _share([result.p_value for result in results]),
        "Some column": _share([result.columns[0].p_value for result in results]),
        "Verdict": f"{np.mean([str(one).startswith(DIFFERENT) for one in results]):.1%}",
    }


def measure_power(case: Shift, repeats: int, with_peers: bool) -> Row:
    rng, overall, named, by_ks = np.random.default_rng(0), [], [], []
    for seed in range(POWER_DRAWS):
        A, B = rng.normal(size=(2, 200, case.columns))
        B[:, 0] = case.stretch * B[:, 0] + case.shift
        result = mercer.two_sample_test(A, B, random_state=seed)
        overall.append(result.p_value)
        named += [column.p_value for column in result.columns if column.name == "column0"]
        if with_peers:
            by_ks.append(case.columns * ks_2samp(A[:, 0], B[:, 0]).pvalue)
    row: Row = {"Change": case.name, "Rejected": _share(overall), "Column named": _share(named)}
    if with_peers:
        row["Kolmogorov–Smirnov, Bonferroni"] = _share(by_ks)
    return row


def _by_numpy(A: Any, B: Any) -> float:
    """The whole matrix, times all the permutations at once. It does not test the columns."""
    pool, (m, n) = np.vstack([A, B]), (len(A), len(B))
    K = rbf_kernel(pool, gamma=1 / np.median(pdist(pool[:: len(pool) // 256], "sqeuclidean")))
    np.fill_diagonal(K, 0)
    flags = np.tile(np.arange(m + n) < m, (1000, 1)).astype(float)
    flags[1:] = np.random.default_rng(0).permuted(flags[1:], axis=1)
    within, marked = ((flags @ K) * flags).sum(axis=1), flags @ K.sum(axis=1)
    rest = K.sum() - 2 * marked + within
    statistics = within / (m * (m - 1)) + rest / (n * (n - 1)) - 2 * (marked - within) / (m * n)
    return float(np.mean(statistics >= statistics[0]))


def measure_time(case: Timed, repeats: int, with_peers: bool) -> Row:
    is_sparse = case.name == "reuters-r8"
    loaded = data.load(case.name, case.rows, sparse=is_sparse)
    A, B = loaded.train, loaded.test[: case.rows]
    ours, _ = timed(mercer.two_sample_test, A, B, repeats=repeats)
    row: Row = {"Set": case.name, "Rows": f"2 × {case.rows:,}", "Columns": f"{A.shape[1]:,}"}
    row["Mercer (s)"] = f"{ours:.2f}"
    if with_peers and not is_sparse:
        theirs, _ = timed(_by_numpy, A, B, repeats=repeats)
        row["NumPy (s)"], row["Ratio"] = f"{theirs:.2f}", Ratio(theirs / ours)
    return row
