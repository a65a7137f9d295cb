//! The command line's way to the ONNX writer, which is in Python.

use pyo3::prelude::*;

use crate::model::Model;

pub fn write(model: &mercer::Model, dtype: &str) -> Result<Vec<u8>, String> {
    Python::attach(|py| {
        let written = || -> PyResult<Vec<u8>> {
            let command = py.import("mercer.__main__")?;
            command.call_method1("write_onnx", (Model(model.clone()), dtype))?.extract()
        };
        written().map_err(|error| error.value(py).to_string())
    })
}
