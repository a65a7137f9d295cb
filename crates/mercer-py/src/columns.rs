//! One column of a data frame, as `mercer._columns` hands it over.

use mercer::internal::data::{Precision, Texts, Values};
use mercer_kernels::examples::Ragged;
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

/// The name of a kind of [`Values`], and its contents.
pub type Cells<'py> = (PyBackedStr, Bound<'py, PyAny>);

pub fn values(columns: Vec<Cells<'_>>) -> PyResult<Vec<Values>> {
    columns.iter().map(|(kind, cells)| of_kind(kind, cells)).collect()
}

fn of_kind(kind: &str, cells: &Bound<'_, PyAny>) -> PyResult<Values> {
    Ok(match kind {
        "numbers" => Values::Numbers(numbers(cells)?),
        "singles" => Values::Rounded(numbers(cells)?, Precision::Single),
        "halves" => Values::Rounded(numbers(cells)?, Precision::Half),
        "dates" => Values::Dates(numbers(cells)?),
        "text" => Values::Text(texts(cells)?),
        "names" => Values::Names(texts(cells)?),
        "mixed" => Values::Mixed(texts(&cells.get_item(0)?)?, cells.get_item(1)?.extract()?),
        "series" => series(cells)?,
        _ => Values::Unreadable(cells.extract()?),
    })
}

fn numbers(cells: &Bound<'_, PyAny>) -> PyResult<Vec<f64>> {
    Ok(cells.extract::<PyReadonlyArray1<'_, f64>>()?.as_array().to_vec())
}

fn texts(cells: &Bound<'_, PyAny>) -> PyResult<Texts> {
    let cells: Vec<PyBackedStr> = cells.extract()?;
    if u32::try_from(cells.iter().map(|cell| cell.len()).sum::<usize>()).is_err() {
        return Err(PyValueError::new_err("a column of X has over 4 GiB of text"));
    }
    Ok(cells.iter().map(|cell| &**cell).collect())
}

/// From where each series starts, their values end to end, and each one's last axis, or 0 if it is flat.
fn series(cells: &Bound<'_, PyAny>) -> PyResult<Values> {
    let (starts, values, widths): (PyReadonlyArray1<'_, usize>, Bound<'_, PyAny>, Vec<usize>) =
        cells.extract()?;
    let all = Ragged::of_values(starts.as_array().to_vec(), numbers(&values)?);
    let all = all.filter(|all| all.len() == widths.len());
    let all = all.ok_or_else(|| PyValueError::new_err("the series' starts are wrong"))?;
    let all = all.iter().map(Vec::from).collect();
    Ok(match widths.iter().all(|&width| width == 0) {
        true => Values::Series(all),
        false => {
            Values::Arrays(all, widths.iter().map(|&width| (width.max(1), width == 0)).collect())
        }
    })
}
