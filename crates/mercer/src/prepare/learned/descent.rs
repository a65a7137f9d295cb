//! Adam (Kingma and Ba, 2015) on the leave-one-out loss of batches, plus the prior.

use std::time::{Duration, Instant};

use mercer_kernels::Job;

use super::batches::Batches;
use super::design::Design;
use super::goal::Goal;
use super::objective::Objective;
use super::parameters::Parameters;
use super::softmax::Softmax;
use crate::Result;

/// How much of the earlier gradients, and of their squares, each step remembers.
const MEMORY: [f64; 2] = [0.8, 0.95];

/// A step's time grows with the cube of this.
const BATCH: usize = 512;
/// With more rows than this, random batches miss the finer structure.
const FEW_BATCHES: usize = 6 * BATCH;
/// The mixing matrix has many entries, and moves at this share of the rate.
const MIXING_RATE: f64 = 0.2;

#[derive(Clone, Copy)]
pub struct Schedule {
    pub steps: usize,
    rate: f64,
    /// Whether every other batch is a neighbourhood.
    looks_closely: bool,
    /// The descent hurries, if it must, to end within this time.
    time: Option<Duration>,
}

impl Schedule {
    /// A descent that is `alone` takes longer, as no mean over several will steady it.
    pub fn new(rows: usize, alone: bool, time: Option<Duration>) -> Self {
        let looks_closely = rows > FEW_BATCHES;
        let (steps, rate) = match (alone, looks_closely) {
            (false, false) => (30, 0.18),
            (true, true) => (160, 0.1),
            _ => (60, 0.1),
        };
        Self { steps, rate, looks_closely, time }
    }
}

/// Improves the `parameters` on some rows. It counts each step in the job's progress, and gives
/// their number.
pub fn descend(
    (design, goal): (&Design, &Goal),
    rows: &[u32],
    parameters: &mut Parameters,
    schedule: Schedule,
    seed: u64,
    job: &Job<'_>,
) -> Result<usize> {
    let started = Instant::now();
    let mut batches = Batches::new(rows, goal, BATCH, seed);
    let mut softmaxes = [(); 2].map(|()| Softmax::new(goal.outputs()));
    let mut moments = vec![[0.0; 2]; parameters.values.len()];
    let mixing = parameters.smooth.as_ref().map_or(0..0, |smooth| smooth.mixing.clone());
    for step in 0..schedule.steps {
        let by_clock = schedule.time.map_or(0.0, |time| started.elapsed().div_duration_f64(time));
        let left = 1.0 - by_clock.max(step as f64 / schedule.steps as f64);
        if left <= 0.0 || job.is_out_of_time() {
            return Ok(step);
        }
        job.progress().solved += 1;
        let is_close = schedule.looks_closely && step % 2 == 1;
        let batch = match is_close {
            true => batches.neighbourhood(design, &parameters.weights(&parameters.sharp, design)),
            false => batches.random(),
        };
        let batches_in_all = rows.len() as f64 / batch.len() as f64;
        let (objective, softmax) =
            (Objective::new(design, goal, batch), &mut softmaxes[usize::from(is_close)]);
        let Some((_, gradient)) = objective.evaluate(parameters, softmax, job)? else {
            parameters.values[Parameters::RIDGE] += 1.0;
            continue;
        };
        // The rate falls to nothing over the second half.
        let rate = schedule.rate * (2.0 * left).min(1.0);
        let filled = MEMORY.map(|memory| 1.0 - memory.powi(step as i32 + 1));
        for (at, [mean, square]) in moments.iter_mut().enumerate() {
            let value = &mut parameters.values[at];
            let slope = batches_in_all * gradient[at] + parameters.precisions[at] * *value;
            *mean += (1.0 - MEMORY[0]) * (slope - *mean);
            *square += (1.0 - MEMORY[1]) * (slope * slope - *square);
            let rate = if mixing.contains(&at) { MIXING_RATE * rate } else { rate };
            *value -= rate * (*mean / filled[0]) / ((*square / filled[1]).sqrt() + 1e-6);
        }
        parameters.keep_in_bounds();
    }
    Ok(schedule.steps)
}
