//! Delimited text as people save it.

use std::io::{Cursor, Write};

use mercer_io::{Decimal, Delimiter, Dialect, Encoding, Format, Inferred, Input, ReadError, Table};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const CLEAN: &str = "kind,size,mass\nred deer,1.5,1200\nelk,-2.25,NA\nelk,3,12000.5\n";

fn input(bytes: impl AsRef<[u8]>, name: &str) -> Input {
    Input::new(Cursor::new(bytes.as_ref().to_vec()), name).unwrap()
}

fn read_with(bytes: impl AsRef<[u8]>, dialect: &Dialect) -> Result<Table, ReadError> {
    input(bytes, "t").delimited(dialect)?.table()
}

/// Each column as `name=values`.
fn describe(table: Table) -> Result<String, ReadError> {
    let column = |(at, name): (usize, &String)| {
        Ok(match table.infer(at)? {
            Inferred::Numbers(values) | Inferred::Booleans(values) => format!("{name}={values:?}"),
            Inferred::Text => format!("{name}={:?}", Vec::from_iter(table.strings(at)?.iter())),
            Inferred::Series => format!("{name}={:?}", table.series(at)?),
        })
    };
    Ok(table.names().iter().enumerate().map(column).collect::<Result<Vec<_>, _>>()?.join(" "))
}

fn read(bytes: impl AsRef<[u8]>) -> String {
    read_with(bytes, &Dialect::default())
        .and_then(describe)
        .unwrap_or_else(|error| error.to_string())
}

#[test]
fn a_file_as_people_save_it_is_the_clean_one() {
    let expected =
        r#"kind=["red deer", "elk", "elk"] size=[1.5, -2.25, 3.0] mass=[1200.0, NaN, 12000.5]"#;
    let semicolons = CLEAN.replace(',', ";");
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        CLEAN.into(),
        CLEAN.trim_end().into(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', "\", \"").replace('\n', "\"\n\"").replacen("kind", "\"kind", 1) + "\"",
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n , ,\n"),
        CLEAN.replace("NA", "?").replace('-', "−"),
        CLEAN.replace("1200,", "1.2e3,").replace("12000.5", "\"12,000.5\""),
        format!("Deer report\n\n{CLEAN}"),
        format!("Deer report,,\n,,\n{CLEAN}"),
        format!("\"Deer\" report, 2020\n# by me\n{CLEAN}"),
        format!("{CLEAN}Total,2.25,13200.5\n"),
        format!("{CLEAN}Average,0.75,\n"),
        format!("{CLEAN}Source: the wardens,,\n"),
        format!("{CLEAN},,\nCounted in May,,\nSome are estimates,,\n"),
        format!("```csv\n{CLEAN}```\n"),
        CLEAN.replace("deer", "deer\0\0"),
        format!("sep=;\n{semicolons}"),
        semicolons.replace('.', ","),
        semicolons.replace('.', ",").replace("1200\n", "1.200\n").replace("12000", "12\u{a0}000"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([gzip.finish().unwrap(), utf16]) {
        assert_eq!(read(&bytes), expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn headers_are_told_from_data() {
    for (text, expected) in [
        ("1,2\n3,4\n", "column0=[1.0, 3.0] column1=[2.0, 4.0]"),
        ("1,5;2\n3;4,5\n", "column0=[1.5, 3.0] column1=[2.0, 4.5]"),
        ("1  2\n 3 4\n", "column0=[1.0, 3.0] column1=[2.0, 4.0]"),
        ("a,1\nb,2\n", r#"column0=["a", "b"] column1=[1.0, 2.0]"#),
        (",x,x\n0,1,TRUE\n1,2,false\n", "column0=[0.0, 1.0] x=[1.0, 2.0] x.1=[1.0, 0.0]"),
        ("x,y\nr1,1,2\nr2,3,4\n", r#"column0=["r1", "r2"] x=[1.0, 3.0] y=[2.0, 4.0]"#),
        ("0,1,2\n0.5,1,1\n", "0=[0.5] 1=[1.0] 2=[1.0]"),
        ("x,y\nu,v\n", r#"x=["u"] y=["v"]"#),
        ("# x,y\n1,2\n", "x=[1.0] y=[2.0]"),
        ("a\tACGT\nb\t\n", r#"column0=["a", "b"] column1=["ACGT", ""]"#),
        ("label\tdna\na\t ACGT \n", r#"label=["a"] dna=["ACGT"]"#),
    ] {
        assert_eq!(read(text), expected, "{text}");
    }
}

#[test]
fn quotes_in_a_tab_file_count_only_if_all_are_well_formed() {
    for (text, expected) in [
        ("1\t\"a \"\"b\"\"\"\n2\t\"c\nd\"\n", r#"["a \"b\"", "c\nd"]"#),
        ("1\t\"a b\n2\tc d\"\n", r#"["\"a b", "c d\""]"#),
        ("1\t\"a b\"\n2\t5\" nail \n", r#"["\"a b\"", "5\" nail "]"#),
    ] {
        assert_eq!(read(text), format!("column0=[1.0, 2.0] column1={expected}"));
    }
}

#[test]
fn faults_name_their_line_and_remedy() {
    for (text, expected) in [
        ("", "t: it holds no rows"),
        ("x,y,z\n", "t: it holds no rows"),
        (
            "x,y\n1,2\n\n3\n4,5\n",
            "t, line 4: this row has 1 fields separated by commas, but the table has 2",
        ),
        ("x,y\r\n1,2\r\n3,4,\r\n4,5\r\n", "t, line 3: this row has 3 fields"),
        ("x,y\n1,a\n2,\"b\n3,c\n", "t, line 3: a quote opens here and is never closed"),
        ("x,y\n1,\"a\n2,\"b\n3,c\n", "t, line 2: a quote opens here, and text follows"),
        ("x,y\n1,\"a\nb\"\n2,c\nca. 3,d\n", "t, line 5: column \"x\" has \"ca. 3\", among numbers"),
        ("x,y\n1,2\ninf,3\n", "line 3: column \"x\" has \"inf\", which is infinite"),
        ("x;y\n1;2\n1,234;3\n", "line 3: column \"x\" has \"1,234\", whose mark may stand"),
        ("x;y\n1.234;3\n", "give --decimal"),
        ("x;y\n1,5;2\n2,5;3.5\n", "line 3: column \"y\" has \"3.5\", whose decimal mark"),
        ("x,y\n12%,1\n7%,2\n", "line 2: column \"x\" has \"12%\", a number with"),
        (
            "l\tGLFDIVKKVVGALGSLGLFDIVKKVV\n1\tKK\n0\tAA\n",
            "line 1: column \"column0\" has \"l\", among",
        ),
        ("7,3,x\n1,2,3\n4,5,6\n", "line 1: this row has \"x\" above numbers"),
    ] {
        assert!(read(text).contains(expected), "{text:?}: {}", read(text));
    }
}

#[test]
fn flags_settle_what_is_unclear() {
    let with = |text: &str, set: &dyn Fn(&mut Dialect)| {
        let mut dialect = Dialect::default();
        set(&mut dialect);
        describe(read_with(text, &dialect).unwrap()).unwrap()
    };
    let unclear = "x;y\n1,234;1\n";
    assert_eq!(with(unclear, &|it| it.decimal = Some(Decimal::Comma)), "x=[1.234] y=[1.0]");
    assert_eq!(with(unclear, &|it| it.decimal = Some(Decimal::Point)), "x=[1234.0] y=[1.0]");
    assert_eq!(with("7\n8\n", &|it| it.has_header = Some(true)), "7=[8.0]");
    assert_eq!(with("a,b\nx,y\n1,2\n", &|it| it.skip = 1), "x=[1.0] y=[2.0]");
    assert_eq!(
        with("a,1\nb,2\n", &|it| it.expected_names = vec!["A".into()]),
        r#"a=["b"] 1=[2.0]"#
    );
    assert_eq!(with("a, b\nc, d\n", &|it| it.may_be_strings = true), r#"column0=["a, b", "c, d"]"#);
    assert_eq!(with("x\n1,5\n", &|it| it.delimiter = Some(Delimiter::Tab)), "x=[1.5]");
    let missing = |it: &mut Dialect| it.markers.missing = vec!["-999".into(), "-".into()];
    assert_eq!(with("x\n-999.0\n-\n1\n", &missing), "x=[NaN, NaN, 1.0]");

    let legacy = b"x,y\n1,a\n2,caf\xe9\n";
    assert!(read(legacy).starts_with("t, line 3: the text is not UTF-8"));
    let decoded = input(legacy, "t").encoding(Encoding::for_label(b"latin1"));
    let table = decoded.delimited(&Dialect::default()).unwrap().table().unwrap();
    assert_eq!(table.strings(1).unwrap().get(1), "café");
}

#[test]
fn codes_are_text_but_measurements_with_units_are_not() {
    let ticket = |row| if row % 4 == 0 { format!("PC {row}x\n") } else { format!("{row}\n") };
    let text: String = (1..100).map(ticket).collect();
    let table = read_with(format!("ticket\n{text}"), &Dialect::default()).unwrap();
    assert_eq!(table.infer(0).unwrap(), Inferred::Text);
    let lengths: String = (1..20).map(|row| format!("{row}.5 mm,1\n")).collect();
    assert!(read(format!("x,y\n{lengths}")).contains("\"1.5 mm\", a number with a unit"));
}

/// The first rows suggest plain numbers, and a late one shows otherwise.
#[test]
fn the_whole_file_decides_how_a_column_is_read() {
    let table = |last: &str| {
        read_with(format!("a\tb\tc\n{}{last}\n", "x\t1.500\t2\n".repeat(400)), &Dialect::default())
            .unwrap()
    };
    let ends = |table: &Table, column| table.numbers(column).map(|all| [all[0], all[400]]).unwrap();
    assert_eq!(ends(&table("x\t1,234.5\t3"), 1), [1.5, 1234.5]);
    let commas = table("x\t2.000\t3,5");
    assert_eq!([ends(&commas, 1), ends(&commas, 2)], [[1500.0, 2000.0], [2.0, 3.5]]);
    assert!(table("x\toops\t3").infer(1).unwrap_err().to_string().starts_with("t, line 402"));
    assert!(table("x\t1\t03").has_codes(2));

    let plain = table("x\t7\t3");
    assert_eq!(plain.take_numbers(1).unwrap()[400], 7.0);
    assert_eq!((ends(&plain, 1), plain.strings(1).unwrap().get(0)), ([1.5, 7.0], "1.500"));
}

#[test]
fn series_may_differ_in_length() {
    let series = |text: &str, is_labelled| {
        let table = input(text, "t").delimited(&Dialect::default()).unwrap().series(is_labelled);
        table.and_then(describe).unwrap_or_else(|error| error.to_string())
    };
    let text = "1\t0.5\t2\t3\n2\n1\t4\t\t\n";
    assert_eq!(series(text, true), "column0=[1.0, 2.0, 1.0] column1=[[0.5, 2.0, 3.0], [], [4.0]]");
    assert_eq!(series(text, false), "column0=[[1.0, 0.5, 2.0, 3.0], [2.0], [1.0, 4.0]]");
    assert!(
        series("a\t1\t2\nb\t1\tNaN\t3\n", true)
            .starts_with("t, line 2: value 2 of the series is \"NaN\"")
    );
}

#[test]
fn content_tells_the_format() {
    for (text, name, expected) in [
        ("# note\n+1\n-1 3:0.5\n", "t", Format::Libsvm),
        ("1 qid:3 1:2\n", "t.txt", Format::Libsvm),
        ("1 1:2 2:3\n", "t.csv", Format::Libsvm),
        ("1\t12:30\n", "t.TSV.gz", Format::Delimited),
        ("2020-01-01 12:30,5\n", "t", Format::Delimited),
        ("1\t0.5\t2\n", "t", Format::Delimited),
        (">a\nACGT\n", "t", Format::Fasta),
        (">50K,1\n", "t.csv", Format::Delimited),
    ] {
        assert_eq!(input(text, name).format().unwrap(), expected, "{text}");
    }
    assert!(input(b"PK\x03\x04", "t").format().unwrap_err().to_string().contains("Excel"));
}

/// The file is many pieces long, and their ends fall inside quoted fields.
#[test]
fn random_text_comes_back_with_its_lines() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let (mut text, mut expected, mut line) = (String::from("number,text\n"), Vec::new(), 2);
    for _ in 0..40_000 {
        let letter = |_| ['a', 'é', '"', ',', '\n', ';', ' '][random.random_range(0..7)];
        let cell = format!("<{}>", (0..12).map(letter).collect::<String>());
        let number: f64 = random.random();
        text += &format!("{number},\"{}\"\n", cell.replace('"', "\"\""));
        let breaks = cell.matches('\n').count();
        expected.push((number, cell, line));
        line += 1 + breaks;
    }
    let table = read_with(text, &Dialect::default()).unwrap();
    let (numbers, strings) = (table.numbers(0).unwrap(), table.strings(1).unwrap());
    let found =
        (0..table.rows()).map(|row| (numbers[row], strings.get(row).into(), table.lines()[row]));
    assert!(found.eq(expected));
}

/// Text with no quotes takes a shorter way through the reader.
#[test]
fn quoting_a_field_changes_nothing() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let cells =
        ["1", "-2.5", "1e3", "007", " 4", "", "NA", "inf", "1e", "é", "5 kg", "6,7", "8\n9"];
    for _ in 0..2000 {
        let mut cell =
            || cells[random.random_range(0..cells.len()).min(random.random_range(0..cells.len()))];
        let rows: Vec<String> = (0..3).map(|_| [cell(), cell(), cell()].join(",")).collect();
        let text = format!("a,b,c\n{}q,1,2\n{}", "p,1,2\n".repeat(260), rows.join("\n"));
        assert_eq!(read(&text), read(text.replace('q', "\"q\"")), "{rows:?}");
    }
}

#[test]
fn random_bytes_never_panic_or_invent_rows() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let parts =
        ["1", "a", ",", ";", "\t", "\"", "\n", "\n", " ", "\r", "#", ".", "é", "\u{feff}", "total"];
    for _ in 0..20_000 {
        let length = random.random_range(0..24);
        let text: String =
            (0..length).map(|_| parts[random.random_range(0..parts.len())]).collect();
        let dialect = Dialect { may_be_strings: random.random(), ..Default::default() };
        let Ok(delimited) = input(&text, "t").delimited(&dialect) else { continue };
        for table in [delimited.series(true), delimited.table()].into_iter().flatten() {
            assert!(table.rows() <= text.split(['\n', '\r']).count(), "{text:?}");
            assert!(table.lines().is_sorted_by(|a, b| a < b), "{text:?}");
            let _ = describe(table);
        }
    }
}

#[test]
fn sums_with_no_name_are_left_out_and_a_large_last_row_is_not() {
    let rows: String = (1..=10).map(|at| format!("deer,{at},{}\n", 2 * at)).collect();
    let count = |last: &str| {
        read_with(format!("kind,size,mass\n{rows}{last}\n"), &Dialect::default()).unwrap().rows()
    };
    assert_eq!([count(",55,110"), count("Summe,55,110")], [10, 10]);
    assert_eq!([count("deer,55,3"), count("deer,,")], [11, 11]);
}
