//! The value of a constant expression: exact where a fraction of 64-bit integers holds it, and otherwise rounded.

use crate::base::diagnostic::{Diagnostic, Span};
use crate::ir::{NEGATIVE_DIVISOR, Operator};
use std::cmp::Ordering;
use std::fmt;

/// In lowest terms, with a positive denominator. An operation gives `None` if its result does not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fraction {
    pub numerator: i64,
    pub denominator: i64,
}

/// The largest power of ten that an `i64` holds.
const MOST_DECIMALS: u32 = 18;

impl Fraction {
    pub const fn whole(value: i64) -> Self {
        Self { numerator: value, denominator: 1 }
    }

    fn new(numerator: i128, denominator: i128) -> Option<Self> {
        let (mut divisor, mut rest) = (denominator.abs(), numerator.abs());
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let reduce = |part: i128| i64::try_from(part.checked_div(divisor * denominator.signum())?).ok();
        Some(Self { numerator: reduce(numerator)?, denominator: reduce(denominator)? })
    }

    /// Reads `12`, `1_000`, `0.3`, `-1e-3`, `2^10` or `1/3`.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some((above, below)) = text.split_once('/') {
            return Self::decimal(above)?.divided_by(Self::decimal(below)?);
        }
        match text.split_once('^') {
            Some((base, exponent)) => Self::decimal(base)?.power(exponent.trim().parse().ok()?),
            None => Self::decimal(text),
        }
    }

    fn decimal(text: &str) -> Option<Self> {
        let plain = text.trim().replace('_', "");
        let (mantissa, exponent) = plain.split_once(['e', 'E']).unwrap_or((&plain, "0"));
        let (whole, decimals) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits: i64 = format!("{whole}{decimals}").parse().ok()?;
        let exponent = exponent.parse::<i64>().ok()?.checked_sub(decimals.len() as i64)?;
        Self::whole(digits).times(Self::whole(10).power(exponent)?)
    }

    fn wide(self) -> (i128, i128) {
        (self.numerator.into(), self.denominator.into())
    }

    pub fn as_whole(self) -> Option<i64> {
        (self.denominator == 1).then_some(self.numerator)
    }

    pub fn as_f64(self) -> f64 {
        self.numerator as f64 / self.denominator as f64
    }

    pub fn plus(self, other: Self) -> Option<Self> {
        let ((a, b), (c, d)) = (self.wide(), other.wide());
        Self::new(a * d + c * b, b * d)
    }

    pub fn minus(self, other: Self) -> Option<Self> {
        let ((a, b), (c, d)) = (self.wide(), other.wide());
        Self::new(a * d - c * b, b * d)
    }

    pub fn times(self, other: Self) -> Option<Self> {
        let ((a, b), (c, d)) = (self.wide(), other.wide());
        Self::new(a * c, b * d)
    }

    pub fn divided_by(self, other: Self) -> Option<Self> {
        let ((a, b), (c, d)) = (self.wide(), other.wide());
        Self::new(a * d, b * c)
    }

    pub fn power(self, exponent: i64) -> Option<Self> {
        let times = u32::try_from(exponent.unsigned_abs()).ok()?;
        let (above, below) = (self.numerator.checked_pow(times)?.into(), self.denominator.checked_pow(times)?.into());
        if exponent < 0 { Self::new(below, above) } else { Self::new(above, below) }
    }

    /// The root of this positive `degree`, if it is a fraction too.
    pub fn root(self, degree: i64) -> Option<Self> {
        let root = |part: i64| {
            let guess = if degree == 1 { part } else { libm::pow(part as f64, 1.0 / degree as f64).round() as i64 };
            (guess.checked_pow(degree.try_into().ok()?)? == part).then_some(guess)
        };
        Some(Self { numerator: root(self.numerator)?, denominator: root(self.denominator)? })
    }

    pub fn compare(self, other: Self) -> Ordering {
        let ((a, b), (c, d)) = (self.wide(), other.wide());
        (a * d).cmp(&(c * b))
    }
}

impl fmt::Display for Fraction {
    /// As a decimal if one is exact. Results name a parameter's value so, and [`Self::parse`] reads it back.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shifted = |decimals: u32| Some((decimals, self.times(Self::whole(10i64.pow(decimals)))?.as_whole()?));
        match (0..=MOST_DECIMALS).find_map(shifted) {
            None => write!(f, "{}/{}", self.numerator, self.denominator),
            Some((0, whole)) => write!(f, "{whole}"),
            Some((decimals, digits)) => {
                let (sign, unit) = (if digits < 0 { "-" } else { "" }, 10u64.pow(decimals));
                let (digits, width) = (digits.unsigned_abs(), decimals as usize);
                write!(f, "{sign}{}.{:0width$}", digits / unit, digits % unit)
            }
        }
    }
}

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

pub const ZERO: Constant = Constant::whole(0);
pub const ONE: Constant = Constant::whole(1);

pub fn too_large(span: Span) -> Diagnostic {
    span.error("this constant does not fit in 64 bits", "use smaller numbers")
}

pub fn by_zero(span: Span) -> Diagnostic {
    span.error("this divides by zero", "change the divisor, or rule the case out with `require`")
}

pub fn by_a_negative_number(span: Span) -> Diagnostic {
    span.error("this divides by a negative number", NEGATIVE_DIVISOR)
}

/// Whether `and` or `or` is decided by its first operand.
pub fn decides(operator: Operator, first: Constant) -> bool {
    (operator == Operator::Or && first == ONE) || (operator == Operator::And && first == ZERO)
}
