//! Kernel ridge, several targets and intervals.

use serde_json::json;

use crate::sandbox::{Sandbox, assert_close, numbers};

/// With the linear kernel and alpha 1, the slopes are Σxy ÷ (Σx² + 1): 29/15 for a, and −3/15 for b.
const TWO_TARGETS: &str = "a,x,b\n2,1,-1\n3,2,2\n7,3,-2\n";
const TRAIN: &str = "train two.csv --learner ridge --kernel linear --scale none";

#[test]
fn targets_come_in_the_order_that_they_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("two.csv", TWO_TARGETS);
    sandbox.write("new.csv", "x\n15\n");
    for labels in ["--label b,a", "--label b --label 0"] {
        let report = sandbox.json(&format!("{TRAIN} {labels} -o model"));
        assert_eq!(report["targets"], json!(["b", "a"]));
        assert_close(&numbers(&sandbox.run("predict model new.csv")), &[-3.0, 29.0], 1e-12);
    }
    // The residuals of rows that are left out are 1/14, 13/11 and 3 for a, and 6/7, 36/11 and 7/2 for b.
    sandbox.run("predict model new.csv --interval 0.5 -o out.csv");
    let (written, halves) = (sandbox.read("out.csv"), [36.0 / 11.0, 13.0 / 11.0]);
    assert!(written.starts_with("prediction b,prediction a,lower b,lower a,upper b,upper a\n"));
    let expected = [0.0, -1.0, 1.0].map(|side| [side * halves[0] - 3.0, side * halves[1] + 29.0]);
    assert_close(&numbers(&written), expected.as_flattened(), 1e-12);
    assert_eq!(sandbox.json("inspect model")["functions"].as_array().unwrap().len(), 2);
}

#[test]
fn several_targets_are_scored_by_their_mean() {
    let sandbox = Sandbox::new();
    sandbox.write("two.csv", format!("{TWO_TARGETS}9,4,0\n11,5,-3\n12,6,1\n"));
    let scores = |labels: &str| {
        let report = sandbox.json(&format!("{TRAIN} {labels} --cv 6 --test two.csv -o model"));
        let again = sandbox.json("predict model two.csv");
        [&report["r2"], &report["cv"]["r2"], &again["r2"]].map(|score| score.as_f64().unwrap())
    };
    let (a, b) = (scores("--label a --ignore b"), scores("--label b --ignore a"));
    assert_close(&scores("--label a,b"), &[0, 1, 2].map(|at| (a[at] + b[at]) / 2.0), 1e-12);
    sandbox.refuses("train two.csv --label a,b", "--learner ridge");
    sandbox.refuses("train two.csv --label a,b --task classification", "only a regression");
    sandbox.refuses("train two.csv --label a,c", "\"c\"");
}

#[test]
fn libsvm_text_takes_one_label() {
    let sandbox = Sandbox::new();
    sandbox.write("two.csv", TWO_TARGETS);
    for command in ["gram", "embed"] {
        sandbox.refuses(&format!("{command} two.csv --label a,b -o out.svm"), "--label names 2");
        assert!(!sandbox.path("out.svm").exists());
    }
    let matrix = sandbox.run("gram two.csv --label a,b --kernel linear --scale none");
    assert_close(&numbers(&matrix), &[1.0, 2.0, 3.0, 2.0, 4.0, 6.0, 3.0, 6.0, 9.0], 1e-12);
}

#[test]
fn alpha_is_searched_or_chosen() {
    let sandbox = Sandbox::new();
    let line = "train wave.train.svm --learner ridge";
    let tuned = sandbox.json(&format!("{line} --tune --alpha 0.01,1e6 --gamma 1 --cv 2"));
    assert_eq!(tuned["parameters"]["alpha"], 0.01);
    let chosen = &sandbox.json(&format!("{line} --alpha auto -o chosen"))["parameters"]["alpha"];
    sandbox.run(&format!("{line} --alpha {chosen} -o given"));
    let predict = |model: &str| sandbox.run(&format!("predict {model} wave.test.svm"));
    assert_eq!(predict("chosen"), predict("given"));
    sandbox.refuses(&format!("{line} --alpha 1,2"), "need --tune");
    sandbox.refuses(&format!("{line} --alpha -1"), "alpha must be");
    sandbox.refuses("train wave.train.svm --alpha 1", "it is for --learner ridge");
    sandbox.refuses("train wave.train.svm --learner gp --alpha auto", "--alpha auto does not");
}

#[test]
fn an_svm_gives_intervals_on_request() {
    let sandbox = Sandbox::new();
    let predict = "predict model wave.test.svm --interval 0.8";
    sandbox.run("train wave.train.svm --learner svr -o model");
    sandbox.refuses(predict, "--intervals");
    for options in ["", "--landmarks 30"] {
        sandbox.run(&format!("train wave.train.svm --intervals {options} -o model"));
        let coverage = sandbox.json(predict)["coverage"].as_f64().unwrap();
        assert!((0.7..0.9).contains(&coverage), "{coverage}");
    }
    sandbox.refuses("predict model wave.test.svm --interval 90", "above 0 and below 1");
}
