//! A kernel perceptron's weights, held as its updates.
//!
//! The *sources* are the examples that earlier batches stored, and then this batch's rows. A block of
//! rows keeps its scores, and catches up on the changes since its last turn in one evaluation.

use std::collections::{HashMap, VecDeque};

use mercer_kernels::matrix::{Columns, Precision};
use mercer_kernels::{Job, KernelMatrix, Lease};

use super::passes::{BLOCK, Batch, Weights};
use super::{Earlier, Perceptron};
use crate::model::{Description, History, Parts, Update};
use crate::sorting::SortByRank;
use crate::{Examples, Model, Result, Variant};

/// A value that takes more vector operations than this is kept for later passes.
const WORTH_KEEPING: f64 = 40.0;
/// The sources that are evaluated at a time.
const RUN: usize = 1024;

/// What an update adds to one function's coefficient of one source.
#[derive(Clone, Copy)]
struct Change {
    source: u32,
    function: usize,
    size: f64,
}

struct Block<'a> {
    targets: Box<dyn Columns + 'a>,
    lanes: usize,
    /// Function by function.
    scores: Vec<f64>,
    /// How many of the changes the scores include.
    caught_up: usize,
    kept: HashMap<u32, Vec<f64>>,
}

pub struct Dual<'a> {
    perceptron: &'a Perceptron,
    /// Each source's row among all the batches, and the sources themselves unless they are columns.
    rows: Vec<u32>,
    sources: Option<&'a Examples<'a>>,
    first_of_batch: u32,
    own_value: &'a dyn Fn(u32) -> Result<f64>,
    is_psd: bool,
    functions: usize,
    /// An update's `place` is its source. One that was dropped has no size.
    updates: Vec<Update>,
    updates_of: HashMap<u32, Vec<usize>>,
    oldest_first: VecDeque<u32>,
    changes: Vec<Change>,
    blocks: Vec<Block<'a>>,
    current: usize,
    /// For the blocks' kept values, if those are worth keeping.
    lease: Option<Lease>,
    job: &'a Job<'a>,
}

impl Dual<'_> {
    /// Runs `task` on the weights that the earlier batches left.
    pub(super) fn with<R>(
        description: &Description,
        examples: &Examples<'_>,
        earlier: Option<Earlier<'_>>,
        batch: &Batch<'_>,
        job: &Job<'_>,
        task: impl FnOnce(Dual<'_>) -> Result<R>,
    ) -> Result<R> {
        let kernel = &description.kernel;
        let model = earlier.map(|earlier| earlier.model);
        let first_row = earlier.map_or(0, |earlier| earlier.history.rows as u32);
        let new_rows: Vec<u32> = (first_row..).take(examples.len()).collect();
        let rows = [model.map_or(&[][..], Model::support), &new_rows].concat();
        let sources = match model.and_then(Model::support_vectors) {
            _ if kernel.is_precomputed() => None,
            Some(stored) => Some(Examples::join(&[stored, examples])?),
            None => Some(examples.clone()),
        };
        let (matrix, of_batch) = match &sources {
            Some(sources) => {
                let matrix = KernelMatrix::new(kernel, sources, Precision::Double, job)?;
                (matrix.against(examples), matrix.against(examples))
            }
            None => (
                KernelMatrix::precomputed(kernel, &rows, examples, job)?,
                KernelMatrix::precomputed(kernel, &new_rows, examples, job)?,
            ),
        };
        let own_value = |row| Ok(of_batch.diagonal(&[row])?[0]);
        let functions = description.functions();
        let block = |rows: &[u32]| {
            let targets = matrix.columns(rows, job)?;
            let (lanes, scores) = (rows.len(), vec![0.0; functions * rows.len()]);
            Ok(Block { targets, lanes, scores, caught_up: 0, kept: HashMap::new() })
        };
        let keeps = matrix.profile().cost > WORTH_KEEPING;
        let mut dual = Dual {
            perceptron: batch.perceptron,
            first_of_batch: (rows.len() - examples.len()) as u32,
            rows,
            sources: sources.as_ref(),
            own_value: &own_value,
            is_psd: kernel.is_psd(),
            functions,
            updates: Vec::new(),
            updates_of: HashMap::new(),
            oldest_first: VecDeque::new(),
            changes: Vec::new(),
            blocks: batch.order.chunks(BLOCK).map(block).collect::<Result<_>>()?,
            current: 0,
            lease: keeps.then(|| job.lease()),
            job,
        };
        if let Some(earlier) = earlier {
            earlier.history.updates.iter().for_each(|&update| dual.record(update));
        }
        task(dual)
    }

    fn record(&mut self, update: Update) {
        let budget = self.perceptron.budget.unwrap_or(usize::MAX);
        if !self.updates_of.contains_key(&update.place) {
            self.oldest_first.push_back(update.place);
            while self.oldest_first.len() > budget {
                self.drop_oldest();
            }
        }
        self.log(update);
        let own = self.updates_of.entry(update.place).or_default();
        let merges = self.perceptron.variant != Variant::Voted;
        let is_same = |&&at: &&usize| self.updates[at].classes == update.classes;
        match merges.then(|| own.iter().find(is_same)).flatten() {
            Some(&at) => {
                let earlier = &mut self.updates[at];
                earlier.size += update.size;
                earlier.time += (update.time - earlier.time) * (update.size / earlier.size);
            }
            None => {
                own.push(self.updates.len());
                self.updates.push(update);
            }
        }
    }

    fn log(&mut self, update: Update) {
        let changes = update.changes(self.functions);
        self.changes.extend(changes.map(|(function, size)| Change {
            source: update.place,
            function,
            size,
        }));
    }

    fn drop_oldest(&mut self) {
        let oldest =
            self.oldest_first.pop_front().and_then(|source| self.updates_of.remove(&source));
        for at in oldest.unwrap_or_default() {
            let size = -std::mem::take(&mut self.updates[at].size);
            self.log(Update { size, ..self.updates[at] });
        }
    }

    /// Adds to the current block's scores the changes that they lack.
    fn catch_up(&mut self) -> Result<()> {
        let Block { targets, lanes, scores, caught_up, kept } = &mut self.blocks[self.current];
        let mut pending = self.changes[std::mem::replace(caught_up, self.changes.len())..].to_vec();
        pending.sort_by_key(|change| change.source);
        let mut by_source: Vec<_> = pending.chunk_by(|a, b| a.source == b.source).collect();
        if self.functions == 1 {
            by_source
                .retain(|changes| changes.iter().map(|change| change.size).sum::<f64>() != 0.0);
        }
        let bias = f64::from(self.perceptron.bias);
        for run in by_source.chunks(RUN) {
            let sources = run.iter().map(|changes| changes[0].source);
            let missing: Vec<u32> = sources.filter(|source| !kept.contains_key(source)).collect();
            let mut fresh = vec![0.0; missing.len() * *lanes];
            targets.fill(&missing, &mut fresh, *lanes, self.job)?;
            let mut rows = fresh.chunks(*lanes);
            for changes in run {
                let values =
                    kept.get(&changes[0].source).map(Vec::as_slice).or_else(|| rows.next());
                for &Change { function, size, .. } in *changes {
                    let pairs =
                        scores[function * *lanes..].iter_mut().zip(values.unwrap_or_default());
                    pairs.for_each(|(score, value)| *score += size * (value + bias));
                }
            }
            let row_bytes = size_of::<f64>() * (BLOCK + 8);
            let count =
                self.lease.as_ref().map_or(0, |lease| lease.take_up_to(missing.len(), row_bytes));
            kept.extend(missing.into_iter().zip(fresh.chunks(*lanes).map(Vec::from)).take(count));
        }
        Ok(())
    }

    pub fn finish(self, description: Description, history: History) -> Result<Parts> {
        let stored = Vec::from(self.oldest_first);
        let places: HashMap<u32, u32> = stored.iter().copied().zip(0..).collect();
        let updates = self.updates.into_iter().filter(|update| update.size != 0.0);
        let updates: Vec<Update> =
            updates.map(|one| Update { place: places[&one.place], ..one }).collect();

        let averages = matches!(history.variant, Variant::Averaged | Variant::Voted);
        let mut terms = vec![Vec::new(); self.functions];
        for update in &updates {
            let share = if averages { 1.0 - update.time / history.mistakes.presented } else { 1.0 };
            for (function, change) in update.changes(self.functions) {
                terms[function].push((update.place, share * change));
            }
        }
        let sum = |terms: &[(u32, f64)]| terms.iter().fold(0.0, |sum, term| sum + term.1);
        for terms in &mut terms {
            terms.sort_by_rank(|term| term.0);
            *terms = terms.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, sum(same))).collect();
        }
        let intercepts =
            terms.iter().map(|terms| if history.bias { sum(terms) } else { 0.0 }).collect();
        let examples = self.sources.map(|all| description.kernel.keep(all, &stored)).transpose()?;
        let support = stored.iter().map(|&source| self.rows[source as usize]).collect();
        let parts = Parts::of_terms(description, (support, examples), intercepts, terms)?;
        Ok(Parts { history: Some(History { updates, ..history }), ..parts })
    }
}

impl Weights for Dual<'_> {
    fn own_value(&self, row: u32) -> Result<f64> {
        (self.own_value)(row)
    }

    fn enter(&mut self, block: usize) -> Result<()> {
        self.current = block;
        self.catch_up()
    }

    fn scores(&self, lane: usize, _: u32, out: &mut Vec<f64>) {
        let Block { scores, lanes, .. } = &self.blocks[self.current];
        out.clear();
        out.extend(scores[lane..].iter().step_by(*lanes));
    }

    fn add(&mut self, update: Update) -> Result<()> {
        if update.size > 0.0 {
            self.record(Update { place: self.first_of_batch + update.place, ..update });
        }
        self.catch_up()
    }

    fn is_psd(&self) -> bool {
        self.is_psd
    }
}
