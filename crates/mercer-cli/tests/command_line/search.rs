//! `tune`, `train --tune` and `diagnose`.

use serde_json::Value;

use crate::sandbox::{Sandbox, assert_close};

fn trials(report: &Value) -> &[Value] {
    report["search"]["trials"].as_array().unwrap()
}

#[test]
fn each_cell_is_the_cross_validation_of_its_setting() {
    let sandbox = Sandbox::new();
    let options = "spirals.train.svm --cv 4 --scale standard --tol 1e-6";
    let report = sandbox.json(&format!("tune {options} -c 2^-2..2^4:8 --gamma 0.5,4"));
    assert_eq!(trials(&report).len(), 6);
    for trial in trials(&report) {
        let setting = format!("-c {} --kernel rbf(gamma={})", trial["c"], trial["gamma"]);
        let alone = sandbox.json(&format!("train {options} {setting}"));
        let scores = [&trial["score"], &alone["cv"]["accuracy"]].map(|x| x.as_f64().unwrap());
        assert_close(&scores[..1], &scores[1..], 1e-9);
        assert!(scores[0] <= report["best"]["score"].as_f64().unwrap());
    }
}

#[test]
fn with_no_grid_it_improves_on_the_defaults() {
    let sandbox = Sandbox::new();
    // It turns too quickly for the default gamma.
    for (part, start) in [("train", 0.0), ("test", 0.05)] {
        let row = |x: f64| format!("{} 1:{x}\n", x.sin());
        let rows: String = (0..200).map(|at| row(start + f64::from(at) / 10.0)).collect();
        sandbox.write(&format!("ripple.{part}.svm"), rows);
    }
    for (name, task, score) in
        [("spirals", "classification", "accuracy"), ("ripple", "regression", "r2")]
    {
        let line = format!("train {name}.train.svm --test {name}.test.svm --task {task}");
        let [plain, tuned] = [&line, &format!("{line} --tune")].map(|line| sandbox.json(line));
        assert!(tuned[score].as_f64() > plain[score].as_f64(), "{name}");
    }
}

#[test]
fn a_group_is_never_on_both_sides() {
    let sandbox = Sandbox::new();
    // Neighbouring groups differ in class, so only a row's own group can tell its class.
    let row = |at: usize| format!("{},g{},{}\n", ["a", "b"][at / 5 % 2], at / 5, at / 5);
    sandbox.write("t.csv", format!("label,site,x\n{}", (0..200).map(row).collect::<String>()));
    let score = |options: &str| {
        let line = format!("tune t.csv --scale none -c 10 --gamma 5 {options}");
        sandbox.json(&line)["best"]["score"].as_f64().unwrap()
    };
    assert!(score("--ignore site") > 0.95 && score("--group-column site") < 0.6);
}

#[test]
fn a_failing_setting_is_recorded() {
    let report = Sandbox::new().json("tune rings.train.svm --learner nu-svc --nu 0.3,2 --gamma 1");
    let failed: Vec<_> = trials(&report).iter().filter(|one| one["error"].is_string()).collect();
    assert_eq!((failed.len(), report["best"]["nu"].as_f64()), (1, Some(0.3)));
}

#[test]
fn a_search_that_cannot_be_run_says_why() {
    let sandbox = Sandbox::new();
    sandbox.write("small", "1 1:1\n1 1:2\n".repeat(10) + "2 1:5\n2 1:6\n");
    sandbox.refuses("tune small", "fewer than the 5 folds");
    sandbox.refuses("diagnose small", "too few rows");
    sandbox.refuses("tune rings.train.svm -c 8..1:2", "8..1");
    sandbox.refuses("tune wave.train.svm --task regression --metric auc", "R² or RMSE");
    sandbox.refuses("train rings.train.svm -c 1,2", "--tune");
}

#[test]
fn the_next_command_trains_the_best_candidate() {
    let sandbox = Sandbox::new();
    let report = sandbox.json("diagnose rings.train.svm --kernel linear --kernel rbf");
    assert_eq!([&report["reports"][0]["rank"], &report["reports"][1]["rank"]], [2, 1]);
    let next = report["next"].as_str().unwrap().replace("mercer ", "").replace('\'', "");
    let accuracy = &sandbox.json(&format!("{next} --test rings.test.svm"))["accuracy"];
    let estimate = report["reports"][1]["estimated_error"].as_f64().unwrap();
    assert_close(&[1.0 - accuracy.as_f64().unwrap()], &[estimate], 0.04);
}
