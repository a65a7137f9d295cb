//! Random bits that depend only on a seed and a row's number, so that neither chunks nor threads
//! change a draw.

/// The output function of SplitMix64.
pub fn mix(bits: u64) -> u64 {
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

pub fn lot(seed: u64, row: usize) -> u64 {
    mix(mix(seed).wrapping_add((row as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

/// At most `most` of the rows, at random and in a random order, so that the first are a sample too.
pub fn draw(rows: impl IntoIterator<Item = usize>, most: usize, seed: u64) -> Vec<usize> {
    first_by_lot(rows.into_iter().map(|row| (lot(seed, row), row)).collect(), most)
}

fn first_by_lot(mut lots: Vec<(u64, usize)>, most: usize) -> Vec<usize> {
    if lots.len() > most {
        lots.select_nth_unstable(most);
        lots.truncate(most);
    }
    lots.sort_unstable();
    lots.iter().map(|&(_, row)| row).collect()
}

/// An exponential time whose rate is the row's weight. The earliest rows are a sample without
/// replacement (Efraimidis and Spirakis, 2006).
pub fn waiting_time(seed: u64, row: usize, weight: f64) -> f64 {
    let uniform = ((lot(seed, row) >> 12) as f64 + 0.5) / 2f64.powi(52);
    (-uniform.ln() / weight).min(f64::MAX)
}
