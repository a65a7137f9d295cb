//! How a file's indices or columns become a model's. The model keeps this in its annotations, which
//! only find the values in a file: what is then done to them is the model's preparation.

use anyhow::{Context, Result, bail};
use mercer::{Class, ColumnKind, FeatureMap, Input, Kernel, Model};
use mercer_io::libsvm::{FirstIndex, Rows};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const FIRST_INDEX: &str = "first_index";
const SERIAL_NUMBERS: &str = "serial_numbers";
const TABLE: &str = "table";
const PYTHON: &str = "python";

#[derive(Clone)]
pub struct Layout {
    pub first_index: FirstIndex,
    pub width: usize,
    /// For a precomputed kernel, the index of each training row, unless they are 1, 2, 3 and so on.
    pub serial_numbers: Option<Vec<u32>>,
    /// Whether a precomputed matrix may have columns past those that the model knows of.
    pub may_be_wider: bool,
    /// `None` for LIBSVM text, and for a model that did not come from the command line.
    pub schema: Option<Schema>,
    /// The columns that a model takes by name.
    pub columns: Vec<(String, ColumnKind)>,
    /// The names that Python knows for the features of a model that takes them in order.
    pub feature_names: Vec<String>,
    pub classes: Vec<Class>,
}

/// What the training file was like.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Schema {
    /// Of all its columns.
    pub names: Vec<String>,
    pub has_header: bool,
    /// Only for strings with no header, where a line with a comma could also be one string.
    pub delimiter: Option<String>,
    pub label: Option<String>,
    pub weight: Option<String>,
    pub id: Option<String>,
    /// The columns that were left out for having no name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub index: Vec<String>,
    /// The columns whose dates became numbers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dates: Vec<String>,
    /// The columns that a kernel compares as strings, in which no word marks a missing value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub strings: Vec<String>,
    /// What each row was, if it was a single string or series.
    pub sequences: Option<ColumnKind>,
    /// The column that held them, if the model does not know it by name.
    pub unnamed: Option<String>,
    pub missing: Vec<String>,
    pub not_missing: Vec<String>,
}

impl Layout {
    pub fn of_width(width: usize) -> Self {
        Self {
            first_index: FirstIndex::One,
            width,
            serial_numbers: None,
            may_be_wider: false,
            schema: None,
            columns: Vec::new(),
            feature_names: Vec::new(),
            classes: Vec::new(),
        }
    }

    pub fn require(&mut self, columns: Vec<(&str, ColumnKind)>) {
        self.columns = columns.into_iter().map(|(name, kind)| (name.into(), kind)).collect();
    }

    /// The names to look for in a table, if there are any.
    pub fn needed_names(&self) -> Vec<&str> {
        if !self.columns.is_empty() {
            return self.columns.iter().map(|column| column.0.as_str()).collect();
        }
        let unnamed = self.schema.iter().flat_map(|schema| &schema.unnamed);
        self.feature_names.iter().chain(unnamed).map(String::as_str).collect()
    }

    /// How many columns a model with no names takes. A series may fill any number.
    pub fn unnamed_width(&self, kernel: Option<&Kernel>) -> Option<usize> {
        match kernel.map(Kernel::input) {
            Some(Input::Series) => None,
            Some(Input::Strings) => Some(1),
            _ => Some(self.width),
        }
    }

    /// Whether rows that were read as counting from 0 seem to count from 1.
    pub fn looks_shifted(&self, rows: &Rows) -> bool {
        self.first_index == FirstIndex::Zero
            && rows.width == self.width + 1
            && !rows.columns.contains(&0)
    }

    pub fn of_model(model: &Model) -> Result<Self> {
        let mut layout = Self::recorded(model.width(), |key| model.annotation(key))?;
        // A LIBSVM model, which has no record of its fit, does not say how many rows it was trained on.
        layout.may_be_wider |= model.iterations().is_empty();
        layout.require(model.input_columns());
        layout.classes = model.classes().into();
        Ok(layout)
    }

    pub fn of_map(map: &FeatureMap) -> Result<Self> {
        let mut layout = Self::recorded(map.width(), |key| map.annotation(key))?;
        layout.require(map.input_columns());
        Ok(layout)
    }

    fn recorded<'a>(width: usize, annotation: impl Fn(&str) -> Option<&'a str>) -> Result<Self> {
        let first_index = match annotation(FIRST_INDEX) {
            None | Some("1") => FirstIndex::One,
            Some("0") => FirstIndex::Zero,
            Some(other) => bail!("the model's {FIRST_INDEX} is {other:?}, but must be 0 or 1"),
        };
        let parse = |text: &str| {
            let numbers =
                text.split(' ').map(|word| word.parse().ok().filter(|&number| number > 0));
            let numbers = numbers.collect::<Option<Vec<u32>>>().filter(|all| all.len() == width);
            numbers.with_context(|| {
                format!("the model's {SERIAL_NUMBERS} do not match its training rows")
            })
        };
        let serial_numbers = annotation(SERIAL_NUMBERS).map(parse).transpose()?;
        let may_be_wider = serial_numbers.is_some();
        let schema = annotation(TABLE).map(serde_json::from_str).transpose();
        let schema =
            schema.with_context(|| format!("the model's annotation `{TABLE}` is malformed"))?;
        let feature_names = annotation(PYTHON)
            .and_then(|text| serde_json::from_str::<Value>(text).ok())
            .and_then(|python| Vec::deserialize(python.get("feature_names_in_")?).ok())
            .unwrap_or_default();
        Ok(Self {
            first_index,
            serial_numbers,
            may_be_wider,
            schema,
            feature_names,
            ..Self::of_width(width)
        })
    }

    pub fn record(&self, model: &mut Model) {
        self.annotate(|key, text| model.annotate(key, text));
    }

    pub fn annotate(&self, mut annotate: impl FnMut(&str, String)) {
        annotate(FIRST_INDEX, self.index(0).to_string());
        if let Some(schema) = &self.schema {
            annotate(TABLE, json!(schema).to_string());
        }
        if let Some(numbers) = &self.serial_numbers {
            let words: Vec<_> = numbers.iter().map(u32::to_string).collect();
            annotate(SERIAL_NUMBERS, words.join(" "));
        }
    }

    /// The index that a file gives to a feature's column.
    pub fn index(&self, column: u32) -> u64 {
        u64::from(column) + u64::from(self.first_index == FirstIndex::One)
    }
}
