"""The span map's transform beside scikit-learn's `Nystroem`, in float64 on the same landmarks."""

from dataclasses import dataclass

import mercer
import numpy as np
from sklearn.kernel_approximation import Nystroem
from table import Ratio, Row
from timing import SETTLE_SECONDS, timed

CHECKED_ROWS = 300


@dataclass(frozen=True)
class Shape:
    """Normal rows: the time does not depend on their values."""

    rows: int
    features: int
    landmarks: int

    @property
    def name(self) -> str:
        return f"{self.rows}x{self.features}x{self.landmarks}"


MAPS = [
    Shape(200_000, 22, 100),
    Shape(100_000, 54, 300),
    Shape(50_000, 22, 1000),
    Shape(10_000, 54, 2000),
    Shape(20_000, 784, 1000),
]


def measure(shape: Shape, repeats: int, with_peers: bool) -> Row:
    X = np.random.default_rng(0).normal(size=(shape.rows, shape.features))
    gamma = 1 / shape.features
    parameters = {"gamma": gamma, "n_components": shape.landmarks, "random_state": 0}
    nystroem = mercer.Nystroem(**parameters).fit(X)
    span = mercer.LandmarkFeatures(f"rbf(gamma={gamma})", landmarks=nystroem.components_).fit(X)
    ours = {"`LandmarkFeatures`": span, "`Nystroem`": nystroem}
    peers = {"scikit-learn": Nystroem(**parameters).fit(X)} if with_peers else {}

    everyone = {**ours, **peers}
    rounds = [
        [timed(each.transform, X, pause=SETTLE_SECONDS)[0] for each in everyone.values()]
        for _ in range(repeats)
    ]
    seconds = dict(zip(everyone, np.min(rounds, axis=0), strict=True))
    row: Row = {"Rows × features × landmarks": shape.name}
    row.update({f"{name} (s)": f"{took:.3f}" for name, took in seconds.items()})
    for peer_name, peer in peers.items():
        row.update({f"{name} ratio": Ratio(seconds[peer_name] / seconds[name]) for name in ours})
        a, b = (each.transform(X[:CHECKED_ROWS]) for each in (span, peer))
        row["Largest difference of inner products"] = f"{np.abs(a @ a.T - b @ b.T).max():.0e}"
    return row
