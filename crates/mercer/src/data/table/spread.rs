//! Rows for a model that takes each number of a list as a feature of its own.

use mercer_io::Table;

use super::complete_rows;
use crate::Examples;
use crate::data::error::{Problem, Result};
use crate::data::origin::Origin;
use crate::schema::Layout;

/// The columns at `places` are those that `training` needs, in its order.
pub fn rows(table: &Table, places: &[usize], training: &Layout) -> Result<Examples<'static>> {
    let mut blocks = Vec::new();
    for (name, &at) in training.needed_names().into_iter().zip(places) {
        blocks.push(match training.schema.list_length(name) {
            Some(length) => (lists(table, at, length)?, length),
            None => (complete_rows(table, &[at], Problem::Unfillable)?, 1),
        });
    }
    let width = blocks.iter().map(|(_, length)| length).sum();
    let mut values = Vec::with_capacity(table.rows() * width);
    for row in 0..table.rows() {
        for (numbers, length) in &blocks {
            values.extend(&numbers[row * length..][..*length]);
        }
    }
    Ok(Examples::dense(values, width)?)
}

/// A column's lists, end to end.
fn lists(table: &Table, at: usize, needed: usize) -> Result<Vec<f64>> {
    let lists = table.series(at)?;
    let Some(row) = lists.iter().position(|list| list.len() != needed) else {
        return Ok(lists.concat());
    };
    let column = table.names()[at].clone();
    let problem = match lists[row].len() {
        0 => Problem::Unfillable(column),
        found => Problem::ListLength { column, found, needed },
    };
    Err(Origin::of_table(table).place(row).fault(problem))
}
