//! The scaling that a search or a diagnosis works with.

use mercer::internal::looks_unscaled;
use mercer::{Input, Scaling};

use super::TrainingSet;
use crate::session::Session;

/// Rows of numbers are standardised if they need it, unless the user has chosen.
pub fn scaling_for(set: &TrainingSet, is_chosen: bool, session: &Session) -> Scaling {
    let is_open = !is_chosen
        && set.scaling.is_none()
        && set.kernel.input() == Input::Numbers
        && !set.kernel.needs_raw_values();
    if is_open && looks_unscaled(&set.data.examples) {
        session.note("the features differ widely in scale, so they are standardised; to keep them, give --scale none");
        return Scaling::Auto;
    }
    set.scaling.unwrap_or(Scaling::None)
}
