"""The other kernel SVMs beside the peers, and the cost of probabilities and of small calls."""

import timeit
from dataclasses import dataclass, field, replace
from typing import Any

import data
import mercer
import numpy as np
import sklearn.svm
from cases import SPEED, TOLERANCE, Case
from table import Ratio, Row
from timing import LIBSVM, MERCER, Contender, fastest, find_peers, race


@dataclass(frozen=True)
class Problem:
    name: str
    source: str
    estimator: str
    parameters: dict[str, Any] = field(default_factory=dict)


FAMILY = [
    Problem("svr", "cadata", "SVR", {"C": 10, "gamma": 1, "epsilon": 0.1}),
    Problem("nu-svr", "cadata", "NuSVR", {"C": 10, "gamma": 1, "nu": 0.5}),
    Problem("nu-svc", "ijcnn1", "NuSVC", {"gamma": 2, "nu": 0.1}),
    Problem("one-class", "ijcnn1", "OneClassSVM", {"gamma": 2, "nu": 0.1}),
]
SCORES = [
    FAMILY[0],
    Problem("ijcnn1", "ijcnn1", "SVC", {"C": 32, "gamma": 2}),
    Problem("rt-polarity", "embedded-rt-polarity", "SVC", {"gamma": 1}),
    Problem("normal-8000x100", "normal-8000x100", "SVC", {"C": 10, "gamma": 0.01}),
    Problem("svr-3000x2000", "normal-3000x2000", "SVR", {"gamma": 0.0005}),
]
PROBABILITIES = SPEED
SMALL = [Problem(name, "heart", name) for name in ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM")]


def measure(problem: Problem, repeats: int, with_peers: bool) -> Row:
    rows = data.load(problem.source)
    ours = Contender(MERCER, getattr(mercer, problem.estimator))
    peers = find_peers(problem.estimator) if with_peers else []
    race(ours, peers, rows, {**problem.parameters, "tol": TOLERANCE, "cache_size": 2000}, repeats)

    row: Row = {"Learner": problem.name, "Set": problem.source}
    row["Fit (s)"] = f"{ours.seconds['fit']:.3f}"
    row["Score"] = _score(problem, ours.predictions, rows.test_labels)
    if peers:
        peer, libsvm = fastest(peers, "fit"), next(peer for peer in peers if peer.name == LIBSVM)
        row["LIBSVM's score"] = _score(problem, libsvm.predictions, rows.test_labels)
        row["Fastest peer's fit (s)"] = f"{peer.seconds['fit']:.3f} {peer.name}"
        row["Fit ratio"] = Ratio(peer.seconds["fit"] / ours.seconds["fit"])
    return row


def _score(problem: Problem, predicted: Any, labels: Any) -> str:
    if problem.estimator == "OneClassSVM":
        return f"{np.mean(predicted > 0):.5f} inliers"
    if problem.estimator.endswith("SVR"):
        return f"R² {1 - np.mean((predicted - labels) ** 2) / np.var(labels):.5f}"
    return f"{np.mean(predicted == labels):.5f}"


def measure_scores(problem: Problem, repeats: int, with_peers: bool) -> Row:
    """Decision values or estimates, beside oneDAL's in float32."""
    rows = data.load(problem.source)
    method = "predict" if problem.estimator == "SVR" else "decision_function"
    ours = Contender(MERCER, getattr(mercer, problem.estimator), method=method)
    peers = [replace(peer, method=method) for peer in find_peers(problem.estimator)[-1:]]
    race(ours, peers[:with_peers], rows, problem.parameters, repeats)
    row: Row = {"Case": problem.name, "Mercer (s)": f"{ours.seconds[method]:.4f}"}
    if with_peers:
        row["Ratio"] = Ratio(peers[0].seconds[method] / ours.seconds[method])
    return row


def measure_probabilities(case: Case, repeats: int, with_peers: bool) -> Row:
    """Mercer against itself, so `with_peers` makes no difference."""
    rows = case.load()
    plain, calibrated = Contender("plain", mercer.SVC), Contender("calibrated", mercer.SVC)
    for _ in range(repeats):
        plain.run(rows, case.parameters())
        calibrated.run(rows, {**case.parameters(), "probability": True})
    return {
        "Set": case.name,
        "Plain fit (s)": f"{plain.seconds['fit']:.3f}",
        "With probabilities (s)": f"{calibrated.seconds['fit']:.3f}",
        "Plain fits": Ratio(calibrated.seconds["fit"] / plain.seconds["fit"]),
    }


def measure_small(problem: Problem, repeats: int, with_peers: bool) -> Row:
    """A fit on 200 rows and a prediction of one, with default parameters."""
    rows, labels = data.load_training(problem.source, 200)
    row: Row = {"Estimator": problem.name}
    for name, module in [("Mercer", mercer), ("scikit-learn", sklearn.svm)][: 1 + with_peers]:
        fit, predict = _small_seconds(getattr(module, problem.estimator)(), rows, labels, repeats)
        row[f"{name}'s fit (µs)"] = f"{1e6 * fit:.0f}"
        row[f"{name}'s prediction (µs)"] = f"{1e6 * predict:.0f}"
    return row


def _small_seconds(model: Any, rows: Any, labels: Any, repeats: int) -> list[float]:
    steps = (lambda: model.fit(rows, labels), lambda: model.predict(rows[:1]))
    return [min(timeit.repeat(step, number=1, repeat=20 * repeats)) for step in steps]
