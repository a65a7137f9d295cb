//! LIBSVM's model file: a header of named lines, and then a line for each support vector.
//!
//! A support vector's line has its coefficient against each other class, in order, and then its
//! features. LIBSVM subtracts `rho` where Mercer adds an intercept, and the function of a pair is
//! positive for the earlier class there and for the later one here.

mod header;
mod read;
mod write;

use super::{Model, Output};
use crate::Result;

/// Annotations that hold what a LIBSVM model has and Mercer's has no other place for.
const FIRST_INDEX: &str = "first_index";
const SERIAL_NUMBERS: &str = "serial_numbers";
const LAPLACE_SCALE: &str = "laplace_scale";

/// Each `svm_type`, with Mercer's learner and its output.
const TYPES: [(&str, &str, Output); 5] = [
    ("c_svc", "svc", Output::OneAgainstOne),
    ("nu_svc", "nu-svc", Output::OneAgainstOne),
    ("one_class", "one-class", Output::Inlier { precision: 0.0 }),
    ("epsilon_svr", "svr", Output::Value),
    ("nu_svr", "nu-svr", Output::Value),
];

/// Each `kernel_type`, with Mercer's name for it and the parameters that both call the same.
const KERNELS: [(&str, &str, &[&str]); 5] = [
    ("linear", "linear", &[]),
    ("polynomial", "poly", &["degree", "gamma", "coef0"]),
    ("rbf", "rbf", &["gamma"]),
    ("sigmoid", "sigmoid", &["gamma", "coef0"]),
    ("precomputed", "precomputed", &[]),
];

impl Model {
    /// The text of a LIBSVM model file that predicts as this model does.
    ///
    /// It is an error if LIBSVM cannot express the model: for its kernel, for classes that are not
    /// 32-bit integers, or for being one against the rest.
    ///
    /// The format has no class weights, so with probabilities LIBSVM predicts the most probable class.
    ///
    /// Three annotations are written if they are there. With `first_index` set to `0`, column 0 is
    /// index 0 and not 1. `serial_numbers` lists a precomputed kernel's index for each training row,
    /// with spaces between. `laplace_scale` is a regression's `probA`. Without the first two, the
    /// model's [schema](Model::schema) says the same.
    pub fn to_libsvm(&self) -> Result<String> {
        write::text(self)
    }

    /// Reads the text of a LIBSVM model file, and sets the annotations of [`Model::to_libsvm`].
    ///
    /// The file has no record of the fit, so [`Model::parameters`] and [`Model::iterations`] are
    /// empty, and [`Model::support`] only counts up. With a precomputed kernel it has the serial
    /// numbers less 1, and the model takes the matrix's columns up to the last of those.
    ///
    /// ```
    /// use mercer::{Examples, Model, Runtime};
    ///
    /// let text = "svm_type epsilon_svr\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho -1\nSV\n2 1:3\n";
    /// let model = Model::from_libsvm(text)?;
    /// assert_eq!(model.predict_values(&Examples::dense(vec![10.0], 1)?, &Runtime::default())?, [61.0]);
    /// assert_eq!(model.to_libsvm()?, text);
    /// # Ok::<(), mercer::Error>(())
    /// ```
    pub fn from_libsvm(text: &str) -> Result<Self> {
        read::model(text)
    }
}

/// Where in the line of one of `class`'s support vectors its coefficient against `other` stands.
fn slot(class: usize, other: usize) -> usize {
    other - usize::from(other > class)
}
