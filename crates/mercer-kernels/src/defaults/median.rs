//! The `gamma` of a distance: 1 ÷ the median of the distances that are not zero, in a sample of the
//! rows that depends only on their numbers.

use serde::{Deserialize, Serialize};

use super::in_range;
use crate::evaluate::targets::Targets;
use crate::evaluate::{Evaluator, Lookup, sequence};
use crate::expression::Base;
use crate::{Examples, Job, Result, lottery};

const SAMPLE: usize = 128;
const SMALLEST_SAMPLE: usize = 8;

/// The sample so far.
#[derive(Default, Serialize, Deserialize)]
pub struct Median {
    rows: Vec<Drawn>,
    /// For a precomputed matrix, whose rows are not copied.
    pairs: Vec<Pair>,
}

/// The rows with the lowest lots are the sample.
#[derive(Serialize, Deserialize)]
struct Drawn {
    lot: u64,
    weight: f64,
    row: Examples<'static>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Pair {
    distance: f64,
    weight: f64,
}

impl Median {
    /// The `examples` are the rows from `first_row` on.
    pub fn add(
        &mut self,
        base: Base,
        examples: &Examples<'_>,
        first_row: usize,
        weight: &dyn Fn(usize) -> f64,
        job: &Job<'_>,
    ) -> Result<()> {
        let is_matrix = matches!(base, Base::PrecomputedDistance { .. });
        let rows = (0..examples.len()).filter(|&row| weight(row) > 0.0);
        let rows = rows.filter(|row| !is_matrix || first_row + row < examples.width());
        let mut drawn: Vec<_> = rows.map(|row| (lottery::lot(0, first_row + row), row)).collect();
        if drawn.len() > SAMPLE {
            drawn.select_nth_unstable(SAMPLE);
            drawn.truncate(SAMPLE);
        }
        if is_matrix {
            let rows: Vec<u32> = drawn.iter().map(|&(_, row)| row as u32).collect();
            let weights: Vec<f64> = drawn.iter().map(|&(_, row)| weight(row)).collect();
            let columns = rows.iter().map(|row| first_row as u32 + row).collect();
            let lookup = Lookup::new(columns, examples);
            self.pairs.extend(pairs(&lookup, examples, &rows, &weights, job)?);
            return Ok(());
        }
        for (lot, row) in drawn {
            self.rows.push(Drawn { lot, weight: weight(row), row: examples.copy(&[row as u32])? });
        }
        self.keep_lowest_lots();
        Ok(())
    }

    pub fn merge(&mut self, other: Self) {
        self.rows.extend(other.rows);
        self.pairs.extend(other.pairs);
        self.keep_lowest_lots();
    }

    fn keep_lowest_lots(&mut self) {
        self.rows.sort_by_key(|drawn| drawn.lot);
        self.rows.truncate(SAMPLE);
    }

    pub fn gamma(mut self, base: Base, job: &Job<'_>) -> Result<f64> {
        if !self.rows.is_empty() {
            let sample = Examples::join(&Vec::from_iter(self.rows.iter().map(|drawn| &drawn.row)))?;
            let weights: Vec<f64> = self.rows.iter().map(|drawn| drawn.weight).collect();
            let distance = sequence::bind(base, &sample, job)?;
            // Long sequences must leave most of a time limit to the fit.
            let mut count = sample.len();
            while count > SMALLEST_SAMPLE
                && job.lacks_time_for(2.0 * distance.profile().work(count, count))
            {
                count /= 2;
            }
            let rows: Vec<u32> = (0..count as u32).collect();
            self.pairs = pairs(&*distance, &sample, &rows, &weights, job)?;
        }
        in_range(median(self.pairs).unwrap_or(1.0).recip())
    }
}

/// Those of the `rows` that lie apart. The rows are also the evaluator's sources, in this order.
fn pairs(
    evaluator: &dyn Evaluator,
    examples: &Examples<'_>,
    rows: &[u32],
    weights: &[f64],
    job: &Job<'_>,
) -> Result<Vec<Pair>> {
    const BAND: usize = 16;
    let heaviest = weights.iter().copied().fold(0.0, f64::max);
    let bands = job.map((0..rows.len()).step_by(BAND).rev(), |first| {
        let band = &rows[first..rows.len().min(first + BAND)];
        let sources: Vec<u32> = (0..(first + band.len()) as u32).collect();
        let block: Vec<f64> = Targets::block(evaluator, &sources, examples, band, job)?;
        let mut pairs = Vec::new();
        for (source, distances) in block.chunks(band.len()).enumerate() {
            for (target, &distance) in (first..).zip(distances) {
                if source < target && distance > 0.0 {
                    let weight = (weights[source] / heaviest) * (weights[target] / heaviest);
                    pairs.push(Pair { distance, weight });
                }
            }
        }
        Ok(pairs)
    })?;
    Ok(bands.concat())
}

fn median(mut pairs: Vec<Pair>) -> Option<f64> {
    pairs.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    let half = pairs.iter().map(|pair| pair.weight).sum::<f64>() / 2.0;
    let reach = |share: f64| {
        let mut below = 0.0;
        let found = pairs.iter().find(|pair| {
            below += pair.weight;
            below >= share * half
        });
        found.map(|pair| pair.distance)
    };
    // The two differ when the weight divides evenly between them.
    Some(reach(1.0 - 1e-9)? / 2.0 + reach(1.0 + 1e-9)? / 2.0)
}
