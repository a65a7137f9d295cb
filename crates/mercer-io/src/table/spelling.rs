//! How numbers and missing values are spelled in a cell.

use serde::{Deserialize, Serialize};

use super::Texts;
use crate::{Fault, is_missing};

/// What stands between thousands, besides the mark that is not the decimal one.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
/// These mark a missing value only among numbers.
const MISSING_NUMBERS: [&str; 5] = ["None", "none", "n.a.", "-nan", "\\N"];
/// A column's verdict on the decimal mark rests on this many cells that show something.
const WITNESSES: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    /// A finite number, perhaps with its thousands set apart.
    #[inline]
    pub(crate) fn parse(self, cell: &str) -> Option<f64> {
        if self == Self::Point
            && let Ok(value) = fast_float2::parse::<f64, _>(cell)
        {
            return value.is_finite().then_some(value);
        }
        self.parse_formatted(cell)
    }

    fn parse_formatted(self, cell: &str) -> Option<f64> {
        let (mark, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let unsigned = cell.strip_prefix(['-', '−', '+']).unwrap_or(cell);
        if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == mark) {
            return None;
        }
        let is_separator = |letter| letter == other || SPACERS.contains(&letter);
        let (whole, rest) =
            unsigned.split_at(unsigned.find([mark, 'e', 'E']).unwrap_or(unsigned.len()));
        let is_grouped = |(first, later): (&str, &str)| {
            first.len() <= 3
                && !first.starts_with('0')
                && later.split(is_separator).all(|group| group.len() == 3)
        };
        if rest.contains(is_separator) || !whole.split_once(is_separator).is_none_or(is_grouped) {
            return None;
        }
        let plain =
            cell.chars().filter(|&letter| !is_separator(letter)).map(|letter| match letter {
                '−' => '-',
                ',' => '.',
                letter => letter,
            });
        fast_float2::parse(plain.collect::<String>()).ok().filter(|value: &f64| value.is_finite())
    }

    /// The mark that most numbers need, where some can be read in only one way. `1,5` and
    /// `1.234.567` speak for the comma, and `1,234` for neither.
    pub(crate) fn judge<'a>(columns: impl Iterator<Item = &'a Texts>) -> Option<Self> {
        let (mut points, mut commas) = (0, 0);
        for column in columns
            .filter(|column| memchr::memchr2(b'.', b',', column.joined().as_bytes()).is_some())
        {
            let (mut point, mut comma, mut either, mut words) = (0, 0, 0, 0);
            for cell in column.iter().filter(|cell| !is_missing(cell)) {
                match (Self::Point.parse(cell), Self::Comma.parse(cell)) {
                    (Some(_), Some(_)) => either += 1,
                    (Some(_), None) => point += 1,
                    (None, Some(_)) => comma += 1,
                    (None, None) => words += 1,
                }
                if point + comma + words == WITNESSES {
                    break;
                }
            }
            if point + comma + either >= 2 * words {
                (points, commas) = (points + point, commas + comma);
            }
        }
        (points + commas > 0).then_some(if commas > points { Self::Comma } else { Self::Point })
    }
}

/// The words that mark a missing value, where they differ from the usual ones.
#[derive(Clone, Debug, Default)]
pub struct Markers {
    pub missing: Vec<String>,
    /// Words that are values, although they usually mark a missing one.
    pub literal: Vec<String>,
}

impl Markers {
    /// The numbers among the missing words, such as −999. Each is read with the file's mark if it can
    /// be, and else with the other, since it may have been typed for another file.
    pub fn codes(&self, decimal: Option<Decimal>) -> Vec<f64> {
        let marks = match decimal {
            Some(Decimal::Comma) => [Decimal::Comma, Decimal::Point],
            _ => [Decimal::Point, Decimal::Comma],
        };
        self.missing
            .iter()
            .filter_map(|word| marks.iter().find_map(|mark| mark.parse(word)))
            .collect()
    }

    #[inline]
    pub(crate) fn is_missing(&self, cell: &str) -> bool {
        let is_in = |words: &[String]| words.iter().any(|word| word == cell);
        is_in(&self.missing) || (is_missing(cell) && !is_in(&self.literal))
    }

    pub(crate) fn is_missing_number(&self, cell: &str) -> bool {
        self.is_missing(cell) || MISSING_NUMBERS.contains(&cell)
    }
}

pub(crate) fn boolean(cell: &str) -> Option<bool> {
    let is_true = cell.eq_ignore_ascii_case("true");
    (is_true || cell.eq_ignore_ascii_case("false")).then_some(is_true)
}

/// Digits after a leading zero, such as a postcode, which would not survive as a number.
#[inline]
pub fn is_code(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..])
        && cell.bytes().all(|byte| byte.is_ascii_digit())
}

/// With either decimal mark.
pub fn is_number(cell: &str) -> bool {
    Decimal::Point.parse(cell).or_else(|| Decimal::Comma.parse(cell)).is_some()
}

/// Why a cell that was not read as a number is still meant as one, if it is.
pub(crate) fn near_miss(cell: &str) -> Option<Fault> {
    let is_decoration = |letter| "$€£¥₹%() \u{a0}-".contains(letter);
    if fast_float2::parse::<f64, _>(cell).is_ok_and(f64::is_infinite) {
        // `12E345` is more often a code.
        cell.contains(['i', 'I', '.', '+', 'e']).then_some(Fault::Infinite)
    } else if is_number(cell) {
        Some(Fault::OtherMark)
    } else {
        is_number(cell.trim_matches(is_decoration)).then_some(Fault::Decorated)
    }
}
