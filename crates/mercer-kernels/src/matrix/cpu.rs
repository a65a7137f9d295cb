//! The back end that evaluates strips with the processor's vector routines.

use std::sync::Arc;

use super::{Backend, BoundKernel, Columns, KernelMatrix, Precision, Product, Sources, Sums};
use crate::evaluate::targets::Targets;
use crate::evaluate::{Evaluator, Profile, Scratch, Symmetry, bind, bind_columns, bind_training};
use crate::{Examples, Job, Kernel, Result};

pub struct Cpu;

impl Cpu {
    /// The matrix among some examples of a measure that is not a kernel, and so has no expression.
    pub(crate) fn matrix<'a>(
        evaluator: Box<dyn Evaluator + 'a>,
        examples: &Examples<'a>,
    ) -> KernelMatrix<'a> {
        let kernel = Arc::new(Bound { evaluator, symmetry: Symmetry::Exact });
        KernelMatrix { kernel, targets: examples.clone() }
    }
}

impl Backend for Cpu {
    fn bind<'a>(
        &self,
        kernel: &Kernel,
        sources: Sources<'_, 'a>,
        precision: Precision,
        job: &Job<'_>,
    ) -> Result<Arc<dyn BoundKernel + 'a>> {
        let (evaluator, symmetry) = match sources {
            Sources::Rows(examples) => (bind(kernel, examples, precision, job)?, Symmetry::Exact),
            Sources::Columns { columns, given } => {
                (bind_columns(kernel, columns.to_vec(), given, job)?, Symmetry::None)
            }
            Sources::Training { examples, rows } => {
                bind_training(kernel, examples, rows, precision, job)?
            }
        };
        Ok(Arc::new(Bound { evaluator, symmetry }))
    }
}

struct Bound<'a> {
    evaluator: Box<dyn Evaluator + 'a>,
    symmetry: Symmetry,
}

impl BoundKernel for Bound<'_> {
    fn profile(&self) -> Profile {
        self.evaluator.profile()
    }

    fn symmetry(&self) -> Symmetry {
        self.symmetry
    }

    fn diagonal(&self, examples: &Examples<'_>, targets: &[u32]) -> Result<Vec<f64>> {
        targets.iter().map(|&row| self.evaluator.diagonal(examples, row)).collect()
    }

    fn columns<'s>(
        &'s self,
        examples: &Examples<'s>,
        targets: &[u32],
        job: &Job<'_>,
    ) -> Result<Box<dyn Columns + 's>> {
        let packed = Targets::pack(&*self.evaluator, examples, targets, job)?;
        Ok(Box::new(PackedColumns { evaluator: &*self.evaluator, packed }))
    }

    fn multiply(
        &self,
        examples: &Examples<'_>,
        Product { weights, targets, precision }: Product<'_>,
        job: &Job<'_>,
        deliver: &(dyn Fn(usize, Sums<'_>) -> Result<()> + Sync),
    ) -> Result<()> {
        let evaluator = &*self.evaluator;
        evaluator.expect(weights.sources(), job)?;
        match precision {
            Precision::Double => weights.apply::<f64>(evaluator, examples, targets, job, deliver),
            _ => weights.apply::<f32>(evaluator, examples, targets, job, deliver),
        }
    }

    fn evaluator(&self) -> &dyn Evaluator {
        &*self.evaluator
    }
}

struct PackedColumns<'s> {
    evaluator: &'s dyn Evaluator,
    packed: Targets<'s, f64>,
}

impl Columns for PackedColumns<'_> {
    fn fill(&self, sources: &[u32], out: &mut [f64], stride: usize, job: &Job<'_>) -> Result<()> {
        self.evaluator.expect(sources, job)?;
        let (profile, lanes) = (self.packed.profile(), self.packed.lanes());
        let out = &mut out[..sources.len() * stride];
        if job.threads() > 1 || stride != lanes || lanes > profile.strip_len {
            let rows = out.chunks_mut(stride).map(|row| &mut row[..self.packed.len()]);
            return self.packed.fill(sources, rows.collect(), job);
        }
        // The rows have the shape of one strip, which can be written in place.
        let mut scratch = Scratch::default();
        let runs = sources.chunks(profile.run_len).zip(out.chunks_mut(profile.run_len * lanes));
        for (run, out) in runs {
            profile.check(job)?;
            self.packed.strip(0).fill(run, out, &mut scratch)?;
        }
        Ok(())
    }
}
