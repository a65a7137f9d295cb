//! One pass: what it is asked, and the sums over rows that answer.

use mercer_kernels::Job;
use mercer_simd::Level;
use serde::{Deserialize, Serialize};

use super::curvature::Curvature;
use super::loss::Response;
use super::matrix::LANES;
use super::{BLOCK_ROWS, Function, Linear, Matrix, Shape, Strip};
use crate::Result;
use crate::linalg::add_scaled;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub function: Function,
    pub at: Linear,
    pub shape: Shape,
    /// How far a corner is rounded off.
    pub width: f64,
    /// The share of the rows to take the Hessian from; 0 for none.
    pub sample: f64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Totals {
    pub loss: f64,
    pub gap: f64,
    /// The loss's first and second derivatives by the intercept.
    pub slope: f64,
    pub curvature: f64,
    /// The number of rows that have any curvature.
    pub curved: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Sums {
    pub totals: Totals,
    /// The loss's derivative by each coefficient.
    pub gradient: Vec<f64>,
    pub hessian: Option<Curvature>,
}

/// The part of a pass that one block of rows gives.
struct Block {
    totals: Vec<Totals>,
    gradients: Vec<[f64; LANES]>,
    /// The rows that are in any function's sample.
    sampled_rows: Vec<f64>,
    samples: Vec<Sample>,
}

/// A row's term in the Hessian of one request.
struct Sample {
    request: usize,
    /// Where its values begin among the sampled rows.
    start: usize,
    curvature: f64,
}

impl Totals {
    fn add(&mut self, other: Self) {
        self.loss += other.loss;
        self.gap += other.gap;
        self.slope += other.slope;
        self.curvature += other.curvature;
        self.curved += other.curved;
    }
}

impl Sums {
    /// Adds those of other rows.
    pub fn merge(&mut self, other: Self) {
        self.totals.add(other.totals);
        add_scaled(&mut self.gradient, 1.0, &other.gradient);
        if let (Some(hessian), Some(other)) = (&mut self.hessian, &other.hessian) {
            hessian.add_square(1.0, other);
        }
    }
}

impl Block {
    fn add(&mut self, requests: &[Request], strip: &Strip<'_>, level: Level) {
        let lanes = strip.lanes();
        let scores = strip.scores(requests.iter().map(|request| &request.at), level);
        let mut slopes = vec![0.0; scores.len()];
        for (lane, row) in strip.rows.iter().enumerate() {
            let (start, samples) = (self.sampled_rows.len(), self.samples.len());
            for (number, request) in requests.iter().enumerate() {
                let Request { function, shape, width, sample, .. } = *request;
                if !function.sees(row) {
                    continue;
                }
                let at = number * lanes + lane;
                let Response { loss, slope, curvature, gap } =
                    function.respond(shape, width, row, scores[at]);
                let curved = f64::from(curvature > 0.0);
                self.totals[number].add(Totals { loss, gap, slope, curvature, curved });
                slopes[at] = slope;
                if row.is_among(sample) && curvature > 0.0 {
                    let curvature = curvature / sample;
                    self.samples.push(Sample { request: number, start, curvature });
                }
            }
            if self.samples.len() > samples {
                self.sampled_rows.extend(strip.row(lane));
            }
        }
        strip.add_transposed(&slopes, &mut self.gradients, level);
    }
}

/// Answers every request. A Hessian is that of the rows less `centre`.
pub fn sums(
    requests: &[Request],
    centre: &[f64],
    matrix: &mut impl Matrix,
    job: &Job<'_>,
) -> Result<Vec<Sums>> {
    let columns = centre.len();
    let empty = |request: &Request| Sums {
        totals: Totals::default(),
        gradient: vec![0.0; columns],
        hessian: (request.sample > 0.0).then(|| Curvature::new(columns)),
    };
    let mut all: Vec<Sums> = requests.iter().map(empty).collect();
    let start = || Block {
        totals: vec![Totals::default(); requests.len()],
        gradients: vec![[0.0; LANES]; requests.len() * columns],
        sampled_rows: Vec::new(),
        samples: Vec::new(),
    };
    let merge = |block: Block| {
        let parts = block.totals.into_iter().zip(block.gradients.chunks(columns));
        for (sums, (totals, gradient)) in all.iter_mut().zip(parts) {
            sums.totals.add(totals);
            for (total, lanes) in sums.gradient.iter_mut().zip(gradient) {
                *total += lanes.iter().sum::<f64>();
            }
        }
        block.samples.into_iter().try_for_each(|Sample { request, start, curvature }| {
            let hessian = all[request].hessian.as_mut().expect("a sample was asked for");
            hessian.add(&block.sampled_rows[start..][..columns], centre, curvature, job)
        })
    };
    let sample = requests.iter().map(|request| request.sample).fold(0.0, f64::max);
    matrix.pass(
        columns * (LANES * requests.len() + (sample * BLOCK_ROWS as f64) as usize),
        |block, strip| block.get_or_insert_with(start).add(requests, strip, job.level),
        merge,
        job,
    )?;
    all.iter_mut().flat_map(|sums| &mut sums.hessian).try_for_each(|square| square.flush(job))?;
    Ok(all)
}
