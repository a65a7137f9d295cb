//! Rows that count by their weights.

/// The rows that have weight, in ascending order.
pub fn rows(weights: &[f64]) -> Vec<u32> {
    (0..weights.len() as u32).filter(|&row| weights[row as usize] > 0.0).collect()
}

/// Measured from one of them, equal values have exactly their own mean.
pub fn mean(values: &[f64], weights: &[f64]) -> f64 {
    values[0] + mean_of(values, weights, |value| value - values[0])
}

/// No square overflows or vanishes on the way.
pub fn mean_and_deviation(values: &[f64], weights: &[f64]) -> (f64, f64) {
    let mean = mean(values, weights);
    let farthest =
        values.iter().fold(f64::MIN_POSITIVE, |most, value| most.max((value - mean).abs()));
    let variance = mean_of(values, weights, |value| ((value - mean) / farthest).powi(2));
    (mean, farthest * variance.sqrt())
}

fn mean_of(values: &[f64], weights: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let total: f64 = weights.iter().sum();
    values.iter().zip(weights).map(|(&value, weight)| term(value) * (weight / total)).sum()
}
