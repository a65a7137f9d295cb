//! What to do about a diagnosis, in plain words.

use super::Diagnosis;
use super::sample::Subject;
use super::shape::looks_unscaled;
use super::spectrum::ROUNDING;
use crate::Input;
use crate::select::Metric;

/// Below this, most rows' nearest neighbours count for nothing; and values that all lie this close
/// to their largest are hardly different.
const NEGLIGIBLE: f64 = 0.02;

pub fn give(diagnosis: &Diagnosis, subject: &Subject) -> Vec<String> {
    let advice = [
        on_scales(diagnosis, subject),
        on_width(diagnosis, subject),
        on_symmetry(diagnosis),
        on_definiteness(diagnosis),
        on_error(diagnosis),
    ];
    advice.into_iter().flatten().collect()
}

fn on_scales(Diagnosis { kernel, .. }: &Diagnosis, subject: &Subject) -> Option<String> {
    let is_unscaled = kernel.input() == Input::Numbers
        && !kernel.needs_raw_values()
        && !subject.is_scaled
        && subject.examples.as_ref().is_some_and(looks_unscaled);
    is_unscaled.then(|| {
        "The features are unscaled: a few wide ones decide every similarity. Standardise them."
            .into()
    })
}

fn on_width(diagnosis: &Diagnosis, subject: &Subject) -> Option<String> {
    let (nearest, farthest) = extremes(subject, diagnosis.spectrum.is_psd);
    let has_gamma = diagnosis.kernel.to_string().contains("gamma=");
    if nearest < NEGLIGIBLE {
        let cure = if has_gamma {
            "Its gamma is too large: lower it."
        } else {
            "Use one that lets more rows be alike."
        };
        Some(format!(
            "The matrix is nearly the identity: each row is like nothing but itself. {cure}"
        ))
    } else if farthest > 1.0 - NEGLIGIBLE {
        let cure =
            if has_gamma { "Its gamma is too small: raise it." } else { "Centre the features." };
        Some(format!("The matrix is nearly constant: every row is like every other. {cure}"))
    } else {
        None
    }
}

fn on_symmetry(diagnosis: &Diagnosis) -> Option<String> {
    (diagnosis.spectrum.asymmetry > ROUNDING).then(|| {
        "It is not symmetric. An SVM sees only its symmetric part, and landmarks all of it.".into()
    })
}

fn on_definiteness(Diagnosis { spectrum, next, .. }: &Diagnosis) -> Option<String> {
    let rival = match next.landmarks {
        None => " Here an SVM's stationary point did better all the same.",
        Some(_) => "",
    };
    let percent = 100.0 * spectrum.negative_mass;
    let share = if percent < 0.1 { "under 0.1".into() } else { format!("{percent:.1}") };
    spectrum.witness.is_some().then(|| format!(
        "It is indefinite, with {share}% of its spectrum negative, so use landmarks, whose fit is convex for any similarity.{rival}"
    ))
}

fn on_error(diagnosis: &Diagnosis) -> Option<String> {
    let Diagnosis { metric, estimated_error, interval, guessing_error, curve, .. } = diagnosis;
    if interval[1] >= *guessing_error {
        return Some("It does not clearly beat a constant guess.".into());
    }
    let has_units = matches!(metric, Metric::Rmse | Metric::Mae);
    let (slack, in_words) = if has_units { (0.01 * estimated_error, "1%") } else { (0.01, "0.01") };
    let enough =
        curve.points.iter().find(|point| !point.exact && point.error <= estimated_error + slack)?;
    Some(format!("{} landmarks come within {in_words} of its estimated error.", enough.landmarks))
}

/// Of the values in [−1, 1] between different rows: the median of each row's largest in size, and of
/// each row's smallest.
fn extremes(subject: &Subject, is_psd: bool) -> (f64, f64) {
    let (square, _) = subject.square.bounded(is_psd);
    let median = |start: f64, keep: fn(f64, f64) -> f64| {
        let others =
            |row: usize| square.row(row).iter().enumerate().filter(move |entry| entry.0 != row);
        let mut all: Vec<f64> = (0..square.len)
            .map(|row| others(row).map(|entry| *entry.1).fold(start, keep))
            .collect();
        *all.select_nth_unstable_by(square.len / 2, f64::total_cmp).1
    };
    (median(0.0, |most, value| most.max(value.abs())), median(1.0, f64::min))
}
