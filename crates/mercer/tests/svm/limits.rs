//! What is left to do once the time limit has passed is small, and still gives a result.

use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use mercer::{
    Examples, Features, Labels, LandmarkSvm, Landmarks, LinearSvm, Runtime, Svm, Warning,
    WarningKind,
};

use crate::problems::kernel;

const ROWS: usize = 3000;
/// What is kept of the landmarks when there is no time for them all.
const FEW: usize = 128;

fn late() -> Runtime {
    Runtime::default().threads(1).time_limit(Duration::ZERO)
}

fn places() -> Vec<f64> {
    (0..ROWS).map(|row| row as f64 / ROWS as f64).collect()
}

fn similarity(a: f64, b: f64) -> f64 {
    (-5.0 * (a - b).abs()).exp()
}

#[track_caller]
fn assert_warns(warnings: &[Warning], effect: &str) {
    let says = |warning: &Warning| {
        warning.kind == WarningKind::NotConverged && warning.message.contains(effect)
    };
    assert!(warnings.iter().any(says), "{warnings:?}");
}

#[test]
fn a_late_fit_works_with_a_few_of_its_landmarks() {
    let (places, values) = (places(), AtomicUsize::new(0));
    let counted = |&a: &f64, &b: &f64| {
        values.fetch_add(1, Relaxed);
        similarity(a, b)
    };
    let rows = Examples::compared(&counted, &places, &places);
    let labels = Labels::classes(places.iter().map(|&place| i64::from(place > 0.5))).unwrap();
    let svm = LandmarkSvm::classifier(1.0).kernel(kernel("precomputed"));
    let model = svm.landmarks(Landmarks::Uniform(2500)).fit(&rows, &labels, &late()).unwrap();
    assert_warns(model.warnings(), "only 128 of the 2500 landmarks");
    assert_eq!(model.support().len(), FEW);
    assert!(values.load(Relaxed) < 2500 * 2500 / 2);
}

#[test]
fn a_late_map_is_the_span_of_a_few_landmarks_with_all_its_columns() {
    let (places, on_time) = (places(), Runtime::default());
    let rows = Examples::dense(places.clone(), 1).unwrap();
    for landmarks in [Landmarks::Uniform(1000), Landmarks::Pivoted(1000)] {
        let map = Features::span(kernel("laplacian(gamma=5)"), landmarks).fit(&rows, &late());
        let map = map.unwrap();
        assert_warns(map.warnings(), "only 128 of the 1000 landmarks");
        assert_eq!(map.columns(), 1000);
        // Among the landmarks that remain, the features' inner products are the kernel's.
        let features = map.transform(map.landmarks().unwrap(), &on_time).unwrap();
        let kept = map.landmark_rows();
        assert_eq!(kept.len(), FEW);
        for (row, &other) in features.chunks(1000).zip(kept) {
            let product: f64 = row.iter().zip(&features).map(|(a, b)| a * b).sum();
            assert!((product - similarity(places[kept[0]], places[other])).abs() < 1e-8);
        }
    }
}

#[test]
fn late_random_features_are_not_made_orthogonal() {
    let rows = Examples::dense(places(), 300).unwrap();
    let features = Features::orthogonal(kernel("rbf(gamma=1)"), 600);
    let map = features.fit(&rows, &late()).unwrap();
    assert_warns(map.warnings(), "not orthogonal");
    assert_eq!(map.columns(), 600);
}

#[test]
fn no_class_is_begun_after_the_limit() {
    let rows = Examples::dense(places(), 1).unwrap();
    let labels = Labels::classes((0..ROWS as i64).map(|row| row / 10)).unwrap();
    for svm in [LinearSvm::classifier(1.0), LinearSvm::classifier(1.0).crammer_singer(true)] {
        let model = svm.fit(&rows, &labels, &late()).unwrap();
        assert_warns(model.warnings(), "time limit");
        assert_eq!(model.iterations(), [0; 300]);
    }
}

#[test]
fn a_late_one_class_svm_is_fitted_on_a_sample() {
    let places: Vec<f64> = (0..200_000).map(|row| f64::from(row) / 200_000.0).collect();
    let rows = Examples::dense(places, 1).unwrap();
    let svm = Svm::one_class(0.5).kernel(kernel("rbf(gamma=1)"));
    let model = svm.fit(&rows, &Labels::none(200_000), &late()).unwrap();
    assert_warns(model.warnings(), "a sample of");
    assert!(model.support().len() < 50_000);
    let middle_and_afar = Examples::dense(vec![0.5, 3.0], 1).unwrap();
    let scores = model.scores(&middle_and_afar, &Runtime::default()).unwrap();
    assert!(scores[0] > 0.0 && scores[1] < 0.0, "{scores:?}");
}

#[test]
fn a_late_nu_classifier_is_calibrated_on_its_sample() {
    let places: Vec<f64> = (0..200_000).map(|row| f64::from(row) / 200_000.0).collect();
    let labels = Labels::classes(places.iter().map(|&place| place > 0.5)).unwrap();
    let svm = Svm::nu_classifier(0.5).kernel(kernel("rbf(gamma=1)")).probabilities(true);
    let model = svm.fit(&Examples::dense(places, 1).unwrap(), &labels, &late()).unwrap();
    assert_warns(model.warnings(), "a sample of");
    let ends = Examples::dense(vec![0.0, 1.0], 1).unwrap();
    let shares = model.probabilities(&ends, &Runtime::default()).unwrap();
    assert!(shares.chunks(2).all(|row| (row[0] + row[1] - 1.0).abs() < 1e-9), "{shares:?}");
}

#[test]
fn pairs_of_classes_are_not_begun_long_after_the_limit() {
    let places = &places()[..600];
    let (labels, first) = (Labels::classes((0..600).map(|row| row / 20)).unwrap(), Once::new());
    let delayed = |&a: &f64, &b: &f64| {
        first.call_once(|| std::thread::sleep(Duration::from_millis(500)));
        similarity(a, b)
    };
    let rows = Examples::compared(&delayed, places, places);
    let svm = Svm::classifier(1.0).kernel(kernel("precomputed")).probabilities(true);
    let model = svm.fit(&rows, &labels, &late()).unwrap();
    assert_warns(model.warnings(), "time limit");
    assert_eq!(model.iterations().iter().filter(|&&count| count > 0).count(), 1);
    let shares = model.probabilities(&rows, &Runtime::default()).unwrap();
    assert!(shares.chunks(30).all(|row| (row.iter().sum::<f64>() - 1.0).abs() < 1e-9));
}
