//! The progress bar, which shows only on a terminal and is cleared when dropped.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mercer::Progress;

const STEPS: f64 = 1000.0;
/// A classifier's gap before its first step.
const FIRST_GAP: f64 = 2.0;

/// What a bar follows.
#[derive(Clone, Copy)]
pub enum Work {
    /// It has no measure of progress, so only its time is shown.
    Unmeasured,
    /// A solver's gap, on its way down to the tolerance.
    Fit { tolerance: f64 },
    /// A count of fits, and the time that they should still take.
    Search,
    /// The steps of an automatic fit, and then its solver's gap.
    Automatic,
}

pub struct Bar {
    bar: ProgressBar,
    work: Work,
}

impl Bar {
    pub fn new(activity: &str, work: Work) -> Self {
        let template = match work {
            Work::Unmeasured => "{prefix} {wide_msg}",
            _ => "{prefix} [{bar:20}] {wide_msg}",
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(STEPS as u64)
            .with_style(style.progress_chars("=> "))
            .with_prefix(activity.to_owned())
            .with_finish(ProgressFinish::AndClear);
        Self { bar, work }
    }

    pub fn show(&self, progress: &Progress) {
        let Progress { solved, problems, support_vectors, .. } = *progress;
        let seconds = progress.elapsed.as_secs_f64();
        let share_solved = (solved as f64 / problems.max(1) as f64).min(1.0);
        let mut message = format!("{seconds:.1} s");
        match (self.work, progress.gap) {
            (Work::Automatic, gap) => {
                message.extend(gap.map(|gap| format!(", gap {gap:.1e}")));
                self.bar.set_position((STEPS * share_solved) as u64);
            }
            (Work::Search, _) if solved > 0 => {
                let left = seconds * (1.0 / share_solved - 1.0);
                message += &format!(", {solved}/{problems} fits, about {left:.0} s left");
                self.bar.set_position((STEPS * share_solved) as u64);
            }
            (Work::Fit { tolerance }, Some(gap)) => {
                message += &format!(", gap {gap:.1e}, {support_vectors} support vectors");
                let done = if problems > 1 {
                    message += &format!(", {solved}/{problems} problems");
                    share_solved
                } else {
                    // The gap falls about geometrically.
                    (FIRST_GAP / gap).ln() / (FIRST_GAP / tolerance).ln()
                };
                self.bar.set_position(self.bar.position().max((STEPS * done.min(1.0)) as u64));
            }
            _ => {}
        }
        self.bar.set_message(message);
    }
}
