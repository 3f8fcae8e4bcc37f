//! A ring file, from its text to its protocol on a ring.

use super::checker::check;
use super::constant::{Constant, Fraction};
use super::items::parse;
use super::lowering::Lowering;
use super::program::{CheckedProgram, Expression, Operation, Rule, StartItem, Statement, Trigger, Wording};
use crate::base::diagnostic::{Diagnostic, Source, SourceResult};
use crate::base::error::{Error, Result, bad, require};
use crate::base::text;
use crate::ir::{Expr, GuardedCommand, Op, Program, StartCode};
use crate::protocol::{Description, Parameters, Protocol, Reach};
use std::path::Path;
use std::sync::Arc;

/// A protocol takes a page or two.
const LARGEST_FILE: u64 = 256 << 10;

/// A size that is refused is answered with the next that is not, if one is within this distance.
const NEARBY: usize = 64;

/// A ring file that is parsed and checked, but not yet lowered for any n.
#[derive(Clone)]
pub struct RingFile(Arc<CheckedFile>);

/// Why a ring has no constants.
enum Refusal {
    /// The message of a requirement.
    Required(String),
    Other(Error),
}

impl RingFile {
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(&path.display().to_string(), &text::read_at_most(path, LARGEST_FILE)?)
    }

    /// `name` is what errors call the text.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        require!(text.len() as u64 <= 3 * LARGEST_FILE, "{name} is larger than 256 KiB; give a smaller file");
        let source = Source { name: name.into(), text: text::plain(text).into() };
        let checked = parse(&source.text).and_then(|syntax| check(&syntax, &source));
        let (program, description) = checked.map_err(|error| Error::Input(source.render(&error)))?;
        Ok(Self(Arc::new(CheckedFile { source, program, description: description.into() })))
    }

    pub fn description(&self) -> &Description {
        &self.0.description
    }

    pub fn wording(&self) -> &Wording {
        &self.0.program.wording
    }

    /// This file with some more items at its end.
    pub fn extended(&self, items: &str) -> Result<Self> {
        let Source { name, text } = &self.0.source;
        Self::parse(name, &format!("{}\n\n{items}", text.trim_end()))
    }

    /// The protocol on a ring of `n`.
    pub fn protocol(&self, n: usize, parameters: &mut Parameters) -> Result<Protocol> {
        let mut protocol = self.lower(n, 1, parameters)?;
        if self.description().passes_messages {
            let (file, parameters) = (self.clone(), parameters.clone());
            protocol.with_delay = Some(Arc::new(move |delay| file.lower(n, delay, &mut parameters.clone())));
        }
        Ok(protocol)
    }

    fn lower(&self, n: usize, delay: u32, parameters: &mut Parameters) -> Result<Protocol> {
        let lowering = match self.constants(n, delay, parameters) {
            Ok(lowering) => lowering,
            Err(Refusal::Other(error)) => return Err(error),
            Err(Refusal::Required(message)) => {
                let next = (n + 1..n + NEARBY).find(|&n| self.constants(n, delay, parameters).is_ok());
                let hint = next.map_or_else(String::new, |next| format!("; the next size that it takes is {next}"));
                return Err(bad!("{} does not take {}: {message}{hint}", parameters.name(), ring_in_words(n, delay)));
            }
        };
        self.0.lower(lowering).map_err(|error| self.error(error, n, delay, parameters))
    }

    /// Whether a requirement rules the ring out.
    pub fn refuses(&self, n: usize, parameters: &mut Parameters) -> bool {
        matches!(self.constants(n, 1, parameters), Err(Refusal::Required(_)))
    }

    /// A `Lowering` with the parameters evaluated, if every `require` holds.
    fn constants(&self, n: usize, delay: u32, given: &mut Parameters) -> std::result::Result<Lowering, Refusal> {
        let mut lowering = Lowering::new(n, delay);
        for parameter in &self.0.program.parameters {
            let value = if parameter.is_truth {
                let word = given.word(&parameter.name, &["true", "false"]);
                word.map(|word| word.map(|word| Fraction::whole((word == "true").into())))
            } else {
                given.read(&parameter.name, "a number, like 3, 0.25 or 1/3", Fraction::parse)
            };
            let value = match value.map_err(Refusal::Other)? {
                Some(value) => Constant::Exact(value),
                None => lowering
                    .constant(&parameter.default)
                    .map_err(|error| Refusal::Other(self.error(error, n, delay, given)))?,
            };
            lowering.parameters.push(value);
        }
        for (condition, message) in &self.0.program.requirements {
            let holds =
                lowering.constant(condition).map_err(|error| Refusal::Other(self.error(error, n, delay, given)))?;
            if holds == Constant::whole(0) {
                return Err(Refusal::Required(message.clone()));
            }
        }
        Ok(lowering)
    }

    fn error(&self, mut error: Diagnostic, n: usize, delay: u32, parameters: &Parameters) -> Error {
        error.what += &format!(", in {} at {}", parameters.name(), ring_in_words(n, delay));
        Error::Input(self.0.source.render(&error))
    }
}

fn ring_in_words(n: usize, delay: u32) -> String {
    if delay > 1 { format!("n = {n} under delay:{delay}") } else { format!("n = {n}") }
}

/// The most steps that legitimacy may have to last. It can be added to any count of steps without overflow.
const MOST_QUIET_STEPS: u64 = 1 << 60;

/// A placeholder for a reserved count. No predicate equals 2, so none is merged with it.
const NOTHING: Op = Op::Constant(2);

/// What a file is, before it has a ring.
pub struct CheckedFile {
    pub source: Source,
    pub program: CheckedProgram,
    pub description: Arc<Description>,
}

impl CheckedFile {
    /// The protocol on the ring whose size, delay and parameters `lowering` has.
    pub fn lower(&self, mut lowering: Lowering) -> SourceResult<Protocol> {
        let Self { program: checked, description, .. } = self;
        lowering.declare(checked)?;
        let rules = checked.rules.iter().map(|rule| lower_rule(&mut lowering, rule)).collect::<SourceResult<_>>()?;
        let starts =
            checked.starts.iter().map(|start| self.lower_start(&mut lowering, start)).collect::<SourceResult<_>>()?;

        // The counts are, in order: any messages, those of `show`, and one reserved for wrappers such as `+privileges`.
        let nothing = lowering.expressions.add(NOTHING);
        let shown = lower_all(&mut lowering, &checked.shown)?;
        lowering.counted =
            description.passes_messages.then_some(nothing).into_iter().chain(shown).chain([nothing]).collect();

        let legitimate = lowering.expression(&checked.legitimate[0])?;
        let milestones = lower_all(&mut lowering, &checked.milestones)?;
        let properties = lower_all(&mut lowering, &checked.properties)?;
        let quiet = |steps: &Expression| {
            lowering.count_up_to(steps, MOST_QUIET_STEPS, "the number of steps to wait", "wait for 1 to 2^60 steps")
        };
        let quiet_steps = checked.quiet_steps.as_ref().map(quiet).transpose()?;

        let preference = |adversary| lowering.preference(adversary, &self.source).map(Arc::new);
        let preferences = checked.adversaries.iter().map(preference).collect::<SourceResult<_>>()?;

        let Lowering { n, delay, layout, expressions, counted, summed, non_divisors, .. } = lowering;
        let program = Program {
            n,
            source: self.source.clone(),
            passes_messages: description.passes_messages,
            reads_right: description.reach != Reach::ReadsLeft,
            reads_place: checked.numbered,
            layout,
            expressions,
            rules,
            starts,
            counted,
            summed,
            legitimate,
            milestones,
            properties,
        };
        let curve = (!non_divisors.is_empty()).then(|| format!("M={}", text::listed(non_divisors)));
        Ok(Protocol { curve, quiet_steps, preferences, ..Protocol::interpreting(description.clone(), program, delay) })
    }

    fn lower_start(&self, lowering: &mut Lowering, StartItem { name, body }: &StartItem) -> SourceResult<StartCode> {
        let overwrites = overwritten(body, &self.program);
        Ok(StartCode {
            name: name.clone(),
            body: lowering.instructions(body)?,
            shuffles: Statement::any_has(body, &|operation| operation == Operation::Shuffled),
            is_fixed: !overwrites.contains(&false) && !Statement::any_has(body, &Operation::draws),
            overwrites,
        })
    }
}

fn lower_all(lowering: &mut Lowering, expressions: &[Expression]) -> SourceResult<Vec<Expr>> {
    expressions.iter().map(|expression| lowering.expression(expression)).collect()
}

fn lower_rule(lowering: &mut Lowering, rule: &Rule) -> SourceResult<GuardedCommand> {
    let guard = lowering.expression(&rule.guard)?;
    // A rule for other rings may be undefined on this one.
    let never_runs = lowering.expressions[guard] == Op::Constant(0);
    let body = if never_runs { Vec::new() } else { lowering.instructions(&rule.body)? };
    let on_message = rule.trigger == Trigger::Message;
    Ok(GuardedCommand { name: rule.name.clone(), span: rule.span, on_message, guard, body, tags: rule.tags })
}

/// For each variable, whether a start sets it before reading any that was drawn; and last, whether it so sets the timer, or has none.
fn overwritten(body: &[Statement], program: &CheckedProgram) -> Vec<bool> {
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
