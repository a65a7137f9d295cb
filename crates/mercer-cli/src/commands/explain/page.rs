//! `mercer explain --html`

use std::path::Path;

use anyhow::Result;
use mercer::Model;
use mercer::explain::{Explainer, Explanation};
use mercer_report::html::{ExplanationPage, scattered_rows};

use crate::data::Data;
use crate::prediction::labels_for;
use crate::session::Session;

/// Enough rows to show how the columns act.
const SAMPLE: usize = 200;

/// The rows that a page explains, in ascending order.
pub fn sample(len: usize) -> Vec<usize> {
    let mut rows = scattered_rows(len, SAMPLE);
    rows.sort_unstable();
    rows
}

pub struct Page<'a> {
    /// The model's, and the data's.
    pub paths: [&'a Path; 2],
    pub model: &'a Model,
    pub data: &'a Data,
    pub session: &'a Session,
}

impl Page<'_> {
    /// A few chosen rows say little of the model, so the sample is explained with them.
    pub fn of_chosen(
        &self,
        explanation: &Explanation,
        chosen: &[usize],
        explainer: &Explainer<'_>,
    ) -> Result<String> {
        let places = Vec::from_iter(0..chosen.len());
        if chosen.len() >= SAMPLE {
            return self.of(explanation, chosen, Some(&places));
        }
        let Data { examples, origin, .. } = self.data;
        let others = sample(examples.len()).into_iter().filter(|row| !chosen.contains(row));
        let rows = Vec::from_iter(chosen.iter().copied().chain(others));
        let explanation = explainer
            .explain(&examples.select(&rows)?, &self.session.runtime("explaining a sample"))
            .map_err(|error| origin.locate_among(&rows, error))?;
        self.of(&explanation, &rows, Some(&places))
    }

    /// The explanation is of these `rows` of the data, and the `chosen` ones are places among them.
    pub fn of(
        &self,
        explanation: &Explanation,
        rows: &[usize],
        chosen: Option<&[usize]>,
    ) -> Result<String> {
        let Self { paths, model, data, session } = *self;
        let [of_model, of_data] = paths.map(|path| path.file_name().unwrap_or_default().display());
        let title = format!("The model {of_model} on {of_data}");
        let labels =
            data.target.as_ref().map(|target| labels_for(model, target)).transpose()?.flatten();
        let page = ExplanationPage::new(model, &data.examples, explanation)
            .labels(labels.as_ref())
            .explained(rows)
            .chosen(chosen)
            .title(&title)
            .first_row(1)
            .ids(data.ids.as_ref().map(|ids| &ids.values[..]));
        Ok(page.html(&session.runtime("scoring")).map_err(|error| data.origin.locate(error))?)
    }
}
