"""What the command tries when it is told little."""

import shlex

import numpy as np
import pytest
from shell import reported, succeeds
from sklearn.datasets import dump_svmlight_file


def write(X, y):
    np.savetxt("rows.csv", np.c_[X, y], "%g", ",", header="a,b,c,label", comments="")
    dump_svmlight_file(X, y, "rows.svm", zero_based=False)


@pytest.fixture
def X(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return np.random.default_rng(0).normal(size=(600, 3))


def test_a_search_on_a_table_also_tries_laplacian(X):
    # A sum of steps in single columns.
    write(X[:80], np.sign(X[:80]) @ [1.1, 2.3, 3.7] + 0.01 * X[:80, 0])

    def kernels(*arguments):
        return reported("tune", *arguments)["search"]["kernels"]

    assert kernels("rows.csv") == ["rbf", "laplacian"]
    assert (
        kernels("rows.csv", "--kernel", "rbf")
        == kernels("rows.svm", "--task", "regression")
        == ["rbf"]
    )
    assert kernels("rows.csv", "--learner", "linear-svr") == ["linear"]
    assert "best kernel laplacian; rbf reached" in " ".join(
        succeeds("tune", "rows.csv").stdout.split()
    )


@pytest.mark.parametrize(
    ("options", "metric", "weights"),
    [
        ([], "balanced-accuracy", "balanced"),
        (["--metric", "auc"], "auc", "balanced"),
        (["--metric=log-loss"], "log-loss", None),
        (["--class-weight", "1=9"], "balanced-accuracy", "1=9"),
    ],
)
def test_a_diagnosis_of_a_rare_class_suggests_a_command_that_runs(X, options, metric, weights):
    write(X, np.random.default_rng(1).random(600) < np.where(X[:, 0] > 0.8, 0.4, 0.005))
    [report] = reported("diagnose", "rows.csv", "--kernel", "linear", *options)["reports"]
    assert report["metric"] == metric and report["estimated_error"] < report["guessing_error"]
    words = shlex.split(report["command"])
    given = [words[at + 1] for at, word in enumerate(words) if word == "--class-weight"]
    assert given == ([weights] if weights else [])
    succeeds(*words[1:])
