//! A fitted model: its contents, its predictions and its file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mercer::{Examples, Treatment, internal};
use numpy::{Element, IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};

use crate::arrays::{Array, Compressed, compress, sparse};
use crate::error::exception;
use crate::labels::ClassName;
use crate::layout::{self, Layout};
use crate::parameters::{TASKS, name_of, object};
use crate::runtime::Runtime;
use crate::{kernel, table, warnings};

type Prediction<T> = fn(&mercer::Model, &Examples<'_>, &mercer::Runtime) -> mercer::Result<Vec<T>>;

#[pyclass(frozen, module = "mercer._native")]
pub struct Model(pub mercer::Model);

impl Model {
    fn predict<'py, T: Element>(
        &self,
        prediction: Prediction<T>,
        rows: &Bound<'py, PyAny>,
        runtime: &Runtime,
    ) -> PyResult<Array<'py, T>> {
        let results = runtime.run_on(rows, |rows, runtime| prediction(&self.0, rows, runtime))?;
        Ok(results.into_pyarray(rows.py()))
    }

    fn functions(&self) -> std::ops::Range<usize> {
        0..self.0.intercepts().len()
    }
}

#[pymethods]
impl Model {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| mercer::Model::from_bytes(bytes)).map(Self).map_err(exception)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Bound<'py, PyBytes>,)) {
        (py.get_type::<Self>(), (PyBytes::new(py, &py.detach(|| self.0.to_bytes())),))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, key: &str, annotation: &str) -> PyResult<()> {
        let mut model = self.0.clone();
        model.annotate(key, annotation);
        py.detach(|| model.save(path)).map_err(exception)
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.0.annotation(key)
    }

    fn classify<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        runtime: &Runtime,
    ) -> PyResult<Array<'py, u32>> {
        self.predict(mercer::Model::classify, rows, runtime)
    }

    /// A 1 for each label of each row.
    fn predict_labels<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        runtime: &Runtime,
    ) -> PyResult<Compressed<'py>> {
        let labels = runtime.run_on(rows, |rows, runtime| self.0.predict_labels(rows, runtime))?;
        let ones = |places: Vec<u32>| places.into_iter().map(|place| (place, 1.0));
        Ok(compress(rows.py(), labels.into_iter().map(ones)))
    }

    fn predict_values<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        runtime: &Runtime,
    ) -> PyResult<Array<'py>> {
        self.predict(mercer::Model::predict_values, rows, runtime)
    }

    fn predict_interval<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        level: f64,
        runtime: &Runtime,
    ) -> PyResult<Array<'py>> {
        let bounds =
            runtime.run_on(rows, |rows, runtime| self.0.predict_interval(rows, level, runtime))?;
        Ok(bounds.into_flattened().into_pyarray(rows.py()))
    }

    fn decision_values<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        runtime: &Runtime,
    ) -> PyResult<Array<'py>> {
        self.predict(mercer::Model::decision_values, rows, runtime)
    }

    fn scores<'py>(&self, rows: &Bound<'py, PyAny>, runtime: &Runtime) -> PyResult<Array<'py>> {
        self.predict(mercer::Model::scores, rows, runtime)
    }

    fn probabilities<'py>(
        &self,
        rows: &Bound<'py, PyAny>,
        runtime: &Runtime,
    ) -> PyResult<Array<'py>> {
        self.predict(mercer::Model::probabilities, rows, runtime)
    }

    fn unseen(&self, rows: &Bound<'_, PyAny>, runtime: &Runtime) -> PyResult<Vec<(&str, usize)>> {
        warnings::unseen(self.0.preparation(), rows, runtime)
    }

    fn margins(&self, py: Python<'_>, runtime: &Runtime) -> PyResult<Vec<Option<f64>>> {
        runtime.run(py, |runtime| self.0.margins(runtime))
    }

    fn learner(&self) -> &str {
        self.0.learner()
    }

    fn task(&self) -> Option<&str> {
        name_of(self.0.task(), &TASKS)
    }

    /// Its learner's, with the kernel as it was asked for.
    fn parameters(&self, py: Python<'_>) -> PyResult<BTreeMap<String, Py<PyAny>>> {
        let mut learner = internal::specification(&self.0);
        learner.parameters.insert("kernel".into(), learner.kernel.to_string().as_str().into());
        let parameters = learner.parameters.into_iter();
        parameters.map(|(name, value)| Ok((name, object(py, &value)?))).collect()
    }

    /// The main ones, as the fit settled them.
    fn numeric_parameters(&self) -> BTreeMap<&str, f64> {
        self.0.parameters().collect()
    }

    /// The fields of `mercer::Selection`, if it has one.
    fn selection<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let Some(selection) = self.0.selection() else { return Ok(None) };
        let fields = PyDict::new(py);
        fields.set_item("metric", &selection.metric)?;
        fields.set_item("score", selection.score)?;
        fields.set_item("constant_guess", selection.constant_guess)?;
        fields.set_item("criterion", &selection.criterion)?;
        fields.set_item("candidates", selection.candidates.clone())?;
        fields.set_item("is_metric_given", selection.is_metric_given)?;
        Ok(Some(fields))
    }

    fn column_weights(&self) -> Vec<(&str, f64)> {
        self.0.preparation().map_or(Vec::new(), mercer::Preparation::column_weights)
    }

    /// The training table's columns that vary but are left out, each with the reason.
    fn left_out(&self) -> Vec<(&str, String)> {
        let summary = self.0.preparation().map_or(Vec::new(), mercer::Preparation::summary);
        let varies = |treatment| {
            matches!(treatment, Treatment::Identifier | Treatment::Text | Treatment::ManyCategories)
        };
        let left_out = summary.into_iter().filter(|entry| varies(entry.1));
        left_out.map(|(name, treatment)| (name, treatment.to_string())).collect()
    }

    fn targets(&self) -> usize {
        self.0.targets()
    }

    fn seed(&self) -> Option<u64> {
        self.0.seed()
    }

    fn class_weights(&self) -> Option<&[f64]> {
        self.0.class_weights()
    }

    fn is_balanced(&self) -> bool {
        internal::is_balanced(&self.0)
    }

    fn kernel(&self) -> String {
        self.0.kernel().to_string()
    }

    fn blueprint(&self) -> String {
        crate::blueprint::of(&self.0)
    }

    fn is_one_against_rest(&self) -> bool {
        self.0.is_one_against_rest()
    }

    fn is_multilabel(&self) -> bool {
        self.0.is_multilabel()
    }

    fn classes(&self) -> Vec<ClassName> {
        self.0.classes().iter().map(ClassName::from).collect()
    }

    fn width(&self) -> usize {
        self.0.width()
    }

    fn support<'py>(&self, py: Python<'py>) -> Array<'py, u32> {
        PyArray1::from_slice(py, self.0.support())
    }

    fn support_counts(&self) -> &[usize] {
        self.0.support_counts()
    }

    fn support_vectors<'py>(&self, py: Python<'py>) -> Option<Compressed<'py>> {
        Some(sparse(py, self.0.support_vectors()?))
    }

    fn input(&self) -> &str {
        kernel::input(self.0.kernel())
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
        table::contents(py, self.0.support_vectors())
    }

    fn is_sparse(&self) -> bool {
        self.0.support_vectors().is_some_and(mercer::Examples::is_sparse)
    }

    fn is_voted(&self) -> bool {
        self.0.variant() == Some(mercer::Variant::Voted)
    }

    fn mistakes(&self) -> (u64, Option<f64>) {
        self.0.mistakes().map_or((0, None), |mistakes| (mistakes.count, mistakes.bound))
    }

    fn landmark_weights<'py>(&self, py: Python<'py>) -> Array<'py> {
        self.0.landmark_weights().into_pyarray(py)
    }

    fn coefficients<'py>(&self, py: Python<'py>) -> Compressed<'py> {
        compress(py, self.functions().map(|function| self.0.coefficients(function)))
    }

    fn weights<'py>(&self, py: Python<'py>) -> Option<Compressed<'py>> {
        let rows: Option<Vec<_>> =
            self.functions().map(|function| self.0.weights(function)).collect();
        Some(compress(py, rows?.into_iter()))
    }

    fn intercepts(&self) -> &[f64] {
        self.0.intercepts()
    }

    fn calibration(&self) -> Option<Vec<(f64, f64)>> {
        self.0.calibration()
    }

    fn gap(&self) -> f64 {
        self.0.gap()
    }

    fn converged(&self) -> bool {
        self.0.converged()
    }

    fn iterations(&self) -> &[u64] {
        self.0.iterations()
    }

    fn warnings(&self) -> Vec<(&str, &str)> {
        warnings::of_fit(self.0.warnings())
    }
}
