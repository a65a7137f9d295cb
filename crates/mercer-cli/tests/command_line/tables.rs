//! Tables, from training to prediction.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_close, numbers};

/// Standardised, x is ±1/√5 and ±3/√5. The widest margin is about x = 13.
const LINE: &str = "x,kind,unit\n10,low,m\n12,low,m\n14,high,m\n16,high,m\n";
const FARM: &str = "tag,mass,coat,animal\n\
    a,1,wool,sheep\nb,2,wool,sheep\nc,NA,hair,goat\nd,8,hair,goat\ne,9,hair,goat\nf,3,wool,sheep\n";

fn scores(sandbox: &Sandbox, line: &str) -> Vec<f64> {
    let scores = &sandbox.json(&format!("predict {line} --scores"))["scores"];
    scores.as_array().unwrap().iter().map(|score| score.as_f64().unwrap()).collect()
}

fn roles(report: &Value) -> Vec<&str> {
    report["columns"]
        .as_array()
        .unwrap()
        .iter()
        .map(|column| column["role"].as_str().unwrap())
        .collect()
}

#[test]
fn a_known_hyperplane_is_found_in_scaled_columns() {
    let sandbox = Sandbox::new();
    sandbox.write("line.csv", LINE);
    sandbox.write("new.csv", "Other,X\nu,11\nv,17.5\nw,?\n");
    for (scale, weight) in [("standard", -(5f64.sqrt())), ("range", -3.0), ("none", -1.0)] {
        let report = sandbox.json(&format!(
            "train line.csv --label kind --kernel linear -c inf --scale {scale} -o model"
        ));
        assert_eq!(
            (roles(&report), &report["classes"]),
            (vec!["numbers", "label", "constant"], &json!(["high", "low"]))
        );
        let w = &sandbox.json("inspect model")["functions"][0]["w"][0];
        assert_eq!(w[0], "x");
        assert_close(&[w[1].as_f64().unwrap()], &[weight], 1e-6);
        assert_close(&scores(&sandbox, "model new.csv"), &[2.0, -4.5, 0.0], 1e-6);
    }
}

#[test]
fn a_file_as_people_save_it_gives_the_same_model() {
    let sandbox = Sandbox::new();
    let clean = FARM.replace(",1,", ",1.5,");
    let model = |text: &[u8], options: &str| {
        sandbox.write("farm", text);
        sandbox.run(&format!("train farm --id tag -o model {options}"));
        fs::read(sandbox.path("model")).unwrap()
    };
    let saved = format!(
        "\u{feff}Farm;;;\n\n{}",
        clean.replace(',', " ; ").replace('.', ",").replace("NA", "")
    );
    let utf16: Vec<u8> =
        saved.replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(model(&utf16, "") == model(clean.as_bytes(), "--label -1"));
}

#[test]
fn new_rows_are_matched_by_name_or_by_place() {
    let sandbox = Sandbox::new();
    sandbox.write("farm.csv", FARM);
    sandbox.run("train farm.csv --ignore tag -o model");
    let expected = scores(&sandbox, "model farm.csv")[2..4].to_vec();
    for text in [
        "coat,extra,Mass\nhair,1,\nhair,oops,8\n",
        "animal;mass;coat\n;?;hair\n;;\ngoat;8;hair\n",
        "c,NA,hair,goat\nd,8,hair,goat\n",
        "c,NA,hair\nd,8,hair\n",
        "NA,hair\n8,hair\n",
    ] {
        sandbox.write("new", text);
        assert_eq!(scores(&sandbox, "model new"), expected, "{text}");
        assert_eq!(scores(&sandbox, "model new --label animal"), expected, "{text}");
    }
    sandbox.write("new", "mass,coats\n1,wool\n");
    sandbox.refuses("predict model new", "no column \"coat\", which the model needs");
    sandbox.write("new", "mass,coat\nheavy,wool\n");
    sandbox.refuses("predict model new", "new, line 2: column \"mass\" has \"heavy\"");
}

#[test]
fn predictions_are_counted_and_compared() {
    let sandbox = Sandbox::new();
    sandbox.write("farm.csv", FARM);
    sandbox.run("train farm.csv --id tag -c 10 -o model");
    sandbox.write("new.csv", "mass,coat,animal\n1,wool,sheep\n9,fur,sheep\n9,hair,yak\n1,wool,\n");
    let report = sandbox.json("predict model new.csv");
    assert_eq!(report["predictions"], json!(["sheep", "goat", "goat", "sheep"]));
    assert_eq!((&report["unseen"], &report["accuracy"]), (&json!({"coat": 1}), &json!(1.0 / 3.0)));
    let confusion =
        json!({"classes": ["goat", "sheep", "yak"], "counts": [[0, 0], [1, 1], [1, 0]]});
    assert_eq!(report["confusion"], confusion);
    assert!(sandbox.notes("predict model new.csv").contains("sheep                1      1"));
}

#[test]
fn text_in_an_output_table_stays_text() {
    let sandbox = Sandbox::new();
    sandbox.write("odd.csv", "id,x,label\n=1+1,0,@a\n007,1,@a\n\"-2\",8,\"b, \"\"c\"\"\"\n\"two\nlines\",9,\"b, \"\"c\"\"\"\n");
    sandbox.run("train odd.csv --id id -o model");
    sandbox.run("predict model odd.csv --id id -o out.csv");
    let rows = "'=1+1,'@a\n007,'@a\n-2,\"b, \"\"c\"\"\"\n\"two\nlines\",\"b, \"\"c\"\"\"\n";
    assert_eq!(sandbox.read("out.csv"), format!("id,prediction\n{rows}"));
    assert_eq!(
        sandbox.run("predict model odd.csv --id id"),
        rows.replace("\"two\nlines\"", "two\\nlines")
    );
    assert_eq!(sandbox.run("predict model odd.csv"), "@a\n@a\nb, \"c\"\nb, \"c\"\n");
}

#[test]
fn the_task_is_inferred_and_can_be_overruled() {
    let sandbox = Sandbox::new();
    for (labels, options, classes) in [
        ("1 2 3 1 2 3", "", json!([1, 2, 3])),
        ("1 2 3 1 2 3", "--task regression", json!([])),
        ("1 2 3 1 2 3", "--learner nu-svr", json!([])),
        ("10 20 35 40 50 60", "", json!([])),
        ("1.5 2 2.5 1.5 2 2.5", "--learner linear", json!([])),
        ("1.5 2 2.5 1.5 2 2.5", "--task classification", json!([1.5, 2.0, 2.5])),
        ("01 02 01 02 01 NA", "", json!(["01", "02"])),
        ("NA EU NA EU NA EU", "--not-missing NA", json!(["EU", "NA"])),
        ("TRUE false True FALSE true false", "--class-weight true=2", json!([false, true])),
    ] {
        let rows: String =
            labels.split(' ').zip(0..).map(|(label, x)| format!("{label},{x}\n")).collect();
        sandbox.write("t.csv", format!("target,x\n{rows}"));
        let report = sandbox.json(&format!("train t.csv --test t.csv {options}"));
        assert_eq!(report["classes"], classes, "{labels} {options}");
    }
}

#[test]
fn a_regression_does_not_depend_on_the_labels_unit() {
    let sandbox = Sandbox::new();
    let predict = |unit: f64, options: &str| {
        let rows = (0..40)
            .map(|x| format!("{},{}\n", f64::from(x) / 8.0, unit * (f64::from(x) / 8.0).sin()));
        sandbox.write("t.csv", format!("x,price\n{}", rows.collect::<String>()));
        sandbox.run(&format!("train t.csv -o model {options}"));
        Vec::from_iter(
            numbers(&sandbox.run("predict model t.csv")).iter().map(|value| value / unit),
        )
    };
    for options in
        ["", "--learner nu-svr", "--learner linear", "--learner landmark", "--landmarks 9"]
    {
        assert_close(&predict(65536.0, options), &predict(1.0, options), 1e-2);
    }
    let parameters = &sandbox.json("train t.csv -c 3 --epsilon 0.5")["parameters"];
    assert_eq!((&parameters["C"], &parameters["epsilon"]), (&json!(3.0), &json!(0.5)));
}

#[test]
fn weights_in_a_column_are_repeated_rows() {
    let sandbox = Sandbox::new();
    sandbox.write("weighted.csv", "x,w,y\n0,2,a\n2,2,a\n1,1,b\n3,1,b\n99,0,b\n");
    sandbox.write("repeated.csv", "x,y\n0,a\n0,a\n2,a\n2,a\n1,b\n3,b\n");
    let scores = |options: &str| {
        sandbox.run(&format!("train {options} --tol 1e-9 -o model"));
        scores(&sandbox, "model repeated.csv")
    };
    assert_close(&scores("weighted.csv --weight-column w"), &scores("repeated.csv"), 1e-6);
}

#[test]
fn slips_are_named_with_their_remedy() {
    let sandbox = Sandbox::new();
    sandbox.write("farm.csv", FARM.replace(",8,", ",lost,"));
    sandbox
        .refuses("train farm.csv", "farm.csv, line 5: column \"mass\" has \"lost\", among numbers");
    sandbox.refuses(
        "train farm.csv --label beast",
        "the columns, counted from 0, are tag, mass, coat, animal",
    );
    sandbox.refuses("train rings.train.svm --label 0", "--label is for tables");
    assert_eq!(roles(&sandbox.json("train farm.csv --categorical mass"))[1], "categories");
    assert_eq!(roles(&sandbox.json("train farm.csv --ignore 0,1"))[..2], ["ignored"; 2]);
    assert_eq!(roles(&sandbox.json("train farm.csv --kernel rbf[coat]"))[1], "unread");
    sandbox.run("train farm.csv --missing lost -o model");
    assert_eq!(sandbox.run("predict model farm.csv").lines().count(), 6);
    sandbox.write("farm.csv", FARM.replacen("wool", "Wool.", 1));
    assert!(sandbox.notes("train farm.csv").contains("both \"Wool.\" and \"wool\""));
}

#[test]
fn gram_and_embed_prepare_a_table_as_training_does() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "x,coat,label\n1,wool,s\n3,hair,g\n");
    sandbox.write("b.csv", "coat,x\nwool,4\n");
    assert_eq!(sandbox.run("gram a.csv --kernel linear"), "2,-1\n-1,2\n");
    assert_eq!(sandbox.run("gram a.csv b.csv --kernel linear"), "-1\n2\n");
    assert_eq!(sandbox.run("gram a.csv b.csv --kernel linear[0] --scale none"), "4\n12\n");
    sandbox.run("embed a.csv --mapping explicit --kernel linear --save-map map");
    assert_eq!(sandbox.run("embed b.csv --map map --header"), "x,coat=hair,coat=wool\n2,0,1\n");
    sandbox.refuses("gram a.csv -o k.svm", "LIBSVM text needs a number as each row's label");
}

#[test]
fn the_diagonal_of_rbf_is_exactly_one() {
    let sandbox = Sandbox::new();
    for rows in [50, 1500] {
        let row =
            |at: i32| format!("{},{}\n", f64::from(at).sin() * 1e3, f64::from(at).cos() + 0.1);
        sandbox.write("t.csv", (0..rows).map(row).collect::<String>());
        let matrix = sandbox.run("gram t.csv --kernel rbf(gamma=50)");
        assert!(matrix.lines().enumerate().all(|(at, line)| line.split(',').nth(at) == Some("1")));
    }
}

#[test]
fn a_model_from_the_library_takes_a_table() {
    use mercer::{Column, Examples, Labels, Learner, Runtime, Scaling, Svm};
    let sandbox = Sandbox::new();
    let (x, labels) =
        (vec![10.0, 12.0, 14.0, 16.0], Labels::classes(["low", "low", "high", "high"]).unwrap());
    let learner = Learner::from(Svm::classifier(f64::INFINITY).kernel("linear".parse().unwrap()));
    let table = Examples::table([("x", Column::numbers(x.clone()).unwrap())]).unwrap();
    let named = learner.fit_prepared(Scaling::Standard, &table, &labels, &Runtime::default());
    named.unwrap().save(sandbox.path("named")).unwrap();
    let plain = learner.fit(&Examples::dense(x, 1).unwrap(), &labels, &Runtime::default());
    plain.unwrap().save(sandbox.path("plain")).unwrap();
    sandbox.write("line.csv", LINE);
    for line in ["named line.csv --label kind", "plain line.csv --ignore unit"] {
        assert_close(&scores(&sandbox, line), &[3.0, 1.0, -1.0, -3.0], 1e-6);
        assert_eq!(sandbox.json(&format!("predict {line}"))["accuracy"], 1.0);
    }
    sandbox.refuses("predict plain line.csv", "the model takes 1 columns");
}
