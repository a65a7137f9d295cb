//! A table in Weka's ARFF.

use mercer_io::libsvm::Labelling;
use mercer_io::{Arff, Input};

use super::Data;
use super::error::Result;
use super::origin::Place;
use super::remark::Note;
use super::request::Request;
use crate::Input as Compared;
use crate::schema::Format;

/// The file's weights hold unless a column is named in their place.
pub fn read(input: Input, request: &Request<'_>) -> Result<Data> {
    let Arff { table, weights, literal_levels, labels } = input.arff(&request.markers())?;
    if request.compares() == Some(Compared::Matrix) {
        table.check_filling(&Vec::from_iter(0..table.names().len()))?;
    }
    let mut options = request.options.clone();
    // New rows have the model's marks of a missing value.
    if request.training.is_none() {
        options.dialect.markers.literal.extend(literal_levels);
    }
    let is_open =
        request.training.is_none() && options.label.is_none() && request.may_infer_label();
    let labels = labels.filter(|_| is_open);
    if let Some(count) = labels {
        options.label = Some(label_list(table.names(), count));
        request.host.remark(Place::file(table.name()).note(Note::DeclaredLabels(count)));
    }
    let mut data = Request { options: &options, ..*request }.table(table, Format::Arff, None)?;
    if labels.is_some_and(|count| count.abs() > 1) && request.labelling() == Labelling::Either {
        data.read_indicators()?;
    }
    data.weights = data.weights.or(weights);
    Ok(data)
}

/// The first so many columns, or the last, as `--label` takes them.
fn label_list(names: &[String], count: isize) -> String {
    let first = if count < 0 { names.len() - count.unsigned_abs() } else { 0 };
    let word = |at: usize| if names[at].contains(',') { at.to_string() } else { names[at].clone() };
    Vec::from_iter((first..first + count.unsigned_abs()).map(word)).join(",")
}
