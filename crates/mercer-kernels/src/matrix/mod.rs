//! A similarity bound to two sets of rows: all that learners, maps and models see of the engine.
//!
//! The matrix has a row for each *source*, the examples that a model sums over, and a column for each
//! *target*. It is never held whole. A [`Backend`] computes its blocks, its diagonal and its products.

mod backend;
mod combination;
mod cpu;
mod pruned;
mod symmetric;

use std::sync::{Arc, Mutex, PoisonError};

pub use crate::evaluate::Precision;
use crate::evaluate::{Evaluator, Profile, Symmetry};
use crate::job::lock;
use crate::vectors::all_finite;
use crate::{Error, Examples, Job, Kernel, Result};
pub use backend::{Backend, BoundKernel, Columns, Product, Sources, Sums};
pub use combination::Combination;
pub use cpu::Cpu;
pub use pruned::Pattern;

/// Cloning is cheap. The kernel must be settled, and the examples checked.
///
/// A constructor's `Precision::Single` prepares for products in `f32`, as well as in `f64`.
#[derive(Clone)]
pub struct KernelMatrix<'a> {
    kernel: Arc<dyn BoundKernel + 'a>,
    targets: Examples<'a>,
}

impl<'a> KernelMatrix<'a> {
    /// Among some examples, for a kernel that is not precomputed.
    pub fn new(
        kernel: &Kernel,
        examples: &Examples<'a>,
        precision: Precision,
        job: &Job<'_>,
    ) -> Result<Self> {
        let kernel = job.backend().bind(kernel, Sources::Rows(examples), precision, job)?;
        Ok(Self { kernel, targets: examples.clone() })
    }

    /// For a precomputed kernel. The sources are some `columns` of the `given` matrix, and the
    /// targets are its rows.
    pub fn precomputed(
        kernel: &Kernel,
        columns: &[u32],
        given: &Examples<'a>,
        job: &Job<'_>,
    ) -> Result<Self> {
        let sources = Sources::Columns { columns, given };
        let kernel = job.backend().bind(kernel, sources, Precision::Double, job)?;
        Ok(Self { kernel, targets: given.clone() })
    }

    /// Among training examples, of which only the ascending `rows` will be used. It is the symmetric
    /// part of the similarity, and remembers costly values as far as the budget goes.
    pub fn training(
        kernel: &Kernel,
        examples: &Examples<'a>,
        rows: &[u32],
        precision: Precision,
        job: &Job<'_>,
    ) -> Result<Self> {
        let sources = Sources::Training { examples, rows };
        let kernel = job.backend().bind(kernel, sources, precision, job)?;
        Ok(Self { kernel, targets: examples.clone() })
    }

    /// The same sources against other targets. Not for a training matrix.
    pub fn against<'b>(&self, targets: &Examples<'b>) -> KernelMatrix<'b>
    where
        'a: 'b,
    {
        KernelMatrix { kernel: self.kernel.clone(), targets: targets.clone() }
    }

    pub fn targets(&self) -> &Examples<'a> {
        &self.targets
    }

    pub fn profile(&self) -> Profile {
        self.kernel.profile()
    }

    /// How far the similarity of a training matrix was from symmetric.
    pub fn symmetry(&self) -> Symmetry {
        self.kernel.symmetry()
    }

    /// Each of these targets' value with itself.
    pub fn diagonal(&self, targets: &[u32]) -> Result<Vec<f64>> {
        self.kernel.diagonal(&self.targets, targets)
    }

    /// Lays out some targets once, for many blocks.
    pub fn columns(&self, targets: &[u32], job: &Job<'_>) -> Result<Box<dyn Columns + '_>> {
        self.kernel.columns(&self.targets, targets, job)
    }

    /// The values of some sources with some targets, source by source. All are finite.
    pub fn block(&self, sources: &[u32], targets: &[u32], job: &Job<'_>) -> Result<Vec<f64>> {
        let mut block = mercer_simd::large_zeros(sources.len() * targets.len());
        if !block.is_empty() {
            self.columns(targets, job)?.fill(sources, &mut block, targets.len(), job)?;
        }
        all_finite(&block).then_some(block).ok_or(Error::Overflow)
    }

    /// Each of the product's sums for each of its targets, target by target.
    pub fn multiply(&self, product: Product<'_>, job: &Job<'_>) -> Result<Vec<f64>> {
        let outputs = product.weights.outputs();
        self.multiply_then(product, outputs, job, |sums, out| {
            for (target, out) in out.chunks_mut(outputs).enumerate() {
                out.iter_mut().zip(sums.of_target(target)).for_each(|(out, sum)| *out = sum);
            }
            Ok(())
        })
    }

    /// Has `finish` turn the sums of a few targets at a time into `per_target` results for each.
    pub fn multiply_then<R: Clone + Default + Send>(
        &self,
        product: Product<'_>,
        per_target: usize,
        job: &Job<'_>,
        finish: impl Fn(Sums<'_>, &mut [R]) -> Result<()> + Sync,
    ) -> Result<Vec<R>> {
        let results = Mutex::new(vec![R::default(); product.targets.len() * per_target]);
        self.kernel.multiply(&self.targets, product, job, &|first, sums| {
            let mut finished = vec![R::default(); sums.targets * per_target];
            finish(sums, &mut finished)?;
            lock(&results)[first * per_target..][..finished.len()].clone_from_slice(&finished);
            Ok(())
        })?;
        Ok(results.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn evaluator(&self) -> &dyn Evaluator {
        self.kernel.evaluator()
    }
}
