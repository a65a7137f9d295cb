//! Names and numbers, short enough for a phone.

use std::fmt::Display;

use mercer::Class;
use mercer::explain::Cell;

use crate::number::{HUGE, plain};
use crate::text::cut;

const LONGEST_NAME: usize = 40;
const LONGEST_TEXT: usize = 160;

pub fn short(name: impl Display) -> String {
    cut(&name.to_string(), LONGEST_NAME, "…")
}

/// For use in a sentence, where a bare number would pass for a quantity.
pub fn class(class: &Class) -> String {
    match class {
        Class::Text(name) => short(name),
        other => format!("class {other}"),
    }
}

pub fn excerpt(text: &str) -> String {
    cut(text, LONGEST_TEXT, "…")
}

pub fn cell(cell: Cell<'_>) -> String {
    match cell {
        Cell::Number(value) => plain(value, 6),
        other => excerpt(&other.to_string()),
    }
}

pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Writes numbers with the decimals that give the largest three digits, so that they line up.
#[derive(Clone, Copy)]
pub struct Scale {
    largest: f64,
}

impl Scale {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        Self { largest: values.into_iter().fold(0.0, |most, value| value.abs().max(most)) }
    }

    pub fn plain(self, value: f64) -> String {
        if !(1e-4..HUGE).contains(&self.largest) {
            return plain(value, 3);
        }
        let decimals = (2.0 - self.largest.log10().floor()).max(0.0) as usize;
        format!("{value:.decimals$}")
    }

    pub fn signed(self, value: f64) -> String {
        let size = self.plain(value.abs());
        match size.parse() {
            Ok(0.0) => size,
            _ => format!("{}{size}", if value < 0.0 { '−' } else { '+' }),
        }
    }
}
