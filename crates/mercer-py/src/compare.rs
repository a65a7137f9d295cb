//! The two-sample test.

use mercer::compare::TwoSampleTest;
use mercer::internal::data::{Data, Listener, Request};
use mercer::{Error, Result};
use mercer_report::{Contrast, printable};
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::columns::{Cells, values};
use crate::kernel::Kernel;
use crate::parameters::{SCALINGS, choose};
use crate::prepare::Options;
use crate::rows::Rows;
use crate::runtime::Runtime;
use crate::table::Table;
use crate::warnings;

const NAMES: [&str; 2] = ["A", "B"];
/// The level of the verdict that the text gives.
const LEVEL: f64 = 0.05;

/// Its header, if it has one, and its columns.
type Frame<'py> = (Option<Vec<String>>, Vec<Cells<'py>>);
/// A sample's tested rows, and the witness at each.
type Witness<'py> = (Array<'py, isize>, Array<'py>);

/// Two frames as tables, and the warnings on reading them.
#[pyfunction]
pub fn read_samples(
    py: Python<'_>,
    frames: [Frame<'_>; 2],
    kernel: &Kernel,
    options: Options,
    runtime: &Runtime,
) -> PyResult<(Table, Table, Vec<String>)> {
    let headers = Vec::from_iter(frames.iter().flat_map(|frame| frame.0.clone()).flatten());
    let options = options.for_columns(Some(&headers))?;
    let converted = frames.into_iter().map(|(header, cells)| Ok((header, values(cells)?)));
    let mut frames = converted.collect::<PyResult<Vec<_>>>()?.into_iter().zip(NAMES);
    runtime.run(py, |runtime| {
        let host = Listener::new(runtime);
        let read = |request: Request<'_>, _: Option<&Data>| {
            let ((header, columns), name) = frames.next().expect("there are two frames");
            request.read_frame(name, header, columns)
        };
        let [first, second] = options.samples(&kernel.0, &host, read)?;
        Ok((Table(first.examples), Table(second.examples), warnings::of_reading(host)))
    })
}

/// The report as JSON and as text, and each sample's witness.
#[pyfunction]
pub fn compare_samples<'py>(
    samples: [Bound<'py, PyAny>; 2],
    kernel: &Kernel,
    scale: Option<&str>,
    permutations: usize,
    max_rows: Option<usize>,
    runtime: &Runtime,
) -> PyResult<(String, String, Vec<Witness<'py>>)> {
    let mut test = TwoSampleTest::new().kernel(kernel.0.clone()).permutations(permutations);
    if let Some(scale) = scale {
        test = test.scale(choose(scale, &SCALINGS)?);
    }
    if let Some(rows) = max_rows {
        test = test.max_rows(rows);
    }
    let (py, held) = (samples[0].py(), [Rows::hold(&samples[0])?, Rows::hold(&samples[1])?]);
    let views = [held[0].view()?, held[1].view()?];
    let found = runtime.run(py, |runtime| {
        let [first, second] = [0, 1].map(|side| named(NAMES[side], views[side].examples()));
        // One thread is the caller's own, where its function expects to run.
        let threads = if views[0].calls_python() { 1 } else { runtime.most_threads() };
        test.run(&first?, &second?, &runtime.clone().threads(threads))
    })?;

    let place = |_, row| format!("row {row}");
    let contrast = Contrast { comparison: &found, level: LEVEL, noun: "samples", place: &place };
    let mut report = contrast.report();
    report.set("warnings", Vec::from_iter(found.warnings.iter().map(|text| printable(text))));
    let witnesses = found.samples.iter().map(|sample| {
        let rows = PyArray1::from_iter(py, sample.rows.iter().map(|&row| row as isize));
        (rows, PyArray1::from_slice(py, &sample.witness))
    });
    Ok((report.into_json(), contrast.report().into_text(), witnesses.collect()))
}

fn named<T>(name: &str, outcome: Result<T>) -> Result<T> {
    outcome.map_err(|error| Error::Data(format!("{name}, {error}")))
}
