//! Samples that were stored in different precisions. Left so, 0.2 in float32 would lie above 0.2 in
//! float64, and a condition between the two would tell any copies apart.

use mercer_io::Precision;
use mercer_kernels::examples::Series;

/// One sample's numbers and then the other's, all in float32 if either seems to have been.
pub fn joined(samples: [&[f64]; 2]) -> Vec<f64> {
    let mut all = samples.concat();
    if samples.into_iter().any(were_singles) {
        all.iter_mut().for_each(|value| *value = rounded(*value));
    }
    all
}

/// The same for their lists.
pub fn joined_lists([first, second]: [&Series; 2]) -> Series {
    let all = joined([first.values(), second.values()]);
    let mut rest = &all[..];
    let cells = first.cells().chain(second.cells());
    cells.filter_map(|(own, shape)| Some((rest.split_off(..own.len())?, shape))).collect()
}

/// Whole numbers show nothing, since they are the same in both.
fn were_singles(values: &[f64]) -> bool {
    let mut present = values.iter().filter(|value| !value.is_nan());
    present.clone().all(|&value| Precision::Single.round(value) == value)
        && present.any(|value| value.fract() != 0.0)
}

/// What is past float32's range stays as it is.
fn rounded(value: f64) -> f64 {
    let single = Precision::Single.round(value);
    if single.is_normal() { single } else { value }
}
