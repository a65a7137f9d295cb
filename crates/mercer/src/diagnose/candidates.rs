//! Similarities that suit some rows, for a user who has named none.

use crate::prepare::quoted;
use crate::{
    ColumnKind, Examples, Kernel, Labels, Preparation, Result, Runtime, Scaling, Treatment,
};

const SAMPLE: usize = 2000;
/// Rows of numbers may be series if they are at least this long.
pub const SHORTEST_SERIES: usize = 20;
/// They are taken to be if neighbouring values are this correlated.
const SERIES_CORRELATION: f64 = 0.8;

fn spread_over(examples: &Examples<'_>) -> Vec<usize> {
    let count = examples.len().min(SAMPLE);
    (0..count).map(|at| at * examples.len() / count).collect()
}

/// A handful of kernels that suit the columns of these rows, once they are prepared with this
/// scaling. For a matrix of similarities or distances, the caller must say which it is.
pub fn candidates(
    examples: &Examples<'_>,
    scaling: Scaling,
    runtime: &Runtime,
) -> Result<Vec<Kernel>> {
    let sample = examples.select(&spread_over(examples))?;
    let columns = sample.as_table().map_or(&[][..], |table| table.columns());
    let texts: Vec<String> = match columns {
        [only] if only.kind() == ColumnKind::Strings && sample.column_names().is_empty() => {
            for_strings(&sample)
        }
        [only] if only.kind() == ColumnKind::Series => {
            ["dtw", "dtw(window=0.1)", "dtw(window=0.03)", "dtw(window=0)"]
                .map(String::from)
                .to_vec()
        }
        _ if columns.iter().any(|column| column.kind() == ColumnKind::Series) => {
            for_table_with_series(&sample)
        }
        _ => for_numbers(&sample, scaling, runtime).or_else(|error| match sample.as_strings() {
            Ok(_) if columns.len() == 1 => Ok(for_strings(&sample)),
            _ => Err(error),
        })?,
    };
    texts.iter().map(|text| Ok(text.parse()?)).collect()
}

fn for_strings(sample: &Examples<'_>) -> Vec<String> {
    let mut all = [
        "edit",
        "normalize(spectrum(k=2))",
        "normalize(spectrum(k=3))",
        "normalize(spectrum(k=5))",
    ]
    .map(String::from)
    .to_vec();
    let text = sample.as_strings().map_or("", |strings| strings.values());
    let is_dna =
        text.bytes().filter(|letter| b"ACGTUacgtu".contains(letter)).count() * 10 > text.len() * 9;
    let alignment = if is_dna {
        "smith_waterman(match=2, mismatch=-3, open=5, extend=2)"
    } else {
        "smith_waterman"
    };
    if alignment.parse::<Kernel>().is_ok_and(|kernel| kernel.check(sample).is_ok()) {
        all.push(format!("normalize({alignment})"));
    }
    all
}

/// The first column of series, the columns of numbers, and both.
fn for_table_with_series(sample: &Examples<'_>) -> Vec<String> {
    let columns = sample.as_table().map_or(&[][..], |table| table.columns());
    let named = |kind| {
        let all = sample.column_names().iter().zip(columns);
        all.filter(move |(_, column)| column.kind() == kind).map(|(name, _)| quoted(name))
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
    if let Some((_, (name, _))) = summary.iter().copied().enumerate().find(is_text) {
        let of_text = format!("normalize(spectrum(k=3))[{}]", quoted(name));
        all.extend([format!("rbf[{used}] + {of_text}"), of_text]);
    }
    Ok(all)
}

/// Whether the rows are numbers that change smoothly from each column to the next.
fn looks_like_series(sample: &Examples<'_>) -> bool {
    let (width, rows) = (sample.width(), sample.vectors());
    let Some(rows) = rows.ok().filter(|rows| rows.width() == width && width >= SHORTEST_SERIES)
    else {
        return false;
    };
    // Runs of zeros are smooth too.
    if rows.values_per_row() < 0.9 * width as f64 {
        return false;
    }
    let (mut steps, mut deviations) = (0.0, 0.0);
    for row in (0..rows.len()).map(|row| rows.row(row)) {
        let values: Vec<f64> = (0..width as u32).map(|column| row.get(column)).collect();
        let mean = values.iter().sum::<f64>() / width as f64;
        steps += values.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum::<f64>();
        deviations += values.iter().map(|value| (value - mean).powi(2)).sum::<f64>();
    }
    1.0 - steps / (2.0 * deviations) > SERIES_CORRELATION
}
