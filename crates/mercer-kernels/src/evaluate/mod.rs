//! Evaluating a similarity in blocks.
//!
//! An [`Evaluator`] is a similarity bound to its *sources*: the rows that a model sums over. It packs
//! a few *targets* into a [`Strip`], which then yields their values against any of the sources.
//! Dynamic dispatch happens once for each such block. A value depends only on its source, its
//! target and the precision, so one that was stored equals one computed again.

mod algebra;
mod bind;
mod bits;
mod check;
mod dense;
mod lattice;
mod lookup;
mod measure;
mod memo;
mod merged;
mod normalize;
mod selected;
pub(crate) mod sequence;
mod sparse;
mod spectrum;
pub(crate) mod targets;
mod words;

use std::any::Any;

use mercer_simd::{Aligned, Float, Level};

pub(crate) use bind::{bind, bind_columns, bind_training};
pub use check::check_width;
pub(crate) use lookup::Lookup;
pub use lookup::Symmetry;
pub use measure::Measure;

use crate::{Examples, Job, Result};

pub trait Evaluator: Send + Sync {
    fn profile(&self) -> Profile;

    /// The value of a row with itself.
    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64>;

    /// Says that these sources' values are about to be asked for, perhaps in many small blocks.
    fn expect(&self, _sources: &[u32], _: &Job<'_>) -> Result<()> {
        Ok(())
    }

    /// Only for an evaluator whose profile has a finite `error`.
    fn pack_single<'s>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, f32>;

    fn pack_double<'s>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, f64>;
}

pub type Packed<'s, T> = Result<Box<dyn Strip<T> + 's>>;

/// Implements both of an evaluator's packing methods with its generic `pack`.
macro_rules! pack_in_both_precisions {
    () => {
        fn pack_single<'s>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, f32> {
            self.pack(targets, rows)
        }

        fn pack_double<'s>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, f64> {
            self.pack(targets, rows)
        }
    };
}
use pack_in_both_precisions;

/// Packed targets, at most [`Profile::strip_len`] of them.
pub trait Strip<T: Float>: Send + Sync {
    /// Writes a row to `out` for each source: its value with each target, then unspecified values
    /// up to a whole panel.
    fn fill(&self, sources: &[u32], out: &mut [T], scratch: &mut Scratch<T>) -> Result<()>;

    /// Adds Σ weight × value over the sources to each lane's total. The sum is formed in `T`.
    fn add_weighted(&self, sum: WeightedSum<'_, T>, scratch: &mut Scratch<T>) -> Result<()> {
        sum.of_block(scratch, |sources, block, scratch| self.fill(sources, block, scratch))
    }

    /// As [`Strip::add_weighted`] of 2^value, if the strip can do that in one step. Tells whether it did.
    fn add_decayed(&self, _: &mut WeightedSum<'_, T>) -> bool {
        false
    }
}

/// A run of sources with their weights, and a strip's totals.
pub struct WeightedSum<'w, T> {
    pub sources: &'w [u32],
    pub weights: &'w [T],
    pub totals: &'w mut [f64],
    pub level: Level,
}

impl<T: Float> WeightedSum<'_, T> {
    /// Adds up the block that `fill` writes.
    pub fn of_block(
        self,
        scratch: &mut Scratch<T>,
        fill: impl FnOnce(&[u32], &mut [T], &mut Scratch<T>) -> Result<()>,
    ) -> Result<()> {
        let Self { sources, weights, totals, level } = self;
        scratch.with(sources.len() * totals.len(), |block, scratch| {
            fill(sources, block, scratch)?;
            level.add_weighted(
                weights.iter().copied().zip(block.chunks_exact(totals.len())),
                totals,
            );
            Ok(())
        })
    }
}

/// What planning needs to know about an evaluator.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    /// Roughly the vector operations that one vector of values takes.
    pub cost: f64,
    /// A bound on the size of a value between two sources, or an estimate if there is none.
    pub magnitude: f64,
    /// An estimate of the worst error of such a value in `f32`; infinite if `f32` is not on offer.
    pub error: f64,
    /// The standard deviation of a further error, which is independent from column to column. Only
    /// [`Precision::Rounded`] allows one.
    pub noise: f64,
    /// Whether `error` also holds for targets that are unlike the sources.
    pub holds_for_any_target: bool,
    /// The number of targets in a full strip: a whole number of panels.
    pub strip_len: usize,
    /// The number of sources to evaluate at a time.
    pub run_len: usize,
    /// Whether a value costs so much that it should never be computed twice.
    pub costly: bool,
    /// Whether the evaluator keeps the values of the sources that it was told to expect.
    pub remembered: bool,
    /// The vector operations that it takes to be told of a new source.
    pub work_to_remember: f64,
}

impl Profile {
    /// A value that costs more than this is quicker to read from memory than to compute again.
    pub const WORTH_STORING: f64 = 64.0;
    /// The cost of a value that is read from a matrix in memory.
    const READING: f64 = 32.0;
    /// A guess at the cost of the caller's own similarity.
    const CALLING: f64 = 2e3;

    /// A block of this shape stays in the first-level cache.
    const PLAIN: Self = Self {
        cost: 1.0,
        magnitude: 1.0,
        error: f64::INFINITY,
        noise: 0.0,
        holds_for_any_target: true,
        strip_len: 64,
        run_len: 48,
        costly: false,
        remembered: false,
        work_to_remember: 0.0,
    };

    /// Whether `f32` has the range for these values, and keeps three digits of them.
    pub fn suits_single(&self) -> bool {
        (1e-10..1e12).contains(&self.magnitude) && self.error < 1e-3 * self.magnitude
    }

    /// Answers an interruption between blocks, if those are long enough to be worth asking.
    #[inline]
    pub fn check(&self, job: &Job<'_>) -> Result<()> {
        if self.costly { job.check() } else { Ok(()) }
    }

    /// The vector operations in a block of values.
    pub fn work(&self, sources: usize, targets: usize) -> f64 {
        self.cost * sources as f64 * targets.div_ceil(16) as f64
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// As `Single`, where the rows may be rounded too: see [`Profile::noise`].
    Rounded,
    Single,
    Double,
}

impl Precision {
    pub fn single_if(is_promising: bool) -> Self {
        if is_promising { Self::Single } else { Self::Double }
    }
}

/// A floating-point type that evaluators offer.
pub trait Real: Float {
    fn pack<'s>(of: &'s dyn Evaluator, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, Self>;

    /// The same values, if this is `f64`.
    fn of_doubles(values: &[f64]) -> Option<&[Self]>;
}

impl Real for f32 {
    fn pack<'s>(of: &'s dyn Evaluator, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, f32> {
        of.pack_single(targets, rows)
    }

    fn of_doubles(_: &[f64]) -> Option<&[f32]> {
        None
    }
}

impl Real for f64 {
    fn pack<'s>(of: &'s dyn Evaluator, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, f64> {
        of.pack_double(targets, rows)
    }

    fn of_doubles(values: &[f64]) -> Option<&[f64]> {
        Some(values)
    }
}

/// Whichever of a pair, kept once for each precision, has the type that generic code asks for.
pub(crate) fn in_precision<Wanted: Any>(pair: &(impl Any, impl Any)) -> &Wanted {
    let both: [&dyn Any; 2] = [&pair.0, &pair.1];
    both.into_iter().find_map(<dyn Any>::downcast_ref).expect("one of the two precisions")
}

/// Buffers that one task reuses from block to block.
#[derive(Default)]
pub struct Scratch<T>(Vec<Aligned<T>>);

impl<T: Float> Scratch<T> {
    /// Lends `task` a buffer of `len` unspecified values.
    pub fn with<R>(&mut self, len: usize, task: impl FnOnce(&mut [T], &mut Self) -> R) -> R {
        let mut buffer = self.0.pop().unwrap_or_default();
        buffer.reuse(len);
        let result = task(&mut buffer, self);
        self.0.push(buffer);
        result
    }
}
