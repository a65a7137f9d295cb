"""Kernel principal component analysis, with scikit-learn's parameters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array

from . import _pairwise, _parameters
from ._native import Components, FeatureMap, Kernel, KernelPca
from ._parameters import choice, flag, integer, invalid, number
from ._preparation import Preparation
from ._transformer import Transformer
from .kernel_ridge import KernelRidge

__all__ = ["KernelPCA"]


class KernelPCA(Transformer):
    """The directions in which rows vary most, as a similarity sees them.

    All but the last two parameters are those of scikit-learn's `KernelPCA`. `kernel` may also be
    an expression, and `gamma` may be `"scale"`. A callable compares two single examples, as in
    scikit-learn, or two collections of them, as in `SVC`. Directions of negative eigenvalue are
    left out, with an `IndefiniteKernelWarning`.

    A few components of many rows are found by iteration, within `cache_size` MiB, until
    `residual_` is `tol` or `max_iter` passes have been made. `tol=0` means 1e-8.
    `eigen_solver="dense"` decomposes the whole matrix where that fits. The other solvers are all
    `"auto"`, which checks its own accuracy and so needs no `iterated_power`. `n_jobs` defaults to
    every core, and `prepare` is as in `SVC`.
    """

    # The regression from components to rows.
    _inverse: KernelRidge | None = None

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: Any = "linear",
        gamma: float | str | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        fit_inverse_transform: bool = False,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        iterated_power: int | str = "auto",
        remove_zero_eig: bool = False,
        random_state: Any = None,
        copy_X: bool = True,
        n_jobs: int | None = None,
        cache_size: float = 1024,
        prepare: bool | Preparation = False,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.alpha = alpha
        self.fit_inverse_transform = fit_inverse_transform
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.iterated_power = iterated_power
        self.remove_zero_eig = remove_zero_eig
        self.random_state = random_state
        self.copy_X = copy_X
        self.n_jobs = n_jobs
        self.cache_size = cache_size
        self.prepare = prepare

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = not self.fit_inverse_transform
        return tags

    def fit(self, X: Any, y: Any = None) -> "KernelPCA":
        """Finds the components of the rows of `X`."""
        self._inverse = None
        super().fit(X, y)
        is_matrix = self._map.input() == "matrix" and self._comparison is None
        if is_matrix or not (self.copy_X or self.prepare or isinstance(X, Iterator)):
            self._given_rows = X
        if self.fit_inverse_transform:
            self._regression()
        return self

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[Any]:
        """Finds the components, and gives the same rows' coordinates without comparing again."""
        return self._in_precision_of(X, self.fit(X, y)._coordinates())

    def inverse_transform(self, X: Any) -> NDArray[np.float64]:
        """Rows that have about these coordinates, by kernel ridge regression with `alpha`."""
        return np.asarray(self._regression().predict(check_array(X, input_name="X")))

    @property
    def eigenvalues_(self) -> NDArray[np.float64]:
        """Those of the centred matrix, descending. None is below 0."""
        return Components(self._map).eigenvalues()

    @property
    def eigenvectors_(self) -> NDArray[np.float64]:
        """A column for each eigenvalue, of length 1; or of zeros, if the eigenvalue is 0."""
        return self._by_row(Components(self._map).eigenvectors())

    @property
    def explained_variance_ratio_(self) -> NDArray[np.float64]:
        """Each component's share of the variance, unless there are negative eigenvalues."""
        shares = Components(self._map).shares()
        if shares is None:
            raise AttributeError("the similarity has negative eigenvalues, or sees no variance")
        return np.array(shares)

    @property
    def residual_(self) -> float:
        """The largest ‖Kv − λv‖ ÷ λ among the components, in double precision."""
        return Components(self._map).residual()

    @property
    def n_iter_(self) -> int:
        """The passes over the matrix, or 1 if it was decomposed whole."""
        return max(Components(self._map).iterations(), 1)

    @property
    def gamma_(self) -> float:
        """`gamma`, or 1 ÷ the number of features if it is `None`. `kernel_` has any other."""
        self._require_fit()
        if isinstance(self.gamma, str):
            raise AttributeError("with gamma='scale', kernel_ has the gamma that was chosen")
        return 1 / _parameters.width(self) if self.gamma is None else self.gamma

    @property
    def X_fit_(self) -> Any:
        """The training rows. After `prepare` or `load`, they are those that the kernel sees."""
        self._require_fit()
        return self._landmark_examples() if self._given_rows is None else self._given_rows

    @property
    def X_transformed_fit_(self) -> NDArray[np.float64]:
        """With `fit_inverse_transform`, the coordinates of the training rows."""
        self._regression()
        return self._coordinates()

    @property
    def dual_coef_(self) -> NDArray[np.float64]:
        """With `fit_inverse_transform`, the coefficients of its regression."""
        return self._regression().dual_coef_

    def _coordinates(self) -> NDArray[np.float64]:
        return self._by_row(Components(self._map).coordinates())

    def _by_row(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return values.reshape(len(self._map.landmark_rows()), self._map.columns())

    def _regression(self) -> KernelRidge:
        """A map's file does not hold it, so after `load` it is fitted again on first use."""
        self._require_fit()
        if not self.fit_inverse_transform:
            raise NotFittedError("there is no inverse transform without fit_inverse_transform=True")
        if self._inverse is None:
            ridge = KernelRidge(
                self.alpha,
                kernel=self.kernel_,
                kernel_params=self.kernel_params,
                tol=1e-8,
                cache_size=self.cache_size,
                n_jobs=self.n_jobs,
            )
            self._inverse = ridge.fit(self._coordinates(), np.asarray(self.X_fit_, np.float64))
        return self._inverse

    def _fit_map(self, X: Any, y: Any) -> FeatureMap:
        self._check_parameters(X)
        if _pairwise.is_computed_in_python(self.kernel):
            training, kernel = _pairwise.compared(self, X), Kernel("precomputed")
            assert training.comparison is not None
            has_numbers = _pairwise.is_matrix(training.comparison.objects.values)
        else:
            training = self._training_rows(X)
            kernel = _pairwise.kernel(self, self.get_params(deep=False))
            has_numbers = kernel.input() == "numbers"
        if self.fit_inverse_transform and (self.prepare or not has_numbers):
            raise ValueError(
                "fit_inverse_transform applies the kernel to the components, so it needs rows of "
                "numbers and a kernel on all their columns, with no prepare or precomputed matrix"
            )
        pca = KernelPca(
            kernel,
            None if self.n_components is None else integer("n_components", self.n_components, 1),
            flag("remove_zero_eig", self.remove_zero_eig),
            self.eigen_solver == "dense",
            number("tol", self.tol) or None,
            None if self.max_iter is None else integer("max_iter", self.max_iter, 1),
        )
        return self._run(pca, training, self._labels_for_warps(y))

    def _check_parameters(self, X: Any) -> None:
        choice("eigen_solver", self.eigen_solver, "auto", "dense", "arpack", "randomized")
        flag("copy_X", self.copy_X)
        if self.iterated_power != "auto":
            integer("iterated_power", self.iterated_power, 0)
        if not 0 <= number("alpha", self.alpha) < np.inf:
            raise invalid("alpha", self.alpha, "a finite number, 0 or more")
        if not isinstance(self.kernel_params, (dict, type(None))):
            raise invalid("kernel_params", self.kernel_params, "a dict or None")
        if flag("fit_inverse_transform", self.fit_inverse_transform) and issparse(X):
            raise ValueError("fit_inverse_transform needs dense rows, but X is sparse")
