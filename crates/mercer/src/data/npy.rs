//! An array in NumPy's format.

use mercer_io::{Array, Floats};

use super::error::{Problem, Result};
use super::origin::Origin;
use super::request::Request;
use super::{Data, matrix, series};
use crate::schema::{Format, Layout};
use crate::{Examples, Input as Compared};

/// An array whose columns are all features is rows of numbers. Any other is a table.
pub fn read(array: Array, request: &Request<'_>) -> Result<Data> {
    if array.last_axis().is_some() {
        return series::npy(&array, request);
    }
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
    let schema = request.new_schema(Format::Npy);
    let is_plain = request.options.column_flag().is_none() && schema.missing.is_empty();
    let is_padded = || request.compares() == Some(Compared::Series) && !is_complete();
    let has_no_label = match request.training {
        Some(training) => training.columns.is_empty(),
        None => are_all_features,
    };
    if is_plain && has_no_label && is_padded() {
        return series::npy(&array, request);
    } else if !is_plain || !(is_matrix || (are_all_features && is_complete())) {
        return request.table(array.table()?, Format::Npy, None);
    }
    let (origin, width) = (Origin::named(array.name()), array.width());
    if is_matrix {
        matrix::check_shape(array.rows(), width, &origin, request)?;
    }
    let examples = match request.host.ends_with_its_work() {
        true => examples(Box::leak(Box::new(array))),
        false => examples(&array).map(|rows| rows?.select(&Vec::from_iter(0..array.rows()))),
    };
    let examples = examples.ok_or_else(|| origin.fault(Problem::TextMatrix))?;
    let examples = examples.map_err(|error| origin.locate(error))?;
    Ok(Data::new(examples, Layout::new(schema, width), origin))
}

/// `None` if it holds text.
fn examples(array: &Array) -> Option<crate::Result<Examples<'_>>> {
    Some(match array.floats()? {
        Floats::Double(values) => Examples::dense(values, array.width()),
        Floats::Single(values) => Examples::dense_f32(values, array.width()),
    })
}
