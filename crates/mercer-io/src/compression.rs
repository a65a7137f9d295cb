//! Decompressing a stream, whose first bytes tell how.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flate2::bufread::GzDecoder;

use crate::Problem;
use crate::limits::most_expanded;

pub(crate) type Stream = Box<dyn Read + Send>;

/// The most that `zstd --long` writes. A window takes memory only as the content fills it.
const ZSTD_WINDOW_BITS: u32 = if usize::BITS == 64 { 31 } else { 30 };

/// The name of the compression, if there is any, and the content. Every decoder reads on through
/// concatenated archives, as parallel compressors write them.
pub(crate) fn decompress(
    mut source: impl Read + Send + 'static,
) -> io::Result<(Option<&'static str>, Stream)> {
    let mut magic = Vec::new();
    source.by_ref().take(4).read_to_end(&mut magic)?;
    let packed = Arc::<AtomicU64>::default();
    let bytes = Counted { stream: Cursor::new(magic.clone()).chain(source), count: packed.clone() };
    let (name, stream): (_, Stream) = match magic[..] {
        [0x1f, 0x8b, ..] => ("gzip", Box::new(Gzip::new(Box::new(bytes)))),
        [b'B', b'Z', b'h', b'1'..=b'9'] => {
            ("bzip2", Box::new(bzip2::read::MultiBzDecoder::new(bytes)))
        }
        [0xfd, b'7', b'z', b'X'] => {
            ("xz", Box::new(liblzma::read::XzDecoder::new_multi_decoder(bytes)))
        }
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            let mut decoder = zstd::Decoder::new(bytes)?;
            decoder.window_log_max(ZSTD_WINDOW_BITS)?;
            ("zstd", Box::new(decoder))
        }
        _ => return Ok((None, Box::new(bytes.stream))),
    };
    Ok((Some(name), Box::new(Bounded { stream, packed, unpacked: 0 })))
}

/// Any number of members. Zeros may follow each, as writers pad them to whole blocks.
struct Gzip {
    /// `None` after the last.
    member: Option<GzDecoder<BufReader<Stream>>>,
}

impl Gzip {
    fn new(bytes: Stream) -> Self {
        Self { member: Some(GzDecoder::new(BufReader::with_capacity(32 << 10, bytes))) }
    }
}

impl Read for Gzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.member {
            let len = member.read(buffer)?;
            if len > 0 || buffer.is_empty() {
                return Ok(len);
            }
            let has_more = skip_zeros(member.get_mut())?;
            let ended = self.member.take().filter(|_| has_more);
            self.member = ended.map(|ended| GzDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}

/// Tells whether anything follows them.
fn skip_zeros(bytes: &mut BufReader<Stream>) -> io::Result<bool> {
    loop {
        let next = bytes.fill_buf()?;
        match next.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!next.is_empty()),
            zeros => bytes.consume(zeros),
        }
    }
}

struct Counted<R> {
    stream: R,
    count: Arc<AtomicU64>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.stream.read(buffer)?;
        self.count.fetch_add(len as u64, Relaxed);
        Ok(len)
    }
}

/// Fails before a small file can fill the memory.
struct Bounded {
    stream: Stream,
    packed: Arc<AtomicU64>,
    unpacked: u64,
}

impl Read for Bounded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.stream.read(buffer)?;
        self.unpacked += len as u64;
        if self.unpacked > most_expanded(self.packed.load(Relaxed)) {
            return Err(io::Error::other(Problem::Expansion));
        }
        Ok(len)
    }
}
