"""Times estimators side by side, on arrays that are already in memory."""

import math
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from data import Data

MERCER = "Mercer"
LIBSVM = "LIBSVM"
# Thread pools spin for a while after their work, which would slow whoever runs next.
SETTLE_SECONDS = 0.2


def timed(
    function: Callable[..., Any], *arguments: Any, repeats: int = 1, pause: float = 0
) -> tuple[float, Any]:
    """The least seconds that a call took, and what the last one returned."""
    best = math.inf
    for _ in range(repeats):
        time.sleep(pause)
        start = time.perf_counter()
        result = function(*arguments)
        best = min(best, time.perf_counter() - start)
    return best, result


@dataclass
class Contender:
    """An estimator class, the precision it is given, and its best results so far."""

    name: str
    estimator: Any
    dtype: str = "float64"
    method: str = "predict"
    seconds: dict[str, float] = field(default_factory=dict)
    model: Any = None
    predictions: Any = None

    def run(self, data: Data, parameters: Mapping[str, Any]) -> None:
        train, test = (rows.astype(self.dtype, copy=False) for rows in (data.train, data.test))
        self.model = self.estimator(**parameters)
        self._time("fit", train, data.train_labels)
        self.predictions = self._time(self.method, test)
        times = ", ".join(f"{step} {seconds:.3f} s" for step, seconds in self.seconds.items())
        print(f"  {self.name}: {times}", file=sys.stderr)

    def _time(self, step: str, *arguments: Any) -> Any:
        seconds, result = timed(getattr(self.model, step), *arguments, pause=SETTLE_SECONDS)
        self.seconds[step] = min(seconds, self.seconds.get(step, math.inf))
        return result


def find_peers(estimator: str) -> list[Contender]:
    """scikit-learn's SVM of this name, and oneDAL's where it is installed and has one."""
    peers = [Contender(LIBSVM, getattr(import_module("sklearn.svm"), estimator))]
    onedal = find_spec("sklearnex") and getattr(import_module("sklearnex.svm"), estimator, None)
    if onedal:
        peers += [Contender(f"oneDAL f{bits}", onedal, f"float{bits}") for bits in (64, 32)]
    return peers


def fastest(contenders: list[Contender], step: str) -> Contender:
    return min(contenders, key=lambda contender: contender.seconds[step])


def race(
    ours: Contender, peers: list[Contender], data: Data, parameters: Mapping[str, Any], repeats: int
) -> None:
    """Runs everyone in turn. A peer over twice as slow as another at both steps runs only once."""
    for _ in range(repeats):
        for contender in [ours, *peers]:
            contender.run(data, parameters)
        peers = [
            peer
            for peer in peers
            if any(took <= 2 * fastest(peers, s).seconds[s] for s, took in peer.seconds.items())
        ]
