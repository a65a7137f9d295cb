//! The perceptron, the averaging classifier and the landmarks' weights.

use serde_json::json;

use crate::sandbox::{Sandbox, assert_close, numbers};

#[test]
fn the_perceptron_reports_its_mistakes_beside_the_bound() {
    let sandbox = Sandbox::new();
    // The first row is a mistake, after which w = (1, 0). So R = 2 and the margin is 1.
    sandbox.write("two", "-1 1:-1\n1 1:1\n1 1:2\n");
    let line = "train two --learner perceptron --kernel linear";
    let report = sandbox.json(line);
    assert_eq!((&report["mistakes"], &report["mistake_bound"]), (&json!(1), &json!(4.0)));
    assert!(sandbox.run(line).contains("1 in 2 passes; the bound is 4"));
    assert_eq!(sandbox.json(&format!("{line} --normalize"))["mistake_bound"], 1.0);
    assert_eq!(sandbox.json(&format!("{line} --margin 0.5"))["variant"], "margin");
    let budgeted = "train rings.train.svm --learner perceptron --variant averaged --budget 7 --bias --shuffle --epochs 2";
    let report = sandbox.json(budgeted);
    assert_eq!((&report["support_vectors"], &report["iterations"]), (&json!(7), &json!(2)));
    sandbox.refuses("train two --bias", "--bias does not apply to the learner svc");
}

#[test]
fn averaging_compares_the_means_of_the_classes() {
    let sandbox = Sandbox::new();
    sandbox.write("data", "-1 1:-1\n-1 1:-3\n1 1:4\n");
    sandbox.run("train data --learner averaging --kernel linear -o model");
    sandbox.write("new", "1:0.5\n");
    assert_close(&numbers(&sandbox.run("predict model new --scores")), &[1.0, 3.0], 1e-12);
    let stored = |options| {
        sandbox.json(&format!("train rings.train.svm --learner averaging {options}"))["support_vectors"].clone()
    };
    // (4 / 0.5²) ln(1 / (0.1 × 0.2)) is 62.6.
    assert_eq!(
        [stored("--per-class 5"), stored("--margin 0.5 --delta 0.2 --epsilon 0.1")],
        [10, 126]
    );
}

#[test]
fn the_heaviest_landmarks_are_listed_with_their_text() {
    let sandbox = Sandbox::new();
    let words = ["AAAA", "AAAC", "AACA", "ACAA", "GGGG"];
    sandbox
        .write("words.tsv", words.map(|word| format!("{}\t{word}\n", word.contains('G'))).concat());
    let trained =
        sandbox.json("train words.tsv --kernel edit --landmarks 2 --sampling per-class -o model");
    let listed = trained["top_landmarks"].as_array().unwrap();
    assert!(listed.iter().all(|one| one["text"] == words[one["row"].as_u64().unwrap() as usize]));
    assert!(listed.iter().any(|one| one["row"] == 4));
    assert_close(&[listed.iter().map(|one| one["share"].as_f64().unwrap()).sum()], &[1.0], 1e-12);
    assert_eq!(sandbox.json("inspect model")["top_landmarks"], trained["top_landmarks"]);
}
