"""`explain`: its time beside shap's `KernelExplainer`, and on the automatic learner's models."""

import warnings
from dataclasses import dataclass
from functools import partial

import data
import mercer
import numpy as np
from sklearn.svm import SVC
from table import Ratio, Row
from timing import timed

BACKGROUND = 50


@dataclass(frozen=True)
class Case:
    name: str
    training_rows: int
    explained_rows: int
    classifies: bool = True


PEER = [Case("500-rows", 500, 20), Case("2000-rows", 2000, 20)]
AUTOMATIC = [
    Case("bank", 5000, 200),
    Case("telescope", 5000, 200),
    Case("parkinsons", 3819, 200, classifies=False),
    Case("diamond", 3847, 200, classifies=False),
]


def measure_peer(case: Case, repeats: int, with_peers: bool) -> Row:
    """An RBF SVM on 20 normal columns. shap samples Mercer's model, and then scikit-learn's."""
    random = np.random.default_rng(0)
    X = random.normal(size=(case.training_rows + case.explained_rows, 20))
    y = X[:, 0] * X[:, 1] + np.sin(X[:, 2]) + X[:, 3] + random.normal(size=len(X)) / 2 > 0
    (rows, X), y = np.split(X, [case.explained_rows]), y[case.explained_rows :]
    model, background = mercer.SVC().fit(X, y), X[:BACKGROUND]
    ours, exact = timed(mercer.explain, model, rows, background, repeats=repeats)
    row: Row = {"Set": case.name, "Support vectors": str(len(model.support_))}
    row["Mercer (s)"] = f"{ours:.3f}"
    if with_peers:
        import shap

        for name, sampled in (("Mercer's", model), ("scikit-learn's", SVC().fit(X, y))):
            explainer = shap.KernelExplainer(sampled.decision_function, background)
            theirs, values = timed(partial(explainer.shap_values, rows, l1_reg=0, silent=True))
            row[f"shap on {name} SVC (s)"] = f"{theirs:.1f}"
            row[f"Ratio to {name}"] = Ratio(theirs / ours)
        row["shap's largest error"] = f"{np.abs(values - exact.values).max():.4f}"
    return row


def measure_automatic(case: Case, repeats: int, with_peers: bool) -> Row:
    warnings.simplefilter("ignore")
    split = data.load_table(f"tables/{case.name}", case.training_rows, case.explained_rows)
    estimator = mercer.AutoClassifier if case.classifies else mercer.AutoRegressor
    model = estimator().fit(split.train, split.train_labels)
    seconds, found = timed(mercer.explain, model, split.test, repeats=repeats)
    return {
        "Set": case.name,
        "Training rows": f"{len(split.train):,}",
        "Columns": str(split.train.shape[1]),
        "Smooth term": "yes" if "matern" in model.kernel_ else "no",
        f"{case.explained_rows} rows (s)": f"{seconds:.1f}",
        "Mean error ÷ mean value": f"{found.standard_errors.mean() / abs(found.values).mean():.2%}",
    }
