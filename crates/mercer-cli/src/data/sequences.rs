//! Files that hold one string or series for each row, and are no tables: FASTA, and rows of any length.

use anyhow::{Result, ensure};
use mercer::{ColumnKind, Examples, Input as Compared, Task};
use mercer_io::{Delimited, Table, fasta};

use super::layout::Schema;
use super::{Data, Ids, Origin, Request, Target, class_number};

pub fn fasta(table: &Table, request: &Request<'_>) -> Result<Data> {
    let (origin, options) = (Origin::of_table(table), request.options);
    let has_flags =
        options.label.is_some() || !options.ignore.is_empty() || request.weight_column.is_some();
    ensure!(
        !has_flags,
        "{}: FASTA has no columns to choose; give --labels FILE or --weights FILE",
        origin.name
    );
    let headers = table.strings(fasta::HEADER)?;
    let headers: Vec<&str> = headers.iter().collect();
    let classes = request.training.map_or(&[][..], |training| &training.classes);
    // In new rows, a word that is never a class is a description.
    let suits = |target: &Target| match request.training {
        Some(_) if classes.is_empty() => target.names.is_empty(),
        Some(_) => classes.iter().any(|class| target.values.contains(&target.value_of(class))),
        None => request.needs_label || target.names.len() < headers.len(),
    };
    let found = fasta::labels(&headers).filter(|_| request.may_infer_label());
    let found =
        found.map(|(words, rule)| (Target::of_words(&words), rule)).filter(|found| suits(&found.0));
    if let Some((_, rule)) = &found {
        request.session.note(format_args!("{}: the label is {rule}", origin.name));
    }
    ensure!(
        found.is_some() || !request.needs_label || !request.may_infer_label(),
        "{}: the headers have no labels; give --labels FILE, or put label=NAME in each",
        origin.name,
    );
    let examples = Examples::strings(table.strings(fasta::SEQUENCE)?.iter())?;
    let name = |header: &&str| {
        if options.id.is_some() { fasta::identifier(header) } else { header }.to_owned()
    };
    let ids = Some(Ids { name: "id".into(), values: headers.iter().map(name).collect() });
    let schema = Schema { sequences: Some(ColumnKind::Strings), ..Schema::default() };
    let data = Data::new(examples, request.layout(1, schema), origin);
    Ok(Data { target: found.map(|found| found.0), ids, ..data })
}

/// Whether each line is a series, perhaps after a label, rather than a row of named columns.
pub fn are_series(text: &Delimited, request: &Request<'_>) -> bool {
    let options = request.options;
    request.compares() == Some(Compared::Series)
        && !text.has_header()
        && request.training.is_none_or(|training| training.columns.is_empty())
        && options.label.as_deref().is_none_or(|label| ["0", "column0"].contains(&label))
        && options.id.is_none()
        && options.ignore.is_empty()
        && request.weight_column.is_none()
}

pub fn series(text: &Delimited, request: &Request<'_>) -> Result<Data> {
    let is_labelled = request.options.label.is_some() || starts_with_labels(text, request);
    let table = text.series(is_labelled)?;
    request.show_notes(&table);
    let origin = Origin::of_table(&table);
    if request.options.label.is_none() && request.may_infer_label() {
        let shape = match is_labelled {
            true => "a label and a series; if there is no label, give --no-label",
            false => "a series with no label; if it starts with one, give --label 0",
        };
        request.session.note(format_args!("{}: each line is {shape}", origin.name));
    }
    let is_text = !request.options.categorical.is_empty();
    let target = is_labelled.then(|| Target::of_column(&table, 0, is_text, request)).transpose()?;
    let examples = Examples::series(table.series(usize::from(is_labelled))?)?;
    Ok(Data { target, ..Data::new(examples, request.layout(1, Schema::default()), origin) })
}

/// Series differ in length, so only the first values themselves can show that they are labels.
fn starts_with_labels(text: &Delimited, request: &Request<'_>) -> bool {
    if !request.may_infer_label() || request.needs_label {
        return request.may_infer_label();
    }
    let fields = text.first_fields();
    let numbers: Vec<f64> =
        fields.iter().filter_map(|field| field.replace(',', ".").parse().ok()).collect();
    let classes = request.training.map_or(&[][..], |training| &training.classes);
    let is_class = |&&number: &&f64| classes.iter().any(|class| class_number(class) == number);
    match request.task {
        _ if numbers.len() < fields.len() => true,
        Some(Task::Regression) => true,
        _ if classes.is_empty() => numbers.iter().all(|number| number.fract() == 0.0),
        _ => 2 * numbers.iter().filter(is_class).count() > numbers.len(),
    }
}
