"""Strings, series and data frames as the native module's tables, and back."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timezone
from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, issparse

from ._native import Table


def is_frame(X: Any) -> bool:
    return hasattr(X, "columns") or isinstance(X, Mapping)


def holds_numbers(X: Any) -> bool:
    """Whether `X` is a matrix of numbers by its type, without a look at its values."""
    if hasattr(X, "dtypes") and hasattr(X, "columns"):
        return all(getattr(dtype, "kind", "O") in "biuf" for dtype in X.dtypes)
    return issparse(X) or (isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "biuf")


def from_frame(X: Any, needs: Sequence[tuple[str, bool]] = ()) -> tuple[Table, int]:
    """The table and its length. A model's `needs` name its columns, and say which hold strings."""
    wanted = dict(needs)
    keys = list(X.columns if hasattr(X, "columns") else X)
    if len(set(map(str, keys))) < len(keys):
        raise ValueError("X has two columns of the same name")
    keys = [key for key in keys if str(key) in wanted] or keys
    columns = [_column(X[key], str(key), wanted.get(str(key), False)) for key in keys]
    return Table([str(key) for key in keys], columns), len(X[keys[0]]) if keys else 0


def from_list(X: Any) -> tuple[Table, int]:
    """A list of strings or of series, and its length."""
    if isinstance(X, (str, bytes)) or not hasattr(X, "__iter__"):
        raise ValueError(f"X must be a collection of examples, but is a {type(X).__name__}")
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[1] == 1:
        X = X[:, 0]
    cells = X.tolist() if hasattr(X, "tolist") else list(X)
    if not cells:
        raise ValueError("X has no rows")
    if not any(isinstance(cell, (str, bytes)) for cell in cells):
        return Table([], [_series(cells, "")]), len(cells)
    return Table([], [_strings(cells, "")]), len(cells)


def _column(values: Any, name: str, as_strings: bool) -> Any:
    place = f"column {name!r}, "
    kinds = "b" if as_strings else "biu"
    if getattr(getattr(values, "dtype", None), "kind", "O") in kinds + "f" and np.ndim(values) == 1:
        if hasattr(values, "iloc"):
            values = values.to_numpy(np.float64, na_value=np.nan)
        return np.require(np.asarray(values), np.float64, ["ALIGNED"])
    cells = [None if _is_missing(cell) else cell for cell in values]
    present = [cell for cell in cells if cell is not None]
    if any(isinstance(cell, (list, tuple, np.ndarray)) for cell in present):
        return _series(cells, place)
    if not as_strings and present and all(isinstance(cell, date) for cell in present):
        return np.array([None if cell is None else _seconds(cell) for cell in cells], np.float64)
    numeric = (bool, np.bool_, float) if as_strings else (Real, np.bool_)
    if all(isinstance(cell, numeric) for cell in present):
        return np.array(cells, np.float64)
    texts = [
        cell if isinstance(cell, bytes) else "" if cell is None else str(cell) for cell in cells
    ]
    return _strings(texts, place)


def _seconds(day: date) -> float:
    """Since 1970, as a file's dates are read."""
    moment = day if isinstance(day, datetime) else datetime(day.year, day.month, day.day)
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()


def _is_missing(cell: Any) -> bool:
    if isinstance(cell, str):
        return False
    is_nan = isinstance(cell, (float, np.floating)) and cell != cell
    return cell is None or bool(is_nan) or type(cell).__name__ in ("NAType", "NaTType")


def _strings(cells: list[Any], place: str) -> list[Any]:
    for row, cell in enumerate(cells):
        if not isinstance(cell, str):
            raise ValueError(f"{place}row {row}: expected a str, but found {cell!r:.40}")
        if not cell.isascii():
            try:
                cell.encode()
            except UnicodeEncodeError as error:
                raise ValueError(f"{place}row {row}: {error}") from None
    return cells


def _series(cells: list[Any], place: str) -> Any:
    arrays = []
    for row, cell in enumerate(cells):
        try:
            array = np.asarray(cell)
        except ValueError:
            array = np.empty(())
        if array.ndim != 1 or array.dtype.kind not in "biuf":
            raise ValueError(
                f"{place}row {row}: expected a string or a flat series of numbers, "
                f"but found {cell!r:.40}"
            )
        arrays.append(array)
    starts = np.cumsum([0, *map(len, arrays)]).astype(np.uintp)
    return starts, np.concatenate(arrays, dtype=np.float64)


def to_python(contents: tuple[list[str], list[Any]]) -> Any:
    """A list, or a dict of columns, as `fit` and `predict` take them."""
    names, columns = contents
    for place, column in enumerate(columns):
        if isinstance(column, tuple):
            parts, width = column
            columns[place] = csr_matrix(parts, shape=(len(parts[2]) - 1, width))
    return dict(zip(names, columns, strict=True)) if names else columns[0]
