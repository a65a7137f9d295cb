//! Block Jacobi: the preconditioner for a kernel so narrow that nothing in it is smooth.
//!
//! M is K + Λ within blocks of neighbours. With M = L Lᵀ, each block keeps L⁻¹ in `f32`, so applying M⁻¹
//! takes two products and no substitution. Held-out rows come last in their blocks, and the other rows'
//! L⁻¹ is the leading part of the same one.

use mercer_kernels::Job;
use mercer_simd::STRIP_WIDTH;

use super::preconditioner::by_block;
use super::{Extent, System};
use crate::linalg::{BlockedCholesky, Strip};
use crate::{Error, Result};

/// Smaller values count as this, which keeps their products clear of subnormal numbers.
const LEAST_VALUE: f64 = 1e-9;
/// What is added to a block's diagonal, in turn, until it has a factor in `f32`.
const LIFTS: [f64; 3] = [0.0, 1e-3, 1.0];

pub struct Jacobi(Vec<Block>);

struct Block {
    extent: Extent,
    /// The columns of L⁻¹, each strip from its diagonal down. Rows of the identity fill the last strip.
    strips: Vec<Strip<f32>>,
}

impl Jacobi {
    /// The system's rows come block by block, and its kernel's values are between 0 and 1.
    pub fn new(system: System<'_>, extents: &[Extent], job: &Job<'_>) -> Result<Self> {
        job.map(extents, |&extent| Block::new(system.block(extent), extent, &job.serial()))
            .map(Self)
    }

    /// Multiplies each vector by M⁻¹. One that holds rows out is 0 on them, and stays so.
    pub fn apply(&self, vectors: &mut [Vec<f64>], hold_out: &[bool], job: &Job<'_>) -> Result<()> {
        let lengths = self.0.iter().map(|block| block.extent.rows);
        let parts = by_block(vectors.iter_mut().map(Vec::as_mut_slice), lengths);
        job.map(self.0.iter().zip(parts), |(block, parts)| {
            for (part, &holds_out) in parts.into_iter().zip(hold_out) {
                let Extent { rows, kept, .. } = block.extent;
                block.apply(&mut part[..if holds_out { kept } else { rows }], job);
            }
            Ok(())
        })
        .map(drop)
    }
}

impl Block {
    fn new(system: System<'_>, extent: Extent, job: &Job<'_>) -> Result<Self> {
        let values = system.square(job)?;
        let len = extent.rows.next_multiple_of(STRIP_WIDTH);
        for lift in LIFTS {
            let mut square = vec![0f32; len * len];
            square.iter_mut().step_by(len + 1).for_each(|own| *own = 1.0);
            let rows = square.chunks_mut(len).zip(values.chunks(extent.rows));
            for (at, (row, values)) in rows.enumerate() {
                row.iter_mut()
                    .zip(&values[..at])
                    .for_each(|(out, x)| *out = x.max(LEAST_VALUE) as f32);
                row[at] = (values[at] + lift) as f32;
            }
            if let Some(factor) = BlockedCholesky::new(square, len, job)? {
                let firsts = (0..len).step_by(STRIP_WIDTH);
                let strips = firsts.map(|first| factor.inverse_columns(first, job));
                return Ok(Self { extent, strips: strips.collect::<Result<_>>()? });
            }
        }
        Err(Error::Overflow)
    }

    /// Multiplies a vector of the block's first rows by the inverse of their M.
    fn apply(&self, vector: &mut [f64], job: &Job<'_>) {
        let len = self.strips.len() * STRIP_WIDTH;
        let (mut whitened, mut terms) = (vec![0f32; len], vec![0f32; len]);
        for (strip, part) in self.strips.iter().zip(vector.chunks(STRIP_WIDTH)) {
            let mut weights = [0.0; STRIP_WIDTH];
            weights.iter_mut().zip(part).for_each(|(weight, &value)| *weight = value as f32);
            job.level.inner_products(strip.lines(), &weights, &mut terms);
            let below = &mut whitened[len - strip.lines().len()..];
            below.iter_mut().zip(&terms).for_each(|(sum, term)| *sum += term);
        }
        whitened.truncate(vector.len());
        for (strip, part) in self.strips.iter().zip(vector.chunks_mut(STRIP_WIDTH)) {
            let terms = whitened[len - strip.lines().len()..].iter().zip(strip.lines());
            let mut totals = [0.0; STRIP_WIDTH];
            job.level.add_weighted(terms.map(|(&weight, line)| (weight, &line[..])), &mut totals);
            part.copy_from_slice(&totals[..part.len()]);
        }
    }
}
