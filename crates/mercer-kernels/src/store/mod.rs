//! The kernel matrix of a training set as the dual solver sees it, with a cache of computed values.
//!
//! The rows fall into *groups*, normally the classes, and a problem uses one or two of them. Where
//! reading a value is cheaper than computing it, values are kept as *segments*: one row against one
//! whole group. A group's own segments are shared by all the problems that use it, and those across
//! two groups last as long as their problem. When the budget is spent, values are computed again.
//! They come out the same, and are summed in the same order, so the store never changes a result.

mod block;
mod submatrix;

use std::sync::{Arc, Mutex};

use block::Block;
pub use submatrix::{Selection, Square, Submatrix};

use crate::evaluate::targets::Targets;
use crate::evaluate::{Evaluator, Profile, Real, in_precision};
use crate::examples::Form;
use crate::job::lock;
use crate::matrix::Precision;
use crate::{Examples, Job, Kernel, KernelMatrix, Result};

/// The most columns for which the linear kernel sums its sources into one row first.
const WIDEST_TO_COLLAPSE: usize = 1 << 20;

type SharedBlocks<T> = Mutex<Vec<Option<Arc<Block<T>>>>>;

pub struct Matrix<'a> {
    evaluator: &'a dyn Evaluator,
    examples: &'a Examples<'a>,
    job: &'a Job<'a>,
    groups: &'a [Vec<u32>],
    profile: Profile,
    collapses: bool,
    first_copies: Vec<Option<u32>>,
    shared: (SharedBlocks<f32>, SharedBlocks<f64>),
}

impl<'a> Matrix<'a> {
    /// For a training matrix of this `kernel`, and the `precision` that it was prepared for.
    pub fn new(
        matrix: &'a KernelMatrix<'a>,
        kernel: &Kernel,
        groups: &'a [Vec<u32>],
        precision: Precision,
        job: &'a Job<'a>,
    ) -> Result<Self> {
        let (evaluator, examples, profile) =
            (matrix.evaluator(), matrix.targets(), matrix.profile());
        let single = precision == Precision::Single;
        let first_copies = match examples.form() {
            Form::Vectors(vectors) if !kernel.is_precomputed() => vectors.first_copies(job)?,
            _ => Vec::new(),
        };
        Ok(Self {
            first_copies,
            evaluator,
            examples,
            job,
            groups,
            profile: if single { profile } else { Profile { error: f64::INFINITY, ..profile } },
            collapses: kernel.is_linear() && examples.width() <= WIDEST_TO_COLLAPSE,
            shared: (Mutex::new(vec![None; groups.len()]), Mutex::new(vec![None; groups.len()])),
        })
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    pub fn examples(&self) -> &'a Examples<'a> {
        self.examples
    }

    pub fn job(&self) -> &'a Job<'a> {
        self.job
    }

    /// For each example that another equals, the first of them all. Empty if there is none.
    pub fn first_copies(&self) -> &[Option<u32>] {
        &self.first_copies
    }

    /// Whether values are kept, here or by the evaluator, as far as the budget goes.
    pub fn stores(&self) -> bool {
        self.profile.remembered || self.keeps_segments()
    }

    fn is_cheap(&self) -> bool {
        self.profile.cost < Profile::WORTH_STORING && !self.profile.remembered
    }

    fn keeps_segments(&self) -> bool {
        self.profile.cost >= Profile::WORTH_STORING && !self.collapses && !self.profile.remembered
    }

    /// Whether a sum over many sources costs no more than one source.
    pub fn collapses(&self) -> bool {
        self.collapses
    }

    /// The part of the matrix among the rows of one or two groups, numbered in that order.
    pub fn among<T: Real>(&self, groups: &[usize]) -> Submatrix<'_, T> {
        Submatrix::new(self, groups)
    }

    /// The square block among some examples, in `f64`.
    pub fn block(&self, examples: &[u32]) -> Result<Vec<f64>> {
        self.evaluator.expect(examples, self.job)?;
        Targets::block(self.evaluator, examples, self.examples, examples, self.job)
    }

    fn own_block<T: Real>(&self, group: usize) -> Arc<Block<T>> {
        let shared: &SharedBlocks<T> = in_precision(&self.shared);
        let mut shared = lock(shared);
        let len = self.groups[group].len();
        shared[group].get_or_insert_with(|| Arc::new(Block::new(len, self.job.lease()))).clone()
    }

    /// Drops the largest of the shared blocks that no problem is using, if there is one.
    fn evict(&self) -> bool {
        fn evict<T: Real>(shared: &SharedBlocks<T>) -> bool {
            let mut shared = lock(shared);
            let idle = shared
                .iter_mut()
                .filter(|slot| slot.as_ref().is_some_and(|b| Arc::strong_count(b) == 1));
            idle.max_by_key(|slot| slot.as_ref().map(|block| block.bytes()))
                .and_then(Option::take)
                .is_some()
        }
        evict(&self.shared.1) || evict(&self.shared.0)
    }
}
