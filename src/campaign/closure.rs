//! Letting a few trials go on after they have stabilized, to see whether they stay legitimate. It tests closure on rings that are
//! too large to check.

use super::experiment::Experiment;
use super::options::Campaign;
use crate::base::error::Result;
use crate::base::limits::{catch_panic, pool, unless_stopped, unwind_if_cancelled};
use crate::engine::Simulator;
use crate::experiment::{Measure, Setup, Subject};
use crate::store::{Flaw, FlawKind, Flaws};
use rayon::prelude::*;

const MOST_TRIALS: u64 = 50;
/// A trial goes on for at most one such part of the moves that all may make.
const PARTS: u64 = 8;
/// A ring in which little happens, as under long delays, goes on for at most this many steps for each move that it may make.
const STEPS_PER_MOVE: u64 = 64;

/// The test after a run gets about this much processor time, and a share of each experiment's moves: the first share if
/// a simulator made them, as it does the test's, and the second if an engine that may be a thousand times faster did.
const SECONDS: f64 = 0.01;
const SHARE_OF_A_SIMULATOR: f64 = 0.01;
const SHARE_OF_A_FASTER_ENGINE: f64 = 2e-5;
/// The test of one experiment makes this many moves at least and at most.
const FEWEST_MOVES: u64 = 2000;
const MOST_MOVES: u64 = 200_000_000;

/// An experiment that a process has run.
pub struct FinishedExperiment<'a> {
    pub experiment: &'a Experiment,
    pub first_trial: u64,
    /// The moves, or the messages, of all the trials that it ran.
    pub moves: f64,
}

impl Campaign {
    /// Tests closure at the sizes that were run. It comes after the trials, whose moves say how many it may make.
    pub(crate) fn test_closure<'a>(&self, ran: impl Iterator<Item = FinishedExperiment<'a>>) -> Result<Flaws> {
        let is_due = |FinishedExperiment { experiment: Experiment { id, is_tested, .. }, .. }: &FinishedExperiment| {
            id.measure == Measure::Stabilization && id.profile.is_empty() && !is_tested
        };
        // A simulator may need more memory than the engine that ran the trials. If it does not fit, the small rings
        // must do.
        let (threads, memory) = self.resources()?;
        let bytes = |ran: &FinishedExperiment| ran.experiment.setup.engines().simulator_maker().0;
        let due: Vec<FinishedExperiment> = ran.filter(is_due).filter(|ran| bytes(ran) <= memory).collect();
        let Some(most_bytes) = due.iter().map(bytes).max() else { return Ok(Flaws::default()) };
        let test = |FinishedExperiment { experiment: Experiment { id, setup, engine, .. }, first_trial, moves }: &FinishedExperiment| {
            let is_a_simulator = setup.engines().of(*engine).is_some_and(|choice| choice.is_a_simulator());
            let share = if is_a_simulator { SHARE_OF_A_SIMULATOR } else { SHARE_OF_A_FASTER_ENGINE };
            let moves = SECONDS / due.len() as f64 / setup.protocol.seconds_per_move() + share * moves;
            let moves = (moves as u64).clamp(FEWEST_MOVES, MOST_MOVES);
            self.limits().check_stop()?;
            unless_stopped(&self.stop, || follow_trials(setup, &id.subject(), id.seed, *first_trial, moves))
        };
        let threads = threads.min(due.len()).min((memory / most_bytes.max(1)) as usize);
        let found: Vec<Option<Flaw>> = pool(threads)?.install(|| due.par_iter().map(test).collect::<Result<_>>())?;
        Ok(found.into_iter().flatten().collect())
    }
}

/// Follows the trials from number `first` on, for about this many `moves` in all. Moves are counted and not timed, so the
/// result is repeatable.
pub fn follow_trials(setup: &Setup, subject: &Subject, seed: u64, first: u64, moves: u64) -> Option<Flaw> {
    let mut simulator = setup.simulator();
    let (n, mut moves_left) = (simulator.n() as u64, moves);
    for trial in first..first + MOST_TRIALS {
        moves_left = moves_left.checked_sub(n)?;
        let found = catch_panic(|| follow(&mut *simulator, trial, moves_left, moves / PARTS));
        if let Some((kind, what)) =
            found.unwrap_or_else(|message| Some((FlawKind::Range, format!("panics ({message})"))))
        {
            let ([_, scheduler, start], step) = (subject, simulator.time());
            let evidence = format!(
                "At n = {n} under {scheduler}, from {start} with seed {seed}, step {step} of trial {trial} {what}; `ringlab trace` \
                 shows it with --trial {trial} --steps {step}"
            );
            return Some(Flaw { subject: subject.clone(), kind, n, evidence });
        }
        moves_left = moves_left.checked_sub(simulator.moves())?;
    }
    None
}

/// What goes wrong after a trial has stabilized. It gets some moves for that, and some more afterwards.
fn follow(
    simulator: &mut dyn Simulator,
    trial: u64,
    moves_before: u64,
    moves_after: u64,
) -> Option<(FlawKind, String)> {
    simulator.begin(trial);
    while !simulator.is_legitimate() && simulator.moves() < moves_before && simulator.leap() {
        unwind_if_cancelled();
    }
    let (began, moves) = (simulator.is_legitimate().then(|| simulator.time())?, simulator.moves());
    let end = began.saturating_add(STEPS_PER_MOVE * moves_after);
    while simulator.is_legitimate() && simulator.moves() - moves < moves_after {
        // The stretches double, since a step may have one move or n.
        let before = simulator.time();
        simulator.run_while_legitimate(end.min(2 * before - began + 1));
        if simulator.time() == before {
            break;
        }
    }
    match simulator.rule_error() {
        Some(rule_error) => Some((FlawKind::Range, format!("meets it: {}", rule_error.headline()))),
        None => (!simulator.is_legitimate()).then(|| (FlawKind::Closure, "does".into())),
    }
}
