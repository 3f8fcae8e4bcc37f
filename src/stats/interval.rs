//! 95% intervals.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The normal distribution's 97.5% quantile.
pub const Z95: f64 = 1.959_963_984_540_054;

/// Student's 97.5% quantile. `statrs` is wrong or hangs at huge degrees of freedom, where the series is exact enough.
pub fn student_95(freedom: u64) -> f64 {
    let (z, v) = (Z95, freedom as f64);
    match StudentsT::new(0.0, 1.0, v) {
        Ok(t) if freedom < 1000 => t.inverse_cdf(0.975),
        _ => z + (z.powi(3) + z) / (4.0 * v) + (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / (96.0 * v * v),
    }
}

/// Where `falling`, a decreasing function, crosses 0 between `low` and `high`.
pub fn bisect(mut low: f64, mut high: f64, falling: impl Fn(f64) -> f64) -> f64 {
    for _ in 0..48 {
        let middle = (low + high) / 2.0;
        *(if falling(middle) > 0.0 { &mut low } else { &mut high }) = middle;
    }
    (low + high) / 2.0
}

/// The probability of at most `k` successes in `n`.
fn binomial_cdf(k: u64, n: u64, p: f64) -> f64 {
    let mut log_term = n as f64 * (-p).ln_1p();
    let mut sum = log_term.exp();
    for i in 0..k {
        log_term += ((n - i) as f64 / (i + 1) as f64 * p / (1.0 - p)).ln();
        sum += log_term.exp();
    }
    sum
}

/// An interval for a probability seen `k` times in `n > 0`: Clopper and Pearson's, or Wilson's once both outcomes
/// are so common that the two agree.
pub fn proportion_interval(k: u64, n: u64) -> (f64, f64) {
    if n - k < k {
        let (low, high) = proportion_interval(n - k, n);
        return (1.0 - high, 1.0 - low);
    }
    if k > 1000 {
        let k = k as f64;
        let n = n as f64;
        let z2 = Z95 * Z95;
        let half = Z95 * (k * (n - k) / n + z2 / 4.0).sqrt();
        return ((k + z2 / 2.0 - half) / (n + z2), (k + z2 / 2.0 + half) / (n + z2));
    }
    let solve = |k, level| bisect(-60.0, 0.0, |log_p: f64| binomial_cdf(k, n, log_p.exp()) - level).exp();
    (if k == 0 { 0.0 } else { solve(k - 1, 0.975) }, solve(k, 0.025))
}
