//! The sharp term, exp(−‖u − u′‖₁) of the warped rows u, on a batch.
//!
//! A category is compared by its level, so its cost does not grow with the number of levels.

use std::f32::consts::LOG2_E;

use mercer_kernels::Job;
use mercer_simd::STRIP_WIDTH;

use super::design::Design;
use super::located::{Located, Warp, spans};
use crate::Result;

/// Larger distances count as this, which keeps products of values clear of subnormal numbers.
pub const FARTHEST: f32 = 20.0;

type Lanes = [f32; STRIP_WIDTH];

/// One field of the batch's rows.
struct Entries {
    values: Vec<f32>,
    /// For a category.
    levels: Option<Vec<f32>>,
}

pub struct Sharp<'b> {
    design: &'b Design,
    batch: &'b Located,
    warps: Vec<Warp<'b>>,
    entries: Vec<Entries>,
    pub values: Vec<f32>,
}

#[inline(always)]
fn lanes(values: &[f32], first: usize) -> Lanes {
    values[first..][..STRIP_WIDTH].try_into().expect("the slice is a strip wide")
}

impl<'b> Sharp<'b> {
    /// The batch fills whole strips.
    pub fn new(
        design: &'b Design,
        weights: &'b [f64],
        batch: &'b Located,
        job: &Job<'_>,
    ) -> Result<Self> {
        let (len, warps) = (batch.rows(), Warp::all(&design.fields, weights));
        let gather = |(warp, positions): (&Warp<'_>, &Vec<f64>)| {
            let positions = positions.iter().copied();
            Entries {
                values: positions.clone().map(|position| warp.entry(position).1 as f32).collect(),
                levels: matches!(warp, Warp::Levels(_))
                    .then(|| positions.map(|position| position as f32).collect()),
            }
        };
        let entries: Vec<Entries> = warps.iter().zip(&batch.0).map(gather).collect();
        let mut values = vec![0.0; len * len];
        job.map(values.chunks_mut(STRIP_WIDTH * len).enumerate(), |(band, out)| {
            job.level.vectorize(
                #[inline(always)]
                || {
                    for (row, out) in (band * STRIP_WIDTH..).zip(out.chunks_mut(len)) {
                        exponents(&entries, row, out);
                    }
                },
            );
            job.level.decay(out);
            Ok(())
        })?;
        Ok(Self { design, batch, warps, entries, values })
    }

    /// The loss's derivative by each piece's weight, from that by each of the kernel's values.
    pub fn pull_back(&self, by_value: &[f32], job: &Job<'_>) -> Result<Vec<f64>> {
        let len = self.batch.rows();
        let strips = job.map((0..len).step_by(STRIP_WIDTH), |first| {
            Ok(job.level.vectorize(
                #[inline(always)]
                || {
                    let mut by_distance = Vec::with_capacity(len);
                    for (slopes, values) in by_value.chunks(len).zip(self.values.chunks(len)) {
                        let (mut line, values) = (lanes(slopes, first), lanes(values, first));
                        // A distance stands twice in the symmetric matrix.
                        (0..STRIP_WIDTH).for_each(|lane| line[lane] *= -2.0 * values[lane]);
                        by_distance.push(line);
                    }
                    let mut by_entry = Vec::with_capacity(self.entries.len());
                    for entries in &self.entries {
                        by_entry.push(slopes(entries, first, &by_distance));
                    }
                    by_entry
                },
            ))
        })?;
        let mut by_weight = vec![0.0; self.design.start.len()];
        for (at, (_, span)) in spans(&self.design.fields).enumerate() {
            let positions = self.batch.0[at].iter().copied();
            let slopes = strips.iter().flat_map(|strip| strip[at]);
            self.warps[at].pull_back(positions.zip(slopes), &mut by_weight[span]);
        }
        Ok(by_weight)
    }
}

/// The base-2 logarithms of one row's values.
#[inline(always)]
fn exponents(fields: &[Entries], row: usize, out: &mut [f32]) {
    for Entries { values, levels } in fields {
        let own = values[row];
        match levels {
            None => out.iter_mut().zip(values).for_each(|(sum, value)| *sum += (value - own).abs()),
            Some(levels) => {
                let own_level = levels[row];
                for (sum, (value, &level)) in out.iter_mut().zip(values.iter().zip(levels)) {
                    *sum += if level == own_level { 0.0 } else { value + own };
                }
            }
        }
    }
    for sum in out {
        *sum = -LOG2_E * if *sum < FARTHEST { *sum } else { FARTHEST };
    }
}

/// The derivatives by a field's entries in a strip of rows, from those by the rows' distances to all.
#[inline(always)]
fn slopes(entries: &Entries, first: usize, by_distance: &[Lanes]) -> Lanes {
    let mut sums = [0.0; STRIP_WIDTH];
    match &entries.levels {
        None => {
            let own = lanes(&entries.values, first);
            for (line, &other) in by_distance.iter().zip(&entries.values) {
                for lane in 0..STRIP_WIDTH {
                    let away = (own[lane] - other).to_bits() & (1 << 31);
                    let signed = f32::from_bits(line[lane].to_bits() ^ away);
                    sums[lane] += if own[lane] == other { 0.0 } else { signed };
                }
            }
        }
        Some(levels) => {
            let own = lanes(levels, first);
            for (line, &other) in by_distance.iter().zip(levels) {
                for lane in 0..STRIP_WIDTH {
                    sums[lane] += if own[lane] == other { 0.0 } else { line[lane] };
                }
            }
        }
    }
    sums
}
