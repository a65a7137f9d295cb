//! The matrix of a kernel's values.

use mercer_simd::large_zeros;

use crate::defaults::settle;
use crate::evaluate::{check_width, sequence};
use crate::expression::{Base, Node};
use crate::matrix::{Cpu, Precision};
use crate::{Error, Examples, Job, Kernel, KernelMatrix, Result, Runtime};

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
        let values =
            KernelMatrix::new(&settle(kernel, rows, None, job)?, rows, Precision::Double, job)?;
        let all: Vec<u32> = (0..len.max(width) as u32).collect();
        if is_square && values.profile().costly {
            values.fill_symmetric(&all, &mut matrix, job)?;
        } else {
            let values = values.against(columns);
            values.columns(&all[..width], job)?.fill(&all[..len], &mut matrix, width, job)?;
        }
        if is_square {
            // An expanded distance from a row to itself is zero only to rounding.
            let diagonal = matrix.iter_mut().step_by(width + 1);
            diagonal.zip(values.diagonal(&all)?).for_each(|(value, exact)| *value = exact);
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
        let distance = Cpu::matrix(sequence::bind(base, examples, job)?, examples);
        distance.fill_symmetric(&all, &mut matrix, job)
    })?;
    Ok(matrix)
}
