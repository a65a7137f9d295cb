"""The matrix of a kernel's values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native, _parameters, _rows


def gram(
    kernel: str | _rows.Similarity, X: Any, Y: Any = None, *, n_jobs: int | None = None
) -> NDArray[np.float64]:
    """The kernel's value for each row of `X` with each row of `Y`, which is `X` by default.

    `kernel` is an expression, one of scikit-learn's names or a callable `k(A, B)`. An omitted
    `gamma` comes from `X`, as an estimator's `"scale"` does.
    """
    if callable(kernel):
        return _by_callable(kernel, _rows.Objects(X), _rows.Objects(X if Y is None else Y))
    parsed = _native.Kernel(_parameters.expression(kernel))
    X = _rows.matrix(X)
    Y = None if Y is None else _rows.matrix(Y)
    if Y is not None and Y.shape[1] != X.shape[1]:
        raise ValueError(f"X has {X.shape[1]} features, but Y has {Y.shape[1]}")
    columns = None if Y is None else _rows.borrow(Y)
    runtime = _native.Runtime(_parameters.threads(n_jobs))
    return _native.gram(parsed, _rows.borrow(X), columns, runtime).reshape(X.shape[0], -1)


def _by_callable(
    kernel: _rows.Similarity, rows: _rows.Objects, columns: _rows.Objects
) -> NDArray[np.float64]:
    matrix = _rows.compare(kernel, rows.values, columns.values, (len(rows), len(columns)))
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise ValueError(f"the kernel gave NaN or infinity for row {row} and column {column}")
    return matrix
