//! Optimisers. They see matrices, never data.

pub mod dual;
pub mod eigen;
pub mod linear;
pub mod quasi_newton;
pub mod ridge;
pub mod streamed;
