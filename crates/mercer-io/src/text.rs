//! From a stream of bytes, perhaps compressed or in UTF-16, to blocks of whole lines.

use std::io::{self, Cursor, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memchr2, memrchr2};

use crate::{Problem, ReadError};

/// Room for a row of three million features at full precision.
pub(crate) const MAX_LINE_BYTES: usize = 64 << 20;
/// Small enough to be parsed from the processor's cache.
const BLOCK_BYTES: usize = 256 << 10;

pub(crate) type Stream<'a> = Box<dyn Read + Send + 'a>;

pub(crate) struct Blocks<'a> {
    stream: Stream<'a>,
    compression: Option<&'static str>,
    /// The start of a line whose end has not been read.
    unfinished: Vec<u8>,
    /// Held back until the lines before it are handed out, so that its line number is known.
    failure: Option<io::Error>,
    ended: bool,
}

impl<'a> Blocks<'a> {
    pub fn new(source: impl Read + Send + 'a) -> io::Result<Self> {
        let (compression, bytes) = decompress(source)?;
        Ok(Self::of_decompressed(bytes, compression, None))
    }

    pub fn of_decompressed(
        bytes: Stream<'a>,
        compression: Option<&'static str>,
        encoding: Option<&'static Encoding>,
    ) -> Self {
        let stream = Box::new(decode(bytes, encoding));
        Self { stream, compression, unfinished: Vec::new(), failure: None, ended: false }
    }

    /// All of the text, which must be UTF-8 once decoded, with every line ending made LF.
    pub fn into_string(mut self, name: &str) -> Result<String, ReadError> {
        let mut text = String::new();
        loop {
            let error = |more: &[u8], problem| {
                ReadError::at(name, count_lines(text.as_bytes()) + count_lines(more) + 1, problem)
            };
            let Some(block) = self.next().map_err(|problem| error(&[], problem))? else {
                return Ok(text);
            };
            // Fixed-width exports pad their text with zero bytes, but not their first line.
            let is_text = || !is_binary(split_line(&block).0) && str::from_utf8(&block).is_ok();
            if text.is_empty() && is_binary(&block) && !is_text() {
                return Err(ReadError::of(name, Problem::Binary));
            }
            let block = with_line_feeds(block);
            text += str::from_utf8(&block)
                .map_err(|fault| error(&block[..fault.valid_up_to()], Problem::Encoding))?;
        }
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

/// Whether [`Blocks::into_string`] would give these very bytes.
pub(crate) fn needs_no_decoding(bytes: &[u8]) -> bool {
    let has_line_end = |part: &[u8]| memchr(b'\n', part).is_some();
    let is_plain = || {
        !bytes.starts_with("\u{feff}".as_bytes())
            && !is_binary(bytes)
            && bytes.chunks_exact(MAX_LINE_BYTES / 2).all(has_line_end)
            && memchr(b'\r', bytes).is_none()
    };
    rayon::join(is_plain, || Encoding::utf8_valid_up_to(bytes) == bytes.len()) == (true, true)
}

fn with_line_feeds(block: Vec<u8>) -> Vec<u8> {
    if memchr(b'\r', &block).is_none() {
        return block;
    }
    let (mut text, mut rest) = (Vec::with_capacity(block.len()), &block[..]);
    while !rest.is_empty() {
        let line;
        (line, rest) = split_line(rest);
        text.extend(line);
        text.push(b'\n');
    }
    text
}

pub(crate) fn count_lines(text: &[u8]) -> usize {
    memchr_iter(b'\n', text).count()
}

/// Every decoder reads on through concatenated archives, as parallel compressors write them.
pub(crate) fn decompress<'a>(
    mut source: impl Read + Send + 'a,
) -> io::Result<(Option<&'static str>, Stream<'a>)> {
    let mut magic = Vec::new();
    source.by_ref().take(4).read_to_end(&mut magic)?;
    let bytes = Cursor::new(magic.clone()).chain(source);
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => (Some("gzip"), Box::new(flate2::read::MultiGzDecoder::new(bytes))),
        [b'B', b'Z', b'h', b'1'..=b'9'] => {
            (Some("bzip2"), Box::new(bzip2::read::MultiBzDecoder::new(bytes)))
        }
        [0xfd, b'7', b'z', b'X'] => {
            (Some("xz"), Box::new(liblzma::read::XzDecoder::new_multi_decoder(bytes)))
        }
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            (Some("zstd"), Box::new(zstd::Decoder::new(bytes)?))
        }
        _ => (None, Box::new(bytes)),
    })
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

/// Reads a whole text, plain or compressed, with every line ending made LF. Messages call it `name`.
pub fn read_text(source: impl Read + Send, name: &str) -> Result<String, ReadError> {
    let error = |problem| ReadError { file: name.into(), line: None, problem };
    let mut blocks = Blocks::new(source).map_err(|cause| error(Problem::Io(cause)))?;
    let mut text = String::new();
    while let Some(block) = blocks.next().map_err(error)? {
        if is_binary(&block) {
            return Err(error(Problem::Binary));
        }
        text += &String::from_utf8_lossy(&block).replace("\r\n", "\n").replace('\r', "\n");
    }
    Ok(text)
}
