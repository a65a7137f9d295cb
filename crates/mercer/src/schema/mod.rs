//! What training learned about its rows, and the reading of new rows by it.
//!
//! This lies below models and feature maps, which keep a [`Schema`] and apply it. Files, labels and
//! the guesses that make a schema are the business of [`data`](crate::data).

mod layout;
mod memory;
pub mod names;
mod role;
mod version_1;

use mercer_io::libsvm::FirstIndex;
use mercer_io::{DateReader, Decimal, Markers};
use serde::{Deserialize, Serialize};

pub use layout::{AbsentColumns, Layout};
pub use role::Role;
pub(crate) use role::{finished, series_of};
pub(crate) use version_1::Taken;

/// What the training rows were like: their format, each column's role and kind, the marks of a
/// missing value, the decimal mark and the form of dates.
///
/// It is learned once, and a model keeps it. New rows are then read by it, whether they come from a
/// file or as [`Examples`](crate::Examples), so that nothing is guessed again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Schema {
    /// `None` where nothing is known of the rows.
    #[doc(hidden)]
    pub format: Option<Format>,
    /// Every column of a table, in order.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<(String, Role)>,
    /// The columns of the labels in the order of the targets, if there are several.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    #[doc(hidden)]
    pub has_header: bool,
    /// Its [name](mercer_io::Delimiter::name), such as `commas`.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<String>,
    /// `None` where no number showed which mark it has.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<Decimal>,
    /// Whether the user said which.
    #[doc(hidden)]
    pub is_decimal_given: bool,
    /// Words that mark a missing value, besides the usual ones.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    /// Those of the usual ones that are values.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_missing: Vec<String>,
    /// Each column of dates that needs a strftime pattern, and that pattern.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub date_patterns: Vec<(String, String)>,
    /// Each column of lists whose numbers a model takes as plain features, and the lists' length.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub list_lengths: Vec<(String, usize)>,
    /// Whether a file's arrays are read as flat series, as they were for a model of version 1.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub flattens_arrays: bool,
    /// The field of a FASTA header that is the label, if the user said which.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label_field: Option<isize>,
    /// Whether the indices of LIBSVM text start at 0.
    #[doc(hidden)]
    pub counts_from_zero: bool,
    /// For a precomputed kernel, the index of each training row, unless they are 1, 2, 3 and so on.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serial_numbers: Option<Vec<u32>>,
}

/// Where rows came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// LIBSVM text.
    Libsvm,
    /// CSV and its kin.
    Delimited,
    /// Parquet.
    Parquet,
    /// NumPy's npy.
    Npy,
    /// FASTA.
    Fasta,
    /// Weka's ARFF.
    Arff,
    /// aeon's `.ts`.
    Ts,
    /// Columns in memory.
    Frame,
}

#[doc(hidden)]
impl Schema {
    pub fn of_format(format: Format) -> Self {
        Self { format: Some(format), ..Self::default() }
    }

    /// The columns that have this role.
    pub fn names_of(&self, role: Role) -> impl Iterator<Item = &str> {
        self.names_where(move |own| own == role)
    }

    pub fn names_where(&self, test: impl Fn(Role) -> bool) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(move |(_, role)| test(*role)).map(|(name, _)| name.as_str())
    }

    pub fn label(&self) -> Option<&str> {
        self.names_of(Role::Label).next()
    }

    pub fn markers(&self) -> Markers {
        Markers { missing: self.missing.clone(), literal: self.not_missing.clone() }
    }

    /// The numbers that stand for a missing value in a column of this role, such as −999.
    pub fn missing_codes(&self, role: Role) -> Vec<f64> {
        let mut codes = self.markers().codes(self.decimal);
        if role == Role::Dates {
            let patterns = self.date_patterns.iter().map(|(_, pattern)| Some(pattern.as_str()));
            for reader in patterns.chain([None]).map(DateReader::new) {
                codes.extend(self.missing.iter().filter_map(|word| reader.read(word)));
            }
        }
        codes
    }

    pub fn date_pattern(&self, column: &str) -> Option<&str> {
        self.date_patterns.iter().find(|(name, _)| name == column).map(|(_, pattern)| &**pattern)
    }

    pub fn list_length(&self, column: &str) -> Option<usize> {
        self.list_lengths.iter().find(|(name, _)| name == column).map(|&(_, length)| length)
    }

    pub fn first_index(&self) -> FirstIndex {
        if self.counts_from_zero { FirstIndex::Zero } else { FirstIndex::One }
    }

    /// The index that LIBSVM text gives to a feature's column.
    pub fn index(&self, column: u32) -> u64 {
        u64::from(column) + u64::from(!self.counts_from_zero)
    }
}
