//! The dates of an attribute, whose pattern is one of Java's `SimpleDateFormat`.

use chrono::format::{Item, Parsed, StrftimeItems, parse};

use crate::seconds_since_1970;

pub enum DateForm {
    /// No pattern is declared.
    Iso,
    Declared {
        pattern: String,
        items: Vec<Item<'static>>,
        has_zone: bool,
    },
}

impl DateForm {
    /// An error goes on from the attribute's name.
    pub fn new(pattern: &str) -> Result<Self, String> {
        let unknown = |part: &str| {
            format!("has {part:.20} in its date format, which Mercer does not read; use yyyy-MM-dd")
        };
        let mut format = String::new();
        let mut is_quoted = false;
        let mut has_zone = false;
        let letters = Vec::from_iter(pattern.chars());
        for run in letters.chunk_by(|one, next| one == next) {
            let (letter, len) = (run[0], run.len());
            if letter == '\'' {
                format += &"'".repeat(len / 2);
                is_quoted ^= len % 2 == 1;
            } else if is_quoted || !letter.is_ascii_alphabetic() {
                format += &String::from_iter(run).replace('%', "%%");
            } else {
                format += specifier(letter, len).ok_or_else(|| unknown(&String::from_iter(run)))?;
                has_zone |= "zZX".contains(letter);
            }
        }
        let items = StrftimeItems::new(&format).parse_to_owned().map_err(|_| unknown("a part"))?;
        Ok(Self::Declared { pattern: pattern.into(), items, has_zone })
    }

    pub fn pattern(&self) -> &str {
        match self {
            Self::Iso => "yyyy-MM-dd'T'HH:mm:ss",
            Self::Declared { pattern, .. } => pattern,
        }
    }

    /// Since 1970. What the pattern lacks is as at the start of 1970, in UTC.
    pub fn seconds(&self, text: &str) -> Option<f64> {
        let Self::Declared { items, has_zone, .. } = self else { return seconds_since_1970(text) };
        let mut parsed = Parsed::new();
        if *has_zone {
            let text = text.replace("UTC", "GMT").replace("GMT+", "+").replace("GMT-", "-");
            parse(&mut parsed, &text.replace("GMT", "Z"), items.iter()).ok()?;
        } else {
            parse(&mut parsed, text, items.iter()).ok()?;
        }
        // A field that has a value refuses another, so each of these only fills a gap.
        if parsed.year_mod_100().is_none() {
            _ = parsed.set_year(1970);
        }
        if parsed.ordinal().is_none() {
            _ = (parsed.set_month(1), parsed.set_day(1));
        }
        _ = (parsed.set_ampm(false), parsed.set_hour12(12), parsed.set_minute(0));
        _ = (parsed.set_second(0), parsed.set_offset(0));
        Some(parsed.to_datetime().ok()?.timestamp_micros() as f64 / 1e6)
    }
}

/// Chrono's name for a run of one of Java's letters.
fn specifier(letter: char, len: usize) -> Option<&'static str> {
    Some(match (letter, len) {
        ('y', 2) => "%y",
        ('y', _) => "%Y",
        ('M', 1 | 2) => "%m",
        ('M', _) => "%B",
        ('d', _) => "%d",
        ('D', _) => "%j",
        ('E', _) => "%A",
        ('H', _) => "%H",
        ('h', _) => "%I",
        ('a', _) => "%p",
        ('m', _) => "%M",
        ('s', _) => "%S",
        ('S', 3) => "%3f",
        ('S', 6) => "%6f",
        ('z' | 'Z' | 'X', _) => "%#z",
        _ => return None,
    })
}
