//! Checking quotes, which the CSV parser does not: it would let a stray one swallow lines.

use std::ops::Range;

use rayon::prelude::*;

use crate::Problem;
use crate::text::{blocks, find_either};

#[derive(Default)]
pub(super) struct Quotes {
    /// The quoted fields that hold a line break.
    pub multiline: Vec<Range<usize>>,
    /// The spaces between the start of a field and its quote.
    indented: Vec<Range<usize>>,
    /// Whether a quote is inside an unquoted field, or a field holds what looks like more rows.
    looks_unquoted: bool,
    /// The first fault, and where its field opens. Nothing past it was looked at.
    pub fault: Option<(usize, Problem)>,
}

impl Quotes {
    /// Each block is scanned by itself, on the current rayon pool. If none has a fault, then none
    /// ends inside a quoted field, so each was right to start outside one.
    pub fn scan(text: &[u8], delimiter: u8) -> Self {
        let scan = |block: &[u8]| {
            let quotes = Self::scan_in_order(block, delimiter);
            quotes.fault.is_none().then_some((quotes, block.len()))
        };
        let Some(parts) = blocks(text).into_par_iter().map(scan).collect::<Option<Vec<_>>>() else {
            return Self::scan_in_order(text, delimiter);
        };
        let (mut all, mut before) = (Self::default(), 0);
        for (part, len) in parts {
            let shifted = |range: Range<usize>| before + range.start..before + range.end;
            all.multiline.extend(part.multiline.into_iter().map(shifted));
            all.indented.extend(part.indented.into_iter().map(shifted));
            all.looks_unquoted |= part.looks_unquoted;
            before += len;
        }
        all
    }

    /// The same on this thread, for a little text.
    pub fn scan_in_order(text: &[u8], delimiter: u8) -> Self {
        let mut quotes = Self::default();
        let next = |from: usize, or| find_either(b'"', or, &text[from..]).map(|at| from + at);
        let is_padding = |byte: &&u8| **byte == b' ' && delimiter != b' ';
        let other_gap = if delimiter == b' ' { b'\t' } else { delimiter };
        let is_boundary = |byte: &u8| [delimiter, other_gap, b'\n', b'\r'].contains(byte);
        let mut position = 0;
        while let Some(open) = next(position, b'"') {
            let start = open - text[..open].iter().rev().take_while(is_padding).count();
            position = open + 1;
            if !text[..start].last().is_none_or(is_boundary) {
                quotes.looks_unquoted = true;
                continue;
            }
            let mut is_multiline = false;
            loop {
                let Some(close) = next(position, b'\n') else {
                    return Self { fault: Some((open, Problem::UnclosedQuote)), ..quotes };
                };
                position = close + 1;
                match text[close..] {
                    [b'\n', ..] => is_multiline = true,
                    [_, b'"', ..] => position += 1,
                    _ => break,
                }
            }
            if !text[position..].iter().find(|byte| !is_padding(byte)).is_none_or(is_boundary) {
                return Self { fault: Some((open, Problem::TextAfterQuote)), ..quotes };
            }
            quotes.indented.extend((start < open).then_some(start..open));
            if is_multiline {
                quotes.multiline.push(open..position);
                quotes.looks_unquoted |= delimiter == b'\t' && spans_rows(text, open..position);
            }
        }
        quotes
    }

    /// Whether the text is surely from a program that quotes its fields.
    pub fn are_well_formed(&self) -> bool {
        self.fault.is_none() && !self.looks_unquoted
    }

    pub fn has_indented(&self) -> bool {
        !self.indented.is_empty()
    }

    /// Moves each opening quote to the start of its field, which is where the parser looks for it.
    pub fn unindent(&self, text: &mut [u8]) {
        self.indented.iter().for_each(|spaces| text.swap(spaces.start, spaces.end));
    }
}

/// Whether a field has a tab, and each line that it touches has as many as the others.
fn spans_rows(text: &[u8], field: Range<usize>) -> bool {
    let start = memchr::memrchr(b'\n', &text[..field.start]).map_or(0, |at| at + 1);
    let end = memchr::memchr(b'\n', &text[field.end..]).map_or(text.len(), |at| field.end + at);
    let lines = text[start..end].split(|&byte| byte == b'\n');
    let filled = lines.filter(|line| !line.trim_ascii().is_empty());
    let mut tabs = filled.map(|line| memchr::memchr_iter(b'\t', line).count());
    let first = tabs.next();
    text[field].contains(&b'\t') && tabs.all(|count| Some(count) == first)
}
