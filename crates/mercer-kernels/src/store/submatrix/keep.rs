//! Computing the segments that a submatrix keeps.

use std::sync::Arc;

use mercer_simd::{Piece, prefetch};

use super::{Block, Group, Submatrix};
use crate::Result;
use crate::evaluate::Real;
use crate::evaluate::targets::Targets;

/// The cost above which fetching a value from its mirror image beats computing it. Each such
/// value lies in a cache line of its own.
const WORTH_MIRRORING: f64 = 400.0;
/// How many of them to ask memory for ahead of their use.
const IN_FLIGHT: usize = 48;
/// The fewest newly stored rows that repay packing a group again without them.
const WORTH_REPACKING: usize = 96;

/// A group's rows as targets, by position.
pub struct Packed<'m, T> {
    computed: Vec<u32>,
    targets: Targets<'m, T>,
    /// Rows that were stored before packing. Their values are read from their own segments.
    mirrored: Vec<u32>,
}

/// (row, its segment to be)
type Fresh<T> = Vec<(u32, Piece<T>)>;

impl<'m, T: Real> Submatrix<'m, T> {
    /// Computes and keeps the missing segments of these rows, as far as the budget allows.
    pub(super) fn store(&mut self, rows: &[u32]) -> Result<()> {
        self.open_blocks();
        for (against, mut fresh) in self.reserve(rows).into_iter().enumerate() {
            if fresh.is_empty() {
                continue;
            }
            let packed = self.packed(against)?;
            let sources = self.example_numbers(fresh.iter().map(|entry| entry.0));
            let segments = fresh.iter_mut().map(|entry| &mut entry.1[..packed.computed.len()]);
            packed.targets.fill(&sources, segments.collect(), self.matrix.job)?;
            self.mirror(against, &packed, &mut fresh)?;
            for (row, segment) in fresh {
                let (group, position) = self.locate(row);
                self.groups[against].blocks[group].put(position, segment);
            }
            self.groups[against].packed = Some(packed);
        }
        Ok(())
    }

    pub(super) fn open_blocks(&mut self) {
        if !self.groups[0].blocks.is_empty() {
            return;
        }
        for against in 0..self.groups.len() {
            let block = |(group, of): (usize, &Group<'_, T>)| match group == against {
                true => self.matrix.own_block(of.number),
                false => Arc::new(Block::new(of.rows.len(), self.matrix.job.lease())),
            };
            self.groups[against].blocks = self.groups.iter().enumerate().map(block).collect();
        }
    }

    /// Against each group, room for the segments that are missing, until the budget runs out.
    fn reserve(&self, rows: &[u32]) -> Vec<Fresh<T>> {
        let mut fresh: Vec<Fresh<T>> = self.groups.iter().map(|_| Vec::new()).collect();
        for &row in rows {
            let (group, position) = self.locate(row);
            for (against, list) in self.groups.iter().zip(&mut fresh) {
                let block = &against.blocks[group];
                while block.get(position).is_none() && list.last().is_none_or(|last| last.0 != row)
                {
                    match block.reserve(T::padded(against.rows.len())) {
                        Some(segment) => list.push((row, segment)),
                        None if self.matrix.evict() => {}
                        None => return fresh,
                    }
                }
            }
        }
        fresh
    }

    /// Takes a group's packed rows, packing them anew if a quarter have been stored since.
    fn packed(&mut self, group: usize) -> Result<Packed<'m, T>> {
        let (earlier, rows) = (self.groups[group].packed.take(), self.groups[group].rows.clone());
        let mirrors = self.matrix.profile.cost >= WORTH_MIRRORING;
        let is_mirrored =
            |position: &u32| mirrors && self.stored(rows.start as u32 + position).is_some();
        if let Some(packed) = earlier {
            let count = packed.computed.iter().filter(|position| is_mirrored(position)).count();
            if count < WORTH_REPACKING.max(packed.computed.len() / 4) {
                return Ok(packed);
            }
        }
        let (mirrored, computed): (Vec<u32>, Vec<u32>) =
            (0..rows.len() as u32).partition(is_mirrored);
        let targets = self.pack(
            &computed.iter().map(|position| rows.start as u32 + position).collect::<Vec<_>>(),
        )?;
        Ok(Packed { computed, targets, mirrored })
    }

    /// Spreads the computed values, which lead each segment, to their places, and fetches the rest.
    fn mirror(&self, against: usize, packed: &Packed<'m, T>, fresh: &mut Fresh<T>) -> Result<()> {
        if packed.mirrored.is_empty() {
            return Ok(());
        }
        let (job, rows) = (self.matrix.job, &self.groups[against].rows);
        let stored = |&position: &u32| {
            self.stored(rows.start as u32 + position).expect("segments stay while a problem lasts")
        };
        let mirrors: Vec<_> = packed.mirrored.iter().map(stored).collect();
        let batch = job.batch(fresh.len(), 4.0 * rows.len() as f64).max(8);
        let batches = job.map(fresh.chunks_mut(batch), |fresh| {
            let mut segments = Vec::with_capacity(fresh.len());
            for (row, segment) in fresh {
                let segment = &mut **segment;
                for (from, &to) in packed.computed.iter().enumerate().rev() {
                    segment[to as usize] = segment[from];
                }
                segments.push((self.locate(*row), segment));
            }
            let ahead = IN_FLIGHT.div_ceil(segments.len());
            for (at, (&to, mirror)) in packed.mirrored.iter().zip(&mirrors).enumerate() {
                if let Some(later) = mirrors.get(at + ahead) {
                    segments
                        .iter()
                        .for_each(|&((group, position), _)| prefetch(&later[group][position]));
                }
                for ((group, position), segment) in &mut segments {
                    segment[to as usize] = mirror[*group][*position];
                }
            }
            Ok(())
        });
        batches.map(drop)
    }
}
