//! The page of `mercer diagnose`, from its JSON.

use std::fmt::Display;

use mercer::Kernel;
use mercer::diagnose::Diagnosis;
use serde_json::{Value, json};

use super::chart::{Axis, Chart};
use super::{Text, colour, figure, page, table};
use crate::diagnosis_text::{self as text, number, numbers};

/// The classes that have curves of their own. All are in the table.
const MOST_DRAWN: usize = 8;

/// What the page shows of one kernel.
pub struct Finding {
    /// Its entry in the JSON, which has either a `rank` or a `failure`.
    pub report: Value,
    /// Its figure from [`boundary_of`](super::boundary_of), if it has one.
    pub boundary: Option<String>,
}

impl Finding {
    pub fn of(diagnosis: &Diagnosis) -> Self {
        let mut report = json!(diagnosis);
        report["negative_mass"] = json!(diagnosis.spectrum.negative_mass);
        report["failure"] = Value::Null;
        Self { report, boundary: None }
    }

    pub fn of_failure(kernel: &Kernel, cause: impl Display) -> Self {
        let report = json!({
            "kernel": kernel,
            "rank": null,
            "estimated_error": null,
            "negative_mass": null,
            "advice": [],
            "failure": cause.to_string(),
        });
        Self { report, boundary: None }
    }
}

pub fn diagnosis_page(data: &str, findings: &[Finding]) -> String {
    let mut ranked: Vec<_> = findings.iter().filter(|one| one.report["rank"].is_u64()).collect();
    ranked.sort_by_key(|one| one.report["rank"].as_u64());
    let ranking = table(text::ranking(ranked.iter().map(|one| &one.report)));
    let method = ranked.first().map(|best| text::method(&best.report));
    let failures = findings.iter().filter_map(|one| text::failure(&one.report));
    let note = |text: String| format!("<p class=\"note\">{}</p>", Text(text));
    let notes: String = method.into_iter().chain(failures).map(note).collect();
    let mut body = format!("<section>{ranking}{notes}</section>\n");
    ranked.iter().for_each(|one| body += &section(&one.report, one.boundary.as_deref()));
    page(&format!("Which similarity suits {data}?"), &body)
}

fn section(report: &Value, boundary: Option<&str>) -> String {
    let advice: String =
        text::advice(report).map(|line| format!("<li>{}</li>", Text(line))).collect();
    let classes = report["classes"].as_array().map_or(&[][..], Vec::as_slice);
    let figures = [
        boundary.map(String::from),
        Some(spectrum(report)),
        margins(classes),
        goodness(classes),
        Some(landmarks(report)),
    ];
    let figures: String = figures.into_iter().flatten().collect();
    let details = match classes {
        [] => String::new(),
        [_] => table(text::classes(classes)),
        _ => format!(
            "<details><summary>Each class against the rest</summary>{}</details>",
            table(text::classes(classes))
        ),
    };
    let next = report["command"].as_str().map_or_else(|| text::python(report), String::from);
    format!(
        "<section><h2>{}. {}</h2><ul>{advice}</ul><div class=\"figures\">{figures}</div>{details}<pre>{}</pre></section>\n",
        Text(&report["rank"]),
        Text(text::name(&report["kernel"])),
        Text(next)
    )
}

fn spectrum(report: &Value) -> String {
    let values = numbers(&report["spectrum"]["eigenvalues"]);
    let largest = values.iter().fold(f64::MIN_POSITIVE, |most, value| value.abs().max(most));
    let side = |sign: f64| {
        let mut sizes: Vec<f64> =
            values.iter().map(|value| sign * value / largest).filter(|&size| size > 1e-6).collect();
        sizes.sort_by(|a, b| b.total_cmp(a));
        sizes.into_iter().zip(1..).map(|(size, place)| (f64::from(place), size)).collect::<Vec<_>>()
    };
    let x = Axis::logarithmic("place, by size", [1.0, values.len() as f64]);
    let mut chart = Chart::new(x, Axis::logarithmic("size ÷ the largest", [1e-6, 1.0]));
    let mut key = Vec::new();
    for (number, (sign, name)) in [(1.0, "positive"), (-1.0, "negative")].into_iter().enumerate() {
        let points = side(sign);
        points.iter().take(12).for_each(|&point| chart.dot(point, colour(number), false));
        key.extend(points.first().map(|_| (colour(number), format!("{name} eigenvalues"))));
        chart.line(points, colour(number), false);
    }
    figure("Is it a kernel?", &chart.svg(), &key, &text::spectrum(&report["spectrum"]))
}

fn curve(of: &Value, y: &str) -> Vec<(f64, f64)> {
    numbers(&of["gamma"]).into_iter().zip(numbers(&of[y])).collect()
}

fn shares_against<'v>(x: &str, y: &str, curves: impl Iterator<Item = &'v Value>) -> Chart {
    Chart::new(
        Axis::over(x, curves.flat_map(|curve| numbers(&curve["gamma"]))),
        Axis::over(y, [0.0, 1.0]),
    )
}

fn class_key(classes: &[Value]) -> Vec<(&'static str, String)> {
    let named = classes.iter().take(MOST_DRAWN).enumerate();
    named
        .map(|(at, class)| {
            (colour(at), format!("{} against the rest", text::name(&class["class"])))
        })
        .collect()
}

fn margins(classes: &[Value]) -> Option<String> {
    classes.first().filter(|class| !class["margins"].is_null())?;
    let curves = classes.iter().take(MOST_DRAWN).map(|class| &class["margins"]);
    let mut chart = shares_against("normalised margin γ", "share α below it", curves.clone());
    curves
        .enumerate()
        .for_each(|(at, margins)| chart.line(curve(margins, "alpha"), colour(at), false));
    let caption =
        "The held-out margins of a separator with no bias. Lower and further right is better.";
    Some(figure("Is it a good kernel?", &chart.svg(), &class_key(classes), caption))
}

fn goodness(classes: &[Value]) -> Option<String> {
    classes.first()?;
    let both =
        |class: &'_ Value| ["unweighted", "weighted"].map(|kind| class["goodness"][kind].clone());
    let curves: Vec<Value> = classes.iter().take(MOST_DRAWN).flat_map(both).collect();
    let mut chart = shares_against("gap γ", "share ε below it", curves.iter());
    for (at, gaps) in curves.iter().enumerate() {
        chart.band(
            &numbers(&gaps["gamma"]),
            [&numbers(&gaps["lower"]), &numbers(&gaps["upper"])],
            colour(at / 2),
        );
        chart.line(curve(gaps, "epsilon"), colour(at / 2), at % 2 == 0);
    }
    let caption = "How much more a row is like its own class: dashed with no weighting, and solid with the best one fitted. The bands are 95%.";
    Some(figure("Is it a good similarity?", &chart.svg(), &class_key(classes), caption))
}

fn landmarks(report: &Value) -> String {
    let points = report["curve"]["points"].as_array().map_or(&[][..], Vec::as_slice);
    let column = |pointer: &str| {
        Vec::from_iter(points.iter().map(|point| point.pointer(pointer).map_or(f64::NAN, number)))
    };
    let [sizes, errors, lower, upper] =
        ["/landmarks", "/error", "/interval/0", "/interval/1"].map(column);
    let y = Axis::over("held-out error", upper.iter().copied().chain([0.0]));
    let mut chart = Chart::new(Axis::logarithmic("landmarks", sizes.clone()).padded(), y);
    chart.band(&sizes, [&lower, &upper], colour(0));
    chart.line(sizes.iter().copied().zip(errors.clone()), colour(0), false);
    for ((&size, &error), point) in sizes.iter().zip(&errors).zip(points) {
        chart.dot((size, error), colour(0), point["exact"] == true);
    }
    let exact = if points.iter().any(|point| point["exact"] == true) {
        "The ringed point is the exact SVM. "
    } else {
        ""
    };
    figure(
        "How many landmarks?",
        &chart.svg(),
        &[],
        &format!("{exact}The theory asks for {}.", text::bound(&report["landmarks_in_theory"])),
    )
}
