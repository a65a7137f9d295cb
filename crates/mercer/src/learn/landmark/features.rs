//! Each mapping as a change of basis from the similarities.
//!
//! All are centred. With a free intercept that changes no optimum, but it keeps digits.

use mercer_kernels::Job;
use serde::{Deserialize, Serialize};

use super::Mapping;
use super::passes::{Pass, Passes};
use crate::features::{Drawn, SpanFactor};
use crate::linalg::View;
use crate::questions::{Question, Topic};
use crate::solver::streamed::{Basis, Matrix, Strip};
use crate::{Error, Result, Warning};

/// A similarity whose spread is below this share of its mean is constant but for rounding.
const CONSTANT: f64 = 1e-12;

/// `gram` holds the similarities among the landmarks, and `cost` is the sum of the rows' costs.
pub fn basis(
    mapping: Mapping,
    drawn: &Drawn,
    gram: &[f64],
    cost: f64,
    matrix: &mut Passes<'_>,
    job: &Job<'_>,
) -> Result<(Basis, Vec<Warning>)> {
    let count = drawn.len();
    let mean = |row: &[f64]| row[0] + row.iter().map(|x| x - row[0]).sum::<f64>() / count as f64;
    let centre: Vec<f64> = gram.chunks(count).map(mean).collect();
    if mapping == Mapping::Raw {
        return Ok((standardised(centre, matrix, job)?, Vec::new()));
    }
    let factor = SpanFactor::new(gram.to_vec(), count, job)?;
    // Below this, the penalty on a direction outweighs what the rows could gain from it.
    let warnings = factor.warnings(drawn, count as f64 / cost);
    let (rank, dimensions) = (factor.rank(), count.div_ceil(2));
    if mapping == Mapping::Span || rank <= dimensions {
        return Ok((Basis::mixed(centre, &factor.matrix), warnings));
    }
    let projected = factor.projected(dimensions, false, job)?;
    let features = View::new(&projected, dimensions).transposed();
    Ok((Basis::mixed(centre, &features), warnings))
}

/// Gives each similarity mean 0 and variance 1 over the weighted rows. `guess` is near the means.
fn standardised(guess: Vec<f64>, matrix: &mut Passes<'_>, job: &Job<'_>) -> Result<Basis> {
    let (cost, columns) = matrix.ask(&Moments { guess: guess.clone() }, job)?;
    if !columns.iter().all(|sums| sums[1].is_finite()) {
        return Err(Error::Overflow);
    }
    let standardise = |([sum, squares], guess): ([f64; 2], &f64)| {
        let (shift, mean_square) = (sum / cost, squares / cost);
        let (mean, variance) = (guess + shift, mean_square - shift * shift);
        let floor = (CONSTANT * mean_square).max((CONSTANT * mean).powi(2)).max(1e-200);
        (mean, if variance > floor { variance.sqrt().recip() } else { 0.0 })
    };
    let (centre, scales) = columns.into_iter().zip(&guess).map(standardise).unzip();
    Ok(Basis::scaled(centre, scales))
}

/// Asks for the total cost, and for each column the sums of its offsets from the guess and of their
/// squares.
#[derive(Serialize, Deserialize)]
pub struct Moments {
    guess: Vec<f64>,
}

impl Question for Moments {
    const TOPIC: Topic = Topic::Moments;
    type Answer = (f64, Vec<[f64; 2]>);

    fn merge((cost, columns): &mut Self::Answer, part: Self::Answer) -> Result<()> {
        *cost += part.0;
        columns.iter_mut().zip(part.1).for_each(|(all, [a, b])| *all = [all[0] + a, all[1] + b]);
        Ok(())
    }
}

impl Pass for Moments {
    fn answer(&self, matrix: &mut impl Matrix, job: &Job<'_>) -> Result<Self::Answer> {
        let empty = || (0.0, vec![[0.0; 2]; self.guess.len()]);
        let add = |sum: &mut Option<Self::Answer>, strip: &Strip<'_>| {
            let (cost, columns) = sum.get_or_insert_with(empty);
            *cost += strip.rows.iter().map(|row| row.cost).sum::<f64>();
            for ((sums, values), guess) in
                columns.iter_mut().zip(strip.values.chunks(strip.lanes())).zip(&self.guess)
            {
                let terms = strip.rows.iter().zip(values).map(|(row, x)| (row.cost, x - guess));
                *sums = terms.fold(*sums, |[a, b], (cost, x)| [a + cost * x, b + cost * x * x]);
            }
        };
        let mut all = empty();
        matrix.pass(2 * self.guess.len(), add, |part| Self::merge(&mut all, part), job)?;
        Ok(all)
    }
}
