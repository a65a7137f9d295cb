//! One awkward table, through the command and the library. `tests/test_awkward_table.py` sends the
//! same file through Python and ONNX, and holds them all to a reading by hand.

use mercer::data::ReadOptions;
use mercer::{Column, Examples, Learner, Model, Runtime, Svm};

use crate::sandbox::{Sandbox, numbers};

const TABLE: &str = include_str!("../fixtures/awkward.csv");
const FLAGS: &str = "--missing=-999 --missing unknown --missing 1900-01-01 --not-missing NA \
    --categorical zip";

/// Every cell as the text that the file has.
fn as_text() -> Examples<'static> {
    let mut reader = csv::Reader::from_reader(TABLE.as_bytes());
    let names = reader.headers().unwrap().clone();
    let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
    let column = |at: usize| Column::strings(rows.iter().map(|row| &row[at])).unwrap();
    Examples::table(names.iter().enumerate().map(|(at, name)| (name, column(at)))).unwrap()
}

#[test]
fn the_library_reads_and_fits_it_as_the_command_does() {
    let (sandbox, runtime) = (Sandbox::new(), Runtime::default());
    sandbox.write("t.csv", TABLE);
    sandbox.run(&format!("train t.csv {FLAGS} -o model"));
    let expected = numbers(&sandbox.run("predict model t.csv --scores"));
    assert_eq!(expected.len(), 6);

    let options = ReadOptions::new().not_missing("NA").categorical("zip");
    let options = ["-999", "unknown", "1900-01-01"].into_iter().fold(options, ReadOptions::missing);
    let learner = Learner::from(Svm::classifier(1.0));
    let set = options.read_training(sandbox.path("t.csv"), &learner, &runtime).unwrap();
    let fitted = set.fit(&learner, &runtime).unwrap();
    for model in [fitted, Model::load(sandbox.path("model")).unwrap()] {
        let file = ReadOptions::new().read_for(&model, sandbox.path("t.csv"), &runtime).unwrap();
        for rows in [file.examples, as_text()] {
            assert_eq!(model.decision_values(&rows, &runtime).unwrap(), expected);
        }
    }
}

#[test]
fn a_missing_code_holds_for_the_librarys_own_rows() {
    let (sandbox, runtime) = (Sandbox::new(), Runtime::default());
    sandbox.write("t.csv", "x,label\n10,a\n-999,a\n16,b\n");
    sandbox.run("train t.csv --missing=-999 -o model");
    let model = Model::load(sandbox.path("model")).unwrap();
    let values = |rows: Examples<'_>| model.decision_values(&rows, &runtime).unwrap();
    let at_the_mean = values(Examples::dense(vec![13.0], 1).unwrap());
    assert_eq!(values(Examples::dense(vec![-999.0], 1).unwrap()), at_the_mean);
    let column = Column::numbers(vec![-999.0]).unwrap();
    assert_eq!(values(Examples::table([("X", column)]).unwrap()), at_the_mean);
}
