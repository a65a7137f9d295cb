"""A grid search whose settings are spread over the workers."""

import time
from collections import defaultdict
from functools import partial
from typing import Any

import distributed
import joblib
from dask import is_dask_collection

from .. import model_selection
from .._onnx.registration import known_to_skl2onnx
from .._search import ScoreTable, Scoring, fill
from ._cluster import current_client, release, send

_KERNEL_PARAMETERS = ("kernel", "gamma", "degree", "coef0")


@known_to_skl2onnx
class GridSearchCV(model_selection.GridSearchCV):
    """`mercer.GridSearchCV` on the current client's workers, for data that fits on each of them.

    Settings with the same kernel make one task, in which they share kernel values as on one
    machine. A task takes one thread, whatever `n_jobs` is. The best setting is refitted here.
    """

    def fit(self, X: Any, y: Any = None, **params: Any) -> "GridSearchCV":
        """Runs the search. `groups` goes to the splitter."""
        if is_dask_collection(X) or is_dask_collection(y):
            raise TypeError("each worker of a search needs all the rows; call compute() on X and y")
        # For what goes to scikit-learn's own search.
        with joblib.parallel_backend("dask", client=current_client()):
            super().fit(X, y, **params)
        return self

    def _fill(
        self, table: ScoreTable, settings: Any, data: Any, splits: Any, scoring: Scoring
    ) -> None:
        client = current_client()
        # Machines share only the wall clock.
        end = None if table.deadline is None else time.time() + table.deadline - time.monotonic()
        sent, groups = send(client, (data, splits)), {}
        for places in _by_kernel(settings):
            own = [settings[place] for place in places]
            task = partial(_fill_group, self.estimator, own, scoring, self.return_train_score, end)
            groups[client.submit(task, sent, pure=False)] = places
        try:
            for future in distributed.as_completed(groups):
                part, places = future.result(), groups[future]
                for name in ("scores", "fit_seconds", "score_seconds", "reached"):
                    getattr(table, name)[places] = getattr(part, name)
                for notes, own_notes in ((table.errors, part.errors), (table.doubts, part.doubts)):
                    for (at, fold), note in own_notes.items():
                        notes[places[at], fold] = note
        finally:
            release([*groups, sent])


def _by_kernel(settings: list[dict[str, Any]]) -> list[list[int]]:
    groups = defaultdict(list)
    for place, setting in enumerate(settings):
        names = [name for name in sorted(setting) if name.split("__")[-1] in _KERNEL_PARAMETERS]
        groups[repr([(name, setting[name]) for name in names])].append(place)
    return list(groups.values())


def _fill_group(
    estimator: Any, settings: Any, scoring: Scoring, with_train: bool, end: float | None, sent: Any
) -> ScoreTable:
    data, splits = sent
    table = ScoreTable(len(settings), len(splits), len(scoring.names), with_train)
    table.deadline = None if end is None else time.monotonic() + end - time.time()
    fill(table, estimator, settings, data, splits, scoring, 1)
    return table
