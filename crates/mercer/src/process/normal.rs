//! The standard normal distribution.

/// Beyond this, the tails hold less than the rounding of 1.
const FARTHEST: f64 = 8.5;

/// The z for which this share of the distribution lies between −z and z.
pub fn central_quantile(share: f64) -> f64 {
    let (mut low, mut high) = (0.0, FARTHEST);
    for _ in 0..64 {
        let middle = 0.5 * (low + high);
        if central_share(middle) < share {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}

/// Twice the density, times z + z³/3 + z⁵/(3·5) + …, in which nothing cancels.
fn central_share(z: f64) -> f64 {
    let (mut term, mut sum, mut odd) = (z, 0.0, 1.0);
    while sum + term > sum {
        sum += term;
        odd += 2.0;
        term *= z * z / odd;
    }
    sum * (-0.5 * z * z).exp() * std::f64::consts::FRAC_2_PI.sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_those_of_the_tables() {
        for (share, z) in
            [(0.5, 0.674_489_750_196), (0.9, 1.644_853_626_951), (0.999, 3.290_526_731_492)]
        {
            assert!((central_quantile(share) - z).abs() < 1e-11);
        }
    }
}
