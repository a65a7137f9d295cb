//! Ridge's leave-one-out loss on a batch, and its gradient.
//!
//! With P = (K + Λ)⁻¹, α = Py and d = diag P, the left-out residuals are e = α/d. If q is the loss's
//! derivative by e, and v = P(q/d), then its derivative by K is P diag(qe/d) P − (vαᵀ + αvᵀ)/2, summed
//! over the outputs.

use mercer_kernels::Job;
use mercer_simd::STRIP_WIDTH;

use super::design::Design;
use super::goal::Goal;
use super::parameters::Parameters;
use super::sharp::Sharp;
use super::smooth::Smooth;
use super::softmax::Softmax;
use crate::Result;
use crate::linalg::{BlockedCholesky, View, symmetric_inner_products};

/// A row that only pads the batch has the noise of one with this weight.
const LEAST_WEIGHT: f64 = 1e-9;

pub struct Objective<'o> {
    design: &'o Design,
    goal: &'o Goal,
    /// They fill whole strips.
    rows: Vec<u32>,
    weights: Vec<f64>,
}

impl<'o> Objective<'o> {
    pub fn new(design: &'o Design, goal: &'o Goal, mut rows: Vec<u32>) -> Self {
        let mut weights: Vec<f64> = rows.iter().map(|&row| goal.weights[row as usize]).collect();
        rows.resize(rows.len().next_multiple_of(STRIP_WIDTH), rows[0]);
        weights.resize(rows.len(), 0.0);
        Self { design, goal, rows, weights }
    }

    /// The loss and its gradient; `None` if the ridge is too small for single precision.
    pub fn evaluate(
        &self,
        parameters: &Parameters,
        softmax: &mut Softmax,
        job: &Job<'_>,
    ) -> Result<Option<(f64, Vec<f64>)>> {
        let (design, rows) = (self.design, &self.rows[..]);
        let batch = &design.located.select(rows);
        let sharp_weights = parameters.weights(&parameters.sharp, design);
        let sharp = Sharp::new(design, &sharp_weights, batch, job)?;
        let mut square = sharp.values.clone();

        let smooth_weights =
            parameters.smooth.as_ref().map(|part| (part, parameters.weights(&part.scales, design)));
        let mut smooth = None;
        if let Some((part, weights)) = &smooth_weights {
            let term = Smooth::new(design, weights, &parameters.mixing(part), batch, job)?;
            let share = parameters.values[part.share].exp();
            add_scaled(&mut square, share, &term.values);
            smooth = Some((part, weights, share, term));
        }

        let mut texts = Vec::new();
        for (matrix, share) in design.texts.iter().zip(parameters.text_shares()) {
            let block = matrix.block(rows, rows, job)?;
            let values: Vec<f32> = block.iter().map(|&value| value as f32).collect();
            add_scaled(&mut square, share, &values);
            texts.push((share, values));
        }

        let noises =
            self.weights.iter().map(|weight| parameters.ridge() / weight.max(LEAST_WEIGHT));
        let diagonal = square.iter_mut().step_by(rows.len() + 1);
        diagonal.zip(noises.clone()).for_each(|(own, noise)| *own += noise as f32);
        let Some((loss, by_value)) = self.leave_one_out(square, softmax, job)? else {
            return Ok(None);
        };

        let mut gradient = vec![0.0; parameters.values.len()];
        let diagonal = by_value.iter().step_by(rows.len() + 1).zip(noises);
        gradient[Parameters::RIDGE] =
            diagonal.map(|(&slope, noise)| f64::from(slope) * noise).sum();
        let by_weight = sharp.pull_back(&by_value, job)?;
        parameters.sharp.pull_back(design, &sharp_weights, &by_weight, &mut gradient);
        if let Some((part, weights, share, term)) = smooth {
            gradient[part.share] = share * inner(&by_value, &term.values);
            let slopes = term.pull_back(&by_value, share, job)?;
            part.scales.pull_back(design, weights, &slopes.by_weight, &mut gradient);
            part.mixing.clone().zip(slopes.by_mixing).for_each(|(at, x)| gradient[at] = x.into());
        }
        for (at, (share, values)) in parameters.texts.clone().zip(texts) {
            gradient[at] = share * inner(&by_value, &values);
        }
        Ok(gradient.iter().all(|slope| slope.is_finite()).then_some((loss, gradient)))
    }

    /// The loss, and its derivative by each entry of K + Λ.
    fn leave_one_out(
        &self,
        square: Vec<f32>,
        softmax: &mut Softmax,
        job: &Job<'_>,
    ) -> Result<Option<(f64, Vec<f32>)>> {
        let len = self.rows.len();
        let Some(factor) = BlockedCholesky::new(square, len, job)? else { return Ok(None) };
        let inverse = factor.inverse(job)?;
        let diagonal = |at: usize| f64::from(inverse[at % len * (len + 1)]);
        let solve = |values: &mut dyn Iterator<Item = f64>| {
            let mut solved: Vec<f32> = values.map(|value| value as f32).collect();
            factor.solve(&mut solved, job).map(|()| solved)
        };
        let alpha = solve(&mut self.goal.targets(&self.rows).into_iter())?;
        let residuals: Vec<f64> =
            alpha.iter().enumerate().map(|(at, &alpha)| f64::from(alpha) / diagonal(at)).collect();
        let mut slopes = residuals.clone();
        let loss = self.goal.loss(&self.rows, &self.weights, &mut slopes, softmax);
        slopes.iter_mut().enumerate().for_each(|(at, slope)| *slope /= diagonal(at));
        let v = solve(&mut slopes.iter().copied())?;
        let mut middle = vec![0.0; len];
        for (at, (slope, residual)) in slopes.iter().zip(&residuals).enumerate() {
            middle[at % len] += (slope * residual) as f32;
        }
        // Both terms are one product: [P diag(qe/d), −v/2, −α/2] [P, α, v]ᵀ.
        let width = len + 2 * self.goal.outputs();
        let (mut left, mut right) =
            (Vec::with_capacity(len * width), Vec::with_capacity(len * width));
        for (row, line) in inverse.chunks(len).enumerate() {
            let (alpha, v) = (alpha[row..].iter().step_by(len), v[row..].iter().step_by(len));
            left.extend(line.iter().zip(&middle).map(|(value, factor)| value * factor));
            left.extend(v.clone().chain(alpha.clone()).map(|value| -0.5 * value));
            right.extend_from_slice(line);
            right.extend(alpha.chain(v));
        }
        let by_value =
            symmetric_inner_products(View::new(&left, width), View::new(&right, width), job)?;
        Ok(Some((loss, by_value)))
    }
}

fn add_scaled(totals: &mut [f32], factor: f64, values: &[f32]) {
    totals.iter_mut().zip(values).for_each(|(total, value)| *total += factor as f32 * value);
}

/// Of two matrices whose rows fill whole strips.
fn inner(a: &[f32], b: &[f32]) -> f64 {
    let mut sums = [0.0; STRIP_WIDTH];
    for (a, b) in a.as_chunks::<STRIP_WIDTH>().0.iter().zip(b.as_chunks::<STRIP_WIDTH>().0) {
        (0..STRIP_WIDTH).for_each(|lane| sums[lane] += f64::from(a[lane] * b[lane]));
    }
    sums.iter().sum()
}
