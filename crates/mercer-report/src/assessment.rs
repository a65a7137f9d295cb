//! How well a model did on labelled rows: in a test, a prediction or a cross-validation.

use mercer::internal::{Assessment, Validation};
use mercer::select::Metric;
use serde_json::{Map, Value, json};

use crate::number::Significant;
use crate::report::Report;

/// The figure that comes first.
struct Headline {
    name: &'static str,
    value: String,
}

impl Headline {
    fn of(assessment: &Assessment) -> Self {
        let share = |count: usize, rows: usize| {
            format!("{} ({count}/{rows})", percentage(count as f64 / rows as f64))
        };
        let (name, value) = match *assessment {
            Assessment::Classes { correct, rows, .. } => ("accuracy", share(correct, rows)),
            Assessment::Labels { exact, rows, .. } => ("exact match", share(exact, rows)),
            Assessment::Inliers { inliers, rows } => ("inliers", share(inliers, rows)),
            Assessment::Values { r2, mean_squared_error } => {
                let r2 = r2.map_or("undefined".into(), |r2| format!("{r2:.4}"));
                ("r2", format!("{r2} (mean squared error {})", Significant(mean_squared_error, 6)))
            }
        };
        Self { name, value }
    }
}

pub(crate) fn percentage(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// The key of a metric's score in the JSON.
pub(crate) fn key(metric: Metric) -> String {
    metric.name().replace('-', "_")
}

/// The key of a constant guess's score.
pub(crate) fn guess_key(metric: Metric) -> String {
    format!("constant_guess_{}", key(metric))
}

/// An assessment's part of the JSON.
pub fn assessment_fields(assessment: &Assessment) -> Map<String, Value> {
    let mut fields = Map::new();
    let mut set = |key: &str, value: Value| fields.insert(key.into(), value);
    match *assessment {
        Assessment::Classes { correct, rows, constant_guess, auc } => {
            set("accuracy", json!(correct as f64 / rows as f64));
            set("correct", json!(correct));
            set(&guess_key(Metric::Accuracy), json!(constant_guess));
            if let Some(auc) = auc {
                set("auc", json!(auc));
            }
        }
        Assessment::Labels { exact, rows, micro_f1, macro_f1, hamming_loss, constant_guess } => {
            set("exact_match", json!(exact as f64 / rows as f64));
            set(&key(Metric::MicroF1), json!(micro_f1));
            set("macro_f1", json!(macro_f1));
            set(&key(Metric::HammingLoss), json!(hamming_loss));
            set(&guess_key(Metric::MicroF1), json!(constant_guess));
        }
        Assessment::Values { r2, mean_squared_error } => {
            set("r2", json!(r2));
            set("mean_squared_error", json!(mean_squared_error));
        }
        Assessment::Inliers { inliers, rows } => {
            set("inlier_share", json!(inliers as f64 / rows as f64));
            set("inliers", json!(inliers));
        }
    }
    fields
}

/// The whole assessment in one line.
pub fn assessment_line(assessment: &Assessment) -> String {
    let Headline { name, value } = Headline::of(assessment);
    let mut line = format!("{name} {value}");
    if let Assessment::Classes { constant_guess, auc, .. } = *assessment {
        line += &format!(", constant guess {}", percentage(constant_guess));
        if let Some(auc) = auc {
            line += &format!(", AUC {auc:.4}");
        }
    }
    for (name, value) in label_figures(assessment) {
        line += &format!(", {name} {value}");
    }
    line
}

/// What follows the headline, where rows have several labels.
fn label_figures(assessment: &Assessment) -> Vec<(&'static str, String)> {
    let Assessment::Labels { micro_f1, macro_f1, hamming_loss, constant_guess, .. } = *assessment
    else {
        return Vec::new();
    };
    vec![
        ("micro-F1", format!("{micro_f1:.4} (constant guess {constant_guess:.4})")),
        ("macro-F1", format!("{macro_f1:.4}")),
        ("Hamming loss", format!("{hamming_loss:.4}")),
    ]
}

impl Report {
    /// Adds the result on a test file, which has an assessment if it has labels.
    pub fn add_test(&mut self, rows: usize, assessment: Option<Assessment>) {
        self.set("test_rows", rows);
        if let Some(assessment) = assessment {
            self.add_assessment("test", &assessment, "");
            self.merge(assessment_fields(&assessment));
        }
    }

    /// Adds a cross-validation. The `assessment` is of all its predictions together.
    pub fn add_validation(&mut self, validation: &Validation, assessment: &Assessment) {
        let folds = validation.folds;
        self.add_assessment("cv", assessment, &format!(" over {folds} folds"));
        let mut fields = assessment_fields(assessment);
        fields.insert("folds".into(), json!(folds));
        if let Some(score) = validation.score {
            let [value, guess] = [score.value, score.constant_guess].map(|x| Significant(x, 5));
            self.row(
                &format!("mean {}", score.metric),
                format_args!("{value} over {folds} folds; a constant guess has {guess}"),
            );
            fields.insert("metric".into(), json!(score.metric));
            fields.insert(key(score.metric), json!(score.value));
            fields.insert(guess_key(score.metric), json!(score.constant_guess));
            fields.insert("scores".into(), json!(validation.scores));
        }
        self.set("cv", fields);
    }

    fn add_assessment(&mut self, source: &str, assessment: &Assessment, ending: &str) {
        let Headline { name, value } = Headline::of(assessment);
        self.row(&format!("{source} {name}"), format_args!("{value}{ending}"));
        for (name, value) in label_figures(assessment) {
            self.row(&format!("{source} {name}"), value);
        }
        if let Assessment::Classes { constant_guess, auc, .. } = *assessment {
            self.row("constant guess", percentage(constant_guess));
            if let Some(auc) = auc {
                self.row(&format!("{source} AUC"), format_args!("{auc:.4}"));
            }
        }
    }
}
