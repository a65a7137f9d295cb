//! Checking quotes, which the CSV parser does not: it would let a stray one swallow lines.

use std::ops::Range;

use memchr::memchr;

use crate::Problem;

#[derive(Default)]
pub(super) struct Quotes {
    /// The quoted fields that hold a line break.
    pub multiline: Vec<Range<usize>>,
    /// Where a field starts and where its quote is, if spaces lie between.
    indented: Vec<(usize, usize)>,
    /// Whether a quote is inside an unquoted field, or a field holds what looks like more rows.
    looks_unquoted: bool,
    /// The first fault, and where its field opens. Nothing past it was looked at.
    pub fault: Option<(usize, Problem)>,
}

impl Quotes {
    pub fn scan(text: &[u8], delimiter: u8) -> Self {
        let mut quotes = Self::default();
        let next = |from: usize| memchr(b'"', &text[from..]).map(|at| from + at);
        let is_padding = |byte: &&u8| **byte == b' ' && delimiter != b' ';
        let is_boundary = |byte: &u8| *byte == delimiter || *byte == b'\n';
        let mut position = 0;
        while let Some(open) = next(position) {
            let start = open - text[..open].iter().rev().take_while(is_padding).count();
            position = open + 1;
            if !text[..start].last().is_none_or(is_boundary) {
                quotes.looks_unquoted = true;
                continue;
            }
            loop {
                let Some(close) = next(position) else {
                    return Self { fault: Some((open, Problem::UnclosedQuote)), ..quotes };
                };
                position = close + 1;
                if text.get(position) != Some(&b'"') {
                    break;
                }
                position += 1;
            }
            if !text[position..].iter().find(|byte| !is_padding(byte)).is_none_or(is_boundary) {
                return Self { fault: Some((open, Problem::TextAfterQuote)), ..quotes };
            }
            quotes.indented.extend((start < open).then_some((start, open)));
            if memchr(b'\n', &text[open..position]).is_some() {
                quotes.multiline.push(open..position);
                quotes.looks_unquoted |= text[open..position].contains(&delimiter);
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
        self.indented.iter().for_each(|&(start, quote)| text.swap(start, quote));
    }
}
