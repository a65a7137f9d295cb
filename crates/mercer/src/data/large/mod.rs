//! Tables that need not fit in memory.
//!
//! `mercer-io` surveys such a file, and then gives it in pieces whose columns have the kinds of the
//! whole. Each piece is read by the code that reads a small table: the first settles the schema, and
//! from then on all are read by it, as new rows are.

mod labels;
mod rows;
mod training;
mod weights;

use std::path::Path;

use mercer_io::{Delimiter, Format as FileFormat, Input, LargeTable, Table};
use rayon::ThreadPool;

pub use rows::LargeRows;
pub use training::LargeSet;

use super::error::{DataError, Result};
use super::file::DataFile;
use super::host::Host;
use super::request::{Request, firm_decimal};
use super::{Data, ReadOptions, Remark};
use crate::schema::Format;
use crate::{Error, Input as Compared, Kernel, Scaling};

/// A file that has been surveyed.
struct LargeFile {
    table: LargeTable,
    format: Format,
    delimiter: Option<Delimiter>,
}

impl DataFile {
    /// Whether it is a table of more than so many bytes, once decompressed. A stream is read ahead
    /// that far.
    pub fn is_larger_table(&mut self, bytes: usize, host: &dyn Host) -> bool {
        match self.format {
            FileFormat::Delimited => self.input.is_longer_than(bytes),
            FileFormat::Parquet => {
                host.decoding(|| self.input.has_more_parquet_than(bytes)).unwrap_or(false)
            }
            _ => false,
        }
    }

    /// Whether it is a Parquet file, or a directory of them.
    pub fn is_parquet(&self) -> bool {
        self.format == FileFormat::Parquet
    }

    /// What keeps a table from being read in pieces, if anything does.
    pub fn need_of_memory(&self, options: &ReadOptions, kernel: &Kernel) -> Option<&'static str> {
        let is_text = self.format == FileFormat::Delimited;
        let needs = [
            ("a file of labels", options.labels.is_some()),
            (
                "--label with several columns",
                options.label.as_ref().is_some_and(|all| all.contains(',')),
            ),
            ("--scale learned", options.scaling == Some(Scaling::Learned)),
            ("a precomputed kernel", kernel.is_precomputed()),
            ("a kernel on series", is_text && kernel.input() == Compared::Series),
        ];
        needs.into_iter().find(|(_, is_there)| *is_there).map(|(what, _)| what)
    }
}

impl LargeFile {
    fn survey(file: DataFile, request: &Request<'_>, piece_bytes: usize) -> Result<Self> {
        let DataFile { input, format } = file;
        let stop = request.host.interruption();
        if format == FileFormat::Parquet {
            let markers = request.markers();
            let table =
                request.host.decoding(|| input.large_parquet(&markers, piece_bytes, stop))??;
            return Ok(Self { table, format: Format::Parquet, delimiter: None });
        }
        let dialect = request.text_dialect();
        let threads = request.host.threads()?;
        let mut text = threads.install(|| input.large_text(&dialect, piece_bytes, stop))?;
        let delimiter = Some(text.head.delimiter());
        let decimal = request.schema().and_then(|schema| firm_decimal(&text.head, schema));
        text.head.expect_decimal(decimal);
        Ok(Self {
            table: threads.install(|| text.survey(stop))?,
            format: Format::Delimited,
            delimiter,
        })
    }

    /// The first piece, with the remarks on the whole file.
    fn first(&self, request: &Request<'_>) -> Result<Data> {
        let first = self.tables(request.host).next().expect("a survey refuses a file with no rows");
        let data = request.table(first?, self.format, self.delimiter)?;
        Ok(Data { table: None, ..data })
    }

    /// Gives `visit` each piece in turn, with no remarks.
    fn each<E: From<DataError>>(
        &self,
        request: &Request<'_>,
        visit: &mut dyn FnMut(Data) -> Result<(), E>,
    ) -> Result<(), E> {
        let request = Request { host: &Silent(request.host), ..*request };
        for table in self.tables(request.host) {
            visit(request.table(table?, self.format, self.delimiter)?)?;
        }
        Ok(())
    }

    fn tables<'a>(&'a self, host: &'a dyn Host) -> impl Iterator<Item = Result<Table>> + 'a {
        let mut pieces = self.table.pieces();
        let mut next = move || match self.format {
            _ if host.interruption()() => Err(Error::Interrupted.into()),
            Format::Parquet => Ok(host.decoding(|| pieces.next())?.transpose()?),
            _ => Ok(host.threads()?.install(|| pieces.next()).transpose()?),
        };
        std::iter::from_fn(move || next().transpose())
    }
}

/// A host that has heard the remarks already.
struct Silent<'a>(&'a dyn Host);

impl Host for Silent<'_> {
    fn remark(&self, _: Remark) {}

    fn threads(&self) -> Result<&ThreadPool> {
        self.0.threads()
    }

    fn file(&self, path: &Path) -> Result<Input> {
        self.0.file(path)
    }

    fn interruption(&self) -> fn() -> bool {
        self.0.interruption()
    }

    fn expecting_panics(&self, work: &mut dyn FnMut()) {
        self.0.expecting_panics(work);
    }
}
