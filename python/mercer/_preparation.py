"""What `prepare=` says, and having the library read a table by it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ._messages import remedies_for_python
from ._native import FeatureMap, Kernel, Model, Prepared, Runtime
from ._parameters import choice, invalid
from ._tables import Grid

_LISTS = ("categorical", "ignore", "missing", "not_missing", "date_format", "_others")


@dataclass(frozen=True, repr=False)
class Preparation:
    """How an estimator's `prepare=` reads a table. `prepare=True` is `Preparation()`.

    Missing numbers take their column's mean, categories become flags, dates and durations become
    seconds, and numbers are scaled. Constant columns, identifiers and free text are left out,
    unless the kernel names them. The model keeps all of that, and so takes raw rows.

    Parameters
    ----------
    scale : "auto", "standard", "range", "learned" or "none". "auto" standardises, unless the
        kernel's meaning rests on the values themselves or the rows are sparse. "learned" learns a
        warp for each number and a weight for each category from `y`; it suits kernel="laplacian".
    categorical : columns to read as categories, whatever they hold, by name or number.
    ignore : columns to leave out.
    missing : words or numbers that mark a missing value, besides the usual ones.
    not_missing : words such as "NA" that are values here.
    decimal : "point" or "comma", for numbers that are written as text.
    date_format : a strftime pattern such as "%d/%m/%y", for any column of dates that it reads; or
        a dict from columns to their patterns.
    """

    scale: str = "auto"
    categorical: Any = ()
    ignore: Any = ()
    missing: Any = ()
    not_missing: Any = ()
    decimal: str | None = None
    date_format: Any = field(default=(), kw_only=True)
    # A training file's columns that were no features, such as its label. A frame may lack them.
    _others: Any = field(default=(), compare=False)

    def __post_init__(self) -> None:
        if isinstance(self.date_format, Mapping):
            named = [f"{column}={pattern}" for column, pattern in self.date_format.items()]
            object.__setattr__(self, "date_format", named)
        for name in _LISTS:
            object.__setattr__(self, name, _items(getattr(self, name)))

    def __repr__(self) -> str:
        values = ((each, getattr(self, each.name)) for each in fields(self) if each.compare)
        given = (f"{each.name}={value!r}" for each, value in values if value != each.default)
        return f"Preparation({', '.join(given)})"


def _items(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    is_single = isinstance(given, str) or not hasattr(given, "__iter__")
    return (given,) if is_single else tuple(given)


def of(prepare: Any) -> Preparation | None:
    """What an estimator's parameter means."""
    if isinstance(prepare, Preparation):
        return prepare
    if prepare is not None and not isinstance(prepare, (bool, np.bool_)):
        raise invalid("prepare", prepare, "True, False or a mercer.Preparation")
    return Preparation() if prepare else None


def learns_warps(prepare: Any) -> bool:
    return isinstance(prepare, Preparation) and prepare.scale == "learned"


def refuse_warps(prepare: Any) -> None:
    """For a kernel that gets its rows before there are labels."""
    if learns_warps(prepare):
        raise ValueError('Preparation(scale="learned") needs an expression, not a callable kernel')


def options(preparation: Preparation) -> dict[str, Any]:
    """Its fields as the native module takes them, and as a model file keeps them."""
    lists = {name.lstrip("_"): list(map(str, getattr(preparation, name))) for name in _LISTS}
    scale = choice("scale", preparation.scale, "auto", "standard", "range", "learned", "none")
    decimal = preparation.decimal and choice("decimal", preparation.decimal, "point", "comma")
    return {"scale": scale, "decimal": decimal, **lists}


def from_options(saved: dict[str, Any]) -> Preparation:
    return Preparation(**{"_others" if name == "others" else name: saved[name] for name in saved})


def recalled(fitted: Model | FeatureMap) -> Preparation | bool:
    """The `prepare` with which a saved model or map is made again."""
    saved = fitted.preparation()
    return False if saved is None else from_options(saved)


def read(
    preparation: Preparation,
    grid: Grid,
    kernel: Kernel | None,
    runtime: Runtime,
    is_for_auto: bool = False,
) -> Prepared:
    """The training rows for a kernel."""
    given = options(preparation)
    given["others"] += grid.index()
    with remedies_for_python():
        return Prepared(grid.names, grid.columns(), kernel, given, runtime, is_for_auto)


def refuse_options(preparation: Preparation, rows: str, can_scale: bool = False) -> None:
    """Rows that are no table can obey none of them."""
    for name, value in options(preparation).items():
        is_obeyed = name == "others" or (name == "scale" and (can_scale or value == "none"))
        if value and value != "auto" and not is_obeyed:
            raise ValueError(f"Preparation({name}=...) is for tables, but X is {rows}")
