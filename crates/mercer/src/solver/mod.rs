//! Optimisers. They see matrices, never data.

pub mod dual;
pub mod linear;
pub mod quasi_newton;
pub mod ridge;
pub mod streamed;
