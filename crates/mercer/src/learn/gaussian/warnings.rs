//! Telling the user what was approximated, or is in doubt.

use std::time::Duration;

use mercer_kernels::Job;

use super::condition::{Conditioned, is_indefinite};
use super::search::{Found, Stop};
use crate::solver::ridge;
use crate::{Result, Warning, WarningKind};

pub fn of(
    found: &Found,
    fit: &Conditioned<'_>,
    rows: usize,
    job: &Job<'_>,
) -> Result<Vec<Warning>> {
    let mut warnings = Vec::new();
    let mut warn = |kind, message: String| warnings.push(Warning { kind, message });
    let unfinished = match found.stop {
        Stop::Converged => None,
        Stop::Unfinished => Some("the search ran out of steps"),
        Stop::TimeLimit => Some("the time limit was reached"),
    };
    if let Some(cause) = unfinished {
        warn(
            WarningKind::NotConverged,
            format!("the hyperparameters did not converge, because {cause}"),
        );
    }
    if let Some(used) = fit.places.as_ref().map(Vec::len).filter(|&used| used < rows) {
        let message = format!(
            "the time limit was reached, so the model knows only {used} of the {rows} rows"
        );
        warn(WarningKind::NotConverged, message);
    }
    if let Some((residual, stop)) = fit.iterative.filter(|both| both.1 != ridge::Stop::Converged) {
        let cause = match stop {
            ridge::Stop::TimeLimit => "the time limit was reached",
            _ => "the noise is too small for conjugate gradients; raise alpha",
        };
        let message = format!(
            "the mean did not converge: its residual is {residual:.3e} of the labels' spread, because {cause}"
        );
        warn(WarningKind::NotConverged, message);
    }

    let mut shortcuts = Vec::new();
    if let Some((count, most)) = found.blocks {
        shortcuts.push(format!(
            "the hyperparameters were learned on {count} subsets of up to {most} rows"
        ));
    }
    if fit.iterative.is_some() {
        let groups = fit.process.groups.count();
        shortcuts.push("the log likelihood is an estimate".into());
        shortcuts.push(format!(
            "the spread is an upper bound, from the means of {groups} groups of rows"
        ));
    }
    if !shortcuts.is_empty() {
        let message = format!("with {rows} rows, {}", shortcuts.join(", and "));
        warn(WarningKind::Approximate, message);
    }

    let kernel = fit.process.covariance.kernel();
    if job
        .within_time_limit(Duration::ZERO, |job| is_indefinite(&kernel, &fit.observations, job))?
        == Some(true)
    {
        let message = "the similarity is not positive semi-definite, so it is no true covariance: \
                       some of the noise only makes up for that, and the spread may be too small";
        warn(WarningKind::Indefinite, message.into());
    }
    Ok(warnings)
}
