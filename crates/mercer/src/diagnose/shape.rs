//! What a sample of rows looks like, which suggests the kernels to try and the scaling.

use mercer_kernels::examples::{Cells, Series};

use crate::{Column, Examples, Kernel, Warning, WarningKind};

const SAMPLE: usize = 2000;
/// Rows of numbers may be series if they are at least this long.
pub const SHORTEST_SERIES: usize = 20;
/// They are taken to be if neighbouring values are this correlated.
const SERIES_CORRELATION: f64 = 0.8;
/// Lists of one length are series if values up to this far apart are this correlated, either way.
const LONGEST_LAG: usize = 4;
const LIST_CORRELATION: f64 = 0.4;
/// If this share of some lists have one length, the others may be vectors that are damaged.
const NEARLY_ALL: f64 = 0.9;
/// Unscaled numbers pass this size, and their widest column has this many times the spread of the one at
/// the lower quartile.
const LARGE: f64 = 2.0;
const UNEVEN: f64 = 10.0;

/// Enough rows to judge by, evenly spaced.
pub fn spread_over(examples: &Examples<'_>) -> Vec<usize> {
    let count = examples.len().min(SAMPLE);
    (0..count).map(|at| at * examples.len() / count).collect()
}

/// Whether the rows are numbers, all 0 or 1.
pub fn are_bits(sample: &Examples<'_>) -> bool {
    let Ok(rows) = sample.vectors() else { return false };
    (0..rows.len())
        .all(|row| rows.row(row).sum_nonzero(|value| (value * (value - 1.0)).abs()) == 0.0)
}

/// A normalised local alignment that suits these strings, if they are DNA or proteins.
pub fn alignment_for(sample: &Examples<'_>) -> Option<String> {
    let text = sample.as_strings().ok()?.values();
    let bases = text.bytes().filter(|letter| b"ACGTUacgtu".contains(letter)).count();
    let alignment = if bases * 10 > text.len() * 9 {
        "normalize(smith_waterman(match=2, mismatch=-3, open=5, extend=2))"
    } else {
        "normalize(smith_waterman)"
    };
    alignment.parse::<Kernel>().ok()?.check(sample).ok()?;
    Some(alignment.into())
}

/// Whether a column's lists are vectors, such as embeddings, rather than series: they have one
/// length, and their order shows no sign of mattering.
pub fn holds_vectors(column: &Column) -> bool {
    let Cells::Series(lists) = column.cells() else { return column.is_given_as_vectors() };
    let mut lengths = lengths(lists);
    let Some(length) = lengths.next() else { return false };
    lists.could_be_vectors()
        && lengths.all(|other| other == length)
        && (length < SHORTEST_SERIES || !follow_neighbours(lists))
}

/// Those of the lists that are not empty.
fn lengths(lists: &Series) -> impl Iterator<Item = usize> {
    lists.iter().map(<[f64]>::len).filter(|&length| length > 0)
}

fn follow_neighbours(lists: &Series) -> bool {
    let mut products = [0.0; LONGEST_LAG + 1];
    for list in lists.iter().step_by(lists.len().div_ceil(SAMPLE)) {
        let mean = list.iter().sum::<f64>() / list.len() as f64;
        for (lag, sum) in products.iter_mut().enumerate() {
            let pairs = list.iter().zip(list.iter().skip(lag));
            *sum += pairs.map(|(a, b)| (a - mean) * (b - mean)).sum::<f64>();
        }
    }
    let is_correlated = |product: &f64| product.abs() > LIST_CORRELATION * products[0];
    products[1..].iter().any(is_correlated)
}

/// The median length of the lists that are not empty, and the share of them that have it.
fn usual_length(lists: &Series) -> Option<(usize, f64)> {
    let mut lengths = Vec::from_iter(lengths(lists));
    lengths.sort_unstable();
    let usual = *lengths.get(lengths.len() / 2)?;
    let count = lengths.iter().filter(|&&length| length == usual).count();
    Some((usual, count as f64 / lengths.len() as f64))
}

/// For lists that would be vectors, if a few did not have another length.
pub fn warning_of_odd_length(examples: &Examples<'_>) -> Option<Warning> {
    let table = examples.as_table()?;
    table.names().iter().zip(table.columns()).find_map(|(name, column)| {
        let Cells::Series(lists) = column.cells() else { return None };
        let (usual, share) = usual_length(lists)?;
        let mut lengths = lists.iter().map(<[f64]>::len).enumerate();
        let (row, odd) = lengths.find(|&(_, length)| length > 0 && length != usual)?;
        let message = format!(
            "column {name:?} is taken for series, since row {row} (counted from 0) has {odd} values \
             where most have {usual}; if it holds vectors, correct that row"
        );
        (lists.could_be_vectors() && share >= NEARLY_ALL && !follow_neighbours(lists))
            .then_some(Warning { kind: WarningKind::Outliers, message })
    })
}

/// Whether the rows are numbers that change smoothly from each column to the next.
pub fn looks_like_series(sample: &Examples<'_>) -> bool {
    let (width, rows) = (sample.width(), sample.vectors());
    let Some(rows) = rows.ok().filter(|rows| rows.width() == width && width >= SHORTEST_SERIES)
    else {
        return false;
    };
    // Runs of zeros are smooth too.
    if rows.values_per_row() < 0.9 * width as f64 {
        return false;
    }
    let (mut steps, mut deviations) = (0.0, 0.0);
    for row in (0..rows.len()).map(|row| rows.row(row)) {
        let values: Vec<f64> = (0..width as u32).map(|column| row.get(column)).collect();
        let mean = values.iter().sum::<f64>() / width as f64;
        steps += values.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum::<f64>();
        deviations += values.iter().map(|value| (value - mean).powi(2)).sum::<f64>();
    }
    1.0 - steps / (2.0 * deviations) > SERIES_CORRELATION
}

/// Whether rows of numbers run far outside [−1, 1], with some columns many times as wide as most.
pub fn looks_unscaled(examples: &Examples<'_>) -> bool {
    let Ok(vectors) = examples.vectors() else { return false };
    let is_sparse = vectors.values_per_row() * 10.0 < vectors.width() as f64;
    if is_sparse || vectors.is_empty() {
        return false;
    }
    let rows = vectors.sample(SAMPLE);
    let count = rows.len() as f64;
    let mut sums = vec![[0.0; 2]; vectors.width()];
    let mut largest = 0f64;
    for row in rows {
        row.for_each_nonzero(|column, value| {
            let [sum, squares] = &mut sums[column as usize];
            *sum += value;
            *squares += value * value;
            largest = largest.max(value.abs());
        });
    }
    let spread = |[sum, squares]: &[f64; 2]| (squares / count - (sum / count).powi(2)).sqrt();
    let mut spreads: Vec<f64> = sums.iter().map(spread).filter(|spread| *spread > 0.0).collect();
    spreads.sort_unstable_by(f64::total_cmp);
    let Some(&widest) = spreads.last() else { return false };
    largest > LARGE && widest > UNEVEN * spreads[(spreads.len() - 1) / 4]
}
