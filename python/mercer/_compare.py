"""Whether two samples differ."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from . import _cells, _messages, _native, _parameters, _preparation, _rows, _tables
from ._callables import Objects, Similarity, compare
from ._preparation import Preparation
from ._tables import Grid


class ColumnDifference(NamedTuple):
    """How one column differs: in the share of each sample's rows that meet a condition.

    `effect` is the gap between those shares. `p_value` allows for the number of columns.
    """

    name: str
    condition: str
    share_a: float
    share_b: float
    effect: float
    p_value: float


@dataclass(frozen=True, repr=False, eq=False)
class TwoSampleResult:
    """What `two_sample_test` found. It prints as the verdict, at the level 0.05.

    Attributes
    ----------
    statistic : the unbiased MMD², which is near 0 if the samples are alike.
    p_value : (1 + the permutations with as large a statistic) / (1 + the permutations).
    columns : a `ColumnDifference` for each column that varies, the clearest difference first.
    rows_a, rows_b : the positions of the rows that were tested.
    witness_a, witness_b : for each of those, its mean similarity to A less that to B.
    left_out : the columns that were not compared, and why.
    kernel : the expression with every parameter filled in, or the callable.
    """

    statistic: float
    p_value: float
    columns: list[ColumnDifference]
    rows_a: NDArray[np.intp]
    rows_b: NDArray[np.intp]
    witness_a: NDArray[np.float64]
    witness_b: NDArray[np.float64]
    left_out: dict[str, str]
    kernel: str | Similarity
    _text: str

    def __repr__(self) -> str:
        return self._text


def two_sample_test(
    A: Any,
    B: Any,
    kernel: str | Similarity = "rbf",
    *,
    n_permutations: int = 999,
    max_rows: int | None = None,
    prepare: bool | Preparation = False,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> TwoSampleResult:
    """Tests whether the rows of `A` and of `B` come from one distribution.

    The result has the `statistic` (the unbiased MMD²), its permutation `p_value`, the `columns`
    that differ most, and the witness function at each row.

    Parameters
    ----------
    A, B : numbers, sparse matrices, data frames, strings or series, with at least 2 rows each.
        Frames' columns are matched by name.
    kernel : an expression or a callable `k(A, B)`. An omitted gamma is 1 / the median distance
        among the pooled rows, and plain "rbf" gains a term for each column of text or series. For
        "precomputed", both matrices have a column for every row of `A` and then of `B`.
    n_permutations : the least p-value is 1 / (1 + this).
    max_rows : of a larger sample, this many rows are drawn at random. The default is 5,000, or
        1,000 for a callable or an alignment.
    prepare : True or a `Preparation` reads and scales any table or matrix as the shell does.
        Otherwise a matrix is used as it is, and a frame is scaled only if the kernel omits gamma.
    random_state : the seed of the permutations and of that draw; None is 0.
    """
    permutations = _parameters.integer("n_permutations", n_permutations, 1, 1_000_000)
    most = None if max_rows is None else _parameters.integer("max_rows", max_rows, 2)
    preparation = _preparation.of(prepare)
    runtime = _parameters.runtime(n_jobs, random_state)
    if callable(kernel):
        if preparation is not None:
            raise ValueError("prepare needs an expression, since a callable gets rows as they are")
        parsed, scale = _native.Kernel("precomputed"), None
        samples = _by_callable(kernel, Objects(A), Objects(B))
    else:
        parsed = _native.Kernel(_parameters.expression(kernel))
        samples, scale = _read([_shaped(A, "A"), _shaped(B, "B")], parsed, preparation, runtime)
    with _messages.remedies_for_python():
        fields, text, witnesses = _native.compare_samples(
            samples, parsed, scale, permutations, most, runtime
        )
    report = json.loads(fields)
    _warn(report, is_limit_given=most is not None)
    (rows_a, witness_a), (rows_b, witness_b) = witnesses
    return TwoSampleResult(
        statistic=report["statistic"],
        p_value=report["p_value"],
        columns=[_difference(**column) for column in report["columns"]],
        rows_a=rows_a,
        rows_b=rows_b,
        witness_a=witness_a,
        witness_b=witness_b,
        left_out={column["name"]: column["reason"] for column in report["left_out"]},
        kernel=kernel if callable(kernel) else report["kernel"],
        _text=text.rstrip(),
    )


def _difference(
    name: str, condition: str, shares: list[float], effect: float, p_value: float
) -> ColumnDifference:
    return ColumnDifference(name, condition, shares[0], shares[1], effect, p_value)


def _warn(report: dict[str, Any], is_limit_given: bool) -> None:
    for message in report["warnings"]:
        _messages.warn(message)
    if left_out := [f"{each['name']!r} ({each['reason']})" for each in report["left_out"]]:
        more = f", ... ({len(left_out)} in all)" if len(left_out) > 10 else ""
        _messages.warn(f"columns that are not compared: {', '.join(left_out[:10])}{more}")
    for sample in report["samples"]:
        if sample["tested"] < sample["rows"] and not is_limit_given:
            _messages.warn(
                f"only a random {sample['tested']} of the {sample['rows']} rows of "
                f"{sample['name']} are tested; for more, give max_rows"
            )


def _by_callable(kernel: Similarity, first: Objects, second: Objects) -> list[Any]:
    """Each sample's similarities to the rows of both, which are computed a block at a time."""

    def matrix(own: Objects) -> Any:
        def block(rows: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[np.float64]:
            values = np.empty((len(rows), len(columns)))
            for other, start in ((first, 0), (second, len(first))):
                is_here = (start <= columns) & (columns < start + len(other))
                if len(places := columns[is_here] - start):
                    shape = (len(rows), len(places))
                    values[:, is_here] = compare(kernel, own.take(rows), other.take(places), shape)
            return values

        return block, len(own), len(first) + len(second)

    return [matrix(first), matrix(second)]


def _shaped(X: Any, name: str) -> Any:
    """A frame, a matrix, or a list of strings or series. Flat numbers become one column."""
    if _tables.is_frame(X):
        is_empty = 0 in getattr(X, "shape", ())
    elif getattr(X, "ndim", 1) > 1:
        is_empty = X.shape[0] == 0
    else:
        _tables.check_is_collection(X, name)
        cells = _cells.listed(X)
        is_empty = not cells
        if all(isinstance(cell, (int, float, np.number)) for cell in cells):
            X = np.array(cells, np.float64).reshape(-1, 1)
        elif all(isinstance(cell, str) or hasattr(cell, "__len__") for cell in cells):
            X = cells
        else:
            X = {"column0": X if hasattr(X, "__len__") else cells}
    if is_empty:
        raise ValueError(f"{name} has no rows or no columns")
    return X


def _read(
    given: list[Any],
    kernel: _native.Kernel,
    preparation: Preparation | None,
    runtime: _native.Runtime,
) -> tuple[list[Any], str | None]:
    """The samples' native forms, and the scaling that was asked for."""
    reads = kernel.input()
    if reads == "numbers" and any(_is_ragged(X) or _tables.has_channels(X) for X in given):
        reads = "series"
    grids = [_rows.grid(X, reads) for X in given]
    tables = [grid for grid in grids if grid is not None]
    if len(tables) == 2 and (preparation is not None or any(map(_needs_reading, given))):
        scale = None if preparation is None else preparation.scale
        return _read_tables(tables, kernel, preparation or Preparation(), runtime), scale

    scale = None
    if preparation is not None:
        _preparation.refuse_options(preparation, "no table", can_scale=reads == "numbers")
        scale = "none" if preparation.scale == "auto" else preparation.scale
    if reads == "numbers" and all(map(issparse, given)):
        first, second = (X.shape[1] for X in given)
        if first != second:
            raise ValueError(f"A has {first} columns and B has {second}")
    return [_native_rows(X, reads) for X in given], scale


def _native_rows(X: Any, reads: str) -> Any:
    is_table = _tables.is_frame(X) and not _tables.holds_numbers(X) and reads != "matrix"
    return _tables.from_frame(X)[0] if is_table else _rows.native(X, reads)[0]


def _is_ragged(X: Any) -> bool:
    rows = X if isinstance(X, list) else []
    return len({len(row) for row in rows if not isinstance(row, (str, bytes))}) > 1


def _needs_reading(X: Any) -> bool:
    """Whether it has names, or cells that are not numbers."""
    return _tables.is_frame(X) or np.ma.is_masked(X) or np.asarray(X).dtype.kind not in "biuf"


def _read_tables(
    grids: list[Grid], kernel: _native.Kernel, preparation: Preparation, runtime: _native.Runtime
) -> list[Any]:
    options = _preparation.options(preparation)
    options["others"] += [name for grid in grids for name in grid.index()]
    with _messages.remedies_for_python():
        frames = [(grid.names, grid.columns()) for grid in grids]
        first, second, warnings = _native.read_samples(frames, kernel, options, runtime)
    _messages.warn_of_reading(warnings)
    return [first, second]
