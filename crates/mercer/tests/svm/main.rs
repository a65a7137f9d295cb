//! The engine and the kernel SVMs, against plain `f64` formulas.

mod files;
mod hard_problems;
mod kernels;
mod optimality;
mod problems;
mod repeatability;
