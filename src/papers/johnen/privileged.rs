//! The compiler of section 3 of Johnen's paper, which makes SSTC from SSTC_Weak: `PROTOCOL+privileges`.
//!
//! It adds `pr`. A processor is enabled when it has a Privilege; it passes that on, and makes the protocol's move if it has
//! one. Privileges cannot all be starved, so every scheduler becomes a bounded one.

use crate::base::error::{Result, bad, require};
use crate::ir::{Cell, Condition, Digit, ENABLED, Effect, Flags, Position, Program, RuleResult, Totals, Variable};
use crate::protocol::{
    Choice, Description, NamedStart, Parsed, Protocol, Reach, Rules, Schedulers, Shape, View, never_drawn,
    smallest_non_divisor, usual_limit,
};
use crate::random::Dice;
use std::sync::Arc;

pub const SUFFIX: &str = "+privileges";

const ONE_PRIVILEGE: &str = "one-privilege";

/// A state's number is the protocol's own times M, plus `pr`.
pub struct Privileged {
    inner: Arc<dyn Rules>,
    inner_description: Arc<Description>,
    /// The place of the Privileges among the counts. [`Rules::flags`] leaves that bit free.
    count: usize,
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
        require!(
            !inner.has_choices && !inner.has_constants,
            "{SUFFIX} is for a protocol without `rules any`, `for` or `const`, and {name} has one; write the Privileges into its file"
        );
        let mut description = Description {
            name: format!("{name}{SUFFIX}"),
            summary: format!("{}, under Johnen's Privileges", inner.summary),
            schedulers: Schedulers::Any,
            adversaries: Vec::new(),
            // What is claimed and known of the protocol says nothing of this one.
            bound: None,
            claims: Vec::new(),
            ..inner.clone()
        };
        description.counts.push(free_name("privileges", inner.counts.iter().any(|count| count == "privileges")));
        if !has_start(inner, ONE_PRIVILEGE) {
            let help = "processor 0 alone has a Privilege; the rest is random".into();
            description.starts.push(Choice { name: ONE_PRIVILEGE.into(), help });
        }
        Ok(description)
    }

    /// The `inner` protocol under Privileges.
    pub fn protocol(inner: Protocol) -> Result<Protocol> {
        let (description, n) = (Self::describe(&inner.description)?, inner.n());
        let (m, count) = (u64::from(smallest_non_divisor(n)), description.counts.len() - 1);
        let too_wide = || bad!("{} has more than 64 bits; use smaller variables", description.name);
        inner.rules.states().checked_mul(m).ok_or_else(too_wide)?;

        let mut layout = inner.layout;
        layout.variables.iter_mut().for_each(|variable| variable.digit.stride *= m);
        let name = free_name("pr", layout.variables.iter().any(|variable| variable.name == "pr"));
        layout.variables.push(Variable::new(name, Digit { low: 0, values: m, stride: 1 }));

        let shape = Shape { counts: inner.shape.counts.max(count + 1), ..inner.shape };
        // A move of the protocol may wait a lap for a Privilege.
        let max_steps = inner.max_steps.saturating_mul(n as u64).max(usual_limit(n as u64));
        let own = format!("M={m}");
        let curve =
            Some(inner.curve.filter(|inner| *inner != own).map_or(own.clone(), |inner| format!("{inner}, {own}")));
        let rules = Self { inner: inner.rules, inner_description: inner.description, count, m };
        let (quiet_steps, own_metrics) = (inner.quiet_steps, inner.own_metrics);
        Ok(Protocol {
            layout,
            max_steps,
            curve,
            quiet_steps,
            own_metrics,
            ..Protocol::new(description.into(), n, shape, Arc::new(rules))
        })
    }

    fn inner_view(&self, p: &View<u64>) -> View<u64> {
        p.map(|state| state / self.m)
    }

    /// The `pr` that passes a Privilege on.
    fn passed(&self, p: &View<u64>) -> u64 {
        (p.left % self.m + 1) % self.m
    }

    /// The inner protocol's start, which for the one that is added here is `random`. There is none if that is uniform.
    fn inner_start<'a>(&self, start: &'a NamedStart) -> Option<&'a NamedStart> {
        const RANDOM: &NamedStart = &NamedStart::RANDOM;
        let is_added = start.name() == ONE_PRIVILEGE && !has_start(&self.inner_description, ONE_PRIVILEGE);
        if is_added { self.inner_description.has_own_random().then_some(RANDOM) } else { Some(start) }
    }
}

impl Rules for Privileged {
    fn states(&self) -> u64 {
        self.inner.states() * self.m
    }

    /// Taking a view apart costs some divisions.
    fn cost(&self) -> f64 {
        self.inner.cost() + 10.0
    }

    fn flags(&self, p: &View<u64>) -> RuleResult<Flags> {
        let own = self.inner.flags(&self.inner_view(p))? & !ENABLED;
        let has_privilege = p.me % self.m != self.passed(p);
        Ok(if has_privilege { own | ENABLED | 1 << self.count } else { own })
    }

    fn summand(&self, which: usize, p: &View<u64>) -> RuleResult<i64> {
        self.inner.summand(which, &self.inner_view(p))
    }

    fn act(&self, p: &View<u64>, _: Option<u64>, dice: &mut dyn Dice) -> RuleResult<Effect> {
        let inner = self.inner_view(p);
        let has_move = self.inner.flags(&inner)? & ENABLED != 0;
        let effect = if has_move { self.inner.act(&inner, None, dice)? } else { Effect::writing([inner.me; 3]) };
        Ok(Effect { states: [p.left, effect.state() * self.m + self.passed(p), p.right], ..effect })
    }

    fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64> {
        self.inner.evaluate(condition, totals)
    }

    fn random_state(&self, dice: &mut dyn Dice) -> Cell {
        Cell::of_state(self.inner.random_state(dice).state * self.m + u64::from(dice.below(self.m as u32)))
    }

    fn check_start(&self, start: &NamedStart) -> Result<()> {
        self.inner_start(start).map_or(Ok(()), |start| self.inner.check_start(start))
    }

    fn shuffles(&self, start: &NamedStart) -> bool {
        self.inner_start(start).is_some_and(|start| self.inner.shuffles(start))
    }

    /// In a start of the protocol's own, everyone has a Privilege.
    fn start(&self, start: &NamedStart, position: Position, dice: &mut dyn Dice) -> RuleResult<Cell> {
        let inner = match self.inner_start(start) {
            Some(start) => self.inner.start(start, position, dice)?,
            None => self.inner.random_state(dice),
        };
        let pr = match start.name() {
            "random" => dice.below(self.m as u32).into(),
            "settled" | ONE_PRIVILEGE => position.i as u64 % self.m,
            _ => 0,
        };
        Ok(Cell::of_state(inner.state * self.m + pr))
    }

    fn show_state(&self, Cell { state, .. }: Cell) -> String {
        format!("{}/{}", self.inner.show_state(Cell::of_state(state / self.m)), state % self.m)
    }

    fn read_state(&self, word: &str) -> Parsed<Cell> {
        let parts =
            word.rsplit_once('/').and_then(|(own, pr)| Some((own, pr.parse::<u64>().ok().filter(|&pr| pr < self.m)?)));
        let (own, pr) = parts.ok_or_else(|| format!("`{word}` must end in /pr, with pr in 0..{}", self.m - 1))?;
        let inner = Some(self.inner.read_state(own)?.state).filter(|&state| state < self.inner.states());
        let inner = inner.ok_or_else(|| never_drawn(&self.inner_description.name, own).text().to_owned())?;
        Ok(Cell::of_state(inner * self.m + pr))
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

    fn inner_program(&self) -> Option<&Program> {
        self.inner.inner_program()
    }

    fn lints(&self) -> Vec<String> {
        self.inner.lints()
    }
}
