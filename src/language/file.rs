//! A ring file, from its text to its protocol on a ring.

use super::checker::check;
use super::constant::{Constant, Fraction};
use super::items::parse;
use super::lowering::{Lowering, NOTHING};
use super::program::{CheckedProgram, Expression, Metric, Operation, StartItem, Statement, Trigger, Values, Wording};
use crate::base::diagnostic::{Diagnostic, Source, SourceResult};
use crate::base::error::{Error, Result, bad, require};
use crate::base::text;
use crate::ir::{Expr, GuardedCommand, Operator, Program, Side, StartCode};
use crate::protocol::{Description, OwnMetric, Parameters, Protocol, Reach, RuleOrder};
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

    /// This file as guarded commands, if it has several rules and does not say which of them runs.
    pub fn with_any_rule(&self) -> Option<Self> {
        let Description { rule_order, passes_messages, .. } = self.description();
        let is_open = rule_order.is_none() && !passes_messages && self.0.program.rules.len() > 1;
        is_open.then(|| self.extended("rules any").ok()).flatten()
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
        // Engines write the right neighbour last, so where the two are one, that side stands for both.
        if lowering.n == 2 && description.reach != Reach::ReadsLeft {
            lowering.left = Side::Right;
        }
        let constants = lowering.declare(checked, description.has_two_way_links)?;
        let rules = self.lower_rules(&mut lowering)?;
        let starts =
            checked.starts.iter().map(|start| self.lower_start(&mut lowering, start)).collect::<SourceResult<_>>()?;

        // The counts are, in order: any messages, those of `show`, and one reserved for wrappers such as `+privileges`.
        let nothing = lowering.expressions.add(NOTHING);
        let shown = lower_all(&mut lowering, &checked.shown)?;
        lowering.counted =
            description.passes_messages.then_some(nothing).into_iter().chain(shown).chain([nothing]).collect();

        let legitimate = lowering.expression(&checked.legitimate[0])?;
        let milestones = lower_all(&mut lowering, &checked.milestones)?;
        let mut own_metrics = Vec::from_iter((0..milestones.len()).map(OwnMetric::Until));
        let mut finals = Vec::new();
        for metric in &checked.metrics {
            own_metrics.push(match metric {
                Metric::Moves(multiples) => OwnMetric::Moves(
                    multiples.iter().map(|term| lower_multiple(&mut lowering, term)).collect::<SourceResult<_>>()?,
                ),
                Metric::Final(value) => {
                    finals.push(lowering.expression(value)?);
                    OwnMetric::Final(finals.len() - 1)
                }
            });
        }
        let properties = lower_all(&mut lowering, &checked.properties)?;
        let quiet = |steps: &Expression| {
            lowering.count_up_to(steps, MOST_QUIET_STEPS, "the number of steps to wait", "wait for 1 to 2^60 steps")
        };
        let quiet_steps = checked.quiet_steps.as_ref().map(quiet).transpose()?;

        let preference = |adversary| lowering.preference(adversary, &self.source).map(Arc::new);
        let preferences = checked.adversaries.iter().map(preference).collect::<SourceResult<_>>()?;

        let Lowering { n, delay, layout, expressions, counted, counted_messages, summed, non_divisors, .. } = lowering;
        let program = Program {
            n,
            source: self.source.clone(),
            passes_messages: description.passes_messages,
            reads_right: description.reach != Reach::ReadsLeft,
            reads_place: checked.numbered,
            layout,
            expressions,
            has_choices: rules.iter().any(|rule| rule.is_alternative),  rules, constants,
constants_shuffle: checked.variables.iter().any(|variable| matches!(&variable.values, Values::Drawn(value) if value.has(&|operation| operation == Operation::Shuffled))),
            starts,
            counted, counted_messages,
            summed,
            legitimate,
            milestones, finals, properties,
        };
        let curve = (!non_divisors.is_empty()).then(|| format!("M={}", text::listed(non_divisors)));
        Ok(Protocol {
            curve,
            quiet_steps,
            preferences,
            own_metrics,
            ..Protocol::interpreting(description.clone(), program, delay)
        })
    }

    /// Each rule gives at least one command, so that a lint can name it.
    fn lower_rules(&self, lowering: &mut Lowering) -> SourceResult<Vec<GuardedCommand>> {
        let mut commands = Vec::new();
        for (place, rule) in self.program.rules.iter().enumerate() {
            let (first, may_be_any) = (commands.len(), self.description.rule_order == Some(RuleOrder::Any));
            let command = |earlier: usize, guard, body| GuardedCommand {
                name: rule.name.clone(),
                span: rule.span,
                rule: place,
                is_alternative: earlier > if may_be_any { 0 } else { first },
                on_message: rule.trigger == Trigger::Message,
                guard,
                body,
                tags: rule.tags,
            };
            lowering.for_each_member(&rule.sets, &mut |lowering, is_member| {
                let guard = lowering.expression(&rule.guard)?;
                let guard = lowering.expressions.binary(Operator::And, is_member, guard);
                // A rule for other rings may be undefined on this one.
                if lowering.expressions.as_constant(guard) != Some(0) {
                    commands.push(command(commands.len(), guard, lowering.instructions(&rule.body)?));
                }
                Ok(())
            })?;
            if commands.len() == first {
                commands.push(command(first, lowering.expressions.constant(0), Vec::new()));
            }
        }
        Ok(commands)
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

fn lower_multiple(lowering: &mut Lowering, (multiple, bit): &(Expression, usize)) -> SourceResult<(u64, usize)> {
    let value = lowering.whole(multiple)?;
    let refusal =
        || multiple.span.error(format!("this counts a move {value} times"), "a multiple is from 0 to 2^32 - 1");
    Ok((u32::try_from(value).map_err(|_| refusal())?.into(), *bit))
}

/// For each variable, whether a start sets it before reading any that was drawn; and last, whether it so sets the timer, or has none.
fn overwritten(body: &[Statement], program: &CheckedProgram) -> Vec<bool> {
    let mut assigned =
        Vec::from_iter(program.variables.iter().map(|variable| matches!(variable.values, Values::Drawn(_))));
    let mut has_timer = program.timer.is_none();
    for statement in body {
        let reads_a_drawn_one = |operation| matches!(operation, Operation::Variable(_, read) if !assigned[read]);
        if Statement::any_has(std::slice::from_ref(statement), &reads_a_drawn_one) {
            break;
        }
        match statement {
            Statement::Assign { variable, .. } => assigned[*variable] = true,
            Statement::SetTimer(..) => has_timer = true,
            Statement::Let(..) | Statement::Send(..) => {}
            Statement::If(..) => break,
        }
    }
    assigned.push(has_timer);
    assigned
}
