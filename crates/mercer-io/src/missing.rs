//! The words that tables use for a value that is not there.

/// In lower case.
pub const MISSING_WORDS: [&str; 8] = ["", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"];

/// Whether a trimmed cell is blank, or one of the usual markers in any case.
#[inline]
pub fn is_missing(text: impl AsRef<[u8]>) -> bool {
    let text = text.as_ref();
    text.len() <= 4
        && MISSING_WORDS.iter().any(|marker| marker.as_bytes().eq_ignore_ascii_case(text))
}
