//! A costly similarity, computed once and then read as a precomputed matrix.

use mercer_kernels::{Job, KernelMatrix, distances};

use crate::{Examples, Kernel, Result, Runtime, gram};

/// A settled kernel's values among some rows: for each in turn, its similarity to all of them.
pub fn square(
    kernel: &Kernel,
    examples: &Examples<'_>,
    rows: &[usize],
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    if !kernel.is_precomputed() {
        let sample = examples.select(rows)?;
        return gram(kernel, &sample, &sample, runtime);
    }
    let (len, rows) = (rows.len(), Vec::from_iter(rows.iter().map(|&row| row as u32)));
    let mut block: Vec<f64> =
        Job::run(runtime, kernel.work(examples, (len * len) as f64), |job| {
            let matrix = KernelMatrix::precomputed(kernel, &rows, examples, job)?;
            matrix.block(&Vec::from_iter(0..len as u32), &rows, job)
        })?;
    for i in 0..len {
        (0..i).for_each(|j| block.swap(i * len + j, j * len + i));
    }
    Ok(block)
}

/// The matrix that stands in for some kernels.
#[derive(Clone, PartialEq)]
pub enum Matrix {
    /// The caller's own similarity.
    Given,
    /// Those of `edit` or `dtw`, whatever the `gamma`.
    Distances(Kernel),
    Values(Kernel),
}

impl Matrix {
    /// For a costly kernel whose values are the same in every fold: its matrix, and the kernel that
    /// gives the same values from that.
    pub fn of(kernel: &Kernel, examples: &Examples<'_>) -> Option<(Self, Kernel)> {
        match kernel.split_distance() {
            _ if !kernel.is_costly(examples) => None,
            _ if kernel.is_precomputed() => Some((Self::Given, kernel.clone())),
            Some((distance, of_matrix)) => Some((Self::Distances(distance), of_matrix)),
            None if !kernel.is_settled() => None,
            None => Some((Self::Values(kernel.clone()), Kernel::precomputed())),
        }
    }

    pub fn compute(&self, examples: &Examples<'_>, runtime: &Runtime) -> Result<Examples<'static>> {
        let values = match self {
            Self::Given => square(
                &Kernel::precomputed(),
                examples,
                &Vec::from_iter(0..examples.len()),
                runtime,
            )?,
            Self::Distances(kernel) => distances(kernel, examples, runtime)?,
            Self::Values(kernel) => gram(kernel, examples, examples, runtime)?,
        };
        Examples::dense(values, examples.len())
    }
}
