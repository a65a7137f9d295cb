//! Learners: from examples and labels to a [`Model`](crate::Model).

pub mod averaging;
mod calibration;
mod checks;
pub mod landmark;
mod learner;
pub mod linear;
pub mod perceptron;
pub mod svm;

pub(crate) use learner::Knob;
pub use learner::Learner;
