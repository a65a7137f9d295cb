"""The matrix of a kernel's values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native, _parameters, _rows, _tables
from ._callables import Objects, Similarity, compare


def gram(
    kernel: str | Similarity, X: Any, Y: Any = None, *, n_jobs: int | None = None
) -> NDArray[np.float64]:
    """The kernel's value for each row of `X` with each row of `Y`, which is `X` by default.

    `kernel` is an expression, one of scikit-learn's names or a callable `k(A, B)`. The rows may be
    numbers, strings, series or a data frame. An omitted `gamma` comes from `X`, as an estimator's
    `"scale"` does, and so do the frequencies of `words`.
    """
    if callable(kernel):
        return _by_callable(kernel, Objects(X), Objects(X if Y is None else Y))
    parsed = _native.Kernel(_parameters.expression(kernel))
    rows, count = _rows.native(X, parsed.input())
    columns = None if Y is None else _rows.native(Y, parsed.input())[0]
    if Y is not None and parsed.input() == "numbers":
        _tables.check_same_order(X, Y, "Y")
        if _width(rows) != _width(columns):
            raise ValueError(f"X has {_width(rows)} features, but Y has {_width(columns)}")
    runtime = _parameters.runtime(n_jobs)
    return _native.gram(parsed, rows, columns, runtime).reshape(count, -1)


def _width(rows: Any) -> int:
    if isinstance(rows, _native.Table):
        return 1
    return int(rows[-1] if isinstance(rows, tuple) else rows.shape[1])


def _by_callable(kernel: Similarity, rows: Objects, columns: Objects) -> NDArray[np.float64]:
    matrix = compare(kernel, rows.values, columns.values, (len(rows), len(columns)))
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise ValueError(f"the kernel gave NaN or infinity for row {row} and column {column}")
    return matrix
