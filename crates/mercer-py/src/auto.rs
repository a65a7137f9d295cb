//! An automatic fit.

use mercer::Auto;
use pyo3::prelude::*;

use crate::labels::Labels;
use crate::model::Model;
use crate::parameters::choose_metric;
use crate::prepared::intake_of;
use crate::rows::Rows;
use crate::runtime::Runtime;

/// After `KeyboardInterrupt`, it gives the best model so far if there is one.
#[pyfunction]
pub fn fit_auto(
    rows: &Bound<'_, PyAny>,
    labels: &Labels,
    metric: Option<&str>,
    runtime: &Runtime,
) -> PyResult<Model> {
    let mut auto = Auto::new();
    if let Some(name) = metric {
        auto = auto.metric(choose_metric(name)?);
    }
    let (intake, held) = (intake_of(rows), Rows::hold(rows)?);
    let view = held.view()?;
    let model = runtime.run_forgiving(rows.py(), |runtime| match &intake {
        Some(intake) => intake.fit_auto(&auto, &view.examples()?, &labels.0, runtime),
        None => auto.fit(&view.examples()?, &labels.0, runtime),
    });
    model.map(Model)
}
