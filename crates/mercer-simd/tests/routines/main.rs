//! The vector routines at every CPU level, against plain loops.

mod levels;
mod maps;
mod sequences;
