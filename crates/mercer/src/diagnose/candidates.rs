//! Similarities that suit some rows, for a user who has named none.

use mercer_kernels::examples::Cells;

use super::shape::{alignment_for, are_bits, holds_vectors, looks_like_series, spread_over};
use crate::prepare::quoted;
use crate::sorting::SortByRank;
use crate::{
    Column, ColumnKind, Examples, Kernel, Labels, Preparation, Result, Runtime, Scaling, Treatment,
};

/// The most columns of free text that are tried.
const MOST_TEXTS: usize = 4;

/// A handful of kernels that suit the columns of these rows, once they are prepared with this
/// scaling. For a matrix of similarities or distances, the caller must say which it is.
pub fn candidates(
    examples: &Examples<'_>,
    scaling: Scaling,
    runtime: &Runtime,
) -> Result<Vec<Kernel>> {
    let sample = examples.select(&spread_over(examples))?;
    let columns = sample.as_table().map_or(&[][..], |table| table.columns());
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

fn for_strings(sample: &Examples<'_>) -> Vec<String> {
    let is_prose = sample.as_strings().is_ok_and(|strings| strings.are_prose());
    let mut all = Vec::from_iter(is_prose.then(|| "words".to_owned()));
    all.push("edit".into());
    all.extend([2, 3, 5].map(|k| format!("normalize(spectrum(k={k}))")));
    all.extend(alignment_for(sample));
    all
}

/// For a table that has nothing else to learn from: each column of prose, and their sum.
fn for_texts_alone(sample: &Examples<'_>) -> Vec<String> {
    let columns = sample.as_table().map_or(&[][..], |table| table.columns());
    let prose = sample.column_names().iter().zip(columns).filter(|(_, column)| is_prose(column));
    let mut all =
        Vec::from_iter(prose.take(MOST_TEXTS).map(|(name, _)| format!("words[{}]", quoted(name))));
    if all.len() > 1 {
        all.push(all.join(" + "));
    }
    all
}

fn is_prose(column: &Column) -> bool {
    matches!(column.cells(), Cells::Strings(strings) if strings.are_prose())
}

/// The first column of series, the columns of numbers, and both.
fn for_table_with_series(sample: &Examples<'_>) -> Vec<String> {
    let columns = sample.as_table().map_or(&[][..], |table| table.columns());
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
    let rounded = |gamma: f64| format!("{gamma:.2e}");
    let mut all = vec!["linear".to_owned(), "poly(degree=2, coef0=1)".to_owned()];
    all.extend([0.25, 1.0, 4.0].map(|factor| format!("rbf(gamma={})", rounded(gamma * factor))));
    // A sum of absolute differences is about √features times their Euclidean length.
    let features = prepared.vectors()?.values_per_row().max(1.0);
    all.push(format!("laplacian(gamma={})", rounded((gamma / features).sqrt())));
    let unscaled = Preparation::fit(sample, &Labels::none(sample.len()), &rbf, Scaling::None)?;
    if are_bits(&unscaled.apply(sample)?) {
        all.push("tanimoto".into());
    }
    if looks_like_series(sample) {
        all.extend(["dtw", "dtw(window=0.05)"].map(String::from));
    }

    let is_text = |(place, entry): &(usize, (&str, Treatment))| {
        matches!(entry.1, Treatment::Text | Treatment::Identifier)
            && sample
                .as_table()
                .is_some_and(|table| table.columns()[*place].kind() == ColumnKind::Strings)
    };
    let summary = preparation.summary();
    let used = summary
        .iter()
        .filter(|entry| matches!(entry.1, Treatment::Numbers { .. } | Treatment::Categories(_)));
    let used = used.map(|entry| quoted(entry.0)).collect::<Vec<_>>().join(", ");
    let vectors = summary.iter().filter(|entry| matches!(entry.1, Treatment::Vectors { .. }));
    let mut apart = Vec::from_iter(vectors.map(|entry| format!("rbf[{}]", quoted(entry.0))));
    apart.extend((!apart.is_empty() && !used.is_empty()).then(|| format!("rbf[{used}]")));
    if apart.len() > 1 {
        all.push(apart.join(" + "));
    }
    // Free text is likelier to matter than an identifier.
    let mut strings = Vec::from_iter(summary.iter().copied().enumerate().filter(is_text));
    strings.sort_by_rank(|(_, entry)| entry.1 != Treatment::Text);
    let texts = strings.iter().filter(|(_, entry)| entry.1 == Treatment::Text).count();
    let term = |&(place, (name, _)): &(usize, (&str, Treatment))| {
        let is_prose = sample.as_table().is_some_and(|table| is_prose(&table.columns()[place]));
        let kernel = if is_prose { "words" } else { "normalize(spectrum(k=3))" };
        format!("{kernel}[{}]", quoted(name))
    };
    let terms = Vec::from_iter(strings.iter().take(texts.clamp(1, MOST_TEXTS)).map(term));
    if !terms.is_empty() {
        let numbers = if apart.is_empty() { format!("rbf[{used}]") } else { apart.join(" + ") };
        all.push(format!("{numbers} + {}", terms.join(" + ")));
        all.extend(terms);
    }
    Ok(all)
}
