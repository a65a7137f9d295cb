//! `mercer explain`

mod page;

use std::io;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use mercer::explain::{Explainer, Explanation};
use mercer::{Class, Examples, Model, Task};
use mercer_io::Shortest;
use mercer_report::{Highlight, Report};

use crate::data::{Data, FileOptions, ReadOptions, Request, warn_of_unseen};
use crate::matrix_format::Format;
use crate::model_file;
use crate::output::Output;
use crate::prediction::label_list;
use crate::session::Session;
use crate::spreadsheet::Sheet;
use page::{Page, sample};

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
        let inputs = [&self.model, &self.data].into_iter().chain(&self.background);
        let inputs = Vec::from_iter(inputs.chain(&self.file.labels).map(PathBuf::as_path));
        if let Some(path) = &self.output {
            let is_json =
                path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
            ensure!(
                matches!(Format::of_path(path), Format::Separated(_)) && !is_json,
                "{}: the values are written as .csv or .tsv; --json prints them as JSON",
                path.display()
            );
        }
        let create = |path| Output::beside_json(Some(path), &inputs, session);
        let output = self.output.as_deref().map(create).transpose()?;
        let page = self.html.as_deref().map(create).transpose()?;
        ensure!(
            page.is_none() || self.html != self.output,
            "--html and --output name the same file"
        );
        let model = model_file::read(&self.model, session)?;
        ensure!(
            page.is_none() || !model.is_multilabel(),
            "a multi-label model has no page; leave out --html, and give -o for all the values"
        );
        let data = read(&self.data, &self.file.resolved(), &model, session)?;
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
        let page_is_standard = page.as_ref().is_some_and(Output::is_standard);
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
            self.write_table(&explanation, (id, &names), &mut output, session)?;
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
        if page_is_standard { Ok(()) } else { session.finish(report) }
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

    /// A line for each row and output.
    fn write_table(
        &self,
        explanation: &Explanation,
        (id, names): (&str, &[String]),
        output: &mut Output,
        session: &Session,
    ) -> Result<()> {
        let format = self.output.as_deref().map(Format::of_path);
        let separator = if let Some(Format::Separated('\t')) = format { '\t' } else { ',' };
        let (columns, outputs) = (explanation.feature_names(), explanation.output_names());
        let errors = explanation.standard_errors();
        let unique = |name: &str| {
            let mut name = name.to_owned();
            while columns.contains(&name) {
                name.push('_');
            }
            name
        };
        let before = [id].into_iter().chain((outputs.len() > 1).then_some("output")).map(unique);
        let after = ["base_value", "score"].into_iter().chain(errors.map(|_| "standard_error"));
        let header = before.chain(columns.iter().cloned()).chain(after.map(unique));
        Sheet::write_header(output, separator, header)?;

        let write = |lines: Range<usize>, bytes: &mut Vec<u8>| -> io::Result<()> {
            let mut sheet = Sheet::new(bytes, separator);
            for line in lines {
                let (row, nth) = (line / outputs.len(), line % outputs.len());
                sheet.cell(&names[row])?;
                if outputs.len() > 1 {
                    sheet.cell(&outputs[nth])?;
                }
                let of_line = |all: &[f64]| {
                    let own = &all[row * columns.len() * outputs.len() + nth..];
                    Vec::from_iter(own.iter().step_by(outputs.len()).take(columns.len()).copied())
                };
                let mut numbers = of_line(explanation.values());
                numbers.extend([explanation.base_values()[nth], explanation.scores()[line]]);
                numbers.extend(errors.map(|all| of_line(all).into_iter().fold(0.0, f64::max)));
                numbers
                    .into_iter()
                    .try_for_each(|number| sheet.cell(&Shortest(number).to_string()))?;
                sheet.end_row()?;
            }
            sheet.finish()
        };
        output.write_rows((explanation.scores().len(), columns.len()), session, write)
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

/// For the first of the `chosen` rows, which have these names.
fn highlights(
    model: &Model,
    explanation: &Explanation,
    chosen: &Examples<'_>,
    names: &[String],
    session: &Session,
) -> Result<Vec<Highlight>> {
    let (classes, outputs) = (model.classes(), explanation.output_names());
    let shown = chosen.select(&Vec::from_iter(0..names.len()))?;
    let runtime = session.runtime("predicting");
    let highlight = |row: usize, (predicted, outputs): (String, _)| Highlight {
        row,
        heading: format!("row {}: predicted {predicted}", names[row]),
        outputs,
    };
    if model.is_multilabel() {
        let rows = model
            .predict_labels(&shown, &runtime)?
            .into_iter()
            .zip(explanation.scores().chunks(classes.len()));
        let of_row = |(row, (places, scores)): (usize, (Vec<u32>, _))| {
            highlight(row, of_labels(&places, scores, classes))
        };
        return Ok(rows.enumerate().map(of_row).collect());
    } else if model.task() != Task::Classification {
        let outputs = Vec::from_iter((0..outputs.len()).map(|output| (output, false)));
        let of_row = |(row, name)| Highlight {
            row,
            heading: format!("row {name}"),
            outputs: outputs.clone(),
        };
        return Ok(names.iter().enumerate().map(of_row).collect());
    }
    let has_pairs = classes.len() > 2 && !model.is_one_against_rest();
    let are_pairs = has_pairs && explanation.score() == mercer::explain::Score::Decision;
    let pairs = (0..classes.len()).flat_map(|a| (a + 1..classes.len()).map(move |b| [a, b]));
    let of_row = |(row, class): (usize, u32)| {
        let class = class as usize;
        let outputs = match outputs.len() {
            1 => vec![(0, class == 0)],
            _ if are_pairs => (0..)
                .zip(pairs.clone())
                .filter(|pair| pair.1.contains(&class))
                .map(|(output, pair)| (output, pair[0] == class))
                .collect(),
            _ => vec![(class, false)],
        };
        highlight(row, (classes[class].to_string(), outputs))
    };
    Ok(model.classify(&shown, &runtime)?.into_iter().enumerate().map(of_row).collect())
}

/// A row's predicted labels, and the outputs to explain: theirs, or else the one that came nearest.
fn of_labels(places: &[u32], scores: &[f64], classes: &[Class]) -> (String, Vec<(usize, bool)>) {
    if places.is_empty() {
        let nearest = (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        return ("no label".into(), Vec::from_iter(nearest.map(|output| (output, false))));
    }
    let outputs = places.iter().map(|&place| (place as usize, false)).collect();
    (label_list(places, |place| classes[place].to_string()), outputs)
}
