//! Similarities that suit some rows, for a user who has named none.

use mercer_kernels::examples::Cells;

use super::shape::{alignment_for, are_bits, holds_vectors, looks_like_series, spread_over};
use crate::learn::rounded;
use crate::prepare::quoted;
use crate::{
    Column, ColumnKind, Examples, Kernel, Labels, Preparation, Result, Runtime, Scaling, Treatment,
};

/// The most columns of free text that are tried one by one.
const MOST_TEXTS: usize = 4;

/// A handful of kernels that suit the columns of these rows, once they are prepared with this
/// scaling. For a matrix of similarities or distances, the caller must say which it is.
pub fn candidates(
    examples: &Examples<'_>,
    scaling: Scaling,
    runtime: &Runtime,
) -> Result<Vec<Kernel>> {
    let sample = examples.select(&spread_over(examples))?;
    let columns = columns_of(&sample);
    let is_series = |column: &Column| {
        column.kind() == ColumnKind::Series
            && (sample.column_names().is_empty() || !holds_vectors(column))
    };
    let texts: Vec<String> = match columns {
        [only] if only.kind() == ColumnKind::Strings && sample.column_names().is_empty() => {
            for_strings(&sample)
        }
        [only] if is_series(only) => {
            ["dtw", "dtw(window=0.1)", "dtw(window=0.03)", "dtw(window=0)"]
                .map(String::from)
                .to_vec()
        }
        _ if columns.iter().any(is_series) => for_table_with_series(&sample),
        _ => for_numbers(&sample, scaling, runtime).or_else(|error| match sample.as_strings() {
            Ok(_) if columns.len() == 1 => Ok(for_strings(&sample)),
            _ => Some(for_texts_alone(&sample)).filter(|all| !all.is_empty()).ok_or(error),
        })?,
    };
    texts.iter().map(|text| Ok(text.parse::<Kernel>()?.with_likely_axes(&sample))).collect()
}

/// None unless they are a table.
fn columns_of<'e>(examples: &'e Examples<'_>) -> &'e [Column] {
    examples.as_table().map_or(&[], |table| table.columns())
}

fn for_strings(sample: &Examples<'_>) -> Vec<String> {
    let is_prose = sample.as_strings().is_ok_and(|strings| strings.are_prose());
    let mut all = Vec::from_iter(is_prose.then(|| "words".to_owned()));
    all.push("edit".into());
    all.extend([2, 3, 5].map(|k| format!("normalize(spectrum(k={k}))")));
    all.extend(alignment_for(sample));
    all
}

/// For a table that has nothing else to learn from: its prose, column by column and summed.
fn for_texts_alone(sample: &Examples<'_>) -> Vec<String> {
    let columns = columns_of(sample);
    let named = sample.column_names().iter().map(String::as_str).zip(columns);
    let mut all = text_terms(&Vec::from_iter(named.filter(|(_, column)| is_prose(column))));
    if all.len() > 1 {
        all.push(all.join(" + "));
    }
    all
}

/// A kernel for each of the first few columns of strings, and one for all the later prose.
fn text_terms(columns: &[(&str, &Column)]) -> Vec<String> {
    let (first, later) = columns.split_at(columns.len().min(MOST_TEXTS));
    let term = |&(name, column): &(&str, &Column)| {
        let kernel = if is_prose(column) { "words" } else { "normalize(spectrum(k=3))" };
        format!("{kernel}[{}]", quoted(name))
    };
    let mut terms = Vec::from_iter(first.iter().map(term));
    let prose = later.iter().filter(|(_, column)| is_prose(column));
    let names = Vec::from_iter(prose.map(|(name, _)| quoted(name)));
    if !names.is_empty() {
        terms.push(format!("words[{}]", names.join(", ")));
    }
    terms
}

fn is_prose(column: &Column) -> bool {
    matches!(column.cells(), Cells::Strings(strings) if strings.are_prose())
}

/// The first column of series, the columns of numbers, and both.
fn for_table_with_series(sample: &Examples<'_>) -> Vec<String> {
    let columns = columns_of(sample);
    let named = |kind| {
        let all = sample.column_names().iter().zip(columns);
        all.filter(move |(_, column)| column.kind() == kind && !holds_vectors(column))
            .map(|(name, _)| quoted(name))
    };
    let series = named(ColumnKind::Series).next().unwrap_or_default();
    let mut all = vec![format!("dtw[{series}]"), format!("dtw(window=0.1)[{series}]")];
    let numbers = named(ColumnKind::Numbers).collect::<Vec<_>>().join(", ");
    if !numbers.is_empty() {
        all.extend([format!("rbf[{numbers}]"), format!("rbf[{numbers}] + dtw[{series}]")]);
    }
    all
}

fn for_numbers(sample: &Examples<'_>, scaling: Scaling, runtime: &Runtime) -> Result<Vec<String>> {
    if scaling == Scaling::Learned {
        return Ok(["laplacian", "rbf", "linear"].map(String::from).to_vec());
    }
    let rbf = Kernel::default();
    let preparation = Preparation::fit(sample, &Labels::none(sample.len()), &rbf, scaling)?;
    let prepared = preparation.apply(sample)?;
    let gamma = rbf.omitted_gammas(&rbf.settled(&prepared, None, runtime)?)[0];
    let mut all = vec!["linear".to_owned(), "poly(degree=2, coef0=1)".to_owned()];
    all.extend([0.25, 1.0, 4.0].map(|factor| format!("rbf(gamma={:e})", rounded(gamma * factor))));
    // A sum of absolute differences is about √features times their Euclidean length.
    let features = prepared.vectors()?.values_per_row().max(1.0);
    all.push(format!("laplacian(gamma={:e})", rounded((gamma / features).sqrt())));
    let unscaled = Preparation::fit(sample, &Labels::none(sample.len()), &rbf, Scaling::None)?;
    if are_bits(&unscaled.apply(sample)?) {
        all.push("tanimoto".into());
    }
    if looks_like_series(sample) {
        all.extend(["dtw", "dtw(window=0.05)"].map(String::from));
    }
    all.extend(for_parts_of_table(sample, &preparation));
    Ok(all)
}

/// Sums with a term for each vector, each text and all the other columns; and each text alone.
fn for_parts_of_table(sample: &Examples<'_>, preparation: &Preparation) -> Vec<String> {
    let columns = columns_of(sample);
    let (mut fields, mut terms) = (Vec::new(), Vec::new());
    let (mut texts, mut identifiers) = (Vec::new(), Vec::new());
    for ((name, treatment), column) in preparation.summary().into_iter().zip(columns) {
        let has_strings = column.kind() == ColumnKind::Strings;
        match treatment {
            Treatment::Numbers { .. } | Treatment::Categories(_) => fields.push(quoted(name)),
            Treatment::Vectors { .. } => terms.push(format!("rbf[{}]", quoted(name))),
            Treatment::Text if has_strings => texts.push((name, column)),
            Treatment::Identifier if has_strings => identifiers.push((name, column)),
            _ => {}
        }
    }
    if !fields.is_empty() {
        terms.push(format!("rbf[{}]", fields.join(", ")));
    }
    let mut all = Vec::from_iter((terms.len() > 1).then(|| terms.join(" + ")));
    // Free text is likelier to matter than an identifier.
    if texts.is_empty() {
        texts.extend(identifiers.first().copied());
    }
    let of_texts = text_terms(&texts);
    if !of_texts.is_empty() {
        terms.extend_from_slice(&of_texts);
        all.push(terms.join(" + "));
        all.extend(of_texts);
    }
    all
}
