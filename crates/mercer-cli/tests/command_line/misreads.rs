//! Training files from which a row, a class or a column could be lost or invented.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_close, numbers};

fn trained(sandbox: &Sandbox, text: &str, options: &str) -> Value {
    sandbox.write("t", text);
    sandbox.json(&format!("train t -o model {options}"))
}

fn warns(report: &Value, expected: &str) -> bool {
    report["warnings"].to_string().contains(expected)
}

#[test]
fn default_scaling_keeps_what_a_kernel_means() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "a,b,c,label\n1,1,0,x\n1,0,0,x\n0,0,1,y\n");
    for (kernel, expected) in [
        ("tanimoto", [1.0, 0.5, 0.0]),
        ("tanimoto[a,b]", [1.0, 0.5, 0.0]),
        ("2*tanimoto^2", [2.0, 0.5, 0.0]),
        ("cosine", [1.0, 0.5f64.sqrt(), 0.0]),
        ("normalize(linear)", [1.0, 0.5f64.sqrt(), 0.0]),
        ("chi2(gamma=1)", [1.0, (-1.0f64).exp(), (-3.0f64).exp()]),
    ] {
        let matrix = numbers(&sandbox.run(&format!("gram t.csv --kernel {kernel}")));
        assert_close(&matrix[..3], &expected, 1e-12);
    }
}

#[test]
fn a_header_is_read_rightly_or_the_doubt_is_told() {
    let sandbox = Sandbox::new();
    let counted = "0,1,2,3\n5,1,7,0\n6,2,2,1\n4,4,1,0\n9,3,3,1\n";
    assert_eq!(trained(&sandbox, counted, "--has-header")["rows"], 4);
    assert_eq!(sandbox.run("predict model t").lines().count(), 4);
    sandbox.refuses("train t", "give --has-header or --no-header");
    assert!(warns(&trained(&sandbox, "0,1\n5,0\n6,1\n4,0\n9,1\n", ""), "--has-header"));

    let mail =
        "junk,body\njunk,buy it now\nfine,see you at lunch\njunk,win a prize\nfine,call me\n";
    assert_eq!(trained(&sandbox, mail, "")["rows"], 4);
    let spilt = "c1,c2,,\nspam,buy now,,\nham,see you,at lunch,ok\nspam,win it,,\nham,call me,later,\n\
        ham,hello there,,\nspam,free cash,,\n";
    let report = trained(&sandbox, spilt, "");
    assert_eq!((&report["rows"], &report["classes"]), (&json!(6), &json!(["ham", "spam"])));
    assert!(warns(&report, "line 3 has a value past the header's last name"));
}

#[test]
fn a_first_column_of_words_is_the_label_with_a_warning() {
    let report = trained(&Sandbox::new(), "red,3,0\nblue,2,1\nred,3,0\nblue,4,1\n", "");
    assert_eq!(report["classes"], json!(["blue", "red"]));
    assert!(warns(&report, "--label -1"));
}

#[test]
fn labels_that_are_written_differently_stay_apart() {
    let report = trained(&Sandbox::new(), "x,label\n1,1.1\n2,1.10\n3,1.1\n4,1.10\n", "");
    assert_eq!(report["classes"], json!(["1.1", "1.10"]));
}

#[test]
fn a_column_is_left_out_only_for_cause() {
    let sandbox = Sandbox::new();
    let table = |header: &str, rows: usize, cell: fn(usize) -> String| {
        let row = |row: usize| format!("{},{},{}\n", cell(row), row % 4, row % 2);
        format!("{header},z,label\n{}", String::from_iter((0..rows).map(row)))
    };
    let ages = trained(&sandbox, &table("age", 30, |row| (20 + row).to_string()), "");
    assert_eq!(ages["columns"][0]["role"], "numbers");
    let notes = trained(&sandbox, &table("note", 30, |row| format!("we saw {row} of them")), "");
    assert!(warns(&notes, "words["), "{notes}");
    sandbox.write("t", table("code", 10_001, |row| row.to_string()));
    sandbox.refuses("train t --categorical code", "10001 categories, and the limit is 10000");
}

#[test]
fn a_flag_about_cells_works_or_says_that_it_cannot() {
    let sandbox = Sandbox::new();
    trained(&sandbox, "region,label\nNA,a\n,b\nEU,c\nNA,a\n,b\nEU,c\n", "--not-missing NA");
    assert_eq!(sandbox.run("predict model t"), "a\nb\nc\na\nb\nc\n");
    sandbox.write("t", "1 1:1 2:-999\n2 1:3 2:5\n");
    sandbox.refuses("train t --missing=-999", "line 1: it holds -999, which marks a missing value");
    let plain = sandbox.run("gram t");
    for (flag, value) in [("--not-missing", "NA"), ("--decimal", "comma")] {
        let report = sandbox.json(&format!("train t {flag} {value} --learner landmark"));
        assert!(warns(&report, &format!("{flag} has no effect")), "{report}");
        assert_eq!(sandbox.run(&format!("gram t {flag} {value}")), plain);
    }
    sandbox.run("train t --decimal comma --kernel linear -o model");
    sandbox.write("new.csv", "2.900,5\n2.900,-999\n");
    sandbox.write("new.svm", "1:2.9 2:5\n1:2.9 2:-999\n");
    let scores = |name| sandbox.run(&format!("predict model {name} --scores"));
    assert_eq!(scores("new.csv"), scores("new.svm"));
}
