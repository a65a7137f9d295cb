//! Precomputed matrices, and arrays of features.

use crate::sandbox::{Sandbox, assert_close, numbers};

/// The products of 0.5, 1, 3 and 5, whose widest margin is about 2.
const MATRIX: &str = "0.25,0.5,1.5,2.5\n0.5,1,3,5\n1.5,3,9,15\n2.5,5,15,25\n";
const SCORES: [f64; 4] = [-1.5, -1.0, 1.0, 3.0];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("labels", "a\na\nb\nb\n");
    sandbox.write("x.svm", "1:0.5\n1:1\n1:3\n1:5\n");
    sandbox.run("gram x.svm --kernel linear -o k.npy");
    sandbox
}

#[test]
fn a_matrix_may_have_a_header_names_or_labels() {
    let sandbox = sandbox();
    let beside = |names: [&str; 4]| -> String {
        names.iter().zip(MATRIX.lines()).map(|(name, line)| format!("{name},{line}\n")).collect()
    };
    for (text, options) in [
        (MATRIX.into(), "--labels labels"),
        (MATRIX.replace(',', " "), "--labels labels"),
        (format!("p,q,r,s\n{MATRIX}"), "--labels labels"),
        (format!("0,1,2,3\n{MATRIX}"), "--labels labels"),
        (format!(",0,1,2,3\n{}", beside(["0", "1", "2", "3"])), "--labels labels"),
        (format!("name,p,q,r,s\n{}", beside(["p", "q", "r", "s"])), "--labels labels"),
        (beside(["a", "a", "b", "b"]), ""),
    ] {
        sandbox.write("k", &text);
        let report = sandbox.json(&format!("train k --kernel precomputed -c 100 -o model {options} --test k.npy --test-labels labels"));
        assert_eq!(report["accuracy"], 1.0, "{text}");
        assert_close(&numbers(&sandbox.run("predict model k.npy --scores")), &SCORES, 1e-8);
    }
}

#[test]
fn a_faulty_matrix_is_refused() {
    let sandbox = sandbox();
    for (text, expected) in [
        (
            MATRIX.replace('\n', ",7\n"),
            "a column for each of the 4 training rows, but the matrix has 5",
        ),
        (MATRIX.replace(",9,", ",NaN,"), "k, line 3: column \"column2\" is missing"),
        (",p,q\nq,0,1\np,1,0\n".into(), "different orders"),
    ] {
        sandbox.write("k", text);
        sandbox.refuses("train k --kernel precomputed --labels labels", expected);
    }
    sandbox.refuses("train k.npy --kernel precomputed", "--labels FILE");
    sandbox.run("train k.npy --kernel precomputed --labels labels -o model");
    sandbox.write("wide", "1,1,1,1,1\n");
    sandbox.refuses("predict model wide", "but the matrix has 5");
}

#[test]
fn an_array_of_features_takes_labels_from_a_file() {
    let sandbox = sandbox();
    sandbox.run("embed x.svm --mapping explicit --kernel linear -o x.npy");
    for data in ["x.npy", "x.svm", "x.svm --scale range"] {
        sandbox.run(&format!("train {data} --labels labels --kernel linear -c inf -o model"));
        assert_close(&numbers(&sandbox.run("predict model x.npy --scores")), &SCORES, 1e-6);
        assert_eq!(sandbox.json("predict model x.svm --labels labels")["accuracy"], 1.0);
    }
}
