//! An approximation M of K + Λ that is quick to invert.
//!
//! M = FᵀF + B. The few rows of F, from randomly pivoted Cholesky, carry what is smooth in the kernel.
//! B is the rest of K + Λ within blocks of neighbouring rows, which carries what is narrow. By Woodbury's
//! identity M⁻¹ = B⁻¹ − B⁻¹Fᵀ C⁻¹ F B⁻¹, with the small capacitance C = I + F B⁻¹Fᵀ.

use mercer_kernels::{Job, KernelMatrix, Lease};

use super::System;
use crate::Result;
use crate::linalg::{
    Among, BlockedCholesky, PivotedCholesky, View, ViewMut, add_product, add_scaled,
    inner_products, symmetric_inner_products,
};

/// The most rows of F, and of a block. Building M then costs about as much as one product with K.
const LARGEST: usize = 512;
const SMALLEST: usize = 8;
/// B's diagonal is raised by this share of K's, since the identity cancels if B is nearly singular.
const LIFT: f64 = 1e-9;

/// How large M is, and its part of the memory budget.
pub struct Size {
    /// The rank of F, and the most rows in a block.
    pub rank: usize,
    _lease: Lease,
}

impl Size {
    pub fn new(rows: usize, job: &Job<'_>) -> Self {
        let (lease, wanted) = (job.lease(), (rows / 16).clamp(SMALLEST, LARGEST));
        let rank = lease.take_up_to(wanted, 2 * size_of::<f64>() * rows).max(SMALLEST);
        Self { rank, _lease: lease }
    }
}

/// The places of the rows, in blocks of at most `most` that are alike.
pub fn neighbourhoods(
    matrix: &KernelMatrix<'_>,
    rows: &[u32],
    most: usize,
    job: &Job<'_>,
) -> Result<Vec<Vec<usize>>> {
    let mut blocks = vec![Vec::from_iter(0..rows.len())];
    while blocks.iter().any(|block| block.len() > most) {
        let halves = job.map(blocks, |block| bisect(matrix, rows, block, most, job))?;
        blocks = halves.into_iter().flatten().filter(|half| !half.is_empty()).collect();
    }
    Ok(blocks)
}

/// Parts a block that is too large by which of two unlike rows each is more like.
fn bisect(
    matrix: &KernelMatrix<'_>,
    rows: &[u32],
    block: Vec<usize>,
    most: usize,
    job: &Job<'_>,
) -> Result<[Vec<usize>; 2]> {
    if block.len() <= most {
        return Ok([block, Vec::new()]);
    }
    let members: Vec<u32> = block.iter().map(|&place| rows[place]).collect();
    let columns = matrix.columns(&members, job)?;
    // In logarithms, a kernel that decays still tells far from very far.
    let likeness_to = |member: usize| -> Result<Vec<f64>> {
        let mut values = vec![0.0; members.len()];
        columns.fill(&members[member..=member], &mut values, members.len(), job)?;
        Ok(values.iter().map(|value| value.max(f64::MIN_POSITIVE).ln()).collect())
    };
    // The least alike of all is often an outlier, which says little about the rest.
    let unlike = |likeness: &[f64]| {
        let mut order = Vec::from_iter(0..likeness.len());
        let by_likeness = |&a: &usize, &b: &usize| likeness[a].total_cmp(&likeness[b]);
        *order.select_nth_unstable_by(likeness.len() / 32, by_likeness).1
    };
    let to_first = likeness_to(unlike(&likeness_to(0)?))?;
    let to_second = likeness_to(unlike(&to_first))?;
    let leanings = to_first.iter().zip(to_second).map(|(first, second)| first - second);
    let mut order: Vec<(f64, usize)> = leanings.zip(block).collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let parts = order.len().div_ceil(most);
    let (near, far) = order.split_at(order.len() * (parts / 2) / parts);
    Ok([near, far].map(|half| half.iter().map(|entry| entry.1).collect()))
}

pub struct Preconditioner {
    len: usize,
    /// F, row by row.
    factor: Vec<f64>,
    /// Each block's first row, its length and its factor.
    blocks: Vec<(usize, usize, BlockedCholesky<f64>)>,
    capacitance: BlockedCholesky<f64>,
}

impl Preconditioner {
    /// The system's rows come block by block, with these `lengths`. `None` if the matrix shows itself
    /// not to be positive definite.
    pub fn new(
        system: System<'_>,
        lengths: &[usize],
        rank: usize,
        job: &Job<'_>,
    ) -> Result<Option<Self>> {
        let among = Among { matrix: system.matrix.clone(), rows: system.rows.to_vec(), job };
        let least_noise = system.noises.iter().copied().fold(f64::INFINITY, f64::min);
        let PivotedCholesky { pivots, factor } = PivotedCholesky::new(&among, rank, least_noise)?;
        let (len, rank) = (system.rows.len(), pivots.len());
        let mut capacitance = vec![0.0; rank * rank];
        capacitance.iter_mut().step_by(rank + 1).for_each(|own| *own = 1.0);
        let firsts =
            lengths.iter().scan(0, |next, length| Some(std::mem::replace(next, *next + length)));
        let spans: Vec<(usize, usize)> = firsts.zip(lengths.iter().copied()).collect();
        let mut blocks = Vec::new();
        for wave in spans.chunks(2 * job.threads()) {
            let parts = job.map(wave, |&(first, length)| {
                let columns = factor.chunks(len).flat_map(|row| &row[first..][..length]);
                let (rows, noises) =
                    (&system.rows[first..][..length], &system.noises[first..][..length]);
                block(System { rows, noises, ..system }, columns.copied().collect(), &job.serial())
            })?;
            for (&(first, length), part) in wave.iter().zip(parts) {
                let Some((block, term)) = part else { return Ok(None) };
                add_scaled(&mut capacitance, 1.0, &term);
                blocks.push((first, length, block));
            }
        }
        let capacitance = BlockedCholesky::new(capacitance, rank, job)?;
        Ok(capacitance.map(|capacitance| Self { len, factor, blocks, capacitance }))
    }

    /// M⁻¹ times each vector.
    pub fn apply(&self, vectors: &[f64], job: &Job<'_>) -> Result<Vec<f64>> {
        let (solved, factor) =
            (self.solve_blocks(vectors, job)?, View::new(&self.factor, self.len));
        if factor.rows == 0 {
            return Ok(solved);
        }
        let reduced = inner_products(factor, View::new(&solved, self.len), job)?;
        let mut reduced = View::new(&reduced, vectors.len() / self.len).transposed();
        self.capacitance.solve(&mut reduced, job)?;
        let mut rest = vectors.to_vec();
        let reduced = View::new(&reduced, factor.rows);
        add_product(ViewMut::new(&mut rest, self.len), -1.0, reduced, factor, job)?;
        self.solve_blocks(&rest, job)
    }

    fn solve_blocks(&self, vectors: &[f64], job: &Job<'_>) -> Result<Vec<f64>> {
        let parts = job.map(&self.blocks, |(first, length, block)| {
            let part = vectors.chunks(self.len).flat_map(|vector| &vector[*first..][..*length]);
            let mut part: Vec<f64> = part.copied().collect();
            block.solve(&mut part, &job.serial()).map(|()| part)
        })?;
        let mut solved = vec![0.0; vectors.len()];
        for (&(first, length, _), part) in self.blocks.iter().zip(parts) {
            for (vector, part) in solved.chunks_mut(self.len).zip(part.chunks(length)) {
                vector[first..][..length].copy_from_slice(part);
            }
        }
        Ok(solved)
    }
}

/// The factor of one block of B, and its term of C, from its `columns` of F.
fn block(
    system: System<'_>,
    mut columns: Vec<f64>,
    job: &Job<'_>,
) -> Result<Option<(BlockedCholesky<f64>, Vec<f64>)>> {
    let (len, mut square) = (system.rows.len(), system.square(job)?);
    square.iter_mut().step_by(len + 1).for_each(|own| *own *= 1.0 + LIFT);
    if !columns.is_empty() {
        let by_row = View::new(&columns, len).transposed();
        let by_row = View::new(&by_row, columns.len() / len);
        add_scaled(&mut square, -1.0, &symmetric_inner_products(by_row, by_row, job)?);
    }
    let Some(factor) = BlockedCholesky::new(square, len, job)? else { return Ok(None) };
    factor.solve_lower(&mut columns, job)?;
    let whitened = View::new(&columns, len);
    Ok(Some((factor, symmetric_inner_products(whitened, whitened, job)?)))
}
