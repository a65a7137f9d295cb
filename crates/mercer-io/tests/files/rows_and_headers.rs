//! No row is lost, and no header is taken for one.

use std::io::Cursor;

use mercer_io::{Dialect, Input, ReadError, Table};

fn read_with(text: &str, dialect: &Dialect) -> Result<Table, ReadError> {
    Input::new(Cursor::new(text.to_owned()), "t.csv")?.delimited(dialect)?.table()
}

fn read(text: &str) -> Table {
    read_with(text, &Dialect::default()).unwrap()
}

fn read_every_row(text: &str) -> Table {
    read_with(text, &Dialect { keeps_every_row: true, ..Dialect::default() }).unwrap()
}

fn column(table: &Table, at: usize) -> String {
    format!("{:?}", table.numbers(at).unwrap())
}

#[test]
fn a_footer_must_add_up_as_its_name_says() {
    let people = "name,age,kg\nAnn,20,50\nBob,40,70\n";
    for (rest, rows) in [
        ("Max,30,60\n", 3),
        ("Max,40,70\n", 3),
        ("Min,60,120\n", 3),
        ("average,30,60\n", 3),
        ("Cy,30,60\nCount,30,60\n", 4),
        ("Cy,30,60\nAverage,90,180\n", 4),
        ("Max,30,60\nTotal,90,180\n", 3),
        ("Cy,30,60\nMax,30,60\nAverage,30,60\n", 4),
        ("Cy,30,60\nMax,40,70\nAverage,30,60\n", 3),
    ] {
        let text = format!("{people}{rest}");
        let (table, all) = (read(&text), text.lines().count() - 1);
        assert_eq!((table.rows(), read_every_row(&text).rows()), (rows, all), "{rest}");
        let overrulings = table.warnings.iter().filter(|warning| warning.contains("--all-rows"));
        assert_eq!(overrulings.count(), all - rows, "{rest}");
    }
}

#[test]
fn a_missing_value_alone_on_its_line_is_a_row() {
    for (text, expected) in [
        ("x\n1.0\n\"\"\n19.0\n", "[1.0, NaN, 19.0]"),
        ("x\r\n1.0\r\n\r\n19.0\r\n\r\n", "[1.0, NaN, 19.0]"),
        ("x\n\n1.0\n \n\n2\n\"\"", "[NaN, 1.0, NaN, NaN, 2.0, NaN]"),
        ("\"\"\n1.0\n19.0\n", "[NaN, 1.0, 19.0]"),
    ] {
        assert_eq!(column(&read(text), 0), expected, "{text:?}");
        assert_eq!(column(&read_every_row(text), 0), expected, "{text:?}");
    }
}

/// The file is many pieces long, and their ends fall among the blank lines.
#[test]
fn blank_lines_of_a_long_column_keep_their_places() {
    let table = read(&format!("x\n{}1\n", "1\n\n\n".repeat(200_000)));
    assert!(table.lines().iter().copied().eq(2..600_003));
    let numbers = table.numbers(0).unwrap();
    assert!(numbers.iter().enumerate().all(|(row, number)| number.is_nan() == (row % 3 != 0)));
}

#[test]
fn blank_fields_are_a_row_to_predict_and_otherwise_warned_of() {
    let text = "x,y\n1,2\n,\n\n3,4\n,\n";
    assert_eq!(column(&read_every_row(text), 1), "[2.0, NaN, 4.0, NaN]");
    let table = read(text);
    assert_eq!(column(&table, 1), "[2.0, 4.0]");
    assert!(table.warnings[0].starts_with("line 3 and 1 more are blank"));
    assert_eq!(read_every_row("Ann Lee,,\nBob,1,2\nCy,3,5\n").rows(), 3);
}

#[test]
fn unusual_headers_are_found() {
    let mail = "junk,win a prize\nfine,see you soon\njunk,claim it now\nfine,on my way\n";
    for (header, rows) in [
        ("junk,body", mail),
        ("0,1", mail),
        ("0,1,2", "5,3,cat\n4,1,dog\n"),
        ("0,1,label", "5,3,cat\n4,1,dog\n"),
        ("0,1,2", "5,3,NA\n4,1,dog\n"),
        ("0,1,2,kind", "5,red,3,cat\n4,blue,1,dog\n"),
        (",0,1,2", "7,5,red,3\n2,4,blue,1\n"),
        (",0,1", "0,cat,red\n1,dog,blue\n"),
        (",0,label", "0,5,cat\n1,4,dog\n"),
        ("name,2019,2020", "Ann,3,5\nBob,4,1\n"),
        ("c1,c2,,", "ham,hi there,,\nspam,win,now,free\nham,ok,,\nham,so,so,\nspam,go,,\n"),
    ] {
        let table = read(&format!("{header}\n{rows}"));
        assert_eq!((table.has_header(), table.rows()), (true, rows.lines().count()), "{header}");
    }
    assert!(!read(mail).has_header());
}

#[test]
fn unclear_headers_name_the_flag() {
    let mail = "junk,win a prize\nfine,see you soon\njunk,claim it now\n";
    for text in ["0,1,2,3\n5,3,1,0\n4,9,2,1\n", &format!("junk,words\n{mail}")] {
        let error = read_with(text, &Dialect::default()).err().unwrap().to_string();
        assert!(error.contains("line 1") && error.contains("--has-header"), "{error}");
    }
    for text in ["0,1\n5,3\n4,9\n", "2019,2020\n5,3\n4,9\n"] {
        assert!(read(text).warnings[0].contains("--has-header"), "{text}");
    }
    let expected_names = ["0", "1", "2"].map(String::from).into();
    let trained = Dialect { expected_names, keeps_every_row: true, ..Dialect::default() };
    assert_eq!(read_with("0,1,2\n5,3,1\n", &trained).unwrap().rows(), 1);
}

#[test]
fn columns_past_the_last_name_are_strays_unless_they_are_filled() {
    let table = read("c1,c2,,\nham,hi there,,\nspam,win,now,free\nham,ok,,\nham,so,so,\n");
    assert_eq!([0, 1, 2, 3].map(|at| table.is_stray(at)), [false, false, true, true]);
    assert!(table.warnings[0].starts_with("line 3 has a value past"));
    assert!(!read("x,y,\n1,2,a\n3,4,b\n").is_stray(2));
}
