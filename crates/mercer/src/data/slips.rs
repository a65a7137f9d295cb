//! Warnings of values that are probably not what the user meant.

use std::collections::{BTreeSet, HashMap, HashSet};

use mercer_io::{Table, loose_form};
use mercer_kernels::examples::{Cells, Strings};

use super::Data;
use super::error::Result;
use super::host::Host;
use super::origin::Place;
use super::remark::Warning;
use super::request::Request;
use super::table::are_lists;
use crate::prepare::quoted;
use crate::schema::{Layout, Role};
use crate::{Preparation, Runtime, Scaling, Treatment};

/// A column with more values than this is not searched for slips of spelling.
const MOST_COMPARED: usize = 200;
/// Advice does not repeat a longer kernel, which may be the sum of a diagnosis's candidates.
const LONGEST_REPEATED: usize = 80;
/// In fewer rows than this, categories may all differ by chance.
const FEWEST_DISTINCT: usize = 20;

#[doc(hidden)]
impl Data {
    /// Each column that has categories that training did not, and in how many rows. It warns of them.
    pub fn unseen<'p>(
        &self,
        preparation: Option<&'p Preparation>,
        runtime: &Runtime,
        host: &dyn Host,
    ) -> Result<Vec<(&'p str, usize)>> {
        let Some(preparation) = preparation else { return Ok(Vec::new()) };
        let unseen = preparation.unseen(&self.examples, runtime);
        let unseen = unseen.map_err(|error| self.origin.locate(error))?;
        for &(column, count) in &unseen {
            let warning =
                Warning::Unseen { column: column.into(), count, rows: self.examples.len() };
            host.remark(self.origin.file().warning(warning));
        }
        Ok(unseen)
    }

    /// Warns of each column that the preparation leaves out although it varies, or makes useless.
    pub fn warn_of_left_out(&self, preparation: Option<&Preparation>, host: &dyn Host) {
        let Some(preparation) = preparation else { return };
        let numbers: HashSet<&str> = self.layout.schema.names_of(Role::Numbers).collect();
        let rows = self.examples.len();
        for (column, treatment) in preparation.summary() {
            let remedy = match treatment {
                Treatment::Identifier if preparation.scaling() == Scaling::Learned => {
                    "give --categorical COLUMN".into()
                }
                Treatment::Identifier if numbers.contains(column) => {
                    "list it with the others in the kernel, as in rbf[a, b]".into()
                }
                Treatment::Identifier | Treatment::Text | Treatment::ManyCategories => {
                    self.way_to_use(column, treatment, preparation)
                }
                Treatment::Categories(count) if count == rows && rows >= FEWEST_DISTINCT => {
                    let warning = Warning::DistinctCategories(column.into());
                    host.remark(self.origin.file().warning(warning));
                    continue;
                }
                _ => continue,
            };
            let warning = Warning::LeftOut { column: column.into(), treatment, remedy };
            host.remark(self.origin.file().warning(warning));
        }
    }

    /// For a column of text that is left out.
    fn way_to_use(&self, column: &str, treatment: Treatment, preparation: &Preparation) -> String {
        let own = preparation.kernel().to_string();
        let strings = self.strings(column);
        let has_lists = strings.is_some_and(|all| are_lists(all.iter()));
        let kernel = match has_lists {
            true => format!("{own} + rbf[{}]", quoted(column)),
            false => preparation.kernel_with_text(column, strings.is_some_and(Strings::are_prose)),
        };
        let may_be_auto = treatment != Treatment::Identifier && !has_lists;
        let auto = if may_be_auto { ", or train with --auto" } else { "" };
        match kernel.strip_prefix(&own).filter(|_| own.len() > LONGEST_REPEATED) {
            Some(term) => format!("add `{}` to a kernel{auto}", term.trim_start()),
            None => {
                format!("give --kernel {}{auto}", shlex::try_quote(&kernel).unwrap_or_default())
            }
        }
    }

    fn strings(&self, column: &str) -> Option<&Strings> {
        let table = self.examples.as_table()?;
        let at = table.names().iter().position(|name| name == column)?;
        let Cells::Strings(strings) = table.columns()[at].cells() else { return None };
        Some(strings)
    }
}

impl Request<'_> {
    /// Warns if whole lines, read as strings, each seem to be a label and a string.
    pub(super) fn warn_of_joined_labels(&self, table: &Table, training: &Layout) {
        let Ok(lines) = table.strings(0) else { return };
        let classes: HashSet<String> = training.classes.iter().map(ToString::to_string).collect();
        for (delimiter, name) in [(',', "comma"), (';', "semicolon")] {
            let is_labelled = |line: &str| {
                line.split_once(delimiter).is_some_and(|(first, _)| classes.contains(first))
            };
            if self.options.dialect.delimiter.is_none() && lines.iter().all(is_labelled) {
                self.host.remark(Place::file(table.name()).warning(Warning::JoinedLabels(name)));
            }
        }
    }
}

/// A warning of two values that are probably one, such as `Male` and `male.`.
pub fn twin_spellings<'a>(
    what: &str,
    mut values: impl Iterator<Item = &'a str>,
) -> Option<Warning> {
    let mut distinct = BTreeSet::new();
    if values.any(|value| distinct.insert(value) && distinct.len() > MOST_COMPARED) {
        return None;
    }
    // Signs tell grades and ranges apart, as in B+ and <5.
    let key = |value: &str| {
        (loose_form(value), value.matches(['+', '-', '<', '>', '=', '#']).collect::<String>())
    };
    let mut spellings = HashMap::new();
    let mut words = distinct
        .into_iter()
        .filter(|value| value.chars().filter(|letter| letter.is_alphabetic()).nth(1).is_some());
    let (one, other) =
        words.find_map(|value| Some((spellings.insert(key(value), value)?, value)))?;
    Some(Warning::Spellings { what: what.into(), one: one.into(), other: other.into() })
}
