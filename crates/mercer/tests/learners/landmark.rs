//! A landmark model is the same however its rows are cut, and whatever resources it is given.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mercer::{
    Chunk, Examples, Labels, LandmarkSvm, Landmarks, Loss, Mapping, Penalty, Result, Runtime,
    Source,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const ROWS: usize = 3300;

struct Cut<'a> {
    examples: &'a Examples<'a>,
    /// In descending order, so that the first chunks lack the first classes.
    classes: &'a [i64],
    weights: &'a [f64],
    /// Successive readings take turns with these chunk lengths.
    lengths: &'a [usize],
    /// How many rows each reading has fewer than the one before.
    loses: usize,
    readings: AtomicUsize,
}

impl Source for Cut<'_> {
    fn read(&self, visit: &mut dyn FnMut(&Chunk<'_>) -> Result<()>) -> Result<()> {
        let reading = self.readings.fetch_add(1, Relaxed);
        let all: Vec<usize> = (0..ROWS - reading * self.loses).collect();
        all.chunks(self.lengths[reading % self.lengths.len()]).try_for_each(|rows| {
            let labels = Labels::classes(rows.iter().map(|&row| self.classes[row]))?
                .weighted(&self.weights[rows[0]..][..rows.len()])?;
            visit(&Chunk::new(rows[0], &self.examples.select(rows)?).labelled(&labels)?)
        })
    }
}

/// Rows of three classes. A whole block of them, and some others, have no weight.
fn problem(width: usize) -> (Examples<'static>, Vec<i64>, Vec<f64>) {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let classes: Vec<i64> = (0..ROWS).map(|row| 2 - (3 * row / ROWS) as i64).collect();
    let shift =
        |at: usize| f64::from(at % 3 == classes[at / width] as usize) / (width as f64).sqrt();
    let values: Vec<f64> = (0..ROWS * width).map(|at| random.random::<f64>() + shift(at)).collect();
    let weight = |row| if (1024..2048).contains(&row) { 0 } else { random.random_range(0..4) };
    (
        Examples::dense(values, width).unwrap(),
        classes.clone(),
        (0..ROWS).map(weight).map(f64::from).collect(),
    )
}

#[test]
fn chunks_threads_and_memory_change_nothing() {
    let plain = LandmarkSvm::classifier(2.0).landmarks(Landmarks::Uniform(24));
    let learners = [
        plain.clone(),
        plain.clone().loss(Loss::Hinge).mapping(Mapping::Projected),
        plain.clone().loss(Loss::Logistic).penalty(Penalty::L1),
        plain.kernel("cosine".parse().unwrap()).probabilities(true),
    ];
    // The wide rows' similarities are kept, as far as the budget goes.
    for (width, svm) in
        [3, 60].into_iter().flat_map(|width| learners.iter().map(move |svm| (width, svm)))
    {
        let (examples, classes, weights) = &problem(width);
        let labels = Labels::classes(classes.clone()).unwrap().weighted(&weights[..]).unwrap();
        let whole = svm.fit(examples, &labels, &Runtime::default().threads(1)).unwrap();
        assert!(whole.converged(), "{svm:?}");
        for (lengths, threads, memory) in
            [(&[ROWS][..], 3, 64 << 10), (&[1024, 37, 1500], 2, 500 << 10), (&[700], 1, 1 << 30)]
        {
            let cut = Cut { examples, classes, weights, lengths, loses: 0, readings: 0.into() };
            let model = svm.fit_source(&cut, &Runtime::default().threads(threads).memory(memory));
            assert!(model.unwrap().to_bytes() == whole.to_bytes(), "{svm:?}, {width}, {lengths:?}");
        }
    }
}

#[test]
fn similarities_that_fit_are_computed_once() {
    let (examples, classes, weights) = &problem(60);
    let readings = |memory| {
        let cut = Cut { examples, classes, weights, lengths: &[500], loses: 0, readings: 0.into() };
        let svm = LandmarkSvm::classifier(1.0).landmarks(Landmarks::Uniform(24));
        svm.fit_source(&cut, &Runtime::default().memory(memory)).unwrap();
        cut.readings.into_inner()
    };
    // The labels, the landmarks and the similarities take a reading each.
    assert_eq!(readings(1 << 30), 3);
    assert!(readings(64 << 10) > 3);
}

#[test]
fn rows_that_change_are_refused() {
    let (examples, classes, weights) = &problem(3);
    let cut = Cut { examples, classes, weights, lengths: &[500], loses: 1, readings: 0.into() };
    let svm = LandmarkSvm::classifier(1.0).landmarks(Landmarks::Uniform(8));
    let error = svm.fit_source(&cut, &Runtime::default()).unwrap_err();
    assert!(error.to_string().contains("changed between two readings"), "{error}");
}
