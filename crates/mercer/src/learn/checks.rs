//! Range checks on learners' parameters.

use crate::{Error, Result};

pub fn positive(name: &'static str, value: f64) -> Result<()> {
    let valid = value > 0.0 && value.is_finite();
    valid.then_some(()).ok_or_else(|| Error::parameter(name, value, "a finite number above 0"))
}

pub fn not_negative(name: &'static str, value: f64) -> Result<()> {
    let valid = value >= 0.0 && value.is_finite();
    valid.then_some(()).ok_or_else(|| Error::parameter(name, value, "a finite number, 0 or more"))
}

pub fn fraction(name: &'static str, value: f64) -> Result<()> {
    let valid = value > 0.0 && value <= 1.0;
    valid.then_some(()).ok_or_else(|| Error::parameter(name, value, "above 0 and at most 1"))
}
