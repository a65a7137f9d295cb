//! The options that say how to read a data file.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use mercer::Scaling;
use mercer_io::{Decimal, Delimiter, Dialect, Encoding, Format, Markers};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Columns, by name or by number from 0, with -1 the last")]
pub struct FileOptions {
    /// The column to predict [default: one called label, class, target or y; in a TSV file with no
    /// header, the first; to train, else the last]
    #[arg(long, value_name = "COLUMN")]
    pub label: Option<String>,
    /// No column is the label
    #[arg(long, conflicts_with_all = ["label", "labels"])]
    pub no_label: bool,
    /// Take the labels from this file: one on a line, or ID<TAB>LABEL, or npy
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,
    /// The column that names the rows. It is no feature, and `predict` carries it along
    #[arg(long, value_name = "COLUMN")]
    pub id: Option<String>,
    /// Leave out these columns, separated by commas
    #[arg(long, value_name = "COLUMNS")]
    pub ignore: Vec<String>,
    /// Read these columns as categories, although they hold numbers
    #[arg(long, value_name = "COLUMNS")]
    pub categorical: Vec<String>,
    #[command(flatten)]
    pub form: FormOptions,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "The form of a file, where its content leaves that unclear")]
pub struct FormOptions {
    /// The kind of file
    #[arg(long, value_name = "NAME")]
    input_format: Option<FormatName>,
    /// What separates fields: comma, semicolon, tab, pipe, space, or none for whole lines
    #[arg(long, value_name = "NAME", value_parser = delimiter)]
    delimiter: Option<Delimiter>,
    /// The mark before decimals: point or comma
    #[arg(long, value_name = "NAME", value_parser = decimal)]
    decimal: Option<Decimal>,
    /// The encoding of text that is not UTF-8, such as windows-1252 or shift_jis
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
    /// The first row names the columns
    #[arg(long, conflicts_with = "no_header")]
    has_header: bool,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// Pass over this many lines at the start
    #[arg(long, value_name = "N")]
    skip: Option<usize>,
    /// A word or number that marks a missing value, besides a blank, NA, N/A, NaN, null and ?
    #[arg(long, value_name = "WORD", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// One of those words that is a value in this file
    #[arg(long, value_name = "WORD")]
    not_missing: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FormatName {
    Libsvm,
    Csv,
    Tsv,
    Parquet,
    Npy,
    Fasta,
}

#[derive(Args, Clone, Copy, Default)]
pub struct ScaleOption {
    /// How to scale each column of numbers [default: standard for tables, else none]
    #[arg(long, value_name = "NAME")]
    scale: Option<ScaleName>,
}

#[derive(Clone, Copy, ValueEnum)]
enum ScaleName {
    None,
    /// To a mean of 0 and a standard deviation of 1
    Standard,
    /// To run from -1 to 1
    Range,
}

impl ScaleOption {
    pub fn given(self) -> Option<Scaling> {
        self.scale.map(|name| match name {
            ScaleName::None => Scaling::None,
            ScaleName::Standard => Scaling::Standard,
            ScaleName::Range => Scaling::Range,
        })
    }
}

impl FileOptions {
    /// For a second file, whose columns are matched with the first's.
    pub fn for_other(&self, labels: Option<PathBuf>) -> Self {
        Self { labels, no_label: self.no_label, form: self.form.clone(), ..Self::default() }
    }

    /// A flag that was given, and that only a table can obey.
    pub fn column_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--label", self.label.is_some()),
            ("--id", self.id.is_some()),
            ("--ignore", !self.ignore.is_empty()),
            ("--categorical", !self.categorical.is_empty()),
        ];
        flags.into_iter().find(|flag| flag.1).map(|flag| flag.0)
    }
}

impl FormOptions {
    pub fn format(&self) -> Option<Format> {
        let implied = (self.delimiter.is_some() || self.has_header || self.skip.is_some())
            .then_some(Format::Delimited);
        self.input_format.map_or(implied, |name| {
            Some(match name {
                FormatName::Libsvm => Format::Libsvm,
                FormatName::Csv | FormatName::Tsv => Format::Delimited,
                FormatName::Parquet => Format::Parquet,
                FormatName::Npy => Format::Npy,
                FormatName::Fasta => Format::Fasta,
            })
        })
    }

    pub fn dialect(&self) -> Dialect {
        let is_tsv = self.input_format == Some(FormatName::Tsv);
        Dialect {
            delimiter: self.delimiter.or(is_tsv.then_some(Delimiter::Tab)),
            decimal: self.decimal,
            has_header: (self.has_header || self.no_header).then_some(self.has_header),
            skip: self.skip.unwrap_or(0),
            markers: Markers { missing: self.missing.clone(), literal: self.not_missing.clone() },
            ..Dialect::default()
        }
    }
}

fn delimiter(text: &str) -> Result<Delimiter, &'static str> {
    Ok(match text {
        "comma" | "," => Delimiter::Comma,
        "semicolon" | ";" => Delimiter::Semicolon,
        "tab" | "\t" | "\\t" => Delimiter::Tab,
        "pipe" | "|" => Delimiter::Pipe,
        "space" | " " => Delimiter::Space,
        "none" => Delimiter::None,
        _ => return Err("expected comma, semicolon, tab, pipe, space or none"),
    })
}

fn decimal(text: &str) -> Result<Decimal, &'static str> {
    match text {
        "point" | "." => Ok(Decimal::Point),
        "comma" | "," => Ok(Decimal::Comma),
        _ => Err("expected point or comma"),
    }
}

fn encoding(text: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(text.as_bytes()).ok_or(
        "expected a name such as windows-1252, latin1, macintosh, shift_jis, gbk or utf-16le",
    )
}
