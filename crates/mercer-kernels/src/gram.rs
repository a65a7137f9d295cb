//! The matrix of a kernel's values.

use mercer_simd::large_zeros;

use crate::defaults::settle;
use crate::evaluate::{Evaluator, bind, check_width, sequence};
use crate::expression::{Base, Node};
use crate::targets::Targets;
use crate::{Error, Examples, Job, Kernel, Result, Runtime};

/// The kernel's value for each of `rows` with each of `columns`, row by row, in double precision.
/// An omitted `gamma` comes from `rows`.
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
    kernel.check(rows)?;
    let is_square = columns.is(rows);
    let columns = &match check_width(rows, columns.width()) {
        _ if is_square => columns.clone(),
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
        let evaluator = bind(&settle(kernel, rows, None, job)?, rows, false, job)?;
        let all: Vec<u32> = (0..len.max(width) as u32).collect();
        if is_square && evaluator.profile().costly {
            fill_by_symmetry(&*evaluator, (rows, &all), &mut matrix, job)?;
        } else {
            let targets = Targets::<f64>::pack(&*evaluator, columns, &all[..width], job)?;
            targets.fill(&all[..len], matrix.chunks_mut(width).collect(), job)?;
        }
        if is_square {
            // An expanded distance from a row to itself is zero only to rounding.
            for row in 0..len {
                matrix[row * width + row] = evaluator.diagonal(rows, row as u32)?;
            }
        }
        let finite =
            |values: &[f64]| values.iter().fold(true, |all, value| all & value.is_finite());
        job.map(matrix.chunks(1 << 16), |values| {
            finite(values).then_some(()).ok_or(Error::Overflow)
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
    let all: Vec<u32> = (0..examples.len() as u32).collect();
    let mut matrix = large_zeros(all.len() * all.len());
    Job::run(runtime, kernel.work(examples, matrix.len() as f64), |job| {
        fill_by_symmetry(
            &*sequence::bind(base, examples, job.level)?,
            (examples, &all),
            &mut matrix,
            job,
        )
    })?;
    Ok(matrix)
}

/// Evaluates bands of rows as far as the diagonal, and mirrors them.
fn fill_by_symmetry(
    evaluator: &dyn Evaluator,
    (examples, all): (&Examples<'_>, &[u32]),
    matrix: &mut [f64],
    job: &Job<'_>,
) -> Result<()> {
    const TILE: usize = 32;
    let len = all.len();
    let band = len.div_ceil(16).next_multiple_of(16);
    job.map(matrix.chunks_mut(band * len).enumerate().rev(), |(number, rows)| {
        let (first, end) = (number * band, number * band + rows.len() / len);
        let targets = Targets::<f64>::pack(evaluator, examples, &all[..end], job)?;
        targets.fill(
            &all[first..end],
            rows.chunks_mut(len).map(|row| &mut row[..end]).collect(),
            job,
        )
    })?;
    let (lower, mut upper): (Vec<&[f64]>, Vec<&mut [f64]>) = (matrix.chunks_mut(len).enumerate())
        .map(|(at, row)| row.split_at_mut(at + 1))
        .map(|(lower, upper)| (&*lower, upper))
        .unzip();
    job.map(upper.chunks_mut(TILE).enumerate(), |(number, rows)| {
        let top = number * TILE;
        for (column, below) in lower.iter().enumerate().skip(top + 1) {
            let values = (top..).zip(&below[top..column]);
            rows.iter_mut()
                .zip(values)
                .for_each(|(row, (at, &value))| row[column - at - 1] = value);
        }
        Ok(())
    })
    .map(drop)
}
