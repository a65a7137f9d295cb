//! Files of series that may have several channels: aeon's `.ts`, and arrays of three dimensions.

use mercer_io::{Array, Floats, Input, ts};
use mercer_kernels::examples::{Series, Shape};

use super::Data;
use super::error::{Problem, Result};
use super::origin::{Origin, Place};
use super::request::Request;
use super::target::Target;
use crate::schema::{Format, Layout, Role, series_of};
use crate::{Examples, Input as Compared, Task};

pub fn ts(input: Input, request: &Request<'_>) -> Result<Data> {
    refuse_column_flags(input.name(), request)?;
    let (mut table, labels) = input.ts()?;
    table.set_markers(request.markers());
    request.pass_on_remarks(&table);
    let declared_task = match labels {
        ts::Labels::Classes => Some(Task::Classification),
        ts::Labels::Quantities => Some(Task::Regression),
        ts::Labels::None => None,
    };
    let request = &Request { task: request.task.or(declared_task), ..*request };
    let is_labelled = declared_task.is_some() && request.may_infer_label();
    let target = is_labelled.then(|| Target::of_column(&table, ts::LABEL, false, request));
    let series = series_of(&table, ts::SERIES)?;
    let origin = Origin::of_table(&table);
    refuse_missing(&series, &request.markers().codes(None), &origin)?;
    let data = data(series, Format::Ts, origin, request)?;
    let declared_task = declared_task.filter(|_| is_labelled);
    Ok(Data { target: target.transpose()?, declared_task, ..data })
}

/// Each row is an array of two dimensions, or else a flat series that NaN may pad.
pub fn npy(array: &Array, request: &Request<'_>) -> Result<Data> {
    refuse_column_flags(array.name(), request)?;
    let (origin, width) = (Origin::named(array.name()), array.width());
    let shape = array.last_axis().map_or(Shape::FLAT, Shape::of_array);
    let widened = |row: &[f32]| Vec::from_iter(row.iter().copied().map(f64::from));
    let series = match array.floats() {
        Some(Floats::Double(all)) => Series::new(all.chunks(width).map(|row| (row, shape))),
        Some(Floats::Single(all)) => {
            Series::new(all.chunks(width).map(|row| (widened(row), shape)))
        }
        None => return Err(origin.fault(Problem::TextSeries)),
    };
    let series = series.map_err(|error| origin.locate(error))?;
    let mut codes = request.markers().codes(None);
    codes.iter_mut().for_each(|code| *code = array.precision().round(*code));
    refuse_missing(&series, &codes, &origin)?;
    data(series, Format::Npy, origin, request)
}

fn refuse_missing(series: &Series, codes: &[f64], origin: &Origin) -> Result<()> {
    let has_code = |values: &[f64]| values.iter().any(|value| codes.contains(value));
    let Some(row) = series.iter().position(has_code) else { return Ok(()) };
    let problem = "its series has a missing value, which cannot be filled in".into();
    Err(origin.place(row).fault(Problem::InRow(problem)))
}

fn refuse_column_flags(name: &str, request: &Request<'_>) -> Result<()> {
    match request.options.column_flag() {
        Some(flag) => Err(Place::file(name).fault(Problem::SeriesHaveNoColumns(flag))),
        None => Ok(()),
    }
}

/// For a kernel on numbers, the series are rows of those.
fn data(series: Series, format: Format, origin: Origin, request: &Request<'_>) -> Result<Data> {
    let needs_lists =
        |training: &Layout| training.columns.iter().any(|(_, role)| *role == Role::Series);
    let examples: Examples<'static> = match request.compares() {
        _ if request.training.is_some_and(needs_lists) => series.into(),
        Some(Compared::Numbers | Compared::Columns) => {
            series.to_vectors("the series", None).map_err(|error| origin.locate(error))?.into()
        }
        _ => series.into(),
    };
    let layout = Layout::new(request.new_schema(format), examples.width());
    Ok(Data::new(examples, layout, origin))
}
