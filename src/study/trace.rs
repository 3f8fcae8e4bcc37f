//! One trial, with what is known of its end, ready to be shown step by step.

use super::trial::{Ending, Trial};
use crate::builtin::{Catalog, Trials};
use crate::campaign::{Experiment, Plan};
use crate::engine::{Cycle, first_cycle};
use crate::error::{Result, bad, require};
use crate::experiment::{Identity, Measure, Outcome};
use crate::protocol::{Variable, configuration};
use crate::store::{Cell, Table};
use crate::text;
use fearless_simd::Level;

/// The most that a replay may cost, in moves of processors, and about what that takes.
const MOST_MOVES: u64 = 4_000_000_000;
const MOST_SECONDS: f64 = 60.0;

/// Of a trial that is censored at the default limit, which is far beyond all that happens, so many laps are shown.
const EVENTFUL_LAPS: u64 = 10;

/// A longer trial's counts are thinned to about this many rows.
const COUNT_ROWS: u64 = 100_000;

/// A table of configurations has at most so many processors in all: about a gigabyte.
const MOST_CELLS: u64 = 20_000_000;

/// A cycle is looked for in so many steps, and in so many processors in all: a second or so.
const CYCLE_STEPS: u64 = 1_000_000;
const CYCLE_CELLS: u64 = 100_000_000;

/// A trial at its first configuration, and what is known of its end.
pub struct Trace {
    pub(crate) id: Identity,
    pub(crate) number: u64,
    pub(crate) trial: Trial,
    ending: Ending,
    /// The step of the first legitimate configuration, unless the trial is censored.
    pub(crate) stabilized: Option<u64>,
    /// What a censored trial goes round.
    pub(crate) cycle: Option<Cycle>,
    variables: Vec<Variable>,
    /// The last step to show.
    pub(crate) end: u64,
}

fn outcome(trials: &dyn Trials, number: u64) -> Outcome {
    trials.offers().cheapest().runner(Level::new()).outcome(number)
}

/// The way of a trial to its first legitimate configuration, unless that takes too long to find.
fn stabilization(Experiment { id, trials, .. }: &Experiment, number: u64) -> Result<Outcome> {
    let whole = trials.stabilization(id.limit);
    let offers = whole.offers();
    let too_large = format!(
        "a trial at n = {} is too large to trace: the limits are n = 2^20 and {} moves; lower n, or see `run --profile`",
        id.n,
        text::grouped(MOST_MOVES)
    );
    require!(id.n <= configuration::LARGEST as u64 && offers.cheapest().seconds <= MOST_SECONDS, "{too_large}");
    // A walk's cost is only a guess, so it is stopped where it can no longer be shown.
    let limit = if offers.cheapest().walks { id.limit.min(MOST_MOVES) } else { id.limit };
    let mut outcome = outcome(&*trials.stabilization(limit), number);
    require!(limit == id.limit || !outcome.censored || outcome.stuck, "{too_large}");
    if outcome.censored {
        outcome.values[0] = id.limit;
    }
    Ok(outcome)
}

/// The cycle of a trial that never converges. A return by chance shows nothing, unless an adversary has arranged it.
fn cycle(experiment: &Experiment, trial: &Trial) -> Option<Cycle> {
    let until = CYCLE_STEPS.min(CYCLE_CELLS / experiment.id.n);
    let cycle = first_cycle(&mut *trial.walk.fork(0), until)
        .filter(|cycle| cycle.is_forced || experiment.trials.scheduler().is_worst())?;
    // A trial that was censored too early may go on to a cycle of legitimate configurations.
    let mut walk = trial.walk.fork(0);
    while walk.time() < cycle.to && !walk.settled() && walk.step() {}
    (!walk.settled()).then_some(cycle)
}

impl Plan {
    /// Trial `number` of a plan of one experiment, to be shown for so many `steps`, or else to a little after its end.
    pub fn trace(&self, catalog: &Catalog, number: u64, steps: Option<u64>) -> Result<Trace> {
        let experiment = self.single(catalog, number)?;
        let stabilization = stabilization(&experiment, number)?;
        let Experiment { id, trials, .. } = &experiment;
        let (whole, censored) = (stabilization.values[0], stabilization.censored);
        let is_file = trials.description().is_of_a_file();
        let trial = Trial::of(&experiment, number);
        let cycle = (censored && !trials.description().passes_messages).then(|| cycle(&experiment, &trial)).flatten();
        let mut end = steps.unwrap_or(match (censored, self.max_steps) {
            // Twice round shows that it is one.
            (true, None) if is_file && let Some(Cycle { from, to, .. }) = cycle => to + (to - from),
            // A tenth more, or a lap, shows what a legitimate ring does.
            (false, _) => whole + (whole / 10).max(id.n.min(4 + whole)),
            (true, Some(_)) => whole,
            (true, None) => whole.min(EVENTFUL_LAPS * id.n),
        });
        let moves_a_step = if trials.scheduler().serial() {
            1
        } else if trials.description().passes_messages || censored {
            id.n
        } else {
            stabilization.values[1].div_ceil(whole.max(1)).max(1)
        };
        let moves = end.saturating_mul(moves_a_step);
        require!(
            moves <= MOST_MOVES,
            "showing {} steps takes about {} moves, and the most is {}; show fewer with --steps, or see `run --profile`",
            text::grouped(end),
            text::grouped(moves),
            text::grouped(MOST_MOVES)
        );
        let mut measured =
            if id.measure == Measure::Stabilization { stabilization } else { outcome(&**trials, number) };
        if is_file {
            // What is shown may go beyond the trial's end, and meet a bug there.
            let mut walk = trial.walk.fork(0);
            walk.advance_to(end);
            if let Some(bug) = walk.bug() {
                measured.bug = Some(bug.clone());
                end = walk.time().saturating_sub(1);
            }
        }
        Ok(Trace {
            id: id.clone(),
            number,
            trial,
            ending: Ending::new(&id.metrics, measured),
            stabilized: (!censored).then_some(whole),
            cycle,
            variables: trials.variables().into(),
            end,
        })
    }
}

impl Trace {
    /// What a run gives for this trial.
    pub fn ending(&self) -> &Ending {
        &self.ending
    }

    pub(crate) fn title(&self) -> String {
        format!("{}, seed {}, trial {}", self.id, self.id.seed, self.number)
    }

    /// What there is to say of the cycle that it goes round, if any.
    pub(crate) fn cycle_in_words(&self) -> Option<String> {
        let Cycle { from, to, is_forced } = self.cycle?;
        let so = if is_forced {
            "and nothing is left to chance, so it never converges"
        } else {
            "as the scheduler has arranged"
        };
        Some(format!("a cycle: step {} has the configuration of step {}, {so}", text::grouped(to), text::grouped(from)))
    }

    pub(crate) fn variable(&self, name: &str) -> Result<&Variable> {
        let protocol = &self.trial.protocol.name;
        require!(!self.variables.is_empty(), "{protocol} has no named variables to colour by; only a ring file has");
        self.variables.iter().find(|variable| variable.name == name).ok_or_else(|| {
            let known = text::listed(self.variables.iter().map(|variable| &variable.name));
            bad!("{protocol} has no variable `{name}`; choose from {known}")
        })
    }

    /// The first variable, if what the processors hold would make a picture of one colour.
    pub(crate) fn telling_variable(&self) -> Option<&Variable> {
        let variable = self.variables.first()?;
        let mut walk = self.trial.walk.fork(0);
        let shown = (1 << self.trial.protocol.counts.len()) - 1;
        let first = walk.holdings(0) & shown;
        let is_plain = [0, self.end / 2, self.end].into_iter().all(|step| {
            walk.advance_to(step);
            (0..walk.n()).all(|i| walk.holdings(i) & shown == first)
        });
        is_plain.then_some(variable)
    }

    /// The counts against time; of a long trial, at about 100,000 steps.
    pub fn counts(&self) -> Table {
        let stride = self.end.div_ceil(COUNT_ROWS).max(1) as usize;
        let mut steps: Vec<u64> = (0..self.end).step_by(stride).chain([self.end]).collect();
        steps.extend(self.stabilized.filter(|&step| step < self.end));
        steps.sort_unstable();
        steps.dedup();
        self.table(steps, [], |_| Vec::new())
    }

    /// A row for each step: its counts, and each processor's word with the initials of what it holds.
    pub fn configurations(&self) -> Result<Table> {
        require!(
            (self.end + 1).saturating_mul(self.id.n) <= MOST_CELLS,
            "a table of configurations has at most {} processors in all; trace fewer steps",
            text::grouped(MOST_CELLS)
        );
        let protocol = &self.trial.protocol;
        let cells = |trial: &Trial| {
            let with_initials = |(i, word): (usize, String)| {
                // A word of message passing shows what it holds already.
                let holdings = if protocol.passes_messages { 0 } else { trial.walk.holdings(i) };
                let held = protocol.counts.iter().enumerate().filter(|(what, _)| holdings >> what & 1 == 1);
                let initials: String = held.filter_map(|(_, name)| name.chars().next()).collect();
                Cell::Text(if initials.is_empty() { word } else { format!("{word}:{}", initials.to_uppercase()) })
            };
            let note = self.note(trial);
            trial.walk.words().into_iter().enumerate().map(with_initials).chain([note.into()]).collect()
        };
        let processors = (0..self.id.n).map(|i| i.to_string());
        Ok(self.table(0..=self.end, processors.chain([String::new()]), cells))
    }

    fn note(&self, trial: &Trial) -> Option<&'static str> {
        let t = trial.time();
        let has_left =
            self.stabilized.is_some_and(|step| step < t) && !trial.protocol.passes_messages && !trial.walk.settled();
        match self.cycle {
            Some(cycle) if t == cycle.from => Some("<- a cycle begins"),
            Some(cycle) if t == cycle.to => Some("<- and again"),
            _ if has_left => Some("<- no longer legitimate"),
            _ => (self.stabilized == Some(t)).then_some("<- legitimate"),
        }
    }

    /// A row for each of the `steps` that the ring reaches: the step, the counts, and `more`.
    fn table(
        &self,
        steps: impl IntoIterator<Item = u64>,
        more_columns: impl IntoIterator<Item = String>,
        more: impl Fn(&Trial) -> Vec<Cell>,
    ) -> Table {
        let mut trial = self.trial.fork(0);
        let row = |step: u64| {
            trial.walk.advance_to(step);
            let counts = trial.counts().into_iter().map(|(_, count)| u64::from(count));
            let cells = [step].into_iter().chain(counts).map(Cell::from).chain(more(&trial));
            (trial.time() == step).then(|| cells.collect())
        };
        let columns = ["step".into()].into_iter().chain(self.trial.protocol.counts.clone()).chain(more_columns);
        Table { columns: columns.collect(), rows: steps.into_iter().map_while(row).collect() }
    }
}
