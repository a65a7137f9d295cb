use std::fmt::Write;
use std::io::{self, Read};

use mercer_io::libsvm::{FirstIndex, Reader, Rows};
use mercer_io::{Input, Problem, ReadError};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const CLEAN: &str = "1 1:0.5 3:2\n-1\n2 2:-0.001\n";

fn reader(bytes: &[u8]) -> Reader {
    Input::new(io::Cursor::new(bytes.to_vec()), "data").unwrap().libsvm()
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Rows, ReadError> {
    Input::new(io::Cursor::new(bytes.as_ref().to_vec()), "data")?.libsvm().read(None)
}

fn archives(text: &[u8]) -> [Vec<u8>; 4] {
    let encoders: [Box<dyn Read>; 4] = [
        Box::new(flate2::read::GzEncoder::new(text, Default::default())),
        Box::new(bzip2::read::BzEncoder::new(text, Default::default())),
        Box::new(liblzma::read::XzEncoder::new(text, 1)),
        Box::new(zstd::stream::read::Encoder::new(text, 1).unwrap()),
    ];
    encoders.map(|mut encoder| {
        let mut archive = Vec::new();
        encoder.read_to_end(&mut archive).unwrap();
        archive
    })
}

#[test]
fn a_file_as_people_save_it_reads_like_the_clean_one() {
    let marked = format!("\u{feff}{CLEAN}");
    let forms: [Vec<u8>; 9] = [
        CLEAN.into(),
        CLEAN.trim_end().into(),
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replace(' ', "\t").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        b"# caf\xe9\n\n +1 qid:7 3:2.  01:.5 # 9:9\n-1.0 \n \n2e0 2:-1E-3#".into(),
    ];
    for form in forms {
        let rows = read(&form).unwrap();
        assert_eq!(rows.offsets, [0, 2, 2, 3]);
        assert_eq!((rows.columns, rows.width), (vec![0, 2, 1], 3));
        assert_eq!(rows.values, [0.5, 2.0, -0.001]);
        assert_eq!(rows.labels.unwrap(), [1.0, -1.0, 2.0]);
    }
    assert_eq!(read("1").unwrap().width, 0);
    assert_eq!(read("1:2\nqid:1 2:3").unwrap().labels, None);
}

#[test]
fn archives_are_read_whole_or_refused() {
    for archive in archives(CLEAN.as_bytes()) {
        assert_eq!(read(archive.repeat(2)).unwrap(), read(CLEAN.repeat(2)).unwrap());
        for length in 4..archive.len() {
            let error = read(&archive[..length]).unwrap_err();
            assert!(matches!(error.problem, Problem::Archive(..)), "{error}");
        }
    }
}

#[test]
fn index_zero_never_shifts_one_file_against_another() {
    let text = b"1 0:5 2:6\n1\n1 1:7\n1 0:8\n1 2:9";
    let detected = read(text).unwrap();
    assert_eq!((detected.first_index, detected.columns), (FirstIndex::Zero, vec![0, 2, 1, 0, 2]));
    assert_eq!(reader(b"1 1:7").read(Some(FirstIndex::Zero)).unwrap().columns, [1]);

    let mut rows = reader(text).read(Some(FirstIndex::One)).unwrap();
    assert_eq!(rows.index_zero, [(0, 5.0), (3, 8.0)]);
    assert_eq!((&rows.columns[..], rows.width), (&[1, 0, 1][..], 2));
    rows.keep_index_zero(4);
    assert_eq!(rows, read("1 5:5 2:6\n1\n1 1:7\n1 5:8\n1 2:9").unwrap());
}

#[test]
fn bad_input_is_told_by_cause_and_line() {
    for (line, cause) in [
        ("1 2:1 1:1 2:3", "index 2 occurs twice"),
        ("1 2:nan", "\"2:nan\" is NaN"),
        ("1 2:1e999", "too large"),
        ("-inf 2:1", "infinite"),
        ("1 2:0,5", "decimals with a point"),
        ("1,2 2:5", "one label"),
        ("cat 2:5", "label \"cat\" is not a number"),
        ("1 2:", "found \"2:\""),
        ("1 2: 3", "found \"2:\""),
        ("1 2:1e", "found \"2:1e\""),
        ("1 2:3:4", "index:value"),
        ("1 -2:3", "index:value"),
        ("1 :3", "index:value"),
        ("1 2147483648:1", "limit of 2147483647"),
        ("1 18446744073709551617:1", "limit of 2147483647"),
        ("2:1", "no label"),
        ("label,x,y", "CSV"),
        ("1,0.5", "CSV"),
        ("1\t0.5\t2", "CSV"),
        ("PK\x03\x04\n\0\0", "binary"),
    ] {
        let message = read(format!("1 2147483647:1\r\n\n{line}\n")).unwrap_err().to_string();
        assert!(message.starts_with("data, line 3: ") && message.contains(cause), "{message}");
    }
    for empty in ["", "\n", "# nothing\n"] {
        assert_eq!(read(empty).unwrap_err().to_string(), "data: it holds no rows of data");
        assert!(reader(empty.as_bytes()).chunks(FirstIndex::One).next().unwrap().is_err());
    }
    let endless = Input::new(io::repeat(b'1'), "data").unwrap().libsvm().read(None).unwrap_err();
    assert_eq!(endless.to_string(), "data, line 1: the line is longer than the limit of 64 MiB");
}

#[test]
fn lines_are_counted_across_blocks() {
    // Of seven shifts, one puts a block's end inside a CRLF and one starts a block at the fault.
    for shift in 0..7 {
        for count in [37_448, 37_449, 100_000] {
            let text = format!("{}{}1:1\n1 1:1\n", " ".repeat(shift), "1 1:1\r\n".repeat(count));
            let error = read(text).unwrap_err();
            assert!(matches!(error.problem, Problem::MissingLabel), "{error}");
            assert_eq!(error.line, Some(count + 1));
        }
    }
}

#[test]
fn a_large_file_gives_back_every_number_whole_or_in_chunks() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let (mut text, mut offsets, mut columns, mut values) = (String::new(), vec![0], vec![], vec![]);
    for row in 0..20_000 {
        write!(text, "{row}").unwrap();
        // One line is longer than a block.
        for place in 0..if row == 7 { 30_000 } else { rng.random_range(0..20) } {
            let column = place * 5 + rng.random_range(0..5u32);
            let value = f64::from_bits(rng.random_range(0..f64::INFINITY.to_bits()));
            write!(text, " {}:{value:e}", column + 1).unwrap();
            columns.push(column);
            values.push(value);
        }
        offsets.push(values.len());
        text.push_str("\n\n");
    }
    let rows = read(&text).unwrap();
    assert!(rows.offsets == offsets && rows.columns == columns && rows.values == values);
    assert!(rows.lines.iter().copied().eq((1..40_000).step_by(2)));
    assert!(rows.labels.unwrap().into_iter().eq((0..20_000).map(f64::from)));

    let chunks: Vec<Rows> =
        reader(text.as_bytes()).chunks(FirstIndex::One).map(Result::unwrap).collect();
    assert!(chunks.len() > 1);
    assert!(chunks.iter().flat_map(|chunk| &chunk.columns).eq(&columns));
    assert!(chunks.iter().flat_map(|chunk| &chunk.lines).eq(&rows.lines));

    let stopped = reader(text.as_bytes()).read_until(None, || true).unwrap_err();
    assert!(matches!(stopped.problem, Problem::Stopped));
    assert_eq!(read(text + "1 0:1").unwrap().columns[0], columns[0] + 1);
}

#[test]
fn damaged_text_is_refused_or_gives_sound_rows() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let bytes = b"0139:: \n\r.-e#,n\0\xff";
    let mut accepted = 0;
    for _ in 0..10_000 {
        let mut text = CLEAN.as_bytes().to_vec();
        for _ in 0..rng.random_range(1..4) {
            text[rng.random_range(0..CLEAN.len())] = bytes[rng.random_range(0..bytes.len())];
        }
        let Ok(rows) = reader(&text).read(Some(FirstIndex::One)) else { continue };
        accepted += 1;
        assert!(rows.values.iter().all(|value| value.is_finite()));
        assert!(rows.columns.iter().all(|&column| (column as usize) < rows.width));
        assert!(rows.labels.as_ref().is_none_or(|labels| labels.len() == rows.len()));
        for ends in rows.offsets.windows(2) {
            assert!(rows.columns[ends[0]..ends[1]].is_sorted_by(|left, right| left < right));
        }
    }
    assert!(accepted > 100);
}
