"""Kernel PCA beside scikit-learn's, and at a size whose matrix would not fit in memory."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import data
import mercer
import numpy as np
from footprint import in_fresh_process, peak_mb
from sklearn.decomposition import KernelPCA
from table import Ratio, Row
from timing import MERCER, Contender, race, timed


@dataclass(frozen=True)
class Case:
    source: str
    rows: int
    components: int
    gamma: float = 1.0

    @property
    def name(self) -> str:
        return f"{self.source}-{self.components}"

    @property
    def parameters(self) -> dict[str, Any]:
        return {"n_components": self.components, "kernel": "rbf", "gamma": self.gamma}


PEER = [
    *(Case("cadata", 12_000, components) for components in (2, 10, 50)),
    Case("usps", 7291, 10, gamma=0.008),
]
LARGE = [Case("flights", 100_000, components) for components in (2, 10, 50)]


def measure_peer(case: Case, repeats: int, with_peers: bool) -> Row:
    """The peer uses ARPACK, since its default for 10 components or more is far slower."""
    rows = data.load(case.source, case.rows)
    ours = Contender(MERCER, mercer.KernelPCA, method="transform")
    peer = Contender("scikit-learn", partial(KernelPCA, eigen_solver="arpack"), method="transform")
    race(ours, [peer] if with_peers else [], rows, case.parameters, repeats)
    row: Row = {
        "Set": case.name,
        "Fit (s)": f"{ours.seconds['fit']:.2f}",
        "Transform (s)": f"{ours.seconds['transform']:.2f}",
        "`n_iter_`": str(ours.model.n_iter_),
        "`residual_`": f"{ours.model.residual_:.1e}",
    }
    if with_peers:
        signs = np.sign(np.sum(ours.predictions * peer.predictions, axis=0))
        row["scikit-learn, ARPACK (s)"] = f"{peer.seconds['fit']:.2f}"
        row["Speed-up"] = Ratio(peer.seconds["fit"] / ours.seconds["fit"])
        row["Largest difference"] = (
            f"{np.abs(signs * ours.predictions - peer.predictions).max():.1e}"
        )
    return row


def measure_large(case: Case, repeats: int, with_peers: bool) -> Row:
    """One fit, in a fresh process. The peak is that of the whole process, and needs Linux."""
    rows = data.load(case.source, case.rows).train
    model, seconds, peak = in_fresh_process(_fit, case, rows)
    return {
        "Set": case.name,
        "Fit (s)": f"{seconds:.1f}",
        "Peak (MB)": f"{peak:.0f}",
        "Matrix (MB)": f"{8 * len(rows) ** 2 / 2**20:.0f}",
        "`n_iter_`": str(model.n_iter_),
        "`residual_`": f"{model.residual_:.1e}",
    }


def _fit(case: Case, X: Any) -> tuple[Any, float, float]:
    model = mercer.KernelPCA(**case.parameters)
    seconds, _ = timed(model.fit_transform, X)
    return model, seconds, peak_mb()
