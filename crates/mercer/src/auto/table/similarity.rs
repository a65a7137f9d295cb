//! A learned similarity on the training rows, and the fits of heads on it.

use mercer_kernels::defaults::settle;
use mercer_kernels::matrix::{Combination, Precision, Product};
use mercer_kernels::{Job, KernelMatrix};

use super::head::{Head, Method};
use super::partition::Partition;
use crate::linalg::View;
use crate::prepare::learned::{Parameters, Study};
use crate::solver::ridge::{Effort, Factored, Logistic, Options, Reach, Stop, System};
use crate::{Error, Examples, Kernel, Preparation, Result};

/// The residual that an iterative fit reaches. It is far below any table's noise.
const TOLERANCE: f64 = 0.01;
const MOST_ITERATIONS: u64 = 300;
/// A row's weight counts as at least this, which keeps its noise in the range of `f32`.
const LEAST_WEIGHT: f64 = 1e-9;
/// The logits of a class that is rarer than about this vary no more than if it were not.
const LEAST_VARIANCE: f64 = 0.1;
/// It keeps the intercept finite for a class that no row has.
const LARGEST_LOGIT: f64 = 30.0;
/// A matrix that rounding has made singular is factorised up to this many times, each with four times
/// the ridge of the last.
const MOST_ATTEMPTS: i32 = 12;

pub struct Similarity {
    pub preparation: Preparation,
    pub kernel: Kernel,
    /// Prepared.
    pub examples: Examples<'static>,
    pub ridge: f64,
    matrix: KernelMatrix<'static>,
}

/// A head's decision functions, with a coefficient for each of the rows that it was fitted to.
pub struct Expansion {
    /// Function by function.
    pub coefficients: Vec<f64>,
    pub intercepts: Vec<f64>,
    pub gap: f64,
    pub iterations: u64,
    pub has_converged: bool,
}

/// Each output's decision values on some rows.
pub type Values = Vec<Vec<f64>>;

impl Expansion {
    /// From the solution for the head's centred and scaled targets.
    fn of_ridge(head: &Head, solution: &[f64], gap: f64) -> Self {
        Self {
            coefficients: solution.iter().map(|value| value * head.goal.spread).collect(),
            intercepts: head.goal.means.clone(),
            gap,
            iterations: 0,
            has_converged: true,
        }
    }
}

impl Similarity {
    pub fn new(
        study: &Study,
        parameters: &Parameters,
        raw: &Examples<'static>,
        job: &Job<'_>,
    ) -> Result<Self> {
        let preparation = study.preparation(parameters)?;
        let examples = preparation.apply_with(raw, &job.nested())?;
        let kernel = settle(preparation.kernel(), &examples, None, job)?;
        let matrix = KernelMatrix::new(&kernel, &examples, Precision::Single, job)?;
        Ok(Self { preparation, kernel, examples, ridge: parameters.ridge(), matrix })
    }

    /// Fits the head to the rows, from their whole matrix.
    pub fn fit(&self, head: &Head, rows: &[u32], job: &Job<'_>) -> Result<Expansion> {
        self.with_factor(head, rows, job, &mut |factored| match head.method {
            Method::Ridge(_) | Method::Clipped { .. } => {
                let (solution, gap) = factored.refine(&head.goal.targets(rows), job)?;
                Ok(Expansion::of_ridge(head, &solution, gap))
            }
            Method::Logistic { .. } => Ok(self.logistic(&[head], factored, rows, job)?.remove(0)),
        })
    }

    /// Each head's values on the held-out rows, which it is not fitted to. For a quantity, each
    /// is left out alone, so that the residuals are as small as those of a fit to all the rows.
    pub fn hold_out(
        &self,
        heads: &[Head],
        partition: &Partition,
        job: &Job<'_>,
    ) -> Result<Vec<Values>> {
        let (kept, held) = (partition.kept(), partition.held_out());
        if heads[0].goal.classes().is_none() {
            let rows = partition.all();
            let residuals = self.with_factor(&heads[0], rows, job, &mut |factored| {
                factored.left_out(&targets(heads, rows), kept.len(), job)
            })?;
            return Ok(values_of_residuals(heads, held, &residuals));
        }
        let expansions = self.with_factor(&heads[0], kept, job, &mut |factored| {
            let solution = factored.solve(&heads[0].goal.targets(kept), job)?;
            let mut expansions = vec![Expansion::of_ridge(&heads[0], &solution, 0.0)];
            expansions.extend(self.logistic(&Vec::from_iter(&heads[1..]), factored, kept, job)?);
            Ok(expansions)
        })?;
        let all: Vec<f64> = expansions.iter().flat_map(|own| &own.coefficients).copied().collect();
        let weights =
            &Combination::dense(kept, &View::new(&all, kept.len()).transposed(), &self.matrix);
        let precision = Precision::single_if(self.matrix.profile().suits_single());
        let by_row = self.matrix.multiply(Product { weights, targets: held, precision }, job)?;
        let sums = View::new(&by_row, weights.outputs()).transposed();
        let mut sums = sums.chunks(held.len());
        let mut values = |intercept: &f64| -> Vec<f64> {
            sums.next().into_iter().flatten().map(|sum| sum + intercept).collect()
        };
        Ok(expansions.iter().map(|own| own.intercepts.iter().map(&mut values).collect()).collect())
    }

    /// Fits ridge's heads to all the rows by conjugate gradients. It also gives their values on the
    /// held-out rows, from twin fits without those.
    pub fn iterate(
        &self,
        heads: &[Head],
        partition: &Partition,
        job: &Job<'_>,
    ) -> Result<(Vec<Expansion>, Vec<Values>)> {
        let rows = partition.all();
        let noises = &noises(self.ridge, &heads[0], rows);
        let system = System { matrix: &self.matrix, rows, noises };
        let effort =
            Effort { tolerance: TOLERANCE, max_iterations: MOST_ITERATIONS, certifies: false };
        let is_held_out: Vec<bool> =
            (0..rows.len()).map(|at| at >= partition.kept().len()).collect();
        // Plain rows are those of the sharp term alone.
        let reach = match self.examples.as_table() {
            None => Reach::new(system, &self.kernel, self.examples.vectors()?, job)?,
            Some(_) => None,
        };
        let targets = targets(heads, rows);
        let options = Options { start: None, is_held_out: Some(is_held_out), reach };
        let solution = system.iterate(&targets, effort, options, job)?;
        if solution.stop == Stop::TimeLimit {
            return Err(Error::TimeLimit);
        }
        let expansion = |(head, own): (&Head, &[f64])| Expansion {
            iterations: solution.iterations,
            has_converged: solution.stop == Stop::Converged,
            ..Expansion::of_ridge(head, own, solution.residual)
        };
        let solutions = solution.coefficients.chunks(solution.coefficients.len() / heads.len());
        let residuals = solution.held_out.as_ref().map_or(&[][..], |held| &held.residuals);
        let values = values_of_residuals(heads, partition.held_out(), residuals);
        Ok((heads.iter().zip(solutions).map(expansion).collect(), values))
    }

    /// Runs a task on the factor of the rows' matrix. The ridge is raised if rounding needs that.
    fn with_factor<R>(
        &self,
        head: &Head,
        rows: &[u32],
        job: &Job<'_>,
        task: &mut dyn FnMut(&Factored<'_>) -> Result<R>,
    ) -> Result<R> {
        for raises in 0..MOST_ATTEMPTS {
            let noises = &noises(self.ridge * 4f64.powi(raises), head, rows);
            if let Some(factored) =
                Factored::new(System { matrix: &self.matrix, rows, noises }, job)?
            {
                return task(&factored);
            }
        }
        Err(Error::Overflow)
    }

    fn logistic(
        &self,
        heads: &[&Head],
        factored: &Factored<'_>,
        rows: &[u32],
        job: &Job<'_>,
    ) -> Result<Vec<Expansion>> {
        let Some(first) = heads.first() else { return Ok(Vec::new()) };
        let logit = |share: &f64| (share / (1.0 - share)).ln().clamp(-LARGEST_LOGIT, LARGEST_LOGIT);
        let mut problems = Vec::new();
        for Head { method, goal } in heads {
            let Method::Logistic { gain } = method else { continue };
            for (output, share) in goal.means.iter().enumerate() {
                // A logit moves 1/variance times as far as the probability that ridge fits.
                let penalty = self.ridge * (share * (1.0 - share)).max(LEAST_VARIANCE) / gain;
                let is_positive = rows.iter().map(|&row| goal.is_positive(output, row)).collect();
                problems.push(Logistic::new(is_positive, logit(share), penalty));
            }
        }
        let weights: Vec<f64> =
            noises(1.0, first, rows).iter().map(|noise| noise.recip()).collect();
        Logistic::solve_all(&mut problems, factored, &weights, job)?;
        let expansion = |(head, own): (&&Head, &[Logistic])| {
            let gap = own.iter().map(|one| one.gap).fold(0.0, f64::max);
            Expansion {
                coefficients: own.iter().flat_map(|one| &one.coefficients).copied().collect(),
                intercepts: head.goal.means.iter().map(logit).collect(),
                gap,
                iterations: 0,
                has_converged: gap <= TOLERANCE,
            }
        };
        Ok(heads.iter().zip(problems.chunks(first.goal.outputs())).map(expansion).collect())
    }
}

fn noises(ridge: f64, head: &Head, rows: &[u32]) -> Vec<f64> {
    rows.iter().map(|&row| ridge / head.goal.weights[row as usize].max(LEAST_WEIGHT)).collect()
}

fn targets(heads: &[Head], rows: &[u32]) -> Vec<f64> {
    heads.iter().flat_map(|head| head.goal.targets(rows)).collect()
}

/// From the residuals of the heads' centred and scaled targets.
fn values_of_residuals(heads: &[Head], rows: &[u32], residuals: &[f64]) -> Vec<Values> {
    let of_head = |(Head { goal, .. }, residuals): (&Head, &[f64])| {
        let targets = goal.targets(rows);
        let outputs = targets.chunks(rows.len()).zip(residuals.chunks(rows.len())).zip(&goal.means);
        let of_output = |((targets, residuals), mean): ((&[f64], &[f64]), &f64)| {
            targets.iter().zip(residuals).map(|(y, miss)| mean + goal.spread * (y - miss)).collect()
        };
        outputs.map(of_output).collect()
    };
    heads.iter().zip(residuals.chunks(residuals.len() / heads.len())).map(of_head).collect()
}
