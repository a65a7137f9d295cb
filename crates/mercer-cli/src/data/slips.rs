//! Warnings of values that are probably not what the user meant.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use mercer::Preparation;
use mercer_io::loose_form;
use mercer_report::Report;
use serde_json::Value;

use super::Data;
use crate::session::Session;

/// A column with more values than this is not searched for slips of spelling.
const MOST_COMPARED: usize = 200;

/// Counts the categories that training did not have, as `unseen` in the report.
pub fn warn_of_unseen(
    preparation: Option<&Preparation>,
    data: &Data,
    report: &mut Report,
    session: &Session,
) -> Result<()> {
    let Some(preparation) = preparation else { return Ok(()) };
    let unseen = preparation.unseen(&data.examples, &session.runtime("looking up categories"));
    let unseen = unseen.map_err(|error| data.origin.locate(error))?;
    for (column, count) in &unseen {
        session.warn(format_args!(
            "{}: in {count} of {} rows, column {column:?} has a category unseen in training, which counts as none of the others",
            data.origin.name,
            data.examples.len(),
        ));
    }
    report.set("unseen", Value::from_iter(unseen));
    Ok(())
}

/// Warns of two values that are probably one, such as `Male` and `male.`.
pub fn warn_of_spellings<'a>(
    what: &str,
    mut values: impl Iterator<Item = &'a str>,
    session: &Session,
) {
    let mut distinct = BTreeSet::new();
    if values.any(|value| distinct.insert(value) && distinct.len() > MOST_COMPARED) {
        return;
    }
    // Signs tell grades and ranges apart, as in B+ and <5.
    let key = |value: &str| {
        (loose_form(value), value.matches(['+', '-', '<', '>', '=', '#']).collect::<String>())
    };
    let mut spellings = HashMap::new();
    let mut words = distinct
        .into_iter()
        .filter(|value| value.chars().filter(|letter| letter.is_alphabetic()).nth(1).is_some());
    if let Some((one, other)) =
        words.find_map(|value| Some((spellings.insert(key(value), value)?, value)))
    {
        session.warn(format_args!(
            "{what} has both {one:?} and {other:?}, which count as different; if they are one, correct the spelling"
        ));
    }
}
