"""scikit-learn's own checks of its conventions."""

import mercer
import pytest
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
)

ESTIMATORS = [
    mercer.SVC(),
    mercer.NuSVC(),
    mercer.SVR(),
    mercer.NuSVR(),
    mercer.OneClassSVM(),
    mercer.LinearSVC(),
    mercer.LinearSVR(),
    mercer.LandmarkClassifier(),
    mercer.LandmarkRegressor(),
    mercer.LandmarkClassifier(loss="logistic"),
    mercer.KernelRidge(),
    mercer.KernelRidge(kernel="precomputed"),
    mercer.KernelPCA(),
    mercer.KernelPCA(2, kernel="rbf", fit_inverse_transform=True),
    mercer.KernelPCA(2, kernel="precomputed"),
    mercer.GaussianProcessRegressor(),
    mercer.AveragingClassifier(),
    mercer.KernelPerceptron(),
    mercer.KernelPerceptron("linear", "averaged", fit_intercept=True),
    mercer.SVC(probability=True),
    mercer.SVC(kernel="linear", multi_class="ovr"),
    mercer.SVC(kernel="precomputed"),
    mercer.SVR(kernel="precomputed"),
    mercer.SVC(prepare=True),
]
INFEASIBLE_NU = {
    "check_class_weight_classifiers",
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weight_equivalence_on_sparse_data",
}

# Some of the checks' data is unscaled, or not a kernel matrix.
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_common_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    failures = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    if isinstance(estimator, mercer.NuSVC):
        for name in INFEASIBLE_NU:
            assert "infeasible" in str(failures.pop(name))
    if isinstance(estimator, mercer.KernelPerceptron):
        # These shuffle the weighted rows, and a perceptron depends on their order.
        failures = {name: error for name, error in failures.items() if "equivalence" not in name}
        # One that goes on until it makes no mistakes has no use for a class's weight.
        if estimator.variant == "plain":
            failures.pop("check_class_weight_classifiers")
    assert not failures
    assert sum(result["status"] == "passed" for result in results) > 35


# A prepared table's columns are matched by name, in any order.
@pytest.mark.parametrize("estimator", [own for own in ESTIMATORS if not own.prepare], ids=repr)
def test_column_names(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.parametrize("estimator", [mercer.AutoClassifier(), mercer.AutoRegressor()], ids=repr)
def test_automatic_fits_pass_the_common_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    failures = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    # Rows are held out whole, so a weight of 2 is not a repeated row.
    assert not {name: error for name, error in failures.items() if "equivalence" not in name}
    assert sum(result["status"] == "passed" for result in results) > 35
