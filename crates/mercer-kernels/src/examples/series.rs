//! A column of lists of numbers, each flat or with two axes.
//!
//! An array is kept as it was given, since only the kernel says which of its axes is time.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::Ragged;
use crate::vectors::{Storage, Vectors, all_finite};
use crate::{Error, Result};

/// Which axis of an array holds the channels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum ChannelAxis {
    First,
    #[default]
    Last,
}

/// How a series' values are folded into lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// The values in a line: the size of the last axis.
    pub width: u32,
    /// Whether each line is known to be a step, whatever the kernel says of arrays.
    pub is_by_steps: bool,
}

impl Shape {
    pub const FLAT: Self = Self { width: 1, is_by_steps: true };

    pub fn of_array(width: usize) -> Self {
        Self { width: width.try_into().unwrap_or(0), is_by_steps: false }
    }

    pub fn of_steps(channels: usize) -> Self {
        Self { is_by_steps: true, ..Self::of_array(channels) }
    }
}

/// Every value is finite. It derefs to each series' values, line after line.
#[derive(Clone, Debug, Default)]
pub struct Series {
    values: Ragged<Vec<f64>>,
    shapes: Vec<Shape>,
}

impl Deref for Series {
    type Target = Ragged<Vec<f64>>;

    fn deref(&self) -> &Self::Target {
        &self.values
    }
}

/// From the cells of other series.
impl<'s> FromIterator<(&'s [f64], Shape)> for Series {
    fn from_iter<I: IntoIterator<Item = (&'s [f64], Shape)>>(cells: I) -> Self {
        let mut all = Self::default();
        for (values, shape) in cells {
            all.values.push_with(|out| out.extend(values));
            all.shapes.push(shape);
        }
        all
    }
}

impl Series {
    /// Checks the values, and drops the NaN that pads them.
    pub fn new(cells: impl IntoIterator<Item = (impl AsRef<[f64]>, Shape)>) -> Result<Self> {
        let mut all = Self::default();
        for (row, (values, shape)) in cells.into_iter().enumerate() {
            let unpadded = all.values.push_with(|out| append_unpadded(values.as_ref(), shape, out));
            all.shapes.push(unpadded.map_err(|problem| Error::Row { row, problem })?);
        }
        Ok(all)
    }

    pub fn cell(&self, row: usize) -> (&[f64], Shape) {
        (self.get(row), self.shapes[row])
    }

    pub fn cells(&self) -> impl Iterator<Item = (&[f64], Shape)> + Clone {
        (0..self.len()).map(|row| self.cell(row))
    }

    pub fn shapes(&self) -> &[Shape] {
        &self.shapes
    }

    pub fn is_flat(&self) -> bool {
        self.shapes.iter().all(|&shape| shape == Shape::FLAT)
    }

    /// Whether each is flat, or an array with an axis of size 1.
    pub fn could_be_vectors(&self) -> bool {
        (0..self.len()).all(|row| self.shapes[row] == Shape::FLAT || self.is_ambiguous(row))
    }

    fn axes(&self, row: usize) -> [usize; 2] {
        let width = self.shapes[row].width as usize;
        [self.get(row).len() / width, width]
    }

    /// Whether it may have one channel or several: it is empty, or an array with an axis of size 1.
    fn is_ambiguous(&self, row: usize) -> bool {
        self.get(row).is_empty() || (!self.shapes[row].is_by_steps && self.axes(row).contains(&1))
    }

    fn is_transposed(&self, row: usize, axis: ChannelAxis) -> bool {
        axis == ChannelAxis::First && !self.shapes[row].is_by_steps
    }

    fn channels_of(&self, row: usize, axis: ChannelAxis) -> usize {
        self.axes(row)[usize::from(!self.is_transposed(row, axis))]
    }

    /// Those of the first series that shows how many it has.
    pub fn channels(&self, axis: ChannelAxis) -> usize {
        let telling = (0..self.len()).find(|&row| !self.is_ambiguous(row));
        telling.map_or(1, |row| self.channels_of(row, axis))
    }

    /// Whether a series has as many channels as the `others`, which is how a message calls them.
    pub fn check_channels(
        &self,
        row: usize,
        axis: ChannelAxis,
        channels: usize,
        others: &str,
    ) -> Result<()> {
        let (found, [lines, width]) = (self.channels_of(row, axis), self.axes(row));
        if found == channels || lines == 0 || (channels == 1 && self.is_ambiguous(row)) {
            return Ok(());
        }
        let hint = match axis {
            _ if self.shapes[row].is_by_steps => String::new(),
            ChannelAxis::Last => format!(
                "; its array of {lines} × {width} is read as length × channels; transpose it, or \
                 train with dtw(channels=first)"
            ),
            ChannelAxis::First => format!(
                "; its array of {lines} × {width} is read as channels × length; transpose it, or \
                 train with plain dtw"
            ),
        };
        let plural = if found == 1 { "" } else { "s" };
        let problem =
            format!("its series has {found} channel{plural}, but {others} have {channels}{hint}");
        Err(Error::Row { row, problem })
    }

    /// Appends a series step by step.
    pub fn append_steps(&self, row: usize, axis: ChannelAxis, out: &mut Vec<f64>) {
        let (values, [_, width]) = (self.get(row), self.axes(row));
        if self.is_transposed(row, axis) {
            (0..width).for_each(|step| out.extend(values[step..].iter().step_by(width)));
        } else {
            out.extend(values);
        }
    }

    /// The axis whose size never varies, and of two such the shorter.
    pub fn likely_axis(&self) -> ChannelAxis {
        let is_array = |&row: &usize| !self.shapes[row].is_by_steps && !self.is_ambiguous(row);
        let arrays = (0..self.len()).filter(is_array).map(|row| self.axes(row));
        let Some(first) = arrays.clone().next() else { return ChannelAxis::Last };
        let varies = |axis: usize| arrays.clone().any(|sizes| sizes[axis] != first[axis]);
        let is_first = !varies(0) && (varies(1) || first[0] < first[1]);
        if is_first { ChannelAxis::First } else { ChannelAxis::Last }
    }

    /// The length that the lists of a `column` share, as vectors must. It is that of training, if
    /// that is `known`. An empty list is a missing one.
    pub fn vector_length(&self, column: &str, known: Option<usize>) -> Result<usize> {
        let mut present = (0..self.len()).filter(|&row| !self.get(row).is_empty()).peekable();
        let first = present.peek().copied();
        let length = known.or(first.map(|row| self.get(row).len()));
        let length = length.ok_or_else(|| Error::Data(format!("{column} has only empty lists")))?;
        for row in present {
            let (found, [lines, width]) = (self.get(row).len(), self.axes(row));
            let problem = if lines > 1 && width > 1 {
                format!("{column} has {lines} × {width} values, but a vector is flat; use dtw")
            } else if found == length {
                continue;
            } else if known.is_some() {
                format!("{column} has {found} values, but its vectors had {length} in training")
            } else {
                format!(
                    "{column} has {found} values, but its first list has {length}; a kernel on \
                     numbers needs vectors of one length, so for series, use dtw"
                )
            };
            return Err(Error::Row { row, problem });
        }
        Ok(length)
    }

    /// The lists as rows of numbers, of which none may be missing.
    pub fn to_vectors(&self, column: &str, known: Option<usize>) -> Result<Vectors<'static>> {
        let length = self.vector_length(column, known)?;
        if let Some(row) = self.iter().position(<[f64]>::is_empty) {
            let problem = format!("{column} is missing; remove or replace it");
            return Err(Error::Row { row, problem });
        }
        Vectors::new(Storage::Dense(self.values().clone().into()), length)
    }
}

/// Leaves out the last lines that are all NaN, and in an array the last columns that are.
fn append_unpadded(values: &[f64], shape: Shape, out: &mut Vec<f64>) -> Result<Shape, String> {
    let width = shape.width as usize;
    if !values.len().is_multiple_of(width) {
        return Err(format!("its {} values do not make steps of {width} channels", values.len()));
    }
    if !values.is_empty() && all_finite(values) {
        out.extend(values);
        return Ok(shape);
    }
    let Some(last) = values.iter().rposition(|value| !value.is_nan()) else {
        return Ok(Shape::FLAT);
    };
    let values = &values[..(last + 1).next_multiple_of(width)];
    let is_used = |&at: &usize| values[at..].iter().step_by(width).any(|value| !value.is_nan());
    let kept = match shape.is_by_steps {
        true => width,
        false => (0..width).rfind(is_used).map_or(width, |at| at + 1),
    };
    let start = out.len();
    if kept == width {
        out.extend(values);
    } else {
        values.chunks(width).for_each(|line| out.extend(&line[..kept]));
    }
    let Some(at) = out[start..].iter().position(|value| !value.is_finite()) else {
        return Ok(Shape { width: kept as u32, ..shape });
    };
    let place = match shape {
        Shape::FLAT => format!("step {at}"),
        _ if shape.is_by_steps => format!("step {} of channel {}", at / kept, at % kept),
        _ => format!("[{}, {}]", at / kept, at % kept),
    };
    Err(match out[start + at].is_nan() {
        true => {
            format!("its series holds NaN at {place}, but NaN may only pad the end; fill it in")
        }
        false => format!("its series holds infinity at {place}; remove or replace it"),
    })
}
