//! The vector routines at every CPU level, against plain loops.

mod integers;
mod levels;
mod maps;
mod sequences;
