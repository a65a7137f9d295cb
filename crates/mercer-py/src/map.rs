//! A fitted feature map, and its file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mercer::internal::{self, Saved};
use numpy::{PyArray1, PyReadonlyArray1, PyReadwriteArray2};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};

use crate::arrays::{Array, Compressed, sparse};
use crate::error::exception;
use crate::kernel::{self, Kernel};
use crate::layout::{self, Layout};
use crate::model::Model;
use crate::runtime::Runtime;
use crate::{table, warnings};

/// The model or the feature map in a file.
#[pyfunction]
pub fn load(py: Python<'_>, path: PathBuf) -> PyResult<Py<PyAny>> {
    match py.detach(|| Saved::load(path)).map_err(exception)? {
        Saved::Model(model) => Model(model).into_py_any(py),
        Saved::Map(map) => FeatureMap(map).into_py_any(py),
    }
}

#[pyclass(frozen, module = "mercer._native")]
pub struct FeatureMap(pub mercer::FeatureMap);

#[pymethods]
impl FeatureMap {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| mercer::FeatureMap::from_bytes(bytes)).map(Self).map_err(exception)
    }

    #[staticmethod]
    fn from_frequencies(
        kernel: &Kernel,
        weights: PyReadonlyArray1<'_, f64>,
        offsets: PyReadonlyArray1<'_, f64>,
    ) -> PyResult<Self> {
        let (weights, offsets) = (weights.as_array().to_vec(), offsets.as_array().to_vec());
        let map = internal::fourier_map(kernel.0.clone(), weights, offsets);
        map.map(Self).map_err(exception)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Bound<'py, PyBytes>,)) {
        (py.get_type::<Self>(), (PyBytes::new(py, &py.detach(|| self.0.to_bytes())),))
    }

    fn save(
        &self,
        py: Python<'_>,
        path: PathBuf,
        annotations: BTreeMap<String, String>,
    ) -> PyResult<()> {
        let mut map = self.0.clone();
        annotations.into_iter().for_each(|(key, text)| map.annotate(key, text));
        py.detach(|| map.save(path)).map_err(exception)
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.0.annotation(key)
    }

    /// NumPy allocates `out`, as it asks the system for large pages.
    fn transform(
        &self,
        rows: &Bound<'_, PyAny>,
        mut out: PyReadwriteArray2<'_, f64>,
        runtime: &Runtime,
    ) -> PyResult<()> {
        let out = out.as_slice_mut()?;
        runtime.run_on(rows, |rows, runtime| self.0.transform_into(rows, out, runtime))
    }

    fn kind(&self) -> &str {
        self.0.kind()
    }

    fn kernel(&self) -> String {
        self.0.kernel().to_string()
    }

    fn blueprint(&self) -> String {
        crate::blueprint::of_map(&self.0)
    }

    fn width(&self) -> usize {
        self.0.width()
    }

    fn degree(&self) -> u32 {
        self.0.degree()
    }

    fn columns(&self) -> usize {
        self.0.columns()
    }

    fn column_names(&self, features: Option<Vec<String>>) -> Vec<String> {
        let prepared = Some(self.feature_names()).filter(|names| !names.is_empty());
        let features = prepared.or(features).unwrap_or_default();
        self.0.column_names(|at| features.get(at).cloned().unwrap_or_else(|| format!("x{at}")))
    }

    fn landmarks<'py>(&self, py: Python<'py>) -> Option<Compressed<'py>> {
        Some(sparse(py, self.0.landmarks()?))
    }

    fn input(&self) -> &str {
        kernel::input(self.0.kernel())
    }

    fn unseen(&self, rows: &Bound<'_, PyAny>, runtime: &Runtime) -> PyResult<Vec<(&str, usize)>> {
        warnings::unseen(self.0.preparation(), rows, runtime)
    }

    fn layout(&self) -> Layout {
        Layout(self.0.layout())
    }

    fn preparation<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        layout::options(py, &self.0.layout(), self.0.preparation())
    }

    fn feature_names(&self) -> Vec<String> {
        self.0.preparation().map_or(Vec::new(), mercer::Preparation::feature_names)
    }

    fn needs(&self) -> Vec<(&str, bool)> {
        table::needs(self.0.input_columns())
    }

    fn table(&self, py: Python<'_>) -> PyResult<Option<table::Contents>> {
        table::contents(py, self.0.landmarks())
    }

    fn is_sparse(&self) -> bool {
        self.0.landmarks().is_some_and(mercer::Examples::is_sparse)
    }

    fn landmark_rows(&self) -> &[usize] {
        self.0.landmark_rows()
    }

    fn weights<'py>(&self, py: Python<'py>) -> Array<'py> {
        PyArray1::from_slice(py, self.0.weights())
    }

    fn offsets<'py>(&self, py: Python<'py>) -> Array<'py> {
        PyArray1::from_slice(py, self.0.offsets())
    }

    fn warnings(&self) -> Vec<(&str, &str)> {
        warnings::of_fit(self.0.warnings())
    }
}
