//! Telling whether features need scaling.

use crate::Examples;

const SAMPLE: usize = 2000;

/// Whether rows of numbers run far outside [−1, 1], with some columns many times as wide as most.
pub fn looks_unscaled(examples: &Examples<'_>) -> bool {
    let Some(vectors) =
        examples.vectors().ok().filter(|rows| rows.values_per_row() * 10.0 >= rows.width() as f64)
    else {
        return false;
    };
    let (rows, mut sums, mut largest) =
        (vectors.sample(SAMPLE), vec![[0.0; 2]; vectors.width()], 0f64);
    let count = rows.len() as f64;
    for row in rows {
        row.for_each_nonzero(|column, value| {
            let [sum, squares] = &mut sums[column as usize];
            (*sum, *squares, largest) =
                (*sum + value, *squares + value * value, largest.max(value.abs()));
        });
    }
    let spread = |[sum, squares]: &[f64; 2]| (squares / count - (sum / count).powi(2)).sqrt();
    let mut spreads: Vec<f64> = sums.iter().map(spread).filter(|spread| *spread > 0.0).collect();
    spreads.sort_unstable_by(f64::total_cmp);
    largest > 2.0
        && spreads.last().is_some_and(|widest| *widest > 10.0 * spreads[(spreads.len() - 1) / 4])
}
