//! What must not change a result, to the bit.

use mercer::{Examples, Labels, Runtime, Svm};

use crate::problems::{Table, kernel};

fn cases() -> Vec<(Svm, Table, Labels)> {
    let narrow = Table::random(1, 5000, 4, |_| 1.0);
    let wide = Table::random(2, 1200, 90, |_| 1.0);
    let text = Table::random(3, 1200, 700, |column| 1.0 / (1.0 + column as f64).sqrt());
    let binary = Table::random(4, 900, 50, |_| 0.2).map(|_, x| x.ceil());
    let wider = Table::random(5, 900, 410, |_| 1.0);
    let classifier = |expression| Svm::classifier(5.0).kernel(kernel(expression));
    let values = |table: &Table| Labels::values(table.values(0.1)).unwrap();
    vec![
        (classifier("rbf(gamma=0.02)"), wider.clone(), wider.labels(3, 0.3)),
        (classifier("rbf(gamma=3)"), narrow.clone(), narrow.labels(2, 0.3)),
        (classifier("linear"), narrow.clone(), narrow.labels(3, 0.3)),
        (classifier("rbf(gamma=0.1)"), wide.clone(), wide.labels(2, 0.3)),
        (classifier("rbf(gamma=0.1)").probabilities(true), wide.clone(), wide.labels(4, 0.3)),
        (classifier("cosine^2").one_against_rest(true), wide.clone(), wide.labels(3, 0.3)),
        (classifier("laplacian(gamma=0.05)"), text.clone(), text.labels(3, 0.3)),
        (classifier("chi2(gamma=0.05) + tanimoto"), text.clone(), text.labels(2, 0.3)),
        (classifier("rbf(gamma=0.1)"), binary.clone(), binary.labels(3, 0.3)),
        (Svm::nu_regressor(1.0, 0.4).kernel(kernel("rbf(gamma=0.1)")), wide.clone(), values(&wide)),
    ]
}

#[test]
fn threads_and_the_memory_budget_do_not_change_the_model() {
    for (svm, table, labels) in cases() {
        let fit = |threads, memory| {
            let runtime = Runtime::default().threads(threads).memory(memory);
            svm.fit(&table.dense(), &labels, &runtime).unwrap().to_bytes()
        };
        let expected = fit(1, 1 << 30);
        for (threads, memory) in [(2, 0), (3, 700_000), (7, usize::MAX)] {
            assert!(
                fit(threads, memory) == expected,
                "{svm:?} on {threads} threads in {memory} bytes"
            );
        }
    }
}

#[test]
fn a_row_scores_the_same_alone_and_however_it_is_stored() {
    let runtime = Runtime::default();
    for (svm, table, labels) in
        cases().into_iter().filter(|case| !format!("{:?}", case.0).contains("Linear"))
    {
        let model = svm.fit(&table.sparse(), &labels, &runtime).unwrap();
        let mut new = Table { rows: table.rows[..300].to_vec() };
        new.rows[7][0] = 0.25;
        let together = model.decision_values(&new.sparse(), &runtime).unwrap();
        let from_dense = svm.fit(&table.dense(), &labels, &runtime).unwrap();
        assert!(together == from_dense.decision_values(&new.dense(), &runtime).unwrap(), "{svm:?}");
        for (row, values) in
            new.rows.iter().zip(together.chunks(model.intercepts().len())).step_by(29)
        {
            let alone = Examples::dense(row, row.len()).unwrap();
            assert_eq!(model.decision_values(&alone, &runtime).unwrap(), values, "{svm:?}");
        }
    }
}

#[test]
fn single_precision_input_gives_the_model_of_the_same_numbers() {
    let table = Table::random(5, 800, 5, |_| 1.0).map(|_, x| f64::from((1e3 * x) as f32));
    let narrowed: Vec<f32> = table.rows.concat().iter().map(|&x| x as f32).collect();
    let [single, double] =
        [Examples::dense_f32(narrowed, 5).unwrap(), table.dense()].map(|examples| {
            let model = Svm::classifier(1.0)
                .fit(&examples, &table.labels(2, 0.1), &Runtime::default())
                .unwrap();
            model.decision_values(&examples, &Runtime::default()).unwrap()
        });
    assert_eq!(single, double);
}
