//! Any number of labels for a row: lists in LIBSVM text, or a table's columns of 0 and 1.

use std::collections::BTreeSet;

use mercer_io::libsvm::{LabelLists, Labelling};

use super::Data;
use super::error::{Problem, Result};
use super::origin::Origin;
use super::remark::{Note, Warning};
use super::request::Request;
use super::target::{EXACT_INTEGERS, Target};
use crate::{Class, Task};

impl Request<'_> {
    /// New rows are read as the training rows were. Those may show for themselves that they have
    /// several labels, unless a quantity is wanted.
    pub(super) fn labelling(&self) -> Labelling {
        let may_classify = self.needs_label
            && self.options.labels.is_none()
            && self.task.is_none_or(|task| task == Task::Classification);
        match self.training {
            Some(training) if training.is_multilabel => Labelling::Lists,
            None if self.options.multilabel => Labelling::Lists,
            None if may_classify => Labelling::Either,
            _ if self.task.is_none() && !self.needs_label => Labelling::Unused,
            _ => Labelling::One,
        }
    }
}

impl Target {
    /// A row that lists one of the numbers that mark a missing value is missing.
    pub(super) fn of_lists(
        LabelLists { of_row: lists, are_in_doubt }: LabelLists,
        origin: &Origin,
        request: &Request<'_>,
    ) -> Result<Self> {
        let codes = request.markers().codes(None);
        let is_missing = |list: &[f64]| list.iter().any(|label| codes.contains(label));
        let mut distinct = BTreeSet::new();
        for (row, list) in lists.iter().enumerate().filter(|(_, list)| !is_missing(list)) {
            for &label in list {
                if label.fract() != 0.0 || label.abs() >= EXACT_INTEGERS {
                    return Err(origin.place(row).fault(Problem::ListedLabel(label)));
                }
                distinct.insert(label as i64);
            }
        }
        if let Some(row) = lists.iter().position(|list| list.len() == 2).filter(|_| are_in_doubt) {
            let warning = Warning::ListOrNumber(lists[row][0], lists[row][1]);
            request.host.remark(origin.place(row).warning(warning));
        } else if request.labelling() == Labelling::Either {
            request.host.remark(origin.file().note(Note::LabelLists));
        }
        let names = Vec::from_iter(distinct);
        let place = |&label: &f64| Some(names.binary_search(&(label as i64)).ok()? as u32);
        let value = |list: &Vec<f64>| if is_missing(list) { f64::NAN } else { 0.0 };
        Ok(Self {
            sets: Some(lists.iter().map(|list| list.iter().filter_map(place).collect()).collect()),
            names: names.iter().copied().map(Class::from).collect(),
            ..Self::of_numbers(lists.iter().map(value).collect())
        })
    }

    /// Makes each of several targets one of the labels `names`, which the rows with a 1 have.
    pub(super) fn into_sets(self, names: Vec<Class>, origin: &Origin) -> Result<Self> {
        let mut sets = vec![Vec::new(); self.values.len()];
        for (label, column) in [&self.values].into_iter().chain(&self.further).enumerate() {
            for (row, &value) in column.iter().enumerate() {
                if value == 1.0 {
                    sets[row].push(label as u32);
                } else if value != 0.0 && !value.is_nan() {
                    let column = names[label].to_string();
                    return Err(origin.place(row).fault(Problem::Indicator { column, value }));
                }
            }
        }
        Ok(Self { sets: Some(sets), names, ..Self::of_numbers(self.values) })
    }
}

impl Data {
    pub(super) fn is_multilabel(&self) -> bool {
        self.target.as_ref().is_some_and(|target| target.sets.is_some())
    }

    /// Makes each of several label columns a label, which the rows with a 1 have.
    pub(super) fn read_indicators(&mut self) -> Result<()> {
        let Some(target) = self.target.take_if(|target| target.sets.is_none()) else {
            return Ok(());
        };
        let names = &self.layout.schema.labels;
        if target.targets() < 2 || target.targets() != names.len() {
            return Err(self.origin.fault(Problem::NoIndicators));
        }
        let classes = names.iter().map(|name| name.as_str().into()).collect();
        self.target = Some(target.into_sets(classes, &self.origin)?);
        Ok(())
    }
}
