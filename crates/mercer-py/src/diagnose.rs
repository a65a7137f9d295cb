//! Diagnoses, and their page.

use mercer::internal::data::Target;
use mercer::{Task, diagnose};
use mercer_report::{Finding, Judgement, Report, html};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::kernel::Kernel;
use crate::labels::Labels;
use crate::parameters::{SCALINGS, choose, choose_metric};
use crate::runtime::Runtime;

/// A [`Finding`]: its report as JSON, and its boundary.
type Plain = (String, Option<String>);

/// A finding for each kernel. With no kernels, it picks some.
#[pyfunction]
pub fn diagnose_kernels(
    kernels: Option<Vec<Bound<'_, Kernel>>>,
    rows: &Bound<'_, PyAny>,
    labels: &Labels,
    metric: Option<&str>,
    scaling: &str,
    runtime: &Runtime,
) -> PyResult<Vec<Plain>> {
    let kernels: Option<Vec<_>> =
        kernels.map(|all| all.iter().map(|kernel| kernel.get().0.clone()).collect());
    let scaling = choose(scaling, &SCALINGS)?;
    let metric = match metric {
        Some(name) => choose_metric(name)?,
        None => diagnose::usual_metric(&labels.0),
    };
    runtime.run_on(rows, |examples, runtime| {
        let kernels =
            kernels.map_or_else(|| diagnose::candidates(examples, scaling, runtime), Ok)?;
        let found = diagnose::diagnose_by(metric, &kernels, examples, &labels.0, scaling, runtime)?;
        let describe = |(kernel, outcome)| match outcome {
            Ok(diagnosis) => {
                let boundary =
                    html::boundary_of(&diagnosis, examples, &labels.0, scaling, runtime)?;
                Ok((Finding::from(Judgement::of(&diagnosis)).to_json().to_string(), boundary))
            }
            Err(cause) => Ok((Finding::of_failure(kernel, cause).to_json().to_string(), None)),
        };
        kernels.iter().zip(found).map(describe).collect()
    })
}

#[pyfunction]
pub fn looks_like_a_quantity(labels: PyReadonlyArray1<'_, f64>) -> bool {
    Target::of_numbers(labels.as_array().to_vec()).likely_task() == Task::Regression
}

fn findings(reports: Vec<Plain>) -> PyResult<Vec<Finding>> {
    let parse = |(text, boundary): Plain| Finding::from_json(&text, boundary);
    let findings: Result<Vec<_>, _> = reports.into_iter().map(parse).collect();
    findings.map_err(|error| PyValueError::new_err(error.to_string()))
}

#[pyfunction]
pub fn diagnosis_page(reports: Vec<Plain>) -> PyResult<String> {
    Ok(html::diagnosis_page("Python data", &findings(reports)?))
}

#[pyfunction]
pub fn diagnosis_text(reports: Vec<Plain>, details: bool) -> PyResult<String> {
    let (findings, mut report) = (findings(reports)?, Report::default());
    report.add_findings(&findings);
    findings.iter().filter_map(Finding::failure).for_each(|failure| report.line(failure));
    if details {
        report.add_details(&findings);
    }
    Ok(report.into_text())
}
