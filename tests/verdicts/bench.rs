//! Curves whose true law is known, and how often `fit` is right about them. `cargo bench --bench verdicts` runs it all.

use rand::Rng;
use rand_pcg::Pcg64Dxsm;
use rayon::prelude::*;
use ringlab::{Estimate, Law, Point, Verdict, fit};
use std::f64::consts::TAU;
use std::ops::RangeInclusive;

/// `n^power * ln(n)^logs`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct Order(f64, i32);

impl Order {
    fn at(self, n: f64) -> f64 {
        n.powf(self.0) * n.ln().powi(self.1)
    }

    fn law(self) -> Option<Law> {
        format!("n^{} log^{} n", self.0, self.1).parse().ok()
    }
}

/// Means, what they truly follow, and a claim about them.
pub struct Case {
    points: Vec<Point>,
    truth: Truth,
    /// Not known for a measured curve.
    constant: Option<f64>,
    claim: Order,
}

#[derive(Clone, Copy)]
enum Truth {
    Order(Order),
    LogLog,
    /// `n^power * base^n`.
    Exponential {
        power: f64,
        base: f64,
    },
    /// Faster than any power, and no law that `fit` knows.
    BeyondPowers,
}

impl Truth {
    fn verdict_on(self, claim: Order) -> Verdict {
        match self {
            Self::Order(truth) if truth == claim => Verdict::Tight,
            Self::Order(truth) if truth < claim => Verdict::Loose,
            Self::LogLog if claim > Order(0.0, 0) => Verdict::Loose,
            _ => Verdict::Exceeded,
        }
    }

    fn is(self, law: Law) -> bool {
        match self {
            Self::Order(truth) => truth.law() == Some(law),
            Self::LogLog => law.to_string() == "log log n",
            Self::Exponential { power, base } => {
                law.power() == power && (law.base().ln() / base.ln() - 1.0).abs() < 0.05
            }
            Self::BeyondPowers => false,
        }
    }
}

pub struct Chance(Pcg64Dxsm);

impl Chance {
    fn uniform(&mut self) -> f64 {
        (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.uniform()).ln()).sqrt() * (TAU * self.uniform()).cos()
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[(self.uniform() * items.len() as f64) as usize]
    }

    /// Uniform on a logarithmic scale.
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low * (high / low).powf(self.uniform())
    }

    fn sign(&mut self) -> f64 {
        self.pick(&[1.0, 1.0, -1.0])
    }

    /// The truth half the time, and otherwise a law a logarithm or half a power from it.
    fn claim_about(&mut self, truth @ Order(power, logs): Order) -> Order {
        if truth.law().is_none() || (2.0 * power).fract() != 0.0 {
            let whole = power.floor();
            return self.pick(&[Order(whole, 0), Order(whole, 1), Order(whole + 0.5, 0), Order(whole + 1.0, 0)]);
        }
        if power == 0.0 {
            return self.pick(&[truth, truth, Order(0.0, (logs - 1).max(0)), Order(0.0, logs + 1), Order(0.5, 0)]);
        }
        let below = if logs > 0 { Order(power, logs - 1) } else { Order(power - 0.5, 1) };
        self.pick(&[truth, truth, truth, below, Order(power, logs + 1), Order(power + 0.5, 0)])
    }
}

/// A made-up curve under construction: a law, times factors that tend to 1.
struct Curve {
    truth: Order,
    sizes: Vec<u64>,
    factors: Vec<Box<dyn Fn(f64) -> f64>>,
    noise: f64,
    /// Whether the points state their noise.
    errors: bool,
}

fn powers_of_two(exponents: RangeInclusive<u32>) -> Vec<u64> {
    exponents.map(|k| 1 << k).collect()
}

impl Curve {
    /// A bare law on 2^4 to 2^12, 2^16 or 2^20, with noise of 0.1% to 1%.
    fn new(chance: &mut Chance) -> Self {
        let laws = [(1.0, 0), (1.0, 1), (1.0, 1), (1.0, 2), (1.5, 0), (2.0, 0), (2.0, 0), (2.0, 1), (3.0, 0)];
        let (power, logs) = chance.pick(&laws);
        let sizes = powers_of_two(4..=chance.pick(&[12, 16, 20]));
        Self { truth: Order(power, logs), sizes, factors: Vec::new(), noise: chance.between(0.001, 0.01), errors: true }
    }

    fn largest(&self) -> f64 {
        self.sizes[self.sizes.len() - 1] as f64
    }

    fn times(mut self, factor: impl Fn(f64) -> f64 + 'static) -> Self {
        self.factors.push(Box::new(factor));
        self
    }

    /// Adds one or two of these lower-order terms. A term has a modest coefficient, or a large share of the last mean.
    fn with(self, terms: &[Order], chance: &mut Chance) -> Self {
        let mut chosen = Vec::new();
        for _ in 0..chance.pick(&[1, 2]) {
            let term = chance.pick(terms);
            let large = 0.6 * chance.uniform() / term.at(self.largest());
            let modest = chance.between(0.3, 30.0);
            chosen.push((term, chance.sign() * chance.pick(&[large, modest, modest])));
        }
        self.times(move |n| 1.0 + chosen.iter().map(|(term, coefficient)| coefficient * term.at(n)).sum::<f64>())
    }

    /// Adds terms half a power, a power or a logarithm down.
    fn with_usual_terms(self, chance: &mut Chance) -> Self {
        let terms = [Order(-0.5, 0), Order(-0.5, 1), Order(-1.0, 0), Order(0.0, -1), Order(0.0, -1)];
        let count = if self.truth.1 > 0 { 5 } else { 3 };
        self.with(&terms[..count], chance)
    }

    /// The same, for half of the curves.
    fn perhaps_with_terms(self, chance: &mut Chance) -> Self {
        if chance.uniform() < 0.5 { self.with_usual_terms(chance) } else { self }
    }

    /// `None` unless every mean is positive and the leading term is 60% to 140% of the last.
    fn sample(self, chance: &mut Chance) -> Option<Case> {
        let factor = |n: f64| self.factors.iter().map(|factor| factor(n)).product::<f64>();
        let positive = self.sizes.iter().all(|&n| factor(n as f64) > 0.02);
        if !positive || !(0.6..1.4).contains(&factor(self.largest()).recip()) {
            return None;
        }
        let constant = chance.between(0.01, 100.0);
        let point = |&n: &u64| {
            let mean = constant * self.truth.at(n as f64) * factor(n as f64);
            Point::new(
                n,
                mean * (1.0 + self.noise * chance.normal()),
                if self.errors { mean * self.noise } else { 0.0 },
            )
        };
        let points = self.sizes.iter().map(point).collect();
        Some(Case {
            points,
            truth: Truth::Order(self.truth),
            constant: Some(constant),
            claim: chance.claim_about(self.truth),
        })
    }
}

impl Curve {
    /// A curve of another `truth`, whose values `law` gives, on the sizes 4, 6, 8, 12 and so on up to `largest`.
    fn beyond_powers(truth: Truth, largest: u64, law: impl Fn(f64) -> f64, chance: &mut Chance) -> Option<Case> {
        let sizes = (2..20).flat_map(|k| [1 << k, 3 << (k - 1)]).filter(|&n| n <= largest).collect();
        let case =
            Self { truth: Order(0.0, 0), sizes, ..Self::new(chance) }.perhaps_with_terms(chance).sample(chance)?;
        let claim = Order(chance.pick(&[1.0, 2.0, 3.0, 5.0, 8.0]), 0);
        Some(Case { truth, claim, ..case.times(law) })
    }
}

impl Case {
    fn times(self, law: impl Fn(f64) -> f64) -> Self {
        let scaled =
            |point: &Point| Point::new(point.n, point.mean * law(point.n as f64), point.se * law(point.n as f64));
        Self { points: self.points.iter().map(scaled).collect(), ..self }
    }
}

/// A stretch of one of the curves of tests/data/measured-means.csv that spans at least 256-fold.
fn measured(chance: &mut Chance, tuned_on: bool) -> Option<Case> {
    type Row = (String, String, String, String, f64, i32, bool, u64, f64, f64);
    let text = include_str!("../data/measured-means.csv");
    let rows: Vec<Row> = csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect();
    let curves = rows.chunk_by(|a, b| (&a.0, &a.1, &a.2, &a.3, a.6) == (&b.0, &b.1, &b.2, &b.3, b.6));
    let curve = chance.pick(&curves.filter(|curve| curve[0].6 == tuned_on).collect::<Vec<_>>());
    let points: Vec<Point> = curve.iter().map(|row| Point::new(row.7, row.8, row.9)).collect();
    let points = points[chance.pick(&[0, 0, 1, 2])..points.len() - chance.pick(&[0, 0, 1, 2, 4])].to_vec();
    let truth = Order(curve[0].4, curve[0].5);
    let wide = points[points.len() - 1].n >= 256 * points[0].n;
    wide.then(|| Case { points, truth: Truth::Order(truth), constant: None, claim: chance.claim_about(truth) })
}

/// A kind of curve. `make` is asked again until it gives one.
pub struct Family {
    pub name: &'static str,
    make: fn(&mut Chance) -> Option<Case>,
}

/// The families on which the method's constants were chosen.
pub const TUNED: &[Family] = &[
    Family {
        name: "usual terms",
        make: |chance| {
            let k = chance.between(2.0, 60.0) * chance.pick(&[0.0, 0.0, 1.0]);
            Curve::new(chance).with_usual_terms(chance).times(move |n| 1.0 / (1.0 + k / n)).sample(chance)
        },
    },
    Family {
        name: "late 1 / (1 + k/n)",
        make: |chance| {
            let k = chance.between(20.0, 600.0);
            Curve::new(chance).perhaps_with_terms(chance).times(move |n| 1.0 / (1.0 + k / n)).sample(chance)
        },
    },
    Family {
        name: "sine of 1% to 5%",
        make: |chance| {
            let (height, doublings, phase) = (chance.between(0.01, 0.05), chance.between(1.5, 5.5), chance.uniform());
            let wave = move |n: f64| 1.0 + height * (TAU * (n.log2() / doublings + phase)).sin();
            Curve::new(chance).perhaps_with_terms(chance).times(wave).sample(chance)
        },
    },
    Family {
        name: "a term 0.3 powers down",
        make: |chance| Curve::new(chance).with(&[Order(-0.3, 0), Order(-1.0, 0)], chance).sample(chance),
    },
    Family {
        name: "powers such as n^1.585",
        make: |chance| {
            let truth = Order(chance.pick(&[1.1, 1.2, 1.25, 4.0 / 3.0, 1.585, 1.75, 2.2, 2.376, 2.807]), 0);
            Curve { truth, ..Curve::new(chance) }.perhaps_with_terms(chance).sample(chance)
        },
    },
    Family {
        name: "one value a size",
        make: |chance| {
            let noise = chance.between(1e-4, 0.05);
            Curve { noise, errors: false, ..Curve::new(chance) }.perhaps_with_terms(chance).sample(chance)
        },
    },
    Family { name: "measured curves", make: |chance| measured(chance, true) },
    Family {
        name: "4 to 7 sizes",
        make: |chance| {
            let sizes = powers_of_two(4..=chance.pick(&[7, 8, 9, 10]));
            Curve { sizes, ..Curve::new(chance) }.with_usual_terms(chance).sample(chance)
        },
    },
    Family {
        name: "other lower-order powers",
        make: |chance| {
            let terms = [-0.25, -1.0 / 3.0, -0.4, -2.0 / 3.0, -0.75, -1.5].map(|power| Order(power, 0));
            Curve::new(chance).with(&terms, chance).sample(chance)
        },
    },
    Family {
        name: "4 to 7 single values",
        make: |chance| {
            let (sizes, noise) = (powers_of_two(4..=chance.pick(&[7, 8, 9, 10])), chance.between(1e-4, 0.1));
            Curve { sizes, noise, errors: false, ..Curve::new(chance) }.perhaps_with_terms(chance).sample(chance)
        },
    },
    Family {
        name: "lower-order n^-0.35 to n^-1.8",
        make: |chance| {
            let terms = [(); 2].map(|()| Order(-chance.between(0.35, 1.8), 0));
            Curve::new(chance).with(&terms, chance).sample(chance)
        },
    },
    Family {
        name: "a shifted size, n + k",
        make: |chance| {
            let (curve, k) = (Curve::new(chance), chance.pick(&[1.0, -0.12]) * chance.between(1.0, 100.0));
            let truth = curve.truth;
            curve.times(move |n| truth.at(n + k) / truth.at(n)).sample(chance)
        },
    },
    Family {
        name: "one size 3% to 30% off",
        make: |chance| {
            let curve = Curve::new(chance).perhaps_with_terms(chance);
            let (size, miss) = (chance.pick(&curve.sizes) as f64, chance.sign() * chance.between(0.03, 0.3));
            curve.times(move |n| if n == size { 1.0 + miss } else { 1.0 }).sample(chance)
        },
    },
    Family {
        name: "crossover from another law",
        make: |chance| {
            let (k, sharpness) = (chance.between(16.0, 300.0), chance.pick(&[1.0, 2.0, 4.0]));
            let gap = chance.pick(&[-1.0, -0.5, 0.5, 1.0]);
            let crossover = move |n: f64| (1.0 + (k / n).powf(sharpness)).powf(gap / sharpness);
            Curve::new(chance).times(crossover).sample(chance)
        },
    },
    Family {
        name: "exponential transient",
        make: |chance| {
            let (height, size) = (chance.sign() * chance.between(0.1, 0.9), chance.between(8.0, 150.0));
            Curve::new(chance)
                .perhaps_with_terms(chance)
                .times(move |n| 1.0 + height * (-n / size).exp())
                .sample(chance)
        },
    },
    Family {
        name: "sawtooth of 1% to 5%",
        make: |chance| {
            let (height, base) = (chance.between(0.01, 0.05), chance.pick(&[3.0, 5.0, 10.0]));
            let tooth = move |n: f64| 1.0 + height * (1.0 - 2.0 * n.log(base).fract());
            Curve::new(chance).perhaps_with_terms(chance).times(tooth).sample(chance)
        },
    },
    Family {
        name: "dense, even or decimal sizes",
        make: |chance| {
            let sizes = match chance.pick(&[0, 1, 2]) {
                0 => (4..=1024).collect(),
                1 => (1..=256).map(|k| 100 * k).collect(),
                _ => (1..=5).flat_map(|k| [1, 2, 5].map(|digit| digit * 10u64.pow(k))).collect(),
            };
            Curve { sizes, ..Curve::new(chance) }.with_usual_terms(chance).sample(chance)
        },
    },
    Family {
        name: "other laws",
        make: |chance| {
            let (power, logs) = chance.pick(&[(0.5, 0), (1.5, 1), (2.0, 2), (2.5, 0), (3.0, 1), (4.0, 0), (2.0, -1)]);
            Curve { truth: Order(power, logs), ..Curve::new(chance) }.perhaps_with_terms(chance).sample(chance)
        },
    },
    Family {
        name: "noise of 1% to 5%",
        make: |chance| {
            Curve { noise: chance.between(0.01, 0.05), ..Curve::new(chance) }.with_usual_terms(chance).sample(chance)
        },
    },
    Family {
        name: "constant",
        make: |chance| Curve { truth: Order(0.0, 0), ..Curve::new(chance) }.perhaps_with_terms(chance).sample(chance),
    },
    Family {
        name: "log n or log² n",
        make: |chance| {
            Curve { truth: Order(0.0, chance.pick(&[1, 1, 2])), ..Curve::new(chance) }
                .perhaps_with_terms(chance)
                .sample(chance)
        },
    },
    Family {
        name: "log log n",
        make: |chance| {
            let case = Curve { truth: Order(0.0, 0), ..Curve::new(chance) }.sample(chance)?;
            let (shift, claim) = (chance.uniform(), Order(0.0, chance.pick(&[0, 1])));
            Some(Case { truth: Truth::LogLog, claim, ..case.times(|n| n.ln().ln() + shift) })
        },
    },
    Family {
        name: "exponential",
        make: |chance| {
            let (largest, power) = (chance.pick(&[32, 64, 256, 1024]), chance.pick(&[0.0, 0.0, 1.0, -0.5]));
            let base = (chance.between(2.0, 30.0) / largest as f64).exp();
            Curve::beyond_powers(Truth::Exponential { power, base }, largest, |n| n.powf(power) * base.powf(n), chance)
        },
    },
    Family {
        name: "c^√n",
        make: |chance| {
            let (largest, base) = (chance.pick(&[64, 256, 1024]), chance.between(1.5, 3.0));
            Curve::beyond_powers(Truth::BeyondPowers, largest, |n| base.powf(n.sqrt()), chance)
        },
    },
];

/// The families that were first looked at when the method was fixed.
pub const HELD_OUT: &[Family] = &[
    Family {
        name: "lower-order powers drawn from 0.3 to 2",
        make: |chance| {
            let terms = [(); 3].map(|()| Order(-0.3 - 1.7 * chance.uniform(), 0));
            Curve::new(chance).with(&terms, chance).sample(chance)
        },
    },
    Family {
        name: "a logistic step in the constant",
        make: |chance| {
            let (height, size) = (chance.sign() * chance.between(0.2, 0.8), chance.between(20.0, 200.0));
            let steepness = chance.between(1.0, 3.0);
            let step = move |n: f64| 1.0 + height / (1.0 + (n / size).powf(steepness));
            Curve::new(chance).perhaps_with_terms(chance).times(step).sample(chance)
        },
    },
    Family {
        name: "a kink from another law",
        make: |chance| {
            let (size, gap) = (chance.between(20.0, 200.0), chance.pick(&[-1.0, -0.5, 0.5, 1.0]));
            Curve::new(chance).times(move |n| (size / n).max(1.0).powf(gap)).sample(chance)
        },
    },
    Family {
        name: "two waves of 0.5% to 3%",
        make: |chance| {
            let waves = [(); 2].map(|()| (chance.between(0.005, 0.03), chance.between(2.0, 8.0), chance.uniform()));
            let wave = move |n: f64| {
                let heights =
                    waves.map(|(height, doublings, phase)| height * (TAU * (n.log2() / doublings + phase)).sin());
                1.0 + heights[0] + heights[1]
            };
            Curve::new(chance).perhaps_with_terms(chance).times(wave).sample(chance)
        },
    },
    Family {
        name: "an exponential that overtakes a power",
        make: |chance| {
            let (largest, power) = (chance.pick(&[32, 64, 256]), chance.pick(&[1.0, 2.0]));
            let (rate, lead) = (chance.between(4.0, 20.0) / largest as f64, chance.between(1.0, 1000.0));
            let law = |n: f64| (n / largest as f64).powf(power) + lead * (rate * (n - largest as f64)).exp();
            let case = Curve::beyond_powers(Truth::Exponential { power: 0.0, base: rate.exp() }, largest, law, chance)?;
            Some(Case { constant: None, ..case })
        },
    },
    Family { name: "measured again, with 1,000 trials", make: |chance| measured(chance, false) },
];

/// How often something happened, of how many times that it could have.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rate(pub u32, pub u32);

impl Rate {
    fn of(happened: Option<bool>) -> Self {
        Self(u32::from(happened == Some(true)), u32::from(happened.is_some()))
    }

    pub fn percent(self) -> f64 {
        100.0 * f64::from(self.0) / f64::from(self.1)
    }
}

/// The rates of wrong verdicts, of right ones where the sizes span 256-fold, of wrong headline laws, and of the
/// constant's and the exponent's intervals holding the truth.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rates(pub [Rate; 5]);

impl std::ops::Add for Rates {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|k| Rate(self.0[k].0 + other.0[k].0, self.0[k].1 + other.0[k].1)))
    }
}

impl Case {
    fn rates(&self) -> Rates {
        let found = fit(&self.points, self.claim.law());
        let right = self.truth.verdict_on(self.claim);
        let verdict = found.verdict.unwrap();
        let wide = self.points[self.points.len() - 1].n >= 256 * self.points[0].n;
        let holds = |estimate: Estimate, truth: f64| (estimate.low..=estimate.high).contains(&truth);
        let power = if let Truth::Order(Order(power, _)) = self.truth { Some(power) } else { None };
        let exponent_holds = found.exponent.zip(power).map(|(exponent, power)| holds(exponent, power));
        Rates(
            [
                Some(verdict != right && verdict != Verdict::Inconclusive),
                wide.then_some(verdict == right),
                Some(found.law.is_some_and(|law| !self.truth.is(law))),
                found.constant.zip(self.constant).map(|(estimate, truth)| holds(estimate, truth)),
                exponent_holds,
            ]
            .map(Rate::of),
        )
    }
}

impl Family {
    /// The rates over the family's first `cases` curves.
    pub fn rates(&self, cases: u64) -> Rates {
        let stream = self.name.bytes().fold(0u128, |hash, byte| hash.wrapping_mul(257).wrapping_add(byte.into()));
        let mut chance = Chance(Pcg64Dxsm::new(stream, stream));
        let cases: Vec<Case> =
            std::iter::repeat_with(|| (self.make)(&mut chance)).flatten().take(cases as usize).collect();
        cases.par_iter().map(Case::rates).reduce(Rates::default, |a, b| a + b)
    }
}
