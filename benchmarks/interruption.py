"""How long each kind of fit can leave Ctrl-C unanswered, and how far it overruns a time limit.

Usage: python benchmarks/interruption.py [SECONDS [CASE ...]]

Each case runs on one thread until it ends or has had SECONDS of CPU time (20 by default).
"""

import signal
import sys
import time
import warnings
from functools import partial

import mercer as m
import numpy as np

RANDOM = np.random.default_rng(0)
LIMIT = 1.0


def numbers(rows, width, classes=2):
    y = np.arange(rows) % classes
    return RANDOM.normal(size=(rows, width)) + RANDOM.normal(size=(classes, width))[y] / 4, y


def strings(rows, length):
    letters = RANDOM.choice(np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", np.uint8), (rows, length))
    return [row.tobytes().decode() for row in letters], np.arange(rows) % 2


class Diagnosis:
    def __init__(self, kernel):
        self.fit = partial(m.diagnose, kernel, n_jobs=1)


class Comparison:
    def __init__(self, kernel, **options):
        self.test = partial(m.two_sample_test, kernel=kernel, n_jobs=1, **options)

    def fit(self, X, _):
        self.test(X[::2], X[1::2])


CASES = {
    "landmarks": (m.LandmarkClassifier(n_landmarks=4000), numbers, 10_000, 20),
    "landmarks-l1": (m.LandmarkClassifier(n_landmarks=2500, penalty="l1"), numbers, 10_000, 20),
    "landmarks-classes": (m.LandmarkClassifier(probability=True), numbers, 20_000, 20, 2000),
    "landmarks-edit": (m.LandmarkClassifier(kernel="edit"), strings, 200, 100_000),
    "pivoted": (m.LandmarkClassifier(n_landmarks=3000, sampling="pivoted"), numbers, 20_000, 20),
    "nystroem": (m.Nystroem(n_components=3000), numbers, 5000, 20),
    "pca": (m.KernelPCA(50, kernel="rbf"), numbers, 100_000, 20),
    "pca-dense": (m.KernelPCA(kernel="rbf"), numbers, 5000, 20),
    "orthogonal": (m.RandomFeatures(n_components=8000, orthogonal=True), numbers, 100, 4000),
    "monomials": (m.ExplicitFeatures("poly(degree=4, coef0=1)"), numbers, 4, 130),
    "linear": (m.LinearSVC(C=100), numbers, 10_000, 2048),
    "linear-l1": (m.LinearSVC(C=100, penalty="l1"), numbers, 10_000, 2048),
    "linear-classes": (m.LinearSVC(), numbers, 20_000, 100, 2000),
    "linear-joint": (m.LinearSVC(multi_class="crammer_singer"), numbers, 20_000, 100, 2000),
    "perceptron": (m.KernelPerceptron(), numbers, 100_000, 20, 500),
    "perceptron-linear": (m.KernelPerceptron("linear"), numbers, 4000, 8000, 2000),
    "svc-classes": (m.SVC(), numbers, 10_000, 20, 2000),
    "gp": (m.GaussianProcessRegressor(), numbers, 4000, 10),
    "gp-direct": (m.GaussianProcessRegressor(optimizer=None, alpha=0.1), numbers, 8000, 10),
    "gp-large": (m.GaussianProcessRegressor(), numbers, 100_000, 10),
    "ridge-auto": (m.KernelRidge("auto", kernel="rbf"), numbers, 3500, 20),
    "ridge": (m.KernelRidge(kernel="rbf"), numbers, 200_000, 20),
    "compare": (Comparison("rbf", max_rows=50_000), numbers, 100_000, 200),
    "compare-wide": (Comparison("rbf"), numbers, 400, 50_000),
    "compare-edit": (Comparison("edit"), strings, 200, 20_000),
    "one-class": (m.OneClassSVM(), numbers, 200_000, 20),
    "smith_waterman": (m.SVC(kernel="smith_waterman"), strings, 200, 3000),
    "dtw": (m.SVC(kernel="dtw"), numbers, 20, 100_000),
    "spectrum": (m.SVC(kernel="spectrum(k=8)"), strings, 200, 100_000),
    "averaging": (m.AveragingClassifier("edit"), strings, 200, 100_000),
    "diagnose": (Diagnosis("rbf"), numbers, 100_000, 500),
}


class Enough(Exception):
    pass


def longest_silence(task, seconds):
    """The most CPU time between two answers to a signal, and when that stretch ended."""
    answers = [time.process_time()]

    def answer(*_):
        answers.append(time.process_time())
        if answers[-1] - answers[0] > seconds:
            signal.setitimer(signal.ITIMER_PROF, 0)
            raise Enough

    signal.signal(signal.SIGPROF, answer)
    signal.setitimer(signal.ITIMER_PROF, 0.02, 0.02)
    try:
        task()
        ending = "finished"
    except (Enough, ValueError, RuntimeError) as error:
        ending = str(error)[:40] or "stopped"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    times = np.array([*answers, time.process_time()]) - answers[0]
    longest = np.diff(times).argmax()
    return (
        f"silent {np.diff(times)[longest]:4.1f} s at {times[longest + 1]:4.1f}",
        times[-1],
        ending,
    )


def main(seconds="20", *names):
    warnings.simplefilter("ignore")
    for name in names or CASES:
        model, make, *sizes = CASES[name]
        fit = partial(getattr(model, "fit_transform", model.fit), *make(*sizes))
        model.n_jobs = 1
        silence, _, ending = longest_silence(fit, float(seconds))
        print(f"{name:18} {silence} ({ending})", end="")
        if hasattr(model, "time_limit"):
            model.time_limit = LIMIT
            _, taken, ending = longest_silence(fit, float(seconds))
            print(f"; a limit of {LIMIT} s took {taken:.1f} ({ending})", end="")
        print(flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
