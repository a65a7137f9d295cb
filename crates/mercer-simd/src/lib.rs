//! Mercer's vector routines, each written once and compiled for every CPU [`Level`].
//!
//! The routines are generic over precision as well as width, and use a few instructions that the
//! portable SIMD crates do not expose, so the crate has its own small vector trait. The price is
//! one short list of intrinsics for each level, in `vector/`.
//!
//! Every routine works lane by lane in a fixed order. A result therefore depends on the level, but
//! not on where a row falls in a tile or on how the work is split between threads.

#![allow(unsafe_code)]

mod aligned;
mod alignment;
mod arena;
mod bits;
mod cosine;
mod edit;
mod exponential;
mod flags;
mod integers;
mod memory;
mod output;
mod pace;
mod panels;
mod product;
mod scan;
mod tile;
mod transpose;
mod vector;
mod warping;
mod weighted;

pub use aligned::Aligned;
pub use alignment::{Gaps, Scoring, Subjects};
pub use arena::{Arena, Piece};
pub use bits::BitRows;
pub use edit::{Patterns, Texts};
pub use flags::{FlagSources, Flags};
pub use integers::{IntegerTile, Packing};
pub use memory::{large_zeros, prefetch};
pub use output::{Finish, Output};
pub use pace::Pace;
pub use panels::Panels;
pub use product::{LeftFactor, RightFactor};
pub use scan::{Partner, Scanner};
pub use tile::{DenseSources, DenseTerm, SparseSources, SparseTerm};
pub use vector::{Float, Level, LevelError, STRIP_WIDTH};
pub use warping::{Band, Curves};
