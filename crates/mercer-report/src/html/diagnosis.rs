//! The page of a diagnosis.

use mercer::diagnose::{ClassDiagnosis, GapCurve, Margins, Point, Spectrum};
use mercer::internal::SortByRank;

use super::chart::{Axis, Chart};
use super::{Text, colour, figure, note, page, table};
use crate::diagnosis::{Finding, Judgement, ranked, text};
use crate::number::short_kernel;

/// The classes that have curves of their own. All are in the table.
const MOST_DRAWN: usize = 8;
/// Eigenvalues under this share of the largest are not drawn.
const SMALLEST_DRAWN: f64 = 1e-6;

/// `data` names the rows.
pub fn diagnosis_page(data: &str, findings: &[Finding]) -> String {
    let ranked = ranked(findings);
    let verdict = ranked.split_first().map(|(best, others)| verdict(best, others));
    let ranking = table(text::ranking(&ranked));
    let method = ranked.first().map(|best| text::method(best));
    let failures = findings.iter().filter_map(Finding::failure);
    let notes: String = method.into_iter().chain(failures).map(note).collect();
    let sections: String = ranked.into_iter().map(section).collect();
    let body =
        format!("{}<section>{ranking}{notes}</section>\n{sections}", verdict.unwrap_or_default());
    page(&format!("Which similarity suits {data}?"), &body)
}

fn verdict(best: &Judgement, others: &[&Judgement]) -> String {
    let sentences = text::verdict(best, others);
    format!(
        "<section class=\"verdict\"><p class=\"lead\">{}</p><p>{}</p>{}</section>\n",
        Text(&sentences[0]),
        Text(sentences[1..].join(" ")),
        next_steps(best)
    )
}

fn next_steps(judgement: &Judgement) -> String {
    let advice: String =
        judgement.advice.iter().map(|line| format!("<li>{}</li>", Text(line))).collect();
    format!("<pre>{}</pre><ul>{advice}</ul>", Text(text::next_step(judgement)))
}

/// One similarity's figures, a click away.
fn section(judgement: &Judgement) -> String {
    let classes = &judgement.classes[..];
    let drawn = &classes[..classes.len().min(MOST_DRAWN)];
    let figures = [
        judgement.boundary.clone(),
        Some(spectrum(&judgement.spectrum)),
        margins(drawn),
        goodness(drawn),
        Some(landmarks(judgement)),
    ];
    let figures: String = figures.into_iter().flatten().collect();
    let bounds = if classes.is_empty() { String::new() } else { table(text::classes(classes)) };
    format!(
        "<section><details><summary><h2>{}. {}</h2></summary>{}<div class=\"figures\">{figures}</div>{bounds}</details></section>\n",
        judgement.rank,
        Text(short_kernel(&judgement.kernel)),
        next_steps(judgement)
    )
}

fn spectrum(spectrum: &Spectrum) -> String {
    let values = &spectrum.eigenvalues;
    let largest = values.iter().fold(f64::MIN_POSITIVE, |most, value| value.abs().max(most));
    let side = |sign: f64| {
        let sizes = values.iter().map(|value| sign * value / largest);
        let mut sizes: Vec<f64> = sizes.filter(|&size| size > SMALLEST_DRAWN).collect();
        sizes.sort_by_rank(|size| -size);
        sizes.into_iter().zip(1..).map(|(size, place)| (f64::from(place), size)).collect::<Vec<_>>()
    };
    let x = Axis::logarithmic("place, by size", [1.0, values.len() as f64]);
    let mut chart = Chart::new(x, Axis::logarithmic("size ÷ the largest", [SMALLEST_DRAWN, 1.0]));
    let mut key = Vec::new();
    for (number, (sign, name)) in [(1.0, "positive"), (-1.0, "negative")].into_iter().enumerate() {
        let points = side(sign);
        points.iter().take(12).for_each(|&point| chart.dot(point, colour(number), false));
        if !points.is_empty() {
            key.push((colour(number), format!("{name} eigenvalues")));
        }
        chart.line(points, colour(number), false);
    }
    figure("Is it a kernel?", &chart.svg(), &key, &text::spectrum(spectrum))
}

fn points<'a>(x: &'a [f64], y: &'a [f64]) -> impl Iterator<Item = (f64, f64)> + 'a {
    x.iter().copied().zip(y.iter().copied())
}

fn class_key(classes: &[ClassDiagnosis]) -> Vec<(&'static str, String)> {
    let numbered = classes.iter().enumerate();
    numbered.map(|(at, one)| (colour(at), format!("{} against the rest", one.class))).collect()
}

fn margins(classes: &[ClassDiagnosis]) -> Option<String> {
    let curves: Vec<&Margins> = classes.iter().filter_map(|class| class.margins.as_ref()).collect();
    if curves.is_empty() {
        return None;
    }
    let x = Axis::over("normalised margin γ", curves.iter().flat_map(|one| one.gamma.clone()));
    let mut chart = Chart::new(x, Axis::over("share α below it", [0.0, 1.0]));
    for (at, margins) in curves.iter().enumerate() {
        chart.line(points(&margins.gamma, &margins.alpha), colour(at), false);
    }
    let caption =
        "The held-out margins of a separator with no bias. Lower and further right is better.";
    Some(figure("Is it a good kernel?", &chart.svg(), &class_key(classes), caption))
}

fn goodness(classes: &[ClassDiagnosis]) -> Option<String> {
    if classes.is_empty() {
        return None;
    }
    let curves = classes.iter().flat_map(|one| [&one.goodness.unweighted, &one.goodness.weighted]);
    let x = Axis::over("gap γ", curves.flat_map(|curve| curve.gamma.clone()));
    let mut chart = Chart::new(x, Axis::over("share ε below it", [0.0, 1.0]));
    for (at, class) in classes.iter().enumerate() {
        let mut draw = |gaps: &GapCurve, is_dashed: bool| {
            chart.band(&gaps.gamma, [&gaps.lower, &gaps.upper], colour(at));
            chart.line(points(&gaps.gamma, &gaps.epsilon), colour(at), is_dashed);
        };
        draw(&class.goodness.unweighted, true);
        draw(&class.goodness.weighted, false);
    }
    let caption = "How much more a row is like its own class: dashed with no weighting, and solid with the best one fitted. The bands are 95%.";
    Some(figure("Is it a good similarity?", &chart.svg(), &class_key(classes), caption))
}

fn landmarks(judgement: &Judgement) -> String {
    let curve = &judgement.curve.points;
    let column = |of: fn(&Point) -> f64| Vec::from_iter(curve.iter().map(of));
    let (sizes, errors) = (column(|point| point.landmarks as f64), column(|point| point.error));
    let (lower, upper) = (column(|point| point.interval[0]), column(|point| point.interval[1]));
    let y = Axis::over("held-out error", upper.iter().copied().chain([0.0]));
    let mut chart = Chart::new(Axis::logarithmic("landmarks", sizes.clone()).padded(), y);
    chart.band(&sizes, [&lower, &upper], colour(0));
    chart.line(points(&sizes, &errors), colour(0), false);
    for point in curve {
        chart.dot((point.landmarks as f64, point.error), colour(0), point.exact);
    }
    let has_exact = curve.iter().any(|point| point.exact);
    let exact = if has_exact { "The ringed point is the exact SVM. " } else { "" };
    let theory = text::bound(judgement.landmarks_in_theory);
    let caption = format!("{exact}The theory asks for {theory}.");
    figure("How many landmarks?", &chart.svg(), &[], &caption)
}
