//! The options that every command takes.

use std::time::Duration;

use clap::{Args, value_parser};

/// The part of `--memory` that a fit in passes leaves for the program, its threads and a chunk of rows.
const RESERVE: usize = 96 << 20;

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Resources {
    /// The number of threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(0..=1024))]
    pub threads: Option<u16>,
    /// The budget for stored kernel values, such as 500M or 2G; a bare number is megabytes [default: 1G]
    #[arg(long, global = true, value_name = "SIZE", value_parser = bytes)]
    pub memory: Option<usize>,
    /// End training after this long, such as 90 (seconds), 5m or 2h, with the model so far
    #[arg(long, global = true, value_name = "TIME", value_parser = duration)]
    pub time_limit: Option<Duration>,
    /// The seed of every random choice
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Show no progress or notes; results, warnings and errors remain
    #[arg(long, global = true)]
    pub quiet: bool,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    pub json: bool,
}

impl Resources {
    /// `--memory`, or its default.
    pub fn budget(&self) -> usize {
        self.memory.unwrap_or(1 << 30)
    }

    /// What a fit may take of that, if it reads its rows in passes.
    pub fn budget_for_passes(&self) -> usize {
        self.budget() - RESERVE.min(self.budget() / 2)
    }

    /// A table of more bytes than this is read in pieces for a landmark learner. In memory it would
    /// take several times its size.
    pub fn largest_whole_table(&self) -> usize {
        self.budget() / 16
    }

    /// The bytes of a file in such a piece.
    pub fn piece_bytes(&self) -> usize {
        (self.budget() / 256).clamp(16 << 10, 4 << 20)
    }
}

/// A number above zero, times its unit's size.
fn quantity(text: &str, size_of: impl Fn(&str) -> Option<f64>) -> Option<f64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = text[number.len()..].to_ascii_lowercase();
    let amount = number.trim().parse::<f64>().ok()? * size_of(&unit)?;
    (amount > 0.0 && amount.is_finite()).then_some(amount)
}

pub fn bytes(text: &str) -> Result<usize, &'static str> {
    let size_of = |unit: &str| match unit {
        "k" | "kb" | "kib" => Some(1024.0),
        "" | "m" | "mb" | "mib" => Some(1024f64.powi(2)),
        "g" | "gb" | "gib" => Some(1024f64.powi(3)),
        "t" | "tb" | "tib" => Some(1024f64.powi(4)),
        _ => None,
    };
    let bytes = quantity(text, size_of).map(|bytes| bytes as usize);
    bytes.ok_or("expected a size above 0, such as 500M or 2G")
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let size_of = |unit: &str| match unit {
        "ms" => Some(1e-3),
        "" | "s" => Some(1.0),
        "m" | "min" => Some(60.0),
        "h" => Some(3600.0),
        _ => None,
    };
    let duration = quantity(text, size_of).and_then(|time| Duration::try_from_secs_f64(time).ok());
    duration.ok_or("expected a time above 0, such as 90, 5m or 2h")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_times_take_units() {
        let sizes = ["500", "500M", "1.5g", "64KiB"].map(|text| bytes(text).unwrap());
        assert_eq!(sizes, [500 << 20, 500 << 20, 3 << 29, 64 << 10]);
        let times = ["90", "1e-3", "5m", "2h"].map(|text| duration(text).unwrap().as_millis());
        assert_eq!(times, [90_000, 1, 300_000, 7_200_000]);
        for bad in ["", "0", "-1", "nan", "inf", "5x", "1,5"] {
            assert!(bytes(bad).is_err() && duration(bad).is_err(), "{bad}");
        }
    }
}
