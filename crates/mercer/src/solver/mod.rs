//! Optimisers. They see matrices, never data.

pub mod dual;
