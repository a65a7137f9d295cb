//! All of a call's caches together stay within its memory budget. Going over aborts the test.

use mercer::select::{Folds, Search};
use mercer::{
    Examples, Labels, LandmarkSvm, Landmarks, Learner, Perceptron, Runtime, Scaling, Svm,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::harness::within;

const ROWS: usize = 3000;
const BUDGET_MIB: usize = 8;

/// With random labels nearly every row is used, so that a cache would take the whole matrix: 36 MB
/// in `f32`, for each fold.
fn labels(random: &mut ChaCha8Rng) -> Labels {
    Labels::classes((0..ROWS).map(|_| random.random_range(0..3u32))).unwrap()
}

/// `other_mib` is for what is not a cache: copies of the rows, and the solvers' own vectors.
fn search(learner: Learner, examples: &Examples<'_>, labels: &Labels, other_mib: usize) {
    let runtime = Runtime::default().threads(2).memory(BUDGET_MIB << 20);
    let search = Search::new(learner)
        .c(vec![0.5, 1.0])
        .folds(Folds::Stratified(2))
        .scaling(Scaling::Standard);
    within(BUDGET_MIB + other_mib, || search.run(examples, labels, &runtime)).unwrap();
}

#[test]
fn the_fits_of_a_search_share_one_budget() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let values: Vec<f64> = (0..ROWS * 64).map(|_| random.random()).collect();
    let (rows, labels) = (Examples::dense(values, 64).unwrap(), labels(&mut random));
    let landmarks = LandmarkSvm::classifier(1.0).landmarks(Landmarks::Uniform(200));
    for learner in [Learner::from(Svm::classifier(1.0)), landmarks.into()] {
        search(learner.with_kernel("rbf(gamma=0.1)".parse().unwrap()), &rows, &labels, 14);
    }
}

#[test]
fn costly_values_are_remembered_only_as_far_as_the_budget_goes() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut word = |_| String::from_iter((0..12).map(|_| random.random_range('a'..='d')));
    let rows = Examples::strings((0..ROWS).map(&mut word)).unwrap();
    let (labels, kernel) =
        (labels(&mut random), "edit(gamma=9)".parse::<mercer::Kernel>().unwrap());
    let runtime = Runtime::default().threads(2).memory(BUDGET_MIB << 20);
    for learner in [Learner::from(Svm::classifier(1.0)), Perceptron::new(kernel.clone()).into()] {
        let learner = learner.with_kernel(kernel.clone());
        within(BUDGET_MIB + 14, || learner.fit(&rows, &labels, &runtime)).unwrap();
    }
}
