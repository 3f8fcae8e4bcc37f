//! A program on a ring of one size: what its two models have in common.

use super::code::{Code, Instruction, Layout};
use super::lowering::Lowering;
use super::machine::Machine;
use super::program::{Expression, Operation, Program, Start, Statement, Trigger};
use super::source::{Diagnostic, Source, SourceResult, Span};
use super::syntax::Side;
use crate::base::text;
use crate::protocol::{
    Condition, Description, Flags, NamedStart, Position, Reach, RuleError, RuleResult, Shape, Tags, Totals, Variable,
    View,
};
use crate::random::Dice;
use std::sync::Arc;

/// A bound on what a processor adds to a sum. On the very largest rings it is lower, so that the sum fits in 64 bits.
const LARGEST_SUMMAND: u64 = 1 << 34;

/// It can be added to any count of steps.
const MOST_QUIET_STEPS: u64 = 1 << 60;

/// No predicate has this value, so nothing is counted in its place, and no other count is taken for it.
const NOTHING: Code = Code::Constant(2);

/// What a file is, before it has a ring.
pub struct CheckedFile {
    pub source: Source,
    pub program: Program,
    pub description: Description,
}

pub struct Rule {
    pub trigger: Trigger,
    pub guard: Code,
    pub body: Vec<Instruction>,
    pub tags: Tags,
}

struct Beginning {
    name: String,
    body: Vec<Instruction>,
    shuffles: bool,
    /// Nothing that it would draw could be seen, so it draws nothing, and its trials are known to begin alike.
    is_fixed: bool,
    /// For each variable and then for the timer, whether the start sets it before anything reads it.
    overwrites: Vec<bool>,
}

/// What a processor has before it, when it looks for a rule. A message stands in the place of the left neighbour.
#[derive(Clone, Copy)]
pub struct Situation {
    pub trigger: Trigger,
    pub view: View<u64>,
}

/// What some statements have done.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Effect {
    /// The left neighbour, the processor and the right neighbour.
    pub states: [u64; 3],
    pub timer: Option<u32>,
    pub sent: Option<u64>,
}

impl Effect {
    fn of(Machine { states, timer, sent, .. }: Machine) -> Self {
        Self { states, timer, sent }
    }
}

pub struct Ring {
    file: Arc<CheckedFile>,
    pub n: usize,
    pub delay: u32,
    pub states: u64,
    pub messages: u64,
    pub curve: Option<String>,
    pub layout: Layout,
    pub rules: Vec<Rule>,
    pub quiet_steps: Option<u64>,
    starts: Vec<Beginning>,
    pub counted: Vec<Code>,
    pub summed: Vec<(Code, Span)>,
    pub legitimate: Code,
    pub milestones: Vec<Code>,
    properties: Vec<Code>,
}

impl Ring {
    /// `lowering` has n, the delay and the parameters.
    pub fn new(file: Arc<CheckedFile>, mut lowering: Lowering) -> SourceResult<Self> {
        let program = &file.program;
        let (states, messages) = lowering.declare(program)?;
        let mut rules = Vec::new();
        for rule in &program.rules {
            let guard = lowering.code(&rule.guard)?;
            // A rule for other rings may be undefined on this one.
            let body = if guard == Code::Constant(0) { Vec::new() } else { lowering.instructions(&rule.body)? };
            rules.push(Rule { trigger: rule.trigger, guard, body, tags: rule.tags });
        }
        let mut starts = Vec::new();
        for Start { name, body } in &program.starts {
            let overwrites = overwritten(body, program);
            starts.push(Beginning {
                name: name.clone(),
                body: lowering.instructions(body)?,
                shuffles: Statement::any_has(body, &|operation| operation == Operation::Shuffled),
                is_fixed: !overwrites.contains(&false) && !Statement::any_has(body, &Operation::draws),
                overwrites,
            });
        }
        let all = |lowering: &mut Lowering, expressions: &[Expression]| -> SourceResult<Vec<Code>> {
            expressions.iter().map(|expression| lowering.code(expression)).collect()
        };
        // The counts that have names come first, the messages before them all. The next is kept free, as `Rules::flags` says.
        let messages_first = file.description.passes_messages.then_some(NOTHING);
        lowering.counted =
            messages_first.into_iter().chain(all(&mut lowering, &program.shown)?).chain([NOTHING]).collect();
        let legitimate = lowering.code(&program.legitimate[0])?;
        let milestones = all(&mut lowering, &program.milestones)?;
        let properties = all(&mut lowering, &program.properties)?;
        let quiet = |steps: &Expression| {
            lowering.count_up_to(steps, MOST_QUIET_STEPS, "the number of steps to wait", "wait for 1 to 2^60 steps")
        };
        let quiet_steps = program.quiet_steps.as_ref().map(quiet).transpose()?;

        let Lowering { n, delay, layout, counted, summed, non_divisors, .. } = lowering;
        let curve = (!non_divisors.is_empty()).then(|| format!("M={}", text::listed(non_divisors)));
        Ok(Self {
            file,
            n,
            delay,
            states,
            messages,
            curve,
            layout,
            rules,
            quiet_steps,
            starts,
            counted,
            summed,
            legitimate,
            milestones,
            properties,
        })
    }

    pub fn description(&self) -> &Description {
        &self.file.description
    }

    pub fn shape(&self) -> Shape {
        Shape {
            reach: self.description().reach,
            distinguished: false,
            numbered: self.file.program.numbered,
            counts: self.counted.len(),
            sums: self.summed.len(),
            milestones: self.milestones.len(),
            move_counts: self.description().move_counts,
        }
    }

    pub fn cost(&self) -> f64 {
        let guards = self.rules.iter().map(|rule| &rule.guard);
        let looks = guards.chain(&self.counted).chain(self.summed.iter().map(|(summand, _)| summand));
        let dearest_move = self.rules.iter().map(|rule| Instruction::cost(&rule.body)).fold(0.0, f64::max);
        looks.map(Code::cost).sum::<f64>() + dearest_move
    }

    /// The first rule whose guard is true.
    #[inline(always)]
    pub fn first_rule(&self, here: &Situation) -> RuleResult<Option<usize>> {
        let mut machine = Machine::at(&here.view);
        for (k, rule) in self.rules.iter().enumerate().filter(|(_, rule)| rule.trigger == here.trigger) {
            if machine.value(&rule.guard).map_err(|error| self.bug_at(&self.rule_name(k), error, here))? == 1 {
                return Ok(Some(k));
            }
        }
        Ok(None)
    }

    /// Of rule `k`, whatever its guard.
    #[inline(always)]
    pub fn effect(&self, k: usize, here: &Situation, dice: &mut dyn Dice) -> RuleResult<Effect> {
        let mut machine = Machine { dice: Some(dice), ..Machine::at(&here.view) };
        machine.run(&self.rules[k].body, &self.layout).map_err(|error| self.bug_at(&self.rule_name(k), error, here))?;
        Ok(Effect::of(machine))
    }

    /// What a processor holds, which may depend on whether it is `enabled`.
    #[inline(always)]
    pub fn holdings(&self, here: &Situation, enabled: bool) -> RuleResult<Flags> {
        let mut machine = Machine { enabled, ..Machine::at(&here.view) };
        let mut flags = 0;
        for (what, predicate) in self.counted.iter().enumerate() {
            let holds = machine.value(predicate).map_err(|error| self.bug_at("a count", error, here))? == 1;
            flags |= Flags::from(holds) << what;
        }
        Ok(flags)
    }

    pub fn largest_summand(&self) -> u64 {
        LARGEST_SUMMAND.min(i64::MAX as u64 / self.n as u64)
    }

    pub fn added(&self, which: usize, here: &Situation, enabled: bool) -> RuleResult<i64> {
        let (code, span) = &self.summed[which];
        let largest = self.largest_summand();
        let bounded = Machine { enabled, ..Machine::at(&here.view) }.value(code).and_then(|value| {
            let help = || format!("a processor may add at most {}; scale it down", text::grouped(largest));
            (value.unsigned_abs() <= largest)
                .then_some(value)
                .ok_or_else(|| span.error(format!("adds {value}"), help()))
        });
        bounded.map_err(|error| self.bug_at("a sum", error, here))
    }

    pub fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64> {
        let code = match condition {
            Condition::Legitimate => &self.legitimate,
            Condition::Milestone(k) => &self.milestones[k],
            Condition::Property(k) => &self.properties[k],
        };
        let value = Machine { totals: Some(totals), ..Machine::default() }.value(code);
        value.map_err(|error| self.rule_error("a condition", error, &format!("n = {}", self.n)))
    }

    fn beginning(&self, start: &NamedStart) -> Option<&Beginning> {
        self.starts.iter().find(|own| own.name == start.name())
    }

    pub fn shuffles(&self, start: &NamedStart) -> bool {
        self.beginning(start).is_some_and(|own| own.shuffles)
    }

    /// The variables in the order of their declaration, and then the timer, if there is one.
    #[inline(always)]
    pub fn any_processor(&self, dice: &mut dyn Dice) -> (u64, Option<u32>) {
        let state = any_number(&self.layout.variables, dice);
        (state, self.layout.timer.as_ref().map(|timer| 1 + dice.below(timer.digit.high() as u32)))
    }

    /// As [`Self::any_processor`] does, but it draws nothing that a start `overwrites`.
    fn processor_without(&self, overwrites: &[bool], dice: &mut dyn Dice) -> (u64, Option<u32>) {
        let kept = self.layout.variables.iter().zip(overwrites).filter(|(_, is_overwritten)| !**is_overwritten);
        let state = kept.map(|(variable, _)| variable.digit.drawn(dice)).sum();
        let timer = self.layout.timer.as_ref().filter(|_| overwrites.last() == Some(&false));
        (state, timer.map(|timer| 1 + dice.below(timer.digit.high() as u32)))
    }

    /// A processor of a start.
    #[inline(always)]
    pub fn begin(
        &self,
        start: &NamedStart,
        Position { i, shuffled }: Position,
        dice: &mut dyn Dice,
    ) -> RuleResult<Effect> {
        let own = self.beginning(start);
        let (drawn, timer) = match own {
            Some(own) if own.is_fixed => (0, None),
            Some(own) if dice.tries_every_answer() => self.processor_without(&own.overwrites, dice),
            _ => self.any_processor(dice),
        };
        let mut machine =
            Machine { states: [drawn; 3], timer, place: i, shuffled, dice: Some(dice), ..Machine::default() };
        if let Some(Beginning { name, body, .. }) = own {
            let rule_error =
                |error| self.rule_error(&format!("the start {name}"), error, &format!("i = {i} and n = {}", self.n));
            machine.run(body, &self.layout).map_err(rule_error)?;
        }
        Ok(Effect::of(machine))
    }

    pub fn rule_name(&self, k: usize) -> String {
        let rule = &self.file.program.rules[k];
        match &rule.name {
            Some(name) => format!("rule {name}"),
            None => format!("the rule on line {}", self.file.source.line(rule.span)),
        }
    }

    pub fn in_words(&self, Situation { trigger, view: p }: &Situation) -> String {
        let mut parts = Vec::new();
        let mut add = |variables: &[Variable], side: Side, number: u64| {
            let part = |variable: &Variable| format!("{}{} = {}", side.prefix(), variable.name, variable.word(number));
            parts.extend(variables.iter().map(part));
        };
        match trigger {
            Trigger::Step => add(&self.layout.variables, Side::Left, p.left),
            Trigger::Message => add(&self.layout.fields, Side::Own, p.left),
            Trigger::Timer => {}
        }
        add(&self.layout.variables, Side::Own, p.me);
        if self.description().reach != Reach::ReadsLeft {
            add(&self.layout.variables, Side::Right, p.right);
        }
        parts.extend(self.file.program.numbered.then(|| format!("i = {}", p.place)));
        format!("{}{}n = {}", text::listed(&parts), if parts.is_empty() { "" } else { " and " }, self.n)
    }

    #[cold]
    fn bug_at(&self, culprit: &str, error: Diagnostic, here: &Situation) -> RuleError {
        self.rule_error(culprit, error, &self.in_words(here))
    }

    #[cold]
    fn rule_error(&self, culprit: &str, mut error: Diagnostic, circumstances: &str) -> RuleError {
        error.what = format!("{culprit} {}, where {circumstances}", error.what);
        RuleError::in_input(self.file.source.render(&error))
    }
}

/// The number that these variables are the digits of, with each drawn uniformly.
#[inline(always)]
pub fn any_number(variables: &[Variable], dice: &mut dyn Dice) -> u64 {
    variables.iter().map(|variable| variable.digit.drawn(dice)).sum()
}

/// For each variable, whether a start sets it before reading any that was drawn; and last, whether it so sets the timer, or has none.
fn overwritten(body: &[Statement], program: &Program) -> Vec<bool> {
    let mut assigned = vec![false; program.variables.len()];
    let mut has_timer = program.timer.is_none();
    for statement in body {
        let reads_a_drawn_one = |operation| matches!(operation, Operation::Variable(_, read) if !assigned[read]);
        if Statement::any_has(std::slice::from_ref(statement), &reads_a_drawn_one) {
            break;
        }
        match statement {
            Statement::Assign { variable, .. } => assigned[*variable] = true,
            Statement::SetTimer(..) => has_timer = true,
            Statement::Send(..) => {}
            Statement::If(..) => break,
        }
    }
    assigned.push(has_timer);
    assigned
}
