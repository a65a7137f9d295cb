//! FASTA: records of a `>` line and a sequence, which may run over many lines.

use std::collections::HashSet;

use crate::error::excerpt;
use crate::table::{Cells, Texts};
use crate::{Problem, ReadError, Table};

/// The column that holds each record's `>` line, without the `>`.
pub const HEADER: usize = 0;
pub const SEQUENCE: usize = 1;

pub(crate) fn read(text: &str, name: &str) -> Result<Table, ReadError> {
    let (mut headers, mut sequences, mut lines) = (Texts::default(), Texts::default(), Vec::new());
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if let Some(header) = line.strip_prefix('>') {
            headers.push(header.trim());
            sequences.push("");
            lines.push(number);
        } else if line.is_empty() || line.starts_with([';', '#']) {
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

/// A record's name: the first word of its header.
pub fn identifier(header: &str) -> &str {
    header.split_whitespace().next().unwrap_or(header)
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
