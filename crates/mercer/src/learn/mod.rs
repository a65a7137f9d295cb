//! Learners: from examples and labels to a [`Model`](crate::Model).

mod calibration;
mod checks;
pub mod landmark;
pub mod linear;
pub mod svm;
