//! The value of a constant expression: exact where a fraction of 64-bit integers holds it, and otherwise rounded.

use super::fraction::Fraction;
use std::cmp::Ordering;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Exact(Fraction),
    /// A finite value such as `0.999^7` or `n^(-1/2)`. It can be a probability or be compared, and is never a whole number.
    Rounded(f64),
}

impl Constant {
    pub const fn whole(value: i64) -> Self {
        Self::Exact(Fraction::whole(value))
    }

    pub fn as_whole(self) -> Option<i64> {
        self.exact()?.as_whole()
    }

    fn exact(self) -> Option<Fraction> {
        match self {
            Self::Exact(fraction) => Some(fraction),
            Self::Rounded(_) => None,
        }
    }

    pub fn as_f64(self) -> f64 {
        match self {
            Self::Exact(fraction) => fraction.as_f64(),
            Self::Rounded(value) => value,
        }
    }

    /// The `exact` result if there is one, and else the `rounded` one. Arithmetic on whole numbers is never rounded, so its
    /// overflow gives `None`.
    fn combine(
        self,
        other: Self,
        exact: fn(Fraction, Fraction) -> Option<Fraction>,
        rounded: fn(f64, f64) -> f64,
    ) -> Option<Self> {
        if let Some(result) = self.exact().zip(other.exact()).and_then(|(a, b)| exact(a, b)) {
            return Some(Self::Exact(result));
        }
        let value = rounded(self.as_f64(), other.as_f64());
        let overflows = self.as_whole().and(other.as_whole()).is_some() && value.abs() > 1.0;
        (value.is_finite() && !overflows).then_some(Self::Rounded(value))
    }

    pub fn plus(self, other: Self) -> Option<Self> {
        self.combine(other, Fraction::plus, |a, b| a + b)
    }

    pub fn minus(self, other: Self) -> Option<Self> {
        self.combine(other, Fraction::minus, |a, b| a - b)
    }

    pub fn times(self, other: Self) -> Option<Self> {
        self.combine(other, Fraction::times, |a, b| a * b)
    }

    pub fn divided_by(self, other: Self) -> Option<Self> {
        self.combine(other, Fraction::divided_by, |a, b| a / b)
    }

    /// `libm` rounds alike on every platform, which the system's `pow` does not, and a trial depends on each bit of a probability.
    pub fn power(self, exponent: Self) -> Option<Self> {
        self.combine(exponent, |base, exponent| base.root(exponent.denominator)?.power(exponent.numerator), libm::pow)
    }

    pub fn compare(self, other: Self) -> Ordering {
        match self.exact().zip(other.exact()) {
            Some((a, b)) => a.compare(b),
            None => self.as_f64().partial_cmp(&other.as_f64()).expect("constants are finite"),
        }
    }

    /// A fraction that compares with every whole number as this constant does.
    pub fn as_threshold(self) -> Option<Fraction> {
        let rounded = |value: f64| {
            let halves = 2.0 * value.floor() + f64::from(value != value.floor());
            (halves.abs() < 2f64.powi(53)).then(|| Fraction::whole(halves as i64).divided_by(Fraction::whole(2)))?
        };
        self.exact().or_else(|| rounded(self.as_f64()))
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exact(fraction) => fraction.fmt(f),
            Self::Rounded(value) => write!(f, "about {}", crate::base::text::significant(*value, 6)),
        }
    }
}
