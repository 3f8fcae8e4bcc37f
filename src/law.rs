//! Growth laws, as people write them.

use crate::error::{Error, Result, bad};
use std::{fmt, str::FromStr};

/// `n^power * ln(n)^logs`. It parses from `n log n`, `n*log(n)`, `O(N^3)`, `n^1.5`, `n log² n` and the like, and
/// laws compare by how fast they grow in the limit.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Law {
    pub(crate) power: f64,
    pub(crate) logs: i32,
}

impl Law {
    pub(crate) const fn new(power: f64, logs: i32) -> Self {
        Self { power, logs }
    }

    /// The power of n.
    pub fn power(self) -> f64 {
        self.power
    }

    /// The power of its natural logarithm.
    pub fn logs(self) -> i32 {
        self.logs
    }

    /// The law's value at `n`.
    pub fn at(self, n: f64) -> f64 {
        n.powf(self.power) * n.ln().powi(self.logs)
    }

    /// Its slope at `n` on logarithmic axes.
    pub(crate) fn slope(self, n: f64) -> f64 {
        self.power + f64::from(self.logs) / n.ln()
    }
}

impl fmt::Display for Law {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let raised = |base: &str, power: f64| if power == 1.0 { base.into() } else { format!("{base}^{power}") };
        let n = raised("n", (self.power * 1e3).round() / 1e3);
        let log = raised("log", self.logs.into());
        f.pad(&match (self.power == 0.0, self.logs == 0) {
            (true, true) => "1".into(),
            (false, true) => n,
            (true, false) => format!("{log} n"),
            (false, false) => format!("{n} {log} n"),
        })
    }
}

/// What is left of a law's text, without spaces or signs of multiplication.
struct Reader<'a>(&'a str);

impl Reader<'_> {
    fn eat(&mut self, word: &str) -> bool {
        self.0.strip_prefix(word).map(|rest| self.0 = rest).is_some()
    }

    fn number(&mut self) -> Option<f64> {
        let (digits, rest) =
            self.0.split_at(self.0.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(self.0.len()));
        self.0 = rest;
        digits.parse().ok()
    }

    /// `^2`, `^(3/2)`, or nothing, which is 1.
    fn exponent(&mut self) -> Option<f64> {
        if !self.eat("^") {
            return Some(1.0);
        }
        let bracketed = self.eat("(");
        let value = self.number()? / if bracketed && self.eat("/") { self.number()? } else { 1.0 };
        (!bracketed || self.eat(")")).then_some(value)
    }

    /// The powers of n and of its logarithm in a product, up to a closing bracket.
    fn product(&mut self) -> Option<(f64, f64)> {
        let (mut power, mut logs) = (0.0, 0.0);
        loop {
            let factor = if self.eat("log") || self.eat("ln") || self.eat("lg") {
                let times = self.exponent()?;
                // `log n^2` could mean either of two things.
                (self.eat("(n)") || (self.eat("n") && !self.0.starts_with('^'))).then_some((0.0, times))?
            } else if self.eat("sqrt") {
                (self.eat("(n)") || self.eat("n")).then_some((0.5, 0.0))?
            } else if self.eat("(") {
                self.product().filter(|_| self.eat(")"))?
            } else if self.eat("n") {
                (1.0, 0.0)
            } else {
                self.eat("1").then_some((0.0, 0.0))?
            };
            let times = self.exponent()?;
            power += factor.0 * times;
            logs += factor.1 * times;
            if self.0.is_empty() || self.0.starts_with(')') {
                return Some((power, logs));
            }
        }
    }
}

impl FromStr for Law {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let spellings = [("**", "^"), ("²", "^2"), ("³", "^3"), ("⁴", "^4"), ("√", "sqrt"), ("{", "("), ("}", ")")];
        let plain = spellings.iter().fold(text.to_lowercase(), |text, (from, to)| text.replace(from, to));
        let plain = plain.replace(|c: char| c.is_whitespace() || "*·×\\".contains(c), "");
        let order = ["o(", "θ(", "theta("].iter().find(|sign| plain.starts_with(**sign));
        let mut reader = Reader(&plain[order.map_or(0, |sign| sign.len() - 1)..]);
        match (plain.len() < 100).then(|| reader.product()).flatten() {
            Some((power, logs)) if reader.0.is_empty() && power <= 8.0 && logs <= 4.0 && logs.fract() == 0.0 => {
                Ok(Self::new(power, logs as i32))
            }
            _ => Err(bad!(
                "cannot read the claim `{text}`; write a power of n up to 8 times a whole power of log n up to 4, with \
                 no constant or base, like 'n log n', 'O(N^3)', 'n^1.5' or 'n log^2 n'"
            )),
        }
    }
}
