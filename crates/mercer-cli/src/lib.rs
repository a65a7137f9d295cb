//! The `mercer` command, as a library so that the Python package can install it too.
//!
//! A command checks everything that it can before its long work, and puts its output files in place
//! last. So an error or a signal leaves them as they were.

mod commands;
mod data;
mod interrupt;
mod matrix_format;
mod model_file;
mod output;
mod prediction;
mod progress;
mod resources;
mod session;
mod spreadsheet;
mod terminal;
#[cfg(unix)]
mod termination;
mod values;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};

use mercer_io::WriteError;

use commands::Arguments;
pub use session::OnnxWriter;
use session::Session;

const BAD_INPUT: u8 = 2;

/// Runs the command line. The first of the `arguments` is the program's name.
///
/// Returns the exit status: 0 for success, 1 if `compare --exit-code` finds a difference, 2 for bad
/// input or usage, and 130 after Ctrl-C. This is a program's entry point: from the first call on,
/// Ctrl-C ends the process.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    run_with(arguments, None)
}

/// As [`run`], for a host that can write ONNX.
#[doc(hidden)]
pub fn run_with(
    arguments: impl IntoIterator<Item = OsString>,
    onnx_writer: Option<OnnxWriter>,
) -> u8 {
    interrupt::listen();
    let outcome = execute(arguments.into_iter().collect(), onnx_writer);
    match outcome.and_then(|status| Ok(io::stdout().flush().map(|()| status)?)) {
        Ok(status) => status,
        Err(_) if interrupt::is_requested() => interrupt::STATUS,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            terminal::to_stderr(format_args!("error: {error:#}"));
            BAD_INPUT
        }
    }
}

fn execute(arguments: Vec<OsString>, onnx_writer: Option<OnnxWriter>) -> anyhow::Result<u8> {
    let words = arguments.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    match Arguments::read(arguments, mercer::simd_level()?) {
        Ok(Arguments { command, resources }) => {
            let session = Session::new(resources, words, onnx_writer);
            command.run(&session).map(|()| session.status())
        }
        Err(usage) if usage.use_stderr() => {
            usage.to_string().lines().for_each(terminal::to_stderr);
            Ok(BAD_INPUT)
        }
        Err(help) => Ok(help.print().map(|()| 0)?),
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = error.downcast_ref::<WriteError>().map(|error| &error.cause);
    cause.or(error.downcast_ref()).is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
