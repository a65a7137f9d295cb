//! Fitting principal components, and reading what was found.

use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::kernel::Kernel;
use crate::labels::Labels;
use crate::map::FeatureMap;
use crate::prepared::intake_of;
use crate::runtime::Runtime;

#[pyclass(frozen, module = "mercer._native")]
pub struct KernelPca(mercer::KernelPca);

#[pymethods]
impl KernelPca {
    /// What is `None` takes the library's default.
    #[new]
    fn new(
        kernel: &Kernel,
        components: Option<usize>,
        drop_zeros: bool,
        dense: bool,
        tolerance: Option<f64>,
        max_iterations: Option<u64>,
    ) -> Self {
        let mut pca = match components {
            Some(count) => mercer::KernelPca::new(count).drop_zeros(drop_zeros),
            None => mercer::KernelPca::all(),
        };
        if let Some(tolerance) = tolerance {
            pca = pca.tolerance(tolerance);
        }
        if let Some(max_iterations) = max_iterations {
            pca = pca.max_iterations(max_iterations);
        }
        Self(pca.kernel(kernel.0.clone()).dense(dense))
    }

    fn fit(
        &self,
        rows: &Bound<'_, PyAny>,
        labels: Option<&Labels>,
        runtime: &Runtime,
    ) -> PyResult<FeatureMap> {
        let (intake, labels) = (intake_of(rows), labels.map(|labels| &labels.0));
        let map = runtime.run_on(rows, |rows, runtime| match &intake {
            Some(intake) => {
                let none = mercer::Labels::none(rows.len());
                intake.fit_components(&self.0, rows, labels.unwrap_or(&none), runtime)
            }
            None => self.0.fit(rows, runtime),
        });
        map.map(FeatureMap)
    }
}

#[pyclass(frozen, module = "mercer._native")]
pub struct Components(mercer::FeatureMap);

impl Components {
    fn found(&self) -> mercer::Components<'_> {
        self.0.components().expect("the constructor checked")
    }
}

#[pymethods]
impl Components {
    #[new]
    fn new(map: &FeatureMap) -> PyResult<Self> {
        let checked = map.0.components().map(|_| Self(map.0.clone()));
        checked.ok_or_else(|| PyValueError::new_err("the map has no principal components"))
    }

    fn eigenvalues<'py>(&self, py: Python<'py>) -> Array<'py> {
        PyArray1::from_slice(py, self.found().eigenvalues())
    }

    fn eigenvectors<'py>(&self, py: Python<'py>) -> Array<'py> {
        PyArray1::from_vec(py, self.found().eigenvectors())
    }

    fn coordinates<'py>(&self, py: Python<'py>) -> Array<'py> {
        PyArray1::from_vec(py, self.found().coordinates())
    }

    fn shares(&self) -> Option<Vec<f64>> {
        self.found().shares()
    }

    fn residual(&self) -> f64 {
        self.found().residual()
    }

    fn iterations(&self) -> u64 {
        self.found().iterations()
    }
}
