//! What a two-sample test found.

use super::discrepancy::Discrepancy;
use super::pool::{Drawn, Member};
use crate::Kernel;

/// With fewer permutations, the given split is often the most alike by chance.
const ENOUGH_TO_DOUBT: usize = 500;
/// A column alone must reach the level divided by this, so that it adds few false alarms.
const COLUMN_STRICTNESS: f64 = 5.0;

/// The result of a [`TwoSampleTest`](super::TwoSampleTest).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// The unbiased MMD². If the samples are alike it is near 0, and may be below.
    pub statistic: f64,
    /// (1 + the random splits whose statistic is at least as large) ÷ (1 + `permutations`).
    pub p_value: f64,
    /// The number of random splits.
    pub permutations: usize,
    /// With every parameter filled in.
    pub kernel: Kernel,
    /// The first and the second.
    pub samples: [Sample; 2],
    /// Each column that varies, the clearest difference first.
    pub columns: Vec<ColumnDifference>,
    /// Each column that was not compared, and why.
    pub left_out: Vec<(String, String)>,
    /// What may make the result misleading.
    pub warnings: Vec<String>,
}

/// One sample's part in a test.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sample {
    /// What messages call it.
    pub name: String,
    /// The number of rows that it has.
    pub size: usize,
    /// Those that were tested, in ascending order: all of them, unless it has too many.
    pub rows: Vec<usize>,
    /// For each of those, its mean similarity to the first sample's other rows, less that to the
    /// second's. It is highest where the first has more rows than the second, and lowest where it has
    /// fewer.
    pub witness: Vec<f64>,
}

/// How one column differs between the samples.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ColumnDifference {
    /// Columns with no names are `column0`, `column1` and so on.
    pub name: String,
    /// What tells the samples apart best, such as `above 40`, `is "Dream"` or `missing`.
    pub condition: String,
    /// The share of each sample's tested rows that meet the condition.
    pub shares: [f64; 2],
    /// It allows for all the columns and conditions that were tried.
    pub p_value: f64,
    /// Its place, in rows of plain numbers.
    #[doc(hidden)]
    pub feature: Option<u32>,
}

/// What a test shows, at some level of significance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The samples differ.
    Differ,
    /// Whole rows show no difference, but some column does, at a fifth of the level.
    ColumnsDiffer,
    /// No difference was found.
    NoDifference,
    /// No difference could have been found, with so few rows or permutations.
    Inconclusive,
}

impl ColumnDifference {
    /// The size of the difference, from 0 to 1: the gap between the two shares.
    pub fn effect(&self) -> f64 {
        (self.shares[0] - self.shares[1]).abs()
    }
}

impl Comparison {
    pub(super) fn new(
        kernel: Kernel,
        discrepancy: &Discrepancy,
        drawn: &Drawn<'_, '_>,
        members: &[Member],
    ) -> Self {
        let sample = |side: usize| {
            let all = members.iter().zip(&discrepancy.witness);
            let own = all.filter(|(member, _)| member.side == side);
            let mut own = Vec::from_iter(own.map(|(member, &value)| (member.row as usize, value)));
            own.sort_unstable_by_key(|entry| entry.0);
            let (rows, witness) = own.into_iter().unzip();
            let (name, size) = (drawn.names[side].clone(), drawn.samples[side].len());
            Sample { name, size, rows, witness }
        };
        let &Discrepancy { statistic, permutations, above, tied, .. } = discrepancy;
        Self {
            statistic,
            p_value: (1 + above + tied) as f64 / (1 + permutations) as f64,
            permutations,
            warnings: Vec::from_iter(doubt(&kernel, discrepancy).map(String::from)),
            kernel,
            samples: [sample(0), sample(1)],
            columns: Vec::new(),
            left_out: Vec::new(),
        }
    }

    /// At a level such as 0.05. Samples of one distribution get [`Verdict::Differ`] at most that often,
    /// and [`Verdict::ColumnsDiffer`] at most a fifth as often.
    pub fn verdict(&self, level: f64) -> Verdict {
        if self.p_value <= level {
            Verdict::Differ
        } else if self.columns.iter().any(|column| column.p_value <= level / COLUMN_STRICTNESS) {
            Verdict::ColumnsDiffer
        } else if self.least_p_value() > level {
            Verdict::Inconclusive
        } else {
            Verdict::NoDifference
        }
    }

    /// That of samples which have nothing in common.
    fn least_p_value(&self) -> f64 {
        let [m, n] = self.samples.each_ref().map(|sample| sample.rows.len());
        let of_one_split: f64 = (1..=m).map(|at| at as f64 / (n + at) as f64).product();
        // Samples of one size can also change places.
        let of_alike_splits = if m == n { 2.0 * of_one_split } else { of_one_split };
        of_alike_splits.max(1.0 / (1 + self.permutations) as f64)
    }
}

fn doubt(kernel: &Kernel, discrepancy: &Discrepancy) -> Option<&'static str> {
    match discrepancy.permutations {
        count if count < ENOUGH_TO_DOUBT => None,
        count if count < 2 * discrepancy.tied => Some(
            "most splits of the rows give the same statistic: either the rows are nearly all alike, \
             or the kernel cannot tell them apart, as when gamma is far too large or small",
        ),
        count if count == discrepancy.above && !kernel.is_psd() => Some(
            "the samples are more alike than any random split: either they share rows, or the \
             similarity hides differences, as a distance given in its place would",
        ),
        _ => None,
    }
}
