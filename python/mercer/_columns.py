"""One column of any data frame, by its type. What its cells mean is for the library to say."""

from collections.abc import Mapping, Set
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _cells
from ._cells import LIST_TYPES, are_too_long, is_list, is_missing, listed, lists, series
from ._messages import warn

# A kind of cells, and those cells. The kinds are "numbers", "singles", "halves", "dates", "text",
# "names", "mixed", "series" and "unreadable".
Column = tuple[str, Any]

_NUMBERS = (Real, Decimal, np.bool_, timedelta, np.timedelta64, time)
_FLOATS = {"float16": "halves", "float32": "singles"}
_DATES = (date, np.datetime64)
# From here on a float may lose an integer's last digits, which tell codes apart.
_LONG_INTEGER = 1e15


def column(values: Any, name: str, keeps_codes: bool = True, held: str | None = None) -> Column:
    """The cells of a list, an array, or a column of pandas, polars or pyarrow.

    With `keeps_codes`, very long integers and categories that are numbers go as text. `held` is
    "numbers" or "words" if the training column had those: Parquet keeps a period as its ordinal,
    and CSV a duration as words. It is "unprepared" for a fit that takes cells as they are, for
    which NumPy's durations are counts of their unit, and any others are words. It is "flat" for a
    model that took a tensor for one flat series.
    """
    _check_is_column(values, name)
    place = f"column {name!r}, "
    type_name = _cells.type_name(values)
    if "pandas.period" in type_name and held != "unprepared":
        values = _cells.in_arrow(values).to_pandas()
        type_name = str(values.dtype)
    if held == "numbers" and type_name.startswith("period"):
        return "numbers", np.where(values.isna(), np.nan, values.array.asi8)
    if held == "flat" and type_name.startswith(_cells.TENSORS):
        return _of_objects(_cells.in_arrow(values).to_pylist(), place)
    if held == "unprepared" and _are_numpy_durations(values):
        warn_of_unit(f"the column {name!r}")
        return "numbers", _cells.counted(np.asarray(values))
    if held in ("words", "unprepared") and type_name.startswith(
        ("time", "duration", "period", "object")
    ):
        cells = listed(values)
        if _are_times(cells):
            return "names", [_spelled(cell) for cell in _present(cells)]
    if type_name.startswith(("categor", "enum", "dictionary")):
        cells = _present(listed(values))
        if keeps_codes and not any(isinstance(cell, _DATES) for cell in cells):
            return "names", strings([_spelled(cell) for cell in cells], place)
        return _of_objects(cells, place, keeps_codes)
    if type_name.startswith(LIST_TYPES) or (isinstance(values, np.ndarray) and values.ndim > 1):
        return _of_objects(_present(lists(values)), place)
    array = _array(_cells.unmasked(values))
    if array is not None and array.ndim == 1 and array.dtype.kind in "biufmM":
        is_integer = type_name.startswith(("int", "uint"))
        if not (keeps_codes and is_integer and (np.abs(array) >= _LONG_INTEGER).any()):
            return _of_array(array)
    return _of_objects(_present(listed(values)), place, keeps_codes)


def of_floats(columns: NDArray[Any]) -> list[Column]:
    """The rows of this matrix as columns, of which there may be very many."""
    kind, whole = _of_array(columns)
    return [(kind, each) for each in whole]


def warn_of_unit(place: str) -> None:
    warn(
        f"the times in {place} are counted in the unit of its type, which new rows may not share; "
        "prepare=True counts seconds"
    )


def _are_numpy_durations(values: Any) -> bool:
    is_sequence = isinstance(values, (list, tuple, np.ndarray))
    return is_sequence and len(values) > 0 and all(type(c) is np.timedelta64 for c in values)


def _are_times(cells: list[Any]) -> bool:
    """Whether they are times of day, durations or periods, and not all missing."""
    present = (cell for cell in cells if not is_missing(cell))
    verdicts = (isinstance(cell, (time, timedelta)) or _is_period(cell) for cell in present)
    return next(verdicts, False) and all(verdicts)


def _is_period(cell: Any) -> bool:
    return type(cell).__name__ == "Period"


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
            size = getattr(dtype, "itemsize", 8) if kind == "f" else 8
            return np.asarray(values.to_numpy(f"f{size}", na_value=np.nan))
        return np.asarray(values) if kind in "biufmM" else None
    type_name = _cells.type_name(values)
    typed = ("int", "uint", "half", "float", "double", "bool", "date", "timestamp", "duration")
    return np.asarray(values) if type_name.startswith(typed) and "128" not in type_name else None


def _of_array(array: NDArray[Any]) -> Column:
    if array.dtype.kind == "M":
        return "dates", _array_seconds(array)
    if array.dtype.kind == "m":
        return "numbers", array / np.timedelta64(1, "s")
    return _FLOATS.get(array.dtype.name, "numbers"), np.require(array, np.float64, ["ALIGNED"])


def _array_seconds(moments: Any) -> Any:
    # Months and years have no fixed length.
    is_coarse = np.datetime_data(moments.dtype)[0] in ("Y", "M")
    moments = moments.astype("datetime64[s]") if is_coarse else moments
    return (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def _present(cells: list[Any]) -> list[Any]:
    """The cells, with `None` for every kind of missing value."""
    return [cell if type(cell) is str or not is_missing(cell) else None for cell in cells]


def _of_objects(cells: list[Any], place: str, keeps_codes: bool = True) -> Column:
    one_of_each = dict(zip(map(type, cells), cells, strict=True))
    types = set(one_of_each) - {type(None)}
    if any(map(_is_period, one_of_each.values())):
        starts = [cell.to_timestamp() if _is_period(cell) else cell for cell in cells]
        return _of_objects(starts, place, keeps_codes)
    if any(map(is_list, one_of_each.values())):
        if are_too_long(cells):
            return "unreadable", "sparse vectors too long to hold in full (give one sparse matrix)"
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
    is_long = keeps_codes and any(_is_long_integer(cell) for cell in cells)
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
