//! Dates, which are numbers to a kernel: seconds since 1970.

use std::ops::Range;

use chrono::format::{Fixed, Item, Parsed, StrftimeItems, parse, parse_and_remainder};
use chrono::{DateTime, Datelike, NaiveDate, NaiveTime};

use crate::number;

pub(crate) const SECONDS_PER_DAY: f64 = 86400.0;
/// Any other number is more likely a code or a count.
pub(crate) const LIKELY_YEARS: Range<i32> = 1800..2200;
/// The ways of writing a day that can be read in only one way. A month's name may be cut short.
const FORMS: [&str; 6] = ["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y"];
/// An earlier year has lost its century.
const FIRST_YEAR: i32 = 1000;

/// Of a date such as `2024-01-31`, `31 Jan 2024 12:30` or `2024-01-31T12:30:05.5+01:00`. A time with
/// no zone is in UTC. A saved model matches its categories by this value, so the forms are fixed;
/// [`DateReader`] has more.
pub fn seconds_since_1970(text: &str) -> Option<f64> {
    let (day, rest) = leading_day(text)?;
    with_time(day, rest, |clock| clock.parse().ok())
}

fn leading_day(text: &str) -> Option<(NaiveDate, &str)> {
    let read = |form| NaiveDate::parse_and_remainder(text, form).ok();
    FORMS.into_iter().find_map(read).filter(|(day, _)| day.year() >= FIRST_YEAR)
}

/// The day of `20141013T000000`. Without the time, it would be a plain number.
fn compact_day(text: &str) -> Option<(NaiveDate, &str)> {
    let (digits, rest) = text.split_at_checked(8).filter(|(_, rest)| rest.starts_with('T'))?;
    let day = NaiveDate::parse_from_str(digits, "%Y%m%d").ok()?;
    (day.year() >= FIRST_YEAR).then_some((day, rest))
}

/// `rest` is what follows the day: nothing, or a time and perhaps a zone.
fn with_time(day: NaiveDate, rest: &str, read_clock: fn(&str) -> Option<NaiveTime>) -> Option<f64> {
    let (mut time, mut offset) = (NaiveTime::MIN, 0);
    if !rest.is_empty() {
        let rest = rest.strip_prefix([' ', 'T'])?.trim_end_matches(" UTC");
        let (clock, zone) = rest.split_at(rest.find(['Z', '+', '-']).unwrap_or(rest.len()));
        time = read_clock(clock.trim_end())?;
        if !zone.is_empty() {
            let mut parsed = Parsed::new();
            parse(&mut parsed, zone, StrftimeItems::new("%#z")).ok()?;
            offset = parsed.offset()?;
        }
    }
    Some(seconds(day, time, offset))
}

fn any_clock(clock: &str) -> Option<NaiveTime> {
    const OTHERS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H%M%S%.f", "%H%M"];
    let read = |form| NaiveTime::parse_from_str(clock, form).ok();
    // Fewer digits than this could be split in several ways.
    let is_whole = clock.contains(':') || clock.len() == 4 || clock.len() >= 6;
    clock.parse().ok().or_else(|| OTHERS.into_iter().find_map(read).filter(|_| is_whole))
}

fn seconds(day: NaiveDate, time: NaiveTime, offset: i32) -> f64 {
    (day.and_time(time).and_utc().timestamp_micros() - 1_000_000 * i64::from(offset)) as f64 / 1e6
}

/// Reads dates by a strftime pattern, if there is one, and in the forms that need none.
pub struct DateReader {
    pattern: Option<Vec<Item<'static>>>,
    /// The length of a date, if the pattern writes it as a plain number.
    digits: Option<usize>,
}

impl DateReader {
    /// A pattern that is not well formed reads nothing.
    pub fn new(pattern: Option<&str>) -> Self {
        let pattern = pattern.and_then(items);
        let mut text = String::new();
        let is_written = pattern.as_ref().is_some_and(|items| {
            DateTime::UNIX_EPOCH.format_with_items(items.iter()).write_to(&mut text).is_ok()
        });
        Self { pattern, digits: (is_written && text.parse::<f64>().is_ok()).then_some(text.len()) }
    }

    /// As seconds since 1970.
    pub fn read(&self, text: &str) -> Option<f64> {
        self.by_pattern(text).or_else(|| {
            let (day, rest) = leading_day(text).or_else(|| compact_day(text))?;
            with_time(day, rest, any_clock)
        })
    }

    /// Whether the pattern writes a date as a plain number, as `%Y%m%d` does.
    pub fn reads_numbers(&self) -> bool {
        self.digits.is_some()
    }

    /// A date that was saved as a number has lost its leading zeros, and may have gained `.0`.
    pub(crate) fn by_pattern(&self, text: &str) -> Option<f64> {
        let whole = || text.strip_suffix(".0").unwrap_or(text).parse::<u64>().ok();
        match self.digits.and_then(|width| Some(format!("{:0width$}", whole()?))) {
            Some(padded) => self.exactly_by_pattern(&padded),
            None => self.exactly_by_pattern(text),
        }
    }

    /// A pattern with no day means the first of its month or year, and one with no time may be
    /// followed by any. A time alone is on the first day of 1970.
    fn exactly_by_pattern(&self, text: &str) -> Option<f64> {
        let mut parsed = Parsed::new();
        let rest = parse_and_remainder(&mut parsed, text, self.pattern.as_ref()?.iter()).ok()?;
        if let Some(timestamp) = parsed.timestamp() {
            return rest.is_empty().then_some(timestamp as f64);
        }
        let has_year = parsed.year().or(parsed.year_mod_100()).or(parsed.isoyear()).is_some();
        let has_day = parsed.month().or(parsed.day()).or(parsed.ordinal()).is_some();
        if parsed.hour_mod_12().is_some() && !has_year && !has_day {
            parsed.set_year(1970).ok()?;
        }
        if parsed.day().is_none() && parsed.to_naive_date().is_err() {
            parsed.set_month(parsed.month().unwrap_or(1).into()).ok()?;
            parsed.set_day(1).ok()?;
        }
        let day = parsed.to_naive_date().ok().filter(|day| day.year() >= FIRST_YEAR)?;
        if parsed.hour_mod_12().is_none() {
            return with_time(day, rest.strip_prefix(',').unwrap_or(rest), any_clock);
        }
        parsed.set_minute(parsed.minute().unwrap_or(0).into()).ok()?;
        let time = parsed.to_naive_time().ok().filter(|_| rest.is_empty())?;
        Some(seconds(day, time, parsed.offset().unwrap_or(0)))
    }
}

fn items(pattern: &str) -> Option<Vec<Item<'static>>> {
    // As in Python, these are the digits of a fraction, where chrono would count nanoseconds.
    let items = StrftimeItems::new(&pattern.replace(".%f", "%.f")).parse_to_owned().ok()?;
    // A zone's name would be passed over, and the time taken for UTC.
    (!items.contains(&Item::Fixed(Fixed::TimezoneName))).then_some(items)
}

/// What `--date-format` takes: a strftime pattern, perhaps after `COLUMN=`.
#[derive(Clone, Debug)]
pub struct DateFormat {
    pub(crate) column: Option<String>,
    pub pattern: String,
}

impl DateFormat {
    /// `None` unless the pattern is well formed, and has a field.
    pub fn parse(text: &str) -> Option<Self> {
        let first_field = text.find('%')?;
        let named = text.rfind("=%").or_else(|| text[..first_field].rfind('='));
        let pattern = named.map_or(text, |at| &text[at + 1..]);
        let column = named.map(|at| text[..at].to_owned());
        items(pattern).map(|_| Self { column, pattern: pattern.into() })
    }

    pub fn is_for_any_column(&self) -> bool {
        self.column.is_none()
    }
}

/// A cell such as `8/25/2004` or `25.08.2004 12:30`, which does not say which number is the day.
pub(crate) struct YearLast {
    pub separator: char,
    pub year: i32,
    /// Whether it is a date with the day first, and with the month first.
    pub fits: [bool; 2],
    /// Hardly anyone puts dots after a month and a day that are not padded, as in `1.13.2004`.
    pub may_be_version: bool,
}

impl YearLast {
    pub fn of(cell: &str) -> Option<Self> {
        fn number(text: &str) -> Option<(u32, usize, &str)> {
            let digits = text.bytes().take_while(u8::is_ascii_digit).count();
            Some((text[..digits].parse().ok()?, digits, &text[digits..]))
        }
        let (first, first_digits @ 1..=2, rest) = number(cell)? else { return None };
        let separator = rest.chars().next().filter(|letter| "/-.".contains(*letter))?;
        let (second, second_digits @ 1..=2, rest) = number(&rest[1..])? else { return None };
        let (year, 4, rest) = number(rest.strip_prefix(separator)?)? else { return None };
        let has_time = rest.starts_with([' ', 'T', ',']) && rest.contains(':');
        if !rest.is_empty() && !has_time {
            return None;
        }
        let is_day = |day, month| NaiveDate::from_ymd_opt(year as i32, month, day).is_some();
        let may_be_version =
            separator == '.' && first_digits + second_digits < 4 && rest.is_empty();
        let fits = [is_day(first, second), is_day(second, first)];
        Some(Self { separator, year: year as i32, fits, may_be_version })
    }

    /// In the order of `fits`.
    pub fn patterns(&self) -> [String; 2] {
        let mark = self.separator;
        [format!("%d{mark}%m{mark}%Y"), format!("%m{mark}%d{mark}%Y")]
    }
}

/// In UTC, and with no time if that is midnight.
pub fn spell(seconds: f64) -> String {
    match DateTime::from_timestamp_micros((seconds * 1e6).round() as i64) {
        Some(moment) if moment.time() == NaiveTime::MIN => moment.date_naive().to_string(),
        Some(moment) => moment.naive_utc().to_string(),
        None => number::spell(seconds),
    }
}
