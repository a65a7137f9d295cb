//! Delimited text that is read a piece at a time.
//!
//! The first piece gives the layout. The few things that only the whole text can settle are assumed
//! from it, and the survey starts again if a later piece shows otherwise.

use std::sync::Arc;

use encoding_rs::Encoding;

use super::choice::{choose, preamble};
use super::cutter::{Cut, Cutter};
use super::spaces::with_spaces_alone;
use super::split::Split;
use super::syntax::{Syntax, head};
use super::{Delimited, Delimiter, Dialect};
use crate::content::{Bytes, Text};
use crate::large::{Pieces, Rereadable};
use crate::stored::Stored;
use crate::table::Marks;
use crate::table::survey::Survey;
use crate::text::{Blocks, count_lines};
use crate::{Decimal, LargeTable, Problem, ReadError, Table};

/// Enough for the lines that a layout is judged from.
const HEAD_BYTES: usize = 4 << 20;

/// How every piece is read.
#[derive(Clone)]
pub(super) struct Settled {
    pub marks: Marks,
    /// Which columns are not all plain numbers.
    pub is_text: Vec<bool>,
    /// Whether any bare string has a space inside.
    has_spaced_strings: bool,
}

/// A large file whose layout is known, and whose rows have not been read.
pub struct LargeText {
    content: Stored,
    encoding: Option<&'static Encoding>,
    piece_bytes: usize,
    /// Its first rows.
    pub head: Delimited,
    /// Of the whole text, where the head may have no quotes.
    syntax: Syntax,
}

/// The file once it has been surveyed.
struct SurveyedText {
    text: LargeText,
    settled: Settled,
    /// Without any blank columns at the end, and without the footer.
    width: usize,
    rows: usize,
}

/// What a piece has besides its table, which it lacks if it has no rows.
struct Piece {
    table: Option<Table>,
    blanks: Vec<usize>,
    warning_of_tail: Option<String>,
    has_spaced_strings: bool,
}

/// What a late piece showed.
enum Revision {
    Decimal(Decimal),
    QuotesAreText,
}

impl LargeText {
    pub(crate) fn open(
        content: Stored,
        encoding: Option<&'static Encoding>,
        name: String,
        dialect: &Dialect,
        piece_bytes: usize,
    ) -> Result<Self, ReadError> {
        let blocks = Blocks::new(Box::new(content.at(0)), None, encoding);
        let (head, syntax) = read_head(blocks, &name, dialect, true)?;
        Ok(Self { content, encoding, piece_bytes, head, syntax })
    }

    /// Reads and checks every row, on the current rayon pool. `stop` is asked between pieces.
    pub fn survey(mut self, stop: fn() -> bool) -> Result<LargeTable, ReadError> {
        let mut decimal = None;
        loop {
            let (Split { columns, .. }, marks) = self.head.columns()?;
            let is_text = columns.iter().map(|column| column.is_text()).collect();
            let marks = decimal.map_or(marks, Marks::Known);
            let mut settled = Settled { marks, is_text, has_spaced_strings: false };
            match self.try_survey(&mut settled, stop)? {
                Ok((survey, warnings)) => return self.finish(settled, survey, warnings),
                Err(Revision::Decimal(shown)) => decimal = Some(shown),
                Err(Revision::QuotesAreText) => {
                    let Delimited { name, dialect, .. } = &self.head;
                    (self.head, self.syntax) = read_head(self.blocks(), name, dialect, false)?;
                }
            }
        }
    }

    fn try_survey(
        &self,
        settled: &mut Settled,
        stop: fn() -> bool,
    ) -> Result<Result<(Survey, Vec<String>), Revision>, ReadError> {
        let (mut survey, mut cutter) = (Survey::default(), self.cutter());
        let (mut first_blank, mut blanks, mut at_end) = (None, 0, Vec::new());
        while let Some(cut) = self.next_cut(&mut cutter)? {
            if stop() {
                return Err(ReadError::of(&self.head.name, Problem::Stopped));
            } else if self.syntax.has_quotes
                && !Syntax::new(self.syntax.delimiter, cut.text.as_bytes()).has_quotes
            {
                return Ok(Err(Revision::QuotesAreText));
            }
            let is_last = cut.is_last;
            let piece = self.piece(cut, settled, self.head.width)?;
            first_blank = first_blank.or(piece.blanks.first().copied());
            blanks += piece.blanks.len();
            settled.has_spaced_strings |= piece.has_spaced_strings;
            if let Some(mut table) = piece.table {
                let texts = (0..self.head.width).filter_map(|at| table.untyped(at));
                if matches!(settled.marks, Marks::Unknown { .. })
                    && let Some(decimal) = Decimal::judge(texts)
                {
                    return Ok(Err(Revision::Decimal(decimal)));
                }
                for (at, is_text) in settled.is_text.iter_mut().enumerate() {
                    *is_text |= table.untyped(at).is_some();
                }
                if is_last {
                    if !self.head.dialect.keeps_every_row {
                        table.remove_footer(&survey.totals());
                    }
                    table.warn_of_footer(&survey.totals());
                    at_end.append(&mut table.warnings);
                }
                survey.add(table);
            }
            at_end.extend(piece.warning_of_tail);
        }
        let of_blanks = self.head.warning_of_blanks(first_blank.as_ref(), blanks);
        let warnings = self.head.warnings.iter().cloned().chain(of_blanks).chain(at_end);
        Ok(Ok((survey, warnings.collect())))
    }

    fn finish(
        self,
        settled: Settled,
        survey: Survey,
        warnings: Vec<String>,
    ) -> Result<LargeTable, ReadError> {
        let name = self.head.name.clone();
        let rows = survey.rows;
        let mut columns = survey.finish();
        if rows == 0 {
            return Err(ReadError::of(&name, Problem::Empty));
        }
        while columns.len() > self.head.fewest_columns()
            && columns.pop_if(|last| last.filled == 0).is_some()
        {}
        let notes = self.head.notes_with(settled.marks);
        let source = Box::new(SurveyedText { text: self, settled, width: columns.len(), rows });
        Ok(LargeTable { name, source, columns: Arc::new(columns), rows, notes, warnings })
    }

    fn blocks(&self) -> Blocks {
        Blocks::new(Box::new(self.content.at(0)), None, self.encoding)
    }

    fn cutter(&self) -> Cutter<'_> {
        Cutter::new(self.blocks(), &self.head.name)
    }

    fn next_cut(&self, cutter: &mut Cutter<'_>) -> Result<Option<Cut>, ReadError> {
        cutter.skip_to(self.head.first_line() - 1)?;
        cutter.next(self.piece_bytes, self.syntax)
    }

    /// Its first `width` columns.
    fn piece(&self, cut: Cut, settled: &Settled, width: usize) -> Result<Piece, ReadError> {
        let is_last = cut.is_last;
        let mut text = self.laid_out(cut, settled)?;
        let warning_of_tail = is_last.then(|| text.leave_out_tail()).flatten();
        let (Split { mut columns, lines, blanks }, marks) = text.columns()?;
        let has_spaced_strings = settled.has_spaced_strings || text.trim_bare_strings(&mut columns);
        columns.truncate(width);
        let table =
            (!lines.is_empty()).then(|| text.into_table(columns, lines, marks)).transpose()?;
        Ok(Piece { table, blanks, warning_of_tail, has_spaced_strings })
    }

    fn laid_out(&self, cut: Cut, settled: &Settled) -> Result<Delimited, ReadError> {
        let head = &self.head;
        let delimiter = self.syntax.delimiter;
        let lines_before = cut.lines_before;
        let has_quotes = self.syntax.has_quotes && cut.text.contains('"');
        let spaced =
            (delimiter == Delimiter::Space).then(|| with_spaces_alone(cut.text.as_bytes()));
        let mut text = spaced.flatten().unwrap_or_else(|| cut.text.into_bytes());
        let syntax = Syntax { delimiter, has_quotes };
        let quotes = syntax.checked_quotes(&text).map_err(|(at, problem)| {
            ReadError::at(&head.name, lines_before + count_lines(&text[..at]) + 1, problem)
        })?;
        quotes.unindent(&mut text);
        Ok(Delimited {
            name: head.name.clone(),
            content: Bytes::new(text),
            start: 0,
            tail: 0,
            syntax,
            quotes,
            header: head.header.clone(),
            dialect: head.dialect.clone(),
            notes: Vec::new(),
            warnings: Vec::new(),
            lines_before,
            settled: Some(settled.clone()),
            ..*head
        })
    }
}

/// The first rows, and the syntax that the rest is assumed to have.
fn read_head(
    blocks: Blocks,
    name: &str,
    dialect: &Dialect,
    may_have_quotes: bool,
) -> Result<(Delimited, Syntax), ReadError> {
    let mut cutter = Cutter::new(blocks, name);
    cutter.skip_to(dialect.skip)?;
    let ahead = cutter.peek(HEAD_BYTES)?;
    let (top, declared) = preamble(ahead, 0);
    let delimiter = choose(&ahead[top..], declared, name, dialect);
    let mut syntax =
        Syntax { delimiter, has_quotes: may_have_quotes && delimiter != Delimiter::None };
    // Titles may take up some of the lines, and the columns are judged from as many again.
    let bytes = top + 2 * head(&ahead[top..]).len();
    let Some(Cut { text, .. }) = cutter.next(bytes.max(1), syntax)? else {
        return Err(ReadError::of(name, Problem::Empty));
    };
    // The skipped lines keep their place, so that the others keep their numbers.
    let mut text = Text::of_string("\n".repeat(dialect.skip) + &text);
    text.has_quotes &= may_have_quotes;
    let had_quotes = text.has_quotes;
    let mut head = Delimited::new(text, name.into(), dialect)?;
    // These lines may be all there is, and then end in remarks.
    head.leave_out_tail();
    syntax.has_quotes &= head.syntax.has_quotes || !had_quotes;
    Ok((head, syntax))
}

impl Rereadable for SurveyedText {
    fn pieces(&self) -> Pieces<'_> {
        let (mut cutter, mut rows_left) = (self.text.cutter(), self.rows);
        let mut next = move || {
            while let Some(cut) = self.text.next_cut(&mut cutter)? {
                let is_last = cut.is_last;
                let Some(mut table) = self.text.piece(cut, &self.settled, self.width)?.table else {
                    continue;
                };
                if is_last && table.rows() > rows_left {
                    table.truncate(rows_left);
                }
                rows_left = rows_left.saturating_sub(table.rows());
                return Ok(Some(table));
            }
            Ok(None)
        };
        Box::new(std::iter::from_fn(move || next().transpose()))
    }
}
