//! The values that a search tries, and how it fails.

use mercer::select::{Folds, Search};
use mercer::{
    Error, Examples, Labels, LandmarkSvm, Landmarks, Learner, LinearSvm, Loss, Penalty, Perceptron,
    Runtime,
};

fn line(rows: u32) -> (Examples<'static>, Vec<f64>) {
    let places: Vec<f64> = (0..rows).map(|row| f64::from(row) / f64::from(rows)).collect();
    (Examples::dense(places.clone(), 1).unwrap(), places)
}

#[test]
fn the_usual_values_of_c_follow_the_unit_of_the_labels() {
    const UNIT: f64 = 1024.0;
    let (examples, places) = line(60);
    let linear = LinearSvm::regressor(1.0, 0.0);
    let landmark = LandmarkSvm::regressor(1.0, 0.0).landmarks(Landmarks::Uniform(5));
    // The factor by which the penalty grows, over that by which the loss does.
    let cases: [(Learner, f64); 5] = [
        (linear.clone().into(), UNIT * UNIT / UNIT),
        (linear.clone().loss(Loss::SquaredHinge).into(), 1.0),
        (linear.loss(Loss::SquaredHinge).penalty(Penalty::L1).into(), UNIT / (UNIT * UNIT)),
        (landmark.clone().loss(Loss::Hinge).into(), UNIT * UNIT / UNIT),
        (landmark.penalty(Penalty::L1).into(), UNIT / (UNIT * UNIT)),
    ];
    for (learner, factor) in cases {
        let [plain, scaled] = [1.0, UNIT].map(|unit| {
            let labels = Labels::values(Vec::from_iter(places.iter().map(|x| unit * x))).unwrap();
            let search = Search::new(learner.clone()).folds(Folds::Stratified(2));
            search.run(&examples, &labels, &Runtime::default()).unwrap().trials[0].c.unwrap()
        });
        assert_eq!(scaled, factor * plain, "{learner:?}");
    }
}

#[test]
fn a_fold_for_each_of_many_rows_is_refused() {
    let (examples, places) = line(100_000);
    let search = Search::new(LinearSvm::regressor(1.0, 0.0));
    let search = search.folds(Folds::Numbered((0..100_000).collect()));
    let outcome = search.run(&examples, &Labels::values(places).unwrap(), &Runtime::default());
    assert!(matches!(outcome, Err(Error::Resources(cause)) if cause.contains("100000 folds")));
}

#[test]
fn a_row_that_fails_in_a_fold_has_its_number_among_all() {
    let examples = Examples::dense(Vec::from_iter((0..20).rev().map(f64::from)), 1).unwrap();
    let labels = Labels::classes((0..20).map(|row| row % 2)).unwrap();
    // Only the last row's similarity to itself is negative, and a fold trains on ten rows.
    let search = Search::new(Perceptron::new("linear - 0.5".parse().unwrap()).normalize(true));
    let outcome = search.folds(Folds::Stratified(2)).run(&examples, &labels, &Runtime::default());
    let error = outcome.unwrap_err().to_string();
    assert!(error.contains("row 19"), "{error}");
}
