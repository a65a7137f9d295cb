//! `tune`, `train --tune` and `diagnose`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::sandbox::{MERCER, Sandbox, assert_close, succeed};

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
    sandbox.refuses("tune wave.train.svm --task regression --metric auc", "R², RMSE or MAE");
    sandbox.refuses("train rings.train.svm -c 1,2", "--tune");
    sandbox.refuses("tune rings.train.svm --landmarks 10,20", "one number of landmarks");
    sandbox.refuses("tune rings.train.svm --kernel edit --kernel spectrum[a]", "strings");
    sandbox.refuses("diagnose rings.train.svm --kernel chi2 --kernel edit", "0 or more");
}

/// Labelled lines, whose class shows in a bump that each has at another place.
fn series(length: impl Fn(usize) -> usize) -> String {
    let line = |at: usize| {
        let (centre, height) = ((6 + at * 7 % 17) as f64, [1.0, 1.3][at % 2]);
        let value = |step: usize| 1.0 + height * (-(step as f64 - centre).powi(2) / 12.0).exp();
        let values: String = (0..length(at)).map(|step| format!("\t{}", value(step))).collect();
        format!("{}{values}\n", at % 2)
    };
    (0..60).map(line).collect()
}

/// A table whose class shows only in its column of free text.
fn passengers() -> String {
    let row = |at: usize| {
        let (title, age) = (["Mister", "Countess"][at % 2], at as i32 * 7 % 13 - 3);
        format!("{},{age},{},{title} {at}\n", at % 2, at % 5)
    };
    format!("label,age,fare,name\n{}", (0..60).map(row).collect::<String>())
}

#[test]
fn kernels_that_do_not_suit_a_file_are_recorded_and_change_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("uneven.tsv", series(|at| 28 + at % 5));
    sandbox.write("people.csv", passengers());
    let word = |at: usize| format!("{}\t{}{at}\n", at % 2, ["banana", "pippin"][at % 2]);
    sandbox.write("words.tsv", (0..60).map(word).collect::<String>());
    for (file, suited, others) in [
        ("rings.train.svm", "rbf", ["edit", "precomputed"]),
        ("rings.train.svm", "rbf", ["chi2", "rbf[7,name]"]),
        ("words.tsv", "edit", ["rbf", "dtw"]),
        ("uneven.tsv", "dtw", ["rbf", "linear"]),
        ("people.csv", "spectrum[name]", ["chi2[age]", "rbf[absent]"]),
    ] {
        let kernels = format!("--kernel {} --kernel {suited} --kernel {}", others[0], others[1]);
        let run = |command: &str| {
            [&kernels, &format!("--kernel {suited}")]
                .map(|kernels| sandbox.json(&format!("{command} {file} {kernels}")))
        };
        let [mixed, alone] = run("tune -c 1");
        assert_eq!(mixed["cv"], alone["cv"], "{file}");
        assert_eq!(trials(&mixed).iter().filter(|one| one["error"].is_string()).count(), 2);

        let [mixed, alone] = run("diagnose");
        let [first, judged, last] = [0, 1, 2].map(|at| &mixed["reports"][at]);
        assert_eq!(judged, &alone["reports"][0], "{file}");
        assert!(first["failure"].is_string() && last["failure"].is_string(), "{file}");
        assert_eq!(mixed["warnings"].as_array().unwrap().len(), 2);
    }
    let notes = sandbox.notes("diagnose words.tsv --kernel rbf --kernel edit --html page");
    assert_eq!(notes.matches("the label is a").count() + notes.matches("is one of").count(), 1);
    assert!(sandbox.read("page").contains("the kernel rbf was not judged"));
}

#[test]
fn at_its_time_limit_a_diagnosis_keeps_the_first_candidate_whole() {
    let (sandbox, line) = (Sandbox::new(), "diagnose rings.train.svm --kernel rbf --kernel linear");
    let [cut, whole] =
        ["1e-9", "1h"].map(|limit| sandbox.json(&format!("{line} --time-limit {limit}")));
    assert_eq!(cut["reports"][0], whole["reports"][0]);
    assert!(cut["reports"][1]["failure"].as_str().unwrap().contains("time limit"));
    assert_eq!((&whole["reports"][1]["rank"], &whole["warnings"]), (&json!(2), &json!([])));
}

#[test]
fn the_default_candidates_suit_series_and_free_text() {
    let sandbox = Sandbox::new();
    let judged = |report: &Value, start: &str| {
        let mut reports = report["reports"].as_array().unwrap().iter();
        reports.any(|one| one["kernel"].as_str().unwrap().contains(start) && one["rank"].is_u64())
    };
    sandbox.write("even.tsv", series(|_| 30));
    assert!(judged(&sandbox.json("diagnose even.tsv"), "dtw"));
    let rough =
        |at: u32| (0..30).map(move |step| format!("\t{}", f64::from(at * 31 + step * step).sin()));
    let line = |at: u32| format!("{}{}\n", at % 2, rough(at).collect::<String>());
    sandbox.write("rough.tsv", (0..60).map(line).collect::<String>());
    assert!(!judged(&sandbox.json("diagnose rough.tsv"), "dtw"));

    sandbox.write("people.csv", passengers());
    let report = sandbox.json("diagnose people.csv");
    assert!(judged(&report, "words"));
    assert_eq!([&report["columns"][3]["name"], &report["columns"][3]["role"]], ["name", "kept"]);
}

#[test]
fn ctrl_c_before_any_setting_has_finished_says_so() {
    let sandbox = Sandbox::new();
    let row = |at: u32| format!("{} 1:{} 2:{}\n", at % 2, f64::from(at).sin(), at * at % 997);
    sandbox.write("noise", (0..4000).map(row).collect::<String>());
    let mut command = sandbox.command(MERCER, "tune noise --cv 500 --threads 1");
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    // This note is the last thing before the search.
    assert!(lines.any(|line| line.contains("standardised")));
    succeed(Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())));
    assert_eq!(lines.filter(|line| line.contains("before any setting")).count(), 1);
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn a_kernel_is_not_blamed_for_the_fault_of_another() {
    let sandbox = Sandbox::new();
    let kernels = "rings.train.svm --kernel rbf --kernel chi2 --kernel rbf[0]";
    let report = sandbox.json(&format!("diagnose {kernels}"));
    let is_judged = [0, 1, 2].map(|at| report["reports"][at]["rank"].is_u64());
    assert_eq!(is_judged, [true, false, true]);

    let report = sandbox.json(&format!("tune {kernels} -c 1 --gamma 1"));
    let failed: Vec<_> = trials(&report).iter().filter(|one| one["score"].is_null()).collect();
    assert_eq!((failed.len(), &failed[0]["kernel"]), (1, &json!("chi2")));
    let fields = |trial: &Value| Vec::from_iter(trial.as_object().unwrap().keys().cloned());
    assert_eq!(fields(failed[0]), fields(&report["best"]));
}

#[test]
fn a_setting_whose_fit_does_not_converge_is_marked() {
    let report = Sandbox::new().json("tune spirals.train.svm -c 100 --gamma 1 --tol 1e-300");
    assert!(trials(&report)[0]["warning"].as_str().unwrap().contains("did not converge"));
}

#[test]
fn a_column_far_from_zero_does_not_flatten_chi2() {
    let sandbox = Sandbox::new();
    let row = |at: u32| format!("{},{},{}\n", 2007 + at % 3, 1 + at % 2 * 3 + at % 5 / 3, at % 2);
    sandbox.write("years.csv", format!("year,size,y\n{}", (0..90).map(row).collect::<String>()));
    assert_eq!(sandbox.json("train years.csv --kernel chi2 --cv 3")["cv"]["accuracy"], 1.0);
}
