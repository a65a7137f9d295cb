//! `mercer inspect`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use mercer::internal::{Saved, class_pairs};
use mercer::{Class, Model, Preparation, Task};
use mercer_report::html::model_page;
use mercer_report::{Report, Significant, abridged, class_name};
use serde_json::{Value, json};

use crate::data::add_columns;
use crate::model_file;
use crate::output::Outputs;
use crate::session::Session;

#[derive(Args)]
pub struct Inspect {
    /// A model file, Mercer's or LIBSVM's, or a feature map
    model: PathBuf,
    /// Write a page with plots to this file; for two features it draws the boundary
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Inspect {
    pub fn run(&self, session: &Session) -> Result<()> {
        let mut outputs = Outputs::new([&*self.model], session);
        let page = outputs.open("--html", self.html.as_deref())?;
        let model = match model_file::read_either(&self.model, session)? {
            Saved::Model(model) => model,
            Saved::Map(map) => {
                ensure!(page.is_none(), "--html draws a model, and this is a feature map");
                session.warn_of_each(map.warnings());
                return outputs.finish(super::embed::describe(&map));
            }
        };
        session.warn_of_each(model.warnings());
        let mut report = describe(&model);
        add_functions(&model, &mut report, session)?;
        if let Some(page) = page {
            let name = self.model.file_name().unwrap_or_default().to_string_lossy();
            let html = model_page(&name, &model, &report, &session.runtime("drawing"))?;
            page.commit_with(html.as_bytes())?;
        }
        outputs.finish(report)
    }
}

fn describe(model: &Model) -> Report {
    let mut report = Report::of_model(model);
    let (psd, calibrated) = (model.kernel().is_psd(), model.calibration().is_some());
    report.row("PSD kernel", if psd { "yes" } else { "not guaranteed" });
    report.set("psd", psd);
    report.row("probabilities", if calibrated { "yes" } else { "no" });
    report.set("probabilities", calibrated);
    if model.task() == Task::Regression {
        report.row("intervals", if model.has_intervals() { "yes" } else { "no" });
        report.set("intervals", model.has_intervals());
    }
    add_columns(model, &mut report);
    report.add_what_was_learned(model);
    report.set("support", model.support());
    report.set("support_counts", model.support_counts());
    report
}

fn add_functions(model: &Model, report: &mut Report, session: &Session) -> Result<()> {
    // An automatic fit keeps every row, and seeks no margin.
    let margins = match model.kernel().is_precomputed() || model.learner() == "auto" {
        true => vec![None; model.intercepts().len()],
        false => model.margins(&session.runtime("measuring margins"))?,
    };
    let layout = model.layout();
    let names = model.preparation().map(Preparation::feature_names).unwrap_or_default();
    let feature = |column: u32| match names.get(column as usize) {
        Some(name) => json!(name),
        None => json!(layout.schema.index(column)),
    };
    let mut functions = Vec::new();
    for (function, (positive, negative)) in sides(model).into_iter().enumerate() {
        let (bias, margin) = (model.intercepts()[function], margins[function]);
        let weights: Option<Vec<_>> = model.weights(function).map(|weights| {
            weights.into_iter().map(|(column, weight)| (feature(column), weight)).collect()
        });
        report.line("");
        if let Some(label) = positive.filter(|_| model.is_multilabel()) {
            report.row("label", class_name(label));
        } else if let Some(positive) = positive {
            let negative = negative.map_or("the rest".into(), class_name);
            report.row("function", format_args!("{} against {negative}", class_name(positive)));
        } else if model.targets() > 1 {
            report.row("target", &model.target_names()[function]);
        }
        report.row("support vectors", model.coefficients(function).count());
        report.row("bias", shown(bias));
        report.row("geometric margin", margin.map_or("unknown".into(), shown));
        if let Some(weights) = &weights {
            let entries =
                weights.iter().map(|(feature, weight)| format!("{feature}:{}", shown(*weight)));
            report.row("w", abridged(entries, " "));
        }
        if session.resources.json {
            let multiplier = |(place, value)| json!([model.support()[place as usize], value]);
            functions.push(json!({
                "positive": positive,
                "negative": negative,
                "bias": bias,
                "margin": margin,
                "w": weights,
                "multipliers": Value::from_iter(model.coefficients(function).map(multiplier)),
            }));
        }
    }
    report.set("functions", functions);
    Ok(())
}

fn shown(number: f64) -> String {
    Significant(number, 6).to_string()
}

/// Each decision function's positive and negative class, where it has one.
fn sides(model: &Model) -> Vec<(Option<&Class>, Option<&Class>)> {
    let classes = model.classes();
    if classes.is_empty() {
        vec![(None, None); model.targets()]
    } else if model.is_one_against_rest() {
        classes.iter().map(|class| (Some(class), None)).collect()
    } else {
        class_pairs(classes.len())
            .map(|(first, second)| (classes.get(second), classes.get(first)))
            .collect()
    }
}
