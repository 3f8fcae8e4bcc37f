//! The compiler of section 3 of Johnen's paper, which makes SSTC from SSTC_Weak: `PROTOCOL+privileges`.
//!
//! It adds `pr`. A processor is enabled when it has a Privilege; it passes that on, and makes the protocol's move if it has
//! one. Privileges cannot all be starved, so every scheduler becomes a bounded one.

use crate::base::error::{Result, bad, require};
use crate::protocol::{
    Choice, Condition, Description, Digit, ENABLED, Flags, Lint, NamedStart, Position, Reach, Reader, Roles,
    RuleResult, Rules, Schedulers, Shape, Tags, TotalBounds, Totals, Variable, View, smallest_non_divisor, usual_limit,
};
use crate::random::Dice;
use std::sync::Arc;

pub const SUFFIX: &str = "+privileges";

const ONE_PRIVILEGE: &str = "one-privilege";

/// A state's number is the protocol's own times M, plus `pr`.
pub struct Privileged {
    inner: Arc<dyn Rules>,
    description: Description,
    variables: Vec<Variable>,
    m: u64,
}

fn has_start(protocol: &Description, name: &str) -> bool {
    protocol.starts.iter().any(|start| start.name == name)
}

/// `wanted`, or a longer name if that `is_taken`.
fn free_name(wanted: &str, is_taken: bool) -> String {
    if is_taken { format!("added_{wanted}") } else { wanted.into() }
}

impl Privileged {
    pub fn describe(inner: &Description) -> Result<Description> {
        let name = &inner.name;
        require!(
            !inner.passes_messages && inner.reach_of_rules == Reach::ReadsLeft,
            "{SUFFIX} is for a protocol of the state model that reads only its left neighbour, and {name} is none; leave it out"
        );
        let mut description = Description {
            name: format!("{name}{SUFFIX}"),
            summary: format!("{}, under Johnen's Privileges", inner.summary),
            schedulers: Schedulers::Any,
            adversaries: Vec::new(),
            // What is claimed and known of the protocol says nothing of this one.
            bound: None,
            other_bounds: Vec::new(),

            ..inner.clone()
        };
        description.counts.push(free_name("privileges", inner.counts.iter().any(|count| count == "privileges")));
        if !has_start(inner, ONE_PRIVILEGE) {
            let help = "processor 0 alone has a Privilege; the rest is random".into();
            description.starts.push(Choice { name: ONE_PRIVILEGE.into(), help });
        }
        Ok(description)
    }

    pub fn new(inner: Arc<dyn Rules>) -> Result<Self> {
        let description = Self::describe(inner.description())?;
        let m = u64::from(smallest_non_divisor(inner.n()));
        inner
            .states()
            .checked_mul(m)
            .ok_or_else(|| bad!("{} has more than 64 bits; use smaller variables", description.name))?;
        let mut variables = inner.variables().to_vec();
        variables.iter_mut().for_each(|variable| variable.digit.stride *= m);
        let name = free_name("pr", variables.iter().any(|variable| variable.name == "pr"));
        variables.push(Variable { name, digit: Digit { low: 0, values: m, stride: 1 }, labels: Vec::new() });
        Ok(Self { inner, description, variables, m })
    }

    fn inner_view(&self, p: &View<u64>) -> View<u64> {
        p.map(|state| state / self.m)
    }

    /// The `pr` that passes a Privilege on.
    fn passed(&self, p: &View<u64>) -> u64 {
        (p.left % self.m + 1) % self.m
    }

    /// The protocol's own start, which for the one that is added here is `random`.
    fn inner_start<'a>(&self, start: &'a NamedStart) -> &'a NamedStart {
        const RANDOM: &NamedStart = &NamedStart::RANDOM;
        let is_added = start.name() == ONE_PRIVILEGE && !has_start(self.inner.description(), ONE_PRIVILEGE);
        if is_added { RANDOM } else { start }
    }

    /// [`Rules::flags`] leaves this bit free.
    fn count(&self) -> usize {
        self.description.counts.len() - 1
    }
}

impl Rules for Privileged {
    fn description(&self) -> &Description {
        &self.description
    }

    fn n(&self) -> usize {
        self.inner.n()
    }

    fn shape(&self) -> Shape {
        let inner = self.inner.shape();
        Shape { counts: inner.counts.max(self.count() + 1), ..inner }
    }

    fn states(&self) -> u64 {
        self.inner.states() * self.m
    }

    fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// Taking a view apart costs some divisions.
    fn cost(&self) -> f64 {
        self.inner.cost() + 10.0
    }

    /// A move of the protocol may wait a lap for a Privilege.
    fn max_steps(&self) -> u64 {
        let n = self.n() as u64;
        self.inner.max_steps().saturating_mul(n).max(usual_limit(n))
    }

    fn curve(&self) -> Option<String> {
        let own = format!("M={}", self.m);
        Some(self.inner.curve().filter(|inner| *inner != own).map_or(own.clone(), |inner| format!("{inner}, {own}")))
    }

    fn any_state(&self, dice: &mut dyn Dice) -> u64 {
        self.inner.any_state(dice) * self.m + u64::from(dice.below(self.m as u32))
    }

    fn check_start(&self, start: &NamedStart) -> Result<()> {
        let inner = self.inner_start(start);
        if *inner == NamedStart::RANDOM { Ok(()) } else { self.inner.check_start(inner) }
    }

    fn shuffles(&self, start: &NamedStart) -> bool {
        self.inner.shuffles(self.inner_start(start))
    }

    /// In a start of the protocol's own, everyone has a Privilege.
    fn start(&self, start: &NamedStart, seat: Position, dice: &mut dyn Dice) -> RuleResult<u64> {
        let inner = self.inner.start(self.inner_start(start), seat, dice)?;
        let pr = match start.name() {
            "random" => dice.below(self.m as u32).into(),
            "settled" | ONE_PRIVILEGE => seat.i as u64 % self.m,
            _ => 0,
        };
        Ok(inner * self.m + pr)
    }

    fn flags(&self, p: &View<u64>) -> RuleResult<Flags> {
        let own = self.inner.flags(&self.inner_view(p))? & !ENABLED;
        let has_privilege = p.me % self.m != self.passed(p);
        Ok(if has_privilege { own | ENABLED | 1 << self.count() } else { own })
    }

    fn summand(&self, which: usize, p: &View<u64>) -> RuleResult<i64> {
        self.inner.summand(which, &self.inner_view(p))
    }

    fn act(&self, p: &mut View<u64>, dice: &mut dyn Dice) -> RuleResult<Tags> {
        let mut inner = self.inner_view(p);
        let has_move = self.inner.flags(&inner)? & ENABLED != 0;
        let tags = if has_move { self.inner.act(&mut inner, dice)? } else { 0 };
        p.me = inner.me * self.m + self.passed(p);
        Ok(tags)
    }

    fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64> {
        self.inner.evaluate(condition, totals)
    }

    fn roles(&self) -> Option<Roles> {
        self.inner.roles()
    }

    fn watched(&self) -> Vec<TotalBounds> {
        self.inner.watched()
    }

    /// Only differences of `pr` matter.
    fn renamings(&self, state: u64) -> RuleResult<Vec<u64>> {
        let (inner, pr) = (state / self.m, state % self.m);
        let own = self.inner.renamings(inner)?.into_iter().map(|image| image * self.m + pr);
        Ok(own.chain([inner * self.m + (pr + 1) % self.m]).collect())
    }

    fn vouches_for_renamings(&self) -> bool {
        self.inner.vouches_for_renamings()
    }

    fn lints(&self) -> Vec<Lint> {
        self.inner.lints()
    }

    fn show(&self, state: u64) -> String {
        format!("{}/{}", self.inner.show(state / self.m), state % self.m)
    }

    fn reader(&self) -> Reader<'_> {
        let mut inner = self.inner.reader();
        Box::new(move |word| {
            let parts = word
                .rsplit_once('/')
                .and_then(|(own, pr)| Some((own, pr.parse::<u64>().ok().filter(|&pr| pr < self.m)?)));
            let (own, pr) = parts.ok_or_else(|| format!("`{word}` must end in /pr, with pr in 0..{}", self.m - 1))?;
            Ok(inner(own)? * self.m + pr)
        })
    }
}
