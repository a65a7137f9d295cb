//! Choosing the delimiter, from the flags, the text, the file's name and an earlier file like it.

use super::spaces::with_spaces_alone;
use super::syntax::{Syntax, head, most_common};
use super::{Delimiter, Dialect};
use crate::Decimal;
use crate::format::extension;
use crate::text::split_line;

/// Where the text starts after the skipped lines and Excel's `sep=;`, and what that declares.
pub fn preamble(text: &[u8], skip: usize) -> (usize, Option<Delimiter>) {
    let mut rest = text;
    for _ in 0..skip.min(text.len()) {
        rest = split_line(rest).1;
    }
    let (line, after) = split_line(rest);
    let is_declared = |delimiter: &Delimiter| {
        let line = line.strip_prefix(b"\"").unwrap_or(line);
        line.get(..4).is_some_and(|word| word.eq_ignore_ascii_case(b"sep="))
            && line.get(4) == Some(&delimiter.byte())
    };
    let declared = [Delimiter::Comma, Delimiter::Semicolon, Delimiter::Tab, Delimiter::Pipe]
        .into_iter()
        .find(is_declared);
    (text.len() - if declared.is_some() { after.len() } else { rest.len() }, declared)
}

/// A flag holds, or else `sep=` or the guess. It gives way only where it may be meant for another file,
/// or where an earlier file had spaces, and another delimiter then comes nearer to that file's width.
pub fn choose(
    text: &[u8],
    declared: Option<Delimiter>,
    name: &str,
    dialect: &Dialect,
) -> Delimiter {
    let own = || declared.unwrap_or_else(|| guess(text, name, dialect));
    let was_spaced = dialect.earlier_delimiter.as_deref() == Some(Delimiter::Space.name());
    let (usual, other) = match dialect.delimiter {
        Some(given) if dialect.is_shared && given != Delimiter::None => (given, own()),
        Some(given) => return given,
        // Spaces are seldom guessed, since text has them too.
        None if was_spaced && !dialect.may_be_strings => (own(), Delimiter::Space),
        None => return own(),
    };
    let [(usual_width, is_usual_even), (other_width, is_even)] =
        [usual, other].map(|one| width(text, one));
    let fits = |delimiter, width| widths(text, delimiter).iter().all(|&own| own == width);
    let fits_better = match dialect.earlier_width {
        // Between tabs, a blank cell would vanish in a run of spaces.
        Some(earlier) if other == Delimiter::Tab && fits(other, earlier) => !fits(usual, earlier),
        // New rows may lack only their label.
        Some(earlier) if usual_width > 1 && usual_width + 1 == earlier => false,
        Some(earlier) => other_width.abs_diff(earlier) < usual_width.abs_diff(earlier),
        None => usual == Delimiter::Space && (usual_width == 1 || !is_usual_even),
    };
    if fits_better && is_even && other_width > 1 { other } else { usual }
}

/// The most common number of fields in the first rows, and whether three in four have it.
pub fn width(text: &[u8], delimiter: Delimiter) -> (usize, bool) {
    let widths = widths(text, delimiter);
    let (width, count) = most_common(widths.iter().copied()).unwrap_or((1, 0));
    (width, 4 * count >= 3 * widths.len())
}

fn widths(text: &[u8], delimiter: Delimiter) -> Vec<usize> {
    let spaced = (delimiter == Delimiter::Space).then(|| with_spaces_alone(head(text))).flatten();
    let rows = Syntax::sample_loosely(spaced.as_deref().unwrap_or(text), delimiter);
    rows.iter().map(|row| row.cells.len()).collect()
}

fn guess(text: &[u8], name: &str, dialect: &Dialect) -> Delimiter {
    let detected = Delimiter::detect(text);
    let is_csv = extension(name) == "csv";
    if dialect.may_be_one_number && detected == Some(Delimiter::Comma) && has_lone_numbers(text) {
        return Delimiter::Semicolon;
    } else if !dialect.may_be_strings || is_csv {
        return detected.unwrap_or(if is_csv { Delimiter::Comma } else { Delimiter::Tab });
    } else if head(text).contains(&b'\t') {
        return Delimiter::Tab;
    }
    let is_table = |&delimiter: &Delimiter| {
        let rows = Syntax { delimiter, has_quotes: true }.sample(text);
        let is_expected = |cell| dialect.expected_names.contains(cell);
        dialect.has_header == Some(true)
            || rows.first().is_some_and(|row| row.cells.iter().any(is_expected))
            || (!dialect.had_header
                && dialect.earlier_delimiter.as_deref() == Some(delimiter.name())
                && rows.iter().all(|row| row.cells.len() > 1))
    };
    detected.filter(is_table).unwrap_or(Delimiter::None)
}

/// Whether each line is one number with a decimal comma, or else has no comma, like a column's name.
fn has_lone_numbers(text: &[u8]) -> bool {
    let is_lone = |line: &str| !line.contains(',') || Decimal::Comma.parse(line.trim()).is_some();
    String::from_utf8_lossy(head(text)).split(['\n', '\r']).all(is_lone)
}
