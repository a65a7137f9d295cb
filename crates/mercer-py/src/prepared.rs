//! Rows that a fit is to prepare.

use mercer::Preparation;
use mercer::internal::data::Intake;
use pyo3::prelude::*;

/// Training rows, with what a model must keep to take more of them raw. It stands wherever rows do.
#[pyclass(frozen, module = "mercer._native")]
pub struct Prepared {
    #[pyo3(get)]
    pub rows: Py<PyAny>,
    pub intake: Intake,
    /// That of all the rows, unweighted. A fit makes its own.
    pub preparation: Option<Preparation>,
    #[pyo3(get)]
    pub warnings: Vec<String>,
}

/// `None` for rows that are to be used as they are.
pub fn intake_of(rows: &Bound<'_, PyAny>) -> Option<Intake> {
    rows.cast::<Prepared>().ok().map(|prepared| prepared.get().intake.clone())
}
