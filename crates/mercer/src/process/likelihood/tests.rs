use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::process::Hyperparameter;
use crate::{Examples, Kernel, Runtime};

const ROWS: usize = 70;

fn free(value: f64) -> Hyperparameter {
    Hyperparameter::free(value, 1.0, [1e-5, 1e5])
}

fn radial(kernel: &str, lengths: &[f64]) -> Covariance {
    let lengths = lengths.iter().copied().map(free).collect();
    Covariance::Radial { kernel: kernel.parse().unwrap(), lengths }
}

/// Two outputs, with uneven weights and noises. The last row repeats the first.
fn observations(width: usize) -> Observations<'static> {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut draw = |count: usize| Vec::from_iter((0..count).map(|_| 0.1 + random.random::<f64>()));
    let mut values = draw((ROWS - 1) * width);
    values.extend_from_within(..width);
    let examples = Examples::dense(values, width).unwrap();
    let alphas = draw(ROWS).iter().map(|share| 0.01 * share).collect();
    Observations {
        examples,
        is_matrix: false,
        targets: draw(2 * ROWS),
        alphas,
        weights: draw(ROWS),
    }
}

/// The likelihood from the engine's values of the covariance's own expression.
fn by_the_engine(
    covariance: &Covariance,
    observations: &Observations<'_>,
    job: &Job<'_>,
) -> Result<f64> {
    let noises = observations.noises(covariance, job)?;
    let square = observations.square(&covariance.kernel(), &noises, job)?;
    let factor = BlockedCholesky::new(square, ROWS, job)?.unwrap();
    let mut coefficients = observations.targets.clone();
    factor.solve(&mut coefficients, job)?;
    Ok(log_density(&factor, 2, &observations.targets, &coefficients))
}

#[test]
fn values_match_the_engine_and_gradients_match_its_differences() {
    let (constant, white) =
        (|value| Covariance::Constant(free(value)), Covariance::White(free(0.2)));
    let linear = Covariance::Fixed(Kernel::linear());
    let mut cases = Vec::new();
    for kernel in ["rbf", "matern(nu=0.5)", "matern(nu=1.5)", "matern(nu=2.5)", "laplacian"] {
        cases.push((3, radial(kernel, &[0.5, 1.0, 2.0])));
        cases.push((3, radial(kernel, &[0.7])));
        cases.push((MOST_COLUMNS + 1, radial(kernel, &[5.0])));
    }
    cases.extend([
        (3, radial("chi2", &[0.7])),
        (
            3,
            radial("rbf[2, 0]", &[0.5, 3.0]).times(radial("matern[1]", &[0.4]).plus(constant(0.3))),
        ),
        (3, Covariance::Power(linear.clone().plus(constant(0.5)).into(), 3)),
        (3, white.clone().times(linear).plus(Covariance::Constant(Hyperparameter::fixed(2.0)))),
    ]);
    for (width, covariance) in cases {
        let (covariance, observations) =
            (constant(1.3).times(covariance).plus(white.clone()), observations(width));
        Job::run(&Runtime::default(), 0.0, |job| {
            let likelihood = Likelihood::new(&covariance, vec![observations.clone()], ROWS, job)?;
            let (theta, kernel) = (covariance.theta(), covariance.kernel());
            let (value, gradient) = likelihood.value_and_gradient(&theta, job)?.unwrap();
            assert!(
                (value - by_the_engine(&covariance, &observations, job)?).abs() < 1e-5,
                "{kernel}"
            );
            assert_eq!(gradient.len(), theta.len());
            for (at, slope) in gradient.into_iter().enumerate() {
                let moved = |step: f64| {
                    let mut theta = theta.clone();
                    theta[at] += step;
                    by_the_engine(&covariance.with_theta(&theta), &observations, job)
                };
                let difference = (moved(1e-4)? - moved(-1e-4)?) / 2e-4;
                assert!(
                    (slope - difference).abs() < 1e-5,
                    "{kernel}, {at}: {slope} and {difference}"
                );
            }
            Ok(())
        })
        .unwrap();
    }
}
