//! Which columns are warped, and which are compared as text.

use super::warps::as_table;
use crate::prepare::scale::Scaler;
use crate::prepare::step::Step;
use crate::prepare::table::TablePlan;
use crate::prepare::{Treatment, quoted};
use crate::{Error, Examples, Kernel, Result, Scaling};

/// The most columns to learn warps for.
const MOST_COLUMNS: usize = 4096;

/// Some columns of free text, alone in a table, and the expression that compares them.
pub struct Text {
    pub columns: Examples<'static>,
    pub term: String,
}

/// The rows as a table. Plain rows' columns are named by their places.
pub fn named<'a>(examples: &Examples<'a>) -> Result<Examples<'a>> {
    match examples.width() {
        width if width > MOST_COLUMNS => Err(Error::Data(format!(
            "warps are learned for at most {MOST_COLUMNS} columns, and there are {width}"
        ))),
        width if examples.column_names().is_empty() => {
            // Sparse rows are filled in.
            mercer_kernels::check_room(examples.len(), width)?;
            as_table(examples, width)
        }
        _ => Ok(examples.clone()),
    }
}

/// For a table. The columns that the `kernel` reads as strings or series are kept as they are.
pub fn plan(table: &Examples<'_>, weights: &[f64], kernel: &Kernel) -> Result<TablePlan> {
    let (kernel, readers) = kernel.resolved(table.column_names(), table.width())?;
    if readers.iter().any(|reader| reader.named && !reader.strings && !reader.series) {
        return Err(Error::Data(format!(
            "learned scaling warps all the numbers together, so the kernel cannot list them, as {kernel} does"
        )));
    }
    let columns = table.as_table().expect("rows with names are a table");
    TablePlan::fit(columns, &kernel, &readers, weights, Scaler::new(Scaling::Learned, &kernel))
}

/// The plan that keeps each column of free text, and those columns.
pub fn plan_with_texts(table: &Examples<'_>, weights: &[f64]) -> Result<(TablePlan, Vec<Text>)> {
    let (plain, mut texts) = (plan(table, weights, &Kernel::default())?, Vec::new());
    let columns = table.as_table().into_iter().flat_map(|table| table.columns());
    let mut prose = Vec::new();
    for ((name, treatment), column) in plain.summary().into_iter().zip(columns) {
        if treatment == Treatment::Text {
            let columns = Examples::table([(name, column.clone())])?;
            let is_prose = columns.as_strings()?.are_prose();
            let base = if is_prose { "words" } else { "normalize(spectrum(k=3))" };
            texts.push(Text { columns, term: format!("{base}[{}]", quoted(name)) });
            prose.extend(is_prose.then(|| (name, column.clone())));
        }
    }
    // What a word means in a title, it may well mean in the body.
    if prose.len() > 1 {
        let names = Vec::from_iter(prose.iter().map(|(name, _)| quoted(name))).join(", ");
        texts.push(Text { columns: Examples::table(prose)?, term: format!("words[{names}]") });
    }
    if texts.is_empty() {
        return Ok((plain, texts));
    }
    let terms: String = texts.iter().map(|text| format!(" + {}", text.term)).collect();
    Ok((plan(table, weights, &format!("laplacian{terms}").parse()?)?, texts))
}

/// Whether a table with names has a number or a category to learn from, beside any texts.
pub fn has_fields(table: &Examples<'_>) -> bool {
    let planned = plan_with_texts(table, &vec![1.0; table.len()]);
    planned.is_ok_and(|(plan, _)| plan.used().any(|(_, step)| !matches!(step, Step::Kept(_))))
}
