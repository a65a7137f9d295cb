//! Reading a file of any format for a purpose.

use std::path::Path;

use anyhow::{Result, bail};
use mercer::{Examples, Input as Compared, Kernel, Task};
use mercer_io::{Array, Delimiter, Dialect, Floats, Format, Input, Table};

use super::layout::Schema;
use super::{Data, FileOptions, Layout, Origin, label_file, matrix, sequences, table};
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
            Format::Parquet => self.table(parquet(input, self.session)?, None)?,
            Format::Npy => self.npy(input.npy()?)?,
            Format::Fasta => sequences::fasta(&input.fasta()?, self)?,
        };
        if let Some(path) = &self.options.labels {
            data.target = Some(label_file::read(path, &data, self)?);
        }
        data.ids.take_if(|_| self.options.id.is_none());
        data.target.take_if(|target| target.values.iter().all(|value| value.is_nan()));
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
        dialect.has_row_names = dialect.is_matrix || options.id.is_some();
        let text = input.delimited(&dialect)?;
        if sequences::are_series(&text, self) {
            return sequences::series(&text, self);
        }
        let delimiter = text.delimiter();
        self.table(self.session.pool()?.install(|| text.table())?, Some(delimiter))
    }

    fn table(&self, mut table: Table, delimiter: Option<Delimiter>) -> Result<Data> {
        table.markers = self.dialect().markers;
        self.show_notes(&table);
        match self.compares() {
            Some(Compared::Matrix) => matrix::of_table(&table, self),
            _ => table::read(&table, delimiter, self),
        }
    }

    pub(super) fn show_notes(&self, table: &Table) {
        table
            .notes
            .iter()
            .for_each(|note| self.session.note(format_args!("{}: {note}", table.name())));
    }

    /// An array whose columns are all features is used where it lies.
    fn npy(&self, array: Array) -> Result<Data> {
        let is_matrix = self.compares() == Some(Compared::Matrix);
        let are_all_features = match self.training {
            Some(training) => training.columns.is_empty() && array.width() == training.width,
            None => !self.needs_label || !self.may_infer_label(),
        };
        let is_complete = || match array.floats() {
            Some(Floats::Double(values)) => !values.iter().any(|value| value.is_nan()),
            Some(Floats::Single(values)) => !values.iter().any(|value| value.is_nan()),
            None => false,
        };
        let is_plain = self.column_flag().is_none() && self.dialect().markers.missing.is_empty();
        if !is_plain || !(is_matrix || (are_all_features && is_complete())) {
            return self.table(array.table()?, None);
        }
        // The examples borrow the array, and are in use until the command ends.
        let array: &'static Array = Box::leak(Box::new(array));
        let (origin, width) =
            (Origin { name: array.name().into(), lines: Vec::new() }, array.width());
        if is_matrix {
            matrix::check_shape((array.rows(), width), &origin, self)?;
        }
        let examples = match array.floats() {
            Some(Floats::Double(values)) => Examples::dense(values, width),
            Some(Floats::Single(values)) => Examples::dense_f32(values, width),
            None => bail!("{}: it holds text, but a matrix of numbers is needed", origin.name),
        };
        let examples = examples.map_err(|error| origin.locate(error))?;
        Ok(Data::new(examples, self.layout(width, Schema::default()), origin))
    }

    /// The layout of any file that is not LIBSVM text.
    pub(super) fn layout(&self, width: usize, schema: Schema) -> Layout {
        let markers = self.dialect().markers;
        let schema = Schema { missing: markers.missing, not_missing: markers.literal, ..schema };
        Layout { schema: Some(schema), ..Layout::of_width(width) }
    }
}

/// The Parquet library panics at some damage, which the reader turns into an error. Its own report
/// of that is held back.
pub(super) fn parquet(input: Input, session: &Session) -> Result<Table> {
    let (pool, report) = (session.pool()?, std::panic::take_hook());
    std::panic::set_hook(Box::new(|_| {}));
    let table = pool.install(|| input.parquet());
    std::panic::set_hook(report);
    Ok(table?)
}
