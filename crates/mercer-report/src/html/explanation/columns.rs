//! Which columns matter, and how the important ones act.

use mercer::explain::{Cell, Explanation, Score};
use mercer::internal::overview::{Bin, Effect, Level, Overview, Shape};

use super::bars::{self, Bar, Row, sign_colours};
use super::words::{Scale, cell, count, short};
use super::{ExplanationPage, directions, figures, paragraph, section};
use crate::html::chart::{Axis, Chart};
use crate::html::{COLOURS, colour, figure};

const MOST_COLUMNS: usize = 15;
const DAY: f64 = 86_400.0;
const YEAR: f64 = 365.2425 * DAY;

/// Nothing, if there is only one column or one row.
pub fn importances(page: &ExplanationPage<'_>, overview: &Overview) -> String {
    let (explanation, all) = (page.subject.explanation, &overview.importances);
    if all.len() < 2 || explanation.rows() < 2 {
        return String::new();
    }
    let (shown, others) = bars::split(all, MOST_COLUMNS);
    let scale = Scale::of([shown[0].1]);
    let row = |&(column, value): &(usize, f64)| Row {
        name: short(&page.columns[column]),
        detail: String::new(),
        bars: vec![Bar { value, label: scale.plain(value), colour: colour(2) }],
    };
    let rows = Vec::from_iter(shown.iter().map(row));
    let over = count(explanation.rows(), "row");
    let mut caption = match explanation.output_names().len() {
        1 => format!("A bar is the mean size of a column's Shapley values, over {over}."),
        targets if explanation.score() == Score::Estimate => format!(
            "A bar is a column's mean share of each of the {targets} targets' Shapley values, over {over}."
        ),
        outputs => format!(
            "A bar is the mean size of a column's Shapley values, over {over} and {outputs} outputs."
        ),
    };
    if !others.is_empty() {
        let sum = scale.plain(others.iter().map(|other| other.1).sum());
        caption += &format!(" The rest, {}, add up to {sum}.", count(others.len(), "column"));
    }
    let heading = format!("How far each moves {}", explanation.score());
    section("Which columns matter?", &figure(&heading, &bars::table(&rows), &[], &caption))
}

pub fn effects(page: &ExplanationPage<'_>, overview: &Overview) -> String {
    let explanation = page.subject.explanation;
    if overview.effects.is_empty() {
        return String::new();
    }
    let mut intro = format!("What a column adds to {}, by what it holds.", explanation.score());
    match explanation.output_names().len() {
        1 if overview.known > 0 => {
            let [up, down] = directions(explanation, overview, 0);
            intro += &format!(" Above zero is {up}, and below is {down}.");
        }
        1..=3 => {}
        _ => intro += " Each shows the outputs that it moves most.",
    }
    let draw = |effect: &Effect| {
        Drawing { explanation, effect, name: short(&page.columns[effect.column]) }.figure()
    };
    let drawn = overview.effects.iter().map(draw);
    section("How do the columns act?", &(paragraph(intro) + &figures(drawn)))
}

struct Drawing<'a> {
    explanation: &'a Explanation,
    effect: &'a Effect,
    name: String,
}

impl Drawing<'_> {
    fn figure(&self) -> String {
        let (drawing, caption) = match &self.effect.shape {
            Shape::Curve { points, trends, are_dates, missing } => {
                let mut caption = String::from("A dot is a row, and the line is their mean.");
                if let Some(Level { rows, means, .. }) = missing {
                    let scale = Scale::of(means.iter().copied());
                    let means =
                        Vec::from_iter(means.iter().map(|&mean| scale.signed(mean))).join(", ");
                    caption += &format!(
                        " It is missing in {}, where it adds {means}.",
                        count(*rows, "row")
                    );
                }
                (self.curve(points, trends, *are_dates), caption)
            }
            Shape::Levels { levels, others: 0 } => {
                (self.levels(levels), "A bar is the mean over the rows.".into())
            }
            Shape::Levels { levels, others } => (
                self.levels(levels),
                format!("The {} commonest of {}.", levels.len(), levels.len() + others),
            ),
            Shape::Extremes(levels) => {
                (self.levels(levels), "The texts that add the most, and the least.".into())
            }
        };
        let names = self.explanation.output_names();
        let entry = |(at, &output): (usize, &usize)| (self.colour(at), short(&names[output]));
        let key = Vec::from_iter(
            self.effect.outputs.iter().enumerate().map(entry).filter(|_| names.len() > 1),
        );
        figure(&self.name, &drawing, &key, &caption)
    }

    /// That of one of the effect's outputs. It is the same in every figure, while there are enough.
    fn colour(&self, at: usize) -> &'static str {
        match self.explanation.output_names().len() {
            1 => colour(2),
            outputs if outputs <= COLOURS.len() => colour(self.effect.outputs[at]),
            _ => colour(at),
        }
    }

    fn levels(&self, levels: &[Level]) -> String {
        let scale = Scale::of(levels.iter().flat_map(|level| level.means.iter().copied()));
        let bar = |(at, &value): (usize, &f64)| Bar {
            value,
            label: scale.signed(value),
            colour: match self.explanation.output_names().len() {
                1 => sign_colours()[usize::from(value < 0.0)],
                _ => self.colour(at),
            },
        };
        let is_text = matches!(self.effect.shape, Shape::Extremes(_));
        let row = |level: &Level| Row {
            name: cell(self.explanation.cell(level.row, self.effect.column)),
            detail: if is_text { String::new() } else { format!("({})", count(level.rows, "row")) },
            bars: level.means.iter().enumerate().map(bar).collect(),
        };
        bars::table(&Vec::from_iter(levels.iter().map(row)))
    }

    fn curve(&self, points: &[Vec<(f64, f64)>], trends: &[Vec<Bin>], are_dates: bool) -> String {
        let numbers = || points[0].iter().map(|point| point.0);
        let [first, last] = Axis::over("", numbers()).range;
        let (name, origin, unit) = match are_dates {
            false => (self.name.clone(), 0.0, 1.0),
            true if last - first > 4.0 * YEAR => ("year".into(), -1970.0 * YEAR, YEAR),
            true => (format!("days after {}", Cell::Date(first)), first, DAY),
        };
        let placed = |(x, y): (f64, f64)| ((x - origin) / unit, y);
        let x = Axis::over(&name, numbers().map(|x| placed((x, 0.0)).0));
        let y =
            Axis::over("Shapley value", points.iter().flatten().map(|point| point.1).chain([0.0]));
        let mut chart = Chart::new(x.padded(), y.padded());
        chart.guide(chart.x.range.map(|end| (end, 0.0)));
        for (at, points) in points.iter().enumerate() {
            chart.cloud(&Vec::from_iter(points.iter().copied().map(placed)), self.colour(at));
        }
        for (at, trend) in trends.iter().enumerate() {
            let colour = if trends.len() == 1 { "currentColor" } else { self.colour(at) };
            chart.line(trend.iter().map(|bin| placed((bin.x, bin.y))), colour, false);
        }
        chart.svg()
    }
}
