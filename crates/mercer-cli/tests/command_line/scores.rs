//! The figures of `--test`, `--cv`, `tune` and `predict`.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_close};

/// 61 rows in 13 sites, with 16 of class b, which overlaps a.
fn sites(sandbox: &Sandbox) {
    let row = |at: u32| {
        let is_b = at.is_multiple_of(4);
        let x = f64::from(at * 37 % 61) / 61.0 + if is_b { 0.5 } else { 0.0 };
        format!("{},s{},{x},{}\n", if is_b { "b" } else { "a" }, at / 5, x * x + f64::from(at % 3))
    };
    sandbox.write("t.csv", format!("label,site,x,y\n{}", (0..61).map(row).collect::<String>()));
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn cv_gives_the_score_that_a_search_does() {
    let sandbox = Sandbox::new();
    sites(&sandbox);
    let classes = "--label label --ignore y";
    let values = "--label y --ignore label --epsilon 0.1";
    for (target, metric) in [
        (classes, "accuracy"),
        (classes, "balanced-accuracy --class-weight balanced"),
        (classes, "f1"),
        (classes, "auc"),
        (classes, "log-loss --probability"),
        (classes, "log-loss --landmarks 61 --loss logistic"),
        (values, "r2"),
        (values, "rmse"),
        (values, "mae"),
    ] {
        let options = format!(
            "t.csv {target} --group-column site --cv 4 -c 2 --kernel rbf(gamma=1) --tol 1e-8 --metric {metric}"
        );
        let [alone, search] =
            ["train", "tune"].map(|verb| sandbox.json(&format!("{verb} {options}")));
        let key = metric.split(' ').next().unwrap().replace('-', "_");
        for key in [format!("constant_guess_{key}"), key] {
            assert_close(&[number(&alone["cv"][&key])], &[number(&search["cv"][&key])], 1e-6);
        }
        assert_eq!(alone["cv"]["auc"], search["cv"]["auc"], "{metric}");
        assert_eq!(alone["cv"]["auc"].is_number(), target == classes);
    }
}

#[test]
fn reports_for_two_classes_give_the_constant_guess_and_auc() {
    let sandbox = Sandbox::new();
    // Of the six pairs of a positive and a negative, four are in order and one is tied.
    sandbox.write("train.svm", "-1 1:-2\n-1 1:-1\n1 1:1\n1 1:2\n");
    sandbox.write("test.svm", "-1 1:-3\n-1 1:-1\n-1 1:2\n1 1:-1\n1 1:3\n");
    for learner in ["", "--landmarks 4"] {
        let line = format!("train train.svm --kernel linear --test test.svm -o model {learner}");
        for report in [sandbox.json(&line), sandbox.json("predict model test.svm")] {
            let figures = ["accuracy", "constant_guess_accuracy", "auc"].map(|key| &report[key]);
            assert_eq!(json!(figures), json!([0.6, 0.6, 0.75]), "{learner}");
        }
        assert!(sandbox.run(&line).contains("constant guess   60.0%\ntest AUC         0.7500\n"));
    }
    assert!(sandbox.notes("predict model test.svm").contains("constant guess 60.0%, AUC 0.7500"));

    sites(&sandbox);
    for verb in ["train --cv 3", "tune -c 1 --gamma 1"] {
        let line = format!("{verb} t.csv --label label --ignore site");
        assert_eq!(sandbox.json(&line)["cv"]["constant_guess_accuracy"], 45.0 / 61.0);
        let text = sandbox.run(&line);
        assert!(text.contains("constant guess") && text.contains("cv AUC"), "{text}");
    }
}

#[test]
fn named_folds_are_enough_to_cross_validate() {
    let sandbox = Sandbox::new();
    sites(&sandbox);
    assert_eq!(sandbox.json("train t.csv --label label --fold-column site")["cv"]["folds"], 13);
}

#[test]
fn a_metric_or_groups_that_cannot_be_used_are_refused() {
    let sandbox = Sandbox::new();
    sites(&sandbox);
    for (options, expected) in [
        ("--metric f1", "need --cv or --tune"),
        ("--group-column site", "need --cv or --tune"),
        ("--cv 3 --metric mae", "are for regression"),
        ("--cv 3 --metric log-loss", "add --probability"),
        ("--cv 14 --group-column site", "13 groups are too few"),
        ("--cv 61 --metric auc", "auc is undefined"),
    ] {
        sandbox.refuses(&format!("train t.csv --label label {options}"), expected);
    }
}

#[test]
fn only_a_kernel_that_does_not_suit_the_rows_is_not_tried() {
    let sandbox = Sandbox::new();
    // The perceptron has no C, and a gamma below zero fails.
    let text = sandbox.run("tune rings.train.svm --learner perceptron --epochs 2 --gamma 1,-1");
    assert!(!text.contains("not tried"), "{text}");
    let text = sandbox.run("tune rings.train.svm -c 1 --gamma 1 --kernel rbf --kernel chi2");
    assert_eq!(text.matches("not tried").count(), 1, "{text}");
}
