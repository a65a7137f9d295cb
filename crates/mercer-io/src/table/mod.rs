//! Named columns, from any format. A column gets its type when it is asked for.

mod cells;
mod dates;
pub(crate) mod footer;
mod given;
mod lists;
mod numbers;
mod precision;
mod sparse;
pub(crate) mod spelling;
pub(crate) mod survey;
mod unnamed;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;

pub use cells::Texts;
pub(crate) use cells::{Cells, Series};
pub use given::Values;
pub use numbers::Inferred;
pub(crate) use numbers::Marks;
pub use precision::Precision;
pub(crate) use sparse::Sparse;
pub use spelling::{Decimal, Markers, is_code, is_number};

use survey::Portion;

use crate::{DateFormat, Problem, ReadError, date, is_missing, number};

/// Reads the text of every column again, down to this many rows.
pub(crate) type Source = Box<dyn Fn(usize) -> Vec<Texts> + Send + Sync>;

pub struct Table {
    name: String,
    names: Vec<String>,
    /// Whether each column's name comes from the file.
    is_named: Vec<bool>,
    has_header: bool,
    /// The columns of a data frame's index, in ascending order.
    pub(crate) index: Vec<usize>,
    /// The columns that only catch what spills from the named ones, in ascending order.
    strays: Vec<usize>,
    /// Of each column, in a format that has several.
    pub(crate) precisions: Vec<Precision>,
    columns: Vec<Cells>,
    rows: usize,
    pub(crate) portion: Portion,
    /// Each row's line, in a format that has lines.
    lines: Vec<usize>,
    /// Where the text of a parsed column can be had again, and every column's once it has been.
    pub(crate) source: Option<Source>,
    spellings: OnceLock<Vec<Texts>>,
    /// The columns of a frame whose text has spaces round it, as they were before it was trimmed.
    untrimmed: HashMap<usize, Texts>,
    pub(crate) marks: Marks,
    markers: Markers,
    /// What the user said of its dates.
    pub date_formats: Vec<DateFormat>,
    /// Whether [`Table::arrays`] gives each cell as a flat series.
    pub flattens_arrays: bool,
    /// What was skipped or assumed, for the user to check.
    pub notes: Vec<String>,
    /// The same, where it bears on whether a line is a row.
    pub warnings: Vec<String>,
}

impl Table {
    pub(crate) fn new(
        name: &str,
        header: Option<Vec<String>>,
        columns: Vec<Cells>,
        lines: Vec<usize>,
    ) -> Result<Self, ReadError> {
        let is_too_large = |cells: &Cells| cells.texts().is_some_and(Texts::is_too_large);
        let rows = columns.iter().find_map(Cells::len).unwrap_or(0);
        if rows == 0 {
            return Err(ReadError::of(name, Problem::Empty));
        } else if columns.iter().any(is_too_large) {
            return Err(ReadError::of(name, Problem::LargeColumn));
        }
        let has_header = header.is_some();
        let mut header = header.unwrap_or_default();
        header.resize(columns.len(), String::new());
        Ok(Self {
            name: name.into(),
            is_named: header.iter().map(|name| !name.is_empty()).collect(),
            names: distinct_names(header),
            has_header,
            index: Vec::new(),
            strays: Vec::new(),
            precisions: Vec::new(),
            columns,
            rows,
            portion: Portion::Whole,
            lines,
            source: None,
            spellings: OnceLock::new(),
            untrimmed: HashMap::new(),
            marks: Marks::Known(Decimal::Point),
            markers: Markers::default(),
            date_formats: Vec::new(),
            flattens_arrays: false,
            notes: Vec::new(),
            warnings: Vec::new(),
        })
    }

    /// The file's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The columns' names, which all differ. One that the file leaves blank is `column0` and so on,
    /// and a second `x` is `x.1`, as in pandas.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn has_header(&self) -> bool {
        self.has_header
    }

    /// The mark before decimals, if the file is text and was said or seen to have one.
    pub fn decimal(&self) -> Option<Decimal> {
        match self.marks {
            Marks::Known(decimal) if !self.lines.is_empty() => Some(decimal),
            _ => None,
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Each row's line, counted from 1. It is empty for a binary format.
    pub fn lines(&self) -> &[usize] {
        &self.lines
    }

    /// The cells as text. A missing number is blank.
    pub fn strings(&self, column: usize) -> Result<Cow<'_, Texts>, ReadError> {
        match &self.columns[column] {
            Cells::Untyped(texts) | Cells::Text(texts) => {
                Ok(Cow::Borrowed(self.untrimmed.get(&column).unwrap_or(texts)))
            }
            Cells::Numbers(numbers) => Ok(Cow::Owned(Texts::of_numbers(numbers, number::spell))),
            Cells::Sparse(sparse) => {
                Ok(Cow::Owned(Texts::of_numbers(&sparse.filled(), number::spell)))
            }
            Cells::Dates(seconds) => Ok(Cow::Owned(Texts::of_numbers(seconds, date::spell))),
            Cells::Parsed(_) => self.spelling(column).map(Cow::Borrowed),
            _ => Err(self.wrong_kind(column, "strings")),
        }
    }

    /// Whether a cell is digits after a leading zero, which makes it a name rather than a number.
    pub fn has_codes(&self, column: usize) -> bool {
        matches!(self.evidence(column), Cells::Untyped(texts) if texts.iter().any(is_code))
    }

    /// Whether a cell of a text file is blank, or among plain numbers, missing.
    fn is_blank(&self, column: usize, row: usize) -> bool {
        match &self.columns[column] {
            Cells::Parsed(numbers) => {
                numbers.lock().is_ok_and(|all| all.as_ref().is_some_and(|all| all[row].is_nan()))
            }
            Cells::Untyped(texts) => texts.get(row).trim().is_empty(),
            _ => false,
        }
    }

    fn spelling(&self, column: usize) -> Result<&Texts, ReadError> {
        let all = self
            .spellings
            .get_or_init(|| self.source.iter().flat_map(|source| source(self.rows)).collect());
        all.get(column)
            .filter(|texts| !texts.is_too_large())
            .ok_or_else(|| ReadError::of(&self.name, Problem::LargeColumn))
    }

    /// The cells as names of things: a missing one is blank, and accents are composed.
    pub fn categories(&self, column: usize) -> Result<Cow<'_, Texts>, ReadError> {
        let strings = self.strings(column)?;
        let (codes, is_ascii) = (self.missing_codes(), strings.joined().is_ascii());
        let is_unchanged = |cell: &str| self.category(cell, &codes).len() == cell.len();
        // Most columns are clean, and need no copying cell by cell.
        let are_plain = || self.markers.missing.is_empty() && strings.bytes().all(is_plain_name);
        if is_ascii && (are_plain() || strings.iter().all(is_unchanged)) {
            return Ok(strings);
        }
        let names = strings.iter().map(|cell| self.category(cell, &codes));
        Ok(Cow::Owned(if is_ascii { names.collect() } else { names.map(composed).collect() }))
    }

    /// A cell without its spaces, or nothing if it is a missing word or one of the missing `codes`.
    #[inline(always)]
    fn category<'c>(&self, cell: &'c str, codes: &[f64]) -> &'c str {
        let cell = trimmed(cell);
        let is_missing_code = !codes.is_empty()
            && !is_code(cell)
            && self.marks.parse(cell).is_ok_and(|number| codes.contains(&number));
        if is_missing_code || self.markers.is_missing(cell) { "" } else { cell }
    }

    /// An error that names a row's line, or else its number.
    pub fn error(&self, row: usize, problem: Problem) -> ReadError {
        match self.lines.get(row) {
            Some(&line) => ReadError::at(&self.name, line, problem),
            None => {
                ReadError::of(&format!("{}, row {}", self.name, self.row_in_file(row)), problem)
            }
        }
    }

    fn wrong_kind(&self, column: usize, expected: &'static str) -> ReadError {
        let found = self.columns[column].kind().into();
        ReadError::of(
            &self.name,
            Problem::Kind { column: self.names[column].clone(), found, expected },
        )
    }
}

/// Whether a cell is blank, or else has no spaces round it and is no usual word for a missing value.
#[inline]
fn is_plain_name(cell: &[u8]) -> bool {
    let (Some(first), Some(last)) = (cell.first(), cell.last()) else { return true };
    first.is_ascii_graphic() && last.is_ascii_graphic() && !is_missing(cell)
}

/// As `str::trim`, which is slow to find that there is nothing to trim.
#[inline]
fn trimmed(text: &str) -> &str {
    match text.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => text,
        _ => text.trim(),
    }
}

fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

/// What is left of a name without its case, spaces and punctuation.
pub fn loose_form(name: &str) -> String {
    name.nfkc().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn distinct_names(header: Vec<String>) -> Vec<String> {
    let mut repeats = HashMap::<String, usize>::new();
    let distinct = |(at, given): (usize, String)| {
        let given = if given.is_empty() { format!("column{at}") } else { given };
        let mut name = given.clone();
        while repeats.contains_key(&name) {
            let count = repeats.entry(given.clone()).or_default();
            *count += 1;
            name = format!("{given}.{count}");
        }
        repeats.insert(name.clone(), 0);
        name
    };
    header.into_iter().enumerate().map(distinct).collect()
}
