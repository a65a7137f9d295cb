"""Fit and predict times beside the peers, with the evidence that the answer is the same."""

import mercer
import numpy as np
from cases import Case
from gap import true_gap
from peer_kernels import BUILT_IN, OnMatrix
from table import Ratio, Row
from timing import LIBSVM, MERCER, Contender, fastest, find_peers, race


def measure(case: Case, repeats: int, with_peers: bool) -> Row:
    data = case.load()
    ours = Contender(MERCER, mercer.SVC)
    peers = find_peers("SVC") if with_peers else []
    if case.kernel not in BUILT_IN:
        peers = [Contender(LIBSVM, OnMatrix)] if peers else []
    elif not case.with_slow_peers:
        peers = peers[-1:]
    race(ours, peers, data, case.parameters(), repeats)

    row: Row = {"Set": case.name}
    for step, seconds in ours.seconds.items():
        row[f"{step.title()} (s)"] = f"{seconds:.3f}"
        if peers:
            peer = fastest(peers, step)
            row[f"Fastest peer's {step} (s)"] = f"{peer.seconds[step]:.3f} {peer.name}"
            row[f"{step.title()} ratio"] = Ratio(peer.seconds[step] / seconds)
    row["Accuracy"] = f"{np.mean(ours.predictions == data.test_labels):.5f}"
    for peer in peers:
        if peer.name == LIBSVM:
            row["Agrees with LIBSVM"] = f"{np.mean(ours.predictions == peer.predictions):.5f}"
    row["`kkt_gap_`"] = f"{np.max(ours.model.kkt_gap_):.5f}"
    gap = true_gap(ours.model, data.train, data.train_labels, case)
    row["Recomputed gap"] = f"{gap:.5f}"
    return row
