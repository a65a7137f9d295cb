"""Gaussian process regression, with scikit-learn's parameters."""

import copy
import json
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import MultiOutputMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from . import _covariance, _labels, _parameters
from ._base import Training
from ._estimator import KernelEstimator, Regressor
from ._fitted import Fitted
from ._native import Kernel, Labels, Learner, Process, Runtime
from ._preparation import Preparation

__all__ = ["GaussianProcessRegressor"]

_Numbers = NDArray[np.float64]


class GaussianProcessRegressor(MultiOutputMixin, Regressor, KernelEstimator):
    """Predicts one target or several, and how sure it is.

    Parameters
    ----------
    kernel : an expression, a callable `k(A, B)`, or a kernel object of scikit-learn's.
        With an expression, it learns the amplitude, the noise and a length for each column. `None`
        is `"rbf"`. An object made of `ConstantKernel`, `WhiteKernel`, `RBF`, `Matern` and
        `DotProduct` has just its own hyperparameters, and gives scikit-learn's answers.
    alpha : noise that is known, as a variance of the normalised labels, for all rows or for each.
    optimizer : `"fmin_l_bfgs_b"`, for a quasi-Newton method, or `None` to learn nothing.
        With a kernel object it may also be a function, as in scikit-learn.
    normalize_y : whether to bring each target to mean 0 and variance 1. `"auto"` does so if the
        parameters of an expression or a callable are learned.

    `n_restarts_optimizer`, `copy_X_train`, `n_targets` and `random_state` are scikit-learn's. The
    rest are as in `SVC`. Past 4,096 rows the parameters are learned on subsets, and past 8,192 the
    spread is an upper bound; a warning says so.
    """

    _learner_name = "gp"
    _shares_fits = False
    kernel: Any

    def __init__(
        self,
        kernel: Any = None,
        *,
        alpha: Any = 1e-10,
        optimizer: Any = "fmin_l_bfgs_b",
        n_restarts_optimizer: int = 0,
        normalize_y: bool | str = "auto",
        copy_X_train: bool = True,
        n_targets: int | None = None,
        random_state: Any = None,
        cache_size: float = 1024,
        verbose: int = 0,
        n_jobs: int | None = None,
        time_limit: float | None = None,
        prepare: bool | Preparation = False,
    ) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.optimizer = optimizer
        self.n_restarts_optimizer = n_restarts_optimizer
        self.normalize_y = normalize_y
        self.copy_X_train = copy_X_train
        self.n_targets = n_targets
        self.random_state = random_state
        self.cache_size = cache_size
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.time_limit = time_limit
        self.prepare = prepare

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = bool(self.prepare)
        return tags

    def fit(self, X: Any, y: Any = None) -> "GaussianProcessRegressor":  # type: ignore[override]
        """Trains on the rows of `X`. `y` may have a column for each of several targets."""
        copies = _parameters.flag("copy_X_train", self.copy_X_train)
        self._forget()
        training = self._training_rows(X)
        labels = self._training_labels(y, None, training.shape[0])
        kernel = self._optimized_kernel(X, y) if callable(self.optimizer) else self.kernel
        model = self._learner_for(kernel).fit(training.rows, labels, self._training_runtime())
        self._keep(model, training)
        if not copies or self._fitted.is_precomputed:
            self._given_rows = copy.deepcopy(X) if copies else X
        return self

    def predict(self, X: Any, return_std: bool = False, return_cov: bool = False) -> Any:
        """The mean for each row, and on request the standard deviations or the covariances.

        They are those of `kernel_`, so they include a `WhiteKernel`, but neither `alpha` nor the
        noise that is learned for an expression. Before `fit` they are the prior's.
        """
        if return_std and return_cov:
            raise RuntimeError("At most one of return_std or return_cov can be requested.")
        if not self.__sklearn_is_fitted__():
            return self._prior(X).predict(X, return_std, return_cov)
        mean = super().predict(X)
        if return_std:
            deviations = self._process.deviations(self._new_points(X), self._runtime())
            return mean, deviations.reshape(mean.shape)
        if return_cov:
            squares = self._process.covariances(self._new_points(X), self._runtime())
            by_pair = squares.reshape(self._fitted.model.targets(), -1).T
            return mean, by_pair.reshape(len(mean), *mean.shape)
        return mean

    def predict_interval(self, X: Any, level: float = 0.9) -> _Numbers:
        """A lower and an upper bound that hold a new label, noise and all, with the chance `level`.

        The shape is that of `predict`, and then 2.
        """
        if not self.__sklearn_is_fitted__():
            return self._prior(X).predict_interval(X, level)
        level = _parameters.number("level", level)
        bounds = self._process.intervals(self._new_points(X), level, self._runtime())
        return bounds.reshape(-1, *self._target_shape(), 2)

    def sample_y(self, X: Any, n_samples: int = 1, random_state: Any = 0) -> _Numbers:
        """Functions drawn at random. The shape is that of `predict`, and then `n_samples`."""
        if not self.__sklearn_is_fitted__():
            return self._prior(X).sample_y(X, n_samples, random_state)
        count = _parameters.integer("n_samples", n_samples, 1)
        seed = _parameters.seed(check_random_state(None) if random_state is None else random_state)
        draws = self._process.sample(self._new_points(X), count, self._runtime(seed))
        return draws.reshape(-1, *self._target_shape(), count)

    def log_marginal_likelihood(
        self, theta: Any = None, eval_gradient: bool = False, clone_kernel: bool = True
    ) -> Any:
        """That of the training labels at `theta`, by default `theta_`, and its gradient on request.

        The model never changes, whatever `clone_kernel` is.
        """
        if theta is None:
            if eval_gradient:
                raise ValueError("the gradient needs a theta, such as theta_")
            return self.log_marginal_likelihood_value_
        theta = np.ravel(np.asarray(theta, np.float64)).tolist()
        fitted, matrix = self._fitted, None
        if fitted.comparison is not None:
            matrix = fitted.comparison.matrix(fitted.comparison.objects)
        elif fitted.is_precomputed and self._given_rows is not None:
            matrix = self._query(self._given_rows)[1]
        found = self._process.log_likelihood_at(theta, bool(eval_gradient), matrix, self._runtime())
        value, gradient = found or (-np.inf, np.zeros(len(theta)))
        return (value, np.array(gradient)) if eval_gradient else value

    @property
    def kernel_(self) -> Any:
        """The learned covariance of the normalised labels: an object if `kernel` was one, and
        otherwise an expression, without the noise."""
        model = self._fitted.model
        if model.parameters()["covariance"] is None:
            return model.kernel()
        return _covariance.kernel_object(self._summary["covariance"])

    @property
    def theta_(self) -> _Numbers:
        """The logarithms of the learned parameters, from left to right. For an expression, each
        amplitude comes before its lengths, and the noise's variance is last."""
        return np.array(self._summary["theta"], np.float64)

    @property
    def noise_std_(self) -> Any:
        """The standard deviation of a label's noise, learned and known, for each target."""
        deviations = self._summary["noise_deviations"]
        if deviations is None:
            raise AttributeError("noise_std_ needs a noise that is the same everywhere")
        return np.array(deviations) if len(deviations) > 1 else deviations[0]

    @property
    def log_marginal_likelihood_value_(self) -> Any:
        """That of the normalised labels, summed over the targets."""
        return self._process.log_likelihood()

    @property
    def X_train_(self) -> Any:
        """The training rows. After `prepare` or `load`, they are those that the kernel sees."""
        return self.support_vectors_ if self._given_rows is None else self._given_rows

    @property
    def y_train_(self) -> _Numbers:
        """The training labels, normalised if they were."""
        return self._like_labels(self._process.targets())

    @property
    def alpha_(self) -> _Numbers:
        """The coefficient of each training row in the mean of the normalised labels."""
        scales = np.array(self._summary["scales"])[:, None]
        return self._like_labels(self._fitted.coefficients().toarray() / scales)

    @property
    def L_(self) -> _Numbers:
        """The lower Cholesky factor of the training rows' covariance, noise included."""
        return self._process.factor(self._runtime()).reshape(len(self.support_), -1)

    @property
    def n_iter_(self) -> int:
        """The likelihood's evaluations in the search's last stage, or 1 with no search."""
        return max([1, *self._fitted.model.iterations()])

    @property
    def _process(self) -> Process:
        return Process(self._fitted.model)

    @property
    def _summary(self) -> Any:
        return json.loads(self._process.summary())

    def _runtime(self, seed: int = 0) -> Runtime:
        return Runtime(_parameters.threads(self.n_jobs), self._budget(), seed=seed)

    def _new_points(self, X: Any) -> tuple[Any, Any]:
        """The native rows, and their matrix among themselves if the library cannot compute it."""
        rows, comparison = self._query(X)[1], self._fitted.comparison
        if comparison is not None:
            objects = self._objects(X, reset=False)
            return rows, Training.compared(comparison.similarity, objects).rows
        is_prior_matrix = self._fitted.is_precomputed and not len(self.support_)
        return rows, rows if is_prior_matrix else None

    def _target_shape(self) -> tuple[int, ...]:
        """As in scikit-learn, a single column of labels is predicted as a vector."""
        targets = self._fitted.model.targets()
        return (targets,) if targets > 1 else ()

    def _like_labels(self, by_target: _Numbers) -> _Numbers:
        by_row = by_target.reshape(self._fitted.model.targets(), -1).T
        return by_row.reshape(-1, *getattr(self, "target_shape_", self._target_shape()))

    def _given_kernel(self) -> Any:
        """An object reads the same rows as `rbf` does."""
        return "rbf" if self.kernel is None or _covariance.is_object(self.kernel) else self.kernel

    def _kernel(self) -> Kernel:
        kernel = self._given_kernel()
        return Kernel("precomputed" if callable(kernel) else _parameters.expression(kernel))

    def _learner_for(self, kernel: Any) -> Learner:
        parameters = self._learner_parameters()
        alpha = np.asarray(self.alpha)
        parameters["alpha"] = (alpha.ravel() if alpha.shape[1:] == (1,) else alpha).tolist()
        if callable(self.optimizer):
            parameters["optimizer"] = None
        if _covariance.is_object(kernel):
            parameters["covariance"] = json.dumps(_covariance.tree(kernel))
        return Learner(self._learner_name, self._task, self._kernel(), parameters)

    def _training_labels(self, y: Any, sample_weight: Any, rows: int) -> Labels:
        self.target_shape_, labels = _labels.several_values(y)
        found = self.target_shape_[0] if self.target_shape_ else 1
        if self.n_targets is not None and self._prior_targets() != found:
            raise ValueError(f"n_targets is {self.n_targets}, but the number of targets is {found}")
        return labels

    def _prior_targets(self) -> int:
        return 1 if self.n_targets is None else _parameters.integer("n_targets", self.n_targets, 1)

    def _prior(self, X: Any) -> "GaussianProcessRegressor":
        """A copy that is fitted to no labels."""
        if self.prepare:
            raise NotFittedError("with prepare, a process has no prior before it is fitted")
        prior = copy.copy(self)
        training, learner = prior._training_rows(X), self._learner_for(self.kernel)
        model = Process.prior(learner, training.rows, self._prior_targets(), self._runtime())
        prior._fit = Fitted(model, training.sparse, training.comparison)
        return prior

    def _optimized_kernel(self, X: Any, y: Any) -> Any:
        """By the caller's own `optimizer(objective, initial_theta, bounds)`."""
        if not _covariance.is_object(self.kernel):
            raise ValueError("a function as optimizer needs one of scikit-learn's kernel objects")
        if not self.kernel.n_dims:
            return self.kernel
        objective = partial(_negated, clone(self).set_params(optimizer=None).fit(X, y))
        bounds = self.kernel.bounds
        restarts = _parameters.integer("n_restarts_optimizer", self.n_restarts_optimizer, 0)
        random = np.random.default_rng(_parameters.seed(self.random_state))
        starts = [self.kernel.theta, *(random.uniform(*bounds.T) for _ in range(restarts))]
        optima = [self.optimizer(objective, start, bounds) for start in starts]
        return self.kernel.clone_with_theta(min(optima, key=lambda optimum: optimum[1])[0])

    def _saved_parameters(self) -> dict[str, Any]:
        parameters = super()._saved_parameters()
        if _covariance.is_object(self.kernel):
            # The model has it as a covariance.
            del parameters["kernel"]
        return parameters

    def _recall(self, parameters: dict[str, Any]) -> None:
        super()._recall(parameters)
        if parameters["covariance"] is not None:
            self.kernel = _covariance.kernel_object(json.loads(parameters["covariance"]))


def _negated(process: GaussianProcessRegressor, theta: Any, eval_gradient: bool = True) -> Any:
    found = process.log_marginal_likelihood(theta, eval_gradient)
    return (-found[0], -found[1]) if eval_gradient else -found
