//! What is printed for people to read.

use std::fmt::Display;
use std::io::{self, Write};

/// Unlike `eprintln!`, this does not panic when nobody is listening.
pub fn to_stderr(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}
