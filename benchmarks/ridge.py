"""Kernel ridge beside scikit-learn's, at a size that only it reaches, and its intervals."""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from typing import Any

import data
import mercer
import numpy as np
from memory import resident_mb
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import ShuffleSplit
from table import Ratio, Row
from timing import MERCER, Contender, race

PARAMETERS = {"kernel": "rbf", "gamma": 1.0, "alpha": 0.1}
SPLITS = 5
LEVEL = 0.9


@dataclass(frozen=True)
class Case:
    name: str
    source: str
    rows: int | None = None


PEER = [Case(f"cadata-{rows}", "cadata", rows) for rows in (3000, 12_000)]
LARGE = [Case("flights-100000", "flights", 100_000)]
COVERAGE = [Case("cadata", "cadata"), Case("abalone", "abalone")]


def measure_peer(case: Case, repeats: int, with_peers: bool) -> Row:
    rows = data.load(case.source, case.rows)
    ours, peer = Contender(MERCER, mercer.KernelRidge), Contender("scikit-learn", KernelRidge)
    race(ours, [peer] if with_peers else [], rows, PARAMETERS, repeats)
    row: Row = {
        "Set": case.name,
        "Fit (s)": f"{ours.seconds['fit']:.2f}",
        "`n_iter_`": str(ours.model.n_iter_),
        "`residual_`": f"{ours.model.residual_:.1e}",
    }
    if with_peers:
        difference = np.abs(ours.predictions - peer.predictions).max() / rows.train_labels.std()
        row["scikit-learn (s)"] = f"{peer.seconds['fit']:.2f}"
        row["Speed-up"] = Ratio(peer.seconds["fit"] / ours.seconds["fit"])
        row["Largest difference ÷ spread"] = f"{difference:.1e}"
    return row


def measure_large(case: Case, repeats: int, with_peers: bool) -> Row:
    """One fit, in a fresh process. The peak is that of the whole process, and needs Linux."""
    rows = data.load(case.source, case.rows)
    delays = data.load_delays("train")[: case.rows]
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        model, seconds, peak = pool.submit(_fit, rows.train, delays).result()
    return {
        "Set": case.name,
        "Fit (s)": f"{seconds:.1f}",
        "Peak (MB)": f"{peak:.0f}",
        "Matrix (MB)": f"{8 * len(delays) ** 2 / 2**20:.0f}",
        "`n_iter_`": str(model.n_iter_),
        "`residual_`": f"{model.residual_:.1e}",
        "R²": f"{model.score(rows.test, data.load_delays('test')):.4f}",
    }


def _fit(X: Any, y: Any) -> tuple[Any, float, float]:
    model, start = mercer.KernelRidge(**PARAMETERS), time.perf_counter()
    model.fit(X, y)
    return model, time.perf_counter() - start, resident_mb("VmHWM")


def measure_coverage(case: Case, repeats: int, with_peers: bool) -> Row:
    """The mean and the range over random splits, each of which tests on a quarter of the rows."""
    given = data.load(case.source)
    X = np.vstack([given.train, given.test])
    y = np.concatenate([given.train_labels, given.test_labels])
    learners = {
        "`KernelRidge`": mercer.KernelRidge(**PARAMETERS),
        "`SVR`": mercer.SVR(gamma=1.0, C=10, intervals=True),
    }
    row: Row = {"Set": case.name}
    for name, learner in learners.items():
        shares = []
        for train, test in ShuffleSplit(SPLITS, test_size=0.25, random_state=0).split(X):
            lower, upper = learner.fit(X[train], y[train]).predict_interval(X[test], LEVEL).T
            shares.append(np.mean((lower <= y[test]) & (y[test] <= upper)))
            print(f"  {name}: {shares[-1]:.1%}", file=sys.stderr)
        row[name] = f"{np.mean(shares):.1%} ({min(shares):.1%} to {max(shares):.1%})"
    return row
