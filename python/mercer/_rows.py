"""The caller's examples in the forms that the native module borrows.

Values are not checked here: the library does that, and names the row and column of a bad one.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_matrix, issparse
from sklearn.utils import check_array

Similarity = Callable[[Any, Any], Any]

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def packed(values: Any, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """An array that Rust can read as a slice, copied only if need be."""
    return np.require(np.asarray(values), dtype, ["C_CONTIGUOUS", "ALIGNED"])


def is_plain(X: Any) -> bool:
    """Whether `X` is a matrix that can be borrowed as it is."""
    return (
        type(X) is np.ndarray
        and X.ndim == 2
        and X.dtype in _FLOATS
        and X.size > 0
        and X.flags.c_contiguous
        and X.flags.aligned
    )


def matrix(X: Any, estimator: object = None) -> Any:
    """`X` as a plain matrix or a CSR one, copied only if it is neither."""
    if is_plain(X):
        return X
    if issparse(X) and X.format == "csr" and X.ndim == 2 and X.dtype in _FLOATS and all(X.shape):
        return X
    # Changing a sparse matrix's dtype may sort the original in place, so `borrow` does that.
    X = check_array(
        X,
        accept_sparse="csr",
        dtype=None if issparse(X) else list(_FLOATS),
        order="C",
        ensure_all_finite=False,
        estimator=estimator,
        input_name="X",
    )
    return X if issparse(X) else packed(X)


def borrow(X: Any) -> Any:
    """The native form of what `matrix` gave."""
    if type(X) is np.ndarray:
        return X
    stored = X.indptr[-1]
    columns = X.indices[:stored]
    if columns.dtype == np.int32:
        columns = columns.view(np.uint32)
    return (
        packed(X.indptr, np.uintp),
        packed(columns, np.uint32),
        packed(X.data[:stored], np.float64),
        X.shape[1],
    )


def from_compressed(parts: tuple[Any, Any, Any], width: int) -> Any:
    return csr_matrix(parts, shape=(len(parts[2]) - 1, width))


class Objects:
    """Examples for the caller's own function, which gets them in the form they came in."""

    def __init__(self, X: Any) -> None:
        if isinstance(X, (str, bytes)) or not hasattr(X, "__iter__"):
            raise ValueError(f"X must be a collection of examples, but is a {type(X).__name__}")
        if issparse(X):
            self.values = X.tocsr()
        else:
            self.values = X if hasattr(X, "shape") else list(X)

    def __len__(self) -> int:
        return len(self.values) if isinstance(self.values, list) else int(self.values.shape[0])

    def take(self, rows: NDArray[np.integer]) -> Any:
        if isinstance(self.values, list):
            return [self.values[row] for row in rows.tolist()]
        return getattr(self.values, "iloc", self.values)[rows]


def compare(similarity: Similarity, A: Any, B: Any, shape: tuple[int, int]) -> NDArray[np.float64]:
    """Calls the caller's function for one block."""
    block = similarity(A, B)
    block = np.asarray(block.toarray() if issparse(block) else block)
    if block.shape != shape:
        raise ValueError(
            f"the kernel k(A, B) must return a matrix of shape (len(A), len(B)) = {shape}, "
            f"but returned shape {block.shape}"
        )
    if block.dtype.kind == "c":
        raise ValueError("the kernel returned complex numbers")
    return packed(block, np.float64)


def compared(
    similarity: Similarity,
    examples: Objects,
    take_training: Callable[[NDArray[np.intp]], Any],
    training_count: int,
) -> Any:
    """The native form of a matrix of similarities that is computed a block at a time."""

    def block(rows: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[np.float64]:
        shape = (len(rows), len(columns))
        return compare(similarity, examples.take(rows), take_training(columns), shape)

    return block, len(examples), training_count
