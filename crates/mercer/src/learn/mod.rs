//! Learners: from examples and labels to a [`Model`](crate::Model).
//!
//! A learner is a module here whose type implements [`Algorithm`], and a line in the list below.
//! The front ends, the model file and searches know it only through that trait.

mod algorithm;
pub mod averaging;
pub(crate) mod calibration;
mod checks;
pub mod gaussian;
mod given;
mod intervals;
mod kind;
pub mod landmark;
mod learner;
pub mod linear;
pub mod perceptron;
pub mod ridge;
pub mod svm;
mod weighted;

pub(crate) use algorithm::{Algorithm, Knob, Scales, rounded};
pub use kind::{Built, Kind};
pub(crate) use learner::warning_of_axes;

// The first kind for a task is its default.
learner::learners! {
    /// An exact SVM.
    Svm(svm::Svm),
    /// A linear SVM.
    Linear(linear::LinearSvm),
    /// A linear SVM on landmarks.
    Landmark(landmark::LandmarkSvm),
    /// The perceptron.
    Perceptron(perceptron::Perceptron),
    /// The averaging classifier.
    Averaging(averaging::Averaging),
    /// Kernel ridge regression.
    Ridge(ridge::KernelRidge),
    /// Gaussian process regression.
    Gaussian(gaussian::GaussianProcess),
}
