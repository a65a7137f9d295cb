//! The labels of a large training table, of which only the different ones are kept.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::data::Data;
use crate::data::error::{DataError, Problem, Result};
use crate::data::host::Host;
use crate::data::origin::{Origin, Place};
use crate::data::remark::Warning;
use crate::data::slips::twin_spellings;
use crate::data::target::{FEW_CLASSES, Target, whole_labels};
use crate::data::training::REGRESSION;
use crate::schema::{Role, Schema};
use crate::{Class, Labels, Task};

/// So many different numbers are a quantity, and no more are counted.
const MOST_COUNTED: usize = 1 << 16;

#[derive(Default)]
pub struct LabelTally {
    /// The one that was asked for.
    task: Option<Task>,
    /// The label's place in the table.
    column: Option<usize>,
    /// By their text, which orders them, if the labels are not numbers.
    names: BTreeMap<String, Class>,
    /// The rows that have each number, by its bits.
    counts: FxHashMap<u64, usize>,
    present: usize,
    missing: usize,
    first_missing: Option<Place>,
    /// Of the first number that cannot be a whole class.
    first_fault: Option<DataError>,
    /// The first spelling of each of a few fractions, and the first two that are one number.
    spellings: FxHashMap<u64, String>,
    twins: Option<(String, String)>,
}

/// What the labels have turned out to be.
pub struct Coding {
    pub task: Task,
    pub classes: Vec<Class>,
    /// The number of each class, in ascending order, if the labels are numbers.
    numbers: Vec<f64>,
}

impl LabelTally {
    pub fn new(task: Option<Task>, schema: &Schema) -> Self {
        let column = schema.columns.iter().position(|(_, role)| *role == Role::Label);
        Self { task, column, ..Self::default() }
    }

    pub fn add(&mut self, piece: &Data) -> Result<()> {
        let (target, origin) = (piece.target()?, &piece.origin);
        let missing = || (0..target.values.len()).filter(|&row| target.values[row].is_nan());
        self.first_missing =
            self.first_missing.take().or_else(|| Some(origin.place(missing().next()?)));
        self.missing += missing().count();
        self.present += target.values.len() - missing().count();
        if !target.names.is_empty() {
            self.names.extend(target.names.iter().map(|name| (name.to_string(), name.clone())));
            return checked(self.names.values().cloned().collect(), origin).map(drop);
        } else if self.task == Some(Task::Regression) {
            return Ok(());
        }
        for value in target.values.iter().filter(|value| !value.is_nan()) {
            if self.counts.len() < MOST_COUNTED {
                *self.counts.entry(value.to_bits()).or_default() += 1;
            }
        }
        if self.first_fault.is_none() {
            let values =
                target.values.iter().map(|&value| if value.is_nan() { 0.0 } else { value });
            self.first_fault = whole_labels(values, origin, REGRESSION).err();
        }
        if self.counts.len() <= FEW_CLASSES && target.has_fractions() {
            self.look_for_twins(piece, target)?;
        }
        Ok(())
    }

    fn look_for_twins(&mut self, piece: &Data, target: &Target) -> Result<()> {
        let Some((table, label)) = piece.table.as_ref().zip(self.column) else { return Ok(()) };
        let spellings = table.categories(label)?;
        let rows = target.values.iter().zip(spellings.iter());
        for (value, spelling) in rows.filter(|(value, _)| value.fract().abs() > 0.0) {
            match self.spellings.entry(value.to_bits()) {
                Entry::Vacant(entry) => drop(entry.insert(spelling.into())),
                Entry::Occupied(earlier) if earlier.get() != spelling => {
                    self.twins.get_or_insert_with(|| (earlier.get().clone(), spelling.into()));
                }
                Entry::Occupied(_) => {}
            }
        }
        Ok(())
    }

    /// Settles the task and the classes, and makes the remarks that labels in memory would get.
    pub fn finish(self, first: &Data, host: &dyn Host) -> Result<Coding> {
        let origin = &first.origin;
        if self.present == 0 {
            return Err(origin.fault(Problem::BlankLabels));
        } else if let Some((one, other)) = self.twins.filter(|_| self.counts.len() <= FEW_CLASSES) {
            return Err(origin.fault(Problem::TwinLabels(one, other)));
        }
        let mut target =
            Target::of_numbers(self.counts.keys().map(|&bits| f64::from_bits(bits)).collect());
        target.values.sort_unstable_by(f64::total_cmp);
        target.names = self.names.values().cloned().collect();
        let likely = match self.counts.len() {
            MOST_COUNTED => Task::Regression,
            _ => target.task_of(&self.counts.into_iter().collect()),
        };
        let task = self.task.unwrap_or_else(|| first.with_note(likely, &target, host));
        if let Some(place) = self.first_missing {
            host.remark(place.warning(Warning::MissingLabels(self.missing)));
        }
        if let Some(warning) = twin_spellings("the label", self.names.keys().map(String::as_str)) {
            host.remark(origin.file().warning(warning));
        }
        let numbers = target.values.clone();
        target.name_fractions();
        let classes = match self.first_fault {
            _ if task == Task::Regression => Vec::new(),
            _ if !target.names.is_empty() => target.names,
            Some(fault) => return Err(fault),
            None => checked(numbers.iter().map(|&number| target.class(number)).collect(), origin)?,
        };
        Ok(Coding { task, classes, numbers })
    }
}

fn checked(classes: Vec<Class>, origin: &Origin) -> Result<Vec<Class>> {
    match Labels::numbered(classes.clone(), Vec::new()) {
        Ok(_) => Ok(classes),
        Err(cause) => Err(origin.fault(Problem::Classes { cause, remedy: REGRESSION.into() })),
    }
}

impl Coding {
    /// Each row's value, or the place of its class. A missing label is 0, so give its row no weight.
    pub fn of(&self, piece: &Data) -> Result<Vec<f64>> {
        let target = piece.target()?;
        let place = |name| self.classes.iter().position(|class| class == name);
        let places = Vec::from_iter(target.names.iter().map(place));
        let code = |&value: &f64| match value {
            _ if value.is_nan() => Some(0.0),
            _ if self.task == Task::Regression => Some(value),
            _ if places.is_empty() => {
                self.numbers.binary_search_by(|own| own.total_cmp(&value)).ok().map(|at| at as f64)
            }
            _ => places[value as usize].map(|at| at as f64),
        };
        let codes = target.values.iter().map(code).collect::<Option<_>>();
        codes.ok_or_else(|| {
            piece.origin.fault(Problem::InRow(mercer_io::Problem::Changed.to_string()))
        })
    }
}
