//! The options that say how to read a data file.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use mercer::data::ReadOptions;
use mercer::{Scaling, Task};
use mercer_io::{Decimal, Delimiter, Dialect, Encoding, Format, Markers};

#[derive(Args, Clone)]
pub struct DataOptions {
    /// What the label is [default: classification for LIBSVM text, else told from the labels]
    #[arg(long, value_name = "NAME")]
    task: Option<TaskName>,
    #[command(flatten)]
    scale: ScaleOption,
    /// A file with a weight for each row, one on a line
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// The column with each row's weight
    #[arg(long, value_name = "COLUMN", conflicts_with = "weights")]
    weight_column: Option<String>,
    #[command(flatten)]
    file: FileOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum TaskName {
    Classification,
    Regression,
    /// Any number of labels for a row: lists in LIBSVM text, or several --label columns of 0 and 1
    Multilabel,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Columns, by name or by number from 0, with -1 the last")]
pub struct FileOptions {
    /// The column of labels, or several with commas between; in FASTA, the number of a header's field
    /// [default: one called label, class or target, or the first of a TSV file with no header; to
    /// train, else one called y, or the last]
    #[arg(long, value_name = "COLUMN")]
    label: Vec<String>,
    /// No column is the label
    #[arg(long, conflicts_with_all = ["label", "labels"])]
    no_label: bool,
    /// Take the labels from this file: one on a line, or ID<TAB>LABEL, or npy
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// The column that names the rows. It is no feature, and `predict` carries it along
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// Leave out these columns, separated by commas
    #[arg(long, value_name = "COLUMNS")]
    ignore: Vec<String>,
    /// Read these columns as categories, although they hold numbers
    #[arg(long, value_name = "COLUMNS")]
    categorical: Vec<String>,
    #[command(flatten)]
    form: FormOptions,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "The form of a file, where its content leaves that unclear")]
struct FormOptions {
    /// The kind of file
    #[arg(long, value_name = "NAME")]
    input_format: Option<FormatName>,
    /// The sheet of an Excel workbook [default: the first that shows a table]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// What separates fields: comma, semicolon, tab, pipe, space for any run of spaces and tabs, or
    /// none for whole lines
    #[arg(long, value_name = "NAME", value_parser = delimiter)]
    delimiter: Option<Delimiter>,
    /// The mark before decimals: point or comma
    #[arg(long, value_name = "NAME", value_parser = decimal)]
    decimal: Option<Decimal>,
    /// A strftime pattern of dates, such as %d/%m/%y, for any column that it reads; or COLUMN=PATTERN
    #[arg(long, value_name = "PATTERN")]
    date_format: Vec<String>,
    /// The encoding of text that is not UTF-8, such as windows-1252 or shift_jis
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// The first row names the columns
    #[arg(long, conflicts_with = "no_header")]
    has_header: bool,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// Pass over this many lines at the start
    #[arg(long, value_name = "N")]
    skip: Option<usize>,
    /// Leave out no footer and no row of blank fields
    #[arg(long)]
    all_rows: bool,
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
    Npz,
    Fasta,
    Arff,
    Xlsx,
    Ts,
}

#[derive(Args, Clone, Copy, Default)]
pub struct ScaleOption {
    /// How to scale each column of numbers [default: standard for tables, where the kernel's
    /// meaning survives that; else none]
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
    /// By a warp for each number and a weight for each category, learned from the labels; the
    /// default kernel is then laplacian
    Learned,
}

impl ScaleOption {
    pub fn given(self) -> Option<Scaling> {
        self.scale.map(|name| match name {
            ScaleName::None => Scaling::None,
            ScaleName::Standard => Scaling::Standard,
            ScaleName::Range => Scaling::Range,
            ScaleName::Learned => Scaling::Learned,
        })
    }
}

impl DataOptions {
    pub fn task(&self) -> Option<Task> {
        self.task.map(|name| match name {
            TaskName::Classification | TaskName::Multilabel => Task::Classification,
            TaskName::Regression => Task::Regression,
        })
    }

    pub fn scale_is_chosen(&self) -> bool {
        self.scale.given().is_some()
    }

    pub fn resolved(&self) -> ReadOptions {
        let mut options = self.file.resolved();
        options.scaling = self.scale.given();
        options.multilabel = matches!(self.task, Some(TaskName::Multilabel));
        options.weights.clone_from(&self.weights);
        options.weight_column.clone_from(&self.weight_column);
        options
    }
}

impl FileOptions {
    pub fn resolved(&self) -> ReadOptions {
        let mut options = ReadOptions::new();
        options.label = (!self.label.is_empty()).then(|| self.label.join(","));
        options.no_label = self.no_label;
        options.labels.clone_from(&self.labels);
        options.id.clone_from(&self.id);
        options.ignore.clone_from(&self.ignore);
        options.categorical.clone_from(&self.categorical);
        options.format = self.form.format();
        options.encoding = self.form.encoding;
        options.dialect = self.form.dialect();
        options.date_formats.clone_from(&self.form.date_format);
        options
    }
}

impl FormOptions {
    fn format(&self) -> Option<Format> {
        let implied = (self.delimiter.is_some() || self.has_header || self.skip.is_some())
            .then_some(Format::Delimited);
        self.input_format.map_or(implied, |name| {
            Some(match name {
                FormatName::Libsvm => Format::Libsvm,
                FormatName::Csv | FormatName::Tsv => Format::Delimited,
                FormatName::Parquet => Format::Parquet,
                FormatName::Npy | FormatName::Npz => Format::Npy,
                FormatName::Arff => Format::Arff,
                FormatName::Xlsx => Format::Xlsx,
                FormatName::Fasta => Format::Fasta,
                FormatName::Ts => Format::Ts,
            })
        })
    }

    fn dialect(&self) -> Dialect {
        let is_tsv = self.input_format == Some(FormatName::Tsv);
        Dialect {
            delimiter: self.delimiter.or(is_tsv.then_some(Delimiter::Tab)),
            decimal: self.decimal,
            has_header: (self.has_header || self.no_header).then_some(self.has_header),
            skip: self.skip.unwrap_or(0),
            keeps_every_row: self.all_rows,
            sheet: self.sheet.clone(),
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
