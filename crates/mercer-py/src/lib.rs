//! `mercer._native`: the library's types as Python sees them.
//!
//! It only converts. Arrays arrive already in the right layout and are borrowed, and every call that
//! computes releases the interpreter. scikit-learn's conventions are the business of `python/mercer`.

mod error;
mod labels;
mod learners;
mod model;
mod rows;
mod runtime;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        labels::Labels,
        learners::{Kernel, Svm, gram},
        model::Model,
        runtime::Runtime,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
