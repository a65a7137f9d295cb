"""Strings, series and data frames as the native module's tables."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from . import _cells, _columns
from ._messages import remedies_for_python, warn
from ._native import Layout, Table


def is_frame(X: Any) -> bool:
    # One of SciPy's sparse formats is a dict.
    return hasattr(X, "columns") or (isinstance(X, Mapping) and not issparse(X))


def holds_numbers(X: Any) -> bool:
    """Whether `X` is a matrix of numbers by its type, without a look at its values."""
    if hasattr(X, "column_names"):
        return all(str(kind).startswith(("int", "float", "double")) for kind in X.schema.types)
    if hasattr(X, "dtypes") and hasattr(X, "columns"):
        return all(_is_numeric(dtype) for dtype in X.dtypes)
    return issparse(X) or (isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "biuf")


def _is_numeric(dtype: Any) -> bool:
    is_polars = hasattr(dtype, "is_numeric")
    return bool(dtype.is_numeric()) if is_polars else getattr(dtype, "kind", "O") in "biuf"


def holds_lists(X: Any) -> bool:
    """Whether `X` is a column of lists, or a frame or a matrix of objects that has one."""
    return not holds_numbers(X) and any(map(_cells.are_lists, columns_of(X).values()))


def columns_of(X: Any) -> dict[str, Any]:
    """A frame's by name, an array's by place, and a lone column as "". Anything else has none."""
    if hasattr(X, "columns"):
        return {str(key): X[key] for key in keys(X)}
    if isinstance(X, np.ndarray) and X.ndim == 2:
        return {f"column{place}": column for place, column in enumerate(np.asarray(X).T)}
    is_column = len(getattr(X, "shape", ())) == 1 or hasattr(X, "to_pylist")
    return {"": X} if is_column else {}


def check_is_collection(X: Any, name: str = "X") -> None:
    """A string would pass for its letters."""
    is_single = isinstance(X, (str, bytes)) or getattr(X, "ndim", 1) == 0
    is_iterable = hasattr(X, "__iter__") or hasattr(X, "columns")
    if is_single or not is_iterable:
        raise ValueError(f"{name} must be a collection of examples, but is a {type(X).__name__}")


def check_same_order(X: Any, other: Any, name: str) -> None:
    """A kernel on numbers pairs columns by place, whatever their names."""
    if is_frame(X) and is_frame(other):
        first, second = keys(X), keys(other)
        if first != second and set(first) == set(second):
            raise ValueError(f"X has the columns {first}, but in {name} their order is {second}")


def is_padded(X: Any) -> bool:
    """Whether `X` is a matrix of numbers in which some rows end in NaN, or under a mask."""
    if not (isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "iuf"):
        return False
    return X.shape[1] > 1 and (_cells.is_masked(X[:, -1]) or bool(np.isnan(X[:, -1]).any()))


def keys(frame: Any) -> list[Any]:
    """What a frame's columns go by."""
    if isinstance(frame, Mapping):
        return list(frame)
    return list(frame.column_names if hasattr(frame, "column_names") else frame.columns)


class Grid:
    """Rows and columns in any form: a data frame, a dict of columns, or a matrix with no names."""

    def __init__(self, X: Any) -> None:
        if hasattr(type(X), "collect") or hasattr(type(X), "compute"):
            raise ValueError("X is a lazy frame; call its collect() or compute() first")
        self._source = X
        self._keys = keys(X) if is_frame(X) else []
        self.names = None
        if is_frame(X):
            self.names = [str(key) for key in self._keys]
            if len(set(self.names)) < len(self.names):
                raise ValueError("X has two columns of the same name")
        self.width = X.shape[1] if self.names is None else len(self.names)

    @classmethod
    def of(cls, X: Any) -> "Grid | None":
        """`None` for anything else, such as a list of strings or a sparse matrix."""
        if is_frame(X):
            return cls(X)
        if isinstance(X, (list, tuple)):
            X = [row.to_numpy() if hasattr(row, "iloc") else row for row in X]
            lengths = {len(r) if isinstance(r, (list, tuple, np.ndarray)) else None for r in X}
            if len(lengths) != 1 or None in lengths or has_channels(X):
                return None
            dtypes = {getattr(row, "dtype", np.dtype(object)) for row in X}
            # Floats keep their type, which says how a missing code was rounded.
            is_floats = len(dtypes) == 1 and next(iter(dtypes)).kind == "f"
            rows = [_cells.listed(row) if _cells.is_masked(row) else row for row in X]
            X = np.array(rows, dtypes.pop() if is_floats else object)
        elif getattr(getattr(X, "dtype", None), "names", None):
            return cls({name: X[name] for name in X.dtype.names})
        elif hasattr(X, "__array__"):
            X = _cells.unmasked(X)
            X = np.array(X.tolist(), object) if np.ma.is_masked(X) else np.asarray(X)
        is_matrix = isinstance(X, np.ndarray) and X.ndim == 2
        # scikit-learn words the refusal of the others.
        return cls(X) if is_matrix and X.size and X.dtype.kind != "c" else None

    def columns(
        self, places: Any = None, keeps_codes: bool = True, held: Sequence[str | None] = ()
    ) -> list[_columns.Column]:
        places = range(self.width) if places is None else places
        if self.names is None and self._source.dtype.kind == "f":
            return _columns.of_floats(self._source.T[places])
        columns = [
            _columns.column(self._cells(at), self._name(at), keeps_codes, kind)
            for at, kind in zip_longest(places, held)
        ]
        for at, kind, (found, _) in zip(places, held, columns, strict=False):
            if (kind, found) == ("numbers", "dates"):
                warn(
                    f"column {self._name(at)!r} holds dates, which count as seconds since 1970, "
                    "but in training it held plain numbers"
                )
        unreadable = [
            f"column {self._name(at)!r} holds {cells}"
            for at, (kind, cells) in zip(places, columns, strict=True)
            if kind == "unreadable"
        ]
        if unreadable and self.names is None:
            raise TypeError(
                f"each cell of the argument must be a string or a number; {unreadable[0]}"
            )
        # With no other column, the library could not even count the rows.
        if unreadable and len(unreadable) == len(columns):
            raise ValueError(unreadable[0])
        return columns

    def cells(self) -> NDArray[Any]:
        """A copy as a matrix: of numbers if all the cells are, and otherwise of objects."""
        if self.names is None:
            return np.array(self._source)
        if holds_numbers(self._source):
            return np.column_stack([np.asarray(self._cells(at), float) for at in range(self.width)])
        columns = [_cells.listed(self._cells(at)) for at in range(self.width)]
        return np.column_stack([np.fromiter(column, object) for column in columns])

    def has_text_names(self) -> bool:
        """scikit-learn keeps a frame's names only then."""
        return self.names is not None and self.names == self._keys

    def index(self) -> list[str]:
        """The columns that pandas made of a frame's index, in Arrow or by way of a CSV file."""
        is_arrow = hasattr(self._source, "column_names")
        metadata = (is_arrow and self._source.schema.pandas_metadata) or {}
        named = [name for name in metadata.get("index_columns", ()) if isinstance(name, str)]
        return named + [name for name in (self.names or [])[:1] if name == "Unnamed: 0"]

    def _cells(self, place: int) -> Any:
        return self._source[:, place] if self.names is None else self._source[self._keys[place]]

    def _name(self, place: int) -> str:
        return self.names[place] if self.names else f"column{place}"

    def read(self, layout: Layout) -> Table:
        """The columns that a fit needs, read as its training rows were."""
        with remedies_for_python():
            columns = self.columns(layout.places(self.names, self.width), held=layout.held())
            return layout.read(columns, self.names is None)


def has_channels(X: Any) -> bool:
    """Whether `X` is series with two axes each, by the first."""
    if isinstance(X, (list, tuple)) and X and isinstance(X[0], (list, tuple, np.ndarray)):
        return len(X[0]) > 0 and all(isinstance(line, (list, tuple, np.ndarray)) for line in X[0])
    return getattr(X, "ndim", None) == 3


def from_frame(X: Any) -> tuple[Table, int]:
    """A table of the cells as they are, and its length."""
    grid = Grid(X)
    held = ["unprepared"] * grid.width
    table = Table(grid.names or [], grid.columns(keeps_codes=False, held=held))
    return table, len(table)


def from_list(X: Any) -> tuple[Table, int]:
    """A list of strings or of series, and its length."""
    check_is_collection(X)
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[1] == 1:
        X = X[:, 0]
    cells = list(X) if isinstance(X, np.ndarray) and X.ndim > 1 else _cells.listed(X)
    if not cells:
        raise ValueError("X has no rows")
    if not any(isinstance(cell, (str, bytes)) for cell in cells):
        return Table([], [("series", _cells.series(cells, ""))]), len(cells)
    return Table([], [("text", _columns.strings(cells, ""))]), len(cells)
