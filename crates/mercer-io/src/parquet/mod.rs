//! Parquet, a column at a time. A list of numbers is a series.

mod arrow;
mod codecs;
mod content;
pub(crate) mod large;
mod pandas;
pub(crate) mod parts;
mod spark;

use std::any::Any;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use half::f16;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReaderImpl, get_typed_column_reader};
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type, Int96, Int96Type,
};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{FileReader, Length, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use rayon::prelude::*;

use crate::content::Bytes;
use crate::limits::{FREE_CELLS, MAX_COLUMNS, most_filled_cells};
use crate::table::{Cells, Series, Texts};
use crate::{Problem, ReadError, Shortest, Table};
use content::Content;
use pandas::Frame;

type File = SerializedFileReader<Content>;
const BATCH_ROWS: usize = 8192;
/// A few bytes can stand for a run of billions, so a file may have only [`FREE_CELLS`], or else this
/// many for each byte.
const MAX_CELLS_PER_BYTE: usize = 1000;
/// Whole numbers from here on, which are identifiers, lose digits as `f64`.
const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
const SECONDS_PER_DAY: f64 = 86400.0;
/// The Julian day of 1 January 1970.
const JULIAN_1970: f64 = 2_440_588.0;

struct Field {
    name: String,
    is_index: bool,
    cells: Cells,
}

pub(crate) fn read(bytes: Bytes, name: &str) -> Result<Table, ReadError> {
    table(checked_fields(bytes, name, FREE_CELLS)?, name)
}

fn checked_fields(bytes: Bytes, name: &str, free_cells: usize) -> Result<Vec<Field>, ReadError> {
    let content = Content::Whole(bytes::Bytes::from_owner(bytes));
    checked(name, || Reader::open(content, free_cells)?.fields(usize::MAX))
}

fn checked<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Result<T, ReadError> {
    // The library asserts some of what a damaged file can violate.
    let outcome = catch_unwind(AssertUnwindSafe(work));
    let outcome = outcome.unwrap_or_else(|_| Err(ParquetError::General("it is damaged".into())));
    outcome.map_err(|error| ReadError::of(name, Problem::Malformed("Parquet", error.to_string())))
}

fn table(fields: Vec<Field>, name: &str) -> Result<Table, ReadError> {
    let index = (0..fields.len()).filter(|&at| fields[at].is_index).collect();
    let (names, cells) = fields.into_iter().map(|field| (field.name, field.cells)).unzip();
    let mut table = Table::new(name, Some(names), cells, Vec::new())?;
    table.index = index;
    Ok(table)
}

/// A file whose rows are read in order.
struct Reader {
    file: File,
    frame: Frame,
    durations: Vec<Option<f64>>,
    most_zeros: usize,
    rows_left: usize,
    cursors: Vec<Cursor>,
}

/// How far a column has been read.
#[derive(Default)]
struct Cursor {
    next_group: usize,
    /// The current group's `ColumnReaderImpl`, of the column's type.
    reader: Option<Box<dyn Any + Send>>,
    rows: usize,
    /// Whether it has turned out to be no text.
    is_binary: bool,
}

impl Reader {
    fn open(content: Content, free_cells: usize) -> Result<Self> {
        let bytes = content.len() as usize;
        let most_cells = free_cells.max(bytes.saturating_mul(MAX_CELLS_PER_BYTE));
        let most_zeros = most_filled_cells(bytes, free_cells);
        let file = File::new(content)?;
        codecs::check(file.metadata())?;
        let schema = file.metadata().file_metadata().schema_descr();
        let rows = file.metadata().file_metadata().num_rows() as usize;
        if schema.num_columns() > MAX_COLUMNS {
            return Err(ParquetError::General(Problem::ManyColumns.to_string()));
        } else if rows.saturating_mul(schema.num_columns()) > most_cells {
            return Err(ParquetError::General(format!(
                "it says that it has {rows} rows, which is past the limit of {MAX_CELLS_PER_BYTE} cells \
             for each of its bytes; if it is not damaged, save it as CSV"
            )));
        }
        let frame = metadata(&file, "pandas", Frame::parse)?.unwrap_or_default();
        let durations = duration_units(&file)?;
        let cursors = (0..schema.num_columns()).map(|_| Cursor::default()).collect();
        Ok(Self { file, frame, durations, most_zeros, rows_left: rows, cursors })
    }

    /// The next rows, up to so many.
    fn fields(&mut self, most_rows: usize) -> Result<Vec<Field>> {
        let rows = most_rows.min(self.rows_left);
        self.rows_left -= rows;
        // The last reading goes on to the end, so as to find any rows too many.
        let wanted = if self.rows_left == 0 { usize::MAX } else { rows };
        let Self { file, frame, durations, cursors, .. } = self;
        let schema = file.metadata().file_metadata().schema_descr();
        let field = |(at, cursor)| {
            let (descriptor, root) = (schema.column(at), schema.get_column_root(at).name());
            let name = match descriptor.max_rep_level() {
                _ if pandas::is_placeholder(root) => String::new(),
                0 => descriptor.path().string(),
                _ => root.into(),
            };
            let (descriptor, duration) = (&descriptor, durations[at]);
            let column =
                Column { file, at, descriptor, duration, cursor: RefCell::new(cursor), wanted };
            let cells = match column.cells()? {
                Cells::Numbers(codes) if frame.is_categorical(root) => {
                    Cells::Text(Texts::of_numbers(&codes, |code| Shortest(code).to_string()))
                }
                cells => cells,
            };
            Ok(Field { name, is_index: frame.is_index(root), cells })
        };
        let fields = cursors.par_iter_mut().enumerate().map(field).collect::<Result<Vec<_>>>()?;
        match fields.iter().filter_map(|field| field.cells.len()).all(|len| len == rows) {
            true => spark::with_vectors(fields, schema, self.most_zeros),
            false => Err(ParquetError::General("its columns differ in length".into())),
        }
    }
}

/// What a writer left under this key, if anything.
fn metadata<T>(file: &File, key: &str, parse: fn(&str) -> Option<T>) -> Result<Option<T>> {
    let mut entries = file.metadata().file_metadata().key_value_metadata().into_iter().flatten();
    let value = entries.find(|entry| entry.key == key).and_then(|entry| entry.value.as_deref());
    let damaged = || ParquetError::General(format!("its {key} metadata is damaged"));
    value.map(|value| parse(value).ok_or_else(damaged)).transpose()
}

/// For each column that is a duration, its ticks in a second.
fn duration_units(file: &File) -> Result<Vec<Option<f64>>> {
    let columns = file.metadata().file_metadata().schema_descr().num_columns();
    match metadata(file, "ARROW:schema", arrow::duration_units)? {
        Some(units) if units.len() == columns => Ok(units),
        Some(units) if units.iter().any(Option::is_some) => Err(ParquetError::General(
            "its Arrow schema has other columns, so the unit of its durations is unknown".into(),
        )),
        _ => Ok(vec![None; columns]),
    }
}

/// A signed whole number of any length.
fn big_endian(bytes: &[u8]) -> f64 {
    let sign = if bytes.first().is_some_and(|&first| first > 127) { -1 } else { 0 };
    let (mut leading, mut scale) = (sign, 1.0);
    for &byte in bytes {
        match i128::checked_mul(leading, 256) {
            Some(shifted) => leading = shifted | i128::from(byte),
            // Further bytes are far below the precision of the result.
            None => scale *= 256.0,
        }
    }
    leading as f64 * scale
}

/// Spark's and Hive's: the nanoseconds of the day, then the Julian day.
fn legacy_timestamp(value: &Int96) -> f64 {
    let [low, high, day] = [0, 1, 2].map(|at| value.data()[at]);
    let nanoseconds = u64::from(high) << 32 | u64::from(low);
    (f64::from(day) - JULIAN_1970) * SECONDS_PER_DAY + nanoseconds as f64 / 1e9
}

struct Column<'a> {
    file: &'a File,
    at: usize,
    descriptor: &'a ColumnDescriptor,
    /// The ticks in a second, if it holds durations.
    duration: Option<f64>,
    cursor: RefCell<&'a mut Cursor>,
    /// The most rows to read.
    wanted: usize,
}

impl Column<'_> {
    fn cells(&self) -> Result<Cells> {
        use ConvertedType::{DATE, DECIMAL, UINT_32, UINT_64};
        let (meaning, depth) = (self.descriptor.converted_type(), self.descriptor.max_rep_level());
        let unit = self.unit();
        let is_half = matches!(self.descriptor.logical_type_ref(), Some(LogicalType::Float16));
        let whole = |&value: &i64| match meaning {
            UINT_64 => i128::from(value as u64),
            _ => value.into(),
        };
        match self.descriptor.physical_type() {
            _ if self.cursor.borrow().is_binary => Ok(Cells::Unreadable("binary data".into())),
            _ if depth > 1 => Ok(Cells::Unreadable("nested lists".into())),
            Type::DOUBLE => self.numbers::<DoubleType>(|&value| value),
            Type::FLOAT => self.numbers::<FloatType>(|&value| value.into()),
            Type::INT32 => self.numbers::<Int32Type>(|&value| match meaning {
                UINT_32 => f64::from(value as u32),
                DATE => f64::from(value) * SECONDS_PER_DAY,
                _ => f64::from(value) / unit,
            }),
            Type::INT64 => self.longs(whole, unit),
            Type::INT96 => self.numbers::<Int96Type>(legacy_timestamp),
            Type::BYTE_ARRAY if meaning == DECIMAL => {
                self.numbers::<ByteArrayType>(|value| big_endian(value.data()) / unit)
            }
            Type::FIXED_LEN_BYTE_ARRAY if meaning == DECIMAL => {
                self.numbers::<FixedLenByteArrayType>(|value| big_endian(value.data()) / unit)
            }
            Type::FIXED_LEN_BYTE_ARRAY if is_half => {
                self.numbers::<FixedLenByteArrayType>(|value| {
                    value
                        .data()
                        .try_into()
                        .map_or(f64::NAN, |bytes| f16::from_le_bytes(bytes).into())
                })
            }
            Type::BOOLEAN if depth == 0 => {
                self.texts::<BoolType>(|value| Ok(value.to_string())).map(Cells::Untyped)
            }
            Type::BOOLEAN => self.numbers::<BoolType>(|&value| value.into()),
            Type::BYTE_ARRAY if depth == 0 => {
                match self.texts::<ByteArrayType>(|value| value.as_utf8().map(String::from)) {
                    Err(_) if meaning == ConvertedType::NONE => {
                        self.cursor.borrow_mut().is_binary = true;
                        self.cells()
                    }
                    texts => texts.map(Cells::Text),
                }
            }
            other => Ok(Cells::Unreadable(format!(
                "{}{other}",
                if depth > 0 { "lists of " } else { "" }
            ))),
        }
    }

    fn has_dates(&self) -> bool {
        use ConvertedType::{DATE, TIMESTAMP_MICROS, TIMESTAMP_MILLIS};
        matches!(self.descriptor.logical_type_ref(), Some(LogicalType::Timestamp(_)))
            || self.descriptor.physical_type() == Type::INT96
            || matches!(
                self.descriptor.converted_type(),
                DATE | TIMESTAMP_MILLIS | TIMESTAMP_MICROS
            )
    }

    /// What a stored whole number is divided by. Times and durations become seconds.
    fn unit(&self) -> f64 {
        let per_second = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1e3,
            TimeUnit::MICROS => 1e6,
            TimeUnit::NANOS => 1e9,
        };
        match (self.descriptor.logical_type_ref(), self.descriptor.converted_type()) {
            (Some(LogicalType::Timestamp(time) | LogicalType::Time(time)), _) => {
                per_second(&time.unit)
            }
            (_, ConvertedType::DECIMAL) => 10f64.powi(self.descriptor.type_scale()),
            (_, ConvertedType::TIMESTAMP_MILLIS | ConvertedType::TIME_MILLIS) => 1e3,
            (_, ConvertedType::TIMESTAMP_MICROS | ConvertedType::TIME_MICROS) => 1e6,
            _ => self.duration.unwrap_or(1.0),
        }
    }

    /// Whole numbers are text if any is too long for `f64`.
    fn longs(&self, whole: impl Fn(&i64) -> i128, unit: f64) -> Result<Cells> {
        let (inexact, is_inexact) =
            (RefCell::new(Vec::new()), |number: f64| number.abs() >= EXACT_INTEGERS);
        let cells = self.numbers::<Int64Type>(|value| {
            let number = whole(value) as f64 / unit;
            if unit == 1.0 && is_inexact(number) {
                inexact.borrow_mut().push(whole(value));
            }
            number
        })?;
        let mut inexact = inexact.into_inner().into_iter();
        match cells {
            Cells::Numbers(all) if inexact.len() > 0 => {
                let text = |number: f64| match number {
                    _ if number.is_nan() => String::new(),
                    _ if is_inexact(number) => inexact.next().unwrap_or_default().to_string(),
                    _ => number.to_string(),
                };
                Ok(Cells::Untyped(all.into_iter().map(text).collect()))
            }
            cells => Ok(cells),
        }
    }

    fn numbers<T: DataType>(&self, number: impl Fn(&T::T) -> f64) -> Result<Cells> {
        let mut series = Series::default();
        let is_list = self.descriptor.max_rep_level() > 0;
        self.each::<T>(|value, is_element, starts_row| {
            if is_list && starts_row {
                series.starts.push(series.values.len());
            }
            series.values.extend(is_element.then(|| value.map_or(f64::NAN, &number)));
            Ok(())
        })?;
        Ok(match (is_list, self.has_dates()) {
            (true, _) => Cells::Series(series),
            (false, true) => Cells::Dates(series.values),
            (false, false) => Cells::Numbers(series.values),
        })
    }

    fn texts<T: DataType>(&self, text: impl Fn(&T::T) -> Result<String>) -> Result<Texts> {
        let mut texts = Texts::default();
        self.each::<T>(|value, _, _| {
            texts.push(&value.map(&text).transpose()?.unwrap_or_default());
            match texts.is_too_large() {
                true => Err(ParquetError::General(Problem::LargeColumn.to_string())),
                false => Ok(()),
            }
        })?;
        Ok(texts)
    }

    /// Gives `visit` each value or null, whether it is an element rather than the mark of an empty
    /// list, and whether it starts a row.
    fn each<T: DataType>(
        &self,
        mut visit: impl FnMut(Option<&T::T>, bool, bool) -> Result<()>,
    ) -> Result<()> {
        let (defined, element) =
            (self.descriptor.max_def_level(), self.descriptor.repeated_ancestor_def_level());
        let all_rows = self.file.metadata().file_metadata().num_rows() as usize;
        let (cursor, mut wanted) = (&mut **self.cursor.borrow_mut(), self.wanted);
        while wanted > 0 {
            let reader =
                cursor.reader.as_mut().and_then(|any| any.downcast_mut::<ColumnReaderImpl<T>>());
            let Some(reader) = reader else {
                if cursor.next_group == self.file.num_row_groups() {
                    break;
                }
                let reader =
                    self.file.get_row_group(cursor.next_group)?.get_column_reader(self.at)?;
                cursor.reader = Some(Box::new(get_typed_column_reader::<T>(reader)));
                cursor.next_group += 1;
                continue;
            };
            let (mut definitions, mut repetitions, mut values) = (vec![], vec![], vec![]);
            let (rows, _, levels) = reader.read_records(
                BATCH_ROWS.min(wanted),
                Some(&mut definitions),
                Some(&mut repetitions),
                &mut values,
            )?;
            (cursor.rows, wanted) = (cursor.rows + rows, wanted.saturating_sub(rows));
            if levels == 0 {
                cursor.reader = None;
            } else if cursor.rows > all_rows {
                return Err(ParquetError::General("it has more rows than it says".into()));
            }
            let mut values = values.iter();
            for level in 0..levels {
                let definition = definitions.get(level).copied().unwrap_or(defined);
                let value = if definition == defined { values.next() } else { None };
                visit(
                    value,
                    definition >= element,
                    repetitions.get(level).is_none_or(|&at| at == 0),
                )?;
            }
        }
        Ok(())
    }
}
