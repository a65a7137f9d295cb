//! One table from a directory's parts, whose columns are matched by name.

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;

use super::{Field, checked_fields, count_rows, table};
use crate::content::Bytes;
use crate::directory::{Directory, Part};
use crate::limits::{FREE_CELLS, MAX_COLUMNS, most_filled_cells};
use crate::table::{Cells, Series, Texts};
use crate::{Precision, Problem, ReadError, Table, number};

/// What each part has of one column, with the part's place.
struct Column {
    name: String,
    is_index: bool,
    /// The coarsest that any part has.
    precision: Precision,
    pieces: Vec<(usize, Cells)>,
}

/// `content` gives a file's.
pub(crate) fn read(
    directory: &Directory,
    name: &str,
    content: fn(&Path) -> Result<Bytes, ReadError>,
) -> Result<Table, ReadError> {
    let Joined { fields, notes, warnings } = join(directory, name, &|part, free_cells| {
        let name = part.path.display().to_string();
        with_partition(checked_fields(content(&part.path)?, &name, free_cells)?, part)
    })?;
    let mut table = table(fields, name)?;
    table.notes = notes;
    table.warnings = warnings;
    Ok(table)
}

#[derive(Default)]
pub(super) struct Joined {
    pub fields: Vec<Field>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// Gives so many rows of a part, and their columns. The part may have so many cells, however small.
type ReadPart<'a> = dyn Fn(&Part, usize) -> Result<(usize, Vec<Field>), ReadError> + Sync + 'a;

/// What `read` gives of each part, as one table.
pub(super) fn join(
    directory: &Directory,
    name: &str,
    read: &ReadPart<'_>,
) -> Result<Joined, ReadError> {
    let bytes: u64 = directory.parts.iter().map(|part| part.bytes).sum();
    let share = |part: &Part| part.bytes as f64 / bytes.max(1) as f64;
    let read = |part: &Part| read(part, (FREE_CELLS as f64 * share(part)) as usize);
    // All are read before any error is given, so that it is always the first part's.
    let outcomes: Vec<_> = directory.parts.par_iter().map(read).collect();
    let (mut files, mut lengths, mut all) = (Vec::new(), Vec::new(), Vec::new());
    for (part, outcome) in directory.parts.iter().zip(outcomes) {
        let (rows, fields) = outcome?;
        // A writer that had no rows for a part may have guessed its types.
        if rows > 0 {
            files.push(part.path.display().to_string());
            lengths.push(rows);
            all.push(fields);
        }
    }
    let columns = columns(all);
    let rows: usize = lengths.iter().sum();
    let present = columns.iter().flat_map(|column| &column.pieces).map(|&(at, _)| lengths[at]);
    let absent = rows.saturating_mul(columns.len()) - present.sum::<usize>();
    let is_shared = |column: &Column| column.pieces.len() == files.len();
    if columns.len() > MAX_COLUMNS {
        return Err(ReadError::of(name, Problem::ManyColumns));
    } else if (rows > 0 && !columns.iter().any(is_shared))
        || absent > most_filled_cells(bytes as usize, FREE_CELLS)
    {
        let cause = "whose Parquet files have different columns, so they are not the parts of one \
                     table; name one of them";
        return Err(ReadError::of(name, Problem::Directory(cause.into())));
    }
    let warnings = warnings(directory, &columns, &files);
    let joined = columns.into_par_iter().map(|column| column.joined(&lengths, &files));
    Ok(Joined { fields: joined.collect(), notes: Vec::from_iter(note(directory)), warnings })
}

/// The number of these rows of a part, and their columns with those of its partition last.
pub(super) fn with_partition(
    mut fields: Vec<Field>,
    part: &Part,
) -> Result<(usize, Vec<Field>), ReadError> {
    let rows = count_rows(&fields, &part.path.display().to_string())?;
    for (name, value) in &part.partition {
        // Polars keeps the column in the files as well.
        if !fields.iter().any(|field| field.name == *name) {
            let cells = Cells::Untyped(std::iter::repeat_n(value, rows).collect());
            let precision = Precision::Double;
            fields.push(Field { name: name.clone(), is_index: false, precision, cells });
        }
    }
    Ok((rows, fields))
}

/// In the order in which they first appear.
fn columns(parts: Vec<Vec<Field>>) -> Vec<Column> {
    let (mut columns, mut places) = (Vec::new(), HashMap::new());
    for (part, fields) in parts.into_iter().enumerate() {
        let mut repeats = HashMap::<String, usize>::new();
        for Field { name, is_index, precision, cells } in fields {
            let repeat = repeats.entry(name.clone()).or_default();
            *repeat += 1;
            let place = *places.entry((name.clone(), *repeat)).or_insert_with(|| {
                columns.push(Column { name, is_index, precision, pieces: Vec::new() });
                columns.len() - 1
            });
            columns[place].precision = precision.min(columns[place].precision);
            columns[place].pieces.push((part, cells));
        }
    }
    columns
}

fn note(directory: &Directory) -> Option<String> {
    let partition = &directory.parts[0].partition;
    let names = Vec::from_iter(partition.iter().map(|(name, _)| format!("{name:?}")));
    let count = directory.parts.len();
    match names.is_empty() {
        true => (count > 1).then(|| format!("its {count} Parquet files are read as one table")),
        false => Some(format!("its directories' names give the column {}", names.join(", then "))),
    }
}

fn warnings(directory: &Directory, columns: &[Column], files: &[String]) -> Vec<String> {
    let more = |count| if count > 1 { format!(" (and {} more)", count - 1) } else { String::new() };
    let mut warnings = Vec::new();
    if directory.is_unfinished {
        warnings.push("it has a directory _temporary, so its writer may not have finished".into());
    }
    if let Some(first) = directory.others.first() {
        warnings.push(format!(
            "{first:?}{} is neither a Parquet file nor a directory such as year=2024, so it is left \
             out",
            more(directory.others.len())
        ));
    }
    let is_lacking = |column: &&Column| !column.is_index && column.pieces.len() < files.len();
    if let Some(Column { name, pieces, .. }) = columns.iter().find(is_lacking) {
        let part = pieces.iter().enumerate().take_while(|(nth, (part, _))| nth == part).count();
        warnings.push(format!(
            "column {name:?}{} is not in every part, so its values are missing in those such as \
             {:?}; if the files are not one table, name one of them",
            more(columns.iter().filter(is_lacking).count()),
            files[part],
        ));
    }
    warnings
}

impl Column {
    /// The parts have so many rows each. A part that lacks the column has missing values.
    fn joined(mut self, lengths: &[usize], files: &[String]) -> Field {
        // A writer gives a column of nulls any type.
        if !self.pieces.iter().all(|(_, cells)| is_null(cells)) {
            self.pieces.retain(|(_, cells)| !is_null(cells));
        }
        // Whole numbers are text in the parts where they are too long for `f64`.
        let is_untyped = |(_, cells): &&(usize, Cells)| matches!(cells, Cells::Untyped(_));
        let (first, model) = self.pieces.iter().find(is_untyped).unwrap_or(&self.pieces[0]);
        let first = *first;
        let kind = model.kind().to_owned();
        let mut all = emptied(model);
        let mut pieces = self.pieces.into_iter().peekable();
        for (part, &rows) in lengths.iter().enumerate() {
            match pieces.next_if(|(own, _)| *own == part) {
                None => append_missing(&mut all, rows),
                Some((_, cells)) if append(&mut all, &cells) => {}
                Some((_, cells)) => {
                    let (one, other) = (&files[first], &files[part]);
                    let clash = format!("{kind} in {one:?} and {} in {other:?}", cells.kind());
                    all = Cells::Unreadable(clash);
                    break;
                }
            }
        }
        Field { name: self.name, is_index: self.is_index, precision: self.precision, cells: all }
    }
}

pub(super) fn is_null(cells: &Cells) -> bool {
    match cells {
        Cells::Untyped(texts) | Cells::Text(texts) => texts.joined().is_empty(),
        Cells::Numbers(values) | Cells::Dates(values) => values.iter().all(|one| one.is_nan()),
        Cells::Series(series) => series.values.is_empty(),
        Cells::Parsed(_) | Cells::Sparse(_) | Cells::Unreadable(_) => false,
    }
}

/// No cells, of the same kind.
pub(super) fn emptied(cells: &Cells) -> Cells {
    match cells {
        Cells::Untyped(_) => Cells::Untyped(Texts::default()),
        Cells::Text(_) => Cells::Text(Texts::default()),
        Cells::Numbers(_) | Cells::Parsed(_) | Cells::Sparse(_) => Cells::Numbers(Vec::new()),
        Cells::Dates(_) => Cells::Dates(Vec::new()),
        Cells::Series(_) => Cells::Series(Series::default()),
        Cells::Unreadable(kind) => Cells::Unreadable(kind.clone()),
    }
}

/// Tells whether the two are of one kind.
pub(super) fn append(all: &mut Cells, more: &Cells) -> bool {
    match (all, more) {
        (Cells::Untyped(all), Cells::Untyped(more) | Cells::Text(more))
        | (Cells::Text(all), Cells::Text(more)) => all.append(more),
        (Cells::Untyped(all), Cells::Numbers(more)) => {
            all.append(&Texts::of_numbers(more, number::spell));
        }
        (Cells::Numbers(all), Cells::Numbers(more)) | (Cells::Dates(all), Cells::Dates(more)) => {
            all.extend(more);
        }
        (Cells::Series(all), Cells::Series(more)) => {
            if !more.shapes.is_empty() {
                all.shapes.resize(all.starts.len(), Series::FLAT);
                all.shapes.extend(&more.shapes);
            }
            all.starts.extend(more.starts.iter().map(|start| all.values.len() + start));
            all.values.extend(&more.values);
        }
        (Cells::Unreadable(_), _) => {}
        _ => return false,
    }
    true
}

pub(super) fn append_missing(all: &mut Cells, rows: usize) {
    match all {
        Cells::Untyped(texts) | Cells::Text(texts) => (0..rows).for_each(|_| texts.push("")),
        Cells::Numbers(all) | Cells::Dates(all) => all.resize(all.len() + rows, f64::NAN),
        Cells::Series(all) => all.starts.resize(all.starts.len() + rows, all.values.len()),
        Cells::Parsed(_) | Cells::Sparse(_) | Cells::Unreadable(_) => {}
    }
}
