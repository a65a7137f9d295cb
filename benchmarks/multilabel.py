"""`SVC` on an indicator matrix, beside one fit for each label, on generated documents."""

from dataclasses import dataclass

import mercer
import sklearn.svm
from data import Data
from sklearn.datasets import make_multilabel_classification
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize
from table import Ratio, Row
from timing import MERCER, Contender, race

TEST_ROWS = 500


@dataclass(frozen=True)
class Case:
    name: str
    rows: int
    features: int
    labels: int


CASES = [Case("narrow", 4000, 30, 10), Case("wide", 2000, 500, 20)]


def measure(case: Case, repeats: int, with_peers: bool) -> Row:
    counts, labels = make_multilabel_classification(
        case.rows + TEST_ROWS,
        case.features,
        n_classes=case.labels,
        length=case.features,
        random_state=0,
    )
    rows, train, test = normalize(counts**0.5), slice(case.rows), slice(case.rows, None)
    ours = Contender(MERCER, mercer.SVC)
    peers = [
        Contender("Mercer, label by label", lambda: OneVsRestClassifier(mercer.SVC())),
        Contender("scikit-learn", lambda: OneVsRestClassifier(sklearn.svm.SVC())),
    ][: 2 if with_peers else 0]
    race(ours, peers, Data(rows[train], labels[train], rows[test], labels[test]), {}, repeats)

    row: Row = {"Set": f"{case.rows} × {case.features}, {case.labels} labels"}
    for step in ("fit", "predict"):
        row[f"Mercer's {step} (s)"] = f"{ours.seconds[step]:.3f}"
        for peer in peers:
            row[f"{peer.name}: {step} ratio"] = Ratio(peer.seconds[step] / ours.seconds[step])
    for peer in peers[1:]:
        row["Same labels"] = f"{(peer.predictions == ours.predictions).mean():.2%}"
    return row
