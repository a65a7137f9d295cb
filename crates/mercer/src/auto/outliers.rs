//! Finding labels that lie far outside the rest.

use mercer_io::Shortest;

use crate::labels::Target;
use crate::{Labels, Warning, WarningKind};

/// At most this share of the labels, at each end, can be strays.
const MOST_STRAYS: f64 = 0.05;
/// The gap before them is this many times the range of the rest.
const GAP: f64 = 10.0;
/// A long tail passes the central 98% of the labels by this many times their range.
const LONG_TAIL: f64 = 3.0;

/// The range of the other labels, if a few lie beyond a wide gap, as codes for a missing value do.
pub fn range_without_strays(labels: &[f64]) -> Option<[f64; 2]> {
    let sorted = sorted(labels);
    let (last, tail) = (sorted.len() - 1, (MOST_STRAYS * sorted.len() as f64) as usize);
    let (mut low, mut high) = (tail, last - tail);
    if sorted[low] == sorted[high] {
        return None;
    }
    loop {
        let reach = GAP * (sorted[high] - sorted[low]);
        if low > 0 && sorted[low] - sorted[low - 1] <= reach {
            low -= 1;
        } else if high < last && sorted[high + 1] - sorted[high] <= reach {
            high += 1;
        } else {
            return (low > 0 || high < last).then_some([sorted[low], sorted[high]]);
        }
    }
}

/// The range of the central 98%, if there is a long tail beyond it.
pub fn range_without_long_tails(labels: &[f64]) -> Option<[f64; 2]> {
    let sorted = sorted(labels);
    let (last, tail) = (sorted.len() - 1, sorted.len() / 100);
    let (low, high) = (sorted[tail], sorted[last - tail]);
    let overhang = (low - sorted[0]).max(sorted[last] - high);
    (low < high && overhang > LONG_TAIL * (high - low)).then_some([low, high])
}

/// The labels with their strays drawn in to the others, if those at each end are one value, as a code is.
/// Strays that differ may well be real, and worth learning.
pub fn without_codes(labels: &Labels) -> Option<Labels> {
    let Target::Values(values) = &labels.target else { return None };
    let [low, high] = range_without_strays(values)?;
    let sorted = sorted(values);
    let ends = [sorted[0], sorted[sorted.len() - 1]];
    if !values.iter().all(|value| (low..=high).contains(value) || ends.contains(value)) {
        return None;
    }
    let mut clipped = labels.clone();
    clipped.target = Target::Values(values.iter().map(|label| label.clamp(low, high)).collect());
    Some(clipped)
}

pub fn warning_of_strays(labels: &Labels, were_clipped: bool) -> Option<Warning> {
    let Target::Values(values) = &labels.target else { return None };
    let [low, high] = range_without_strays(values)?;
    let strays = Vec::from_iter(values.iter().filter(|value| !(low..=high).contains(value)));
    let fate = if were_clipped { "were clipped to that range" } else { "dominate the estimate" };
    let [low, high, first] =
        [low, high, *strays[0]].map(|x| Shortest(format!("{x:.6e}").parse().unwrap_or(x)));
    let message = format!(
        "the labels lie from {low} to {high}, but for {} far outside, such as {first}; those {fate}, so \
         leave their rows out if they are mistakes or stand for a missing value",
        strays.len(),
    );
    Some(Warning { kind: WarningKind::Outliers, message })
}

fn sorted(labels: &[f64]) -> Vec<f64> {
    let mut sorted = labels.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}
