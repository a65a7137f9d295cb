//! Reading rows of any format for a purpose.

use std::path::Path;

use mercer_io::libsvm::Labelling;
use mercer_io::{
    Decimal, Delimited, Delimiter, Dialect, Format as FileFormat, HeaderSigns, Input, Markers,
    Table, Values,
};

use super::error::{Problem, Result};
use super::file::DataFile;
use super::host::Host;
use super::origin::Place;
use super::remark::{Note, Warning};
use super::target::Target;
use super::{Data, ReadOptions, arff, label_file, matrix, npy, sequences, series, table};
use crate::schema::{Format, Layout, Role, Schema};
use crate::{Class, Input as Compared, Kernel, Task};

/// What rows are wanted for.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// What the user said.
    pub options: &'a ReadOptions,
    /// `None` where the data is to choose it.
    pub kernel: Option<&'a Kernel>,
    /// Training data settles its own layout; any other is matched with that.
    pub training: Option<&'a Layout>,
    /// `None` where the labels are to choose it.
    pub task: Option<Task>,
    /// Whether to take a column as the label even if nothing marks it as one.
    pub needs_label: bool,
    /// Whether, with no kernel, lines of many lengths are series rather than a faulty table, and
    /// cells such as `[0.5, 2]` are lists rather than text.
    pub may_be_series: bool,
    /// For one of two samples to compare: the first one's schema, which is empty until that is read.
    pub beside: Option<&'a Schema>,
    /// The front end.
    pub host: &'a dyn Host,
}

impl<'a> Request<'a> {
    /// For rows that may have no labels, and are matched with no others.
    pub fn new(options: &'a ReadOptions, kernel: Option<&'a Kernel>, host: &'a dyn Host) -> Self {
        Self {
            options,
            kernel,
            training: None,
            task: None,
            needs_label: false,
            may_be_series: false,
            beside: None,
            host,
        }
    }

    /// For new rows.
    pub fn like(self, training: &'a Layout) -> Self {
        Self { training: Some(training), ..self }
    }

    /// Opens a file, and settles its format.
    pub fn open(&self, path: &Path) -> Result<DataFile> {
        let mut file = DataFile::open(path, self.options, self.host)?;
        if let Some(training) = self.training {
            file.suit(training, self)?;
        }
        Ok(file)
    }

    /// Opens and reads a file.
    pub fn read(&self, path: &Path) -> Result<Data> {
        self.read_file(self.open(path)?)
    }

    /// Reads a file whose format is settled.
    pub fn read_file(&self, file: DataFile) -> Result<Data> {
        if let Some(options) = self.without_idle_flag(&file) {
            return Request { options: &options, ..*self }.read_file(file);
        }
        let DataFile { input, format } = file;
        let mut data = match format {
            FileFormat::Libsvm => self.libsvm(input)?,
            FileFormat::Delimited => self.delimited(input, Input::delimited)?,
            FileFormat::Xlsx => self.delimited(input, Input::xlsx)?,
            FileFormat::Arff => arff::read(input, self)?,
            FileFormat::Parquet => self.table(self.host.parquet(input)?, Format::Parquet, None)?,
            FileFormat::Npy => npy::read(input.npy()?, self)?,
            FileFormat::Ts => series::ts(input, self)?,
            FileFormat::Fasta => sequences::fasta(&input.fasta()?, self)?,
        };
        if let Some(path) = &self.options.labels {
            data.target = Some(label_file::read(path, &data, format, self)?);
        }
        data.table = None;
        data.ids.take_if(|_| self.options.id.is_none());
        let blank = data.target.take_if(|target| target.values.iter().all(|value| value.is_nan()));
        if blank.is_some() && self.needs_label {
            return Err(data.origin.fault(Problem::BlankLabels));
        }
        if self.labelling() == Labelling::Lists {
            data.read_indicators()?;
        }
        Ok(data)
    }

    /// Reads columns that are in memory, as a file with the same cells would be. Messages call them `name`.
    pub fn read_frame(
        &self,
        name: &str,
        header: Option<Vec<String>>,
        columns: Vec<Values>,
    ) -> Result<Data> {
        let decimal = self.options.dialect.decimal.or_else(|| Values::decimal(&columns));
        let table = Table::of_values(name, header, columns, self.markers(), decimal)?;
        let mut data = self.table(table, Format::Frame, None)?;
        data.layout.schema.decimal = decimal;
        Ok(Data { table: None, ..data })
    }

    pub(super) fn compares(&self) -> Option<Compared> {
        self.kernel.map(Kernel::input)
    }

    /// That of the training rows, if these are new ones.
    pub(super) fn schema(&self) -> Option<&'a Schema> {
        self.training.map(|layout| &layout.schema)
    }

    /// Whether a column may be taken as the label without being named by a flag.
    pub(super) fn may_infer_label(&self) -> bool {
        !self.options.no_label && self.options.labels.is_none()
    }

    /// The model's, if these are new rows.
    pub(super) fn classes(&self) -> &'a [Class] {
        self.training.map_or(&[], |training| &training.classes)
    }

    /// Those that the options give, and those of training.
    pub(super) fn markers(&self) -> Markers {
        let mut markers = self.options.dialect.markers.clone();
        if let Some(schema) = self.schema() {
            markers.missing.extend(schema.missing.iter().cloned());
            markers.literal.extend(schema.not_missing.iter().cloned());
        }
        markers
    }

    /// Warns of a flag that nothing in this file could obey, and gives the other options, so that the
    /// model does not keep it. New rows share most flags with other files, and so do rows whose labels
    /// are in one.
    pub(super) fn without_idle_flag(&self, file: &DataFile) -> Option<ReadOptions> {
        let mut options = self.options.clone();
        let dialect = &mut options.dialect;
        let is_workbook = file.format == FileFormat::Xlsx;
        let flag = match file.format {
            _ if self.options.labels.is_some() => return None,
            _ if !is_workbook && dialect.test_sheet.is_some() => {
                dialect.test_sheet = None;
                "--test-sheet"
            }
            _ if !is_workbook && dialect.sheet.is_some() && !dialect.is_shared => {
                dialect.sheet = None;
                "--sheet"
            }
            _ if self.training.is_some() => return None,
            FileFormat::Xlsx if dialect.delimiter.is_some() => {
                dialect.delimiter = None;
                "--delimiter"
            }
            FileFormat::Delimited | FileFormat::Xlsx => return None,
            _ if dialect.decimal == Some(Decimal::Comma) => {
                dialect.decimal = None;
                "--decimal"
            }
            FileFormat::Fasta | FileFormat::Npy if !options.date_formats.is_empty() => {
                options.date_formats.clear();
                "--date-format"
            }
            FileFormat::Libsvm if !dialect.markers.literal.is_empty() => {
                dialect.markers.literal.clear();
                "--not-missing"
            }
            _ => return None,
        };
        self.host.remark(Place::file(file.input.name()).warning(Warning::IdleFlag(flag)));
        Some(options)
    }

    fn libsvm(&self, input: Input) -> Result<Data> {
        if let Some(flag) = self.options.column_flag() {
            return Err(Place::file(input.name()).fault(Problem::OnlyForTables(flag)));
        }
        let kernel = self.kernel.cloned().unwrap_or_default();
        let (mut data, lists) =
            Data::read_with_lists(input, &kernel, self.training, self.labelling(), self.host)?;
        data.mark_missing(self)?;
        match lists {
            Some(_) if self.labelling() == Labelling::Unused => {
                self.host.remark(data.origin.file().note(Note::UnusedLists));
            }
            Some(lists) => data.target = Some(Target::of_lists(lists, &data.origin, self)?),
            None => {}
        }
        Ok(data)
    }

    /// The dialect, with all that hints at how delimited text is laid out.
    pub(super) fn text_dialect(&self) -> Dialect {
        let options = self.options;
        let mut dialect = Dialect { markers: self.markers(), ..options.dialect.clone() };
        let given = [&options.label, &options.id, &options.weight_column];
        dialect.expected_names = given.into_iter().flatten().cloned().collect();
        let listed = options.label.iter().filter(|label| label.contains(','));
        dialect.expected_names.extend(listed.flat_map(|list| list.split(',')).map(String::from));
        let has_label = self.needs_label && self.may_infer_label();
        dialect.may_be_strings = self.compares() == Some(Compared::Strings) && !has_label;
        dialect.is_matrix = self.compares() == Some(Compared::Matrix);
        dialect.has_row_names = dialect.is_matrix || options.id.is_some();
        if let Some(training) = self.training {
            self.expect_rows_like(training, &mut dialect);
        }
        dialect
    }

    fn delimited(
        &self,
        input: Input,
        read: fn(Input, &Dialect) -> Result<Delimited, mercer_io::ReadError>,
    ) -> Result<Data> {
        let (dialect, threads) = (self.text_dialect(), self.host.threads()?);
        let mut text = threads.install(|| read(input, &dialect))?;
        let delimiter = text.delimiter();
        let decimal = self.schema().and_then(|schema| firm_decimal(&text, schema));
        text.expect_decimal(decimal);
        if sequences::are_series(&text, self) {
            return sequences::series(&text, self);
        }
        let table = threads.install(|| text.table())?;
        if let Some(training) = self.training.filter(|_| delimiter == Delimiter::None) {
            self.warn_of_joined_labels(&table, training);
        }
        self.table(table, Format::Delimited, Some(delimiter))
    }

    /// New rows have no footer. After training with no header, their first line is a row if it can be.
    fn expect_rows_like(&self, training: &Layout, dialect: &mut Dialect) {
        let schema = &training.schema;
        let names = training.needed_names().into_iter().chain(schema.label());
        dialect.expected_names.extend(names.map(String::from));
        dialect.earlier_delimiter = schema.delimiter.clone();
        dialect.earlier_width = Some(schema.columns.len()).filter(|&width| width > 0);
        dialect.had_header = schema.has_header;
        dialect.earlier_decimal = schema.decimal;
        dialect.may_be_one_number = dialect.decimal.or(schema.decimal) == Some(Decimal::Comma)
            && training.needed_names().len() == 1
            && schema.delimiter.as_deref() != Some(Delimiter::Comma.name());
        dialect.keeps_every_row = true;
        let takes_numbers = match &training.columns[..] {
            [] => self.compares() != Some(Compared::Strings),
            columns => columns.iter().any(|(_, role)| *role == Role::Numbers),
        };
        let was_headerless = schema.format == Some(Format::Delimited) && !schema.has_header;
        dialect.header_signs = match takes_numbers {
            _ if !was_headerless || dialect.is_matrix => HeaderSigns::Any,
            true => HeaderSigns::NamesOrWords,
            false => HeaderSigns::Names,
        };
    }

    pub(super) fn table(
        &self,
        mut table: Table,
        format: Format,
        delimiter: Option<Delimiter>,
    ) -> Result<Data> {
        if let Some(first) = self.beside {
            let options = &self.options.for_sample(&table, first);
            return Request { options, beside: None, ..*self }.table(table, format, delimiter);
        }
        table.set_markers(self.markers());
        table.date_formats = self.date_formats()?;
        table.flattens_arrays = self.schema().is_some_and(|schema| schema.flattens_arrays);
        self.pass_on_remarks(&table);
        self.warn_of_idle_formats(&table);
        let schema = Schema {
            has_header: table.has_header(),
            delimiter: delimiter.map(|delimiter| delimiter.name().into()),
            decimal: table.decimal(),
            ..self.new_schema(format)
        };
        let data = match self.compares() {
            Some(Compared::Matrix) => matrix::of_table(&table, schema, self),
            _ => table::read(&table, schema, self),
        };
        Ok(Data { table: Some(table), ..data? })
    }

    pub(super) fn pass_on_remarks(&self, table: &Table) {
        let file = || Place::file(table.name());
        for note in &table.notes {
            self.host.remark(file().note(Note::OfReader(note.clone())));
        }
        for warning in &table.warnings {
            self.host.remark(file().warning(Warning::OfReader(warning.clone())));
        }
    }

    /// What is known before any cell is read.
    pub(super) fn new_schema(&self, format: Format) -> Schema {
        let Markers { missing, literal: not_missing } = self.markers();
        let decimal = self.options.dialect.decimal;
        let is_decimal_given = decimal.is_some();
        Schema { missing, not_missing, decimal, is_decimal_given, ..Schema::of_format(format) }
    }
}

/// The training file's decimal mark holds for new rows. Only a file with another delimiter, which
/// another program has saved, may show that it has the other one.
pub(super) fn firm_decimal(text: &Delimited, schema: &Schema) -> Option<Decimal> {
    let is_alike = schema.delimiter.as_deref() == Some(text.delimiter().name());
    schema.decimal.filter(|_| schema.is_decimal_given || is_alike || text.has_one_column())
}
