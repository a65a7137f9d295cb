//! Telling the columns that name their rows, or hold free text, from features.

use mercer_io::loose_form;

use super::distinct::Distinct;

/// With fewer distinct values than this, no column is taken for an identifier.
const FEWEST_IDENTIFIERS: usize = 20;
/// Fewer whole numbers that count up could be ages, days or percentages.
const FEWEST_ROW_NUMBERS: usize = 130;
const ROW_NUMBER_NAMES: [&str; 9] =
    ["index", "idx", "key", "no", "row", "rownames", "rownum", "rownumber", "unnamed0"];
/// A string of this many letters and no digits is a sequence, or text in a script with no spaces.
const LONG_WORD: usize = 12;

/// Whether whole numbers that all differ are called an identifier, or count the rows. Being
/// distinct is not enough, since measurements often are.
pub fn numbers_identify(name: &str, mut values: Vec<f64>) -> bool {
    if values.len() < FEWEST_IDENTIFIERS || values.iter().any(|value| value.fract() != 0.0) {
        return false;
    }
    let rise = values.is_sorted_by(|a, b| a < b);
    let counts_rows = rise && counts_rows(values.len(), values[0], values[values.len() - 1]);
    values.sort_unstable_by(f64::total_cmp);
    counts_rows || (is_called_an_identifier(name) && values.is_sorted_by(|a, b| a < b))
}

/// Of numbers that rise: from about 0. A fold or a sample has gaps.
fn counts_rows(count: usize, first: f64, last: f64) -> bool {
    let len = count as f64;
    count >= FEWEST_ROW_NUMBERS && (0.0..len / 10.0).contains(&first) && last < 3.0 * len
}

/// As [`numbers_identify`], for more numbers than can be kept. Repeats are looked for in a sample, so
/// a rare one may be missed.
pub struct Numbering {
    count: usize,
    ends: [f64; 2],
    are_whole: bool,
    rise: bool,
    /// If the column is called an identifier.
    distinct: Option<Distinct>,
}

impl Numbering {
    pub fn new(name: &str) -> Self {
        let distinct = is_called_an_identifier(name).then(Distinct::default);
        Self { count: 0, ends: [f64::NEG_INFINITY; 2], are_whole: true, rise: true, distinct }
    }

    pub fn add(&mut self, value: f64) {
        if !self.may_identify() {
            return;
        }
        self.are_whole &= value.fract() == 0.0;
        self.rise &= value > self.ends[1];
        self.ends = [if self.count == 0 { value } else { self.ends[0] }, value];
        self.count += 1;
        self.distinct.iter_mut().for_each(|distinct| distinct.add(&value.to_le_bytes()));
    }

    pub fn identifies(&self) -> bool {
        let counts_rows = self.rise && counts_rows(self.count, self.ends[0], self.ends[1]);
        self.may_identify()
            && self.count >= FEWEST_IDENTIFIERS
            && (counts_rows || self.distinct.is_some())
    }

    fn may_identify(&self) -> bool {
        self.are_whole && (self.rise || self.distinct.as_ref().is_some_and(|all| !all.has_repeats))
    }
}

pub fn is_called_an_identifier(name: &str) -> bool {
    let last_word = name.rsplit(|letter: char| !letter.is_alphanumeric()).next().unwrap_or(name);
    let stem = name.strip_suffix("Id").or(name.strip_suffix("ID"));
    last_word.eq_ignore_ascii_case("id")
        || stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
        || ROW_NUMBER_NAMES.contains(&&*loose_form(name))
}

/// Whether `present` strings with so many `distinct` values are too varied to be categories.
pub fn seldom_repeat(distinct: usize, present: usize) -> bool {
    distinct >= FEWEST_IDENTIFIERS && 2 * distinct > present
}

/// Whether most are several words or a long run of letters, as codes are not.
pub fn are_text(distinct: &[String]) -> bool {
    let is_text = |text: &&String| {
        text.contains(' ')
            || (text.chars().count() >= LONG_WORD && !text.contains(char::is_numeric))
    };
    2 * distinct.iter().filter(is_text).count() > distinct.len()
}
