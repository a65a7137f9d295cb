//! FASTA: records of a `>` line and a sequence, which may run over many lines.

use std::collections::HashSet;

use crate::error::excerpt;
use crate::table::{Cells, Texts};
use crate::text::telling_lines;
use crate::{Problem, ReadError, Table};

/// The column that holds each record's `>` line, without the `>`.
pub const HEADER: usize = 0;
pub const SEQUENCE: usize = 1;

const COMMENTS: [char; 2] = [';', '#'];
/// Words are shorter than this, and the lines of most sequences are not.
const LONG_LINE: usize = 20;

pub(crate) fn read(text: &str, name: &str) -> Result<Table, ReadError> {
    let mut headers = Texts::default();
    let mut sequences = Texts::default();
    let mut lines = Vec::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if let Some(header) = line.strip_prefix('>') {
            headers.push(header.trim());
            sequences.push("");
            lines.push(number);
        } else if line.is_empty() || line.starts_with(COMMENTS) {
            continue;
        } else if lines.is_empty() || line.contains('>') {
            return Err(ReadError::at(name, number, Problem::Fasta(excerpt(line))));
        } else {
            line.split_whitespace().for_each(|part| sequences.extend_last(part));
        }
    }
    let names = vec!["header".into(), "sequence".into()];
    Table::new(name, Some(names), vec![Cells::Text(headers), Cells::Text(sequences)], lines)
}

/// Whether the lines between the headers can only be sequences. They are letters with no spaces,
/// and either one is longer than a word, or all are capitals or nucleotides under a name such as `>a`.
pub(crate) fn holds_residues(head: &str) -> bool {
    let lines = telling_lines(head, &COMMENTS);
    let (headers, lines): (Vec<&str>, Vec<&str>) = lines.partition(|line| line.starts_with('>'));
    let letters = || lines.iter().flat_map(|line| line.chars()).filter(|&it| !"*-".contains(it));
    let is_name = |header: &&str| header[1..].starts_with(char::is_alphanumeric);
    let are_codes = letters().all(|letter| letter.is_uppercase() || "acgtun".contains(letter));
    let has_long_line = lines.iter().any(|line| line.len() >= LONG_LINE);
    // The head may end in a header, and a few records may be empty.
    2 * lines.len() >= headers.len()
        && letters().next().is_some()
        && letters().all(|letter| letter.is_ascii_alphabetic())
        && (has_long_line || (are_codes && headers.iter().all(is_name)))
}

/// A record's name: the first word of its header.
pub fn identifier(header: &str) -> &str {
    header.split_whitespace().next().unwrap_or(header)
}

/// A header's fields lie between `|`, or if it has none, spaces. They count from 0, with -1 the last.
pub fn field(header: &str, number: isize) -> Option<&str> {
    let fields: Vec<&str> = match header.contains('|') {
        true => header.split('|').map(str::trim).collect(),
        false => header.split_whitespace().collect(),
    };
    let from = if number < 0 { fields.len() } else { 0 };
    fields.get(from.checked_add_signed(number)?).copied()
}

/// Each record's label by the first rule that gives every record one, and that rule in words.
pub fn labels<'a>(headers: &[&'a str]) -> Option<(Vec<&'a str>, &'static str)> {
    let repeat = 2 * headers.iter().collect::<HashSet<_>>().len() <= headers.len();
    let tagged = |header: &'a str| {
        let mut fields = header.split([' ', '\t', '|', ';', '[', ']']);
        fields.find_map(|field| field.strip_prefix("label=").or(field.strip_prefix("class=")))
    };
    let second_word = |header: &'a str| {
        let mut words = header.split_whitespace();
        words.nth(1).filter(|_| words.next().is_none() && !header.contains(" |"))
    };
    let last_field = |header: &'a str| header.rsplit_once('|').map(|(_, last)| last.trim());
    let by = |rule: &dyn Fn(&'a str) -> Option<&'a str>, words| {
        let label = |&header| rule(header).filter(|label| !label.is_empty());
        Some((headers.iter().map(label).collect::<Option<_>>()?, words))
    };
    by(&tagged, "`label=` in each header")
        .or_else(|| by(&|header| repeat.then_some(header), "the whole of each header"))
        .or_else(|| by(&second_word, "the second word of each header"))
        .or_else(|| by(&last_field, "the last `|` field of each header"))
}
