//! Every kernel, in every layout that the engine can choose.

use mercer::internal::default_gamma;
use mercer::{Column, Error, Examples, Runtime, gram};

use crate::problems::{Formula, Table, decay, dot, kernel, rbf};

fn ratio(top: f64, bottom: f64) -> f64 {
    if bottom > 0.0 { top / bottom } else { 0.0 }
}

/// The Matérn functions' argument, √(2ν) × gamma × distance.
fn stretched(nu: f64, x: &[f64], y: &[f64]) -> f64 {
    0.7 * (2.0 * nu * x.iter().zip(y).map(|(x, y)| (x - y).powi(2)).sum::<f64>()).sqrt()
}

const DISTANCES: [(&str, Formula); 6] = [
    ("matern(nu=0.5, gamma=0.7)", |x, y| (-stretched(0.5, x, y)).exp()),
    ("matern(nu=1.5, gamma=0.7)", |x, y| {
        let s = stretched(1.5, x, y);
        (1.0 + s) * (-s).exp()
    }),
    ("matern(gamma=0.7)", |x, y| {
        let s = stretched(2.5, x, y);
        (1.0 + s + s * s / 3.0) * (-s).exp()
    }),
    ("rbf(gamma=0.3)", |x, y| rbf(0.3, x, y)),
    ("laplacian(gamma=0.2)", |x, y| decay(0.2, x, y, |x, y| (x - y).abs())),
    ("chi2(gamma=0.2)", |x, y| decay(0.2, x, y, |x, y| ratio((x - y).powi(2), x + y))),
];

const OTHERS: [(&str, Formula); 10] = [
    ("linear", dot),
    ("poly(degree=5, gamma=0.1, coef0=1)", |x, y| (0.1 * dot(x, y) + 1.0).powi(5)),
    ("poly(degree=0, gamma=1)", |_, _| 1.0),
    ("sigmoid(gamma=0.1, coef0=-0.5)", |x, y| (0.1 * dot(x, y) - 0.5).tanh()),
    ("cosine", |x, y| ratio(dot(x, y), (dot(x, x) * dot(y, y)).sqrt())),
    ("tanimoto", |x, y| ratio(dot(x, y), dot(x, x) + dot(y, y) - dot(x, y))),
    ("minmax", |x, y| {
        let sum = |of: fn(f64, f64) -> f64| x.iter().zip(y).map(|(&x, &y)| of(x, y)).sum();
        ratio(sum(f64::min), sum(f64::max))
    }),
    ("2 * rbf(gamma=0.3) + (linear + 1)^2", |x, y| {
        2.0 * rbf(0.3, x, y) + (dot(x, y) + 1.0).powi(2)
    }),
    ("exp(0.1 * linear) * rbf(gamma=1)", |x, y| (0.1 * dot(x, y)).exp() * rbf(1.0, x, y)),
    ("normalize(linear + 2)", |x, y| {
        (dot(x, y) + 2.0) / ((dot(x, x) + 2.0) * (dot(y, y) + 2.0)).sqrt()
    }),
];

#[track_caller]
fn check(kernels: &[(&str, Formula)], table: &Table) {
    let (left, right) = table.rows.split_at(53);
    let [left, right] = [left, right].map(|rows| Table { rows: rows.to_vec() });
    let runtime = Runtime::default();
    for (expression, formula) in kernels {
        let kernel = kernel(expression);
        let matrix = gram(&kernel, &left.dense(), &right.dense(), &runtime).unwrap();
        assert_eq!(
            matrix,
            gram(&kernel, &left.sparse(), &right.sparse(), &runtime).unwrap(),
            "{expression}"
        );
        let examples = right.dense();
        let square = gram(&kernel, &examples, &examples, &runtime).unwrap();
        for (matrix, rows) in [(matrix, &left.rows), (square, &right.rows)] {
            let pairs = rows.iter().flat_map(|x| right.rows.iter().map(move |y| formula(x, y)));
            for (got, want) in matrix.into_iter().zip(pairs) {
                assert!(
                    (got - want).abs() <= 1e-12 * want.abs().max(1.0),
                    "{expression}: {got}, not {want}"
                );
            }
        }
    }
}

fn check_all(table: &Table) {
    check(&DISTANCES, table);
    check(&OTHERS, table);
}

#[test]
fn lists_are_vectors_or_series_as_the_kernel_reads_them() {
    let (rows, runtime) = ([[0.0, 0.0, 3.0, 4.0], [3.0, 4.0, 3.0, 4.0]], Runtime::default());
    let exponent = |expression: &str, column: mercer::Result<Column>| {
        let table = Examples::table([("list", column.unwrap())]).unwrap();
        -gram(&kernel(expression), &table, &table, &runtime).unwrap()[1].ln()
    };
    assert!((exponent("rbf(gamma=1)[list]", Column::vectors(rows)) - 25.0).abs() < 1e-12);
    assert!((exponent("rbf(gamma=1)[list]", Column::series(rows)) - 25.0).abs() < 1e-12);
    for warping in ["dtw(gamma=1)", "dtw(gamma=1, channels=first)"] {
        assert!((exponent(warping, Column::multichannel(rows, 2)) - 5.0).abs() < 1e-12);
    }
    assert!(Column::multichannel(rows, 3).is_err());
    assert!(Column::vectors([&rows[0][..], &rows[1][..3]]).is_err());
}

#[test]
fn dense_rows() {
    [1, 3, 17, 70].into_iter().for_each(|width| check_all(&Table::random(1, 190, width, |_| 0.9)));
}

#[test]
fn narrow_sparse_rows_some_of_them_empty() {
    check_all(&Table::random(2, 190, 30, |_| 0.08));
}

#[test]
fn binary_rows() {
    check_all(&Table::random(3, 400, 60, |_| 0.2).map(|_, x| x.ceil()));
}

#[test]
fn wide_rows_with_frequent_and_rare_columns() {
    let table = Table::random(4, 190, 900, |column| 0.8 / (1.0 + column as f64));
    check_all(&table);
    check_all(&table.map(|_, x| 0.5 * x.ceil()));
}

#[test]
fn distances_between_rows_in_clusters_a_billion_apart() {
    let timestamps = |column, x: f64| if column == 0 { 1e9 * (2.0 * x).ceil() + x } else { x };
    for width in [3, 100, 2500] {
        let table = Table::random(5, 90, width, |column| 1.0 / (1.0 + column as f64));
        check(&DISTANCES, &table.map(timestamps));
    }
}

#[test]
fn two_billion_columns_take_no_memory() {
    let far = i32::MAX as u32 - 1;
    let rows =
        Examples::sparse(vec![0, 2, 3], vec![far, 7, far], vec![2.0, 1.0, 1.0], far as usize + 1)
            .unwrap();
    let matrix = gram(&kernel("rbf(gamma=1)"), &rows, &rows, &Runtime::default()).unwrap();
    assert!((matrix[1] - (-2f64).exp()).abs() < 1e-15 && matrix[0] == 1.0);
}

#[test]
fn features_that_only_one_side_has_count_in_a_distance() {
    let narrow = Examples::dense(vec![1.0, 2.0], 2).unwrap();
    let wide = Examples::sparse(vec![0, 2], vec![0, 40], vec![1.0, 3.0], 41).unwrap();
    for (rows, columns) in [(&narrow, &wide), (&wide, &narrow)] {
        let value = gram(&kernel("rbf(gamma=0.1)"), rows, columns, &Runtime::default()).unwrap()[0];
        assert!((value - (-1.3f64).exp()).abs() < 1e-15);
    }
}

#[test]
fn the_default_gamma_counts_rows_by_weight() {
    let rows = Examples::dense(vec![0.0, 2.0, 4.0, 6.0, 100.0, 100.0], 2).unwrap();
    // The values 0, 2, 0, 2, 4, 6 have variance 41/9.
    let gamma = default_gamma(&rows, Some(&[2.0, 1.0, 0.0])).unwrap();
    assert!((gamma - 9.0 / 82.0).abs() < 1e-15);
}

#[test]
fn values_that_do_not_exist_are_errors() {
    let rows = Examples::dense(vec![1.0, 1e200, 2.0, -1.0], 2).unwrap();
    let attempt = |expression| gram(&kernel(expression), &rows, &rows, &Runtime::default());
    assert!(matches!(attempt("linear"), Err(Error::Overflow)));
    assert!(matches!(attempt("chi2(gamma=1)"), Err(Error::Row { row: 1, .. })));
    assert!(matches!(attempt("normalize(rbf(gamma=1) - 2)"), Err(Error::Row { row: 0, .. })));
    assert!(matches!(Examples::dense(vec![1.0, f64::NAN], 1), Err(Error::Row { row: 1, .. })));
}
