//! `--date-format`, and the patterns that a schema keeps.

use mercer_io::{DateFormat, Table};

use super::error::{DataError, Problem, Result};
use super::origin::Place;
use super::remark::Warning;
use super::request::Request;
use crate::schema::{Role, Schema};

impl Request<'_> {
    /// Those that were given. Where a second file shares the training file's flags, a pattern that
    /// training has assigned to its columns stays with those.
    pub(super) fn date_formats(&self) -> Result<Vec<DateFormat>> {
        let mut formats = Vec::new();
        for text in &self.options.date_formats {
            let malformed = || DataError::new(None, Problem::DateFormat(text.clone()));
            let format = DateFormat::parse(text).ok_or_else(malformed)?;
            let mut trained = self.schema().into_iter().flat_map(|schema| &schema.date_patterns);
            let is_shared = self.options.dialect.is_shared && format.is_for_any_column();
            if !is_shared || !trained.any(|(_, own)| *own == format.pattern) {
                formats.push(format);
            }
        }
        Ok(formats)
    }

    /// Warns of each format that is for none of the columns.
    pub(super) fn warn_of_idle_formats(&self, table: &Table) {
        for DateFormat { pattern, .. } in &table.date_formats {
            if !(0..table.names().len()).any(|at| table.given_pattern(at) == Some(pattern)) {
                let warning = Warning::IdleDateFormat(pattern.clone());
                self.host.remark(Place::file(table.name()).warning(warning));
            }
        }
    }
}

/// Those of a training table's features and labels.
pub fn patterns(table: &Table, schema: &Schema) -> Vec<(String, String)> {
    let pattern = |(at, (name, role)): (usize, &(String, Role))| {
        let has_dates = *role == Role::Dates || (*role == Role::Label && table.has_dates(at));
        if has_dates { Some((name.clone(), table.date_pattern(at)?)) } else { None }
    };
    schema.columns.iter().enumerate().filter_map(pattern).collect()
}
