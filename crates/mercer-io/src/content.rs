//! The whole of a file, mapped or in memory.

use std::fs::File;
use std::ops::Deref;

use encoding_rs::Encoding;
use memchr::memchr;
use rayon::prelude::*;

use crate::limits::MAX_LINE_BYTES;
use crate::text::{blocks, is_binary};

pub(crate) struct Bytes {
    all: Box<dyn AsRef<[u8]> + Send + Sync>,
    /// Past any byte-order mark.
    start: usize,
}

impl Bytes {
    pub fn new(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self { all: Box::new(bytes), start: 0 }
    }

    #[allow(unsafe_code)]
    pub fn map(file: &File) -> Option<Self> {
        // SAFETY: the map is only read, and stays valid unless another program changes the file
        // meanwhile, which the manual rules out. Mercer's own output replaces a file, never rewrites it.
        unsafe { memmap2::Mmap::map(file) }.ok().map(Self::new)
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &(*self.all).as_ref()[self.start..]
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

/// UTF-8, whose lines end in LF or CRLF.
pub(crate) struct Text {
    pub bytes: Bytes,
    pub has_quotes: bool,
}

impl Text {
    pub fn of_string(text: String) -> Self {
        Self { has_quotes: text.contains('"'), bytes: Bytes::new(text) }
    }

    /// The bytes where they lie, checked on the current rayon pool. `None` for any that need
    /// decoding or may have a fault.
    pub fn of_utf8(mut bytes: Bytes) -> Option<Self> {
        const MARK: &[u8] = "\u{feff}".as_bytes();
        bytes.start = if bytes.starts_with(MARK) { MARK.len() } else { 0 };
        // Every check is made while a block is in the processor's cache.
        let has_quotes = |block: &[u8]| {
            let is_plain = block.len() <= MAX_LINE_BYTES
                && Encoding::utf8_valid_up_to(block) == block.len()
                && !has_lone_return(block);
            is_plain.then(|| memchr(b'"', block).is_some())
        };
        let found: Vec<bool> =
            blocks(&bytes).into_par_iter().map(has_quotes).collect::<Option<_>>()?;
        (!is_binary(&bytes)).then(|| Self { bytes, has_quotes: found.contains(&true) })
    }
}

/// Whether a CR ends a line by itself.
fn has_lone_return(text: &[u8]) -> bool {
    let Some(first) = memchr(b'\r', text) else { return false };
    let pairs = text[first..].iter().zip(&text[first + 1..]);
    pairs.fold(text.ends_with(b"\r"), |found, (&byte, &next)| {
        found | (byte == b'\r') & (next != b'\n')
    })
}
