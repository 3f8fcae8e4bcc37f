//! A program of the state model as operations on columns. It follows `interpreter.rs`, with every branch taken at once.

use super::columns::{Builder, ColumnDraw, ColumnOp, ColumnProgram, Register, Value};
use super::expression::{ANY_VALUE, Bounds, Expr, Op, Operator, Side, hull};
use super::program::{Instruction, Program};
use super::totals::{Total, TotalBounds};

/// The columns of a larger program leave the cache, and most of its branches are taken in vain.
const MOST_OPERATIONS: usize = 20_000;

/// What a program over columns gives for each of their elements.
pub struct ColumnStep {
    pub program: ColumnProgram,
    /// Not 0 where a rule error may be met.
    pub failed: Register,
    pub enabled: Register,
    /// What a move leaves in each variable.
    pub next: Vec<Register>,
    /// For each count of moves, whether the move adds to it.
    pub tags: Vec<Register>,
    /// The totals that the conditions read, each with what is added to it, unless that is just the number of enabled processors.
    pub totals: Vec<(TotalBounds, Option<Register>)>,
}

/// The inputs of each variable on a whole ring: the left neighbour's, one's own and the right neighbour's.
pub const RING_INPUTS: usize = 3;

/// The step of every processor at once, or if it does not `move`, only what each holds. An element is a processor, and its number
/// is the input after the variables. There is none if it would be large, or may overflow.
pub fn to_columns(program: &Program, move_counts: usize, moves: bool) -> Option<ColumnStep> {
    let mut translator = Translator::new(program);
    let (states, place) = translator.inputs(RING_INPUTS);
    translator.place = place;
    translator.look_at(&states, 0);
    let (enabled, summands) = translator.examine()?;
    let (next, tags) = if moves { translator.act(move_counts, false)? } else { Default::default() };
    let next = next.into_iter().nth(Side::Own as usize).unwrap_or_default();
    let totals = summands.into_iter().map(|summand| (summand.register != enabled.register).then_some(summand));
    translator.finish(RING_INPUTS, enabled, &next, &tags, totals.collect())
}

/// The processors around a mover, by how far they lie to its left and to its right.
#[derive(Clone, Copy)]
pub struct Window {
    /// Those that its move can write.
    pub written: usize,
    /// Those whose guards and totals can change by that, on the left and on the right.
    pub affected: [usize; 2],
    /// Those that the affected ones read.
    pub read: usize,
}

impl Window {
    pub fn new(reads_right: bool, writes_neighbours: bool) -> Self {
        match (reads_right, writes_neighbours) {
            (_, true) => Self { written: 1, affected: [2, 2], read: 3 },
            (true, _) => Self { written: 0, affected: [1, 1], read: 2 },
            _ => Self { written: 0, affected: [0, 1], read: 1 },
        }
    }

    pub fn len(self) -> usize {
        2 * self.read + 1
    }
}

/// One move and all that it changes. An element is a trial: each variable has an input for each processor of the `window`, and then
/// comes the mover's number. `next` has the variables of each written processor, `enabled` a bit for each affected one, and the
/// totals their changes.
pub fn window_to_columns(program: &Program, move_counts: usize, window: Window) -> Option<ColumnStep> {
    let (mut translator, mover) = (Translator::new(program), window.read);
    let (mut before, place) = translator.inputs(window.len());
    // A right neighbour that nobody reads.
    before.push(before[mover].clone());
    translator.place = place;
    translator.look_at(&before[mover - 1..], 0);
    let (moved, tags) = translator.act(move_counts, true)?;
    let mut after = before.clone();
    after[mover - 1..][..3].clone_from_slice(&moved);

    let zero = translator.builder.constant(0);
    let (mut enabled, mut changes) = (zero, vec![(zero, false); translator.watched.len()]);
    for k in (mover - window.affected[0]..=mover + window.affected[1]).rev() {
        let offset = k as i64 - mover as i64;
        // Any error before the move has been met already.
        let failed = translator.failed;
        translator.look_at(&before[k - 1..], offset);
        let (was_enabled, old) = translator.examine()?;
        translator.failed = failed;
        translator.look_at(&after[k - 1..], offset);
        let (is_enabled, new) = translator.examine()?;

        let builder = &mut translator.builder;
        enabled = builder.binary(Operator::Plus, enabled, enabled);
        enabled = builder.binary(Operator::Plus, enabled, is_enabled);
        for ((change, is_needed), (old, new)) in changes.iter_mut().zip(old.into_iter().zip(new)) {
            let own = builder.binary(Operator::Minus, new, old);
            *change = builder.binary(Operator::Plus, *change, own);
            // After a move that writes a constant, two different predicates may come to the same.
            *is_needed |= old.register != was_enabled.register;
        }
    }
    let next = after[mover - window.written..=mover + window.written].concat();
    let totals = changes.into_iter().map(|(change, is_needed)| is_needed.then_some(change));
    translator.finish(window.len(), enabled, &next, &tags, totals.collect())
}

/// The value of each of a processor's variables.
type State = Vec<Value>;

struct Translator<'a> {
    program: &'a Program,
    watched: Vec<TotalBounds>,
    builder: Builder,
    /// Those of the left neighbour, the processor and the right neighbour, after the statements so far.
    states: Vec<State>,
    /// The processor at hand is `offset` places to the right of this one.
    place: Value,
    offset: i64,
    /// True of the elements that run the code at hand.
    path: Value,
    enabled: Value,
    failed: Value,
    locals: Vec<Value>,
    /// The expressions that it has gone through.
    visits: usize,
}

impl<'a> Translator<'a> {
    fn new(program: &'a Program) -> Self {
        let mut builder = Builder::default();
        let [no, yes] = [0, 1].map(|truth| builder.constant(truth));
        let (watched, states, locals) = (program.total_bounds(), Vec::new(), Vec::new());
        Self {
            program,
            watched,
            builder,
            states,
            place: no,
            offset: 0,
            path: yes,
            enabled: no,
            failed: no,
            locals,
            visits: 0,
        }
    }

    /// The states of some processors, and a processor's number. One variable's inputs lie side by side.
    fn inputs(&mut self, processors: usize) -> (Vec<State>, Value) {
        let variables = &self.program.layout.variables;
        let mut input = |register, range| self.builder.add(ColumnOp::Input(register), range);
        let state = |k| {
            let digits = variables.iter().map(|variable| variable.digit).enumerate();
            digits.map(|(v, digit)| input(v * processors + k, [digit.low, digit.high()])).collect()
        };
        ((0..processors).map(state).collect(), input(variables.len() * processors, [0, self.program.n as i64 - 1]))
    }

    /// Turns to the processor whose left neighbour has the first of the `states`.
    fn look_at(&mut self, states: &[State], offset: i64) {
        self.states = states[..3].to_vec();
        self.offset = offset;
    }

    fn finish(
        self,
        processors: usize,
        enabled: Value,
        next: &[Value],
        tags: &[Value],
        totals: Vec<Option<Value>>,
    ) -> Option<ColumnStep> {
        let [mut next, mut tags] = [next, tags].map(|values| Vec::from_iter(values.iter().map(|value| value.register)));
        let mut totals = Vec::from_iter(totals.into_iter().map(|total| Some(total?.register)));
        let (mut failed, mut enabled, variables) =
            (self.failed.register, enabled.register, &self.program.layout.variables);
        let lists = next.iter_mut().chain(&mut tags).chain(totals.iter_mut().flatten());
        let mut outputs = Vec::from_iter(lists.chain([&mut failed, &mut enabled]));
        let mut program = self.builder.finish(variables.len() * processors + 1, &mut outputs);
        program.bounds =
            variables.iter().map(|variable| [variable.digit.low, variable.digit.high()]).fold(program.bounds, hull);
        let totals = self.watched.into_iter().zip(totals).collect();
        (!self.builder.may_overflow).then_some(ColumnStep { program, failed, enabled, next, tags, totals })
    }

    /// Whether the processor is enabled, and what it adds to each total that the conditions read.
    fn examine(&mut self) -> Option<(Value, Vec<Value>)> {
        let program = self.program;
        self.enabled = self.builder.constant(0);
        for rule in &program.rules {
            self.enabled = self.either(self.enabled, |translator| translator.value(rule.guard))?;
        }
        // Even a total that no condition reads can meet an error.
        let counts = program.counted.iter().map(|&predicate| {
            let value = self.value(predicate)?;
            Some(self.builder.with_constant(Operator::Equal, value, 1))
        });
        let (counts, largest) = (counts.collect::<Option<Vec<_>>>()?, program.largest_summand() as i64);
        let sums = program.summed.iter().map(|&(summand, _)| self.bounded(summand, [-largest, largest]));
        let sums = sums.collect::<Option<Vec<_>>>()?;
        let summand = |watched: &TotalBounds| match watched.total {
            Total::Count(what) => counts[what],
            Total::Sum(which) => sums[which],
        };
        Some((self.enabled, self.watched.iter().map(summand).collect()))
    }

    /// The states after the processor's move, and its tags.
    fn act(&mut self, move_counts: usize, is_enabled: bool) -> Option<(Vec<State>, Vec<Value>)> {
        let (all, before, rules) = (self.path, self.states.clone(), &self.program.rules);
        let (mut moves, mut tags) = (Vec::new(), vec![self.builder.constant(0); move_counts]);
        for (rule, [guard, runs]) in rules.iter().zip(self.choose_a_command(is_enabled)?) {
            for (_, tag) in tags.iter_mut().enumerate().filter(|(k, _)| rule.tags >> k & 1 == 1) {
                *tag = self.builder.binary(Operator::Or, *tag, runs);
            }
            self.path = runs;
            self.run(&rule.body)?;
            moves.push((guard, std::mem::replace(&mut self.states, before.clone())));
        }
        self.path = all;
        Some((moves.iter().rfold(before, |later, (guard, own)| self.merged(*guard, own, &later)), tags))
    }

    /// For each command, a test that says whether it runs if no earlier one does; and whether it runs.
    fn choose_a_command(&mut self, is_enabled: bool) -> Option<Vec<[Value; 2]>> {
        let (program, all) = (self.program, self.path);
        let (mut selections, mut any) = (Vec::new(), self.builder.constant(0));
        for (k, rule) in program.rules.iter().enumerate() {
            if !rule.is_alternative {
                self.path = self.builder.not(any);
            }
            let is_the_rest = is_enabled && k + 1 == program.rules.len() && !rule.is_alternative;
            let guard = if is_the_rest { all } else { self.value(rule.guard)? };
            selections.push([guard, self.builder.binary(Operator::And, self.path, guard)]);
            any = self.builder.binary(Operator::Or, any, guard);
        }
        self.path = all;
        if !program.has_choices {
            return Some(selections);
        }
        // How many moves there are before each command, and then in all.
        let mut before = vec![self.builder.constant(0)];
        for (k, &[_, is_a_move]) in selections.iter().enumerate() {
            before.push(self.builder.binary(Operator::Plus, before[k], is_a_move));
        }
        let drawn = self.below(before[selections.len()]);
        let drawn_only = |(&[_, is_a_move], before): (&[Value; 2], Value)| {
            let is_drawn = self.builder.binary(Operator::Equal, drawn, before);
            [self.builder.binary(Operator::And, is_a_move, is_drawn); 2]
        };
        Some(selections.iter().zip(before).map(drawn_only).collect())
    }

    fn run(&mut self, instructions: &[Instruction]) -> Option<()> {
        for instruction in instructions {
            match *instruction {
                Instruction::Assign { side, variable, value, .. } => {
                    let digit = self.program.layout.variables[variable].digit;
                    self.states[side as usize][variable] = self.bounded(value, [digit.low, digit.high()])?;
                }
                Instruction::Let(slot, value) => {
                    let value = self.value(value)?;
                    self.locals.truncate(slot);
                    self.locals.push(value);
                }
                Instruction::If(test, ref yes, ref no) => {
                    let (test, before) = (self.value(test)?, self.states.clone());
                    self.only_if(test, |translator| translator.run(yes))?;
                    let after_yes = std::mem::replace(&mut self.states, before);
                    self.unless(test, |translator| translator.run(no))?;
                    let after_no = std::mem::take(&mut self.states);
                    self.states = self.merged(test, &after_yes, &after_no);
                }
                Instruction::SetTimer(..) | Instruction::Send(..) => unreachable!("the state model has no messages"),
            }
        }
        Some(())
    }

    fn merged(&mut self, test: Value, yes: &[State], no: &[State]) -> Vec<State> {
        let state = |(yes, no): (&State, &State)| {
            yes.iter().zip(no).map(|(&yes, &no)| self.builder.select(test, yes, no)).collect()
        };
        yes.iter().zip(no).map(state).collect()
    }

    /// Does `work`, which draws and fails only where `test` is true.
    fn only_if<T>(&mut self, test: Value, work: impl FnOnce(&mut Self) -> T) -> T {
        let path = self.path;
        self.path = self.builder.binary(Operator::And, path, test);
        let result = work(self);
        self.path = path;
        result
    }

    fn unless<T>(&mut self, test: Value, work: impl FnOnce(&mut Self) -> T) -> T {
        let opposite = self.builder.not(test);
        self.only_if(opposite, work)
    }

    /// `first or second`, where the second is looked at only if the first is false.
    fn either(&mut self, first: Value, second: impl FnOnce(&mut Self) -> Option<Value>) -> Option<Value> {
        let second = self.unless(first, second)?;
        Some(self.builder.binary(Operator::Or, first, second))
    }

    fn fail_if(&mut self, test: Value) {
        let met = self.builder.binary(Operator::And, self.path, test);
        self.failed = self.builder.binary(Operator::Or, self.failed, met);
    }

    /// The value, for which it is an error to lie outside these bounds.
    fn checked(&mut self, value: Value, [least, most]: Bounds) -> Value {
        for (operator, bound) in [(Operator::Less, least), (Operator::Greater, most)] {
            let is_outside = self.builder.with_constant(operator, value, bound);
            self.fail_if(is_outside);
        }
        self.builder.within(value, [least, most])
    }

    fn bounded(&mut self, expr: Expr, bounds: Bounds) -> Option<Value> {
        self.value(expr).map(|value| self.checked(value, bounds))
    }

    /// A uniform number below `count`. One value, or none, takes no coin.
    fn below(&mut self, count: Value) -> Value {
        let is_open = self.builder.with_constant(Operator::Greater, count, 1);
        let draws = self.builder.binary(Operator::And, self.path, is_open);
        self.builder.draw(ColumnDraw::Below, [draws, count], count.range[1].max(1) - 1)
    }

    fn values<const N: usize>(&mut self, exprs: [Expr; N]) -> Option<[Value; N]> {
        let mut values = [self.path; N];
        for (value, expr) in values.iter_mut().zip(exprs) {
            *value = self.value(expr)?;
        }
        Some(values)
    }

    fn value(&mut self, expr: Expr) -> Option<Value> {
        self.visits += 1;
        if self.builder.len() > MOST_OPERATIONS || self.visits > 10 * MOST_OPERATIONS {
            return None;
        }
        let (expressions, n) = (&self.program.expressions, self.program.n as i64);
        Some(match expressions[expr] {
            Op::Constant(value) => self.builder.constant(value),
            Op::Read(side, digit) => {
                self.states[side as usize][self.program.layout.variables.iter().position(|own| own.digit == digit)?]
            }
            Op::Place => {
                let unwrapped = self.builder.with_constant(Operator::Plus, self.place, self.offset);
                self.builder.with_constant(Operator::Mod, unwrapped, n)
            }
            // For `i == 0`, the constant is shifted, which takes no operation.
            Op::Binary(operator @ (Operator::Equal | Operator::Unequal), [a, b])
                if let (Op::Place, Op::Constant(i)) = (&expressions[a], &expressions[b])
                    && (0..n).contains(i) =>
            {
                self.builder.with_constant(operator, self.place, (i - self.offset).rem_euclid(n))
            }
            Op::Enabled => self.enabled,
            Op::Local(slot, _) => self.locals[slot],
            Op::Shuffled | Op::Count(_) | Op::Sum(_) | Op::Fact(_) | Op::Probe(..) => unreachable!("no rule has these"),
            Op::Fail(_) => {
                self.fail_if(self.path);
                self.builder.constant(0)
            }
            Op::Uniform(low, values) => {
                let count = self.builder.constant(values.into());
                let drawn = self.below(count);
                self.builder.with_constant(Operator::Plus, drawn, low)
            }
            Op::Random(ends) => {
                let [low, high] = self.values(ends)?;
                let last = self.builder.binary(Operator::Minus, high, low);
                let last = self.checked(last, [0, (u32::MAX - 1).into()]);
                let count = self.builder.with_constant(Operator::Plus, last, 1);
                let drawn = self.below(count);
                let sum = self.builder.binary(Operator::Plus, drawn, low);
                self.builder.within(sum, hull(low.range, high.range))
            }
            Op::Chance(p) => self.builder.draw(ColumnDraw::Chance(p), [self.path; 2], 1),
            Op::ChanceOf(p) => {
                let p = self.value(p)?;
                let drawn = self.builder.draw(ColumnDraw::ChanceOf, [self.path, p], 2);
                self.checked(drawn, [0, 1])
            }
            Op::ToFloat(whole) => {
                let whole = self.value(whole)?;
                self.builder.add(ColumnOp::ToFloat(whole.register), ANY_VALUE)
            }
            Op::Float(operator, operands) => {
                let operands = self.values(operands)?.map(|operand| operand.register);
                self.builder.add(ColumnOp::Float(operator, operands), ANY_VALUE)
            }
            Op::Abs(operand) => {
                let (value, zero) = (self.value(operand)?, self.builder.constant(0));
                let negative = self.builder.binary(Operator::Minus, zero, value);
                let greater = self.builder.binary(Operator::Max, value, negative);
                self.builder.within(greater, [0, i64::MAX])
            }
            Op::Binary(Operator::Or, [first, second]) => {
                let first = self.value(first)?;
                self.either(first, |translator| translator.value(second))?
            }
            Op::Binary(Operator::And, [first, second]) => {
                let first = self.value(first)?;
                let second = self.only_if(first, |translator| translator.value(second))?;
                self.builder.binary(Operator::And, first, second)
            }
            Op::Binary(operator @ (Operator::Div | Operator::Mod), operands) => {
                let [dividend, divisor] = self.values(operands)?;
                self.checked(divisor, [1, i64::MAX]);
                let divisor = self.builder.with_constant(Operator::Max, divisor, 1);
                self.builder.binary(operator, dividend, divisor)
            }
            Op::Binary(operator, operands) => {
                let [a, b] = self.values(operands)?;
                self.builder.binary(operator, a, b)
            }
            Op::If([test, yes, no]) => {
                let test = self.value(test)?;
                let yes = self.only_if(test, |translator| translator.value(yes))?;
                let no = self.unless(test, |translator| translator.value(no))?;
                self.builder.select(test, yes, no)
            }
        })
    }
}
