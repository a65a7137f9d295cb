"""`AutoClassifier` and `AutoRegressor` beside gradient boosting. A figure is a mean over seeds."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import boosting
import data
import mercer
import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score
from table import Row, Seconds, Share
from timing import MERCER, SETTLE_SECONDS, timed

CATBOOST = "CatBoost"
PEERS = {
    "HistGradientBoosting": boosting.Histogram,
    "Tuned LightGBM": boosting.TunedLightGbm,
    CATBOOST: boosting.CatBoost,
}
_CLASSES = (
    "bank credit income employee juice diabetes telescope electrical_grid nba wine ctg satellite "
    "titanic flights"
)
_QUANTITIES = "diamond insurance house concrete energy bike traffic parkinsons cadata"


@dataclass(frozen=True)
class Case:
    name: str
    classifies: bool = True
    rows: int | None = None
    test_rows: int | None = None
    peers: tuple[str, ...] = (CATBOOST,)


_TASKS = {name: name in _CLASSES.split() for name in f"{_CLASSES} {_QUANTITIES}".split()}
SMALL = [Case(name, classifies, 2500, 3000, tuple(PEERS)) for name, classifies in _TASKS.items()]
FULL = [Case(name, classifies) for name, classifies in _TASKS.items()]
FLIGHTS = [Case("flights-100k", rows=100_000), Case("flights-250k")]
BEYOND = [Case("reviews"), Case("amp-peptides"), Case("rt-polarity")]


def _auto(classifies: bool, seed: int) -> Any:
    return (mercer.AutoClassifier if classifies else mercer.AutoRegressor)(random_state=seed)


def _results(make: Any, split: data.Data, classifies: bool, seeds: int) -> dict[str, float]:
    runs = []
    for seed in range(seeds):
        model = make(classifies, seed)
        seconds, _ = timed(model.fit, split.train, split.train_labels, pause=SETTLE_SECONDS)
        run, truth = {"seconds": seconds}, split.test_labels
        if classifies:
            probabilities = model.predict_proba(split.test)
            run["error"] = np.mean(model.classes_[probabilities.argmax(axis=1)] != truth)
            run["log loss"] = log_loss(truth, probabilities, labels=model.classes_)
            if len(model.classes_) == 2:
                run["auc"] = roc_auc_score(truth, probabilities[:, 1])
        else:
            run["error"] = np.sqrt(np.mean((model.predict(split.test) - truth) ** 2))
        runs.append(run)
    return dict(pd.DataFrame(runs).mean())


def measure_table(case: Case, repeats: int, with_peers: bool) -> Row:
    split = data.load_table(f"tables/{case.name}", case.rows, case.test_rows)
    results = partial(_results, split=split, classifies=case.classifies, seeds=repeats)
    ours = results(_auto)
    peers = {name: results(PEERS[name]) for name in case.peers if with_peers}
    row: Row = {"Table": case.name, "Rows": f"{len(split.train):,}"}
    row["Error or RMSE"] = f"{ours['error']:.4g}"
    row |= {f"÷ {name}'s": Share(ours["error"] / own["error"]) for name, own in peers.items()}
    if peers and case.classifies:
        row["Log loss ÷ CatBoost's"] = Share(ours["log loss"] / peers[CATBOOST]["log loss"])
    everyone = {MERCER: ours, **peers}
    return row | {f"{name} (s)": Seconds(own["seconds"]) for name, own in everyone.items()}


def measure_flights(case: Case, repeats: int, with_peers: bool) -> Row:
    split = data.load("flights", case.rows)
    split = data.Data(
        pd.DataFrame(split.train), split.train_labels, pd.DataFrame(split.test), split.test_labels
    )
    row: Row = {"Rows": f"{len(split.train):,}"}
    for name, make in [(MERCER, _auto), ("LightGBM", boosting.LightGbm)][: 1 + with_peers]:
        own = _results(make, split, True, repeats)
        row[f"{name}'s accuracy"] = f"{1 - own['error']:.4f}"
        row[f"{name} (s)"] = f"{own['seconds']:.1f}"
    return row


def measure_beyond(case: Case, repeats: int, with_peers: bool) -> Row:
    loaders = {"reviews": data.load_table, "amp-peptides": data.load_sequences}
    own = _results(_auto, loaders.get(case.name, data.load_embeddings)(case.name), True, repeats)
    figures = {"Accuracy": f"{1 - own['error']:.4f}", "AUC": f"{own['auc']:.4f}"}
    return {"Set": case.name, **figures, "Fit (s)": f"{own['seconds']:.1f}"}
