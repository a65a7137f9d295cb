//! `train --landmarks`, on files of several chunks.

use std::fs::{self, File};

use crate::sandbox::{MERCER, Sandbox, assert_close, numbers, succeed};

const ROWS: usize = 9000;

/// Comments make each line long enough for the file to take three chunks.
fn large(sandbox: &Sandbox, label: impl Fn(f64, f64) -> f64, last_line: &str) {
    let line = |row: usize| {
        let (x, y) = ((row as f64 * 0.37).sin(), (row as f64 * 0.011).cos());
        format!("{} 1:{x} 2:{y} #{:1000}\n", label(x, y), "")
    };
    sandbox.write("large.svm", (0..ROWS - 1).map(line).collect::<String>() + last_line);
}

fn class(x: f64, y: f64) -> f64 {
    (2.0 * x * y).round()
}

#[test]
fn passes_give_the_model_and_scores_of_rows_in_memory() {
    let sandbox = Sandbox::new();
    sandbox.write("ones", "1\n".repeat(ROWS));
    type Label = fn(f64, f64) -> f64;
    let cases: [(Label, &str, &str, &str); 3] = [
        // The last row brings a new class and a new feature, or moves the first index.
        (class, "7 5:1\n", "--class-weight balanced --loss logistic", "accuracy"),
        (class, "1 0:1\n", "--penalty l1 -c 0.01", "accuracy"),
        (|x, y| 1e3 + x * y, "1000 1:0\n", "--learner svr", "r2"),
    ];
    for (label, last_line, options, metric) in cases {
        large(&sandbox, label, last_line);
        let train = format!("train large.svm --test large.svm --landmarks 20 {options}");
        let streamed = sandbox.json(&format!("{train} -o streamed"));
        let held = sandbox.json(&format!("{train} -o held --weights ones"));
        let bytes = |name| fs::read(sandbox.path(name)).unwrap();
        assert!(bytes("streamed") == bytes("held"), "{options}");
        assert_eq!((&streamed["rows"], &streamed["learner"]), (&ROWS.into(), &"landmark".into()));
        let score = streamed[metric].as_f64().unwrap();
        assert!(score > 0.8, "{options}: {score}");
        assert_close(&[score], &[held[metric].as_f64().unwrap()], 1e-9);
    }
}

#[test]
fn standard_input_trains_and_the_model_exports() {
    let sandbox = Sandbox::new();
    large(&sandbox, |x, y| (x * y).signum(), "");
    let mut train = sandbox.command(MERCER, "train - --landmarks 20 -o model");
    succeed(train.stdin(File::open(sandbox.path("large.svm")).unwrap()));
    sandbox.run("inspect model");
    sandbox.run("export model --format libsvm -o exported");
    let scores = |model| numbers(&sandbox.run(&format!("predict {model} large.svm --scores")));
    assert_close(&scores("exported"), &scores("model"), 1e-9);
}

#[test]
fn a_bad_line_is_named_and_leaves_no_model() {
    let sandbox = Sandbox::new();
    for last_line in ["1 1:oops\n", "0.5 1:1\n"] {
        large(&sandbox, class, last_line);
        sandbox.refuses("train large.svm --landmarks 20 -o model", "large.svm, line 9000");
        assert!(!sandbox.path("model").exists());
    }
    large(&sandbox, class, "");
    sandbox.refuses("train large.svm --landmarks 5000 --memory 200M", "5000 landmarks would take");
    sandbox
        .refuses("train large.svm --landmarks 20 --learner nu-svc", "--landmarks does not apply");
    sandbox.refuses("train large.svm --mapping raw", "--mapping does not apply");
    sandbox.refuses("train large.svm --learner landmark-svr --epsilon 1", "only if the loss is");
}

#[test]
fn a_long_exact_fit_names_the_option() {
    let sandbox = Sandbox::new();
    for (rows, is_long) in [(100, false), (200_000, true)] {
        sandbox.write("many.svm", "1 1:1\n-1 1:-1\n".repeat(rows / 2));
        let output = sandbox.command(MERCER, "train many.svm --time-limit 1ms").output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains("--landmarks"), is_long);
    }
}
