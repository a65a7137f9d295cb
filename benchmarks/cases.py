"""The problems that are measured, by suite."""

from dataclasses import dataclass

import data

TOLERANCE = 1e-3


@dataclass(frozen=True)
class Case:
    """An RBF C-SVC problem. `source` is the data set, where that differs from the row's name."""

    name: str
    C: float
    gamma: float
    source: str | None = None
    rows: int | None = None
    sparse: bool = False
    cache_mb: int = 2000

    def load(self) -> data.Data:
        return data.load(self.source or self.name, self.rows, self.sparse)

    def parameters(self) -> dict[str, float]:
        return {"C": self.C, "gamma": self.gamma, "tol": TOLERANCE, "cache_size": self.cache_mb}


SPEED = [
    Case("dna", 8, 2**-6),
    Case("satimage", 16, 1),
    Case("letter", 16, 4),
    Case("shuttle", 2048, 8),
    Case("usps", 10, 0.008),
    Case("a9a", 1, 0.05),
    Case("a9a-c32", 32, 2**-7, source="a9a"),
    Case("w8a", 10, 0.05),
    Case("ijcnn1", 32, 2),
    Case("cod-rna", 8, 2),
    Case("fashion-mnist-10k", 10, 0.01, source="fashion-mnist", rows=10_000),
]

SPARSE = [Case("reuters-r8", 10, 0.5, sparse=True)]

# A small cache keeps the bound tight enough to notice a copy too many.
MEMORY = [
    Case("fashion-mnist", 10, 0.01, cache_mb=200),
    Case("flights-100k", 1, 2, source="flights", rows=100_000, cache_mb=200),
]
