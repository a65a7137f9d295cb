//! Optimisers. They see matrices, never data.

pub mod dual;
pub mod eigen;
pub mod linear;
pub mod quasi_newton;
pub mod ridge;
mod secant;
pub mod streamed;

use std::time::Duration;

/// Work that has nothing to show until it ends may overrun the time limit by this much.
const GRACE: Duration = Duration::from_millis(500);

/// Why an iteration ended. The dual and ridge solvers have further reasons, and types of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Converged,
    Stalled,
    IterationLimit,
    TimeLimit,
}
