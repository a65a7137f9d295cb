//! Input at the stated limits is read, and input past them is refused in bounded memory.

use std::io::{Read, repeat};

use mercer::{Column, Examples, Kernel, Labels, Learner, Preparation, Runtime, Scaling, Svm};
use mercer_io::{Dialect, Input, Problem};

use crate::harness::{fixtures, within};
use crate::readers::input;

#[test]
fn an_endless_line_is_refused() {
    let endless = |start: &'static str| Input::new(start.as_bytes().chain(repeat(b'1')), "case");
    within(300, || {
        let errors = [
            endless("1 1:1\n1 1:").unwrap().libsvm().read(None).err(),
            endless("a,b\n1,")
                .unwrap()
                .delimited(&Dialect::default())
                .and_then(|all| all.table())
                .err(),
            endless(">a\n").unwrap().fasta().err(),
            endless("svm_type c_svc\nrho ").unwrap().text().err(),
        ];
        for error in errors.map(Option::unwrap) {
            assert!(matches!(error.problem, Problem::LongLine), "{error}");
        }
    });
}

#[test]
fn the_last_feature_index_costs_nothing() {
    within(32, || {
        let read = |text: &str| input(text.as_bytes()).unwrap().libsvm().read(None);
        assert_eq!(read("1 2147483647:1").unwrap().width, 2147483647);
        assert!(matches!(read("1 2147483648:1").unwrap_err().problem, Problem::LargeIndex(_)));
    });
}

#[test]
fn too_many_columns_are_refused() {
    within(300, || {
        for (cell, count) in [("1,", 1 << 20), ("1,", 8 << 20), ("1|", 8 << 20), ("1 ", 1 << 20)] {
            let text = (cell.repeat(count) + "1\n").repeat(2);
            let table = input(text.as_bytes()).unwrap().delimited(&Dialect::default());
            let error = table.and_then(|table| table.table()).err().unwrap();
            assert!(matches!(error.problem, Problem::ManyColumns), "{error}");
        }
    });
}

#[test]
fn too_many_classes_are_refused() {
    within(32, || {
        assert!(Labels::classes(0..2000).is_ok());
        for count in [2001, 100_000] {
            assert!(Labels::classes(0..count).unwrap_err().to_string().contains("2000"));
        }
    });
}

#[test]
fn too_many_categories_are_refused() {
    let prepare = |count: usize| {
        let column = Column::strings((0..count).map(|row| format!("c{row}"))).unwrap();
        let (rows, kernel) = (Examples::table([("c", column)]).unwrap(), "rbf[c]".parse().unwrap());
        Preparation::fit(&rows, &Labels::none(count), &kernel, Scaling::None)
    };
    within(32, || {
        assert!(prepare(10_000).is_ok());
        assert!(prepare(10_001).unwrap_err().to_string().contains("the limit is 10000"));
    });
}

#[test]
fn too_much_text_in_the_categories_is_refused() {
    let prepare = |extra: &str| {
        let column = Column::strings(["a".repeat(4 << 20), "b".repeat(4 << 20) + extra]).unwrap();
        let rows = Examples::table([("c", column)]).unwrap();
        Preparation::fit(&rows, &Labels::none(2), &Kernel::default(), Scaling::None).map(drop)
    };
    within(64, || {
        assert!(prepare("").is_ok());
        assert!(prepare("b").unwrap_err().to_string().contains("exceed 8 MiB"));
    });
}

#[test]
fn a_long_expression_is_refused() {
    within(32, || {
        for part in ["(", "exp(", "-", "linear + ", "2^", "2 * "] {
            let parsed = (part.repeat(200_000) + "linear)").parse::<Kernel>();
            assert!(parsed.unwrap_err().to_string().len() < 1000);
        }
    });
}

#[test]
fn listing_columns_of_very_wide_rows_costs_nothing() {
    let rows = Examples::sparse(vec![0, 1, 2], vec![0, 1 << 30], vec![1.0, 2.0], 1 << 31).unwrap();
    let fit = |kernel: &str| {
        let learner = Learner::from(Svm::classifier(1.0).kernel(kernel.parse().unwrap()));
        let labels = Labels::classes([0, 1]).unwrap();
        learner.fit_prepared(Scaling::Standard, &rows, &labels, &Runtime::default())
    };
    within(32, || {
        let model = fit("rbf[0, 1073741824]").unwrap();
        assert_eq!(model.classify(&rows, &Runtime::default()).unwrap(), [0, 1]);
        assert!(fit("rbf[2147483648]").unwrap_err().to_string().contains("reads column"));
    });
}

#[test]
fn a_parquet_footer_is_not_believed() {
    let bytes = fixtures("../mercer-io/tests/fixtures", "/kinds.parquet").remove(0);
    let length_at = bytes.len() - 8;
    let length = u32::from_le_bytes(*bytes[length_at..].first_chunk().unwrap()) as usize;
    let (pages, footer) = bytes[..length_at].split_at(length_at - length);
    let read = |footer: &[u8], length: usize| {
        let file = [pages, footer, &(length as u32).to_le_bytes(), b"PAR1"].concat();
        input(&file).unwrap().parquet().map(|table| table.rows())
    };
    within(32, || {
        assert!(read(footer, i32::MAX as usize).is_err());
        // Each byte in turn becomes a number near 2³⁰, or the start of a list that long.
        for claim in [&b"\xfe\xff\xff\xff\x07"[..], b"\xfc\xff\xff\xff\xff\x03"] {
            for at in 0..length {
                let changed = [&footer[..at], claim, &footer[at + 1..]].concat();
                assert_eq!(read(&changed, changed.len()).unwrap_or(3), 3);
            }
        }
    });
}
