//! A protocol's step as a program over rows, and what that program counts. It comes from the IR, or from what the rules answer in
//! each of a few views.

use crate::ir::circuit::{
    CoinOffset, Gates, Input, Number, Output, Planes, Points, RowOp, RowProgram, Signal, StepCircuit, Synthesizer,
};
use crate::ir::{ENABLED, Total, TotalBounds, Variable};
use crate::protocol::{Protocol, Reach, View};
use crate::random::{Draw, Script};

/// The most views that a circuit is found from, which takes some tens of milliseconds. With a circuit from the IR at
/// hand, only `FEW_VIEWS` are tried, which take one or two.
const MOST_VIEWS: f64 = 32_768.0;
const FEW_VIEWS: f64 = 1500.0;

/// Finding gates for a view takes as long as this many moves, as measured.
const MOVES_PER_VIEW: u64 = 60;

/// What depends on the processor's number alone is stored; this many planes of it take 8 bytes a processor.
const MOST_FIXED_PLANES: usize = 64;

/// The sum over the ring of some number.
#[derive(PartialEq)]
pub struct Counter {
    /// What every processor adds, and the signals that add powers of two.
    pub base: i64,
    digits: Vec<(u32, Signal)>,
}

impl Counter {
    fn of(gates: &mut Gates, number: &Number) -> Self {
        let mut counter = Self { base: number.least as i64, digits: Vec::new() };
        for (shift, digit) in (0..).zip(number.digits_above(gates, number.least, number.most)) {
            match digit {
                Signal::FALSE => {}
                Signal::TRUE => counter.base += 1 << shift,
                _ => counter.digits.push((shift, digit)),
            }
        }
        counter
    }

    pub fn is_constant(&self) -> bool {
        self.digits.is_empty()
    }
}

pub struct Circuit {
    pub planes: Planes,
    pub program: RowProgram,
    pub reads_right: bool,
    /// No two are equal. The other fields are places among them.
    pub counters: Vec<Counter>,
    pub watched: Vec<(TotalBounds, usize)>,
    pub rule_errors: usize,
    /// The moves of a step, and then those that count toward each of the protocol's metrics.
    pub moves: Vec<usize>,
}

fn planes_of(protocol: &Protocol) -> Option<Planes> {
    // A random state has no draws for the constants.
    Planes::of(protocol.rules.states(), &|dice| match protocol.description.has_constants {
        true => Variable::random_number(&protocol.layout.variables, dice),
        false => protocol.rules.random_state(dice).state,
    })
}

impl Circuit {
    /// From the rules' text or from their answers, whichever is the cheaper. There is none if it would be large.
    pub fn of(protocol: &Protocol) -> Option<Self> {
        let planes = planes_of(protocol)?;
        let built = |step| Some(Self::new(planes.clone(), step, protocol.total_bounds()));
        let is_small = |circuit: &Self| circuit.program.fixed_planes() <= MOST_FIXED_PLANES;
        let from_text = protocol.rules.circuit(&planes).and_then(built).filter(is_small);
        let most_views = if from_text.is_some() { FEW_VIEWS } else { MOST_VIEWS };
        let is_affordable = protocol.view_count() <= most_views;
        let from_answers =
            is_affordable.then(|| circuit_from_table(protocol, &planes)).flatten().and_then(built).filter(is_small);
        from_text.into_iter().chain(from_answers).min_by(|a, b| a.cost().total_cmp(&b.cost()))
    }

    /// The time that [`Self::of`] takes, in moves of a simulator.
    pub fn price(protocol: &Protocol) -> u64 {
        let views = protocol.view_count();
        let has_text = || planes_of(protocol).and_then(|planes| protocol.rules.circuit(&planes)).is_some();
        if views > MOST_VIEWS || has_text() { 0 } else { MOVES_PER_VIEW * views as u64 }
    }

    fn new(planes: Planes, mut step: StepCircuit, mut watched: Vec<TotalBounds>) -> Self {
        if watched.is_empty() {
            // Even a constant condition has to be evaluated once.
            watched.push(TotalBounds::anywhere(Total::Count(0)));
        }
        let summands: Vec<Number> = watched.iter().map(|watched| step.summand(watched.total)).collect();
        let mut counters = Vec::new();
        let mut count = |number: Number| {
            let counter = Counter::of(&mut step.gates, &number);
            counters.iter().position(|known| *known == counter).unwrap_or_else(|| {
                counters.push(counter);
                counters.len() - 1
            })
        };
        let watched = watched.into_iter().zip(summands.into_iter().map(&mut count)).collect();
        let rule_errors = count(step.rule_error.into());
        let moves = [step.enabled].into_iter().chain(step.tags).map(|signal| count(signal.into())).collect();

        let mut outputs: Vec<_> = (0..).map(Output::State).zip(step.next).collect();
        for (counter, Counter { digits, .. }) in counters.iter().enumerate() {
            outputs.extend(digits.iter().map(|&(shift, digit)| (Output::Count { counter, shift }, digit)));
        }
        let program = RowProgram::new(&step.gates, &outputs);
        let reads_right = program.operations.iter().any(|operation| matches!(operation, RowOp::Right(..)));
        Self { planes, program, reads_right, counters, watched, rule_errors, moves }
    }

    /// The work of a row, in gates. A coin is two multiplications and more, and a draw takes several.
    pub fn cost(&self) -> f64 {
        let each = |operation: &RowOp| match operation {
            RowOp::Coin(..) => 5.0,
            RowOp::Draw(_) => 30.0,
            _ => 1.0,
        };
        self.program.operations.iter().map(each).sum()
    }
}

/// The most views that are examined in all, which takes some hundredths of a second. Each sequence of answers to the
/// draws examines every view, and costs as much as `LOOKS_OF_A_SEQUENCE` more.
const MOST_LOOKS: usize = 1 << 18;
const LOOKS_OF_A_SEQUENCE: usize = 100;

/// Bounds the recursion over one move's draws.
const MOST_DRAWS: usize = 8;

struct Tabulator<'a> {
    protocol: &'a Protocol,
    planes: &'a Planes,
    views: Vec<View<u64>>,
    synthesizer: Synthesizer,
    looks: usize,
}

/// The circuit of the rules' answers. There is none if it would be large, or if some view meets an error.
pub fn circuit_from_table(protocol: &Protocol, planes: &Planes) -> Option<StepCircuit> {
    let shape = protocol.shape;
    let views: Vec<_> = shape.views(protocol.n(), protocol.rules.states()).map(|(_, p)| p).collect();
    let flags = views.iter().map(|p| protocol.rules.flags(p).ok().map(u64::from)).collect::<Option<Vec<_>>>()?;
    let synthesizer = synthesizer(protocol, planes, &views);
    let mut tabulator = Tabulator { protocol, planes, views, synthesizer, looks: 0 };
    let all: Vec<usize> = (0..flags.len()).collect();

    // What a processor holds is what its rules are likely to ask.
    let mut holds = |bit: usize| {
        let signal = tabulator.signal(&all, &|view| flags[view] >> bit & 1 == 1)?;
        tabulator.synthesizer.remember(signal);
        Some(signal)
    };
    let mut counts = (0..shape.counts).rev().map(&mut holds).collect::<Option<Vec<_>>>()?;
    counts.reverse();
    let enabled = holds(ENABLED.ilog2() as usize)?;
    let sums = (0..shape.sums).map(|which| tabulator.summand(which, &all)).collect::<Option<_>>()?;

    let movers: Vec<usize> = all.into_iter().filter(|&view| flags[view] & u64::from(ENABLED) != 0).collect();
    let moved = tabulator.moves(&movers, &[], enabled, CoinOffset::default())?;
    let mut gates = tabulator.synthesizer.gates;
    let unmoved: Vec<_> = (0..planes.count()).map(|plane| gates.input(Input::Own(plane))).collect();
    let mut next = gates.choose_each(enabled, &moved, &unmoved);
    let tags = next.split_off(planes.count());
    Some(StepCircuit { gates, next, tags, enabled, counts, sums, rule_error: Signal::FALSE })
}

/// Its rows are the views.
fn synthesizer(protocol: &Protocol, planes: &Planes, views: &[View<u64>]) -> Synthesizer {
    let (shape, width, mut gates) = (protocol.shape, planes.count(), Gates::default());
    let sides = &[Input::Own, Input::Left, Input::Right][..if shape.reach == Reach::ReadsLeft { 2 } else { 3 }];
    let mut inputs: Vec<_> = sides.iter().flat_map(|side| (0..width).map(side)).map(|bit| gates.input(bit)).collect();
    let (state_bits, place) = (inputs.len(), gates.place(protocol.n()));
    inputs.extend(if shape.numbered { place } else { vec![!gates.any(place)] });
    let row = |p: &View<u64>| {
        let place = if shape.numbered { p.place as u64 } else { p.distinguished.into() };
        planes.code(p.me) | planes.code(p.left) << width | planes.code(p.right) << (2 * width) | place << state_bits
    };
    let mut synthesizer = Synthesizer::new(gates, &inputs, views.iter().map(row).collect());
    // Rules of a ring compare a variable with the neighbours'.
    (width..state_bits).for_each(|theirs| synthesizer.compare(theirs % width, theirs));
    synthesizer
}

impl Tabulator<'_> {
    /// A signal that is right in these views.
    fn signal(&mut self, views: &[usize], is_true: &dyn Fn(usize) -> bool) -> Option<Signal> {
        let those =
            |wanted| Points::of(self.views.len(), views.iter().copied().filter(|&view| is_true(view) == wanted));
        let (on, off) = (those(true), those(false));
        self.synthesizer.signal(&on, &off)
    }

    fn summand(&mut self, which: usize, all: &[usize]) -> Option<Number> {
        let values =
            self.views.iter().map(|p| self.protocol.rules.summand(which, p).ok()).collect::<Option<Vec<_>>>()?;
        let (least, most) = (*values.iter().min()?, *values.iter().max()?);
        let digit = |k| self.signal(all, &|view| (values[view] - least) >> k & 1 == 1);
        let digits = (0..i64::BITS - (most - least).leading_zeros()).map(digit).collect::<Option<_>>()?;
        Some(Number::new(least.into(), most.into(), digits))
    }

    /// The next state and then the tags, in those `views` whose draws have had these `answers`. `path` is true of just those.
    fn moves(
        &mut self,
        views: &[usize],
        answers: &[u32],
        path: Signal,
        coin_offset: CoinOffset,
    ) -> Option<Vec<Signal>> {
        self.looks += self.views.len() + LOOKS_OF_A_SEQUENCE;
        if self.looks > MOST_LOOKS || answers.len() > MOST_DRAWS {
            return None;
        }
        // For each view, what it draws next, or else the bits of its result.
        let mut results = vec![(None, 0); self.views.len()];
        let mut draws = Vec::new();
        for &view in views {
            let mut script = Script::new(answers);
            let effect = self.protocol.rules.act(&self.views[view], None, &mut script).ok()?;
            results[view] =
                (script.unanswered, self.planes.code(effect.state()) | u64::from(effect.tags) << self.planes.count());
            draws.extend(script.unanswered.filter(|draw| !draws.contains(draw)));
        }
        let drawing = |draw| -> Vec<usize> { views.iter().copied().filter(|&view| results[view].0 == draw).collect() };

        let done = drawing(None);
        let bits = 0..self.planes.count() + self.protocol.shape.move_counts;
        let bit = |k| self.signal(&done, &|view| results[view].1 >> k & 1 == 1);
        let mut outputs = bits.map(bit).collect::<Option<Vec<_>>>()?;
        for draw in draws {
            let test = self.signal(views, &|view| results[view].0 == Some(draw))?;
            let path = self.synthesizer.gates.and(path, test);
            let drawn = self.after(draw, &drawing(Some(draw)), answers, path, coin_offset.clone())?;
            outputs = self.synthesizer.gates.choose_each(test, &drawn, &outputs);
        }
        Some(outputs)
    }

    /// The next state and then the tags, in `views` that all make this `draw` next.
    fn after(
        &mut self,
        draw: Draw,
        views: &[usize],
        answers: &[u32],
        path: Signal,
        mut coin_offset: CoinOffset,
    ) -> Option<Vec<Signal>> {
        let digits = coin_offset.draw(&mut self.synthesizer.gates, path, draw);
        let drawn = Number::new(0, (draw.answers() - 1).into(), digits.clone());
        let mut branches = Vec::new();
        for answer in 0..draw.answers() {
            let gates = &mut self.synthesizer.gates;
            let is_given = drawn.equals(gates, &Number::constant(answer.into()));
            let path = gates.and(path, is_given);
            branches.push(self.moves(views, &[answers, &[answer]].concat(), path, coin_offset.clone())?);
        }
        for digit in digits {
            let join =
                |pair: &[Vec<Signal>]| self.synthesizer.gates.choose_each(digit, &pair[pair.len() - 1], &pair[0]);
            branches = branches.chunks(2).map(join).collect();
        }
        branches.pop()
    }
}
