//! Tests that run the `mercer` binary.

mod bad_input;
mod commands;
mod embed;
mod landmarks;
mod libsvm;
#[cfg(unix)]
mod process;
mod sandbox;
