//! The weights of rows, from a file or a column.

use std::path::Path;

use mercer_io::{Table, excerpt};

use super::Data;
use super::error::{Problem, Result};
use super::host::Host;
use super::origin::{Origin, Place};

/// One number on a line for each row of `data`.
pub fn read_weights(path: &Path, data: &Data, host: &dyn Host) -> Result<Vec<f64>> {
    let mut weights = Vec::new();
    let name = read_in_parts(path, host, &mut |more| {
        weights.extend(more);
        Ok(())
    })?;
    check_count(name, weights.len(), data.examples.len(), &data.origin).map(|()| weights)
}

/// Gives `visit` a file's weights, many at a time, and then gives the file's name.
pub fn read_in_parts(
    path: &Path,
    host: &dyn Host,
    visit: &mut dyn FnMut(&[f64]) -> Result<()>,
) -> Result<String> {
    let input = host.file(path)?;
    let (name, mut numbers) = (input.name().to_owned(), 1..);
    input.each_text(|text| {
        let lines = text.lines().map(str::trim).zip(numbers.by_ref());
        let lines = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        let read = |(line, number): (&str, usize)| {
            let weight = line.parse().ok().filter(|&weight| is_weight(weight));
            weight.ok_or_else(|| {
                Place::Line(name.clone(), number).fault(Problem::WeightLine(excerpt(line)))
            })
        };
        visit(&lines.map(read).collect::<Result<Vec<_>>>()?)
    })?;
    Ok(name)
}

/// Whether the file of this name has a weight for each of the `rows` of `data`.
pub fn check_count(name: String, count: usize, rows: usize, data: &Origin) -> Result<()> {
    let problem = || Problem::WeightCount { count, rows, data: data.name.clone() };
    if count == rows { Ok(()) } else { Err(Place::File(name).fault(problem())) }
}

pub fn of_column(table: &Table, at: usize, origin: &Origin) -> Result<Vec<f64>> {
    let weights = table.numbers(at)?;
    let Some(row) = weights.iter().position(|&weight| !is_weight(weight)) else {
        return Ok(weights);
    };
    let column = table.names()[at].clone();
    let cell = table.strings(at)?.get(row).into();
    Err(origin.place(row).fault(Problem::WeightCell { column, cell }))
}

fn is_weight(weight: f64) -> bool {
    weight.is_finite() && weight >= 0.0
}
