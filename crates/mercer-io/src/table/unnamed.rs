//! Columns that hold no data of their own: a data frame's index, and strays past the last name.

use super::Table;

impl Table {
    /// Whether the header leaves this column's name blank.
    pub fn is_unnamed(&self, column: usize) -> bool {
        self.has_header && !self.is_named[column]
    }

    /// Whether the column is a data frame's index. Parquet's metadata says so, and in text it is a
    /// first column with a blank name.
    pub fn is_index(&self, column: usize) -> bool {
        self.index.binary_search(&column).is_ok()
    }

    /// Whether the column lies past the header's last name, and is blank in half the rows or more.
    pub fn is_stray(&self, column: usize) -> bool {
        self.strays.binary_search(&column).is_ok()
    }

    /// Finds both kinds in a table that was read from text, and warns of what the strays hold.
    pub(crate) fn sort_out_unnamed(&mut self) {
        let Some(last_named) = self.is_named.iter().rposition(|&is_named| is_named) else { return };
        if self.is_unnamed(0) {
            self.index.push(0);
        }
        let filled = |column| (0..self.rows).filter(|&row| !self.is_blank(column, row)).count();
        let unnamed = last_named + 1..self.columns.len();
        self.strays = unnamed.filter(|&column| 2 * filled(column) <= self.rows).collect();
        let spills = |&row: &usize| self.strays.iter().any(|&column| !self.is_blank(column, row));
        if let Some(row) = (0..self.rows).find(spills) {
            self.warnings.push(format!(
                "line {} has a value past the header's last name, {:?}; the columns there are \
                 mostly blank, so they are left out; put quotes round a field that holds the \
                 delimiter, or to use such a column, name it in the header",
                self.lines[row], self.names[last_named],
            ));
        }
    }
}
