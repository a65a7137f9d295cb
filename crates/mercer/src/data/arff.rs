//! A table in Weka's ARFF.

use mercer_io::{Arff, Input};

use super::Data;
use super::error::Result;
use super::request::Request;
use crate::Input as Compared;
use crate::schema::Format;

/// The file's weights hold unless a column is named in their place.
pub fn read(input: Input, request: &Request<'_>) -> Result<Data> {
    let Arff { table, weights, literal_levels } = input.arff(&request.dialect().markers)?;
    if request.compares() == Some(Compared::Matrix) {
        table.check_filling(&Vec::from_iter(0..table.names().len()))?;
    }
    let mut options = request.options.clone();
    // New rows have the model's marks of a missing value.
    if request.training.is_none() {
        options.dialect.markers.literal.extend(literal_levels);
    }
    let mut data = Request { options: &options, ..*request }.table(table, Format::Arff, None)?;
    data.weights = data.weights.or(weights);
    Ok(data)
}
