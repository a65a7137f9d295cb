//! Fields between runs of spaces and tabs, which the CSV parser takes as spaces alone.

use memchr::{memchr, memmem};

use crate::table::spelling::is_number;

/// The text with a space for each tab outside quotes, and one inside each empty pair of quotes, so
/// that those stay a field. `None` if it has neither.
pub(super) fn with_spaces_alone(text: &[u8]) -> Option<Vec<u8>> {
    memchr(b'\t', text).or_else(|| memmem::find(text, b"\"\""))?;
    let (mut spaced, mut rest) = (Vec::with_capacity(text.len()), text);
    while let Some(&byte) = rest.first() {
        let starts_field = spaced.last().is_none_or(|last| b" \n".contains(last));
        let length = if byte == b'"' && starts_field { quoted_length(rest) } else { 1 };
        match &rest[..length] {
            b"\t" => spaced.push(b' '),
            b"\"\"" => spaced.extend(b"\" \""),
            other => spaced.extend(other),
        }
        rest = &rest[length..];
    }
    Some(spaced)
}

/// Up to the quote that closes the first, or else all of the text.
fn quoted_length(text: &[u8]) -> usize {
    let mut end = 1;
    while let Some(quote) = memchr(b'"', &text[end..]) {
        end += quote + 1;
        if text.get(end) != Some(&b'"') {
            return end;
        }
        end += 1;
    }
    text.len()
}

/// Whether every line starts with numbers that spaces set in columns. A tab after those is one more
/// gap, and not the delimiter.
pub(super) fn are_aligned_numbers(head: &[u8]) -> bool {
    let is_aligned = |line: &str| {
        let start = line.split('\t').next().unwrap_or(line).trim();
        let numbers = start.split_whitespace().filter(|word| is_number(word)).count();
        start.contains("  ") && numbers > 2 && 2 * numbers > start.split_whitespace().count()
    };
    String::from_utf8_lossy(head).lines().filter(|line| !line.trim().is_empty()).all(is_aligned)
}
