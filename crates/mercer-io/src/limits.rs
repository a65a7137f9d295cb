//! The most that a file may hold, which the readers enforce and their errors quote.

/// The largest feature index, the same as LIBSVM's.
pub const MAX_INDEX: u32 = i32::MAX as u32;
/// Compressed data may expand to this much, or to [`MAX_EXPANSION`] times its size.
pub(crate) const FREE_BYTES: u64 = 256 << 20;
pub(crate) const MAX_EXPANSION: u64 = 500;
/// Room for a row of three million features at full precision.
pub(crate) const MAX_LINE_BYTES: usize = 64 << 20;
pub(crate) const MAX_COLUMNS: usize = 1 << 20;
/// However small it is, a file may stand for this many cells.
pub(crate) const FREE_CELLS: usize = 1 << 27;
const MAX_FILLED_PER_BYTE: usize = 16;

/// How far so many compressed bytes may expand.
pub(crate) fn most_expanded(bytes: u64) -> u64 {
    FREE_BYTES.max(MAX_EXPANSION * bytes)
}

/// How many cells a file of so many bytes may leave out, for a table to fill in.
pub(crate) fn most_filled_cells(bytes: usize, free_cells: usize) -> usize {
    free_cells.max(bytes.saturating_mul(MAX_FILLED_PER_BYTE))
}
