//! The named lines at the top of a LIBSVM model, and the words of any line.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use crate::{Error, Result};

/// The last is a one-class model's table of probabilities, which is not used.
const NAMES: [&str; 13] = [
    "svm_type",
    "kernel_type",
    "degree",
    "gamma",
    "coef0",
    "nr_class",
    "total_sv",
    "rho",
    "label",
    "probA",
    "probB",
    "nr_sv",
    "prob_density_marks",
];

#[derive(Clone, Copy)]
pub struct Line<'t> {
    pub number: usize,
    pub text: &'t str,
}

/// What a word can be read as.
pub trait Word: FromStr + Copy {
    const EXPECTED: &str;

    fn is_valid(self) -> bool {
        true
    }
}

impl Word for f64 {
    const EXPECTED: &str = "a finite number";

    fn is_valid(self) -> bool {
        self.is_finite()
    }
}

impl Word for i32 {
    const EXPECTED: &str = "a 32-bit integer";
}

impl Word for u32 {
    const EXPECTED: &str = "a whole number from 0 to 2147483647";

    fn is_valid(self) -> bool {
        self <= mercer_io::libsvm::MAX_INDEX
    }
}

impl Line<'_> {
    pub fn error(&self, problem: impl Display) -> Error {
        Error::Model(format!("line {}: {problem}", self.number))
    }

    pub fn unexpected(&self, expected: &str, word: &str) -> Error {
        let start = mercer_io::excerpt(word);
        self.error(format_args!("expected {expected}, but found {start:?}"))
    }

    pub fn parse<T: Word>(&self, word: &str) -> Result<T> {
        word.parse()
            .ok()
            .filter(|value: &T| value.is_valid())
            .ok_or_else(|| self.unexpected(T::EXPECTED, word))
    }
}

/// What follows each name on its line.
pub struct Header<'t>(BTreeMap<&'t str, Line<'t>>);

impl<'t> Header<'t> {
    /// Takes the lines up to and including `SV`.
    pub fn read(lines: &mut impl Iterator<Item = Line<'t>>) -> Result<Self> {
        let mut entries = BTreeMap::new();
        for line in lines {
            let (name, text) = line.text.split_once([' ', '\t']).unwrap_or((line.text, ""));
            if line.text == "SV" {
                return Ok(Self(entries));
            } else if !NAMES.contains(&name) {
                return Err(line.unexpected("a LIBSVM model's header, or `SV`", name));
            } else if entries.insert(name, Line { text: text.trim(), ..line }).is_some() {
                return Err(line.error(format_args!("`{name}` is given twice")));
            }
        }
        Err(Error::Model("the model is truncated: it has no `SV` line".into()))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn line(&self, name: &str) -> Result<Line<'t>> {
        self.0
            .get(name)
            .copied()
            .ok_or_else(|| Error::Model(format!("the model has no `{name}` line")))
    }

    /// `count` comes from the file, so it is only compared with what the line holds.
    pub fn list<T: Word>(&self, name: &str, count: usize) -> Result<Vec<T>> {
        let line = self.line(name)?;
        let values = line.text.split_ascii_whitespace().map(|word| line.parse(word));
        match values.collect::<Result<Vec<T>>>()? {
            values if values.len() == count => Ok(values),
            values => {
                Err(line
                    .error(format_args!("`{name}` has {} values, but needs {count}", values.len())))
            }
        }
    }

    pub fn one<T: Word>(&self, name: &str) -> Result<T> {
        Ok(self.list(name, 1)?[0])
    }

    /// The row of `table` that the line names.
    pub fn choice<A: Copy, B: Copy>(&self, name: &str, table: &[(&str, A, B)]) -> Result<(A, B)> {
        let line = self.line(name)?;
        let row = table.iter().find(|row| row.0 == line.text).map(|row| (row.1, row.2));
        let choices = || table.iter().map(|row| row.0).collect::<Vec<_>>().join(" or ");
        row.ok_or_else(|| line.unexpected(&choices(), line.text))
    }
}
