//! What the user says about a file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use mercer_io::{Decimal, Dialect, Encoding, Format};

use crate::schema::{Role, Schema};
use crate::{Preparation, Scaling};

/// How to read a file. Whatever is not said is worked out from the training rows, or for new rows
/// comes from the model.
///
/// A column is given by its name, or by its number from 0, with `"-1"` the last.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    #[doc(hidden)]
    pub label: Option<String>,
    #[doc(hidden)]
    pub no_label: bool,
    #[doc(hidden)]
    pub multilabel: bool,
    #[doc(hidden)]
    pub labels: Option<PathBuf>,
    #[doc(hidden)]
    pub id: Option<String>,
    /// Each is a column, or several with commas between.
    #[doc(hidden)]
    pub ignore: Vec<String>,
    #[doc(hidden)]
    pub categorical: Vec<String>,
    #[doc(hidden)]
    pub weight_column: Option<String>,
    #[doc(hidden)]
    pub weights: Option<PathBuf>,
    #[doc(hidden)]
    pub date_formats: Vec<String>,
    #[doc(hidden)]
    pub scaling: Option<Scaling>,
    #[doc(hidden)]
    pub format: Option<Format>,
    #[doc(hidden)]
    pub encoding: Option<&'static Encoding>,
    #[doc(hidden)]
    pub dialect: Dialect,
}

impl ReadOptions {
    /// Nothing is said yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The column to predict, or for a regression on several targets, columns with commas between.
    /// In FASTA, it is the number of a header's field.
    pub fn label(self, column: impl Into<String>) -> Self {
        Self { label: Some(column.into()), ..self }
    }

    /// No column is the label.
    pub fn no_label(self) -> Self {
        Self { no_label: true, ..self }
    }

    /// A row has any number of labels: a list in LIBSVM text, or a 1 in some of the
    /// [label columns](ReadOptions::label). LIBSVM text with such lists seldom needs to be told.
    pub fn multilabel(self) -> Self {
        Self { multilabel: true, ..self }
    }

    /// Takes the labels from another file.
    pub fn labels(self, path: impl Into<PathBuf>) -> Self {
        Self { labels: Some(path.into()), ..self }
    }

    /// The column that names the rows.
    pub fn id(self, column: impl Into<String>) -> Self {
        Self { id: Some(column.into()), ..self }
    }

    /// The column with each row's weight.
    pub fn weight_column(self, column: impl Into<String>) -> Self {
        Self { weight_column: Some(column.into()), ..self }
    }

    /// Leaves out one more column.
    pub fn ignore(mut self, column: impl Into<String>) -> Self {
        self.ignore.push(column.into());
        self
    }

    /// Reads one more column as categories, whatever it holds.
    pub fn categorical(mut self, column: impl Into<String>) -> Self {
        self.categorical.push(column.into());
        self
    }

    /// One more word or number that marks a missing value.
    pub fn missing(mut self, word: impl Into<String>) -> Self {
        self.dialect.markers.missing.push(word.into());
        self
    }

    /// A word such as `NA` that is a value here.
    pub fn not_missing(mut self, word: impl Into<String>) -> Self {
        self.dialect.markers.literal.push(word.into());
        self
    }

    /// One more strftime pattern of dates, such as `%d/%m/%y`. It is for any column that it reads, or
    /// as `COLUMN=PATTERN`, for that one.
    ///
    /// ```
    /// use mercer::data::ReadOptions;
    /// use mercer::{Learner, Runtime, Svm};
    /// # let directory = tempfile::tempdir()?;
    /// # let path = directory.path().join("days.csv");
    ///
    /// std::fs::write(&path, "day,label\n2/1/70,a\n3/1/70,b\n")?;
    /// let (learner, runtime) = (Learner::from(Svm::classifier(1.0)), Runtime::default());
    /// let set = ReadOptions::new().date_format("%d/%m/%y").read_training(&path, &learner, &runtime)?;
    /// assert_eq!(set.data.examples.entries(0), Some(vec![(0, 86_400.0)]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn date_format(mut self, pattern: impl Into<String>) -> Self {
        self.date_formats.push(pattern.into());
        self
    }

    /// How to scale the columns of numbers.
    pub fn scale(self, scaling: Scaling) -> Self {
        Self { scaling: Some(scaling), ..self }
    }

    /// Whether the first row names the columns.
    pub fn has_header(mut self, has_header: bool) -> Self {
        self.dialect.has_header = Some(has_header);
        self
    }

    /// The sheet to read, of an Excel workbook.
    pub fn sheet(mut self, name: impl Into<String>) -> Self {
        self.dialect.sheet = Some(name.into());
        self
    }

    /// Whether the mark before decimals is a comma, rather than a point.
    pub fn decimal_comma(mut self, is_comma: bool) -> Self {
        self.dialect.decimal = Some(if is_comma { Decimal::Comma } else { Decimal::Point });
        self
    }
}

#[doc(hidden)]
impl ReadOptions {
    /// What the user said of the rows that gave this schema, apart from their label.
    pub fn like(schema: &Schema, preparation: &Preparation) -> Self {
        let names = |roles: &[Role]| {
            schema.names_where(|role| roles.contains(&role)).map(String::from).collect()
        };
        let mut options = Self {
            categorical: names(&[Role::Categorical]),
            ignore: names(&[Role::Ignored, Role::Id, Role::Weight]),
            ..Self::default()
        };
        options.categorical.extend(codes(schema, preparation));
        options.dialect.markers = schema.markers();
        let features =
            schema.date_patterns.iter().filter(|(name, _)| Some(&**name) != schema.label());
        options.date_formats =
            features.map(|(name, pattern)| format!("{name}={pattern}")).collect();
        let is_firm = |&mark: &Decimal| schema.is_decimal_given || mark == Decimal::Comma;
        options.dialect.decimal = schema.decimal.filter(is_firm);
        options
    }

    /// The same, leaving out those of the `others` that the header has. It need have none.
    pub fn ignoring_if_present(mut self, others: &[String], header: &[String]) -> Self {
        self.ignore.retain(|column| !others.contains(column));
        self.ignore.extend(others.iter().filter(|column| header.contains(column)).cloned());
        self
    }

    /// For a second file, whose columns are matched with the first's.
    pub fn for_other(&self, labels: Option<PathBuf>) -> Self {
        let Self { no_label, format, encoding, .. } = *self;
        Self {
            labels,
            no_label,
            format,
            encoding,
            dialect: Dialect { is_shared: true, ..self.dialect.clone() },
            date_formats: self.date_formats.clone(),
            ..Self::default()
        }
    }

    /// The same, with a column read as the rows' names in place of any other.
    pub fn naming_rows_by(mut self, column: Option<&String>) -> Self {
        let earlier = column.and_then(|column| self.id.replace(column.clone()));
        self.ignore.extend(earlier.filter(|earlier| Some(earlier) != column));
        self
    }

    /// The files that these options name.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.weights.as_deref().into_iter().chain(self.labels.as_deref())
    }

    /// A flag that was given, and that only a table can obey.
    pub(super) fn column_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--label", self.label.is_some()),
            ("--id", self.id.is_some()),
            ("--ignore", !self.ignore.is_empty()),
            ("--categorical", !self.categorical.is_empty()),
            ("--weight-column", self.weight_column.is_some()),
            ("--date-format", !self.date_formats.is_empty()),
        ];
        flags.into_iter().find(|(_, is_given)| *is_given).map(|(flag, _)| flag)
    }
}

/// The columns with numerals, such as `01067` or `1,5`, among their categories. Another reader may
/// well have taken them for numbers.
fn codes(schema: &Schema, preparation: &Preparation) -> Vec<String> {
    let inferred: HashSet<&str> = schema.names_of(Role::Categories).collect();
    let is_numeral = |name: &String| mercer_io::is_number(name);
    let columns = preparation
        .categories()
        .filter(|(column, names)| inferred.contains(column) && names.iter().any(is_numeral));
    columns.map(|(column, _)| column.into()).collect()
}
