//! `mercer._native`: the library's types as Python sees them.
//!
//! It only converts. Arrays arrive already in the right layout and are borrowed, and every call that
//! computes releases the interpreter. scikit-learn's conventions are the business of `python/mercer`.

mod arrays;
mod auto;
mod blueprint;
mod cluster;
mod columns;
mod compare;
mod diagnose;
mod error;
mod explain;
mod features;
mod kernel;
mod labels;
mod layout;
mod learners;
mod map;
mod model;
mod onnx;
mod parameters;
mod pca;
mod prepare;
mod prepared;
mod process;
mod rows;
mod runtime;
mod search;
mod table;
mod warnings;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        auto::fit_auto,
        cluster::{Cluster, Partition, merge_answers},
        compare::{compare_samples, read_samples},
        diagnose::{diagnose_kernels, diagnosis_page, diagnosis_text, looks_like_a_quantity},
        explain::Explanation,
        features::{Features, Guarantee, Landmarks, default_gamma},
        kernel::{Kernel, gram},
        labels::Labels,
        layout::Layout,
        learners::Learner,
        map::{FeatureMap, load},
        model::Model,
        pca::{Components, KernelPca},
        prepare::Encoder,
        prepared::Prepared,
        process::Process,
        runtime::Runtime,
        search::Cells,
        table::Table,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command line, whose first argument is the program's name. Returns the exit status.
    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| mercer_cli::run_with(arguments, Some(crate::onnx::write)))
    }
}
