//! How a file's indices become a model's columns. The model keeps this in its annotations.

use anyhow::{Context, Result, bail};
use mercer::{FeatureMap, Model};
use mercer_io::libsvm::{FirstIndex, Rows};

const FIRST_INDEX: &str = "first_index";
const SERIAL_NUMBERS: &str = "serial_numbers";

#[derive(Clone)]
pub struct Layout {
    pub first_index: FirstIndex,
    pub width: usize,
    /// For a precomputed kernel, the index of each training row, unless they are 1, 2, 3 and so on.
    pub serial_numbers: Option<Vec<u32>>,
    /// Whether a precomputed matrix may have columns past those that the model knows of.
    pub may_be_wider: bool,
}

impl Layout {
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
        Ok(layout)
    }

    pub fn of_map(map: &FeatureMap) -> Result<Self> {
        Self::recorded(map.width(), |key| map.annotation(key))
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
        Ok(Self { first_index, width, serial_numbers, may_be_wider })
    }

    pub fn record(&self, model: &mut Model) {
        self.annotate(|key, text| model.annotate(key, text));
    }

    pub fn annotate(&self, mut annotate: impl FnMut(&str, String)) {
        annotate(FIRST_INDEX, self.index(0).to_string());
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
