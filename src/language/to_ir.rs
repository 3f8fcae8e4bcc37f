//! A checked program, lowered for one ring.

use super::lowering::Lowering;
use super::program::{CheckedProgram, Expression, Operation, Rule, StartItem, Statement, Trigger};
use crate::base::diagnostic::{Source, SourceResult};
use crate::base::text;
use crate::ir::{Expr, GuardedCommand, Op, Program, StartCode};
use crate::protocol::{Description, Protocol, Reach};
use std::sync::Arc;

/// The most steps that legitimacy may have to last. It can be added to any count of steps without overflow.
const MOST_QUIET_STEPS: u64 = 1 << 60;

/// No predicate has this value, so nothing is counted in its place, and no other count is taken for it.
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

        // The counts that have names come first, the messages before them all. The next is kept free, as `Rules::flags` says.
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
        Ok(Protocol { curve, quiet_steps, ..Protocol::interpreting(description.clone(), program, delay) })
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
