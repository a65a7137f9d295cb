"""Estimators that learn the similarity as well as the model, with no setting."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from . import _messages, _parameters, _preparation, _tables
from ._base import Training
from ._estimator import Estimator, ProbabilityClassifier, Regressor
from ._native import fit_auto
from ._preparation import Preparation

__all__ = ["AutoClassifier", "AutoRegressor"]

_Self = TypeVar("_Self", bound="_Auto")


class _Auto(Estimator):
    _learner_name = "auto"
    _shares_fits = False
    metric: str | None

    def fit(self: _Self, X: Any, y: Any = None, sample_weight: Any = None) -> _Self:
        """Chooses and trains a model. After Ctrl-C, it keeps the best one so far and warns."""
        self._forget()
        metric, runtime = _parameters.metric(self.metric), self._training_runtime()
        training = self._training_rows(X)
        labels = self._training_labels(y, sample_weight, training.shape[0])
        with _messages.remedies_for_python():
            model = fit_auto(training.rows, labels, metric, runtime)
        self._keep(model, training)
        for name, treatment in model.left_out():
            _messages.warn(
                f"column {name!r} is {treatment}; to confirm that, give "
                f"Preparation(ignore=[{name!r}]), or to learn from it, categorical=[{name!r}]"
            )
        return self

    @property
    def estimate_(self) -> float:
        """The score to expect on new rows, by `metric_`. It comes from rows that were held out."""
        return float(self._selection["score"])

    @property
    def constant_guess_(self) -> float:
        """The score of the best guess that is the same for every row."""
        return float(self._selection["constant_guess"])

    @property
    def metric_(self) -> str:
        """What `estimate_` and `constant_guess_` measure."""
        return str(self._selection["metric"])

    @property
    def candidates_(self) -> list[tuple[str, float]]:
        """Each candidate and its score by `criterion_`, the chosen one first."""
        return list(self._selection["candidates"])

    @property
    def criterion_(self) -> str:
        """The metric that the candidates were ranked by."""
        return str(self._selection["criterion"])

    @property
    def kernel_(self) -> str:
        """The similarity that was learned or chosen, as an expression on the prepared rows."""
        return self._fitted.model.kernel()

    @property
    def column_weights_(self) -> dict[str, float]:
        """How much each column bears on the similarity, the heaviest first. They add up to 1."""
        weights = self._fitted.model.column_weights()
        if not weights:
            raise AttributeError(f"the chosen kernel, {self.kernel_}, has no column weights")
        return dict(weights)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """The same weights in the order of the columns of `X`, with 0 for any that is left out."""
        weights, names = self.column_weights_, getattr(self, "feature_names_in_", None)
        if names is None:
            by_place = [f"column{place}" for place in range(self.n_features_in_)]
            names = self._fitted.model.layout().names() or by_place
        return np.array([weights.get(name, 0.0) for name in names])

    @property
    def _selection(self) -> dict[str, Any]:
        selection = self._fitted.model.selection()
        assert selection is not None
        return selection

    def _training_rows(self, X: Any) -> Training:
        preparation = _preparation.of(self.prepare)
        if preparation is None or preparation.scale != "auto":
            expected = 'True, or a Preparation whose scale is "auto"'
            raise _parameters.invalid("prepare", self.prepare, expected)
        if (grid := _tables.Grid.of(X)) is not None:
            return self._prepared_table(grid, preparation, None)
        _preparation.refuse_options(preparation, "sparse" if issparse(X) else "no table")
        if _holds_sequences(X):
            table, count = _tables.from_list(X)
            if not (_tables.holds_lists(X) and table.holds_vectors()):
                return Training(table, (count,))
        return Training.of_matrix(self._training_matrix(X))

    def _recall(self, parameters: dict[str, Any]) -> None:
        # The scaling that the model has was chosen, not asked for.
        preparation = replace(parameters["prepare"] or Preparation(), scale="auto")
        super()._recall({**parameters, "prepare": preparation})


def _holds_sequences(X: Any) -> bool:
    """Whether `X`, which is no grid, is a collection of strings or of series."""
    is_listed = isinstance(X, (list, tuple)) or len(getattr(X, "shape", ())) in (1, 3)
    if issparse(X) or not (is_listed or hasattr(X, "to_pylist")):
        return False
    cells = X.to_pylist() if hasattr(X, "to_pylist") else X
    return any(hasattr(cell, "__len__") for cell in cells)


class AutoClassifier(_Auto, ProbabilityClassifier):
    """A classifier that learns its own similarity, and gives calibrated probabilities.

    `X` is a raw table, a matrix that may have NaN, a sparse matrix, strings or series. A table gets
    a warp for each number, a weight for each category and a share for each column of text. For
    other rows, it chooses among the kernels and learners that suit them.

    Parameters
    ----------
    metric : what to choose by and report: "accuracy", "balanced-accuracy", "f1", "auc" or
        "log-loss". By default it reports accuracy.
    time_limit : seconds after which it keeps the best model so far, and warns.
    class_weight : "balanced" or a dict. It shifts the predicted class.
    cache_size : the memory budget, in MiB.
    random_state : the seed. `None` is 0.
    n_jobs : threads, which never change the result.
    prepare : a `Preparation`, to say which columns to ignore, and so on.
    """

    def __init__(
        self,
        *,
        metric: str | None = None,
        time_limit: float | None = None,
        class_weight: Any = None,
        cache_size: float = 1024,
        random_state: Any = None,
        n_jobs: int | None = None,
        prepare: bool | Preparation = True,
    ) -> None:
        self.metric = metric
        self.time_limit = time_limit
        self.class_weight = class_weight
        self.cache_size = cache_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.prepare = prepare

    def _gives_probabilities(self) -> bool:
        return True


class AutoRegressor(_Auto, Regressor):
    """A regressor that learns its own similarity, and gives intervals.

    `X` and the parameters are as in `AutoClassifier`. `metric` is "r2", "rmse" or "mae", and by
    default it reports R².
    """

    def __init__(
        self,
        *,
        metric: str | None = None,
        time_limit: float | None = None,
        cache_size: float = 1024,
        random_state: Any = None,
        n_jobs: int | None = None,
        prepare: bool | Preparation = True,
    ) -> None:
        self.metric = metric
        self.time_limit = time_limit
        self.cache_size = cache_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.prepare = prepare
