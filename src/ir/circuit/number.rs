//! Arithmetic on gates. Every number has bounds, which keep it as narrow as its values and decide many a comparison.

use super::gates::{Gates, Signal, digit};

/// A base plus some binary digits. The base is at most the least value; adding a constant only moves it.
#[derive(Clone)]
pub struct Number {
    base: i128,
    digits: Vec<Signal>,
    pub least: i128,
    pub most: i128,
}

/// The binary digits that the numbers from 0 to `most` take.
fn width(most: i128) -> usize {
    (i128::BITS - most.max(0).leading_zeros()) as usize
}

impl From<Signal> for Number {
    fn from(truth: Signal) -> Self {
        Self::new(0, (truth != Signal::FALSE).into(), vec![truth])
    }
}

impl Number {
    /// `least` plus these digits, the least first, which are known to give at most `most`.
    pub fn new(least: i128, most: i128, mut digits: Vec<Signal>) -> Self {
        digits.resize(width(most - least), Signal::FALSE);
        Self { base: least, digits, least, most }
    }

    pub fn constant(value: i128) -> Self {
        Self::new(value, value, Vec::new())
    }

    /// Whether it lies within `largest` of 0, and its base within four times that. Narrow bounds may hide a distant
    /// base.
    pub fn is_within(&self, largest: i128) -> bool {
        -largest <= self.least && self.most <= largest && -4 * largest <= self.base
    }

    /// This number, which is known to lie within these bounds too, wherever it is used.
    pub fn within(mut self, least: i128, most: i128) -> Self {
        self.least = self.least.max(least);
        self.most = self.most.min(most).max(self.least);
        if self.least == self.most {
            return Self::constant(self.least);
        }
        self.digits.truncate(width(self.most - self.base));
        self
    }

    /// The digits of how far it lies above `base`, which must be at most its value. There are as many as `most` takes.
    pub fn digits_above(&self, gates: &mut Gates, base: i128, most: i128) -> Vec<Signal> {
        let width = width(most - base);
        let gain: Vec<_> = (0..width).map(|k| Signal::TRUE.negated_if((self.base - base) >> k & 1 == 0)).collect();
        add(gates, &self.digits, &gain, width)
    }

    /// The signal that is true where the number is 1. It must be 0 or 1.
    pub fn truth(&self, gates: &mut Gates) -> Signal {
        self.digits_above(gates, 0, 1)[0]
    }

    pub fn plus(&self, gates: &mut Gates, other: &Self) -> Self {
        let (base, most) = (self.base + other.base, self.most + other.most);
        let digits = add(gates, &self.digits, &other.digits, width(most - base));
        Self { base, digits, least: self.least + other.least, most }
    }

    pub fn negative(&self) -> Self {
        let all_ones = (1 << self.digits.len()) - 1;
        let digits = self.digits.iter().map(|&digit| !digit).collect();
        Self { base: -self.base - all_ones, digits, least: -self.most, most: -self.least }
    }

    pub fn minus(&self, gates: &mut Gates, other: &Self) -> Self {
        self.plus(gates, &other.negative())
    }

    /// Times 2^k.
    fn shifted(&self, k: usize) -> Self {
        let digits = [&vec![Signal::FALSE; k][..], &self.digits].concat();
        Self { base: self.base << k, digits, least: self.least << k, most: self.most << k }
    }

    pub fn times(&self, gates: &mut Gates, other: &Self) -> Self {
        let (zero, base) = (Self::constant(0), self.base.abs());
        let mut product = zero.clone();
        for k in (0..width(base)).filter(|k| base >> k & 1 == 1) {
            product = product.plus(gates, &other.shifted(k));
        }
        if self.base < 0 {
            product = product.negative();
        }
        for (k, &digit) in self.digits.iter().enumerate() {
            let part = Self::choose(gates, digit, &other.shifted(k), &zero);
            product = product.plus(gates, &part);
        }
        let corners = [self.least, self.most].map(|a| [a * other.least, a * other.most]);
        let corners = corners.as_flattened().iter().copied();
        product.within(corners.clone().fold(i128::MAX, i128::min), corners.fold(i128::MIN, i128::max))
    }

    /// The quotient, rounded down, and the remainder, by long division. The divisor must be positive.
    pub fn divided_by(&self, gates: &mut Gates, divisor: &Self) -> [Self; 2] {
        // First `ahead` times the divisor is taken out, which leaves a number that is not negative.
        let ahead = if self.least < 0 { self.least.div_euclid(divisor.least) } else { self.least / divisor.most };
        let taken = Self::constant(ahead).times(gates, divisor);
        let mut rest = self.minus(gates, &taken).within(0, i128::MAX);
        let most = rest.most / divisor.least;
        let mut quotient = vec![Signal::FALSE; width(most)];
        if divisor.least == divisor.most && divisor.least.count_ones() == 1 {
            let mut digits = rest.digits_above(gates, 0, rest.most.max(divisor.most));
            quotient = digits.split_off(divisor.most.ilog2() as usize);
            rest = Self::new(0, rest.most.min(divisor.most - 1), digits);
        } else {
            for (k, fits) in quotient.iter_mut().enumerate().rev() {
                let part = divisor.shifted(k);
                *fits = !rest.is_less(gates, &part);
                let reduced = rest.minus(gates, &part).within(0, part.most - 1);
                rest = Self::choose(gates, *fits, &reduced, &rest.within(0, part.most - 1));
            }
        }
        [Self::new(ahead, ahead + most, quotient), rest]
    }

    pub fn choose(gates: &mut Gates, test: Signal, yes: &Self, no: &Self) -> Self {
        match test {
            Signal::TRUE => yes.clone(),
            Signal::FALSE => no.clone(),
            _ => {
                let (base, [ones, others]) = Self::aligned(gates, yes, no);
                let digits = gates.choose_each(test, &ones, &others);
                Self { base, digits, least: yes.least.min(no.least), most: yes.most.max(no.most) }
            }
        }
    }

    pub fn is_less(&self, gates: &mut Gates, other: &Self) -> Signal {
        if self.most < other.least || self.least >= other.most {
            return Signal::FALSE.negated_if(self.most < other.least);
        }
        let (_, [mine, theirs]) = Self::aligned(gates, self, other);
        // The highest digit that differs decides.
        (0..mine.len().max(theirs.len())).fold(Signal::FALSE, |less, k| {
            let differ = gates.xor(digit(&mine, k), digit(&theirs, k));
            gates.choose(differ, digit(&theirs, k), less)
        })
    }

    pub fn equals(&self, gates: &mut Gates, other: &Self) -> Signal {
        if self.most < other.least || self.least > other.most {
            return Signal::FALSE;
        }
        let (_, [mine, theirs]) = Self::aligned(gates, self, other);
        !(0..mine.len().max(theirs.len())).fold(Signal::FALSE, |any, k| {
            let differ = gates.xor(digit(&mine, k), digit(&theirs, k));
            gates.or(any, differ)
        })
    }

    /// A base that suits both, and their digits above it. The wider keeps its own if it can, which costs no gate.
    fn aligned(gates: &mut Gates, a: &Self, b: &Self) -> (i128, [Vec<Signal>; 2]) {
        let (wider, least) = (if a.digits.len() >= b.digits.len() { a } else { b }, a.least.min(b.least));
        let base = wider.base.min(least);
        (base, [a, b].map(|number| number.digits_above(gates, base, number.most)))
    }
}

/// The sum, modulo 2^width.
fn add(gates: &mut Gates, a: &[Signal], b: &[Signal], width: usize) -> Vec<Signal> {
    let mut carry = Signal::FALSE;
    let place = |k| {
        let differ = gates.xor(digit(a, k), digit(b, k));
        let sum = gates.xor(differ, carry);
        carry = gates.choose(differ, carry, digit(a, k).min(digit(b, k)));
        sum
    };
    (0..width).map(place).collect()
}
