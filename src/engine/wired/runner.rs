//! Takes trials through the lanes of a machine, and sees when each ends or is better left to the walk.

use super::circuit::Circuit;
use super::host::Host;
use super::machine::Machine;
use super::row::{ROW, Row, vectors};
use crate::bits::ones;
use crate::engine::Progress;
use crate::engine::census::Census;
use crate::engine::cycles::{Stepper, comes_back};
use crate::engine::packed::splat;
use crate::experiment::Outcome;
use crate::protocol::{Dynamic, Model, StateModel};
use fearless_simd::{Level, Simd, dispatch, prelude::*};
use std::ops::Range;

/// Steps between looks at every lane: enough that they cost nothing.
const PATIENCE: u64 = 128;

#[derive(Clone, Default)]
struct Lane {
    trial: u64,
    /// The machine's time when the trial began.
    began: u64,
    /// It has the totals that are watched, and no processors.
    census: Census,
    /// For Brent's search for a cycle: the fingerprint of a configuration, and the steps after which to note another.
    noted: Option<u64>,
    next_note: u64,
}

/// Whatever it says of a lane is of the configuration before the machine's last step.
pub struct Lanes<'a> {
    pub host: &'a mut dyn Host,
    pub model: &'a Dynamic,
    pub circuit: &'a Circuit,
    pub level: Level,
    /// A trial goes to the walk once its moves in a step, times the lanes that are busy, are below this.
    pub sparse: f64,
}

pub struct Run<'a> {
    of: Lanes<'a>,
    machine: Machine,
    lanes: Vec<Lane>,
    /// A bit for each lane that has a trial.
    busy: u64,
    /// For each total that is watched, its value when the conditions were last evaluated.
    decided: Vec<Row>,
    /// For each of the circuit's `moves`, their sum over the trial's steps.
    tallies: Vec<Row>,
    codes: Vec<u64>,
}

impl<'a> Run<'a> {
    pub fn new(of: Lanes<'a>, lanes: usize) -> Self {
        let (circuit, n) = (of.circuit, of.model.n());
        Self {
            of,
            machine: Machine::new(circuit, n, lanes),
            lanes: vec![Lane::default(); lanes],
            busy: 0,
            decided: vec![Row::ZERO; circuit.watched.len()],
            tallies: vec![Row::ZERO; circuit.moves.len()],
            codes: vec![0; n.next_multiple_of(64)],
        }
    }

    pub fn run(mut self, mut trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome)) {
        let (limit, all) = (self.of.host.limit(), u64::MAX >> (ROW - self.lanes.len()));
        let mut next_look = PATIENCE;
        // No trial passes its limit before this time.
        let mut until = next_look.min(limit + 1);
        loop {
            while let Some(lane) = ones(all & !self.busy).next()
                && let Some(trial) = trials.next()
            {
                if self.load(lane, trial).is_none() {
                    sink(trial, self.of.host.replay(trial));
                }
            }
            if self.busy == 0 {
                return;
            }
            let alarms = dispatch!(self.of.level, simd => self.advance(simd, until));
            let time = self.machine.time;
            for lane in ones(if time == until { self.busy } else { alarms }) {
                let mut outcome = (alarms >> lane & 1 == 1).then(|| self.judge(lane)).flatten();
                if outcome.is_none() && self.steps(lane) == limit {
                    outcome = Some(self.at_the_limit(lane));
                } else if outcome.is_none() && time == next_look {
                    outcome = self.look(lane);
                }
                if let Some(outcome) = outcome {
                    self.busy ^= 1 << lane;
                    sink(self.lanes[lane].trial, outcome);
                }
            }
            if time == until {
                next_look = (time + 1).next_multiple_of(PATIENCE);
                let earliest = ones(self.busy).map(|lane| self.lanes[lane].began).min().unwrap_or(time);
                until = next_look.min(earliest + limit + 1);
            }
        }
    }

    fn load(&mut self, lane: usize, trial: u64) -> Option<()> {
        let coins = self.of.host.start(trial, &self.of.circuit.planes, &mut self.codes)?;
        dispatch!(self.of.level, _ => self.machine.load(lane, &self.codes, coins));
        let fresh = &mut self.lanes[lane];
        fresh.census.restart();
        fresh.trial = trial;
        fresh.began = self.machine.time;
        fresh.noted = None;
        fresh.next_note = 0;
        // No ring has such a total.
        self.decided[0].0[lane] = i64::MIN as u64;
        self.tallies.iter_mut().for_each(|tally| tally.0[lane] = 0);
        self.busy |= 1 << lane;
        Some(())
    }

    /// Steps up to the time `until`, or until some lanes have to be [judged](Self::judge), and gives those.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, until: u64) -> u64 {
        let (circuit, zero) = (self.of.circuit, splat(simd, 0));
        loop {
            self.machine.step(simd, circuit);
            let counts = &self.machine.counts;
            let mut alarms = 0;
            for at in vectors::<S>(self.lanes.len()) {
                let (mut changes, mut within) = (zero, zero.simd_eq(zero));
                for (&(watched, counter), decided) in circuit.watched.iter().zip(&self.decided) {
                    let total = counts[counter].get(simd, at);
                    changes |= total ^ decided.get(simd, at);
                    within &= (total - watched.least as u64).simd_le(watched.most.wrapping_sub(watched.least) as u64);
                }
                for (&counter, tally) in circuit.moves.iter().zip(&mut self.tallies) {
                    tally.set::<S>(at, tally.get(simd, at) + counts[counter].get(simd, at));
                }
                let has_bug = counts[circuit.bugs].get(simd, at).simd_ne(zero);
                let is_stuck = counts[circuit.moves[0]].get(simd, at).simd_eq(zero);
                alarms |= (within & changes.simd_ne(zero) | has_bug | is_stuck).to_bitmask() << at;
            }
            if alarms & self.busy != 0 || self.machine.time == until {
                return alarms & self.busy;
            }
        }
    }

    fn count(&self, counter: usize, lane: usize) -> u64 {
        self.machine.counts[counter].0[lane]
    }

    fn steps(&self, lane: usize) -> u64 {
        self.machine.time - 1 - self.lanes[lane].began
    }

    /// It also brings the census's counts of moves up to date. Every synchronous step is a round.
    fn progress(&mut self, lane: usize) -> Progress {
        let counts = &self.machine.counts;
        let tallies = self.of.circuit.moves.iter().zip(&self.tallies);
        let mut moves = tallies.map(|(&counter, tally)| tally.0[lane] - counts[counter].0[lane]);
        let all = moves.next().expect("all moves are counted first");
        self.lanes[lane].census.move_counts.iter_mut().zip(moves).for_each(|(count, moves)| *count = moves);
        Progress { steps: self.steps(lane), moves: all, rounds: self.steps(lane) }
    }

    fn outcome(&mut self, lane: usize) -> Outcome {
        let progress = self.progress(lane);
        self.lanes[lane].census.outcome(self.of.model.shape(), progress, self.of.host.limit())
    }

    /// Evaluates the conditions, and gives the outcome if the trial has ended.
    fn judge(&mut self, lane: usize) -> Option<Outcome> {
        let (circuit, steps) = (self.of.circuit, self.steps(lane));
        let Lane { trial, ref mut census, .. } = self.lanes[lane];
        for (&(watched, counter), decided) in circuit.watched.iter().zip(&mut self.decided) {
            decided.0[lane] = self.machine.counts[counter].0[lane];
            census.totals.set(watched.total, decided.0[lane] as i64);
        }
        census.decide(self.of.model, steps);
        let (is_legitimate, has_bug) = (census.legitimate, census.bug.is_some());
        if has_bug || self.count(circuit.bugs, lane) > 0 {
            return Some(self.of.host.replay(trial));
        }
        (is_legitimate || self.count(circuit.moves[0], lane) == 0).then(|| self.outcome(lane))
    }

    fn at_the_limit(&mut self, lane: usize) -> Outcome {
        if self.is_on_a_cycle(lane) { self.of.host.replay(self.lanes[lane].trial) } else { self.outcome(lane) }
    }

    /// Finishes the trial on the walk, if that is quicker or the ring goes round a cycle.
    fn look(&mut self, lane: usize) -> Option<Outcome> {
        let trial = self.lanes[lane].trial;
        let moves = self.count(self.of.circuit.moves[0], lane) * u64::from(self.busy.count_ones());
        if (moves as f64) < self.of.sparse {
            let walk = self.resume(lane);
            let outcome = walk.stabilize();
            let may_cycle = outcome.censored && walk.is_of_a_file() && (outcome.stuck || comes_back(walk, u64::MAX));
            return Some(if may_cycle { self.of.host.replay(trial) } else { outcome });
        }
        (self.seems_to_repeat(lane) && self.is_on_a_cycle(lane)).then(|| self.of.host.replay(trial))
    }

    /// It says so at most once each time that the steps double.
    fn seems_to_repeat(&mut self, lane: usize) -> bool {
        let (steps, fingerprint) = (self.steps(lane), self.machine.fingerprint(lane));
        let Lane { noted, next_note, .. } = &mut self.lanes[lane];
        let repeats = noted.take_if(|noted| *noted == fingerprint).is_some();
        if steps >= *next_note {
            *noted = Some(fingerprint);
            *next_note = 2 * steps;
        }
        repeats
    }

    /// A walk of a file stops at the first of its looks that finds a cycle. A look from here is at least as long as those,
    /// so if it finds none, they have not either.
    fn is_on_a_cycle(&mut self, lane: usize) -> bool {
        self.of.model.description().is_of_a_file() && comes_back(self.resume(lane), u64::MAX)
    }

    fn resume(&mut self, lane: usize) -> &mut dyn Stepper {
        let progress = self.progress(lane);
        let Lane { trial, census, .. } = &self.lanes[lane];
        let mut states = self.machine.codes(lane).map(|code| self.of.circuit.planes.state(code));
        self.of.host.resume(*trial, progress, census, &mut states)
    }
}
