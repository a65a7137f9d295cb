//! A file's labels, and the task that they suggest.

use std::collections::{BTreeMap, BTreeSet};

use mercer_io::{Inferred, ReadError, Table, is_code};
use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{Problem, Result};
use super::origin::{Origin, Place};
use super::remark::Warning;
use super::request::Request;
use crate::{Class, Labels, Task};

/// From here on, different whole numbers in a file can be read as the same `f64`.
pub(super) const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
/// Up to so many different numbers may well be classes.
pub(super) const FEW_CLASSES: usize = 20;

/// The labels of a file, before a task gives them a meaning.
#[derive(Clone)]
pub struct Target {
    /// Each row's number, or else its place in `names`. NaN is a missing label.
    pub values: Vec<f64>,
    /// The classes in order, if the labels are not numbers.
    pub names: Vec<Class>,
    /// The values of each target after the first, if a regression has several.
    pub further: Vec<Vec<f64>>,
    /// Each row's places in `names`, if it may have any number. The `values` then only tell which
    /// rows are missing.
    pub sets: Option<Vec<Vec<u32>>>,
}

impl Target {
    /// Labels that are all numbers.
    pub fn of_numbers(values: Vec<f64>) -> Self {
        Self { values, names: Vec::new(), further: Vec::new(), sets: None }
    }

    /// A blank is a missing label.
    pub fn of_names<'a>(labels: impl Iterator<Item = &'a str> + Clone) -> Self {
        let mut distinct = FxHashSet::default();
        labels.clone().for_each(|label| _ = distinct.insert(label));
        let names: BTreeSet<&str> =
            distinct.into_iter().filter(|label| !label.is_empty()).collect();
        let places: FxHashMap<&str, u32> = names.iter().copied().zip(0..).collect();
        let place = |label| places.get(label).map_or(f64::NAN, |&place| place.into());
        Self {
            names: names.into_iter().map(Class::from).collect(),
            ..Self::of_numbers(labels.map(place).collect())
        }
    }

    pub(super) fn of_words(words: &[&str], origin: &Origin, request: &Request<'_>) -> Self {
        let number =
            |word: &&str| word.parse().ok().filter(|x: &f64| x.is_finite() && !is_code(word));
        let numbers = words.iter().map(number).collect::<Option<_>>().map(Self::of_numbers);
        let are_names = |numbers: &Self| {
            has_text_classes(request)
                || (numbers.may_have_twins(request)
                    && numbers.tells_twins_apart(words.iter().copied(), origin.file(), request))
        };
        numbers
            .filter(|numbers| !are_names(numbers))
            .unwrap_or_else(|| Self::of_names(words.iter().copied()))
    }

    pub(super) fn of_column(
        table: &Table,
        column: usize,
        is_text: bool,
        request: &Request<'_>,
    ) -> Result<Self> {
        let inferred = match request.task {
            Some(Task::Regression) => Inferred::Numbers(quantities(table, column, request)?),
            _ if is_text || has_text_classes(request) => Inferred::Text,
            task => match table.infer(column) {
                Err(_) if task == Some(Task::Classification) => Inferred::Text,
                Ok(Inferred::Numbers(_))
                    if request.classes().is_empty() && table.has_codes(column) =>
                {
                    Inferred::Text
                }
                inferred => inferred?,
            },
        };
        Ok(match inferred {
            Inferred::Numbers(values) => {
                // Adding zero makes -0 and 0 one class.
                let numbers =
                    Self::of_numbers(values.into_iter().map(|value| value + 0.0).collect());
                if !numbers.may_have_twins(request) {
                    return Ok(numbers);
                }
                let spellings = table.categories(column)?;
                let file = Place::file(table.name());
                match numbers.tells_twins_apart(spellings.iter(), file, request) {
                    true => Self::of_names(spellings.iter()),
                    false => numbers,
                }
            }
            Inferred::Booleans(values) => {
                Self { names: vec![false.into(), true.into()], ..Self::of_numbers(values) }
            }
            _ => Self::of_names(table.categories(column)?.iter()),
        })
    }

    /// Several columns, which are quantities. A row that lacks one counts as lacking the first.
    pub(super) fn of_columns(table: &Table, first: usize, further: &[usize]) -> Result<Self> {
        let further = further.iter().map(|&at| table.numbers(at)).collect::<Result<Vec<_>, _>>()?;
        let mut values = table.numbers(first)?;
        for (row, value) in values.iter_mut().enumerate() {
            if further.iter().any(|column| column[row].is_nan()) {
                *value = f64::NAN;
            }
        }
        Ok(Self { further, ..Self::of_numbers(values) })
    }

    /// How many labels each row has.
    pub fn targets(&self) -> usize {
        1 + self.further.len()
    }

    /// Every target's values, row by row. A row that lacks one has NaN for all.
    pub fn by_row(&self) -> Vec<f64> {
        let mut all = Vec::new();
        for (row, &first) in self.values.iter().enumerate() {
            all.push(first);
            all.extend(
                self.further.iter().map(|own| if first.is_nan() { first } else { own[row] }),
            );
        }
        all
    }

    /// Whether these numbers could be classes such as `1.1` and `1.10`, whose spelling matters.
    fn may_have_twins(&self, request: &Request<'_>) -> bool {
        if request.training.is_some()
            || request.task == Some(Task::Regression)
            || !self.has_fractions()
        {
            return false;
        }
        let counts = self.counts();
        let repeat = 2 * counts.len() <= counts.values().sum();
        counts.len() <= FEW_CLASSES && (repeat || request.task == Some(Task::Classification))
    }

    /// Whether a fraction is spelt in two ways, which is then warned of.
    fn tells_twins_apart<'a>(
        &self,
        spellings: impl Iterator<Item = &'a str>,
        file: Place,
        request: &Request<'_>,
    ) -> bool {
        let mut first = FxHashMap::default();
        let mut fractions =
            self.values.iter().zip(spellings).filter(|(value, _)| value.fract().abs() > 0.0);
        let twins = fractions.find_map(|(value, spelling)| {
            let earlier = *first.entry(value.to_bits()).or_insert(spelling);
            (earlier != spelling).then(|| Warning::TwinLabels(earlier.into(), spelling.into()))
        });
        twins.map(|warning| request.host.remark(file.warning(warning))).is_some()
    }

    pub(super) fn has_fractions(&self) -> bool {
        self.values.iter().any(|value| value.fract().abs() > 0.0)
    }

    /// The value that these labels have for a model's class. It is NaN, which matches none, if the
    /// class is not among them.
    pub fn value_of(&self, class: &Class) -> f64 {
        let (text, number) = (class.to_string(), class_number(class));
        if self.names.is_empty() {
            let is_as_it_is = number.fract() == 0.0 || self.values.contains(&number);
            let twin = || self.values.iter().copied().find(|&value| are_twins(value, number));
            return if is_as_it_is { number } else { twin().unwrap_or(number) };
        }
        let place = self.names.iter().position(|name| name.to_string() == text);
        let place =
            place.or_else(|| self.names.iter().position(|name| class_number(name) == number));
        place.map_or(f64::NAN, |place| place as f64)
    }

    /// The class that a value stands for.
    pub fn class(&self, value: f64) -> Class {
        match self.names.get(value as usize) {
            Some(name) => name.clone(),
            None if value.fract() == 0.0 && value.abs() < EXACT_INTEGERS => {
                Class::Integer(value as i64)
            }
            None => Class::Number(value),
        }
    }

    /// How many rows have each value, in the order of their bits.
    fn counts(&self) -> BTreeMap<u64, usize> {
        let mut counts = BTreeMap::new();
        for value in self.values.iter().filter(|value| !value.is_nan()) {
            *counts.entry(value.to_bits()).or_default() += 1;
        }
        counts
    }

    /// Text is classes. So are two numbers, a few whole numbers that repeat, and the numbers up to
    /// some k if all are about as common.
    pub fn likely_task(&self) -> Task {
        self.task_of(&self.counts())
    }

    /// The same for labels of this kind, whose values have these counts.
    pub(super) fn task_of(&self, counts: &BTreeMap<u64, usize>) -> Task {
        let (classes, rows) = (counts.len(), counts.values().sum::<usize>());
        let values = || counts.keys().map(|&bits| f64::from_bits(bits));
        let count_up =
            [0, 1].iter().any(|&first| values().zip(first..).all(|(x, at)| x == f64::from(at)));
        let are_even = counts.values().all(|count| 4 * count * classes >= rows);
        let are_classes = match values().all(|value| value.fract() == 0.0) {
            _ if self.targets() > 1 => false,
            _ if !self.names.is_empty() || (classes == 2 && rows > 2) => true,
            true if classes <= FEW_CLASSES => {
                classes <= 2 || 2 * classes <= rows || (count_up && classes < rows)
            }
            true => count_up && are_even && 5 * classes <= rows,
            false => false,
        };
        if are_classes { Task::Classification } else { Task::Regression }
    }

    /// `regression` is the flag to suggest when the labels are not classes. A missing label is
    /// replaced by the first, so give its row no weight.
    pub fn labels(&self, task: Task, origin: &Origin, regression: &str) -> Result<Labels> {
        if let Some(sets) = &self.sets {
            let labels = Labels::numbered_multilabel(self.names.clone(), sets.clone());
            return labels.map_err(|error| origin.locate(error));
        } else if self.targets() > 1 {
            if task != Task::Regression {
                return Err(origin.fault(Problem::SeveralClassColumns));
            }
            let values =
                self.by_row().into_iter().map(|value| if value.is_nan() { 0.0 } else { value });
            return Ok(Labels::several_values(values.collect::<Vec<_>>(), self.targets())?);
        }
        let first = self.values.iter().copied().find(|value| !value.is_nan()).unwrap_or(0.0);
        let values = self.values.iter().map(|&value| if value.is_nan() { first } else { value });
        if task == Task::Regression {
            let is_text = |class: &&Class| matches!(class, Class::Text(_));
            if let Some(class) = self.names.iter().find(is_text) {
                return Err(origin.fault(Problem::TextLabel(class.to_string())));
            }
            return Ok(Labels::values(values.collect::<Vec<_>>())?);
        }
        let (classes, rows) = (self.names.len(), self.values.len());
        if classes > FEW_CLASSES && classes >= rows {
            return Err(origin.fault(Problem::DistinctLabels(rows)));
        }
        let labels = match classes {
            0 => Labels::classes(whole_labels(values, origin, regression)?),
            _ => Labels::numbered(self.names.clone(), values.map(|place| place as u32).collect()),
        };
        labels.map_err(|cause| origin.fault(Problem::Classes { cause, remedy: regression.into() }))
    }

    /// In a table, a few fractions may name classes.
    pub(super) fn name_fractions(&mut self) {
        if self.has_fractions() && self.counts().len() <= FEW_CLASSES {
            let mut numbers: Vec<f64> = self.counts().into_keys().map(f64::from_bits).collect();
            numbers.sort_unstable_by(f64::total_cmp);
            for value in self.values.iter_mut().filter(|value| !value.is_nan()) {
                *value = numbers.partition_point(|number| number < value) as f64;
            }
            self.names = numbers.into_iter().map(Class::Number).collect();
        }
    }
}

/// A regression's labels. Dates are seconds.
fn quantities(table: &Table, column: usize, request: &Request<'_>) -> Result<Vec<f64>, ReadError> {
    let trained = request.schema().and_then(|schema| schema.date_pattern(schema.label()?));
    match trained {
        Some(_) => table.dates_like(column, trained),
        None if table.has_dates(column) => table.dates(column),
        None => table.numbers(column),
    }
}

/// Whether one number is the other in float32, as Parquet and npy may hold it.
fn are_twins(one: f64, other: f64) -> bool {
    f64::from(one as f32) == other || f64::from(other as f32) == one
}

/// Whether new rows are for a model whose classes are text.
fn has_text_classes(request: &Request<'_>) -> bool {
    matches!(request.classes().first(), Some(Class::Text(_)))
}

/// Numbers as classes. `regression` is the flag to suggest when they are not.
pub fn whole_labels(
    labels: impl Iterator<Item = f64>,
    origin: &Origin,
    regression: &str,
) -> Result<Vec<i64>> {
    let whole = |(row, label): (usize, f64)| {
        let problem = match label {
            _ if label.fract() != 0.0 => {
                Problem::FractionalClass { label, remedy: regression.into() }
            }
            _ if label.abs() >= EXACT_INTEGERS => {
                Problem::LargeClass { label, remedy: regression.into() }
            }
            _ => return Ok(label as i64),
        };
        Err(origin.place(row).fault(problem))
    };
    labels.enumerate().map(whole).collect()
}

/// A class whose name is no number is NaN.
pub fn class_number(class: &Class) -> f64 {
    match class {
        Class::Boolean(name) => f64::from(*name),
        class => class.to_string().parse().unwrap_or(f64::NAN),
    }
}
