//! Gaussian processes, against closed forms.

use std::f64::consts::TAU;
use std::ops::ControlFlow;

use mercer::select::Search;
use mercer::{Error, Examples, GaussianProcess, Labels, Model, Runtime, Svm};

use crate::problems::kernel;

fn assert_close(found: &[f64], expected: &[f64]) {
    let are_close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9);
    assert!(are_close && found.len() == expected.len(), "{found:?} and {expected:?}");
}

fn line(places: &[f64]) -> Examples<'static> {
    Examples::dense(places.to_vec(), 1).unwrap()
}

/// A wave with a jitter that no smooth function explains.
fn wave(rows: u32) -> (Examples<'static>, Labels) {
    let places: Vec<f64> = (0..rows).map(|row| 6.0 * f64::from(row) / f64::from(rows)).collect();
    let label = |place: &f64| place.sin() + 0.1 * (1e5 * place * place).sin();
    (line(&places), Labels::values(Vec::from_iter(places.iter().map(label))).unwrap())
}

#[test]
fn one_observation_has_its_closed_form() {
    let runtime = &Runtime::default();
    let process =
        GaussianProcess::new(kernel("2 * matern(nu=0.5, gamma=1)")).optimize(false).alpha(0.5);
    let model = process.fit(&line(&[0.0]), &Labels::values([3.0]).unwrap(), runtime).unwrap();
    let (new, k) = (line(&[0.0, 1.0]), [2.0, 2.0 * f64::exp(-1.0)]);
    let means = k.map(|k| k * 3.0 / 2.5);
    let variances = k.map(|k| 2.0 - k * k / 2.5);
    let between = k[1] - k[0] * k[1] / 2.5;
    let posterior = model.posterior(&new).unwrap();
    assert_close(&model.predict_values(&new, runtime).unwrap(), &means);
    assert_close(&posterior.deviations(runtime).unwrap(), &variances.map(f64::sqrt));
    assert_close(
        &posterior.covariances(runtime).unwrap(),
        &[variances[0], between, between, variances[1]],
    );
    let half = 1.959_963_984_540 * (variances[0] + 0.5).sqrt();
    assert_close(
        &model.predict_interval(&new, 0.95, runtime).unwrap()[0],
        &[means[0] - half, means[0] + half],
    );
    let likelihood = -0.5 * (9.0 / 2.5 + (TAU * 2.5).ln());
    assert_close(&[model.log_marginal_likelihood().unwrap()], &[likelihood]);
}

#[test]
fn a_weight_of_two_is_a_repeated_row_and_zero_an_absent_one() {
    let (runtime, new) = (&Runtime::default(), &line(&[0.5, 3.0]));
    let process = GaussianProcess::new(kernel("rbf")).optimize(false).alpha(0.1).normalize(true);
    let labels =
        Labels::values([1.0, 9.0, 2.0, 5.0]).unwrap().weighted([2.0, 0.0, 1.0, 1.0]).unwrap();
    let weighted = process.fit(&line(&[0.0, 0.5, 1.0, 2.0]), &labels, runtime).unwrap();
    let labels = Labels::values([1.0, 1.0, 2.0, 5.0]).unwrap();
    let repeated = process.fit(&line(&[0.0, 0.0, 1.0, 2.0]), &labels, runtime).unwrap();
    let answers = |model: &Model| {
        let deviations = model.posterior(new).unwrap().deviations(runtime).unwrap();
        [model.predict_values(new, runtime).unwrap(), deviations].concat()
    };
    assert_close(&answers(&weighted), &answers(&repeated));
    assert_eq!(weighted.support(), [0, 2, 3]);
}

#[test]
fn a_search_compares_kernels_and_leaves_their_lengths_to_the_fit() {
    let (examples, labels) = wave(60);
    let search = Search::new(GaussianProcess::default()).kernels(["linear", "rbf"].map(kernel));
    let outcome = search.run(&examples, &labels, &Runtime::default()).unwrap();
    assert_eq!(outcome.trials.len(), 2);
    assert_eq!(outcome.best().kernel, kernel("rbf"));
}

#[test]
fn a_fit_can_be_interrupted() {
    let (examples, labels) = wave(4000);
    let runtime = Runtime::default().monitor(|_| ControlFlow::Break(()));
    let outcome = GaussianProcess::default().fit(&examples, &labels, &runtime);
    assert!(matches!(outcome, Err(Error::Interrupted)));
}

#[test]
fn another_model_has_no_posterior() {
    let (examples, labels) = wave(10);
    let model = Svm::regressor(1.0, 0.1).fit(&examples, &labels, &Runtime::default()).unwrap();
    assert!(model.posterior(&examples).is_err() && model.log_marginal_likelihood().is_none());
}
