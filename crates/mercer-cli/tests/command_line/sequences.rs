//! Strings and series.

use serde_json::json;

use crate::sandbox::{Sandbox, assert_close, numbers};

const WORDS: &str = "x\tAAAAC\nx\tAAACA\ny\tGGGGT\ny\tGGTGG\n";

#[test]
fn strings_come_from_lines_tables_and_fasta() {
    let sandbox = Sandbox::new();
    let (near, far) = ((-3.0f64 / 7.0).exp(), (-1.0f64).exp());
    for (name, text) in [
        ("a.tsv", "1\tkitten\n1\tsitting\n2\t\n"),
        ("b.fa", ">k\nkit\nten\n>s\nsitting\n>e\n"),
        ("c.csv", "word,class\nkitten,1\nsitting,1\n,2\n"),
    ] {
        sandbox.write(name, text);
        let matrix = numbers(&sandbox.run(&format!("gram {name} --kernel edit(gamma=1)")));
        assert_close(&matrix, &[1.0, near, far, near, 1.0, far, far, far, 1.0], 1e-12);
    }
}

#[test]
fn a_file_of_strings_chooses_its_kernel_and_needs_no_labels_to_predict() {
    let sandbox = Sandbox::new();
    sandbox.write("words.tsv", WORDS);
    assert!(sandbox.notes("train words.tsv -o model").contains("normalize(spectrum(k=3))"));
    for text in ["GGG, T\nAAA, \"C\n", "y\tGGGT\nx\tAAAC\n"] {
        sandbox.write("new", text);
        assert_eq!(sandbox.run("predict model new"), "y\nx\n", "{text}");
    }
    for (name, options) in [("new.fa", ""), ("new", "--input-format fasta"), ("new", "")] {
        sandbox.write(name, ">a some gene\nGGGT\n>b\nAAAC\n");
        assert_eq!(sandbox.run(&format!("predict model {name} --id id {options}")), "a,y\nb,x\n");
    }
    for (text, rows) in [
        (">a\nggg\nt\n>b\naaac\n", 2),
        ("> a protein\nmkkllaagmkkllaagmkkllaag\nmkk*\n", 1),
        ("> you wrote\nOK\nTHANKS\n", 3),
        (">you wrote\nhello\nthere\n", 3),
        (">you wrote\nSEE YOU\n", 2),
        (">you\n>wrote\n", 2),
    ] {
        sandbox.write("new", text);
        assert_eq!(sandbox.run("predict model new").lines().count(), rows, "{text}");
        assert!(sandbox.notes("predict model new").contains("--input-format fasta"), "{text}");
    }
    sandbox.write("turned.tsv", "AAAAC\tx\nGGGGT\ty\n");
    sandbox.run("train turned.tsv --label -1 -o model");
    assert_eq!(sandbox.json("predict model turned.tsv")["accuracy"], 1.0);
    sandbox.write("commas", WORDS.replace('\t', ","));
    sandbox.run("train commas --kernel edit -o model");
    assert_eq!(sandbox.json("predict model commas")["accuracy"], 1.0);
    sandbox.write("bad.tsv", format!("{WORDS}y\tGG1\n"));
    sandbox.refuses("train bad.tsv --kernel smith_waterman", "bad.tsv, line 5");
    sandbox.refuses("train words.tsv --kernel edit --scale standard", "--scale does not apply");
}

#[test]
fn fasta_labels_come_from_headers_or_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("words.tsv", WORDS);
    sandbox.run("train words.tsv --kernel edit -o model");
    let expected = sandbox.run("predict model words.tsv --scores");
    let fasta =
        |[a, b, c, d]: [&str; 4]| format!(">{a}\nAAAAC\n>{b}\nAAACA\n>{c}\nGGGGT\n>{d}\nGGTGG\n");
    sandbox.write("in-order", "x\nx\ny\ny\n");
    sandbox.write("by-name", "d\ty\nb\tx\nz\ty\na\tx\nc\ty\n");
    for (headers, options) in [
        (["a x", "b x", "c y", "d y"], ""),
        (["a", "b", "c", "d"], "--labels in-order"),
        (["a one", "b two", "c", "d"], "--labels by-name"),
    ] {
        sandbox.write("words.fa", fasta(headers));
        sandbox.run(&format!("train words.fa --kernel edit -o model {options}"));
        assert_eq!(sandbox.run("predict model words.tsv --scores"), expected);
    }
    sandbox.refuses("train words.fa", "the headers have no labels");
    sandbox.write("short", "x\ny\n");
    sandbox.refuses("train words.fa --labels short", "2 labels for the 4 rows");
}

#[test]
fn series_differ_in_length_and_have_no_gaps() {
    let sandbox = Sandbox::new();
    // The best warping of the two pairs 0 with 0, 1 with 0 or 2, and 2 with 2.
    for text in ["1\t0\t1\t2\n2\t0\t2\n", "class,wave\n1,\"[0, 1, 2]\"\n2,0 2\n"] {
        sandbox.write("two", text);
        let far = (-1.0f64).exp();
        assert_close(
            &numbers(&sandbox.run("gram two --kernel dtw(gamma=1)")),
            &[1.0, far, far, 1.0],
            1e-12,
        );
    }
    sandbox.write("series.tsv", "1\t0\t0.5\t0\n1\t0\t0\n2\t5\t6\t5\t5\n2\t5.5\n");
    sandbox.run("train series.tsv --kernel dtw -o model");
    sandbox.write("new", "5.1\t5\n0.2\n");
    assert_eq!(sandbox.run("predict model new"), "2\n1\n");
    assert_eq!(sandbox.json("predict model series.tsv")["accuracy"], 1.0);
    sandbox.write("gap.tsv", "1\t0\t1\n2\t0\tNaN\t2\n");
    sandbox.refuses("train gap.tsv --kernel dtw", "gap.tsv, line 2: value 2 of the series");
}

#[test]
fn one_kernel_combines_numbers_and_text() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "age,name,label\n1,NA,a\n3,NAB,b\n");
    let line = "t.csv --kernel linear[age]+spectrum(k=2)[name]";
    assert_eq!(sandbox.json(&format!("gram {line}"))["matrix"], json!([[2.0, 0.0], [0.0, 3.0]]));
    sandbox.run(&format!("train {line} -c inf -o model"));
    // The squared distance between the two rows is 5, and the new one is the second but for its name.
    sandbox.write("new.csv", "name,age\nNA,3\n");
    assert_close(&numbers(&sandbox.run("predict model new.csv --scores")), &[0.6], 1e-6);
}
