//! Splitting the rows into columns, a piece of the text at a time.

use std::ops::{ControlFlow, Range};

use rayon::prelude::*;

use super::syntax::trimmed;
use super::{Delimited, Delimiter};
use crate::number::leading_number;
use crate::table::Texts;
use crate::table::spelling::is_code;
use crate::text::{count_lines, find_either, line_end, with_line_feeds};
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

impl Gathered {
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Texts(_))
    }

    /// Makes it `empty` again, and keeps its memory if it can.
    fn reset(&mut self, empty: &Self) {
        match self {
            Self::Texts(texts) => texts.truncate(0),
            Self::Numbers(numbers) => numbers.clear(),
            Self::Nothing => self.clone_from(empty),
        }
    }

    fn append(&mut self, more: &Self, likely_rows: usize) {
        match (&mut *self, more) {
            (Self::Texts(all), Self::Texts(more)) => all.append(more),
            (Self::Numbers(all), Self::Numbers(more)) => {
                all.reserve_exact(if all.is_empty() { likely_rows } else { 0 });
                all.extend(more);
            }
            _ => *self = Self::Nothing,
        }
    }
}

pub(super) struct Split {
    pub columns: Vec<Gathered>,
    pub lines: Vec<usize>,
    /// The lines that are blank, and may or may not be meant as rows.
    pub blanks: Vec<usize>,
}

/// Some rows, whose lines count from the start of their piece. Its memory serves piece after piece.
struct Piece {
    split: Split,
    line_count: usize,
    fault: Option<(usize, Problem)>,
}

impl Split {
    fn new(empty: &[Gathered]) -> Self {
        Self { columns: empty.to_vec(), lines: Vec::new(), blanks: Vec::new() }
    }

    fn reset(&mut self, empty: &[Gathered]) {
        self.columns.iter_mut().zip(empty).for_each(|(column, empty)| column.reset(empty));
        self.lines.clear();
        self.blanks.clear();
    }
}

impl Piece {
    fn new(empty: &[Gathered]) -> Self {
        Self { split: Split::new(empty), line_count: 0, fault: None }
    }
}

impl Delimited {
    /// Fills the `empty` columns.
    pub(super) fn split(&self, empty: &[Gathered]) -> Result<Split, ReadError> {
        let Split { mut columns, mut lines, mut blanks } = Split::new(empty);
        let ranges = self.pieces();
        let mut first_line = self.first_line();
        let mut pieces = Vec::new();
        for batch in ranges.chunks(BATCH_PIECES) {
            pieces.resize_with(batch.len(), || Piece::new(empty));
            pieces.par_iter_mut().zip(batch).with_max_len(1).for_each(|(piece, range)| {
                self.split_piece(range.clone(), empty, piece);
            });
            let mut first_lines = Vec::new();
            for piece in &mut pieces {
                if let Some((line, problem)) = piece.fault.take() {
                    return Err(ReadError::at(&self.name, first_line + line, problem));
                }
                first_lines.push(first_line);
                first_line += piece.line_count;
            }
            let rows: usize = pieces.iter().map(|piece| piece.split.lines.len()).sum();
            let likely_rows = rows * ranges.len().div_ceil(BATCH_PIECES);
            let append = |(at, column): (usize, &mut Gathered)| {
                pieces
                    .iter()
                    .for_each(|piece| column.append(&piece.split.columns[at], likely_rows));
            };
            let number_lines = || {
                for (piece, first_line) in pieces.iter().zip(first_lines) {
                    lines.extend(piece.split.lines.iter().map(|line| first_line + line));
                    blanks.extend(piece.split.blanks.iter().map(|line| first_line + line));
                }
            };
            rayon::join(number_lines, || columns.par_iter_mut().enumerate().for_each(append));
        }
        Ok(Split { columns, lines, blanks })
    }

    /// The text of the first `rows` of every column, for a file that has been split before. It keeps
    /// to this thread, since the pool's others may be waiting for it.
    pub(super) fn spellings(&self, rows: usize) -> Vec<Texts> {
        let empty = vec![Gathered::Texts(Texts::default()); self.width];
        let mut whole = Piece::new(&empty);
        self.split_piece(self.start..self.text().len(), &empty, &mut whole);
        let texts = |column| match column {
            Gathered::Texts(mut texts) => {
                texts.truncate(rows);
                texts
            }
            _ => Texts::default(),
        };
        whole.split.columns.into_iter().map(texts).collect()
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
        let text = &self.text()[self.start..];
        let multiline = &self.quotes.multiline;
        let field_around = |at: usize| {
            multiline
                .get(multiline.partition_point(|field| field.end <= at))
                .filter(|field| field.start < at)
        };
        let (mut pieces, mut start) = (Vec::new(), 0);
        while start < text.len() {
            let mut end =
                line_end(text, start + PIECE_BYTES.max(self.width * PIECE_BYTES_PER_COLUMN));
            while let Some(field) = field_around(end) {
                end = line_end(text, field.end);
            }
            pieces.push(self.start + start..self.start + end);
            start = end;
        }
        pieces
    }

    fn split_piece(&self, range: Range<usize>, empty: &[Gathered], piece: &mut Piece) {
        let text = &*with_line_feeds(&self.text()[range]);
        piece.split.reset(empty);
        if self.split_plain(text, &mut piece.split).is_some() {
            piece.line_count = piece.split.lines.len();
        } else {
            piece.split.reset(empty);
            piece.fault = self.split_records(text, &mut piece.split);
            piece.line_count = count_lines(text);
        }
    }

    /// Gives the first fault, and the lines before it.
    fn split_records(&self, text: &[u8], split: &mut Split) -> Option<(usize, Problem)> {
        let (Split { columns, lines, blanks }, width) = (split, self.width);
        let (named, expected) = match &self.header {
            Some(names) => (names.len().max(self.least_width), self.least_width),
            None => (width, width),
        };
        let least = expected.max(width.saturating_sub(MOST_OMITTED_CELLS));
        let outcome = self.syntax.each_with_blanks(text, |record| {
            let (found, used) = (record.len(), named.min(width));
            let spills = found > used && record.cells().skip(used).any(|cell| !cell.is_empty());
            if record.is_blank() {
                // This is how pandas writes a missing value that is alone on its line.
                let is_missing_value = width == 1 && text[record.start] == b'"';
                let has_every_field = width == 1 || found >= least.max(2);
                if has_every_field && !is_missing_value {
                    blanks.push(record.lines_before);
                }
                if !(is_missing_value || (has_every_field && self.keeps_blank_rows())) {
                    return ControlFlow::Continue(());
                }
            } else if found < least || found > named.max(width) || spills {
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
        outcome.break_value()
    }

    /// The same, but faster, for text in which every line is a full row: a number is parsed where it
    /// lies, which also finds its end. `None` for any other text.
    fn split_plain(&self, bytes: &[u8], split: &mut Split) -> Option<()> {
        let is_simple =
            matches!(self.delimiter(), Delimiter::Comma | Delimiter::Semicolon | Delimiter::Tab)
                && !self.has_bare_strings()
                && self.header.as_ref().is_none_or(|names| names.len() >= self.width);
        let text = simdutf8::basic::from_utf8(bytes).ok().filter(|_| is_simple)?;
        let (delimiter, Split { columns, lines, .. }) = (self.delimiter().byte(), split);
        let (mut start, mut rows) = (0, 0);
        while start < bytes.len() {
            let mut is_blank = true;
            for (at, column) in columns.iter_mut().enumerate() {
                let (rest, ending) =
                    (bytes.get(start..)?, if at + 1 == self.width { b'\n' } else { delimiter });
                let ends_at = |length: usize| *rest.get(length).unwrap_or(&b'\n') == ending;
                if let Gathered::Numbers(numbers) = column
                    && !rest.first_chunk().is_some_and(|&[a, b]| b.is_ascii_digit() & (a == b'0'))
                    && let Some((number, length)) = leading_number(rest)
                    && ends_at(length)
                {
                    numbers.push(number);
                    (start, is_blank) = (start + length + 1, false);
                    continue;
                }
                let (cell, length) = match rest {
                    [b'"', inside @ ..] if self.syntax.has_quotes => {
                        let length =
                            find_either(b'"', b'\n', inside).filter(|&at| inside[at] == b'"')?;
                        (&text[start + 1..][..length], length + 2)
                    }
                    _ => {
                        let length = find_either(delimiter, b'\n', rest).unwrap_or(rest.len());
                        (&text[start..][..length], length)
                    }
                };
                let cell = ends_at(length).then(|| trimmed(cell))?;
                self.push(column, cell);
                (start, is_blank) = (start + length + 1, is_blank && cell.is_empty());
            }
            if is_blank {
                return None;
            }
            rows += 1;
        }
        lines.extend(0..rows);
        Some(())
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
