//! A diagnosis in words and table rows, from its JSON, for the terminal and the page alike.

use serde_json::Value;

use crate::number::Significant;

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

pub fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().into_iter().flatten().map(number).collect()
}

pub fn name(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// A kernel's expression, with its numbers cut to three digits.
fn short_kernel(kernel: &Value) -> String {
    let whole = name(kernel);
    let mut parts = whole.split("gamma=");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let (value, rest) = part.split_at(part.find([',', ')']).unwrap_or(0));
        let value = value.parse().map_or(value.into(), |value| Significant(value, 3).to_string());
        format!("{text}gamma={value}{rest}")
    })
}

pub fn bound(bound: &Value) -> String {
    match (bound["value"].as_f64(), bound["vacuous"] == true) {
        (None, _) => "no finite number".into(),
        (Some(value), true) => format!("{} (vacuous)", Significant(value, 3)),
        (Some(value), false) => Significant(value, 3).to_string(),
    }
}

fn pair(pair: &Value) -> String {
    match numbers(pair)[..] {
        [share, gamma] => {
            // A constant answer is right on half of the rows.
            let verdict = if share >= 0.5 { " (vacuous)" } else { "" };
            format!("({share:.2}, {}){verdict}", Significant(gamma, 2))
        }
        _ => "none".into(),
    }
}

fn headings(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.into()).collect()
}

pub fn ranking<'v>(reports: impl Iterator<Item = &'v Value>) -> Vec<Vec<String>> {
    let row = |report: &Value| {
        let (spectrum, interval) = (&report["spectrum"], &report["interval"]);
        vec![
            report["rank"].to_string(),
            short_kernel(&report["kernel"]),
            format!("{:.3}", number(&report["estimated_error"])),
            format!("{:.3} to {:.3}", number(&interval[0]), number(&interval[1])),
            if spectrum["is_psd"] == true { "yes" } else { "no" }.into(),
            format!("{:.1}%", 100.0 * number(&spectrum["negative_mass"])),
            format!("{:.1}", number(&spectrum["effective_rank"])),
        ]
    };
    let names =
        ["rank", "similarity", "error", "95% interval", "a kernel", "negative", "effective rank"];
    [headings(&names)].into_iter().chain(reports.map(row)).collect()
}

pub fn method(report: &Value) -> String {
    let error = if report["next"]["learner"].as_str().is_some_and(|name| name.ends_with("svr")) {
        "1 − R²"
    } else {
        "the share of wrong classes"
    };
    format!(
        "The error is {error} on {} held-out rows, each predicted by a model of {} others among the {}. A constant guess has {:.3}.",
        report["curve"]["evaluated_rows"],
        report["curve"]["training_rows"],
        report["rows"],
        number(&report["guessing_error"])
    )
}

/// Why a kernel has no figures, if it has none.
pub fn failure(report: &Value) -> Option<String> {
    let cause = report["failure"].as_str()?;
    Some(format!("the kernel {} was not judged: {cause}", name(&report["kernel"])))
}

pub fn advice(report: &Value) -> impl Iterator<Item = &str> {
    report["advice"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

pub fn spectrum(spectrum: &Value) -> String {
    let rows = spectrum["eigenvalues"].as_array().map_or(0, Vec::len);
    let verdict = match spectrum["witness"]["value"].as_f64() {
        Some(value) => format!("No: a unit vector has vᵀKv = {}", Significant(value, 3)),
        None if spectrum["is_psd"] == true => "Yes".into(),
        None => "No".into(),
    };
    let (asymmetry, rank) = (number(&spectrum["asymmetry"]), number(&spectrum["effective_rank"]));
    format!(
        "{verdict}, on {rows} rows. Its asymmetry is {asymmetry:.3}, and its effective rank {rank:.1}."
    )
}

pub fn classes(classes: &[Value]) -> Vec<Vec<String>> {
    let is_kernel = classes.iter().any(|class| !class["margins"].is_null());
    let row = |class: &Value| {
        let (margins, goodness) = (&class["margins"], &class["goodness"]);
        let mut row = vec![
            name(&class["class"]),
            pair(&goodness["unweighted"]["good"]),
            pair(&goodness["weighted"]["good"]),
        ];
        let of_kernel = [
            pair(&margins["good"]),
            bound(&margins["mistake_bound"]),
            bound(&margins["margin_bound"]),
            pair(&margins["as_similarity"]),
        ];
        row.extend(of_kernel.into_iter().filter(|_| is_kernel));
        row
    };
    let names = [
        "class",
        "similarity (ε, γ)",
        "weighted (ε, γ)",
        "kernel (α, γ)",
        "mistake bound",
        "margin bound",
        "implied (ε, γ)",
    ];
    [headings(&names[..if is_kernel { 7 } else { 3 }])]
        .into_iter()
        .chain(classes.iter().map(row))
        .collect()
}

pub fn curve(report: &Value) -> String {
    let point = |point: &Value| {
        let size =
            if point["exact"] == true { "exact".into() } else { point["landmarks"].to_string() };
        format!("{size}: {:.3}", number(&point["error"]))
    };
    report["curve"]["points"]
        .as_array()
        .into_iter()
        .flatten()
        .map(point)
        .collect::<Vec<_>>()
        .join(", ")
}

/// The suggested estimator.
pub fn python(report: &Value) -> String {
    let next = &report["next"];
    let class = match next["learner"].as_str() {
        Some("svc") => "SVC",
        Some("svr") => "SVR",
        Some("landmark") => "LandmarkClassifier",
        _ => "LandmarkRegressor",
    };
    let optional = |key: &str, name: &str| {
        next[key]
            .as_f64()
            .map_or(String::new(), |value| format!(", {name}={}", Significant(value, 4)))
    };
    let (c, epsilon, landmarks) =
        (optional("c", "C"), optional("epsilon", "epsilon"), optional("landmarks", "n_landmarks"));
    format!("mercer.{class}(kernel={}{c}{epsilon}{landmarks})", report["kernel"])
}
