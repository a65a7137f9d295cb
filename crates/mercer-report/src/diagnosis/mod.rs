//! What a diagnosis says of each similarity.
//!
//! Python keeps findings as JSON, ranks those of separate calls together, and names a function where
//! a kernel would stand. So, unlike a [`Diagnosis`], a finding is plain data that can be read back.

pub(crate) mod text;

use std::fmt::Display;

use mercer::Kernel;
use mercer::diagnose::{Bound, ClassDiagnosis, Curve, Diagnosis, Spectrum};
use mercer::internal::SortByRank;
use mercer::select::Metric;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::number::short_kernel;
use crate::report::Report;

/// The classes that the terminal shows for each kernel.
const CLASSES_SHOWN: usize = 10;

/// What was found about one similarity.
pub enum Finding {
    Judged(Box<Judgement>),
    Failed { kernel: String, cause: String },
}

/// The figures of a [`Diagnosis`], and what a front end adds to them.
#[derive(Serialize, Deserialize)]
pub struct Judgement {
    pub(crate) kernel: String,
    pub(crate) rank: usize,
    rows: usize,
    sampled_rows: usize,
    /// A report that an earlier release pickled has none.
    metric: Option<Metric>,
    estimated_error: f64,
    interval: [f64; 2],
    guessing_error: f64,
    pub(crate) spectrum: Spectrum,
    pub(crate) classes: Vec<ClassDiagnosis>,
    pub(crate) curve: Curve,
    pub(crate) landmarks_in_theory: Option<Bound>,
    pub(crate) advice: Vec<String>,
    next: NextLearner,
    /// The shell's command that trains the suggested learner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Whether `kernel` is the name of a Python function, and no expression.
    #[serde(default, skip_serializing)]
    is_function: bool,
    /// The `prepare=` with which a Python estimator sees the rows as they were judged.
    #[serde(skip_serializing)]
    prepare: Option<String>,
    /// Its figure from [`boundary_of`](crate::html::boundary_of), if it has one.
    #[serde(skip)]
    pub boundary: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct NextLearner {
    learner: String,
    c: f64,
    epsilon: Option<f64>,
    landmarks: Option<usize>,
    #[serde(default)]
    balanced: bool,
}

impl Judgement {
    pub fn of(diagnosis: &Diagnosis) -> Self {
        let next = &diagnosis.next;
        Self {
            kernel: diagnosis.kernel.to_string(),
            rank: diagnosis.rank,
            rows: diagnosis.rows,
            sampled_rows: diagnosis.sampled_rows,
            metric: Some(diagnosis.metric),
            estimated_error: diagnosis.estimated_error,
            interval: diagnosis.interval,
            guessing_error: diagnosis.guessing_error,
            spectrum: diagnosis.spectrum.clone(),
            classes: diagnosis.classes.clone(),
            curve: diagnosis.curve.clone(),
            landmarks_in_theory: diagnosis.landmarks_in_theory,
            advice: diagnosis.advice.clone(),
            next: NextLearner {
                learner: next.learner.into(),
                c: next.c,
                epsilon: next.epsilon,
                landmarks: next.landmarks,
                balanced: next.balanced,
            },
            command: None,
            is_function: false,
            prepare: None,
            boundary: None,
        }
    }

    fn is_regression(&self) -> bool {
        self.next.learner.ends_with("svr")
    }
}

impl From<Judgement> for Finding {
    fn from(judgement: Judgement) -> Self {
        Self::Judged(Box::new(judgement))
    }
}

impl Finding {
    pub fn of_failure(kernel: &Kernel, cause: impl Display) -> Self {
        Self::Failed { kernel: kernel.to_string(), cause: cause.to_string() }
    }

    /// Why the kernel has no figures, if it has none.
    pub fn failure(&self) -> Option<String> {
        let Self::Failed { kernel, cause } = self else { return None };
        Some(format!("the kernel {kernel} was not judged: {cause}"))
    }

    /// It has either a `rank` or a `failure`, and the other is null.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Judged(judgement) => {
                let mut fields = json!(judgement);
                fields["negative_mass"] = json!(judgement.spectrum.negative_mass);
                fields["failure"] = Value::Null;
                fields
            }
            Self::Failed { kernel, cause } => json!({
                "kernel": kernel,
                "rank": null,
                "estimated_error": null,
                "negative_mass": null,
                "advice": [],
                "failure": cause,
            }),
        }
    }

    /// Reads [`Finding::to_json`]'s text, which lacks the `boundary`.
    pub fn from_json(text: &str, boundary: Option<String>) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Heading {
            kernel: String,
            failure: Option<String>,
        }
        match serde_json::from_str(text)? {
            Heading { kernel, failure: Some(cause) } => Ok(Self::Failed { kernel, cause }),
            _ => Ok(Judgement { boundary, ..serde_json::from_str(text)? }.into()),
        }
    }
}

/// Those that were judged, the best first.
pub(crate) fn ranked(findings: &[Finding]) -> Vec<&Judgement> {
    let mut judged = Vec::new();
    for finding in findings {
        if let Finding::Judged(judgement) = finding {
            judged.push(&**judgement);
        }
    }
    judged.sort_by_rank(|judgement| judgement.rank);
    judged
}

impl Report {
    /// Adds the verdict, the command to run next and the ranking. The JSON has every figure.
    pub fn add_findings(&mut self, findings: &[Finding]) {
        self.set("reports", Value::from_iter(findings.iter().map(Finding::to_json)));
        let ranked = ranked(findings);
        let Some((best, others)) = ranked.split_first() else { return };
        self.rows("verdict", &text::verdict(best, others));
        self.entry("next", text::next_step(best));
        best.advice.iter().for_each(|line| self.row("advice", line));
        self.line("");
        self.table(text::ranking(&ranked));
        self.line(text::method(best));
    }

    /// Adds each kernel's spectrum, curve, margins and bounds to the text.
    pub fn add_details(&mut self, findings: &[Finding]) {
        for one in ranked(findings) {
            self.line("");
            self.line(format_args!("{}. {}", one.rank, short_kernel(&one.kernel)));
            self.row("a kernel?", text::spectrum(&one.spectrum));
            let (curve, theory) = (text::curve(&one.curve), text::bound(one.landmarks_in_theory));
            self.row("landmarks", format_args!("{curve}; the theory asks for {theory}"));
            one.advice.iter().for_each(|line| self.row("advice", line));
            if !one.classes.is_empty() {
                self.table(text::classes(&one.classes[..one.classes.len().min(CLASSES_SHOWN)]));
            }
        }
    }
}
