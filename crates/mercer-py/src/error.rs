//! The library's errors as Python exceptions.

use mercer::Error;
use mercer_report::printable;
use pyo3::exceptions::{
    PyKeyboardInterrupt, PyMemoryError, PyOSError, PyRuntimeError, PyValueError,
};
use pyo3::prelude::*;

pub fn exception(error: impl Into<Error>) -> PyErr {
    match error.into() {
        Error::Similarity(cause) => match cause.downcast::<PyErr>() {
            Ok(raised) => *raised,
            Err(cause) => PyRuntimeError::new_err(cause.to_string()),
        },
        // Given the number, Python picks the subclass, such as FileNotFoundError.
        Error::Io { path, cause } => match cause.raw_os_error().filter(|_| cfg!(unix)) {
            Some(number) => PyOSError::new_err((number, cause.to_string(), path.into_os_string())),
            None => {
                std::io::Error::new(cause.kind(), format!("{}: {cause}", path.display())).into()
            }
        },
        Error::Resources(message) if message.contains("memory") => PyMemoryError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        error => PyValueError::new_err(printable(&error.to_string())),
    }
}
