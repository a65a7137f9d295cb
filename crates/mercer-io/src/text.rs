//! From a stream of bytes, perhaps in UTF-16, to blocks of whole lines.

use std::borrow::Cow;
use std::io::{self, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memchr2, memrchr2};

use crate::compression::Stream;
use crate::limits::MAX_LINE_BYTES;
use crate::{Problem, ReadError};

/// Small enough to be parsed from the processor's cache.
const BLOCK_BYTES: usize = 256 << 10;

pub(crate) struct Blocks {
    stream: Stream,
    compression: Option<&'static str>,
    /// The start of a line whose end has not been read.
    unfinished: Vec<u8>,
    /// Held back until the lines before it are handed out, so that its line number is known.
    failure: Option<io::Error>,
    ended: bool,
}

impl Blocks {
    /// `compression` is what the bytes have come out of, for messages.
    pub fn new(
        bytes: Stream,
        compression: Option<&'static str>,
        encoding: Option<&'static Encoding>,
    ) -> Self {
        let stream = Box::new(decode(bytes, encoding));
        Self { stream, compression, unfinished: Vec::new(), failure: None, ended: false }
    }

    /// All of the text, which must be UTF-8 once decoded, with every line ending made LF.
    pub fn into_string(mut self, name: &str) -> Result<String, ReadError> {
        let mut text = String::new();
        while self.extend(&mut text, name, 0)? {}
        Ok(text)
    }

    /// Adds the next lines of that, and tells whether there were any. So many lines came before `text`.
    pub fn extend(
        &mut self,
        text: &mut String,
        name: &str,
        lines: usize,
    ) -> Result<bool, ReadError> {
        let error = |more: &[u8], problem| {
            ReadError::at(
                name,
                lines + count_lines(text.as_bytes()) + count_lines(more) + 1,
                problem,
            )
        };
        let Some(block) = self.next().map_err(|problem| error(&[], problem))? else {
            return Ok(false);
        };
        // Fixed-width exports pad their text with zero bytes, but not their first line.
        let is_text = || !is_binary(split_line(&block).0) && str::from_utf8(&block).is_ok();
        if lines == 0 && text.is_empty() && is_binary(&block) && !is_text() {
            return Err(ReadError::of(name, Problem::Binary));
        }
        let block = with_line_feeds(&block);
        let more = str::from_utf8(&block)
            .map_err(|fault| error(&block[..fault.valid_up_to()], Problem::Encoding))?;
        text.push_str(more);
        Ok(true)
    }

    /// The next lines, with LF endings, and U+FFFD for what is not UTF-8.
    pub fn next_lossy(&mut self, name: &str) -> Result<Option<String>, ReadError> {
        let block = self.next().map_err(|problem| ReadError::of(name, problem))?;
        if block.as_deref().is_some_and(is_binary) {
            return Err(ReadError::of(name, Problem::Binary));
        }
        Ok(block.map(|block| String::from_utf8_lossy(&with_line_feeds(&block)).into_owned()))
    }

    /// The next lines, or `None` at the end. A problem lies on the line after the last one given.
    pub fn next(&mut self) -> Result<Option<Vec<u8>>, Problem> {
        let mut block = std::mem::take(&mut self.unfinished);
        loop {
            if let Some(error) = self.failure.take() {
                return Err(Problem::of_reading(self.compression, error));
            }
            if self.ended {
                return Ok(Some(block).filter(|block| !block.is_empty()));
            }
            let unsearched = block.len().saturating_sub(1);
            block.reserve(BLOCK_BYTES);
            match self.stream.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block) {
                Ok(count) => self.ended = count < BLOCK_BYTES,
                Err(error) => self.failure = Some(error),
            }
            // A last CR may be half of a CRLF, which must not be split.
            let fresh = &block[unsearched..];
            let fresh = fresh.strip_suffix(b"\r").unwrap_or(fresh);
            if unsearched + memchr2(b'\n', b'\r', fresh).unwrap_or(fresh.len()) > MAX_LINE_BYTES {
                return Err(if is_binary(&block) { Problem::Binary } else { Problem::LongLine });
            }
            if let Some(last) = memrchr2(b'\n', b'\r', fresh) {
                self.unfinished = block.split_off(unsearched + last + 1);
                return Ok(Some(block));
            }
        }
    }
}

/// Gives UTF-8. A byte-order mark overrules `encoding`.
pub(crate) fn decode<R: Read>(bytes: R, encoding: Option<&'static Encoding>) -> impl Read + use<R> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(bytes)
}

/// With every line ending made LF.
pub(crate) fn with_line_feeds(text: &[u8]) -> Cow<'_, [u8]> {
    if memchr(b'\r', text).is_none() {
        return text.into();
    }
    let (mut copy, mut start) = (Vec::with_capacity(text.len()), 0);
    for end in memchr_iter(b'\r', text) {
        copy.extend_from_slice(&text[start..end]);
        if text.get(end + 1) != Some(&b'\n') {
            copy.push(b'\n');
        }
        start = end + 1;
    }
    copy.extend_from_slice(&text[start..]);
    copy.into()
}

/// Just past the first LF from a place on, or else the end of the text.
pub(crate) fn line_end(text: &[u8], from: usize) -> usize {
    let from = from.min(text.len());
    memchr(b'\n', &text[from..]).map_or(text.len(), |at| from + at + 1)
}

/// Text that is all in memory, as runs of whole lines.
pub(crate) fn blocks(mut text: &[u8]) -> Vec<&[u8]> {
    let next = || text.split_off(..line_end(text, BLOCK_BYTES)).filter(|block| !block.is_empty());
    std::iter::from_fn(next).collect()
}

/// As `memchr2`, for a byte that is likely to be among the first few, where a call would cost more
/// than the search.
#[inline(always)]
pub(crate) fn find_either(one: u8, other: u8, text: &[u8]) -> Option<usize> {
    const EACH: u128 = u128::from_le_bytes([1; 16]);
    let Some(&start) = text.first_chunk() else { return memchr2(one, other, text) };
    // The lowest bit that is set marks the first such byte.
    let marks = |byte| {
        let differences = u128::from_le_bytes(start) ^ u128::from_le_bytes([byte; 16]);
        differences.wrapping_sub(EACH) & !differences & (EACH << 7)
    };
    match marks(one) | marks(other) {
        0 => memchr2(one, other, text),
        marks => Some(marks.trailing_zeros() as usize / 8),
    }
}

/// The lines that are neither blank nor start with one of the `comments`, trimmed.
pub(crate) fn telling_lines<'t>(text: &'t str, comments: &[char]) -> impl Iterator<Item = &'t str> {
    let lines = text.split(['\n', '\r']).map(str::trim);
    lines.filter(move |line| !line.is_empty() && !line.starts_with(comments))
}

pub(crate) fn count_lines(text: &[u8]) -> usize {
    memchr_iter(b'\n', text).count()
}

/// Splits off the first line and its ending, which is LF, CRLF or CR.
pub(crate) fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    let (line, rest) = text.split_at(memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
    (line, rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or(rest))
}

/// No text has a zero byte, and nearly every other kind of file has one early on.
pub(crate) fn is_binary(text: &[u8]) -> bool {
    memchr(0, &text[..text.len().min(1024)]).is_some()
}
