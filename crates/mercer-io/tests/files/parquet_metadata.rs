//! What Parquet's writers say about their columns. `fixtures/write.py` wrote the files.
#![cfg(feature = "parquet")]

use std::io::Cursor;
use std::path::Path;

use mercer_io::{Inferred, Input, ReadError, Table};

fn bytes(writer: &str) -> Vec<u8> {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    std::fs::read(fixtures.join(format!("{writer}.parquet"))).unwrap()
}

fn read(bytes: Vec<u8>) -> Result<Table, ReadError> {
    Input::new(Cursor::new(bytes), "t")?.parquet()
}

fn place(table: &Table, name: &str) -> usize {
    table.names().iter().position(|known| known == name).unwrap()
}

#[test]
fn durations_and_times_are_seconds_in_any_unit() {
    let [arrow, polars] = ["arrow", "polars"].map(|writer| read(bytes(writer)).unwrap());
    let first = |table: &Table, name| table.numbers(place(table, name)).unwrap()[0];
    assert_eq!(["s", "ms", "us", "ns"].map(|name| first(&arrow, name)), [90.0; 4]);
    assert_eq!(["pair.count", "pair.wait"].map(|name| first(&arrow, name)), [7.0, 1.5]);
    assert_eq!(arrow.series(place(&arrow, "laps")).unwrap(), [&[0.5, 1.5][..]]);
    assert_eq!(arrow.dates(place(&arrow, "legacy")).unwrap(), [86_401.5]);
    assert_eq!([first(&arrow, "clock"), first(&polars, "clock")], [3661.0; 2]);
    assert_eq!(first(&polars, "wait"), 90.0);
    assert_eq!(first(&arrow, "half"), -1.5);
    assert!((first(&arrow, "wide") / -1e45 - 1.0).abs() < 1e-15);
}

#[test]
fn a_frame_has_its_index_and_its_categories() {
    let [pandas, dask] = ["pandas", "dask"].map(|writer| read(bytes(writer)).unwrap());
    assert_eq!(pandas.names(), ["zone", "size", "key"]);
    assert_eq!([0, 1, 2].map(|column| pandas.is_index(column)), [false, false, true]);
    assert_eq!([0, 1].map(|column| dask.is_index(column)), [false, true]);
    assert_eq!(pandas.infer(0).unwrap(), Inferred::Text);
    assert_eq!(Vec::from_iter(pandas.categories(0).unwrap().iter()), ["10", "20"]);
}

#[test]
fn a_damaged_arrow_schema_is_refused_and_never_panics() {
    let whole = bytes("polars");
    let start = whole.windows(5).position(|part| part == b"/////").unwrap();
    let is_base64 = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    let mut refusals = 0;
    for at in start..start + whole[start..].iter().take_while(is_base64).count() {
        let mut damaged = whole.clone();
        damaged[at] = b'z';
        if let Err(error) = read(damaged) {
            assert!(error.to_string().to_lowercase().contains("arrow"), "{error}");
            refusals += 1;
        }
    }
    assert!(refusals > 10);
}
