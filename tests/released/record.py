"""Records a release: its interface, and its pickles and files with their answers.

Run it once, with the released package installed: python -m released.record (from `tests/`).
A record is never replaced.
"""

import json
import lzma
import pickle
import tempfile
from pathlib import Path

import mercer as m
import numpy as np
from scipy.sparse import csr_matrix

from . import behaviour, interface

RANDOM = np.random.default_rng(0)
CLASSES = np.arange(36) % 3
NAMES = np.array(["low", "mid", "top"])[CLASSES]
X = (RANDOM.normal(size=(36, 3)) + 1.5 * np.eye(3)[CLASSES]).round(2)
VALUES = np.sin(X[:, 0]) + X[:, 1]
WORDS = ["".join(RANDOM.choice([*"ACDE", "KLM"[at]], RANDOM.integers(4, 9))) for at in CLASSES]
SERIES = [row[: 2 + at % 2] for at, row in enumerate(X)]
TABLE = {"size": X[:, 0], "age": X[:, 1], "name": WORDS}
FEW = {"n_landmarks": 8, "random_state": 0}
SMALL = {"n_components": 6, "random_state": 0}

CASES = {
    "svc": (m.SVC(C=2, class_weight={"low": 2.0}), X, NAMES),
    "svc-probability": (m.SVC(probability=True, random_state=0), X, CLASSES),
    "svc-weighted-probability": (
        m.SVC(probability=True, class_weight={True: 3.0}, random_state=0),
        X,
        CLASSES == 0,
    ),
    "svc-against-rest": (m.SVC(kernel="rbf + linear", multi_class="ovr"), X, CLASSES),
    "svc-sparse": (m.SVC(kernel="linear"), csr_matrix(X), CLASSES),
    "svc-precomputed": (m.SVC(kernel="precomputed"), X @ X.T, CLASSES),
    "svc-strings": (m.SVC(kernel="spectrum(k=2)"), WORDS, NAMES),
    "svc-alignment": (m.SVC(kernel="normalize(smith_waterman)"), WORDS, NAMES),
    "svc-columns": (m.SVC(kernel="rbf[size, age] + spectrum(k=1)[name]"), TABLE, NAMES),
    "svc-callable": (m.SVC(kernel=behaviour.shared_letters), WORDS, NAMES),
    "nu-svc": (m.NuSVC(nu=0.4, kernel="poly", coef0=1), X, NAMES),
    "svr": (m.SVR(epsilon=0.05), X, VALUES),
    "nu-svr": (m.NuSVR(), X, VALUES),
    "one-class": (m.OneClassSVM(nu=0.3), X, None),
    "linear-svc": (m.LinearSVC(), X, NAMES),
    "linear-svc-l1": (m.LinearSVC(penalty="l1"), X, CLASSES == 0),
    "linear-svc-joint": (m.LinearSVC(multi_class="crammer_singer"), X, CLASSES),
    "linear-svr": (m.LinearSVR(), X, VALUES),
    "landmark": (m.LandmarkClassifier(probability=True, **FEW), X, NAMES),
    "landmark-series": (m.LandmarkClassifier(kernel="dtw", loss="logistic", **FEW), SERIES, NAMES),
    "landmark-strings": (m.LandmarkClassifier(kernel="edit", **FEW), WORDS, NAMES),
    "landmark-regressor": (m.LandmarkRegressor(**FEW), X, VALUES),
    "perceptron": (m.KernelPerceptron(variant="averaged"), X, NAMES),
    "perceptron-voted": (m.KernelPerceptron(variant="voted"), X, CLASSES == 0),
    "averaging": (m.AveragingClassifier("edit"), WORDS, NAMES),
    "landmark-features": (m.LandmarkFeatures(**FEW), X, None),
    "random-features": (m.RandomFeatures(orthogonal=True, **SMALL), X, None),
    "explicit-features": (m.ExplicitFeatures(), X, None),
    "random-projection": (m.RandomProjection(**SMALL), X, None),
    "nystroem": (m.Nystroem(**SMALL), X, None),
    "rbf-sampler": (m.RBFSampler(**SMALL), X, None),
    "search": (m.GridSearchCV(m.SVC(), {"C": [0.1, 10]}, cv=2), X, NAMES),
}


def observed(model, rows):
    return {
        "class": type(model).__name__,
        "parameters": behaviour.plain_parameters(model),
        "attributes": behaviour.fitted_attributes(model),
        "answers": behaviour.answers(model, rows),
    }


def record(model, rows, y):
    case = {"unfitted": pickle.dumps(model), "X": rows, "y": y}
    case["pickle"] = pickle.dumps(model.fit(rows, y)), observed(model, rows)
    if hasattr(model, "save") and not callable(getattr(model, "kernel", None)):
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "model")
            model.save(path)
            case["file"] = path.read_bytes(), observed(m.load(path), rows)
    return case


def one_to_a_line(entries):
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in entries.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def main():
    directory = Path(__file__).parent / m.__version__
    directory.mkdir()
    shell = {
        f"{command} {flag}": described
        for command in interface.commands()
        for flag, described in interface.flags(command).items()
    }
    (directory / "shell.json").write_text(one_to_a_line(shell))
    (directory / "python.json").write_text(one_to_a_line(interface.python()))
    cases = {name: record(*case) for name, case in CASES.items()}
    (directory / "estimators.pickle.xz").write_bytes(lzma.compress(pickle.dumps(cases)))
    reports = m.diagnose(["rbf"], X, NAMES, random_state=0)
    (directory / "reports.pickle.xz").write_bytes(lzma.compress(pickle.dumps(reports)))


if __name__ == "__main__":
    main()
