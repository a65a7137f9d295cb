//! A learner as plain data: what the front ends ask for, and what a model's file keeps.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::Kernel;

/// What a model predicts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Task {
    /// A row's class.
    Classification,
    /// A quantity.
    Regression,
    /// Whether a row is like the training rows (1) or not (−1).
    Novelty,
}

/// Everything that defines a learner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Specification {
    /// With the task, it tells the kind of learner.
    pub name: String,
    /// What its models predict.
    pub task: Task,
    /// As it was asked for: an omitted `gamma` stays omitted.
    pub kernel: Kernel,
    /// Those that are left out take their defaults.
    pub parameters: Parameters,
}

/// A learner's parameters, by the names that scikit-learn gives them.
pub type Parameters = BTreeMap<String, Value>;

/// The value of one parameter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "Json", try_from = "Json")]
pub enum Value {
    /// Python's `None`.
    Unset,
    /// On or off.
    Flag(bool),
    /// A whole number.
    Integer(i64),
    /// Any number.
    Number(f64),
    /// One of a few choices.
    Word(String),
    /// Several values.
    List(Vec<Value>),
}

/// JSON has no number for a hard margin's C.
const INFINITY: &str = "inf";

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        match value {
            Value::Unset => Self::Null,
            Value::Flag(flag) => flag.into(),
            Value::Integer(integer) => integer.into(),
            Value::Number(f64::INFINITY) => INFINITY.into(),
            Value::Number(number) => number.into(),
            Value::Word(word) => word.into(),
            Value::List(values) => values.into(),
        }
    }
}

impl TryFrom<Json> for Value {
    type Error = &'static str;

    fn try_from(json: Json) -> Result<Self, Self::Error> {
        Ok(match json {
            Json::Null => Self::Unset,
            Json::Bool(flag) => Self::Flag(flag),
            Json::Number(number) => match number.as_i64() {
                Some(integer) => Self::Integer(integer),
                None => number.as_f64().into(),
            },
            Json::String(word) if word == INFINITY => Self::Number(f64::INFINITY),
            Json::String(word) => Self::Word(word),
            Json::Array(values) => {
                Self::List(values.into_iter().map(Self::try_from).collect::<Result<_, _>>()?)
            }
            Json::Object(_) => return Err("a parameter cannot be an object"),
        })
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<u64> for Value {
    fn from(count: u64) -> Self {
        Self::Integer(count.try_into().unwrap_or(i64::MAX))
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        (count as u64).into()
    }
}

impl From<&str> for Value {
    fn from(word: &str) -> Self {
        Self::Word(word.into())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Unset, Into::into)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unset => formatter.write_str("None"),
            Self::Flag(flag) => flag.fmt(formatter),
            Self::Integer(integer) => integer.fmt(formatter),
            Self::Number(number) => write!(formatter, "{number:?}"),
            Self::Word(word) => write!(formatter, "'{word}'"),
            Self::List(_) => formatter.write_str("a list"),
        }
    }
}
