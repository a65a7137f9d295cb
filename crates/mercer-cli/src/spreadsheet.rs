//! Writing CSV whose text a spreadsheet shows as text.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};

use crate::matrix_format::Format;

/// What separates the cells of a table that is written to this file.
pub fn separator(path: &Path) -> Result<char> {
    let format = Format::of_path(path);
    ensure!(
        matches!(format, Format::Separated(_)) && !has_extension(path, "json"),
        "{}: the values are written as .csv or .tsv; for JSON, give --json instead",
        path.display()
    );
    Ok(if format == Format::Separated('\t') { '\t' } else { ',' })
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

pub struct Sheet<'a>(csv::Writer<&'a mut Vec<u8>>);

impl<'a> Sheet<'a> {
    pub fn new(output: &'a mut Vec<u8>, separator: char) -> Self {
        Self(csv::WriterBuilder::new().delimiter(separator as u8).from_writer(output))
    }

    pub fn write_header(
        output: &mut impl Write,
        separator: char,
        names: impl IntoIterator<Item = String>,
    ) -> io::Result<()> {
        let mut bytes = Vec::new();
        let mut sheet = Sheet::new(&mut bytes, separator);
        names.into_iter().try_for_each(|name| sheet.cell(&name))?;
        sheet.end_row()?;
        sheet.finish()?;
        output.write_all(&bytes)
    }

    pub fn cell(&mut self, text: &str) -> io::Result<()> {
        Ok(self.0.write_field(&*inert(text))?)
    }

    pub fn end_row(&mut self) -> io::Result<()> {
        Ok(self.0.write_record(None::<&[u8]>)?)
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
