//! Problems on which pairwise steps alone do not end, or end wrongly.

use std::ops::ControlFlow;

use mercer::{Error, Examples, Labels, Runtime, Svm, WarningKind};

use crate::optimality::check_classifier;
use crate::problems::{Table, dot, kernel, rbf};

#[test]
fn inseparable_classes_have_no_hard_margin() {
    let line = Table { rows: vec![vec![1.0], vec![2.0], vec![3.0]] };
    let twins = Table { rows: vec![vec![1.0], vec![1.0], vec![3.0]] };
    let cloud = Table::random(1, 5000, 5, |_| 1.0);
    let cases = [
        (&line, vec![0, 1, 0], "linear"),
        (&twins, vec![0, 1, 0], "rbf(gamma=1)"),
        (&cloud, cloud.classes(2, 0.5), "linear"),
        (&cloud, cloud.classes(2, 0.5), "poly(degree=2)"),
    ];
    for (table, classes, expression) in cases {
        let svm = Svm::classifier(f64::INFINITY).kernel(kernel(expression));
        let result =
            svm.fit(&table.dense(), &Labels::classes(classes).unwrap(), &Runtime::default());
        assert!(matches!(result, Err(Error::Inseparable(_))), "{expression}: {result:?}");
    }
}

#[test]
fn separable_classes_get_a_hard_margin_however_narrow() {
    let table = Table::random(2, 2000, 3, |_| 1.0);
    let classes: Vec<u32> = table.rows.iter().map(|row| u32::from(row[0] > row[1])).collect();
    check_classifier(&table, &classes, ("linear", dot), f64::INFINITY);
}

#[test]
fn unscaled_features_converge() {
    let table = Table::random(3, 500, 6, |_| 1.0);
    let classes = table.classes(2, 0.5);
    check_classifier(
        &table.map(|column, x| x * 3f64.powi(column as i32)),
        &classes,
        ("linear", dot),
        1.0,
    );
}

#[test]
fn a_large_c_converges_on_a_kernel_of_low_rank() {
    let table = Table::random(8, 1700, 50, |_| 0.6).map(|_, x| (16.0 * x).round());
    check_classifier(&table, &table.classes(2, 0.5), ("linear", dot), 100.0);
}

#[test]
fn a_nu_classifier_resolves_a_margin_below_its_tolerance() {
    let table = Table::random(9, 600, 2, |_| 1.0);
    let (examples, runtime) = (table.dense(), Runtime::default());
    let labels = Labels::classes(table.rows.iter().map(|row| row[0] > row[1])).unwrap();
    let svm = Svm::nu_classifier(0.05).kernel(kernel("rbf(gamma=0.001)"));
    let [usual, exact] = [1e-3, 1e-9].map(|tolerance| {
        let model = svm.clone().tolerance(tolerance).fit(&examples, &labels, &runtime).unwrap();
        assert!(model.converged());
        model.decision_values(&examples, &runtime).unwrap()
    });
    assert!(usual.iter().zip(exact).all(|(a, b)| (a - b).abs() < 0.01 * (1.0 + b.abs())));
}

#[test]
fn near_duplicates_with_opposite_labels_converge() {
    let mut table = Table::random(4, 400, 2, |_| 1.0);
    for row in (0..400).step_by(2) {
        table.rows[row] = table.rows[row + 1].iter().map(|x| x + 1e-9).collect();
    }
    check_classifier(&table, &table.classes(2, 2.0), ("rbf(gamma=3)", |x, y| rbf(3.0, x, y)), 1e4);
}

#[test]
fn timestamps_give_the_answer_of_the_same_rows_at_the_origin() {
    // On a grid, so that the shift loses nothing.
    let table = Table::random(5, 600, 3, |_| 1.0).map(|_, x| (x * 1024.0).round() / 1024.0);
    let (labels, runtime) = (table.labels(2, 0.3), Runtime::default());
    let shifted = table.clone().map(|column, x| if column == 0 { x + 1.7e9 } else { x });
    for expression in ["linear", "rbf(gamma=2)", "laplacian(gamma=1)"] {
        let svm = Svm::classifier(1.0).kernel(kernel(expression)).tolerance(1e-7);
        let [near, far] = [&table, &shifted].map(|table| {
            let model = svm.fit(&table.dense(), &labels, &runtime).unwrap();
            model.decision_values(&table.dense(), &runtime).unwrap()
        });
        assert!(near.iter().zip(far).all(|(a, b)| (a - b).abs() < 1e-4), "{expression}");
    }
}

#[test]
fn a_kernel_beyond_double_precision_ends_with_its_cause() {
    let table = Table::random(6, 300, 3, |_| 1.0);
    let (labels, runtime) = (table.labels(2, 0.5), Runtime::default());
    let examples = table.map(|column, x| if column == 0 { 1e6 } else { x }).dense();
    let attempt = |expression| {
        Svm::classifier(1.0).kernel(kernel(expression)).fit(&examples, &labels, &runtime)
    };
    let model = attempt("poly(degree=3, gamma=1)").unwrap();
    assert_eq!(model.warnings()[0].kind, WarningKind::NotConverged);
    assert!(model.warnings()[0].message.contains("scale the features"));
    assert!(matches!(attempt("poly(degree=40, gamma=1)"), Err(Error::Overflow)));
}

#[test]
fn identical_rows_give_the_larger_class() {
    let (examples, runtime) = (Examples::dense(vec![0.0; 600], 2).unwrap(), Runtime::default());
    let labels = Labels::classes((0..300).map(|row| row % 3 == 0)).unwrap();
    for expression in ["rbf", "linear", "cosine", "poly"] {
        let model = Svm::classifier(1.0)
            .kernel(kernel(expression))
            .fit(&examples, &labels, &runtime)
            .unwrap();
        assert!(model.converged());
        assert_eq!(model.classify(&examples, &runtime).unwrap(), [0; 300]);
    }
}

#[test]
fn a_similarity_that_is_no_kernel_says_so() {
    let points: Vec<f64> = (0..40).map(|row| f64::from(row) / 20.0).collect();
    let labels = Labels::classes(points.iter().map(|&x| x > 0.9)).unwrap();
    let warnings = |similarity: fn(&f64, &f64) -> f64| {
        let svm = Svm::classifier(1.0).kernel(kernel("precomputed"));
        let examples = Examples::compared(&similarity, &points, &points);
        format!("{:?}", svm.fit(&examples, &labels, &Runtime::default()).unwrap().warnings())
    };
    assert_eq!(warnings(|a, b| -(a - b).abs()), "[]");
    assert!(warnings(|a, b| -(a - b).powi(4)).contains("not positive semi-definite"));
    assert!(warnings(|a, b| a * b + a - b).contains("not symmetric"));
}

#[test]
fn a_monitor_or_a_time_limit_ends_a_fit() {
    let table = Table::random(7, 60_000, 8, |_| 1.0);
    let (examples, labels) = (table.dense(), table.labels(2, 3.0));
    let svm = Svm::classifier(1e3);
    for threads in [1, 3] {
        let runtime = Runtime::default().threads(threads);
        let stopped =
            svm.fit(&examples, &labels, &runtime.clone().monitor(|_| ControlFlow::Break(())));
        assert!(matches!(stopped, Err(Error::Interrupted)));
        let model =
            svm.fit(&examples, &labels, &runtime.time_limit(std::time::Duration::ZERO)).unwrap();
        assert!(model.warnings()[0].message.contains("time limit") && !model.support().is_empty());
    }
}
