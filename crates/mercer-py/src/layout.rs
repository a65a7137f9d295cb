//! Reading a data frame's columns by the schema of a fit.

use mercer::data::ReadOptions;
use mercer::internal::data;
use mercer::{Preparation, Scaling};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::columns::{Cells, values};
use crate::error::exception;
use crate::parameters::{SCALINGS, name_of};
use crate::table::Table;

/// What a model, a map or an encoder asks of new rows.
#[pyclass(frozen, module = "mercer._native")]
pub struct Layout(pub data::Layout);

#[pymethods]
impl Layout {
    /// That of raw rows with no names.
    fn width(&self) -> usize {
        self.0.width
    }

    /// Every column of the training table, if there was one.
    fn names(&self) -> Vec<&str> {
        self.0.schema.names_where(|_| true).collect()
    }

    /// Where each needed column is, in a frame with these names or none.
    fn places(&self, names: Option<Vec<String>>, width: usize) -> PyResult<Vec<usize>> {
        self.0.places_in_frame(names.as_deref(), width).map_err(exception)
    }

    /// For each needed column, `numbers` or `words` if it was found to hold those, `flat` if its
    /// arrays were flattened, or `unprepared` if its cells came as they were.
    fn held(&self) -> Vec<Option<&'static str>> {
        let held = |(_, role): &(String, data::Role)| match role {
            data::Role::Numbers | data::Role::Strings if self.0.schema.format.is_none() => {
                Some("unprepared")
            }
            data::Role::Series if self.0.schema.flattens_arrays => Some("flat"),
            data::Role::Numbers => Some("numbers"),
            data::Role::Categories => Some("words"),
            _ => None,
        };
        self.0.columns.iter().map(held).collect()
    }

    /// Reads the needed columns. A matrix has its dates as seconds.
    fn read(&self, py: Python<'_>, columns: Vec<Cells<'_>>, is_matrix: bool) -> PyResult<Table> {
        let columns = values(columns)?;
        py.detach(|| self.0.read_frame(columns, is_matrix)).map(Table).map_err(exception)
    }
}

/// The fields of a `mercer.Preparation` that does the same again, if anything was done.
pub fn options<'py>(
    py: Python<'py>,
    layout: &data::Layout,
    preparation: Option<&Preparation>,
) -> PyResult<Option<Bound<'py, PyDict>>> {
    let Some(preparation) = preparation else { return Ok(None) };
    let (schema, scaling) = (&layout.schema, preparation.scaling());
    let options = ReadOptions::like(schema, preparation);
    // Sparse rows are scaled only when a way is named.
    let is_named = scaling == Scaling::Auto && layout.columns.is_empty();
    let scaling = if is_named { Scaling::Standard } else { scaling };
    let fields = PyDict::new(py);
    fields.set_item("scale", name_of(scaling, &SCALINGS))?;
    fields.set_item("categorical", options.categorical)?;
    fields.set_item("ignore", options.ignore)?;
    fields.set_item("missing", options.dialect.markers.missing)?;
    fields.set_item("not_missing", options.dialect.markers.literal)?;
    let mark = options.dialect.decimal.map(|mark| format!("{mark:?}").to_lowercase());
    fields.set_item("decimal", mark)?;
    fields.set_item("date_format", options.date_formats)?;
    fields.set_item("others", Vec::from_iter(schema.names_where(|role| !role.is_feature())))?;
    Ok(Some(fields))
}
