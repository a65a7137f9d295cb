"""Gaussian processes beside scikit-learn's and GPyTorch's, their intervals, and their shortcuts."""

import warnings
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import data
import mercer
import numpy as np
from intervals import coverage, over_splits
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from table import Ratio, Row
from timing import MERCER, Contender, timed

EXPRESSION = "matern(nu=1.5)"
SPLITS = 3


@dataclass(frozen=True)
class Case:
    name: str
    source: str
    rows: int | None = None
    # In MiB. A small one brings on the shortcuts at a size where the exact answer can be had.
    budget: float = 1024


PEER = [Case("cadata-1500", "cadata", 1500)]
COVERAGE = [Case(name, name, 1000) for name in ("cadata", "abalone")]
SHORTCUTS = [
    Case("cadata-1200", "cadata", 1200, 1.4),
    Case("cadata-groups-of-2", "cadata", 2400, 23),
    Case("cadata-groups-of-4", "cadata", 2400, 6),
    Case("cadata-groups-of-10", "cadata", 2400, 1),
    Case("abalone-groups-of-4", "abalone", 2400, 6),
]
LARGE = [Case("cadata-16000", "cadata")]


def measure_peer(case: Case, repeats: int, with_peers: bool) -> Row:
    """All start from the same kernel. The peers run once, since they are slow."""
    rows = data.load(case.source, case.rows)
    kernel = ConstantKernel() * Matern(np.ones(rows.train.shape[1]), nu=1.5) + WhiteKernel()
    parameters = {"kernel": kernel, "normalize_y": True}
    ours = Contender(MERCER, mercer.GaussianProcessRegressor)
    for _ in range(repeats):
        ours.run(rows, parameters)
    peers = [Contender("scikit-learn", GaussianProcessRegressor)] if with_peers else []
    if with_peers and find_spec("gpytorch"):
        peers.append(Contender("GPyTorch", _Torch))
    for peer in peers:
        peer.run(rows, parameters)

    row: Row = {"Set": case.name, "Evaluations": str(ours.model.n_iter_)}
    for each in [ours, *peers]:
        row[f"{each.name}'s fit (s)"] = f"{each.seconds['fit']:.2f}"
        row[f"{each.name}'s likelihood"] = f"{each.model.log_marginal_likelihood_value_:.3f}"
    for peer in peers:
        row[f"Speed-up over {peer.name}"] = Ratio(peer.seconds["fit"] / ours.seconds["fit"])
    return row


class _Torch:
    """The same model, with exact factorisations in float64, by L-BFGS."""

    def __init__(self, **_: Any) -> None:
        self.torch, self.gpytorch = import_module("torch"), import_module("gpytorch")

    def fit(self, X: Any, y: Any) -> None:
        torch, gpytorch = self.torch, self.gpytorch
        matern = gpytorch.kernels.MaternKernel(nu=1.5, ard_num_dims=X.shape[1])

        class Process(gpytorch.models.ExactGP):
            def forward(self, rows: Any) -> Any:
                mean = rows.new_zeros(len(rows))
                return gpytorch.distributions.MultivariateNormal(mean, self.covariance(rows))

        self.mean, self.scale = y.mean(), y.std()
        rows, labels = torch.tensor(X), torch.tensor((y - self.mean) / self.scale)
        self.model = Process(rows, labels, gpytorch.likelihoods.GaussianLikelihood())
        self.model.covariance = gpytorch.kernels.ScaleKernel(matern)
        self.model.double()
        matern.lengthscale = self.model.covariance.outputscale = self.model.likelihood.noise = 1.0
        likelihood = gpytorch.mlls.ExactMarginalLogLikelihood(self.model.likelihood, self.model)
        optimizer = torch.optim.LBFGS(
            self.model.parameters(), max_iter=200, line_search_fn="strong_wolfe"
        )

        def loss() -> Any:
            optimizer.zero_grad()
            value = -likelihood(self.model(rows), labels)
            value.backward()
            return value

        with gpytorch.settings.max_cholesky_size(len(y)):
            optimizer.step(loss)
            # Its loss is a mean over the rows.
            self.log_marginal_likelihood_value_ = -len(y) * loss().item()

    def predict(self, X: Any) -> Any:
        with self.torch.no_grad():
            return self.mean + self.scale * self.model.eval()(self.torch.tensor(X)).mean.numpy()


def measure_coverage(case: Case, repeats: int, with_peers: bool) -> Row:
    kernels = ("rbf", EXPRESSION)
    learners = {f"`{kernel}`": mercer.GaussianProcessRegressor(kernel) for kernel in kernels}
    return {"Set": case.name, **over_splits(learners, data.load(case.source), SPLITS, case.rows)}


def _fit_quietly(rows: data.Data, kernel: str, **parameters: Any) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"with \d+ rows")
        model = mercer.GaussianProcessRegressor(kernel, **parameters)
        return model.fit(rows.train, rows.train_labels)


@cache
def _without_shortcuts(source: str, rows: int | None) -> Any:
    return _fit_quietly(data.load(source, rows), EXPRESSION)


def measure_shortcuts(case: Case, repeats: int, with_peers: bool) -> Row:
    """Against the exact process with the same parameters, and one that learns on all the rows."""
    rows = data.load(case.source, case.rows)
    model = _fit_quietly(rows, EXPRESSION, cache_size=case.budget)
    whole = _without_shortcuts(case.source, case.rows)
    alpha = model.noise_std_**2 / rows.train_labels.var()
    exact = _fit_quietly(rows, model.kernel_, alpha=alpha, optimizer=None, normalize_y=True)
    (mean, bound), (true_mean, true) = (
        each.predict(rows.test, return_std=True) for each in (model, exact)
    )
    widths = np.hypot(bound, model.noise_std_) / np.hypot(true, model.noise_std_)
    lost = whole.log_marginal_likelihood() - exact.log_marginal_likelihood()
    scores = (f"{each.score(rows.test, rows.test_labels):.4f}" for each in (model, whole))
    return {
        "Set": case.name,
        "Mean's error ÷ spread": f"{np.abs(mean - true_mean).max() / rows.train_labels.std():.0e}",
        "Deviation ÷ true: median, 99%": "{:.2f}, {:.2f}".format(
            *np.quantile(bound / true, [0.5, 0.99])
        ),
        "Interval ÷ true: median, 99%": "{:.3f}, {:.2f}".format(*np.quantile(widths, [0.5, 0.99])),
        "Log likelihood lost": f"{lost:.1f}",
        "R², and without shortcuts": ", ".join(scores),
        "Coverage": f"{coverage(model, rows.test, rows.test_labels):.1%}",
    }


def measure_large(case: Case, repeats: int, with_peers: bool) -> Row:
    rows = data.load(case.source, case.rows)
    fit_seconds, model = timed(_fit_quietly, rows, EXPRESSION)
    interval_seconds, covered = timed(coverage, model, rows.test, rows.test_labels)
    return {
        "Set": case.name,
        "Fit (s)": f"{fit_seconds:.1f}",
        "First intervals (s)": f"{interval_seconds:.1f}",
        "R²": f"{model.score(rows.test, rows.test_labels):.4f}",
        "Coverage": f"{covered:.1%}",
    }
