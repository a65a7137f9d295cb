//! The names of classes.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The name of a class.
#[derive(Clone, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Class {
    /// True or false.
    Boolean(bool),
    /// A whole number.
    Integer(i64),
    /// Any finite number.
    Number(f64),
    /// A word.
    Text(String),
}

macro_rules! class_from {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Class {
            fn from(name: $type) -> Self {
                Self::$variant(name.into())
            }
        }
    )*};
}

class_from!(bool => Boolean, i32 => Integer, u32 => Integer, i64 => Integer, f64 => Number);
class_from!(&str => Text, String => Text);

impl fmt::Display for Class {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boolean(name) => name.fmt(formatter),
            Self::Integer(name) => name.fmt(formatter),
            Self::Number(name) => name.fmt(formatter),
            Self::Text(name) => name.fmt(formatter),
        }
    }
}

pub fn is_unnamed(class: &Class) -> bool {
    matches!(class, Class::Number(name) if !name.is_finite())
}

pub fn check_names(names: &[Class]) -> Result<()> {
    for (at, class) in names.iter().enumerate() {
        if names[..at].contains(class) || is_unnamed(class) {
            let problem = format!("the class {class} is listed twice, or is not finite");
            return Err(Error::Data(problem));
        }
    }
    Ok(())
}

/// In ascending order.
pub fn distinct(mut names: Vec<&Class>) -> Vec<Class> {
    names.sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
    names.dedup();
    names.into_iter().cloned().collect()
}

pub fn place(ascending: &[Class], class: &Class) -> u32 {
    ascending.partition_point(|name| name < class) as u32
}
