//! `mercer explain -o`

use std::io;
use std::ops::Range;

use anyhow::Result;
use mercer::explain::Explanation;
use mercer_io::Shortest;

use crate::output::Output;
use crate::session::Session;
use crate::spreadsheet::Sheet;

/// Every value, in a line for each row and output.
pub struct Table<'a> {
    pub explanation: &'a Explanation,
    /// The heading of the rows' `names`.
    pub id: &'a str,
    pub names: &'a [String],
    pub separator: char,
}

impl Table<'_> {
    pub fn write(&self, output: &mut Output, session: &Session) -> Result<()> {
        Sheet::write_header(output, self.separator, self.header())?;
        let shape = (self.explanation.scores().len(), self.explanation.feature_names().len());
        output.write_rows(shape, session, |lines, bytes| self.write_lines(lines, bytes))
    }

    fn header(&self) -> Vec<String> {
        let columns = self.explanation.feature_names();
        let unique = |name: &str| {
            let mut name = name.to_owned();
            while columns.contains(&name) {
                name.push('_');
            }
            name
        };
        let mut header = vec![unique(self.id)];
        if self.explanation.output_names().len() > 1 {
            header.push(unique("output"));
        }
        header.extend_from_slice(columns);
        header.extend(["base_value", "score"].map(unique));
        if self.explanation.standard_errors().is_some() {
            header.push(unique("standard_error"));
        }
        header
    }

    fn write_lines(&self, lines: Range<usize>, bytes: &mut Vec<u8>) -> io::Result<()> {
        let explanation = self.explanation;
        let (columns, outputs) = (explanation.feature_names().len(), explanation.output_names());
        let mut sheet = Sheet::new(bytes, self.separator);
        for line in lines {
            let (row, output) = (line / outputs.len(), line % outputs.len());
            sheet.cell(&self.names[row])?;
            if outputs.len() > 1 {
                sheet.cell(&outputs[output])?;
            }
            // The values are laid out as rows × columns × outputs.
            let places =
                (0..columns).map(|column| (row * columns + column) * outputs.len() + output);
            let mut numbers = Vec::from_iter(places.clone().map(|at| explanation.values()[at]));
            numbers.extend([explanation.base_values()[output], explanation.scores()[line]]);
            if let Some(errors) = explanation.standard_errors() {
                numbers.push(places.map(|at| errors[at]).fold(0.0, f64::max));
            }
            for number in numbers {
                sheet.cell(&Shortest(number).to_string())?;
            }
            sheet.end_row()?;
        }
        sheet.finish()
    }
}
