use std::fs;

use crate::sandbox::Sandbox;

#[test]
fn bad_data_is_placed_and_the_output_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("kept", "as it was");
    let many: String = (0..3000).map(|row| format!("{row} 1:1\n")).collect();
    for (content, options, expected) in [
        ("1 1:1\n-1 1:1 2=2\n", "", "bad, line 2: expected index:value"),
        ("1 1:1\n\n-1 1:nan\n", "", "bad, line 3: \"1:nan\" is NaN"),
        ("1 1:inf\n", "", "bad, line 1:"),
        ("", "", "bad: it holds no rows"),
        ("1 1:1\n1 1:2\n", "", "only one class"),
        ("1:1\n1:2\n", "", "no labels"),
        ("1\n2\n", "", "no features"),
        ("1 1:1\n0.5 1:2\n", "", "line 2: the label 0.5 is not a whole number"),
        (&many, "", "--task regression"),
        ("1 1:1\n# note\n2 1:-2\n", "--kernel chi2", "bad, line 3: it holds -2"),
        ("1 1:1\n2 1:2\n1 1:3\n", "--learner nu-svc --nu 0.9", "infeasible"),
        ("1 1:1\n2 1:2\n", "--cv 3", "more folds"),
        ("1 1:1\n2 1:2\n", "--class-weight 3=1", "the classes are 1, 2"),
        ("1 1:1\n2 1:2\n", "--weights bad", "bad, line 1: expected one weight"),
        ("1 1:1\n2 1:2\n", "--kernel precomputed", "a column for each"),
        ("1 0:1 1:1 2:0\n2 0:3 2:2\n", "--kernel precomputed", "line 2: index 0 must hold"),
    ] {
        sandbox.write("bad", content);
        sandbox.refuses(&format!("train bad -o kept {options}"), expected);
    }
    sandbox.refuses("train rings.train.svm -o kept --kernel linear -c inf", "not separable");
    sandbox.refuses("train missing -o kept", "missing: cannot read it");
    sandbox.refuses("train kept -o kept", "also an input");
    assert_eq!(sandbox.read("kept"), "as it was");
}

#[test]
fn parameters_and_paths_are_checked_before_the_data_is_read() {
    let sandbox = Sandbox::new();
    for (options, expected) in [
        ("-c -1", "C must be above 0"),
        ("-c nan", "C must be above 0"),
        ("--tol 0", "tol must be"),
        ("--learner nu-svc --nu 2", "nu must be"),
        ("--nu 0.5", "--nu does not apply to the learner svc"),
        ("--learner svr --probability", "--probability does not apply"),
        ("--kernel rbf(gama=1)", "position 5"),
        ("--memory lots", "500M"),
        ("--cv 1", "--cv"),
        ("-o nowhere/model", "cannot write nowhere/model"),
    ] {
        sandbox.refuses(&format!("train missing {options}"), expected);
    }
}

#[test]
fn one_file_is_not_two_outputs() {
    let sandbox = Sandbox::new();
    for line in [
        "tune missing -o out --html ./out",
        "explain model missing -o out --html ./out",
        "embed missing --pca 2 --save-map out --html ./out",
    ] {
        sandbox.refuses(line, "name the same file");
    }
}

#[test]
fn text_is_not_written_under_the_name_of_an_array() {
    let sandbox = Sandbox::new();
    sandbox.refuses("predict model missing -o out.npy", "written as text");
    sandbox.refuses("compare missing missing -o out.npy", "written as .csv or .tsv");
    sandbox.refuses("embed missing -o out.npz", "does not write .npz");
}

#[test]
fn the_test_file_is_checked_before_training() {
    let sandbox = Sandbox::new();
    sandbox.write("one-class", "1 1:1\n1 1:2\n");
    sandbox.write("test", "1 1:1\n1 1:-1\n");
    sandbox.refuses("train one-class --test test --kernel chi2", "test, line 2");
}

#[test]
fn damaged_models_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("kept", "as it was");
    sandbox.run("train rings.train.svm -o model");
    sandbox.refuses("predict model rings.test.svm --probabilities", "--probability");
    sandbox.refuses("predict rings.test.svm model", "not a Mercer model");
    let mut bytes = fs::read(sandbox.path("model")).unwrap();
    sandbox.write("short", &bytes[..bytes.len() / 2]);
    bytes[700] ^= 1;
    sandbox.write("altered", bytes);
    for name in ["short", "altered"] {
        let expected = format!("{name}: the model is truncated or altered");
        sandbox.refuses(&format!("predict {name} rings.test.svm -o kept"), &expected);
    }
    assert_eq!(sandbox.read("kept"), "as it was");
}

#[test]
fn damaged_libsvm_files_are_refused() {
    let sandbox = Sandbox::new();
    let model = "svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 2\nrho 0\nlabel 1 -1\nnr_sv 1 1\nSV\n1 1:1\n-1 1:2.5\n";
    for length in 0..model.len() {
        sandbox.write("model", &model[..length]);
        sandbox.refuses("inspect model", "model: ");
    }
    for (old, new, expected) in [
        ("total_sv 2", "total_sv 2000000000", "line 5: the model is truncated"),
        ("nr_class 2", "nr_class 2000000000", "line 4: a classifier has from 2"),
        ("nr_sv 1 1", "nr_sv 1 2000000000", "line 8: `nr_sv` does not add up"),
        ("label 1 -1", "label 1 1", "line 7: the class 1 is listed twice"),
        ("gamma 1", "gamma 0,5", "line 3: expected a finite number"),
        ("gamma 1\n", "", "no `gamma` line"),
        ("1:2.5", "1:nan", "line 11:"),
        ("1:2.5", "1:2 1:3", "line 11: the indices must ascend"),
    ] {
        sandbox.write("model", model.replace(old, new));
        sandbox.refuses("inspect model", expected);
    }
    sandbox.write("range", "x\n-1 1\n1 0\n");
    sandbox.refuses("svm-scale -r range rings.test.svm", "range, line 3");
    sandbox.refuses("svm-scale -l 1 -u 0 rings.test.svm", "-l and -u");
}

#[test]
fn export_says_what_to_install_for_onnx() {
    let sandbox = Sandbox::new();
    sandbox.write("rows", "-1 1:1\n1 1:3\n");
    sandbox.run("train rows -o model");
    sandbox.refuses("export model --format onnx -o graph", "pip install \"mercer[onnx]\"");
    assert!(!sandbox.path("graph").exists());
    sandbox.refuses("export model --format libsvm --dtype float64", "only for --format onnx");
}

#[test]
fn export_says_what_libsvm_lacks() {
    let sandbox = Sandbox::new();
    for (options, expected) in [
        ("--kernel laplacian", "but not laplacian"),
        ("--kernel rbf+rbf", "but not rbf"),
        ("--kernel linear+1", "but not linear"),
        ("--one-against-rest", "against the rest"),
    ] {
        sandbox.run(&format!("train spirals.test.svm -o model {options}"));
        sandbox.refuses("export model --format libsvm", expected);
    }
}
