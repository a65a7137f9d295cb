//! The matrix of a kernel's values.

use std::cmp::Reverse;

use mercer_simd::large_zeros;

use crate::defaults::settle;
use crate::evaluate::{check_width, sequence};
use crate::examples::{Cells, Column};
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
    let mut matrix = zero_matrix(len, width)?;
    if matrix.is_empty() {
        return Ok(matrix);
    }
    Job::run(runtime, 2.0 * kernel.work(rows, len as f64 * width as f64), |job| {
        let values =
            KernelMatrix::new(&settle(kernel, rows, None, job)?, rows, Precision::Double, job)?;
        let sources = Vec::from_iter(0..len as u32);
        if is_square && values.profile().costly {
            fill_mirrored(&values, &mut matrix, job)?;
        } else {
            fill(&values.against(columns), &sources, &mut matrix, job)?;
        }
        if is_square {
            // An expanded distance from a row to itself is zero only to rounding.
            let diagonal = matrix.iter_mut().step_by(width + 1);
            diagonal.zip(values.diagonal(&sources)?).for_each(|(value, exact)| *value = exact);
        }
        job.map(matrix.chunks(1 << 16), |values| {
            all_finite(values).then_some(()).ok_or(Error::Overflow)
        })
    })?;
    Ok(matrix)
}

/// The distances among some rows that plain `edit` or `dtw` is a function of.
pub fn distances(kernel: &Kernel, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<f64>> {
    let Node::Base(base @ (Base::Edit { .. } | Base::Dtw { .. })) = kernel.root else {
        return Err(Error::Data(format!("the kernel {kernel} is not a function of one distance")));
    };
    kernel.check(examples)?;
    let mut matrix = zero_matrix(examples.len(), examples.len())?;
    Job::run(runtime, kernel.work(examples, matrix.len() as f64), |job| {
        let distance = Cpu::matrix(sequence::bind(base, examples, job)?, examples);
        fill_mirrored(&distance, &mut matrix, job)
    })?;
    Ok(matrix)
}

/// The system zeroes it page by page, on the threads that fill it.
pub fn zero_matrix(len: usize, width: usize) -> Result<Vec<f64>> {
    check_room(len, width).map(|()| large_zeros(len * width))
}

/// Refuses a matrix that the machine cannot hold.
pub fn check_room(len: usize, width: usize) -> Result<()> {
    if Vec::<f64>::new().try_reserve_exact(len.saturating_mul(width)).is_err() {
        return Err(Error::Resources(format!(
            "a matrix of {len} × {width} values does not fit in memory"
        )));
    }
    Ok(())
}

/// Writes the values of the `sources` with every target.
fn fill(values: &KernelMatrix<'_>, sources: &[u32], out: &mut [f64], job: &Job<'_>) -> Result<()> {
    let order = order_of_targets(values);
    values.columns(&order, job)?.fill(sources, out, order.len(), job)?;
    restore_columns(out, &order, job)
}

/// Writes the values among all the targets, which are also the sources, and computes half of them.
fn fill_mirrored(values: &KernelMatrix<'_>, square: &mut [f64], job: &Job<'_>) -> Result<()> {
    let order = order_of_targets(values);
    values.fill_symmetric(&order, square, job)?;
    restore_columns(square, &order, job)?;
    restore_rows(square, order, job)
}

/// The longest sequences come first, if that pays: those that share a vector take as long as the
/// longest of them.
fn order_of_targets(values: &KernelMatrix<'_>) -> Vec<u32> {
    let targets = values.targets();
    let mut order = Vec::from_iter(0..targets.len() as u32);
    if let Some(table) = targets.as_table()
        && values.profile().cost >= WORTH_SORTING
    {
        let mut lengths = vec![0; order.len()];
        for cells in table.columns().iter().map(Column::cells) {
            let starts = match cells {
                Cells::Strings(strings) => strings.starts(),
                Cells::Series(series) => series.starts(),
                Cells::Numbers(_) | Cells::Vectors(_) => continue,
            };
            for (length, ends) in lengths.iter_mut().zip(starts.windows(2)) {
                *length += ends[1] - ends[0];
            }
        }
        order.sort_by_key(|&row| Reverse(lengths[row as usize]));
    }
    order
}

/// Moves each column to the place that `order` gives for it.
fn restore_columns(matrix: &mut [f64], order: &[u32], job: &Job<'_>) -> Result<()> {
    if order.is_sorted() {
        return Ok(());
    }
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
