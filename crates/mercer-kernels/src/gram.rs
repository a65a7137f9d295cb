//! The matrix of a kernel's values.

use std::cmp::Reverse;

use mercer_simd::large_zeros;

use crate::defaults::settle;
use crate::evaluate::{check_width, sequence};
use crate::expression::{Base, Node};
use crate::matrix::{Cpu, Precision};
use crate::vectors::all_finite;
use crate::{Error, Examples, Job, Kernel, KernelMatrix, Result, Runtime};

/// The cost of a vector of values beside which moving them is negligible.
const WORTH_SORTING: f64 = 2e3;

/// The kernel's value for each of `rows` with each of `columns`, row by row, in double precision.
/// An omitted `gamma`, and the frequencies of `words`, come from `rows`.
pub fn gram(
    kernel: &Kernel,
    rows: &Examples<'_>,
    columns: &Examples<'_>,
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    if kernel.is_precomputed() {
        return Err(Error::Data(
            "the kernel `precomputed` is its input, so there is nothing to compute".into(),
        ));
    }
    let (is_square, rows) = (columns.is(rows), &kernel.with_vectors(rows)?);
    kernel.check(rows)?;
    let columns = &match check_width(rows, columns.width()) {
        _ if is_square => rows.clone(),
        Ok(()) if rows.is_sparse() => kernel.conform(columns, None, columns.width())?,
        _ => kernel.conform(columns, Some(rows), rows.width())?,
    };
    let (len, width) = (rows.len(), columns.len());
    let mut matrix = Vec::new();
    if matrix.try_reserve_exact(len.saturating_mul(width)).is_err() {
        return Err(Error::Resources(format!(
            "a matrix of {len} × {width} values does not fit in memory"
        )));
    }
    if len == 0 || width == 0 {
        return Ok(matrix);
    }
    // Zeroed by the system, page by page, on the threads that fill it.
    drop(matrix);
    let mut matrix = large_zeros(len * width);
    Job::run(runtime, 2.0 * kernel.work(rows, len as f64 * width as f64), |job| {
        let values =
            KernelMatrix::new(&settle(kernel, rows, None, job)?, rows, Precision::Double, job)?;
        let all: Vec<u32> = (0..len.max(width) as u32).collect();
        let profile = values.profile();
        let order = longest_first(columns).filter(|_| profile.cost >= WORTH_SORTING);
        let targets = order.as_deref().unwrap_or(&all[..width]);
        let is_mirrored = is_square && profile.costly;
        if is_mirrored {
            values.fill_symmetric(targets, &mut matrix, job)?;
        } else {
            let values = values.against(columns);
            values.columns(targets, job)?.fill(&all[..len], &mut matrix, width, job)?;
        }
        if let Some(order) = order {
            restore_columns(&mut matrix, &order, job)?;
            if is_mirrored {
                restore_rows(&mut matrix, order, job)?;
            }
        }
        if is_square {
            // An expanded distance from a row to itself is zero only to rounding.
            let diagonal = matrix.iter_mut().step_by(width + 1);
            diagonal.zip(values.diagonal(&all)?).for_each(|(value, exact)| *value = exact);
        }
        job.map(matrix.chunks(1 << 16), |values| {
            all_finite(values).then_some(()).ok_or(Error::Overflow)
        })
    })?;
    Ok(matrix)
}

/// An order for strings in which those that share a vector have about the same length.
fn longest_first(examples: &Examples<'_>) -> Option<Vec<u32>> {
    let strings = examples.as_strings().ok()?;
    let mut order: Vec<u32> = (0..strings.len() as u32).collect();
    order.sort_by_key(|&row| Reverse(strings.get(row as usize).len()));
    (!order.is_sorted()).then_some(order)
}

/// Moves each column to the place that `order` gives for it.
fn restore_columns(matrix: &mut [f64], order: &[u32], job: &Job<'_>) -> Result<()> {
    let mut ranks = vec![0; order.len()];
    order.iter().enumerate().for_each(|(rank, &column)| ranks[column as usize] = rank);
    job.map(matrix.chunks_mut(16 * order.len()), |rows| {
        let mut sorted = vec![0.0; order.len()];
        for row in rows.chunks_mut(order.len()) {
            sorted.copy_from_slice(row);
            row.iter_mut().zip(&ranks).for_each(|(out, &rank)| *out = sorted[rank]);
        }
        Ok(())
    })
    .map(drop)
}

/// Moves each row of a square to the place that `order` gives for it.
fn restore_rows(square: &mut [f64], mut order: Vec<u32>, job: &Job<'_>) -> Result<()> {
    let len = order.len();
    for row in 0..len {
        // The rows before this one are in place.
        while order[row] as usize != row {
            job.check()?;
            let place = order[row] as usize;
            let (before, after) = square.split_at_mut(place * len);
            before[row * len..][..len].swap_with_slice(&mut after[..len]);
            order.swap(row, place);
        }
    }
    Ok(())
}

/// The distances among some rows that plain `edit` or `dtw` is a function of.
pub fn distances(kernel: &Kernel, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<f64>> {
    let Node::Base(base @ (Base::Edit { .. } | Base::Dtw { .. })) = kernel.root else {
        return Err(Error::Data(format!("the kernel {kernel} is not a function of one distance")));
    };
    kernel.check(examples)?;
    let all: Vec<u32> = (0..examples.len() as u32).collect();
    let mut matrix = large_zeros(all.len() * all.len());
    Job::run(runtime, kernel.work(examples, matrix.len() as f64), |job| {
        let distance = Cpu::matrix(sequence::bind(base, examples, job)?, examples);
        distance.fill_symmetric(&all, &mut matrix, job)
    })?;
    Ok(matrix)
}
