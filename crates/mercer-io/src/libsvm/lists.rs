//! Rows that start with a list of labels, as in `1,3,7 1:0.5`, or with none.
//!
//! Only the whole file shows whether `1,5` is two labels or a decimal comma, and whether a row without
//! a label is a slip. So such rows are noted as they come, and judged at the end.

use super::Rows;
use super::parse::label_mismatch;
use crate::Problem;
use crate::error::excerpt;
use crate::number::leading_number;

/// How many labels a row has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Labelling {
    /// One, unless no row has any.
    One,
    /// Any number.
    Lists,
    /// Any number if some row has several, and otherwise one.
    Either,
    /// The same, where nothing depends on whether `1,5` is a list or a number.
    Unused,
}

/// The labels of a file whose rows may have any number.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelLists {
    /// Each row's, as they were written.
    pub of_row: Vec<Vec<f64>>,
    /// Whether every list could also be a number with a decimal comma, and nobody said which.
    pub are_in_doubt: bool,
}

/// A line that does not start with exactly one label.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Listed {
    pub line: usize,
    pub labels: Vec<f64>,
    /// As it was written, if it is more like a number with a comma in it.
    pub numeral: Option<String>,
    /// A lone space, which is how a row with no labels and no features is written.
    pub is_blank: bool,
}

impl Listed {
    pub fn unlabelled(line: usize) -> Self {
        Self { line, labels: Vec::new(), numeral: None, is_blank: false }
    }

    /// `None` unless the word is numbers with commas between.
    pub fn of_word(word: &[u8], line: usize) -> Option<Self> {
        let parts = || word.split(|&byte| byte == b',');
        let label = |part: &[u8]| {
            let (label, length) = leading_number(part)?;
            (length == part.len() && label.is_finite()).then_some(label + 0.0)
        };
        let labels: Vec<f64> = parts().map(label).collect::<Option<_>>()?;
        let is_padded = parts().skip(1).any(|part| matches!(part, [b'0', b'0'..=b'9', ..]));
        let is_like_number = is_padded
            || labels.iter().any(|label| label.fract() != 0.0)
            || matches!(labels[..], [whole, decimals] if word[0] == b'-' || whole >= decimals);
        Some(Self { line, labels, numeral: is_like_number.then(|| excerpt(word)), is_blank: false })
    }
}

impl Rows {
    /// Settles what the noted lines mean. A problem comes with its line.
    pub(super) fn settle_lists(&mut self, labelling: Labelling) -> Result<(), (usize, Problem)> {
        let listed = std::mem::take(&mut self.listed);
        let mut are_in_doubt = false;
        if labelling != Labelling::Lists && listed.iter().all(|one| one.labels.is_empty()) {
            return self.settle_single_labels(&listed);
        } else if labelling == Labelling::Either {
            // No number has two decimal commas, and no quantity is left out.
            are_in_doubt = listed.iter().all(|one| one.labels.len() == 2 || one.is_blank);
            let is_telling = |one: &&Listed| are_in_doubt || one.labels.len() > 2;
            let mut numerals = listed.iter().filter(is_telling);
            if let Some((line, word)) =
                numerals.find_map(|one| Some((one.line, one.numeral.clone()?)))
            {
                return Err((line, Problem::ListOrNumber(word)));
            }
        }
        let of_row = self.lists(listed);
        if of_row.iter().any(|labels| !labels.is_empty()) {
            self.label_lists = Some(LabelLists { of_row, are_in_doubt });
        }
        Ok(())
    }

    /// Every row has a label, or none has.
    fn settle_single_labels(&mut self, listed: &[Listed]) -> Result<(), (usize, Problem)> {
        let unlabelled =
            Vec::from_iter(listed.iter().filter(|one| !one.is_blank).map(|one| one.line));
        let Some(&first) = unlabelled.first() else { return Ok(()) };
        match self.lines.iter().find(|line| unlabelled.binary_search(line).is_err()) {
            Some(&labelled) => Err((first.max(labelled), label_mismatch(labelled > first))),
            None => {
                self.labels = None;
                Ok(())
            }
        }
    }

    /// Each row's labels, in place of the single ones. Blank lines become rows.
    fn lists(&mut self, listed: Vec<Listed>) -> Vec<Vec<f64>> {
        let singles = self.labels.take().unwrap_or_default();
        let mut listed = listed.into_iter().peekable();
        let mut rows = Vec::new();
        let mut start = 0;
        for ((&line, &end), single) in self.lines.iter().zip(&self.offsets[1..]).zip(singles) {
            while let Some(blank) = listed.next_if(|one| one.line < line) {
                rows.push((blank.line, (start, Vec::new())));
            }
            let own = listed.next_if(|one| one.line == line);
            rows.push((line, (end, own.map_or_else(|| vec![single], |own| own.labels))));
            start = end;
        }
        rows.extend(listed.map(|blank| (blank.line, (start, Vec::new()))));
        let (lines, (ends, lists)): (Vec<_>, (Vec<_>, Vec<_>)) = rows.into_iter().unzip();
        (self.lines, self.offsets) = (lines, [vec![0], ends].concat());
        lists
    }
}
