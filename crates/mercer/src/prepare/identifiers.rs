//! Telling the columns that name their rows, or hold free text, from features.

use mercer_io::loose_form;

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
    let counts_rows = counts_rows(&values);
    values.sort_unstable_by(f64::total_cmp);
    counts_rows || (is_called_an_identifier(name) && values.is_sorted_by(|a, b| a < b))
}

/// From about 0, in order. A fold or a sample has gaps.
fn counts_rows(values: &[f64]) -> bool {
    let len = values.len() as f64;
    values.len() >= FEWEST_ROW_NUMBERS
        && values.is_sorted_by(|a, b| a < b)
        && (0.0..len / 10.0).contains(&values[0])
        && values[values.len() - 1] < 3.0 * len
}

pub fn is_called_an_identifier(name: &str) -> bool {
    let last_word = name.rsplit(|letter: char| !letter.is_alphanumeric()).next().unwrap_or(name);
    let stem = name.strip_suffix("Id").or(name.strip_suffix("ID"));
    last_word.eq_ignore_ascii_case("id")
        || stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
        || ROW_NUMBER_NAMES.contains(&&*loose_form(name))
}

/// Whether `present` strings with these distinct values are too varied to be categories.
pub fn seldom_repeat(distinct: &[String], present: usize) -> bool {
    distinct.len() >= FEWEST_IDENTIFIERS && 2 * distinct.len() > present
}

/// Whether most are several words or a long run of letters, as codes are not.
pub fn are_text(distinct: &[String]) -> bool {
    let is_text = |text: &&String| {
        text.contains(' ')
            || (text.chars().count() >= LONG_WORD && !text.contains(char::is_numeric))
    };
    2 * distinct.iter().filter(is_text).count() > distinct.len()
}
