//! The engine, the kernel SVMs and Gaussian processes, against plain `f64` formulas; and the files and
//! time limits of every learner.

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
