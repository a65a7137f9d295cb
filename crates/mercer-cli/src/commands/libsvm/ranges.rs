//! The ranges that `svm-scale` maps from and to, and their file.
//!
//! The file may start with `y`, the labels' new range and their old one, each on a line. Then come
//! `x`, the features' new range, and an `index least greatest` line for each feature that varies.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, anyhow, ensure};
use mercer_io::excerpt;
use mercer_io::libsvm::Rows;

use super::exact;

#[derive(Clone, Copy)]
pub struct Range {
    pub least: f64,
    pub greatest: f64,
}

impl Range {
    pub fn of(values: &[f64]) -> Self {
        values.iter().fold(Self::at(values[0]), |range, &value| range.including(value))
    }

    fn at(value: f64) -> Self {
        Self { least: value, greatest: value }
    }

    fn including(self, value: f64) -> Self {
        Self { least: self.least.min(value), greatest: self.greatest.max(value) }
    }

    pub fn is_proper(self) -> bool {
        self.least < self.greatest && (self.greatest - self.least).is_finite()
    }

    /// The point of `to` that is placed as `value` is in this range. The ends map exactly.
    pub fn map(self, value: f64, to: Range) -> f64 {
        if value == self.least {
            to.least
        } else if value == self.greatest {
            to.greatest
        } else {
            to.least
                + (to.greatest - to.least) * (value - self.least) / (self.greatest - self.least)
        }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", exact(self.least), exact(self.greatest))
    }
}

/// The range of each feature that varies, by index. A feature that a row omits is 0 there.
pub fn feature_ranges(rows: &Rows) -> BTreeMap<u32, Range> {
    let mut seen = BTreeMap::new();
    for (&index, &value) in rows.columns.iter().zip(&rows.values) {
        let (range, count) = seen.entry(index).or_insert((Range::at(value), 0));
        (*range, *count) = (range.including(value), *count + 1);
    }
    let with_zeros = |(index, (range, count)): (u32, (Range, usize))| {
        (index, if count < rows.len() { range.including(0.0) } else { range })
    };
    seen.into_iter().map(with_zeros).filter(|(_, range)| range.least < range.greatest).collect()
}

pub struct Ranges {
    /// The labels' old and new range, if they are scaled.
    pub labels: Option<(Range, Range)>,
    pub features: BTreeMap<u32, Range>,
    /// The features' new range.
    pub target: Range,
}

impl Ranges {
    /// Messages call the text `name`.
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        let lines = (1..).zip(text.lines().map(str::trim));
        let mut lines = lines.filter(|line| !line.1.is_empty()).peekable();
        let unexpected = |line: Option<(usize, &str)>, expected: &str| match line {
            Some((number, text)) => {
                let start = excerpt(text);
                anyhow!("{name}, line {number}: expected {expected}, but found {start:?}")
            }
            None => anyhow!("{name}: the range file ends before {expected}"),
        };
        let range = |line: Option<(usize, &str)>, is_target: bool| {
            let range = line
                .and_then(|line| parse_range(line.1))
                .filter(|range| !is_target || range.is_proper());
            range.ok_or_else(|| unexpected(line, "a lower and an upper limit"))
        };
        let mut labels = None;
        if lines.next_if(|line| line.1 == "y").is_some() {
            let target = range(lines.next(), true)?;
            labels = Some((range(lines.next(), false)?, target));
        }
        let marker = lines.next();
        ensure!(
            marker.is_some_and(|line| line.1 == "x"),
            unexpected(marker, "the line `x` of a range file")
        );
        let target = range(lines.next(), true)?;
        let mut features = BTreeMap::new();
        for line in lines {
            let entry = line
                .1
                .split_once([' ', '\t'])
                .and_then(|(index, range)| index.parse().ok().zip(parse_range(range)));
            let (index, range) = entry.ok_or_else(|| {
                unexpected(Some(line), "an index, its least and its greatest value")
            })?;
            ensure!(
                features.insert(index, range).is_none(),
                "{name}, line {}: index {index} is given twice",
                line.0
            );
        }
        ensure!(
            text.trim_end_matches([' ', '\t']).ends_with('\n'),
            "{name}: the range file may be truncated: its last line has no line ending; add one if it is whole"
        );
        features.retain(|_, range| range.least < range.greatest);
        Ok(Self { labels, features, target })
    }
}

fn parse_range(text: &str) -> Option<Range> {
    let finite = |word: &str| word.parse().ok().filter(|number: &f64| number.is_finite());
    match text.split_ascii_whitespace().map(finite).collect::<Option<Vec<_>>>()?[..] {
        [least, greatest] if least <= greatest => Some(Range { least, greatest }),
        _ => None,
    }
}

impl fmt::Display for Ranges {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((old, new)) = self.labels {
            writeln!(formatter, "y\n{new}\n{old}")?;
        }
        writeln!(formatter, "x\n{}", self.target)?;
        self.features.iter().try_for_each(|(index, range)| writeln!(formatter, "{index} {range}"))
    }
}
