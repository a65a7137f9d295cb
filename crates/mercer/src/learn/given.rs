//! Reading a learner's parameters by name, with their types checked and their defaults filled in.

use crate::specification::{Parameters, Value};
use crate::{Error, Result, Task};

const NO_LIMIT: i64 = -1;

/// The words for a parameter's choices.
pub type Words<T> = [(&'static str, T)];

/// The word for one of the choices, or [`Value::Unset`] if it has none.
pub fn word<T: PartialEq>(words: &Words<T>, choice: T) -> Value {
    words.iter().find(|entry| entry.1 == choice).map(|entry| entry.0).into()
}

/// The most iterations, as [`Given::limit`] reads them.
pub fn limit(most: u64) -> Value {
    Value::Integer(most.try_into().unwrap_or(NO_LIMIT))
}

/// One number, or one of a list of them. Anything else is not what was `expected`.
pub fn as_number(name: &'static str, value: &Value, expected: &str) -> Result<f64> {
    match *value {
        Value::Number(number) => Ok(number),
        Value::Integer(integer) => Ok(integer as f64),
        _ => Err(Error::parameter(name, value, expected)),
    }
}

/// The parameters that a learner was asked for with.
pub struct Given<'p> {
    pub task: Task,
    pub rescaled: Vec<&'static str>,
    pub unused: Vec<(&'static str, &'static str)>,
    parameters: &'p Parameters,
    label_unit: f64,
    read: Vec<&'static str>,
}

impl<'p> Given<'p> {
    pub fn new(parameters: &'p Parameters, task: Task, label_unit: f64) -> Self {
        let (rescaled, unused, read) = Default::default();
        Self { task, rescaled, unused, parameters, label_unit, read }
    }

    /// One that the learner never asked for.
    pub fn unread(&self) -> Option<&'p str> {
        self.parameters.keys().map(String::as_str).find(|name| !self.read.contains(name))
    }

    pub fn value(&mut self, name: &'static str) -> Option<&'p Value> {
        self.read.push(name);
        self.parameters.get(name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.parameters.get(name).is_some_and(|value| *value != Value::Unset)
    }

    /// Notes that a parameter has an effect only under a `condition`, which does not hold.
    pub fn ignore(&mut self, name: &'static str, condition: &'static str) {
        self.read.push(name);
        if self.has(name) {
            self.unused.push((name, condition));
        }
    }

    pub fn number(&mut self, name: &'static str, default: f64) -> Result<f64> {
        match self.value(name) {
            None => Ok(default),
            Some(&Value::Flag(flag)) => Ok(flag.into()),
            Some(value) => as_number(name, value, "a number"),
        }
    }

    /// A number whose default is in this `power` of the labels' unit.
    pub fn in_label_units(&mut self, name: &'static str, default: f64, power: i32) -> Result<f64> {
        let rescaled = default * self.label_unit.powi(power);
        if rescaled != default && !self.has(name) {
            self.rescaled.push(name);
        }
        self.number(name, rescaled)
    }

    /// A number that is unset by default.
    pub fn optional_number(&mut self, name: &'static str) -> Result<Option<f64>> {
        self.read.push(name);
        self.has(name).then(|| self.number(name, 0.0)).transpose()
    }

    pub fn integer(&mut self, name: &'static str, default: i64, least: i64) -> Result<i64> {
        match self.value(name) {
            None => Ok(default),
            Some(&Value::Integer(integer)) if integer >= least => Ok(integer),
            Some(&Value::Flag(flag)) if i64::from(flag) >= least => Ok(flag.into()),
            Some(other) => {
                Err(Error::parameter(name, other, format!("an integer, at least {least}")))
            }
        }
    }

    /// The most iterations, of which there is no limit by default.
    pub fn limit(&mut self, name: &'static str) -> Result<u64> {
        Ok(self.integer(name, NO_LIMIT, NO_LIMIT)?.try_into().unwrap_or(u64::MAX))
    }

    /// A number of things, at least 1, that is unset by default.
    pub fn optional_count(&mut self, name: &'static str) -> Result<Option<usize>> {
        self.read.push(name);
        self.has(name).then(|| Ok(self.integer(name, 1, 1)? as usize)).transpose()
    }

    pub fn flag(&mut self, name: &'static str, default: bool) -> Result<bool> {
        match self.value(name) {
            None => Ok(default),
            Some(&Value::Flag(flag)) => Ok(flag),
            Some(&Value::Integer(integer @ (0 | 1))) => Ok(integer == 1),
            Some(other) => Err(Error::parameter(name, other, "True or False")),
        }
    }

    /// The first choice is the default.
    pub fn choice<T: Copy>(&mut self, name: &'static str, words: &Words<T>) -> Result<T> {
        let Some(value) = self.value(name) else { return Ok(words[0].1) };
        let found = words.iter().find(|entry| *value == entry.0.into());
        found.map(|entry| entry.1).ok_or_else(|| {
            let quoted: Vec<_> = words.iter().map(|entry| format!("'{}'", entry.0)).collect();
            Error::parameter(name, value, quoted.join(" or "))
        })
    }
}
