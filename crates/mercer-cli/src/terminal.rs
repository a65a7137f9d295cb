//! What is printed for people to read. Whatever a terminal would obey is spelt out here.

use std::fmt::Display;
use std::io::{self, Write};

use mercer_report::{escaped, is_unprintable, printable};

/// Prints one line. Unlike `eprintln!`, this does not panic when nobody is listening.
pub fn to_stderr(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&line.to_string()));
}

/// Rows of data as a terminal may be shown them. They keep their lines and tabs.
pub fn shown(rows: &[u8]) -> String {
    let is_layout = |letter| matches!(letter, '\n' | '\t');
    escaped(&String::from_utf8_lossy(rows), |letter| is_unprintable(letter) && !is_layout(letter))
}

/// A class or an identifier in a line of data. Nothing but its control characters is changed.
pub fn on_one_line(text: &str) -> String {
    escaped(text, char::is_control)
}
