//! Whether a row names the columns below it, judged from its cells alone.

use std::collections::HashSet;

use super::syntax::Row;
use super::{Delimiter, Dialect};
use crate::Problem;
use crate::date::{LIKELY_YEARS, seconds_since_1970};
use crate::error::excerpt;
use crate::table::spelling::{boolean, is_number, near_miss};

const USUAL_NAMES: [&str; 17] = [
    "label",
    "class",
    "target",
    "category",
    "text",
    "string",
    "sequence",
    "seq",
    "message",
    "sentence",
    "name",
    "id",
    "body",
    "content",
    "review",
    "comment",
    "description",
];
const LONGEST_NAME: usize = 24;
/// Data seldom counts up for this long.
const LONG_COUNT: usize = 5;

/// What makes a first row a header, besides a name that is expected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HeaderSigns {
    /// Whatever sets it apart from the rows below.
    #[default]
    Any,
    /// Words above numbers, or several cells that are all usual names.
    NamesOrWords,
    /// Only such names, since any other text could be a row.
    Names,
}

pub(super) enum Verdict {
    Header,
    Data,
    /// Its numbers count up, which those of a short row may do by chance.
    LikelyData,
    Unclear(Problem),
}

impl Verdict {
    fn header_if(is_header: bool) -> Self {
        if is_header { Self::Header } else { Self::Data }
    }
}

pub(super) struct FirstRow<'a> {
    pub cells: &'a [String],
    pub below: &'a [Row],
    pub dialect: &'a Dialect,
    pub delimiter: Delimiter,
}

impl FirstRow<'_> {
    pub fn judge(&self) -> Verdict {
        let columns = || 0..self.cells.len();
        let is_word_above_numbers =
            |column: usize| self.is_numeric(column) && is_word(&self.cells[column], self.dialect);
        let is_allowed = match self.dialect.header_signs {
            HeaderSigns::Any => true,
            _ if self.cells.len() > 1 && columns().all(|column| self.has_usual_name(column)) => {
                true
            }
            HeaderSigns::NamesOrWords => columns().any(is_word_above_numbers),
            HeaderSigns::Names => false,
        };
        match self.by_its_looks() {
            verdict if is_allowed => verdict,
            Verdict::Header if count_start(self.cells).is_some() => Verdict::LikelyData,
            _ => Verdict::Data,
        }
    }

    fn by_its_looks(&self) -> Verdict {
        if self.below.is_empty() {
            let has_values = self.cells.iter().any(|cell| is_value(cell));
            return Verdict::header_if(self.cells.len() > 2 && !has_values);
        }
        if self.cells == ["", "0"] && !self.dialect.is_matrix {
            // pandas writes this above a series with no name.
            let index = Vec::from_iter(self.below.iter().map(|row| &row.cells[0]));
            let counts_rows = count_start(&index) == Some(0);
            return if counts_rows { Verdict::Header } else { Verdict::LikelyData };
        }
        let (numeric, textual): (Vec<usize>, Vec<usize>) =
            (0..self.cells.len()).partition(|&column| self.is_numeric(column));
        let has_long_text = textual.iter().any(|&column| !self.is_short(column));
        if self.may_be_string() && numeric.len() == 1 && has_long_text {
            return Verdict::Data;
        }
        let tops = || numeric.iter().map(|&column| self.cells[column].as_str());
        let words = Vec::from_iter(tops().filter(|cell| is_word(cell, self.dialect)));
        let numbers = Vec::from_iter(tops().filter(|cell| is_value(cell)));
        let is_all_counted = count_start(self.cells) == Some(0) && !self.dialect.is_matrix;
        let has_text = |&column: &usize| self.under(column).all(|cell| is_word(cell, self.dialect));
        if let Some(word) = words.first() {
            match words.len() >= numbers.len() || count_start(&numbers).is_some() {
                true => Verdict::Header,
                false => Verdict::Unclear(Problem::UnclearHeader(excerpt(word))),
            }
        } else if self.has_numbered_names()
            || (is_all_counted && (textual.iter().any(has_text) || self.is_expected()))
        {
            Verdict::Header
        } else if numbers.is_empty() {
            self.above_text()
        } else if let Some(start) = count_start(&numbers) {
            self.counting(start, numbers.len(), &textual)
        } else {
            Verdict::Data
        }
    }

    /// Whether it is like `,0,1,2,label`, which pandas writes for numbered columns, with or without
    /// the index and further names, and something shows that these are no values.
    fn has_numbered_names(&self) -> bool {
        let first = usize::from(self.cells[0].is_empty());
        let is_number_of = |&column: &usize| self.cells[column] == (column - first).to_string();
        let count = (first..self.cells.len()).take_while(is_number_of).count();
        let mut numbered = first..first + count;
        let named = first + count..self.cells.len();
        let is_above_text = |column| {
            self.under(column).any(|cell| is_word(cell, self.dialect))
                && !self.under(column).any(is_value)
        };
        let has_name = named.clone().any(|at| self.has_usual_name(at) && !self.recurs(at));
        !self.dialect.is_matrix
            && count > 0
            && first + count > 1
            && self.cells[named].iter().all(|cell| is_word(cell, self.dialect))
            && (has_name || (count > 1 && numbered.any(is_above_text)))
    }

    /// For a row whose numbers count up, as years do, and the names that pandas gives to columns.
    fn counting(&self, start: i32, count: usize, textual: &[usize]) -> Verdict {
        let has_name = |&column: &usize| self.has_usual_name(column) && !self.recurs(column);
        let has_fractions =
            || self.below.iter().flat_map(|row| &row.cells).any(|it| it.contains('.'));
        let is_pandas = start == 0 && count > 2;
        // A column of labels has its 0 or 1 again whether or not that is its name.
        let is_odd_pair = || start == 0 && !(0..self.cells.len()).all(|column| self.recurs(column));
        if textual.iter().any(has_name) || (start == 0 && self.cells[0].is_empty()) {
            Verdict::Header
        } else if self.dialect.is_matrix {
            Verdict::Data
        } else if is_pandas && has_fractions() {
            Verdict::Header
        } else if is_pandas && !self.dialect.keeps_every_row {
            Verdict::Unclear(Problem::CountingHeader)
        } else if is_pandas || count >= LONG_COUNT || LIKELY_YEARS.contains(&start) || is_odd_pair()
        {
            Verdict::LikelyData
        } else {
            Verdict::Data
        }
    }

    /// For a row with nothing above numbers.
    fn above_text(&self) -> Verdict {
        let filled = (0..self.cells.len()).filter(|&column| !self.cells[column].is_empty());
        let (recurring, new): (Vec<usize>, Vec<usize>) = filled.partition(|&at| self.recurs(at));
        let has_usual_name = new.iter().any(|&column| self.has_usual_name(column));
        let odd = new.iter().find(|&&column| self.stands_out(column));
        let are_short = (0..self.cells.len()).all(|column| self.is_short(column));
        if !has_usual_name && (0..self.cells.len()).any(|column| self.is_among_dates(column)) {
            return Verdict::Data;
        }
        match (&recurring[..], odd) {
            ([], _) if self.may_be_string() => {
                let is_telling = has_usual_name || odd.is_some();
                Verdict::header_if(self.cells.len() == 2 && is_telling && are_short)
            }
            ([], _) => Verdict::header_if(self.cells.iter().any(|it| is_word(it, self.dialect))),
            // A column of labels may be called after one of them.
            ([_], _) if has_usual_name && are_short => Verdict::Header,
            (&[value], Some(&name)) if are_short => Verdict::Unclear(Problem::RecurringHeader {
                name: excerpt(&self.cells[name]),
                value: excerpt(&self.cells[value]),
            }),
            _ => Verdict::Data,
        }
    }

    fn under(&self, column: usize) -> impl Iterator<Item = &str> {
        let cells = self.below.iter().filter_map(move |row| row.cells.get(column));
        cells.map(String::as_str).filter(|cell| !cell.is_empty())
    }

    fn is_among_dates(&self, column: usize) -> bool {
        let dates = self.under(column).filter(|cell| looks_like_a_date(cell)).count();
        looks_like_a_date(&self.cells[column]) && 2 * dates > self.under(column).count()
    }

    fn is_numeric(&self, column: usize) -> bool {
        let numbers = self.under(column).filter(|cell| is_value(cell)).count();
        let words = self.under(column).filter(|cell| is_word(cell, self.dialect)).count();
        numbers > 0 && numbers >= words
    }

    /// This is the shape of a label and a string, which seldom has a header.
    fn may_be_string(&self) -> bool {
        matches!(self.delimiter, Delimiter::Tab | Delimiter::None) && self.cells.len() <= 2
    }

    /// Whether every cell is a name that a model or a flag has.
    fn is_expected(&self) -> bool {
        let expected: HashSet<_> = self.dialect.expected_names.iter().collect();
        self.cells.iter().all(|cell| expected.contains(cell))
    }

    fn is_short(&self, column: usize) -> bool {
        self.cells[column].len() <= LONGEST_NAME
    }

    fn has_usual_name(&self, column: usize) -> bool {
        USUAL_NAMES.contains(&&*self.cells[column].to_lowercase())
    }

    fn recurs(&self, column: usize) -> bool {
        self.under(column).any(|cell| cell == self.cells[column])
    }

    /// Whether a new cell lies above a few categories, or is one word above sentences or far longer
    /// strings.
    fn stands_out(&self, column: usize) -> bool {
        let top = &self.cells[column];
        let cells = Vec::from_iter(self.under(column));
        let is_unlike = |cell: &&&str| cell.contains(' ') || cell.len() > 3 * top.len();
        let is_above_text =
            !top.contains(' ') && 10 * cells.iter().filter(is_unlike).count() > 9 * cells.len();
        let categories = cells.iter().collect::<HashSet<_>>().len();
        cells.len() > 2 && (is_above_text || 10 * categories <= cells.len())
    }
}

/// The first of several whole numbers that each exceed the last by one.
fn count_start(cells: &[impl AsRef<str>]) -> Option<i32> {
    let number = |at: usize| cells.get(at)?.as_ref().parse::<i32>().ok();
    let follows = |at: usize| {
        number(at).is_some() && number(at) == number(at - 1).and_then(|it| it.checked_add(1))
    };
    number(0).filter(|_| cells.len() > 1 && (1..cells.len()).all(follows))
}

/// Also a date whose order is open, or a time: three numbers, and perhaps more after a space.
fn looks_like_a_date(cell: &str) -> bool {
    let parts = cell.split(' ').next().unwrap_or_default().split(['/', '-', '.', ':']);
    let has_three_numbers = parts.map(|part| part.parse::<u16>().is_ok()).eq([true; 3]);
    has_three_numbers || seconds_since_1970(cell).is_some()
}

fn is_value(cell: &str) -> bool {
    is_number(cell) || boolean(cell).is_some() || near_miss(cell).is_some()
}

pub(super) fn is_word(cell: &str, dialect: &Dialect) -> bool {
    !is_value(cell) && !dialect.markers.is_missing_number(cell)
}
