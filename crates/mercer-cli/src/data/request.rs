//! Reading a file of any format for a purpose.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use mercer::{Input as Compared, Kernel, Task};
use mercer_io::{Delimiter, Dialect, Format, Input, Table};

use super::layout::Schema;
use super::{Data, FileOptions, Layout, binary, label_file, matrix, sequences, table};
use crate::session::Session;

/// A file whose format is known, and which has not yet been read.
pub struct DataFile {
    pub input: Input,
    pub format: Format,
}

impl DataFile {
    pub fn open(path: &Path, options: &FileOptions, session: &Session) -> Result<Self> {
        let input = session.input(path)?.encoding(options.form.encoding);
        let format = options.form.format().map_or_else(|| input.format(), Ok)?;
        Ok(Self { input, format })
    }

    /// Whether it can be read in passes, without holding its rows.
    pub fn can_stream(&self, options: &FileOptions, kernel: &Kernel) -> bool {
        let has_flags = options.labels.is_some() || options.column_flag().is_some();
        self.format == Format::Libsvm && !has_flags && !kernel.is_precomputed()
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub options: &'a FileOptions,
    /// `None` where the data is to choose it.
    pub kernel: Option<&'a Kernel>,
    /// Training data settles its own layout; any other is matched with that.
    pub training: Option<&'a Layout>,
    pub task: Option<Task>,
    /// Whether to take a column as the label even if nothing marks it as one.
    pub needs_label: bool,
    pub weight_column: Option<&'a str>,
    pub session: &'a Session,
}

impl<'a> Request<'a> {
    /// For rows that may have no labels, and are matched with no others.
    pub fn new(options: &'a FileOptions, kernel: Option<&'a Kernel>, session: &'a Session) -> Self {
        Self {
            options,
            kernel,
            training: None,
            task: None,
            needs_label: false,
            weight_column: None,
            session,
        }
    }

    pub fn like(self, training: &'a Layout) -> Self {
        Self { training: Some(training), ..self }
    }

    pub fn read(&self, path: &Path) -> Result<Data> {
        self.read_file(DataFile::open(path, self.options, self.session)?)
    }

    pub fn read_file(&self, DataFile { input, format }: DataFile) -> Result<Data> {
        let mut data = match format {
            Format::Libsvm => self.libsvm(input)?,
            Format::Delimited => self.delimited(input)?,
            Format::Parquet => self.table(binary::parquet(input, self.session)?, None)?,
            Format::Npy => binary::npy(input.npy()?, self)?,
            Format::Fasta => sequences::fasta(&input.fasta()?, self)?,
        };
        if let Some(path) = &self.options.labels {
            data.target = Some(label_file::read(path, &data, self)?);
        }
        data.table = None;
        data.ids.take_if(|_| self.options.id.is_none());
        let blank = data.target.take_if(|target| target.values.iter().all(|value| value.is_nan()));
        ensure!(
            blank.is_none() || !self.needs_label,
            "{}: every row's label is missing; choose another with --label or --labels",
            data.origin.name,
        );
        Ok(data)
    }

    pub(super) fn compares(&self) -> Option<Compared> {
        self.kernel.map(Kernel::input)
    }

    pub(super) fn schema(&self) -> Option<&'a Schema> {
        self.training.and_then(|layout| layout.schema.as_ref())
    }

    /// Whether a column may be taken as the label without being named by a flag.
    pub(super) fn may_infer_label(&self) -> bool {
        !self.options.no_label && self.options.labels.is_none()
    }

    pub(super) fn column_flag(&self) -> Option<&'static str> {
        self.options.column_flag().or(self.weight_column.map(|_| "--weight-column"))
    }

    /// What the flags say about the text, and what the training file's did.
    pub(super) fn dialect(&self) -> Dialect {
        let mut dialect = self.options.form.dialect();
        if let Some(schema) = self.schema() {
            dialect.markers.missing.extend(schema.missing.iter().cloned());
            dialect.markers.literal.extend(schema.not_missing.iter().cloned());
        }
        dialect
    }

    fn libsvm(&self, input: Input) -> Result<Data> {
        let name = input.name();
        if let Some(flag) = self.column_flag() {
            bail!(
                "{name}: {flag} is for tables, but this looks like LIBSVM text; if it is not, give --input-format"
            );
        }
        let kernel = self.kernel.cloned().unwrap_or_default();
        Data::read_libsvm(input, &kernel, self.training, self.session)
    }

    fn delimited(&self, input: Input) -> Result<Data> {
        let (options, mut dialect) = (self.options, self.dialect());
        let given = [&options.label, &options.id].into_iter().flatten().map(String::as_str);
        let mut names: Vec<&str> = given.chain(self.weight_column).collect();
        if let Some(training) = self.training {
            names.extend(training.columns.iter().map(|column| column.0.as_str()));
            names.extend(self.schema().and_then(|schema| schema.label.as_deref()));
        }
        dialect.expected_names = names.into_iter().map(String::from).collect();
        let has_label = self.needs_label && self.may_infer_label();
        dialect.may_be_strings = self.compares() == Some(Compared::Strings) && !has_label;
        dialect.earlier_delimiter = self.schema().and_then(|schema| schema.delimiter.clone());
        dialect.is_matrix = self.compares() == Some(Compared::Matrix);
        dialect.keeps_every_row = self.training.is_some();
        dialect.has_row_names = dialect.is_matrix || options.id.is_some();
        let text = self.session.pool()?.install(|| input.delimited(&dialect))?;
        if sequences::are_series(&text, self) {
            return sequences::series(&text, self);
        }
        let delimiter = text.delimiter();
        self.table(self.session.pool()?.install(|| text.table())?, Some(delimiter))
    }

    pub(super) fn table(&self, mut table: Table, delimiter: Option<Delimiter>) -> Result<Data> {
        table.markers = self.dialect().markers;
        self.show_notes(&table);
        let data = match self.compares() {
            Some(Compared::Matrix) => matrix::of_table(&table, self),
            _ => table::read(&table, delimiter, self),
        };
        Ok(Data { table: Some(table), ..data? })
    }

    pub(super) fn show_notes(&self, table: &Table) {
        let (name, session) = (table.name(), self.session);
        table.notes.iter().for_each(|note| session.note(format_args!("{name}: {note}")));
        table.warnings.iter().for_each(|warning| session.warn(format_args!("{name}: {warning}")));
    }

    /// The layout of any file that is not LIBSVM text.
    pub(super) fn layout(&self, width: usize, schema: Schema) -> Layout {
        let markers = self.dialect().markers;
        let schema = Schema { missing: markers.missing, not_missing: markers.literal, ..schema };
        Layout { schema: Some(schema), ..Layout::of_width(width) }
    }
}
