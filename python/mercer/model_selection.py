"""A grid search that shares its work between settings and folds."""

import time
from collections import defaultdict
from typing import Any

import numpy as np
import sklearn.model_selection
from scipy.stats import rankdata
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.model_selection import ParameterGrid, check_cv

from . import _messages, _parameters
from ._onnx.registration import known_to_skl2onnx
from ._search import ScoreTable, Scoring, UnforeseenScores, can_share, fill

__all__ = ["GridSearchCV"]


@known_to_skl2onnx
class GridSearchCV(sklearn.model_selection.GridSearchCV):
    """scikit-learn's `GridSearchCV`, many times faster on Mercer's estimators.

    Settings and folds share kernel values, and an SVM starts each `C` from the last solution. That
    holds for a pipeline too, whose other steps are fitted once in each fold if the grid sets only
    the last. Any other estimator, and a fit with sample weights, goes to scikit-learn's own search.

    `n_jobs` is the number of threads, by default one for each core. After `time_limit` seconds, or
    Ctrl-C, the search warns and keeps the best of the settings that it has finished; the others'
    scores are NaN. `verbose` shows the progress, and the time left.
    """

    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        *,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: Any = "2*n_jobs",
        error_score: Any = np.nan,
        return_train_score: bool = False,
        time_limit: float | None = None,
    ) -> None:
        super().__init__(
            estimator,
            param_grid,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.time_limit = time_limit

    def fit(self, X: Any, y: Any = None, **params: Any) -> "GridSearchCV":
        """Runs the search. `groups` goes to the splitter."""
        settings = list(ParameterGrid(self.param_grid))
        if not settings:
            raise ValueError("param_grid is empty, so there is nothing to search")
        is_plain = y is not None and set(params) <= {"groups"} and Scoring.takes(self.scoring)
        if not (is_plain and can_share(self.estimator, settings)):
            return self._fit_unshared(X, y, params)

        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        splits = list(splitter.split(X, y, params.get("groups")))
        scoring = self._scoring()
        table = ScoreTable(len(settings), len(splits), len(scoring.names), self.return_train_score)
        seconds = _parameters.seconds(self.time_limit)
        table.deadline = None if seconds is None else time.monotonic() + seconds
        table.verbose = self.verbose > 0
        try:
            self._fill(table, settings, (X, y), splits, scoring)
        except UnforeseenScores:
            return self._fit_unshared(X, y, params)
        except KeyboardInterrupt:
            if not table.finished().any():
                raise
        self._settle_failures(table)
        self.scorer_, self.multimetric_ = scoring.scorer, scoring.is_multiple
        self.n_splits_, self.cv_results_ = len(splits), _results(settings, scoring.names, table)
        self._choose(X, y)
        return self

    def _fit_unshared(self, X: Any, y: Any, params: dict[str, Any]) -> "GridSearchCV":
        if self.time_limit is not None:
            _messages.warn("this search goes to scikit-learn's own, which ignores time_limit")
        super().fit(X, y, **params)
        return self

    def _fill(
        self, table: ScoreTable, settings: Any, data: Any, splits: Any, scoring: Scoring
    ) -> None:
        fill(table, self.estimator, settings, data, splits, scoring, self.n_jobs)

    def _scoring(self) -> Scoring:
        named = self.scoring
        if isinstance(named, (list, tuple)):
            named = {name: name for name in named}
        if not isinstance(named, dict):
            return Scoring({"score": named}, check_scoring(self.estimator, named), False)
        if not (self.refit is False or callable(self.refit) or self.refit in named):
            raise ValueError(f"with several scorers, refit must be False or one of {list(named)}")
        scorers = {name: check_scoring(self.estimator, each) for name, each in named.items()}
        return Scoring(named, scorers, True)

    def _settle_failures(self, table: ScoreTable) -> None:
        causes = sorted(set(table.errors.values()))
        if causes and self.error_score == "raise":
            raise ValueError(causes[0])
        if len(table.errors) == table.fit_seconds.size:
            raise ValueError(f"all the {len(table.errors)} fits failed: {'; '.join(causes[:3])}")
        if not table.finished().any():
            raise ValueError("the search ended before any setting had been through every fold")
        for cell in table.errors:
            table.scores[cell] = self.error_score
        if causes:
            message = f"{len(table.errors)} fits failed, and score {self.error_score}: "
            _messages.warn(message + "; ".join(causes[:3]), FitFailedWarning)
        if table.doubts:
            message = f"the scores of {len(table.doubts)} fits are in doubt; in the first, "
            first = table.doubts[min(table.doubts)]
            _messages.warn(message + first, ConvergenceWarning)
        if unreached := int((~table.reached.all(axis=1)).sum()):
            message = f"the search was cut short, with {unreached} settings unfinished"
            _messages.warn(f"{message}; it keeps the best so far")

    def _choose(self, X: Any, y: Any) -> None:
        if self.multimetric_ and not self.refit:
            return
        if callable(self.refit):
            self.best_index_ = self.refit(self.cv_results_)
        else:
            name = self.refit if self.multimetric_ else "score"
            self.best_index_ = self.cv_results_[f"rank_test_{name}"].argmin()
            self.best_score_ = self.cv_results_[f"mean_test_{name}"][self.best_index_]
        self.best_params_ = self.cv_results_["params"][self.best_index_]
        if self.refit:
            started = time.perf_counter()
            best = clone(self.estimator).set_params(**clone(self.best_params_, safe=False))
            self.best_estimator_ = best.fit(X, y)
            self.refit_time_ = time.perf_counter() - started
            if hasattr(best, "feature_names_in_"):
                self.feature_names_in_ = best.feature_names_in_


def _results(settings: list[dict[str, Any]], names: list[str], table: ScoreTable) -> dict[str, Any]:
    results: dict[str, Any] = {}
    for step, seconds in (("fit", table.fit_seconds), ("score", table.score_seconds)):
        results[f"mean_{step}_time"], results[f"std_{step}_time"] = seconds.mean(1), seconds.std(1)
    columns: dict[str, dict[int, Any]] = defaultdict(dict)
    for place, setting in enumerate(settings):
        for name, value in setting.items():
            columns[name][place] = value
    for name, values in columns.items():
        is_numeric = all(isinstance(value, (int, float, np.number)) for value in values.values())
        dtype = np.array(list(values.values())).dtype if is_numeric else object
        results[f"param_{name}"] = np.ma.MaskedArray(np.empty(len(settings), dtype), mask=True)
        for place, value in values.items():
            results[f"param_{name}"][place] = value
    results["params"] = settings
    for place, name in enumerate(names):
        for side, part in enumerate(["test", "train"][: table.scores.shape[2]]):
            scores = table.scores[:, :, side, place]
            results.update({f"split{at}_{part}_{name}": fold for at, fold in enumerate(scores.T)})
            results[f"mean_{part}_{name}"] = means = scores.mean(axis=1)
            results[f"std_{part}_{name}"] = scores.std(axis=1)
            if part == "test":
                ranks = rankdata(-np.nan_to_num(means, nan=-np.inf), method="min")
                results[f"rank_test_{name}"] = ranks.astype(np.int32)
    return results
