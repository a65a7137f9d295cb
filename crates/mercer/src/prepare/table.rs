//! Preparing a table, column by column.

use mercer_kernels::Job;
use mercer_kernels::examples::{Table, list_of_names};
use mercer_kernels::expression::{Input, Readers};
use serde::{Deserialize, Serialize};

use super::categories::Lookup;
use super::lists::MOST_POSITIONS;
use super::scale::{Affine, Scaler};
use super::step::{Demand, Step};
use super::{Treatment, encoded};
use crate::{Column, ColumnKind, Error, Examples, Kernel, Result, Runtime, Scaling};

/// Finding a category takes about as long as this many vector operations.
const LOOKUP_WORK: f64 = 20.0;
/// The most text in all the categories' names, which go in a model's header.
pub const MOST_NAME_BYTES: usize = 8 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TablePlan {
    columns: Vec<(String, Step)>,
    /// Whether the result is plain rows of numbers.
    flat: bool,
}

impl TablePlan {
    /// The kernel has been resolved with the table's names, which gave the `readers`.
    pub fn fit(
        table: &Table,
        kernel: &Kernel,
        readers: &[Readers],
        weights: &[f64],
        scaler: Scaler,
    ) -> Result<Self> {
        let (names, columns) = (table.names(), table.columns());
        let step = |at: usize, demand| Step::fit(&names[at], &columns[at], demand, weights, scaler);
        Self::of_steps(names, columns, kernel, readers, scaler, &step)
    }

    /// The same, where `step` chooses for the column at a place.
    pub fn of_steps(
        names: &[String],
        columns: &[Column],
        kernel: &Kernel,
        readers: &[Readers],
        scaler: Scaler,
        step: &dyn Fn(usize, Demand) -> Result<Step>,
    ) -> Result<Self> {
        let fit = |keeps_numbers: bool| {
            let step = |at: usize| {
                let (name, column, readers) = (&names[at], &columns[at], readers[at]);
                let is_wanted = readers.named
                    || column.is_categorical()
                    || (keeps_numbers && column.kind() == ColumnKind::Numbers);
                let demand = Demand { readers, is_wanted, is_raw: kernel.needs_raw_column(name) };
                Ok((name.clone(), step(at, demand)?))
            };
            (0..names.len()).map(step).collect::<Result<Vec<_>>>()
        };
        let mut columns = fit(false)?;
        if !columns.iter().any(|entry| entry.1.is_used()) {
            // Row numbers, say, that are the only feature.
            columns = fit(true)?;
        }
        check_steps(&columns)?;
        if scaler.scaling == Scaling::Auto {
            balance_vectors(&mut columns, kernel, readers);
        }
        let flat = kernel.input() == Input::Numbers
            && !columns.iter().any(|entry| matches!(entry.1, Step::Kept(_)));
        Ok(Self { columns, flat })
    }

    /// The training table's.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn used(&self) -> impl Iterator<Item = (&String, &Step)> {
        self.columns.iter().filter(|entry| entry.1.is_used()).map(|(name, step)| (name, step))
    }

    /// The columns that are used: by name in a table, and otherwise by place.
    pub fn find(&self, examples: &Examples<'_>) -> Result<Vec<(&String, &Step, Column)>> {
        let (places, table) = (self.used_places(), examples.as_table());
        let by_name = table.map(Table::places).unwrap_or_default();
        let mut found = Vec::with_capacity(places.len());
        for (nth, &place) in places.iter().enumerate() {
            let (name, step) = &self.columns[place];
            let column = match table {
                Some(table) if by_name.is_empty() && places.len() == 1 => {
                    table.columns()[0].clone()
                }
                Some(table) => {
                    let Some(&at) = by_name.get(name.as_str()) else {
                        let needed = self.needed();
                        return Err(Error::Data(format!(
                            "the rows have no column {name:?}; the model needs {needed}"
                        )));
                    };
                    table.columns()[at].clone()
                }
                None if examples.width() == places.len() => column_of_matrix(examples, nth)?,
                None if examples.width() == self.width() => column_of_matrix(examples, place)?,
                None => {
                    return Err(Error::Data(format!(
                        "the rows have {} features and no names, but the model needs the columns {}",
                        examples.width(),
                        self.needed()
                    )));
                }
            };
            found.push((name, step, column));
        }
        Ok(found)
    }

    /// The names of the columns that are used, for a message.
    fn needed(&self) -> String {
        list_of_names(&Vec::from_iter(self.used().map(|(name, _)| name.as_str())))
    }

    pub fn apply(&self, examples: &Examples<'_>, runtime: &Runtime) -> Result<Examples<'static>> {
        let (found, len) = (self.find(examples)?, examples.len());
        if self.flat {
            let encoded = found
                .iter()
                .filter_map(|(name, step, column)| step.encode(name, column).transpose());
            let columns = encoded.collect::<Result<Vec<_>>>()?;
            let work = (len * columns.len()) as f64;
            return Job::run(runtime, work, |job| encoded::rows(&columns, len, job))
                .map(Into::into);
        }
        let prepare = |(name, step, column): (&String, &Step, Column)| {
            step.apply(name, &column, len).map(|column| (name.clone(), column))
        };
        let (names, columns) = found.into_iter().map(prepare).collect::<Result<_>>()?;
        Ok(Table::new(names, columns)?.into())
    }

    pub fn unseen(&self, examples: &Examples<'_>, runtime: &Runtime) -> Result<Vec<(&str, usize)>> {
        let (found, len) = (self.find(examples)?, examples.len());
        let lookups = found.iter().filter_map(|&(name, step, ref column)| match step {
            Step::Categories(names) => Some((name.as_str(), Lookup::new(names, column)?)),
            _ => None,
        });
        let lookups: Vec<_> = lookups.collect();
        Job::run(runtime, LOOKUP_WORK * (len * lookups.len()) as f64, |job| {
            let (batch, mut counts) = (job.batch(len, LOOKUP_WORK), Vec::new());
            for (name, lookup) in &lookups {
                let count = |first: usize| {
                    let rows = first..len.min(first + batch);
                    Ok(rows.filter(|&row| lookup.place(row).is_none()).count())
                };
                let count = job.map((0..len).step_by(batch), count)?.iter().sum();
                counts.extend((count > 0).then_some((*name, count)));
            }
            Ok(counts)
        })
    }

    pub fn categories(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.columns.iter().filter_map(|(column, step)| match step {
            Step::Categories(names) => Some((column.as_str(), &names[..])),
            _ => None,
        })
    }

    pub fn summary(&self) -> Vec<(&str, Treatment)> {
        self.columns.iter().map(|(name, step)| (name.as_str(), step.treatment())).collect()
    }

    pub fn scalings(&self, asked: Scaling) -> Vec<Scaling> {
        let scaling = |(_, step): &(String, Step)| match (step, asked) {
            (Step::Numbers { affine: Affine::SAME, .. }, Scaling::Auto) => Scaling::None,
            (Step::Numbers { .. }, Scaling::Auto) => Scaling::Standard,
            (Step::Vectors(plan), _) => plan.scaling,
            (Step::Numbers { .. }, _) | (Step::Categories(_), Scaling::Learned) => asked,
            _ => Scaling::None,
        };
        self.columns.iter().map(scaling).collect()
    }

    pub fn feature_names(&self) -> Vec<String> {
        let names = |(column, step): &(String, Step)| match step {
            Step::Numbers { .. } | Step::Kept(ColumnKind::Numbers) => vec![column.clone()],
            Step::Categories(names) => {
                names.iter().map(|name| format!("{column}={name}")).collect()
            }
            Step::Vectors(plan) => (0..plan.length()).map(|at| format!("{column}[{at}]")).collect(),
            _ => Vec::new(),
        };
        self.columns.iter().flat_map(names).collect()
    }

    /// For each number that it makes, the place of its column among those that are used.
    pub fn origins(&self) -> Vec<u32> {
        let width = |step: &Step| match step {
            Step::Numbers { .. } | Step::Kept(ColumnKind::Numbers) => 1,
            Step::Categories(names) => names.len(),
            Step::Vectors(plan) => plan.length(),
            _ => 0,
        };
        (0..).zip(self.used()).flat_map(|(at, (_, step))| vec![at; width(step)]).collect()
    }

    /// Where each column that is used was in the training table.
    pub fn used_places(&self) -> Vec<usize> {
        (0..self.columns.len()).filter(|&at| self.columns[at].1.is_used()).collect()
    }

    pub fn affine(&self) -> Option<Vec<(f64, f64)>> {
        let affine = |entry: &(String, Step)| match entry.1 {
            Step::Numbers { affine, .. } => Some((affine.offset, affine.spread)),
            _ => None,
        };
        self.columns.iter().filter(|entry| entry.1.is_used()).map(affine).collect()
    }

    pub fn is_sound(&self) -> bool {
        self.columns.iter().any(|entry| entry.1.is_used())
            && self.columns.iter().all(|entry| match &entry.1 {
                Step::Numbers { mean, affine, .. } => mean.is_finite() && affine.is_sound(),
                Step::Categories(names) => !names.is_empty(),
                Step::Vectors(plan) => plan.is_sound(),
                Step::Kept(_) => !self.flat,
                _ => true,
            })
    }
}

fn column_of_matrix(examples: &Examples<'_>, place: usize) -> Result<Column> {
    let vectors = examples.vectors()?;
    Column::numbers(Vec::from_iter(vectors.column(place as u32)))
}

/// Refuses steps that would not fit in a model's header, or that leave no column.
fn check_steps(columns: &[(String, Step)]) -> Result<()> {
    let (mut positions, mut name_bytes) = (0, 0);
    for (_, step) in columns {
        match step {
            Step::Vectors(plan) => positions += plan.length(),
            Step::Categories(names) => name_bytes += names.iter().map(String::len).sum::<usize>(),
            _ => {}
        }
    }
    let problem = if positions > MOST_POSITIONS {
        format!(
            "a row's vectors have over {MOST_POSITIONS} numbers; give them as a matrix, or as LIBSVM text"
        )
    } else if name_bytes > MOST_NAME_BYTES {
        let limit = MOST_NAME_BYTES >> 20;
        format!("the categories' names exceed {limit} MiB; leave out the columns of long text")
    } else if !columns.iter().any(|(_, step)| step.is_used()) {
        "no column is left to learn from: each is constant, an identifier, free text, or not read by \
         the kernel; to compare strings, use a kernel such as words or spectrum, or --auto"
            .into()
    } else {
        return Ok(());
    };
    Err(Error::Data(problem))
}

/// A vector that shares a kernel with other columns, since no list names it, gets to weigh as much as
/// all the single ones together. Otherwise its unit would decide which of them count.
fn balance_vectors(columns: &mut [(String, Step)], kernel: &Kernel, readers: &[Readers]) {
    let count = |test: fn(&Step) -> bool| columns.iter().filter(|entry| test(&entry.1)).count();
    let single = count(|step| matches!(step, Step::Numbers { .. } | Step::Categories(_)));
    if single + count(|step| matches!(step, Step::Vectors(_))) < 2 {
        return;
    }
    for ((name, step), readers) in columns.iter_mut().zip(readers) {
        if let Step::Vectors(plan) = step
            && !readers.named
            && !kernel.needs_raw_column(name)
        {
            plan.weigh_as(single.max(1));
        }
    }
}
