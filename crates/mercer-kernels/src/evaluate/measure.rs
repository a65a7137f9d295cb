//! The five sums over features that every vector kernel is built from, and the choice of how to
//! evaluate one. The choice depends on the sources' values, never on how they are stored.

use mercer_simd::SparseTerm;

use super::dense::Dense;
use super::lattice::{Encoded, OnLattice};
use super::merged::Merged;
use super::sparse::Sparse;
use super::{Evaluator, Precision};
use crate::vectors::{Row, Vectors};
use crate::{Examples, Job, Result};

/// The most rows sampled to choose a layout.
pub const SAMPLE: usize = 512;
/// Below this share of non-zeros, skipping the zeros is faster.
const SPARSE_DENSITY: f64 = 0.3;
/// The largest scaled size of a row at which a distance can be taken from sizes and overlap, and
/// keep eleven digits.
const LARGEST_FOR_OVERLAP: f64 = 1e5;
/// The most columns for which unpacking sparse rows beats merging them.
const WIDEST_TO_UNPACK: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Dot,
    SquaredDistance,
    Manhattan,
    ChiSquared,
    /// Σ min(x, y), of values that are not negative.
    Intersection,
}

impl Measure {
    /// What one feature adds.
    #[inline]
    pub fn term(self, x: f64, y: f64) -> f64 {
        match self {
            Self::Dot => x * y,
            Self::SquaredDistance => (x - y) * (x - y),
            Self::Manhattan => (x - y).abs(),
            Self::ChiSquared if x + y > 0.0 => (x - y) * ((x - y) / (x + y)),
            Self::ChiSquared => 0.0,
            Self::Intersection => x.min(y),
        }
    }

    /// Whether a feature counts even if only one of the rows has it.
    pub fn is_distance(self) -> bool {
        !matches!(self, Self::Dot | Self::Intersection)
    }

    /// The t and c for which term(x, y) = term(x, 0) + term(0, y) + c t(x, y).
    pub fn overlap(self) -> (SparseTerm, f64) {
        match self {
            Self::Dot => (SparseTerm::Product, 1.0),
            Self::SquaredDistance => (SparseTerm::Product, -2.0),
            Self::Manhattan => (SparseTerm::AbsoluteOverlap, 1.0),
            Self::ChiSquared => (SparseTerm::Harmonic, -4.0),
            Self::Intersection => (SparseTerm::Minimum, 1.0),
        }
    }

    /// What one feature adds to a row's size: its distance from the origin, or for the inner
    /// product its squared length.
    #[inline]
    pub fn size(self, x: f64) -> f64 {
        match self {
            Self::Dot | Self::SquaredDistance => x * x,
            Self::Manhattan | Self::ChiSquared | Self::Intersection => x.abs(),
        }
    }
}

/// Rows enough to judge a density or a centre, which long rows show sooner.
pub fn sample_len(width: usize) -> usize {
    ((1 << 17) / width.max(1)).clamp(48, SAMPLE)
}

fn is_dense(vectors: &Vectors<'_>) -> bool {
    let count = |row| match row {
        Row::Dense(values) | Row::Sparse(_, values) => values.iter().filter(|&&x| x != 0.0).count(),
        Row::DenseSingle(values) => values.iter().filter(|&&x| x != 0.0).count(),
    };
    let sample = vectors.sample(sample_len(vectors.width()));
    let cells = sample.len() as f64 * vectors.width() as f64;
    sample.map(count).sum::<usize>() as f64 > SPARSE_DENSITY * cells
}

/// The size of row to estimate rounding from: errors add up over many rows, so a few large ones
/// count for less than their size.
pub fn representative_size(sizes: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = sizes.len().max(1) as f64;
    let (sum, largest) =
        sizes.fold((0.0, 0f64), |(sum, largest), size| (sum + size, largest.max(size)));
    (1.5 * sum / count).max(largest / 4.0).min(largest)
}

/// `scale × measure + shift`. Only the inner product is ever shifted.
#[derive(Clone, Copy, Debug)]
pub struct Scaled {
    pub measure: Measure,
    pub scale: f64,
    pub shift: f64,
    /// Whether a small distance needs all its digits, as it does if its root is taken.
    pub is_direct: bool,
}

impl Scaled {
    pub fn new(measure: Measure, scale: f64) -> Self {
        Self { measure, scale, shift: 0.0, is_direct: false }
    }

    pub fn diagonal(&self, row: Row<'_>) -> f64 {
        match self.measure {
            Measure::Dot => self.scale * row.sum_nonzero(|x| x * x) + self.shift,
            Measure::Intersection => self.scale * row.sum_nonzero(|x| x),
            _ => 0.0,
        }
    }

    /// Whether `f32` has the range for rows of at most this size, before they are scaled.
    pub fn fits_single(&self, largest_size: f64) -> bool {
        (1e-20..1e20).contains(&largest_size) && (1e-20..1e20).contains(&self.scale.abs())
    }

    /// For the exponent of the kernel `rbf`, which whole numbers can compute.
    pub fn bind_gaussian<'a>(
        self,
        sources: &Examples<'a>,
        precision: Precision,
        job: &Job<'_>,
    ) -> Result<Box<dyn Evaluator + 'a>> {
        let (vectors, single) = (sources.vectors()?, precision != Precision::Double);
        if !single || !is_dense(vectors) {
            return self.bind(sources, single, job);
        }
        let on_lattice = |encoded, dense| Box::new(OnLattice { encoded, dense, level: job.level });
        if let Some(encoded) = Encoded::exact(vectors, job)? {
            return Ok(on_lattice(encoded, Dense::new(self, sources, false, job)?));
        } else if precision == Precision::Rounded && Encoded::is_promising(vectors, job.level) {
            let dense = Dense::new(self, sources, false, job)?;
            if let Some(encoded) = Encoded::rounded(&dense, job)? {
                return Ok(on_lattice(encoded, dense));
            }
        }
        Ok(Box::new(Dense::new(self, sources, single, job)?))
    }

    pub fn bind<'a>(
        self,
        sources: &Examples<'a>,
        single: bool,
        job: &Job<'_>,
    ) -> Result<Box<dyn Evaluator + 'a>> {
        let vectors = sources.vectors()?;
        if is_dense(vectors) {
            return Ok(Box::new(Dense::new(self, sources, single, job)?));
        }
        let sparse = Sparse::new(self, sources, job)?;
        let cancels =
            self.is_direct || self.scale.abs() * sparse.largest_size() > LARGEST_FOR_OVERLAP;
        Ok(if !self.measure.is_distance() || !cancels {
            Box::new(sparse)
        } else if vectors.width() <= WIDEST_TO_UNPACK {
            Box::new(Dense::new(self, sources, false, job)?)
        } else {
            Box::new(Merged::new(self, sources)?)
        })
    }
}
