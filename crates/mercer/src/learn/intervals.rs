//! Held-out residuals for a regressor that has no shortcut to them: it is fitted again without
//! each fifth of the rows.

use mercer_kernels::{Job, lottery};

use crate::model::Residuals;
use crate::{Error, Examples, Labels, Model, Result, Runtime, Warning};

const FOLDS: usize = 5;
/// This many residuals fix a 90% quantile within half a percent, so no more rows are held out.
const ENOUGH: usize = 4000;

/// Fits on the same rows, with these labels.
type Fit<'f> = dyn Fn(&Labels, &Runtime) -> Result<Model> + Sync + 'f;

pub fn check(is_wanted: bool, is_regression: bool) -> Result<()> {
    if is_wanted && !is_regression {
        return Err(Error::Data("only a regression gives intervals".into()));
    }
    Ok(())
}

/// The model of all the rows, which gives intervals if they are wanted and time allows.
pub fn fit(
    is_wanted: bool,
    examples: &Examples<'_>,
    labels: &Labels,
    runtime: &Runtime,
    fit: &Fit<'_>,
) -> Result<Model> {
    if !is_wanted {
        return fit(labels, runtime);
    }
    Job::run(runtime, f64::INFINITY, |job| {
        let runtime = &job.nested();
        let model = fit(labels, runtime)?;
        let weights = labels.weights(examples.len())?;
        let weighted = (0..weights.len()).filter(|&row| weights[row] > 0.0);
        let rows = lottery::draw(weighted, usize::MAX, job.seed());
        if rows.len() < 2 {
            return Err(Error::Data("intervals need rows to hold out, and there is only 1".into()));
        }
        let (mut held_out, mut residuals) = (Vec::new(), Vec::new());
        for fold in rows[..rows.len().min(ENOUGH)].chunks(rows.len().div_ceil(FOLDS)) {
            let mut weights = weights.clone();
            fold.iter().for_each(|&row| weights[row] = 0.0);
            let without = fit(&labels.clone().weighted(weights)?, runtime)?;
            // A fit that was cut short would say little about the model.
            if job.is_out_of_time() {
                break;
            }
            let estimates = without
                .predict_values(&examples.part(fold, None)?, runtime)
                .map_err(|error| error.among(fold))?;
            for (&row, estimate) in fold.iter().zip(estimates) {
                held_out.push(row as u32);
                residuals.push(labels.target.value(row) - estimate);
            }
        }
        let model = model.with_residuals(Residuals::new(&residuals, &held_out, labels))?;
        if held_out.len() == rows.len().min(ENOUGH) {
            return Ok(model);
        }
        let effect = format!("only {} rows were held out for intervals", held_out.len());
        model.amended(|parts| parts.description.warnings.push(Warning::of_time_limit(&effect)))
    })
}
