"""One column of any data frame, by its type. What its cells mean is for the library to say."""

from collections.abc import Mapping, Set
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

# "numbers", "singles", "dates", "text", "names", "mixed", "series" or "unreadable", and the cells.
Column = tuple[str, Any]

_NUMBERS = (Real, Decimal, np.bool_, timedelta, np.timedelta64, time)
_DATES = (date, np.datetime64)
_SEQUENCES = (list, tuple, np.ndarray)
_LIST_TYPES = ("list", "large_list", "fixed_size_list", "array")
# From here on a float may lose an integer's last digits, which tell codes apart.
_LONG_INTEGER = 1e15


def column(values: Any, name: str, keeps_digits: bool = True, held: str | None = None) -> Column:
    """The cells of a list, an array, or a column of pandas, polars or pyarrow.

    With `keeps_digits`, very long integers go as text. `held` is "numbers" or "words" if the
    training column had those: Parquet keeps a period as its ordinal, and CSV a duration as words.
    """
    _check_is_column(values, name)
    place = f"column {name!r}, "
    type_name = str(getattr(values, "dtype", getattr(values, "type", ""))).lower()
    if "pandas.period" in type_name:
        values = values.to_pandas()
        type_name = str(values.dtype)
    if held == "numbers" and type_name.startswith("period"):
        return "numbers", np.where(values.isna(), np.nan, values.array.asi8)
    if held == "words" and type_name.startswith(("time", "duration", "object")):
        cells = _present(listed(values))
        if all(cell is None or isinstance(cell, (time, timedelta)) for cell in cells):
            return "names", [_spelled(cell) for cell in cells]
    if type_name.startswith(("categor", "enum", "dictionary")):
        cells = _present(listed(values))
        if not any(isinstance(cell, _DATES) for cell in cells):
            return "names", strings([_spelled(cell) for cell in cells], place)
        return _of_objects(cells, place)
    if type_name.startswith(_LIST_TYPES) or (isinstance(values, np.ndarray) and values.ndim > 1):
        return _of_objects(_present(_list_cells(values)), place)
    array = _array(values)
    if array is not None and array.ndim == 1 and array.dtype.kind in "biufmM":
        is_integer = type_name.startswith(("int", "uint"))
        if not (keeps_digits and is_integer and (np.abs(array) >= _LONG_INTEGER).any()):
            return _of_array(array)
    return _of_objects(_present(listed(values)), place, keeps_digits)


def of_floats(columns: NDArray[Any]) -> list[Column]:
    """The rows of this matrix as columns, of which there may be very many."""
    kind, whole = _of_array(columns)
    return [(kind, each) for each in whole]


def _check_is_column(values: Any, name: str) -> None:
    is_single = isinstance(values, (str, bytes)) or getattr(values, "ndim", 1) == 0
    if is_single or isinstance(values, (Mapping, Set)) or not hasattr(values, "__len__"):
        raise ValueError(
            f"column {name!r} must be a list with a cell for each row, but is {values!r:.40}; "
            "for one row, give a list of one"
        )


def _array(values: Any) -> NDArray[Any] | None:
    """The column as an array, if that takes no look at each cell."""
    if isinstance(values, np.ndarray):
        return None if np.ma.is_masked(values) else np.asarray(values)
    dtype = getattr(values, "dtype", None)
    if hasattr(values, "iloc"):
        kind = getattr(dtype, "kind", "O")
        if str(dtype).startswith("period"):
            return np.asarray(values.dt.to_timestamp())
        if getattr(dtype, "tz", None) is not None:
            return np.asarray(values.dt.tz_convert(None))
        if kind in "biuf" and not isinstance(dtype, np.dtype):
            is_single = kind == "f" and getattr(dtype, "itemsize", 8) == 4
            floats = values.to_numpy(np.float32 if is_single else np.float64, na_value=np.nan)
            return np.asarray(floats)
        return np.asarray(values) if kind in "biufmM" else None
    type_name = str(getattr(values, "type", dtype)).lower()
    typed = ("int", "uint", "float", "double", "bool", "date", "timestamp", "duration")
    return np.asarray(values) if type_name.startswith(typed) and "128" not in type_name else None


def listed(values: Any) -> list[Any]:
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def _of_array(array: NDArray[Any]) -> Column:
    if array.dtype.kind == "M":
        return "dates", _array_seconds(array)
    if array.dtype.kind == "m":
        return "numbers", array / np.timedelta64(1, "s")
    if array.dtype == np.float32:
        return "singles", np.require(array, np.float32, ["ALIGNED"])
    return "numbers", np.require(array, np.float64, ["ALIGNED"])


def _array_seconds(moments: Any) -> Any:
    # Months and years have no fixed length.
    is_coarse = np.datetime_data(moments.dtype)[0] in ("Y", "M")
    moments = moments.astype("datetime64[s]") if is_coarse else moments
    return (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def _present(cells: list[Any]) -> list[Any]:
    """The cells, with `None` for every kind of missing value."""
    return [cell if type(cell) is str or not _is_missing(cell) else None for cell in cells]


def _is_missing(cell: Any) -> bool:
    if isinstance(cell, (float, np.floating, Decimal, np.datetime64, np.timedelta64)):
        return bool(cell != cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def _of_objects(cells: list[Any], place: str, keeps_digits: bool = True) -> Column:
    types = set(map(type, cells)) - {type(None)}
    if any(issubclass(kind, _SEQUENCES) for kind in types):
        try:
            return "series", series([() if cell is None else cell for cell in cells], place)
        except ValueError:
            return "unreadable", "lists that are not all of numbers, on one axis or two"
    for kind in types:
        if issubclass(kind, (bytes, complex, Mapping)):
            return "unreadable", f"values of the type {kind.__name__}"
    if types and all(issubclass(kind, _DATES) for kind in types):
        return "dates", np.array([None if c is None else _seconds(c) for c in cells], np.float64)
    if not any(issubclass(kind, _NUMBERS) for kind in types) and types:
        return "text", strings([_spelled(cell) for cell in cells], place)
    is_long = keeps_digits and any(_is_long_integer(cell) for cell in cells)
    if all(issubclass(kind, _NUMBERS) for kind in types) and not is_long:
        return "numbers", np.array([None if c is None else _number(c) for c in cells], np.float64)
    # The library writes these numbers with the decimal mark that the text has.
    numbers = [(row, _number(cell)) for row, cell in enumerate(cells) if _is_quantity(cell)]
    return "mixed", (strings([_spelled(cell) for cell in cells], place), numbers)


def _is_long_integer(cell: Any) -> bool:
    return _is_integer(cell) and abs(int(cell)) >= _LONG_INTEGER


def _is_integer(cell: Any) -> bool:
    return isinstance(cell, (Integral, np.bool_)) and not isinstance(cell, np.timedelta64)


def _is_quantity(cell: Any) -> bool:
    return isinstance(cell, _NUMBERS) and not _is_integer(cell)


def _number(cell: Any) -> float:
    """A duration or a time of day is in seconds, as in a Parquet file."""
    if isinstance(cell, np.timedelta64):
        return float(cell / np.timedelta64(1, "s"))
    if isinstance(cell, timedelta):
        return cell / timedelta(seconds=1)
    if isinstance(cell, time):
        return 3600 * cell.hour + 60 * cell.minute + cell.second + cell.microsecond / 1e6
    return float(cell)


def _seconds(day: Any) -> float:
    """Since 1970. A time with no zone is in UTC, as in a file."""
    if isinstance(day, np.datetime64):
        return float(_array_seconds(day))
    moment = day if isinstance(day, datetime) else datetime(day.year, day.month, day.day)
    return float(moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp())


def _spelled(cell: Any) -> str:
    return "" if cell is None else str(cell)


def strings(cells: list[Any], place: str) -> list[Any]:
    for row, cell in enumerate(cells):
        if not isinstance(cell, str):
            raise ValueError(f"{place}row {row}: expected a str, but found {cell!r:.40}")
        if not cell.isascii():
            try:
                cell.encode()
            except UnicodeEncodeError as error:
                raise ValueError(f"{place}row {row}: {error}") from None
    return cells


def is_listed(values: Any) -> bool:
    """Whether a column's cells are lists, by its type or by the first that is there."""
    type_name = str(getattr(values, "dtype", getattr(values, "type", "object"))).lower()
    if type_name != "object":
        return type_name.startswith(_LIST_TYPES)
    return isinstance(next((cell for cell in values if not _is_missing(cell)), None), _SEQUENCES)


def _list_cells(values: Any) -> list[Any]:
    """Arrays, where the frame can give those without making an object of each number."""
    is_typed = hasattr(values, "dtype") or hasattr(values, "type")
    is_masked = isinstance(values, np.ma.MaskedArray)
    return list(np.asarray(values) if is_typed and not is_masked else values)


def _numbers_of(cell: Any) -> NDArray[Any] | None:
    """A list's numbers on one axis or two, with NaN for any that is missing."""
    if isinstance(cell, np.ma.MaskedArray):
        cell = cell.tolist()
    try:
        array = np.asarray(cell)
        if array.dtype == object and array.ndim:
            lines = [np.nan if _is_missing(each) else each for each in array.tolist()]
            array = np.asarray(lines)
        if array.dtype == object and all(_is_number_or_gap(each) for each in array.flat):
            array = array.astype(np.float64)
    except ValueError:
        return None
    return array if array.ndim in (1, 2) and array.dtype.kind in "biuf" else None


def _is_number_or_gap(cell: Any) -> bool:
    return cell is None or isinstance(cell, (Real, Decimal))


def series(cells: list[Any], place: str) -> Any:
    """Where each series starts, their values end to end, and each one's last axis if it has two."""
    arrays = []
    for row, cell in enumerate(cells):
        if (array := _numbers_of(cell)) is None:
            raise ValueError(
                f"{place}row {row}: expected a string, or a series of numbers on one axis or two, "
                f"but found {cell!r:.40}"
            )
        arrays.append(array)
    starts = np.cumsum([0, *(array.size for array in arrays)]).astype(np.uintp)
    widths = [array.shape[1] if array.ndim == 2 else 0 for array in arrays]
    return starts, np.concatenate(arrays, axis=None, dtype=np.float64), widths


def vectors(values: Any, place: str) -> NDArray[Any]:
    """A column of equal-length lists as a matrix."""
    arrays = [_numbers_of(cell) for cell in _list_cells(values)]
    for row, array in enumerate(arrays):
        if array is None or array.ndim != 1:
            raise ValueError(
                f"{place}row {row}: expected a flat list of numbers; remove or replace it"
            )
        if arrays[0] is not None and len(array) != len(arrays[0]):
            raise ValueError(
                f"{place}row {row}: it has {len(array)} values, but row 0 has {len(arrays[0])}; a "
                "kernel on numbers needs vectors of one length, so for series, use dtw"
            )
    return np.array(arrays)
