//! A program on a ring of one size, as [`Rules`].

use super::code::{Code, Instruction};
use super::folding::Folder;
use super::machine::Machine;
use super::program::{Expression, Operation, Program, Start, Statement};
use super::remarks::{Guarded, remarks};
use super::source::{Mistake, Outcome, Source, Span};
use super::syntax::Side;
use crate::protocol::{
    Bug, Checked, Condition, Description, Dice, ENABLED, Flags, NamedStart, Reach, Reader, Remark, Rules, Seat, Shape,
    Tags, Totals, Variable, View, usual_limit,
};
use crate::{Result, text};
use std::sync::Arc;

/// With this bound on what a processor adds, the sum of the largest ring fits in 64 bits.
const LARGEST_SUMMAND: u64 = 1 << 34;

/// What a file is, before it has a ring.
pub struct Loaded {
    pub source: Source,
    pub program: Program,
    pub description: Description,
}

struct Rule {
    guard: Code,
    body: Vec<Instruction>,
    tags: Tags,
}

struct Beginning {
    name: String,
    body: Vec<Instruction>,
    shuffles: bool,
    /// Nothing that it would draw could be seen, so it draws nothing, and its trials are known to begin alike.
    is_fixed: bool,
}

pub struct Ring {
    file: Arc<Loaded>,
    n: usize,
    states: u64,
    curve: Option<String>,
    variables: Vec<Variable>,
    rules: Vec<Rule>,
    starts: Vec<Beginning>,
    counted: Vec<Code>,
    summed: Vec<(Code, Span)>,
    legitimate: Code,
    milestones: Vec<Code>,
    properties: Vec<Code>,
}

impl Ring {
    /// `folder` has n and the parameters.
    pub fn new(file: Arc<Loaded>, mut folder: Folder) -> Outcome<Self> {
        let program = &file.program;
        let states = folder.declare(&program.variables)?;
        let mut rules = Vec::new();
        for rule in &program.rules {
            let guard = folder.code(&rule.guard)?;
            // A rule for other rings may be undefined on this one.
            let body = if guard == Code::Constant(0) { Vec::new() } else { folder.instructions(&rule.body)? };
            rules.push(Rule { guard, body, tags: rule.tags });
        }
        let mut starts = Vec::new();
        for Start { name, body } in &program.starts {
            starts.push(Beginning {
                name: name.clone(),
                body: folder.instructions(body)?,
                shuffles: Statement::any_has(body, &|operation| operation == Operation::Shuffled),
                is_fixed: is_fixed(body, program.variables.len()),
            });
        }
        let all = |folder: &mut Folder, expressions: &[Expression]| -> Outcome<Vec<Code>> {
            expressions.iter().map(|expression| folder.code(expression)).collect()
        };
        // The counts that have names come first. The next is kept free, as `Rules::flags` says, by a value that no
        // predicate has.
        folder.counted = all(&mut folder, &program.shown)?;
        folder.counted.push(Code::Constant(2));
        let legitimate = folder.code(&program.legitimate[0])?;
        let milestones = all(&mut folder, &program.milestones)?;
        let properties = all(&mut folder, &program.properties)?;

        let Folder { n, variables, counted, summed, non_divisors, .. } = folder;
        let curve = (!non_divisors.is_empty()).then(|| format!("M={}", text::listed(non_divisors)));
        Ok(Self {
            file,
            n,
            states,
            curve,
            variables,
            rules,
            starts,
            counted,
            summed,
            legitimate,
            milestones,
            properties,
        })
    }

    /// The first rule whose guard is true.
    fn first_rule(&self, p: &View<u64>) -> Checked<Option<usize>> {
        let mut machine = Machine::at(p);
        for (k, rule) in self.rules.iter().enumerate() {
            if machine.value(&rule.guard).map_err(|mistake| self.bug_at(&self.rule_name(k), mistake, p))? == 1 {
                return Ok(Some(k));
            }
        }
        Ok(None)
    }

    fn beginning(&self, start: &NamedStart) -> Option<&Beginning> {
        self.starts.iter().find(|own| own.name == start.name())
    }

    fn valuation(&self, side: Side, state: u64) -> impl Iterator<Item = String> {
        self.variables
            .iter()
            .map(move |variable| format!("{}{} = {}", side.prefix(), variable.name, variable.word(state)))
    }

    #[cold]
    fn bug_at(&self, culprit: &str, mistake: Mistake, p: &View<u64>) -> Bug {
        self.bug(culprit, mistake, &self.neighbourhood(p))
    }

    #[cold]
    fn bug(&self, culprit: &str, mut mistake: Mistake, circumstances: &str) -> Bug {
        mistake.what = format!("{culprit} {}, where {circumstances}", mistake.what);
        Bug::in_input(self.file.source.render(&mistake))
    }
}

/// Whether a start assigns every variable before it reads any that was drawn, and draws nothing itself.
fn is_fixed(body: &[Statement], variables: usize) -> bool {
    let mut assigned = vec![false; variables];
    for statement in body {
        let Statement::Assign { variable, value, .. } = statement else { break };
        if value.has(&|operation| matches!(operation, Operation::Variable(_, read) if !assigned[read])) {
            break;
        }
        assigned[*variable] = true;
    }
    !assigned.contains(&false) && !Statement::any_has(body, &Operation::draws)
}

impl Guarded for Ring {
    fn rule_count(&self) -> usize {
        self.rules.len()
    }

    fn rule_name(&self, k: usize) -> String {
        let rule = &self.file.program.rules[k];
        match &rule.name {
            Some(name) => format!("rule {name}"),
            None => format!("the rule on line {}", self.file.source.line(rule.span)),
        }
    }

    fn guard_holds(&self, k: usize, p: &View<u64>) -> bool {
        Machine::at(p).value(&self.rules[k].guard).is_ok_and(|holds| holds == 1)
    }

    fn effect(&self, k: usize, p: &View<u64>, dice: &mut dyn Dice) -> Checked<[u64; 3]> {
        let mut machine = Machine { dice: Some(dice), ..Machine::at(p) };
        machine
            .run(&self.rules[k].body, &self.variables)
            .map_err(|mistake| self.bug_at(&self.rule_name(k), mistake, p))?;
        Ok(machine.states)
    }

    fn neighbourhood(&self, p: &View<u64>) -> String {
        let mut parts: Vec<String> =
            self.valuation(Side::Left, p.left).chain(self.valuation(Side::Own, p.me)).collect();
        if self.description().reach != Reach::ReadsLeft {
            parts.extend(self.valuation(Side::Right, p.right));
        }
        parts.extend(self.file.program.numbered.then(|| format!("i = {}", p.place)));
        format!("{} and n = {}", text::listed(parts), self.n)
    }
}

impl Rules for Ring {
    fn description(&self) -> &Description {
        &self.file.description
    }

    fn n(&self) -> usize {
        self.n
    }

    fn shape(&self) -> Shape {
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

    fn states(&self) -> u64 {
        self.states
    }

    fn variables(&self) -> &[Variable] {
        &self.variables
    }

    fn cost(&self) -> f64 {
        let guards = self.rules.iter().map(|rule| &rule.guard);
        let looks = guards.chain(&self.counted).chain(self.summed.iter().map(|(summand, _)| summand));
        let dearest_move = self.rules.iter().map(|rule| Instruction::cost(&rule.body)).fold(0.0, f64::max);
        looks.map(Code::cost).sum::<f64>() + dearest_move
    }

    fn max_steps(&self) -> u64 {
        usual_limit(self.n as u64)
    }

    fn curve(&self) -> Option<String> {
        self.curve.clone()
    }

    fn any_state(&self, dice: &mut dyn Dice) -> u64 {
        let drawn = |variable: &Variable| u64::from(dice.below(variable.digit.values as u32)) * variable.digit.stride;
        self.variables.iter().map(drawn).sum()
    }

    fn check_start(&self, _: &NamedStart) -> Result<()> {
        Ok(())
    }

    fn shuffles(&self, start: &NamedStart) -> bool {
        self.beginning(start).is_some_and(|own| own.shuffles)
    }

    fn start(&self, start: &NamedStart, Seat { i, shuffled }: Seat, dice: &mut dyn Dice) -> Checked<u64> {
        let Some(own) = self.beginning(start) else { return Ok(self.any_state(dice)) };
        let drawn = if own.is_fixed { 0 } else { self.any_state(dice) };
        let mut machine = Machine { states: [drawn; 3], place: i, shuffled, dice: Some(dice), ..Machine::default() };
        let bug =
            |mistake| self.bug(&format!("the start {}", own.name), mistake, &format!("i = {i} and n = {}", self.n));
        machine.run(&own.body, &self.variables).map_err(bug)?;
        Ok(machine.states[Side::Own as usize])
    }

    fn flags(&self, p: &View<u64>) -> Checked<Flags> {
        let mut machine = Machine { enabled: self.first_rule(p)?.is_some(), ..Machine::at(p) };
        let mut flags = Flags::from(machine.enabled) * ENABLED;
        for (what, predicate) in self.counted.iter().enumerate() {
            let holds = machine.value(predicate).map_err(|mistake| self.bug_at("a count", mistake, p))? == 1;
            flags |= Flags::from(holds) << what;
        }
        Ok(flags)
    }

    fn summand(&self, which: usize, p: &View<u64>) -> Checked<i64> {
        let (code, span) = &self.summed[which];
        let mut machine = Machine { enabled: self.first_rule(p)?.is_some(), ..Machine::at(p) };
        let bounded = machine.value(code).and_then(|value| match value.unsigned_abs() {
            ..=LARGEST_SUMMAND => Ok(value),
            _ => Err(span.mistake(format!("adds {value}"), "a processor may add at most 2^34; scale it down")),
        });
        bounded.map_err(|mistake| self.bug_at("a sum", mistake, p))
    }

    fn act(&self, p: &mut View<u64>, dice: &mut dyn Dice) -> Checked<Tags> {
        let Some(k) = self.first_rule(p)? else { return Ok(0) };
        [p.left, p.me, p.right] = self.effect(k, p, dice)?;
        Ok(self.rules[k].tags)
    }

    fn evaluate(&self, condition: Condition, totals: &Totals) -> Checked<i64> {
        let code = match condition {
            Condition::Legitimate => &self.legitimate,
            Condition::Milestone(k) => &self.milestones[k],
            Condition::Property(k) => &self.properties[k],
        };
        let value = Machine { totals: Some(totals), ..Machine::default() }.value(code);
        value.map_err(|mistake| self.bug("a condition", mistake, &format!("n = {}", self.n)))
    }

    /// Each variable shifted, each mirrored, and all shifted together.
    fn renamings(&self, state: u64) -> Checked<Vec<u64>> {
        let digits = || self.variables.iter().map(|variable| variable.digit);
        let mut images: Vec<u64> = digits().flat_map(|digit| [digit.shifted(state), digit.mirrored(state)]).collect();
        images.push(digits().fold(state, |state, digit| digit.shifted(state)));
        Ok(images)
    }

    fn vouches_for_renamings(&self) -> bool {
        false
    }

    fn remarks(&self) -> Vec<Remark> {
        remarks(self)
    }

    fn show(&self, state: u64) -> String {
        Variable::words(&self.variables, state)
    }

    fn reader(&self) -> Reader<'_> {
        Box::new(|word| Variable::read(&self.variables, word))
    }
}
