//! A column as numbers, and whether that is what it holds.

use std::collections::HashSet;

use super::spelling::{boolean, is_number, near_miss};
use super::survey::Portion;
use super::{Cells, Decimal, Table, Texts};
use crate::error::excerpt;
use crate::{Fault, Problem, ReadError};

/// So few different words among numbers are slips or markers, not categories.
pub(super) const FEW_WORDS: usize = 5;
/// Whether words are measurements is judged from this many.
pub(super) const SAMPLE_WORDS: usize = 250;

/// What a column holds, judged from its cells.
#[derive(Debug, PartialEq)]
pub enum Inferred {
    /// NaN is a missing value.
    Numbers(Vec<f64>),
    /// True and false, as 1 and 0.
    Booleans(Vec<f64>),
    /// See [`Table::dates`], which may still find a fault.
    Dates,
    Text,
    Series,
}

/// What a file's numbers show about its decimal mark.
#[derive(Clone, Copy)]
pub(crate) enum Marks {
    Known(Decimal),
    /// Nothing, so `1,234` is unclear. So is `1.234` in the kind of file that has decimal commas.
    Unknown {
        trusts_point: bool,
    },
}

impl Marks {
    /// Whether `1.234` is read as it looks to a program.
    pub fn trust_points(self) -> bool {
        matches!(self, Self::Known(Decimal::Point) | Self::Unknown { trusts_point: true })
    }

    /// The error is `None` for a cell that is no number.
    #[inline]
    pub fn parse(self, cell: &str) -> Result<f64, Option<Fault>> {
        match self {
            Self::Known(decimal) => decimal.parse(cell).ok_or(None),
            Self::Unknown { trusts_point } => {
                let value = Decimal::Point.parse(cell).ok_or(None)?;
                let is_unclear =
                    cell.bytes().any(|byte| byte == b',' || (byte == b'.' && !trusts_point));
                if is_unclear { Err(Some(Fault::UnclearMark)) } else { Ok(value) }
            }
        }
    }
}

impl Table {
    /// The column as numbers, with NaN for a missing one, and 1 and 0 for true and false.
    pub fn numbers(&self, column: usize) -> Result<Vec<f64>, ReadError> {
        match &self.columns[column] {
            Cells::Untyped(texts) | Cells::Text(texts) => {
                let (numbers, words) = self.parse(texts);
                self.with_booleans(column, texts, numbers, &words, Fault::NotNumber)
            }
            Cells::Numbers(numbers) | Cells::Dates(numbers) => self.finite(column, numbers.clone()),
            Cells::Sparse(sparse) => self.finite(column, sparse.filled()),
            Cells::Parsed(numbers) => match numbers.lock().ok().and_then(|numbers| numbers.clone())
            {
                Some(numbers) => Ok(self.without_codes(numbers)),
                None => Ok(self.parse(self.spelling(column)?).0),
            },
            _ => Err(self.wrong_kind(column, "numbers")),
        }
    }

    /// The same with no copy, if the column is known to be plain numbers. Reading it again is slow.
    pub fn take_numbers(&self, column: usize) -> Option<Vec<f64>> {
        let Cells::Parsed(numbers) = &self.columns[column] else { return None };
        Some(self.without_codes(numbers.lock().ok()?.take()?))
    }

    fn finite(&self, column: usize, numbers: Vec<f64>) -> Result<Vec<f64>, ReadError> {
        match numbers.iter().position(|number| number.is_infinite()) {
            Some(row) => {
                Err(self.bad_cell(row, column, &numbers[row].to_string(), Fault::Infinite))
            }
            None => Ok(self.without_codes(numbers)),
        }
    }

    fn without_codes(&self, mut numbers: Vec<f64>) -> Vec<f64> {
        for code in self.missing_codes() {
            numbers
                .iter_mut()
                .filter(|number| **number == code)
                .for_each(|number| *number = f64::NAN);
        }
        numbers
    }

    /// A few words among numbers are an error, so that a slip cannot turn them into categories.
    pub fn infer(&self, column: usize) -> Result<Inferred, ReadError> {
        if self.has_dates(column) {
            return Ok(Inferred::Dates);
        }
        let Some(witnesses) = self.witnesses(column) else { return self.infer_undated(column) };
        Ok(match witnesses.infer_undated(0)? {
            Inferred::Numbers(_) => Inferred::Numbers(self.numbers(column)?),
            Inferred::Booleans(_) => Inferred::Booleans(self.numbers(column)?),
            other => other,
        })
    }

    fn infer_undated(&self, column: usize) -> Result<Inferred, ReadError> {
        let texts = match &self.columns[column] {
            Cells::Untyped(texts) if self.is_clearly_text(texts) => return Ok(Inferred::Text),
            Cells::Untyped(texts) => texts,
            Cells::Text(_) => return Ok(Inferred::Text),
            Cells::Series(_) => return Ok(Inferred::Series),
            _ => return self.numbers(column).map(Inferred::Numbers),
        };
        let (numbers, words) = self.parse(texts);
        let present = numbers.iter().filter(|number| !number.is_nan());
        let cells = words.iter().map(|&row| texts.get(row));
        if words.is_empty() {
            return Ok(Inferred::Numbers(numbers));
        } else if cells.clone().all(|cell| boolean(cell).is_some()) {
            return self
                .with_booleans(column, texts, numbers, &words, Fault::Stray)
                .map(Inferred::Booleans);
        }
        if let Some(row) = first_measurement(texts, words.iter().copied()) {
            return Err(self.bad_word(row, column, texts, Fault::Decorated));
        }
        let true_words: Vec<&str> = cells.filter(|cell| near_miss(cell).is_none()).collect();
        let (numeric, wordy) = match self.portion {
            Portion::Witnesses { numbers, words, .. } => (numbers, words),
            _ => (present.clone().count() + words.len() - true_words.len(), true_words.len()),
        };
        let is_numeric = numeric >= 20 * wordy
            || (!has_more_than(FEW_WORDS, true_words.iter())
                && (numeric >= wordy
                    || has_more_than(4 * FEW_WORDS, present.map(|number| number.to_bits()))));
        match is_numeric {
            true => Err(self.bad_word(words[0], column, texts, Fault::Stray)),
            false => Ok(Inferred::Text),
        }
    }

    /// Whether no cell even starts like a number, which spares parsing them all.
    fn is_clearly_text(&self, texts: &Texts) -> bool {
        let is_word = |cell: &str| {
            !self.markers.is_missing_number(cell)
                && boolean(cell).is_none()
                && near_miss(cell).is_none()
        };
        let starts_like_a_word =
            |cell: &str| cell.as_bytes().first().is_none_or(u8::is_ascii_alphabetic);
        let present =
            (0..texts.len()).filter(|&row| !self.markers.is_missing_number(texts.get(row)));
        texts.iter().all(starts_like_a_word)
            && texts.iter().any(is_word)
            && first_measurement(texts, present).is_none()
    }

    /// The numbers, and the rows that have neither a number nor a mark of a missing one.
    pub(super) fn parse(&self, texts: &Texts) -> (Vec<f64>, Vec<usize>) {
        let (codes, mut words) = (self.missing_codes(), Vec::new());
        let number = |(row, cell)| match self.marks.parse(cell) {
            Ok(number) if !codes.contains(&number) => number,
            Ok(_) => f64::NAN,
            Err(_) => {
                words.extend((!self.markers.is_missing_number(cell)).then_some(row));
                f64::NAN
            }
        };
        (texts.iter().enumerate().map(number).collect(), words)
    }

    fn with_booleans(
        &self,
        column: usize,
        texts: &Texts,
        mut numbers: Vec<f64>,
        words: &[usize],
        fault: Fault,
    ) -> Result<Vec<f64>, ReadError> {
        let are_flags =
            words.is_empty() || numbers.iter().all(|one| one.is_nan() || [0.0, 1.0].contains(one));
        for &row in words {
            let flag = boolean(texts.get(row)).filter(|_| are_flags);
            numbers[row] = flag.ok_or_else(|| self.bad_word(row, column, texts, fault))?.into();
        }
        Ok(numbers)
    }

    /// The numbers that stand for a missing value, such as −999.
    pub(super) fn missing_codes(&self) -> Vec<f64> {
        self.markers.codes(match self.marks {
            Marks::Known(decimal) => Some(decimal),
            Marks::Unknown { .. } => None,
        })
    }

    fn bad_word(&self, row: usize, column: usize, texts: &Texts, otherwise: Fault) -> ReadError {
        let cell = texts.get(row);
        let fault = self.marks.parse(cell).err().flatten().or_else(|| near_miss(cell));
        self.bad_cell(row, column, cell, fault.unwrap_or(otherwise))
    }

    pub(super) fn bad_cell(
        &self,
        row: usize,
        column: usize,
        cell: &str,
        fault: Fault,
    ) -> ReadError {
        let (column, value) = (self.names[column].clone(), excerpt(cell));
        let is_under_header = self.has_header && self.row_in_file(row) == 0;
        let problem = match self.lines.get(row) {
            Some(line) if is_under_header && fault == Fault::Stray => {
                Problem::UnderHeader { column, value, above: line - 1 }
            }
            _ => Problem::Cell { column, value, fault },
        };
        self.error(row, problem)
    }
}

/// The first of the rows that is like `181 mm`, `USD 38.9` or `<31`, if most are and the column has
/// too many values to be categories.
fn first_measurement(texts: &Texts, rows: impl Iterator<Item = usize>) -> Option<usize> {
    let rows = Vec::from_iter(rows.take(SAMPLE_WORDS));
    let units = Vec::from_iter(rows.iter().filter_map(|&row| Some((unit(texts.get(row))?, row))));
    let mut sorted = units.clone();
    sorted.sort_unstable();
    // A unit that most have is in the middle.
    let usual = sorted.get(sorted.len() / 2)?.0;
    let alike = units.iter().filter(|(unit, _)| unit.is_empty() || *unit == usual);
    let mut alike = alike.map(|&(_, row)| row);
    let are_measurements = 3 * alike.clone().count() > 2 * rows.len()
        && has_more_than(FEW_WORDS, alike.clone().map(|row| texts.get(row)))
        && has_more_than(2 * FEW_WORDS, texts.iter());
    alike.next().filter(|_| are_measurements)
}

/// What follows a whole number, as in `181 mm`. It is empty for a fraction or a bound, which is a
/// quantity whatever its unit. A code such as `C85`, `Room 12` or `E11.9` has none.
fn unit(cell: &str) -> Option<&str> {
    let (before, rest) = cell.split_at(cell.find(|letter: char| letter.is_ascii_digit())?);
    let after =
        rest.trim_start_matches(|letter: char| letter.is_ascii_digit() || ".,".contains(letter));
    let number = &rest[..rest.len() - after.len()];
    let after = after.trim_start();
    let is_unit =
        after.starts_with(|letter: char| letter.is_alphabetic() || "°\"".contains(letter));
    let is_quantity = number.trim_end_matches(['.', ',']).contains(['.', ','])
        || before.starts_with(['<', '>', '≤', '≥', '~', '≈']);
    let is_code = before.ends_with(char::is_alphabetic) || before.chars().count() > 4;
    if is_code || !is_number(number) || !(is_unit || after.is_empty()) {
        None
    } else if is_quantity {
        Some("")
    } else {
        (is_unit && ["", "-", "+", "−"].contains(&before)).then_some(after)
    }
}

fn has_more_than<T: Eq + std::hash::Hash>(
    count: usize,
    mut values: impl Iterator<Item = T>,
) -> bool {
    let mut seen = HashSet::new();
    values.any(|value| seen.insert(value) && seen.len() > count)
}
