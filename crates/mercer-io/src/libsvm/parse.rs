//! One block of whole lines to rows. Working out what is wrong is kept off the fast path.

use memchr::{memchr, memchr_iter};

use super::lists::Listed;
use super::{MAX_INDEX, Rows};
use crate::Problem;
use crate::error::excerpt;
use crate::number::leading_number;
use crate::text::{is_binary, split_line};

pub(super) struct Block {
    /// Their lines count from the start of the block.
    pub rows: Rows,
    /// How many lines were read. A problem lies on the last of them.
    pub lines: usize,
    pub problem: Option<Problem>,
}

impl Block {
    /// If it `takes_lists`, a row may have several labels, or none.
    pub fn parse(mut text: &[u8], takes_lists: bool) -> Block {
        let mut block = Block { rows: Rows::new(), lines: 0, problem: None };
        let entries = memchr_iter(b':', text).count();
        block.rows.columns.reserve(entries);
        block.rows.values.reserve(entries);
        while !text.is_empty() {
            block.lines += 1;
            let (line, rest) = split_line(text);
            let content = line[..memchr(b'#', line).unwrap_or(line.len())].trim_ascii();
            if content.is_empty() {
                if takes_lists && line == b" " {
                    let blank = Listed { is_blank: true, ..Listed::unlabelled(block.lines) };
                    block.rows.listed.push(blank);
                }
            } else if let Err(problem) = block.push_row(content, takes_lists) {
                block.problem = Some(if is_binary(text) { Problem::Binary } else { problem });
                break;
            }
            text = rest;
        }
        block
    }

    fn push_row(&mut self, line: &[u8], takes_lists: bool) -> Result<(), Problem> {
        let rows = &mut self.rows;
        let (label, mut rest) = match number(line) {
            Some((label, rest)) => (Some(label), rest),
            None if takes_lists => {
                let (listed, rest) = label_list(line, self.lines)?;
                rows.listed.push(listed);
                // It holds the row's place until the lists are settled.
                (Some(0.0), rest)
            }
            None if first_word(line).contains(&b':') => (None, line),
            None => return Err(bad_label(line)),
        };
        let start = rows.columns.len();
        while !rest.is_empty() {
            if let Some((index, value, after)) = pair(rest) {
                rows.columns.push(index);
                rows.values.push(value);
                rest = after;
            } else {
                let query = rest.strip_prefix(b"qid:").and_then(number);
                rest = query.ok_or_else(|| bad_pair(line, first_word(rest)))?.1;
            }
        }
        let columns = &mut rows.columns[start..];
        if !columns.is_sorted_by(|left, right| left < right) {
            sort(columns, &mut rows.values[start..])?;
        }
        rows.width = rows.width.max(columns.last().map_or(0, |&last| last as usize + 1));
        if !rows.is_empty() && rows.labels.is_some() != label.is_some() {
            return Err(label_mismatch(label.is_some()));
        }
        if let Some(label) = label {
            // Adding zero makes -0 and 0 one class.
            rows.labels.get_or_insert_default().push(label + 0.0);
        }
        rows.offsets.push(rows.columns.len());
        rows.lines.push(self.lines);
        Ok(())
    }
}

/// The labels of a line that has none or several, and the text from its first feature on.
#[inline(never)]
fn label_list(text: &[u8], line: usize) -> Result<(Listed, &[u8]), Problem> {
    let word = first_word(text);
    if word.contains(&b':') {
        return Ok((Listed::unlabelled(line), text));
    }
    let listed = Listed::of_word(word, line).ok_or_else(|| match bad_label(text) {
        Problem::CommaInLabel(word) => Problem::LabelList(word),
        problem => problem,
    })?;
    Ok((listed, text[word.len()..].trim_ascii_start()))
}

/// A finite number that fills a word, and the text from the next word on.
#[inline]
fn number(text: &[u8]) -> Option<(f64, &[u8])> {
    // Indicator and count features are common enough for a path of their own.
    if let [digit @ b'0'..=b'9', b' ', rest @ ..] = text {
        return Some((f64::from(digit - b'0'), rest.trim_ascii_start()));
    }
    let (value, length) = leading_number(text)?;
    let rest = &text[length..];
    let is_whole_word = rest.first().is_none_or(u8::is_ascii_whitespace);
    is_whole_word.then(|| (value, rest.trim_ascii_start()))
}

#[inline]
fn pair(text: &[u8]) -> Option<(u32, f64, &[u8])> {
    let mut index = 0;
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            _ if index > u64::from(MAX_INDEX) => break,
            b'0'..=b'9' => index = index * 10 + u64::from(byte - b'0'),
            b':' if at > 0 => {
                return number(&text[at + 1..]).map(|(value, rest)| (index as u32, value, rest));
            }
            _ => break,
        }
    }
    None
}

fn sort(columns: &mut [u32], values: &mut [f64]) -> Result<(), Problem> {
    let mut entries: Vec<_> = columns.iter().copied().zip(values.iter().copied()).collect();
    entries.sort_unstable_by_key(|entry| entry.0);
    for (at, entry) in entries.into_iter().enumerate() {
        (columns[at], values[at]) = entry;
    }
    match columns.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(Problem::DuplicateIndex(pair[0])),
        None => Ok(()),
    }
}

pub(super) fn label_mismatch(row_has_label: bool) -> Problem {
    if row_has_label { Problem::UnexpectedLabel } else { Problem::MissingLabel }
}

#[cold]
fn bad_label(line: &[u8]) -> Problem {
    let word = first_word(line);
    if is_not_finite(word) {
        Problem::NotFinite(excerpt(word))
    } else if is_table(line) {
        Problem::Table(excerpt(line))
    } else if word.contains(&b',') {
        Problem::CommaInLabel(excerpt(word))
    } else {
        Problem::Label(excerpt(word))
    }
}

#[cold]
fn bad_pair(line: &[u8], word: &[u8]) -> Problem {
    let (index, value) = match memchr(b':', word) {
        Some(colon) => (&word[..colon], &word[colon + 1..]),
        None if is_table(line) => return Problem::Table(excerpt(line)),
        None => return Problem::Pair(excerpt(word)),
    };
    if index.is_empty() || !index.iter().all(u8::is_ascii_digit) {
        Problem::Pair(excerpt(word))
    } else if is_not_finite(value) {
        Problem::NotFinite(excerpt(word))
    } else if value.contains(&b',') {
        Problem::CommaInValue(excerpt(word))
    } else if number(value).is_some() {
        Problem::LargeIndex(excerpt(word))
    } else {
        Problem::Pair(excerpt(word))
    }
}

fn is_table(line: &[u8]) -> bool {
    !line.contains(&b':') && line.iter().any(|byte| b",;\t ".contains(byte))
}

fn is_not_finite(word: &[u8]) -> bool {
    fast_float2::parse::<f64, _>(word).is_ok_and(|value| !value.is_finite())
}

fn first_word(text: &[u8]) -> &[u8] {
    text.split(u8::is_ascii_whitespace).next().unwrap_or(text)
}
