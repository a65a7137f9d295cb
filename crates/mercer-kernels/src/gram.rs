//! The matrix of a kernel's values.

use crate::defaults::settle;
use crate::evaluate::{bind, check_examples};
use crate::targets::Targets;
use crate::{Error, Examples, Job, Kernel, Result, Runtime};

/// Checks that examples can be compared with others of a given width. Only sparse rows, which do
/// not say how many zeros follow their last value, may differ.
pub fn check_width(examples: &Examples<'_>, width: usize) -> Result<()> {
    if examples.width() == width || examples.vectors().is_ok_and(|vectors| vectors.is_sparse()) {
        return Ok(());
    }
    Err(Error::Data(format!(
        "the rows have {} features, but {width} were expected",
        examples.width()
    )))
}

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
    check_width(columns, rows.width())
        .or_else(|error| check_width(rows, columns.width()).or(Err(error)))?;
    check_examples(kernel, rows)?;
    check_examples(kernel, columns)?;
    let kernel = settle(kernel, rows, None)?;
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
    let mut matrix = vec![0.0; len * width];
    let work = len as f64 * width as f64 * (rows.vectors()?.values_per_row() + 20.0) / 8.0;
    Job::run(runtime, work, |job| {
        let evaluator = bind(&kernel, rows, false, job)?;
        let all = |count| (0..count as u32).collect::<Vec<_>>();
        let targets = Targets::<f64>::pack(&*evaluator, columns, &all(width), job)?;
        targets.fill(&all(len), matrix.chunks_mut(width).collect(), job)?;
        if columns.is(rows) {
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
