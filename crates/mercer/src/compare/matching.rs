//! Which columns of two tables are compared, and as what.

use std::collections::{HashMap, HashSet};

use mercer_io::Shortest;
use mercer_kernels::Job;
use mercer_kernels::examples::{Cells, Strings, Table};
use mercer_kernels::expression::Readers;

use super::pool::Drawn;
use crate::diagnose::shape::holds_vectors;
use crate::prepare::MOST_CATEGORIES;
use crate::prepare::categories::{self, Lookup};
use crate::prepare::identifiers::{
    are_text, is_called_an_identifier, numbers_identify, seldom_repeat,
};
use crate::schema::names;
use crate::{Column, ColumnKind, Error, Kernel, Result};

/// Fewer numbers that count up by one, in each sample, may do so by chance.
const FEWEST_COUNTED: usize = 10;
/// Beside words, more different numbers than this are a quantity, and count as one category.
const MOST_CODES: usize = 50;
const TIME_ENDINGS: [&str; 6] = ["time", "timestamp", "date", "epoch", "_ts", "_at"];
/// Seconds since 1970 and days written as 20240131 are larger than this, and durations seldom are.
const EARLIEST_TIME: f64 = 1e7;
const DEVIATIONS_OF_LOSS: f64 = 3.5;

#[derive(Default)]
pub struct Remarks {
    /// Each column's name, and why.
    pub left_out: Vec<(String, String)>,
    pub warnings: Vec<String>,
}

/// A column that both tables have.
struct Shared<'t> {
    name: &'t str,
    whole: [&'t Column; 2],
    /// The cells of the drawn rows.
    pooled: Column,
    /// How many of those are the first sample's.
    first_rows: usize,
    readers: Readers,
}

enum Fate {
    Compared(Column),
    /// It differs between any two sets of rows, so it is compared only if nothing else is.
    Trivial(String),
    LeftOut(String),
}

/// The drawn rows of the first table and then of the second, in the columns that are compared.
pub fn join(
    tables: &[Table; 2],
    drawn: &Drawn<'_, '_>,
    kernel: &Kernel,
    job: &Job<'_>,
) -> Result<(Table, Remarks)> {
    let mut remarks = Remarks::default();
    let shared = shared_columns(tables, drawn, kernel, &mut remarks)?;
    let is_alone = shared.len() == 1;
    let fates = job.map(&shared, |column| Ok(column.fate(kernel, is_alone, drawn.names)))?;
    let has_others = fates.iter().any(|fate| matches!(fate, Fate::Compared(_)));
    let (mut names, mut columns) = (Vec::new(), Vec::new());
    for (Shared { name, pooled, .. }, fate) in shared.into_iter().zip(fates) {
        let column = match fate {
            Fate::Compared(column) => column,
            Fate::Trivial(_) if !has_others => pooled,
            Fate::Trivial(reason) | Fate::LeftOut(reason) => {
                remarks.left_out.push((name.into(), reason));
                continue;
            }
        };
        names.push(name.into());
        columns.push(column);
    }
    if columns.is_empty() {
        let reasons = remarks.left_out.iter().map(|(name, reason)| format!("{name:?} ({reason})"));
        let left_out = names::listed(reasons);
        return Err(Error::Data(match left_out.is_empty() {
            true => format!("the kernel {kernel} reads none of the columns"),
            false => format!("no column is left to compare: {left_out}"),
        }));
    }
    Ok((Table::new(names, columns)?, remarks))
}

fn shared_columns<'t>(
    tables: &'t [Table; 2],
    drawn: &Drawn<'_, '_>,
    kernel: &Kernel,
    remarks: &mut Remarks,
) -> Result<Vec<Shared<'t>>> {
    let ([first, second], samples) = (tables, drawn.names);
    let wanted = Vec::from_iter(first.names().iter().map(String::as_str));
    let places = names::find(second.names(), &wanted);
    if places.iter().all(Option::is_none) {
        let lists = [first, second].map(|table| names::listed(table.names()));
        return Err(Error::Data(format!(
            "no column is in both: {} has {}, and {} has {}",
            samples[0], lists[0], samples[1], lists[1]
        )));
    }
    let readers = kernel.resolved(&wanted, wanted.len())?.1;
    let parts = [first.select(&drawn.rows[0]), second.select(&drawn.rows[1])];
    let mut shared = Vec::new();
    for (at, (&name, readers)) in wanted.iter().zip(readers).enumerate() {
        let found = places[at].ok_or_else(|| format!("only {} has it", samples[0]));
        let column = found.and_then(|other| {
            let cells = [&parts[0].columns()[at], &parts[1].columns()[other]];
            let holds = |side: usize| format!("{} in {}", contents(cells[side]), samples[side]);
            let clash = format!("holds {} and {}", holds(0), holds(1));
            let pooled = pooled(cells).ok_or_else(|| format!("it {clash}"))?;
            if contents(cells[0]) != contents(cells[1]) && !cells.into_iter().any(is_blank) {
                let taken = if pooled.is_categorical() { "categories" } else { "numbers" };
                remarks.warnings.push(format!("column {name:?} {clash}, so it is read as {taken}"));
            }
            let whole = [&first.columns()[at], &second.columns()[other]];
            Ok(Shared { name, whole, pooled, first_rows: drawn.rows[0].len(), readers })
        });
        match column {
            _ if !(readers.numbers || readers.strings || readers.series) => {}
            Ok(column) => shared.push(column),
            Err(reason) if readers.named => {
                return Err(Error::Data(format!("the kernel reads column {name:?}, but {reason}")));
            }
            Err(reason) => remarks.left_out.push((name.into(), reason)),
        }
    }
    let matched: HashSet<usize> = places.into_iter().flatten().collect();
    for (_, name) in second.names().iter().enumerate().filter(|(at, _)| !matched.contains(at)) {
        remarks.left_out.push((name.clone(), format!("only {} has it", samples[1])));
    }
    Ok(shared)
}

fn contents(column: &Column) -> String {
    if column.is_dates() { "dates".into() } else { column.kind().to_string() }
}

/// A reader takes a column of blanks for missing numbers.
fn is_blank(column: &Column) -> bool {
    matches!(column.cells(), Cells::Numbers(all) if all.iter().all(|value| value.is_nan()))
}

fn has_varied_strings(column: &Column) -> bool {
    matches!(column.cells(), Cells::Strings(all) if all.iter().any(|text| text != all.get(0)))
}

/// One column's cells and then the other's, if they can be of one kind.
fn pooled(parts: [&Column; 2]) -> Option<Column> {
    let has_dates = parts.into_iter().any(|part| part.is_dates() && !is_blank(part));
    let mut column = match parts.map(Column::cells) {
        [Cells::Numbers(a), Cells::Numbers(b)] => Column::numbers([&a[..], &b[..]].concat()),
        [Cells::Strings(a), Cells::Strings(b)] => Column::strings(a.iter().chain(b.iter())),
        [Cells::Series(a), Cells::Series(b)] => {
            Ok(Cells::Series(a.cells().chain(b.cells()).collect()).into())
        }
        [Cells::Vectors(_), _] | [_, Cells::Vectors(_)] => {
            let (a, b) = (parts[0].lists()?, parts[1].lists()?);
            Ok(Cells::Series(a.cells().chain(b.cells()).collect()).into())
        }
        // Strings that vary are most likely dates too, in a form that was not read.
        _ if has_dates && parts.into_iter().any(has_varied_strings) => return None,
        [Cells::Numbers(_), Cells::Strings(_)] | [Cells::Strings(_), Cells::Numbers(_)] => {
            reconciled(parts)
        }
        _ => return None,
    }
    .ok()?;
    if column.kind() == ColumnKind::Numbers && parts.into_iter().any(Column::is_dates) {
        column = column.dates();
    }
    if column.kind() == ColumnKind::Strings && parts.into_iter().any(Column::is_categorical) {
        column = column.categorical();
    }
    Some(if parts.into_iter().all(Column::is_interpreted) { column.interpreted() } else { column })
}

/// Numbers in one sample and strings in the other. A value is the same however it is written.
fn reconciled(parts: [&Column; 2]) -> Result<Column> {
    let mut cells: Vec<(Option<f64>, &str)> = Vec::new();
    for part in parts {
        match part.cells() {
            Cells::Numbers(all) => cells.extend(all.iter().map(|&value| (Some(value), ""))),
            Cells::Strings(all) => cells.extend(all.iter().map(|x| (categories::number(x), x))),
            _ => {}
        }
    }
    let is_categorical = parts.into_iter().any(Column::is_categorical);
    let numbers: Option<Vec<f64>> = cells.iter().map(|cell| cell.0).collect();
    if let Some(numbers) = numbers.filter(|_| !is_categorical) {
        return Column::numbers(numbers);
    } else if parts.into_iter().any(is_blank) {
        return Column::strings(cells.iter().map(|cell| cell.1));
    }
    let distinct: HashSet<u64> = cells.iter().filter_map(|cell| cell.0).map(f64::to_bits).collect();
    let name = |&(value, text): &(Option<f64>, &str)| match value {
        Some(value) if value.is_nan() => String::new(),
        Some(_) if distinct.len() > MOST_CODES && !is_categorical => "a number".into(),
        Some(value) => Shortest(value).to_string(),
        None => text.into(),
    };
    Column::strings(cells.iter().map(name)).map(Column::categorical)
}

impl Shared<'_> {
    fn fate(&self, kernel: &Kernel, is_alone: bool, samples: &[String; 2]) -> Fate {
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
        let is_time = is_dates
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
            false => seldom_repeat(&names, present),
        };
        let is_asked = self.readers.named || column.is_categorical();
        if is_asked || (!seldom_repeats && names.len() <= MOST_CATEGORIES) {
            Fate::Compared(column.categorical())
        } else if !takes_text {
            Fate::LeftOut("its values seldom repeat, and the kernel does not compare text".into())
        } else if may_be_text || !seldom_repeats || self.has_lost_values(strings) {
            Fate::Compared(column)
        } else {
            Fate::Trivial("its values seldom repeat, like an identifier's".into())
        }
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
