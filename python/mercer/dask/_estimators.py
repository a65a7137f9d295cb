"""The landmark estimators, for rows that stay on their workers."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, ClassVar, TypeVar

import numpy as np
from dask import is_dask_collection
from sklearn.base import is_classifier
from sklearn.utils.metaestimators import available_if

from .. import _labels, _parameters, features, landmark
from .._base import Base, Training
from .._estimator import Estimator, gives_probabilities
from .._native import Cluster, FeatureMap
from ._cluster import Carrier
from ._prediction import predict
from ._scores import score

Self = TypeVar("Self", bound="_Learner")
# Landmarks are numbered in 32 bits.
_MOST_ROWS = 2**31


class _OnDask(Base):
    _local: ClassVar[type[Base]]
    kernel: Any

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Once fitted, it pickles as the local class, which loads where there is no Dask."""
        if self.__sklearn_is_fitted__() and type(self).__module__ == __name__:
            return self._local, (), self.__getstate__()
        return super().__reduce_ex__(protocol)

    def _apply(self, method: str, X: Any) -> Any:
        if is_dask_collection(X):
            return predict(self, X, method)
        return getattr(self._local, method)(self, X)

    def _unfitted(self) -> Any:
        parameters = self.get_params(deep=False)
        return self._local(**{name: parameters[name] for name in self._local().get_params()})

    @contextmanager
    def _cluster(
        self, target: str | None, X: Any, y: Any, weights: Any = None
    ) -> Iterator[tuple[Cluster, Training]]:
        """Has the workers read the rows, and learns the columns and the classes."""
        if callable(self.kernel) or _parameters.reads(self) == "matrix":
            raise ValueError(
                "a fit on Dask needs a kernel expression, as a precomputed or callable kernel "
                "refers to all the training rows; fit it on local data"
            )
        if self.prepare:
            raise ValueError(
                "prepare needs all the rows in one place; call compute() on X, or prepare the "
                "collection first"
            )
        with closing(Carrier(self._budget())) as carrier:
            summaries = carrier.read(self._unfitted(), target, X, y, weights)
            self.__dict__.update(summaries[0].learned)
            classes = class_weights = None
            if target == "classes":
                # A row for each class of each partition, with its weight, stands for them all.
                names = np.concatenate([summary.classes for summary in summaries])
                totals = np.concatenate([summary.totals for summary in summaries])
                classes = _labels.classes(names)[0]
                if isinstance(self, Estimator):
                    self._training_labels(names, totals, len(names))
                    class_weights = self.class_weight_.tolist()
            rows = sum(summary.rows for summary in summaries)
            if rows > _MOST_ROWS:
                raise ValueError(f"there are {rows} rows, and a fit takes at most {_MOST_ROWS}")
            carrier.place(classes, class_weights)
            sparse = any(summary.sparse for summary in summaries)
            yield Cluster(carrier, rows), Training(None, (rows,), sparse)


class _Learner(_OnDask, Estimator):
    def fit(self: Self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Trains on the workers if `X` is a Dask collection, and otherwise here."""
        if not is_dask_collection(X):
            return super().fit(X, y, sample_weight)
        self._forget()
        # The parameters are checked before any rows are read; gamma="auto" wants some width.
        trial = self._unfitted()
        trial.n_features_in_ = 1
        trial._learner()
        runtime, target = self._training_runtime(), "classes" if is_classifier(self) else "values"
        with self._cluster(target, X, y, sample_weight) as (cluster, training):
            model = cluster.fit(self._learner(), runtime)
        self._keep(model, training)
        return self

    def predict(self, X: Any) -> Any:
        """The prediction for each row, which is lazy for a Dask collection."""
        return self._apply("predict", X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, or R². A Dask collection's rows stay on the workers."""
        if is_dask_collection(X):
            return score(self, X, y, sample_weight)
        return float(self._local.score(self, X, y, sample_weight))


class LandmarkClassifier(_Learner, landmark.LandmarkClassifier):
    """`mercer.LandmarkClassifier` for Dask arrays, data frames and series.

    `cache_size` is the budget of the client and of each worker. `n_jobs` is the client's threads.
    """

    _local = landmark.LandmarkClassifier

    def decision_function(self, X: Any) -> Any:
        """A score for each class; with two classes, one that is positive for the second."""
        return self._apply("decision_function", X)

    @available_if(gives_probabilities)
    def predict_proba(self, X: Any) -> Any:
        """The probability of each class in `classes_`."""
        return self._apply("predict_proba", X)

    @available_if(gives_probabilities)
    def predict_log_proba(self, X: Any) -> Any:
        """The logarithm of `predict_proba`."""
        return self._apply("predict_log_proba", X)


class LandmarkRegressor(_Learner, landmark.LandmarkRegressor):
    """`mercer.LandmarkRegressor` for Dask arrays, data frames and series.

    `cache_size` is the budget of the client and of each worker. `n_jobs` is the client's threads.
    """

    _local = landmark.LandmarkRegressor


class LandmarkFeatures(_OnDask, features.LandmarkFeatures):
    """`mercer.LandmarkFeatures` for Dask arrays, data frames and series."""

    _local = features.LandmarkFeatures

    def transform(self, X: Any) -> Any:
        """The features of each row, which are lazy for a Dask collection."""
        return self._apply("transform", X)

    def _fit_map(self, X: Any, y: Any) -> FeatureMap:
        if not is_dask_collection(X):
            return super()._fit_map(X, y)
        plan, runtime = self._features(), self._training_runtime()
        target, y = ("classes", y) if self._draws_by_class() else (None, None)
        with self._cluster(target, X, y) as (cluster, _):
            return cluster.fit_map(plan, runtime)
