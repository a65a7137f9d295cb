//! A sheet's cells, spelled as in a CSV file.

use std::fmt::Write;
use std::iter::repeat_n;

use calamine::{DataRef, Dimensions, ExcelDateTime};

use super::fault;
use crate::date::SECONDS_PER_DAY;
use crate::limits::{FREE_CELLS, most_filled_cells};
use crate::{Decimal, Problem, Shortest, excerpt};

/// A row and a column, from 0.
type Place = (u32, u32);

/// Excel's dates end with the year 9999.
const DAYS_TO_10000: f64 = 2_958_466.0;
/// A blank cell takes several copies on its way to a table, and a sheet seldom has many.
const FREE_BLANKS: usize = FREE_CELLS / 8;

#[derive(Default)]
pub struct Sheet {
    /// Those that are not blank, each with where its field starts and ends.
    cells: Vec<(Place, usize, usize)>,
    fields: String,
    most_bytes: usize,
    has_decimal_commas: bool,
    pub has_fractions: bool,
    errors: Option<Tally>,
    /// Formulas whose value was never computed.
    uncomputed: Option<Tally>,
    /// Formulas whose value is 0, which XlsxWriter saves for all of them.
    zeros: Option<Tally>,
    has_other_results: bool,
}

struct Tally {
    first: String,
    count: usize,
}

impl Sheet {
    /// Cells may share one long string, so their text is limited to `most_bytes`.
    pub fn new(decimal: Option<Decimal>, most_bytes: usize) -> Self {
        Self { has_decimal_commas: decimal == Some(Decimal::Comma), most_bytes, ..Self::default() }
    }

    pub fn add(
        &mut self,
        place: Place,
        value: &DataRef<'_>,
        is_formula: bool,
    ) -> Result<(), Problem> {
        let start = self.fields.len();
        if is_formula && *value != DataRef::Empty {
            match value {
                DataRef::Int(0) | DataRef::Float(0.0) => {
                    count(&mut self.zeros, || reference(place))
                }
                DataRef::DateTime(moment) if moment.as_f64() == 0.0 => {
                    count(&mut self.zeros, || reference(place));
                }
                _ => self.has_other_results = true,
            }
        }
        match value {
            DataRef::Empty if is_formula => {
                count(&mut self.uncomputed, || reference(place));
                self.fields += "NA";
            }
            DataRef::Empty => {}
            DataRef::Error(error) => {
                let first = || format!("{:?} in {}", excerpt(error.to_string()), reference(place));
                count(&mut self.errors, first);
                self.fields += "#N/A";
            }
            DataRef::Int(number) => self.push_number(*number as f64),
            DataRef::Float(number) => self.push_number(*number),
            DataRef::Bool(flag) => self.fields += if *flag { "true" } else { "false" },
            DataRef::DateTime(moment) => self.push_moment(moment),
            DataRef::SharedString(text) => self.push_text(text),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                self.push_text(text);
            }
        }
        if self.fields.len() > self.most_bytes {
            return Err(Problem::ZipExpansion);
        } else if self.fields.len() > start {
            self.cells.push((place, start, self.fields.len()));
        }
        Ok(())
    }

    fn push_text(&mut self, text: &str) {
        if text.contains([',', '"', '\n', '\r']) {
            let text = text.replace('"', "\"\"").replace("\r\n", "\n").replace('\r', "\n");
            _ = write!(self.fields, "\"{text}\"");
        } else {
            self.fields += text;
        }
    }

    fn push_number(&mut self, number: f64) {
        self.has_fractions |= number.fract() != 0.0;
        match self.has_decimal_commas {
            true => self.push_text(&Shortest(number).to_string().replace('.', ",")),
            false => _ = write!(self.fields, "{}", Shortest(number)),
        }
    }

    /// A duration or a time of day is seconds, as in Parquet.
    fn push_moment(&mut self, moment: &ExcelDateTime) {
        let days = moment.as_f64();
        if moment.is_duration() || days < 1.0 {
            return self.push_number((days * SECONDS_PER_DAY * 1e3).round() / 1e3);
        } else if !(..DAYS_TO_10000).contains(&days) {
            return self.push_number(days);
        }
        let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
        _ = write!(self.fields, "{year}-{month:02}-{day:02}");
        if (hour, minute, second, milli) != (0, 0, 0, 0) {
            _ = write!(self.fields, " {hour:02}:{minute:02}:{second:02}");
        }
        if milli != 0 {
            _ = write!(self.fields, ".{milli:03}");
        }
    }

    /// Puts the cells in order, and keeps the first at each place.
    pub fn sort(&mut self) {
        self.cells.sort_unstable();
        self.cells.dedup_by_key(|cell| cell.0);
    }

    /// Gives the value of cells that are merged down one column to each of their rows that has another.
    /// Wider ones are titles and headings. The cells must be in order, and stay so.
    pub fn fill_down(&mut self, merged: &[Dimensions]) -> Result<(), Problem> {
        let mut rows = Vec::from_iter(self.cells.iter().map(|cell| cell.0.0));
        rows.dedup();
        let (mut filled, mut room) = (Vec::new(), self.most_bytes);
        for range in merged.iter().filter(|range| range.start.1 == range.end.1) {
            let Ok(top) = self.cells.binary_search_by_key(&range.start, |cell| cell.0) else {
                continue;
            };
            let ((top, column), start, end) = self.cells[top];
            let below = &rows[rows.partition_point(|&row| row <= top)..];
            for &row in below.iter().take_while(|&&row| row <= range.end.0) {
                let cell = ((row, column), start, end);
                let bytes = size_of_val(&cell) + end - start;
                room = room.checked_sub(bytes).ok_or(Problem::ZipExpansion)?;
                filled.push(cell);
            }
        }
        self.cells.extend(filled);
        self.sort();
        Ok(())
    }

    /// From the first column in use to the last, with a line for each row of the sheet. The workbook
    /// has so many `bytes`.
    pub fn csv(&self, bytes: usize) -> Result<String, Problem> {
        let places = || self.cells.iter().map(|cell| cell.0);
        let (Some((top, _)), Some((bottom, _))) = (places().next(), places().next_back()) else {
            return Err(Problem::Empty);
        };
        let columns = || places().map(|(_, column)| column);
        let (left, right) = (columns().min().unwrap_or(0), columns().max().unwrap_or(0));
        let area = (u64::from(bottom - top) + 1).saturating_mul(u64::from(right - left) + 1);
        if area - self.cells.len() as u64 > most_filled_cells(bytes, FREE_BLANKS) as u64 {
            return Err(fault(format!(
                "its cells reach from {} to {}, and nearly all are blank; delete those that lie far \
                 from the table",
                reference((top, left)),
                reference((bottom, right))
            )));
        }
        let mut text = "\n".repeat(top as usize);
        text.reserve(self.fields.len() + area as usize);
        let mut cells = self.cells.iter().peekable();
        for row in top..=bottom {
            let mut reached = left;
            while let Some(&((_, column), start, end)) = cells.next_if(|cell| cell.0.0 == row) {
                text.extend(repeat_n(',', (column - reached) as usize));
                text += &self.fields[start..end];
                reached = column;
            }
            text.extend(repeat_n(',', (right - reached) as usize));
            text.push('\n');
        }
        Ok(text)
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let errors = self.errors.iter().map(|Tally { first, count }| {
            format!("cells with an error are read as missing values: {count}, from {first} on")
        });
        let zeros = self.zeros.iter().filter(|_| !self.has_other_results);
        let zeros = zeros.map(|Tally { first, count }| {
            format!(
                "every formula has the value 0, so they may never have been computed: {count}, \
                 from {first} on; open the workbook in a spreadsheet, and save it again"
            )
        });
        errors.chain(zeros).chain(self.uncomputed.iter().map(|Tally { first, count }| {
            format!(
                "formulas that were never computed are read as missing values: {count}, from \
                 {first} on; open the workbook in a spreadsheet, and save it again"
            )
        }))
    }
}

fn count(tally: &mut Option<Tally>, first: impl FnOnce() -> String) {
    tally.get_or_insert_with(|| Tally { first: first(), count: 0 }).count += 1;
}

/// Such as `B7`.
fn reference((row, column): Place) -> String {
    let mut text = (u64::from(row) + 1).to_string();
    let mut rest = Some(column);
    while let Some(column) = rest {
        text.insert(0, char::from(b'A' + (column % 26) as u8));
        rest = (column / 26).checked_sub(1);
    }
    text
}
