//! What a kernel PCA found, as text and JSON.

use mercer::Components;

use crate::number::{Significant, percentage};
use crate::report::Report;
use crate::text::abridged;

/// The eigenvalues, their shares of the variance, and how exact they are.
pub fn components_report(components: &Components<'_>) -> Report {
    let mut report = Report::default();
    let eigenvalues = components.eigenvalues().iter().map(|&it| Significant(it, 5).to_string());
    report.row("eigenvalues", abridged(eigenvalues, " "));
    report.set("eigenvalues", components.eigenvalues());
    if let Some(shares) = components.shares() {
        report.row("variance", abridged(shares.iter().copied().map(percentage), " "));
    }
    report.set("variance_shares", components.shares());
    report.row("residual", Significant(components.residual(), 2));
    report.set("residual", components.residual());
    report.set("iterations", components.iterations());
    report
}
