"""`LinearSVC` beside scikit-learn's, on sparse rows at C = 1, with the objectives reached."""

from typing import Any

import data
import mercer
import numpy as np
import sklearn.svm
from family import Problem
from table import Ratio, Row
from timing import MERCER, Contender, race

LINEAR = [
    Problem(f"{source}-{loss}", source, "LinearSVC", {"loss": loss})
    for source in ("a9a", "reuters-r8", "flights")
    for loss in ("squared_hinge", "hinge")
]


def measure(problem: Problem, repeats: int, with_peers: bool) -> Row:
    rows, loss = data.load(problem.source, sparse=True), problem.parameters["loss"]
    ours = Contender(MERCER, mercer.LinearSVC)
    peers = [Contender("scikit-learn", sklearn.svm.LinearSVC)] if with_peers else []
    race(ours, peers, rows, problem.parameters, repeats)

    row: Row = {"Set": problem.source, "Loss": loss}
    for contender in [ours, *peers]:
        row[f"{contender.name}'s fit (s)"] = f"{contender.seconds['fit']:.3f}"
        row[f"{contender.name}'s objective"] = f"{_objective(contender.model, rows, loss):.10g}"
    for peer in peers:
        row["Fit ratio"] = Ratio(peer.seconds["fit"] / ours.seconds["fit"])
    return row


def _objective(model: Any, rows: data.Data, loss: str) -> float:
    """Summed over the classes. Both libraries penalise the intercept too."""
    positives = model.classes_[-len(model.intercept_) :]
    signs = np.where(rows.train_labels[:, None] == positives, 1, -1)
    shortfalls = np.maximum(1 - signs * (rows.train @ model.coef_.T + model.intercept_), 0)
    penalty = (np.sum(model.coef_**2) + np.sum(model.intercept_**2)) / 2
    return float(penalty + np.sum(shortfalls ** (2 if loss == "squared_hinge" else 1)))
