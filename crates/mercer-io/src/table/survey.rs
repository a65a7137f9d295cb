//! What the columns of a large table hold, gathered a piece at a time.
//!
//! The rules that judge a column look at two counts and at a few telling cells, its *witnesses*: the
//! first values, the first words, the first different ones, and so on. Those are kept as a table of
//! one column, which the same rules then judge in the whole column's place.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::dates::{SAMPLE_CELLS, misfits};
use super::footer::Totals;
use super::numbers::{FEW_WORDS, SAMPLE_WORDS};
use super::spelling::near_miss;
use super::{Cells, Table, Texts, is_code};
use crate::number;

/// More different ones than any rule asks for.
const DIFFERENT_NUMBERS: usize = 4 * FEW_WORDS + 1;
const DIFFERENT_WORDS: usize = 2 * FEW_WORDS + 1;

/// How much of a file a table is.
pub(crate) enum Portion {
    Whole,
    /// Consecutive ones of so many rows.
    Piece {
        first_row: usize,
        rows: usize,
        columns: Arc<Vec<Surveyed>>,
    },
    /// These rows of a column, which has in all so many numbers and so many other words.
    Witnesses {
        rows: Vec<usize>,
        numbers: usize,
        words: usize,
    },
}

/// A whole column.
pub(crate) struct Surveyed {
    /// `None` if its cells have a type of their own, or are plain numbers.
    witnesses: Option<Table>,
    /// How many cells are not blank, and the line of the first.
    pub filled: usize,
    pub first_line: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Survey {
    pub rows: usize,
    columns: Vec<Seen>,
    /// It has the names, the decimal mark and the markers.
    last: Option<Table>,
}

/// A column so far.
#[derive(Default)]
struct Seen {
    cells: Texts,
    rows: Vec<usize>,
    lines: Vec<usize>,
    /// Whether any piece had text that may spell numbers, or text that stays text.
    is_untyped: bool,
    is_text: bool,
    /// The cells that are not missing; those that are no numbers; and those not meant as any.
    present: usize,
    words: usize,
    true_words: usize,
    different_numbers: Vec<f64>,
    different_words: Vec<String>,
    has_code: bool,
    has_misfit: [bool; 2],
    totals: Totals,
    filled: usize,
    first_line: Option<usize>,
}

impl Survey {
    /// On the current rayon pool.
    pub fn add(&mut self, piece: Table) {
        self.columns.resize_with(piece.columns.len(), Seen::default);
        let add = |(at, seen): (usize, &mut Seen)| seen.add(&piece, at, self.rows);
        self.columns.par_iter_mut().enumerate().for_each(add);
        self.rows += piece.rows;
        self.last = Some(piece);
    }

    pub fn totals(&self) -> Vec<Totals> {
        self.columns.iter().map(|seen| seen.totals).collect()
    }

    pub fn finish(self) -> Vec<Surveyed> {
        let Some(last) = self.last else { return Vec::new() };
        let surveyed = |(seen, name): (Seen, &String)| Surveyed {
            filled: seen.filled,
            first_line: seen.first_line,
            witnesses: seen.into_table(name, &last),
        };
        self.columns.into_iter().zip(&last.names).map(surveyed).collect()
    }
}

impl Seen {
    fn add(&mut self, piece: &Table, at: usize, first_row: usize) {
        match &piece.columns[at] {
            Cells::Numbers(numbers) => self.add_numbers(piece, numbers, first_row),
            Cells::Parsed(numbers) => {
                if let Ok(Some(numbers)) = numbers.lock().as_deref() {
                    self.add_numbers(piece, numbers, first_row);
                }
            }
            Cells::Untyped(texts) => {
                self.is_untyped = true;
                self.add_texts(piece, texts, first_row);
            }
            Cells::Text(texts) => {
                self.is_text = true;
                self.add_texts(piece, texts, first_row);
            }
            _ => {}
        }
    }

    fn add_numbers(&mut self, piece: &Table, numbers: &[f64], first_row: usize) {
        let chosen = self.choose(numbers, &[]);
        self.count_filled(piece, |row| !numbers[row].is_nan());
        for row in chosen {
            self.keep(&number::spell(numbers[row]), piece, row, first_row);
        }
    }

    fn add_texts(&mut self, piece: &Table, texts: &Texts, first_row: usize) {
        let (numbers, words) = piece.parse(texts);
        let mut chosen = self.choose(&numbers, &words);
        self.choose_text(piece, texts, &words, &mut chosen);
        self.count_filled(piece, |row| !texts.get(row).trim().is_empty());
        for row in chosen {
            self.keep(texts.get(row), piece, row, first_row);
        }
    }

    fn keep(&mut self, cell: &str, piece: &Table, row: usize, first_row: usize) {
        self.cells.push(cell);
        self.rows.push(first_row + row);
        self.lines.extend(piece.lines.get(row));
    }

    fn count_filled(&mut self, piece: &Table, is_filled: impl Fn(usize) -> bool) {
        let filled = || (0..piece.rows).filter(|&row| is_filled(row));
        self.filled += filled().count();
        self.first_line = self.first_line.or_else(|| piece.lines.get(filled().next()?).copied());
    }

    /// The first cells that are present, the first words, and the first different numbers. A cell
    /// that is missing or a word is NaN.
    fn choose(&mut self, numbers: &[f64], words: &[usize]) -> BTreeSet<usize> {
        let mut chosen = BTreeSet::new();
        let is_present = |row: &usize| !numbers[*row].is_nan() || words.binary_search(row).is_ok();
        let present = (0..numbers.len()).filter(is_present);
        chosen.extend(present.take(SAMPLE_CELLS.saturating_sub(self.present)));
        chosen.extend(words.iter().take(SAMPLE_WORDS.saturating_sub(self.words)));
        self.words += words.len();
        self.present += words.len();
        for (row, &number) in numbers.iter().enumerate().filter(|(_, number)| !number.is_nan()) {
            self.present += 1;
            self.totals.add(number);
            let known = &mut self.different_numbers;
            if known.len() < DIFFERENT_NUMBERS && !known.contains(&number) {
                known.push(number);
                chosen.insert(row);
            }
        }
        chosen
    }

    /// The first different words, the first code, and the dates that settle an order.
    fn choose_text(
        &mut self,
        piece: &Table,
        texts: &Texts,
        words: &[usize],
        chosen: &mut BTreeSet<usize>,
    ) {
        for (row, word) in words.iter().map(|&row| (row, texts.get(row))) {
            // Of the words that start with a letter, only `inf` is meant as a number.
            let is_plain =
                word.starts_with(|first: char| first.is_alphabetic() && !"iI".contains(first));
            if is_plain || near_miss(word).is_none() {
                self.true_words += 1;
                let known = &mut self.different_words;
                if known.len() < DIFFERENT_WORDS && !known.iter().any(|own| own == word) {
                    known.push(word.into());
                    chosen.insert(row);
                }
            }
        }
        if !self.has_code
            && let Some(row) = texts.iter().position(is_code)
        {
            self.has_code = true;
            chosen.insert(row);
        }
        let rows = misfits(texts, |cell| piece.markers.is_missing(cell));
        for (is_known, row) in self.has_misfit.iter_mut().zip(rows) {
            chosen.extend(row.filter(|_| !*is_known));
            *is_known |= row.is_some();
        }
    }

    fn into_table(self, name: &str, piece: &Table) -> Option<Table> {
        let cells = match (self.is_text, self.is_untyped) {
            (true, _) => Cells::Text(self.cells),
            (_, true) => Cells::Untyped(self.cells),
            _ => return None,
        };
        let mut table =
            Table::new(&piece.name, Some(vec![name.into()]), vec![cells], self.lines).ok()?;
        table.has_header = piece.has_header;
        table.marks = piece.marks;
        table.markers = piece.markers.clone();
        let numbers = self.present - self.true_words;
        let words = self.true_words;
        table.portion = Portion::Witnesses { rows: self.rows, numbers, words };
        Some(table)
    }
}

impl Table {
    /// Whether it is one of a [`LargeTable`](crate::LargeTable)'s.
    pub fn is_piece(&self) -> bool {
        matches!(self.portion, Portion::Piece { .. })
    }

    /// A row's number in its file, from 0.
    pub fn row_in_file(&self, row: usize) -> usize {
        match &self.portion {
            Portion::Whole => row,
            Portion::Piece { first_row, .. } => first_row + row,
            Portion::Witnesses { rows, .. } => rows[row],
        }
    }

    /// Those of a piece's column, if it has any.
    pub(super) fn witnesses(&self, column: usize) -> Option<&Self> {
        let Portion::Piece { columns, .. } = &self.portion else { return None };
        columns[column].witnesses.as_ref()
    }

    /// The cells that show what a column holds.
    pub(super) fn evidence(&self, column: usize) -> &Cells {
        self.witnesses(column).map_or(&self.columns[column], |witnesses| &witnesses.columns[0])
    }

    /// A text file's column, unless it is plain numbers.
    pub(crate) fn untyped(&self, column: usize) -> Option<&Texts> {
        let Cells::Untyped(texts) = &self.columns[column] else { return None };
        Some(texts)
    }
}
