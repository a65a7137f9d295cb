//! A way to stop the routines on sequences, of which one call can take seconds.

/// The cells of a table that take some tens of milliseconds.
const CELLS_BETWEEN_QUESTIONS: usize = 1 << 23;

/// Counts the work of some calls, and now and then asks whether to go on. After a refusal they
/// return at once, with unspecified values.
pub struct Pace<'a> {
    goes_on: &'a dyn Fn() -> bool,
    cells: usize,
    is_stopped: bool,
}

impl<'a> Pace<'a> {
    pub fn new(goes_on: &'a dyn Fn() -> bool) -> Self {
        Self { goes_on, cells: 0, is_stopped: false }
    }

    /// Whether this many more cells are to be filled.
    #[inline]
    pub(crate) fn allows(&mut self, cells: usize) -> bool {
        self.cells += cells;
        if self.cells >= CELLS_BETWEEN_QUESTIONS && !self.is_stopped {
            (self.cells, self.is_stopped) = (0, !(self.goes_on)());
        }
        !self.is_stopped
    }
}
