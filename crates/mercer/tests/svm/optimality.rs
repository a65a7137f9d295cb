//! The optimality conditions of each kind of SVM, recomputed from a model's coefficients.

use mercer::{Examples, Labels, Model, Runtime, Svm};

use crate::problems::{Formula, Table, decay, dot, kernel, rbf};

const TOLERANCE: f64 = 1e-3;

/// A dual variable: its value, bounds and slope.
struct Variable(f64, f64, f64, f64);

fn gap(variables: impl Iterator<Item = Variable>) -> f64 {
    let (mut highest, mut lowest) = (f64::NEG_INFINITY, f64::INFINITY);
    for Variable(value, lower, upper, slope) in variables {
        // The ν classifier's coefficients were rescaled, so its bounds hold only to rounding.
        let slack = 1e-11 * (upper - lower).min(1e3);
        assert!(lower - slack <= value && value <= upper + slack);
        highest = if value < upper - slack { highest.max(slope) } else { highest };
        lowest = if value > lower + slack { lowest.min(slope) } else { lowest };
    }
    (highest - lowest).max(0.0)
}

/// Each row's coefficient in a function, and its score without the intercept.
fn expansion(
    model: &Model,
    function: usize,
    table: &Table,
    formula: Formula,
) -> (Vec<f64>, Vec<f64>) {
    let terms: Vec<_> = model
        .coefficients(function)
        .map(|(place, value)| (model.support()[place as usize] as usize, value))
        .collect();
    let mut coefficients = vec![0.0; table.rows.len()];
    terms.iter().for_each(|&(row, value)| coefficients[row] = value);
    let score =
        |x: &Vec<f64>| terms.iter().map(|&(row, value)| value * formula(&table.rows[row], x)).sum();
    (coefficients, table.rows.iter().map(score).collect())
}

#[track_caller]
fn assert_gap_is_true(model: &Model, gap: f64) {
    assert!(model.converged(), "{:?}", model.warnings());
    assert!(
        gap <= TOLERANCE + 1e-7 && (gap - model.gap()).abs() < 1e-7,
        "{gap} was reported as {}",
        model.gap()
    );
}

#[track_caller]
fn assert_sum(coefficients: impl Iterator<Item = f64> + Clone, want: f64) {
    let size: f64 = coefficients.clone().map(f64::abs).sum();
    assert!((coefficients.sum::<f64>() - want).abs() <= 1e-10 * size);
}

fn uneven_weights(len: usize) -> Vec<f64> {
    (0..len).map(|row| [1.0, 0.5, 2.0, 1.0, 3.0][row % 5]).collect()
}

/// Fits a C-SVC, and checks its gap, its scores and its votes.
#[track_caller]
pub fn check_classifier(
    table: &Table,
    classes: &[u32],
    (expression, formula): (&str, Formula),
    c: f64,
) {
    let (weights, runtime) = (uneven_weights(classes.len()), Runtime::default());
    let labels = Labels::classes(classes.to_vec()).unwrap().weighted(weights.clone()).unwrap();
    let model = Svm::classifier(c)
        .kernel(kernel(expression))
        .fit(&table.dense(), &labels, &runtime)
        .unwrap();
    let values = model.decision_values(&table.dense(), &runtime).unwrap();
    let (count, functions) = (model.classes().len() as u32, model.intercepts().len());
    let mut votes = vec![vec![0; count as usize]; classes.len()];
    let mut worst = 0f64;
    for (function, (a, b)) in
        (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b))).enumerate()
    {
        let (coefficients, scores) = expansion(&model, function, table, formula);
        assert_sum(coefficients.iter().copied(), 0.0);
        let members = (0..classes.len()).filter(|&row| classes[row] == a || classes[row] == b);
        worst = worst.max(gap(members.map(|row| {
            let (sign, limit) = (if classes[row] == b { 1.0 } else { -1.0 }, c * weights[row]);
            let margin = sign * (scores[row] + model.intercepts()[function]);
            assert!(
                coefficients[row] != 0.0 || margin > 1.0 - 2.0 * TOLERANCE,
                "the intercept is off"
            );
            Variable(
                coefficients[row],
                (sign * limit).min(0.0),
                (sign * limit).max(0.0),
                sign - scores[row],
            )
        })));
        for (row, score) in scores.iter().enumerate() {
            let value = score + model.intercepts()[function];
            assert!((values[row * functions + function] - value).abs() < 1e-6);
            votes[row][if value >= 0.0 { b } else { a } as usize] += 1;
        }
    }
    assert_gap_is_true(&model, worst);
    let winners = votes
        .iter()
        .map(|votes| votes.iter().position(|v| Some(v) == votes.iter().max()).unwrap() as u32);
    assert_eq!(model.classify(&table.dense(), &runtime).unwrap(), winners.collect::<Vec<_>>());
}

const RBF: (&str, Formula) = ("rbf(gamma=2)", |x, y| rbf(2.0, x, y));

#[test]
fn the_worked_example_has_its_exact_solution() {
    let examples = Examples::dense(vec![-2.0, -1.0, 1.0, 2.0, -3.0], 1).unwrap();
    let (labels, runtime) = (Labels::classes([-1, -1, 1, 1, 1]).unwrap(), Runtime::default());
    let model =
        Svm::classifier(1.0).kernel(kernel("linear")).fit(&examples, &labels, &runtime).unwrap();
    assert!((model.weights(0).unwrap()[0].1 - 2.0 / 3.0).abs() < 1e-10);
    assert!((model.intercepts()[0] - 1.0 / 3.0).abs() < 1e-10);
    assert!((model.margins(&runtime).unwrap()[0].unwrap() - 1.5).abs() < 1e-10);
}

#[test]
fn a_hard_margin_is_half_the_distance_between_two_points_in_feature_space() {
    let (examples, runtime) = (Examples::dense(vec![0.0, 1.0], 1).unwrap(), Runtime::default());
    let svm = Svm::classifier(f64::INFINITY).kernel(kernel("rbf(gamma=1)"));
    let model = svm.fit(&examples, &Labels::classes([0, 1]).unwrap(), &runtime).unwrap();
    let distance = (2.0 - 2.0 * (-1f64).exp()).sqrt();
    assert!((model.margins(&runtime).unwrap()[0].unwrap() - distance / 2.0).abs() < 1e-10);
}

#[test]
fn classifiers_of_every_size() {
    for (len, classes) in [(9, 2), (200, 3), (700, 2), (1500, 5), (6000, 2)] {
        let table = Table::random(len as u64, len, 4, |_| 1.0);
        check_classifier(&table, &table.classes(classes, 0.3), RBF, 4.0);
    }
}

#[test]
fn a_large_c_is_finished_in_double_precision() {
    let table = Table::random(1, 1500, 2, |_| 1.0);
    check_classifier(&table, &table.classes(2, 0.4), RBF, 1e5);
    let binary = Table::random(2, 4500, 40, |_| 0.2).map(|_, x| x.ceil());
    check_classifier(
        &binary,
        &binary.classes(2, 1.0),
        ("rbf(gamma=0.005)", |x, y| rbf(0.005, x, y)),
        64.0,
    );
}

#[test]
fn classifiers_on_other_kernels_and_layouts() {
    let kernels: [(&str, Formula); 6] = [
        ("rbf(gamma=0.1)", |x, y| rbf(0.1, x, y)),
        ("linear", dot),
        ("poly(gamma=0.05, coef0=1)", |x, y| (0.05 * dot(x, y) + 1.0).powi(3)),
        ("laplacian(gamma=0.1)", |x, y| decay(0.1, x, y, |x, y| (x - y).abs())),
        ("sigmoid(gamma=0.02)", |x, y| (0.02 * dot(x, y)).tanh()),
        ("rbf(gamma=0.1) + 0.1 * linear", |x, y| rbf(0.1, x, y) + 0.1 * dot(x, y)),
    ];
    let wide = Table::random(3, 500, 80, |_| 1.0);
    let text = Table::random(4, 500, 500, |column| 1.0 / (1.0 + column as f64).powf(0.7));
    for table in [wide, text, Table::random(5, 500, 40, |_| 0.2)] {
        kernels
            .iter()
            .for_each(|&kernel| check_classifier(&table, &table.classes(3, 0.2), kernel, 2.0));
    }
}

fn fit(svm: Svm, table: &Table, labels: Labels) -> (Model, Vec<f64>, Vec<f64>, Vec<f64>) {
    let weights = uneven_weights(table.rows.len());
    let labels = labels.weighted(weights.clone()).unwrap();
    let model =
        svm.kernel(kernel(RBF.0)).fit(&table.dense(), &labels, &Runtime::default()).unwrap();
    let (coefficients, scores) = expansion(&model, 0, table, RBF.1);
    (model, weights, coefficients, scores)
}

fn tables() -> impl Iterator<Item = (usize, Table)> {
    [40, 900, 4400].into_iter().map(|len| (len, Table::random(len as u64, len, 3, |_| 1.0)))
}

#[test]
fn nu_classifiers() {
    for (len, table) in tables() {
        let classes = table.classes(2, 0.3);
        let (model, weights, coefficients, scores) =
            fit(Svm::nu_classifier(0.5), &table, table.labels(2, 0.3));
        assert_sum(coefficients.iter().copied(), 0.0);
        let margin =
            0.5 * weights.iter().sum::<f64>() / coefficients.iter().map(|c| c.abs()).sum::<f64>();
        let side = |class, sign: f64| {
            let rows = (0..len).filter(|&row| classes[row] == class);
            gap(rows.map(|row| {
                Variable(
                    sign * margin * coefficients[row],
                    0.0,
                    weights[row],
                    -sign * margin * scores[row],
                )
            }))
        };
        assert_gap_is_true(&model, side(0, -1.0).max(side(1, 1.0)));
    }
}

#[test]
fn regressors() {
    for (len, table) in tables() {
        let (values, c) = (table.values(0.2), 3.0);
        let labels = Labels::values(values.clone()).unwrap();
        let sides = |svm, epsilon: f64| {
            let (model, weights, coefficients, scores) = fit(svm, &table, labels.clone());
            assert_sum(coefficients.iter().copied(), 0.0);
            let residual = |row: usize| values[row] - scores[row];
            let above = (0..len).map(|row| {
                Variable(coefficients[row].max(0.0), 0.0, c * weights[row], residual(row) - epsilon)
            });
            let below = (0..len).map(|row| {
                Variable(
                    coefficients[row].min(0.0),
                    -c * weights[row],
                    0.0,
                    residual(row) + epsilon,
                )
            });
            let share = coefficients.iter().map(|c| c.abs()).sum::<f64>()
                / (c * weights.iter().sum::<f64>());
            (model, above.collect::<Vec<_>>(), below.collect::<Vec<_>>(), share)
        };
        let (model, above, below, _) = sides(Svm::regressor(c, 0.1), 0.1);
        assert_gap_is_true(&model, gap(above.into_iter().chain(below)));
        let (model, above, below, share) = sides(Svm::nu_regressor(c, 0.3), 0.0);
        assert_gap_is_true(&model, gap(above.into_iter()).max(gap(below.into_iter())));
        assert!((share - 0.3).abs() < 1e-9);
    }
}

#[test]
fn one_class_models() {
    for (len, table) in tables() {
        let (model, weights, coefficients, scores) =
            fit(Svm::one_class(0.2), &table, Labels::none(len));
        let total: f64 = weights.iter().sum();
        assert_sum(coefficients.iter().copied(), 0.2 * total);
        assert_gap_is_true(
            &model,
            gap((0..len).map(|row| Variable(coefficients[row], 0.0, weights[row], -scores[row]))),
        );
        let predicted = model.predict_values(&table.dense(), &Runtime::default()).unwrap();
        let outliers: f64 =
            (0..len).filter(|&row| predicted[row] < 0.0).map(|row| weights[row]).sum();
        assert!(outliers <= 0.2 * total);
        for row in (0..len).filter(|&row| (scores[row] + model.intercepts()[0]).abs() > TOLERANCE) {
            assert_eq!(predicted[row] < 0.0, coefficients[row] == weights[row]);
        }
    }
}

#[test]
fn a_fit_that_is_cut_short_still_reports_its_true_gap() {
    let table = Table::random(6, 5000, 4, |_| 1.0);
    let classes = table.classes(2, 0.3);
    let (model, weights, coefficients, scores) =
        fit(Svm::classifier(1.0).max_iterations(150), &table, table.labels(2, 0.3));
    let variables = (0..5000).map(|row| {
        let sign = f64::from(classes[row]) * 2.0 - 1.0;
        Variable(
            coefficients[row],
            (sign * weights[row]).min(0.0),
            (sign * weights[row]).max(0.0),
            sign - scores[row],
        )
    });
    assert!((gap(variables) - model.gap()).abs() < 1e-9);
    assert!(!model.converged() && model.warnings()[0].message.contains("150 iterations"));
}
