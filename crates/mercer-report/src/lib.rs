//! Mercer's results as text, JSON and self-contained pages.
//!
//! Everything here is a function of typed results: nothing reads a file or prints. It serves the
//! command line and the Python package, and any release may change it.

mod assessment;
mod confusion;
mod diagnosis;
mod explanation;
mod heat_map;
pub mod html;
mod model;
mod number;
mod report;
mod search;
mod selection;
mod text;

pub use assessment::{assessment_fields, assessment_line};
pub use confusion::Confusion;
pub use diagnosis::{Finding, Judgement};
pub use explanation::Highlight;
pub use number::Significant;
pub use report::Report;
pub use search::Tuning;
pub use text::{abridged, class_name, escaped, is_unprintable, printable};
