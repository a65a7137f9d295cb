//! A table of sparse columns, which stays sparse if its features are plain numbers.

use mercer_io::Table;

use crate::data::error::Result;
use crate::data::request::Request;
use crate::{Examples, Input as Compared, Scaling};

/// The columns at `places`, unless they are `needed_as_columns` or the request needs that. They must
/// then be small enough to fill in.
pub fn rows(
    table: &Table,
    places: &[usize],
    needed_as_columns: bool,
    request: &Request<'_>,
) -> Result<Option<Examples<'static>>> {
    let may_stay_sparse = !needed_as_columns
        && !places.is_empty()
        && request.compares().is_none_or(|input| input == Compared::Numbers)
        && request.options.scaling != Some(Scaling::Learned);
    if may_stay_sparse && let Some((offsets, indices, values)) = table.sparse_rows(places) {
        return Ok(Some(Examples::sparse(offsets, indices, values, places.len())?));
    }
    table.check_filling(places)?;
    Ok(None)
}
