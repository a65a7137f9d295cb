//! Numbers as text.

use std::fmt::{self, Display};

/// From here on, a whole number is easier to read with an exponent.
pub(crate) const HUGE: f64 = 1e12;

/// A number to so many significant digits, as C's `%g` writes it.
pub struct Significant(pub f64, pub usize);

impl Display for Significant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn trimmed(digits: &str) -> &str {
            if digits.contains('.') {
                digits.trim_end_matches('0').trim_end_matches('.')
            } else {
                digits
            }
        }
        let (value, decimals) = (self.0, self.1 - 1);
        let scientific = format!("{value:.decimals$e}");
        let Some((digits, exponent)) = scientific.split_once('e') else {
            return formatter.write_str(&scientific.to_lowercase());
        };
        let exponent: i32 = exponent.parse().map_err(|_| fmt::Error)?;
        if (-4..=decimals as i32).contains(&exponent) {
            let decimals = (decimals as i32 - exponent) as usize;
            formatter.write_str(trimmed(&format!("{value:.decimals$}")))
        } else {
            write!(formatter, "{}e{exponent:+03}", trimmed(digits))
        }
    }
}

/// To so many significant digits, but with all of its whole part, as suits a price.
pub(crate) fn plain(value: f64, digits: usize) -> String {
    match (10f64.powi(digits as i32 - 1)..HUGE).contains(&value.abs()) {
        true => format!("{value:.0}"),
        false => Significant(value, digits).to_string(),
    }
}

pub(crate) fn percentage(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A kernel's expression, with each gamma cut to three digits.
pub(crate) fn short_kernel(expression: &str) -> String {
    let mut parts = expression.split("gamma=");
    let mut short = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (value, rest) = part.split_at(part.find([',', ')']).unwrap_or(0));
        let value = value.parse().map_or(value.into(), |value| Significant(value, 3).to_string());
        short += &format!("gamma={value}{rest}");
    }
    short
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn significant_digits_follow_printf() {
        let values = [0.0, 100.0, 85.10534, 0.0001, 0.00001234567, 999999.5, -123456.0, 1e100];
        let expected =
            ["0", "100", "85.1053", "0.0001", "1.23457e-05", "1e+06", "-123456", "1e+100"];
        assert_eq!(values.map(|value| Significant(value, 6).to_string()), expected);
        assert_eq!(Significant(0.1, 17).to_string(), "0.10000000000000001");
    }
}
