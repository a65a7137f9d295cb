"""Measures the installed Mercer beside scikit-learn and oneDAL, and prints a Markdown table."""

import argparse
import sys

import automatic
import awkward
import cases
import cluster
import diagnosis
import drift
import explanation
import family
import gaussian
import landmark_learners
import linear
import maps
import memory
import multilabel
import pca
import reading
import ridge
import sequences
import speed
import table
import threads
import tuning

SUITES = {
    "tables": (automatic.SMALL, automatic.measure_table),
    "tables-full": (automatic.FULL, automatic.measure_table),
    "flights": (automatic.FLIGHTS, automatic.measure_flights),
    "beyond-tables": (automatic.BEYOND, automatic.measure_beyond),
    "speed": (cases.SPEED, speed.measure),
    "small-sets": (cases.SMALL_SETS, speed.measure),
    "embeddings": (cases.EMBEDDINGS, speed.measure),
    "scores": (family.SCORES, family.measure_scores),
    "awkward": (awkward.CASES, awkward.measure),
    "sparse": (cases.SPARSE, speed.measure),
    "large": (cases.LARGE, speed.measure),
    "kernels": (cases.KERNELS, speed.measure),
    "weakest": (cases.WEAKEST, speed.measure),
    "threads": (threads.CASES, threads.measure),
    "memory": (cases.MEMORY, memory.measure),
    "maps": (maps.MAPS, maps.measure),
    "pca": (pca.PEER, pca.measure_peer),
    "pca-large": (pca.LARGE, pca.measure_large),
    "family": (family.FAMILY, family.measure),
    "probabilities": (family.PROBABILITIES, family.measure_probabilities),
    "multilabel": (multilabel.CASES, multilabel.measure),
    "small": (family.SMALL, family.measure_small),
    "linear": (linear.LINEAR, linear.measure),
    "ridge": (ridge.PEER, ridge.measure_peer),
    "ridge-large": (ridge.LARGE, ridge.measure_large),
    "intervals": (ridge.COVERAGE, ridge.measure_coverage),
    "gaussian": (gaussian.PEER, gaussian.measure_peer),
    "gaussian-intervals": (gaussian.COVERAGE, gaussian.measure_coverage),
    "gaussian-shortcuts": (gaussian.SHORTCUTS, gaussian.measure_shortcuts),
    "gaussian-large": (gaussian.LARGE, gaussian.measure_large),
    "sequences": (sequences.MATRICES, sequences.measure_matrix),
    "sequence-accuracy": (sequences.SETS, sequences.measure_accuracy),
    "sequence-memory": (sequences.LARGE, sequences.measure_memory),
    "grid": (tuning.GRIDS, tuning.measure),
    "diagnose-time": (diagnosis.TIMED, diagnosis.measure_time),
    "diagnose-ranking": (diagnosis.RANKED, diagnosis.measure_ranking),
    "compare-level": (drift.NULLS, drift.measure_level),
    "compare-power": (drift.SHIFTS, drift.measure_power),
    "compare-time": (drift.TIMED, drift.measure_time),
    "explain": (explanation.PEER, explanation.measure_peer),
    "explain-auto": (explanation.AUTOMATIC, explanation.measure_automatic),
    "landmarks": (landmark_learners.PEER, landmark_learners.measure_peer),
    "landmarks-growth": (landmark_learners.GROWTH, landmark_learners.measure_growth),
    "landmarks-file": (landmark_learners.FILE, landmark_learners.measure_file),
    "dask": (cluster.FITS, cluster.measure),
    "reading": (reading.READING, reading.measure),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", choices=SUITES, default="speed")
    parser.add_argument("--rows", metavar="A,B", help="only these rows of the suite")
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="best of N (default 3)")
    parser.add_argument("--no-peers", action="store_true", help="time Mercer alone")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more")

    suite, measure = SUITES[options.suite]
    by_name = {case.name: case for case in suite}
    names = [name.strip() for name in options.rows.split(",")] if options.rows else list(by_name)
    if unknown := [name for name in names if name not in by_name]:
        parser.error(f"no row {unknown[0]!r} in this suite, which has {', '.join(by_name)}")

    rows = []
    try:
        for name in names:
            print(name, file=sys.stderr)
            rows.append(measure(by_name[name], options.repeats, not options.no_peers))
    except FileNotFoundError as error:
        parser.exit(2, f"missing data: {error}\n")
    finally:
        # A long run that is cut short still shows what it measured.
        if rows:
            print(table.markdown(rows), table.machine(), sep="\n\n")


if __name__ == "__main__":
    main()
