//! Decompressing a stream, whose first bytes tell how.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Problem;
use crate::limits::{FREE_BYTES, MAX_EXPANSION};

pub(crate) type Stream = Box<dyn Read + Send>;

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
        [0x1f, 0x8b, ..] => ("gzip", Box::new(flate2::read::MultiGzDecoder::new(bytes))),
        [b'B', b'Z', b'h', b'1'..=b'9'] => {
            ("bzip2", Box::new(bzip2::read::MultiBzDecoder::new(bytes)))
        }
        [0xfd, b'7', b'z', b'X'] => {
            ("xz", Box::new(liblzma::read::XzDecoder::new_multi_decoder(bytes)))
        }
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            ("zstd", Box::new(zstd::Decoder::new(bytes)?))
        }
        _ => return Ok((None, Box::new(bytes.stream))),
    };
    Ok((Some(name), Box::new(Bounded { stream, packed, unpacked: 0 })))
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
        if self.unpacked > FREE_BYTES.max(MAX_EXPANSION * self.packed.load(Relaxed)) {
            return Err(io::Error::other(Problem::Expansion));
        }
        Ok(len)
    }
}
