//! Stable sorting by one number for each item.
//!
//! The standard sorts are compiled anew for every closure, which came to a twelfth of the program.
//! Here all callers share one.

use std::cmp::Reverse;

/// A value that sorts as a whole number does.
pub trait Rank {
    /// That number.
    fn rank(self) -> u64;
}

macro_rules! whole_ranks {
    ($($whole:ty),*) => {$(
        impl Rank for $whole {
            fn rank(self) -> u64 {
                self as u64
            }
        }
    )*};
}

whole_ranks!(bool, u32, u64, usize);

/// In the order of [`f64::total_cmp`].
impl Rank for f64 {
    fn rank(self) -> u64 {
        if self.is_sign_negative() { !self.to_bits() } else { self.to_bits() | 1 << 63 }
    }
}

impl<T: Rank> Rank for Reverse<T> {
    fn rank(self) -> u64 {
        !self.0.rank()
    }
}

/// Sorting a slice by a `Rank`.
pub trait SortByRank<T> {
    /// Equal items keep their order, and each key is computed once.
    fn sort_by_rank<K: Rank>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> SortByRank<T> for [T] {
    fn sort_by_rank<K: Rank>(&mut self, mut key: impl FnMut(&T) -> K) {
        let mut ranked = vec![(0, 0); self.len()];
        for (place, item) in self.iter().enumerate() {
            ranked[place] = (key(item).rank(), place);
        }
        for (place, other) in sorting_swaps(ranked).into_iter().enumerate() {
            self.swap(place, other);
        }
    }
}

/// For each place in turn, the one to swap it with, given each item's (rank, place).
fn sorting_swaps(mut ranked: Vec<(u64, usize)>) -> Vec<usize> {
    ranked.sort_unstable();
    let mut sources = Vec::from_iter(ranked.iter().map(|&(_, place)| place));
    drop(ranked);
    let mut destinations = vec![0; sources.len()];
    for (destination, &source) in sources.iter().enumerate() {
        destinations[source] = destination;
    }
    for place in 0..sources.len() {
        // The item that is swapped out of this place will be found where the other was.
        let (other, destination) = (sources[place], destinations[place]);
        (sources[destination], destinations[other]) = (other, destination);
    }
    sources
}

#[cfg(test)]
mod tests {
    use mercer_kernels::lottery::lot;

    use super::*;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        let values = [f64::NEG_INFINITY, -2.5, -1e-310, -0.0, 0.0, 1.0, f64::MAX, f64::NAN];
        for len in [0, 1, 2, 3, 10, 500] {
            let value = |&at: &usize| values[lot(len as u64, at) as usize % values.len()];
            let (mut ours, mut theirs) = (Vec::from_iter(0..len), Vec::from_iter(0..len));
            ours.sort_by_rank(value);
            theirs.sort_by(|a, b| value(a).total_cmp(&value(b)));
            assert_eq!(ours, theirs);
            ours.sort_by_rank(|at| Reverse(at % 7));
            theirs.sort_by_key(|at| Reverse(at % 7));
            assert_eq!(ours, theirs);
        }
    }
}
