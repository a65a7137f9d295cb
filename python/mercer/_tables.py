"""Strings, series and data frames as the native module's tables, and back."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timezone
from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, issparse

from ._native import FeatureMap, Model, Table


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
    keys = _keys(X, wanted)
    columns = [_column(X[key], name, wanted.get(name, False)) for name, key in keys.items()]
    return Table(list(keys), columns), next((len(X[key]) for key in keys.values()), 0)


def _keys(X: Any, wanted: Mapping[str, bool]) -> dict[str, Any]:
    """The key of each wanted column, or else of all. Case, spaces and punctuation may differ."""
    given = list(X.columns if hasattr(X, "columns") else X)
    keys = {str(key): key for key in given}
    if len(keys) < len(given):
        raise ValueError("X has two columns of the same name")
    found = {name: key for name, key in keys.items() if name in wanted}
    if len(found) < len(wanted):
        spare: dict[str, list[Any]] = {}
        for name in keys.keys() - found.keys():
            spare.setdefault(_loose_form(name), []).append(keys[name])
        for name in wanted:
            if name not in found and len(like := spare.pop(_loose_form(name), [])) == 1:
                found[name] = like[0]
    return found or keys


def _loose_form(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name))).lower()


class Conventions:
    """What the command knew of the table that it trained on, such as the words of `--missing`."""

    def __init__(self, fitted: Model | FeatureMap) -> None:
        schema = json.loads(fitted.annotation("table") or "{}")
        self._fitted = fitted
        self.words: list[str] = schema.get("missing", [])
        self.dates = set(schema.get("dates", []))
        self._strings = set(schema.get("strings", []))
        numbers = (_number(word.replace(",", ".")) for word in self.words)
        self.codes = [number for number in numbers if number is not None]
        for word in self.words if self.dates else ():
            with suppress(ValueError):
                self.codes.append(_seconds(datetime.fromisoformat(word)))

    def apply(self, X: Any) -> Any:
        """`X` with its marked values missing. A plain number among dates is an error."""
        if not (self.words or self.dates) or not (wanted := dict(self._fitted.needs())):
            return X
        if is_frame(X):
            return {name: self._cells(X[key], name) for name, key in _keys(X, wanted).items()}
        if not self.codes:
            return X
        matrix = X.toarray() if issparse(X) else np.asarray(X)
        if matrix.dtype.kind not in "iuf" or matrix.ndim != 2:
            return X
        # Only a table may have gaps.
        matrix = self._without_codes(matrix)
        return (
            dict(zip(wanted, matrix.T, strict=True)) if matrix.shape[1] == len(wanted) else matrix
        )

    def _without_codes(self, values: Any) -> Any:
        codes = np.array(self.codes, values.dtype if values.dtype.kind == "f" else np.float64)
        return np.where(np.isin(values, codes), np.nan, values)

    def _cells(self, values: Any, name: str) -> Any:
        if name in self._strings or not (self.words or name in self.dates):
            return values
        dtype = getattr(values, "dtype", None)
        if name not in self.dates and isinstance(dtype, np.dtype) and dtype.kind == "f":
            return self._without_codes(np.asarray(values))
        cells = [None if self._is_marked(cell) else cell for cell in values]
        for row, cell in enumerate(cells if name in self.dates else ()):
            if _number(cell) is not None:
                raise ValueError(
                    f"column {name!r}, row {row}: expected a date such as 2024-01-31, as in "
                    f"training, but found the number {cell}; convert it with pandas.to_datetime"
                )
        return cells

    def _is_marked(self, cell: Any) -> bool:
        if _is_missing(cell):
            return True
        if isinstance(cell, date):
            return _seconds(cell) in self.codes
        if isinstance(cell, str):
            text = cell.strip()
            is_code = len(text) > 1 and text.startswith("0") and text.isdigit()
            return text in self.words or (not is_code and _number(text) in self.codes)
        return _number(cell) in self.codes


def _number(cell: Any) -> float | None:
    """The finite number that a cell is or spells."""
    with suppress(ValueError):
        if isinstance(cell, (str, Real)) and np.isfinite(number := float(cell)):
            return number
    return None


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
