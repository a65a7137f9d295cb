"""What a second thread gains, and how near the engine comes to the machine's matrix product."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import mercer
import numpy as np
from cases import Case
from table import Row
from threadpoolctl import threadpool_limits
from timing import SETTLE_SECONDS

SIDE = 2048


def _product(threads: int | None) -> Callable[[], None]:
    matrix, out = np.ones((2, SIDE, SIDE), np.float32)

    def run() -> None:
        with threadpool_limits(threads):
            np.matmul(matrix, matrix.copy(), out=out)

    return run


def _best(runs: list[Callable[[], Any]], repeats: int) -> list[float]:
    """They take turns, so that all see the machine in the same state."""
    seconds = [np.inf] * len(runs)
    for at in list(range(len(runs))) * repeats:
        time.sleep(SETTLE_SECONDS)
        start = time.perf_counter()
        runs[at]()
        seconds[at] = min(seconds[at], time.perf_counter() - start)
    return seconds


def measure(case: Case, repeats: int, with_peers: bool) -> Row:
    """The serial share is the one for which Amdahl's law gives the measured gain."""
    data = case.load()
    fits = [mercer.SVC(n_jobs=threads, **case.parameters()).fit for threads in (1, 2)]
    runs = [partial(fit, data.train, data.train_labels) for fit in fits]
    one, two, product_one, product_two = _best([*runs, _product(1), _product(2)], repeats)
    serial = min(max(2 * two / one - 1, 0), 1)
    return {
        "Set": case.name,
        "One thread (s)": f"{one:.3f}",
        "Two (s)": f"{two:.3f}",
        "Gain": f"{one / two:.2f}×",
        "A matrix product's gain": f"{product_one / product_two:.2f}×",
        "Serial share": f"{serial:.0%}",
        **{f"Implied on {n}": f"{1 / (serial + (1 - serial) / n):.1f}×" for n in (16, 64)},
    }


def measure_limit(case: Case, repeats: int, with_peers: bool) -> Row:
    """A prediction's work is known: a product of the rows and the support vectors."""
    data = case.load()
    model = mercer.SVC(**case.parameters()).fit(data.train, data.train_labels)
    predict, product = _best([partial(model.predict, data.test), _product(None)], repeats)
    values = data.test.shape[0] * len(model.support_)
    rate, limit = 2 * values * data.test.shape[1] / predict, 2 * SIDE**3 / product
    return {
        "Set": case.name,
        "Features": str(data.test.shape[1]),
        "Kernel values a second (millions)": f"{values / predict / 1e6:.0f}",
        "As a dense product (GFLOP/s)": f"{rate / 1e9:.0f}",
        "NumPy's f32 product (GFLOP/s)": f"{limit / 1e9:.0f}",
        "Share": f"{rate / limit:.0%}",
    }
