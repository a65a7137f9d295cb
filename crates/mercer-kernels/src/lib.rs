//! Kernels, and the engine that evaluates them in blocks.

pub mod expression;
