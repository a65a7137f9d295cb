//! Samples that are known only by their similarities: each has a column for every row of both.

use mercer_kernels::defaults::settle;
use mercer_kernels::{Job, KernelMatrix};

use super::pool::{Drawn, Member, draw};
use crate::{Error, Examples, Kernel, Result};

/// The rows among which a distance's median is found.
const MEDIAN_ROWS: usize = 128;

/// The symmetric part of the matrix among the drawn rows.
pub struct Given<'d, 's, 'a> {
    drawn: &'d Drawn<'s, 'a>,
    pub members: Vec<Member>,
    /// Each sample's rows, against all the members.
    matrices: [KernelMatrix<'a>; 2],
}

impl<'d, 's, 'a> Given<'d, 's, 'a> {
    pub fn new(kernel: &Kernel, drawn: &'d Drawn<'s, 'a>, job: &Job<'_>) -> Result<Self> {
        let (members, offsets) = (drawn.members(), [0, drawn.samples[0].len() as u32]);
        let columns = Vec::from_iter(members.iter().map(|one| offsets[one.side] + one.row));
        let matrix = |side| KernelMatrix::precomputed(kernel, &columns, drawn.samples[side], job);
        let matrices = [matrix(0usize)?, matrix(1)?];
        Ok(Self { drawn, members, matrices })
    }

    pub fn block(&self, rows: &[u32], columns: &[u32], job: &Job<'_>) -> Result<Vec<f64>> {
        let mut block = vec![0.0; rows.len() * columns.len()];
        let width = columns.len();
        self.visit(rows, columns, job, |row, column, x| block[row * width + column] += 0.5 * x)?;
        self.visit(columns, rows, job, |column, row, x| block[row * width + column] += 0.5 * x)?;
        Ok(block)
    }

    /// Shows `visit` each value as it is given, after its places among the `rows` and `columns`.
    fn visit(
        &self,
        rows: &[u32],
        columns: &[u32],
        job: &Job<'_>,
        mut visit: impl FnMut(usize, usize, f64),
    ) -> Result<()> {
        for (side, matrix) in self.matrices.iter().enumerate() {
            let members = rows.iter().map(|&row| self.members[row as usize]).enumerate();
            let own = members.filter(|(_, member)| member.side == side);
            let (places, targets): (Vec<_>, Vec<_>) = own.map(|(at, one)| (at, one.row)).unzip();
            let values = matrix.block(columns, &targets, job);
            let values = values.map_err(|error| self.drawn.blame(side, error))?;
            for (column, values) in values.chunks(targets.len().max(1)).enumerate() {
                places.iter().zip(values).for_each(|(&row, &value)| visit(row, column, value));
            }
        }
        Ok(())
    }
}

/// Checks the matrices, and fills in a `gamma` from rows that are drawn from both alike.
pub fn settled(kernel: &Kernel, drawn: &Drawn<'_, '_>, job: &Job<'_>) -> Result<Kernel> {
    let total = drawn.samples[0].len() + drawn.samples[1].len();
    for (side, sample) in drawn.samples.iter().enumerate() {
        kernel.check(sample).map_err(|error| drawn.blame(side, error))?;
        if sample.width() != total {
            let ([first, second], name) = (drawn.names, &drawn.names[side]);
            return Err(Error::Data(format!(
                "a precomputed kernel needs a column for each of the {total} rows of {first} and then \
                 {second}, but {name} has {}",
                sample.width()
            )));
        }
    }
    if !kernel.omits_gamma() {
        return Ok(kernel.clone());
    }
    let raw = Given::new(&Kernel::precomputed(), drawn, job)?;
    let rows = draw(raw.members.len(), MEDIAN_ROWS, job.seed());
    settle(kernel, &Examples::dense(raw.block(&rows, &rows, job)?, rows.len())?, None, job)
}
