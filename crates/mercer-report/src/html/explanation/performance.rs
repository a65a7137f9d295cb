//! How well the model does: its scores beside a constant guess's, and where it goes wrong.

use mercer::Model;
use mercer::internal::SortByRank;
use mercer::internal::overview::{OfClasses, OfTarget, Overview, Performance};
use mercer::select::{Metric, Score};

use super::words::{self, count, short};
use super::{calibration, confusion, figures, paragraph};
use crate::html::chart::{Axis, Chart};
use crate::html::{Text, colour, figure, note, table};
use crate::number::{percentage, plain};
use crate::text::headed;

const MOST_TARGETS: usize = 6;
const MOST_CLASSES_LISTED: usize = 6;
const HEADING: &str = "How well does it do?";

pub fn section(model: &Model, overview: &Overview) -> String {
    let body = match &overview.performance {
        None => return super::section(HEADING, &without_labels(overview)),
        Some(Performance::Classes(found)) => of_classes(found, overview),
        Some(Performance::Targets(all)) => of_targets(all, &model.target_names()),
    };
    let caution = note("If the model was trained on these rows, it will do worse on new ones.");
    super::section(HEADING, &(body + &caution))
}

fn without_labels(overview: &Overview) -> String {
    let mut text = String::from("The rows have no labels, so there is no score.");
    let mut given = Vec::from_iter(overview.classes.iter().zip(&overview.predicted));
    given.retain(|entry| *entry.1 > 0);
    given.sort_by_rank(|entry| std::cmp::Reverse(*entry.1));
    let listed = given.iter().take(MOST_CLASSES_LISTED);
    let listed = Vec::from_iter(
        listed.map(|(class, rows)| format!("{} for {}", words::class(class), count(**rows, "row"))),
    );
    if !listed.is_empty() {
        let more = if given.len() > listed.len() { ", and other classes for the rest" } else { "" };
        text += &format!(" It predicts {}{more}.", listed.join(", "));
    }
    paragraph(text)
}

fn written(metric: Metric, value: f64) -> String {
    match metric {
        Metric::Accuracy | Metric::BalancedAccuracy => percentage(value),
        Metric::Mae | Metric::Rmse => plain(value, 3),
        // Adding zero drops the sign of a figure that rounds to nothing.
        _ => format!("{:.3}", (1e3 * value).round() / 1e3 + 0.0),
    }
}

/// A sentence on the first score, which `says` words, and a table of them all.
fn scores(all: &[Score], says: impl Fn(String, String) -> String) -> String {
    let lead = all.first().map(|&Score { metric, value, constant_guess, .. }| {
        let is_better = metric.merit(value) > metric.merit(constant_guess);
        let sentence = says(written(metric, value), written(metric, constant_guess));
        let warning =
            if is_better { "" } else { " So by this measure it is no better than guessing." };
        format!("<p class=\"lead\">{}{warning}</p>", Text(sentence))
    });
    let row = |&Score { metric, value, constant_guess, .. }: &Score| {
        let name = match metric {
            Metric::Auc => "AUC".into(),
            Metric::R2 => "R²".into(),
            Metric::Mae => "mean absolute error".into(),
            Metric::Rmse => "root mean squared error".into(),
            other => other.name().replace('-', " "),
        };
        vec![name, written(metric, value), written(metric, constant_guess)]
    };
    lead.unwrap_or_default() + &table(headed(&["", "model", "constant guess"], all.iter().map(row)))
}

fn of_classes(found: &OfClasses, overview: &Overview) -> String {
    let rows = count(found.pairs.len(), "row");
    let says =
        |own, guess| format!("It is right on {own} of {rows}, and a constant guess on {guess}.");
    let mut all = confusion::figures(&found.pairs, overview);
    all.extend(calibration::of(&found.calibration, overview.classes.get(1)));
    scores(&found.scores, says) + &figures(all)
}

fn of_targets(all: &[OfTarget], names: &[String]) -> String {
    let mut html = String::new();
    for (found, name) in all.iter().zip(names).take(MOST_TARGETS) {
        let of = if all.len() > 1 { format!(" in {}", short(name)) } else { String::new() };
        let rows = count(found.points.len(), "row");
        let says = |own, guess| {
            format!("Its mean error{of} is {own} on {rows}, and a constant guess's is {guess}.")
        };
        let drawn = [estimates(&found.points), residuals(&found.points)];
        html += &scores(&found.scores, says);
        html += &figures(drawn.into_iter().chain(calibration::of(&found.calibration, None)));
    }
    if all.len() > MOST_TARGETS {
        html += &note(format_args!("These are the first {MOST_TARGETS} of {} targets.", all.len()));
    }
    html
}

fn estimates(points: &[(f64, f64)]) -> String {
    let axis = |name| Axis::over(name, points.iter().flat_map(|&(x, y)| [x, y])).padded();
    let mut chart = Chart::new(axis("estimate"), axis("label"));
    chart.cloud(points, colour(0));
    chart.guide(chart.x.range.map(|end| (end, end)));
    figure(
        "Labels against estimates",
        &chart.svg(),
        &[],
        "A perfect estimate lies on the dashed line.",
    )
}

fn residuals(points: &[(f64, f64)]) -> String {
    let points =
        Vec::from_iter(points.iter().map(|&(estimate, label)| (estimate, label - estimate)));
    let x = Axis::over("estimate", points.iter().map(|point| point.0));
    let y = Axis::over("label − estimate", points.iter().map(|point| point.1).chain([0.0]));
    let mut chart = Chart::new(x.padded(), y.padded());
    chart.cloud(&points, colour(0));
    chart.guide(chart.x.range.map(|end| (end, 0.0)));
    let caption = "A bend is a pattern that the model missed. A fan means that its errors grow with the estimate.";
    figure("Residuals", &chart.svg(), &[], caption)
}
