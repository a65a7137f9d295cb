//! Tests that run the `mercer` binary.

mod bad_input;
mod commands;
mod embed;
mod landmarks;
mod learners;
mod libsvm;
mod matrices;
#[cfg(unix)]
mod process;
mod real_data;
mod ridge;
mod sandbox;
mod search;
mod sequences;
mod tables;
