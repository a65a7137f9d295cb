//! What a search found.

use mercer::Kernel;
use mercer::select::{Metric, Outcome, Trial};
use serde_json::{Value, json};

use crate::assessment::{guess_key, key};
use crate::heat_map::{HeatMap, best_score};
use crate::number::Significant;
use crate::report::Report;

/// A search that has ended.
pub struct Tuning {
    pub outcome: Outcome,
    /// Kernels that never reached the search, each with the cause.
    pub left_out: Vec<(Kernel, String)>,
    pub seconds: f64,
}

impl Tuning {
    /// The settings that have been through every fold.
    pub fn finished(&self) -> usize {
        self.outcome.trials.iter().filter(|trial| trial.score.is_some()).count()
    }

    /// About the settings that failed, or did not converge.
    pub fn warnings(&self) -> Vec<String> {
        let trials = &self.outcome.trials;
        let failures: Vec<_> = trials.iter().filter_map(|trial| trial.error.as_ref()).collect();
        let doubts: Vec<_> = trials.iter().filter_map(|trial| trial.warning.as_ref()).collect();
        let mut warnings = Vec::new();
        if let Some(first) = failures.first() {
            warnings.push(format!(
                "{} of the settings failed, and the search went on; the first, because {first}",
                failures.len()
            ));
        }
        if let Some(first) = doubts.first() {
            warnings.push(format!(
                "the scores of {} settings are in doubt; in the first, {first}",
                doubts.len()
            ));
        }
        warnings
    }

    /// A table of scores for each kernel.
    pub fn heat_maps(&self) -> Report {
        let mut report = Report::default();
        for map in HeatMap::all(&self.outcome) {
            report.line(&map.title);
            report.table(map.into_text());
            report.line("");
        }
        report
    }

    /// The best score, and in the JSON every trial.
    pub fn summary(&self) -> Report {
        let Outcome { metric, constant_guess, ref trials, .. } = self.outcome;
        let best = self.outcome.best();
        let (score, folds) = (best.score.unwrap_or(f64::NAN), best.scores.len());
        let (settings, finished, seconds) = (trials.len(), self.finished(), self.seconds);
        let mut report = Report::default();
        report.row(
            "search",
            format_args!(
                "{settings} settings, {finished} of them on all {folds} folds, in {seconds:.2} s"
            ),
        );
        if self.outcome.kernels.len() > 1 {
            report.row("best kernel", self.standings());
        }
        report.row(&format!("best {metric}"), Significant(score, 5));
        report.row("constant guess", Significant(constant_guess, 5));
        let mut cv =
            json!({ key(metric): score, guess_key(metric): constant_guess, "folds": folds });
        if let Some(auc) = best.auc.filter(|_| metric != Metric::Auc) {
            report.row("cv AUC", format_args!("{auc:.4}"));
            cv["auc"] = json!(auc);
        }
        for (kernel, cause) in self.not_tried() {
            report.row("not tried", format_args!("{kernel}: {cause}"));
        }
        report.set("cv", cv);
        report.set("best", json!(best));
        let mut search = json!(self.outcome);
        let left_out = self.left_out.iter().map(|(kernel, cause)| failed_like(best, kernel, cause));
        search["trials"] = trials.iter().map(|trial| json!(trial)).chain(left_out).collect();
        report.set("search", search);
        report
    }

    /// The kernel that won, and each other's best score.
    fn standings(&self) -> String {
        let Outcome { metric, kernels, trials, .. } = &self.outcome;
        let winner = self.outcome.best().family;
        let mut line = kernels[winner].to_string();
        for (family, kernel) in kernels.iter().enumerate().filter(|other| other.0 != winner) {
            let own = trials.iter().filter(|trial| trial.family == family);
            if let Some(best) = best_score(*metric, own) {
                line += &format!("; {kernel} reached {}", Significant(best, 5));
            }
        }
        line
    }

    /// The kernels that do not suit the rows, and why.
    fn not_tried(&self) -> impl Iterator<Item = (&Kernel, &String)> {
        let unsuitable = self.outcome.trials.iter().filter(|trial| trial.kernel_is_unsuitable);
        let unsuitable =
            unsuitable.filter_map(|trial| Some((&trial.kernel, trial.error.as_ref()?)));
        self.left_out.iter().map(|(kernel, cause)| (kernel, cause)).chain(unsuitable)
    }
}

/// The JSON of a kernel that was left out, with the same keys as another trial.
fn failed_like(other: &Trial, kernel: &Kernel, cause: &str) -> Value {
    let mut trial = json!(other);
    if let Some(fields) = trial.as_object_mut() {
        fields.values_mut().for_each(|value| *value = Value::Null);
    }
    trial["kernel"] = json!(kernel);
    trial["error"] = json!(cause);
    trial["scores"] = json!(vec![Value::Null; other.scores.len()]);
    trial["seconds"] = json!(0.0);
    trial
}
