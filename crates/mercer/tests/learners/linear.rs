//! The linear SVMs, against exact values and optimality conditions computed here.

use std::ops::ControlFlow;
use std::time::Duration;

use mercer::{Error, Examples, Labels, LinearSvm, Loss, Model, Penalty, Runtime, WarningKind};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

struct Data {
    rows: Vec<Vec<f64>>,
    classes: Vec<u32>,
    values: Vec<f64>,
}

impl Data {
    /// Three overlapping classes and a noisy value. Every feature is exact in `f32`.
    fn new(seed: u64, len: usize, width: usize, density: f64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut entry = |_| match random.random_bool(density) {
            true => f64::from(random.random_range(-1.0f32..1.0)),
            false => 0.0,
        };
        let rows: Vec<Vec<f64>> = (0..len).map(|_| (0..width).map(&mut entry).collect()).collect();
        let value = |row: &Vec<f64>| row.iter().step_by(2).sum::<f64>() + random.random::<f64>();
        let values: Vec<f64> = rows.iter().map(value).collect();
        let classes = values.iter().map(|&v| u32::from(v > 0.1) + u32::from(v > 0.9)).collect();
        Self { rows, classes, values }
    }

    fn dense(&self) -> Examples<'static> {
        Examples::dense(self.rows.concat(), self.rows[0].len()).unwrap()
    }

    /// With feature j in column j × `stride`.
    fn sparse(&self, stride: u32) -> Examples<'static> {
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in &self.rows {
            for (column, &value) in (0..).zip(row).filter(|entry| *entry.1 != 0.0) {
                columns.push(column * stride);
                values.push(value);
            }
            starts.push(values.len());
        }
        Examples::sparse(starts, columns, values, self.rows[0].len() * stride as usize).unwrap()
    }

    fn labels(&self, regression: bool) -> Labels {
        match regression {
            true => Labels::values(self.values.clone()).unwrap(),
            false => Labels::classes(self.classes.iter().copied()).unwrap(),
        }
    }

    fn fit(&self, svm: &LinearSvm, regression: bool) -> Model {
        fit(svm, &self.dense(), &self.labels(regression))
    }

    /// The rows with the constant feature last.
    fn extended(&self) -> Vec<Vec<f64>> {
        self.rows.iter().map(|row| [&row[..], &[1.0]].concat()).collect()
    }

    /// For each row, the scores that cost nothing. ε is 0.1.
    fn intervals(&self, regression: bool, class: usize) -> Vec<(f64, f64)> {
        let interval = |(&own, value): (&u32, &f64)| match regression {
            true => (value - 0.1, value + 0.1),
            false if own as usize == class => (1.0, f64::INFINITY),
            false => (f64::NEG_INFINITY, -1.0),
        };
        self.classes.iter().zip(&self.values).map(interval).collect()
    }
}

fn fit(svm: &LinearSvm, examples: &Examples<'_>, labels: &Labels) -> Model {
    let model = svm.fit(examples, labels, &Runtime::default()).unwrap();
    assert!(model.converged(), "{svm:?}: {:?}", model.warnings());
    model
}

/// Every kind of fit, and whether it is a regression.
fn learners(c: f64) -> Vec<(LinearSvm, bool)> {
    let (classifier, regressor) = (LinearSvm::classifier(c), LinearSvm::regressor(c, 0.1));
    vec![
        (classifier.clone(), false),
        (classifier.clone().loss(Loss::Hinge), false),
        (classifier.clone().penalty(Penalty::L1), false),
        (classifier.crammer_singer(true), false),
        (regressor.clone(), true),
        (regressor.loss(Loss::SquaredHinge), true),
    ]
}

/// A function's weights, with the intercept last.
fn weights(model: &Model, function: usize) -> Vec<f64> {
    let mut weights = vec![0.0; model.width()];
    model.weights(function).unwrap().iter().for_each(|&(at, w)| weights[at as usize] = w);
    weights.push(model.intercepts()[function]);
    weights
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(totals: &mut [f64], factor: f64, row: &[f64]) {
    totals.iter_mut().zip(row).for_each(|(total, value)| *total += factor * value);
}

fn scores(model: &Model, examples: &Examples<'_>) -> Vec<f64> {
    model.decision_values(examples, &Runtime::default()).unwrap()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
    }
}

/// Minus the gradient of C × the squared losses, and their total.
fn squared_pull(rows: &[Vec<f64>], intervals: &[(f64, f64)], c: f64, w: &[f64]) -> (Vec<f64>, f64) {
    let (mut pull, mut loss) = (vec![0.0; w.len()], 0.0);
    for (row, &(lower, upper)) in rows.iter().zip(intervals) {
        let shortfall = dot(row, w).clamp(lower, upper) - dot(row, w);
        add(&mut pull, 2.0 * c * shortfall, row);
        loss += c * shortfall * shortfall;
    }
    (pull, loss)
}

/// (rows, features, density): tiny, narrow, sparse, and too wide to factorise.
const SHAPES: [(usize, usize, f64); 4] =
    [(15, 30, 1.0), (600, 6, 1.0), (500, 150, 0.1), (300, 2500, 0.01)];

#[test]
fn two_points_have_their_exact_solutions() {
    let examples = Examples::dense(vec![-1.0, 1.0], 1).unwrap();
    let (classes, values) =
        (Labels::classes([0, 1]).unwrap(), Labels::values([-2.0, 2.0]).unwrap());
    let (classifier, regressor) = (LinearSvm::classifier, LinearSvm::regressor);
    for (svm, labels, weight) in [
        (classifier(1.0), &classes, 0.8),
        (classifier(1.0).loss(Loss::Hinge), &classes, 1.0),
        (classifier(0.2).loss(Loss::Hinge), &classes, 0.4),
        (classifier(0.2).crammer_singer(true), &classes, 0.8),
        (classifier(1.0).penalty(Penalty::L1), &classes, 0.75),
        (classifier(0.2).penalty(Penalty::L1), &classes, 0.0),
        (regressor(1.0, 0.5), &values, 1.5),
        (regressor(0.3, 0.5), &values, 0.6),
        (regressor(1.0, 0.5).loss(Loss::SquaredHinge), &values, 1.2),
        (regressor(1.0, 3.0), &values, 0.0),
    ] {
        assert_close(&weights(&fit(&svm, &examples, labels), 0), &[weight, 0.0], 1e-11);
    }
}

#[test]
fn the_intercept_is_penalised_as_a_scaled_feature() {
    // ½(b ÷ s)² + (3 − b)² is least at b = 6s² ÷ (1 + 2s²).
    let (empty, labels) = (Examples::dense(vec![0.0], 1).unwrap(), Labels::values([3.0]).unwrap());
    for (scaling, intercept) in [(0.0, 0.0), (1.0, 2.0), (2.0, 24.0 / 9.0)] {
        let svm =
            LinearSvm::regressor(1.0, 0.0).loss(Loss::SquaredHinge).intercept_scaling(scaling);
        assert_close(fit(&svm, &empty, &labels).intercepts(), &[intercept], 1e-12);
    }
}

#[test]
fn squared_losses_meet_their_optimality_conditions() {
    for (seed, (len, width, density)) in (0..).zip(SHAPES) {
        let data = Data::new(seed, len, width, density);
        let rows = data.extended();
        for (regression, c) in [(false, 0.5), (false, 50.0), (true, 2.0)] {
            let svm =
                if regression { LinearSvm::regressor(c, 0.1) } else { LinearSvm::classifier(c) };
            let svm = svm.loss(Loss::SquaredHinge).tolerance(1e-10);
            let ridge = data.fit(&svm, regression);
            let lasso = data.fit(&svm.penalty(Penalty::L1), regression);
            for function in 0..ridge.intercepts().len() {
                let intervals = data.intervals(regression, function);
                let w = weights(&ridge, function);
                assert_close(&squared_pull(&rows, &intervals, c, &w).0, &w, 1e-6);
                let w = weights(&lasso, function);
                for (pull, w) in squared_pull(&rows, &intervals, c, &w).0.iter().zip(w) {
                    let expected = if w == 0.0 { pull.clamp(-1.0, 1.0) } else { w.signum() };
                    assert_close(&[*pull], &[expected], 1e-6);
                }
            }
        }
    }
}

#[test]
fn hinge_losses_reach_a_lower_bound_from_the_dual() {
    for (seed, (len, width, density)) in (0..).zip(SHAPES) {
        let data = Data::new(seed, len, width, density);
        let (rows, c) = (data.extended(), 0.3);
        for (svm, regression) in
            [(LinearSvm::classifier(c), false), (LinearSvm::regressor(c, 0.1), true)]
        {
            let w = weights(&data.fit(&svm.loss(Loss::Hinge), regression), 0);
            let intervals = data.intervals(regression, 0);
            let distance = |(row, &(lower, upper)): (&Vec<f64>, &(f64, f64))| {
                (dot(row, &w).clamp(lower, upper) - dot(row, &w)).abs()
            };
            let primal =
                dot(&w, &w) / 2.0 + c * rows.iter().zip(&intervals).map(distance).sum::<f64>();

            // Any multipliers within ±C give a lower bound.
            let (mut multipliers, mut v) = (vec![0.0; len], vec![0.0; w.len()]);
            let mut random = ChaCha8Rng::seed_from_u64(0);
            let is_reached = (0..5000).any(|_| {
                for at in (0..len).map(|_| random.random_range(0..len)) {
                    let (row, (lower, upper)) = (&rows[at], intervals[at]);
                    let rest = dot(row, &v) - multipliers[at] * dot(row, row);
                    let new = ((rest.clamp(lower, upper) - rest) / dot(row, row)).clamp(-c, c);
                    add(&mut v, new - multipliers[at], row);
                    multipliers[at] = new;
                }
                let terms = multipliers.iter().zip(&intervals).filter(|term| *term.0 != 0.0);
                let gains = terms.map(|(&m, ends)| m * if m > 0.0 { ends.0 } else { ends.1 });
                primal - (gains.sum::<f64>() - dot(&v, &v) / 2.0) <= 1e-5 * primal
            });
            assert!(is_reached, "{len} × {width}, regression: {regression}");
        }
    }
}

#[test]
fn the_joint_multiclass_fit_is_optimal() {
    let svm = |c| LinearSvm::classifier(c).crammer_singer(true).intercept_scaling(0.0);
    // With each class on its own axis, a feature's weights are (2t, −t, −t), where t = min(C ÷ 2, ⅓).
    let axes = Examples::dense(vec![1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0], 3).unwrap();
    for (c, t) in [(0.2, 0.1), (5.0, 1.0 / 3.0)] {
        let model = fit(&svm(c), &axes, &Labels::classes([0, 1, 2]).unwrap());
        assert_close(&weights(&model, 1), &[-t, 2.0 * t, -t, 0.0], 1e-11);
    }

    let data = Data::new(5, 200, 3, 1.0);
    let objective = |w: &[f64]| {
        let loss = |(row, &own): (&Vec<f64>, &u32)| {
            let score = |class: u32| dot(row, &w[4 * class as usize..]);
            (0..3).map(|k| f64::from(k != own) + score(k) - score(own)).fold(0.0, f64::max)
        };
        dot(w, w) / 2.0 + data.rows.iter().zip(&data.classes).map(loss).sum::<f64>()
    };
    let model = data.fit(&svm(1.0), false);
    let best: Vec<f64> = (0..3).flat_map(|class| weights(&model, class)).collect();
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for _ in 0..5000 {
        let mut nearby = best.clone();
        (0..3).for_each(|_| nearby[random.random_range(0..12)] += random.random_range(-1e-5..1e-5));
        assert!(objective(&nearby) >= objective(&best) - 1e-10);
    }
}

#[test]
fn storage_and_threads_do_not_change_a_bit() {
    for data in [Data::new(1, 3000, 12, 0.8), Data::new(2, 2500, 100, 0.15)] {
        let single: Vec<f32> = data.rows.concat().iter().map(|&value| value as f32).collect();
        let single = Examples::dense_f32(single, data.rows[0].len()).unwrap();
        for (svm, regression) in learners(1.0) {
            let all_weights = |examples: &Examples<'_>, threads| {
                let runtime = Runtime::default().threads(threads).seed(7);
                let model = svm.fit(examples, &data.labels(regression), &runtime).unwrap();
                (0..model.intercepts().len()).map(|at| weights(&model, at)).collect::<Vec<_>>()
            };
            let expected = all_weights(&data.dense(), 1);
            assert_eq!(all_weights(&single, 2), expected);
            assert_eq!(all_weights(&data.sparse(1), 5), expected);
        }
    }
}

#[test]
fn huge_feature_numbers_are_fitted_and_saved() {
    let data = Data::new(3, 50, 5, 0.6);
    let (near, far) = (data.sparse(1), data.sparse(500_000_000));
    let model = |examples| fit(&LinearSvm::classifier(1.0), examples, &data.labels(false));
    let bytes = model(&far).to_bytes();
    assert!(bytes.len() < 10_000);
    let loaded = Model::from_bytes(&bytes).unwrap();
    assert_eq!(loaded.learner(), "linear");
    assert_eq!(loaded.weights(0).unwrap().last().unwrap().0, 2_000_000_000);
    assert_close(&scores(&loaded, &far), &scores(&model(&near), &near), 1e-14);
}

#[test]
fn a_weight_is_a_repeated_row() {
    for seed in 0..30 {
        let data = Data::new(seed, 15, if seed % 2 == 0 { 30 } else { 3 }, 1.0);
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let counts: Vec<u32> = (0..15).map(|_| random.random_range(0..5)).collect();
        let repeats: Vec<usize> = (0..15).flat_map(|row| vec![row; counts[row] as usize]).collect();
        let labels = |rows: &[usize], regression| match regression {
            true => Labels::values(rows.iter().map(|&row| data.values[row]).collect::<Vec<_>>()),
            false => {
                let of_row = rows.iter().map(|&row| row as u32 % 3).collect();
                Labels::numbered(vec![0.into(), 1.into(), 2.into()], of_row)
            }
        };
        for (svm, regression) in learners(1.0) {
            let weights: Vec<f64> = counts.iter().map(|&count| count.into()).collect();
            let once = labels(&Vec::from_iter(0..15), regression).unwrap();
            let weighted = fit(&svm, &data.dense(), &once.weighted(weights).unwrap());
            let repeated = data.dense().select(&repeats).unwrap();
            let repeated = fit(&svm, &repeated, &labels(&repeats, regression).unwrap());
            assert_close(
                &scores(&weighted, &data.dense()),
                &scores(&repeated, &data.dense()),
                1e-9,
            );
        }
    }
}

#[test]
fn a_class_weight_is_its_rows_weight_and_an_empty_class_is_never_predicted() {
    let data = Data::new(4, 90, 4, 1.0);
    let (examples, of_class) = (data.dense(), [0.0, 2.0, 0.5]);
    let of_row: Vec<f64> = data.classes.iter().map(|&class| of_class[class as usize]).collect();
    for (svm, _) in learners(1.0).into_iter().filter(|learner| !learner.1) {
        let by_class = fit(&svm, &examples, &data.labels(false).class_weighted(of_class).unwrap());
        let by_row = fit(&svm, &examples, &data.labels(false).weighted(of_row.clone()).unwrap());
        assert_eq!(scores(&by_class, &examples), scores(&by_row, &examples));
        assert!(!by_class.classify(&examples, &Runtime::default()).unwrap().contains(&0));
    }
}

#[test]
fn unscaled_features_converge() {
    let mut data = Data::new(6, 1000, 6, 1.0);
    for row in &mut data.rows {
        (row[0], row[2], row[4]) = (1.7e9 + 1e6 * row[0], 1e4 * row[2], 100.0 + row[4]);
    }
    learners(1.0).iter().for_each(|(svm, regression)| drop(data.fit(svm, *regression)));
    let w = weights(&data.fit(&LinearSvm::classifier(1.0), false), 0);
    let (mut gradient, loss) = squared_pull(&data.extended(), &data.intervals(false, 0), 1.0, &w);
    add(&mut gradient, -1.0, &w);
    assert!(dot(&gradient, &gradient) / 2.0 <= 1e-4 * loss);
}

#[test]
fn extreme_problems_end_with_finite_scores() {
    for (scale, c) in [(1e-200, 1.0), (1e30, 1.0), (1.0, 1e30), (1.0, 1e-300), (1e8, 1e10)] {
        for (len, width) in [(40, 3), (12, 100)] {
            let mut data = Data::new(8, len, width, 0.7);
            data.rows.iter_mut().flatten().for_each(|value| *value *= scale);
            data.rows[1] = data.rows[0].clone();
            data.rows[2].fill(0.0);
            for (svm, regression) in learners(c) {
                let model = svm.fit(&data.dense(), &data.labels(regression), &Runtime::default());
                let model = model.unwrap();
                assert!(scores(&model, &data.dense()).iter().all(|score| score.is_finite()));
                assert_eq!(model.converged(), model.gap() <= 1e-4);
            }
        }
    }
}

#[test]
fn a_fit_that_stops_short_says_why() {
    let data = Data::new(7, 400, 10, 1.0);
    for (svm, regression) in learners(10.0) {
        let (svm, labels) = (svm.tolerance(1e-9), data.labels(regression));
        for (svm, runtime, cause) in [
            (svm.clone().max_iterations(1), Runtime::default(), "limit of 1 iterations"),
            (svm, Runtime::default().time_limit(Duration::ZERO), "time limit"),
        ] {
            let model = svm.fit(&data.dense(), &labels, &runtime).unwrap();
            let [warning] = model.warnings() else { panic!("{svm:?} gave no warning") };
            assert_eq!(warning.kind, WarningKind::NotConverged);
            assert!(warning.message.contains(cause), "{warning}");
            assert!(warning.message.contains(&format!("{:.3e}", model.gap())), "{warning}");
            assert!(model.iterations().iter().all(|&count| count <= 1));
        }
    }
}

#[test]
fn a_monitor_interrupts_a_long_fit() {
    let data = Data::new(9, 3000, 1000, 0.5);
    let runtime = Runtime::default().monitor(|_| ControlFlow::Break(()));
    let svm = LinearSvm::classifier(1e4).loss(Loss::Hinge);
    let outcome = svm.fit(&data.dense(), &data.labels(false), &runtime);
    assert!(matches!(outcome, Err(Error::Interrupted)));
}

#[test]
fn bad_settings_and_data_are_refused() {
    let (data, svm) = (Data::new(0, 20, 2, 1.0), LinearSvm::classifier(1.0));
    for (svm, cause) in [
        (LinearSvm::classifier(f64::INFINITY), "C must be"),
        (LinearSvm::regressor(1.0, -1.0), "epsilon must be"),
        (LinearSvm::regressor(1.0, 0.0), "numeric labels"),
        (LinearSvm::regressor(1.0, 0.0).crammer_singer(true), "for a regressor"),
        (LinearSvm::classifier(1e200), "overflow"),
        (svm.clone().tolerance(0.0), "tol must be"),
        (svm.clone().intercept_scaling(f64::NAN), "intercept scaling must be"),
        (svm.penalty(Penalty::L1).loss(Loss::Hinge), "unless the loss is squared"),
    ] {
        let error = svm.fit(&data.dense(), &data.labels(false), &Runtime::default()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
