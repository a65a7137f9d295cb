"""The caller's examples in the forms that the native module borrows.

Values are not checked here: the library does that, and names the row and column of a bad one.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_matrix, issparse
from sklearn.utils import check_array

from . import _cells, _columns, _tables
from ._native import FeatureMap, Model, Table

_TIME_TYPES = ("date", "time", "duration")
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


def is_ready(X: Any, needs: list[tuple[str, bool]]) -> bool:
    """Whether `X` is just the columns that a model needs, with no cell to read or fill in."""
    is_whole = is_plain(X) and X.dtype == np.float64 and X.shape[1] == len(needs)
    return is_whole and not any(is_text for _, is_text in needs) and bool(np.isfinite(X).all())


def matrix(X: Any, estimator: object = None) -> Any:
    """`X` as a plain matrix or a CSR one, copied only if it is neither."""
    if is_plain(X):
        return X
    if issparse(X) and X.format == "csr" and X.ndim == 2 and X.dtype in _FLOATS and all(X.shape):
        return X
    _cells.refuse_masked(X, "X")
    if _tables.has_channels(X):
        if 1 not in getattr(X, "shape", ())[1:]:
            raise ValueError("each row of X has two axes; flatten them, or for series, use dtw")
        X = np.asarray(X).reshape(X.shape[0], X.shape[1] * X.shape[2])
    if isinstance(X, np.ndarray) and X.dtype.kind in "biu" and X.dtype.itemsize <= 2:
        # Exact, and half the size: fingerprints and pixels come like this.
        X = X.astype(np.float32)
    if isinstance(X, Mapping) and not issparse(X):
        raise ValueError("X is a dict of columns; give prepare=True, or name the kernel's columns")
    if hasattr(X, "columns"):
        _check_holds_numbers(X)
    if _tables.holds_lists(X):
        X = _spread(X)
    if hasattr(X, "column_names"):
        X = np.column_stack([_cells.counted(np.asarray(column)) for column in X.columns])
    elif isinstance(X, np.ndarray) and X.dtype.kind in "mM":
        _columns.warn_of_unit("X")
        X = _cells.counted(X)
    elif hasattr(X, "iloc") and not _tables.holds_numbers(X) and np.asarray(X).dtype.kind in "mM":
        X = _cells.counted(np.asarray(X))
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


def _check_holds_numbers(frame: Any) -> None:
    if _tables.holds_numbers(frame):
        return
    advice = "give prepare=True, or name the kernel's columns, as in rbf[age, fare]"
    keys = _tables.keys(frame)
    times = [key for key in keys if _cells.type_name(frame[key]).startswith(_TIME_TYPES)]
    # pandas makes no matrix of times and numbers together.
    if times and len(times) < len(keys) and hasattr(frame, "iloc"):
        raise ValueError(f"the column {times[0]!r} is not numbers, but times; give prepare=True")
    if times:
        _columns.warn_of_unit(f"the column {times[0]!r}")
    for key in keys:
        try:
            if not _cells.are_lists(frame[key]):
                np.asarray(frame[key], np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"the column {key!r} is not numbers ({error}); {advice}") from None


def _spread(X: Any) -> NDArray[Any]:
    """Rows that hold lists, with a column for each place in a list."""
    columns = _tables.columns_of(X)
    if hasattr(X, "columns") and len(columns) < len(_tables.keys(X)):
        raise ValueError("X has two columns of the same name")
    return np.column_stack(
        [
            _cells.vectors(column, name and f"column {name!r}, ")
            if _cells.are_lists(column)
            else np.asarray(column, np.float64)
            for name, column in columns.items()
        ]
    )


def list_lengths(X: Any) -> dict[str, int]:
    """Each column that `matrix` spreads, and the others with 0. It is empty if none has lists."""
    columns = _tables.columns_of(X) if _tables.holds_lists(X) else {}
    if list(columns) == [""]:
        return {}
    return {
        name: _cells.vectors(_cells.lists(column)[:1], "").size if _cells.are_lists(column) else 0
        for name, column in columns.items()
    }


def spread_names(lengths: Mapping[str, int]) -> list[str]:
    """A name for each column of the matrix, from what `list_lengths` gave."""
    places = {name: [f"[{at}]" for at in range(length)] for name, length in lengths.items()}
    return [name + place for name in lengths for place in places[name] or [""]]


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


def grid(X: Any, reads: str, is_by_name: bool = False) -> _tables.Grid | None:
    """`X` as columns, unless a kernel that `reads` so takes it whole, as a matrix or a list."""
    if reads == "matrix":
        return None
    if not _tables.is_frame(X):
        return None if reads in ("strings", "series") else _tables.Grid.of(X)
    is_series = reads == "series" and _tables.holds_numbers(X) and not is_by_name
    return None if is_series else _tables.Grid(X)


def table(X: Any, reads: str) -> tuple[Table, int] | None:
    """`X` as a table and its length, unless it is a matrix for a kernel that `reads` so."""
    if _tables.is_frame(X):
        if reads == "series" and _tables.holds_numbers(X):
            return table(matrix(X), reads)
        return None if reads in ("numbers", "matrix") else _tables.from_frame(X)
    if reads == "series" and _tables.is_padded(X):
        return _tables.from_list(X)
    if reads == "matrix" or _tables.holds_numbers(X):
        return None
    if reads in ("strings", "series") or _starts_with_a_string(X):
        return _tables.from_list(X)
    if reads == "columns" and getattr(X, "ndim", None) == 2 and _tables.holds_lists(X):
        return _tables.from_frame(_tables.columns_of(X))
    return None


def native(X: Any, reads: str) -> tuple[Any, int]:
    """The native form of any examples, and how many there are."""
    if (found := table(X, reads)) is not None:
        return found
    X = matrix(X)
    return borrow(X), X.shape[0]


def _starts_with_a_string(X: Any) -> bool:
    is_flat = isinstance(X, (list, tuple)) or getattr(X, "ndim", None) == 1
    return is_flat and isinstance(next(iter(X), None), str)


def stored(fitted: Model | FeatureMap, parts: tuple[Any, Any, Any] | None) -> Any:
    """The examples that a model or a map holds, in a form that `fit` takes.

    Unless they are a table, their numbers are the compressed `parts`.
    """
    if (contents := fitted.table()) is not None:
        names, held = contents
        columns = [from_compressed(*each) if isinstance(each, tuple) else each for each in held]
        return dict(zip(names, columns, strict=True)) if names else columns[0]
    if parts is None:
        return np.empty((0, 0))
    vectors = from_compressed(parts, fitted.width())
    return vectors if fitted.is_sparse() else vectors.toarray()
