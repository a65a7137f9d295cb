"""Strings and series: matrices beside the libraries that specialise in them, accuracy and memory.

The peers are `rapidfuzz`, `dtaidistance` and `parasail`, each on every core.
"""

import os
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import data
import mercer
import numpy as np
from footprint import in_fresh_process, peak_mb
from sklearn.metrics import get_scorer
from sklearn.model_selection import RepeatedStratifiedKFold
from table import Ratio, Row
from timing import SETTLE_SECONDS, timed


def _rapidfuzz(A: Any, B: Any) -> Any:
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist

    return cdist(A, B, scorer=Levenshtein.normalized_distance, dtype=np.float64, workers=-1)


def _dtaidistance(window: int | None) -> Callable[[Any, Any], Any]:
    def distances(A: Any, B: Any) -> Any:
        from dtaidistance import dtw

        return dtw.distance_matrix_fast(A, window=window, use_pruning=False, parallel=True)

    return distances


def _dtaidistance_ndim(window: int | None) -> Callable[[Any, Any], Any]:
    def distances(A: Any, B: Any) -> Any:
        from dtaidistance import dtw_ndim

        return dtw_ndim.distance_matrix_fast(A, window=window, parallel=True)

    return distances


def _parasail(A: Any, B: Any) -> Any:
    import parasail

    def row(query: str) -> list[int]:
        profile = parasail.profile_create_16(query, parasail.blosum62)
        return [parasail.sw_striped_profile_16(profile, other, 11, 1).score for other in B]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return np.array(list(pool.map(row, A)))


@dataclass(frozen=True)
class Matrix:
    """The training rows with themselves or, if `against_test`, with the test rows."""

    name: str
    source: str
    kernel: str
    peer_name: str
    peer: Callable[[Any, Any], Any]
    against_test: bool = False
    rows: int | None = None
    # For generated walks: the least and the greatest length, and the channels.
    walks: tuple[int, int, int] | None = None


_EDIT = ("edit(gamma=1)", "rapidfuzz", _rapidfuzz)
_ALIGN = ("smith_waterman", "parasail", _parasail)
_WARP = ("generated", "dtw(gamma=1)", "dtaidistance", _dtaidistance_ndim(None))
_BAND = ("generated", "dtw(gamma=1, window=0.1)", "dtaidistance", _dtaidistance_ndim(21))
MATRICES = [
    Matrix("edit-peptides", "amp-peptides", *_EDIT),
    Matrix("edit-peptides-test", "amp-peptides", *_EDIT, against_test=True),
    Matrix("edit-splice-test", "splice", *_EDIT, against_test=True),
    Matrix("edit-sms-test", "sms-spam", *_EDIT, against_test=True),
    Matrix("edit-scop", "scop-2.19", *_EDIT),
    Matrix("dtw-trace", "ucr-Trace", "dtw(gamma=1)", "dtaidistance", _dtaidistance(None)),
    Matrix("dtw-osuleaf", "ucr-OSULeaf", "dtw(gamma=1)", "dtaidistance", _dtaidistance(None)),
    # Its window counts the diagonal: 42 steps to each side are a tenth of 427.
    Matrix(
        "dtw-band", "ucr-OSULeaf", "dtw(gamma=1, window=0.1)", "dtaidistance", _dtaidistance(43)
    ),
    Matrix("dtw-3-channels", *_WARP, rows=150, walks=(150, 150, 3)),
    Matrix("dtw-6-channels", *_WARP, rows=200, walks=(100, 100, 6)),
    Matrix("dtw-12-channels-uneven", *_WARP, rows=640, walks=(7, 29, 12)),
    Matrix("dtw-3-channels-band", *_BAND, rows=250, walks=(200, 200, 3)),
    Matrix("align-scop-test", "scop-2.19", *_ALIGN, against_test=True, rows=300),
    Matrix("align-peptides-test", "amp-peptides", *_ALIGN, against_test=True, rows=300),
]


def _rows(case: Matrix) -> tuple[Any, Any]:
    if case.walks is None:
        loaded = data.load_sequences(case.source)
        A = loaded.train[: case.rows]
        return A, loaded.test if case.against_test else A
    (shortest, longest, channels), random = case.walks, np.random.default_rng(0)
    lengths = random.integers(shortest, longest + 1, case.rows)
    walks = [random.normal(0, 0.1, (length, channels)).cumsum(axis=0) for length in lengths]
    A = np.array(walks) if shortest == longest else walks
    return A, A


def measure_matrix(case: Matrix, repeats: int, with_peers: bool) -> Row:
    A, B = _rows(case)
    runs = [lambda: mercer.gram(case.kernel, A, None if B is A else B), lambda: case.peer(A, B)]
    seconds, results = [np.inf, np.inf], [None, None]
    for at in [0, 1][: 1 + with_peers] * repeats:
        took, results[at] = timed(runs[at], pause=SETTLE_SECONDS)
        seconds[at] = min(seconds[at], took)
    row: Row = {
        "Case": case.name,
        "Pairs": f"{len(A)} × {len(B)}",
        "Mercer (s)": f"{seconds[0]:.3f}",
    }
    if with_peers:
        ours = -np.log(results[0]) if "gamma" in case.kernel else results[0]
        row["Peer (s)"] = f"{seconds[1]:.3f} {case.peer_name}"
        row["Ratio"] = Ratio(seconds[1] / seconds[0])
        row["Largest difference"] = f"{np.abs(ours - results[1]).max():.0e}"
    return row


@dataclass(frozen=True)
class Set:
    name: str
    kernel: str
    # The best of the nearest neighbour, an SVM and a linear SVM on distances, with scikit-learn.
    reference: float | None
    scoring: str = "accuracy"


SETS = [
    Set("splice", "edit", 0.911),
    Set("amp-peptides", "edit", 0.906),
    Set("ucr-GunPoint", "dtw", 0.907),
    Set("ucr-ItalyPowerDemand", "dtw", 0.950),
    Set("ucr-ArrowHead", "dtw", 0.709),
    Set("ucr-OSULeaf", "dtw", 0.665),
    Set("ucr-Trace", "dtw", 1.0),
    Set("sms-spam", "normalize(spectrum(k=3))", None),
    # FastSK's published figure.
    Set("scop-2.19", "normalize(smith_waterman)", 0.895, "roc_auc"),
]


def measure_accuracy(case: Set, repeats: int, with_peers: bool) -> Row:
    """Both learners are searched on the training file, and the better there is the one chosen."""
    loaded = data.load_sequences(case.name)
    X, y, scorer = loaded.train, loaded.train_labels, get_scorer(case.scoring)
    warnings.simplefilter("ignore")
    plain = mercer.LandmarkClassifier(case.kernel, 500).fit(X, y)
    gammas = {}
    if "gamma" in plain.kernel_:
        default = float(plain.kernel_.split("=")[1].rstrip(")"))
        gammas = {"gamma": [default * 2.0**power for power in (-2, 0, 1, 2, 3)]}
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=1 if len(y) > 500 else 4, random_state=0)
    searches = {
        "SVM": (mercer.SVC(kernel=case.kernel), [1, 10, 100, 1000]),
        "Landmarks": (mercer.LandmarkClassifier(case.kernel, 500), [0.001, 0.01, 0.1, 1, 10]),
    }
    row: Row = {"Set": case.name, "Kernel": f"`{case.kernel}`"}
    row["Landmarks, with defaults"] = f"{scorer(plain, loaded.test, loaded.test_labels):.3f}"
    scores = []
    for name, (estimator, costs) in searches.items():
        search = mercer.GridSearchCV(
            estimator, {"C": costs, **gammas}, cv=folds, scoring=case.scoring
        )
        scores.append((search.fit(X, y).best_score_, search.score(loaded.test, loaded.test_labels)))
        row[f"{name}: folds, test"] = "{:.3f}, {:.3f}".format(*scores[-1])
    row["Chosen"] = f"{max(scores, key=lambda both: both[0])[1]:.3f}"
    row["Reference"] = "" if case.reference is None else f"{case.reference:.3f}"
    return row


@dataclass(frozen=True)
class Large:
    name: str
    strings: int
    letters: int
    landmarks: int


LARGE = [Large("generated", 100_000, 100, 500)]


def measure_memory(case: Large, repeats: int, with_peers: bool) -> Row:
    return in_fresh_process(_fit_large, case)


def _fit_large(case: Large) -> Row:
    """Each string is one of two ancestors, with most of its letters replaced."""
    random = np.random.default_rng(0)
    y = random.integers(0, 2, case.strings)
    ancestors = random.integers(65, 85, (2, case.letters), np.uint8)
    noise = random.integers(65, 85, (case.strings, case.letters), np.uint8)
    letters = np.where(random.random(noise.shape, np.float32) < 0.2, ancestors[y], noise)
    X = [row.tobytes().decode() for row in letters]
    seconds, model = timed(mercer.LandmarkClassifier("edit", case.landmarks).fit, X, y)
    return {
        "Strings × letters × landmarks": f"{case.strings:,} × {case.letters} × {case.landmarks}",
        "Fit (s)": f"{seconds:.1f}",
        "Peak (MB)": f"{peak_mb():.0f}",
        "Training accuracy": f"{model.score(X[:5000], y[:5000]):.3f}",
    }
