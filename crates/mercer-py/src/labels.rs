//! Labels and weights.

use mercer::Class;
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::exception;

type Numbers<'py> = PyReadonlyArray1<'py, f64>;

#[derive(FromPyObject, IntoPyObject)]
pub enum ClassName {
    Boolean(bool),
    Integer(i64),
    Number(f64),
    Text(String),
}

impl From<ClassName> for Class {
    fn from(name: ClassName) -> Self {
        match name {
            ClassName::Boolean(name) => name.into(),
            ClassName::Integer(name) => name.into(),
            ClassName::Number(name) => name.into(),
            ClassName::Text(name) => name.into(),
        }
    }
}

impl From<&Class> for ClassName {
    fn from(class: &Class) -> Self {
        match *class {
            Class::Boolean(name) => Self::Boolean(name),
            Class::Integer(name) => Self::Integer(name),
            Class::Number(name) => Self::Number(name),
            _ => Self::Text(class.to_string()),
        }
    }
}

#[pyclass(frozen, module = "mercer._native")]
pub struct Labels(pub mercer::Labels);

#[pymethods]
impl Labels {
    #[staticmethod]
    fn classes(names: Vec<ClassName>, rows: PyReadonlyArray1<'_, u32>) -> PyResult<Self> {
        let names = names.into_iter().map(Class::from).collect();
        mercer::Labels::numbered(names, rows.as_array().to_vec()).map(Self).map_err(exception)
    }

    /// Row `i` has the labels `places[starts[i]..starts[i + 1]]`.
    #[staticmethod]
    fn multilabel(
        names: Vec<ClassName>,
        starts: PyReadonlyArray1<'_, usize>,
        places: PyReadonlyArray1<'_, u32>,
    ) -> PyResult<Self> {
        let (names, places) = (names.into_iter().map(Class::from).collect(), places.as_slice()?);
        let row = |ends: &[usize]| places.get(ends[0]..ends[1]).map(<[u32]>::to_vec);
        let rows = starts.as_slice()?.windows(2).map(row).collect::<Option<_>>();
        let rows = rows.ok_or_else(|| PyValueError::new_err("y is not a valid sparse matrix"))?;
        mercer::Labels::numbered_multilabel(names, rows).map(Self).map_err(exception)
    }

    #[staticmethod]
    fn values(rows: Numbers<'_>) -> PyResult<Self> {
        mercer::Labels::values(rows.as_array().to_vec()).map(Self).map_err(exception)
    }

    #[staticmethod]
    fn several_values(values: Numbers<'_>, targets: usize) -> PyResult<Self> {
        let labels = mercer::Labels::several_values(values.as_array().to_vec(), targets);
        labels.map(Self).map_err(exception)
    }

    #[staticmethod]
    fn none(rows: usize) -> Self {
        Self(mercer::Labels::none(rows))
    }

    fn weighted(&self, weights: Numbers<'_>) -> PyResult<Self> {
        self.0.clone().weighted(weights.as_array().to_vec()).map(Self).map_err(exception)
    }

    fn class_weighted(&self, weights: Vec<f64>) -> PyResult<Self> {
        self.0.clone().class_weighted(weights).map(Self).map_err(exception)
    }

    fn balanced(&self) -> Self {
        Self(self.0.clone().balanced())
    }

    fn balanced_class_weights(&self) -> Vec<f64> {
        self.0.balanced_class_weights()
    }
}
