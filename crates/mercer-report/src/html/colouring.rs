//! Rows in coloured groups, by their labels.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use mercer::Task;
use mercer::internal::SortByRank;
use mercer::internal::data::Target;

use super::colour;
use crate::number::Significant;

/// The page's own colours but for its grey, which come before [`FURTHER`].
const USUAL: usize = 7;
const FURTHER: [&str; 5] = ["currentColor", "#8c510a", "#a6d854", "#e7298a", "#b2182b"];
/// From low to high, and from dark to light.
const RAMP: [&str; 6] = ["#7b2d8e", "#4a5bb0", "#2a788e", "#22a884", "#7ad151", "#e3c800"];
const OTHERS: &str = "#8d95a3";
const UNLABELLED: &str = "#cfd4dc";

pub struct Group {
    pub name: String,
    pub colour: &'static str,
    pub rows: Vec<usize>,
}

/// Every row is in one group, and none is empty.
pub fn groups(labels: Option<&Target>, len: usize) -> Vec<Group> {
    let Some(labels) = labels else {
        return vec![Group { name: "rows".into(), colour: colour(0), rows: (0..len).collect() }];
    };
    let (missing, known): (Vec<_>, _) = (0..len).partition(|&row| labels.values[row].is_nan());
    let mut groups = match labels.likely_task() {
        Task::Regression => by_range(&labels.values, known),
        _ => by_class(labels, known),
    };
    groups.push(Group { name: "no label".into(), colour: UNLABELLED, rows: missing });
    groups.retain(|group| !group.rows.is_empty());
    groups
}

/// The commonest classes have colours of their own.
fn by_class(labels: &Target, mut rows: Vec<usize>) -> Vec<Group> {
    let values = &labels.values;
    rows.sort_by_rank(|&row| values[row]);
    let mut classes = Vec::from_iter(rows.chunk_by(|&a, &b| values[a] == values[b]).enumerate());
    classes.sort_by_rank(|(_, rows)| Reverse(rows.len()));
    let rare = classes.split_off(classes.len().min(USUAL + FURTHER.len()));
    let colours = (0..USUAL).map(colour).chain(FURTHER);
    let named = BTreeMap::from_iter(classes).into_values().zip(colours).map(|(rows, colour)| {
        Group { name: labels.class(values[rows[0]]).to_string(), colour, rows: rows.to_vec() }
    });
    let name = format!("{} other class{}", rare.len(), if rare.len() == 1 { "" } else { "es" });
    let rows = rare.iter().flat_map(|(_, rows)| *rows).copied().collect();
    named.chain([Group { name, colour: OTHERS, rows }]).collect()
}

/// Ranges with about as many rows each. Equal values stay together.
fn by_range(values: &[f64], mut rows: Vec<usize>) -> Vec<Group> {
    rows.sort_by_rank(|&row| values[row]);
    let (mut ranges, mut before) = (vec![Vec::new(); RAMP.len()], 0);
    for equal in rows.chunk_by(|&a, &b| values[a] == values[b]) {
        ranges[(before + equal.len() / 2) * RAMP.len() / rows.len()].extend(equal);
        before += equal.len();
    }
    let group = |(rows, colour): (Vec<usize>, &'static str)| {
        let [low, high] = [rows.first()?, rows.last()?].map(|&row| Significant(values[row], 6));
        let name = if low.0 == high.0 { low.to_string() } else { format!("{low} to {high}") };
        Some(Group { name, colour, rows })
    };
    ranges.into_iter().zip(RAMP).filter_map(group).collect()
}
