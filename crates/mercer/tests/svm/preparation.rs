//! What the preparation does to a table by default, and saving it at any size.

use mercer::{
    Column, Examples, Labels, Learner, Model, Preparation, Runtime, Scaling, Svm, Treatment, gram,
};

const ROWS: [[f64; 4]; 3] = [[1.0, 1.0, 0.0, 1.0], [1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]];

fn numbers(values: impl IntoIterator<Item = impl Into<f64>>) -> Column {
    Column::numbers(values.into_iter().map(Into::into).collect::<Vec<f64>>()).unwrap()
}

fn bits() -> Examples<'static> {
    let column = |(at, name)| (name, numbers(ROWS.map(|row| row[at])));
    Examples::table(["a", "b", "c", "always"].into_iter().enumerate().map(column)).unwrap()
}

fn prepare(rows: &Examples<'_>, kernel: &str, scaling: Scaling) -> mercer::Result<Preparation> {
    Preparation::fit(rows, &Labels::none(rows.len()), &kernel.parse().unwrap(), scaling)
}

fn first_row(rows: &Examples<'_>, kernel: &str, scaling: Scaling) -> Vec<f64> {
    let preparation = prepare(rows, kernel, scaling).unwrap();
    let prepared = preparation.apply(rows).unwrap();
    gram(preparation.kernel(), &prepared, &prepared, &Runtime::default()).unwrap()[..3].into()
}

#[test]
fn default_scaling_keeps_what_a_kernel_means() {
    let cosines = [1.0, 2.0 / 6f64.sqrt(), 1.0 / 6f64.sqrt()];
    // Standardised, the first column is 1/√2, 1/√2 and −√2.
    let expected = [
        ("tanimoto", [1.0, 2.0 / 3.0, 0.25]),
        ("cosine", cosines),
        ("normalize(linear)", cosines),
        ("chi2(gamma=1)", [1.0, (-1f64).exp(), (-3f64).exp()]),
        ("tanimoto * linear", [3.0, 4.0 / 3.0, 0.25]),
        ("linear[0] + tanimoto[1, 2, 3]", [1.5, 1.0, 1.0 / 3.0 - 1.0]),
        ("(linear[1] + tanimoto[0, 2])[3, 0, 1]", [1.5, 1.0, -0.5]),
    ];
    let plain = Examples::dense(ROWS.concat(), 4).unwrap();
    for (kernel, expected) in expected {
        for rows in [&bits(), &plain] {
            let found = first_row(rows, kernel, Scaling::Auto);
            let is_close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12);
            assert!(is_close, "{kernel}: {found:?}");
        }
    }
    assert!(first_row(&bits(), "tanimoto", Scaling::Standard)[2] < 0.0);
    let mixed = prepare(&bits(), "rbf[a] + tanimoto[b, c]", Scaling::Auto).unwrap();
    assert_eq!(mixed.scalings()[..3], [Scaling::Standard, Scaling::None, Scaling::None]);
}

fn beside_a_feature(name: &str, column: Column, len: u32) -> Examples<'static> {
    Examples::table([(name, column), ("x", numbers((0..len).map(|row| row % 3)))]).unwrap()
}

fn treatment(rows: &Examples<'_>) -> Treatment {
    prepare(rows, "rbf", Scaling::Auto).unwrap().summary()[0].1
}

#[test]
fn whole_numbers_identify_rows_by_their_name_or_by_counting_them() {
    let kept = Treatment::Numbers { missing: 0 };
    for (name, values, expected) in [
        ("age", 20..50, kept),
        ("age", 0..100, kept),
        ("year", 1850..2020, kept),
        ("CustomerID", 20..50, Treatment::Identifier),
        ("Unnamed: 0", 0..30, Treatment::Identifier),
        ("column0", 1..200, Treatment::Identifier),
    ] {
        let rows = beside_a_feature(name, numbers(values.clone()), values.end - values.start);
        assert_eq!(treatment(&rows), expected, "{name}");
    }
}

#[test]
fn categories_that_were_asked_for_are_kept_or_refused() {
    let codes = |len| Column::strings((0..len).map(|row| format!("c{row}"))).unwrap();
    assert_eq!(treatment(&beside_a_feature("c", codes(30), 30)), Treatment::Identifier);
    let few = beside_a_feature("c", codes(30).categorical(), 30);
    assert_eq!(treatment(&few), Treatment::Categories(30));
    let many = beside_a_feature("c", codes(10_001).categorical(), 10_001);
    let error = prepare(&many, "rbf", Scaling::Auto).unwrap_err();
    assert!(error.to_string().contains("the limit is 10000"));
}

#[test]
fn free_text_is_called_text_and_the_advice_compares_it() {
    let notes = Column::strings((0..30).map(|row| format!("seen on day {row}"))).unwrap();
    let rows = beside_a_feature("the \"notes\"", notes, 30);
    assert_eq!(treatment(&rows), Treatment::Text);
    let advice =
        prepare(&rows, "rbf", Scaling::Auto).unwrap().kernel_with_text("the \"notes\"", true);
    let advised = prepare(&rows, &advice, Scaling::Auto).unwrap();
    assert_eq!(advised.summary()[0].1, Treatment::Kept(mercer::ColumnKind::Strings));
    assert_eq!(first_row(&rows, &advice, Scaling::Auto)[0], 2.0);
}

#[test]
fn a_saved_preparation_knows_its_kernel() {
    let (labels, runtime) = (Labels::classes([0, 0, 1]).unwrap(), Runtime::default());
    let learner = Learner::from(Svm::classifier(1.0).kernel("linear".parse().unwrap()));
    let model = learner.fit_prepared(Scaling::Auto, &bits(), &labels, &runtime).unwrap();
    let loaded = Model::from_bytes(&model.to_bytes()).unwrap();
    assert_eq!(loaded.preparation().unwrap().kernel().to_string(), "linear");
}

#[test]
fn a_model_whose_header_is_over_100_megabytes_is_saved() {
    let column = |at: u32| (format!("{at:01100}"), numbers([0, at + 1]));
    let rows = Examples::table((0..100_000).map(column)).unwrap();
    let (labels, runtime) = (Labels::classes([0, 1]).unwrap(), Runtime::default());
    let learner = Learner::from(Svm::classifier(1.0));
    let bytes = learner.fit_prepared(Scaling::Auto, &rows, &labels, &runtime).unwrap().to_bytes();
    assert!(bytes.len() > 100_000_000);
    assert_eq!(Model::from_bytes(&bytes).unwrap().classify(&rows, &runtime).unwrap(), [0, 1]);
}
