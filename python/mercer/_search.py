"""Filling a search's table of scores, through the native module's shared fits."""

import copy
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from . import _parameters
from ._base import Training
from ._callables import Objects
from ._estimator import Classifier, Estimator, Regressor
from ._native import Cells, Model, Runtime
from ._pairwise import ADDITIVE_CHI2

# The scorers that the library has, by scikit-learn's names.
_NATIVE = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "f1_micro": "f1_micro",
    "roc_auc": "roc_auc",
    "r2": "r2",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}
# Under a time limit, a pipeline's settings are finished a few at a time, and not fold by fold.
_SETTINGS_AT_ONCE = 8
# In bytes. All the fits share one budget, and an estimator's own is sized for one.
_LEAST_BUDGET = 2**30


class UnforeseenScores(Exception):
    """One scorer gave several scores, which a table has no room for."""


class ScoreTable:
    """Scores by setting, fold, side (test, then train) and scorer."""

    def __init__(self, settings: int, folds: int, scorers: int, with_train: bool) -> None:
        self.scores = np.full((settings, folds, 1 + bool(with_train), scorers), np.nan)
        self.fit_seconds, self.score_seconds = np.zeros((2, settings, folds))
        self.reached = np.zeros((settings, folds), bool)
        self.errors: dict[tuple[int, int], str] = {}
        self.doubts: dict[tuple[int, int], str] = {}
        self.deadline: float | None = None
        self.verbose = False
        self._started = time.monotonic()

    def record(
        self, cell: tuple[int, int], fit: float, score: float, found: Any, error: Any
    ) -> None:
        self.reached[cell] = True
        self.fit_seconds[cell], self.score_seconds[cell] = fit, score
        if error is None:
            self.scores[cell] = np.reshape(found, self.scores.shape[2:])
        else:
            self.errors[cell] = error

    @contextmanager
    def following(self, collect: Callable[[], None]) -> Iterator[None]:
        """Collects cells at the end, and if `verbose` every second too, with a line of progress."""
        ended = threading.Event()

        def follow() -> None:
            while not ended.wait(1.0):
                collect()
                self._show_progress()

        follower = threading.Thread(target=follow if self.verbose else None)
        follower.start()
        try:
            yield
        finally:
            ended.set()
            follower.join()
            collect()
            if self.verbose:
                self._show_progress()

    def _show_progress(self) -> None:
        done, total = int(self.reached.sum()), self.reached.size
        left = (time.monotonic() - self._started) * (total - done) / max(done, 1)
        ending = f", about {left:.0f} s left" if 0 < done < total else ""
        print(f"{done} of {total} fits{ending}", file=sys.stderr)

    def finished(self) -> NDArray[np.bool_]:
        """Whether each setting has been fitted on every fold."""
        done = self.reached.copy()
        for cell in self.errors:
            done[cell] = False
        return np.asarray(done.all(axis=1))


@dataclass
class Scoring:
    """What the caller asked for by name, and scikit-learn's scorer or dict of scorers."""

    asked: dict[str, Any]
    scorer: Any
    is_multiple: bool

    @staticmethod
    def takes(scoring: Any) -> bool:
        return scoring is None or callable(scoring) or isinstance(scoring, (str, list, tuple, dict))

    @property
    def names(self) -> list[str]:
        return list(self.asked)

    def native(self, estimator: Estimator) -> list[str] | None:
        """The library's metrics, if they give just what the scorers would."""
        classes = len(getattr(estimator, "classes_", ()))
        default = "accuracy" if classes else "r2"
        asked = [default if name is None else name for name in self.asked.values()]
        of_values = {"r2", "neg_root_mean_squared_error", "neg_mean_absolute_error"}
        suited = {"accuracy", "balanced_accuracy"} if classes else of_values
        suited |= {"roc_auc"} if classes == 2 else set()
        if "_indicators_" in vars(estimator):
            suited = {"accuracy", "f1_micro"}
        is_known = all(isinstance(name, str) and name in suited for name in asked)
        return [_NATIVE[name] for name in asked] if is_known else None

    def __call__(self, estimator: Any, X: Any, y: Any) -> list[float]:
        scorers = self.scorer.values() if self.is_multiple else [self.scorer]
        found = [scorer(estimator, X, y) for scorer in scorers]
        if isinstance(found[0], dict):
            raise UnforeseenScores
        return [float(score) for score in found]


def can_share(estimator: Any, settings: list[dict[str, Any]]) -> bool:
    if type(estimator) is Pipeline:
        return _can_share_last_step(estimator, settings)
    if not getattr(estimator, "_shares_fits", False):
        return False
    given = {name: getattr(estimator, name, "") for name in ("prepare", "kernel", "gamma")}
    if any(each.get("kernel") == ADDITIVE_CHI2 for each in (given, *settings)):
        return False
    if any(_differs_by_fold({**given, **each}) for each in settings or [{}]):
        return False
    # A subclass may have its own idea of fitting or scoring.
    is_ours = type(estimator).__module__.startswith("mercer.")
    return is_ours and isinstance(estimator, (Classifier, Regressor))


def _can_share_last_step(pipeline: Pipeline, settings: list[dict[str, Any]]) -> bool:
    step, last = pipeline.steps[-1]
    prefix = f"{step}__"
    sets_others = any(not name.startswith(prefix) for setting in settings for name in setting)
    if sets_others or not isinstance(last, Estimator):
        return False
    own = [{name.removeprefix(prefix): each[name] for name in each} for each in settings]
    kernels = [each.get("kernel", getattr(last, "kernel", None)) for each in own]
    # A fold's kernel values have a column for each of its own training rows only.
    if len(pipeline) > 1 and any(map(_parameters.is_precomputed, kernels)):
        return False
    return can_share(last, own)


def _differs_by_fold(parameters: dict[str, Any]) -> bool:
    """Whether Python, and not only the library, depends on a fold's own preparation."""
    gamma = parameters["gamma"]
    counts_features = gamma is None or (isinstance(gamma, str) and gamma == "auto")
    return bool(parameters["prepare"]) and (callable(parameters["kernel"]) or counts_features)


def _with_setting(estimator: Any, setting: dict[str, Any]) -> Any:
    """A clone would have a copy of a callable kernel, and so share no values with the others."""
    cloned = clone(estimator)
    for name, value in estimator.get_params().items():
        is_own_kernel = name.rpartition("__")[2] == "kernel" and callable(value)
        if is_own_kernel and not any(key.startswith(f"{name}__") for key in setting):
            cloned.set_params(**{name: value})
    return cloned.set_params(**setting)


def fill(
    table: ScoreTable,
    estimator: Any,
    settings: list[dict[str, Any]],
    data: tuple[Any, Any],
    splits: list[Any],
    scoring: Scoring,
    n_jobs: int | None,
) -> None:
    X, y = data[0], data[1].tocsr() if issparse(data[1]) else np.asarray(data[1])
    numbers = np.arange(y.shape[0], dtype=np.uintp)
    splits = [tuple(numbers[side] for side in split) for split in splits]
    estimators = [_with_setting(estimator, setting) for setting in settings]
    is_pipeline = type(estimator) is Pipeline
    if is_pipeline:
        estimators = [pipeline[-1] for pipeline in estimators]
    if not is_pipeline or len(estimator) == 1:
        _Fits(table, (X, y), dict(enumerate(splits)), scoring, n_jobs).run(estimators)
        return
    fits, rows = [], Objects(X)
    for fold, (train, test) in enumerate(splits):
        front = clone(estimator[:-1])
        seen = Objects(front.fit_transform(rows.take(train), y[train]))
        both = seen.followed_by(Objects(front.transform(rows.take(test)))).values
        places = np.arange(len(train) + len(test), dtype=np.uintp)
        split = {fold: (places[: len(train)], places[len(train) :])}
        fits.append(_Fits(table, (both, y[np.concatenate([train, test])]), split, scoring, n_jobs))
    batch = len(estimators) if table.deadline is None else _SETTINGS_AT_ONCE
    for first in range(0, len(estimators), batch):
        for fit in fits:
            fit.run(estimators[first : first + batch], first)


def _group_of(estimator: Any, place: int) -> tuple[Any, str]:
    """Settings for which this is equal have the same rows, labels, runtime and way of scoring."""
    names = ("class_weight", "random_state", "cache_size", "break_ties")
    shared = [getattr(estimator, name, None) for name in names]
    if getattr(estimator, "kernel_params", None):
        # They are bound to the kernel with the rows, and may be any objects.
        shared.append(place)
    if estimator.prepare:
        # The kernel says how each column is read.
        shared += [estimator.prepare, getattr(estimator, "kernel", None)]
    return _parameters.reads(estimator), repr(shared)


@dataclass
class _Fits:
    """Fits on one set of rows."""

    table: ScoreTable
    data: tuple[Any, NDArray[Any]]
    splits: dict[int, Any]
    scoring: Scoring
    n_jobs: int | None

    def run(self, estimators: list[Any], first: int = 0) -> None:
        groups: dict[Any, dict[int, Any]] = {}
        for place, estimator in enumerate(estimators, first):
            try:
                groups.setdefault(_group_of(estimator, place), {})[place] = estimator
            except ValueError as error:
                self._fail(place, error)
        X, y = self.data
        for group in groups.values():
            leader = next(iter(group.values()))
            try:
                training = leader._training_rows(X)
                labels = leader._training_labels(y, None, training.shape[0])
            except ValueError as error:
                for place in group:
                    self._fail(place, error)
                continue
            self._run_group(group, training, labels)

    def _fail(self, place: int, error: Exception) -> None:
        for fold in self.splits:
            self.table.record((place, fold), 0.0, 0.0, None, str(error))

    def _run_group(self, group: dict[int, Any], training: Training, labels: Any) -> None:
        leader = next(iter(group.values()))
        learned = {name: value for name, value in vars(leader).items() if name.endswith("_")}
        learners = {}
        for place, estimator in group.items():
            vars(estimator).update(learned)
            try:
                learners[place] = estimator._learner()
            except ValueError as error:
                self._fail(place, error)
        places, folds = list(learners), list(self.splits)
        is_plain = self.table.scores.shape[2] == 1 and not getattr(leader, "break_ties", False)

        def score(setting: int, fold: int, model: Model) -> list[float]:
            return self._score(group[places[setting]], model, training, self.splits[folds[fold]])

        cells = Cells()
        scoring = (self.scoring.native(leader) if is_plain else None) or score
        deadline = self.table.deadline
        runtime = Runtime(
            _parameters.threads(leader.n_jobs if self.n_jobs is None else self.n_jobs),
            max(leader._budget(), _LEAST_BUDGET),
            None if deadline is None else max(deadline - time.monotonic(), 0.0),
            _parameters.seed(getattr(leader, "random_state", None)),
        )

        def collect() -> None:
            for setting, fold, fit, scored, found, cause, doubt in cells.take():
                cell = places[setting], folds[fold]
                self.table.record(cell, fit, scored, found, cause)
                if doubt is not None:
                    self.table.doubts[cell] = doubt

        with self.table.following(collect):
            splits = list(self.splits.values())
            cells.run(list(learners.values()), training.rows, labels, splits, scoring, runtime)

    def _score(self, unfitted: Any, model: Model, training: Training, split: Any) -> list[float]:
        estimator = copy.copy(unfitted)
        estimator.n_jobs = 1
        estimator._adopt(model, training)
        X, y = self.data
        rows = Objects(X)
        scores: list[float] = []
        for side in split[::-1][: self.table.scores.shape[2]]:
            try:
                scores += self.scoring(estimator, rows.take(side), y[side])
            except ValueError as error:
                warnings.warn(f"scoring failed, so the score is NaN: {error}", stacklevel=1)
                scores += [np.nan] * len(self.scoring.names)
        return scores
