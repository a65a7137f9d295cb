//! Files that claim sizes which they do not hold, and other cases that once failed.

use mercer::{Error, Model};
use serde_json::{Value, json};

use crate::answers;
use crate::harness::{model_fixtures, within};
use crate::model_file::File;

fn fixture(name: &str) -> File {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/version-1");
    File::open(&std::fs::read(format!("{directory}/{name}")).unwrap())
}

/// Tells whether the fixture still loads with these values in its header.
fn loads_with(name: &str, changes: &[(&str, Value)]) -> bool {
    let mut file = fixture(name);
    for (place, value) in changes {
        *file.header.pointer_mut(place).unwrap() = value.clone();
    }
    answers::of_file(&file.sealed())
}

#[test]
fn no_claimed_size_is_allocated() {
    let places = [
        "/model/width",
        "/model/support_counts/0",
        "/map/width",
        "/map/columns",
        "/map/degree",
        "/columns/1/width",
        "/columns/2/width",
        "/preparation/plan/vectors/width",
        "/history/rows",
    ];
    within(32, || {
        let seeds = model_fixtures();
        for place in places {
            let files = seeds.iter().map(|bytes| File::open(bytes));
            let files: Vec<_> = files.filter(|file| file.header.pointer(place).is_some()).collect();
            assert!(!files.is_empty(), "{place}");
            for mut file in files {
                for size in [16_000_000, 1 << 31, u32::MAX.into(), 1 << 40, u64::MAX] {
                    *file.header.pointer_mut(place).unwrap() = json!(size);
                    answers::of_file(&file.sealed());
                }
            }
        }
    });
}

#[test]
fn classes_need_a_function_for_each_pair() {
    within(32, || {
        for count in [2000, 50_000] {
            let classes = ("/model/classes", json!(Vec::from_iter(0..count)));
            let counts = ("/model/support_counts", json!(vec![0; count]));
            assert!(!loads_with("landmark.mercer", &[classes.clone(), counts.clone()]));
            let pairs = ("/model/output/kind", json!("one-against-one"));
            assert!(!loads_with("landmark.mercer", &[classes, counts, pairs]));
        }
    });
}

#[test]
fn an_explicit_map_of_one_column_cannot_be_large() {
    let shaped = |width: u32, degree: u32| {
        let kernel = json!(format!("poly(degree={degree}, gamma=1, coef0=0)"));
        let sizes = [("/map/width", width), ("/map/degree", degree), ("/map/columns", 1)];
        let mut changes = sizes.map(|(place, size)| (place, json!(size))).to_vec();
        changes.push(("/map/kernel", kernel));
        loads_with("polynomial.map", &changes)
    };
    within(32, || {
        assert!(shaped(1, 1000) && shaped(3, 0));
        assert!(!shaped(1, 16_000_000) && !shaped(u32::MAX, 0));
    });
}

#[test]
fn values_whose_sum_overflows_give_no_nan() {
    within(32, || {
        let mut file = fixture("svc.mercer");
        file.fill("intercepts", f64::MAX);
        assert!(answers::of_file(&file.sealed()));
        let mut file = fixture("svr.mercer");
        file.fill("coefficients.values", f64::MAX);
        assert!(answers::of_file(&file.sealed()));
    });
}

#[test]
fn weights_that_overflow_are_refused() {
    let text =
        "svm_type nu_svr\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0\nSV\n1e308 1:9\n";
    assert!(matches!(Model::from_libsvm(text), Err(Error::Overflow)));
}

#[test]
fn a_map_without_landmarks_needs_a_kernel_on_numbers() {
    for kernel in ["dtw(gamma=1)", "precomputed", "edit(gamma=1)[name] + linear"] {
        assert!(!loads_with("fourier.map", &[("/map/kernel", json!(kernel))]));
    }
}
