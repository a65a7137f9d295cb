//! A table with a bar in each row. Unlike a drawing's, its names wrap on a narrow screen.

use crate::html::{Text, colour};

/// Beside a longer name and detail, the bars give up room.
const LONG_HEADING: usize = 50;

pub struct Row {
    pub name: String,
    /// In small print, after the name.
    pub detail: String,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub value: f64,
    pub label: String,
    pub colour: &'static str,
}

/// The colours of a positive value, and of a negative one.
pub fn sign_colours() -> [&'static str; 2] {
    [colour(1), colour(0)]
}

impl Bar {
    pub fn by_sign(value: f64, label: String) -> Self {
        Self { value, label, colour: sign_colours()[usize::from(value < 0.0)] }
    }
}

/// The first `most`, and the rest. A lone one left over would take as much room as its sum.
pub fn split<T>(all: &[T], most: usize) -> (&[T], &[T]) {
    all.split_at(if all.len() > most + 1 { most } else { all.len() })
}

/// The bars share a scale, and start at zero.
pub fn table(rows: &[Row]) -> String {
    let values = || rows.iter().flat_map(|row| &row.bars).map(|bar| bar.value);
    let (low, high) = (values().fold(0.0, f64::min), values().fold(0.0, f64::max));
    let percent = |length: f64| 100.0 * (length / (high - low).max(f64::MIN_POSITIVE));
    let draw = |bar: &Bar| {
        let (left, width) = (percent(bar.value.min(0.0) - low), percent(bar.value.abs()));
        format!(
            "<i style=\"margin-left:{left:.1}%;width:{width:.1}%;background:{}\"></i>",
            bar.colour
        )
    };
    let row = |row: &Row| {
        let labels = Vec::from_iter(row.bars.iter().map(|bar| Text(&bar.label).to_string()));
        format!(
            "<tr><td><bdi>{}</bdi> <small>{}</small></td><td>{}</td><td>{}</td></tr>\n",
            Text(&row.name),
            Text(&row.detail),
            row.bars.iter().map(draw).collect::<String>(),
            labels.join("<br>")
        )
    };
    let has_prose = rows.iter().any(|row| row.name.len() + row.detail.len() > LONG_HEADING);
    let class = if has_prose { "bars prose" } else { "bars" };
    format!("<table class=\"{class}\">{}</table>", rows.iter().map(row).collect::<String>())
}
