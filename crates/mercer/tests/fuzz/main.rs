//! Damaged input, and input past the limits, for everything that Mercer parses.
//!
//! Each fuzzer tries a few thousand seeded cases. With `MERCER_FUZZ_SECONDS` set it goes on for that
//! long instead, from the seed `MERCER_FUZZ_SEED`. Under `target/tmp/` it leaves its latest case,
//! which after a failure is the one at fault.

mod answers;
mod budget;
mod claims;
mod harness;
mod limits;
mod model_file;
mod mutate;
mod readers;
