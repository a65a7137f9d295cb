"""The problems that suit LIBSVM's method best: opposite twins, and a matrix that is given."""

from dataclasses import dataclass, field
from typing import Any

import data
import mercer
import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from table import Ratio, Row
from timing import MERCER, Contender, find_peers, race


@dataclass(frozen=True)
class Case:
    """`twins` is the share of the rows that come again with the other label."""

    name: str
    source: str
    rows: int
    parameters: dict[str, Any] = field(default_factory=dict)
    twins: float = 0


_GIVEN = {"kernel": "precomputed"}
CASES = [
    Case("twins", "normal-1500x5", 1500, {"C": 1e6}, twins=1),
    Case("twins-wide", "normal-1500x50", 1500, {"C": 3e5}, twins=1),
    Case("some-twins", "normal-1500x20", 1500, {"C": 3e5}, twins=0.5),
    Case("given-cod-rna", "cod-rna", 5000, {"C": 8, **_GIVEN}),
    Case("given-satimage", "satimage", 4435, {"C": 16, **_GIVEN}),
    Case("given-shuttle", "shuttle", 5000, {"C": 100, **_GIVEN}),
    Case("given-w8a", "w8a", 1000, {"C": 1, **_GIVEN}),
]


def measure(case: Case, repeats: int, with_peers: bool) -> Row:
    loaded = data.load(case.source, case.rows)
    X, y, test = loaded.train, loaded.train_labels, loaded.test[:2000]
    twins = int(case.twins * len(y))
    X, y = np.vstack([X, X[:twins]]), np.concatenate([y, 1 - y[:twins]])
    if "kernel" in case.parameters:
        gamma = 1 / (X.shape[1] * X.var())
        X, test = rbf_kernel(X, gamma=gamma), rbf_kernel(test, X, gamma=gamma)
    ours, peers = Contender(MERCER, mercer.SVC), find_peers("SVC")[:with_peers]
    race(ours, peers, data.Data(X, y, test, loaded.test_labels), case.parameters, repeats)
    row: Row = {"Case": case.name, "Fit (s)": f"{ours.seconds['fit']:.4f}"}
    for peer in peers:
        for step, seconds in ours.seconds.items():
            row[f"{step.title()} ratio"] = Ratio(peer.seconds[step] / seconds)
    return row
