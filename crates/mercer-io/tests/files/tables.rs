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
            Inferred::Dates => format!("{name}={:?}", table.dates(at)?),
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
        format!("{CLEAN}\nSource: me\n"),
        format!("{CLEAN}Total,2.25,13200.5\n\nCounted in May\r\nby me"),
        format!("{CLEAN}Total (3 rows),2.25,13200.5\nMax,3,12000.5\nPrepared by me,,\n"),
        format!("{CLEAN}Min,-2.25,1200\nAvg,0.75,6600.25\nGrand total,2.25,13200.5\n"),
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
        ("1\t\"a\tb\nc\"\n2\td\n", r#"["a\tb\nc", "d"]"#),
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
            "t, line 4: this row has 1 field separated by commas, but the table has 2",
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

/// Text in which every line is a full row takes a shorter way through the reader.
#[test]
fn a_blank_row_changes_nothing() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let cells = [
        "1",
        "-2.5",
        "1e3",
        "007",
        " 4",
        "",
        "NA",
        "inf",
        "1e",
        "é",
        "5 kg",
        "6,7",
        "8\n9",
        "\"2\"",
        "\"x,\ny\"",
        "\"\"\"\"",
        "5\"",
        "\"3\" ",
    ];
    for _ in 0..2000 {
        let mut cell =
            || cells[random.random_range(0..cells.len()).min(random.random_range(0..cells.len()))];
        let rows: Vec<String> = (0..3).map(|_| [cell(), cell(), cell()].join(",")).collect();
        let text = format!("a,b,c\n{}q,1,2\n{}", "p,1,2\n".repeat(260), rows.join("\n"));
        assert_eq!(read(&text), read(format!("{text}\n,,\n")), "{rows:?}");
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

#[test]
fn a_category_called_average_is_no_footer() {
    for (text, rows) in [
        ("grade,year\ngood,2020\npoor,2021\naverage,2020\n", 3),
        ("grade,size\naverage,1\npoor,3\naverage,2\n", 3),
        ("grade,coat,size\ngood,wool,1\npoor,hair,3\naverage,wool,2\n", 3),
        ("grade,a,b,c\ngood,1,1,1\npoor,3,4,5\naverage,2,9,9\n", 3),
        ("id,text,size\na,b,1\nc,d,2\ne,\"two\nlines\",3\nf,,\n", 4),
    ] {
        let table = read_with(text, &Dialect::default()).unwrap();
        assert_eq!((table.rows(), table.warnings), (rows, vec![]), "{text}");
    }
    let rows: String = (1..=10).map(|at| format!("deer,{at}\n")).collect();
    let stale = read_with(format!("kind,size\n{rows}Total,50\n"), &Dialect::default()).unwrap();
    assert!(stale.rows() == 11 && stale.warnings[0].starts_with("line 12 is called \"Total\""));
}

/// The values are those of Python's `datetime.timestamp`.
#[test]
fn dates_are_seconds_since_1970() {
    for (text, seconds) in [
        ("2024-01-31", "1706659200.0"),
        ("2024/1/31", "1706659200.0"),
        ("31 Jan 2024", "1706659200.0"),
        ("31-JAN-2024 12:30", "1706704200.0"),
        ("\"January 31, 2024\"", "1706659200.0"),
        ("1969-12-31", "-86400.0"),
        ("2024-01-31 12:30", "1706704200.0"),
        ("2024-01-31 12:30 AM", "1706661000.0"),
        ("1/31/2024 12:30:05 PM", "1706704205.0"),
        ("31.01.2024", "1706659200.0"),
        ("20240131T123005", "1706704205.0"),
        ("2024-01-31T12:30:05.5Z", "1706704205.5"),
        ("2024-01-31 12:30:05+01:00", "1706700605.0"),
        ("2024-01-31 12:30:05-03", "1706715005.0"),
        ("2024-01-31 12:30:05 UTC", "1706704205.0"),
    ] {
        assert_eq!(
            read(format!("x,day\n1,{text}\n2,NA\n")),
            format!("x=[1.0, 2.0] day=[{seconds}, NaN]")
        );
    }
    for slip in ["soon", "2024-02-30", "45323", "01/02/24", "01-Feb-24", "2024-01-31 13:04 PM"] {
        let error = read(format!("x,day\n1,2024-01-31\n2,{slip}\n3,2024-01-30\n"));
        assert!(
            error.contains(&format!("line 3: column \"day\" has {slip:?}, where a date")),
            "{error}"
        );
    }
    assert_eq!(read("x,code\n1,1234-56-78\n"), r#"x=[1.0] code=["1234-56-78"]"#);
}

#[test]
fn a_date_above_dates_is_no_header() {
    for [first, second] in [["01/25/2024", "01/26/2024"], ["11:21:23", "12:00:00"]] {
        assert!(read(format!("{first},a\n{second},b\n")).starts_with("column0="), "{first}");
    }
    assert!(read("name,2024-01-01\nAnn,2024-02-01\n").starts_with("name="));
    assert_eq!(
        read("1970-01-02,a\n1970-01-03,b\n"),
        r#"column0=[86400.0, 172800.0] column1=["a", "b"]"#
    );
}

/// A file is read where it lies, with its own line endings, and a stream is decoded first.
#[test]
fn a_file_reads_as_a_stream_of_its_bytes_does() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let parts = [
        "1",
        "1",
        "2.5",
        "a",
        ",",
        ",",
        "\t",
        "\"",
        "\"b\r\nc\"",
        "\r\n",
        "\r\n",
        "\r\n",
        "\n",
        " ",
        "#",
    ];
    let starts =
        ["", "\u{feff}", "x,y\r\n", "\r\nA title\r\n\r\nx,y,z\r\n1,2,3\r\n", "sep=,\r\n", "\r"];
    let (directory, mut tables) = (tempfile::tempdir().unwrap(), 0);
    let path = directory.path().join("t");
    for _ in 0..5000 {
        let mut text = starts[random.random_range(0..starts.len())].to_owned();
        (0..random.random_range(0..16))
            .for_each(|_| text += parts[random.random_range(0..parts.len())]);
        std::fs::write(&path, &text).unwrap();
        let outcome = |input: Input| {
            let whole = |table: Table| {
                Ok(format!(
                    "{:?} {:?} {}",
                    table.notes.clone(),
                    table.lines().to_vec(),
                    describe(table)?
                ))
            };
            let delimited =
                input.delimited(&Dialect::default()).map_err(|error| error.to_string())?;
            let both = [delimited.series(true), delimited.table()];
            Ok::<_, String>(
                both.map(|table| table.and_then(whole).map_err(|error| error.to_string())),
            )
        };
        let expected = outcome(input(&text, path.to_str().unwrap()));
        assert_eq!(outcome(Input::open(&path).unwrap()), expected, "{text:?}");
        tables += usize::from(matches!(expected, Ok([_, Ok(_)])));
    }
    assert!(tables > 1000);
}

/// Quotes are checked a block at a time, and these lie in later blocks.
#[test]
fn quotes_far_down_a_file_are_found() {
    let start = format!("x,y\n{}", "1,\"a\"\n".repeat(100_000));
    let table = read_with(format!("{start}2, \"b,c\"\n3,\"d\ne\"\n"), &Dialect::default()).unwrap();
    assert_eq!(Vec::from_iter(table.strings(1).unwrap().iter().skip(99_999)), ["a", "b,c", "d\ne"]);
    assert!(read(format!("{start}2,\"b\n")).starts_with("t, line 100002: a quote opens here"));
}

#[test]
fn a_summary_among_the_last_rows_is_left_out_or_warned_of() {
    let rows: String = (1..=10).map(|at| format!("deer,{at},{}\n", 2 * at)).collect();
    for (text, count, warning) in [
        (format!("{rows}Total,55,110\n"), 10, "line 11 holds totals"),
        (format!("k,a,b\n{rows},55,110\nSD,3,6\n"), 10, "line 12 holds totals"),
        (format!("k,a,b\n{rows}Total,55,110\nelk,1,2\n"), 12, "line 12 is called \"Total\""),
        (format!("k,a,b\n{rows}Summe,55,110\nelk,1,2\n"), 12, "line 12 has the sums"),
        (format!("k,a,b\n{rows}Median,5,11\n"), 11, "line 12 is called \"Median\""),
        ("k,a,b\np,1,2\nq,3,4\nTotal,9,9\n".into(), 3, "line 4 is called \"Total\""),
    ] {
        let table = read_with(&text, &Dialect::default()).unwrap();
        assert!(table.rows() == count && table.warnings[0].starts_with(warning), "{text}");
    }
}

#[test]
fn quantities_with_marks_are_refused_and_codes_are_not() {
    let column = |pattern: &str| {
        let rows: String =
            (10..40).map(|at| pattern.replace('N', &at.to_string()) + ",1\n").collect();
        read(format!("x,y\nunknown,1\n{rows}"))
    };
    for pattern in ["N mm", "USD N.9", "N.11K", "<N", "'N.78", "=\"N.5\"", "N.5,1\n<N"] {
        assert!(column(pattern).contains("a number with a unit"), "{pattern}");
    }
    for pattern in ["CN", "Room N", "EN.9", "N-N", "NA,1\nNB,1\nNC", "1.2.N"] {
        assert!(column(pattern).starts_with("x=[\"unknown\""), "{pattern}");
    }
}
