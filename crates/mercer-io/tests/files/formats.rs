//! npy, Parquet and FASTA. `fixtures/write.py` wrote the binary files.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use mercer_io::{Floats, Format, Input, Problem, fasta};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn stream(bytes: impl Into<Vec<u8>>) -> Input {
    Input::new(Cursor::new(bytes.into()), "t").unwrap()
}

#[test]
fn npy_of_any_type_and_order_is_read_by_rows() {
    let double = Floats::Double(&[1.0, -2.0, 3.0, 4.0, 5.0, -6.0]);
    for (name, expected) in [
        ("f8.npy", double),
        ("f4.npy", Floats::Single(&[1.0, -2.0, 3.0, 4.0, 5.0, -6.0])),
        ("f8-fortran.npy", double),
        ("i2.npy", double),
        ("f2.npy", double),
        ("stored.npz", double),
        ("deflated.npz", double),
        ("bool.npy", Floats::Double(&[1.0, 0.0, 1.0, 1.0, 1.0, 0.0])),
    ] {
        let packed = zstd::encode_all(&*std::fs::read(fixture(name)).unwrap(), 0).unwrap();
        for input in [Input::open(&fixture(name)).unwrap(), stream(packed)] {
            assert_eq!(input.format().unwrap(), Format::Npy);
            let array = input.npy().unwrap();
            assert_eq!(
                (array.rows(), array.width(), array.floats()),
                (2, 3, Some(expected)),
                "{name}"
            );
        }
    }
    let table = Input::open(&fixture("text.npy")).unwrap().npy().unwrap().table().unwrap();
    assert_eq!(Vec::from_iter(table.strings(0).unwrap().iter()), ["été", "b"]);
}

#[test]
fn a_damaged_npy_file_is_refused() {
    let bytes = std::fs::read(fixture("f8.npy")).unwrap();
    assert!((0..bytes.len()).all(|length| stream(&bytes[..length]).npy().is_err()));
    for (old, new, expected) in [
        ("(2, 3), }           ", "(99999999999999, 3)}", "cut short"),
        ("(2, 3), }", "(1,1,2,3)", "4 dimensions"),
        ("'<f8'", "'|O' ", "its dtype is |O"),
    ] {
        let header = str::from_utf8(&bytes[10..128]).unwrap().replace(old, new);
        let error =
            stream([&bytes[..10], header.as_bytes(), &bytes[128..]].concat()).npy().err().unwrap();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_columns_keep_their_types() {
    let bytes = std::fs::read(fixture("kinds.parquet")).unwrap();
    assert_eq!(stream(&*bytes).format().unwrap(), Format::Parquet);
    let table = Input::open(&fixture("kinds.parquet")).unwrap().parquet().unwrap();
    let inferred = |column| format!("{} {:?}", table.names()[column], table.infer(column).unwrap());
    let expected = [
        "size Numbers([1.5, NaN, -2.0])",
        "count Numbers([1.0, 2.0, 4000000000.0])",
        "price Numbers([1.25, -0.5, NaN])",
        "day Dates",
        "time Dates",
        "flag Booleans([1.0, 0.0, NaN])",
        "code Text",
    ];
    assert_eq!(Vec::from_iter((0..7).map(inferred)), expected);
    assert_eq!(Vec::from_iter(table.strings(6).unwrap().iter()), ["007", "", "12"]);
    let dates = [3, 4].map(|column| table.dates(column).unwrap());
    assert_eq!(format!("{dates:?}"), "[[86400.0, NaN, NaN], [1.5, 0.0, 0.0]]");
    let spelled = [3, 4].map(|column| table.strings(column).unwrap().get(0).to_owned());
    assert_eq!(spelled, ["1970-01-02", "1970-01-01 00:00:01.500"]);
    assert_eq!(table.strings(7).unwrap().get(0), "9007199254740993");
    assert_eq!(table.series(8).unwrap(), [&[1.0, 2.0][..], &[], &[3.0]]);
    assert_eq!(table.series(9).unwrap(), [&[1.0][..], &[2.0], &[]]);
    assert_eq!(table.arrays(10).unwrap()[0], (vec![1.0].into(), 1, false));
    assert!(stream(&bytes[..bytes.len() / 2]).parquet().is_err());
}

#[cfg(feature = "parquet")]
#[test]
fn the_rows_that_a_parquet_file_claims_are_checked() {
    let bytes = std::fs::read(fixture("kinds.parquet")).unwrap();
    let length_at = bytes.len() - 8;
    let length = u32::from_le_bytes(*bytes[length_at..].first_chunk().unwrap()) as usize;
    let (pages, footer) = bytes[..length_at].split_at(length_at - length);
    // In Thrift, twice the count of rows comes before the list of the two row groups.
    let at = footer.windows(4).position(|part| part == [0x16, 6, 0x19, 0x2c]).unwrap() + 1;
    for (claim, expected) in [
        (&[4][..], "more rows than it says"),
        (&[8], "differ in length"),
        (&[0x80, 0x80, 0x80, 0x80, 8], "1073741824 rows, which is past the limit"),
    ] {
        let footer = [&footer[..at], claim, &footer[at + 1..]].concat();
        let file = [pages, &footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat();
        let error = stream(file).parquet().err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_small_archive_cannot_expand_without_bound() {
    let lines = format!("{}\n", "#".repeat((1 << 16) - 1)).repeat(16);
    let mebibyte = zstd::encode_all(lines.as_bytes(), 0).unwrap();
    let problem = |count| stream(mebibyte.repeat(count)).libsvm().read(None).unwrap_err().problem;
    assert!(matches!(problem(256), Problem::Empty));
    assert!(matches!(problem(257), Problem::Expansion));
    let huge = stream(mebibyte.repeat(1 << 16)).delimited(&Default::default());
    assert!(huge.err().unwrap().to_string().contains("decompress it first"));
}

#[test]
fn fasta_sequences_run_over_lines() {
    let table = stream(">a x\r\nAC GT\r\n\r\nTT\r\n>b y\r\n>c x\r\nG").fasta().unwrap();
    assert_eq!(Vec::from_iter(table.strings(fasta::SEQUENCE).unwrap().iter()), ["ACGTTT", "", "G"]);
    assert_eq!(table.lines(), [1, 5, 6]);
    let error = stream(">a\nAC>b\n").fasta().err().unwrap();
    assert!(error.to_string().starts_with("t, line 2: expected a FASTA record"));
}

#[test]
fn fasta_headers_give_labels() {
    for headers in [
        ["a label=x more", "b|label=y", "c label=x", "d label=y"],
        ["a x", "b y", "c x", "d y"],
        ["a|1|x", "b|y", "c | x", "d|y"],
        ["x", "y", "x", "y"],
    ] {
        assert_eq!(fasta::labels(&headers).unwrap().0, ["x", "y", "x", "y"]);
    }
    assert_eq!(fasta::labels(&["a", "b some protein"]), None);
}

#[cfg(feature = "parquet")]
#[test]
fn a_directory_from_spark_has_vectors_and_times() {
    let input = Input::open(&fixture("spark")).unwrap();
    assert_eq!(input.format().unwrap(), Format::Parquet);
    let table = input.parquet().unwrap();
    assert_eq!(table.names(), ["features", "time", "zone", "label"]);
    let vectors = [[1.0, 2.0, 3.0], [0.0, 0.0, 7.0], [0.0; 3], [0.5, 0.0, -1.0]];
    assert_eq!(table.series(0).unwrap().concat(), vectors.concat());
    assert_eq!(table.dates(1).unwrap()[..2], [1_706_704_205.5, -1.0]);
}
