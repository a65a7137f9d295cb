//! No kernel value is computed but through the back end.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mercer::select::Search;
use mercer::{
    Averaging, Examples, Kernel, Labels, LandmarkSvm, Landmarks, Learner, Perceptron, Result,
    Runtime, Svm, Variant, gram,
};
use mercer_kernels::Job;
use mercer_kernels::evaluate::{Evaluator, Packed, Profile, Real, Scratch, Strip, Symmetry};
use mercer_kernels::matrix::{
    Backend, BoundKernel, Columns, Cpu, Precision, Product, Sources, Sums,
};

use crate::problems::{Table, kernel, rbf};

#[derive(Default)]
struct Counts {
    /// The back end's operations that are under way.
    open: AtomicUsize,
    /// The values that it has been asked for.
    values: AtomicUsize,
}

impl Counts {
    fn during<R>(&self, values: usize, operation: impl FnOnce() -> R) -> R {
        self.values.fetch_add(values, Relaxed);
        self.open.fetch_add(1, Relaxed);
        let result = operation();
        self.open.fetch_sub(1, Relaxed);
        result
    }
}

/// Passes everything on to `inner`, which has this many targets if it has any.
struct Counting<Inner> {
    inner: Inner,
    targets: usize,
    counts: Arc<Counts>,
}

impl<Inner> Counting<Inner> {
    fn wrap<Other>(&self, inner: Other, targets: usize) -> Counting<Other> {
        Counting { inner, targets, counts: self.counts.clone() }
    }
}

impl Backend for Counting<Cpu> {
    fn bind<'a>(
        &self,
        kernel: &Kernel,
        sources: Sources<'_, 'a>,
        precision: Precision,
        job: &Job<'_>,
    ) -> Result<Arc<dyn BoundKernel + 'a>> {
        let bound = self.counts.during(0, || self.inner.bind(kernel, sources, precision, job))?;
        Ok(Arc::new(self.wrap(bound, 0)))
    }
}

impl BoundKernel for Counting<Arc<dyn BoundKernel + '_>> {
    fn profile(&self) -> Profile {
        self.inner.profile()
    }

    fn symmetry(&self) -> Symmetry {
        self.inner.symmetry()
    }

    fn diagonal(&self, examples: &Examples<'_>, targets: &[u32]) -> Result<Vec<f64>> {
        self.counts.during(0, || self.inner.diagonal(examples, targets))
    }

    fn columns<'s>(
        &'s self,
        examples: &Examples<'s>,
        targets: &[u32],
        job: &Job<'_>,
    ) -> Result<Box<dyn Columns + 's>> {
        let columns = self.counts.during(0, || self.inner.columns(examples, targets, job))?;
        Ok(Box::new(self.wrap(columns, targets.len())))
    }

    fn multiply(
        &self,
        examples: &Examples<'_>,
        product: Product<'_>,
        job: &Job<'_>,
        deliver: &(dyn Fn(usize, Sums<'_>) -> Result<()> + Sync),
    ) -> Result<()> {
        let values = product.weights.sources().len() * product.targets.len();
        self.counts.during(values, || self.inner.multiply(examples, product, job, deliver))
    }

    fn evaluator(&self) -> &dyn Evaluator {
        self
    }
}

impl Columns for Counting<Box<dyn Columns + '_>> {
    fn fill(&self, sources: &[u32], out: &mut [f64], stride: usize, job: &Job<'_>) -> Result<()> {
        let values = sources.len() * self.targets;
        self.counts.during(values, || self.inner.fill(sources, out, stride, job))
    }
}

impl Evaluator for Counting<Arc<dyn BoundKernel + '_>> {
    fn profile(&self) -> Profile {
        self.inner.profile()
    }

    fn diagonal(&self, examples: &Examples<'_>, row: u32) -> Result<f64> {
        self.counts.during(0, || self.inner.evaluator().diagonal(examples, row))
    }

    fn expect(&self, sources: &[u32], job: &Job<'_>) -> Result<()> {
        self.counts.during(0, || self.inner.evaluator().expect(sources, job))
    }

    fn pack_single<'s>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, f32> {
        Ok(Box::new(self.wrap(self.inner.evaluator().pack_single(targets, rows)?, rows.len())))
    }

    fn pack_double<'s>(&'s self, targets: &Examples<'s>, rows: &[u32]) -> Packed<'s, f64> {
        Ok(Box::new(self.wrap(self.inner.evaluator().pack_double(targets, rows)?, rows.len())))
    }
}

impl<T: Real> Strip<T> for Counting<Box<dyn Strip<T> + '_>> {
    fn fill(&self, sources: &[u32], out: &mut [T], scratch: &mut Scratch<T>) -> Result<()> {
        self.counts.during(sources.len() * self.targets, || self.inner.fill(sources, out, scratch))
    }
}

/// On one thread, so that whatever is computed while an operation is open belongs to it.
fn counting() -> (Runtime, Arc<Counts>) {
    let counts = Arc::new(Counts::default());
    let backend = Counting { inner: Cpu, targets: 0, counts: counts.clone() };
    (Runtime::default().threads(1).backend(Arc::new(backend)), counts)
}

#[test]
fn a_callers_similarity_runs_only_within_the_back_end() {
    let table = Table::random(1, 150, 3, |_| 1.0);
    let ((runtime, counts), labels) = (counting(), table.labels(3, 0.2));
    let (within, without) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let similarity = |x: &Vec<f64>, y: &Vec<f64>| {
        let tally = if counts.open.load(Relaxed) > 0 { &within } else { &without };
        tally.fetch_add(1, Relaxed);
        rbf(2.0, x, y)
    };
    let examples = Examples::compared(&similarity, &table.rows, &table.rows);
    let given = kernel("precomputed");
    let learners: [Learner; 5] = [
        Svm::classifier(1.0).probabilities(true).into(),
        LandmarkSvm::classifier(1.0).landmarks(Landmarks::Pivoted(20)).into(),
        Perceptron::new(given.clone()).into(),
        Perceptron::new(given.clone()).variant(Variant::Voted).into(),
        Averaging::new(given.clone()).into(),
    ];
    for learner in learners.map(|learner| learner.with_kernel(given.clone())) {
        let model = learner.fit(&examples, &labels, &runtime).unwrap();
        model.classify(&examples, &runtime).unwrap();
        Search::new(learner).run(&examples, &labels, &runtime).unwrap();
        assert!(within.swap(0, Relaxed) >= 150, "{model:?}");
        assert_eq!(without.load(Relaxed), 0, "{model:?}");
    }
}

#[test]
fn the_back_end_counts_each_value_of_a_matrix_or_a_prediction() {
    let table = Table::random(2, 400, 5, |_| 1.0);
    let ((runtime, counts), rows, kernel) = (counting(), table.dense(), kernel("rbf(gamma=1)"));
    gram(&kernel, &rows, &rows, &runtime).unwrap();
    assert_eq!(counts.values.swap(0, Relaxed), 400 * 400);

    let svm = Svm::classifier(1.0).kernel(kernel);
    let model = svm.fit(&rows, &table.labels(2, 0.2), &runtime).unwrap();
    let support = model.support().len();
    // Every row's score needs its value with every support vector.
    assert!(counts.values.swap(0, Relaxed) >= 400 * support);
    model.decision_values(&rows, &runtime).unwrap();
    assert_eq!(counts.values.load(Relaxed), 400 * support);
}

#[test]
fn labels_share_their_kernel_values() {
    const LABELS: usize = 12;
    let table = Table::random(3, 600, 400, |_| 1.0);
    let ((runtime, counts), rows) = (counting(), table.dense());
    let svm = Svm::classifier(1.0);
    let has = |row: &[f64], label: usize| row[label] > row[LABELS + label];
    for label in 0..LABELS {
        let alone = Labels::classes(table.rows.iter().map(|row| has(row, label))).unwrap();
        svm.fit(&rows, &alone, &runtime).unwrap();
    }
    let apart = counts.values.swap(0, Relaxed);

    let own =
        |row: &Vec<f64>| Vec::from_iter((0..LABELS as u32).filter(|&at| has(row, at as usize)));
    let labels = Labels::multilabel(table.rows.iter().map(own)).unwrap();
    let model = svm.fit(&rows, &labels, &runtime).unwrap();
    let together = counts.values.swap(0, Relaxed);
    assert!(2 * together < apart, "{together} values, and {apart} for a fit to each label");

    model.decision_values(&rows, &runtime).unwrap();
    assert_eq!(counts.values.load(Relaxed), 600 * model.support().len());
}
