//! `mercer explain`

mod highlights;
mod page;
mod table;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use mercer::explain::Explainer;
use mercer::{Examples, Model};
use mercer_report::Report;

use crate::data::{Data, FileOptions, ReadOptions, Request, warn_of_unseen};
use crate::model_file;
use crate::output::Outputs;
use crate::session::Session;
use crate::spreadsheet;
use highlights::highlights;
use page::{Page, sample};
use table::Table;

/// Unless rows are chosen, the text has the details of only so many.
const SHOWN_ROWS: usize = 3;
/// With more pairs of a row and a background row than this, the user is told how to save time.
const MANY_PAIRS: usize = 200_000;
/// The usual number of background rows.
const USUAL_BACKGROUND: usize = 50;

#[derive(Args)]
pub struct Explain {
    /// A model file, Mercer's or LIBSVM's
    model: PathBuf,
    /// The rows to explain, with or without labels; - is standard input
    data: PathBuf,
    /// Write every value to this CSV or TSV file; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a page on the model: its score, what it goes by, and why for the --rows or some telling ones
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Compare with all the rows of this file, such as 50 typical ones [default: 50 of the rows that
    /// the model keeps]
    #[arg(long, value_name = "FILE")]
    background: Option<PathBuf>,
    /// Explain only these rows, counted from 1, such as 1,5,10-20
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = span)]
    rows: Vec<RangeInclusive<usize>>,
    /// Explain the decision functions themselves: each pair of classes instead of their votes, or the
    /// root or logarithm that --auto fitted
    #[arg(long)]
    raw: bool,
    /// Where values are sampled, try this many orders of the columns for each row [default: 200]
    #[arg(long, value_name = "N")]
    permutations: Option<usize>,
    /// Show this many columns, and half as many training rows on each side
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    top: u16,
    #[command(flatten)]
    file: FileOptions,
}

fn span(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if (1..=last).contains(&first) => Ok(first..=last),
        _ => Err("expected a row's number from 1, or a range such as 10-20"),
    }
}

impl Explain {
    pub fn run(&self, session: &Session) -> Result<()> {
        let options = self.file.resolved();
        let separator = self.output.as_deref().map_or(Ok(','), spreadsheet::separator)?;
        let inputs = [&*self.model, &self.data].into_iter().chain(self.background.as_deref());
        let mut outputs = Outputs::new(inputs.chain(options.inputs()), session);
        let page = outputs.open("--html", self.html.as_deref())?;
        let output = outputs.open("--output", self.output.as_deref())?;
        let model = model_file::read(&self.model, session)?;
        ensure!(
            page.is_none() || !model.is_multilabel(),
            "a multi-label model has no page; leave out --html, and give -o for all the values"
        );
        let data = read(&self.data, &options, &model, session)?;
        let wants_values = output.is_some() || session.resources.json || !self.rows.is_empty();
        let rows = match page {
            Some(_) if !wants_values => sample(data.examples.len()),
            _ => self.chosen_rows(&data)?,
        };
        let chosen = data.examples.select(&rows)?;
        let background = self.read_background(&model, session)?;
        let others = background.as_ref().map_or(USUAL_BACKGROUND, Examples::len);
        if rows.len() * others > MANY_PAIRS && !model.kernel().is_linear() {
            session.note("this may take long; choose fewer with --rows, or a smaller --background");
        }
        let explainer = self.explainer(&model, background.as_ref());
        let explanation = explainer
            .explain(&chosen, &session.runtime("explaining"))
            .map_err(|error| data.origin.locate_among(&rows, error))?;

        let (top, names) = (self.top.into(), row_names(&data, &rows));
        let mut report = Report::of_explanation(&explanation, top);
        warn_of_unseen(model.preparation(), &data, &mut report, session)?;
        report.set("row_numbers", Vec::from_iter(rows.iter().map(|row| row + 1)));
        if let Some(file) = page {
            let page =
                Page { paths: [&self.model, &self.data], model: &model, data: &data, session };
            let html = match self.rows.is_empty() {
                true => page.of(&explanation, &rows, None)?,
                false => page.of_chosen(&explanation, &rows, &explainer)?,
            };
            file.commit_with(html.as_bytes())?;
        }
        if let Some(mut output) = output {
            let id = data.ids.as_ref().map_or("row", |ids| &ids.name);
            Table { explanation: &explanation, id, names: &names, separator }
                .write(&mut output, session)?;
            let is_standard = output.is_standard();
            output.commit()?;
            if is_standard {
                session.note_lines(report.into_text().lines().map(String::from).collect());
                return Ok(());
            }
        } else if session.resources.json {
            report.explained_rows(&explanation);
        } else {
            let shown = if self.rows.is_empty() { SHOWN_ROWS.min(rows.len()) } else { rows.len() };
            for highlight in highlights(&model, &explanation, &chosen, &names[..shown], session)? {
                report.highlight(&explanation, &highlight, top);
            }
            if shown < rows.len() {
                report.line("");
                report.line("for other rows, give --rows; for all the values, give -o values.csv");
            }
        }
        outputs.finish(report)
    }

    fn explainer<'a>(&self, model: &'a Model, background: Option<&Examples<'a>>) -> Explainer<'a> {
        let mut explainer =
            Explainer::new(model).raw(self.raw).influences(self.top.div_ceil(2).into());
        if let Some(rows) = background {
            explainer = explainer.background(rows);
        }
        if let Some(permutations) = self.permutations {
            explainer = explainer.permutations(permutations);
        }
        explainer
    }

    /// Counted from 0, each once, in the order given.
    fn chosen_rows(&self, data: &Data) -> Result<Vec<usize>> {
        let (len, name) = (data.examples.len(), &data.origin.name);
        if self.rows.is_empty() {
            return Ok((0..len).collect());
        }
        let (mut rows, mut is_chosen) = (Vec::new(), vec![false; len]);
        for span in &self.rows {
            let last = *span.end();
            ensure!(last <= len, "{name}: --rows asks for row {last}, but the last is {len}");
            let unchosen = |&row: &usize| !std::mem::replace(&mut is_chosen[row], true);
            rows.extend((span.start() - 1..last).filter(unchosen));
        }
        Ok(rows)
    }

    fn read_background(
        &self,
        model: &Model,
        session: &Session,
    ) -> Result<Option<Examples<'static>>> {
        let Some(path) = &self.background else { return Ok(None) };
        // The labels and the rows' names belong to the other file.
        let mut options = self.file.resolved();
        (options.labels, options.id) = (None, None);
        let data = read(path, &options, model, session)?;
        // A bad row is found here, where its file and line are known.
        let scores = model.scores(&data.examples, &session.runtime("reading the background"));
        scores.map_err(|error| data.origin.locate(error))?;
        Ok(Some(data.examples))
    }
}

fn read(path: &Path, options: &ReadOptions, model: &Model, session: &Session) -> Result<Data> {
    let layout = model.layout();
    let request = Request::new(options, Some(model.kernel()), session).like(&layout);
    Ok(Request { task: Some(model.task()), ..request }.read(path)?)
}

/// Their identifiers, or else their numbers.
fn row_names(data: &Data, rows: &[usize]) -> Vec<String> {
    let name = |&row: &usize| match &data.ids {
        Some(ids) => ids.values[row].clone(),
        None => (row + 1).to_string(),
    };
    rows.iter().map(name).collect()
}
