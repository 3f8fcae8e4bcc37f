//! What a program means at one processor: its rules, totals, conditions and starts. An error names the rule and its inputs.

use super::effect::{Cell, Effect, Position, RuleError, RuleResult};
use super::expression::Side;
use super::interpreter::{Inputs, Interpreter};
use super::layout::{Layout, Variable};
use super::program::{Program, StartCode};
use super::totals::{Condition, ENABLED, Flags, Totals};
use crate::base::diagnostic::Diagnostic;
use crate::base::text;
use crate::random::Dice;
use smallvec::{SmallVec, smallvec};

impl Program {
    #[inline(always)]
    fn interpreter<'d>(&self, inputs: &Inputs) -> Interpreter<'_, 'd> {
        Interpreter::new(&self.expressions, *inputs)
    }

    /// Whether rule `k` is for this event, and its guard is true.
    pub fn is_enabled(&self, k: usize, inputs: &Inputs) -> RuleResult<bool> {
        self.guard(k, &mut self.interpreter(inputs))
    }

    #[inline(always)]
    fn guard(&self, k: usize, interpreter: &mut Interpreter) -> RuleResult<bool> {
        let rule = &self.rules[k];
        if u64::from(rule.on_message) != interpreter.inputs.messages {
            return Ok(false);
        }
        Ok(interpreter.evaluate(rule.guard).map_err(|error| self.error_of_rule(k, error, &interpreter.inputs))? == 1)
    }

    /// The first command that is enabled.
    #[inline(always)]
    fn first_rule(&self, interpreter: &mut Interpreter) -> RuleResult<Option<usize>> {
        for k in 0..self.rules.len() {
            if self.guard(k, interpreter)? {
                return Ok(Some(k));
            }
        }
        Ok(None)
    }

    /// The commands that may run: the first that is enabled, and those of its alternatives that are.
    pub fn moves(&self, inputs: &Inputs) -> RuleResult<SmallVec<[usize; 8]>> {
        let mut interpreter = self.interpreter(inputs);
        let Some(first) = self.first_rule(&mut interpreter)? else { return Ok(SmallVec::new()) };
        let mut moves = smallvec![first];
        for k in (first + 1..self.rules.len()).take_while(|&k| self.rules[k].is_alternative) {
            moves.extend(self.guard(k, &mut interpreter)?.then_some(k));
        }
        Ok(moves)
    }

    /// The effect of the processor's move. Of several, the first draw picks one. If no rule is enabled, it changes nothing.
    #[inline(always)]
    pub fn act(&self, inputs: &Inputs, dice: &mut dyn Dice) -> RuleResult<Effect> {
        let mut interpreter = self.interpreter(inputs);
        let picked = if self.has_choices { self.drawn_move(inputs, dice)? } else { self.first_rule(&mut interpreter)? };
        let Some(k) = picked else { return Ok(Effect::writing(inputs.states())) };
        self.run_rule(k, &mut interpreter, inputs, dice)
    }

    #[inline(never)]
    fn drawn_move(&self, inputs: &Inputs, dice: &mut dyn Dice) -> RuleResult<Option<usize>> {
        let moves = self.moves(inputs)?;
        Ok(moves.get(if moves.len() > 1 { dice.below(moves.len() as u32) as usize } else { 0 }).copied())
    }

    /// The effect of rule `k`, whatever its guard.
    pub fn effect(&self, k: usize, inputs: &Inputs, dice: &mut dyn Dice) -> RuleResult<Effect> {
        self.run_rule(k, &mut self.interpreter(inputs), inputs, dice)
    }

    #[inline(always)]
    fn run_rule<'a, 'd>(
        &self,
        k: usize,
        interpreter: &mut Interpreter<'a, 'd>,
        inputs: &Inputs,
        dice: &'a mut (dyn Dice + 'd),
    ) -> RuleResult<Effect> {
        interpreter.dice = Some(dice);
        interpreter
            .run(&self.rules[k].body, &self.layout, self.rules[k].tags)
            .map_err(|error| self.error_of_rule(k, error, inputs))
    }

    /// Tells the interpreter whether its processor is enabled, which in message passing none is.
    #[inline(always)]
    fn examine(&self, interpreter: &mut Interpreter) -> RuleResult<()> {
        interpreter.enabled = !self.passes_messages && self.first_rule(interpreter)?.is_some();
        Ok(())
    }

    #[inline(always)]
    pub fn flags(&self, inputs: &Inputs) -> RuleResult<Flags> {
        let mut interpreter = self.interpreter(inputs);
        self.examine(&mut interpreter)?;
        let mut flags = Flags::from(interpreter.enabled) * ENABLED;
        for (what, &predicate) in self.counted.iter().enumerate() {
            let value = interpreter.evaluate(predicate).map_err(|error| self.error_at("a count", error, inputs))?;
            flags |= Flags::from(value == 1) << what;
        }
        Ok(flags)
    }

    /// The counts that a message is in, apart from that of all messages.
    pub fn message_flags(&self, message: u64) -> RuleResult<Flags> {
        let (mut interpreter, mut flags) = (self.interpreter(&Inputs::new([0; 3], Some(message), 0)), 0);
        for &(what, predicate) in &self.counted_messages {
            let circumstances =
                || format!("the message is {}", Variable::words(self.layout.declared_fields(), message));
            let value =
                interpreter.evaluate(predicate).map_err(|error| self.error("a count", error, &circumstances()))?;
            flags |= Flags::from(value == 1) << what;
        }
        Ok(flags)
    }

    /// What the processor adds to sum number `which`.
    pub fn summand(&self, which: usize, inputs: &Inputs) -> RuleResult<i64> {
        let ((summand, span), largest) = (self.summed[which], self.largest_summand());
        let mut interpreter = self.interpreter(inputs);
        self.examine(&mut interpreter)?;
        let bounded = interpreter.evaluate(summand).and_then(|value| {
            let help = || format!("a processor may add at most {}; scale it down", text::grouped(largest));
            (value.unsigned_abs() <= largest)
                .then_some(value)
                .ok_or_else(|| span.error(format!("adds {value}"), help()))
        });
        bounded.map_err(|error| self.error_at("a sum", error, inputs))
    }

    pub fn condition(&self, condition: Condition, totals: &Totals) -> RuleResult<i64> {
        let expr = match condition {
            Condition::Legitimate => self.legitimate,
            Condition::Milestone(k) => self.milestones[k],
            Condition::Final(k) => self.finals[k],
            Condition::Property(k) => self.properties[k],
        };
        let mut interpreter = self.interpreter(&Inputs::default());
        interpreter.totals = Some(totals);
        interpreter.evaluate(expr).map_err(|error| self.error("a condition", error, &format!("n = {}", self.n)))
    }

    /// Draws the constants of processor `i`, which has this entry of the permutation.
    pub fn position(&self, i: usize, shuffled: usize, dice: &mut dyn Dice) -> RuleResult<Position> {
        let mut interpreter = self.interpreter(&Inputs::new([0; 3], None, i));
        (interpreter.shuffled, interpreter.dice) = (shuffled, Some(dice));
        let effect = interpreter.run(&self.constants, &self.layout, 0);
        let effect = effect.map_err(|error| self.error("a `const`", error, &format!("i = {i} and n = {}", self.n)))?;
        Ok(Position { i, shuffled, constants: effect.state() })
    }

    /// Draws the variables in the order of their declaration, and then the timer. It skips the constants, and those whose
    /// place in `skipped` is true.
    #[inline(always)]
    pub fn random_cell(&self, skipped: &[bool], dice: &mut dyn Dice) -> Cell {
        let Layout { variables, timer, .. } = &self.layout;
        let is_drawn = |k: usize| skipped.get(k) != Some(&true);
        let drawn = variables.iter().enumerate().filter(|&(k, variable)| is_drawn(k) && !variable.is_constant);
        let state = drawn.map(|(_, variable)| variable.digit.drawn(dice)).sum();
        let timer = timer.as_ref().filter(|_| is_drawn(variables.len()));
        Cell { timer: timer.map_or(0, |timer| 1 + dice.below(timer.digit.high() as u32)), ..Cell::of_state(state) }
    }

    /// A processor of a named start, with the message that it has sent.
    #[inline(always)]
    pub fn start(
        &self,
        start: &StartCode,
        Position { i, shuffled, constants }: Position,
        dice: &mut dyn Dice,
    ) -> RuleResult<Cell> {
        // A trial makes even the draws that are overwritten, since its seed must keep its meaning. The solver need not.
        let skipped = if dice.tries_every_answer() { &start.overwrites[..] } else { &[] };
        let drawn = if start.is_fixed { Cell::default() } else { self.random_cell(skipped, dice) };
        let mut interpreter = self.interpreter(&Inputs::new([drawn.state + constants; 3], None, i));
        interpreter.shuffled = shuffled;
        interpreter.dice = Some(dice);
        let effect = interpreter.run(&start.body, &self.layout, 0).map_err(|error| {
            self.error(&format!("the start {}", start.name), error, &format!("i = {i} and n = {}", self.n))
        })?;
        let [message, leftward] = effect.messages();
        Ok(Cell { state: effect.state(), timer: effect.timer.unwrap_or(drawn.timer), message, leftward })
    }

    /// The inputs as a message gives them, such as `left.x = 0, x = 1 and n = 5`.
    pub fn describe(&self, &Inputs { numbers: [left, own, right, message], messages, place }: &Inputs) -> String {
        let (variables, fields) = (&self.layout.variables[..], self.layout.declared_fields());
        let groups = [
            (variables, Side::Left, (!self.passes_messages).then_some(left)),
            (fields, Side::Message, (messages > 0).then_some(message)),
            (variables, Side::Own, Some(own)),
            (variables, Side::Right, self.reads_right.then_some(right)),
        ];
        let mut parts = Vec::new();
        for (variables, side, number) in groups {
            let Some(number) = number else { continue };
            parts.extend(
                variables
                    .iter()
                    .map(|variable| format!("{}{} = {}", side.prefix(), variable.name, variable.word(number))),
            );
        }
        parts.extend(
            (messages > 0 && message >= self.layout.first_leftward()).then(|| "the message is from the right".into()),
        );
        parts.extend(self.reads_place.then(|| format!("i = {place}")));
        format!("{}{}n = {}", text::listed(&parts), if parts.is_empty() { "" } else { " and " }, self.n)
    }

    #[cold]
    fn error_of_rule(&self, k: usize, error: Diagnostic, inputs: &Inputs) -> RuleError {
        self.error_at(&self.rule_name(k), error, inputs)
    }

    #[cold]
    fn error_at(&self, culprit: &str, error: Diagnostic, inputs: &Inputs) -> RuleError {
        self.error(culprit, error, &self.describe(inputs))
    }

    #[cold]
    fn error(&self, culprit: &str, mut error: Diagnostic, circumstances: &str) -> RuleError {
        error.what = format!("{culprit} {}, where {circumstances}", error.what);
        RuleError::in_input(self.source.render(&error))
    }
}
