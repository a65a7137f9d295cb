//! Some rows, with those that are held out last, as the solvers take them.

pub struct Partition {
    rows: Vec<u32>,
    /// How many are not held out.
    kept: usize,
}

impl Partition {
    /// Holds out the rows of one `fold`, given the `folds` of all. A row that is repeated counts once.
    pub fn new(mut rows: Vec<u32>, folds: &[usize], fold: usize) -> Self {
        let is_held_out = |row: u32| folds[row as usize] == fold;
        rows.sort_by_key(|&row| (is_held_out(row), row));
        rows.dedup();
        Self { kept: rows.partition_point(|&row| !is_held_out(row)), rows }
    }

    pub fn all(&self) -> &[u32] {
        &self.rows
    }

    pub fn kept(&self) -> &[u32] {
        &self.rows[..self.kept]
    }

    pub fn held_out(&self) -> &[u32] {
        &self.rows[self.kept..]
    }
}
