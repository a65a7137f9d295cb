//! A file or stream whose format is known, and which has not yet been read.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use encoding_rs::Encoding;

use crate::compression::{Stream, decompress};
use crate::content::{Bytes, Text};
use crate::delimited::LargeText;
use crate::directory::Directory;
#[cfg(feature = "parquet")]
use crate::parquet;
use crate::stored::Stored;
use crate::text::{Blocks, decode, with_line_feeds};
use crate::{
    Arff, Array, Delimited, Delimiter, Dialect, Format, Markers, Problem, ReadError, Table,
};
use crate::{LargeTable, arff, delimited, fasta, libsvm, workbook, zipped};

/// The format is told from this much of the content.
const HEAD_BYTES: u64 = 64 << 10;

/// Data in any format, plain or compressed with gzip, bzip2, xz or zstd.
pub struct Input {
    name: String,
    head: Vec<u8>,
    rest: Stream,
    compression: Option<&'static str>,
    encoding: Option<&'static Encoding>,
    /// A regular file whose bytes are the content, and so can be mapped.
    file: Option<File>,
    /// If it is one. The content is then that of its first part.
    directory: Option<Directory>,
}

impl Input {
    /// A file, or a directory of Parquet files.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let name = path.display().to_string();
        if path.is_dir() {
            let directory = Directory::list(path)?;
            let first = Self::open(&directory.parts[0].path)?;
            return Ok(Self { name, directory: Some(directory), ..first });
        }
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
        let name = name.into();
        Ok(Self { name, head, rest, compression, encoding: None, file: None, directory: None })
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
        self.format_or(Format::Libsvm)
    }

    /// The same, with this format for a number on each line, which could be a label or a feature.
    pub fn format_or(&self, of_bare_numbers: Format) -> Result<Format, ReadError> {
        if self.directory.is_some() {
            return Ok(Format::Parquet);
        }
        let binary = match Format::of_magic(&self.head) {
            // A workbook's members may come in any order.
            Err(Problem::Zip) if self.named_format() == Some(Format::Xlsx) => Some(Format::Xlsx),
            outcome => outcome.map_err(|problem| self.error(problem))?,
        };
        let text = self.head_text()?;
        Ok(binary.unwrap_or_else(|| Format::of_text(&text, &self.name, of_bare_numbers)))
    }

    /// Whether it starts with records of residues, and not just with `>` as a quoted message does.
    pub fn is_plainly_fasta(&self) -> Result<bool, ReadError> {
        Ok(fasta::holds_residues(&self.head_text()?))
    }

    /// Whether any of its first lines starts with a list of labels, if it is LIBSVM text.
    pub fn shows_label_lists(&self) -> bool {
        let is_list = |line: &str| {
            line.split([' ', '\t', '#']).next().is_some_and(|first| first.contains(','))
        };
        self.head_text().is_ok_and(|text| text.lines().any(is_list))
    }

    /// The usual number of fields in its first lines, if it is text with this delimiter.
    pub fn width(&self, delimiter: Delimiter) -> usize {
        let width = |text: String| delimited::width(&with_line_feeds(text.as_bytes()), delimiter).0;
        self.head_text().map_or(1, width)
    }

    fn head_text(&self) -> Result<String, ReadError> {
        let mut text = Vec::new();
        let outcome = decode(&self.head[..], self.encoding).read_to_end(&mut text);
        outcome.map_err(|error| self.error(Problem::Io(error)))?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    /// What a binary format's first bytes say, or else the name's extension. Text is not looked at.
    pub fn named_format(&self) -> Option<Format> {
        Format::of_magic(&self.head).ok().flatten().or_else(|| Format::of_name(&self.name))
    }

    pub fn libsvm(self) -> libsvm::Reader {
        let name = self.name.clone();
        libsvm::Reader::new(self.blocks(), name)
    }

    /// All of the text, with every line ending made LF. What is not UTF-8, as in a comment, becomes
    /// U+FFFD.
    pub fn text(self) -> Result<String, ReadError> {
        let mut all = String::new();
        self.each_text(|text| {
            all += text;
            Ok::<(), ReadError>(())
        })?;
        Ok(all)
    }

    /// CSV and its kin, read on the current rayon pool. What `dialect` leaves open is worked out
    /// from the text.
    pub fn delimited(self, dialect: &Dialect) -> Result<Delimited, ReadError> {
        let name = self.name.clone();
        let mapped = self.file.as_ref().filter(|_| self.encoding.is_none()).and_then(Bytes::map);
        let text = match mapped.and_then(Text::of_utf8) {
            Some(text) => text,
            None => Text::of_string(self.blocks().into_string(&name)?),
        };
        Delimited::new(text, name, dialect)
    }

    /// A table with the columns [`fasta::HEADER`] and [`fasta::SEQUENCE`].
    pub fn fasta(self) -> Result<Table, ReadError> {
        let name = self.name.clone();
        fasta::read(&self.blocks().into_string(&name)?, &name)
    }

    /// A table with the column [`ts::SERIES`](crate::ts::SERIES), and any labels after it.
    pub fn ts(self) -> Result<(Table, crate::ts::Labels), ReadError> {
        let name = self.name.clone();
        crate::ts::read(&self.blocks().into_string(&name)?, &name)
    }

    /// An npy file, or an npz file of one array.
    pub fn npy(self) -> Result<Array, ReadError> {
        let name = self.name.clone();
        let mut bytes = self.bytes()?;
        if bytes.starts_with(zipped::MAGIC) {
            bytes = zipped::only_array(&bytes).map_err(|problem| ReadError::of(&name, problem))?;
        }
        Array::read(bytes, &name)
    }

    /// The `markers` may stand in place of a value of any type.
    pub fn arff(self, markers: &Markers) -> Result<Arff, ReadError> {
        let name = self.name.clone();
        arff::read(self.blocks(), &name, markers)
    }

    /// A sheet of an Excel workbook, as the same cells in a CSV file would be read.
    pub fn xlsx(self, dialect: &Dialect) -> Result<Delimited, ReadError> {
        let name = self.name.clone();
        workbook::read(&self.bytes()?, &name, dialect)
    }

    /// Whether it starts as a zip archive does, and so is no text.
    pub fn is_zip(&self) -> bool {
        self.head.starts_with(zipped::MAGIC)
    }

    fn blocks(self) -> Blocks {
        let bytes = Box::new(Cursor::new(self.head).chain(self.rest));
        Blocks::new(bytes, self.compression, self.encoding)
    }

    fn bytes(mut self) -> Result<Bytes, ReadError> {
        if let Some(map) = self.file.as_ref().and_then(Bytes::map) {
            return Ok(map);
        }
        match self.rest.read_to_end(&mut self.head) {
            Ok(_) => Ok(Bytes::new(self.head)),
            Err(error) => Err(self.error(Problem::of_reading(self.compression, error))),
        }
    }

    fn error(&self, problem: Problem) -> ReadError {
        ReadError::of(&self.name, problem)
    }
}

/// Reading a table that need not fit in memory.
impl Input {
    /// Whether the content is longer than this. A stream is read ahead that far, so settle the
    /// format first.
    pub fn is_longer_than(&mut self, bytes: usize) -> bool {
        if let Some(file) = &self.file {
            return file.metadata().is_ok_and(|metadata| metadata.len() > bytes as u64);
        }
        let wanted = (bytes + 1).saturating_sub(self.head.len()) as u64;
        if let Err(error) = self.rest.by_ref().take(wanted).read_to_end(&mut self.head) {
            self.rest = Box::new(Failing(Some(error)));
        }
        self.head.len() > bytes
    }

    /// As [`Input::delimited`], in pieces of about so many bytes. `stop` is asked now and then.
    pub fn large_text(
        self,
        dialect: &Dialect,
        piece_bytes: usize,
        stop: fn() -> bool,
    ) -> Result<LargeText, ReadError> {
        let (name, encoding) = (self.name.clone(), self.encoding);
        LargeText::open(self.stored(stop)?, encoding, name, dialect, piece_bytes)
    }

    /// Gives `visit` the lines of [`Input::text`], many at a time.
    pub fn each_text<E: From<ReadError>>(
        self,
        mut visit: impl FnMut(&str) -> Result<(), E>,
    ) -> Result<(), E> {
        let (name, mut blocks) = (self.name.clone(), self.blocks());
        while let Some(text) = blocks.next_lossy(&name)? {
            visit(&text)?;
        }
        Ok(())
    }

    fn stored(self, stop: fn() -> bool) -> Result<Stored, ReadError> {
        let stored = match self.file {
            Some(file) => Stored::new(file).map_err(Problem::Io),
            None => {
                Stored::copy(&mut Cursor::new(self.head).chain(self.rest), self.compression, stop)
            }
        };
        stored.map_err(|problem| ReadError::of(&self.name, problem))
    }
}

#[cfg(feature = "parquet")]
impl Input {
    pub fn parquet(self) -> Result<Table, ReadError> {
        let name = self.name.clone();
        match &self.directory {
            Some(directory) => {
                parquet::parts::read(directory, &name, |path| Self::open(path)?.bytes())
            }
            None => parquet::read(self.bytes()?, &name),
        }
    }

    /// Whether its cells would take more than so many bytes in memory. A stream is judged by its length.
    pub fn has_more_parquet_than(&mut self, bytes: usize) -> bool {
        use std::io::{Seek, SeekFrom};
        if let Some(directory) = &self.directory {
            return parquet::large::parts_exceed(directory, bytes);
        }
        let Some(file) = &mut self.file else { return self.is_longer_than(bytes) };
        // Every handle shares one position, from which `rest` goes on if mapping fails.
        let Ok(position) = file.stream_position() else { return false };
        let content = file.try_clone().and_then(Stored::new);
        let is_larger = content.is_ok_and(|all| parquet::large::table_bytes(all) > bytes);
        file.seek(SeekFrom::Start(position)).is_err() || is_larger
    }

    /// As [`Input::parquet`], in pieces of about so many bytes. `stop` is asked now and then.
    pub fn large_parquet(
        mut self,
        markers: &Markers,
        piece_bytes: usize,
        stop: fn() -> bool,
    ) -> Result<LargeTable, ReadError> {
        use parquet::large::{Files, survey};
        let name = self.name.clone();
        let files = match self.directory.take() {
            Some(directory) => Files::Parts(directory),
            None => Files::One(self.stored(stop)?),
        };
        survey(files, name, markers, piece_bytes, stop)
    }
}

#[cfg(not(feature = "parquet"))]
impl Input {
    pub fn parquet(self) -> Result<Table, ReadError> {
        Err(self.lack_of_parquet())
    }

    pub fn has_more_parquet_than(&mut self, _: usize) -> bool {
        false
    }

    pub fn large_parquet(
        self,
        _: &Markers,
        _: usize,
        _: fn() -> bool,
    ) -> Result<LargeTable, ReadError> {
        Err(self.lack_of_parquet())
    }

    fn lack_of_parquet(&self) -> ReadError {
        self.error(Problem::Malformed("Parquet", "this build lacks the feature `parquet`".into()))
    }
}

/// Keeps an error that was met in reading ahead for the reader, which knows its line.
struct Failing(Option<std::io::Error>);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
