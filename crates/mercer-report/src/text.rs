//! Text from the user's data, made fit to show.

use mercer::Class;

/// Whether a character commands a terminal, breaks a line, or reorders the text around it.
pub fn is_unprintable(letter: char) -> bool {
    const SEPARATORS: [char; 2] = ['\u{2028}', '\u{2029}'];
    let overrides_direction = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    letter.is_control() || overrides_direction || SEPARATORS.contains(&letter)
}

/// The text with some characters spelt out, such as `\n` or `\u{1b}`.
pub fn escaped(text: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_escaped(letter) {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown
}

/// Text that stays on its line, and sends a terminal no commands.
pub fn printable(text: &str) -> String {
    escaped(text, is_unprintable)
}

/// As a message shows it.
pub fn class_name(class: &Class) -> String {
    printable(&class.to_string())
}

/// The first so many letters, and the `ellipsis` if there are more.
pub(crate) fn cut(text: &str, letters: usize, ellipsis: &str) -> String {
    match text.char_indices().nth(letters) {
        Some((end, _)) => format!("{}{ellipsis}", &text[..end]),
        None => text.into(),
    }
}

/// The start of a list, and its length if there is more.
pub fn abridged(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    const SHOWN: usize = 30;
    let more = (items.len() > SHOWN).then(|| format!("... ({} in all)", items.len()));
    items.take(SHOWN).chain(more).collect::<Vec<_>>().join(separator)
}

/// A table's rows, under a row of headings.
pub(crate) fn headed(
    headings: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Vec<Vec<String>> {
    let mut all = vec![headings.iter().map(|&heading| heading.into()).collect()];
    all.extend(rows);
    all
}
