//! The formulas that one law can make of some means, each with a score.
//!
//! A formula is the law times a constant and up to two lower-order terms, as in `n^2 (3 + 30 / √n)`. Its score is its
//! chi-square, plus [`PRICE`] for each liberty that it takes, plus the cost of any scatter that it leaves unexplained.

use super::point::Target;
use crate::base::law::Law;

/// Three standard deviations, as a chi-square. A term, or a small size left out, must improve a fit by this much.
pub const PRICE: f64 = 9.0;

/// The share of the largest mean that a leading term must make up. Without this a law could hide behind its
/// lower-order terms, and n log n would fit whatever n fits.
const LEADING_SHARE: (f64, f64) = (0.5, 1.5);

/// The lower-order terms, as multiples of the law.
const TERMS: [Law; 6] =
    [Law::new(-0.5, 1), Law::new(-0.5, 0), Law::new(-1.0, 1), Law::new(-1.0, 0), Law::new(-1.5, 0), Law::new(-2.0, 0)];
const ONE_LOGARITHM_LESS: Law = Law::new(0.0, -1);
const ONE_LOG_LOG_LESS: Law = Law { log_logs: -1, ..Law::new(0.0, 0) };
const SLOW_TERM: Law = Law::new(-0.25, 0);

/// The terms, the leading term and the mean.
const MOST_COLUMNS: usize = TERMS.len() + 4;

/// A formula has this many fewer coefficients than sizes, so that the data can contradict it; fewer on tiny sweeps.
const SPARE_SIZES: usize = 3;

/// Leaving out small sizes keeps at least this many.
const FEWEST_KEPT: usize = 5;

/// What the lower-order terms are for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// A term that fades so slowly that it can hide a logarithm costs double, or it would block every verdict.
    Verdict,
    /// All cost the same, so that an interval allows for the slow ones too.
    Interval,
}

/// The lower-order terms of `law`, each with its price.
fn priced_terms(law: Law, purpose: Purpose) -> (Vec<Law>, Vec<f64>) {
    let priced = |term: Law| {
        let slow = term == SLOW_TERM || (term.logs > 0 && law.logs > 0);
        (term, if slow && purpose == Purpose::Verdict { 2.0 * PRICE } else { PRICE })
    };
    let last = (law.logs > 0).then_some(ONE_LOGARITHM_LESS).or((law.log_logs > 0).then_some(ONE_LOG_LOG_LESS));
    TERMS.into_iter().chain([SLOW_TERM]).chain(last).map(priced).unzip()
}

/// A law with its lower-order terms, fitted.
#[derive(Clone, Debug)]
pub struct Formula {
    pub law: Law,
    /// The leading constant, and its standard error if this formula is the true one.
    pub constant: f64,
    pub error: f64,
    /// Each term, with its coefficient as a multiple of the constant.
    terms: Vec<(Law, f64)>,
    /// The terms divide the law, as in `n^2 / (1 + 300 / n)`: the shape of a crossover from a faster law.
    divides: bool,
    /// How many of the smallest targets are left out.
    pub left_out: usize,
    /// What is added to each target's noise.
    pub scatter: f64,
    pub score: f64,
}

impl Formula {
    /// Whether enough sizes were spare to have contradicted it.
    pub fn is_tested(&self, targets: &[Target]) -> bool {
        targets.len() - self.left_out >= 1 + usize::from(self.law.is_exponential()) + self.terms.len() + SPARE_SIZES
    }

    /// The fitted mean.
    pub fn at(&self, n: f64) -> f64 {
        let correction = 1.0 + self.terms.iter().map(|(term, coefficient)| coefficient * term.at(n)).sum::<f64>();
        self.constant * self.law.at(n) * if self.divides { correction.recip() } else { correction }
    }
}

/// The formulas of `law` whose scores are within `window` of the best and below `ceiling`, best first.
pub fn formulas(targets: &[Target], law: Law, purpose: Purpose, window: f64, mut ceiling: f64) -> Vec<Formula> {
    let (terms, prices) = priced_terms(law, purpose);
    let choices = choices(terms.len());
    let spare = SPARE_SIZES.min(targets.len() - SPARE_SIZES);
    let mut found = Vec::new();
    for divides in [false, true] {
        let problem = Problem::new(targets, law, &terms, divides);
        for scatter in scatters() {
            // Wider errors lower every chi-square. This is what they cost in likelihood.
            let widening: f64 = targets.iter().map(|target| (scatter / target.noise).powi(2).ln_1p()).sum();
            if widening > ceiling {
                break;
            }
            let mut products = Products::default();
            for left_out in (0..targets.len()).rev() {
                problem.add_target(left_out, scatter, &mut products);
                let kept = targets.len() - left_out;
                if left_out > 0 && kept < FEWEST_KEPT {
                    continue;
                }
                for chosen in choices.iter().filter(|chosen| chosen.len() + 1 + spare <= kept) {
                    let liberties = PRICE * (left_out + usize::from(divides)) as f64;
                    let price = widening + liberties + chosen.iter().map(|&term| prices[term]).sum::<f64>();
                    if price > ceiling {
                        continue;
                    }
                    if let Some(formula) = problem.solve(&products, chosen, ceiling - price) {
                        let score = formula.score + price;
                        ceiling = ceiling.min(score + window);
                        found.push(Formula { left_out, scatter, score, ..formula });
                    }
                }
            }
        }
    }
    found.retain(|formula| formula.score <= ceiling);
    found.sort_by(|a, b| a.score.total_cmp(&b.score));
    found
}

/// Every choice of up to two of `count` terms, the smaller choices first.
fn choices(count: usize) -> Vec<Vec<usize>> {
    let singles = (0..count).map(|a| vec![a]);
    let pairs = (0..count).flat_map(|a| (0..a).map(move |b| vec![a, b]));
    [vec![]].into_iter().chain(singles).chain(pairs).collect()
}

/// No scatter, and then from 0.05% to about 150%, in steps small enough that one of them is within a score of 1 of the best.
fn scatters() -> impl Iterator<Item = f64> {
    [0.0].into_iter().chain((0..18).map(|step| 5e-4 * 1.6f64.powi(step)))
}

/// The weighted sums of products of every two columns, from which any choice of terms is solved at once.
type Products = [[f64; MOST_COLUMNS]; MOST_COLUMNS];

/// A linear least-squares problem. Each row is divided by its mean, so that errors are relative and the goal is 1.
struct Problem<'a> {
    targets: &'a [Target],
    law: Law,
    terms: &'a [Law],
    divides: bool,
    /// The constant at which the leading term is the whole of the largest mean.
    unit: f64,
    /// For each target: the terms, the leading term, and 1.
    rows: Vec<[f64; MOST_COLUMNS]>,
}

impl<'a> Problem<'a> {
    fn new(targets: &'a [Target], law: Law, terms: &'a [Law], divides: bool) -> Self {
        let last = targets[targets.len() - 1];
        let unit = last.mean / law.at(last.n);
        let row = |target: &Target| {
            let share = unit * law.at(target.n) / target.mean;
            let leading = if divides { share.recip() } else { share };
            let mut row = [1.0; MOST_COLUMNS];
            for (cell, term) in row.iter_mut().zip(terms) {
                *cell = leading * term.at(target.n);
            }
            row[terms.len()] = leading;
            row
        };
        Self { targets, law, terms, divides, unit, rows: targets.iter().map(row).collect() }
    }

    fn add_target(&self, place: usize, scatter: f64, products: &mut Products) {
        let weight = (self.targets[place].noise.powi(2) + scatter.powi(2)).recip();
        let row = &self.rows[place];
        for (sums, a) in products.iter_mut().zip(row) {
            for (sum, b) in sums.iter_mut().zip(row) {
                *sum += weight * a * b;
            }
        }
    }

    /// The best formula with the `chosen` terms, scored by its chi-square alone, unless that is above `most`.
    fn solve(&self, products: &Products, chosen: &[usize], most: f64) -> Option<Formula> {
        let (leading, goal) = (chosen.len(), chosen.len() + 1);
        let column = |k: usize| chosen.get(k).copied().unwrap_or_else(|| self.terms.len() + k - leading);
        let mut m = [[0.0; 4]; 4];
        for (a, b) in (0..=goal).flat_map(|a| (a..=goal).map(move |b| (a, b))) {
            m[a][b] = products[column(a)][column(b)];
        }
        // Eliminating the terms leaves the chi-square as a parabola in the leading coefficient.
        for term in 0..leading {
            for a in term + 1..=goal {
                for b in a..=goal {
                    m[a][b] -= m[term][a] * m[term][b] / m[term][term];
                }
            }
        }
        let (least, greatest) = LEADING_SHARE;
        let (least, greatest) = if self.divides { (greatest.recip(), least.recip()) } else { (least, greatest) };
        let curvature = m[leading][leading];
        let a = (m[leading][goal] / curvature).clamp(least, greatest);
        let chi2 = m[goal][goal] - 2.0 * a * m[leading][goal] + a * a * curvature;
        // Rounding can ruin a law that is hopelessly wrong.
        if !(curvature > 0.0 && (-1.0..=most).contains(&chi2)) {
            return None;
        }

        let mut coefficients = [0.0; 3];
        coefficients[leading] = a;
        for term in (0..leading).rev() {
            let explained: f64 = (term + 1..=leading).map(|later| m[term][later] * coefficients[later]).sum();
            coefficients[term] = (m[term][goal] - explained) / m[term][term];
        }
        // At the largest size the leading term must lead, or two others could cancel it and stand in for it.
        let last = self.rows[self.rows.len() - 1];
        if chosen.iter().zip(coefficients).any(|(&term, value)| (value * last[term]).abs() > a) {
            return None;
        }
        let constant = if self.divides { self.unit / a } else { self.unit * a };
        Some(Formula {
            law: self.law,
            constant,
            error: constant / (a * curvature.sqrt()),
            terms: chosen.iter().zip(coefficients).map(|(&term, value)| (self.terms[term], value / a)).collect(),
            divides: self.divides,
            left_out: 0,
            scatter: 0.0,
            score: chi2,
        })
    }
}
