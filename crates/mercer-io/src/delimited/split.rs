//! Splitting the rows into columns, a piece of the text at a time.

use std::ops::{ControlFlow, Range};

use memchr::{memchr, memchr2};
use rayon::prelude::*;

use super::syntax::trimmed;
use super::{Delimited, Delimiter};
use crate::table::Texts;
use crate::table::spelling::is_code;
use crate::text::count_lines;
use crate::{Problem, ReadError};

/// A piece is parsed from the processor's cache, unless its rows are very wide.
const PIECE_BYTES: usize = 256 << 10;
const PIECE_BYTES_PER_COLUMN: usize = 512;
/// This many pieces are in memory at once.
const BATCH_PIECES: usize = 32;
/// A row may lack this many of the blank cells at the end of the others.
const MOST_OMITTED_CELLS: usize = 256;

/// A column's cells, in the form that is being gathered.
#[derive(Clone)]
pub(super) enum Gathered {
    Texts(Texts),
    /// Plain numbers and missing values, which most columns are and which need no text kept.
    Numbers(Vec<f64>),
    /// It is not wanted, or turned out not to be plain numbers.
    Nothing,
}

pub(super) struct Split {
    pub columns: Vec<Gathered>,
    pub lines: Vec<usize>,
}

/// Some rows, whose lines count from the start of their piece.
struct Piece {
    split: Split,
    line_count: usize,
    fault: Option<(usize, Problem)>,
}

impl Delimited {
    /// Fills the `empty` columns.
    pub(super) fn split(&self, empty: &[Gathered]) -> Result<Split, ReadError> {
        let (mut columns, mut lines) = (empty.to_vec(), Vec::new());
        let (ranges, mut first_line) = (self.pieces(), self.first_line());
        for batch in ranges.chunks(BATCH_PIECES) {
            let mut pieces: Vec<Piece> =
                batch.par_iter().map(|range| self.split_piece(range.clone(), empty)).collect();
            for piece in &mut pieces {
                if let Some((line, problem)) = piece.fault.take() {
                    return Err(ReadError::at(&self.name, first_line + line, problem));
                }
                lines.extend(piece.split.lines.iter().map(|line| first_line + line));
                first_line += piece.line_count;
            }
            let likely_rows = lines.len() * ranges.len().div_ceil(BATCH_PIECES);
            columns.par_iter_mut().enumerate().for_each(|(at, column)| {
                for piece in &pieces {
                    match (&mut *column, &piece.split.columns[at]) {
                        (Gathered::Texts(all), Gathered::Texts(more)) => all.append(more),
                        (Gathered::Numbers(all), Gathered::Numbers(more)) => {
                            all.reserve_exact(if all.is_empty() { likely_rows } else { 0 });
                            all.extend(more);
                        }
                        _ => *column = Gathered::Nothing,
                    }
                }
            });
        }
        Ok(Split { columns, lines })
    }

    /// The text of the first `rows` of every column, for a file that has been split before. It keeps
    /// to this thread, since the pool's others may be waiting for it.
    pub(crate) fn spellings(&self, rows: usize) -> Vec<Texts> {
        let empty = vec![Gathered::Texts(Texts::default()); self.width];
        let texts = |column| match column {
            Gathered::Texts(mut texts) => {
                texts.truncate(rows);
                texts
            }
            _ => Texts::default(),
        };
        self.split_piece(self.start..self.text().len(), &empty)
            .split
            .columns
            .into_iter()
            .map(texts)
            .collect()
    }

    /// NaN for a missing value, and `None` for anything that takes more thought.
    #[inline]
    pub(super) fn plain_number(&self, cell: &str) -> Option<f64> {
        match fast_float2::parse::<f64, _>(cell) {
            Ok(number) if number.is_finite() && !is_code(cell) => Some(number),
            _ => self.dialect.markers.is_missing(cell).then_some(f64::NAN),
        }
    }

    /// Ranges of whole rows.
    fn pieces(&self) -> Vec<Range<usize>> {
        let (text, multiline) = (&self.text()[self.start..], &self.quotes.multiline);
        let line_end = |from: usize| {
            let from = from.min(text.len());
            memchr(b'\n', &text[from..]).map_or(text.len(), |at| from + at + 1)
        };
        let field_around = |at: usize| {
            multiline
                .get(multiline.partition_point(|field| field.end <= at))
                .filter(|field| field.start < at)
        };
        let (mut pieces, mut start) = (Vec::new(), 0);
        while start < text.len() {
            let mut end = line_end(start + PIECE_BYTES.max(self.width * PIECE_BYTES_PER_COLUMN));
            while let Some(field) = field_around(end) {
                end = line_end(field.end);
            }
            pieces.push(self.start + start..self.start + end);
            start = end;
        }
        pieces
    }

    fn split_piece(&self, range: Range<usize>, empty: &[Gathered]) -> Piece {
        let (text, width) = (&self.text()[range], self.width);
        let line_count = count_lines(text);
        if let Some(split) = self.split_plain(text, line_count, empty) {
            return Piece { split, line_count, fault: None };
        }
        let (mut columns, mut lines) = (empty.to_vec(), Vec::new());
        let (named, expected) = match &self.header {
            Some(names) => (names.len().max(self.least_width), self.least_width),
            None => (width, width),
        };
        let least = expected.max(width.saturating_sub(MOST_OMITTED_CELLS));
        let fault = self.syntax.each(text, |record| {
            let (found, used) = (record.len(), named.min(width));
            let spills = found > used && record.cells().skip(used).any(|cell| !cell.is_empty());
            if found < least || found > named.max(width) || spills {
                let problem =
                    Problem::Ragged { found, expected, delimiter: self.delimiter().name() };
                return ControlFlow::Break((record.lines_before, problem));
            }
            for (at, column) in columns.iter_mut().enumerate() {
                let is_bare = at + 1 == width && self.has_bare_strings();
                self.push(
                    column,
                    if is_bare { record.field(at) } else { trimmed(record.field(at)) },
                );
            }
            lines.push(record.lines_before);
            ControlFlow::Continue(())
        });
        Piece { split: Split { columns, lines }, line_count, fault }
    }

    /// The same, but faster, for text with no quotes in which every line is a full row: a
    /// number is parsed where it lies, which also finds its end. `None` for any other text.
    fn split_plain(&self, bytes: &[u8], line_count: usize, empty: &[Gathered]) -> Option<Split> {
        let is_simple =
            matches!(self.delimiter(), Delimiter::Comma | Delimiter::Semicolon | Delimiter::Tab)
                && !self.has_bare_strings()
                && self.header.as_ref().is_none_or(|names| names.len() >= self.width)
                && memchr(b'"', bytes).is_none();
        let text = str::from_utf8(bytes).ok().filter(|_| is_simple)?;
        let (delimiter, mut columns) = (self.delimiter().byte(), empty.to_vec());
        for column in &mut columns {
            if let Gathered::Numbers(numbers) = column {
                numbers.reserve(line_count.min(bytes.len() / self.width) + 1);
            }
        }
        let (mut start, mut rows) = (0, 0);
        while start < bytes.len() {
            let mut is_blank = true;
            for (at, column) in columns.iter_mut().enumerate() {
                let (rest, ending) =
                    (bytes.get(start..)?, if at + 1 == self.width { b'\n' } else { delimiter });
                let ends_at = |length: usize| *rest.get(length).unwrap_or(&b'\n') == ending;
                if let Gathered::Numbers(numbers) = column
                    && !matches!(rest, [b'0', b'0'..=b'9', ..])
                    && let Ok((number, length)) = fast_float2::parse_partial::<f64, _>(rest)
                    && ends_at(length)
                    && number.is_finite()
                {
                    numbers.push(number);
                    (start, is_blank) = (start + length + 1, false);
                    continue;
                }
                let length = Some(memchr2(delimiter, b'\n', rest).unwrap_or(rest.len()))
                    .filter(|&length| ends_at(length))?;
                let cell = trimmed(&text[start..start + length]);
                self.push(column, cell);
                (start, is_blank) = (start + length + 1, is_blank && cell.is_empty());
            }
            if is_blank {
                return None;
            }
            rows += 1;
        }
        Some(Split { columns, lines: (0..rows).collect() })
    }

    #[inline]
    fn push(&self, column: &mut Gathered, cell: &str) {
        match column {
            Gathered::Numbers(numbers) => match self.plain_number(cell) {
                Some(number) => numbers.push(number),
                None => *column = Gathered::Nothing,
            },
            Gathered::Texts(texts) => texts.push(cell),
            Gathered::Nothing => {}
        }
    }
}
