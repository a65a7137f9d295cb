//! Finding where a table starts, and whether its first row names the columns.

use std::collections::HashSet;

use super::syntax::{Row, most_common};
use super::{Delimiter, Dialect};
use crate::Problem;
use crate::error::excerpt;
use crate::table::loose_form;
use crate::table::spelling::{boolean, is_number, near_miss};

/// A header is looked for among this many rows.
const MOST_TITLE_ROWS: usize = 50;
const MOST_FULL_TITLE_ROWS: usize = 3;
const USUAL_NAMES: [&str; 12] = [
    "label", "class", "target", "category", "text", "string", "sequence", "seq", "message",
    "sentence", "name", "id",
];

pub(super) struct Start {
    /// How many of the sample's rows lie above the table.
    pub titles: usize,
    pub header: Option<Vec<String>>,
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
            let is_prose = filled_width(row) == 1
                && first.contains(' ')
                && rows.iter().any(|row| filled_width(row) > 2);
            (first.starts_with('#')
                && self.delimiter != Delimiter::None
                && !self.could_be_data(row))
                || is_prose
                || first.starts_with("```")
        };
        let titles = rows[..rows.len() - 1].iter().take_while(is_title).count();
        let headerless = Start { titles, header: None };
        if self.dialect.has_header == Some(false) {
            return Ok(headerless);
        }
        let width = most_common(rows.iter().map(filled_width)).map_or(0, |(width, _)| width);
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
            return Ok(Start { titles: at - 1, header: Some(names.collect()) });
        }
        let with_header = |at: usize| Start { titles: at, header: Some(rows[at].cells.clone()) };
        let is_given = self.dialect.has_header == Some(true);
        match self.is_header(at) {
            _ if named.is_some() => Ok(with_header(at)),
            Ok(true) => Ok(with_header(at)),
            _ if is_given => Ok(with_header(titles)),
            Ok(false) if at > titles && self.is_header(titles).unwrap_or(false) => {
                Ok(with_header(titles))
            }
            Ok(false) => Ok(headerless),
            Err(problem) => Err((at, problem)),
        }
    }

    /// Whether a row that starts with `#` is as wide as the last, as one with the label `#tag` is.
    fn could_be_data(&self, row: &Row) -> bool {
        !row.cells[0].starts_with("# ")
            && self.rows.last().is_some_and(|last| last.cells.len() == row.cells.len())
    }

    fn has_expected_name(&self, row: &Row) -> bool {
        let expected: HashSet<_> =
            self.dialect.expected_names.iter().map(|name| loose_form(name)).collect();
        let is_expected = |(column, cell): (usize, &String)| {
            self.is_word(cell)
                && expected.contains(&loose_form(cell))
                && self
                    .rows
                    .iter()
                    .filter(|row| row.cells.get(column) == Some(cell))
                    .nth(1)
                    .is_none()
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
            && !self.is_header(at + 1).unwrap_or(true)
    }

    fn is_header(&self, at: usize) -> Result<bool, Problem> {
        let (first, below) = (&self.rows[at].cells, &self.rows[at + 1..]);
        let under = |column: usize| below.iter().filter_map(move |row| row.cells.get(column));
        let is_numeric = |&column: &usize| {
            let numbers = under(column).filter(|cell| is_value(cell)).count();
            numbers > 0 && numbers >= under(column).filter(|cell| self.is_word(cell)).count()
        };
        let tops: Vec<&String> =
            (0..first.len()).filter(is_numeric).map(|column| &first[column]).collect();
        let words: Vec<_> = tops.iter().filter(|cell| self.is_word(cell)).collect();
        let numbers: Vec<_> = tops
            .iter()
            .filter(|cell| is_value(cell))
            .map(|cell| cell.parse::<i32>().ok())
            .collect();
        // Years, or the numbers that pandas gives to columns.
        let count_up = numbers
            .windows(2)
            .all(|pair| pair[0].is_some() && pair[0].and_then(|one| one.checked_add(1)) == pair[1]);
        // This is the shape of a label and a string, which seldom has a header.
        let may_be_string =
            matches!(self.delimiter, Delimiter::Tab | Delimiter::None) && first.len() <= 2;
        let is_short = |cell: &String| cell.len() <= 24;
        if below.is_empty() {
            Ok(first.len() > 2 && first.iter().all(|cell| !is_value(cell)))
        } else if may_be_string
            && tops.len() == 1
            && (0..first.len()).any(|at| !is_numeric(&at) && !is_short(&first[at]))
        {
            Ok(false)
        } else if let Some(word) = words.first() {
            let is_clear = words.len() >= numbers.len() || (count_up && numbers.len() > 1);
            if is_clear { Ok(true) } else { Err(Problem::UnclearHeader(excerpt(word))) }
        } else if !numbers.is_empty() {
            let has_fractions =
                below.iter().flat_map(|row| &row.cells).any(|cell| cell.contains('.'));
            let is_pandas = first[0].is_empty()
                || (has_fractions && numbers.len() > 2 && !self.dialect.is_matrix);
            Ok(count_up && numbers.len() > 1 && numbers[0] == Some(0) && is_pandas)
        } else if first
            .iter()
            .enumerate()
            .any(|(column, top)| under(column).any(|cell| cell == top))
        {
            Ok(false)
        } else if may_be_string {
            let is_usual = |cell: &String| USUAL_NAMES.contains(&&*cell.to_lowercase());
            let stands_out =
                |column| 10 * under(column).collect::<HashSet<_>>().len() <= below.len();
            let is_telling = first.iter().any(is_usual) || (0..first.len()).any(stands_out);
            Ok(first.len() == 2 && is_telling && first.iter().all(is_short))
        } else {
            Ok(first.iter().any(|cell| self.is_word(cell)))
        }
    }

    fn is_word(&self, cell: &str) -> bool {
        !is_value(cell) && !self.dialect.markers.is_missing_number(cell)
    }
}

fn is_value(cell: &str) -> bool {
    is_number(cell) || boolean(cell).is_some() || near_miss(cell).is_some()
}

/// The number of cells up to the last that is not blank.
pub(super) fn filled_width(row: &Row) -> usize {
    row.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}
