//! Gauss–Legendre rules on [0, 1], for products of factors cⱼ + t δⱼ.
//!
//! With d − 1 factors, ⌈d/2⌉ nodes are exact. If no factor exceeds 1 in size, the product's k-th
//! derivative is at most Dᵏ, where D = Σ |δⱼ|. Then n nodes are within
//! (n!)⁴ D²ⁿ ÷ ((2n + 1) ((2n)!)³), which usually allows far fewer.

use std::f64::consts::PI;
use std::sync::OnceLock;

/// The error that is allowed in an integral.
const TOLERANCE: f64 = 1e-14;
/// Newton's method squares the error of a first guess that is within 1%.
const NEWTON_STEPS: usize = 6;

/// Rules of rising size, each computed when it is first needed.
pub struct Rules(Vec<Rule>);

struct Rule {
    size: usize,
    /// The largest D that it serves.
    reach: f64,
    nodes: OnceLock<Vec<Node>>,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub place: f64,
    pub weight: f64,
}

impl Rules {
    /// For up to so many factors.
    pub fn new(factors: usize) -> Self {
        let (mut rules, mut next) = (Vec::<Rule>::new(), 1);
        let (mut ln_single, mut ln_double) = (0.0, 0.0);
        while rules.last().is_none_or(|rule| 2 * rule.size < factors) {
            for n in (rules.last().map_or(0, |rule| rule.size) + 1..=next).map(|n| n as f64) {
                ln_single += n.ln();
                ln_double += (2.0 * n * (2.0 * n - 1.0)).ln();
            }
            let order = 2.0 * next as f64;
            let ln_constant = 4.0 * ln_single - 3.0 * ln_double - (order + 1.0).ln();
            let reach = ((TOLERANCE.ln() - ln_constant) / order).exp();
            rules.push(Rule { size: next, reach, nodes: OnceLock::new() });
            next += 1 + next / 12;
        }
        Self(rules)
    }

    /// The smallest that serves so many `factors`, whose D is `spread`.
    pub fn nodes(&self, factors: usize, spread: f64) -> &[Node] {
        let serves = |rule: &&Rule| 2 * rule.size >= factors || spread <= rule.reach;
        let rule = self.0.iter().find(serves).expect("the last rule is exact");
        rule.nodes.get_or_init(|| (0..rule.size).map(|nth| node(nth, rule.size)).collect())
    }
}

fn node(nth: usize, size: usize) -> Node {
    let mut x = (PI * (nth as f64 + 0.75) / (size as f64 + 0.5)).cos();
    for _ in 0..NEWTON_STEPS {
        let (value, slope) = legendre(size, x);
        x -= value / slope;
    }
    let (_, slope) = legendre(size, x);
    Node { place: (1.0 - x) / 2.0, weight: 1.0 / ((1.0 - x * x) * slope * slope) }
}

/// The polynomial of this degree, and its derivative.
fn legendre(degree: usize, x: f64) -> (f64, f64) {
    let (mut lower, mut value) = (1.0, x);
    for n in (2..=degree).map(|n| n as f64) {
        (lower, value) = (value, ((2.0 * n - 1.0) * x * value - (n - 1.0) * lower) / n);
    }
    (value, degree as f64 * (x * value - lower) / (x * x - 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chosen_rule_integrates_a_power() {
        let rules = Rules::new(500);
        for factors in [1, 2, 7, 60, 500] {
            for step in [1e-3, 0.05, 1.0f64] {
                let nodes = rules.nodes(factors, factors as f64 * step);
                // The product leaves out one of the factors.
                let (count, power) = (factors as f64, factors as i32 - 1);
                let at = |node: &Node| node.weight * (1.0 - step * node.place).powi(power);
                let exact = -(count * (-step).ln_1p()).exp_m1() / (count * step);
                assert!((nodes.iter().map(at).sum::<f64>() - exact).abs() < 1e-12);
            }
        }
    }
}
