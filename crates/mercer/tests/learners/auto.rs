//! The automatic learner, on tables whose truth is known.

use std::ops::ControlFlow;
use std::time::Duration;

use mercer::select::Metric;
use mercer::{Auto, Column, Examples, Labels, Learner, Model, Runtime, Scaling, Svm};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const DAY: f64 = 86_400.0;

fn uniform(seed: u64, rows: usize) -> Vec<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    (0..rows).map(|_| random.random()).collect()
}

/// A skewed column that matters, and three that do not; and the first on an even scale.
fn skewed(seed: u64, rows: usize) -> (Examples<'static>, Vec<f64>) {
    let (even, column) = (uniform(seed, rows), |values: Vec<f64>| Column::numbers(values).unwrap());
    let noise = |nth: u64| (format!("noise{nth}"), column(uniform(seed + 100 * nth, rows)));
    let dose = ("dose".into(), column(even.iter().map(|share| (20.0 * share).exp()).collect()));
    (Examples::table([noise(1), dose, noise(2), noise(3)]).unwrap(), even)
}

/// A wave, plus noise whose standard deviation is 0.058.
fn wave(seed: u64, rows: usize) -> (Examples<'static>, Vec<f64>) {
    let (examples, even) = skewed(seed, rows);
    let noisy = |(x, noise): (&f64, f64)| (9.0 * x).sin() + 0.2 * (noise - 0.5);
    (examples, even.iter().zip(uniform(seed + 50, rows)).map(noisy).collect())
}

fn fit(examples: &Examples<'_>, labels: &Labels, runtime: &Runtime) -> Model {
    let model = Auto::new().fit(examples, labels, runtime).unwrap();
    Model::from_bytes(&model.to_bytes()).unwrap()
}

fn rmse(model: &Model, (examples, values): &(Examples<'_>, Vec<f64>)) -> f64 {
    let labels = Labels::values(values.clone()).unwrap();
    Metric::Rmse.score(model, examples, &labels, &Runtime::default()).unwrap().value
}

#[test]
fn it_nears_the_noise_and_its_intervals_and_estimate_hold_by_either_solver() {
    let test = wave(2, 2000);
    // The small budget has no room for the matrix.
    for (rows, memory) in [(300, 1 << 30), (1200, 1 << 20)] {
        let ((examples, values), runtime) = (wave(1, rows), Runtime::default().memory(memory));
        let model = fit(&examples, &Labels::values(values).unwrap(), &runtime);
        assert_eq!(model.iterations()[0] > 0, rows > 1000);
        assert!(model.warnings().is_empty() && rmse(&model, &test) < 0.075);
        let (name, weight) = model.preparation().unwrap().column_weights()[0];
        assert!(name == "dose" && weight > 0.8);

        let bounds = model.predict_interval(&test.0, 0.8, &runtime).unwrap();
        let inside = bounds.iter().zip(&test.1).filter(|([low, high], y)| (low..=high).contains(y));
        assert!((1480..1720).contains(&inside.count()));
        let actual =
            Metric::R2.score(&model, &test.0, &Labels::values(test.1.clone()).unwrap(), &runtime);
        assert!((model.selection().unwrap().score - actual.unwrap().value).abs() < 0.004);
    }
}

#[test]
fn threads_and_rows_without_weight_change_no_bit() {
    let (examples, even) = skewed(1, 130);
    let classes = |even: &[f64]| Labels::classes(even.iter().map(|x| (3.0 * x) as u32)).unwrap();
    let weights = Vec::from_iter((0..130).map(|row| f64::from(row < 100)));
    let runtime = Runtime::default().seed(3);
    let padded =
        fit(&examples, &classes(&even).weighted(weights).unwrap(), &runtime.clone().threads(3));
    let first = examples.select(&Vec::from_iter(0..100)).unwrap();
    assert!(
        padded.to_bytes() == fit(&first, &classes(&even[..100]), &runtime.threads(1)).to_bytes()
    );
}

#[test]
fn labels_that_are_noise_get_an_estimate_near_a_guess() {
    let labels = Labels::classes(uniform(7, 300).iter().map(|&draw| draw < 0.5)).unwrap();
    let rows = Examples::dense(uniform(8, 300 * 30), 30).unwrap();
    let model = Auto::new().metric(Metric::Auc).fit(&rows, &labels, &Runtime::default()).unwrap();
    assert!(model.selection().unwrap().score < 0.6);
}

#[test]
fn a_rare_class_keeps_its_probability_whatever_its_weight() {
    let ((examples, even), runtime) = (skewed(1, 400), Runtime::default());
    let is_rare = even.iter().zip(uniform(9, 400)).map(|(&x, draw)| x > 0.8 && draw < 0.3);
    let model = fit(&examples, &Labels::classes(is_rare).unwrap().balanced(), &runtime);
    let new = skewed(2, 2000).0;
    let probabilities = model.probabilities(&new, &runtime).unwrap();
    let mean = probabilities.iter().skip(1).step_by(2).sum::<f64>() / 2000.0;
    let called: u32 = model.classify(&new, &runtime).unwrap().iter().sum();
    assert!((mean - 0.06).abs() < 0.025 && (300..600).contains(&called), "{mean} {called}");
}

#[test]
fn weekdays_gaps_and_many_levels_are_learned_from() {
    let table = |seed: u64, rows: usize| {
        let days = Vec::from_iter(uniform(seed, rows).iter().map(|share| (share * 3000.0).floor()));
        let shops =
            Vec::from_iter(uniform(seed + 1, rows).iter().map(|share| (share * 60.0) as u32));
        let mut ages = uniform(seed + 2, rows);
        ages.iter_mut().filter(|age| **age < 0.3).for_each(|age| *age = f64::NAN);
        // The third and fourth days of 1970 were a weekend.
        let effects = |row: usize| {
            let is_weekend = (2.0..4.0).contains(&(days[row] % 7.0));
            f64::from(is_weekend) + f64::from(shops[row] % 2) - f64::from(ages[row].is_nan())
        };
        let values = Vec::from_iter((0..rows).map(effects));
        let columns = [
            (
                "day",
                Column::numbers(Vec::from_iter(days.iter().map(|day| day * DAY))).unwrap().dates(),
            ),
            ("shop", Column::strings(shops.iter().map(|shop| format!("s{shop}"))).unwrap()),
            ("age", Column::numbers(ages).unwrap()),
        ];
        (Examples::table(columns).unwrap(), values)
    };
    let (examples, values) = table(1, 320);
    let model = fit(&examples, &Labels::values(values).unwrap(), &Runtime::default());
    // To miss any one of the three would cost over 0.4.
    assert!(rmse(&model, &table(11, 500)) < 0.2);
}

#[test]
fn growth_by_a_factor_is_fitted_as_a_logarithm() {
    let growth = |seed, rows| {
        let (examples, values) = wave(seed, rows);
        (examples, Vec::from_iter(values.iter().map(|value| (2.0 * value).exp())))
    };
    let ((examples, values), test, runtime) = (growth(1, 250), growth(2, 1000), Runtime::default());
    let model = fit(&examples, &Labels::values(values).unwrap(), &runtime);
    let estimates = model.predict_values(&test.0, &runtime).unwrap();
    assert!((estimates.iter().sum::<f64>() / test.1.iter().sum::<f64>() - 1.0).abs() < 0.03);
    let bounds = model.predict_interval(&test.0, 0.9, &runtime).unwrap();
    let widths = bounds.iter().map(|[low, high]| high - low);
    assert!(widths.clone().fold(0.0, f64::max) > 3.0 * widths.fold(f64::MAX, f64::min));
}

#[test]
fn copies_are_merged_unless_chance_explains_them() {
    let ((examples, values), runtime) = (wave(1, 120), Runtime::default());
    let once = fit(&examples, &Labels::values(values.clone()).unwrap(), &runtime);
    let doubled = examples.select(&Vec::from_iter((0..240).map(|row| row % 120))).unwrap();
    let twice = fit(&doubled, &Labels::values(values.repeat(2)).unwrap(), &runtime);
    assert!(twice.warnings()[0].message.starts_with("120 rows are copies"));
    assert!((once.selection().unwrap().score - twice.selection().unwrap().score).abs() < 1e-9);

    // Parity cannot be learned from the other corners of its cube.
    let bits =
        Vec::from_iter((0..96).flat_map(|row| [1, 2, 4].map(|bit| f64::from(row / bit % 2))));
    let parity = Labels::classes((0..96u32).map(|row| (row % 8).count_ones() % 2)).unwrap();
    let model = fit(&Examples::dense(bits, 3).unwrap(), &parity, &runtime);
    assert!(model.warnings().is_empty() && model.selection().unwrap().score == 1.0);
}

#[test]
fn copies_are_found_beside_an_identifier_and_among_few_values() {
    let column = |seed, levels: f64| {
        let values =
            Vec::from_iter(uniform(seed, 150).iter().map(|share| (share * levels).floor()));
        values.repeat(2)
    };
    let numbers = |values| Column::numbers(values).unwrap();
    let id = numbers(Vec::from_iter((0..300).map(f64::from)));
    let table = [("id", id), ("a", numbers(column(1, 9.0))), ("b", numbers(column(2, 30.0)))];
    let labels = Labels::values(column(3, 1e6)).unwrap();
    let model = fit(&Examples::table(table).unwrap(), &labels, &Runtime::default());
    assert!(model.warnings()[0].message.starts_with("150 rows are copies"));
    assert!(model.selection().unwrap().score < 0.1);
}

#[test]
fn copies_of_texts_are_merged() {
    let letters =
        uniform(4, 80 * 12).into_iter().map(|share| char::from(b'a' + (share * 9.0) as u8));
    let words = Vec::from_iter(Vec::from_iter(letters).chunks(12).map(String::from_iter));
    let examples = Examples::strings(words.iter().chain(&words)).unwrap();
    let labels = Labels::classes((0..160u32).map(|row| row % 2)).unwrap();
    let model = fit(&examples, &labels, &Runtime::default());
    assert!(model.warnings().last().unwrap().message.starts_with("80 rows are copies"));
    assert!(model.selection().unwrap().score < 0.75);
}

#[test]
fn stray_labels_are_named_and_not_fitted() {
    let (examples, mut values) = wave(1, 300);
    values[..7].fill(9999.0);
    let model = fit(&examples, &Labels::values(values).unwrap(), &Runtime::default());
    assert!(model.warnings()[0].message.contains("but for 7 far outside, such as 9999"));
    assert!(rmse(&model, &wave(2, 500)) < 0.35);
}

#[test]
fn rows_without_weight_change_nothing() {
    let (examples, mut values) = wave(1, 300);
    let kept = Vec::from_iter(7..300);
    let plain = Labels::values(&values[7..]).unwrap();
    let plain = fit(&examples.select(&kept).unwrap(), &plain, &Runtime::default());
    values[..7].fill(9999.0);
    let weights = Vec::from_iter((0..300).map(|row| f64::from(row >= 7)));
    let labels = Labels::values(values).unwrap().weighted(weights).unwrap();
    let model = fit(&examples, &labels, &Runtime::default());
    assert!(model.warnings().is_empty());
    assert_eq!(rmse(&model, &wave(2, 500)), rmse(&plain, &wave(2, 500)));
}

#[test]
fn a_level_with_one_row_is_learned_from_as_the_estimate_says() {
    let effects = uniform(5, 200);
    let table = |seed: u64, rows: usize| {
        let shops =
            Vec::from_iter(uniform(seed, rows).iter().map(|share| (share * 200.0) as usize));
        let names = Column::strings(shops.iter().map(|shop| format!("s{shop}"))).unwrap();
        let noise = Column::numbers(uniform(seed + 1, rows)).unwrap();
        let values = Vec::from_iter(shops.iter().map(|&shop| effects[shop]));
        (
            Examples::table([("shop", names), ("noise", noise)]).unwrap(),
            Labels::values(values).unwrap(),
        )
    };
    let ((examples, labels), (new, truth)) = (table(1, 300), table(11, 2000));
    let model = fit(&examples, &labels, &Runtime::default());
    // A share 1 − exp(−300/200) = 0.78 of new rows have a level that training had.
    let score = Metric::R2.score(&model, &new, &truth, &Runtime::default()).unwrap().value;
    assert!(score > 0.68 && (score - model.selection().unwrap().score).abs() < 0.1, "{score}");
}

#[test]
fn one_wild_label_does_not_spoil_the_rest() {
    let (examples, mut values) = wave(1, 200);
    values[7] = 1e4;
    let auto = Auto::new().metric(Metric::Mae);
    let model = auto.fit(&examples, &Labels::values(values).unwrap(), &Runtime::default());
    assert!(rmse(&model.unwrap(), &wave(2, 500)) < 0.25);
}

#[test]
fn a_text_beside_an_identifier_or_a_constant_is_learned_from() {
    let mood = |row: usize| ["dull", "fine"][row % 2];
    let texts =
        Column::strings((0..60).map(|row| format!("a {} film of {row}", mood(row)))).unwrap();
    for (name, step) in [("id", 1.0), ("year", 0.0)] {
        let other =
            Column::numbers(Vec::from_iter((0..60).map(|row| step * f64::from(row)))).unwrap();
        let table = Examples::table([(name, other), ("review", texts.clone())]).unwrap();
        let model = fit(&table, &Labels::classes((0..60).map(mood)).unwrap(), &Runtime::default());
        assert!(model.selection().unwrap().score > 0.95);
    }
}

#[test]
fn a_fit_that_is_cut_short_gives_a_model_and_says_so() {
    let ((examples, values), runtime) = (wave(1, 600), Runtime::default());
    let (labels, test) = (Labels::values(values).unwrap(), wave(2, 300));
    let stop = |progress: &mercer::Progress| match progress.solved {
        0 => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    };
    let limited = runtime.clone().time_limit(Duration::ZERO);
    for (runtime, cause) in
        [(limited, "the time limit"), (runtime.monitor(stop), "an interruption")]
    {
        let model = fit(&examples, &labels, &runtime);
        assert!(model.warnings()[0].message.starts_with(cause) && rmse(&model, &test) < 0.4);
    }
}

#[test]
fn tiny_constant_and_extreme_labels_get_finite_answers() {
    let (rows, runtime) =
        (Examples::dense(vec![1.0, 2.0, 3.0, 4.0], 1).unwrap(), Runtime::default());
    for values in
        [[7.0; 4], [0.0; 4], [-1e150, 0.0, 1e150, 2e150], [1e-200, 2e-200, 3e-200, 9e-200]]
    {
        let model = fit(&rows, &Labels::values(values).unwrap(), &runtime);
        let (estimates, span) =
            (model.predict_values(&rows, &runtime).unwrap(), values[3] - values[0]);
        assert!(estimates.iter().zip(values).all(|(estimate, y)| (estimate - y).abs() <= span));
    }
    let model =
        fit(&rows.select(&[0, 1]).unwrap(), &Labels::classes(["a", "b"]).unwrap(), &runtime);
    assert!(model.probabilities(&rows, &runtime).unwrap().iter().all(|p| (0.0..=1.0).contains(p)));
}

#[test]
fn learned_scaling_serves_an_svm() {
    let ((examples, values), test) = (wave(1, 200), wave(2, 500));
    let svm = Learner::from(Svm::regressor(10.0, 0.05).kernel("laplacian".parse().unwrap()));
    let error = |scaling| {
        let labels = Labels::values(values.clone()).unwrap();
        rmse(&svm.fit_prepared(scaling, &examples, &labels, &Runtime::default()).unwrap(), &test)
    };
    assert!(error(Scaling::Learned) < 0.09 && error(Scaling::Standard) > 0.3);
}
