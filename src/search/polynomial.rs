//! Exact patterns in the values at successive sizes: a polynomial in n, or one for each residue of n.

use crate::language::Fraction;
use std::collections::BTreeMap;
use std::fmt;

const PERIODS: [u64; 6] = [1, 2, 3, 4, 6, 12];
const HIGHEST_DEGREE: usize = 5;

/// A polynomial must give this many values besides those that determine it.
const SPARE_VALUES: usize = 3;

/// The largest denominator of a mean that is taken for a fraction, and how near it must be.
const LARGEST_DENOMINATOR: i64 = 1000;
const TOLERANCE: f64 = 1e-11;

const ZERO: Fraction = Fraction::whole(0);

/// The coefficients, from the constant up.
#[derive(Clone, Debug, PartialEq)]
struct Polynomial(Vec<Fraction>);

impl Polynomial {
    /// The one of least degree through some points, by Newton's divided differences. `None` if a number is too large.
    fn through(points: &[(u64, Fraction)]) -> Option<Self> {
        let size = |k: usize| Fraction::whole(points[k].0 as i64);
        let mut differences = Vec::from_iter(points.iter().map(|&(_, value)| value));
        for order in 1..points.len() {
            for k in (order..points.len()).rev() {
                differences[k] =
                    differences[k].minus(differences[k - 1])?.divided_by(size(k).minus(size(k - order))?)?;
            }
        }
        let mut coefficients = Vec::new();
        for k in (0..points.len()).rev() {
            // Horner's rule: multiply by n less the kth size, and add the kth difference.
            coefficients.insert(0, differences[k]);
            for power in 0..coefficients.len() - 1 {
                coefficients[power] = coefficients[power].minus(size(k).times(coefficients[power + 1])?)?;
            }
        }
        Some(Self(coefficients))
    }

    fn at(&self, n: u64) -> Option<Fraction> {
        self.0
            .iter()
            .rev()
            .try_fold(ZERO, |value, &coefficient| value.times(Fraction::whole(n as i64))?.plus(coefficient))
    }

    /// The polynomial of the last points, and the size from which it gives every one.
    fn of_tail(points: &[(u64, Fraction)]) -> Option<(Self, u64)> {
        (0..=HIGHEST_DEGREE).find_map(|degree| {
            let polynomial = Self::through(&points[points.len().checked_sub(degree + 1)?..])?;
            let matched = points.iter().rev().take_while(|&&(n, value)| polynomial.at(n) == Some(value)).count();
            (matched > degree + SPARE_VALUES).then(|| (polynomial, points[points.len() - matched].0))
        })
    }
}

impl fmt::Display for Polynomial {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        for (power, Fraction { numerator, denominator }) in self.0.iter().enumerate().rev().filter(|(_, c)| **c != ZERO)
        {
            let sign = [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())][usize::from(*numerator < 0)];
            let factor = match (numerator.abs(), denominator) {
                (1, 1) if power > 0 => String::new(),
                (whole, 1) => format!("{whole} "),
                (numerator, _) => format!("{numerator}/{denominator} "),
            };
            let term = if power > 1 { format!("{factor}n^{power}") } else { factor + ["", "n"][power] };
            text += &format!("{sign}{}", term.trim_end());
        }
        f.write_str(if text.is_empty() { "0" } else { &text })
    }
}

/// A polynomial for each residue of n that the sizes have.
#[derive(Clone, Debug, PartialEq)]
pub struct Polynomials {
    period: u64,
    by_residue: BTreeMap<u64, Polynomial>,
    /// They give every value from this size on.
    pub from: u64,
}

impl Polynomials {
    /// The polynomials that give exactly the values of most sizes, and of all the larger ones.
    pub fn of(values: &BTreeMap<u64, f64>) -> Option<Self> {
        let points = values.iter().map(|(&n, &value)| Some((n, as_fraction(value)?))).collect::<Option<Vec<_>>>()?;
        let of_period = |period: u64| {
            let mut classes = BTreeMap::<u64, Vec<_>>::new();
            points.iter().for_each(|&point| classes.entry(point.0 % period).or_default().push(point));
            let (mut by_residue, mut last_miss) = (BTreeMap::new(), 0);
            for (residue, class) in classes {
                let (polynomial, first) = Polynomial::of_tail(&class)?;
                last_miss = class.iter().map(|&(n, _)| n).filter(|&n| n < first).fold(last_miss, u64::max);
                by_residue.insert(residue, polynomial);
            }
            // A logarithm that is rounded is constant for as long as n does not double.
            let from = points.iter().map(|&(n, _)| n).find(|&n| n > last_miss)?;
            let is_wide =
                points.last()?.0 > 2 * from && 2 * points.iter().filter(|&&(n, _)| n >= from).count() > points.len();
            is_wide.then_some(Self { period, by_residue, from })
        };
        PERIODS.into_iter().filter_map(of_period).min_by_key(|found| found.from)
    }

    pub fn degree(&self) -> usize {
        self.by_residue.values().map(|polynomial| polynomial.0.len() - 1).max().unwrap_or(0)
    }

    /// The value at any size whose residue has a polynomial.
    pub fn at(&self, n: u64) -> Option<f64> {
        Some(self.by_residue.get(&(n % self.period))?.at(n)?.as_f64())
    }
}

fn as_fraction(value: f64) -> Option<Fraction> {
    (1..=LARGEST_DENOMINATOR).find_map(|denominator| {
        let scaled = value * denominator as f64;
        let is_near = (scaled - scaled.round()).abs() <= TOLERANCE * scaled.abs().max(1.0);
        is_near.then(|| Fraction::whole(scaled.round() as i64).divided_by(Fraction::whole(denominator)))?
    })
}

impl fmt::Display for Polynomials {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut cases: Vec<(&Polynomial, Vec<String>)> = Vec::new();
        for (residue, polynomial) in &self.by_residue {
            match cases.iter_mut().find(|(known, _)| *known == polynomial) {
                Some((_, residues)) => residues.push(residue.to_string()),
                None => cases.push((polynomial, vec![residue.to_string()])),
            }
        }
        let case = |(polynomial, residues): &(&Polynomial, Vec<String>)| match self.period {
            1 => polynomial.to_string(),
            period => format!("{polynomial} where n mod {period} is {}", residues.join(" or ")),
        };
        f.write_str(&Vec::from_iter(cases.iter().map(case)).join("; "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn formula(sizes: impl IntoIterator<Item = u64>, value: impl Fn(u64) -> u64) -> Option<(String, u64)> {
        let found = Polynomials::of(&sizes.into_iter().map(|n| (n, value(n) as f64)).collect())?;
        Some((found.to_string(), found.from))
    }

    #[test]
    fn a_polynomial_is_found_with_its_first_size_and_its_period() {
        let dijkstra = |n| if n == 3 { 3 } else { 3 * n * (n - 1) / 2 - n - 1 };
        assert_eq!(formula((3..20).chain([200]), dijkstra), Some(("3/2 n^2 - 5/2 n - 1".into(), 4)));
        let quarter = "1/4 n^2 where n mod 2 is 0; 1/4 n^2 - 1/4 where n mod 2 is 1";
        assert_eq!(formula(3..30, |n| n * n / 4), Some((quarter.into(), 3)));
        assert_eq!(formula((3..30).chain((40..200).step_by(20)), |n| n * n / 4), Some((quarter.into(), 3)));
        assert_eq!(formula((3..30).step_by(2), |_| 7), Some(("7".into(), 3)));
    }

    #[test]
    fn other_values_have_no_formula() {
        assert_eq!(formula(2..64, |n| 2 * n * u64::from(n.ilog2()) + n), None);
        assert_eq!(formula(2..40, |n| 1 << n), None);
        assert_eq!(formula(3..8, |n| n * n), None);
        assert_eq!(formula((3..20).chain([200]), |n| n * n + n / 200), None);
    }
}
