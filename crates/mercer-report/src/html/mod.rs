//! Self-contained pages: inline styles and SVG, with no script and nothing to fetch.
//!
//! All text passes through [`Text`], so a name from the user's data can only ever be text.

mod boundary;
mod chart;
mod colouring;
mod diagnosis;
mod embedding;
mod explanation;
mod model;
mod tuning;

use std::fmt::{self, Display, Formatter, Write};

use mercer::internal::SortByRank;

use crate::report::Report;
use crate::text::is_unprintable;
pub use boundary::boundary_of;
pub use diagnosis::diagnosis_page;
pub use embedding::{DRAWN_COMPONENTS, embedding_page};
pub use explanation::ExplanationPage;
pub use model::model_page;
pub use tuning::tuning_page;

/// Okabe and Ito's colours, which most colour-blind readers tell apart.
const COLOURS: [&str; 8] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b5b95", GREY];
const GREY: &str = "#7f7f7f";

fn colour(number: usize) -> &'static str {
    COLOURS[number % COLOURS.len()]
}

/// A stride of the golden ratio, which spreads rows however they are sorted.
fn scattered_rank(row: usize) -> u32 {
    (row as u32).wrapping_mul(0x9E37_79B9)
}

/// At most `count` of `len` rows, from all over them.
pub fn scattered_rows(len: usize, count: usize) -> Vec<usize> {
    let mut rows = Vec::from_iter(0..len);
    rows.sort_by_rank(|&row| scattered_rank(row));
    rows.truncate(count);
    rows
}

/// Anything, escaped for an element or a quoted attribute.
struct Text<T>(T);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|letter| match letter {
            '&' | '<' | '>' | '"' | '\'' => write!(out, "&#{};", u32::from(letter)),
            _ if is_unprintable(letter) => out.write_char(char::REPLACEMENT_CHARACTER),
            _ => out.write_char(letter),
        })
    }
}

fn page(title: &str, body: &str) -> String {
    let (title, style) = (Text(title), include_str!("page.css"));
    format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\
         <title>{title}</title><style>{style}</style></head>\n<body><main><h1>{title}</h1>\n{body}</main></body></html>\n"
    )
}

/// A report's text, as the terminal shows it.
fn preformatted(report: &Report) -> String {
    let lines: Vec<String> = report.lines().map(|line| Text(line).to_string()).collect();
    format!("<pre>{}</pre>", lines.join("\n"))
}

/// A remark in small print.
fn note(text: impl Display) -> String {
    format!("<p class=\"note\">{}</p>", Text(text))
}

/// The first row holds the headings.
fn table(rows: Vec<Vec<String>>) -> String {
    let mut html = String::from("<div class=\"scroll\"><table>");
    for (number, row) in rows.into_iter().enumerate() {
        let tag = if number == 0 { "th" } else { "td" };
        let cells: String =
            row.iter().map(|cell| format!("<{tag}>{}</{tag}>", Text(cell))).collect();
        html += &format!("<tr>{cells}</tr>\n");
    }
    html + "</table></div>\n"
}

/// `drawing` is SVG or a table. A key of coloured names and a caption follow it.
fn figure(heading: &str, drawing: &str, key: &[(&str, String)], caption: &str) -> String {
    let entry = |(colour, name): &(&str, String)| {
        format!("<span><i style=\"background:{colour}\"></i>{}</span>", Text(name))
    };
    let key: String = key.iter().map(entry).collect();
    format!(
        "<figure><h3>{}</h3>{drawing}<div class=\"key\">{key}</div><figcaption>{}</figcaption></figure>\n",
        Text(heading),
        Text(caption)
    )
}
