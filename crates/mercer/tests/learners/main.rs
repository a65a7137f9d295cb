//! Feature maps, and the landmark and linear learners.

mod auto;
mod features;
mod landmark;
mod linear;
