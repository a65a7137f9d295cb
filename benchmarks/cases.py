"""The problems that are measured, by suite."""

from dataclasses import dataclass

import data

TOLERANCE = 1e-3


@dataclass(frozen=True)
class Case:
    """A C-SVC problem. `source` is the data set, where that differs from the row's name."""

    name: str
    C: float
    gamma: float
    source: str | None = None
    rows: int | None = None
    sparse: bool = False
    cache_mb: int = 2000
    kernel: str = "rbf"
    with_slow_peers: bool = True

    def load(self) -> data.Data:
        return data.load(self.source or self.name, self.rows, self.sparse)

    def parameters(self) -> dict[str, float | str]:
        kernel = {"kernel": self.kernel, "gamma": self.gamma, "coef0": float(self.kernel == "poly")}
        return {"C": self.C, "tol": TOLERANCE, "cache_size": self.cache_mb, **kernel}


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

# Ordinary tables of 3,000 to 10,000 rows, with about scikit-learn's default gamma.
SMALL_SETS = [
    Case(name, 10, gamma, source=f"tables/{name}")
    for name, gamma in [
        ("bank", 0.06),
        ("credit", 0.04),
        ("employee", 0.1),
        ("telescope", 0.1),
        ("electrical_grid", 0.08),
        ("wine", 0.08),
    ]
]

EMBEDDINGS = [
    Case("rt-polarity", 1, 1, source="embedded-rt-polarity", with_slow_peers=False),
    Case("rt-polarity-c10", 10, 1, source="embedded-rt-polarity", with_slow_peers=False),
    Case("banking77", 10, 1, source="embedded-banking77"),
]

SPARSE = [Case("reuters-r8", 10, 0.5, sparse=True)]

# On large sets the other peers trail oneDAL in f32, and take minutes.
LARGE = [
    Case("fashion-mnist", 10, 0.01, with_slow_peers=False),
    Case("flights-100k", 1, 2, source="flights", rows=100_000, with_slow_peers=False),
]

# A peer needs the whole matrix of a kernel that it lacks, which limits those rows.
KERNELS = [
    Case("poly-usps", 10, 0.004, source="usps", kernel="poly"),
    Case("poly-ijcnn1", 8, 1, source="ijcnn1", kernel="poly", with_slow_peers=False),
    Case("poly-a9a", 1, 0.05, source="a9a", kernel="poly", with_slow_peers=False),
    Case("linear-a9a", 1, 1, source="a9a", kernel="linear", with_slow_peers=False),
    Case("linear-usps", 1, 1, source="usps", kernel="linear"),
    Case("linear-cod-rna", 8, 1, source="cod-rna", kernel="linear"),
    Case("laplacian-letter", 16, 0.5, source="letter", kernel="laplacian"),
    Case("laplacian-a9a", 1, 0.05, source="a9a", rows=15_000, kernel="laplacian"),
    Case("sum-usps", 10, 0.008, source="usps", kernel="rbf + 0.01 * linear"),
    Case("sum-ijcnn1", 32, 2, source="ijcnn1", rows=15_000, kernel="rbf + 0.01 * linear"),
]

WEAKEST = [
    Case(f"normal-{rows}x{features}", 10, 1 / features, with_slow_peers=False)
    for rows, features in [(10_000, 50), (8000, 100), (4000, 500), (3000, 2000)]
]

# A small cache keeps the bound tight enough to notice a copy too many.
MEMORY = [
    Case("fashion-mnist", 10, 0.01, cache_mb=200),
    Case("flights-100k", 1, 2, source="flights", rows=100_000, cache_mb=200),
]
