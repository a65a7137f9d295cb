//! `svm-scale`

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{ArgAction, Args};
use mercer_io::libsvm::{FirstIndex, Rows};
use mercer_report::abridged;

use super::ranges::{Range, Ranges, feature_ranges};
use super::{exact, general};
use crate::data::{Origin, read_rows};
use crate::output::Output;
use crate::session::Session;

#[derive(Args)]
#[command(args_override_self = true, arg_required_else_help = true)]
pub struct SvmScale {
    data_file: PathBuf,
    /// What each feature's least value becomes
    #[arg(short, default_value_t = -1.0, allow_hyphen_values = true)]
    lower: f64,
    /// What each feature's greatest value becomes
    #[arg(short, default_value_t = 1.0, allow_hyphen_values = true)]
    upper: f64,
    /// Scale the labels too, to this range
    #[arg(short = 'y', num_args = 2, value_names = ["LOWER", "UPPER"], allow_hyphen_values = true, action = ArgAction::Set)]
    label_limits: Option<Vec<f64>>,
    /// Save the ranges to this file
    #[arg(short, value_name = "RANGE_FILE")]
    save: Option<PathBuf>,
    /// Take the ranges and limits from this file
    #[arg(short, value_name = "RANGE_FILE", conflicts_with = "save")]
    restore: Option<PathBuf>,
}

impl SvmScale {
    pub fn run(&self, session: &Session) -> Result<()> {
        let target = limits(self.lower, self.upper, "-l and -u")?;
        let label_target =
            self.label_limits.as_ref().map(|ends| limits(ends[0], ends[1], "-y")).transpose()?;
        let mut output = Output::beside_json(None, &[], session)?;
        let save = self
            .save
            .as_deref()
            .map(|path| Output::create(Some(path), &[&self.data_file]))
            .transpose()?;
        let restored =
            self.restore.as_deref().map(|path| read_ranges(path, session)).transpose()?;
        // Counting from zero keeps every index as it is.
        let (rows, origin) = read_rows(&self.data_file, Some(FirstIndex::Zero), session)?;

        let mut ranges = match restored {
            Some(ranges) => {
                warn_of_unknown_features(&rows, &ranges, &origin, session);
                ranges
            }
            None => Ranges { labels: None, features: feature_ranges(&rows), target },
        };
        ranges.labels = ranges.labels.or(rows.labels.as_deref().map(Range::of).zip(label_target));
        let scaling = Scaling::new(&ranges, &rows);
        scaling.check(&origin)?;
        // The range file is not to be lost to a reader that stops early.
        save.map(|save| save.commit_with(ranges.to_string().as_bytes())).transpose()?;

        let (before, after) = (rows.values.len(), scaling.write(&mut output)?);
        if after > 2 * before {
            session.warn(format_args!("scaling turned {before} non-zeros into {after}; with no negative values, -l 0 keeps the zeros"));
        }
        output.commit()
    }
}

fn limits(least: f64, greatest: f64, flags: &str) -> Result<Range> {
    let range = Range { least, greatest };
    ensure!(
        range.is_proper(),
        "{flags} must give a finite lower limit and a larger upper one, not {least} and {greatest}"
    );
    Ok(range)
}

fn read_ranges(path: &Path, session: &Session) -> Result<Ranges> {
    let (text, name) = session.text(path)?;
    Ranges::parse(&text, &name)
}

fn warn_of_unknown_features(rows: &Rows, ranges: &Ranges, origin: &Origin, session: &Session) {
    let unknown: BTreeSet<_> =
        rows.columns.iter().filter(|index| !ranges.features.contains_key(index)).collect();
    if !unknown.is_empty() {
        let indices = abridged(unknown.into_iter().map(u32::to_string), ", ");
        session.warn(format_args!(
            "{}: the range file does not have these features, so they are dropped: {indices}",
            origin.name
        ));
    }
}

struct Scaling<'a> {
    ranges: &'a Ranges,
    rows: &'a Rows,
    /// What 0 becomes, in each feature where that is not 0.
    zeros: Vec<(u32, f64)>,
}

impl<'a> Scaling<'a> {
    fn new(ranges: &'a Ranges, rows: &'a Rows) -> Self {
        let zeros =
            ranges.features.iter().map(|(&index, range)| (index, range.map(0.0, ranges.target)));
        Self { ranges, rows, zeros: zeros.filter(|entry| entry.1 != 0.0).collect() }
    }

    /// A row's scaled label and non-zero entries.
    fn row(&self, row: usize) -> (Option<f64>, Vec<(u32, f64)>) {
        let Self { ranges, rows, .. } = *self;
        let label = rows.labels.as_ref().map(|labels| {
            ranges.labels.map_or(labels[row], |(old, new)| old.map(labels[row], new))
        });
        let (mut entries, mut zeros) = (Vec::new(), self.zeros.iter().peekable());
        for at in rows.offsets[row]..rows.offsets[row + 1] {
            let index = rows.columns[at];
            entries.extend(std::iter::from_fn(|| zeros.next_if(|zero| zero.0 < index)));
            zeros.next_if(|zero| zero.0 == index);
            let value =
                ranges.features.get(&index).map(|range| range.map(rows.values[at], ranges.target));
            entries.extend(value.filter(|&value| value != 0.0).map(|value| (index, value)));
        }
        entries.extend(zeros);
        (label, entries)
    }

    /// Standard output cannot be taken back, so this comes before any of it.
    fn check(&self, origin: &Origin) -> Result<()> {
        (0..self.rows.len()).try_for_each(|row| {
            let (label, entries) = self.row(row);
            let finite = entries.iter().map(|entry| entry.1).chain(label).all(f64::is_finite);
            ensure!(
                finite,
                "{}: scaling this row overflows, since a range is too wide or too narrow",
                origin.place(row)
            );
            Ok(())
        })
    }

    /// Returns the number of entries.
    fn write(&self, output: &mut Output) -> std::io::Result<usize> {
        let mut count = 0;
        for (label, entries) in (0..self.rows.len()).map(|row| self.row(row)) {
            match label {
                Some(label) => write!(output, "{} ", exact(label))?,
                // A blank line would not be read back as a row.
                None if entries.is_empty() => write!(output, "1:0 ")?,
                None => {}
            }
            entries
                .iter()
                .try_for_each(|&(index, value)| write!(output, "{index}:{} ", general(value)))?;
            writeln!(output)?;
            count += entries.len();
        }
        Ok(count)
    }
}
