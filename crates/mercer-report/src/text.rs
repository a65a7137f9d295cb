//! Text from the user's data, made fit to show.

use mercer::Class;

pub fn class_name(class: &Class) -> String {
    printable(&class.to_string())
}

/// Text that stays on its line, and sends a terminal no commands.
pub fn printable(text: &str) -> String {
    let shown = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(shown).collect()
}

/// The start of a list, and its length if there is more.
pub fn abridged(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    const SHOWN: usize = 30;
    let more = (items.len() > SHOWN).then(|| format!("... ({} in all)", items.len()));
    items.take(SHOWN).chain(more).collect::<Vec<_>>().join(separator)
}
