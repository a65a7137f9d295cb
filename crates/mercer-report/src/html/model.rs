//! The page of `mercer inspect --html`.

use mercer::internal::{SortByRank, affine};
use mercer::{Model, Result, Runtime};

use super::boundary::{Dot, draw, plane};
use super::chart::{Axis, Chart};
use super::{colour, figure, page, preformatted, table};
use crate::number::percentage;
use crate::report::Report;
use crate::selection::column_weights;
use crate::text::headed;

const COLUMNS_DRAWN: usize = 20;
/// The characters in the heaviest column's bar.
const LONGEST_BAR: f64 = 20.0;
/// On the curve of the weight.
const MOST_POINTS: usize = 300;
/// A linear model keeps no rows, so it is drawn this far around the origin that its kernel sees.
const REACH: f64 = 3.0;

/// `summary` is what the terminal shows.
pub fn model_page(
    name: &str,
    model: &Model,
    summary: &Report,
    runtime: &Runtime,
) -> Result<String> {
    let figures = [columns(model), boundary(model, runtime)?, weights(model)];
    let figures: String = figures.into_iter().flatten().collect();
    let style = "grid-template-columns:repeat(auto-fill,minmax(min(100%,440px),1fr))";
    let body = format!(
        "<section><div class=\"figures\" style=\"{style}\">{figures}</div>{}</section>",
        preformatted(summary)
    );
    Ok(page(&format!("The model {name}"), &body))
}

/// Around the support vectors, in the units of the raw rows.
fn boundary(model: &Model, runtime: &Runtime) -> Result<Option<String>> {
    if model.is_multilabel() || model.width() != 2 || model.kernel().is_precomputed() {
        return Ok(None);
    }
    let scales = model.preparation().map_or(Some(vec![(0.0, 1.0); 2]), |plan| affine(plan, 2));
    let Some(&[(x_offset, x_spread), (y_offset, y_spread)]) = scales.as_deref() else {
        return Ok(None);
    };
    let points = match model.support_vectors() {
        Some(examples) => plane(examples),
        None => Some(vec![(-REACH, -REACH), (REACH, REACH)]),
    };
    let Some(points) = points else { return Ok(None) };
    let counts = model.support_counts().iter().enumerate();
    let mut classes = counts.flat_map(|(class, &count)| std::iter::repeat_n(class, count));
    let is_support = model.support_vectors().is_some();
    let dot = |(x, y): (f64, f64)| Dot {
        at: (x_offset + x_spread * x, y_offset + y_spread * y),
        class: classes.next(),
        is_support,
    };
    let names: Vec<&str> = model.input_columns().into_iter().map(|column| column.0).collect();
    draw(model, &points.into_iter().map(dot).collect::<Vec<_>>(), &names, runtime).map(Some)
}

fn columns(model: &Model) -> Option<String> {
    let weights = column_weights(model);
    let heaviest = weights.first()?.1;
    let row = |&(name, weight): &(&str, f64)| {
        let bar = "█".repeat((LONGEST_BAR * weight / heaviest).round() as usize);
        vec![name.to_owned(), percentage(weight), bar]
    };
    let rows = headed(&["column", "weight", ""], weights.iter().take(COLUMNS_DRAWN).map(row));
    let caption = "How much the similarity falls when a column takes another row's value.";
    Some(figure("The heaviest columns", &table(rows), &[], caption))
}

fn weights(model: &Model) -> Option<String> {
    let mut shares = model.landmark_weights();
    if shares.is_empty() {
        return None;
    }
    shares.sort_by_rank(|share| -share);
    let mut chart = Chart::new(
        Axis::over("support vectors, the heaviest first", [0.0, shares.len() as f64]),
        Axis::over("share of the weight", [0.0, 1.0]),
    );
    let totals =
        shares.iter().scan(0.0, |total, share| Some(std::mem::replace(total, *total + share)));
    let points = totals
        .enumerate()
        .step_by(shares.len().div_ceil(MOST_POINTS))
        .map(|(count, total)| (count as f64, total));
    chart.line(points.chain([(shares.len() as f64, 1.0)]), colour(0), false);
    Some(figure("Where the weight lies", &chart.svg(), &[], "By the sizes of the coefficients."))
}
