//! A diagnosis in words and table rows, for the terminal and the page alike.

use mercer::diagnose::{Bound, ClassDiagnosis, Curve, Point, Spectrum};
use mercer::select::Metric;
use serde_json::json;

use super::Judgement;
use crate::number::{Significant, percentage, short_kernel};
use crate::text::headed;

fn if_vacuous(is_vacuous: bool) -> &'static str {
    if is_vacuous { " (vacuous)" } else { "" }
}

pub fn bound(bound: Option<Bound>) -> String {
    match bound.filter(|bound| bound.value.is_finite()) {
        Some(bound) => format!("{}{}", Significant(bound.value, 3), if_vacuous(bound.vacuous)),
        None => "no finite number".into(),
    }
}

/// A share of the rows, and the margin or gap that they fall short of.
fn pair(pair: Option<[f64; 2]>) -> String {
    let Some([share, gamma]) = pair else { return "none".into() };
    // A constant answer is right on half of the rows.
    format!("({share:.2}, {}){}", Significant(gamma, 2), if_vacuous(share >= 0.5))
}

/// Which similarity to use, if any, and whether the sample can tell it from the next best.
pub fn verdict(best: &Judgement, others: &[&Judgement]) -> Vec<String> {
    let kernel = short_kernel(&best.kernel);
    let [error, guess] = [best.estimated_error, best.guessing_error].map(|x| Significant(x, 3));
    let figures = format!("Its error is {error}, and a constant guess has {guess}.");
    if best.interval[1] >= best.guessing_error {
        let verdict = match others {
            [] => format!("{kernel} does not clearly beat a constant guess."),
            _ => format!("None clearly beats a constant guess. The best is {kernel}."),
        };
        return vec![verdict, figures];
    }
    let verdict = match others {
        [] => format!("{kernel} suits these rows."),
        _ => format!("{kernel} suits these rows best."),
    };
    let mut sentences = vec![verdict, figures];
    let tied = others.iter().take_while(|other| other.estimated_error <= best.interval[1]).count();
    if tied > 0 {
        let second = short_kernel(&others[0].kernel);
        let more = if tied > 1 { format!(", or from {} more", tied - 1) } else { String::new() };
        sentences.push(format!("The sample cannot tell it from {second}{more}."));
    }
    sentences
}

pub fn ranking(ranked: &[&Judgement]) -> Vec<Vec<String>> {
    let row = |Judgement { rank, kernel, estimated_error, interval, spectrum, .. }: &Judgement| {
        vec![
            rank.to_string(),
            short_kernel(kernel),
            format!("{estimated_error:.3}"),
            format!("{:.3} to {:.3}", interval[0], interval[1]),
            if spectrum.is_psd { "yes" } else { "no" }.into(),
        ]
    };
    let headings = ["rank", "similarity", "error", "95% interval", "a kernel"];
    headed(&headings, ranked.iter().copied().map(row))
}

pub fn method(judgement: &Judgement) -> String {
    let Judgement { curve, rows, guessing_error, .. } = judgement;
    let usual = if judgement.is_regression() { Metric::R2 } else { Metric::Accuracy };
    let error = match judgement.metric.unwrap_or(usual) {
        Metric::Accuracy => "the share of wrong classes".into(),
        Metric::BalancedAccuracy => "1 − balanced accuracy".into(),
        Metric::R2 => "1 − R²".into(),
        score @ (Metric::F1 | Metric::Auc) => format!("1 − {}", score.name().to_uppercase()),
        loss => format!("the {loss}"),
    };
    format!(
        "The error is {error} on {} held-out rows, each predicted by a model of {} others among the {rows}. A constant guess has {guessing_error:.3}.",
        curve.evaluated_rows, curve.training_rows,
    )
}

pub fn spectrum(spectrum: &Spectrum) -> String {
    let verdict = match &spectrum.witness {
        Some(witness) => format!("No: a unit vector has vᵀKv = {}", Significant(witness.value, 3)),
        None if spectrum.is_psd => "Yes".into(),
        None => "No".into(),
    };
    let Spectrum { eigenvalues, asymmetry, negative_mass, effective_rank, .. } = spectrum;
    format!(
        "{verdict}, on {} rows. Its asymmetry is {asymmetry:.3}, its negative mass {}, and its effective rank {effective_rank:.1}.",
        eigenvalues.len(),
        percentage(*negative_mass)
    )
}

pub fn classes(classes: &[ClassDiagnosis]) -> Vec<Vec<String>> {
    let mut headings = vec!["class", "similarity (ε, γ)", "weighted (ε, γ)"];
    if classes.iter().any(|class| class.margins.is_some()) {
        headings.extend(["kernel (α, γ)", "mistake bound", "margin bound", "implied (ε, γ)"]);
    }
    let mut rows = Vec::new();
    for ClassDiagnosis { class, margins, goodness, .. } in classes {
        let mut row =
            vec![class.to_string(), pair(goodness.unweighted.good), pair(goodness.weighted.good)];
        if let Some(margins) = margins {
            row.extend([
                pair(margins.good),
                bound(margins.mistake_bound),
                bound(Some(margins.margin_bound)),
                pair(margins.as_similarity),
            ]);
        }
        rows.push(row);
    }
    headed(&headings, rows)
}

pub fn curve(curve: &Curve) -> String {
    let point = |point: &Point| {
        let size = if point.exact { "exact".into() } else { point.landmarks.to_string() };
        format!("{size}: {:.3}", point.error)
    };
    curve.points.iter().map(point).collect::<Vec<_>>().join(", ")
}

/// The shell's command if there is one, and otherwise the Python estimator.
pub fn next_step(judgement: &Judgement) -> String {
    if let Some(command) = &judgement.command {
        return command.clone();
    }
    let next = &judgement.next;
    let class = match (next.landmarks, judgement.is_regression()) {
        (None, false) => "SVC",
        (None, true) => "SVR",
        (Some(_), false) => "LandmarkClassifier",
        (Some(_), true) => "LandmarkRegressor",
    };
    let kernel = match judgement.is_function {
        true => judgement.kernel.clone(),
        false => json!(judgement.kernel).to_string(),
    };
    let mut arguments = format!("kernel={kernel}, C={}", Significant(next.c, 4));
    if let Some(epsilon) = next.epsilon {
        arguments += &format!(", epsilon={}", Significant(epsilon, 4));
    }
    if let Some(landmarks) = next.landmarks {
        arguments += &format!(", n_landmarks={landmarks}");
    }
    if next.balanced {
        arguments += ", class_weight=\"balanced\"";
    }
    if judgement.metric == Some(Metric::LogLoss) {
        arguments += ", probability=True";
    }
    if let Some(prepare) = &judgement.prepare {
        arguments += &format!(", prepare={prepare}");
    }
    format!("mercer.{class}({arguments})")
}
