//! Splitting text into records, and finding the delimiter that does so best.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use csv::{ReaderBuilder, StringRecord};
use memchr::memchr_iter;

use super::quotes::Quotes;
use super::spaces::are_aligned_numbers;
use crate::Problem;
use crate::table::spelling::is_number;

/// The layout of a file is judged from its first lines: this many, or this much text.
const SAMPLE_LINES: usize = 250;
const SAMPLE_BYTES: usize = 1 << 20;
const LEAST_SAMPLE_LINES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    Tab,
    Semicolon,
    Comma,
    Pipe,
    /// Any run of spaces and tabs.
    Space,
    /// A line is one field, whatever it holds.
    None,
}

impl Delimiter {
    pub(super) fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Comma => b',',
            Self::Pipe => b'|',
            Self::Space => b' ',
            // This is in no UTF-8 text.
            Self::None => 0xff,
        }
    }

    /// In words, such as "commas".
    pub fn name(self) -> &'static str {
        match self {
            Self::Tab => "tabs",
            Self::Semicolon => "semicolons",
            Self::Comma => "commas",
            Self::Pipe => "pipes",
            Self::Space => "spaces",
            Self::None => "nothing",
        }
    }

    /// The one that gives the most rows the same number of fields. A tie goes to the one that is
    /// rarer inside a field, since `1,5;2,5` has two numbers. `None` if there is a single column.
    pub(super) fn detect(text: &[u8]) -> Option<Self> {
        let agreement = |delimiter: Self| {
            let rows = Syntax::sample_loosely(text, delimiter);
            let split = || rows.iter().map(|row| row.cells.len()).filter(|&width| width > 1);
            let is_usual = 2 * split().count() >= rows.len();
            let (_, count) = most_common(split()).filter(|_| is_usual)?;
            let is_numeric = || {
                let later = rows[rows.len() / 2..].iter().flat_map(|row| row.cells.iter().skip(1));
                later.clone().filter(|cell| is_number(cell)).count() * 2 > later.count()
            };
            // Series have rows of many lengths, and text seldom has a tab in every line.
            let count = if delimiter == Self::Tab { count.max(split().count() - 1) } else { count };
            (delimiter != Self::Space || is_numeric())
                .then_some((delimiter, count as f64 / rows.len() as f64))
        };
        let usual = [Self::Comma, Self::Semicolon, Self::Tab].into_iter().filter_map(agreement);
        let best = usual.max_by(|a, b| a.1.total_cmp(&b.1));
        if best.is_some_and(|best| best.0 == Self::Tab) && are_aligned_numbers(head(text)) {
            return Some(Self::Space);
        }
        // Fields often hold pipes, so those win only where they split every row alike and no other does.
        let beats = |pipe: &(Self, f64)| best.is_none_or(|best| best.1 < 1.0 && pipe.1 == 1.0);
        let pipe = agreement(Self::Pipe).filter(beats);
        pipe.or(best).or_else(|| agreement(Self::Space)).map(|best| best.0)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Syntax {
    pub delimiter: Delimiter,
    pub has_quotes: bool,
}

/// A row of the sample.
pub(super) struct Row {
    /// Where it starts in the text, and where the next may.
    pub start: usize,
    pub end: usize,
    pub cells: Vec<String>,
}

/// A line, or several where a field has line breaks.
pub(super) struct Record<'a> {
    fields: &'a StringRecord,
    /// The line breaks before it.
    pub lines_before: usize,
    pub start: usize,
    end: usize,
}

impl Record<'_> {
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    /// With any spaces round it. It is blank if the row is too short.
    #[inline]
    pub fn field(&self, at: usize) -> &str {
        self.fields.get(at).unwrap_or_default()
    }

    pub fn is_blank(&self) -> bool {
        self.cells().all(str::is_empty)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(trimmed)
    }
}

#[inline]
pub(super) fn trimmed(field: &str) -> &str {
    match field.as_bytes() {
        [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => field,
        _ => field.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0'),
    }
}

impl Syntax {
    /// Tab-separated text is often written with no quoting, so there quotes count only if all of
    /// them are well formed.
    pub fn new(delimiter: Delimiter, text: &[u8]) -> Self {
        let has_quotes = match delimiter {
            Delimiter::Tab => Quotes::scan(text, delimiter.byte()).are_well_formed(),
            delimiter => delimiter != Delimiter::None,
        };
        Self { delimiter, has_quotes }
    }

    /// The text's quotes, if they count; or the first fault, and where its field opens.
    pub fn checked_quotes(self, text: &[u8]) -> Result<Quotes, (usize, Problem)> {
        if !self.has_quotes {
            return Ok(Quotes::default());
        }
        let mut quotes = Quotes::scan(text, self.delimiter.byte());
        quotes.fault.take().map_or(Ok(quotes), Err)
    }

    /// Shows `visit` the records that are not blank.
    pub fn each<B>(
        self,
        text: &[u8],
        mut visit: impl FnMut(Record<'_>) -> ControlFlow<B>,
    ) -> Option<B> {
        self.each_with_blanks(text, |record| match record.is_blank() {
            true => ControlFlow::Continue(()),
            false => visit(record),
        })
        .break_value()
    }

    /// An empty line is a record with no fields, provided that lines end in LF alone.
    pub fn each_with_blanks<B>(
        self,
        text: &[u8],
        mut visit: impl FnMut(Record<'_>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(self.delimiter.byte());
        let mut reader = builder.quoting(self.has_quotes).from_reader(text);
        let mut fields = StringRecord::new();
        loop {
            let before = reader.position().clone();
            let mut start = before.byte() as usize;
            let mut lines_before = before.line() as usize - 1;
            // The parser passes over empty lines.
            fields.clear();
            while let Some(&ending @ (b'\r' | b'\n')) = text.get(start) {
                if ending == b'\n' {
                    visit(Record { fields: &fields, lines_before, start, end: start + 1 })?;
                    lines_before += 1;
                }
                start += 1;
            }
            // Text in memory that is known to be UTF-8 gives no errors.
            if !reader.read_record(&mut fields).unwrap_or(false) {
                return ControlFlow::Continue(());
            }
            if self.delimiter == Delimiter::Space {
                fields = fields.iter().filter(|field| !field.is_empty()).collect();
            }
            let end = reader.position().byte() as usize;
            visit(Record { fields: &fields, lines_before, start, end })?;
        }
    }

    /// The first rows.
    pub fn sample(self, text: &[u8]) -> Vec<Row> {
        let mut head = head(text).to_vec();
        if self.has_quotes {
            Quotes::scan_in_order(&head, self.delimiter.byte()).unindent(&mut head);
        }
        let mut rows = Vec::new();
        self.each::<()>(&head, |record| {
            let cells = record.cells().map(|cell| cell.replace("\r\n", "\n")).collect();
            // The parser stops between a CR and its LF.
            let end = record.end + usize::from(head[..record.end].ends_with(b"\r"));
            rows.push(Row { start: record.start, end, cells });
            ControlFlow::Continue(())
        });
        rows
    }

    pub(super) fn sample_loosely(text: &[u8], delimiter: Delimiter) -> Vec<Row> {
        if !head(text).contains(&delimiter.byte()) {
            return Vec::new();
        }
        let mut rows = Self::new(delimiter, head(text)).sample(text);
        rows.retain(|row| row.cells.len() > 1 || !row.cells[0].starts_with('#'));
        rows
    }
}

pub(super) fn head(text: &[u8]) -> &[u8] {
    let is_enough = |&(lines, end): &(usize, usize)| {
        lines >= SAMPLE_LINES || (lines >= LEAST_SAMPLE_LINES && end >= SAMPLE_BYTES)
    };
    let is_filled =
        |&end: &usize| !matches!(text[..end], [] | [b'\r'] | [.., b'\n'] | [.., b'\n', b'\r']);
    let mut filled = memchr_iter(b'\n', text).filter(is_filled).enumerate();
    &text[..filled.find(is_enough).map_or(text.len(), |(_, end)| end + 1)]
}

/// The value and its count. A tie goes to the largest.
pub(super) fn most_common(values: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count)
}
