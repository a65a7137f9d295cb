//! New rows that are in memory already: a data frame's cells, or [`Examples`].

use mercer_io::{DateReader, Precision, Problem, ReadError, Table, Values};
use mercer_kernels::examples::{Cells, Form, Series};
use mercer_kernels::vectors::{Storage, Vectors};

use super::role::of_dates;
use super::{Layout, Role, Schema};
use crate::{Column, Error, Examples, Result};

/// What messages call the rows.
const NAME: &str = "the table";

impl Schema {
    /// Whether [`Layout::conform`] could change these rows, or refuse them.
    pub(crate) fn bears_on(&self, examples: &Examples<'_>) -> bool {
        match examples.form() {
            Form::Vectors(_) => !self.missing.is_empty() || self.has_dates_in_digits(),
            Form::Table(table) => !table.columns().iter().all(Column::is_interpreted),
            Form::Compared { .. } => false,
        }
    }

    /// Whether a feature's dates are plain numbers, such as 20240131.
    fn has_dates_in_digits(&self) -> bool {
        let is_in_digits = |(name, pattern): &(String, String)| {
            DateReader::new(Some(pattern)).reads_numbers() && self.label() != Some(name)
        };
        self.date_patterns.iter().any(is_in_digits)
    }

    /// Rows of plain numbers have no means to put in the place of a missing one.
    pub(crate) fn refuse_missing_codes(&self, vectors: &Vectors<'_>) -> Result<()> {
        let mut codes = self.missing_codes(Role::Numbers);
        codes.iter_mut().for_each(|code| *code = precision(vectors).round(*code));
        for row in (0..vectors.len()).take_while(|_| !codes.is_empty()) {
            let (mut found, mut nonzero) = (None, 0);
            vectors.row(row).for_each_nonzero(|_, value| {
                nonzero += 1;
                found = found.or(codes.contains(&value).then_some(value));
            });
            let zero = (nonzero < vectors.width() && codes.contains(&0.0)).then_some(0.0);
            if let Some(code) = found.or(zero) {
                let problem = format!(
                    "it holds {code}, which marks a missing value, but only in a table can one be \
                     filled in; save the rows as CSV, or replace the value"
                );
                return Err(Error::Row { row, problem });
            }
        }
        Ok(())
    }
}

impl Layout {
    /// Where each needed column is in a frame. Columns with no names are taken in order, and so are
    /// any whose names cannot be the training table's, as that had none.
    pub fn places_in_frame(&self, names: Option<&[String]>, width: usize) -> Result<Vec<usize>> {
        let in_order = self.names_by_place(width);
        let was_headerless = self.schema.format.is_some() && !self.schema.has_header;
        match names.map(|names| self.find(names)) {
            Some(Ok((places, _))) => return Ok(places),
            Some(Err(absent)) if !was_headerless || in_order.is_none() => {
                return Err(Error::Data(format!("{NAME}: {absent}")));
            }
            _ => {}
        }
        if let Some(Ok((places, _))) = in_order.map(|names| self.find(&names)) {
            return Ok(places);
        }
        let needed = super::names::listed(self.needed_names());
        Err(Error::Data(format!(
            "the rows have {width} features and no names, but the model needs the columns {needed}"
        )))
    }

    fn names_by_place(&self, width: usize) -> Option<Vec<&str>> {
        let features = self.schema.names_where(Role::is_feature).collect();
        let shorter = [self.needed_names(), features].into_iter().find(|all| all.len() == width);
        shorter.or_else(|| self.trained_names(width))
    }

    /// Reads the needed columns, which come in their order. With `numbers_are_seconds`, plain numbers
    /// may stand for dates, as they must in a matrix, unless the column's pattern reads numbers.
    pub fn read_frame(
        &self,
        columns: Vec<Values>,
        numbers_are_seconds: bool,
    ) -> Result<Examples<'static>> {
        let has_seconds = |(name, role): &(String, Role)| {
            numbers_are_seconds
                && *role == Role::Dates
                && !DateReader::new(self.schema.date_pattern(name)).reads_numbers()
        };
        let typed = columns.into_iter().zip(&self.columns).map(|(values, column)| match values {
            Values::Numbers(seconds) | Values::Rounded(seconds, _) if has_seconds(column) => {
                Values::Dates(seconds)
            }
            values => values,
        });
        let names = Vec::from_iter(self.columns.iter().map(|(name, _)| name.clone()));
        let (markers, decimal) = (self.schema.markers(), self.schema.decimal);
        let table = Table::of_values(NAME, Some(names.clone()), typed.collect(), markers, decimal)
            .map_err(refusal)?;
        let columns = (0..names.len()).map(|at| self.read(at, &table, at).map_err(refusal));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        Examples::table(names.into_iter().zip(columns))
    }

    /// Whether the schema has a record of the training table's columns.
    pub(crate) fn is_described(&self) -> bool {
        self.schema.format.is_some() && !self.schema.columns.is_empty()
    }

    /// The `nth` needed column, which is at `at` in the table.
    pub(crate) fn read(&self, nth: usize, table: &Table, at: usize) -> Result<Column, ReadError> {
        let (name, role) = &self.columns[nth];
        match *role {
            Role::Dates => table.dates_like(at, self.schema.date_pattern(name)).map(of_dates),
            // With no record of the training table, numbers may have been dates.
            Role::Numbers if !self.is_described() && table.has_dates(at) => {
                Role::Dates.read(table, at)
            }
            role => role.read(table, at),
        }
    }

    /// The caller's own rows, as the schema reads them.
    pub(crate) fn conform<'a>(&self, examples: &Examples<'a>) -> Result<Examples<'a>> {
        let Some(table) = examples.as_table() else {
            let vectors = examples.vectors()?;
            if self.columns.is_empty() {
                return self.schema.refuse_missing_codes(vectors).map(|()| examples.clone());
            }
            let column = |at: usize| {
                Values::Rounded(vectors.column(at as u32).collect(), precision(vectors))
            };
            let places = self.places_in_frame(None, vectors.width())?;
            return self.read_frame(places.into_iter().map(column).collect(), true);
        };
        if self.columns.is_empty() || table.is_empty() {
            return Ok(examples.clone());
        }
        let names = Some(table.names()).filter(|names| !names.is_empty());
        let places = self.places_in_frame(names, table.columns().len())?;
        self.read_frame(places.into_iter().map(|at| values(&table.columns()[at])).collect(), true)
    }
}

fn precision(vectors: &Vectors<'_>) -> Precision {
    match vectors.storage() {
        Storage::DenseSingle(_) => Precision::Single,
        _ => Precision::Double,
    }
}

/// No flag can say how rows in memory are read, so none is offered for their dates.
fn refusal(error: ReadError) -> Error {
    Error::Data(match &error.problem {
        Problem::OtherDate { column, value, pattern } => format!(
            "{}: column {column:?} has {value:?}, but the model needs a date in the column's \
             pattern, {pattern}",
            error.file
        ),
        _ => error.to_string(),
    })
}

fn values(column: &Column) -> Values {
    match column.cells() {
        Cells::Numbers(seconds) if column.is_dates() => Values::Dates(seconds.clone()),
        Cells::Numbers(numbers) => Values::Numbers(numbers.clone()),
        Cells::Strings(strings) => Values::Text(strings.iter().collect()),
        Cells::Series(series) => lists(series),
        Cells::Vectors(_) => match column.lists().filter(|_| column.is_given_as_vectors()) {
            Some(vectors) => lists(&vectors),
            None => Values::Unreadable("encoded features".into()),
        },
    }
}

fn lists(series: &Series) -> Values {
    let values = series.iter().map(Vec::from).collect();
    let shapes = series.shapes().iter().map(|shape| (shape.width as usize, shape.is_by_steps));
    if series.is_flat() { Values::Series(values) } else { Values::Arrays(values, shapes.collect()) }
}
