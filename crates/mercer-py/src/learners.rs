//! The learners. Python has checked the names of their choices.

use mercer::{
    Averaging, LandmarkSvm, Landmarks, LinearSvm, Loss, Mapping, Penalty, Perceptron, Svm, Variant,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::kernel::Kernel;
use crate::labels::Labels;
use crate::model::Model;
use crate::runtime::Runtime;

#[pyclass(frozen, module = "mercer._native")]
pub struct Learner(pub mercer::Learner);

pub const VARIANTS: [(&str, Variant); 4] = [
    ("plain", Variant::Plain),
    ("voted", Variant::Voted),
    ("averaged", Variant::Averaged),
    ("margin", Variant::Margin),
];
const LOSSES: [(&str, Loss); 3] =
    [("hinge", Loss::Hinge), ("squared_hinge", Loss::SquaredHinge), ("logistic", Loss::Logistic)];
const PENALTIES: [(&str, Penalty); 2] = [("l1", Penalty::L1), ("l2", Penalty::L2)];

type Draw = fn(usize) -> Landmarks;
pub const SAMPLINGS: [(&str, Draw); 4] = [
    ("uniform", Landmarks::Uniform),
    ("with_replacement", Landmarks::WithReplacement),
    ("per_class", Landmarks::PerClass),
    ("pivoted", Landmarks::Pivoted),
];

pub fn choose<T: Copy>(name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1);
    found.ok_or_else(|| PyValueError::new_err(format!("there is no choice {name:?}")))
}

// Python passes these by keyword.
#[allow(clippy::too_many_arguments)]
#[pymethods]
impl Learner {
    /// Which of `c`, `nu` and `epsilon` are given tells the kind.
    #[staticmethod]
    #[pyo3(signature = (
        kernel, *, tolerance, max_iterations, shrinking, c = None, nu = None, epsilon = None,
        one_class = false, one_against_rest = false, probabilities = false
    ))]
    fn svm(
        kernel: &Kernel,
        tolerance: f64,
        max_iterations: Option<u64>,
        shrinking: bool,
        c: Option<f64>,
        nu: Option<f64>,
        epsilon: Option<f64>,
        one_class: bool,
        one_against_rest: bool,
        probabilities: bool,
    ) -> PyResult<Self> {
        let svm = match (c, nu, epsilon) {
            (Some(c), None, None) => Svm::classifier(c),
            (Some(c), None, Some(epsilon)) => Svm::regressor(c, epsilon),
            (Some(c), Some(nu), None) => Svm::nu_regressor(c, nu),
            (None, Some(nu), None) if one_class => Svm::one_class(nu),
            (None, Some(nu), None) => Svm::nu_classifier(nu),
            _ => return Err(PyValueError::new_err("no SVM has these parameters")),
        };
        let svm = svm.kernel(kernel.0.clone()).tolerance(tolerance).shrinking(shrinking);
        let svm = svm.max_iterations(max_iterations.unwrap_or(u64::MAX));
        Ok(Self(svm.one_against_rest(one_against_rest).probabilities(probabilities).into()))
    }

    /// A classifier, unless there is an `epsilon`.
    #[staticmethod]
    #[pyo3(signature = (
        *, c, loss, intercept_scaling, tolerance, max_iterations, epsilon = None, penalty = "l2",
        crammer_singer = false
    ))]
    fn linear(
        c: f64,
        loss: &str,
        intercept_scaling: f64,
        tolerance: f64,
        max_iterations: u64,
        epsilon: Option<f64>,
        penalty: &str,
        crammer_singer: bool,
    ) -> PyResult<Self> {
        let svm = epsilon.map_or(LinearSvm::classifier(c), |free| LinearSvm::regressor(c, free));
        let svm = svm.loss(choose(loss, &LOSSES)?).penalty(choose(penalty, &PENALTIES)?);
        let svm = svm.crammer_singer(crammer_singer).intercept_scaling(intercept_scaling);
        Ok(Self(svm.tolerance(tolerance).max_iterations(max_iterations).into()))
    }

    /// A classifier, unless there is an `epsilon`.
    #[staticmethod]
    #[pyo3(signature = (
        kernel, *, c, loss, count, sampling, mapping, penalty, tolerance, max_iterations,
        epsilon = None, probabilities = false
    ))]
    fn landmark(
        kernel: &Kernel,
        c: f64,
        loss: &str,
        count: Option<usize>,
        sampling: &str,
        mapping: &str,
        penalty: &str,
        tolerance: f64,
        max_iterations: u64,
        epsilon: Option<f64>,
        probabilities: bool,
    ) -> PyResult<Self> {
        let svm =
            epsilon.map_or(LandmarkSvm::classifier(c), |free| LandmarkSvm::regressor(c, free));
        let (svm, draw) = (svm.kernel(kernel.0.clone()), choose(sampling, &SAMPLINGS)?);
        let svm = count.map(draw).into_iter().fold(svm.sampling(draw), LandmarkSvm::landmarks);
        let mappings = [
            ("auto", None),
            ("raw", Some(Mapping::Raw)),
            ("span", Some(Mapping::Span)),
            ("projected", Some(Mapping::Projected)),
        ];
        let svm = choose(mapping, &mappings)?.into_iter().fold(svm, LandmarkSvm::mapping);
        let svm = svm.loss(choose(loss, &LOSSES)?).penalty(choose(penalty, &PENALTIES)?);
        let svm = svm.probabilities(probabilities).tolerance(tolerance);
        Ok(Self(svm.max_iterations(max_iterations).into()))
    }

    #[staticmethod]
    #[pyo3(signature = (kernel, *, variant, margin, bias, normalize, shuffle, budget, epochs))]
    fn perceptron(
        kernel: &Kernel,
        variant: &str,
        margin: f64,
        bias: bool,
        normalize: bool,
        shuffle: bool,
        budget: Option<usize>,
        epochs: u64,
    ) -> PyResult<Self> {
        let perceptron = Perceptron::new(kernel.0.clone()).variant(choose(variant, &VARIANTS)?);
        let perceptron = perceptron.margin(margin).bias(bias).normalize(normalize).shuffle(shuffle);
        Ok(Self(budget.into_iter().fold(perceptron.epochs(epochs), Perceptron::budget).into()))
    }

    #[staticmethod]
    fn averaging(kernel: &Kernel, per_class: Option<usize>) -> Self {
        let averaging = Averaging::new(kernel.0.clone());
        Self(per_class.into_iter().fold(averaging, Averaging::per_class).into())
    }

    fn fit(&self, rows: &Bound<'_, PyAny>, labels: &Labels, runtime: &Runtime) -> PyResult<Model> {
        runtime.run_on(rows, |rows, runtime| self.0.fit(rows, &labels.0, runtime)).map(Model)
    }

    fn partial_fit(
        &self,
        earlier: Option<&Model>,
        rows: &Bound<'_, PyAny>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> PyResult<Model> {
        let mercer::Learner::Perceptron(perceptron) = &self.0 else {
            return Err(PyValueError::new_err("only the perceptron learns batch by batch"));
        };
        let earlier = earlier.map(|model| &model.0);
        runtime
            .run_on(rows, |rows, runtime| perceptron.partial_fit(earlier, rows, &labels.0, runtime))
            .map(Model)
    }
}
