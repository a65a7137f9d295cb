"""What a second thread gains on an idle machine, and what it costs beside a busy process."""

import statistics
import subprocess
import sys
from typing import Any

import mercer
from cases import SPEED, Case
from data import Data
from table import Ratio, Row
from timing import timed

CASES = [case for case in SPEED if case.name in ("a9a", "ijcnn1", "cod-rna")]
# Each repeat is this many fits, since one takes a fraction of a second.
FITS = 5


def _medians(case: Case, data: Data, repeats: int) -> list[float]:
    """On one thread and on two. They take turns, so that both see the machine in the same state."""
    seconds: list[Any] = [[], []]
    for threads in (1, 2) * (FITS * repeats):
        model = mercer.SVC(n_jobs=threads, **case.parameters())
        seconds[threads - 1].append(timed(model.fit, data.train, data.train_labels)[0])
    return [statistics.median(own) for own in seconds]


def measure(case: Case, repeats: int, with_peers: bool) -> Row:
    data = case.load()
    one, two = _medians(case, data, repeats)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as neighbour:
        try:
            busy_one, busy_two = _medians(case, data, repeats)
        finally:
            neighbour.kill()
    return {
        "Set": case.name,
        "One thread (s)": f"{one:.3f}",
        "Two (s)": f"{two:.3f}",
        "Gain": Ratio(one / two),
        "Gain beside a busy process": Ratio(busy_one / busy_two),
    }
