//! Feature maps, searches, and the automatic, landmark and linear learners.

mod auto;
mod features;
mod landmark;
mod linear;
mod search;
