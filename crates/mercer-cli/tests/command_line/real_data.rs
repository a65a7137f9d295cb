//! Published files as they are, from the directory that MERCER_DATA names.

use std::path::PathBuf;

use serde_json::Value;

use crate::sandbox::{Sandbox, skip};

/// The report of `mercer train`, run in that directory.
fn train(line: &str) -> Option<Value> {
    let Some(directory) = std::env::var_os("MERCER_DATA").map(PathBuf::from) else {
        skip("MERCER_DATA is not set");
        return None;
    };
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(crate::sandbox::MERCER, &format!("train {line} --json"));
    Some(serde_json::from_str(&crate::sandbox::succeed(command.current_dir(directory))).unwrap())
}

#[track_caller]
fn reaches(line: &str, rows: usize, metric: &str, least: f64) {
    let Some(report) = train(line) else { return };
    let score = report.pointer(metric).unwrap().as_f64().unwrap();
    assert!(report["rows"] == rows && score >= least, "{line}: {} rows, {score}", report["rows"]);
}

#[test]
fn everyday_tables_get_good_models_by_default() {
    reaches("penguins/penguins.csv.xz --label species --cv 5", 344, "/cv/accuracy", 0.97);
    reaches("penguins/penguins_raw.csv.xz --label Species --cv 5", 344, "/cv/accuracy", 0.97);
    reaches("titanic/titanic.csv.xz --label Survived --cv 5", 891, "/cv/accuracy", 0.80);
    reaches("wine-quality/winequality-red.csv.xz --cv 5", 1599, "/cv/accuracy", 0.6);
    reaches("cadata/housing.csv.xz --label median_house_value --cv 2", 20640, "/cv/r2", 0.7);
}

#[test]
fn identifiers_are_left_out() {
    let Some(report) = train("titanic/titanic.csv.xz --label Survived") else { return };
    let columns = report["columns"].as_array().unwrap().iter();
    let left_out =
        columns.filter(|column| column["role"] == "identifier").map(|column| &column["name"]);
    assert_eq!(Vec::from_iter(left_out), ["PassengerId", "Ticket", "Cabin"]);
}

#[test]
fn strings_series_and_matrices_are_read_whole() {
    reaches("sms-spam/train.tsv.xz --test sms-spam/test.tsv.xz", 4000, "/accuracy", 0.97);
    reaches(
        "ucr-Trace/train.tsv.xz --test ucr-Trace/test.tsv.xz --kernel dtw -c 100",
        100,
        "/accuracy",
        0.97,
    );
    let matrix = "sim-protein/similarity.csv.xz --labels sim-protein/labels.txt.xz";
    reaches(
        &format!("{matrix} --kernel precomputed --learner landmark --cv 5"),
        213,
        "/cv/accuracy",
        0.8,
    );
}
