//! Dates, which are numbers to a kernel: seconds since 1970.

use chrono::format::{Parsed, StrftimeItems, parse};
use chrono::{DateTime, Datelike, NaiveDate, NaiveTime};

use crate::Shortest;

/// The ways of writing a day that can be read in only one way. A month's name may be cut short.
const FORMS: [&str; 6] = ["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y"];

/// Of a date such as `2024-01-31`, `31 Jan 2024 12:30` or `2024-01-31T12:30:05.5+01:00`. A time with
/// no zone is in UTC.
pub fn seconds_since_1970(text: &str) -> Option<f64> {
    let read = |form| NaiveDate::parse_and_remainder(text, form).ok();
    let (day, rest) = FORMS.into_iter().find_map(read).filter(|(day, _)| day.year() >= 1000)?;
    let (mut time, mut offset) = (NaiveTime::MIN, 0);
    if !rest.is_empty() {
        let rest = rest.strip_prefix([' ', 'T'])?.trim_end_matches(" UTC");
        let (clock, zone) = rest.split_at(rest.find(['Z', '+', '-']).unwrap_or(rest.len()));
        time = clock.trim_end().parse().ok()?;
        if !zone.is_empty() {
            let mut parsed = Parsed::new();
            parse(&mut parsed, zone, StrftimeItems::new("%#z")).ok()?;
            offset = parsed.offset()?;
        }
    }
    let moment = day.and_time(time).and_utc();
    Some((moment.timestamp_micros() - 1_000_000 * i64::from(offset)) as f64 / 1e6)
}

/// In UTC, and with no time if that is midnight.
pub(crate) fn spell(seconds: f64) -> String {
    match DateTime::from_timestamp_micros((seconds * 1e6).round() as i64) {
        Some(moment) if moment.time() == NaiveTime::MIN => moment.date_naive().to_string(),
        Some(moment) => moment.naive_utc().to_string(),
        None => Shortest(seconds).to_string(),
    }
}
