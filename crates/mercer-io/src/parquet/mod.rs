//! Parquet, a column at a time. A list of numbers is a series, and a list of such lists has channels.

mod arrays;
mod arrow;
mod codecs;
mod column;
mod content;
pub(crate) mod large;
mod pandas;
pub(crate) mod parts;
mod spark;

use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{FileReader, Length};
use rayon::prelude::*;

use crate::content::Bytes;
use crate::limits::{FREE_CELLS, MAX_COLUMNS, most_filled_cells};
use crate::table::{Cells, Texts};
use crate::{Precision, Problem, ReadError, Table, number};
use arrow::Annotation;
use column::{Column, Cursor};
use content::{Content, File};
use pandas::Frame;

/// A few bytes can stand for a run of billions, so a file may have only [`FREE_CELLS`], or else this
/// many for each byte.
const MAX_CELLS_PER_BYTE: usize = 1000;

struct Field {
    name: String,
    is_index: bool,
    precision: Precision,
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
    count_rows(&fields, name)?;
    let index = (0..fields.len()).filter(|&at| fields[at].is_index).collect();
    let precisions = fields.iter().map(|field| field.precision).collect();
    let (names, cells) = fields.into_iter().map(|field| (field.name, field.cells)).unzip();
    let mut table = Table::new(name, Some(names), cells, Vec::new())?;
    table.index = index;
    table.precisions = precisions;
    Ok(table)
}

/// Only a column that can be read tells.
fn count_rows(fields: &[Field], name: &str) -> Result<usize, ReadError> {
    let problem = |first: &Field| Problem::Kind {
        column: first.name.clone(),
        found: first.cells.kind().into(),
        expected: "numbers, text or series",
    };
    let refusal = || ReadError::of(name, fields.first().map_or(Problem::Empty, problem));
    fields.iter().find_map(|field| field.cells.len()).ok_or_else(refusal)
}

/// A file whose rows are read in order.
struct Reader {
    file: File,
    frame: Frame,
    annotations: Vec<Annotation>,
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
        let annotations = annotations(&file)?;
        let cursors = (0..schema.num_columns()).map(|_| Cursor::default()).collect();
        Ok(Self { file, frame, annotations, most_zeros, rows_left: rows, cursors })
    }

    /// The next rows, up to so many.
    fn fields(&mut self, most_rows: usize) -> Result<Vec<Field>> {
        let rows = most_rows.min(self.rows_left);
        self.rows_left -= rows;
        // The last reading goes on to the end, so as to find any rows too many.
        let wanted = if self.rows_left == 0 { usize::MAX } else { rows };
        let Self { file, frame, annotations, cursors, .. } = self;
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
                annotation: &annotations[at],
                cursor,
                wanted,
            };
            let cells = match column.cells()? {
                Cells::Numbers(codes) if frame.is_categorical(root) => {
                    Cells::Text(Texts::of_numbers(&codes, number::spell))
                }
                cells => cells,
            };
            Ok(Field { name, is_index: frame.is_index(root), precision: column.precision(), cells })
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

/// One for each column.
fn annotations(file: &File) -> Result<Vec<Annotation>> {
    let columns = file.metadata().file_metadata().schema_descr().num_columns();
    let plain = Annotation::default();
    match metadata(file, "ARROW:schema", arrow::annotations)? {
        Some(all) if all.len() == columns => Ok(all),
        Some(all) if all.iter().any(|one| *one != plain) => Err(ParquetError::General(
            "its Arrow schema has other columns, so the unit of its durations or the shape of its \
             tensors is unknown"
                .into(),
        )),
        _ => Ok(vec![plain; columns]),
    }
}
