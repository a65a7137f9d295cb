//! Mercer's results as text, JSON and self-contained pages.
//!
//! Everything here is a function of typed results: nothing reads a file or prints. It serves the
//! command line and the Python package, and any release may change it.

pub mod diagnosis_text;
pub mod heat_map;
pub mod html;
mod model;
mod number;
mod report;
mod text;

pub use number::Significant;
pub use report::Report;
pub use text::{abridged, class_name, printable};
