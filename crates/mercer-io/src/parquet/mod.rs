//! Parquet, a column at a time. A list of numbers is a series.

mod arrow;
mod codecs;
mod column;
mod content;
pub(crate) mod large;
mod pandas;
pub(crate) mod parts;
mod spark;

use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::basic::Type;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{FileReader, Length};
use rayon::prelude::*;

use crate::content::Bytes;
use crate::limits::{FREE_CELLS, MAX_COLUMNS, most_filled_cells};
use crate::table::{Cells, Texts};
use crate::{Problem, ReadError, Table, number};
use column::{Column, Cursor};
use content::{Content, File};
use pandas::Frame;

/// A few bytes can stand for a run of billions, so a file may have only [`FREE_CELLS`], or else this
/// many for each byte.
const MAX_CELLS_PER_BYTE: usize = 1000;

struct Field {
    name: String,
    is_index: bool,
    /// Whether it was stored in float32.
    is_single: bool,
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
    let singles = (0..fields.len()).filter(|&at| fields[at].is_single).collect();
    let (names, cells) = fields.into_iter().map(|field| (field.name, field.cells)).unzip();
    let mut table = Table::new(name, Some(names), cells, Vec::new())?;
    table.index = index;
    table.singles = singles;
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
            let descriptor = schema.column(at);
            let root = schema.get_column_root(at).name();
            let name = match descriptor.max_rep_level() {
                _ if pandas::is_placeholder(root) => String::new(),
                0 => descriptor.path().string(),
                _ => root.into(),
            };
            let mut column = Column {
                file,
                at,
                descriptor: &descriptor,
                duration: durations[at],
                cursor,
                wanted,
            };
            let cells = match column.cells()? {
                Cells::Numbers(codes) if frame.is_categorical(root) => {
                    Cells::Text(Texts::of_numbers(&codes, number::spell))
                }
                cells => cells,
            };
            let is_single = descriptor.physical_type() == Type::FLOAT;
            Ok(Field { name, is_index: frame.is_index(root), is_single, cells })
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
