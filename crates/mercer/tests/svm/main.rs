//! The engine and the kernel SVMs, against plain `f64` formulas.

mod alignment;
mod backend;
mod files;
mod gaussian;
mod hard_problems;
mod kernels;
mod limits;
mod optimality;
mod preparation;
mod problems;
mod released_api;
mod repeatability;
mod specification;
