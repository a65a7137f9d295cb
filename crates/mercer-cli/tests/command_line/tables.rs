//! Tables, from training to prediction.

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
    sandbox.write("clean.csv", &clean);
    let model = |text: &[u8], options: &str| {
        sandbox.write("farm", text);
        sandbox.run(&format!("train farm --id tag -o model {options}"));
        scores(&sandbox, "model clean.csv")
    };
    let saved = format!(
        "\u{feff}Farm;;;\n\n{}",
        clean.replace(',', " ; ").replace('.', ",").replace("NA", "")
    );
    let utf16: Vec<u8> =
        saved.replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(model(&utf16, ""), model(clean.as_bytes(), "--label -1"));
}

#[test]
fn new_rows_are_matched_by_name_or_by_place() {
    let sandbox = Sandbox::new();
    sandbox.write("farm.csv", FARM);
    sandbox.run("train farm.csv --ignore tag -o model");
    let expected = scores(&sandbox, "model farm.csv")[2..4].to_vec();
    for text in [
        "coat,extra,Mass\nhair,1,\nhair,oops,8\n",
        "animal;mass;coat\n;?;hair\n\ngoat;8;hair\n",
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

#[test]
fn the_summary_says_what_became_of_each_column() {
    let sandbox = Sandbox::new();
    let rows = ["0,1,wool,f,2024-01-31,m,1,a", "1,NA,hair,m,2024-02-01,m,2,b", "2,3,fur,,,m,3,a"];
    sandbox.write("t.csv", format!(",mass,coat,sex,born,unit,pen,label\n{}\n", rows.join("\n")));
    let expected = "columns:
  left out, as a data frame's index: column0
  numbers, standardised: mass (mean for 1 missing)
  categories, as flags: coat (3 values), sex (2 values and missing)
  dates, as seconds since 1970, standardised: born (mean for 1 missing)
  left out, as constant: unit
  left out, as asked: pen
  the label: label
";
    let notes = sandbox.notes("train t.csv --ignore pen -o model");
    assert!(notes.contains(expected), "{notes}");
    let inspected = sandbox.run("inspect model");
    assert!(expected.lines().skip(1).all(|line| inspected.contains(line)), "{inspected}");
}

#[test]
fn dates_are_time_and_any_other_spelling_is_named() {
    let sandbox = Sandbox::new();
    let days = "day,label\n2024-01-10,early\n2024-01-12,early\n2024-01-14,late\n2024-01-16,late\n";
    sandbox.write("days.csv", days);
    sandbox.run("train days.csv --kernel linear -c inf -o model");
    sandbox.write("new.csv", "day\n2024-02-01\n2024-01-13 12:00\n");
    assert_close(&scores(&sandbox, "model new.csv"), &[19.0, 0.5], 1e-6);
    for resaved in ["45323", "01/02/2024"] {
        sandbox.write("new.csv", format!("day\n{resaved}\n"));
        sandbox.refuses("predict model new.csv", "where a date such as 2024-01-31 is needed");
    }
    assert_eq!(roles(&sandbox.json("train days.csv --categorical day"))[0], "categories");
    for start in ["1/2/20", "1.2.20", "1-Feb-"] {
        sandbox.write("days.csv", days.replace("2024-01-", start));
        assert!(sandbox.notes("train days.csv --quiet").contains("\"day\" looks like dates"));
    }
}

#[test]
fn a_line_that_is_left_out_is_always_told_of() {
    let sandbox = Sandbox::new();
    sandbox.write("line.csv", format!("{LINE}52,Total,\n"));
    let report = sandbox.json("train line.csv --label kind");
    let warnings = json!([
        "line.csv: line 6 holds totals or averages, it seems, so it is left out as a footer; if it \
         is a row, give --all-rows"
    ]);
    assert_eq!((&report["rows"], &report["warnings"]), (&json!(4), &warnings));
}

#[test]
fn a_file_of_labels_has_its_columns_found_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write("x.csv", "tag,x\na,10\nb,12\nc,14\nd,16\n");
    for (text, options) in [
        ("label,id\n1,d\n0,a\n1,c\n0,b\n", "--id tag"),
        ("seen,Tag,Class\nx,d,1\nx,a,0\ny,c,1\ny,b,0\n", "--id tag"),
        (",id,label\n0,d,1\n1,a,0\n2,c,1\n3,b,0\n", "--id tag"),
        ("label,id\n0,a\n0,b\n1,c\n1,d\n", "--ignore tag"),
    ] {
        sandbox.write("y.csv", text);
        sandbox
            .run(&format!("train x.csv --labels y.csv --kernel linear -c inf -o model {options}"));
        assert_close(&scores(&sandbox, "model x.csv"), &[-3.0, -1.0, 1.0, 3.0], 1e-6);
    }
    sandbox.write("y.csv", "a\nb\nc\nd\n");
    sandbox.refuses("train x.csv --labels y.csv", "taken for a header");
    sandbox.write("y.csv", "id\na\nb\nc\nd\n");
    assert!(sandbox.notes("train x.csv --labels y.csv").contains("a label of its own"));
    sandbox.write("y.csv", "id,label\na,\nb,\nc,\nd,\n");
    sandbox.refuses("train x.csv --labels y.csv", "every row's label is missing");
}

/// There are enough rows for every stage to be shared among threads.
#[test]
fn many_rows_keep_their_order_and_their_count_of_unseen_categories() {
    let sandbox = Sandbox::new();
    sandbox.write("farm.csv", FARM);
    sandbox.run("train farm.csv --id tag --kernel linear -o model");
    let (header, rows) = ("tag,mass,coat\n", "a,1,wool\nb,,hair\nc,9,fur\n");
    sandbox.write("few.csv", format!("{header}{rows}"));
    sandbox.write("many.csv", format!("{header}{}", rows.repeat(340_000)));
    let few = sandbox.run("predict model few.csv --id tag --scores");
    let report = sandbox.json("predict model many.csv --id tag --scores --threads 3 -o out");
    assert!(sandbox.read("out") == few.repeat(340_000));
    assert_eq!(report["unseen"], json!({"coat": 340_000}));
}

#[test]
fn a_file_of_labels_is_checked_against_the_columns_that_it_shares() {
    let sandbox = Sandbox::new();
    sandbox.write("x.csv", "tag,x\na,10\nb,12\nc,14\nd,16\n");
    for (text, options) in [
        ("won,tag\n0,a\n0,b\n1,c\n1,d\n", "--ignore tag"),
        ("won,RowId\n0,1\n0,2\n1,3\n1,4\n", "--ignore tag"),
        ("won,tag\n1,d\n0,a\n1,c\n0,b\n", "--id tag"),
    ] {
        sandbox.write("y.csv", text);
        let line = format!("train x.csv --labels y.csv --kernel linear -c inf -o model {options}");
        assert!(sandbox.notes(&line).contains("the label is \"won\""), "{text}");
        assert_close(&scores(&sandbox, "model x.csv"), &[-3.0, -1.0, 1.0, 3.0], 1e-6);
    }
    sandbox.refuses("train x.csv --labels y.csv", "y.csv, line 2: column \"tag\" has \"d\", but");
}

#[test]
fn a_row_with_one_value_gets_a_prediction_in_a_file_that_is_what_its_name_says() {
    let sandbox = Sandbox::new();
    sandbox.write("farm.csv", FARM);
    sandbox.run("train farm.csv --id tag -o model");
    sandbox.write("new.csv", format!("{FARM}\ng,,,\n"));
    assert_eq!(sandbox.run("predict model new.csv").lines().count(), 7);
    for name in ["o.xlsx", "o.parquet", "o.csv.gz"] {
        sandbox.refuses(&format!("predict model new.csv -o {name}"), "does not write");
    }
}

#[test]
fn the_note_on_an_identifier_says_how_to_keep_it() {
    let sandbox = Sandbox::new();
    let rows: String = (18..60).map(|age| format!("{age},{},{}\n", age % 2, age / 40)).collect();
    sandbox.write("t.csv", format!("id,b,label\n{rows}"));
    assert!(sandbox.notes("train t.csv").contains("list it with the others in the kernel"));
    assert_eq!(roles(&sandbox.json("train t.csv --kernel rbf[id,b]"))[0], "numbers");
}
