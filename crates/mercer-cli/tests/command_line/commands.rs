use std::fs::{self, File};

use serde_json::json;

use crate::sandbox::{MERCER, Sandbox, assert_close, numbers, succeed};

/// The widest margin is about x = 2, so w = (1, 0) and the bias is −2.
const LINE: &str = "-1 1:0 2:1\n-1 1:1 2:1\n1 1:3 2:1\n1 1:5 2:1\n";

#[test]
fn a_known_hyperplane_is_found_shown_and_applied() {
    let sandbox = Sandbox::new();
    sandbox.write("line", LINE);
    let text = sandbox.run("train line --kernel linear -c inf --test line -o model");
    assert!(text.contains("100.0% (4/4)"), "{text}");
    let model = sandbox.json("inspect model");
    assert_eq!((&model["psd"], &model["support"]), (&json!(true), &json!([1, 2])));
    let function = &model["functions"][0];
    let (w, terms) = (&function["w"][0], &function["multipliers"]);
    let found = [&function["bias"], &function["margin"], &w[0], &w[1], &terms[0][1], &terms[1][1]];
    assert_close(&found.map(|x| x.as_f64().unwrap()), &[-2.0, 1.0, 1.0, 1.0, -0.5, 0.5], 1e-9);
    sandbox.write("new", "1:0.5\n1:4 9:7\n");
    assert_close(
        &numbers(&sandbox.run("predict model new --scores")),
        &[-1.0, -1.5, 1.0, 2.0],
        1e-9,
    );
    assert_eq!(sandbox.json("predict model new")["predictions"], json!([-1, 1]));
    assert!(sandbox.run("train line").contains("not saved"));
}

#[test]
fn every_learner_tests_as_its_saved_model_predicts() {
    let sandbox = Sandbox::new();
    for (name, options, metric) in [
        ("spirals", "--one-against-rest --class-weight balanced -c 10", "accuracy"),
        ("spirals", "--probability -c 10", "accuracy"),
        ("rings", "--learner nu-svc --nu 0.3", "accuracy"),
        ("wave", "--learner svr --epsilon 0.05", "r2"),
        ("wave", "--learner nu-svr", "r2"),
        ("wave", "--learner one-class --nu 0.1", "inlier_share"),
    ] {
        let line =
            format!("train {name}.train.svm --test {name}.test.svm --cv 3 -o model {options}");
        let trained = sandbox.json(&line);
        assert_eq!(
            (&trained["converged"], &trained["rows"]),
            (&json!(true), &json!(1000)),
            "{line}"
        );
        assert_eq!(
            sandbox.json(&format!("predict model {name}.test.svm"))[metric],
            trained[metric]
        );
        let (test, cv) =
            (trained[metric].as_f64().unwrap(), trained["cv"][metric].as_f64().unwrap());
        assert!(test > 0.8 && (test - cv).abs() < 0.06, "{line}: {test}, {cv}");
    }
}

#[test]
fn the_linear_learners_reach_their_exact_weights() {
    let sandbox = Sandbox::new();
    sandbox.write("pair", "-1 1:-1\n1 1:1\n");
    // w²/2 + 2C × loss(1 − w) is least at w = 4C/(1 + 4C) if the loss is squared, and else at 2C.
    for (options, weight) in [
        ("linear", 0.5),
        ("linear --loss hinge", 0.5),
        ("linear-svr -c 0.1", 0.2),
        ("linear --penalty l1 -c 1", 0.75),
    ] {
        let c = if options.contains("-c") { "" } else { "-c 0.25" };
        sandbox.run(format!("train pair -o model --learner {options} {c}").trim());
        let w = sandbox.json("inspect model")["functions"][0]["w"][0][1].as_f64().unwrap();
        assert_close(&[w], &[weight], 1e-6);
    }
}

#[test]
fn cross_validation_holds_rows_out() {
    let sandbox = Sandbox::new();
    // Each row's nearest neighbours are of the other class.
    sandbox.write("data", (0..12).map(|row| format!("{} 1:{row}\n", row % 2)).collect::<String>());
    let result = sandbox.json("train data --test data --cv 12 -c 100 --kernel rbf(gamma=2)");
    assert_eq!((&result["accuracy"], &result["cv"]["accuracy"]), (&json!(1.0), &json!(0.0)));
}

#[test]
fn weights_are_repeated_rows() {
    let sandbox = Sandbox::new();
    sandbox.write("data", "-1 1:0\n-1 1:2\n1 1:1\n1 1:3\n");
    sandbox.write("repeated", "-1 1:0\n-1 1:2\n-1 1:0\n-1 1:2\n1 1:1\n1 1:3\n");
    sandbox.write("weights", "\u{feff}2\r\n2\r\n1\r\n1\r\n");
    let scores = |options: &str| {
        sandbox.run(&format!("train {options} --kernel rbf(gamma=0.5) -o model"));
        numbers(&sandbox.run("predict model data --scores"))
    };
    assert_close(&scores("data --weights weights"), &scores("repeated"), 1e-8);
    assert_close(&scores("data --class-weight -1=2"), &scores("repeated"), 1e-8);
}

#[test]
fn the_model_remembers_the_first_index() {
    let sandbox = Sandbox::new();
    sandbox.write("zero", LINE.replace("1:", "0:").replace("2:", "1:"));
    sandbox.write("new", "1:9\n");
    sandbox.run("train zero --kernel linear -c inf -o model");
    assert_close(&numbers(&sandbox.run("predict model new --scores")), &[-1.0, -2.0], 1e-9);
    sandbox.write("one", LINE);
    let warning = sandbox.json("train one --test zero")["warnings"][0].to_string();
    assert!(warning.contains("zero, line 1: the training data has no index 0"), "{warning}");
    let warning = sandbox.json("train zero --test one")["warnings"][0].to_string();
    assert!(warning.contains("one: the training data counts its features from 0"), "{warning}");
}

#[test]
fn an_export_counts_features_as_the_training_file_did() {
    let sandbox = Sandbox::new();
    sandbox.write("zero", "-1 0:1\n1 0:3\n");
    sandbox.run("train zero --kernel linear -c inf -o model");
    sandbox.run("export model --format libsvm -o exported");
    assert!(sandbox.read("exported").contains(" 0:3"));
    let found = numbers(&sandbox.run("predict exported zero --scores"));
    assert_close(&found, &[-1.0, -1.0, 1.0, 1.0], 1e-8);
}

#[test]
fn precomputed_layouts_give_the_kernels_own_model() {
    let sandbox = Sandbox::new();
    let (x, labels) = ([0.5, 1.0, 3.0, 5.0], [-1, -1, 1, 1]);
    for (rows, serial, first) in [
        ([0, 1, 2, 3], true, 1),
        ([2, 0, 3, 1], true, 1),
        ([0, 1, 2, 3], false, 1),
        ([0, 1, 2, 3], false, 0),
    ] {
        let line = |row: usize| {
            let serial = if serial { format!(" 0:{}", row + 1) } else { String::new() };
            let values: String = (first..)
                .zip(x)
                .map(|(index, other)| format!(" {index}:{}", x[row] * other))
                .collect();
            format!("{}{serial}{values}\n", labels[row])
        };
        sandbox.write("matrix", rows.map(line).concat());
        sandbox.run("train matrix --kernel precomputed -c 100 -o model");
        let expected = rows.map(|row| [f64::from(labels[row]), x[row] - 2.0]).concat();
        assert_close(&numbers(&sandbox.run("predict model matrix --scores")), &expected, 1e-8);
        sandbox.run("export model --format libsvm -o exported");
        if first == 1 {
            assert_close(
                &numbers(&sandbox.run("predict exported matrix --scores")),
                &expected,
                1e-8,
            );
        }
    }
    sandbox.write("narrow", "1 0:1 1:2\n");
    sandbox.refuses("predict model narrow", "a column for each of the 4 training rows");
}

#[test]
fn gram_writes_each_format() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "7 1:1 2:2\n8 1:3\n");
    sandbox.write("b", "1:1\n2:1\n3:1\n");
    assert_eq!(sandbox.run("gram a b --kernel linear"), "1,2,0\n3,0,0\n");
    assert_eq!(sandbox.json("gram a --kernel linear")["matrix"], json!([[5.0, 3.0], [3.0, 9.0]]));
    sandbox.run("gram a --kernel linear -o k.svm");
    assert_eq!(sandbox.read("k.svm"), "7 0:1 1:5 2:3\n8 0:2 1:3 2:9\n");
}

#[test]
fn gram_settles_gamma_once_for_all_its_blocks() {
    let sandbox = Sandbox::new();
    let rows = 1500;
    sandbox.write("data", (0..rows).map(|row| format!("1:{row}\n")).collect::<String>());
    sandbox.run("gram data -o k.npy");
    let bytes = fs::read(sandbox.path("k.npy")).unwrap();
    assert!(String::from_utf8_lossy(&bytes[..128]).contains("'shape': (1500, 1500)"));
    let found: Vec<f64> =
        bytes[128..].as_chunks().0.iter().map(|&x| f64::from_le_bytes(x)).collect();
    let gamma = 12.0 / f64::from(rows * rows - 1);
    let value = |at: i32| (-gamma * f64::from(at / rows - at % rows).powi(2)).exp();
    assert_close(&found, &(0..rows * rows).map(value).collect::<Vec<_>>(), 1e-11);
}

#[test]
fn standard_input_and_threads_do_not_change_the_model() {
    let sandbox = Sandbox::new();
    sandbox.run("train spirals.train.svm -o a --threads 1");
    let input = File::open(sandbox.path("spirals.train.svm")).unwrap();
    succeed(sandbox.command(MERCER, "train - -o b --threads 3 --memory 1M").stdin(input));
    assert!(fs::read(sandbox.path("a")).unwrap() == fs::read(sandbox.path("b")).unwrap());
}

#[test]
fn a_fit_that_is_cut_short_says_why() {
    let result = Sandbox::new().json("train spirals.train.svm -c 1000 --time-limit 1e-6");
    assert_eq!(result["converged"], false);
    assert!(result["warnings"][0].to_string().contains("time limit"), "{result}");
}

#[test]
fn the_version_shows_the_simd_level() {
    let sandbox = Sandbox::new();
    let mut version = sandbox.command(MERCER, "--version");
    assert!(succeed(version.env("MERCER_SIMD", "reference")).contains("SIMD: reference"));
    assert_eq!(version.env("MERCER_SIMD", "abacus").output().unwrap().status.code(), Some(2));
}

#[test]
fn completions_know_the_commands_and_flags() {
    let script = Sandbox::new().run("completions bash");
    assert!(script.contains("predict") && script.contains("--weight-column"));
}

#[test]
fn the_json_of_svm_train_has_the_models_laplace_scale() {
    let sandbox = Sandbox::new();
    let report = sandbox.json("svm-train -s 3 -b 1 wave.test.svm model");
    let model = sandbox.read("model");
    let saved = model.lines().find(|line| line.starts_with("probA")).unwrap();
    assert_close(&[report["laplace_scale"].as_f64().unwrap()], &numbers(saved), 1e-12);
}
