//! The part of a report that describes a model and its fit.

use mercer::internal::SortByRank;
use mercer::internal::process::named_lengths;
use mercer::{Mistakes, Model, Task};
use serde_json::{Value, json};

use crate::number::{Significant, percentage};
use crate::report::Report;
use crate::selection::column_weights;
use crate::text::{abridged, class_name, cut};

const LANDMARKS_SHOWN: usize = 5;
/// Of a landmark's string.
const LETTERS_SHOWN: usize = 48;

impl Report {
    /// What `train` and `inspect` both say about a model.
    pub fn of_model(model: &Model) -> Self {
        Self::of_model_counting_from(1, model)
    }

    /// The same, with another number for the first training row in the text.
    pub(crate) fn of_model_counting_from(first_row: usize, model: &Model) -> Self {
        let mut report = Self::default();
        let parameters =
            model.parameters().map(|(name, value)| format!(", {name} = {}", Significant(value, 6)));
        report.row("learner", format!("{}{}", model.learner(), parameters.collect::<String>()));
        report.set("learner", model.learner());
        report.set("task", format!("{:?}", model.task()).to_lowercase());
        report.set("parameters", Value::from_iter(model.parameters()));
        report.entry("kernel", model.kernel().to_string());
        if let Some(lengths) = named_lengths(model) {
            report.add_lengths(lengths);
        }
        report.entry("features", model.layout().width);
        report.set("classes", json!(model.classes()));
        if model.is_multilabel() {
            report.set("task", "multilabel");
            report.row("labels", abridged(model.classes().iter().map(class_name), ", "));
        } else if model.task() == Task::Classification {
            report.row("classes", abridged(model.classes().iter().map(class_name), ", "));
        }
        if model.targets() > 1 {
            report.row("targets", abridged(model.target_names().into_iter(), ", "));
            report.set("targets", model.target_names());
        }
        report.entry("support_vectors", model.support().len());
        if let Some(mistakes) = model.mistakes() {
            report.add_mistakes(model, mistakes);
        } else if !model.iterations().is_empty() {
            // A model from a LIBSVM file has no record of its fit.
            report.add_convergence(model);
        }
        if model.parameters().any(|(name, _)| name == "landmarks") {
            report.add_landmarks(model, first_row);
        }
        if let Some(selection) = model.selection() {
            report.add_selection(selection);
        }
        let weights = column_weights(model);
        if !weights.is_empty() {
            report.add_column_weights(&weights);
        }
        report
    }

    /// The shortest come first, since their columns matter most.
    fn add_lengths(&mut self, mut lengths: Vec<(String, f64)>) {
        lengths.sort_by_rank(|entry| entry.1);
        let each =
            lengths.iter().map(|(name, length)| format!("{name} {}", Significant(*length, 3)));
        self.row("lengths", abridged(each, ", "));
        self.set("lengths", Value::from_iter(lengths));
    }

    fn add_convergence(&mut self, model: &Model) {
        let iterations: u64 = model.iterations().iter().sum();
        let verdict = if model.converged() { "converged" } else { "not converged" };
        let gap = Significant(model.gap(), 3);
        let effort = match iterations {
            0 => "with no iterations".into(),
            _ => format!("after {iterations} iterations"),
        };
        self.row("gap", format!("{gap} {effort}: {verdict}"));
        self.set("gap", model.gap());
        self.set("converged", model.converged());
        self.set("iterations", iterations);
    }

    fn add_mistakes(&mut self, model: &Model, mistakes: Mistakes) {
        let passes = model.iterations().first().copied().unwrap_or(0);
        let bound = match mistakes.bound {
            Some(bound) => format!("the bound is {}", Significant(bound, 6)),
            None => "the theory gives no bound for this fit".into(),
        };
        let variant = model.variant().map(|variant| format!("{variant:?}").to_lowercase());
        self.entry("variant", variant.unwrap_or_default());
        self.row("mistakes", format_args!("{} in {passes} passes; {bound}", mistakes.count));
        self.set("mistakes", mistakes.count);
        self.set("mistake_bound", mistakes.bound);
        self.set("iterations", passes);
        self.set("converged", model.converged());
    }

    /// The landmarks that carry the most weight. The JSON counts rows from 0, as its `support` does.
    fn add_landmarks(&mut self, model: &Model, first_row: usize) {
        let mut heaviest = Vec::from_iter(model.landmark_weights().into_iter().enumerate());
        heaviest.retain(|&(_, share)| share > 0.0);
        heaviest.sort_by_rank(|&(_, share)| -share);
        heaviest.truncate(LANDMARKS_SHOWN);
        let (mut lines, mut listed) = (Vec::new(), Vec::new());
        for (place, share) in heaviest {
            let row = model.support()[place] as usize;
            let text = model.support_vectors().and_then(|landmarks| landmarks.string(place));
            let start = text.map(|text| cut(text, LETTERS_SHOWN, ""));
            let shown = start.as_deref().map_or(String::new(), |start| format!("  {start}"));
            lines.push(format!("row {:<7} {:>6}{shown}", row + first_row, percentage(share)));
            listed.push(json!({ "row": row, "share": share, "text": start }));
        }
        self.rows("top landmarks", &lines);
        self.set("top_landmarks", listed);
    }
}
