//! Both directions against LIBSVM's own programs.

use std::process::Command;

use crate::sandbox::{Sandbox, assert_close, numbers, skip, succeed};

/// `None`, with a notice, where LIBSVM is not installed.
fn with_libsvm() -> Option<Sandbox> {
    let usage = Command::new("svm-train").output().map(|output| output.stdout).unwrap_or_default();
    if !usage.starts_with(b"Usage: svm-train") {
        skip("LIBSVM's svm-train is not installed");
        return None;
    }
    let sandbox = Sandbox::new();
    // The classes first appear in the order 3, 1, 2.
    let spirals = sandbox.read("spirals.train.svm");
    sandbox.write(
        "spirals.train.svm",
        spirals.split_inclusive('\n').skip(2).take(240).collect::<String>(),
    );
    let rings = sandbox.read("rings.train.svm");
    sandbox.write(
        "rings.train.svm",
        rings.split_inclusive('\n').skip(1).take(240).collect::<String>(),
    );
    sandbox.run("gram spirals.train.svm --kernel rbf(gamma=1) -o matrix.train.svm");
    sandbox.run("gram spirals.test.svm spirals.train.svm --kernel rbf(gamma=1) -o matrix.test.svm");
    Some(sandbox)
}

fn real(sandbox: &Sandbox, line: &str) -> String {
    let (program, line) = line.split_once(' ').unwrap();
    succeed(&mut sandbox.command(program, line))
}

const CASES: [(&str, &str); 10] = [
    ("rings", ""),
    ("rings", "-t 1 -d 2 -r 1 -c 4 -w-1 3 -h 0 -m 10"),
    ("rings", "-s 1 -n 0.3"),
    ("spirals", "-c 8 -g 2 -w2 0.5"),
    ("spirals", "-t 0"),
    ("spirals", "-t 3 -g 0.05 -r -1"),
    ("spirals", "-s 2 -n 0.2"),
    ("matrix", "-t 4"),
    ("wave", "-s 3 -p 0.2"),
    ("wave", "-s 4 -c 2"),
];

#[test]
fn each_program_reads_the_others_models_and_finds_the_same_optimum() {
    let Some(sandbox) = with_libsvm() else { return };
    for (name, flags) in CASES {
        println!("{name} {flags}");
        let train = format!("svm-train -e 1e-6 {flags} {name}.train.svm");
        let logs =
            [real(&sandbox, &format!("{train} theirs")), sandbox.run(&format!("{train} ours"))];
        let [theirs, ours] = logs.map(|log| {
            let is_result = |line: &&str| {
                ["obj", "nu", "C =", "epsilon"].iter().any(|start| line.starts_with(start))
            };
            log.lines().filter(is_result).flat_map(numbers).collect::<Vec<_>>()
        });
        assert_close(&ours, &theirs, 2e-3);
        let label_line = |model| {
            sandbox.read(model).lines().find(|line| line.starts_with("label")).map(String::from)
        };
        assert_eq!(label_line("ours"), label_line("theirs"));

        let mut predictions = Vec::new();
        for model in ["theirs", "ours"] {
            let predict = format!("svm-predict {name}.test.svm {model}");
            assert_eq!(
                sandbox.run(&format!("{predict} a")),
                real(&sandbox, &format!("{predict} b"))
            );
            let expected = numbers(&sandbox.read("b"));
            assert_close(&numbers(&sandbox.read("a")), &expected, 1e-10);
            assert_close(
                &numbers(&sandbox.run(&format!("predict {model} {name}.test.svm"))),
                &expected,
                1e-10,
            );
            predictions.push(expected);
        }
        assert_close(&predictions[1], &predictions[0], 2e-3);
    }
}

/// LIBSVM couples three classes by an iteration that it stops at a precision of about 0.005, so its
/// most probable class may be another one only in a near tie.
fn assert_same_coupling(ours: &[f64], theirs: &[f64]) {
    let labels = &ours[..3];
    assert_eq!((labels, ours.len()), (&theirs[..3], theirs.len()));
    for (ours, theirs) in ours[3..].chunks(4).zip(theirs[3..].chunks(4)) {
        assert_close(&ours[1..], &theirs[1..], 5e-3);
        let share = |class| ours[1 + labels.iter().position(|&label| label == class).unwrap()];
        assert!((0.0..5e-3).contains(&(share(ours[0]) - share(theirs[0]))));
    }
}

#[test]
fn probability_models_go_both_ways() {
    let Some(sandbox) = with_libsvm() else { return };
    for (name, flags) in [("rings", ""), ("spirals", "-c 8"), ("wave", "-s 3")] {
        let train = format!("svm-train -b 1 {flags} {name}.train.svm");
        real(&sandbox, &format!("{train} theirs"));
        sandbox.run(&format!("{train} ours"));
        let mut scales = Vec::new();
        for model in ["theirs", "ours"] {
            let predict = format!("svm-predict -b 1 {name}.test.svm {model}");
            let log = real(&sandbox, &format!("{predict} b"));
            let our_log = sandbox.run(&format!("{predict} a"));
            let [ours, theirs] = ["a", "b"].map(|name| numbers(&sandbox.read(name)));
            if name == "spirals" {
                assert_same_coupling(&ours, &theirs);
            } else {
                assert_eq!(our_log, log);
                assert_close(&ours, &theirs, 1e-6);
            }
            scales.extend(log.lines().filter(|line| line.contains("sigma=")).flat_map(numbers));
            real(&sandbox, &format!("svm-predict {name}.test.svm {model} b"));
            sandbox.run(&format!("svm-predict {name}.test.svm {model} a"));
            assert_close(&numbers(&sandbox.read("a")), &numbers(&sandbox.read("b")), 1e-10);
        }
        if name == "wave" {
            assert_close(&scales[1..], &scales[..1], 5e-3);
        }
    }
}

#[test]
fn libsvm_predicts_the_same_from_an_exported_model() {
    let Some(sandbox) = with_libsvm() else { return };
    for (name, options) in [
        ("rings", ""),
        ("spirals", "--kernel poly"),
        ("wave", "--learner svr"),
        ("rings", "--learner one-class"),
    ] {
        sandbox.run(&format!("train {name}.train.svm -o model {options}"));
        sandbox.run("export model --format libsvm -o exported");
        real(&sandbox, &format!("svm-predict {name}.test.svm exported b"));
        let ours = sandbox.run(&format!("predict model {name}.test.svm"));
        assert_close(&numbers(&ours), &numbers(&sandbox.read("b")), 1e-10);
    }
}

#[test]
fn leaving_one_out_prints_libsvms_result() {
    let Some(sandbox) = with_libsvm() else { return };
    sandbox.write(
        "few",
        sandbox.read("spirals.train.svm").split_inclusive('\n').take(30).collect::<String>(),
    );
    assert_eq!(sandbox.run("svm-train -q -v 30 few"), real(&sandbox, "svm-train -q -v 30 few"));
    let line = "svm-train -q -s 3 -e 1e-6 -v 30 few";
    let (ours, theirs) = (sandbox.run(line), real(&sandbox, line));
    assert_close(&numbers(&ours), &numbers(&theirs), 1e-4);
    assert_eq!(ours.replace(char::is_numeric, ""), theirs.replace(char::is_numeric, ""));
}

#[test]
fn scaling_matches_byte_for_byte() {
    let Some(sandbox) = with_libsvm() else { return };
    sandbox.write("train", "0.1 1:3 2:7 5:1e-7\n2 2:7 3:-4.25\n-3 1:1e9 2:7 3:2 5:3e-7\n");
    sandbox.write("test", "5 1:-2 2:1 4:1 9:2\n1\n");
    for flags in ["", "-l 0", "-l -3 -u 0.5 -y -1 1"] {
        let theirs = real(&sandbox, &format!("svm-scale {flags} -s theirs train"));
        assert_eq!(sandbox.run(&format!("svm-scale {flags} -s ours train")), theirs);
        assert_eq!(sandbox.read("ours"), sandbox.read("theirs"));
        assert_eq!(
            sandbox.run("svm-scale -r theirs test"),
            real(&sandbox, "svm-scale -r ours test")
        );
    }
}
