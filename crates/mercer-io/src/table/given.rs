//! A table of columns that a program holds, such as a data frame's.

use super::{Cells, Decimal, Markers, Marks, Precision, Series, Table, Texts};
use crate::{Problem, ReadError, number};

/// The cells of one column. NaN and the empty string are missing.
pub enum Values {
    /// Also booleans, and durations or times of day as seconds.
    Numbers(Vec<f64>),
    /// Numbers, with the precision that they were stored in.
    Rounded(Vec<f64>, Precision),
    /// Seconds since 1970.
    Dates(Vec<f64>),
    /// As in a CSV file, it may spell numbers or dates.
    Text(Texts),
    /// Such text, in place of which some rows have these numbers.
    Mixed(Texts, Vec<(usize, f64)>),
    /// Text that stays text, whatever it spells.
    Names(Texts),
    Series(Vec<Vec<f64>>),
    /// Series of which some have two axes, with their [shapes](Table::arrays).
    Arrays(Vec<Vec<f64>>, Vec<(usize, bool)>),
    /// Of the type named. It is an error only if the column is used.
    Unreadable(String),
}

impl Table {
    /// With no `decimal`, the columns decide it as in [`Values::decimal`].
    pub fn of_values(
        name: &str,
        header: Option<Vec<String>>,
        columns: Vec<Values>,
        markers: Markers,
        decimal: Option<Decimal>,
    ) -> Result<Self, ReadError> {
        let decimal = decimal.or_else(|| Values::decimal(&columns));
        let precisions = columns.iter().map(Values::precision).collect();
        let cells = columns.into_iter().map(|values| values.into_cells(decimal));
        let mut table = Self::new(name, header, cells.collect(), Vec::new())?;
        for (at, cells) in table.columns.iter_mut().enumerate() {
            if let Some(found) = cells.len().filter(|&found| found != table.rows) {
                let (column, expected) = (table.names[at].clone(), table.rows);
                return Err(ReadError::of(name, Problem::Length { column, found, expected }));
            } else if let Cells::Untyped(texts) = cells
                && texts.iter().any(|cell| cell.trim().len() < cell.len())
            {
                let trimmed = texts.iter().map(str::trim).collect();
                table.untrimmed.insert(at, std::mem::replace(texts, trimmed));
            }
        }
        table.index = (0..table.columns.len()).filter(|&at| table.is_unnamed(at)).collect();
        table.marks = decimal.map_or(Marks::Unknown { trusts_point: true }, Marks::Known);
        table.precisions = precisions;
        table.set_markers(markers);
        Ok(table)
    }
}

impl Values {
    /// The mark that the text shows, or else a point if any number has a fraction.
    pub fn decimal(columns: &[Self]) -> Option<Decimal> {
        Decimal::judge(columns.iter().filter_map(Self::text))
            .or_else(|| columns.iter().any(Self::has_fractions).then_some(Decimal::Point))
    }

    fn text(&self) -> Option<&Texts> {
        match self {
            Self::Text(texts) | Self::Mixed(texts, _) => {
                Some(texts).filter(|all| !all.is_too_large())
            }
            _ => None,
        }
    }

    fn precision(&self) -> Precision {
        match self {
            Self::Rounded(_, precision) => *precision,
            _ => Precision::Double,
        }
    }

    fn has_fractions(&self) -> bool {
        match self {
            Self::Numbers(numbers) | Self::Rounded(numbers, _) => {
                numbers.iter().any(|number| number.fract().abs() > 0.0)
            }
            Self::Mixed(_, numbers) => numbers.iter().any(|(_, number)| number.fract().abs() > 0.0),
            _ => false,
        }
    }

    fn into_cells(self, decimal: Option<Decimal>) -> Cells {
        match self {
            Self::Numbers(numbers) | Self::Rounded(numbers, _) => Cells::Numbers(numbers),
            Self::Dates(seconds) => Cells::Dates(seconds),
            Self::Text(texts) | Self::Mixed(texts, _) if texts.is_too_large() => {
                Cells::Untyped(texts)
            }
            Self::Text(texts) => Cells::Untyped(texts),
            Self::Mixed(texts, numbers) => {
                let mark = if decimal == Some(Decimal::Comma) { "," } else { "." };
                let mut cells = Vec::from_iter(texts.iter().map(String::from));
                for (row, number) in numbers {
                    cells[row] = number::spell(number).replace('.', mark);
                }
                Cells::Untyped(cells.into_iter().collect())
            }
            Self::Names(texts) => Cells::Text(texts),
            Self::Series(all) => Self::Arrays(all, Vec::new()).into_cells(decimal),
            Self::Arrays(all, shapes) => {
                let mut series = Series { shapes, ..Series::default() };
                for one in all {
                    series.starts.push(series.values.len());
                    series.values.extend(one);
                }
                Cells::Series(series)
            }
            Self::Unreadable(kind) => Cells::Unreadable(kind),
        }
    }
}
