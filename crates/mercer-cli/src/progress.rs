//! The progress bar, which shows only on a terminal and is cleared when dropped.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mercer::Progress;

const STEPS: f64 = 1000.0;
/// A classifier's gap before its first step.
const FIRST_GAP: f64 = 2.0;

pub struct Bar {
    bar: ProgressBar,
    /// The gap at which a fit is done. Other work has no measure of progress.
    tolerance: Option<f64>,
    work: Work,
}

#[derive(PartialEq)]
enum Work {
    Fit,
    Search,
    Automatic,
}

impl Bar {
    pub fn new(activity: &str, tolerance: Option<f64>) -> Self {
        let template = match tolerance {
            Some(_) => "{prefix} [{bar:20}] {wide_msg}",
            None => "{prefix} {wide_msg}",
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(STEPS as u64)
            .with_style(style.progress_chars("=> "))
            .with_prefix(activity.to_owned())
            .with_finish(ProgressFinish::AndClear);
        Self { bar, tolerance, work: Work::Fit }
    }

    /// Counts fits, and shows the time that they should still take.
    pub fn of_search() -> Self {
        Self { work: Work::Search, ..Self::new("searching", Some(0.0)) }
    }

    /// Follows the steps of an automatic fit, and then its solver's gap.
    pub fn of_auto(activity: &str) -> Self {
        Self { work: Work::Automatic, ..Self::new(activity, Some(0.0)) }
    }

    pub fn show(&self, progress: &Progress) {
        let mut message = format!("{:.1} s", progress.elapsed.as_secs_f64());
        if self.work == Work::Automatic {
            let done = (progress.solved as f64 / progress.problems.max(1) as f64).min(1.0);
            self.bar.set_position((STEPS * done) as u64);
            message.extend(progress.gap.map(|gap| format!(", gap {gap:.1e}")));
        } else if self.work == Work::Search && progress.solved > 0 {
            let done = (progress.solved as f64 / progress.problems as f64).min(1.0);
            let left = progress.elapsed.as_secs_f64() * (1.0 / done - 1.0);
            message += &format!(
                ", {}/{} fits, about {left:.0} s left",
                progress.solved, progress.problems
            );
            self.bar.set_position((STEPS * done) as u64);
        } else if let (Some(gap), Some(tolerance)) = (progress.gap, self.tolerance) {
            message += &format!(", gap {gap:.1e}, {} support vectors", progress.support_vectors);
            let done = if progress.problems > 1 {
                message += &format!(", {}/{} problems", progress.solved, progress.problems);
                progress.solved as f64 / progress.problems as f64
            } else {
                // The gap falls about geometrically.
                (FIRST_GAP / gap).ln() / (FIRST_GAP / tolerance).ln()
            };
            self.bar.set_position(self.bar.position().max((STEPS * done.min(1.0)) as u64));
        }
        self.bar.set_message(message);
    }
}
