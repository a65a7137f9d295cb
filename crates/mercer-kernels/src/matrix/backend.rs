//! What computes a [`super::KernelMatrix`]. Each operation is a whole block or product, which is coarse
//! enough for a device with a memory of its own.

use std::sync::Arc;

use super::{Combination, Cpu};
use crate::evaluate::{Evaluator, Precision, Profile, Symmetry};
use crate::{Examples, Job, Kernel, Result, Runtime};

/// As the constructors of [`super::KernelMatrix`] take them.
#[derive(Clone, Copy)]
pub enum Sources<'s, 'a> {
    Rows(&'s Examples<'a>),
    Columns { columns: &'s [u32], given: &'s Examples<'a> },
    Training { examples: &'s Examples<'a>, rows: &'s [u32] },
}

/// Σ weight × K(source, target), for each of some targets and each output of the weights.
#[derive(Clone, Copy)]
pub struct Product<'p> {
    pub weights: &'p Combination,
    pub targets: &'p [u32],
    /// `Single` only if the matrix's profile suits it.
    pub precision: Precision,
}

/// A product's sums for a few targets.
#[derive(Clone, Copy)]
pub struct Sums<'s> {
    /// Output by output, `stride` apart.
    pub values: &'s [f64],
    pub stride: usize,
    pub targets: usize,
}

impl Sums<'_> {
    #[inline]
    pub fn of_output(&self, output: usize) -> &[f64] {
        &self.values[output * self.stride..][..self.targets]
    }

    #[inline]
    pub fn of_target(&self, target: usize) -> impl Iterator<Item = f64> + Clone {
        self.values[target..].iter().step_by(self.stride).copied()
    }
}

pub trait Backend: Send + Sync {
    fn bind<'a>(
        &self,
        kernel: &Kernel,
        sources: Sources<'_, 'a>,
        precision: Precision,
        job: &Job<'_>,
    ) -> Result<Arc<dyn BoundKernel + 'a>>;
}

impl Runtime {
    #[doc(hidden)]
    pub fn backend(self, backend: Arc<dyn Backend>) -> Self {
        Self { backend: Some(Arc::new(backend)), ..self }
    }
}

impl Job<'_> {
    pub fn backend(&self) -> &dyn Backend {
        let chosen = self.runtime().backend.as_deref();
        match chosen.and_then(|backend| backend.downcast_ref::<Arc<dyn Backend>>()) {
            Some(backend) => &**backend,
            None => &Cpu,
        }
    }
}

/// A kernel and its sources, as a back end holds them.
pub trait BoundKernel: Send + Sync {
    fn profile(&self) -> Profile;

    fn symmetry(&self) -> Symmetry;

    fn diagonal(&self, examples: &Examples<'_>, targets: &[u32]) -> Result<Vec<f64>>;

    fn columns<'s>(
        &'s self,
        examples: &Examples<'s>,
        targets: &[u32],
        job: &Job<'_>,
    ) -> Result<Box<dyn Columns + 's>>;

    /// Hands `deliver` the sums in pieces, each with its first place in the product's targets.
    fn multiply(
        &self,
        examples: &Examples<'_>,
        product: Product<'_>,
        job: &Job<'_>,
        deliver: &(dyn Fn(usize, Sums<'_>) -> Result<()> + Sync),
    ) -> Result<()>;

    /// The strips below the blocks, for the dual solver, whose steps are too short for anything coarser.
    fn evaluator(&self) -> &dyn Evaluator;
}

/// Some targets, laid out for blocks against any of the sources.
pub trait Columns: Send + Sync {
    /// Writes a row for each source, `stride` apart. What follows a row's values is unspecified.
    fn fill(&self, sources: &[u32], out: &mut [f64], stride: usize, job: &Job<'_>) -> Result<()>;
}
