//! Numbers as text that loses nothing.

use std::fmt::{self, Display, LowerExp};

/// Displays the fewest digits that read back as the same number, with an exponent at the extremes.
#[derive(Clone, Copy, Debug)]
pub struct Shortest(pub f64);

impl Display for Shortest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0.0 || (1e-5..1e16).contains(&self.0.abs()) {
            Display::fmt(&self.0, formatter)
        } else {
            LowerExp::fmt(&self.0, formatter)
        }
    }
}
