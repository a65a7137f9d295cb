//! How sure a Gaussian process is, on new rows.
//!
//! With the groups' square L Lᵀ, a row's *projection* is v = L⁻¹Sᵀkₓ. The training rows explain
//! v · v′ of the covariance of two rows, and the rest remains.

use mercer_kernels::matrix::{Precision, Product};
use mercer_kernels::{Job, KernelMatrix};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::intervals::check_level;
use super::{Model, Process};
use crate::linalg::{Eigen, View, add_scaled, dot, product, symmetric_inner_products};
use crate::process::{Observations, all_rows, central_quantile};
use crate::{Error, Examples, Result, Runtime};

/// The rows whose projections are held at once, for their variances.
const ROWS_TOGETHER: usize = 1024;

/// A Gaussian process's distribution over the values of its function at some rows. Their means are
/// [`Model::predict_values`].
///
/// The noise of a new label is no part of it, except in [`Posterior::intervals`].
#[derive(Clone)]
pub struct Posterior<'a> {
    model: &'a Model,
    process: &'a Process,
    examples: Examples<'a>,
    among: Option<Examples<'a>>,
}

impl Model {
    /// The distribution at these rows. It is an error unless the model is a Gaussian process.
    pub fn posterior<'a>(&'a self, examples: &Examples<'a>) -> Result<Posterior<'a>> {
        Ok(Posterior {
            model: self,
            process: self.process()?,
            examples: examples.clone(),
            among: None,
        })
    }
}

impl<'a> Posterior<'a> {
    /// For a precomputed kernel, gives the square matrix among the new rows. Without it there are no
    /// covariances, and there are deviations only if the training matrix had a constant diagonal.
    pub fn among(self, matrix: &Examples<'a>) -> Self {
        Self { among: Some(matrix.clone()), ..self }
    }

    /// The standard deviation of each target, row by row.
    pub fn deviations(&self, runtime: &Runtime) -> Result<Vec<f64>> {
        self.run(runtime, 0.0, |rows, job| {
            let mut variances = self.variances(rows, job)?;
            if self.process.deviations_have_noise {
                add_scaled(&mut variances, 1.0, &self.white_noises(rows, job)?);
            }
            self.in_label_units(variances)
        })
    }

    /// A lower and an upper bound for each target, row by row, between which a new label falls with
    /// the probability `level`.
    pub fn intervals(&self, level: f64, runtime: &Runtime) -> Result<Vec<[f64; 2]>> {
        check_level(level)?;
        let deviations = self.run(runtime, 0.0, |rows, job| {
            let noises = self.white_noises(rows, job)?.into_iter().map(self.process.noise());
            let variances = self.variances(rows, job)?.into_iter().zip(noises);
            self.in_label_units(variances.map(|(variance, noise)| variance + noise).collect())
        })?;
        let (means, z) =
            (self.model.predict_values(&self.examples, runtime)?, central_quantile(level));
        Ok(means
            .iter()
            .zip(deviations)
            .map(|(mean, own)| [mean - z * own, mean + z * own])
            .collect())
    }

    /// For each target in turn, the square of covariances among the rows.
    pub fn covariances(&self, runtime: &Runtime) -> Result<Vec<f64>> {
        self.reserve(self.process.scales.len() * self.examples.len())?;
        let square = self.run(runtime, 1.0, |rows, job| self.square(rows, job))?;
        let of_target = |&scale: &f64| square.iter().map(move |value| value * scale * scale);
        finite(self.process.scales.iter().flat_map(of_target).collect())
    }

    /// Draws `count` functions, by the runtime's seed. For each row and then each target, it gives
    /// that many values.
    pub fn sample(&self, count: usize, runtime: &Runtime) -> Result<Vec<f64>> {
        let (len, scales) = (self.examples.len(), &self.process.scales);
        let width = count.saturating_mul(scales.len());
        self.reserve(width.saturating_add(len).saturating_mul(3))?;
        let means = self.model.predict_values(&self.examples, runtime)?;
        if len * width == 0 {
            return Ok(Vec::new());
        }
        let mut draws = self.run(runtime, 4.0, |rows, job| {
            // Close rows make the square singular, so it has eigenvectors where it may have no factor.
            let (eigen, scale) = Eigen::of_symmetric_part(self.square(rows, job)?, len, job)?;
            let mut random = ChaCha8Rng::seed_from_u64(job.seed());
            let deviations = eigen.values.iter().map(|value| (value.max(0.0) * scale).sqrt());
            let along = deviations.flat_map(|deviation| std::iter::repeat_n(deviation, width));
            let along: Vec<f64> = along
                .map(|deviation| deviation * random.sample::<f64, _>(StandardNormal))
                .collect();
            let directions = View::new(&eigen.vectors, len).transposed();
            product(View::new(&directions, len), View::new(&along, width), job)
        })?;
        for ((own, mean), scale) in draws.chunks_mut(count).zip(means).zip(scales.iter().cycle()) {
            own.iter_mut().for_each(|draw| *draw = mean + scale * *draw);
        }
        finite(draws)
    }

    /// Refuses a result of this many values for each row, if the machine cannot hold it.
    fn reserve(&self, per_row: usize) -> Result<()> {
        let len = self.examples.len();
        let values = len.saturating_mul(per_row.saturating_add(self.process.groups.count()));
        Vec::<f64>::new().try_reserve_exact(values).map_err(|_| {
            Error::Resources(format!("the joint distribution of {len} rows does not fit in memory"))
        })
    }

    /// Runs a task on the rows as the kernel sees them. It takes about `cubes` × their number cubed.
    fn run<R: Default + Send>(
        &self,
        runtime: &Runtime,
        cubes: f64,
        task: impl FnOnce(&Examples<'_>, &Job<'_>) -> Result<R> + Send,
    ) -> Result<R> {
        let rows = &self.model.conform(&self.examples, runtime)?;
        if rows.is_empty() {
            return Ok(R::default());
        }
        let (len, groups) = (rows.len() as f64, self.process.groups.count() as f64);
        let solves = len + if self.process.factor.get().is_some() { 0.0 } else { groups };
        let values = self.model.kernel().work(rows, len * self.model.support().len() as f64);
        let work = values + (solves * groups * groups + cubes * len.powi(3)) / 16.0;
        Job::run(runtime, work, |job| task(rows, job))
    }

    /// What gives the kernel's values among the rows.
    fn own_examples<'r>(&'r self, rows: &Examples<'r>) -> Result<Examples<'r>> {
        match &self.among {
            _ if !self.model.kernel().is_precomputed() => Ok(rows.clone()),
            Some(among) if among.len() == rows.len() => {
                self.model.kernel().check_training(among).map(|()| among.clone())
            }
            _ => Err(Error::Data(
                "the spread needs the new rows' similarities to themselves, which a precomputed \
                 matrix does not hold; give the similarity as a function, or for deviations and \
                 intervals, normalise the matrix to a constant diagonal"
                    .into(),
            )),
        }
    }

    fn white_noises(&self, rows: &Examples<'_>, job: &Job<'_>) -> Result<Vec<f64>> {
        self.process.covariance.signal_and_noise().1.diagonal(rows, job)
    }

    /// The function's, for a normalised target.
    fn variances(&self, rows: &Examples<'_>, job: &Job<'_>) -> Result<Vec<f64>> {
        let mut variances = match self.process.own_value.filter(|_| self.among.is_none()) {
            Some(own_value) => vec![own_value; rows.len()],
            None => self
                .process
                .covariance
                .signal_and_noise()
                .0
                .diagonal(&self.own_examples(rows)?, job)?,
        };
        self.for_each_projection(rows, ROWS_TOGETHER, job, |first, projections| {
            for (at, variance) in variances[first..][..projections.rows].iter_mut().enumerate() {
                *variance -= dot(projections.row(at), projections.row(at));
            }
            Ok(())
        })?;
        Ok(finite(variances)?.into_iter().map(|variance| variance.max(0.0)).collect())
    }

    fn square(&self, rows: &Examples<'_>, job: &Job<'_>) -> Result<Vec<f64>> {
        let (len, kernel) = (rows.len(), self.model.kernel());
        let own = Observations::of_rows(kernel, &self.own_examples(rows)?, &all_rows(len))?;
        let noises = if self.process.deviations_have_noise {
            self.white_noises(rows, job)?
        } else {
            vec![0.0; len]
        };
        let mut square = own.square(kernel, &noises, job)?;
        self.for_each_projection(rows, len, job, |_, projections| {
            add_scaled(
                &mut square,
                -1.0,
                &symmetric_inner_products(projections, projections, job)?,
            );
            Ok(())
        })?;
        let mut square = finite(square)?;
        square.iter_mut().step_by(len + 1).for_each(|variance| *variance = variance.max(0.0));
        Ok(square)
    }

    /// Hands `each` the projections of up to `together` rows at a time, and the first one's number.
    fn for_each_projection(
        &self,
        rows: &Examples<'_>,
        together: usize,
        job: &Job<'_>,
        mut each: impl FnMut(usize, View<'_, f64>) -> Result<()>,
    ) -> Result<()> {
        let (model, count) = (self.model, self.process.groups.count());
        if count == 0 {
            return Ok(());
        }
        let matrix = match model.support_vectors() {
            Some(kept) => {
                KernelMatrix::new(model.kernel(), kept, Precision::Double, job)?.against(rows)
            }
            None => KernelMatrix::precomputed(model.kernel(), model.support(), rows, job)?,
        };
        let (factor, weights) = (model.factor(job)?, &self.process.groups.combination(&matrix));
        for targets in all_rows(rows.len()).chunks(together) {
            let mut sums =
                matrix.multiply(Product { weights, targets, precision: Precision::Double }, job)?;
            factor.solve_lower(&mut sums, job)?;
            each(targets[0] as usize, View::new(&sums, count))?;
        }
        Ok(())
    }

    /// From each row's normalised variance, each target's standard deviation.
    fn in_label_units(&self, variances: Vec<f64>) -> Result<Vec<f64>> {
        let of_row =
            |variance: f64| self.process.scales.iter().map(move |scale| scale * variance.sqrt());
        finite(variances.into_iter().flat_map(of_row).collect())
    }
}

fn finite(values: Vec<f64>) -> Result<Vec<f64>> {
    let problem = "the spread overflows double precision; scale the labels or the features";
    values
        .iter()
        .all(|value| value.is_finite())
        .then_some(values)
        .ok_or_else(|| Error::Data(problem.into()))
}
