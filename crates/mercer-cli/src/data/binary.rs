//! npy and Parquet.

use anyhow::{Result, bail};
use mercer::{Examples, Input as Compared};
use mercer_io::{Array, Floats, Input, Table};

use super::layout::Schema;
use super::{Data, Origin, Request, matrix};
use crate::session::Session;

/// An array whose columns are all features is used where it lies.
pub fn npy(array: Array, request: &Request<'_>) -> Result<Data> {
    let is_matrix = request.compares() == Some(Compared::Matrix);
    let are_all_features = match request.training {
        Some(training) => training.columns.is_empty() && array.width() == training.width,
        None => !request.needs_label || !request.may_infer_label(),
    };
    let is_complete = || match array.floats() {
        Some(Floats::Double(values)) => !values.iter().any(|value| value.is_nan()),
        Some(Floats::Single(values)) => !values.iter().any(|value| value.is_nan()),
        None => false,
    };
    let is_plain = request.column_flag().is_none() && request.dialect().markers.missing.is_empty();
    if !is_plain || !(is_matrix || (are_all_features && is_complete())) {
        return request.table(array.table()?, None);
    }
    // The examples borrow the array, and are in use until the command ends.
    let array: &'static Array = Box::leak(Box::new(array));
    let (origin, width) = (Origin { name: array.name().into(), lines: Vec::new() }, array.width());
    if is_matrix {
        matrix::check_shape((array.rows(), width), &origin, request)?;
    }
    let examples = match array.floats() {
        Some(Floats::Double(values)) => Examples::dense(values, width),
        Some(Floats::Single(values)) => Examples::dense_f32(values, width),
        None => bail!("{}: it holds text, but a matrix of numbers is needed", origin.name),
    };
    let examples = examples.map_err(|error| origin.locate(error))?;
    Ok(Data::new(examples, request.layout(width, Schema::default()), origin))
}

/// The Parquet library panics at some damage, which the reader turns into an error. Its own report
/// of that is held back.
pub fn parquet(input: Input, session: &Session) -> Result<Table> {
    let (pool, report) = (session.pool()?, std::panic::take_hook());
    std::panic::set_hook(Box::new(|_| {}));
    let table = pool.install(|| input.parquet());
    std::panic::set_hook(report);
    Ok(table?)
}
