//! Cutting a stream of text between its rows, which a quoted line break does not end.

use memchr::{memchr_iter, memrchr};

use super::quotes::Quotes;
use super::syntax::Syntax;
use crate::limits::MAX_LINE_BYTES;
use crate::text::{Blocks, count_lines, line_end};
use crate::{Problem, ReadError};

pub(super) struct Cutter<'a> {
    name: &'a str,
    blocks: Blocks,
    /// Whole lines that have been read, and not yet handed out.
    ahead: String,
    /// The lines above those.
    lines: usize,
}

/// Whole rows, whose lines end in LF.
pub(super) struct Cut {
    pub text: String,
    pub lines_before: usize,
    pub is_last: bool,
}

impl<'a> Cutter<'a> {
    pub fn new(blocks: Blocks, name: &'a str) -> Self {
        Self { name, blocks, ahead: String::new(), lines: 0 }
    }

    /// At least so much of what comes next, if there is that much.
    pub fn peek(&mut self, bytes: usize) -> Result<&[u8], ReadError> {
        while self.ahead.len() < bytes
            && self.blocks.extend(&mut self.ahead, self.name, self.lines)?
        {}
        Ok(self.ahead.as_bytes())
    }

    /// Passes over any of the file's first `lines` that are left.
    pub fn skip_to(&mut self, lines: usize) -> Result<(), ReadError> {
        while self.lines < lines && !self.peek(1)?.is_empty() {
            let end = memchr_iter(b'\n', self.ahead.as_bytes()).nth(lines - self.lines - 1);
            self.take(end.map_or(self.ahead.len(), |at| at + 1))?;
        }
        Ok(())
    }

    /// About so many bytes. The last cut has at least half as many, so that it holds any footer and
    /// the rows above that.
    pub fn next(&mut self, mut bytes: usize, syntax: Syntax) -> Result<Option<Cut>, ReadError> {
        loop {
            let enough = bytes + bytes / 2;
            let ahead = self.peek(enough)?;
            let end = line_end(ahead, bytes);
            let end = match ahead.len() {
                0 => return Ok(None),
                rest if rest < enough => rest,
                // A quote that is still open by now is at fault, as the piece's reader will say.
                _ if !syntax.has_quotes || bytes > MAX_LINE_BYTES => end,
                _ => end_of_rows(&ahead[..end], syntax.delimiter.byte()),
            };
            if end > 0 {
                return self.take(end).map(Some);
            }
            bytes *= 2;
        }
    }

    fn take(&mut self, end: usize) -> Result<Cut, ReadError> {
        let rest = self.ahead.split_off(end);
        let text = std::mem::replace(&mut self.ahead, rest);
        let lines_before = self.lines;
        self.lines += count_lines(text.as_bytes());
        Ok(Cut { text, lines_before, is_last: self.peek(1)?.is_empty() })
    }
}

/// Where the last whole row of these lines ends. Faults other than an open quote are passed over.
fn end_of_rows(text: &[u8], delimiter: u8) -> usize {
    let mut start = 0;
    loop {
        let rest = &text[start..];
        let line_start = |at: usize| memrchr(b'\n', &rest[..at]).map_or(0, |before| before + 1);
        let quotes = Quotes::scan_in_order(rest, delimiter);
        match quotes.fault {
            None => return text.len(),
            Some((open, Problem::UnclosedQuote)) => {
                let mut end = line_start(open);
                for field in quotes.multiline.iter().rev() {
                    if field.end > end {
                        end = line_start(field.start);
                    }
                }
                return start + end;
            }
            Some((open, _)) => start += line_end(rest, open),
        }
    }
}
