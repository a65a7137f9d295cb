//! Columns that hold no data of their own: a data frame's index, and strays past the last name.

use super::Table;
use super::survey::Portion;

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
        let table = &*self;
        let filled_rows = |column| (0..table.rows).filter(move |&row| !table.is_blank(column, row));
        // A column's filled cells and all its cells in the whole file, and the first filled line.
        let filled = |column: usize| match &self.portion {
            Portion::Piece { rows, columns, .. } => {
                (columns[column].filled, *rows, columns[column].first_line)
            }
            _ => {
                let first_line = filled_rows(column).next().map(|row| self.lines[row]);
                (filled_rows(column).count(), self.rows, first_line)
            }
        };
        let stray = |column| {
            let (count, rows, first_line) = filled(column);
            (2 * count <= rows).then_some((column, first_line))
        };
        let (strays, lines): (_, Vec<_>) =
            (last_named + 1..self.columns.len()).filter_map(stray).unzip();
        self.strays = strays;
        if let Some(line) = lines.into_iter().flatten().min() {
            self.warnings.push(format!(
                "line {line} has a value past the header's last name, {:?}; the columns there are \
                 mostly blank, so they are left out; put quotes round a field that holds the \
                 delimiter, or to use such a column, name it in the header",
                self.names[last_named],
            ));
        }
    }
}
