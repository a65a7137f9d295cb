//! Parameters and named choices, between Python and the library.

use mercer::internal::Value;
use mercer::select::Metric;
use mercer::{Scaling, Task};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pub const TASKS: [(&str, Task); 3] = [
    ("classification", Task::Classification),
    ("regression", Task::Regression),
    ("novelty", Task::Novelty),
];

pub const SCALINGS: [(&str, Scaling); 5] = [
    ("auto", Scaling::Auto),
    ("none", Scaling::None),
    ("standard", Scaling::Standard),
    ("range", Scaling::Range),
    ("learned", Scaling::Learned),
];

pub fn choose<T: Copy>(name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1);
    found.ok_or_else(|| PyValueError::new_err(format!("there is no choice {name:?}")))
}

pub fn name_of<T: PartialEq>(chosen: T, choices: &[(&'static str, T)]) -> Option<&'static str> {
    choices.iter().find(|choice| choice.1 == chosen).map(|choice| choice.0)
}

/// By the name that the shell has for it.
pub fn choose_metric(name: &str) -> PyResult<Metric> {
    choose(name, &Vec::from_iter(Metric::ALL.iter().map(|&metric| (metric.name(), metric))))
}

/// `None` for an object that no parameter takes.
pub fn value(object: &Bound<'_, PyAny>) -> Option<Value> {
    if object.is_none() {
        Some(Value::Unset)
    } else if let Ok(flag) = object.extract() {
        Some(Value::Flag(flag))
    } else if let Ok(integer) = object.extract() {
        Some(Value::Integer(integer))
    } else if let Ok(number) = object.extract() {
        Some(Value::Number(number))
    } else if let Ok(word) = object.extract() {
        Some(Value::Word(word))
    } else {
        let items: Vec<Bound<'_, PyAny>> = object.extract().ok()?;
        let numbers = items.iter().map(|item| item.extract::<f64>().ok().and_then(|_| value(item)));
        numbers.collect::<Option<_>>().map(Value::List)
    }
}

pub fn object(py: Python<'_>, value: &Value) -> PyResult<Py<PyAny>> {
    match value {
        Value::Unset => Ok(py.None()),
        Value::Flag(flag) => flag.into_py_any(py),
        Value::Integer(integer) => integer.into_py_any(py),
        Value::Number(number) => number.into_py_any(py),
        Value::Word(word) => word.into_py_any(py),
        Value::List(values) => {
            let items = values.iter().map(|value| object(py, value));
            items.collect::<PyResult<Vec<_>>>()?.into_py_any(py)
        }
    }
}
