//! The page of a kernel PCA: the rows on its first components, coloured by label.

use mercer::FeatureMap;
use mercer::internal::SortByRank;
use mercer::internal::data::Data;

use super::chart::{Axis, Chart};
use super::colouring::{Group, groups};
use super::{Text, figure, page, preformatted, scattered_rank, table};
use crate::number::{Significant, percentage};
use crate::report::Report;
use crate::text::headed;

/// The leading components that the page draws.
pub const DRAWN_COMPONENTS: usize = 3;
/// Those that its table lists.
const LISTED_COMPONENTS: usize = 10;
/// More dots would hide one another, and be slow on a phone.
const MOST_DOTS: usize = 4000;
/// A sample has so many of each group's rows, however rare it is.
const LEAST_OF_GROUP: usize = 20;

/// `coordinates` has each row's first [`DRAWN_COMPONENTS`] features, or all if the map has fewer. The
/// `summary` follows the figures.
pub fn embedding_page(
    map: &FeatureMap,
    data: &Data,
    coordinates: &[f64],
    summary: &Report,
) -> String {
    let len = data.examples.len();
    let groups = groups(data.target.as_ref(), len);
    let plot = Plot {
        data,
        coordinates,
        width: map.columns().min(DRAWN_COMPONENTS),
        shares: map.components().and_then(|components| components.shares()),
        dots: sample(&groups, len),
        groups: &groups,
    };
    let mut body = String::new();
    for warning in map.warnings() {
        body += &format!("<section><b>Warning:</b> {}.</section>\n", Text(warning));
    }
    let figures: String = (1..plot.width.max(2)).map(|upward| plot.figure(upward)).collect();
    let style = format!(
        "grid-template-columns:repeat(auto-fit,minmax(min(100%,420px),1fr));max-width:{}px",
        760 * (plot.width.max(2) - 1)
    );
    body +=
        &format!("<section><div class=\"figures\" style=\"{style}\">{figures}</div></section>\n");
    body += &format!(
        "<section><h2>{}</h2>{}<details><summary>The fit</summary>{}</details></section>",
        Text(map.kernel()),
        eigenvalue_table(map),
        preformatted(summary)
    );
    page(&format!("Principal components of {}", data.origin.name), &body)
}

fn eigenvalue_table(map: &FeatureMap) -> String {
    let Some(components) = map.components() else { return String::new() };
    let shares = components.shares();
    let mut headings = vec!["No.", "Eigenvalue"];
    if shares.is_some() {
        headings.push("Variance");
    }
    let row = |(at, &value): (usize, &f64)| {
        let mut cells = vec![(at + 1).to_string(), Significant(value, 4).to_string()];
        cells.extend(shares.as_ref().map(|shares| percentage(shares[at])));
        cells
    };
    let rows = components.eigenvalues().iter().take(LISTED_COMPONENTS).enumerate().map(row);
    table(headed(&headings, rows))
}

/// The rows to draw, each with its group, in an order that puts no group on top.
fn sample(groups: &[Group], len: usize) -> Vec<(usize, &Group)> {
    let mut dots = Vec::new();
    for group in groups {
        let mut rows = group.rows.clone();
        rows.sort_by_rank(|&row| scattered_rank(row));
        rows.truncate((rows.len() * MOST_DOTS / len).max(LEAST_OF_GROUP));
        dots.extend(rows.into_iter().map(|row| (row, group)));
    }
    dots.sort_by_rank(|dot| scattered_rank(dot.0));
    dots
}

struct Plot<'p> {
    data: &'p Data,
    coordinates: &'p [f64],
    width: usize,
    shares: Option<Vec<f64>>,
    groups: &'p [Group],
    dots: Vec<(usize, &'p Group)>,
}

impl Plot<'_> {
    /// A row's number stands in for a component that the map lacks.
    fn value(&self, row: usize, component: usize) -> f64 {
        match component < self.width {
            true => self.coordinates[row * self.width + component],
            false => (row + 1) as f64,
        }
    }

    fn axis(&self, component: usize) -> Axis {
        let number = component + 1;
        let name = match &self.shares {
            _ if component >= self.width => "row".into(),
            Some(shares) => {
                format!("component {number} ({} of variance)", percentage(shares[component]))
            }
            None => format!("component {number}"),
        };
        Axis::over(&name, self.dots.iter().map(|dot| self.value(dot.0, component))).padded()
    }

    /// The first component runs across.
    fn figure(&self, upward: usize) -> String {
        let mut chart = Chart::new(self.axis(0), self.axis(upward));
        let radius = (60.0 / (self.dots.len() as f64).sqrt()).clamp(1.2, 3.0);
        chart.add("<g fill-opacity=\"0.8\">");
        for &(row, group) in &self.dots {
            let (x, y) = chart.place((self.value(row, 0), self.value(row, upward)));
            chart.add(&format!(
                "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius:.1}\" fill=\"{}\"><title>{}</title></circle>",
                group.colour,
                Text(self.name_of(row))
            ));
        }
        chart.add("</g>");
        let entry =
            |group: &Group| (group.colour, format!("{} ({})", group.name, group.rows.len()));
        let labelled = self.groups.iter().filter(|_| self.data.target.is_some());
        let heading = match upward < self.width {
            true => format!("Components 1 and {}", upward + 1),
            false => "Component 1".into(),
        };
        figure(&heading, &chart.svg(), &Vec::from_iter(labelled.map(entry)), &self.caption())
    }

    fn name_of(&self, row: usize) -> String {
        let name = match &self.data.ids {
            Some(ids) => ids.values[row].clone(),
            None => format!("row {}", row + 1),
        };
        match self.data.target.as_ref().filter(|labels| !labels.values[row].is_nan()) {
            Some(labels) => format!("{name}: {}", labels.class(labels.values[row])),
            None => name,
        }
    }

    fn caption(&self) -> String {
        let (drawn, len) = (self.dots.len(), self.data.examples.len());
        let dots = match drawn < len {
            true => format!("The dots are a sample of {drawn} of the {len} rows."),
            false => "Each dot is a row.".into(),
        };
        let colours = match (&self.data.target, self.data.layout.schema.label()) {
            (None, _) => "To colour them, give --label COLUMN or --labels FILE.".into(),
            (_, Some(name)) => format!("Colours show {name}."),
            (_, None) => "Colours show the label.".into(),
        };
        format!("{dots} {colours} Rows that the similarity finds alike lie close together.")
    }
}
