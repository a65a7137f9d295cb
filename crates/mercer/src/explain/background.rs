//! The rows that stand in for the columns that are left out.

use std::fmt;

use mercer_kernels::{Job, lottery};

use super::columns::Columns;
use crate::{Column, ColumnKind, Error, Examples, Model, Result};

/// How many of a model's own rows are drawn.
const DRAWN: usize = 50;
/// The learners that keep their training rows whatever their errors on them.
const KEEPING_ALL: [&str; 4] = ["auto", "averaging", "gp", "ridge"];

/// What the rows were compared with. Unless one is given, it is the first of the others that the
/// model supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Background {
    /// The caller's own.
    Given {
        /// How many there were.
        rows: usize,
    },
    /// A random sample of the training rows, which the model keeps.
    TrainingRows {
        /// The size of the sample.
        rows: usize,
        /// How many the model keeps.
        of: usize,
    },
    /// A random sample of the support vectors or landmarks. Support vectors are the training rows
    /// that were hardest to fit, so they may not be typical.
    SupportVectors {
        /// The size of the sample.
        rows: usize,
        /// How many the model keeps.
        of: usize,
    },
    /// For a linear model of a table: one row of missing cells, whose numbers the model fills in
    /// with their means.
    Means,
    /// For any other linear model: one row of zeros.
    Zeros,
    /// For a precomputed kernel: no row at all, so that the base value is the intercept.
    Intercept,
}

impl fmt::Display for Background {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sample = |rows: usize, of: usize, what: &str| match rows == of {
            true => write!(formatter, "the {of} {what}"),
            false => write!(formatter, "{rows} of the {of} {what}, drawn at random"),
        };
        match *self {
            Self::Given { rows: 1 } => formatter.write_str("the given row"),
            Self::Given { rows } => sample(rows, rows, "given rows"),
            Self::TrainingRows { rows, of } => sample(rows, of, "training rows"),
            Self::SupportVectors { rows, of } => sample(rows, of, "support vectors"),
            Self::Means => formatter.write_str("the training means"),
            Self::Zeros => formatter.write_str("a row of zeros"),
            Self::Intercept => formatter.write_str("the intercept alone"),
        }
    }
}

/// With its rows, if it has any. Their columns are separate.
pub fn choose<'a>(
    given: Option<&Examples<'a>>,
    columns: &Columns<'_>,
    job: &Job<'_>,
) -> Result<(Background, Option<Examples<'a>>)> {
    let model = columns.model;
    if let Some(given) = given {
        if given.is_empty() {
            return Err(Error::Data("the background has no rows".into()));
        }
        let rows = model.read_by_schema(given).and_then(|raw| columns.separate(&raw, job));
        let rows = rows.map_err(|error| match error {
            Error::Row { .. } | Error::Data(_) => Error::Data(format!("the background: {error}")),
            other => other,
        })?;
        return Ok((Background::Given { rows: given.len() }, Some(rows)));
    }
    let stored = columns.own_kernel.map(|own| &own.support_vectors).or(model.support_vectors());
    if let Some(stored) = stored.filter(|stored| !stored.is_empty()) {
        let places = lottery::draw(0..stored.len(), DRAWN, job.seed());
        let (rows, of) = (places.len(), stored.len());
        let background = match KEEPING_ALL.contains(&model.learner()) {
            true => Background::TrainingRows { rows, of },
            false => Background::SupportVectors { rows, of },
        };
        Ok((background, Some(columns.separate_stored(&stored.select(&places)?)?)))
    } else if model.kernel().is_linear() {
        let (background, raw) = blank_row(model)?;
        Ok((background, Some(columns.separate(&raw, job)?)))
    } else {
        Ok((Background::Intercept, None))
    }
}

fn blank_row(model: &Model) -> Result<(Background, Examples<'static>)> {
    let needed = model.preparation().map_or(Vec::new(), |plan| plan.input_columns());
    if needed.is_empty() {
        let zeros = Examples::sparse(vec![0, 0], Vec::new(), Vec::new(), model.layout().width)?;
        return Ok((Background::Zeros, zeros));
    }
    let missing = |(name, kind)| match kind {
        ColumnKind::Strings => Ok((name, Column::strings([""])?)),
        _ => Ok((name, Column::numbers([f64::NAN])?)),
    };
    let columns: Result<Vec<_>> = needed.into_iter().map(missing).collect();
    Ok((Background::Means, Examples::table(columns?)?))
}
