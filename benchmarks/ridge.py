"""Kernel ridge beside scikit-learn's, at a size that only it reaches, and its intervals."""

from dataclasses import dataclass
from typing import Any

import data
import mercer
import numpy as np
from footprint import in_fresh_process, peak_mb
from intervals import over_splits
from sklearn.kernel_ridge import KernelRidge
from table import Ratio, Row
from timing import MERCER, Contender, race, timed

PARAMETERS = {"kernel": "rbf", "gamma": 1.0, "alpha": 0.1}
SPLITS = 5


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
    model, seconds, peak = in_fresh_process(_fit, rows.train, delays)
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
    seconds, model = timed(mercer.KernelRidge(**PARAMETERS).fit, X, y)
    return model, seconds, peak_mb()


def measure_coverage(case: Case, repeats: int, with_peers: bool) -> Row:
    learners = {
        "`KernelRidge`": mercer.KernelRidge(**PARAMETERS),
        "`SVR`": mercer.SVR(gamma=1.0, C=10, intervals=True),
    }
    return {"Set": case.name, **over_splits(learners, data.load(case.source), SPLITS)}
