//! An explanation, as flat arrays.

use mercer::Examples;
use mercer::explain::{Explainer, OwnKernel};
use mercer_report::html::ExplanationPage;
use numpy::{IntoPyArray, PyReadonlyArray2, ToPyArray};
use pyo3::prelude::*;

use crate::arrays::{Array, dense};
use crate::labels::Labels;
use crate::model::Model;
use crate::rows::Rows;
use crate::runtime::Runtime;

#[pyclass(frozen, module = "mercer._native")]
pub struct Explanation(mercer::explain::Explanation);

/// Calls a function from the numbers of some rows, one after another, to a matrix in C order.
fn similarities(function: &Py<PyAny>, rows: &Examples<'_>) -> mercer::Result<Vec<f64>> {
    let numbers = dense(rows)?;
    let block = Python::attach(|py| -> PyResult<_> {
        let block = function.bind(py).call1((numbers.into_pyarray(py),))?;
        Ok(block.extract::<PyReadonlyArray2<'_, f64>>()?.as_slice()?.to_vec())
    });
    block.map_err(|raised| mercer::Error::Similarity(raised.into()))
}

#[pymethods]
impl Explanation {
    /// With an `own_kernel`, which is the support vectors and a function, all the rows are numbers.
    #[new]
    fn new(
        model: &Model,
        rows: &Bound<'_, PyAny>,
        background: Option<&Bound<'_, PyAny>>,
        options: (bool, Option<usize>, usize),
        own_kernel: Option<(Bound<'_, PyAny>, Py<PyAny>)>,
        runtime: &Runtime,
    ) -> PyResult<Self> {
        let (raw, permutations, influences) = options;
        let held = background.map(Rows::hold).transpose()?;
        let background = held.as_ref().map(Rows::view).transpose()?;
        let (stored, function) = own_kernel.unzip();
        let stored = stored.as_ref().map(Rows::hold).transpose()?;
        let stored = stored.as_ref().map(Rows::view).transpose()?;
        let compare =
            function.map(|function| move |rows: &Examples<'_>| similarities(&function, rows));
        runtime.run_on(rows, |examples, runtime| {
            let mut explainer = Explainer::new(&model.0).raw(raw).influences(influences);
            if let Some(view) = background {
                let named = |error| mercer::Error::Data(format!("the background: {error}"));
                explainer = explainer.background(&view.examples().map_err(named)?);
            }
            if let Some(permutations) = permutations {
                explainer = explainer.permutations(permutations);
            }
            if let Some((view, compare)) = stored.zip(compare.as_ref()) {
                explainer =
                    explainer.own_kernel(OwnKernel { support_vectors: view.examples()?, compare });
            }
            Ok(Self(explainer.explain(examples, runtime)?))
        })
    }

    /// The model and the rows are those that were explained.
    fn page(
        &self,
        model: &Model,
        rows: &Bound<'_, PyAny>,
        labels: Option<&Labels>,
        columns: Vec<String>,
        chosen: Option<Vec<usize>>,
        runtime: &Runtime,
    ) -> PyResult<String> {
        runtime.run_on(rows, |examples, runtime| {
            ExplanationPage::new(&model.0, examples, &self.0)
                .labels(labels.map(|labels| &labels.0))
                .column_names(&columns)
                .chosen(chosen.as_deref())
                .html(runtime)
        })
    }

    fn feature_names(&self) -> Vec<String> {
        self.0.feature_names().to_vec()
    }

    fn output_names(&self) -> Vec<String> {
        self.0.output_names().to_vec()
    }

    fn background(&self) -> String {
        self.0.background().to_string()
    }

    fn values<'py>(&self, py: Python<'py>) -> Array<'py> {
        self.0.values().to_pyarray(py)
    }

    fn standard_errors<'py>(&self, py: Python<'py>) -> Option<Array<'py>> {
        self.0.standard_errors().map(|errors| errors.to_pyarray(py))
    }

    fn base_values(&self) -> Vec<f64> {
        self.0.base_values().to_vec()
    }

    fn scores<'py>(&self, py: Python<'py>) -> Array<'py> {
        self.0.scores().to_pyarray(py)
    }

    /// The training rows on one side, and their weights: rows × outputs × `count`. A list that is
    /// shorter is filled up with −1 and 0.
    fn influences<'py>(
        &self,
        py: Python<'py>,
        count: usize,
        against: bool,
    ) -> (Array<'py, i64>, Array<'py>) {
        let (lists, outputs) = (self.0.scores().len(), self.0.output_names().len());
        let (mut rows, mut weights) = (vec![-1; lists * count], vec![0.0; lists * count]);
        for list in 0..lists {
            let side = match against {
                true => self.0.rows_against(list / outputs, list % outputs),
                false => self.0.rows_for(list / outputs, list % outputs),
            };
            for (at, influence) in (list * count..).zip(side.iter().take(count)) {
                (rows[at], weights[at]) = (influence.row as i64, influence.weight);
            }
        }
        (rows.into_pyarray(py), weights.into_pyarray(py))
    }
}
