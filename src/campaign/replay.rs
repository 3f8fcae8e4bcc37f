//! One trial, step by step.

use crate::engine::{Measure, Outcome, Setup, Simulate, Walk};
use crate::error::{Result, require};
use crate::protocol::{Counts, configuration};
use crate::text;

/// The most that a replay may cost, in moves of processors; about a minute.
const MOST_WORK: u64 = 4_000_000_000;

/// A trial under way, whatever its protocol.
pub trait Replay {
    /// Goes on to step `t`, or as far as the ring can.
    fn advance(&mut self, t: u64);
    fn time(&self) -> u64;
    fn counts(&self) -> Counts;
    /// Bit `k` says whether processor `i` holds the `k`th thing that is counted.
    fn holdings(&self, i: usize) -> u8;
    /// The processors as words of a start file.
    fn words(&self) -> Vec<String>;
}

/// A trial at its first configuration, and what is known of its end.
pub struct Trace<'a> {
    pub replay: Box<dyn Replay + 'a>,
    /// The names of the counted things.
    pub counts: &'static [&'static str],
    /// Whether a processor's word leaves it to the reader to work out what it holds.
    pub hides_holdings: bool,
    /// As a run gives it.
    pub outcome: Outcome,
    /// The step of the first legitimate configuration, unless the trial is censored.
    pub stabilized: Option<u64>,
    /// The last step to show.
    pub end: u64,
}

struct Replayer<'a, M: Simulate, W>(&'a M, W);

impl<M: Simulate, W: Walk<Cell = M::Cell>> Replay for Replayer<'_, M, W> {
    fn advance(&mut self, t: u64) {
        while self.1.time() < t && self.1.step() {}
    }

    fn time(&self) -> u64 {
        self.1.time()
    }

    fn counts(&self) -> Counts {
        self.1.counts()
    }

    fn holdings(&self, i: usize) -> u8 {
        self.1.holdings(i)
    }

    fn words(&self) -> Vec<String> {
        self.1.ring().iter().map(|&cell| self.0.show(cell)).collect()
    }
}

fn outcome<M: Simulate>(setup: &Setup<M>, trial: u64) -> Outcome {
    let mut found = Outcome::default();
    M::runner(setup, M::engines(setup)[0], fearless_simd::Level::new())
        .run(trial..trial + 1, &mut |_, outcome| found = outcome);
    found
}

/// How many steps of a trial to show.
#[derive(Clone, Copy)]
pub enum Extent {
    Steps(u64),
    /// All of them and a little more; of a censored trial, those up to the limit.
    Whole,
    /// The same, but only the first 10n of a censored trial: the default limit is far beyond all that happens.
    Eventful,
}

/// `seconds` is a guess at the trial's own cost.
pub fn trace<M: Simulate>(setup: &Setup<M>, trial: u64, extent: Extent, seconds: f64) -> Result<Trace<'_>> {
    let (n, most) = (setup.model.n() as u64, text::grouped(MOST_WORK));
    require!(trial < super::plan::MOST_TRIALS, "trials are numbered below 1e15");
    require!(
        n <= configuration::LARGEST as u64 && seconds <= 60.0,
        "a trial at n = {n} is too large to trace: the limits are n = 2^20 and {most} moves; lower n, or see `run --profile`"
    );
    let stabilization = outcome(&Setup { measure: Measure::Stabilization, ..setup.clone() }, trial);
    let [whole, second, ..] = stabilization.values;
    // In the state model the second metric counts the moves; in the other, everyone moves in every step.
    let moves_a_step =
        if M::SHARED_STATE && !stabilization.censored { second.div_ceil(whole.max(1)).max(1) } else { n };
    let mut walk = M::walk(setup);
    let end = match (extent, stabilization.censored) {
        (Extent::Steps(steps), _) => steps,
        (_, false) => whole + (whole / 10).max(n.min(4 + whole)),
        (Extent::Whole, true) => whole,
        (Extent::Eventful, true) => whole.min(10 * n),
    };
    let work = end.saturating_mul(if setup.scheduler.serial() { 1 } else { moves_a_step });
    require!(
        work <= MOST_WORK,
        "showing {} steps takes about {} moves, and the most is {most}; show fewer with --steps, or see `run --profile`",
        text::grouped(end),
        text::grouped(work)
    );
    walk.begin(trial);
    Ok(Trace {
        replay: Box::new(Replayer(&*setup.model, walk)),
        counts: M::ABOUT.counts,
        hides_holdings: M::SHARED_STATE,
        outcome: if setup.measure == Measure::Stabilization { stabilization } else { outcome(setup, trial) },
        stabilized: (!stabilization.censored).then_some(whole),
        end,
    })
}
