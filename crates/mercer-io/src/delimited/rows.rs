//! From delimited text to a table.

use std::ops::ControlFlow;
use std::sync::Mutex;

use super::split::{Gathered, Split};
use super::{Delimited, Delimiter};
use crate::error::{Fault, excerpt};
use crate::table::footer::{MOST_LINES, is_called_a_remark};
use crate::table::spelling::near_miss;
use crate::table::{Cells, Marks, Series, Texts};
use crate::text::{count_lines, line_end, with_line_feeds};
use crate::{Decimal, Problem, ReadError, Table};

impl Delimited {
    /// A column for each field. A row with another number of fields is an error.
    pub fn table(mut self) -> Result<Table, ReadError> {
        let warning_of_tail = self.leave_out_tail();
        let (Split { mut columns, lines, blanks }, marks) = self.columns()?;
        self.trim_bare_strings(&mut columns);
        let is_blank = |column: &Gathered| match column {
            Gathered::Texts(texts) => texts.joined().is_empty(),
            _ => false,
        };
        while columns.len() > self.fewest_columns() && columns.last().is_some_and(is_blank) {
            columns.pop();
        }
        let warning_of_blanks = self.warning_of_blanks(blanks.first(), blanks.len());
        let keeps_every_row = self.dialect.keeps_every_row;
        let mut table = self.into_table(columns, lines, marks)?;
        table.warnings.extend(warning_of_blanks);
        if !keeps_every_row {
            table.remove_footer(&[]);
        }
        table.warn_of_footer(&[]);
        table.sort_out_unnamed();
        table.warnings.extend(warning_of_tail);
        Ok(table)
    }

    pub(super) fn into_table(
        self,
        columns: Vec<Gathered>,
        lines: Vec<usize>,
        marks: Marks,
    ) -> Result<Table, ReadError> {
        let cells = |column| match column {
            Gathered::Texts(texts) => Cells::Untyped(texts),
            Gathered::Numbers(numbers) => Cells::Parsed(Mutex::new(Some(numbers))),
            Gathered::Nothing => unreachable!("every column has been gathered"),
        };
        let columns = columns.into_iter().map(cells).collect();
        let mut table =
            self.finish(Table::new(&self.name, self.header.clone(), columns, lines)?, marks);
        table.source = Some(Box::new(move |rows| self.spellings(rows)));
        Ok(table)
    }

    /// Blank columns past so many are left out. A label and a tab are a row whose string is empty.
    pub(super) fn fewest_columns(&self) -> usize {
        if self.header.is_none() { 2 } else { self.least_width }
    }

    /// Spaces round a string are part of it only where spaces are among its letters. Tells whether
    /// they are.
    pub(super) fn trim_bare_strings(&self, columns: &mut [Gathered]) -> bool {
        let last = columns.last_mut().filter(|_| self.has_bare_strings());
        let Some(Gathered::Texts(strings)) = last else { return false };
        let has_spaces =
            strings.is_too_large() || strings.iter().any(|string| string.trim().contains(' '));
        if !has_spaces {
            *strings = strings.iter().map(str::trim).collect();
        }
        has_spaces
    }

    /// Leaves out the remarks or empty lines that end the file, and gives any warning of that.
    pub(super) fn leave_out_tail(&mut self) -> Option<String> {
        let remarks = self.bare_remarks();
        self.tail = remarks.unwrap_or_else(|| self.empty_last_lines());
        let next_line = || self.lines_before + count_lines(self.text()) + 1;
        if remarks.is_some() {
            return Some(format!(
                "from line {} on there are words and no fields, so they are left out as remarks; if \
                 they are rows, give them their {}",
                next_line(),
                self.delimiter().name(),
            ));
        }
        (self.tail > 0 && self.width == 1 && self.dialect.keeps_every_row).then(|| {
            format!(
                "from line {} on the file is blank, which is read as no row; for a missing value \
                 there, write NA",
                next_line(),
            )
        })
    }

    /// Whether a blank line in a table of one column, or a line of blank fields, is a row.
    pub(super) fn keeps_blank_rows(&self) -> bool {
        self.dialect.keeps_every_row || (self.width == 1 && self.has_header())
    }

    /// For so many blank lines, of which this is the first.
    pub(super) fn warning_of_blanks(&self, line: Option<&usize>, count: usize) -> Option<String> {
        let which = match (line?, count - 1) {
            (line, 0) => format!("line {line} is blank, and is"),
            (line, more) => format!("line {line} and {more} more are blank, and each is"),
        };
        Some(match self.keeps_blank_rows() {
            true => format!("{which} read as a row of missing values; if it is none, delete it"),
            false => format!("{which} left out; if it is a row of missing values, give --all-rows"),
        })
    }

    /// The length of the lines at the end that have only spaces. Editors add them, so they are no rows.
    fn empty_last_lines(&self) -> usize {
        let text = &self.text()[self.start..];
        let last = text.iter().rposition(|byte| !b" \r\n".contains(byte));
        text.len() - last.map_or(0, |last| line_end(text, last))
    }

    /// The length of the last lines, if they have no delimiter and stand apart or say what they are.
    fn bare_remarks(&self) -> Option<usize> {
        let text = &self.text()[self.start..];
        let delimiter = self.delimiter().byte();
        let lines = text.rsplit(|&byte| byte == b'\n').take(MOST_LINES);
        let is_bare = |line: &&[u8]| {
            self.least_width > 2 && !line.iter().any(|byte| [delimiter, b'"'].contains(byte))
        };
        let (mut length, mut words, mut remarks) = (0, None, None);
        for line in lines.take_while(is_bare) {
            length += line.len() + 1;
            let line = String::from_utf8_lossy(line);
            if line.contains(char::is_alphabetic) {
                words = Some(length - 1);
            } else if !line.trim().is_empty() {
                break;
            }
            if line.trim().is_empty() || is_called_a_remark(&line) {
                remarks = words;
            }
        }
        remarks
    }

    /// A column that starts with plain numbers is gathered as such. If that turns out wrong, it is
    /// gathered again as text.
    pub(super) fn columns(&self) -> Result<(Split, Marks), ReadError> {
        let rows = self.syntax.sample(&self.text()[self.start..]);
        let sample: Vec<Texts> = (0..self.width)
            .map(|at| rows.iter().filter_map(|row| row.cells.get(at)).collect())
            .collect();
        let text = || Gathered::Texts(Texts::default());
        let has_points = self.marks(sample.iter()).trust_points() && !self.has_bare_strings();
        let start = |(at, cells): (usize, &Texts)| {
            let is_plain = cells.iter().all(|cell| self.plain_number(cell).is_some());
            let is_number = match &self.settled {
                Some(settled) => !settled.is_text[at],
                None => {
                    (at > 0 || !self.dialect.has_row_names)
                        && is_plain
                        && !cells.joined().is_empty()
                }
            };
            if has_points && is_number { Gathered::Numbers(Vec::new()) } else { text() }
        };
        let mut split = self.split(&sample.iter().enumerate().map(start).collect::<Vec<_>>())?;
        loop {
            let evidence = split.columns.iter().zip(&sample).map(|(column, sample)| match column {
                Gathered::Texts(texts) => texts,
                _ => sample,
            });
            let marks = self.marks(evidence);
            let again = |column: &Gathered| match column {
                Gathered::Nothing => text(),
                Gathered::Numbers(_) if !marks.trust_points() => text(),
                _ => Gathered::Nothing,
            };
            let wanted: Vec<Gathered> = split.columns.iter().map(again).collect();
            if wanted.iter().all(|column| matches!(column, Gathered::Nothing)) {
                return Ok((split, marks));
            }
            for (column, anew) in split.columns.iter_mut().zip(self.split(&wanted)?.columns) {
                if matches!(anew, Gathered::Texts(_)) {
                    *column = anew;
                }
            }
        }
    }

    /// Each row as a series of any length, in the last column. With `is_labelled`, a row's first
    /// field is no part of it, and is in a column before.
    pub fn series(&self, is_labelled: bool) -> Result<Table, ReadError> {
        let (mut labels, mut values) = (Texts::default(), Texts::default());
        let mut starts = Vec::new();
        let mut lines = Vec::new();
        let first_line = self.first_line();
        self.syntax.each::<()>(&with_line_feeds(&self.text()[self.start..]), |record| {
            let mut cells: Vec<&str> = record.cells().collect();
            // A spreadsheet pads the shorter rows.
            while cells.pop_if(|last| last.is_empty()).is_some() {}
            labels.push(cells[0]);
            // The UCR archive pads them with NaN.
            let is_padding = |cell: &&&str| cell.eq_ignore_ascii_case("nan") || **cell == "?";
            let padding = cells[usize::from(is_labelled)..].iter().rev().take_while(is_padding);
            cells.truncate(cells.len() - padding.count());
            starts.push(values.len());
            lines.push(first_line + record.lines_before);
            cells[usize::from(is_labelled)..].iter().for_each(|cell| values.push(cell));
            ControlFlow::Continue(())
        });
        let marks = self.marks([&values].into_iter());
        let number = |(at, cell): (usize, &str)| {
            marks.parse(cell).map_err(|fault| {
                let row = starts.partition_point(|&start| start <= at) - 1;
                let value = excerpt(cell);
                let has_other_mark = matches!(near_miss(cell), Some(Fault::OtherMark));
                let problem = match fault.or(has_other_mark.then_some(Fault::OtherMark)) {
                    Some(fault) => Problem::Cell { column: "series".into(), value, fault },
                    None => Problem::InSeries(at - starts[row] + 1, value),
                };
                ReadError::at(&self.name, lines[row], problem)
            })
        };
        let values = values.iter().enumerate().map(number).collect::<Result<_, _>>()?;
        let labels = is_labelled.then_some(Cells::Untyped(labels));
        let columns = labels
            .into_iter()
            .chain([Cells::Series(Series { starts, values, shapes: Vec::new() })])
            .collect();
        Ok(self.finish(Table::new(&self.name, None, columns, lines)?, marks))
    }

    /// The first field of each of the first rows.
    pub fn first_fields(&self) -> Vec<String> {
        let rows = self.syntax.sample(&self.text()[self.start..]);
        rows.into_iter().filter_map(|row| row.cells.into_iter().next()).collect()
    }

    /// Whether a line is a string, or a label and a string.
    pub(super) fn has_bare_strings(&self) -> bool {
        let shape = (self.delimiter(), self.width);
        self.header.is_none() && matches!(shape, (Delimiter::Tab, 2) | (Delimiter::None, _))
    }

    pub(super) fn first_line(&self) -> usize {
        self.lines_before + count_lines(&self.text()[..self.start]) + 1
    }

    fn marks<'a>(&self, columns: impl Iterator<Item = &'a Texts>) -> Marks {
        if let Some(settled) = &self.settled {
            return settled.marks;
        }
        let judge = || Decimal::judge(columns.filter(|column| !column.is_too_large()));
        let unknown = Marks::Unknown { trusts_point: self.delimiter() != Delimiter::Semicolon };
        // A spreadsheet that saves a file again with semicolons changes its points too, and there
        // `1,500` must not be taken for thousands.
        let may_hold =
            |&mark: &Decimal| mark == Decimal::Comma || self.delimiter() != Delimiter::Semicolon;
        let earlier = self.dialect.earlier_decimal.filter(may_hold);
        self.dialect.decimal.or_else(judge).or(earlier).map_or(unknown, Marks::Known)
    }

    fn finish(&self, mut table: Table, marks: Marks) -> Table {
        table.marks = marks;
        table.set_markers(self.dialect.markers.clone());
        table.notes = self.notes_with(marks);
        table.warnings = self.warnings.clone();
        table
    }

    pub(super) fn notes_with(&self, marks: Marks) -> Vec<String> {
        let mut notes = self.notes.clone();
        if matches!(marks, Marks::Known(Decimal::Comma)) && self.dialect.decimal.is_none() {
            notes.push("its numbers have decimal commas".into());
        }
        notes
    }
}
