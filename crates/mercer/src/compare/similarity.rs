//! The similarity of the pooled rows: its terms, its scales and its bandwidths.

use mercer_kernels::Job;
use mercer_kernels::examples::{Cells, Strings, Table};

use super::bandwidth;
use super::pool::Pool;
use crate::diagnose::shape::holds_vectors;
use crate::prepare::quoted;
use crate::{Column, Error, Examples, Input, Kernel, Labels, Preparation, Result, Scaling};

/// The settled kernel, and the rows as it sees them.
pub fn learn(
    pool: &Pool,
    scaling: Option<Scaling>,
    job: &Job<'_>,
) -> Result<(Kernel, Examples<'static>)> {
    let (mut kernel, mut rows) = (pool.kernel.clone(), pool.rows.clone());
    let mut usual_scaling = Scaling::None;
    if let Some(table) = pool.rows.as_table() {
        if kernel.omits_gamma() {
            usual_scaling = Scaling::Auto;
        }
        if kernel.input() == Input::Numbers {
            rows = with_gaps_flagged(table)?.into();
        }
        if kernel == Kernel::default() {
            kernel = for_every_column(table)?.with_likely_axes(&rows);
        }
    }
    let is_as_given = matches!(kernel.input(), Input::Strings | Input::Series);
    if is_as_given && matches!(scaling, Some(Scaling::Standard | Scaling::Range)) {
        let problem = format!("the kernel {kernel} takes its input as it is, so it has no scale");
        return Err(Error::Data(problem));
    }
    let (scaling, runtime) = (scaling.unwrap_or(usual_scaling), job.nested());
    let labels = Labels::none(rows.len());
    let preparation = Preparation::fit_with(&rows, &labels, &kernel, scaling, &runtime)?;
    let (kernel, rows) = (preparation.kernel(), preparation.apply_with(&rows, &runtime)?);
    kernel.check(&rows)?;
    Ok((bandwidth::settled(kernel, &rows, job)?, rows))
}

fn has_gaps(values: &[f64]) -> bool {
    values.iter().any(|value| value.is_nan())
}

/// A missing number takes the mean, which would hide that one sample has more gaps. So they become
/// categories as well.
fn with_gaps_flagged(table: &Table) -> Result<Table> {
    let (mut names, mut columns) = (table.names().to_vec(), table.columns().to_vec());
    for (name, column) in table.names().iter().zip(table.columns()) {
        if let Cells::Numbers(values) = column.cells()
            && has_gaps(values)
        {
            let flags = values.iter().map(|value| if value.is_nan() { "gap" } else { "value" });
            names.push(format!("{name}\0gaps"));
            columns.push(Column::strings(flags)?.categorical());
        }
    }
    Table::new(names, columns)
}

/// `rbf` for the numbers and categories, plus a term for each column of text or series.
fn for_every_column(table: &Table) -> Result<Kernel> {
    let (mut terms, mut has_features) = (Vec::new(), false);
    for (name, column) in table.names().iter().zip(table.columns()) {
        let term = match column.cells() {
            Cells::Strings(strings) if !column.is_categorical() => for_text(strings),
            Cells::Series(_) if !holds_vectors(column) => "dtw".into(),
            Cells::Numbers(values) if values.iter().all(|&value| value == values[0]) => continue,
            _ => {
                has_features = true;
                continue;
            }
        };
        let is_alone = table.columns().len() == 1;
        terms.push(if is_alone { term } else { format!("{term}[{}]", quoted(name)) });
    }
    if has_features || terms.is_empty() {
        terms.insert(0, "rbf".into());
    }
    Ok(terms.join(" + ").parse()?)
}

fn for_text(strings: &Strings) -> String {
    if strings.are_prose() {
        return "words".into();
    }
    // Short strings would share no long runs.
    let run = (strings.mean_length() as usize / 3).clamp(1, 3);
    format!("normalize(spectrum(k={run}))")
}
