"""The benchmarks' kernels, as a user of scikit-learn would compute them."""

from typing import Any

import numpy as np
import sklearn.svm
from data import Matrix
from numpy.typing import NDArray
from sklearn.metrics.pairwise import pairwise_kernels

BUILT_IN = ("rbf", "poly", "linear")


def kernel_matrix(kernel: str, gamma: float, A: Matrix, B: Matrix) -> NDArray[Any]:
    """For a sum of named kernels, each with an optional factor."""
    total: Any = None
    for term in kernel.split(" + "):
        factor, _, name = term.rpartition(" * ")
        # The others are matrix products, which are threaded already.
        n_jobs = -1 if name == "laplacian" else None
        values = pairwise_kernels(A, B, name, filter_params=True, n_jobs=n_jobs, gamma=gamma)
        if factor:
            values *= float(factor)
        total = values if total is None else np.add(total, values, out=total)
    return np.asarray(total)


class OnMatrix:
    """scikit-learn's `SVC` for a kernel that it lacks. Its times include making the matrix."""

    def __init__(self, kernel: str, gamma: float, **parameters: Any) -> None:
        self.kernel, self.gamma = kernel, gamma
        self.svc = sklearn.svm.SVC(kernel="precomputed", **parameters)

    def fit(self, X: Matrix, y: NDArray[Any]) -> None:
        self.rows = X
        self.svc.fit(kernel_matrix(self.kernel, self.gamma, X, X), y)

    def predict(self, X: Matrix) -> Any:
        return self.svc.predict(kernel_matrix(self.kernel, self.gamma, X, self.rows))
