//! A data frame's columns as the library reads them for a fit.

use mercer::data::ReadOptions;
use mercer::internal::data::{self, Intake, Listener, Request, Schema};
use mercer::{Labels, Preparation, Scaling};
use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::arrays::{Array, dense};
use crate::columns::{Cells, values};
use crate::kernel::Kernel;
use crate::layout::Layout;
use crate::map::FeatureMap;
use crate::parameters::{SCALINGS, choose};
use crate::prepared::Prepared;
use crate::runtime::Runtime;
use crate::table::Table;
use crate::warnings;

/// The fields of `mercer.Preparation`, checked.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    scale: String,
    categorical: Vec<String>,
    ignore: Vec<String>,
    missing: Vec<String>,
    not_missing: Vec<String>,
    decimal: Option<String>,
    date_format: Vec<String>,
    /// Columns to leave out if they are there.
    others: Vec<String>,
}

impl Options {
    pub fn for_columns(self, header: Option<&[String]>) -> PyResult<ReadOptions> {
        let mut options = ReadOptions::new().no_label();
        options.scaling = Some(choose(&self.scale, &SCALINGS)?).filter(|&s| s != Scaling::Auto);
        options.categorical = self.categorical;
        options.ignore = self.ignore;
        options.date_formats = self.date_format;
        options.dialect.markers.missing = self.missing;
        options.dialect.markers.literal = self.not_missing;
        if let Some(mark) = self.decimal {
            options = options.decimal_comma(mark == "comma");
        }
        Ok(options.ignoring_if_present(&self.others, header.unwrap_or_default()))
    }
}

#[pymethods]
impl Prepared {
    /// With no kernel, the columns are only read, each as its cells suggest. For an automatic fit,
    /// that includes text which spells lists.
    #[new]
    fn new(
        py: Python<'_>,
        header: Option<Vec<String>>,
        columns: Vec<Cells<'_>>,
        kernel: Option<&Kernel>,
        options: Options,
        runtime: &Runtime,
        is_for_auto: bool,
    ) -> PyResult<Self> {
        let options = options.for_columns(header.as_deref())?;
        let (columns, kernel) = (values(columns)?, kernel.map(|kernel| &kernel.0));
        let (examples, intake, preparation, warnings) = runtime.run(py, |runtime| {
            let host = Listener::new(runtime);
            let request =
                Request { may_be_series: is_for_auto, ..Request::new(&options, kernel, &host) };
            let mut data = request.read_frame("X", header, columns)?;
            let (mut scaling, mut preparation) = (options.scaling.or(Some(Scaling::Auto)), None);
            if let Some(kernel) = kernel {
                scaling = data.scaling(options.scaling, kernel)?;
                preparation = data.prepare(&Labels::none(data.examples.len()), kernel, scaling)?;
                data.warn_of_left_out(preparation.as_ref(), &host);
            }
            Ok((
                data.examples.clone(),
                data.intake(scaling),
                preparation,
                warnings::of_reading(host),
            ))
        })?;
        Ok(Self { rows: Py::new(py, Table(examples))?.into_any(), intake, preparation, warnings })
    }

    /// For sparse rows, which have no columns to read.
    #[staticmethod]
    fn scaled(rows: Py<PyAny>, scale: &str) -> PyResult<Self> {
        let intake = Intake { schema: Schema::default(), scaling: Some(choose(scale, &SCALINGS)?) };
        Ok(Self { rows, intake, preparation: None, warnings: Vec::new() })
    }

    fn encoder(&self) -> Option<Encoder> {
        let (schema, preparation) = (self.intake.schema.clone(), self.preparation.clone()?);
        Some(Encoder { schema, preparation })
    }

    /// As `encoder`, whose warps are not learned, but with the labels to learn them from.
    fn learn_warps(
        this: &Bound<'_, Self>,
        labels: &crate::labels::Labels,
        runtime: &Runtime,
    ) -> PyResult<Encoder> {
        let preparation = runtime.run_on(this.as_any(), |rows, runtime| {
            let kernel = mercer::Kernel::default();
            Preparation::fit_with(rows, &labels.0, &kernel, Scaling::Learned, runtime)
        })?;
        Ok(Encoder { schema: this.get().intake.schema.clone(), preparation })
    }
}

/// A fitted preparation on its own, for a kernel that Python computes.
#[pyclass(frozen, module = "mercer._native")]
pub struct Encoder {
    schema: Schema,
    preparation: Preparation,
}

#[pymethods]
impl Encoder {
    #[new]
    fn from_json(text: &str) -> PyResult<Self> {
        let (schema, preparation) = serde_json::from_str(text).map_err(malformed)?;
        Ok(Self { schema, preparation })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (String,))> {
        let text = serde_json::to_string(&(&self.schema, &self.preparation)).map_err(malformed)?;
        Ok((py.get_type::<Self>(), (text,)))
    }

    fn layout(&self) -> Layout {
        let columns = self.preparation.input_columns();
        let mut layout = data::Layout::new(self.schema.clone(), columns.len());
        layout.require(&columns, Some(&self.preparation));
        Layout(layout)
    }

    fn feature_names(&self) -> Vec<String> {
        self.preparation.feature_names()
    }

    fn unseen(&self, rows: &Bound<'_, PyAny>, runtime: &Runtime) -> PyResult<Vec<(&str, usize)>> {
        warnings::unseen(Some(&self.preparation), rows, runtime)
    }

    /// The prepared rows, end to end.
    fn encode<'py>(&self, rows: &Bound<'py, PyAny>, runtime: &Runtime) -> PyResult<Array<'py>> {
        let values = runtime.run_on(rows, |rows, _| dense(&self.preparation.apply(rows)?))?;
        Ok(values.into_pyarray(rows.py()))
    }

    /// A map of the prepared rows, as one of raw rows.
    fn put_before(&self, map: &FeatureMap) -> FeatureMap {
        let map = mercer::internal::prepared_map(map.0.clone(), self.preparation.clone());
        FeatureMap(map.with_schema(self.schema.clone()))
    }
}

fn malformed(error: serde_json::Error) -> PyErr {
    PyValueError::new_err(format!("the preparation is malformed: {error}"))
}
