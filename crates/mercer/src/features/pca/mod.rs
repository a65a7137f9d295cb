//! Kernel principal component analysis.
//!
//! With v and λ an eigenpair of the centred matrix H K H, a row x has the coordinate
//! Σ wᵢ (K(x, xᵢ) − mᵢ), where w = v / √λ and mᵢ is the mean of K's row i. A training row's is √λ vᵢ.
//! So the map's landmarks are all the training rows, its weights are w, and its offsets are −w·m.

mod warnings;

use mercer_kernels::defaults::settle;
use mercer_kernels::matrix::Precision;
use mercer_kernels::vectors::{Storage, Vectors};
use mercer_kernels::{Job, KernelMatrix};

use super::map::{Kind, Parts, Spectrum};
use super::{FeatureMap, axes};
use crate::linalg::{View, dot};
use crate::solver::eigen::{Eigenpairs, Problem};
use crate::{Error, Examples, Kernel, Labels, Preparation, Result, Runtime, Scaling};

/// An eigenvalue below this share of the largest counts as zero.
const NEGLIGIBLE: f64 = 1e-12;
/// The same, for a matrix that was given in `f32`.
const NEGLIGIBLE_IN_SINGLE: f64 = 2e-7;

/// Kernel principal component analysis, ready to be fitted. It gives a [`FeatureMap`] whose columns
/// are the directions in which the rows vary most, as the similarity sees them.
///
/// A few components of many rows are found by iteration, which need not hold the kernel's matrix,
/// and whose result the memory budget and the seed can change within the tolerance. Directions of
/// negative eigenvalue are left out, and [`FeatureMap::warnings`] says so.
///
/// ```
/// use mercer::{Examples, KernelPca, Runtime};
///
/// let on_a_line = Examples::dense(vec![0.0, 0.0, 3.0, 4.0, 9.0, 12.0], 2)?;
/// let runtime = Runtime::default();
/// let map = KernelPca::new(1).kernel("linear".parse()?).fit(&on_a_line, &runtime)?;
///
/// let components = map.components().expect("the map has principal components");
/// assert!((components.eigenvalues()[0] - 350.0 / 3.0).abs() < 1e-9);
/// assert!((components.coordinates()[2] - 25.0 / 3.0).abs() < 1e-9);
/// let centre = map.transform(&Examples::dense(vec![4.0, 16.0 / 3.0], 2)?, &runtime)?;
/// assert!(centre[0].abs() < 1e-9);
/// # Ok::<(), mercer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct KernelPca {
    components: usize,
    kernel: Kernel,
    drops_zeros: bool,
    prefers_dense: bool,
    tolerance: f64,
    max_iterations: u64,
}

impl KernelPca {
    /// With this many components, or one for each row if that is fewer.
    pub fn new(components: usize) -> Self {
        Self {
            components,
            kernel: Kernel::default(),
            drops_zeros: false,
            prefers_dense: false,
            tolerance: 1e-8,
            max_iterations: u64::MAX,
        }
    }

    /// With every component whose eigenvalue is above zero.
    pub fn all() -> Self {
        Self::new(usize::MAX).drop_zeros(true)
    }

    /// The default is `rbf`, with `gamma` from the data.
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }

    /// Whether to leave out a component whose eigenvalue is not above zero. By default it is a column
    /// of zeros.
    pub fn drop_zeros(self, drops_zeros: bool) -> Self {
        Self { drops_zeros, ..self }
    }

    /// Whether to decompose the whole matrix wherever the memory budget has room for that.
    pub fn dense(self, prefers_dense: bool) -> Self {
        Self { prefers_dense, ..self }
    }

    /// The [`Components::residual`](crate::Components::residual) at which to stop iterating. The
    /// default is 10⁻⁸, and 0 goes on until only rounding is left.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The most passes over the kernel's matrix. By default only a stall ends a fit early.
    pub fn max_iterations(self, max_iterations: u64) -> Self {
        Self { max_iterations, ..self }
    }

    /// Checks the parameters, as [`KernelPca::fit`] does first.
    pub fn check(&self) -> Result<()> {
        if self.components == 0 {
            Err(Error::parameter("the number of components", 0, "at least 1"))
        } else if self.max_iterations == 0 {
            Err(Error::parameter("max_iter", 0, "at least 1"))
        } else if !(0.0..f64::INFINITY).contains(&self.tolerance) {
            Err(Error::parameter("tol", self.tolerance, "a finite number, 0 or more"))
        } else {
            Ok(())
        }
    }

    /// Finds the components. A map that did not reach the tolerance says why in its warnings.
    pub fn fit(&self, examples: &Examples<'_>, runtime: &Runtime) -> Result<FeatureMap> {
        self.check()?;
        if examples.is_empty() {
            return Err(Error::Data("there are no rows".into()));
        }
        self.kernel.check_training(examples)?;
        let len = examples.len() as f64;
        let work = self.kernel.work(examples, len * len) + len.powi(3) / 8.0;
        FeatureMap::new(Job::run(runtime, work, |job| self.run(examples, job))?)
    }

    /// Fits a [`Preparation`] and then the map, which keeps it and so takes raw rows. Only the
    /// preparation reads the labels and their weights; [`Labels::none`] will do.
    pub fn fit_prepared(
        &self,
        scaling: Scaling,
        examples: &Examples<'_>,
        labels: &Labels,
        runtime: &Runtime,
    ) -> Result<FeatureMap> {
        self.check()?;
        let preparation = Preparation::fit_with(examples, labels, &self.kernel, scaling, runtime)?;
        let prepared = self.clone().kernel(preparation.kernel().clone());
        Ok(prepared.fit(&preparation.apply(examples)?, runtime)?.prepared_by(preparation))
    }

    fn run(&self, examples: &Examples<'_>, job: &Job<'_>) -> Result<Parts> {
        let (len, kernel) = (examples.len(), settle(&self.kernel, examples, None, job)?);
        let rows = Vec::from_iter(0..len as u32);
        let centre = |rows: &Vectors<'_>| Examples::dense(axes::centred(rows)?.0, rows.width());
        let centred = axes::dense_rows(&kernel, examples).map(centre).transpose()?;
        let compared = centred.as_ref().unwrap_or(examples);
        let matrix = &KernelMatrix::training(&kernel, compared, &rows, Precision::Double, job)?;
        let columns = self.components.min(len);
        let most_nonzero =
            if kernel.is_linear() { examples.vectors()?.width().max(1) } else { len };
        let Self { tolerance, max_iterations, prefers_dense, .. } = *self;
        let count = columns.min(most_nonzero);
        let problem =
            Problem { kernel: &kernel, matrix, count, tolerance, max_iterations, prefers_dense };
        let found = problem.solve(job)?;
        let trace = matrix.diagonal(&rows)?.iter().sum::<f64>() - found.means.iter().sum::<f64>();
        if !(trace + found.values[0] + found.lowest).is_finite() {
            return Err(Error::Overflow);
        }

        let zero = found.rounding().max(negligible_share(&kernel, examples) * found.values[0]);
        let mut eigenvalues = Vec::from_iter(found.values.iter().copied().filter(|&it| it > zero));
        let mut weights = weights(&found, eigenvalues.len());
        let columns = if self.drops_zeros { eigenvalues.len() } else { columns };
        eigenvalues.resize(columns, 0.0);
        weights.resize(columns * len, 0.0);

        let is_indefinite = !kernel.is_psd() && warnings::is_indefinite(&found);
        let pairs = found.residuals.iter().zip(&found.values).filter(|pair| pair.1.abs() > zero);
        let spectrum = Spectrum {
            eigenvalues,
            trace: (!is_indefinite && trace > zero).then_some(trace),
            residual: pairs.map(|(residual, value)| residual / value.abs()).fold(0.0, f64::max),
            iterations: found.iterations,
        };
        let warnings = warnings::of(&problem, &found, &spectrum, is_indefinite);
        let landmarks =
            (!kernel.is_precomputed()).then(|| kernel.keep(examples, &rows)).transpose()?;
        let width = landmarks.as_ref().map_or(len, Examples::width);
        let mut parts = Parts {
            landmarks,
            landmark_rows: (0..len).collect(),
            offsets: weights.chunks(len).map(|own| -dot(own, &found.means)).collect(),
            weights: View::new(&weights, len).transposed(),
            ..Parts::new(Kind::Pca, kernel.clone(), width, columns)
        };
        if let Some(projection) = axes::projection(&parts, job)? {
            parts.offsets = projection.offsets;
        }
        (parts.description.spectrum, parts.description.warnings) = (Some(spectrum), warnings);
        Ok(parts)
    }
}

fn negligible_share(kernel: &Kernel, examples: &Examples<'_>) -> f64 {
    let is_single =
        examples.vectors().is_ok_and(|it| matches!(it.storage(), Storage::DenseSingle(_)));
    if kernel.is_precomputed() && is_single { NEGLIGIBLE_IN_SINGLE } else { NEGLIGIBLE }
}

/// The w of the first `count` pairs, one after another. Each one's largest entry is made positive.
fn weights(found: &Eigenpairs, count: usize) -> Vec<f64> {
    let mut weights = Vec::new();
    for (vector, value) in found.vectors.chunks(found.means.len()).zip(&found.values[..count]) {
        let larger = |most: f64, &entry: &f64| if entry.abs() > most.abs() { entry } else { most };
        let root = value.sqrt().copysign(vector.iter().fold(0.0, larger));
        weights.extend(vector.iter().map(|entry| entry / root));
    }
    weights
}
