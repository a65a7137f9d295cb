//! One column's next rows, from the type that stores them to cells.

use std::any::Any;

use half::f16;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReaderImpl, get_typed_column_reader};
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type, Int96, Int96Type,
};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::FileReader;
use parquet::schema::types::ColumnDescriptor;

use super::arrays::fold_nested;
use super::arrow::Annotation;
use super::content::File;
use crate::date::SECONDS_PER_DAY;
use crate::table::{Cells, Series, Texts};
use crate::{Precision, Problem};

const BATCH_ROWS: usize = 8192;
/// Whole numbers from here on, which are identifiers, lose digits as `f64`.
const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
/// The Julian day of 1 January 1970.
const JULIAN_1970: f64 = 2_440_588.0;

/// How far a column has been read.
#[derive(Default)]
pub struct Cursor {
    next_group: usize,
    /// The current group's `ColumnReaderImpl`, of the column's type.
    reader: Option<Box<dyn Any + Send>>,
    rows: usize,
    /// Whether it has turned out to be no text.
    is_binary: bool,
}

pub struct Column<'a> {
    pub file: &'a File,
    pub at: usize,
    pub descriptor: &'a ColumnDescriptor,
    pub annotation: &'a Annotation,
    pub cursor: &'a mut Cursor,
    /// The most rows to read.
    pub wanted: usize,
}

impl Column<'_> {
    pub fn cells(&mut self) -> Result<Cells> {
        use ConvertedType::{DATE, DECIMAL, INTERVAL, UINT_32, UINT_64};
        let meaning = self.descriptor.converted_type();
        let depth = self.descriptor.max_rep_level();
        let unit = self.unit();
        let is_half = self.precision() == Precision::Half;
        let whole = |&value: &i64| match meaning {
            UINT_64 => i128::from(value as u64),
            _ => value.into(),
        };
        match self.descriptor.physical_type() {
            _ if self.cursor.is_binary => Ok(Cells::Unreadable("binary data".into())),
            _ if depth > 2 => Ok(Cells::Unreadable(format!("lists nested {depth} deep"))),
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
            Type::BOOLEAN if depth == 0 => self
                .texts::<BoolType>(|&value| Ok(if value { "true" } else { "false" }))
                .map(Cells::Untyped),
            Type::BOOLEAN => self.numbers::<BoolType>(|&value| value.into()),
            Type::BYTE_ARRAY if depth == 0 => {
                match self.texts::<ByteArrayType>(|value| value.as_utf8()) {
                    Err(_) if meaning == ConvertedType::NONE => {
                        self.cursor.is_binary = true;
                        self.cells()
                    }
                    texts => texts.map(Cells::Text),
                }
            }
            Type::BYTE_ARRAY => Ok(Cells::Unreadable("lists of text".into())),
            _ if meaning == INTERVAL => {
                Ok(Cells::Unreadable("intervals of months and days".into()))
            }
            other => Ok(Cells::Unreadable(format!(
                "{}{other}",
                if depth > 0 { "lists of " } else { "" }
            ))),
        }
    }

    pub fn precision(&self) -> Precision {
        match (self.descriptor.physical_type(), self.descriptor.logical_type_ref()) {
            (_, Some(LogicalType::Float16)) => Precision::Half,
            (Type::FLOAT, _) => Precision::Single,
            _ => Precision::Double,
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
            _ => self.annotation.ticks_per_second.unwrap_or(1.0),
        }
    }

    /// Whole numbers are text if any is too long for `f64`.
    fn longs(&mut self, whole: impl Fn(&i64) -> i128, unit: f64) -> Result<Cells> {
        let mut inexact = Vec::new();
        let is_inexact = |number: f64| number.abs() >= EXACT_INTEGERS;
        let cells = self.numbers::<Int64Type>(|value| {
            let number = whole(value) as f64 / unit;
            if unit == 1.0 && is_inexact(number) {
                inexact.push(whole(value));
            }
            number
        })?;
        let mut inexact = inexact.into_iter();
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

    fn numbers<T: DataType>(&mut self, mut number: impl FnMut(&T::T) -> f64) -> Result<Cells> {
        let (depth, first_row) = (self.descriptor.max_rep_level(), self.cursor.rows);
        let mut series = Series::default();
        // The row and the length of each inner list.
        let mut lines = Vec::new();
        self.each::<T>(|value, is_element, repetition| {
            if depth > 0 && repetition == 0 {
                series.starts.push(series.values.len());
            }
            if depth > 1 {
                match lines.last_mut() {
                    Some((_, length)) if repetition == depth => *length += 1,
                    _ => lines.push((series.starts.len().saturating_sub(1), is_element.into())),
                }
            }
            series.values.extend(is_element.then(|| value.map_or(f64::NAN, &mut number)));
            Ok(())
        })?;
        Ok(match (depth, self.annotation.tensor) {
            (0, _) if self.has_dates() => Cells::Dates(series.values),
            (0, _) => Cells::Numbers(series.values),
            (1, None) => Cells::Series(series),
            (1, Some(tensor)) => tensor.fold(series),
            (_, None) => fold_nested(series, &lines, first_row),
            (_, Some(_)) => Cells::Unreadable("lists of tensors".into()),
        })
    }

    fn texts<T: DataType>(&mut self, text: impl Fn(&T::T) -> Result<&str>) -> Result<Texts> {
        let mut texts = Texts::default();
        self.each::<T>(|value, _, _| {
            texts.push(value.map(&text).transpose()?.unwrap_or_default());
            match texts.is_too_large() {
                true => Err(ParquetError::General(Problem::LargeColumn.to_string())),
                false => Ok(()),
            }
        })?;
        Ok(texts)
    }

    /// Gives `visit` each value or null, whether it is an element rather than the mark of an empty
    /// list, and its repetition level, which is 0 where a row starts.
    fn each<T: DataType>(
        &mut self,
        mut visit: impl FnMut(Option<&T::T>, bool, i16) -> Result<()>,
    ) -> Result<()> {
        let defined = self.descriptor.max_def_level();
        let element = self.descriptor.repeated_ancestor_def_level();
        let all_rows = self.file.metadata().file_metadata().num_rows() as usize;
        let (cursor, mut wanted) = (&mut *self.cursor, self.wanted);
        let (mut definitions, mut repetitions, mut values) = (vec![], vec![], vec![]);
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
            definitions.clear();
            repetitions.clear();
            values.clear();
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
                visit(value, definition >= element, repetitions.get(level).map_or(0, |&at| at))?;
            }
        }
        Ok(())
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
