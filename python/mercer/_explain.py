"""Why a model gave its scores: Shapley values, and the training rows that weigh most."""

import sys
from collections.abc import Callable, Iterable
from itertools import combinations
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.exceptions import NotFittedError

from . import _cells, _labels, _native, _pages, _parameters, _rows, _tables
from ._callables import compare
from ._estimator import Estimator

_Numbers = NDArray[np.float64]
# Training rows and their weights, each rows × outputs × the length of a list.
_Side = tuple[NDArray[np.int64], _Numbers]


class Explanation:
    """What `explain` gives. shap's plots accept it, and indexing it gives a `shap.Explanation`.

    A notebook shows it as a page, which `to_html` saves.

    Attributes
    ----------
    values : the Shapley values, rows × columns, and × outputs if there are several.
    base_values : the background's mean score, repeated for each row.
    scores : `base_values + values.sum(axis=1)`.
    data : the rows' cells, rows × columns.
    feature_names : a name for each column.
    output_names : a name for each output. Two classes have one, named for the second.
    exact : whether nothing was sampled.
    standard_errors : one for each value, which is 0 if it is exact.
    background : what the rows were compared with, in words.
    """

    values: _Numbers
    base_values: _Numbers
    scores: _Numbers
    data: NDArray[Any]
    feature_names: list[str]
    output_names: list[str]
    exact: bool
    standard_errors: _Numbers
    background: str
    _sides: list[_Side]
    # If each output sets two classes against each other: its positive class, and its negative.
    _pairs: list[tuple[int, int]]
    # It needs the model and the rows, which a pickle leaves behind.
    _page: Callable[[list[int] | None], str] | None = None
    _shows_page = True

    def __init__(self, **fields: Any) -> None:
        self.__dict__.update(fields)

    def rows_for(self, row: int, output: int | None = None) -> list[tuple[int, float]]:
        """The (training row, weight) pairs that speak most for a prediction, the heaviest first.

        Given an `output`, or for a regression, they are those that raise the score. A weight is the
        training row's part of that score, so it is negative for the first of two classes.
        """
        return self._influences(row, output, against=False)

    def rows_against(self, row: int, output: int | None = None) -> list[tuple[int, float]]:
        """As `rows_for`, for the other side."""
        return self._influences(row, output, against=True)

    def _influences(self, row: int, output: int | None, against: bool) -> list[tuple[int, float]]:
        if output is None:
            output, is_negative = self._telling_output(np.atleast_1d(self.scores[row]))
            against ^= is_negative
        training_rows, weights = (part[row, output].tolist() for part in self._sides[against])
        return [pair for pair in zip(training_rows, weights, strict=True) if pair[0] >= 0]

    def _telling_output(self, scores: _Numbers) -> tuple[int, bool]:
        """The output that speaks for the prediction, and whether it does so by being negative."""
        if not self._pairs:
            return int(np.argmax(scores)), False
        pairs = np.array(self._pairs)
        winner = np.bincount(np.where(scores >= 0, *pairs.T)).argmax()
        # Of the winner's pairs, the closest.
        output = int(np.argmin(np.where((pairs == winner).any(axis=1), abs(scores), np.inf)))
        return output, bool(pairs[output, 1] == winner)

    @property
    def shape(self) -> tuple[int, ...]:
        """That of `values`."""
        return self.values.shape

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        largest = self.standard_errors.max()
        accuracy = "exact" if self.exact else f"standard errors up to {largest:.2g}"
        return f"Explanation(shape={self.shape}, {accuracy}, against {self.background})"

    def to_html(
        self, path: str | PathLike[str] | None = None, *, rows: Iterable[int] | None = None
    ) -> str:
        """The model's self-contained page, which is also written to `path` if there is one.

        It says why for `rows`, which are places in `X`: by default the surest, the worst and the
        closest. It has the model's scores and calibration if `explain` was given `y`.
        """
        if self._page is None:
            raise ValueError("a copied or unpickled explanation has no page; call explain again")
        if rows is not None:
            count = len(self)
            rows = [_parameters.integer("a row", row, -count, count - 1) % count for row in rows]
        return _pages.written(self._page(rows), path)

    def _repr_html_(self) -> str | None:
        return _pages.framed(self.to_html()) if self._page and self._shows_page else None

    def to_shap(self) -> Any:
        """The same arrays as a `shap.Explanation`. It needs shap."""
        try:
            import shap
        except ImportError:
            raise ImportError("this needs shap; install it, or index `values` instead") from None
        return shap.Explanation(
            self.values,
            self.base_values,
            self.data,
            feature_names=self.feature_names,
            output_names=self.output_names if self.values.ndim == 3 else None,
        )

    def __getitem__(self, item: Any) -> Any:
        return self.to_shap()[item]

    # shap's plots take only instances of its own class, which is slow to import and may be absent.
    # So this is a proxy: once the caller has imported shap, `isinstance` sees that class too, and
    # what only it has is looked up there.

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return getattr(sys.modules.get("shap"), "Explanation", type(self))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or "shap" not in sys.modules:
            raise AttributeError(f"'Explanation' object has no attribute {name!r}")
        return getattr(self.to_shap(), name)

    def __dir__(self) -> list[str]:
        return [*dir(type(self)), *self.__dict__]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (), {k: v for k, v in self.__dict__.items() if k != "_page"}


def explain(
    model: Any,
    X: Any,
    background: Any = None,
    *,
    y: Any = None,
    raw: bool = False,
    permutations: int | None = None,
    influences: int = 5,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Explanation:
    """Each column's share of each row's score: its Shapley value.

    A row's values and the base value add up to `decision_function`, or for a regression to
    `predict`, or for `AutoClassifier` to the log-odds. They are exact for linear models, for `rbf`,
    `laplacian` and `chi2`, and for sums and products of those. The rest is exact with few columns,
    and otherwise sampled.

    Parameters
    ----------
    model : a fitted estimator of Mercer's, or a fitted search over one.
    X : the rows to explain, as for `predict`.
    background : rows like `X` that stand in for the columns that are left out, such as 50 typical
        ones. All are used. The default is 50 of the rows that the model keeps, or for a linear
        model that keeps none, the training means or zeros. The result says which.
    y : the rows' labels. They add scores and calibration to the page, and change no value.
    raw : explain the decision functions themselves: each pair of an SVM's classes instead of their
        votes, or the root or logarithm that `AutoRegressor` fitted.
    permutations : where values are sampled, the orders of the columns to try for each row. The
        default is 200, and there are at least 4 for each background row.
    influences : how many training rows `rows_for` and `rows_against` list.
    random_state : the seed. `None` is 0.
    n_jobs : threads, which never change the result. The default is the model's.
    """
    estimator = _estimator(model)
    fitted = estimator._fitted
    raw = _parameters.flag("raw", raw)
    raw |= getattr(estimator, "decision_function_shape", None) == "ovo"
    if permutations is not None:
        permutations = _parameters.integer("permutations", permutations, 1, 10**6)
    influences = min(_parameters.integer("influences", influences, 0), len(fitted.support))
    threads = _parameters.threads(estimator.n_jobs if n_jobs is None else n_jobs)
    # The caller's own function expects to run on the caller's thread.
    threads = threads if fitted.comparison is None else 1
    runtime = _native.Runtime(threads, seed=_parameters.seed(random_state))

    rows, count = estimator._new_rows(X, fitted.model, fitted.comparison)
    labels = None if y is None else _labels_of(y, estimator, count)
    own_kernel = _own_kernel(estimator, X)
    if background is not None:
        background = _background(estimator, background, as_matrix=own_kernel is not None)
    explained = rows if own_kernel is None else _rows.matrix(X)
    options = raw, permutations, influences
    native = _native.Explanation(fitted.model, explained, background, options, own_kernel, runtime)

    names, places, data = _columns_of(X, estimator, native.feature_names(), count)
    output_names = native.output_names()
    outputs = (len(output_names),) if len(output_names) > 1 else ()

    def by_column(flat: _Numbers | None) -> _Numbers:
        full = np.zeros((count, len(names), *outputs))
        if flat is not None:
            full[:, places] = flat.reshape(count, len(places), *outputs)
        return full

    def page(chosen: list[int] | None) -> str:
        read = [names[place] for place in places]
        return native.page(fitted.model, rows, labels, read, chosen, _native.Runtime(threads))

    # scikit-learn makes a pair's first class positive.
    sign = fitted.sign if raw else 1.0
    output_names, pairs = _outputs_of(estimator, output_names, is_by_pair=sign < 0)
    lists = count, len(output_names), influences
    sides = [native.influences(influences, against) for against in (sign < 0, sign > 0)]
    errors = native.standard_errors()
    return Explanation(
        values=by_column(sign * native.values()),
        base_values=sign * np.tile(native.base_values(), count).reshape(count, *outputs),
        scores=sign * native.scores().reshape(count, *outputs),
        data=data,
        feature_names=names,
        output_names=output_names,
        exact=errors is None,
        standard_errors=by_column(errors),
        background=native.background(),
        _sides=[(rows.reshape(lists), sign * weights.reshape(lists)) for rows, weights in sides],
        _pairs=pairs,
        _page=page,
        _shows_page=not fitted.model.is_multilabel(),
    )


def _background(estimator: Estimator, rows: Any, as_matrix: bool) -> Any:
    fitted = estimator._fitted
    try:
        native, _ = estimator._new_rows(rows, fitted.model, fitted.comparison)
        return _rows.borrow(_rows.matrix(rows)) if as_matrix else native
    except ValueError as error:
        raise ValueError(f"the background: {error}") from None


def _outputs_of(
    estimator: Estimator, names: list[str], is_by_pair: bool
) -> tuple[list[str], list[tuple[int, int]]]:
    """The library's `names` in terms of `classes_`, and any pairs, as `Explanation` has them."""
    if not hasattr(estimator, "classes_") or estimator._fitted.model.is_multilabel():
        return names, []
    classes = [str(name) for name in estimator.classes_]
    if is_by_pair:
        pairs = list(combinations(range(len(classes)), 2))
        return [f"{classes[a]} vs {classes[b]}" for a, b in pairs], pairs
    return (classes, []) if len(names) > 1 else (classes[-1:], [(1, 0)])


def _labels_of(y: Any, estimator: Estimator, count: int) -> _native.Labels:
    if estimator._fitted.model.is_multilabel():
        raise ValueError("y is for the page, and a multi-label model has none; leave it out")
    _, labels = _labels.classes(y) if hasattr(estimator, "classes_") else _labels.several_values(y)
    if len(y) != count:
        raise ValueError(f"there are {len(y)} labels for {count} rows")
    return labels


def _estimator(model: Any) -> Estimator:
    if hasattr(model, "param_grid") or hasattr(model, "best_estimator_"):
        if not hasattr(model, "best_estimator_"):
            raise NotFittedError("the search has no best estimator; fit it, with refit=True")
        model = model.best_estimator_
    if isinstance(model, Estimator):
        return model
    advice = ""
    if hasattr(model, "steps"):
        advice = "; explain its last step on transformed rows, or fit with prepare=True instead"
    raise TypeError(f"explain takes one of Mercer's estimators, not {type(model).__name__}{advice}")


def _own_kernel(estimator: Estimator, X: Any) -> tuple[Any, Any] | None:
    """The support vectors and a function of rows, if a callable kernel compares plain matrices."""
    comparison = estimator._fitted.comparison
    if comparison is None or estimator._encoder is not None:
        return None
    stored = comparison.objects.values
    for rows in (X, stored):
        is_matrix = isinstance(rows, np.ndarray) and _tables.holds_numbers(rows)
        if not (is_matrix and rows.size and rows.shape[1] > 1 and np.isfinite(rows).all()):
            return None

    def similarities(numbers: _Numbers) -> _Numbers:
        rows = numbers.reshape(-1, stored.shape[1])
        # A kernel on counts or bits may need its integers.
        if np.array_equal(typed := rows.astype(stored.dtype), rows):
            rows = typed
        block = compare(comparison.similarity, rows, stored, (len(rows), len(stored)))
        if not np.isfinite(block).all():
            raise ValueError("the kernel returned NaN or infinity")
        return block

    return _rows.matrix(stored), similarities


def _columns_of(
    X: Any, estimator: Estimator, read: list[str], count: int
) -> tuple[list[str], list[int], NDArray[Any]]:
    """The names of the columns of `X`, the places of those that were `read`, and the cells."""
    model, places = estimator._fitted.model, list(range(len(read)))
    if issparse(X) and X.shape[1] == len(read):
        return read, places, X.toarray()
    if not model.needs() and model.input() == "numbers" and _tables.holds_lists(X):
        return _rows.spread_names(estimator._list_lengths_) or read, places, _rows.matrix(X)
    reads = model.input() if len(read) == 1 else "columns"
    grid = _rows.grid(X.toarray() if issparse(X) else X, reads, bool(model.needs()))
    if grid is None:
        return read, places, _whole_rows(None if estimator._fitted.is_precomputed else X, count)
    if model.needs():
        places = model.layout().places(grid.names, grid.width)
    given = getattr(estimator, "feature_names_in_", ())
    names = grid.names or (list(given) if len(given) == grid.width else None)
    if names is None:
        known = dict(zip(places, read, strict=True))
        names = [known.get(place, f"column{place}") for place in range(grid.width)]
    return names, places, grid.cells()


def _whole_rows(X: Any, count: int) -> NDArray[Any]:
    """One cell for each string or series. Anything else has nothing to show."""
    cells = np.full((count, 1), None, object)
    if not (X is None or issparse(X) or _tables.is_frame(X)):
        for row, cell in enumerate(_cells.listed(X)):
            cells[row, 0] = cell
    return cells
