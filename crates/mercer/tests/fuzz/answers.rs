//! Asking a model or a map everything, about rows of every form. It may refuse, but not give NaN.

use mercer::internal::{Saved, affine};
use mercer::{Column, Examples, FeatureMap, Model, Result, Runtime};

/// As wide, and with the same columns, as the rows that the fixtures were fitted to.
pub fn rows_of_every_form() -> Vec<Examples<'static>> {
    let (numbers, words) = (vec![0.5, 0.0, 1.0, 0.25, 0.75, 0.125], ["acab", "béa"]);
    let series = [&numbers[..2], &numbers[2..]];
    let columns = [
        ("size", Column::numbers(&numbers[..2])),
        ("age", Column::numbers(&numbers[2..4])),
        ("kind", Column::strings(["a", "new"])),
        ("name", Column::strings(words)),
        ("trace", Column::series(series)),
    ];
    let forms = [
        Examples::dense(numbers.repeat(10), 30),
        Examples::dense(numbers.clone(), 3),
        Examples::sparse(vec![0, 2, 2], vec![0, 2], vec![0.5, 1.0], 3),
        Examples::sparse(vec![0, 1, 2], vec![1, 1 << 30], vec![0.5, 1.0], 1 << 31),
        Examples::strings(words),
        Examples::series(series),
        Examples::multichannel([&numbers[..3], &numbers[..]], 3),
        Examples::table([
            ("embedding", Column::vectors([[0.5; 24]]).unwrap()),
            ("age", Column::numbers([1.0]).unwrap()),
        ]),
        Examples::table(columns.map(|(name, column)| (name, column.unwrap()))),
    ];
    forms.into_iter().map(Result::unwrap).collect()
}

pub fn assert_finite(values: Result<Vec<f64>>) {
    assert!(values.iter().flatten().all(|value| value.is_finite()), "{values:?}");
}

pub fn of_model(model: &Model) {
    let runtime = Runtime::default();
    for rows in rows_of_every_form() {
        assert_finite(model.scores(&rows, &runtime));
        assert_finite(model.probabilities(&rows, &runtime));
        assert_finite(model.predict_values(&rows, &runtime));
        let classes = model.classify(&rows, &runtime).unwrap_or_default();
        assert!(classes.iter().all(|&class| (class as usize) < model.classes().len()));
        let labels = model.predict_labels(&rows, &runtime).unwrap_or_default().concat();
        assert!(labels.iter().all(|&label| (label as usize) < model.classes().len()));
        model.preparation().map(|preparation| preparation.unseen(&rows, &Runtime::default()));
    }
    assert_finite(model.margins(&runtime).map(|all| all.into_iter().flatten().collect()));
    assert_finite(Ok(model.landmark_weights()));
    assert_finite(Ok(model.weights(0).iter().flatten().map(|entry| entry.1).collect()));
    model.preparation().map(|preparation| (preparation.feature_names(), affine(preparation, 2)));
    model.input_columns();
    model.to_libsvm().ok();
    Model::from_bytes(&model.to_bytes()).unwrap();
}

pub fn of_map(map: &FeatureMap) {
    // Past this, the features that are asked for are themselves large.
    if map.columns() <= 100_000 {
        for rows in rows_of_every_form() {
            assert_finite(map.transform(&rows, &Runtime::default()));
        }
        assert_eq!(map.column_names(|feature| feature.to_string()).len(), map.columns());
    }
}

/// Tells whether the file could be loaded.
pub fn of_file(bytes: &[u8]) -> bool {
    match Saved::from_bytes(bytes) {
        Ok(Saved::Model(model)) => of_model(&model),
        Ok(Saved::Map(map)) => of_map(&map),
        Err(_) => return false,
    }
    true
}
