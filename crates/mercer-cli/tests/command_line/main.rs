//! Tests that run the `mercer` binary.

mod auto;
mod awkward;
mod bad_input;
mod commands;
mod embed;
mod landmarks;
mod learners;
mod libsvm;
mod matrices;
mod misreads;
mod new_rows;
#[cfg(unix)]
mod process;
mod real_data;
mod ridge;
mod sandbox;
mod scores;
mod search;
mod sequences;
mod tables;
