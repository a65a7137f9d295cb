//! The `.ts` format of aeon and sktime: a header of `@` tags, and then a series on each line.
//!
//! A line's channels stand between colons, and their values between commas. Any label comes last.
//! With timestamps, each value is written `(time,value)`.

use std::collections::HashSet;

use crate::error::excerpt;
use crate::table::{Cells, Series, Texts};
use crate::text::telling_lines;
use crate::{Problem, ReadError, Table};

/// The column of the series.
pub const SERIES: usize = 0;
/// The column of the labels, if there are any.
pub const LABEL: usize = 1;

const COMMENTS: [char; 2] = ['#', '%'];
const TAGS: [&str; 9] = [
    "problemname",
    "timestamps",
    "missing",
    "univariate",
    "dimensions",
    "equallength",
    "serieslength",
    "classlabel",
    "targetlabel",
];

/// What the header says of each line's last field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Labels {
    None,
    Classes,
    Quantities,
}

#[derive(Default)]
struct Header<'t> {
    has_timestamps: bool,
    has_classes: Option<bool>,
    has_targets: Option<bool>,
    classes: Vec<&'t str>,
    channels: Option<usize>,
}

/// Each line that is neither blank nor a comment, with its number.
fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..).zip(text.lines().map(str::trim));
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with(COMMENTS))
}

/// Whether the text starts with one of the tags, as no table's header does.
pub(crate) fn starts_with_a_tag(head: &str) -> bool {
    let first = telling_lines(head, &COMMENTS).next();
    let tag = first.and_then(|line| line.strip_prefix('@')?.split_once([' ', '\t']));
    tag.is_some_and(|(tag, _)| TAGS.iter().any(|known| tag.eq_ignore_ascii_case(known)))
}

impl<'t> Header<'t> {
    /// Tells whether the line ends the header.
    fn read_tag(&mut self, line: &'t str) -> Result<bool, String> {
        let mut words = line.split_whitespace();
        let Some(tag) = words.next().and_then(|word| word.strip_prefix('@')) else {
            let found = excerpt(line);
            return Err(format!(
                "expected a tag such as @classLabel or @data, but found {found:?}"
            ));
        };
        let value = words.next();
        let flag = || {
            let flag = value.and_then(|word| word.to_lowercase().parse::<bool>().ok());
            flag.ok_or_else(|| format!("@{tag} must be followed by true or false"))
        };
        match tag.to_lowercase().as_str() {
            "data" if value.is_none() => return Ok(true),
            "data" => return Err("@data must stand alone on its line".into()),
            "timestamps" => self.has_timestamps = flag()?,
            "classlabel" => (self.has_classes, self.classes) = (Some(flag()?), words.collect()),
            "targetlabel" => self.has_targets = Some(flag()?),
            "univariate" if flag()? => self.channels = self.channels.or(Some(1)),
            "dimension" | "dimensions" => {
                let count = value.and_then(|word| word.parse().ok()).filter(|&count| count > 0);
                self.channels = Some(count.ok_or("@dimensions must be followed by a count")?);
            }
            // The series themselves show their lengths and gaps.
            _ => {}
        }
        Ok(false)
    }

    fn labels(&self) -> Result<Labels, String> {
        match (self.has_classes, self.has_targets) {
            (_, Some(true)) => Ok(Labels::Quantities),
            (Some(true), _) => Ok(Labels::Classes),
            (None, None) => Err("the header must say whether a label ends each line, with \
                                 @classLabel or @targetLabel"
                .into()),
            _ => Ok(Labels::None),
        }
    }
}

pub(crate) fn read(text: &str, name: &str) -> Result<(Table, Labels), ReadError> {
    let fault = |line: usize, cause| ReadError::at(name, line, Problem::Malformed(".ts", cause));
    let (mut lines, mut header) = (numbered_lines(text), Header::default());
    let labelling = loop {
        let Some((number, line)) = lines.next() else {
            return Err(ReadError::of(name, Problem::Malformed(".ts", "it has no @data".into())));
        };
        if header.read_tag(line).map_err(|cause| fault(number, cause))? {
            break header.labels().map_err(|cause| fault(number, cause))?;
        }
    };
    let mut series = Series::default();
    let mut labels = Texts::default();
    let mut numbers = Vec::new();
    for (number, line) in lines {
        let mut fields = fields(line);
        if labelling != Labels::None {
            let label = fields.pop().filter(|_| !fields.is_empty());
            let absent =
                || fault(number, "it has no label after a colon; it may be cut short".into());
            labels.push(label.ok_or_else(absent)?.trim());
        }
        let (found, expected) = (fields.len(), *header.channels.get_or_insert(fields.len()));
        if found != expected {
            let cause = format!("the line has {found} channels, but the file has {expected}");
            return Err(fault(number, cause));
        }
        series.starts.push(series.values.len());
        append_steps(&fields, header.has_timestamps, &mut series.values)
            .map_err(|cause| fault(number, cause))?;
        numbers.push(number);
    }
    let undeclared = first_undeclared(&labels, &header.classes).map(|row| {
        let (line, label) = (numbers[row], excerpt(labels.get(row)));
        format!("line {line} has the label {label:?}, which @classLabel does not list")
    });
    series.shapes = vec![(header.channels.unwrap_or(1), true); numbers.len()];
    let labels = (labelling != Labels::None).then_some(Cells::Untyped(labels));
    let columns = Vec::from_iter([Cells::Series(series)].into_iter().chain(labels));
    let names = ["series", "label"].map(String::from)[..columns.len()].to_vec();
    let mut table = Table::new(name, Some(names), columns, numbers)?;
    table.warnings.extend(undeclared);
    if header.has_timestamps {
        table.notes.push("the timestamps are left out, and each series keeps its order".into());
    }
    Ok((table, labelling))
}

/// The parts between colons. Those within a timestamp's brackets do not count.
fn fields(line: &str) -> Vec<&str> {
    let mut is_inside = false;
    let is_colon = |letter| {
        is_inside = letter == '(' || (is_inside && letter != ')');
        letter == ':' && !is_inside
    };
    line.split(is_colon).collect()
}

/// Appends a value of each channel in turn. A missing one is NaN.
fn append_steps(channels: &[&str], has_timestamps: bool, out: &mut Vec<f64>) -> Result<(), String> {
    let start = out.len();
    let mut first_times = None;
    let mut length = None;
    for (at, channel) in channels.iter().map(|channel| channel.trim()).enumerate() {
        let (times, words) = match has_timestamps {
            _ if channel.is_empty() => Default::default(),
            true => stamped(channel)?,
            false => (Vec::new(), channel.split(',').collect()),
        };
        let (found, expected) = (words.len(), *length.get_or_insert(words.len()));
        if found != expected {
            return Err(format!(
                "channel {at} has {found} values, but channel 0 has {expected}; channels are \
                 warped together, so give them one length"
            ));
        } else if *first_times.get_or_insert_with(|| times.clone()) != times {
            return Err(format!("channel {at} has other timestamps than channel 0; align them"));
        }
        for word in words {
            out.push(number(word.trim())?);
        }
    }
    let (by_channel, length) = (out.split_off(start), length.unwrap_or(0));
    (0..length).for_each(|step| out.extend(by_channel[step..].iter().step_by(length)));
    Ok(())
}

/// The times and the values of `(time,value),(time,value)`.
fn stamped(channel: &str) -> Result<(Vec<&str>, Vec<&str>), String> {
    let pairs = channel.split_inclusive(')').map(|pair| {
        let inside = pair.trim_start_matches([',', ' ', '\t']).strip_prefix('(');
        let parts = inside.and_then(|inside| inside.strip_suffix(')')?.rsplit_once(','));
        let fault = || format!("expected (timestamp,value), but found {:?}", excerpt(pair));
        parts.map(|(time, value)| (time.trim(), value)).ok_or_else(fault)
    });
    pairs.collect()
}

fn number(word: &str) -> Result<f64, String> {
    match word.parse::<f64>() {
        Ok(number) if !number.is_infinite() => Ok(number),
        _ if word == "?" => Ok(f64::NAN),
        _ => Err(format!("expected a finite number or ?, but found {:?}", excerpt(word))),
    }
}

/// aeon reads labels in any case, and `1.0` is the class `1`.
fn first_undeclared(labels: &Texts, classes: &[&str]) -> Option<usize> {
    let plain = |label: &str| match label.parse::<f64>() {
        Ok(number) => number.to_string(),
        Err(_) => label.to_lowercase(),
    };
    let known: HashSet<String> = classes.iter().flat_map(|all| all.split(',')).map(plain).collect();
    let is_unknown = |label| !crate::is_missing(label) && !known.contains(&plain(label));
    labels.iter().position(is_unknown).filter(|_| !classes.is_empty())
}
