//! What Python is to warn of.

use mercer::internal::data::Listener;
use mercer::{Preparation, Warning, WarningKind};
use mercer_report::printable;
use pyo3::prelude::*;

use crate::runtime::Runtime;

/// Each of a fit's warnings, as its kind and its message.
pub fn of_fit(warnings: &[Warning]) -> Vec<(&str, &str)> {
    let name = |kind| match kind {
        WarningKind::NotConverged => "not-converged",
        WarningKind::Indefinite => "indefinite",
        _ => "other",
    };
    warnings.iter().map(|warning| (name(warning.kind), &*warning.message)).collect()
}

/// Those that were made while a frame was read.
pub fn of_reading(host: Listener) -> Vec<String> {
    let warnings = host.into_remarks().into_iter().filter(|remark| remark.is_warning());
    warnings.map(|warning| printable(&warning.to_string())).collect()
}

/// The columns with categories that training did not have, each with its count of such rows.
pub fn unseen<'p>(
    preparation: Option<&'p Preparation>,
    rows: &Bound<'_, PyAny>,
    runtime: &Runtime,
) -> PyResult<Vec<(&'p str, usize)>> {
    let Some(preparation) = preparation else { return Ok(Vec::new()) };
    runtime.run_on(rows, |examples, runtime| preparation.unseen(examples, runtime))
}
