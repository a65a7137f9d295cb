"""Dask's arrays, data frames and series as blocks of whole rows."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import dask
import dask.array as da
import numpy as np


def blocks(X: Any) -> list[Any]:
    """A delayed block for each partition.

    The graph is left unoptimised, so that columns taken from one frame share its tasks. Computed
    apart, they might come in different orders after a shuffle.
    """
    if isinstance(X, da.Array):
        if X.ndim not in (1, 2):
            raise ValueError(f"expected 1 or 2 dimensions, but the array has {X.ndim}")
        whole = X.rechunk({1: -1}) if X.ndim == 2 and X.numblocks[1] > 1 else X
        return list(whole.to_delayed(optimize_graph=False).ravel())
    if not (dask.is_dask_collection(X) and hasattr(X, "map_partitions") and hasattr(X, "index")):
        raise TypeError(f"expected a Dask array, data frame or series, not a {type(X).__name__}")
    return list(X.to_delayed(optimize_graph=False))


def lengths(X: Any) -> tuple[float, ...]:
    """The rows in each partition, or NaN where only reading it would tell."""
    return tuple(X.chunks[0]) if isinstance(X, da.Array) else (math.nan,) * X.npartitions


def beside(X: Any, values: Any, name: str) -> list[Any]:
    """Labels or weights, cut as the rows of `X` are."""
    wanted = lengths(X)
    if values is None or isinstance(values, Real):
        return [values] * len(wanted)
    if not dask.is_dask_collection(values):
        values = da.from_array(np.asarray(values), chunks=-1)
    parts, given = blocks(values), lengths(values)
    if given == wanted or (len(given) == len(wanted) > 1 and math.isnan(sum(given + wanted))):
        return parts
    given, wanted = _counted(values), _counted(X)
    if sum(given) != sum(wanted):
        raise ValueError(f"{name} has {sum(given)} rows, but X has {sum(wanted)}")
    return list(_recut(parts, given, wanted))


def _counted(X: Any) -> tuple[Any, ...]:
    if not math.isnan(sum(lengths(X))):
        return lengths(X)
    return tuple(dask.compute(*(block.shape[0] for block in blocks(X))))


def _recut(parts: list[Any], given: tuple[Any, ...], wanted: tuple[Any, ...]) -> Iterator[Any]:
    starts, ends = np.cumsum([0, *given]), np.cumsum(wanted)
    for start, end in zip(ends - wanted, ends, strict=True):
        first, last = starts.searchsorted(start, "right") - 1, starts.searchsorted(end)
        offset = starts[first]
        yield dask.delayed(_cut)(parts[first:last], start - offset, end - offset)


def _cut(parts: list[Any], start: int, end: int) -> Any:
    filled = [np.asarray(part) for part in parts if len(part)]
    return np.concatenate(filled)[start:end] if filled else np.empty(0)


def with_empty_strings(block: Any) -> Any:
    """Keeps a column of strings from passing for numbers in a partition that has none of them."""
    if not hasattr(block, "columns"):
        return block
    missing = {name: "" for name, dtype in block.dtypes.items() if dtype.name in ("string", "str")}
    return block.fillna(missing) if missing else block


@contextmanager
def naming(partition: int) -> Iterator[None]:
    """Makes a complaint about some rows say where they are."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"partition {partition}: {error}") from error
    except BaseException as error:
        # A panic is no `Exception`, and a client that is sent one waits for ever.
        if type(error).__name__ != "PanicException":
            raise
        raise RuntimeError(f"partition {partition}: a bug in Mercer: {error}") from None
