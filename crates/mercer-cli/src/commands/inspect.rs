//! `mercer inspect`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use mercer::internal::Saved;
use mercer::{Class, Model, Preparation, Task};
use mercer_report::html::model_page;
use mercer_report::{Report, Significant, abridged, class_name};
use serde_json::{Value, json};

use crate::data::add_columns;
use crate::model_file;
use crate::output::Output;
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
        let create = |path| Output::beside_json(Some(path), &[&self.model], session);
        let page = self.html.as_deref().map(create).transpose()?;
        let model = match model_file::read_either(&self.model, session)? {
            Saved::Model(model) => model,
            Saved::Map(map) => {
                ensure!(page.is_none(), "--html draws a model, and this is a feature map");
                map.warnings().iter().for_each(|warning| session.warn(warning));
                return session.finish(super::embed::describe(&map));
            }
        };
        model.warnings().iter().for_each(|warning| session.warn(warning));
        let layout = model.layout();
        // An automatic fit keeps every row, and seeks no margin.
        let margins = match model.kernel().is_precomputed() || model.learner() == "auto" {
            true => vec![None; model.intercepts().len()],
            false => model.margins(&session.runtime("measuring margins"))?,
        };

        let mut report = Report::of_model(&model);
        let (psd, calibrated) = (model.kernel().is_psd(), model.calibration().is_some());
        report.row("PSD kernel", if psd { "yes" } else { "not guaranteed" });
        report.set("psd", psd);
        report.row("probabilities", if calibrated { "yes" } else { "no" });
        report.set("probabilities", calibrated);
        if model.task() == Task::Regression {
            report.row("intervals", if model.has_intervals() { "yes" } else { "no" });
            report.set("intervals", model.has_intervals());
        }
        add_columns(&model, &mut report);
        report.add_what_was_learned(&model);
        report.set("support", model.support());
        report.set("support_counts", model.support_counts());

        let names = model.preparation().map(Preparation::feature_names).unwrap_or_default();
        let mut functions = Vec::new();
        for (function, (positive, negative)) in sides(&model).into_iter().enumerate() {
            let (bias, margin) = (model.intercepts()[function], margins[function]);
            let feature = |column: u32| match names.get(column as usize) {
                Some(name) => json!(name),
                None => json!(layout.schema.index(column)),
            };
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
            report.row("bias", Significant(bias, 6));
            report.row(
                "geometric margin",
                margin.map_or("unknown".into(), |margin| Significant(margin, 6).to_string()),
            );
            if let Some(weights) = &weights {
                let entries = weights
                    .iter()
                    .map(|(feature, weight)| format!("{feature}:{}", Significant(*weight, 6)));
                report.row("w", abridged(entries, " "));
            }
            if session.resources.json {
                let terms = model.coefficients(function);
                let multipliers: Value = terms
                    .map(|(place, value)| json!([model.support()[place as usize], value]))
                    .collect();
                functions.push(json!({
                    "positive": positive,
                    "negative": negative,
                    "bias": bias,
                    "margin": margin,
                    "w": weights,
                    "multipliers": multipliers,
                }));
            }
        }
        report.set("functions", functions);
        let is_standard = page.as_ref().is_some_and(Output::is_standard);
        if let Some(page) = page {
            let name = self.model.file_name().unwrap_or_default().to_string_lossy();
            page.commit_with(
                model_page(&name, &model, &report, &session.runtime("drawing"))?.as_bytes(),
            )?;
        }
        if is_standard { Ok(()) } else { session.finish(report) }
    }
}

/// Each decision function's positive and negative class, where it has one.
fn sides(model: &Model) -> Vec<(Option<&Class>, Option<&Class>)> {
    let classes = model.classes();
    if classes.is_empty() {
        vec![(None, None); model.targets()]
    } else if model.is_one_against_rest() {
        classes.iter().map(|class| (Some(class), None)).collect()
    } else {
        let with_later =
            |at: usize| classes[at + 1..].iter().map(move |later| (Some(later), classes.get(at)));
        (0..classes.len()).flat_map(with_later).collect()
    }
}
