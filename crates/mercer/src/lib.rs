//! Fast, exact learning from kernels and similarity functions.
//!
//! Describe the rows as [`Examples`] and [`Labels`], fit a learner such as [`Svm`] within a
//! [`Runtime`], and use or save the [`Model`].
//!
//! ```
//! use mercer::{Examples, Labels, Runtime, Svm};
//!
//! let corners = Examples::dense(vec![0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0, 0.0], 2)?;
//! let labels = Labels::classes(["same", "same", "different", "different"])?;
//! let runtime = Runtime::default();
//! let model = Svm::classifier(10.0).kernel("rbf(gamma=2)".parse()?).fit(&corners, &labels, &runtime)?;
//!
//! let class = model.classify(&Examples::dense(vec![0.9, 0.1], 2)?, &runtime)?[0];
//! assert_eq!(model.classes()[class as usize].to_string(), "different");
//! # Ok::<(), mercer::Error>(())
//! ```
//!
//! With the default feature `ndarray`, a view of a matrix of `f64` or `f32` becomes [`Examples`]. It
//! may be in any memory order, and is borrowed if its rows are contiguous:
//!
//! ```
//! # #[cfg(feature = "ndarray")] {
//! use mercer::{Examples, Labels, Runtime, Svm};
//! use ndarray::array;
//!
//! let rows = array![[0.0, 1.0], [1.0, 1.0], [2.0, 0.0], [3.0, 0.0]];
//! let labels = Labels::values(vec![1.0, 3.0, 5.0, 7.0])?;
//! let runtime = Runtime::default();
//! let svm = Svm::regressor(100.0, 0.01).kernel("linear".parse()?);
//! let model = svm.fit(&Examples::try_from(rows.view())?, &labels, &runtime)?;
//!
//! let by_columns = array![[1.5f32, 2.5], [0.5, 0.0]];
//! let estimates = model.predict_values(&by_columns.t().try_into()?, &runtime)?;
//! assert!((estimates[0] - 4.0).abs() < 0.05 && (estimates[1] - 6.0).abs() < 0.05);
//! # }
//! # Ok::<(), mercer::Error>(())
//! ```
//!
//! Values of your own type need only a [`Similarity`]:
//!
//! ```
//! use mercer::{Examples, Labels, Runtime, Svm};
//!
//! let shared_letters = |a: &&str, b: &&str| ('a'..='z').filter(|&c| a.contains(c) && b.contains(c)).count() as f64;
//! let words = ["banana", "cabana", "pippin", "tiptop"];
//! let labels = Labels::classes([0, 0, 1, 1])?;
//! let runtime = Runtime::default();
//! let svm = Svm::classifier(1.0).kernel("precomputed".parse()?);
//! let model = svm.fit(&Examples::compared(&shared_letters, &words, &words), &labels, &runtime)?;
//!
//! let new = Examples::compared(&shared_letters, &["pivot", "canal"], &words);
//! assert_eq!(model.classify(&new, &runtime)?, [1, 0]);
//! # Ok::<(), mercer::Error>(())
//! ```
//!
//! # Where to look
//!
//! | To | Use |
//! |---|---|
//! | Give rows: dense, sparse, strings, series or a table | [`Examples`], [`Column`], [`Labels`] |
//! | Read a CSV or other data file, as the command line does | [`data`] |
//! | Say how to compare them | [`Kernel`], [`Similarity`], [`gram`] |
//! | Fit exactly, on up to a few hundred thousand rows | [`Svm`] |
//! | Predict quantities, several at once or with intervals | [`KernelRidge`] |
//! | Fit on more rows, or with a similarity that is not a kernel | [`LandmarkSvm`], [`Source`] |
//! | Predict a quantity, and how sure that is | [`GaussianProcess`], [`Posterior`] |
//! | Fit a linear model, learn online, or average similarities | [`LinearSvm`], [`Perceptron`], [`Averaging`] |
//! | Scale, fill in and encode columns as part of the model | [`Learner::fit_prepared`], [`Preparation`] |
//! | Choose parameters, or a kernel | [`select`], [`mod@diagnose`] |
//! | Test whether two samples differ | [`compare`] |
//! | Predict, save and load | [`Model`] |
//! | Say why a model gave its scores | [`explain`] |
//! | Turn a kernel into features for another learner | [`Features`], [`FeatureMap`] |
//! | Find the directions in which rows vary most, to draw or cluster them | [`KernelPca`] |
//! | Set threads, memory, seed and time limit, or follow progress | [`Runtime`] |
//!
//! Later releases keep whatever is documented here. What is hidden from these pages, such as the
//! module `internal`, serves the command line and the Python package, and may change.

#![warn(missing_docs)]

mod auto;
mod budget;
pub mod compare;
mod container;
pub mod data;
pub mod diagnose;
pub mod explain;
mod features;
mod fingerprint;
#[doc(hidden)]
pub mod internal;
mod labels;
mod learn;
mod linalg;
mod model;
mod overview;
mod prepare;
mod process;
mod questions;
mod schema;
pub mod select;
mod solver;
mod sorting;
mod source;
mod specification;

pub use auto::Auto;
pub use features::{Components, FeatureMap, Features, Guarantee, KernelPca, Landmarks};
pub use labels::{Class, Labels};
pub use learn::Learner;
pub use learn::averaging::Averaging;
pub use learn::gaussian::GaussianProcess;
pub use learn::landmark::{LandmarkSvm, Mapping};
pub use learn::linear::{LinearSvm, Loss, Penalty};
pub use learn::perceptron::Perceptron;
pub use learn::ridge::KernelRidge;
pub use learn::svm::Svm;
pub use mercer_kernels::expression::{ExpressionError, Input};
pub use mercer_kernels::{
    Column, ColumnKind, Error, Examples, Kernel, Progress, Result, Runtime, Similarity,
    SimilarityError, gram, simd_level,
};
pub use model::{Mistakes, Model, Posterior, Selection, Variant, Warning, WarningKind};
pub use prepare::{Preparation, Scaling, Treatment};
pub use source::{Chunk, Source};
pub use specification::Task;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/compare.md")]
#[doc = include_str!("../../../docs/data.md")]
#[doc = include_str!("../../../docs/getting-started.md")]
#[doc = include_str!("../../../docs/gaussian-processes.md")]
#[doc = include_str!("../../../docs/landmarks.md")]
#[doc = include_str!("../../../docs/linear.md")]
struct Manual;
