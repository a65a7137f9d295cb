//! Applying a feature map, a block of rows at a time, so that similarities never leave the cache.

use std::ops::Range;

use mercer_kernels::matrix::{Combination, Precision, Product};
use mercer_kernels::vectors::{Row, Vectors};
use mercer_kernels::{Job, KernelMatrix};
use mercer_simd::{Float, LeftFactor, Level, RightFactor};

use super::map::{Description, Kind, Parts};
use super::monomials::Monomials;
use super::{FeatureMap, axes};
use crate::linalg::add_scaled;
use crate::{Error, Examples, Result, Runtime};

/// Enough rows to repay reading the weights, and few enough for the second-level cache.
const BLOCK_ROWS: usize = 120;
/// Blocks are smaller if their rows are so long that they would hold more values than this.
const BLOCK_VALUES: usize = 1 << 20;
/// Up to this many principal components are summed straight from the similarities, which is quicker
/// than packing those for a matrix product.
const FEW_COMPONENTS: usize = 32;

/// What transforming keeps from call to call.
pub struct Engine {
    among_landmarks: Option<KernelMatrix<'static>>,
    weights: Option<RightFactor>,
    monomials: Option<Monomials>,
    /// In the place of `weights`, for a few principal components.
    sums: Option<Combination>,
    /// The same map as a projection, for principal components that are axes.
    axes: Option<FeatureMap>,
}

impl FeatureMap {
    /// Each row's [`FeatureMap::columns`] features, row by row. They depend on no other row.
    pub fn transform(&self, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<f64>> {
        let mut features = mercer_kernels::zero_matrix(examples.len(), self.columns())?;
        self.transform_into(examples, &mut features, runtime).map(|()| features)
    }

    /// As [`FeatureMap::transform`], into a buffer of exactly that length.
    pub fn transform_into(
        &self,
        examples: &Examples<'_>,
        out: &mut [f64],
        runtime: &Runtime,
    ) -> Result<()> {
        let (rows, columns) = (examples.len(), self.columns());
        if out.len() != rows.saturating_mul(columns) {
            let expected = format!("{rows} × {columns}");
            return Err(Error::parameter("the buffer's length", out.len(), expected));
        }
        let examples = &self.conform(examples, runtime)?;
        if columns == 0 { Ok(()) } else { self.apply(examples, out, runtime) }
    }

    /// As [`FeatureMap::transform_into`], for rows that conform.
    fn apply(&self, examples: &Examples<'_>, out: &mut [f64], runtime: &Runtime) -> Result<()> {
        let (parts, rows, columns) = (&*self.parts, examples.len(), self.columns());
        let values = examples.values_per_row();
        let (landmarks, depth) = match parts.landmark_count() {
            0 => (0.0, values),
            count => (count as f64, count as f64),
        };
        let products = if parts.weights.is_empty() { columns } else { parts.products() };
        let work =
            2.0 * self.kernel().work(examples, landmarks) + products as f64 * (depth + 20.0) / 8.0;
        Job::run(runtime, rows as f64 * work, |job| {
            let engine = self.engine(job)?;
            if let Some(axes) = &engine.axes
                && examples.vectors()?.width() <= axes.width()
            {
                return axes.apply(examples, out, &job.nested());
            }
            let is_precomputed = self.kernel().is_precomputed();
            let matrix = if is_precomputed {
                let read = Vec::from_iter(parts.landmark_rows.iter().map(|&row| row as u32));
                Some(KernelMatrix::precomputed(self.kernel(), &read, examples, job)?)
            } else {
                engine.among_landmarks.as_ref().map(|matrix| matrix.against(examples))
            };
            if let (Some(matrix), Some(weights)) = (&matrix, &engine.sums) {
                return sum_components(matrix, weights, &parts.offsets, out, job);
            }
            let longest = products.max(depth as usize);
            let block = match matrix.as_ref().map(KernelMatrix::profile) {
                Some(profile) if is_precomputed => profile.strip_len,
                Some(profile) if profile.costly => {
                    profile.strip_len.min(rows.div_ceil(2 * job.threads()).next_multiple_of(16))
                }
                _ => BLOCK_ROWS,
            };
            let block = block.min(BLOCK_VALUES / longest).clamp(1, rows.max(1));
            let batch = block * job.batch(rows.div_ceil(block), block as f64 * work / 8.0);
            job.map(out.chunks_mut(batch * columns).enumerate(), |(number, out)| {
                let job = &job.serial();
                let mut worker = Worker::new(parts, engine, examples, block, job.level);
                let starts = (number * batch..).step_by(block);
                for (start, out) in starts.zip(out.chunks_mut(block * columns)) {
                    job.check()?;
                    worker.transform(
                        matrix.as_ref(),
                        start..start + out.len() / columns,
                        out,
                        job,
                    )?;
                }
                Ok(())
            })
            .map(drop)
        })
    }

    /// Raw rows as the map sees them, checked.
    fn conform<'a>(&self, examples: &Examples<'a>, runtime: &Runtime) -> Result<Examples<'a>> {
        let examples = self.attachments.conform(examples, self.kernel_input(), runtime)?;
        if self.parts.landmark_count() > 0 {
            return Ok(examples);
        }
        // A table's column may hold several numbers.
        let (vectors, width) = (examples.vectors()?, self.width());
        if vectors.width() <= width {
            return Ok(examples);
        }
        for row in 0..vectors.len() {
            let mut last = 0;
            vectors.row(row).for_each_nonzero(|column, _| last = column as usize);
            if last >= width {
                let problem =
                    format!("it has a value past the {width} features that the map takes");
                return Err(Error::Row { row, problem });
            }
        }
        Ok(examples)
    }

    fn engine(&self, job: &Job<'_>) -> Result<&Engine> {
        if let Some(engine) = self.engine.get() {
            return Ok(engine);
        }
        let Parts { description, landmarks, weights, .. } = &*self.parts;
        let bind = |rows| KernelMatrix::new(&description.kernel, rows, Precision::Double, job);
        let among_landmarks = landmarks.as_ref().map(bind).transpose()?;
        let has_sums = description.kind == Kind::Pca && description.columns <= FEW_COMPONENTS;
        let terms =
            |column| (0..).zip(weights[column..].iter().step_by(description.columns).copied());
        let columns = (0..description.columns).map(terms);
        let engine = Engine {
            weights: (!weights.is_empty() && !has_sums)
                .then(|| RightFactor::new(weights, self.parts.products())),
            monomials: Monomials::of(description),
            sums: has_sums.then(|| {
                Combination::new(columns, self.parts.landmark_count(), among_landmarks.as_ref())
            }),
            axes: axes::projection(&self.parts, job)?.map(Self::unchecked),
            among_landmarks,
        };
        Ok(self.engine.get_or_init(|| engine))
    }
}

fn sum_components(
    matrix: &KernelMatrix<'_>,
    weights: &Combination,
    offsets: &[f64],
    out: &mut [f64],
    job: &Job<'_>,
) -> Result<()> {
    let targets = &Vec::from_iter(0..matrix.targets().len() as u32);
    out.copy_from_slice(
        &matrix.multiply(Product { weights, targets, precision: Precision::Double }, job)?,
    );
    out.chunks_mut(offsets.len()).for_each(|row| add_scaled(row, 1.0, offsets));
    out.iter().all(|value| value.is_finite()).then_some(()).ok_or(Error::Overflow)
}

/// One task's buffers.
struct Worker<'a> {
    parts: &'a Parts,
    engine: &'a Engine,
    examples: &'a Examples<'a>,
    level: Level,
    left: LeftFactor,
    values: Vec<f64>,
}

impl<'a> Worker<'a> {
    fn new(
        parts: &'a Parts,
        engine: &'a Engine,
        examples: &'a Examples<'a>,
        block: usize,
        level: Level,
    ) -> Self {
        let depth = match parts.landmark_count() {
            _ if engine.weights.is_none() => 0,
            0 if examples.vectors().is_ok_and(Vectors::is_sparse) => 0,
            0 => parts.description.width,
            count => count,
        };
        let (left, values) = (LeftFactor::zeros(block, depth), Vec::new());
        Self { parts, engine, examples, level, left, values }
    }

    fn transform(
        &mut self,
        matrix: Option<&KernelMatrix<'_>>,
        rows: Range<usize>,
        out: &mut [f64],
        job: &Job<'_>,
    ) -> Result<()> {
        let Description { width, columns, .. } = self.parts.description;
        if let Some(matrix) = matrix {
            self.compare(matrix, rows, out, job)?;
            out.chunks_mut(columns).for_each(|row| add_scaled(row, 1.0, &self.parts.offsets));
        } else if let Some(monomials) = &self.engine.monomials {
            let (vectors, mut features) = (self.examples.vectors()?, vec![0.0; width]);
            for (row, out) in rows.zip(out.chunks_mut(columns)) {
                monomials.apply(vectors.row(row), &mut features, &mut self.values, out);
            }
        } else {
            self.project(rows)?;
            self.finish(out);
        }
        let finite = self.level.vectorize(
            #[inline(always)]
            || out.iter().fold(true, |all, value| all & value.is_finite()),
        );
        finite.then_some(()).ok_or(Error::Overflow)
    }

    /// The rows' similarities to the landmarks, times the weights if there are any.
    fn compare(
        &mut self,
        matrix: &KernelMatrix<'_>,
        rows: Range<usize>,
        out: &mut [f64],
        job: &Job<'_>,
    ) -> Result<()> {
        let (profile, count) = (matrix.profile(), self.parts.landmark_count());
        let (left, weights) = (&mut self.left, &self.engine.weights);
        let rows: Vec<u32> = rows.map(|row| row as u32).collect();
        let landmarks: Vec<u32> = (0..count as u32).collect();
        for (first, rows) in (0..).step_by(profile.strip_len).zip(rows.chunks(profile.strip_len)) {
            let (columns, lanes) = (matrix.columns(rows, job)?, f64::padded(rows.len()));
            for run in landmarks.chunks(profile.run_len) {
                self.values.resize(run.len() * lanes, 0.0);
                columns.fill(run, &mut self.values, lanes, job)?;
                for lane in 0..rows.len() {
                    let (row, start) = (first + lane, run[0] as usize);
                    let values = self.values.chunks_exact(lanes).map(|line| line[lane]);
                    if weights.is_some() {
                        left.set(row, start, values);
                    } else {
                        let out = &mut out[row * count + start..];
                        out.iter_mut().zip(values).for_each(|(out, value)| *out = value);
                    }
                }
            }
        }
        weights.iter().for_each(|weights| self.level.product(left, weights, out));
        Ok(())
    }

    /// Leaves the rows times the weights, plus the offsets, in `values`.
    fn project(&mut self, rows: Range<usize>) -> Result<()> {
        let (vectors, products) = (self.examples.vectors()?, self.parts.products());
        self.values.clear();
        self.values.resize(f64::padded(rows.len() * products), 0.0);
        let values = &mut self.values[..rows.len() * products];
        for ((at, row), sums) in rows.enumerate().zip(values.chunks_mut(products)) {
            match vectors.row(row) {
                Row::Dense(row) => self.left.set(at, 0, row.iter().copied()),
                Row::DenseSingle(row) => self.left.set(at, 0, row.iter().map(|&x| x.into())),
                Row::Sparse(columns, entries) => self.level.vectorize(
                    #[inline(always)]
                    || {
                        for (&column, &x) in columns.iter().zip(entries).filter(|(_, x)| **x != 0.0)
                        {
                            let weights = &self.parts.weights[column as usize * products..];
                            sums.iter_mut().zip(weights).for_each(|(sum, w)| *sum += x * w);
                        }
                    },
                ),
            }
        }
        if let Some(weights) = self.engine.weights.as_ref().filter(|_| !vectors.is_sparse()) {
            self.level.product(&self.left, weights, values);
        }
        for sums in values.chunks_mut(products) {
            sums.iter_mut().zip(&self.parts.offsets).for_each(|(sum, offset)| *sum += offset);
        }
        Ok(())
    }

    /// Turns what `project` left into features.
    fn finish(&mut self, out: &mut [f64]) {
        let Description { kind, columns, .. } = self.parts.description;
        let scale = match kind {
            Kind::Fourier => {
                self.level.cos(&mut self.values);
                (2.0 / columns as f64).sqrt()
            }
            Kind::Sketch => (columns as f64).sqrt().recip(),
            _ => 1.0,
        };
        for (out, sums) in out.chunks_mut(columns).zip(self.values.chunks(self.parts.products())) {
            out.fill(scale);
            for factor in sums.chunks(columns) {
                out.iter_mut().zip(factor).for_each(|(out, value)| *out *= value);
            }
        }
    }
}
