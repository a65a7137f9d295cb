//! Writing CSV whose text a spreadsheet shows as text.

use std::borrow::Cow;
use std::io::{self, Write};

pub struct Sheet<W: Write>(csv::Writer<W>);

impl<W: Write> Sheet<W> {
    pub fn new(output: W, separator: char) -> Self {
        Self(csv::WriterBuilder::new().delimiter(separator as u8).from_writer(output))
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
        let written =
            cells.into_iter().try_for_each(|cell| self.0.write_field(&*inert(cell.as_ref())));
        written.and_then(|()| self.0.write_record(None::<&[u8]>)).map_err(|error| {
            match error.into_kind() {
                // Its kind tells a closed pipe from a failure.
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            }
        })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Puts an apostrophe before what a spreadsheet would run as a formula. A number is none.
fn inert(text: &str) -> Cow<'_, str> {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    let is_harmless = || matches!(text, "+" | "-") || text.parse().is_ok_and(f64::is_finite);
    if is_formula && !is_harmless() { format!("'{text}").into() } else { text.into() }
}
