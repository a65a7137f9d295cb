//! The engine and the kernel SVMs, against plain `f64` formulas.

mod alignment;
mod backend;
mod files;
mod hard_problems;
mod kernels;
mod optimality;
mod preparation;
mod problems;
mod repeatability;
mod specification;
