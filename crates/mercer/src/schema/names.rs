//! The one way of matching columns' names: exactly, or else apart from case, spaces and punctuation.

use std::collections::HashMap;

use mercer_io::loose_form;

/// Where each wanted name is among `names`. No column is matched twice, and a loose match counts
/// only if it is the only one.
pub fn find(names: &[impl AsRef<str>], wanted: &[&str]) -> Vec<Option<usize>> {
    let exact: HashMap<&str, usize> = names.iter().map(AsRef::as_ref).zip(0..).collect();
    let mut places: Vec<_> = wanted.iter().map(|name| exact.get(name).copied()).collect();
    if places.iter().all(Option::is_some) {
        return places;
    }
    let mut is_spare = vec![true; names.len()];
    places.iter().flatten().for_each(|&at| is_spare[at] = false);
    let mut loose = HashMap::<String, Vec<usize>>::new();
    for at in (0..names.len()).filter(|&at| is_spare[at]) {
        loose.entry(loose_form(names[at].as_ref())).or_default().push(at);
    }
    // A name that is all punctuation is like no other.
    loose.remove("");
    for (place, name) in places.iter_mut().zip(wanted).filter(|(place, _)| place.is_none()) {
        if let Some(&[only]) = loose.remove(&loose_form(name)).as_deref() {
            *place = Some(only);
        }
    }
    places
}

/// As [`find`], for one name.
pub fn find_one(names: &[impl AsRef<str>], wanted: &str) -> Option<usize> {
    find(names, &[wanted])[0]
}

/// The start of a list, and its length if there is more.
pub fn listed(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 30;
    let mut items = items.into_iter();
    let mut shown: Vec<String> =
        items.by_ref().take(SHOWN).map(|item| item.as_ref().into()).collect();
    if let more @ 1.. = items.count() {
        shown.push(format!("... ({} in all)", SHOWN + more));
    }
    shown.join(", ")
}
