//! Probabilities from scores: a softmax with one slope, and an offset for each output.
//!
//! With a single output, the first of two classes has the logit 0.

/// A weak prior about 0, which keeps the fit finite on scores that separate the classes.
const PRECISION: f64 = 0.02;
/// Scores that say nothing yet must still be pulled the right way.
const LEAST_SLOPE: f64 = 0.1;
const MOST_STEPS: usize = 12;
/// A step that would gain less than this is not worth its cost.
const NEGLIGIBLE_GAIN: f64 = 1e-4;

#[derive(Clone)]
pub struct Softmax {
    slope: f64,
    offsets: Vec<f64>,
}

pub struct Fit {
    /// The cross-entropy, and the prior's penalty.
    pub loss: f64,
    /// Its derivatives, laid out as the scores are.
    pub by_score: Vec<f64>,
}

impl Softmax {
    pub fn new(outputs: usize) -> Self {
        Self { slope: 1.0, offsets: vec![0.0; outputs] }
    }

    /// Improves itself by damped Newton steps. The `scores` come output by output.
    pub fn fit(&mut self, scores: &[f64], classes: &[u32], weights: &[f64]) -> Fit {
        let mut here = self.expand(scores, classes, weights);
        for _ in 0..MOST_STEPS {
            let (step, gain) = here.newton_step();
            if gain < NEGLIGIBLE_GAIN {
                break;
            }
            let trial = |halvings| {
                let length = 0.5f64.powi(halvings);
                let offsets = self.offsets.iter().zip(&step.offsets);
                let moved = Self {
                    slope: (self.slope + length * step.slope).max(LEAST_SLOPE),
                    offsets: offsets.map(|(offset, step)| offset + length * step).collect(),
                };
                let there = moved.expand(scores, classes, weights);
                (there.fit.loss < here.fit.loss).then_some((moved, there))
            };
            let Some(better) = (0..8).find_map(trial) else { break };
            (*self, here) = better;
        }
        here.fit
    }

    fn expand(&self, scores: &[f64], classes: &[u32], weights: &[f64]) -> Expansion {
        let (len, outputs) = (classes.len(), self.offsets.len());
        let all = std::iter::once(&self.slope).chain(&self.offsets);
        let loss = PRECISION / 2.0 * all.map(|value| value * value).sum::<f64>();
        let of_offset = |offset| [PRECISION * offset, PRECISION, 0.0];
        let mut sum = Expansion {
            fit: Fit { loss, by_score: vec![0.0; scores.len()] },
            of_slope: [PRECISION * self.slope, PRECISION],
            of_offsets: self.offsets.iter().map(of_offset).collect(),
        };
        let (mut shares, first_class) = (vec![0.0; outputs], usize::from(outputs == 1));
        for (row, (&class, &weight)) in classes.iter().zip(weights).enumerate() {
            let score = |output: usize| scores[output * len + row];
            let logit = |output: usize| self.slope * score(output) + self.offsets[output];
            let unlisted = if outputs == 1 { 0.0 } else { f64::NEG_INFINITY };
            let top = (0..outputs).map(logit).fold(unlisted, f64::max);
            (0..outputs).for_each(|output| shares[output] = (logit(output) - top).exp());
            let total = (unlisted - top).exp() + shares.iter().sum::<f64>();
            let own = (class as usize).checked_sub(first_class);
            sum.fit.loss += weight * (top + total.ln() - own.map_or(0.0, logit));
            let mean =
                (0..outputs).map(|output| shares[output] * score(output)).sum::<f64>() / total;
            for (output, [gradient, curvature, cross]) in sum.of_offsets.iter_mut().enumerate() {
                let probability = shares[output] / total;
                let error = weight * (probability - f64::from(own == Some(output)));
                let leaning = weight * probability * (score(output) - mean);
                sum.fit.by_score[output * len + row] = self.slope * error;
                sum.of_slope[0] += error * score(output);
                sum.of_slope[1] += leaning * score(output);
                *gradient += error;
                *curvature += weight * probability * (1.0 - probability);
                *cross += leaning;
            }
        }
        sum
    }
}

/// The loss and its derivatives at one softmax. Those by two different offsets are left out.
struct Expansion {
    fit: Fit,
    /// The first and the second.
    of_slope: [f64; 2],
    /// The first, the second, and that by the offset and the slope.
    of_offsets: Vec<[f64; 3]>,
}

impl Expansion {
    /// With the gain that it promises.
    fn newton_step(&self) -> (Softmax, f64) {
        let [mut gradient, mut curvature] = self.of_slope;
        for &[own_gradient, own_curvature, cross] in &self.of_offsets {
            gradient -= cross * own_gradient / own_curvature;
            curvature -= cross * cross / own_curvature;
        }
        let slope = -gradient / curvature.max(0.1 * self.of_slope[1]);
        let offset =
            |&[gradient, curvature, cross]: &[f64; 3]| -(gradient + cross * slope) / curvature;
        let offsets: Vec<f64> = self.of_offsets.iter().map(offset).collect();
        let along = offsets.iter().zip(&self.of_offsets).map(|(step, terms)| step * terms[0]);
        let gain = -(slope * self.of_slope[0] + along.sum::<f64>()) / 2.0;
        (Softmax { slope, offsets }, gain)
    }
}
