//! The model file: saved fixtures of every kind, and damage.

use std::path::PathBuf;

use mercer::{
    Auto, Averaging, Column, Error, Examples, FeatureMap, Features, GaussianProcess, Input,
    KernelPca, KernelRidge, Labels, LandmarkSvm, Landmarks, Learner, LinearSvm, Model, Perceptron,
    Runtime, Scaling, Svm, Variant, gram,
};

use crate::problems::{Table, kernel};

fn fixture_of(version: &str, name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures", version, name].iter().collect()
}

/// Of the version that is written now.
fn fixture(name: &str) -> PathBuf {
    fixture_of("version-2", name)
}

/// That of each version since the kind was added.
fn every_version(name: &str) -> Vec<PathBuf> {
    let earlier = Some(fixture_of("version-1", name)).filter(|path| path.exists());
    earlier.into_iter().chain([fixture(name)]).collect()
}

/// Written out, not drawn, so that no generator's version can change them.
fn rows() -> Table {
    let value = |row: u32, column: u32| {
        f64::from((row * (3 + 2 * column) + column * row * row) % 17 / 2) / 8.0
    };
    Table { rows: (0..30).map(|row| (0..3).map(|column| value(row, column)).collect()).collect() }
}

fn word(row: &[f64]) -> String {
    row.iter().map(|x| ["a", "bé", "cab"][(x * 2.9) as usize]).collect()
}

fn words() -> Examples<'static> {
    Examples::strings(rows().rows.iter().map(|row| word(row))).unwrap()
}

fn series() -> Examples<'static> {
    Examples::series(rows().rows.iter().map(|row| &row[..1 + (row[0] * 2.9) as usize])).unwrap()
}

fn mixed() -> Examples<'static> {
    let rows = rows().rows;
    let numbers = |of: fn(&Vec<f64>) -> f64| Column::numbers(Vec::from_iter(rows.iter().map(of)));
    let columns = [
        ("size", numbers(|row| row[0])),
        ("age", numbers(|row| if row[1] > 0.9 { f64::NAN } else { row[1] })),
        ("kind", Column::strings(rows.iter().map(|row| word(&row[2..])))),
        ("name", Column::strings(rows.iter().map(|row| word(row)))),
        ("trace", Column::series(&rows)),
    ];
    Examples::table(columns.map(|(name, column)| (name, column.unwrap()))).unwrap()
}

fn input(model: &Model) -> Examples<'static> {
    let rows = rows().dense();
    match model.kernel().input() {
        _ if !model.input_columns().is_empty() => mixed(),
        Input::Strings => words(),
        Input::Series => series(),
        Input::Matrix => {
            Examples::dense(gram(&kernel("cosine"), &rows, &rows, &Runtime::default()).unwrap(), 30)
                .unwrap()
        }
        _ => rows,
    }
}

/// Everything that a model says about the rows.
fn answers(model: &Model) -> Vec<f64> {
    let (input, runtime) = (input(model), Runtime::default());
    let classes = model.classify(&input, &runtime).unwrap_or_default().into_iter().map(f64::from);
    let labels = model.predict_labels(&input, &runtime).unwrap_or_default().concat();
    let probabilities = model.probabilities(&input, &runtime).unwrap_or_default();
    let deviations = model.posterior(&input).and_then(|posterior| posterior.deviations(&runtime));
    let is_held_out = model.has_intervals() && model.learner() != "gp";
    let intervals = is_held_out.then(|| model.predict_interval(&input, 0.8, &runtime).unwrap());
    model
        .decision_values(&input, &runtime)
        .unwrap()
        .into_iter()
        .chain(classes)
        .chain(labels.into_iter().map(f64::from))
        .chain(probabilities)
        .chain(intervals.unwrap_or_default().into_flattened())
        .chain(deviations.unwrap_or_default())
        .collect()
}

fn every_kind() -> Vec<(&'static str, Model)> {
    let (table, runtime) = (rows(), Runtime::default());
    let (dense, sparse) = (table.dense(), table.sparse());
    let single =
        Examples::dense_f32(table.rows.concat().iter().map(|&x| x as f32).collect::<Vec<_>>(), 3)
            .unwrap();
    let matrix =
        Examples::dense(gram(&kernel("cosine"), &dense, &dense, &runtime).unwrap(), 30).unwrap();
    let three = Labels::classes(
        table.rows.iter().map(|row| ["low", "mid", "high"][(row[0] * 2.9) as usize]),
    )
    .unwrap();
    let two =
        Labels::classes(table.rows.iter().map(|row| if row[0] > row[1] { 1 } else { -1 })).unwrap();
    let values =
        Labels::values(table.rows.iter().map(|row| row[0] * row[1] + row[2]).collect::<Vec<_>>())
            .unwrap();
    let several = table.rows.iter().flat_map(|row| [row[0] * row[1], row[2]]);
    let several = Labels::several_values(several.collect::<Vec<_>>(), 2).unwrap();
    let several = several.weighted([1.0, 2.0, 0.0].repeat(10)).unwrap();
    let large = |row: &Vec<f64>| Vec::from_iter((0..3).filter(|&at: &i32| row[at as usize] > 0.4));
    let sets = Labels::multilabel(table.rows.iter().map(large)).unwrap().balanced();
    let svc = |text| Learner::from(Svm::classifier(2.0).kernel(kernel(text)));
    let perceptron =
        |text, variant| Perceptron::new(kernel(text)).variant(variant).bias(true).epochs(3);
    let process = |text| GaussianProcess::new(kernel(text)).alpha(0.05);
    let on_columns = "rbf[size, age, kind] + edit[name] * dtw[trace]";
    let models = [
        ("svc-strings", svc("edit + smith_waterman(match=1)").fit(&words(), &three, &runtime)),
        ("svc-series", svc("dtw(window=0.5)").fit(&series(), &two, &runtime)),
        ("svc-columns", svc("linear[size] + spectrum[name]").fit(&mixed(), &two, &runtime)),
        ("svc-words", svc("linear[size] + words[name]").fit(&mixed(), &two, &runtime)),
        ("svc-scaled", svc("rbf").fit_prepared(Scaling::Range, &sparse, &two, &runtime)),
        ("svc-table", svc(on_columns).fit_prepared(Scaling::Standard, &mixed(), &two, &runtime)),
        ("perceptron", perceptron("rbf", Variant::Averaged).fit(&dense, &three, &runtime)),
        ("perceptron-linear", perceptron("linear", Variant::Plain).fit(&sparse, &three, &runtime)),
        ("perceptron-voted", perceptron("edit", Variant::Voted).fit(&words(), &two, &runtime)),
        (
            "averaging",
            Averaging::new(kernel("precomputed_distance")).fit(&matrix, &three, &runtime),
        ),
        ("svc", Svm::classifier(2.0).probabilities(true).fit(&dense, &three, &runtime)),
        ("svc-multilabel", Svm::classifier(2.0).probabilities(true).fit(&dense, &sets, &runtime)),
        (
            "svc-against-rest",
            Svm::classifier(2.0).one_against_rest(true).fit(&single, &three, &runtime),
        ),
        (
            "svc-hard-linear",
            Svm::classifier(f64::INFINITY).kernel(kernel("linear")).fit(&sparse, &two, &runtime),
        ),
        (
            "svc-precomputed",
            Svm::classifier(2.0).kernel(kernel("precomputed")).fit(&matrix, &two, &runtime),
        ),
        (
            "nu-svc",
            Svm::nu_classifier(0.3)
                .kernel(kernel("normalize(poly + 1) * laplacian"))
                .fit(&sparse, &two, &runtime),
        ),
        ("svr", Svm::regressor(1.0, 0.05).kernel(kernel("sigmoid")).fit(&dense, &values, &runtime)),
        (
            "nu-svr",
            Svm::nu_regressor(1.0, 0.5).kernel(kernel("chi2")).fit(&dense, &values, &runtime),
        ),
        ("gp", process("matern + linear[1]").fit(&dense, &values, &runtime)),
        ("gp-precomputed", process("precomputed^2").fit(&matrix, &values, &runtime)),
        ("ridge", KernelRidge::new(0.1).fit(&dense, &values, &runtime)),
        (
            "ridge-targets",
            KernelRidge::per_target([0.1, 1.0]).intercept(true).fit(&sparse, &several, &runtime),
        ),
        ("svr-intervals", Svm::regressor(1.0, 0.05).intervals(true).fit(&dense, &values, &runtime)),
        ("one-class", Svm::one_class(0.2).fit(&dense, &Labels::none(30), &runtime)),
        ("linear", LinearSvm::classifier(1.0).fit(&sparse, &three, &runtime)),
        ("linear-svr", LinearSvm::regressor(1.0, 0.0).fit(&dense, &values, &runtime)),
        (
            "landmark",
            LandmarkSvm::classifier(1.0)
                .landmarks(Landmarks::Uniform(8))
                .fit(&dense, &three, &runtime),
        ),
        (
            "landmark-svr",
            LandmarkSvm::regressor(1.0, 0.0)
                .landmarks(Landmarks::Uniform(8))
                .fit(&sparse, &values, &runtime),
        ),
    ];
    models.into_iter().map(|(name, model)| (name, model.unwrap())).collect()
}

fn every_kind_of_map() -> [(&'static str, Features); 9] {
    let some = || Landmarks::Uniform(6);
    [
        ("raw", Features::raw(kernel("sigmoid"), some())),
        ("symmetric-span", Features::symmetric_span(kernel("rbf"), some())),
        ("projected", Features::projected(kernel("rbf"), some(), 3)),
        ("table", Features::span(kernel("rbf[size, kind] + spectrum[name]"), some())),
        ("projection", Features::projection(2)),
        ("fourier", Features::random(kernel("laplacian"), 6)),
        ("sketch", Features::random(kernel("poly(coef0=1)"), 5)),
        ("polynomial", Features::explicit(kernel("poly(degree=2, coef0=1)"), 2)),
        ("series", Features::explicit(kernel("rbf"), 2)),
    ]
}

fn fitted_maps() -> Vec<(&'static str, FeatureMap)> {
    let (labels, runtime) = (Labels::none(30), Runtime::default());
    let fit = |(name, features): (&'static str, Features)| {
        (name, features.fit_prepared(Scaling::None, &input_of_map(name), &labels, &runtime))
    };
    let pca = ("pca", KernelPca::new(3).fit(&rows().dense(), &runtime));
    let all = every_kind_of_map().map(fit).into_iter().chain([pca]);
    all.map(|(name, map)| (name, map.unwrap())).collect()
}

fn input_of_map(name: &str) -> Examples<'static> {
    if name == "table" { mixed() } else { rows().dense() }
}

/// A table with gaps, dates and categories, and with `text` a column of that too.
fn diary(text: bool) -> Examples<'static> {
    let rows = rows().rows;
    let numbers = |of: fn(&Vec<f64>) -> f64| Column::numbers(Vec::from_iter(rows.iter().map(of)));
    let note = |(at, row): (usize, &Vec<f64>)| format!("{} on page {at}", word(&row[..1]));
    let columns = [
        ("size", numbers(|row| row[0])),
        ("age", numbers(|row| if row[1] > 0.9 { f64::NAN } else { row[1] })),
        ("day", numbers(|row| 1.7e9 + 3e7 * row[2] + 1e5 * row[0]).map(Column::dates)),
        ("kind", Column::strings(rows.iter().map(|row| word(&row[2..])))),
        ("note", Column::strings(rows.iter().enumerate().map(note))),
    ];
    let columns = columns.into_iter().take(4 + usize::from(text));
    Examples::table(columns.map(|(name, column)| (name, column.unwrap()))).unwrap()
}

fn automatic_answers(model: &Model) -> Vec<f64> {
    let (rows, runtime) = (diary(true), Runtime::default());
    match model.classes() {
        [] => {
            let bounds = model.predict_interval(&rows, 0.8, &runtime).unwrap().into_flattened();
            [model.predict_values(&rows, &runtime).unwrap(), bounds].concat()
        }
        _ => model.probabilities(&rows, &runtime).unwrap(),
    }
}

#[test]
#[ignore = "writes the fixtures of automatic fits; saved ones are never replaced"]
fn add_missing_automatic_fixtures() {
    let rows = rows().rows;
    let classes = Labels::classes(rows.iter().map(|row| (row[0] * 2.9) as i64));
    let values = Labels::values(Vec::from_iter(rows.iter().map(|row| (5.0 * row[0]).exp())));
    for (name, labels, has_text) in [("auto-text", classes, true), ("auto-link", values, false)] {
        let path = fixture(&format!("{name}.mercer"));
        if !path.exists() {
            let fitted = Auto::new().fit(&diary(has_text), &labels.unwrap(), &Runtime::default());
            let mut model = fitted.unwrap();
            model.annotate("answers", serde_json::to_string(&automatic_answers(&model)).unwrap());
            model.save(path).unwrap();
        }
    }
}

#[test]
fn automatic_fits_give_the_answers_that_they_were_saved_with() {
    let [text, link] =
        ["auto-text.mercer", "auto-link.mercer"].map(|name| Model::load(fixture(name)).unwrap());
    assert!(text.kernel().to_string().contains("words"));
    assert!(link.selection().unwrap().candidates[0].0.contains("ridge on the"));
    for model in [text, link] {
        let saved: Vec<f64> = serde_json::from_str(model.annotation("answers").unwrap()).unwrap();
        let now = automatic_answers(&model);
        assert!(
            now.len() == saved.len() && now.iter().zip(saved).all(|(a, b)| (a - b).abs() < 1e-9)
        );
    }
}

#[test]
#[ignore = "writes the fixture of a new kind of model; saved ones are never replaced"]
fn add_missing_fixtures() {
    for (name, mut model) in every_kind() {
        let path = fixture(&format!("{name}.mercer"));
        if !path.exists() {
            model.annotate("answers", serde_json::to_string(&answers(&model)).unwrap());
            model.save(path).unwrap();
        }
    }
    let runtime = Runtime::default();
    for (name, mut map) in fitted_maps() {
        let rows = input_of_map(name);
        let path = fixture(&format!("{name}.map"));
        if !path.exists() {
            let answers = map.transform(&rows, &runtime).unwrap();
            map.annotate("answers", serde_json::to_string(&answers).unwrap());
            map.save(path).unwrap();
        }
    }
}

#[test]
fn maps_of_every_version_give_the_features_that_they_were_saved_with() {
    for (name, _) in fitted_maps() {
        for path in every_version(&format!("{name}.map")) {
            let map = FeatureMap::load(path).unwrap();
            let saved: Vec<f64> = serde_json::from_str(map.annotation("answers").unwrap()).unwrap();
            let now = map.transform(&input_of_map(name), &Runtime::default()).unwrap();
            assert_eq!(now.len(), saved.len());
            assert!(now.iter().zip(saved).all(|(a, b)| (a - b).abs() < 1e-10), "{name}");
        }
    }
}

#[test]
fn files_of_every_version_give_the_answers_that_they_were_saved_with() {
    for (name, fresh) in every_kind() {
        for path in every_version(&format!("{name}.mercer")) {
            let model = Model::load(path).unwrap();
            let saved: Vec<f64> =
                serde_json::from_str(model.annotation("answers").unwrap()).unwrap();
            let now = answers(&model);
            assert!(
                now.len() == saved.len()
                    && now.iter().zip(saved).all(|(a, b)| (a - b).abs() < 1e-10),
                "{name}"
            );
            assert_eq!((model.learner(), model.classes()), (fresh.learner(), fresh.classes()));
            // A process's parameters are where its search ended, and other steps end a little way off.
            let slack = if model.learner() == "gp" { 1e-3 } else { 0.0 };
            let (then, now) =
                (Vec::from_iter(model.parameters()), Vec::from_iter(fresh.parameters()));
            let agree = |(a, b): (&(&str, f64), &(&str, f64))| {
                a.0 == b.0 && (a.1 == b.1 || (a.1 - b.1).abs() <= slack)
            };
            assert!(
                then.len() == now.len() && then.iter().zip(&now).all(agree),
                "{name}: {then:?}"
            );
        }
    }
}

#[test]
fn a_saved_model_comes_back_bit_for_bit() {
    let directory = tempfile::tempdir().unwrap();
    for (name, model) in every_kind() {
        model.save(directory.path().join(name)).unwrap();
        let loaded = Model::load(directory.path().join(name)).unwrap();
        assert!(
            loaded.to_bytes() == model.to_bytes() && answers(&loaded) == answers(&model),
            "{name}"
        );
    }
}

#[test]
fn any_changed_or_missing_byte_is_refused() {
    let bytes = std::fs::read(fixture("nu-svc.mercer")).unwrap();
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        assert!(matches!(Model::from_bytes(&changed), Err(Error::Model(_))));
        assert!(matches!(Model::from_bytes(&bytes[..at]), Err(Error::Model(_))));
    }
}

fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.truncate(bytes.len() - 4);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

#[test]
fn a_newer_version_or_kind_is_refused_by_name() {
    let bytes = std::fs::read(fixture("svr.mercer")).unwrap();
    let refusal = |at: usize, byte| {
        let mut bytes = bytes.clone();
        bytes[at] = byte;
        Model::from_bytes(&resealed(bytes)).unwrap_err().to_string()
    };
    assert!(refusal(8, 9).contains("version 9"));
    assert!(
        refusal(bytes.windows(7).position(|text| text == b"\\\"value").unwrap() + 2, b'x')
            .contains("xalue")
    );
}

#[test]
fn a_file_with_a_good_checksum_and_wrong_contents_never_panics() {
    for (_, model) in every_kind() {
        let (bytes, input) = (model.to_bytes(), input(&model));
        let refused = (12..bytes.len() - 4).filter(|&at| {
            let mut changed = bytes.clone();
            changed[at] ^= [1, 2, 0x40][at % 3];
            let values = Model::from_bytes(&resealed(changed))
                .and_then(|model| model.scores(&input, &Runtime::default()));
            values.map(|values| assert!(values.iter().all(|value| value.is_finite()))).is_err()
        });
        assert!(refused.count() > 100);
    }
}
