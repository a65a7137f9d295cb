//! A Parquet file or a directory of parts, read so many rows at a time, however large its groups are.

use std::fs::File;
use std::sync::Arc;

use parquet::file::reader::FileReader;

use super::content::Content;
use super::parts::{Joined, append, append_missing, emptied, is_null, join, with_partition};
use super::{Field, Reader, checked, table};
use crate::directory::{Directory, Part};
use crate::large::{Pieces, Rereadable};
use crate::limits::FREE_CELLS;
use crate::stored::Stored;
use crate::table::survey::Survey;
use crate::table::{Cells, Texts};
use crate::{LargeTable, Markers, Problem, ReadError, Table};

pub(crate) enum Files {
    One(Stored),
    Parts(Directory),
}

struct LargeParquet {
    name: String,
    files: Files,
    /// For a directory, a field of the kind that each column has in the whole.
    columns: Vec<Field>,
    markers: Markers,
    piece_bytes: usize,
}

impl Reader {
    /// About what its cells take in memory.
    fn table_bytes(&self) -> usize {
        let chunks = self.file.metadata().row_groups().iter().flat_map(|group| group.columns());
        let bytes =
            chunks.map(|one| one.uncompressed_size().max(one.num_values().saturating_mul(8)));
        bytes.map(|bytes| bytes.max(0) as usize).fold(0, usize::saturating_add)
    }
}

fn open(content: Stored, name: &str) -> Result<Reader, ReadError> {
    checked(name, || Reader::open(Content::Stored(content), FREE_CELLS))
}

fn stored(part: &Part) -> Result<Stored, ReadError> {
    let unreadable = |error| ReadError::of_path(&part.path, Problem::Io(error));
    File::open(&part.path).and_then(Stored::new).map_err(unreadable)
}

/// About what the file's cells take in memory. A fault is left for its reader to find.
pub(crate) fn table_bytes(content: Stored) -> usize {
    open(content, "").map_or(0, |reader| reader.table_bytes())
}

/// The same for a directory, as far as is needed to pass this many.
pub(crate) fn parts_exceed(directory: &Directory, bytes: usize) -> bool {
    let mut total = 0usize;
    directory.parts.iter().any(|part| {
        total = total.saturating_add(stored(part).map_or(0, table_bytes));
        total > bytes
    })
}

/// A file's rows, in pieces of about so many bytes.
fn fields(
    content: Result<Stored, ReadError>,
    name: String,
    piece_bytes: usize,
) -> Box<dyn Iterator<Item = Result<Vec<Field>, ReadError>> + Send> {
    let mut reader = match content.and_then(|content| open(content, &name)) {
        Ok(reader) => reader,
        Err(error) => return Box::new(std::iter::once(Err(error))),
    };
    let rows = reader.rows_left.div_ceil(reader.table_bytes().div_ceil(piece_bytes).max(1));
    let next = move || (reader.rows_left > 0).then(|| checked(&name, || reader.fields(rows)));
    Box::new(std::iter::from_fn(next))
}

/// Those of a part, each with the number of its rows.
fn fields_of_part(
    part: &Part,
    piece_bytes: usize,
) -> impl Iterator<Item = Result<(usize, Vec<Field>), ReadError>> + Send {
    let pieces = fields(stored(part), part.path.display().to_string(), piece_bytes);
    pieces.map(|fields| with_partition(fields?, part))
}

/// Reads and checks every row, on the current rayon pool. `stop` is asked between pieces.
pub(crate) fn survey(
    files: Files,
    name: String,
    markers: &Markers,
    piece_bytes: usize,
    stop: fn() -> bool,
) -> Result<LargeTable, ReadError> {
    let Joined { fields: columns, notes, warnings } = match &files {
        Files::One(_) => Joined::default(),
        Files::Parts(directory) => join(directory, &name, &|part, _| specimen(part, piece_bytes))?,
    };
    let source =
        LargeParquet { name: name.clone(), files, columns, markers: markers.clone(), piece_bytes };
    let mut survey = Survey::default();
    for piece in source.pieces() {
        if stop() {
            return Err(ReadError::of(&name, Problem::Stopped));
        }
        survey.add(piece?);
    }
    let (rows, columns) = (survey.rows, Arc::new(survey.finish()));
    if rows == 0 {
        return Err(ReadError::of(&name, Problem::Empty));
    }
    Ok(LargeTable { name, source: Box::new(source), columns, rows, notes, warnings })
}

/// One row that stands for a part: it has a value of each column's kind, unless the column has none.
fn specimen(part: &Part, piece_bytes: usize) -> Result<(usize, Vec<Field>), ReadError> {
    let mut row: Vec<Field> = Vec::new();
    for piece in fields_of_part(part, piece_bytes) {
        for (at, field) in piece?.1.into_iter().enumerate() {
            let field = Field { cells: one_like(&field.cells), ..field };
            match row.get_mut(at) {
                Some(known) if is_null(&known.cells) => *known = field,
                Some(_) => {}
                None => row.push(field),
            }
        }
        if !row.iter().any(|field| is_null(&field.cells)) {
            break;
        }
    }
    Ok((usize::from(!row.is_empty()), row))
}

fn one_like(cells: &Cells) -> Cells {
    let mut one = emptied(cells);
    match &mut one {
        _ if is_null(cells) => append_missing(&mut one, 1),
        Cells::Untyped(texts) | Cells::Text(texts) => *texts = Texts::from_iter(["0"]),
        Cells::Numbers(values) | Cells::Dates(values) => values.push(0.0),
        Cells::Series(series) => (series.starts, series.values) = (vec![0], vec![0.0]),
        Cells::Parsed(_) | Cells::Sparse(_) | Cells::Unreadable(_) => {}
    }
    one
}

impl LargeParquet {
    /// So many rows of a part, with the columns of the whole.
    fn conformed(&self, rows: usize, mut fields: Vec<Field>) -> Vec<Field> {
        // Each is then found at the end, if the part has them in the usual order.
        fields.reverse();
        let conformed = |Field { name, is_index, precision, cells: kind }: &Field| {
            let own = fields.iter().rposition(|field| field.name == *name);
            let own = own.map(|at| fields.remove(at).cells).filter(|own| !is_null(own));
            let mut cells = emptied(kind);
            match own {
                None => append_missing(&mut cells, rows),
                Some(own) if append(&mut cells, &own) => {}
                // Whole numbers are text in the pieces where they are too long for `f64`.
                Some(own @ (Cells::Untyped(_) | Cells::Unreadable(_))) => cells = own,
                Some(own) => {
                    cells = Cells::Unreadable(format!("{} and {}", kind.kind(), own.kind()))
                }
            }
            Field { name: name.clone(), is_index: *is_index, precision: *precision, cells }
        };
        self.columns.iter().map(conformed).collect()
    }

    fn table(&self, fields: Vec<Field>) -> Result<Table, ReadError> {
        let mut table = table(fields, &self.name)?;
        table.set_markers(self.markers.clone());
        Ok(table)
    }
}

impl Rereadable for LargeParquet {
    fn pieces(&self) -> Pieces<'_> {
        match &self.files {
            Files::One(content) => {
                let pieces = fields(Ok(content.at(0)), self.name.clone(), self.piece_bytes);
                Box::new(pieces.map(|fields| self.table(fields?)))
            }
            Files::Parts(directory) => {
                let pieces =
                    directory.parts.iter().flat_map(|part| fields_of_part(part, self.piece_bytes));
                Box::new(pieces.map(|piece| {
                    piece.and_then(|(rows, own)| self.table(self.conformed(rows, own)))
                }))
            }
        }
    }
}
