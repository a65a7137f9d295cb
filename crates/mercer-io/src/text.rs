//! From a stream of bytes, perhaps compressed or in UTF-16, to blocks of whole lines.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr2, memrchr2};

use crate::{Problem, ReadError};

/// Room for a row of three million features at full precision.
pub(crate) const MAX_LINE_BYTES: usize = 64 << 20;
/// Small enough to be parsed from the processor's cache.
const BLOCK_BYTES: usize = 256 << 10;

type Stream<'a> = Box<dyn Read + Send + 'a>;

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
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let stream = Box::new(text);
        Ok(Self { stream, compression, unfinished: Vec::new(), failure: None, ended: false })
    }

    /// The next lines, or `None` at the end. A problem lies on the line after the last one given.
    pub fn next(&mut self) -> Result<Option<Vec<u8>>, Problem> {
        let mut block = std::mem::take(&mut self.unfinished);
        loop {
            if let Some(error) = self.failure.take() {
                return Err(match self.compression {
                    Some(format) if error.raw_os_error().is_none() => {
                        Problem::Archive(format, error)
                    }
                    _ => Problem::Io(error),
                });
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

/// Every decoder reads on through concatenated archives, as parallel compressors write them.
fn decompress<'a>(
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
