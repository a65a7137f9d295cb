//! How one quantity goes with another: its mean over runs of rows.

use crate::select::mean_with_interval;
use crate::sorting::SortByRank;

const MOST_BINS: usize = 10;
/// With fewer rows, a bin's mean is mostly noise.
const FEWEST_ROWS: usize = 15;

/// Rows that are close in x.
#[derive(Clone, Copy, Debug)]
pub struct Bin {
    /// Their mean.
    pub x: f64,
    /// Their mean.
    pub y: f64,
    /// A 95% interval for `y`.
    pub interval: [f64; 2],
    /// How many they are.
    pub rows: usize,
}

impl Bin {
    /// If the points `are_outcomes`, each y is 0 or 1.
    pub(super) fn of(points: &[(f64, f64)], are_outcomes: bool) -> Self {
        let (x, y): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
        let (y, interval) = mean_with_interval(&y, are_outcomes);
        Self { x: x.iter().sum::<f64>() / x.len() as f64, y, interval, rows: points.len() }
    }
}

/// Bins of about as many points each, in ascending x. Ties share a bin, so the order of the points
/// cannot make a trend.
pub fn bins(mut points: Vec<(f64, f64)>, are_outcomes: bool) -> Vec<Bin> {
    points.sort_by_rank(|entry| entry.0);
    let size = points.len().div_ceil((points.len() / FEWEST_ROWS).clamp(1, MOST_BINS));
    let (mut rest, mut bins) = (&points[..], Vec::new());
    while let Some(last) = rest.get(size.saturating_sub(1)).or(rest.last()) {
        let end = rest.partition_point(|point| point.0 <= last.0).max(1);
        let leaves_few = 2 * (rest.len() - end) < size;
        let (bin, later) = rest.split_at(if leaves_few { rest.len() } else { end });
        bins.push(Bin::of(bin, are_outcomes));
        rest = later;
    }
    bins
}
