//! The `gamma` of a distance: 1 ÷ the median of the distances that are not zero, in a sample of the
//! rows that depends only on their numbers.

use serde::{Deserialize, Serialize};

use crate::evaluate::targets::Targets;
use crate::evaluate::{Evaluator, Lookup, sequence};
use crate::expression::Base;
use crate::{Error, Examples, Job, Result, lottery};

const SAMPLE: usize = 128;
const SMALLEST_SAMPLE: usize = 8;

/// The sample so far.
#[derive(Default, Serialize, Deserialize)]
pub struct Median {
    /// (lot, weight, row)
    rows: Vec<(u64, f64, Examples<'static>)>,
    /// For a precomputed matrix, whose rows are not copied: (distance, weight).
    distances: Vec<(f64, f64)>,
}

impl Median {
    pub fn add(
        &mut self,
        base: Base,
        (examples, first_row): (&Examples<'_>, usize),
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
            let rows: Vec<u32> = drawn.iter().map(|entry| entry.1 as u32).collect();
            let weights: Vec<f64> = drawn.iter().map(|entry| weight(entry.1)).collect();
            let columns = rows.iter().map(|row| first_row as u32 + row).collect();
            let lookup = Lookup::new(columns, examples);
            self.distances.extend(pairs(&lookup, (examples, &rows), &weights, job)?);
            return Ok(());
        }
        for (lot, row) in drawn {
            self.rows.push((lot, weight(row), examples.copy(&[row as u32])?));
        }
        self.drop_late();
        Ok(())
    }

    pub fn merge(&mut self, other: Self) {
        self.rows.extend(other.rows);
        self.distances.extend(other.distances);
        self.drop_late();
    }

    fn drop_late(&mut self) {
        self.rows.sort_by_key(|entry| entry.0);
        self.rows.truncate(SAMPLE);
    }

    pub fn gamma(mut self, base: Base, job: &Job<'_>) -> Result<f64> {
        if !self.rows.is_empty() {
            let sample =
                Examples::join(&self.rows.iter().map(|entry| &entry.2).collect::<Vec<_>>())?;
            let weights: Vec<f64> = self.rows.iter().map(|entry| entry.1).collect();
            let distance = sequence::bind(base, &sample, job)?;
            // Long sequences must leave most of a time limit to the fit.
            let mut count = sample.len();
            while count > SMALLEST_SAMPLE
                && job.lacks_time_for(2.0 * distance.profile().work(count, count))
            {
                count /= 2;
            }
            let rows: Vec<u32> = (0..count as u32).collect();
            self.distances = pairs(&*distance, (&sample, &rows), &weights, job)?;
        }
        match median(self.distances).unwrap_or(1.0).recip() {
            gamma if gamma.is_normal() => Ok(gamma),
            _ => Err(Error::Overflow),
        }
    }
}

/// The (distance, weight) of each pair of the `rows`, which are also the evaluator's sources.
fn pairs(
    distance: &dyn Evaluator,
    (examples, rows): (&Examples<'_>, &[u32]),
    weights: &[f64],
    job: &Job<'_>,
) -> Result<Vec<(f64, f64)>> {
    const BAND: usize = 16;
    let heaviest = weights.iter().copied().fold(0.0, f64::max);
    let bands = job.map((0..rows.len()).step_by(BAND).rev(), |first| {
        let band = &rows[first..rows.len().min(first + BAND)];
        let sources: Vec<u32> = (0..(first + band.len()) as u32).collect();
        let block = Targets::block(distance, &sources, (examples, band), job)?;
        let placed = block.into_iter().enumerate();
        let placed = placed.map(|(at, value)| (at / band.len(), first + at % band.len(), value));
        let apart = placed.filter(|&(a, b, value)| a < b && value > 0.0);
        let weighed = |(a, b, value)| (value, (weights[a] / heaviest) * (weights[b] / heaviest));
        Ok(apart.map(|pair: (usize, usize, f64)| weighed(pair)).collect::<Vec<_>>())
    })?;
    Ok(bands.concat())
}

fn median(mut values: Vec<(f64, f64)>) -> Option<f64> {
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let half = values.iter().map(|entry| entry.1).sum::<f64>() / 2.0;
    let reach = |share: f64| {
        let mut below = 0.0;
        let found = values.iter().find(|entry| {
            below += entry.1;
            below >= share * half
        });
        found.map(|entry| entry.0)
    };
    // The two differ when the weight divides evenly between them.
    Some(reach(1.0 - 1e-9)? / 2.0 + reach(1.0 + 1e-9)? / 2.0)
}
