//! Refusing work that does not fit in the memory budget.

use crate::Error;

/// `what` would take so many `bytes`, and the remedy is to ask for `fewer`.
pub fn over_budget(what: &str, bytes: f64, budget: usize, fewer: &str) -> Error {
    let (unit, name) = if budget < 1 << 20 { (1 << 10, "KiB") } else { (1 << 20, "MiB") };
    let [bytes, budget] = [bytes, budget as f64].map(|bytes| bytes / f64::from(unit));
    Error::Resources(format!(
        "{what} would take {bytes:.1} {name}, and the memory budget is {budget:.1} {name}; ask for \
         {fewer}, or raise the budget"
    ))
}
