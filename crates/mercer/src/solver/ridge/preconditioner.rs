//! An approximation M of K + Λ that is quick to invert.
//!
//! M = FᵀF + B. The few rows of F, from randomly pivoted Cholesky, carry what is smooth in the kernel.
//! B is the rest of K + Λ within blocks of neighbouring rows, which carries what is narrow. With
//! B = L Lᵀ and W = F L⁻ᵀ, Woodbury's identity gives M⁻¹ = L⁻ᵀ (I − Wᵀ C⁻¹ W) L⁻¹, where the small
//! capacitance C is I + W Wᵀ.
//!
//! Held-out rows come last in their blocks. The M of the other rows then has the leading part of the
//! same L and W, and only a capacitance of its own.

use std::ops::Range;

use mercer_kernels::{Job, Lease};

use super::{Extent, System};
use crate::Result;
use crate::linalg::{
    Among, BlockedCholesky, Cholesky, PivotedCholesky, View, add_scaled, dot,
    symmetric_inner_products,
};

/// With a rank of this share of the rows, building M costs about as much as a few products with K.
const ROWS_PER_RANK: usize = 24;
const LEAST_RANK: usize = 8;
const MOST_RANK: usize = 1024;
/// The most for F and for a block if the kernel is narrow: its products are cheap, and little is smooth.
const NARROW_RANK: usize = 32;
const NARROW_BLOCK: usize = 384;
/// B's diagonal is raised by this share of K's, since the identity cancels if B is nearly singular.
const LIFT: f64 = 1e-9;

/// How large M is, and its part of the memory budget.
pub struct Size {
    /// That of F.
    pub rank: usize,
    /// The most rows in a block.
    pub block: usize,
    pub bytes: usize,
    _lease: Lease,
}

impl Size {
    /// It follows from the whole budget, so that fits beside this one do not change its result.
    pub fn new(rows: usize, is_narrow: bool, job: &Job<'_>) -> Self {
        // Each row has a column of W, and half a block's row of L.
        let bytes_per_rank = 3 * size_of::<f64>() * rows / 2;
        let rank = (rows / ROWS_PER_RANK).min(job.memory() / bytes_per_rank);
        let rank = rank.clamp(LEAST_RANK, MOST_RANK);
        let (lease, bytes) = (job.lease(), rank * bytes_per_rank);
        lease.take_up_to(bytes, 1);
        let block = if is_narrow { rank.min(NARROW_BLOCK) } else { rank };
        let rank = if is_narrow { rank.min(NARROW_RANK) } else { rank };
        Self { rank, block, bytes, _lease: lease }
    }
}

struct Block {
    extent: Extent,
    /// Its part of L.
    lower: Cholesky,
}

/// Something of all the rows, and the same of those that are not held out.
type Both<T> = [T; 2];

pub struct Preconditioner {
    len: usize,
    blocks: Vec<Block>,
    /// W, row by row.
    whitened: Vec<f64>,
    capacitances: Both<BlockedCholesky<f64>>,
}

impl Preconditioner {
    /// The system's rows come block by block. `None` if the matrix shows itself not to be positive
    /// definite.
    pub fn new(
        system: System<'_>,
        extents: &[Extent],
        rank: usize,
        job: &Job<'_>,
    ) -> Result<Option<Self>> {
        let among = Among { matrix: system.matrix.clone(), rows: system.rows.to_vec(), job };
        let PivotedCholesky { pivots, mut factor } =
            PivotedCholesky::new(&among, rank, system.least_noise())?;
        let (len, rank) = (system.rows.len(), pivots.len());
        let mut identity = vec![0.0; rank * rank];
        identity.iter_mut().step_by(rank + 1).for_each(|own| *own = 1.0);
        let mut capacitances = [identity.clone(), identity];

        let mut blocks = Vec::new();
        let mut columns =
            by_block(factor.chunks_mut(len), extents.iter().map(|extent| extent.rows));
        let mut tasks: Vec<_> = extents.iter().zip(&mut columns).collect();
        for wave in tasks.chunks_mut(2 * job.threads()) {
            let parts = job.map(wave, |(extent, columns)| {
                Block::new(system.block(**extent), **extent, columns, &job.serial())
            })?;
            for part in parts {
                let Some((block, terms)) = part else { return Ok(None) };
                capacitances
                    .iter_mut()
                    .zip(terms)
                    .for_each(|(sum, term)| add_scaled(sum, 1.0, &term));
                blocks.push(block);
            }
        }
        let [of_all, of_kept] = capacitances.map(|square| BlockedCholesky::new(square, rank, job));
        let capacitances = of_all?.zip(of_kept?).map(Both::from);
        Ok(capacitances.map(|capacitances| Self { len, blocks, whitened: factor, capacitances }))
    }

    /// Multiplies each vector by M⁻¹. One that holds rows out is 0 on them, and stays so.
    pub fn apply(&self, vectors: &mut [Vec<f64>], hold_out: &[bool], job: &Job<'_>) -> Result<()> {
        let lengths = self.blocks.iter().map(|block| block.extent.rows);
        let mut parts = by_block(vectors.iter_mut().map(Vec::as_mut_slice), lengths);
        for (block, parts) in self.blocks.iter().zip(&mut parts) {
            for (part, _) in parts.iter_mut().zip(hold_out).filter(|entry| *entry.1) {
                *part = &mut std::mem::take(part)[..block.extent.kept];
            }
        }
        let rank = self.whitened.len() / self.len;
        let terms = job.map(self.blocks.iter().zip(&mut parts), |(block, parts)| {
            Ok(job.level.vectorize(
                #[inline(always)]
                || self.reduce(block, parts),
            ))
        })?;
        let mut reduced = vec![0.0; hold_out.len() * rank];
        terms.iter().for_each(|term| add_scaled(&mut reduced, 1.0, term));
        job.map(reduced.chunks_mut(rank.max(1)).zip(hold_out), |(reduced, &holds_out)| {
            self.capacitances[usize::from(holds_out)].solve(reduced, &job.serial())
        })?;
        job.map(self.blocks.iter().zip(&mut parts), |(block, parts)| {
            job.level.vectorize(
                #[inline(always)]
                || self.restore(block, &reduced, parts),
            );
            Ok(())
        })
        .map(drop)
    }

    /// Replaces a block's part r of each vector with z = L⁻¹r, and gives each W z.
    #[inline(always)]
    fn reduce(&self, block: &Block, parts: &mut [&mut [f64]]) -> Vec<f64> {
        for at in 0..block.extent.rows {
            let row = block.lower.row(at);
            for part in parts.iter_mut().filter(|part| at < part.len()) {
                part[at] = (part[at] - dot(&row[..at], &part[..at])) / row[at];
            }
        }
        let rank = self.whitened.len() / self.len;
        let mut reduced = vec![0.0; parts.len() * rank];
        for (at, row) in self.whitened.chunks(self.len).enumerate() {
            for (output, part) in parts.iter().enumerate() {
                reduced[output * rank + at] = dot(&row[block.extent.first..][..part.len()], part);
            }
        }
        reduced
    }

    /// Replaces a block's part z of each vector with L⁻ᵀ(z − Wᵀt), for its `reduced` t.
    #[inline(always)]
    fn restore(&self, block: &Block, reduced: &[f64], parts: &mut [&mut [f64]]) {
        let rank = self.whitened.len() / self.len;
        for (at, row) in self.whitened.chunks(self.len).enumerate() {
            for (output, part) in parts.iter_mut().enumerate() {
                add_scaled(part, -reduced[output * rank + at], &row[block.extent.first..]);
            }
        }
        for at in (0..block.extent.rows).rev() {
            let row = block.lower.row(at);
            for part in parts.iter_mut().filter(|part| at < part.len()) {
                let solved = part[at] / row[at];
                part[at] = solved;
                add_scaled(&mut part[..at], -solved, row);
            }
        }
    }
}

/// For each block, its part of each of the vectors.
pub fn by_block<'v>(
    vectors: impl Iterator<Item = &'v mut [f64]>,
    lengths: impl Iterator<Item = usize>,
) -> Vec<Vec<&'v mut [f64]>> {
    let mut rests: Vec<_> = vectors.collect();
    let mut next =
        |len: usize| rests.iter_mut().filter_map(|rest| rest.split_off_mut(..len)).collect();
    lengths.map(&mut next).collect()
}

impl Block {
    /// Also turns its `columns` of F into those of W, and gives its terms of the capacitances.
    fn new(
        system: System<'_>,
        extent: Extent,
        columns: &mut [&mut [f64]],
        job: &Job<'_>,
    ) -> Result<Option<(Self, Both<Vec<f64>>)>> {
        let Extent { rows: len, kept, .. } = extent;
        let mut square = system.square(job)?;
        square.iter_mut().step_by(len + 1).for_each(|own| *own *= 1.0 + LIFT);
        let mut whitened = columns.concat();
        if !whitened.is_empty() {
            let by_row = View::new(&whitened, len).transposed();
            let by_row = View::new(&by_row, columns.len());
            add_scaled(&mut square, -1.0, &symmetric_inner_products(by_row, by_row, job)?);
        }
        let Some(factor) = BlockedCholesky::new(square, len, job)? else { return Ok(None) };
        factor.solve_lower(&mut whitened, job)?;
        columns
            .iter_mut()
            .zip(whitened.chunks(len))
            .for_each(|(own, row)| own.copy_from_slice(row));

        let term = |span: Range<usize>| {
            if span.is_empty() || columns.is_empty() {
                return Ok(vec![0.0; columns.len().pow(2)]);
            }
            let values = &whitened[span.start..];
            let part = View { values, rows: columns.len(), columns: span.len(), stride: len };
            symmetric_inner_products(part, part, job)
        };
        let (of_kept, mut of_all) = (term(0..kept)?, term(kept..len)?);
        add_scaled(&mut of_all, 1.0, &of_kept);
        Ok(Some((Self { extent, lower: factor.into() }, [of_all, of_kept])))
    }
}
