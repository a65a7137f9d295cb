//! Finding where a table starts, and whether its first row names the columns.

use std::collections::HashSet;

use super::first_row::{FirstRow, Verdict, is_word};
use super::syntax::{Row, most_common};
use super::{Delimiter, Dialect};
use crate::Problem;
use crate::table::loose_form;
use crate::table::spelling::is_number;

/// A header is looked for among this many rows.
const MOST_TITLE_ROWS: usize = 50;
const MOST_FULL_TITLE_ROWS: usize = 3;

pub(super) struct Start {
    /// How many of the sample's rows lie above the table.
    pub titles: usize,
    pub header: Option<Vec<String>>,
    /// Whether the first row is read as data in spite of a doubt.
    pub may_be_header: bool,
}

impl Start {
    fn with_header(titles: usize, names: Vec<String>) -> Self {
        Self { titles, header: Some(names), may_be_header: false }
    }
}

pub(super) struct Sample<'a> {
    pub rows: &'a [Row],
    pub dialect: &'a Dialect,
    pub delimiter: Delimiter,
}

impl Sample<'_> {
    /// An error comes with the row that it is about.
    pub fn start(&self) -> Result<Start, (usize, Problem)> {
        let rows = self.rows;
        let is_title = |row: &&Row| {
            let first = &row.cells[0];
            let is_prose = filled_width(&row.cells) == 1
                && first.contains(' ')
                && rows.iter().any(|row| filled_width(&row.cells) > 2);
            (first.starts_with('#')
                && self.delimiter != Delimiter::None
                && !self.could_be_data(row))
                || is_prose
                || first.starts_with("```")
        };
        let titles = rows[..rows.len() - 1].iter().take_while(is_title).count();
        // With no header below it, a title that has every field may be a row with missing values.
        let is_narrow = |row: &&Row| row.cells.len() < rows[rows.len() - 1].cells.len();
        let is_remark = |row: &&Row| is_comment(row) && !row.cells.iter().any(|it| is_number(it));
        let above_data = match self.dialect.keeps_every_row {
            true => {
                rows[..titles].iter().take_while(|row| is_narrow(row) || is_remark(row)).count()
            }
            false => titles,
        };
        let headerless = Start { titles: above_data, header: None, may_be_header: false };
        if self.dialect.has_header == Some(false) {
            return Ok(headerless);
        }
        let widths = rows.iter().map(|row| filled_width(&row.cells));
        let width = most_common(widths).map_or(0, |(width, _)| width);
        let is_full = |row: &Row| {
            let filled = 1 + row.cells[1..].iter().filter(|cell| !cell.is_empty()).count();
            row.cells.len() >= width && 2 * filled > width
        };
        let full = rows.iter().take(MOST_TITLE_ROWS).position(is_full).unwrap_or(0);
        // Further down, or below numbers, such a name is a value.
        let reach = if width == 1 { 1 } else { MOST_FULL_TITLE_ROWS + 1 };
        let named = (full..rows.len().min(full + reach))
            .take_while(|&at| at == full || !rows[at - 1].cells.iter().any(|cell| is_number(cell)))
            .find(|&at| is_full(&rows[at]) && self.has_expected_name(&rows[at]));
        let at = named.unwrap_or(full);
        if named.is_none() && at > 0 && self.names_all_but_row_names(at - 1, width) {
            let names = [String::new()].into_iter().chain(rows[at - 1].cells.iter().cloned());
            return Ok(Start::with_header(at - 1, names.collect()));
        }
        let with_header = |at: usize| Ok(Start::with_header(at, rows[at].cells.clone()));
        match self.judge(at) {
            _ if named.is_some() => with_header(at),
            Verdict::Header => with_header(at),
            _ if self.dialect.has_header == Some(true) => with_header(titles),
            Verdict::Unclear(problem) => Err((at, problem)),
            _ if at > titles && matches!(self.judge(titles), Verdict::Header) => {
                with_header(titles)
            }
            Verdict::LikelyData => Ok(Start { may_be_header: at == titles, ..headerless }),
            Verdict::Data => Ok(headerless),
        }
    }

    /// Whether a row that starts with `#` is as wide as the last, as one with the label `#tag` is.
    fn could_be_data(&self, row: &Row) -> bool {
        !is_comment(row) && self.rows.last().is_some_and(|last| last.cells.len() == row.cells.len())
    }

    fn has_expected_name(&self, row: &Row) -> bool {
        let expected: HashSet<_> =
            self.dialect.expected_names.iter().map(|name| loose_form(name)).collect();
        let is_expected = |(column, cell): (usize, &String)| {
            let alike = self.rows.iter().filter(|row| row.cells.get(column) == Some(cell));
            self.is_word(cell) && expected.contains(&loose_form(cell)) && alike.count() == 1
        };
        !expected.is_empty() && row.cells.iter().enumerate().any(is_expected)
    }

    /// R leaves out the header's cell above the row names.
    fn names_all_but_row_names(&self, at: usize, width: usize) -> bool {
        let (cells, below) = (&self.rows[at].cells, &self.rows[at + 1..]);
        let row_names: HashSet<_> = below.iter().map(|row| &row.cells[0]).collect();
        let is_name = |cell: &&String| self.is_word(cell) || cell.parse::<u64>().is_ok();
        width > 2
            && cells.len() + 1 == width
            && cells.iter().all(|cell| self.is_word(cell))
            && row_names.len() == below.len()
            && row_names.iter().all(is_name)
            && matches!(self.judge(at + 1), Verdict::Data | Verdict::LikelyData)
    }

    fn judge(&self, at: usize) -> Verdict {
        let (cells, below) = (&self.rows[at].cells, &self.rows[at + 1..]);
        FirstRow { cells, below, dialect: self.dialect, delimiter: self.delimiter }.judge()
    }

    fn is_word(&self, cell: &str) -> bool {
        is_word(cell, self.dialect)
    }
}

fn is_comment(row: &Row) -> bool {
    row.cells[0].starts_with("# ")
}

/// The number of cells up to the last that is not blank.
pub(super) fn filled_width(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}
