"""`diagnose`: its time beside one fit of scikit-learn's, and whether its ranking holds up."""

import warnings
from dataclasses import dataclass

import data
import mercer
import numpy as np
from sklearn.svm import SVC
from table import Ratio, Row
from timing import timed


@dataclass(frozen=True)
class Case:
    name: str
    # With none, they are made from the data's own scale.
    kernels: tuple[str, ...] = ()


TIMED = [Case("a9a", ("rbf(gamma=0.05)",))]
_STRINGS = ("edit", *(f"normalize(spectrum(k={k}))" for k in (1, 2, 3, 5)))
_VECTORS = ("dna", "satimage", "letter", "usps", "a9a", "ijcnn1", "cod-rna", "svmguide1")
RANKED = [*map(Case, _VECTORS), Case("splice", _STRINGS), Case("amp-peptides", _STRINGS)]


def measure_time(case: Case, repeats: int, with_peers: bool) -> Row:
    loaded = data.load(case.name)
    X, y = loaded.train, loaded.train_labels
    row: Row = {"Set": case.name}
    times = []
    for rows in ((X, y), (np.tile(X, (10, 1)), np.tile(y, 10))):
        times.append(timed(mercer.diagnose, case.kernels, *rows, repeats=repeats)[0])
        row[f"{len(rows[1]):,} rows (s)"] = f"{times[-1]:.2f}"
    if with_peers:
        theirs, _ = timed(SVC(gamma=0.05).fit, X, y)
        row["scikit-learn's fit (s)"], row["Ratio"] = f"{theirs:.1f}", Ratio(theirs / times[0])
    return row


def measure_ranking(case: Case, repeats: int, with_peers: bool) -> Row:
    """Each candidate is trained on the whole training file, as its diagnosis suggests."""
    loaded = (data.load_sequences if case.kernels else data.load)(case.name)
    X, y, kernels = loaded.train, loaded.train_labels, case.kernels
    if not kernels:
        gamma = 1 / (X.shape[1] * X.var())
        kernels = (
            "linear",
            "poly(degree=2, coef0=1)",
            *(f"rbf(gamma={gamma * f})" for f in (0.1, 1, 10)),
        )
    warnings.simplefilter("ignore")
    reports, errors = mercer.diagnose(kernels, X, y), []
    for report in reports:
        size, parameters = report.next.landmarks, {"kernel": report.kernel, "C": report.next.c}
        model = (
            mercer.LandmarkClassifier(n_landmarks=size, **parameters)
            if size
            else mercer.SVC(**parameters)
        )
        errors.append(1 - model.fit(X, y).score(loaded.test, loaded.test_labels))
    top = min(range(len(reports)), key=lambda at: reports[at].rank)
    shuffled = np.random.default_rng(0).permutation(len(y)) % 2
    noise = [report.estimated_error for report in mercer.diagnose(kernels, X, shuffled)]
    return {
        "Set": case.name,
        "Estimated errors": " ".join(f"{report.estimated_error:.3f}" for report in reports),
        "Test errors": " ".join(f"{error:.3f}" for error in errors),
        "Top-ranked, less the best": f"{errors[top] - min(errors):.3f}",
        "On shuffled labels": f"{min(noise):.3f} to {max(noise):.3f}",
    }
