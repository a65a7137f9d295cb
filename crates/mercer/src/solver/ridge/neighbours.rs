//! Blocks of rows that are alike, found from the kernel's values alone.

use mercer_kernels::{Job, KernelMatrix};

use crate::Result;
use crate::sorting::SortByRank;

/// The places of the rows, in blocks of at most `most` that are alike.
pub fn neighbourhoods(
    matrix: &KernelMatrix<'_>,
    rows: &[u32],
    most: usize,
    job: &Job<'_>,
) -> Result<Vec<Vec<usize>>> {
    let mut blocks = vec![Vec::from_iter(0..rows.len())];
    while blocks.iter().any(|block| block.len() > most) {
        let halves = job.map(blocks, |block| bisect(matrix, rows, block, most, job))?;
        blocks = halves.into_iter().flatten().filter(|half| !half.is_empty()).collect();
    }
    Ok(blocks)
}

/// Parts a block that is too large by which of two unlike rows each is more like.
fn bisect(
    matrix: &KernelMatrix<'_>,
    rows: &[u32],
    block: Vec<usize>,
    most: usize,
    job: &Job<'_>,
) -> Result<[Vec<usize>; 2]> {
    if block.len() <= most {
        return Ok([block, Vec::new()]);
    }
    let members: Vec<u32> = block.iter().map(|&place| rows[place]).collect();
    let columns = matrix.columns(&members, job)?;
    // In logarithms, a kernel that decays still tells far from very far.
    let likeness_to = |member: usize| -> Result<Vec<f64>> {
        let mut values = vec![0.0; members.len()];
        columns.fill(&members[member..=member], &mut values, members.len(), job)?;
        Ok(values.iter().map(|value| value.max(f64::MIN_POSITIVE).ln()).collect())
    };
    // The least alike of all is often an outlier, which says little about the rest.
    let unlike = |likeness: &[f64]| {
        let mut order = Vec::from_iter(0..likeness.len());
        let by_likeness = |&a: &usize, &b: &usize| likeness[a].total_cmp(&likeness[b]);
        *order.select_nth_unstable_by(likeness.len() / 32, by_likeness).1
    };
    let to_first = likeness_to(unlike(&likeness_to(0)?))?;
    let to_second = likeness_to(unlike(&to_first))?;
    let leanings = to_first.iter().zip(to_second).map(|(first, second)| first - second);
    let mut order: Vec<(f64, usize)> = leanings.zip(block).collect();
    order.sort_by_rank(|entry| entry.0);
    let parts = order.len().div_ceil(most);
    let (near, far) = order.split_at(order.len() * (parts / 2) / parts);
    Ok([near, far].map(|half| half.iter().map(|entry| entry.1).collect()))
}
