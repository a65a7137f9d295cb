"""Threads, signals, fork and joblib."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import pytest
from mercer import SVC
from mercer._parameters import threads
from numpy.testing import assert_array_equal
from problems import blobs

unix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def run(script):
    """Runs Python in a process of its own. The timeout only turns a hang into a failure."""
    prelude = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
    command = [sys.executable, "-c", prelude + script]
    return subprocess.run(
        command, stdout=subprocess.PIPE, text=True, timeout=120, check=True
    ).stdout


@unix_only
def test_fork_after_a_threaded_fit():
    output = run("""
import multiprocessing, mercer, problems
X, y = problems.blobs(3000)
def fit(_):
    return mercer.SVC(n_jobs=2).fit(X, y).decision_function(X).tobytes()
first = fit(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(fit, range(2)) == [first, first])
""")
    assert output == "True\n"


@unix_only
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_another_thread_can_interrupt_a_fit(n_jobs):
    # The timer can only fire if the fit releases the interpreter, and the fit would take hours.
    output = run(f"""
import os, signal, threading, mercer, problems
signal.signal(signal.SIGINT, signal.default_int_handler)
X, y = problems.blobs(300_000, features=20, spread=0)
model = mercer.SVC(C=1e4, n_jobs={n_jobs})
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    model.fit(X, y)
except KeyboardInterrupt:
    print(hasattr(model, "support_"), model.fit(X[:50], y[:50]).converged_)
""")
    assert output == "False True\n"


def test_threads_share_a_model():
    X, y = blobs(2000, classes=3)
    model = SVC().fit(X, y)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(model.decision_function, [X] * 8))
    for result in results:
        assert_array_equal(result, SVC().fit(X, y).decision_function(X))


def test_joblib_workers_share_out_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    X, y = blobs()
    tasks = [joblib.delayed(threads)(None), joblib.delayed(SVC().fit)(X, y)]
    count, model = joblib.Parallel(n_jobs=2)(tasks)
    assert count == max(joblib.cpu_count() // 2, 1)
    assert_array_equal(model.dual_coef_, SVC().fit(X, y).dual_coef_)


def test_n_jobs(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1,4")
    assert [threads(n) for n in (None, 5, -1, -1000)] == [1, 5, joblib.cpu_count(), 1]
