//! What to do about a diagnosis, in plain words.

use super::Diagnosis;
use super::sample::Subject;
use super::scales::looks_unscaled;
use crate::Input;
use crate::select::Metric;

/// Below this, most rows' nearest neighbours count for nothing; and values that all lie this close
/// to their largest are hardly different.
const NEGLIGIBLE: f64 = 0.02;

pub fn give(diagnosis: &Diagnosis, subject: &Subject) -> Vec<String> {
    let Diagnosis { kernel, spectrum, interval, guessing_error, curve, next, .. } = diagnosis;
    let mut advice = Vec::new();
    if kernel.input() == Input::Numbers
        && !kernel.needs_raw_values()
        && !subject.is_scaled
        && subject.examples.as_ref().is_some_and(looks_unscaled)
    {
        advice.push(
            "The features are unscaled: a few wide ones decide every similarity. Standardise them."
                .into(),
        );
    }
    let (nearest, farthest) = extremes(subject, spectrum.is_psd);
    let has_gamma = kernel.to_string().contains("gamma=");
    if nearest < NEGLIGIBLE {
        let cure = if has_gamma {
            "Its gamma is too large: lower it."
        } else {
            "Use one that lets more rows be alike."
        };
        advice.push(format!(
            "The matrix is nearly the identity: each row is like nothing but itself. {cure}"
        ));
    } else if farthest > 1.0 - NEGLIGIBLE {
        let cure =
            if has_gamma { "Its gamma is too small: raise it." } else { "Centre the features." };
        advice
            .push(format!("The matrix is nearly constant: every row is like every other. {cure}"));
    }
    if spectrum.asymmetry > 1e-6 {
        advice.push(
            "It is not symmetric. An SVM sees only its symmetric part, and landmarks all of it."
                .into(),
        );
    }
    if spectrum.witness.is_some() {
        let rival = if next.landmarks.is_none() {
            " Here an SVM's stationary point did better all the same."
        } else {
            ""
        };
        let percent = 100.0 * spectrum.negative_mass;
        let share = if percent < 0.1 { "under 0.1".into() } else { format!("{percent:.1}") };
        advice.push(format!(
            "It is indefinite, with {share}% of its spectrum negative, so use landmarks, whose fit is convex for any similarity.{rival}"
        ));
    }
    let has_units = matches!(diagnosis.metric, Metric::Rmse | Metric::Mae);
    let (slack, in_words) =
        if has_units { (0.01 * diagnosis.estimated_error, "1%") } else { (0.01, "0.01") };
    if interval[1] >= *guessing_error {
        advice.push("It does not clearly beat a constant guess.".into());
    } else if let Some(enough) = curve
        .points
        .iter()
        .find(|point| !point.exact && point.error <= diagnosis.estimated_error + slack)
    {
        advice.push(format!(
            "{} landmarks come within {in_words} of its estimated error.",
            enough.landmarks
        ));
    }
    advice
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
