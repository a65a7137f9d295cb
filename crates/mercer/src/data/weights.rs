//! The weights of rows, from a file or a column.

use std::path::Path;

use mercer_io::{Table, excerpt};

use super::Data;
use super::error::{Problem, Result};
use super::host::Host;
use super::origin::{Origin, Place};

/// One number on a line for each row of `data`.
pub fn read_weights(path: &Path, data: &Data, host: &dyn Host) -> Result<Vec<f64>> {
    let input = host.file(path)?;
    let (name, text) = (input.name().to_owned(), input.text()?);
    let lines = (1..).zip(text.lines().map(str::trim));
    let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let read = |(number, line): (usize, &str)| {
        let weight = line.parse().ok().filter(|&weight| is_weight(weight));
        weight.ok_or_else(|| {
            Place::Line(name.clone(), number).fault(Problem::WeightLine(excerpt(line)))
        })
    };
    let weights = lines.map(read).collect::<Result<Vec<_>>>()?;
    let (count, rows, data) = (weights.len(), data.examples.len(), data.origin.name.clone());
    match count == rows {
        true => Ok(weights),
        false => Err(Place::File(name).fault(Problem::WeightCount { count, rows, data })),
    }
}

pub fn of_column(table: &Table, at: usize, origin: &Origin) -> Result<Vec<f64>> {
    let weights = table.numbers(at)?;
    let Some(row) = weights.iter().position(|&weight| !is_weight(weight)) else {
        return Ok(weights);
    };
    let (column, cell) = (table.names()[at].clone(), table.strings(at)?.get(row).into());
    Err(origin.place(row).fault(Problem::WeightCell { column, cell }))
}

fn is_weight(weight: f64) -> bool {
    weight.is_finite() && weight >= 0.0
}
