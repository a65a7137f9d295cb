//! A file or stream whose format is known, and which has not yet been read.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use encoding_rs::Encoding;

use crate::text::{Blocks, Stream, decode, decompress, needs_no_decoding};
use crate::{Array, Delimited, Dialect, Format, Problem, ReadError, Table, fasta, libsvm};

/// The format is told from this much of the content.
const HEAD_BYTES: u64 = 64 << 10;

/// Data in any format, plain or compressed with gzip, bzip2, xz or zstd.
pub struct Input {
    name: String,
    head: Vec<u8>,
    rest: Stream<'static>,
    compression: Option<&'static str>,
    encoding: Option<&'static Encoding>,
    /// A regular file whose bytes are the content, and so can be mapped.
    file: Option<File>,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let name = path.display().to_string();
        let unreadable = |error| ReadError::of(&name, Problem::Io(error));
        let file = File::open(path).map_err(unreadable)?;
        let mut input = Self::new(file.try_clone().map_err(unreadable)?, &name)?;
        let is_regular = file.metadata().is_ok_and(|metadata| metadata.is_file());
        input.file = (is_regular && input.compression.is_none()).then_some(file);
        Ok(input)
    }

    /// Reads from any stream, which messages call `name`.
    pub fn new(source: impl Read + Send + 'static, name: &str) -> Result<Self, ReadError> {
        let (compression, mut rest) =
            decompress(source).map_err(|error| ReadError::of(name, Problem::Io(error)))?;
        let mut head = Vec::new();
        let outcome = rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head);
        outcome.map_err(|error| ReadError::of(name, Problem::of_reading(compression, error)))?;
        Ok(Self { name: name.into(), head, rest, compression, encoding: None, file: None })
    }

    /// The encoding of text that has no byte-order mark, if it is not UTF-8.
    pub fn encoding(self, encoding: Option<&'static Encoding>) -> Self {
        Self { encoding, ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the content looks like. The name's extension decides only where that is unclear.
    pub fn format(&self) -> Result<Format, ReadError> {
        let binary = Format::of_magic(&self.head).map_err(|problem| self.error(problem))?;
        let mut text = Vec::new();
        let outcome = decode(&self.head[..], self.encoding).read_to_end(&mut text);
        outcome.map_err(|error| self.error(Problem::Io(error)))?;
        Ok(binary.unwrap_or_else(|| Format::of_text(&String::from_utf8_lossy(&text), &self.name)))
    }

    pub fn libsvm(self) -> libsvm::Reader<'static> {
        let name = self.name.clone();
        libsvm::Reader::of_blocks(self.blocks(), name)
    }

    /// All of the text, with every line ending made LF.
    pub fn text(self) -> Result<String, ReadError> {
        let name = self.name.clone();
        self.blocks().into_string(&name)
    }

    /// CSV and its kin. What `dialect` leaves open is worked out from the text.
    pub fn delimited(self, dialect: &Dialect) -> Result<Delimited, ReadError> {
        let name = self.name.clone();
        let mapped = self.file.as_ref().filter(|_| self.encoding.is_none()).and_then(map);
        let content: Bytes = match mapped.filter(|bytes| needs_no_decoding(bytes)) {
            Some(mapped) => Box::new(mapped),
            None => Box::new(self.text()?),
        };
        Delimited::new(content, name, dialect)
    }

    /// A table with the columns [`fasta::HEADER`] and [`fasta::SEQUENCE`].
    pub fn fasta(self) -> Result<Table, ReadError> {
        let name = self.name.clone();
        fasta::read(&self.text()?, &name)
    }

    pub fn npy(self) -> Result<Array, ReadError> {
        let name = self.name.clone();
        Array::read(self.bytes()?, &name)
    }

    #[cfg(feature = "parquet")]
    pub fn parquet(self) -> Result<Table, ReadError> {
        let name = self.name.clone();
        crate::parquet::read(self.bytes()?, &name)
    }

    #[cfg(not(feature = "parquet"))]
    pub fn parquet(self) -> Result<Table, ReadError> {
        Err(self
            .error(Problem::Malformed("Parquet", "this build lacks the feature `parquet`".into())))
    }

    fn blocks(self) -> Blocks<'static> {
        let bytes = Box::new(Cursor::new(self.head).chain(self.rest));
        Blocks::of_decompressed(bytes, self.compression, self.encoding)
    }

    fn bytes(mut self) -> Result<Bytes, ReadError> {
        if let Some(map) = self.file.as_ref().and_then(map) {
            return Ok(Box::new(map));
        }
        match self.rest.read_to_end(&mut self.head) {
            Ok(_) => Ok(Box::new(self.head)),
            Err(error) => Err(self.error(Problem::of_reading(self.compression, error))),
        }
    }

    fn error(&self, problem: Problem) -> ReadError {
        ReadError::of(&self.name, problem)
    }
}

/// The whole of a file, mapped or in memory.
pub(crate) type Bytes = Box<dyn AsRef<[u8]> + Send + Sync>;

#[allow(unsafe_code)]
fn map(file: &File) -> Option<memmap2::Mmap> {
    // SAFETY: the map is only read, and stays valid unless another program changes the file
    // meanwhile, which the manual rules out. Mercer's own output replaces a file, never rewrites it.
    unsafe { memmap2::Mmap::map(file) }.ok()
}
