//! Whether a column that both samples have is compared, and as what.

use std::collections::{HashMap, HashSet};

use mercer_kernels::examples::{Cells, Strings};
use mercer_kernels::expression::Readers;

use super::conditions::DAY;
use crate::diagnose::shape::holds_vectors;
use crate::prepare::MOST_CATEGORIES;
use crate::prepare::categories::{self, Lookup};
use crate::prepare::identifiers::{
    are_text, is_called_an_identifier, numbers_identify, seldom_repeat,
};
use crate::{Column, Kernel};

/// Fewer numbers that count up by one, in each sample, may do so by chance.
const FEWEST_COUNTED: usize = 10;
/// Those of the names of numbers that may be times.
const TIME_ENDINGS: [&str; 6] = ["time", "timestamp", "date", "epoch", "_ts", "_at"];
/// Seconds since 1970 and days written as 20240131 are larger than this, and durations seldom are.
const EARLIEST_TIME: f64 = 1e7;
/// A value has replaced others if its shares of the samples are this many standard deviations apart.
const DEVIATIONS_OF_LOSS: f64 = 3.5;
/// Samples with no value in common had theirs replaced, if a random split would part this many repeats.
const EXPECTED_PARTED: f64 = 20.0;
/// Fewer repeats than this share of the rows may be copied rows of an identifier.
const FEWEST_REPEATS: f64 = 0.1;

/// A column that both tables have.
pub struct Shared<'t> {
    pub name: &'t str,
    pub whole: [&'t Column; 2],
    /// The cells of the drawn rows.
    pub pooled: Column,
    /// How many of those are the first sample's.
    pub first_rows: usize,
    pub readers: Readers,
}

pub enum Fate {
    Compared(Column),
    /// It differs between any two sets of rows, so it is compared only if nothing else is.
    Trivial(String),
    LeftOut(String),
}

impl Shared<'_> {
    pub fn fate(&self, kernel: &Kernel, is_alone: bool, samples: &[String; 2]) -> Fate {
        let Self { pooled, readers, .. } = self;
        let takes_anything = *kernel == Kernel::default();
        match pooled.cells() {
            _ if readers.read_sequences(pooled.kind()) => Fate::Compared(pooled.clone()),
            Cells::Numbers(_) if readers.named => Fate::Compared(pooled.clone()),
            Cells::Numbers(values) if readers.numbers => self.of_numbers(values, samples),
            Cells::Strings(strings) if readers.numbers => {
                self.of_strings(strings, takes_anything, is_alone)
            }
            Cells::Series(_)
                if takes_anything
                    || readers.numbers && (readers.named || holds_vectors(pooled)) =>
            {
                Fate::Compared(pooled.clone())
            }
            _ => Fate::LeftOut(format!("the kernel does not compare {}", pooled.kind())),
        }
    }

    fn of_numbers(&self, pooled: &[f64], samples: &[String; 2]) -> Fate {
        let present = |all: &[f64]| Vec::from_iter(all.iter().copied().filter(|x| !x.is_nan()));
        let whole = self.whole.map(|column| match column.cells() {
            Cells::Numbers(values) => present(values),
            _ => Vec::new(),
        });
        let is_dates = self.pooled.is_dates();
        if !is_dates && (numbers_identify(self.name, present(pooled)) || self.identifies(&whole)) {
            return Fate::Trivial("it numbers the rows, like an identifier".into());
        }
        let name = self.name.to_lowercase();
        // A time of day does not move on as dates do.
        let is_clock = whole.iter().flatten().all(|seconds| (0.0..DAY).contains(seconds));
        let is_time = (is_dates && !is_clock)
            || (TIME_ENDINGS.iter().any(|ending| name.ends_with(ending))
                && whole.iter().flatten().all(|&value| value > EARLIEST_TIME));
        match later_sample(&whole).filter(|_| is_time) {
            Some(later) => Fate::Trivial(format!(
                "its times in {} all follow those in {}",
                samples[later],
                samples[1 - later]
            )),
            None => Fate::Compared(self.pooled.clone()),
        }
    }

    /// Each sample may number its rows anew, so each is judged apart.
    fn identifies(&self, whole: &[Vec<f64>; 2]) -> bool {
        if whole.iter().any(|all| all.is_empty() || all.iter().any(|value| value.fract() != 0.0)) {
            return false;
        }
        let counts_up = |all: &Vec<f64>| {
            all.len() >= FEWEST_COUNTED && all.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
        };
        let all_differ = |all: &Vec<f64>| {
            HashSet::<u64>::from_iter(all.iter().map(|value| value.to_bits())).len() == all.len()
        };
        whole.iter().all(counts_up)
            || (is_called_an_identifier(self.name) && whole.iter().all(all_differ))
            || whole.iter().any(|all| numbers_identify(self.name, all.clone()))
    }

    fn of_strings(&self, strings: &Strings, takes_text: bool, is_alone: bool) -> Fate {
        let column = self.pooled.clone();
        let (names, present) = categories_of(&column, strings);
        let may_be_text = is_alone || are_text(&names);
        let seldom_repeats = match takes_text && may_be_text {
            true => names.len() > 1 && 2 * names.len() > present,
            false => seldom_repeat(names.len(), present),
        };
        let is_asked = self.readers.named || column.is_categorical();
        let are_categories = !seldom_repeats || (!may_be_text && self.has_replaced_values(strings));
        if is_asked || (are_categories && names.len() <= MOST_CATEGORIES) {
            Fate::Compared(column.categorical())
        } else if !takes_text {
            Fate::LeftOut("its values seldom repeat, and the kernel does not compare text".into())
        } else if may_be_text || !seldom_repeats || self.has_lost_values(strings) {
            Fate::Compared(column)
        } else {
            Fate::Trivial("its values seldom repeat, like an identifier's".into())
        }
    }

    /// Whether values repeat within each sample, but none is in both. Chance hardly ever does that, so
    /// the test keeps its level. An order's number may, and so an identifier's name rules it out.
    fn has_replaced_values(&self, strings: &Strings) -> bool {
        let [first, second] = [0..self.first_rows, self.first_rows..strings.len()]
            .map(|rows| Vec::from_iter(rows.map(|row| strings.get(row)).filter(|x| !x.is_empty())));
        let distinct = [&first, &second].map(HashSet::<&&str>::from_iter);
        let present = (first.len() + second.len()) as f64;
        let repeats = present - (distinct[0].len() + distinct[1].len()) as f64;
        let chance_of_parting = 2.0 * first.len() as f64 * second.len() as f64 / present.powi(2);
        repeats >= FEWEST_REPEATS * present
            && repeats * chance_of_parting >= EXPECTED_PARTED
            && distinct[0].is_disjoint(&distinct[1])
            && !is_called_an_identifier(self.name)
    }

    /// Whether one value, such as a blank, has taken the place of many in one sample. The margin is so
    /// wide that alike samples hardly ever pass it, and the test keeps its level.
    fn has_lost_values(&self, strings: &Strings) -> bool {
        let sizes = [self.first_rows, strings.len() - self.first_rows].map(|size| size as f64);
        let mut gaps = HashMap::<&str, f64>::new();
        for (row, text) in strings.iter().enumerate() {
            let size = if row < self.first_rows { sizes[0] } else { -sizes[1] };
            *gaps.entry(text).or_default() += size.recip();
        }
        let largest_deviation = 0.5 * (sizes[0].recip() + sizes[1].recip()).sqrt();
        gaps.values().any(|gap| gap.abs() > DEVIATIONS_OF_LOSS * largest_deviation)
    }
}

/// The sample whose period starts once the other's has ended, if there is one.
fn later_sample(times: &[Vec<f64>; 2]) -> Option<usize> {
    let period = |all: &Vec<f64>| {
        Some((all.iter().copied().reduce(f64::min)?, all.iter().copied().reduce(f64::max)?))
    };
    let periods = [period(&times[0])?, period(&times[1])?];
    (0..2).find(|&later| periods[later].0 >= periods[1 - later].1 && periods[0] != periods[1])
}

/// The names of a column's categories, and the number of rows that are not missing.
fn categories_of(column: &Column, strings: &Strings) -> (Vec<String>, usize) {
    categories::gather(strings, &vec![1.0; strings.len()], column.is_interpreted())
}

/// Each category of a column, and its rows. The empty name is a missing value.
pub fn rows_by_category(column: &Column, strings: &Strings) -> Vec<(String, Vec<u32>)> {
    let names = categories_of(column, strings).0;
    let mut rows = vec![Vec::new(); names.len()];
    if let Some(lookup) = Lookup::new(&names, column) {
        let places = (0..strings.len()).filter_map(|row| Some((lookup.place(row)?, row)));
        places.for_each(|(place, row)| rows[place as usize].push(row as u32));
    }
    names.into_iter().zip(rows).collect()
}
