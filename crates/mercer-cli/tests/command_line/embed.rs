//! `mercer embed`

use std::fs::{self, File};

use crate::sandbox::{MERCER, Sandbox, assert_close, numbers, succeed};

#[test]
fn an_explicit_map_is_written_in_each_format() {
    let sandbox = Sandbox::new();
    sandbox.write("two.svm", "7 1:2 2:3\n-1 2:1\n");
    let line = "embed two.svm --mapping explicit --kernel linear^2";
    let expected = [4.0, 6.0 * 2f64.sqrt(), 9.0, 0.0, 0.0, 1.0];
    let text = sandbox.run(&format!("{line} --header"));
    assert!(text.starts_with("x1^2,x1 x2,x2^2\n"), "{text}");
    assert_close(&numbers(&text), &expected, 1e-15);

    sandbox.run(&format!("{line} -o out.svm"));
    assert!(sandbox.read("out.svm").ends_with("\n-1 1:0 2:0 3:1\n"));
    sandbox.run(&format!("{line} -o out.npy"));
    let bytes = fs::read(sandbox.path("out.npy")).unwrap();
    assert!(String::from_utf8_lossy(&bytes).contains("(2, 3)"));
    let values: Vec<_> =
        bytes[128..].as_chunks().0.iter().map(|&x| f64::from_le_bytes(x)).collect();
    assert_close(&values, &expected, 1e-15);
}

#[test]
fn a_saved_map_gives_the_same_features() {
    let sandbox = Sandbox::new();
    for options in [
        "--landmarks 9 --sampling per-class",
        "--mapping raw --sampling pivoted --landmarks 9",
        "--mapping projected --signs",
        "--mapping projection --margin 0.5 --separable",
        "--mapping orthogonal --dimensions 7",
        "--mapping random --kernel poly",
        "--mapping explicit --order 3",
    ] {
        let report =
            sandbox.json(&format!("embed rings.train.svm {options} --save-map m -o a.csv"));
        assert_eq!(sandbox.run("embed rings.train.svm --map m"), sandbox.read("a.csv"));
        let columns = sandbox.read("a.csv").lines().next().unwrap().split(',').count();
        assert_eq!([&report["columns"], &sandbox.json("inspect m")["columns"]], [columns; 2]);
    }
    let mut piped = sandbox.command(MERCER, "embed - --mapping explicit --order 3");
    piped.stdin(File::open(sandbox.path("rings.train.svm")).unwrap());
    assert_eq!(succeed(&mut piped), sandbox.read("a.csv"));

    sandbox.run("train rings.train.svm -o model");
    sandbox.refuses("predict m rings.test.svm", "a feature map, not a model");
    sandbox.refuses("embed rings.test.svm --map model", "a model, not a feature map");
    sandbox.refuses("embed rings.test.svm --map m --kernel rbf", "cannot be used with");
    sandbox.write("wide.svm", "1 1:1\n\n1 3:1\n");
    sandbox.refuses("embed wide.svm --map m", "wide.svm, line 3: it has a value past the 2");
}

#[test]
fn landmarks_may_come_from_another_file_or_a_matrix() {
    let sandbox = Sandbox::new();
    sandbox.write("unlabelled.svm", "1:1\n1:1 2:2\n");
    sandbox.write("rows.svm", "1 1:3 2:5\n");
    let line = "embed rows.svm --landmarks-from unlabelled.svm --kernel linear --mapping raw";
    assert_eq!(sandbox.run(line), "3,13\n");

    sandbox.run("gram rings.test.svm --kernel rbf(gamma=1) -o matrix.svm");
    let direct = sandbox.run("embed rings.test.svm --kernel rbf(gamma=1) --mapping raw");
    let given = sandbox.run("embed matrix.svm --kernel precomputed --mapping raw");
    assert_close(&numbers(&given), &numbers(&direct), 1e-12);
}

#[test]
fn rows_keep_their_labels_beside_a_file_of_landmarks() {
    let sandbox = Sandbox::new();
    sandbox.write("landmarks.csv", "x\n1\n2\n");
    sandbox.write("rows.csv", "x\n3\n4\n5\n");
    sandbox.write("labels", "7\n8\n7\n");
    let line = "embed rows.csv --landmarks-from landmarks.csv --kernel linear --mapping raw \
        --scale none -o out.svm";
    assert!(sandbox.notes(line).contains("rows.csv: no labels were read"));
    sandbox.run(&format!("{line} --labels labels"));
    assert_eq!(sandbox.read("out.svm"), "7 1:3 2:6\n8 1:4 2:8\n7 1:5 2:10\n");
}

#[test]
fn a_list_of_labels_may_come_late() {
    let sandbox = Sandbox::new();
    sandbox.write("late.svm", "1 1:2\n".repeat(20_000) + "1,2 1:3\n");
    let features = sandbox.run("embed late.svm --mapping explicit --kernel linear");
    assert!(features == "2\n".repeat(20_000) + "3\n");
}

#[test]
fn a_bad_line_deep_in_a_file_leaves_no_output() {
    let sandbox = Sandbox::new();
    let good = "1 1:0.123456789012 2:0.5 3:0.25 4:0.125\n".repeat(150_000);
    sandbox.write("bad.svm", format!("{good}1 1:x\n"));
    sandbox.refuses("embed bad.svm --landmarks 2", "line 150001");
    sandbox.write("negative.svm", format!("{good}1 1:-1\n"));
    sandbox.refuses("embed negative.svm --kernel chi2 --landmarks 2", "line 150001");
    let line = "embed negative.svm --kernel chi2 --landmarks-from one.svm -o out.npy --save-map m";
    sandbox.write("one.svm", "1:1\n");
    sandbox.refuses(line, "line 150001");
    assert!(!sandbox.path("out.npy").exists() && !sandbox.path("m").exists());
}

#[test]
fn impossible_maps_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.refuses("embed absent.svm --mapping random --kernel sigmoid", "no random features");
    sandbox.refuses("embed absent.svm --dimensions 3", "applies only to");
    sandbox.refuses("embed absent.svm --margin 2", "margin must be");
    sandbox.refuses("embed rings.train.svm --memory 100k", "memory budget");
    sandbox.refuses("embed rings.train.svm --mapping random --dimensions 99999999999", "budget");
    sandbox.refuses(
        "embed rings.train.svm --mapping explicit --order 99999",
        "a degree of at most 1000",
    );
    let report = sandbox.json("embed rings.train.svm --mapping raw --margin 0.01 --save-map m");
    assert!(report["warnings"][0].as_str().unwrap().contains("800185 landmarks"));
    assert_eq!(report["landmarks"], report["rows"]);
}
