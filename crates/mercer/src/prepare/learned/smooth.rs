//! The smooth term, (1 + r) e⁻ʳ of the distance r between mixed rows, on a batch.
//!
//! This is the Matérn kernel with ν = 3/2. The mixed rows are Y = Z M, where Z is a second set of warped
//! rows and M is a full matrix, so the term can follow directions that no one column has.

use std::f32::consts::LOG2_E;

use mercer_kernels::Job;
use mercer_simd::STRIP_WIDTH;

use super::design::Design;
use super::located::{Located, Warp, spans};
use super::sharp::FARTHEST;
use crate::Result;
use crate::linalg::{View, inner_products, symmetric_inner_products};

pub struct Smooth<'b> {
    design: &'b Design,
    batch: &'b Located,
    warps: Vec<Warp<'b>>,
    mixing: Vec<f32>,
    /// Z and Y, centred, dimension by dimension.
    warped: Vec<f32>,
    mixed: Vec<f32>,
    /// e⁻ʳ
    decays: Vec<f32>,
    pub values: Vec<f32>,
}

/// The loss's derivatives.
pub struct Slopes {
    pub by_weight: Vec<f64>,
    pub by_mixing: Vec<f32>,
}

impl<'b> Smooth<'b> {
    /// The batch fills whole strips.
    pub fn new(
        design: &'b Design,
        weights: &'b [f64],
        mixing: &[f64],
        batch: &'b Located,
        job: &Job<'_>,
    ) -> Result<Self> {
        let (len, width) = (batch.rows(), design.mixed.len());
        let warps = Warp::all(&design.fields, weights);
        let mut warped = Vec::with_capacity(width * len);
        for &(field, place) in &design.mixed {
            let entries = batch.0[field].iter().map(|&position| warps[field].entry(position));
            let line = entries.map(|(own, x)| if own == place { x } else { 0.0 });
            let mean = line.clone().sum::<f64>() / len as f64;
            warped.extend(line.map(|value| (value - mean) as f32));
        }
        let mixing: Vec<f32> = mixing.iter().map(|&value| value as f32).collect();
        let (by_row, by_output) =
            (View::new(&warped, len).transposed(), View::new(&mixing, width).transposed());
        let by_row = inner_products(View::new(&by_row, width), View::new(&by_output, width), job)?;
        let by_row = View::new(&by_row, width);
        let mut values = symmetric_inner_products(by_row, by_row, job)?;
        let squares: Vec<f32> = values.iter().step_by(len + 1).copied().collect();
        let mut decays = vec![0.0; len * len];
        let bands = values.chunks_mut(STRIP_WIDTH * len).zip(decays.chunks_mut(STRIP_WIDTH * len));
        job.map(bands.zip(squares.chunks(STRIP_WIDTH)), |((values, decays), own_squares)| {
            let rows = values.chunks_mut(len).zip(decays.chunks_mut(len));
            for ((values, decays), &own) in rows.zip(own_squares) {
                job.level.vectorize(
                    #[inline(always)]
                    || {
                        for ((value, decay), square) in
                            values.iter_mut().zip(&mut *decays).zip(&squares)
                        {
                            let squared = own + square - 2.0 * *value;
                            *value = squared.clamp(0.0, FARTHEST * FARTHEST).sqrt();
                            *decay = -LOG2_E * *value;
                        }
                    },
                );
                job.level.decay(decays);
                values.iter_mut().zip(&*decays).for_each(|(r, decay)| *r = (1.0 + *r) * decay);
            }
            Ok(())
        })?;
        let mixed = by_row.transposed();
        Ok(Self { design, batch, warps, mixing, warped, mixed, decays, values })
    }

    /// From the derivative by each value of the whole kernel, in which this term has a `share`.
    pub fn pull_back(mut self, by_value: &[f32], share: f64, job: &Job<'_>) -> Result<Slopes> {
        let (len, width) = (self.batch.rows(), self.design.mixed.len());
        // The derivative by row i of Y is Σⱼ pullᵢⱼ (Yⱼ − Yᵢ), so the diagonal takes minus its row's sum.
        let (mut pulls, factor) = (std::mem::take(&mut self.decays), 2.0 * share as f32);
        let mut sums = vec![0.0; len];
        for (pulls, slopes) in pulls.chunks_mut(len).zip(by_value.chunks(len)) {
            for ((pull, slope), sum) in pulls.iter_mut().zip(slopes).zip(&mut sums) {
                *pull *= factor * slope;
                *sum += *pull;
            }
        }
        pulls.iter_mut().step_by(len + 1).zip(sums).for_each(|(own, sum)| *own -= sum);
        let by_mixed = inner_products(View::new(&self.mixed, len), View::new(&pulls, len), job)?;
        let by_mixed = View::new(&by_mixed, len);
        let by_mixing = inner_products(View::new(&self.warped, len), by_mixed, job)?;
        let by_row = by_mixed.transposed();
        let by_warped =
            inner_products(View::new(&self.mixing, width), View::new(&by_row, width), job)?;

        let spans: Vec<_> = spans(&self.design.fields).map(|entry| entry.1).collect();
        let mut by_weight = vec![0.0; self.design.start.len()];
        let mut lines = by_warped.chunks(len);
        for dimensions in self.design.mixed.chunk_by(|a, b| a.0 == b.0) {
            let field = dimensions[0].0;
            let (warp, positions) = (&self.warps[field], &self.batch.0[field]);
            let lines: Vec<&[f32]> = lines.by_ref().take(dimensions.len()).collect();
            let slopes = positions.iter().enumerate().filter_map(|(at, &position)| {
                let line = dimensions.binary_search(&(field, warp.entry(position).0)).ok()?;
                Some((position, lines[line][at]))
            });
            warp.pull_back(slopes, &mut by_weight[spans[field].clone()]);
        }
        Ok(Slopes { by_weight, by_mixing })
    }
}
