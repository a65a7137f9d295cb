"""A column's cells as objects: which are missing, and the numbers of those that are lists."""

from array import array as typed_list
from collections import deque
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

# As Arrow and polars spell the type.
TENSORS = ("extension<arrow.fixed_shape_tensor", "extension('arrow.fixed_shape_tensor")
LIST_TYPES = ("list", "large_list", "fixed_size_list", "array", *TENSORS)
_SEQUENCES = (list, tuple, np.ndarray, typed_list, deque)
# The members of one of Spark's vectors, as a frame reads it from Parquet.
_SPARK_VECTOR = {"type", "size", "indices", "values"}
# The most numbers that a column's sparse vectors are filled out to, which is 2 GiB.
_MOST_FILLED = 2**28


def listed(values: Any) -> list[Any]:
    if type_name(values).startswith(TENSORS):
        return _tensors(values)
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def in_arrow(values: Any) -> Any:
    """A column of one of Arrow's types, out of any frame's wrapping."""
    if hasattr(values, "iloc"):
        return values.array.__arrow_array__()
    return values.to_arrow() if hasattr(values, "to_arrow") else values


def _tensors(values: Any) -> list[Any]:
    """Any other way would flatten them, or ignore the order of their axes."""
    values = in_arrow(values)
    cells = []
    for chunk in getattr(values, "chunks", [values]):
        present = iter(
            chunk.drop_null().to_numpy_ndarray() if chunk.null_count < len(chunk) else ()
        )
        cells += [next(present) if is_valid else None for is_valid in chunk.is_valid().to_pylist()]
    return cells


def is_missing(cell: Any) -> bool:
    if isinstance(cell, (float, np.floating, Decimal, np.datetime64, np.timedelta64)):
        return bool(cell != cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def refuse_masked(values: Any, name: str) -> None:
    """For where nothing may be missing. NumPy's conversions would give what lies under a mask."""
    if is_masked(values):
        rows = list(np.argwhere(np.atleast_1d(values.mask))[:1, 0])
    else:
        parts = values if isinstance(values, (list, tuple)) else ()
        rows = [row for row, part in enumerate(parts) if is_masked(part)]
    if rows:
        raise ValueError(f"row {rows[0]}: {name} has a masked value; remove or replace it")


def is_masked(values: Any) -> bool:
    return isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values)


def unmasked(values: Any) -> Any:
    """Masked floats as NaN, which keeps their type."""
    return values.filled(np.nan) if is_masked(values) and values.dtype.kind == "f" else values


def counted(array: NDArray[Any]) -> NDArray[Any]:
    """Times as numbers in the unit of their type. NumPy alone would make a huge number of NaT."""
    if array.dtype.kind not in "mM":
        return array
    return np.where(np.isnat(array), np.nan, array.astype(np.float64))


def is_list(cell: Any) -> bool:
    """Whether a cell is a list, an array of any library, or a sparse vector."""
    if isinstance(cell, _SEQUENCES) or issparse(cell) or hasattr(cell, "toArray"):
        return True
    if isinstance(cell, Mapping):
        return set(cell) == _SPARK_VECTOR
    return hasattr(cell, "__array__") and getattr(cell, "ndim", 1) != 0


def are_lists(values: Any) -> bool:
    """Whether a column's cells are, by its type or by the first that is there."""
    kind = type_name(values)
    if kind.startswith("struct"):
        values = listed(values)
    elif kind != "object":
        return kind.startswith(LIST_TYPES)
    return is_list(next((cell for cell in values if not is_missing(cell)), None))


def type_name(values: Any) -> str:
    """A column's type as its library spells it, in lower case. A plain list holds objects."""
    return str(getattr(values, "dtype", getattr(values, "type", "object"))).lower()


def lists(values: Any) -> list[Any]:
    """Arrays, where the frame can give those without making an object of each number."""
    if type_name(values).startswith(("struct", *TENSORS)):
        return listed(values)
    is_typed = hasattr(values, "dtype") or hasattr(values, "type")
    return list(np.asarray(values) if is_typed and not is_masked(values) else values)


def _sparse_length(cell: Any) -> int:
    if issparse(cell):
        return int(np.prod(cell.shape, dtype=object))
    if hasattr(cell, "toArray") and hasattr(cell, "indices"):
        return len(cell)
    size = cell.get("size") if isinstance(cell, Mapping) else None
    return int(float(size)) if isinstance(size, Real) and np.isfinite(float(size)) else 0


def _dense(cell: Any) -> Any:
    if issparse(cell):
        return cell.toarray().ravel() if 1 in cell.shape else cell.toarray()
    if not isinstance(cell, Mapping):
        return cell.toArray() if hasattr(cell, "toArray") else cell
    if cell["type"] != 0:
        return cell["values"]
    values, indices = np.zeros(int(cell["size"])), np.asarray(cell["indices"], np.intp)
    if len(indices) != len(cell["values"]) or (indices < 0).any():
        return None
    values[indices] = cell["values"]
    return values


def _numbers_of(cell: Any) -> NDArray[Any] | None:
    """A list's numbers on one axis or two, with NaN for any that is missing."""
    if isinstance(cell, np.ma.MaskedArray):
        cell = cell.tolist()
    try:
        array = np.asarray(cell if isinstance(cell, _SEQUENCES) else _dense(cell))
        if array.dtype == object and array.ndim:
            lines = [np.nan if is_missing(each) else each for each in array.tolist()]
            array = np.asarray(lines)
        if array.dtype == object and all(_is_number_or_gap(each) for each in array.flat):
            array = array.astype(np.float64)
    except (LookupError, TypeError, ValueError):
        return None
    return array if array.ndim in (1, 2) and array.dtype.kind in "biuf" else None


def _is_number_or_gap(cell: Any) -> bool:
    return cell is None or isinstance(cell, (Real, Decimal))


def are_too_long(cells: list[Any]) -> bool:
    """Whether they are sparse vectors that would not fit in memory with their zeros."""
    others = (cell for cell in cells if not isinstance(cell, _SEQUENCES))
    return sum(max(_sparse_length(cell), 0) for cell in others) > _MOST_FILLED


def _arrays(cells: list[Any], place: str, expected: str) -> list[NDArray[Any]]:
    if are_too_long(cells):
        raise ValueError(f"{place}the sparse vectors are too long; give them as one sparse matrix")
    arrays = []
    for row, cell in enumerate(cells):
        if (array := _numbers_of(cell)) is None:
            raise ValueError(f"{place}row {row}: expected {expected}, but found {cell!r:.40}")
        arrays.append(array)
    return arrays


def series(cells: list[Any], place: str) -> Any:
    """Where each series starts, their values end to end, and each one's last axis if it has two."""
    arrays = _arrays(cells, place, "a string, or a series of numbers on one axis or two")
    starts = np.cumsum([0, *(array.size for array in arrays)]).astype(np.uintp)
    widths = [array.shape[1] if array.ndim == 2 else 0 for array in arrays]
    return starts, np.concatenate(arrays, axis=None, dtype=np.float64), widths


def vectors(values: Any, place: str) -> NDArray[Any]:
    """A column of equal-length lists as a matrix."""
    arrays = _arrays(lists(values), place, "a flat list of numbers")
    for row, array in enumerate(arrays):
        if array.size not in array.shape:
            raise ValueError(f"{place}row {row}: expected a flat list of numbers; or use dtw")
        if array.size != arrays[0].size:
            raise ValueError(
                f"{place}row {row}: it has {array.size} values, but row 0 has {arrays[0].size}; a "
                "kernel on numbers needs vectors of one length, so for series, use dtw"
            )
    return np.array([array.ravel() for array in arrays])
