//! The most that a file may hold, which the readers enforce and their errors quote.

/// The largest feature index, the same as LIBSVM's.
pub const MAX_INDEX: u32 = i32::MAX as u32;
/// Compressed data may expand to this much, or to [`MAX_EXPANSION`] times its size.
pub(crate) const FREE_BYTES: u64 = 256 << 20;
pub(crate) const MAX_EXPANSION: u64 = 500;
/// Room for a row of three million features at full precision.
pub(crate) const MAX_LINE_BYTES: usize = 64 << 20;
pub(crate) const MAX_COLUMNS: usize = 1 << 20;
