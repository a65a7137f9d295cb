//! Values that several flags take: a metric, or a list of numbers such as `1,10,100` or `2^-5..2^15:4`.

use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use mercer::select::Metric;

const MOST_IN_A_RANGE: usize = 1000;
const EXPECTED: &str = "expected a number; for a search, also a list such as 1,10,100, or FROM..TO:FACTOR \
                        such as 2^-5..2^15:4";

pub fn metric_parser() -> impl TypedValueParser<Value = Metric> {
    let all = || Metric::ALL.iter().copied();
    PossibleValuesParser::new(all().map(Metric::name))
        .try_map(move |name| all().find(|metric| metric.name() == name).ok_or("no such metric"))
}

/// There is at least one.
#[derive(Clone)]
pub struct Values(pub Vec<f64>);

fn number(text: &str) -> Option<f64> {
    match text.split_once('^') {
        Some((base, exponent)) => {
            Some(base.trim().parse::<f64>().ok()?.powf(exponent.trim().parse().ok()?))
        }
        None => text.trim().parse().ok(),
    }
}

/// Each is `factor` times the last.
fn range(from: f64, to: f64, factor: f64) -> Result<Vec<f64>, &'static str> {
    if !(from > 0.0 && to >= from && factor > 1.0) {
        return Err("this range is empty: it must rise from above 0, by a factor above 1");
    }
    let steps = (0..=MOST_IN_A_RANGE as i32).map(|step| from * factor.powi(step));
    let values: Vec<f64> = steps.take_while(|&value| value <= to * (1.0 + 1e-9)).collect();
    (values.len() <= MOST_IN_A_RANGE).then_some(values).ok_or("this range has over 1000 values")
}

impl FromStr for Values {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim().is_empty() {
            return Err("the list is empty, so there is nothing to try");
        }
        let part = |part: &str| {
            let Some((from, rest)) = part.split_once("..") else {
                return number(part).map(|value| vec![value]).ok_or(EXPECTED);
            };
            let (to, factor) = rest.split_once(':').unwrap_or((rest, "4"));
            let [from, to, factor] = [from, to, factor].map(|text| number(text).ok_or(EXPECTED));
            range(from?, to?, factor?)
        };
        Ok(Self(text.split(',').map(part).collect::<Result<Vec<_>, _>>()?.concat()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_ranges() {
        let read = |text: &str| text.parse::<Values>().map(|values| values.0);
        assert_eq!(read("2^-3..2^1, 7"), Ok(vec![0.125, 0.5, 2.0, 7.0]));
        assert_eq!(read("0.01..1:10").map(|values| values.len()), Ok(3));
        for bad in ["", "1,,2", "4..1", "0..1", "1..2:1", "1..1e300:1.001", "x"] {
            assert!(read(bad).is_err(), "{bad}");
        }
    }
}
