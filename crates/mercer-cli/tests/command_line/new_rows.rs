//! New rows are read as the training rows were, and each gets its prediction.

use crate::sandbox::{Sandbox, assert_close, numbers};

/// A model whose score is (x − 5000) ÷ 1000, from rows at 4000 and 6000.
fn line(table: &str, options: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", table);
    sandbox.run(&format!("train t.csv --kernel linear -c inf -o model {options}"));
    sandbox
}

/// The x of each new row, as such a model read it.
fn read_back(sandbox: &Sandbox, text: &str) -> Vec<f64> {
    sandbox.write("new.csv", text);
    let scores = numbers(&sandbox.run("predict model new.csv --scores"));
    scores.iter().map(|score| 5000.0 + 1000.0 * score).collect()
}

#[test]
fn a_decimal_mark_that_was_given_holds() {
    let sandbox = line("x,label\n4.000,a\n6.000,b\n", "--decimal comma");
    for text in ["x,label\n1.500,a\n", "x\n1.500\n", "1.500\n", "label;x\na;1.500\n"] {
        assert_close(&read_back(&sandbox, text), &[1500.0], 1e-6);
    }
}

#[test]
fn a_decimal_comma_that_was_seen_holds_unless_another_program_saved_the_file() {
    let sandbox = line("x;label\n4000,0;a\n6000,0;b\n", "");
    for (text, expected) in [
        ("x;label\n1.500;a\n2;a\n", [1500.0, 2.0]),
        ("x\n1,500\n2,5\n", [1.5, 2.5]),
        ("1,9\n4,9\n", [1.9, 4.9]),
        ("x\tlabel\n1.500\ta\n2\ta\n", [1500.0, 2.0]),
        ("x,label\n1.500,a\n2.25,a\n", [1.5, 2.25]),
    ] {
        assert_close(&read_back(&sandbox, text), &expected, 1e-5);
    }
    sandbox.write("new.csv", "x;label\n1.500;a\n2.25;a\n");
    sandbox.refuses("predict model new.csv", "line 3: column \"x\" has \"2.25\"");
}

#[test]
fn a_decimal_point_that_was_seen_holds_unless_another_program_saved_the_file() {
    let sandbox = line("x,label\n4000.0,a\n6000.0,b\n", "");
    assert_close(&read_back(&sandbox, "x,label\n\"1,500\",a\n"), &[1500.0], 1e-6);
    assert_close(&read_back(&sandbox, "x;label\n1,500;a\n2,5;a\n"), &[1.5, 2.5], 1e-5);
    sandbox.write("new.csv", "x;label\n1,500;a\n");
    sandbox.refuses("predict model new.csv", "give --decimal comma or --decimal point");
}

#[test]
fn every_row_gets_a_prediction() {
    let sandbox = line("name,x,label\nAl,4000,a\nAl,6000,b\n", "");
    for (text, expected) in [
        ("name,x\nAnn,20\nBob,40\nMax,30\n", [20.0, 40.0, 30.0]),
        ("name,x\nAnn,20\nBob,40\nTotal,60\n", [20.0, 40.0, 60.0]),
        ("name,x\nAnn,20\n,\nBob,40\n", [20.0, 5000.0, 40.0]),
        ("x\n1.0\n\"\"\n19.0\n", [1.0, 5000.0, 19.0]),
        ("x\n\"\"\n19.0\n\"\"\n", [5000.0, 19.0, 5000.0]),
        ("x\n1.0\n\n19.0\n", [1.0, 5000.0, 19.0]),
        ("# 1,20,a\nBob,40,a\nMax,30,a\n", [20.0, 40.0, 30.0]),
    ] {
        assert_close(&read_back(&sandbox, text), &expected, 1e-5);
    }
}

#[test]
fn a_string_is_a_string_whatever_it_resembles() {
    let sandbox = Sandbox::new();
    sandbox.write("t.tsv", "a\thello there\nb\tyou wrote this\na\thello you\nb\tyou wrote that\n");
    sandbox.run("train t.tsv -o model");
    for first in ["> you wrote", "# you wrote", "1 2:3 you wrote", "you, wrote", "\"you wrote"] {
        sandbox.write("new", format!("{first}\nhello there\nyou wrote\n"));
        assert_eq!(sandbox.run("predict model new"), "b\na\nb\n", "{first}");
    }
    sandbox.write("new", "a,hello there\nb,you wrote\n");
    assert!(sandbox.notes("predict model new").contains("give --delimiter comma"));
    assert_eq!(sandbox.json("predict model new --delimiter comma")["accuracy"], 1.0);
}

#[test]
fn series_with_the_other_decimal_mark_name_the_flag() {
    let sandbox = Sandbox::new();
    let series = "a\t0.5\t0.75\t1.5\nb\t3.5\t2.25\n";
    sandbox.write("t.tsv", series);
    sandbox.run("train t.tsv --kernel dtw -o model");
    sandbox.write("new.tsv", series.replace('.', ","));
    sandbox.refuses("predict model new.tsv", "give --decimal");
    assert_eq!(sandbox.run("predict model new.tsv --decimal comma"), "a\nb\n");
}
