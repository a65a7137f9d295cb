//! Feature maps, and the landmark and linear learners.

mod features;
mod landmark;
mod linear;
