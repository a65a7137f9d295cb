//! CSV and its kin, as programs and people save them.
//!
//! The delimiter and the header are judged from the first rows, and the quotes and the decimal mark
//! from the whole text. The rows are then split in pieces, on the current rayon pool.

mod choice;
mod cutter;
mod first_row;
mod header;
mod large;
mod quotes;
mod rows;
mod spaces;
mod split;
mod syntax;

pub(crate) use choice::width;
pub use first_row::HeaderSigns;
pub use large::LargeText;
pub use syntax::Delimiter;

use crate::content::{Bytes, Text};
use crate::limits::MAX_COLUMNS;
use crate::text::{count_lines, with_line_feeds};
use crate::{Decimal, Markers, Problem, ReadError};
use choice::{choose, preamble};
use header::{Sample, Start, filled_width};
use large::Settled;
use quotes::Quotes;
use spaces::with_spaces_alone;
use syntax::{Syntax, head, most_common};

/// What is known about a file before it is read.
#[derive(Clone, Debug, Default)]
pub struct Dialect {
    pub delimiter: Option<Delimiter>,
    pub decimal: Option<Decimal>,
    pub has_header: Option<bool>,
    /// Lines to pass over at the start.
    pub skip: usize,
    pub markers: Markers,
    /// A row near the top that has one of these names is the header.
    pub expected_names: Vec<String>,
    /// What else makes a row the header.
    pub header_signs: HeaderSigns,
    /// Whether a file with no tabs and no sign of being a table is one string on a line.
    pub may_be_strings: bool,
    /// The [`Delimiter::name`] of a file like this one. Fields that it separates are such a sign.
    pub earlier_delimiter: Option<String>,
    /// The number of columns in such a file.
    pub earlier_width: Option<usize>,
    /// Whether such a file had a header, without which its delimiter is then no sign of a table.
    pub had_header: bool,
    /// The decimal mark of such a file. It settles what this one's numbers leave unclear.
    pub earlier_decimal: Option<Decimal>,
    /// Whether a line such as `1,5` is one number, as one column with decimal commas is expected.
    pub may_be_one_number: bool,
    /// Whether the first column is likely to be wanted as text, even if it is numbers.
    pub has_row_names: bool,
    /// Whether a first row of `0,1,2` is more likely distances than the names of columns.
    pub is_matrix: bool,
    /// Whether no footer and no row of blank fields is left out, as when each is to get a prediction.
    pub keeps_every_row: bool,
    /// The sheet to read, if the file is a workbook.
    pub sheet: Option<String>,
    /// The one to read in its place, which was named for this file alone.
    pub test_sheet: Option<String>,
    /// Whether the flags were given for two files, so that any of them may be meant for the other.
    pub is_shared: bool,
}

/// Text whose layout is known, ready to be split into a [`Table`](crate::Table).
pub struct Delimited {
    name: String,
    /// UTF-8, whose lines end in LF or CRLF.
    content: Bytes,
    /// Where the rows of data start.
    start: usize,
    /// The length of the remarks or empty lines that follow them.
    tail: usize,
    syntax: Syntax,
    /// Of the text from `start` on.
    quotes: Quotes,
    header: Option<Vec<String>>,
    /// The usual number of fields in a row.
    width: usize,
    /// How many of the first row's are in use.
    least_width: usize,
    dialect: Dialect,
    notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
    /// For a piece of a large file: the lines above it, and how the whole is read.
    lines_before: usize,
    settled: Option<Settled>,
}

impl Delimited {
    pub(crate) fn new(text: Text, name: String, dialect: &Dialect) -> Result<Self, ReadError> {
        let Text { bytes, has_quotes } = text;
        let mut content = without_fence(bytes);
        let (top, declared) = preamble(&content, dialect.skip);
        if is_too_wide(&content[top..]) {
            return Err(ReadError::of(&name, Problem::ManyColumns));
        }
        let delimiter = choose(&content[top..], declared, &name, dialect);
        if delimiter == Delimiter::Space
            && let Some(spaced) = with_spaces_alone(&content[top..])
        {
            content = Bytes::new([&content[..top], &spaced].concat());
        }
        let syntax = match has_quotes {
            true => Syntax::new(delimiter, &content[top..]),
            false => Syntax { delimiter, has_quotes },
        };
        let mut text = Self::laid_out(content, top, syntax, name, dialect)?;
        if text.quotes.has_indented() {
            let mut copy = text.content.to_vec();
            text.quotes.unindent(&mut copy[text.start..]);
            text.content = Bytes::new(copy);
        }
        Ok(text)
    }

    /// Finds the titles, the header and the width, in the text from `top` on.
    fn laid_out(
        content: Bytes,
        top: usize,
        syntax: Syntax,
        name: String,
        dialect: &Dialect,
    ) -> Result<Self, ReadError> {
        let line_at = |position: usize| count_lines(&content[..position]) + 1;
        let rows = syntax.sample(&content[top..]);
        if rows.is_empty() {
            return Err(ReadError::of(&name, Problem::Empty));
        } else if rows.iter().any(|row| row.cells.len() > MAX_COLUMNS) {
            // Spaces are counted only now, since a long string may have as many.
            return Err(ReadError::of(&name, Problem::ManyColumns));
        }
        let sample = Sample { rows: &rows, dialect, delimiter: syntax.delimiter };
        let Start { titles, mut header, may_be_header } =
            sample.start().map_err(|(row, problem)| {
                ReadError::at(&name, line_at(top + rows[row].start), problem)
            })?;
        let first = &rows[titles];
        let line = line_at(top + first.start);
        let note = (titles > 0)
            .then(|| format!("the table starts on line {line}, and what is above it is left out"));
        let warning = may_be_header.then(|| {
            format!(
                "the numbers of line {line} count up, as a header's might, but it is read as a row; \
                 give --has-header or --no-header"
            )
        });
        let start = match header {
            Some(_) => top + first.end,
            // Blank rows may come first.
            None if titles == 0 => top,
            None => top + first.start,
        };
        let scan = |from: usize, to: usize| {
            let quotes = syntax.checked_quotes(&content[from..to]);
            quotes.map_err(|(at, problem)| ReadError::at(&name, line_at(from + at), problem))
        };
        // The header is checked too, since a quote that opens there could swallow the rows.
        scan(start.min(top + first.start), start)?;
        let quotes = scan(start, content.len())?;

        if let Some(names) = &mut header
            && let Some(rest) = names[0].strip_prefix("# ")
        {
            names[0] = rest.into();
        }
        let least_width = filled_width(header.as_ref().unwrap_or(&first.cells));
        let width = match most_common(rows[titles..].iter().map(|row| row.cells.len())) {
            Some((usual, 2..)) => usual,
            _ => first.cells.len(),
        };
        Ok(Self {
            name,
            content,
            start,
            tail: 0,
            syntax,
            quotes,
            header,
            width: width.max(least_width),
            least_width,
            dialect: dialect.clone(),
            notes: Vec::from_iter(note),
            warnings: Vec::from_iter(warning),
            lines_before: 0,
            settled: None,
        })
    }

    fn text(&self) -> &[u8] {
        &self.content[..self.content.len() - self.tail]
    }

    pub fn delimiter(&self) -> Delimiter {
        self.syntax.delimiter
    }

    /// The decimal mark to read with, unless the dialect had one.
    pub fn expect_decimal(&mut self, decimal: Option<Decimal>) {
        self.dialect.decimal = self.dialect.decimal.or(decimal);
    }

    pub fn has_one_column(&self) -> bool {
        self.width == 1
    }

    pub fn has_header(&self) -> bool {
        self.header.is_some()
    }
}

/// Text that was copied from Markdown loses its closing fence. The opening one passes for a title.
fn without_fence(content: Bytes) -> Bytes {
    match content.trim_ascii_end().strip_suffix(b"\n```") {
        Some(fenced) if content.starts_with(b"```") => {
            Bytes::new(with_line_feeds(fenced).into_owned())
        }
        _ => content,
    }
}

/// Told before any line is split, which would take memory for each field.
fn is_too_wide(text: &[u8]) -> bool {
    head(text).split(|&byte| byte == b'\n').any(|line| {
        line.len() > MAX_COLUMNS
            && line.iter().filter(|byte| b",;\t|".contains(byte)).count() >= MAX_COLUMNS
    })
}
