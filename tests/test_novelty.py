"""A one-class fit that keeps a far outlier says so, and an ordinary one is silent."""

import mercer
import numpy as np
import pytest
from sklearn import datasets
from sklearn.preprocessing import scale

IRIS = datasets.load_iris().data


@pytest.mark.parametrize("far", [[50], [15], [50, 50], [50, 50.1], [50, -50]], ids=str)
@pytest.mark.parametrize("gamma", [0.25, 1.0])
def test_an_isolated_inlier_is_named(far, gamma):
    X = np.vstack([IRIS, np.outer(far, np.ones(4))])
    with pytest.warns(UserWarning, match="degenerate.*raise nu"):
        assert mercer.OneClassSVM(nu=0.01, gamma=gamma).fit(X).predict(X)[-1] == 1


@pytest.mark.filterwarnings("error")
def test_the_remedy_works():
    X = np.vstack([IRIS, np.full(4, 50)])
    assert mercer.OneClassSVM(nu=0.1, gamma=0.25).fit(X).predict(X)[-1] == -1


ORDINARY = {
    "iris": IRIS,
    "wine": scale(datasets.load_wine().data),
    "digits": datasets.load_digits().data[:500],
    "gaussian": np.random.default_rng(0).normal(size=(500, 2)),
    "tight clusters": datasets.make_blobs(300, centers=4, cluster_std=0.05, random_state=0)[0],
    "copies": np.repeat(np.eye(3), 30, axis=0),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_problem_is_silent(name):
    for nu in (0.01, 0.05, 0.5):
        for kernel in ("rbf", "laplacian", "linear", "poly"):
            mercer.OneClassSVM(nu=nu, kernel=kernel).fit(ORDINARY[name])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["tight clusters", "copies"])
def test_a_cluster_is_no_outlier(name):
    mercer.OneClassSVM(nu=0.01, gamma=10).fit(ORDINARY[name])
