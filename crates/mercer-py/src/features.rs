//! Choosing a feature map, and fitting it.

use mercer::internal;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::exception;
use crate::kernel::Kernel;
use crate::labels::Labels;
use crate::map::FeatureMap;
use crate::parameters::choose;
use crate::prepared::intake_of;
use crate::rows::Rows;
use crate::runtime::Runtime;

#[pyfunction]
pub fn default_gamma(rows: &Bound<'_, PyAny>, runtime: &Runtime) -> PyResult<f64> {
    runtime.run_on(rows, |rows, _| internal::default_gamma(rows, None))
}

#[pyclass(frozen, module = "mercer._native")]
pub struct Guarantee(mercer::Guarantee);

#[pymethods]
impl Guarantee {
    #[new]
    fn new(margin: f64, epsilon: f64, delta: f64) -> PyResult<Self> {
        mercer::Guarantee::new(margin, epsilon, delta).map(Self).map_err(exception)
    }

    fn landmarks(&self) -> usize {
        self.0.landmarks()
    }

    fn dimensions(&self, separable: bool) -> usize {
        if separable { self.0.separating_dimensions() } else { self.0.dimensions() }
    }

    fn projected(&self, separable: bool) -> (usize, usize) {
        if separable { self.0.projected_separable() } else { self.0.projected() }
    }
}

#[pyclass(frozen, module = "mercer._native")]
pub struct Landmarks(pub mercer::Landmarks);

#[pymethods]
impl Landmarks {
    #[new]
    fn new(count: usize, sampling: &str) -> PyResult<Self> {
        choose(sampling, mercer::internal::SAMPLINGS).map(|draw| Self(draw(count)))
    }

    #[staticmethod]
    fn rows(rows: Vec<usize>) -> Self {
        Self(mercer::Landmarks::Rows(rows))
    }

    #[staticmethod]
    fn given(rows: &Bound<'_, PyAny>) -> PyResult<Self> {
        let held = Rows::hold(rows)?;
        let copy =
            held.view()?.examples().and_then(|all| all.select(&Vec::from_iter(0..all.len())));
        let copy = copy.map_err(|error| PyValueError::new_err(format!("landmarks: {error}")))?;
        Ok(Self(mercer::Landmarks::Given(copy)))
    }
}

#[pyclass(frozen, module = "mercer._native")]
pub struct Features(pub mercer::Features);

#[pymethods]
impl Features {
    #[staticmethod]
    fn raw(kernel: &Kernel, landmarks: &Landmarks) -> Self {
        Self(mercer::Features::raw(kernel.0.clone(), landmarks.0.clone()))
    }

    #[staticmethod]
    fn span(kernel: &Kernel, landmarks: &Landmarks, symmetric: bool) -> Self {
        let span =
            if symmetric { mercer::Features::symmetric_span } else { mercer::Features::span };
        Self(span(kernel.0.clone(), landmarks.0.clone()))
    }

    #[staticmethod]
    fn projected(kernel: &Kernel, landmarks: &Landmarks, dimensions: usize, signs: bool) -> Self {
        let (kernel, landmarks) = (kernel.0.clone(), landmarks.0.clone());
        Self(mercer::Features::projected(kernel, landmarks, dimensions).signs(signs))
    }

    #[staticmethod]
    fn projection(dimensions: usize, signs: bool) -> Self {
        Self(mercer::Features::projection(dimensions).signs(signs))
    }

    #[staticmethod]
    fn random(kernel: &Kernel, columns: usize, orthogonal: bool) -> Self {
        let random =
            if orthogonal { mercer::Features::orthogonal } else { mercer::Features::random };
        Self(random(kernel.0.clone(), columns))
    }

    #[staticmethod]
    fn explicit(kernel: &Kernel, order: u32) -> Self {
        Self(mercer::Features::explicit(kernel.0.clone(), order))
    }

    fn sized_by_margin(&self) -> Self {
        Self(internal::sized_by_margin(self.0.clone()))
    }

    fn fit(
        &self,
        rows: &Bound<'_, PyAny>,
        labels: Option<&Labels>,
        runtime: &Runtime,
    ) -> PyResult<FeatureMap> {
        let (intake, labels) = (intake_of(rows), labels.map(|labels| &labels.0));
        let map = runtime.run_on(rows, |rows, runtime| match (&intake, labels) {
            (Some(intake), _) => {
                let none = mercer::Labels::none(rows.len());
                intake.fit_map(&self.0, rows, labels.unwrap_or(&none), runtime)
            }
            (None, Some(labels)) => self.0.fit(&(rows, labels), runtime),
            (None, None) => self.0.fit(rows, runtime),
        });
        map.map(FeatureMap)
    }
}
