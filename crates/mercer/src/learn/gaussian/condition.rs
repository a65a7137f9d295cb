//! Conditioning a process on its rows: the coefficients of the mean, and what the spread will need.

use std::time::Duration;

use mercer_kernels::Job;
use mercer_kernels::matrix::Precision;

use super::search::NOISE_STRIDE;
use crate::linalg::BlockedCholesky;
use crate::model::Process;
use crate::process::{
    Covariance, GUARDED_SHARE, Groups, Likelihood, Observations, affordable_side, all_rows,
    log_density,
};
use crate::solver::ridge::{Effort, Options, Stop, System};
use crate::{Error, Kernel, Result};

/// Up to this many rows are factorised, which takes half of the default budget.
const MOST_DIRECT: usize = 8192;
/// Beyond that, the spread is conditioned on the means of at most this many groups.
const MOST_GROUPS: usize = 4096;
const RESIDUAL: f64 = 1e-6;
/// About the products that conjugate gradients take.
const USUAL_ITERATIONS: f64 = 100.0;
/// Past the time limit, a solve gets this long, and a few costly rows as long again.
const GRACE: Duration = Duration::from_millis(400);
const ROWS_IN_HASTE: usize = 512;
/// With a larger residual, conjugate gradients that were cut short are worse than those few rows.
const USABLE_RESIDUAL: f64 = 0.1;
/// A similarity is indefinite if this share of its diagonal, as noise, does not let it be factorised.
const INDEFINITE: f64 = 1e-5;

pub struct Conditioned<'a> {
    /// Its targets have a scale of 1.
    pub process: Process,
    pub observations: Observations<'a>,
    /// Output by output.
    pub coefficients: Vec<f64>,
    /// The residual of conjugate gradients, and why they stopped, if they were used.
    pub iterative: Option<(f64, Stop)>,
    /// The places of the rows that were used, if there was no time for all.
    pub places: Option<Vec<usize>>,
}

pub fn most_direct(job: &Job<'_>) -> usize {
    MOST_DIRECT.min(affordable_side(2, job))
}

/// In vector operations.
pub fn solving_work(kernel: &Kernel, observations: &Observations<'_>, job: &Job<'_>) -> f64 {
    let len = observations.len() as f64;
    let square = kernel.work(&observations.examples, len * len);
    if observations.len() <= most_direct(job) {
        square + len.powi(3) / 16.0
    } else {
        USUAL_ITERATIONS * square
    }
}

/// If it `may_raise_noise`, it does so until the covariance is positive definite. The caller numbers
/// the observations as `rows`.
pub fn condition<'a>(
    covariance: &Covariance,
    observations: &Observations<'a>,
    may_raise_noise: bool,
    rows: &[u32],
    job: &Job<'_>,
) -> Result<Conditioned<'a>> {
    // The same rows as the model will keep, so that it factorises the same square once it is loaded.
    let mut observations = observations.clone();
    if !observations.is_matrix {
        observations.examples =
            covariance.kernel().keep(&observations.examples, &all_rows(rows.len()))?;
    }
    let directly = |observations: &Observations<'a>, rows: &[u32], job: &Job<'_>| {
        let mut covariance = covariance.clone();
        // The search may have seen only some of the rows, or have been cut short.
        let is_guarded = may_raise_noise && is_indefinite(&covariance.kernel(), observations, job)?;
        loop {
            let quieter = covariance.with_all_noise_times(GUARDED_SHARE);
            if (!is_guarded || factorize(&quieter, observations, job)?.is_some())
                && let Some(fit) = factorize(&covariance, observations, job)?
            {
                return Ok(fit);
            }
            let noisier = covariance.with_noise_times(NOISE_STRIDE);
            if !may_raise_noise || noisier == covariance {
                return Err(why_singular(&covariance, observations, rows, job)?);
            }
            covariance = noisier;
        }
    };
    let whole = job.within_time_limit(GRACE, |job| match rows.len() <= most_direct(job) {
        true => directly(&observations, rows, job),
        false => iterate(covariance, &observations, job),
    })?;
    if let Some(fit) = whole {
        return Ok(fit);
    }
    let places = observations.sample(ROWS_IN_HASTE, job.seed());
    let few = observations.select(&places)?;
    let rows = Vec::from_iter(places.iter().map(|&at| rows[at]));
    let fit = match covariance.kernel().is_costly(&few.examples) {
        true => job.within_time_limit(2 * GRACE, |job| directly(&few, &rows, job))?,
        false => Some(directly(&few, &rows, job)?),
    };
    Ok(Conditioned { places: Some(places), ..fit.ok_or(Error::TimeLimit)? })
}

fn factorize<'a>(
    covariance: &Covariance,
    observations: &Observations<'a>,
    job: &Job<'_>,
) -> Result<Option<Conditioned<'a>>> {
    let (len, lease) = (observations.len(), job.lease());
    lease.take(size_of::<f64>() * len * len);
    let groups = Groups::singletons(len);
    let square = groups.square(observations, covariance, job)?;
    let mut process = Process::conditioned(covariance, observations, groups);
    if observations.is_matrix {
        process.keep_square(&square, observations, job)?;
    }
    let Some(factor) = BlockedCholesky::new(square, len, job)? else { return Ok(None) };
    let mut coefficients = observations.targets.clone();
    factor.solve(&mut coefficients, job)?;
    process.log_likelihood =
        log_density(&factor, process.scales.len(), &observations.targets, &coefficients);
    if !process.log_likelihood.is_finite() {
        let problem = "the labels are too large for the kernel and its noise, so their likelihood \
                       overflows; normalise the labels (normalize_y), or scale them";
        return Err(Error::Data(problem.into()));
    }
    process.keep_factor(factor);
    Ok(Some(Conditioned {
        process,
        observations: observations.clone(),
        coefficients,
        iterative: None,
        places: None,
    }))
}

fn iterate<'a>(
    covariance: &Covariance,
    observations: &Observations<'a>,
    job: &Job<'_>,
) -> Result<Conditioned<'a>> {
    let (len, rows) = (observations.len(), &all_rows(observations.len()));
    let blocks = Likelihood::estimating_blocks(observations, covariance, job)?;
    let estimate =
        Likelihood::new(covariance, blocks, len, job)?.value(&covariance.theta(), job)?;
    let groups =
        Groups::of_neighbours(observations, covariance, MOST_GROUPS.min(most_direct(job)), job)?;
    let mut process = Process::conditioned(covariance, observations, groups);
    if observations.is_matrix {
        process.keep_square(
            &process.groups.square(observations, covariance, job)?,
            observations,
            job,
        )?;
    }
    let unsolved = |residual: f64| {
        Error::Data(format!(
            "conjugate gradients found no solution (their residual is {residual:.1e}): the noise is \
             too small for rows that are repeated or very close, or the similarity is not positive \
             semi-definite; raise alpha"
        ))
    };
    process.log_likelihood = estimate.ok_or_else(|| unsolved(1.0))?;

    let matrix = &observations.matrix(&covariance.kernel(), Precision::Single, job)?;
    let system = System { matrix, rows, noises: &observations.noises(covariance, job)? };
    let effort = Effort { tolerance: RESIDUAL, ..Effort::default() };
    let solution = system.iterate(&observations.targets, effort, Options::default(), job)?;
    match solution.stop {
        Stop::TimeLimit if solution.residual > USABLE_RESIDUAL => Err(Error::TimeLimit),
        _ if solution.residual >= 1.0 => Err(unsolved(solution.residual)),
        stop => Ok(Conditioned {
            process,
            observations: observations.clone(),
            coefficients: solution.coefficients,
            iterative: Some((solution.residual, stop)),
            places: None,
        }),
    }
}

/// Whether a sample of the rows shows a negative eigenvalue.
pub fn is_indefinite(
    kernel: &Kernel,
    observations: &Observations<'_>,
    job: &Job<'_>,
) -> Result<bool> {
    if kernel.is_psd() {
        return Ok(false);
    }
    let sample = observations.select(&observations.sample(ROWS_IN_HASTE, job.seed()))?;
    let len = sample.len();
    let mut square = sample.square(kernel, &vec![0.0; len], job)?;
    let largest = square.iter().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
    square.iter_mut().step_by(len + 1).for_each(|own| *own += INDEFINITE * largest);
    Ok(BlockedCholesky::new(square, len, job)?.is_none())
}

fn why_singular(
    covariance: &Covariance,
    observations: &Observations<'_>,
    rows: &[u32],
    job: &Job<'_>,
) -> Result<Error> {
    let kernel = covariance.kernel();
    let cause = if is_indefinite(&kernel, observations, job)? {
        "the similarity is not positive semi-definite, and the noise does not make up for it".into()
    } else if let Some(pair) = observations.repeats(&kernel, job)?.first() {
        let [first, second] = pair.map(|at| rows[at]);
        format!(
            "the kernel cannot tell row {second} from row {first}, and there is too little noise for repeated rows"
        )
    } else {
        "the noise is lost in rounding beside the kernel's values, by which some rows are a mix of others".into()
    };
    Ok(Error::Data(format!(
        "the covariance of the training rows is not positive definite: {cause}; raise alpha, or let the noise be learned"
    )))
}
