//! Files that hold one string or series for each row, and are no tables: FASTA, and rows of any length.

use mercer_io::{Delimited, Table, excerpt, fasta};

use super::error::{Problem, Result};
use super::origin::Origin;
use super::remark::Note;
use super::request::Request;
use super::target::{Target, class_number};
use super::{Data, Ids};
use crate::schema::{Format, Layout, Schema};
use crate::{Examples, Input as Compared, Task};

/// Shorter lines are not taken for series unless the kernel asks for that.
const FEWEST_STEPS: usize = 8;

pub fn fasta(table: &Table, request: &Request<'_>) -> Result<Data> {
    let (origin, options) = (Origin::of_table(table), request.options);
    let no_columns = || origin.fault(Problem::FastaColumns);
    if !options.ignore.is_empty() || options.weight_column.is_some() {
        return Err(no_columns());
    }
    let given = options.label.as_deref().map(str::parse).transpose().map_err(|_| no_columns())?;
    let label_field = given.or(request.schema().and_then(|schema| schema.label_field));
    let headers = table.strings(fasta::HEADER)?;
    let headers: Vec<&str> = headers.iter().collect();
    let classes = request.classes();
    // In new rows, a word that is never a class is a description.
    let suits = |target: &Target| match request.training {
        Some(_) if classes.is_empty() => target.names.is_empty(),
        Some(_) => classes.iter().any(|class| target.values.contains(&target.value_of(class))),
        None => request.needs_label || target.names.len() < headers.len(),
    };
    let found = match label_field {
        Some(field) if given.is_some() => Some((fields(&headers, field, &origin)?, None)),
        _ if !request.may_infer_label() => None,
        Some(field) => fields(&headers, field, &origin).ok().map(|words| (words, None)),
        None => fasta::labels(&headers).map(|(words, rule)| (words, Some(rule))),
    };
    let found = found
        .map(|(words, rule)| (Target::of_words(&words, &origin, request), rule))
        .filter(|found| given.is_some() || suits(&found.0));
    match &found {
        Some((_, Some(rule))) => {
            request.host.remark(origin.file().note(Note::LabelInHeaders(rule)))
        }
        None if request.needs_label && request.may_infer_label() => {
            return Err(origin.fault(Problem::UnlabelledHeaders));
        }
        _ => {}
    }
    let examples = Examples::strings(table.strings(fasta::SEQUENCE)?.iter())?;
    let name = |header: &&str| {
        if options.id.is_some() { fasta::identifier(header) } else { header }.to_owned()
    };
    let ids = Some(Ids { name: "id".into(), values: headers.iter().map(name).collect() });
    let schema = Schema { label_field, ..request.new_schema(Format::Fasta) };
    let data = Data::new(examples, Layout::new(schema, 1), origin);
    Ok(Data { target: found.map(|found| found.0), ids, ..data })
}

/// That field of each header.
fn fields<'h>(headers: &[&'h str], field: isize, origin: &Origin) -> Result<Vec<&'h str>> {
    let of_header = |(row, &header): (usize, &&'h str)| {
        let absent =
            || origin.place(row).fault(Problem::NoField { header: excerpt(header), field });
        fasta::field(header, field).ok_or_else(absent)
    };
    headers.iter().enumerate().map(of_header).collect()
}

/// Whether each line is a series, perhaps after a label, rather than a row of named columns.
pub fn are_series(text: &Delimited, request: &Request<'_>) -> bool {
    let options = request.options;
    let is_asked = request.compares() == Some(Compared::Series);
    (is_asked || request.may_be_series)
        && !text.has_header()
        && request.training.is_none_or(|training| training.columns.is_empty())
        && options.label.as_deref().is_none_or(|label| ["0", "column0"].contains(&label))
        && options.id.is_none()
        && options.ignore.is_empty()
        && options.weight_column.is_none()
        && (is_asked || are_ragged(text))
}

/// Whether the lines are long runs of numbers, and no length is that of most. In a table with a few
/// broken lines, one is.
fn are_ragged(text: &Delimited) -> bool {
    let Ok(table) = text.series(true) else { return false };
    let Ok(all) = table.series(1) else { return false };
    let mut lengths: Vec<usize> = all.iter().map(|series| series.len()).collect();
    lengths.sort_unstable();
    lengths.get(lengths.len() / 2).is_some_and(|&median| median >= FEWEST_STEPS)
        && lengths.chunk_by(|a, b| a == b).all(|same| 2 * same.len() < lengths.len())
}

pub fn series(text: &Delimited, request: &Request<'_>) -> Result<Data> {
    let is_labelled = request.options.label.is_some() || starts_with_labels(text, request);
    let table = text.series(is_labelled)?;
    request.pass_on_remarks(&table);
    let origin = Origin::of_table(&table);
    if request.options.label.is_none() && request.may_infer_label() {
        let shape = if is_labelled { Note::LabelledSeries } else { Note::BareSeries };
        request.host.remark(origin.file().note(shape));
    }
    let is_text = !request.options.categorical.is_empty();
    let target = is_labelled.then(|| Target::of_column(&table, 0, is_text, request)).transpose()?;
    let examples = Examples::series(table.series(usize::from(is_labelled))?)?;
    let schema = Schema {
        delimiter: Some(text.delimiter().name().into()),
        decimal: table.decimal(),
        ..request.new_schema(Format::Delimited)
    };
    Ok(Data { target, ..Data::new(examples, Layout::new(schema, 1), origin) })
}

/// Series differ in length, so only the first values themselves can show that they are labels.
fn starts_with_labels(text: &Delimited, request: &Request<'_>) -> bool {
    if !request.may_infer_label() || request.needs_label {
        return request.may_infer_label();
    }
    let fields = text.first_fields();
    let numbers: Vec<f64> =
        fields.iter().filter_map(|field| field.replace(',', ".").parse().ok()).collect();
    let classes = request.classes();
    let is_class = |&&number: &&f64| classes.iter().any(|class| class_number(class) == number);
    match request.task {
        _ if numbers.len() < fields.len() => true,
        Some(Task::Regression) => true,
        _ if classes.is_empty() => numbers.iter().all(|number| number.fract() == 0.0),
        _ => 2 * numbers.iter().filter(is_class).count() > numbers.len(),
    }
}
