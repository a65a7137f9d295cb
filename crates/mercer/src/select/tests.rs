//! The metrics, against values worked out by hand.

use super::predictions::Classified;
use super::{Metric, Predictions};
use crate::{Examples, Labels, Runtime, Svm};

#[track_caller]
fn assert_scores(metric: Metric, predictions: &Predictions, labels: &Labels, expected: [f64; 2]) {
    let score = metric.score_predictions(predictions, labels).unwrap();
    for (found, expected) in [score.value, score.constant_guess].into_iter().zip(expected) {
        assert!((found - expected).abs() < 1e-12, "{metric} is {found}, not {expected}");
    }
}

#[test]
fn values_count_by_weight() {
    // As if the labels were 0, 0, 0, 2, 8, whose mean is 2 and whose variance is 9.6.
    let labels = Labels::values([0.0, 2.0, 8.0, 1e9]).unwrap();
    let labels = labels.weighted([3.0, 1.0, 1.0, 0.0]).unwrap();
    let predictions = Predictions::Values(vec![1.0, 2.0, 5.0, 0.0]);
    assert_scores(Metric::Mae, &predictions, &labels, [1.2, 2.0]);
    assert_scores(Metric::Rmse, &predictions, &labels, [2.4f64.sqrt(), 9.6f64.sqrt()]);
    assert_scores(Metric::R2, &predictions, &labels, [0.75, 0.0]);
}

#[test]
fn probabilities_give_every_metric_of_classes() {
    let labels = Labels::classes([0, 0, 1]).unwrap().weighted([2.0, 1.0, 1.0]).unwrap();
    let predictions = Predictions::from_probabilities(vec![0.8, 0.2, 0.1, 0.9, 0.4, 0.6], 2);
    assert_scores(Metric::Accuracy, &predictions, &labels, [0.75, 0.75]);
    assert_scores(Metric::BalancedAccuracy, &predictions, &labels, [5.0 / 6.0, 0.5]);
    assert_scores(Metric::F1, &predictions, &labels, [2.0 / 3.0, 0.4]);
    assert_scores(Metric::Auc, &predictions, &labels, [2.0 / 3.0, 0.5]);
    let likelihoods = [0.8 * 0.8 * 0.1 * 0.6, 0.75 * 0.75 * 0.75 * 0.25];
    assert_scores(Metric::LogLoss, &predictions, &labels, likelihoods.map(|p: f64| -p.ln() / 4.0));
}

#[test]
fn scores_give_an_auc_but_no_log_loss() {
    let labels = Labels::classes([0, 1, 2]).unwrap();
    let scores = vec![3.0, 1.0, 0.0, 2.0, 1.0, 0.0, 0.0, 0.0, 1.0];
    let (places, scores) = (vec![0, 0, 2], Some(scores));
    let predictions = Predictions::Classes(Classified { places, scores, probabilities: None });
    assert_scores(Metric::Accuracy, &predictions, &labels, [2.0 / 3.0, 1.0 / 3.0]);
    assert_scores(Metric::Auc, &predictions, &labels, [2.75 / 3.0, 0.5]);
    assert!(Metric::LogLoss.of(&predictions, &labels).is_err());
}

#[test]
fn a_model_meets_its_labels_by_name() {
    let runtime = Runtime::default();
    let rows = |values: &[f64]| Examples::dense(values.to_vec(), 1).unwrap();
    let svm = Svm::classifier(10.0).kernel("linear".parse().unwrap());
    let model = svm.fit(&rows(&[-1.0, 1.0]), &Labels::classes(["m", "n"]).unwrap(), &runtime);
    let (model, test) = (model.unwrap(), rows(&[-2.0, 3.0, 2.0, 1.0]));
    let score = |metric: Metric, labels: &[&str]| {
        metric.score(&model, &test, &Labels::classes(labels.to_vec()).unwrap(), &runtime)
    };
    assert_eq!(score(Metric::Accuracy, &["m", "n", "n", "a"]).unwrap().value, 0.75);
    assert_eq!(score(Metric::Accuracy, &["n"; 4]).unwrap().value, 0.75);
    assert_eq!(score(Metric::Auc, &["m", "n", "m", "n"]).unwrap().value, 0.75);
    assert!(score(Metric::Auc, &["n"; 4]).is_err() && score(Metric::R2, &["n"; 4]).is_err());
    assert!(score(Metric::Accuracy, &["n"; 3]).is_err());
}
