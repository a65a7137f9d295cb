//! `train --auto`. In `sales.csv` the outcome is high at weekends and at high prices, and
//! `tests/test_auto.py` sends the same file through Python and ONNX.

use mercer::data::ReadOptions;
use mercer::{Auto, Learner, Model, Runtime};

use crate::sandbox::Sandbox;

fn with_sales() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", include_str!("../fixtures/sales.csv"));
    sandbox
}

#[test]
fn the_library_fits_the_model_that_the_command_does() {
    let (sandbox, runtime) = (with_sales(), Runtime::default().seed(3).threads(2));
    let found = sandbox.json(
        "train t.csv --auto --weight-column weight --missing=-999 --seed 3 --threads 1 -o model",
    );
    let options = ReadOptions::new().weight_column("weight").missing("-999");
    let set = options.read_for_auto(sandbox.path("t.csv"), None, &runtime).unwrap();
    let model = set.fit_auto(&Auto::new(), &runtime).unwrap();
    assert!(model.to_bytes() == Model::load(sandbox.path("model")).unwrap().to_bytes());
    assert_eq!(found["held_out"]["score"], model.selection().unwrap().score);
    assert_eq!(found["held_out"]["rows"], 135);
    assert!(Learner::of_model(&model).unwrap_err().to_string().contains("Auto"));

    let shown = sandbox.run("inspect model --html page");
    for (name, weight) in model.preparation().unwrap().column_weights() {
        let line = [name.to_owned(), format!("{:.1}%", 100.0 * weight)];
        assert!(shown.lines().any(|own| own.split_whitespace().eq(&line)), "{shown}");
    }
    assert!(sandbox.read("page").contains("The heaviest columns"));
    sandbox.refuses("export model --format libsvm", "learned a warp");
}

#[test]
fn it_refuses_what_it_cannot_obey() {
    let sandbox = with_sales();
    for flag in ["--kernel rbf", "--learner svc", "-c 2", "--tune", "--scale none", "--tol 0.1"] {
        let name = flag.split(' ').next().unwrap();
        sandbox.refuses(&format!("train t.csv --auto {flag}"), &format!("cannot obey {name}"));
    }
    sandbox.refuses("train t.csv --auto --gamma 1", "options of a search");
    sandbox.refuses("train t.csv --auto --group-column shop", "groups need --cv");
    sandbox.refuses("train t.csv --auto --label price,age", "targets");
    sandbox.refuses("train t.csv --auto --task classification --metric mae", "for regression");
    sandbox.write("short.csv", "price,outcome\n1,low\n");
    sandbox.refuses("train t.csv --auto --test short.csv", "no column");
}

#[test]
fn only_a_fit_with_the_defaults_points_to_it() {
    let sandbox = with_sales();
    assert!(sandbox.notes("train t.csv").contains("--auto"));
    assert!(!sandbox.notes("train t.csv -c 2").contains("--auto"));
    assert!(!sandbox.notes("train rings.train.svm").contains("--auto"));
}
