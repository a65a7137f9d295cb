//! A column as dates, and whether that is what it holds.

use chrono::NaiveDate;

use super::{Cells, Table, Texts, loose_form};
use crate::date::{LIKELY_YEARS, YearLast};
use crate::{DateFormat, DateReader, Fault, Problem, ReadError, excerpt, number};

/// Whether a column holds dates is judged from this many of its cells.
pub(super) const SAMPLE_CELLS: usize = 250;

/// What a column of cells such as `8/25/2004` shows of the order of day and month.
enum Order {
    Settled(String),
    /// Either pattern reads them all.
    Open([String; 2]),
    /// These cells rule out one order each.
    Neither([String; 2]),
}

impl DateFormat {
    /// Whether it names this one of the columns, by name or by number.
    fn names(&self, all: &[String], at: usize) -> bool {
        let Some(column) = &self.column else { return false };
        match column.parse::<isize>() {
            _ if all.contains(column) => *column == all[at],
            Ok(number) => [at as isize, at as isize - all.len() as isize].contains(&number),
            Err(_) => loose_form(column) == loose_form(&all[at]),
        }
    }
}

impl Table {
    /// The column as seconds since 1970, with NaN for a missing date. A plain number is an error,
    /// since a spreadsheet counts its dates in days.
    pub fn dates(&self, column: usize) -> Result<Vec<f64>, ReadError> {
        self.dates_like(column, self.date_pattern(column).as_deref())
    }

    /// The same for new rows, which settle nothing: the pattern is that of training, unless one of
    /// [`Table::date_formats`] is for this column.
    pub fn dates_like(&self, column: usize, trained: Option<&str>) -> Result<Vec<f64>, ReadError> {
        // Of several formats that may read the column, training has shown which is meant.
        let is_named = self.date_formats.iter().any(|format| format.names(&self.names, column));
        let is_given = |own: &&str| self.date_formats.iter().any(|format| format.pattern == *own);
        let repeated = trained.filter(|own| !is_named && is_given(own));
        let pattern = repeated.or_else(|| self.given_pattern(column)).or(trained);
        let reader = DateReader::new(pattern);
        if self.has_typed_dates(column) {
            let marked =
                Vec::from_iter(self.markers.missing.iter().filter_map(|word| reader.read(word)));
            let unmarked = |seconds| if marked.contains(&seconds) { f64::NAN } else { seconds };
            return Ok(self.numbers(column)?.into_iter().map(unmarked).collect());
        }
        if reader.reads_numbers() {
            self.refuse_rounded_dates(column)?;
        }
        let seconds = |(row, cell): (usize, &str)| {
            let missing = || self.markers.is_missing_number(cell).then_some(f64::NAN);
            let seconds = missing().or_else(|| reader.read(cell));
            seconds.ok_or_else(|| self.not_a_date(row, column, cell, pattern))
        };
        self.strings(column)?.iter().map(str::trim).enumerate().map(seconds).collect()
    }

    fn not_a_date(&self, row: usize, at: usize, cell: &str, pattern: Option<&str>) -> ReadError {
        let Some(pattern) = pattern.map(excerpt) else {
            return self.bad_cell(row, at, cell, Fault::NotDate);
        };
        let (column, value) = (self.names[at].clone(), excerpt(cell));
        self.error(row, Problem::OtherDate { column, value, pattern })
    }

    /// Whether the format itself says that they are dates.
    pub fn has_typed_dates(&self, column: usize) -> bool {
        matches!(self.columns[column], Cells::Dates(_))
    }

    /// Whether most of the first cells are dates.
    pub fn has_dates(&self, column: usize) -> bool {
        if self.has_typed_dates(column) || self.given_pattern(column).is_some() {
            return true;
        }
        let Some(texts) = self.telling_text(column) else { return false };
        let reader = DateReader::new(self.date_pattern(column).as_deref());
        self.are_mostly(texts, |cell| reader.read(cell).is_some())
    }

    /// The strftime pattern that its dates need, if one was given or its cells settle one.
    pub fn date_pattern(&self, column: usize) -> Option<String> {
        self.given_pattern(column).map(String::from).or_else(|| match self.order(column)? {
            Order::Settled(pattern) => Some(pattern),
            _ => None,
        })
    }

    /// That of the format that names the column, or else of the first that reads most of its cells.
    pub fn given_pattern(&self, column: usize) -> Option<&str> {
        let reads = |format: &&DateFormat| {
            let reader = DateReader::new(Some(&format.pattern));
            let is_date = |cell: &str| reader.by_pattern(cell).is_some();
            format.is_for_any_column() && self.are_mostly(&self.first_cells(column), is_date)
        };
        let named = self.date_formats.iter().find(|format| format.names(&self.names, column));
        named.or_else(|| self.date_formats.iter().find(reads)).map(|format| &*format.pattern)
    }

    /// If most of the first cells are like `01/02/2024` or `01-Feb-24`, which are not read as dates:
    /// why not, and what would settle it.
    pub fn doubt_of_dates(&self, column: usize) -> Option<String> {
        let is_like_a_date = |cell: &str| {
            let day = cell.split(' ').next().unwrap_or(cell);
            let digits = |part: &str| part.parse::<u16>().map_or(0, |_| part.len());
            match Vec::from_iter(day.split(['/', '.', '-']).map(digits))[..] {
                [1 | 2, 1 | 2, 4] | [4, 1 | 2, 1 | 2] => true,
                [1 | 2, 1 | 2, 2] => day.contains('/'),
                _ => NaiveDate::parse_from_str(day, "%d-%b-%y").is_ok(),
            }
        };
        self.telling_text(column).filter(|texts| self.are_mostly(texts, is_like_a_date))?;
        Some(match self.order(column) {
            Some(Order::Open([day_first, month_first])) => format!(
                "no day over 12 shows whether the day or the month comes first; give --date-format \
                 {day_first} or --date-format {month_first}"
            ),
            Some(Order::Neither([one, other])) if one == other => {
                format!("{one:?} is no date; correct it, or give --missing WORD")
            }
            Some(Order::Neither([one, other])) => format!(
                "{one:?} cannot have the day first, nor {other:?} the month; write them alike, or \
                 give --date-format PATTERN"
            ),
            _ => "its cells do not show which numbers are the day, month and year; give \
                  --date-format PATTERN, such as %d/%m/%y"
                .into(),
        })
    }

    fn order(&self, column: usize) -> Option<Order> {
        let texts = self.telling_text(column)?;
        let is_likely = |date: &YearLast| LIKELY_YEARS.contains(&date.year);
        let first = self.first_present(texts).filter_map(YearLast::of).find(is_likely)?;
        let other = DateReader::new(None);
        let may_be_date = |cell: &str| match YearLast::of(cell) {
            Some(date) => is_likely(&date),
            None => other.read(cell).is_some(),
        };
        if !self.are_mostly(texts, may_be_date) {
            return None;
        }
        let [day_first, month_first] = first.patterns();
        Some(match misfits(texts, |cell| self.markers.is_missing(cell)) {
            [None, None] => Order::Open([day_first, month_first]),
            [None, Some(_)] => Order::Settled(day_first),
            [Some(row), None] if YearLast::of(texts.get(row).trim())?.may_be_version => {
                return None;
            }
            [Some(_), None] => Order::Settled(month_first),
            [Some(one), Some(other)] => {
                let fits_neither = |&row: &usize| {
                    YearLast::of(texts.get(row).trim()).is_some_and(|date| date.fits == [false; 2])
                };
                let rows = [one, other].into_iter().find(fits_neither);
                Order::Neither(
                    rows.map_or([one, other], |row| [row; 2]).map(|row| excerpt(texts.get(row))),
                )
            }
        })
    }

    /// The text that shows what a column holds.
    fn telling_text(&self, column: usize) -> Option<&Texts> {
        self.evidence(column).texts()
    }

    /// Numbers too, which a pattern such as `%Y%m%d` may read.
    fn first_cells(&self, column: usize) -> Texts {
        let spelled = |numbers: &[f64]| {
            let present = numbers.iter().filter(|number| !number.is_nan()).take(SAMPLE_CELLS);
            present.copied().map(number::spell).collect()
        };
        match self.evidence(column) {
            Cells::Untyped(texts) | Cells::Text(texts) => self.first_present(texts).collect(),
            Cells::Numbers(numbers) => spelled(numbers),
            Cells::Parsed(numbers) => match numbers.lock().ok().as_deref() {
                Some(Some(numbers)) => spelled(numbers),
                _ => Texts::default(),
            },
            _ => Texts::default(),
        }
    }

    fn first_present<'t>(&self, texts: &'t Texts) -> impl Iterator<Item = &'t str> {
        texts.iter().filter(|cell| !self.markers.is_missing_number(cell)).take(SAMPLE_CELLS)
    }

    fn are_mostly(&self, texts: &Texts, test: impl Fn(&str) -> bool) -> bool {
        self.first_present(texts).map(|cell| if test(cell) { 1 } else { -1 }).sum::<i32>() > 0
    }
}

/// The first row that cannot have its day first, and the first that cannot have its month first.
pub(super) fn misfits(texts: &Texts, is_missing: impl Fn(&str) -> bool) -> [Option<usize>; 2] {
    let mut rows = [None; 2];
    for (row, cell) in texts.iter().map(str::trim).enumerate() {
        let Some(date) = YearLast::of(cell).filter(|_| !is_missing(cell)) else { continue };
        for (first, fits) in rows.iter_mut().zip(date.fits) {
            *first = first.or((!fits).then_some(row));
        }
    }
    rows
}
