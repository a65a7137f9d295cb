"""Landmark learners, predictions and searches on a Dask cluster."""

try:
    import dask.array  # noqa: F401
    import distributed  # noqa: F401
except ImportError as error:
    raise ImportError("mercer.dask needs Dask: pip install mercer[dask]") from error

from ._estimators import LandmarkClassifier, LandmarkFeatures, LandmarkRegressor
from ._prediction import predict
from ._search import GridSearchCV

__all__ = ["GridSearchCV", "LandmarkClassifier", "LandmarkFeatures", "LandmarkRegressor", "predict"]
