"""Whether a similarity suits a problem."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from types import SimpleNamespace
from typing import Any

from . import _labels, _messages, _native, _pages, _parameters, _preparation, _rows, _tables
from ._base import Training
from ._callables import Objects, Similarity
from ._preparation import Preparation
from ._tables import Grid

# A report's fields, and the HTML of its decision boundary if it has one.
_Found = tuple[dict[str, Any], str | None]


class Report(SimpleNamespace):
    """One similarity's diagnosis. Its fields are those of `mercer diagnose --json`, as attributes.

    The main ones are `kernel`, `rank`, `negative_mass`, `estimated_error`, `interval` and `advice`.
    If the similarity could not be judged, `failure` says why, there is no rank, and those two
    figures are NaN.
    """

    def __init__(
        self, fields: dict[str, Any], boundary: str | None, prepare: str | None = None
    ) -> None:
        super().__init__(**json.loads(json.dumps(fields), object_hook=_namespace).__dict__)
        if self.failure is not None:
            self.estimated_error = self.negative_mass = float("nan")
        self._fields, self._boundary, self._prepare = fields, boundary, prepare

    def __reduce__(self) -> tuple[Any, ...]:
        return Report, (self._fields, self._boundary, self._prepare), {"kernel": self.kernel}

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def to_dict(self) -> dict[str, Any]:
        """The report as plain data."""
        return dict(self._fields)

    def _plain(self) -> tuple[str, str | None]:
        """As the native module takes it, with what it needs to spell the suggested estimator."""
        spelling = {"is_function": callable(self.kernel), "prepare": self._prepare}
        return json.dumps(self._fields | spelling), self._boundary

    def __repr__(self) -> str:
        if self.failure is not None:
            return f"Report(kernel={self._fields['kernel']!r}, failure={self.failure!r})"
        return (
            f"Report(kernel={self._fields['kernel']!r}, rank={self.rank}, "
            f"estimated_error={self.estimated_error:.4f}, negative_mass={self.negative_mass:.4f})"
        )

    def _repr_html_(self) -> str:
        return Reports([self])._repr_html_()


class Reports(list[Report]):
    """The reports in the order of their kernels.

    Printed, or as a notebook's page, they lead with the verdict and the estimator to fit.
    """

    def to_text(self, details: bool = False) -> str:
        """The verdict and the ranking, and with `details` each kernel's margins and bounds."""
        return _native.diagnosis_text([one._plain() for one in self], details).rstrip()

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """The self-contained page, which is also written to `path` if there is one."""
        return _pages.written(_native.diagnosis_page([one._plain() for one in self]), path)

    def __repr__(self) -> str:
        return self.to_text() or "[]"

    def _repr_html_(self) -> str:
        return _pages.framed(self.to_html())


def _namespace(fields: dict[str, Any]) -> SimpleNamespace:
    return SimpleNamespace(
        **{("label" if name == "class" else name): fields[name] for name in fields}
    )


def diagnose(
    kernels: str | Similarity | Iterable[str | Similarity] | None,
    X: Any,
    y: Any,
    *,
    task: str = "auto",
    metric: str | None = None,
    class_weight: Any = None,
    scale: str = "none",
    prepare: bool | Preparation = False,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Reports:
    """A report on each kernel, in the order given, from a seeded sample of the rows.

    A kernel is an expression or a callable `k(A, B)`; `None` tries some that suit the columns.
    `task` is "classes" or "regression", and by default the second if `y` has fractions or many
    different numbers. `scale` is "none", "standard", "range" or "learned". A frame's categories
    are encoded, and its missing numbers filled in. With `prepare`, the rows are read and scaled as
    an estimator with the same `prepare` would, and a callable gets them as a matrix.

    `metric` is what the errors are measured by: "accuracy", "balanced-accuracy", "f1", "auc",
    "log-loss", "r2", "rmse" or "mae". The default is accuracy or R², but balanced accuracy if there
    is a `class_weight` ("balanced" or a dict) or one class has over 80% of the rows.

    A kernel that does not suit the rows gets a warning, and a report of its `failure`. It is an
    error if none does.
    """
    if _parameters.choice("task", task, "auto", "classes", "regression") == "auto":
        task = "regression" if _labels.are_a_quantity(y) else "classes"
    labels = _labels_for(task, y, class_weight)
    metric = _parameters.metric(metric)
    scale = _parameters.choice("scale", scale, "none", "standard", "range", "learned")
    preparation = _preparation.of(prepare)
    if preparation is not None:
        scale = preparation.scale if scale == "none" else scale
    runtime = _parameters.runtime(n_jobs, random_state)
    sample = _Sample(X, preparation and replace(preparation, scale=scale), runtime)
    scale = "none" if scale == "auto" and sample.grid is None else scale

    def run(parsed: list[_native.Kernel] | None, rows: Any) -> list[_Found]:
        found = _native.diagnose_kernels(parsed, rows, labels, metric, scale, runtime)
        return [(json.loads(text), boundary) for text, boundary in found]

    given: list[Any] = []
    if kernels is None:
        found = run(None, sample.rows([]))
    else:
        given = [kernels] if isinstance(kernels, str) or callable(kernels) else list(kernels)
        found = _judge(given, sample, run)
    _rank([fields for fields, _ in found])
    reports = Reports(Report(fields, boundary) for fields, boundary in found)
    for report, kernel in zip(reports, given, strict=False):
        if callable(kernel):
            report.kernel = kernel
    for report in reports:
        # A function gets the rows as they are, unless they are to be prepared.
        if preparation or not callable(report.kernel):
            report._prepare = _prepare_argument(preparation, scale, X)
    return reports


def _judge(
    kernels: list[Any], sample: "_Sample", run: Callable[[list[_native.Kernel], Any], list[_Found]]
) -> list[_Found]:
    """Expressions share a call where they can. Each callable has its own."""
    if not kernels:
        raise ValueError("there are no kernels to diagnose; pass None to have some chosen")
    parsed = [_native.Kernel(_parameters.expression(k)) for k in kernels if not callable(k)]
    if sample.grid is None:
        of_expressions: Iterator[_Found] = iter(run(parsed, sample.rows(parsed)) if parsed else [])
    else:
        # Each kernel says how the columns that it names are read.
        of_expressions = (run([kernel], sample.rows([kernel]))[0] for kernel in parsed)
    found = []
    for kernel in kernels:
        if callable(kernel):
            rows = Training.compared(kernel, sample.objects()).rows
            fields, boundary = run([_native.Kernel("precomputed")], rows)[0]
            fields["kernel"] = getattr(kernel, "__name__", type(kernel).__name__)
            found.append((fields, boundary))
        else:
            found.append(next(of_expressions))
    return found


def _prepare_argument(preparation: Preparation | None, scale: str, X: Any) -> str | None:
    """The `prepare=` with which an estimator sees the rows as a diagnosis did."""
    if preparation is None and scale == "none" and not hasattr(X, "columns"):
        return None
    preparation = replace(preparation or Preparation(), scale=scale)
    return "True" if preparation == Preparation() else f"mercer.{preparation!r}"


class _Sample:
    """The rows, in the form that each kernel takes."""

    def __init__(self, X: Any, preparation: Preparation | None, runtime: _native.Runtime) -> None:
        self.X = X
        self.preparation = preparation
        self.runtime = runtime
        self.grid = Grid.of(X) if preparation else None
        if self.grid is not None:
            self._by_cells = self._read(None)
            _messages.warn_of_reading(self._by_cells.warnings)
        elif preparation is not None:
            _preparation.refuse_options(preparation, "no table", can_scale=True)

    def _read(self, kernel: _native.Kernel | None) -> _native.Prepared:
        assert self.preparation is not None and self.grid is not None
        return _preparation.read(self.preparation, self.grid, kernel, self.runtime)

    def rows(self, kernels: list[_native.Kernel]) -> Any:
        reads = {kernel.input() for kernel in kernels}
        if self.grid is None or any(_rows.grid(self.X, each) is None for each in reads):
            return _rows.native(self.X, _reads(self.X, reads))[0]
        # If the kernel does not suit the columns, its report says why.
        with suppress(ValueError):
            if kernels:
                return self._read(kernels[0])
        return self._by_cells

    def objects(self) -> Objects:
        _preparation.refuse_warps(self.preparation)
        prepared = None if self.grid is None else self._read(_native.Kernel("rbf"))
        if prepared is None or (encoder := prepared.encoder()) is None:
            return Objects(self.X)
        values = encoder.encode(prepared, _native.Runtime(1))
        return Objects(values.reshape(len(prepared.rows), -1))


def _labels_for(task: str, y: Any, class_weight: Any) -> _native.Labels:
    if task == "regression":
        if class_weight is not None:
            raise _parameters.invalid("class_weight", class_weight, "None for regression")
        return _labels.values(y)
    names, labels = _labels.classes(y)
    weights = _labels.class_weights(class_weight, names, labels)
    return _labels.class_weighted(labels, class_weight, weights)


def _rank(reports: list[dict[str, Any]]) -> None:
    """Ranks reports from separate calls together, and tells of those that failed."""
    judged = [report for report in reports if report["failure"] is None]
    failures = [
        f"the kernel {report['kernel']} was not judged: {report['failure']}"
        for report in reports
        if report["failure"] is not None
    ]
    if not judged:
        raise ValueError("; ".join(failures))
    for message in failures:
        _messages.warn(message)
    for rank, report in enumerate(sorted(judged, key=lambda one: one["estimated_error"]), 1):
        report["rank"] = rank


def _reads(X: Any, asked: set[str]) -> str:
    """Rows of unequal length are series. A frame is a table, so that it can be prepared."""
    if asked == {"matrix"}:
        return "matrix"
    if asked == {"series"} and _tables.is_padded(X):
        return "series"
    if asked == {"numbers"} and not _tables.is_frame(X) and _tables.holds_lists(X):
        return "numbers"
    is_listed = isinstance(X, (list, tuple)) or getattr(X, "ndim", None) == 1
    lengths = {len(row) for row in X if hasattr(row, "__len__")} if is_listed else set()
    is_series = len(lengths) > 1 or getattr(X, "ndim", None) == 1 or _tables.has_channels(X)
    return "series" if is_series else "columns"
